//! A moon circles a planet that circles a sun. One function carries transforms down the hierarchy.
//!
//! `cargo run --example hierarchy`

use ecs::prelude::*;
use ecs::{BuildError, RelateError};
use glam::{Affine2, Vec2};
use std::error::Error;
use std::f32::consts::TAU;
use std::time::Duration;

/// Relative to the parent, or to the world if there is none.
#[derive(Component, Clone, Copy)]
struct Transform(Affine2);

/// Relative to the world.
#[derive(Component, Clone, Copy)]
struct GlobalTransform(Affine2);

/// Turns an entity, and with it its children.
#[derive(Component)]
struct Spin {
    turns_per_second: f32,
}

#[derive(Component)]
struct Label(&'static str);

#[system]
fn spin(transform: &mut Transform, spin: &Spin, time: Res<Time>) {
    transform.0 *= Affine2::from_angle(spin.turns_per_second * TAU * time.dt());
}

#[system(Not<SourceOf<ChildOf>>)]
fn place_roots(transform: &Transform, global: &mut GlobalTransform) {
    global.0 = transform.0;
}

/// `parents_first` makes sure that `parent` has had its own turn, however deep the hierarchy is.
#[for_each_pair(ChildOf, parents_first)]
fn place_children(transform: &Transform, global: &mut GlobalTransform, #[target] parent: &GlobalTransform) {
    global.0 = parent.0 * transform.0;
}

fn body(name: &'static str, distance: f32, turns_per_second: f32) -> impl Bundle {
    let transform = Affine2::from_translation(Vec2::X * distance);
    (Label(name), Transform(transform), GlobalTransform(transform), Spin { turns_per_second })
}

/// Returns the sun, the planet and the moon.
fn spawn_bodies(world: &mut World) -> Result<[Entity; 3], RelateError> {
    // The order of spawning does not matter.
    let moon = world.spawn(body("moon", 2.0, 0.0));
    let planet = world.spawn(body("planet", 10.0, 0.25));
    let sun = world.spawn(body("sun", 0.0, 0.25));
    world.relate(moon, planet, ChildOf)?;
    world.relate(planet, sun, ChildOf)?;
    Ok([sun, planet, moon])
}

fn new_schedule() -> Result<Schedule, BuildError> {
    Schedule::builder().add(spin).add_to(Stage::PostUpdate, (place_roots, place_children)).build()
}

fn main() -> Result<(), Box<dyn Error>> {
    let (mut world, mut schedule) = (World::new(), new_schedule()?);
    let [sun, planet, _] = spawn_bodies(&mut world)?;
    for _ in 0..4 {
        schedule.tick(&mut world, Duration::from_millis(500))?;
        print!("{:>6.1?}", world.resource::<Time>().elapsed().as_secs_f32());
        for entity in world.pairs::<ChildOf>().descendants(sun) {
            let (label, global) = world.query::<(&Label, &GlobalTransform)>().get(entity)?;
            print!("  {} at {:.1}", label.0, global.0.translation);
        }
        println!();
    }

    world.despawn(planet)?;
    println!("The planet took its moon with it, which leaves the {}.", world.query::<&Label>().single()?.0);
    Ok(())
}

#[test]
fn one_tick_carries_both_turns_to_the_moon() -> Result<(), Box<dyn Error>> {
    let mut world = World::new();
    let [_, _, moon] = spawn_bodies(&mut world)?;
    new_schedule()?.tick(&mut world, Duration::from_secs(1))?;
    let global = world.query::<&GlobalTransform>().get(moon)?;
    assert!(global.0.translation.abs_diff_eq(Vec2::new(-2.0, 10.0), 1e-4));
    Ok(())
}
