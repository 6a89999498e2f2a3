//! Position += velocity · dt, three fields each.

use super::V3;

/// Position and velocity.
#[inline]
pub fn body(index: usize) -> (V3, V3) {
    (V3::uniform(index, 0, 1000.0), V3::uniform(index, 3, 300.0))
}
