//! Reynolds' flocking. Each bird sums what it sees of the others, and then all turn and fly a unit of length.
//!
//! Places and velocities are whole multiples of 2⁻¹⁰. So the sums are exact, and the same in any order.

use super::{Digest, neighbours, uniform};
use glam::Vec2;

/// The length of a run.
pub const STEPS: u64 = 100;
/// How far a bird sees.
pub const SIGHT: f32 = 15.0;
const SEPARATION: f32 = 1.0;
const COHERE: f32 = 0.03;
const SEPARATE: f32 = 0.015;
const MATCH: f32 = 0.05;

/// The width of the square sky, which has 400 birds in each 150 by 150.
pub fn width(birds: usize) -> f32 {
    (150.0 * (birds as f32 / 400.0).sqrt()).round()
}

/// Rounds to a multiple of 2⁻¹⁰, which is the spacing of floats around the number added.
#[inline(always)]
fn snap(vector: Vec2) -> Vec2 {
    (vector + 12_288.0) - 12_288.0
}

/// A bird's first place and velocity.
pub fn bird(index: usize, width: f32) -> (Vec2, Vec2) {
    let draw = |stream: u64, low, high| Vec2::from([0, 1].map(|axis| uniform(index, stream + axis, low, high)));
    (snap(draw(0, 0.0, width)), snap(draw(2, -1.0, 1.0)))
}

/// Sums over the birds in sight.
#[derive(Clone, Copy, Default)]
#[allow(missing_docs)]
pub struct Seen {
    pub count: f32,
    pub offsets: Vec2,
    pub crowding: Vec2,
    pub velocities: Vec2,
}

impl Seen {
    /// Adds a bird in sight.
    #[inline(always)]
    pub fn add(&mut self, offset: Vec2, velocity: Vec2) {
        self.count += 1.0;
        self.offsets += offset;
        self.velocities += velocity;
        if offset.length_squared() < SEPARATION * SEPARATION {
            self.crowding += offset;
        }
    }

    /// Adds a bird if it is in sight, without a branch on that.
    #[inline(always)]
    pub fn add_if_in_sight(&mut self, offset: Vec2, velocity: Vec2) {
        let weight = f32::from(offset.length_squared() <= SIGHT * SIGHT);
        self.count += weight;
        self.offsets += offset * weight;
        self.velocities += velocity * weight;
        if offset.length_squared() < SEPARATION * SEPARATION {
            self.crowding += offset;
        }
    }

    /// Turns the bird that saw this, and moves it. It comes back in at the opposite edge.
    #[inline(always)]
    pub fn fly(self, at: &mut Vec2, velocity: &mut Vec2, width: f32) {
        let urge = (self.offsets * COHERE - self.crowding * SEPARATE + self.velocities * MATCH) / self.count.max(1.0);
        *velocity = snap((*velocity + urge).normalize_or_zero());
        let wrap = |x: f32| x + if x < 0.0 { width } else { 0.0 } - if x >= width { width } else { 0.0 };
        *at = Vec2::new(wrap(at.x + velocity.x), wrap(at.y + velocity.y));
    }
}

/// A hash of a bird.
pub fn digest(at: Vec2, velocity: Vec2) -> u64 {
    (neighbours::digest(at), neighbours::digest(velocity)).digest()
}
