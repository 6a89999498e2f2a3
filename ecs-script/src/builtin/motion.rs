//! Native systems that integrate the built-in components, for entities that have no script that moves them.

use super::physics::{Acceleration2D, Drag2D, Force2D, Impulse2D, Torque2D, Velocity2D, Wind2D};
use super::transform::Transform;
use crate::world::batch_script::BatchScript;
use ecs::prelude::*;

/// The systems that move entities by semi-implicit Euler steps: all but those with a [`BatchScript`] that writes
/// `Position2D`. A script's header can say otherwise with `native_motion`.
///
/// In order: acceleration, force and wind add to the velocity; so does the impulse, once; drag
/// slows it; it moves the position; torque turns the rotation.
pub fn native_motion() -> Systems {
    (accelerate, push, blow, kick, slow, travel, turn, move_scripted).into_systems()
}

#[inline]
fn add(velocity: &mut Velocity2D, x: f32, y: f32, dt: f32) {
    velocity.x += x * dt;
    velocity.y += y * dt;
}

#[inline]
fn spend(velocity: &mut Mut<'_, Velocity2D>, mut impulse: Mut<'_, Impulse2D>) {
    if *impulse != Impulse2D::default() {
        let Impulse2D { x, y } = std::mem::take(&mut *impulse);
        add(velocity, x, y, 1.0);
    }
}

#[inline]
fn brake(velocity: &mut Velocity2D, drag: &Drag2D, dt: f32) {
    velocity.x *= (1.0 - drag.x * dt).max(0.0);
    velocity.y *= (1.0 - drag.y * dt).max(0.0);
}

#[inline]
fn advance(transform: &mut Transform, velocity: &Velocity2D, dt: f32) {
    transform.position.x += velocity.x * dt;
    transform.position.y += velocity.y * dt;
}

#[inline]
fn spin(transform: &mut Transform, torque: &mut Torque2D, dt: f32) {
    torque.y += torque.x * dt;
    transform.rotation += torque.y * dt;
}

#[system(Without<BatchScript>)]
fn accelerate(velocity: &mut Velocity2D, acceleration: &Acceleration2D, time: Res<Time>) {
    add(velocity, acceleration.x, acceleration.y, time.dt());
}

#[system(Without<BatchScript>)]
fn push(velocity: &mut Velocity2D, force: &Force2D, time: Res<Time>) {
    add(velocity, force.x, force.y, time.dt());
}

#[system(Without<BatchScript>)]
fn blow(velocity: &mut Velocity2D, wind: &Wind2D, time: Res<Time>) {
    add(velocity, wind.x, wind.y, time.dt());
}

#[system(Without<BatchScript>)]
fn kick(mut velocity: Mut<Velocity2D>, impulse: Mut<Impulse2D>) {
    spend(&mut velocity, impulse);
}

#[system(Without<BatchScript>)]
fn slow(velocity: &mut Velocity2D, drag: &Drag2D, time: Res<Time>) {
    brake(velocity, drag, time.dt());
}

#[system(Without<BatchScript>)]
fn travel(transform: &mut Transform, velocity: &Velocity2D, time: Res<Time>) {
    advance(transform, velocity, time.dt());
}

#[system(Without<BatchScript>)]
fn turn(transform: &mut Transform, torque: &mut Torque2D, time: Res<Time>) {
    spin(transform, torque, time.dt());
}

/// All the steps in one loop, since it has to look at each entity's scripts.
#[system(scalar)]
#[allow(clippy::too_many_arguments)]
fn move_scripted(
    script: &BatchScript,
    mut transform: Option<Mut<Transform>>,
    velocity: Option<Mut<Velocity2D>>,
    acceleration: Option<&Acceleration2D>,
    force: Option<&Force2D>,
    wind: Option<&Wind2D>,
    impulse: Option<Mut<Impulse2D>>,
    drag: Option<&Drag2D>,
    torque: Option<Mut<Torque2D>>,
    time: Res<Time>,
) {
    if !script.has_native_motion() {
        return;
    }
    let dt = time.dt();
    if let Some(mut velocity) = velocity {
        let pushes = [acceleration.map(|it| (it.x, it.y)), force.map(|it| (it.x, it.y)), wind.map(|it| (it.x, it.y))];
        pushes.into_iter().flatten().for_each(|(x, y)| add(&mut velocity, x, y, dt));
        impulse.into_iter().for_each(|impulse| spend(&mut velocity, impulse));
        drag.into_iter().for_each(|drag| brake(&mut velocity, drag, dt));
        transform.iter_mut().for_each(|transform| advance(transform, &velocity, dt));
    }
    if let (Some(mut transform), Some(mut torque)) = (transform, torque) {
        spin(&mut transform, &mut torque, dt);
    }
}
