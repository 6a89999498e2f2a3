//! The columns of each archetype that a system's query matches, found once before a run.
//!
//! A lookup then goes from an entity's slot straight to its values. Without this it asks the world for each column and
//! filter, and in a system's loop the compiler can keep none of that in registers.

use super::data::{QueryData, ReadOnlyQueryData};
use super::table::TableRef;
use crate::storage::entity::Entity;
use crate::storage::ids::ArchetypeId;
use crate::world::World;
use crate::world::access::for_this_run;
use std::marker::PhantomData;
use std::ptr::NonNull;

/// Filling the table costs for each archetype up to the last that it holds, so later ones are left out.
const MOST_ARCHETYPES: usize = 128;

/// By archetype id. The entries point into the world, and are written anew before each run.
pub(crate) struct ColumnTable<D: QueryData>(Vec<Option<D::Fetch<'static>>>);

impl<D: QueryData> ColumnTable<D> {
    pub(crate) fn new() -> Self {
        Self(Vec::new())
    }

    /// Takes rising archetypes, all of whose rows pass the query's filter.
    #[inline]
    pub(crate) fn fill(&mut self, world: &World, data: D::State, archetypes: &[ArchetypeId]) {
        self.0.clear();
        // SAFETY: the entries are read only through `lend`, whose caller knows that the world has not changed.
        let world = unsafe { for_this_run(world) };
        for &id in archetypes.iter().take_while(|id| id.index() < MOST_ARCHETYPES) {
            self.0.resize(id.index(), None);
            self.0.push(D::fetch(data, TableRef { world, id }));
        }
    }

    /// # Safety
    /// Since `fill`, no row or column of the world has moved, and none does for `'w`. The table stays as it is.
    #[inline(always)]
    pub(crate) unsafe fn lend<'w>(&self) -> KnownColumns<'w, D> {
        KnownColumns {
            first: NonNull::from(&self.0[..]).cast(),
            len: self.0.len(),
            borrow: PhantomData,
            of: PhantomData,
        }
    }
}

/// A borrowed [`ColumnTable`]. It does not name the entries' type, which would keep a `Query` from shortening its lifetime.
pub(crate) struct KnownColumns<'w, D> {
    first: NonNull<()>,
    len: usize,
    borrow: PhantomData<&'w World>,
    of: PhantomData<fn() -> D>,
}

// SAFETY: it stands for a shared slice of fetches, which are `Send` and `Sync`.
unsafe impl<D> Send for KnownColumns<'_, D> {}
// SAFETY: a shared one gives no more than a copy does.
unsafe impl<D> Sync for KnownColumns<'_, D> {}

impl<D> Clone for KnownColumns<'_, D> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<D> Copy for KnownColumns<'_, D> {}

impl<'w, D: ReadOnlyQueryData> KnownColumns<'w, D> {
    pub(crate) const NONE: Self = Self { first: NonNull::dangling(), len: 0, borrow: PhantomData, of: PhantomData };

    /// The columns and the row of a live match. `None` if it is none, or its archetype is not in the table.
    #[inline(always)]
    pub(super) fn find(self, world: &World, entity: Entity) -> Option<(D::Fetch<'w>, usize)> {
        if self.len == 0 {
            return None;
        }
        let at = world.entity_slots().locate_roughly(entity).filter(|at| at.archetype.index() < self.len)?;
        // SAFETY: the entry is within the table, which `lend` was promised to hold for `'w`.
        let fetch = unsafe { self.first.cast::<Option<D::Fetch<'w>>>().add(at.archetype.index()).read() }?;
        D::has_row(fetch, at.row as usize).then_some((fetch, at.row as usize))
    }
}
