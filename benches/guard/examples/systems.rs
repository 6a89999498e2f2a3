//! The systems whose machine code the guard reads, each a shape that is easy to lose.

use std::time::Duration;

use ecs::prelude::*;
use glam::Vec3;

#[derive(Component, Clone, Copy)]
struct Health(f32);

#[derive(Component, Clone, Copy)]
struct Poison {
    threshold: f32,
    damage: f32,
}

#[derive(Component, Clone, Copy)]
struct Armour(f32);

#[derive(Component, Clone, Copy)]
struct Position(Vec3);

#[derive(Component, Clone, Copy)]
struct Velocity(Vec3);

#[derive(Component, Clone, Copy, Default)]
struct Transform {
    translation: Vec3,
    _rotation: [f32; 4],
    _scale: Vec3,
}

#[derive(Resource, Default)]
struct Injuries(usize);

#[system]
fn watched_mut(mut health: Mut<Health>, time: Res<Time>) {
    if health.0 < 100.0 {
        health.0 += time.dt();
    }
}

/// Makes `Health` a watched component.
#[system(Changed<Health>)]
fn count_injuries(_health: &Health, mut injuries: ResMut<Injuries>) {
    injuries.0 += 1;
}

#[system]
fn optional_read(health: &mut Health, armour: Option<&Armour>) {
    health.0 -= armour.map_or(1.0, |armour| 1.0 - armour.0);
}

#[system]
fn read_in_branch(health: &mut Health, poison: &Poison) {
    if health.0 > poison.threshold {
        health.0 -= poison.damage;
    }
}

#[system]
fn glam_vec3(position: &mut Position, velocity: &Velocity, time: Res<Time>) {
    position.0 += velocity.0 * time.dt();
    if position.0.length_squared() > 1e6 {
        position.0 *= 0.5;
    }
}

/// Too sparse to be worth vectorising, but the fields that it leaves alone must not be copied about.
#[system]
fn partly_written(transform: &mut Transform, velocity: &Velocity, time: Res<Time>) {
    transform.translation += velocity.0 * time.dt();
}

fn eased(value: f32, goal: f32) -> f32 {
    if value < goal { value + (goal - value).sqrt() } else { value * 0.99 }
}

#[system]
fn calls_helper(health: &mut Health, armour: &Armour) {
    health.0 = eased(health.0, armour.0);
}

#[inline(never)]
fn eased_out_of_line(value: f32, goal: f32) -> f32 {
    eased(value, goal)
}

/// Cannot be vectorised, and so shows that the guard can tell.
#[system]
fn scalar_control(health: &mut Health, armour: &Armour) {
    health.0 = eased_out_of_line(health.0, armour.0) * 0.5;
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut world = World::new();
    world.insert_resource(Injuries::default());
    let poison = Poison { threshold: 1.0, damage: 0.5 };
    world.spawn((Health(9.0), poison, Armour(0.5), Position(Vec3::ZERO), Velocity(Vec3::X)));
    world.spawn((Transform::default(), Velocity(Vec3::X)));
    Schedule::builder()
        .add((watched_mut, count_injuries, optional_read, read_in_branch))
        .add((glam_vec3, partly_written, calls_helper, scalar_control))
        .build()?
        .tick(&mut world, Duration::from_millis(16))?;
    Ok(())
}
