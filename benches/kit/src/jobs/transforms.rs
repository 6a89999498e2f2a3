//! Some roots move, and 3D transforms are then carried down binary trees. Each tree is spawned in one go.

use super::{Digest, uniform};

/// The entities in a tree, which makes it four deep. The first is the root.
pub const PARTS: usize = 20;
/// How far a root moves along `x` in a step.
pub const STRIDE: f32 = 0.125;

/// The parent of any part but the root.
pub fn parent(part: usize) -> usize {
    (part - 1) / 2
}

/// The translation and the rotation of an entity, relative to its parent.
pub fn pose(index: usize) -> ([f32; 3], [f32; 4]) {
    let rotation = [3, 4, 5, 6].map(|stream| uniform(index, stream, -1.0, 1.0));
    let length = rotation.iter().map(|part| part * part).sum::<f32>().sqrt();
    ([0, 1, 2].map(|stream| uniform(index, stream, -5.0, 5.0)), rotation.map(|part| part / length))
}

/// A hash of a global transform's columns.
pub fn digest(columns: [f32; 12]) -> u64 {
    columns.into_iter().fold(0, |digest, field| (digest, field).digest())
}
