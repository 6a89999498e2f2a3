//! Each entity has a key, of about as many as there are entities. In a step some keys change, and then others are looked
//! up. The numbers of the entities that are found go into a sum.

use super::below;

/// Changed keys in a step.
pub const CHANGES: usize = 100;
/// Lookups in a step.
pub const LOOKUPS: usize = 1_000;

/// The key with which one of `count` entities starts.
pub fn first_key(index: usize, count: usize) -> u32 {
    below(index, 0, count) as u32
}

/// The entities that change in a step, each with its new key.
#[inline]
pub fn changes(step: u64, count: usize) -> impl Iterator<Item = (usize, u32)> {
    (0..CHANGES).map(move |nth| (below(nth, 3 * step + 1, count), below(nth, 3 * step + 2, count) as u32))
}

/// The keys that are looked up in a step.
#[inline]
pub fn lookups(step: u64, count: usize) -> impl Iterator<Item = u32> {
    (0..LOOKUPS).map(move |nth| below(nth, 3 * step + 3, count) as u32)
}
