//! How particles move. Each system is plain scalar code about one particle; the schedule vectorises
//! them, fuses them into one pass over memory, and spreads that over the threads.

use ecs::prelude::*;
use glam::Vec2;

/// The box that particles bounce in, centred on the origin. The default window shows it at one unit a pixel.
pub const ARENA: Vec2 = Vec2::new(1200.0, 800.0);

/// In units per second squared, at any distance.
const PULL: f32 = 800.0;
/// Speed falls by a factor of e in the inverse of so many seconds.
const FRICTION: f32 = 0.125;
const BRAKE: f32 = 5.0;
/// Slower than this is at rest. Friction would otherwise end in subnormal floats, which many CPUs crawl through.
pub const REST_SPEED: f32 = 1e-3;

/// Not split: every rule treats `x` and `y` alike, and the drawing would need a copy of each piece.
#[derive(Component, Clone, Copy, Default)]
pub struct Position(pub Vec2);

#[derive(Component, Clone, Copy, Default)]
pub struct Velocity(pub Vec2);

/// What acts on every particle in this frame.
#[derive(Resource, Default)]
pub struct Forces {
    pub target: Vec2,
    /// The speed gained towards the target.
    pub pull: f32,
    /// The share of the speed that friction leaves.
    pub damping: f32,
}

impl Forces {
    pub fn new(target: Option<Vec2>, braking: bool, dt: f32) -> Self {
        Self {
            target: target.unwrap_or_default(),
            pull: if target.is_some() { PULL * dt } else { 0.0 },
            // Exponential, so that two short frames slow a particle as much as one long one.
            damping: (-dt * if braking { BRAKE } else { FRICTION }).exp(),
        }
    }
}

#[exclusive]
pub fn is_pulling(forces: Res<Forces>) -> bool {
    forces.pull > 0.0
}

#[system(parallel)]
pub fn pull(position: &Position, velocity: &mut Velocity, forces: Res<Forces>) {
    let offset = forces.target - position.0;
    if offset.length_squared() >= 1.0 {
        velocity.0 += offset * (forces.pull / offset.length());
    }
}

#[system(parallel)]
pub fn friction(velocity: &mut Velocity, forces: Res<Forces>) {
    let slow = |speed: f32| if speed.abs() < REST_SPEED { 0.0 } else { speed * forces.damping };
    velocity.0 = velocity.0.map(slow);
}

#[system(parallel)]
pub fn advance(position: &mut Position, velocity: &Velocity, time: Res<Time>) {
    position.0 += velocity.0 * time.dt();
}

#[system(parallel)]
pub fn bounce(position: &mut Position, velocity: &mut Velocity) {
    reflect(&mut position.0.x, &mut velocity.0.x, ARENA.x / 2.0);
    reflect(&mut position.0.y, &mut velocity.0.y, ARENA.y / 2.0);
}

/// Mirrors a particle that is past a wall back inside, or as far as the opposite wall.
#[inline(always)]
fn reflect(place: &mut f32, speed: &mut f32, wall: f32) {
    if place.abs() > wall {
        *speed = -speed.copysign(*place);
        *place = (2.0 * wall.copysign(*place) - *place).clamp(-wall, wall);
    }
}
