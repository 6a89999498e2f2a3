//! A system that watches components, and the archetypes in which it has rows to see.
//!
//! With that list, finding and clearing changes costs nothing for an archetype that has none.

use super::ReaderId;
use super::archetype::ArchetypeId;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// The system and each column that it watches hold a clone.
#[derive(Clone)]
pub(crate) struct Watcher {
    pub(crate) id: ReaderId,
    /// In no order, and once for each watched column. Writers on any thread add to it.
    marked: Arc<Mutex<Vec<ArchetypeId>>>,
}

impl Watcher {
    pub(crate) fn new(id: ReaderId) -> Self {
        Self { id, marked: Arc::default() }
    }

    #[inline]
    pub(crate) fn marked(&self) -> MutexGuard<'_, Vec<ArchetypeId>> {
        self.marked.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The archetypes, of a sorted list, that may hold a marked row. They stay in order, and none comes
    /// twice, which the soundness of `iter_mut` rests on.
    #[inline]
    pub(crate) fn narrow(&self, sorted: &[ArchetypeId], into: &mut Vec<ArchetypeId>) {
        into.clear();
        // Looking at a few is quicker than taking the lock.
        if sorted.len() <= 2 {
            return into.extend(sorted);
        }
        into.extend(self.marked().iter().filter(|id| sorted.binary_search(id).is_ok()));
        into.sort_unstable();
        into.dedup();
    }
}
