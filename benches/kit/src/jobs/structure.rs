//! Spawning, despawning, adding and removing, and lookup by handle.

use super::{Digest, V3, below};

/// Lookups per step of `get`.
pub const LOOKUPS: usize = 10_000;

/// A transform and three vectors.
pub type Row = ([f32; 16], V3, V3, V3);

/// What the `index`th entity is spawned with; cheap, since making it is timed.
#[inline(always)]
pub fn row(index: usize) -> Row {
    let x = index as i32 as f32;
    ([1.0; 16], V3 { x, y: 0.0, z: 0.0 }, V3 { x: 0.0, y: 1.0, z: 0.0 }, V3 { x: 0.0, y: 0.0, z: 2.0 })
}

impl Digest for Row {
    fn digest(self) -> u64 {
        ((self.0, self.1), (self.2, self.3)).digest()
    }
}

/// A fresh list of random handles for each step of `get`, which sums the `u32` index that each
/// entity holds.
pub struct Lookups<H> {
    handles: Vec<H>,
    draws: u64,
    /// The handles of this step.
    pub list: Vec<H>,
    /// What the steps have summed.
    pub sum: u64,
}

impl<H: Copy> Lookups<H> {
    /// `handles` are in the order of spawning.
    pub fn new(handles: Vec<H>) -> Self {
        Self { handles, draws: 0, list: Vec::new(), sum: 0 }
    }

    /// Replaces the list.
    pub fn draw(&mut self) {
        self.draws += 1;
        self.list.clear();
        self.list.extend((0..LOOKUPS).map(|index| self.handles[below(index, self.draws, self.handles.len())]));
    }
}
