//! Poses are carried down trees of a root, two children and two grandchildren. Trees may be replaced, oldest first.

use super::{Digest, neighbours, uniform};
use glam::Vec2;

/// The entities in a tree. The first is the root.
pub const PARTS: usize = 5;
/// Each other part, with its parent.
pub const PARENTS: [(usize, usize); PARTS - 1] = [(1, 0), (2, 0), (3, 1), (4, 2)];

/// A place and a rotation.
#[derive(Clone, Copy)]
pub struct Pose {
    at: Vec2,
    turn: Vec2,
}

impl Pose {
    /// The pose in the world of a child that has this one as its parent's.
    #[inline(always)]
    pub fn carrying(self, child: Self) -> Self {
        Self { at: self.at + self.turn.rotate(child.at), turn: self.turn.rotate(child.turn) }
    }
}

impl Digest for Pose {
    fn digest(self) -> u64 {
        (neighbours::digest(self.at), neighbours::digest(self.turn)).digest()
    }
}

/// The poses of a tree's parts on their parents. Each starts with the same pose in the world.
pub fn tree(index: usize) -> [Pose; PARTS] {
    let at = |part: usize| Vec2::new(uniform(index, part as u64, -1.0, 1.0), 1.0);
    std::array::from_fn(|part| Pose { at: at(part), turn: Vec2::new(0.6, 0.8) })
}
