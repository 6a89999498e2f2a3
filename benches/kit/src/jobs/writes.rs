//! A few writes by handle, found again through change detection.
//!
//! `sparse` takes 1 from the health of each written entity. `realistic` also adds 1 to the
//! position's x and takes 1 from the mana, each of another batch. A system per component sums
//! the changed values as integers. Every contestant runs its systems once while it is built and
//! discards those sums, since a first run sees everything.

use super::{V3, below};

/// Writes per tick and component.
pub const BATCH: usize = 100;

/// Events per tick of `targeted`. Each takes 1 from the health of a random entity, and all healths are checked.
pub const HITS: usize = 1000;

/// In which order the entities get written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    /// That of spawning.
    Consecutive,
    /// A random one.
    Scattered,
}

/// The starting health, and mana.
pub fn points(index: usize) -> i32 {
    1000 + below(index, 0, 1000) as i32
}

/// The starting position, and velocity.
pub fn place(index: usize) -> V3 {
    V3::uniform(index, 1, 1000.0)
}

/// Deals out all handles in batches, over and over.
pub struct Batches<H> {
    handles: Vec<H>,
    next: usize,
}

impl<H> Batches<H> {
    /// `handles` are in the order of spawning.
    pub fn new(mut handles: Vec<H>, order: Order) -> Self {
        if order == Order::Scattered {
            for index in 1..handles.len() {
                handles.swap(index, below(index, 9, index + 1));
            }
        }
        Self { handles, next: 0 }
    }

    /// The next [`BATCH`] handles.
    #[inline]
    pub fn deal(&mut self) -> &[H] {
        self.deal_so_many(BATCH)
    }

    /// The next `count` handles.
    #[inline]
    pub fn deal_so_many(&mut self, count: usize) -> &[H] {
        if self.next + count > self.handles.len() {
            self.next = 0;
        }
        self.next += count;
        &self.handles[self.next - count..self.next]
    }
}
