//! Native systems that integrate the vocabulary for entities that have no script.

use crate::{Acceleration2D, BatchScript, Drag2D, Force2D, Impulse2D, Torque2D, Transform, Velocity2D, Wind2D};
use ecs::prelude::*;

/// The systems that move entities without a [`BatchScript`], by semi-implicit Euler steps.
///
/// In order: acceleration, force and wind add to the velocity; so does the impulse, once; drag
/// slows it; it moves the position; torque turns the rotation.
pub fn native_motion() -> Systems {
    (accelerate, push, blow, kick, slow, travel, turn).into_systems()
}

fn add(velocity: &mut Velocity2D, x: f32, y: f32, dt: f32) {
    velocity.x += x * dt;
    velocity.y += y * dt;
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
fn kick(mut velocity: Mut<Velocity2D>, mut impulse: Mut<Impulse2D>) {
    if *impulse != Impulse2D::default() {
        let Impulse2D { x, y } = std::mem::take(&mut *impulse);
        add(&mut velocity, x, y, 1.0);
    }
}

#[system(Without<BatchScript>)]
fn slow(velocity: &mut Velocity2D, drag: &Drag2D, time: Res<Time>) {
    velocity.x *= (1.0 - drag.x * time.dt()).max(0.0);
    velocity.y *= (1.0 - drag.y * time.dt()).max(0.0);
}

#[system(Without<BatchScript>)]
fn travel(transform: &mut Transform, velocity: &Velocity2D, time: Res<Time>) {
    transform.position.x += velocity.x * time.dt();
    transform.position.y += velocity.y * time.dt();
}

#[system(Without<BatchScript>)]
fn turn(transform: &mut Transform, torque: &mut Torque2D, time: Res<Time>) {
    torque.y += torque.x * time.dt();
    transform.rotation += torque.y * time.dt();
}
