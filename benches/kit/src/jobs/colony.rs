//! What the players of the `colony` example must agree on.

use super::{Digest, neighbours};
use glam::Vec2;

/// Checksums of the entities, and the game's counts.
pub struct Outcome {
    /// Of each unit's [`pose`] and health.
    pub units: u64,
    /// Of each turret's.
    pub turrets: u64,
    /// Of each projectile's.
    pub projectiles: u64,
    /// Of each item's that lies on the ground.
    pub ore: u64,
    /// Kills, deliveries and ingots.
    pub counts: [u32; 3],
}

impl Digest for Outcome {
    fn digest(self) -> u64 {
        let [kills, delivered, ingots] = self.counts;
        (((self.units, self.turrets), (self.projectiles, self.ore)), ((kills, delivered), ingots)).digest()
    }
}

/// A hash of a place and an angle.
pub fn pose(pos: Vec2, rot: f32) -> u64 {
    (neighbours::digest(pos), rot).digest()
}
