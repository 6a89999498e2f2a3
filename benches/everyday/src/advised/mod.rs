//! The rules after the advised changes, each under the name of the rule that it replaces.

mod parts;

pub use parts::Advise;

use ecs::glam::{Quat, Vec3};
use ecs::prelude::*;
use ecs::transform::Transform;
use ecs::{Random, math};
use everyday::parts::*;
use glam::{IVec2, Vec2};
use parts::{Animation, Colour, Cooldown, Orbit, Velocity};

#[system]
pub fn translate(transform: &mut Transform, velocity: &Velocity, time: Res<Time>) {
    transform.translation += velocity.0 * time.delta_secs();
}

#[system]
pub fn shrink(transform: &mut Transform, speed: &Speed, time: Res<Time>) {
    transform.scale *= 1.0 - speed.0 * time.delta_secs();
}

#[system]
pub fn bounce(transform: &mut Transform, velocity: &mut Velocity, time: Res<Time>) {
    transform.translation += velocity.0 * time.delta_secs();
    if transform.translation.x.abs() > 500.0 {
        transform.translation.x = transform.translation.x.clamp(-500.0, 500.0);
        velocity.0.x = -velocity.0.x;
    }
    if transform.translation.y.abs() > 500.0 {
        transform.translation.y = transform.translation.y.clamp(-500.0, 500.0);
        velocity.0.y = -velocity.0.y;
    }
}

#[system]
pub fn fly_forward(transform: &mut Transform, speed: &Speed, time: Res<Time>) {
    let forward = transform.rotation * Vec3::Y;
    transform.translation += forward * speed.0 * time.delta_secs();
}

#[system]
pub fn random_walk(position: &mut Position, speed: &Speed, mut random: Random, time: Res<Time>) {
    let step = Vec2::new(random.f32(), random.f32()) * 2.0 - 1.0;
    position.0 += step * speed.0 * time.delta_secs();
}

#[system(scalar)]
pub fn float_sum(velocity: &Velocity, mass: &Mass, mut energy: ResMut<Energy>) {
    energy.0 += 0.5 * mass.0 * velocity.0.length_squared();
}

#[system(Without<Player>)]
pub fn chase(transform: &mut Transform, speed: &Speed, player: Query<&Transform, With<Player>>, time: Res<Time>) {
    let Ok(player) = player.single() else { return };
    let direction = (player.translation - transform.translation).normalize_or_zero();
    transform.translation += direction * speed.0 * time.delta_secs();
}

#[system]
pub fn look_up_table(health: &mut Health, level: &Level, curve: Res<Curve>, time: Res<Time>) {
    let Some(last) = curve.0.len().checked_sub(1) else { return };
    health.current += curve.0[(level.0 as usize).min(last)] * time.delta_secs();
}

#[system]
pub fn animate_sprite(animation: &mut Animation, time: Res<Time>) {
    animation.seconds += time.delta_secs();
    if animation.seconds >= 0.1 {
        animation.seconds -= 0.1;
        animation.frame = if animation.frame + 1 < animation.frames { animation.frame + 1 } else { 0 };
    }
}

#[system]
pub fn cull(visible: &mut Visible, transform: &Transform, camera: Res<Camera>) {
    let (centre, reach) = (Vec2::new(transform.translation.x, transform.translation.y), transform.scale.x * 16.0);
    visible.0 = (centre + reach).cmpge(camera.min).all() && (centre - reach).cmple(camera.max).all();
}

#[system]
pub fn fade(colour: &mut Colour, lifetime: &mut Lifetime, time: Res<Time>) {
    lifetime.0 -= time.delta_secs();
    colour.0[3] = (lifetime.0 / 30.0).clamp(0.0, 1.0);
}

#[system]
pub fn spin(transform: &mut Transform, speed: &Speed, time: Res<Time>) {
    let (sin, cos) = math::sin_cos(speed.0 * time.delta_secs() * 0.5);
    transform.rotation = Quat::from_xyzw(0.0, 0.0, sin, cos) * transform.rotation;
}

#[system]
pub fn drag(velocity: &mut Velocity, mass: &Mass, time: Res<Time>) {
    velocity.0 *= math::exp(-0.5 / mass.0 * time.delta_secs());
}

#[system]
pub fn orbit(transform: &mut Transform, orbit: &mut Orbit, time: Res<Time>) {
    orbit.angle += orbit.speed * time.delta_secs();
    let (sin, cos) = math::sin_cos(orbit.angle);
    transform.translation.x = cos * orbit.radius;
    transform.translation.y = sin * orbit.radius;
}

#[system]
pub fn wrap_screen(position: &mut Position, motion: &Motion, time: Res<Time>) {
    let moved = position.0 + motion.0 * time.delta_secs();
    position.0 = Vec2::new(math::wrap(moved.x, 1280.0), math::wrap(moved.y, 720.0));
}

#[system]
pub fn face_target(heading: &mut Heading, position: &Position, goal: &Goal) {
    let towards = goal.0 - position.0;
    heading.0 = math::atan2(towards.y, towards.x);
}

#[system]
pub fn grid_cell(cell: &mut Cell, position: &Position) {
    let scaled = position.0 / 32.0;
    cell.0 = IVec2::new(math::floor_to_i32(scaled.x), math::floor_to_i32(scaled.y));
}

#[system]
pub fn cooldown(cooldown: &mut Cooldown, shots: &mut Shots, time: Res<Time>) {
    cooldown.elapsed += time.delta().as_nanos() as u64;
    if cooldown.elapsed >= cooldown.period {
        cooldown.elapsed -= cooldown.period;
        shots.0 += 1;
    }
}

#[system]
pub fn bob(transform: &mut Transform, phase: &Heading, time: Res<Time>) {
    transform.translation.y = math::sin(time.elapsed_secs() * 2.0 + phase.0) * 0.5;
}

#[system]
pub fn attenuate(volume: &mut Volume, position: &Position) {
    volume.0 = math::powf(1.0 + position.0.length() / 100.0, -1.5);
}

#[system]
pub fn state_machine(mood: &mut Mood, speed: &mut Speed, time: Res<Time>) {
    let dt = time.delta_secs();
    (*mood, speed.0) = if let Mood::Idle { seconds } = *mood {
        if seconds <= 0.0 { (Mood::Patrol { seconds: 2.0 }, 2.0) } else { (Mood::Idle { seconds: seconds - dt }, 0.0) }
    } else if let Mood::Patrol { seconds } = *mood {
        if seconds <= 0.0 { (Mood::Attack { blows: 60 }, 5.0) } else { (Mood::Patrol { seconds: seconds - dt }, 2.0) }
    } else if let Mood::Attack { blows: blows @ 1.. } = *mood {
        (Mood::Attack { blows: blows - 1 }, 5.0)
    } else {
        (Mood::Idle { seconds: 2.0 }, 0.0)
    };
}

#[inline(always)]
fn water_force(position: Vec2, motion: Vec2, mass: f32) -> Vec2 {
    let depth = (-position.y).clamp(0.0, 2.0);
    let current = Vec2::new(position.y, -position.x).normalize_or_zero() * 3.0;
    let drag = (current - motion).clamp_length_max(20.0) * depth * 0.4;
    let swirl = current.perp().lerp(motion.normalize_or_zero(), 0.25);
    (drag + swirl + Vec2::Y * depth * 12.0) / mass - Vec2::Y * 9.81
}

#[system]
pub fn other_crate(position: &mut Position, motion: &mut Motion, mass: &Mass, time: Res<Time>) {
    motion.0 += water_force(position.0, motion.0, mass.0) * time.delta_secs();
    position.0 += motion.0 * time.delta_secs();
}
