//! Each hunter turns towards one prey, which is chosen at random among as many.

use super::{below, uniform};
use glam::Vec2;

/// The prey is spread over so many archetypes.
pub const KINDS: usize = 8;

/// Where a prey stands.
pub fn prey(index: usize) -> Vec2 {
    Vec2::from([0, 1].map(|stream| uniform(index, stream, 0.0, 2000.0)))
}

/// Where a hunter stands, and which of `count` prey it hunts.
pub fn hunter(index: usize, count: usize) -> (Vec2, usize) {
    (prey(count + index), below(index, 2, count))
}

/// Turns a hunter.
#[inline(always)]
pub fn home(at: Vec2, heading: &mut Vec2, prey: Vec2) {
    *heading = (*heading + (prey - at).normalize_or_zero() * 0.3).clamp_length_max(4.0);
}
