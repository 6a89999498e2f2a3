//! Particles that fall towards the centre of a box and bounce off its walls.

use super::{V2, uniform};

const BOX: V2 = V2 { x: 1920.0, y: 1080.0 };

/// Position and velocity.
#[inline]
pub fn particle(index: usize) -> (V2, V2) {
    let position = V2 { x: uniform(index, 0, 0.0, BOX.x), y: uniform(index, 1, 0.0, BOX.y) };
    let velocity = V2 { x: uniform(index, 2, -300.0, 300.0), y: uniform(index, 3, -300.0, 300.0) };
    (position, velocity)
}

/// The first step.
#[inline(always)]
pub fn pull(position: &V2, velocity: &mut V2, dt: f32) {
    let dx = BOX.x / 2.0 - position.x;
    let dy = BOX.y / 2.0 - position.y;
    let distance_squared = dx * dx + dy * dy;
    if distance_squared >= 1.0 {
        let scale = 500.0 * dt / distance_squared.sqrt();
        velocity.x += dx * scale;
        velocity.y += dy * scale;
    }
}

/// The second step.
#[inline(always)]
pub fn advance(position: &mut V2, velocity: &V2, dt: f32) {
    position.x += velocity.x * dt;
    position.y += velocity.y * dt;
}

/// The third step.
#[inline(always)]
pub fn friction(velocity: &mut V2) {
    velocity.x *= 0.999;
    velocity.y *= 0.999;
}

/// The fourth step.
#[inline(always)]
pub fn bounce(position: &mut V2, velocity: &mut V2) {
    if position.x < 0.0 || position.x > BOX.x {
        position.x = position.x.clamp(0.0, BOX.x);
        velocity.x = -velocity.x;
    }
    if position.y < 0.0 || position.y > BOX.y {
        position.y = position.y.clamp(0.0, BOX.y);
        velocity.y = -velocity.y;
    }
}

/// The four steps as one function.
#[inline(always)]
pub fn all_steps(position: &mut V2, velocity: &mut V2, dt: f32) {
    pull(position, velocity, dt);
    advance(position, velocity, dt);
    friction(velocity);
    bounce(position, velocity);
}
