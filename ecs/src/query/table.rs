//! What data and filters look at: an archetype, the sets beside it, and lists that narrow a search.

use crate::storage::component::{Component, is_sparse};
use crate::storage::dirty::set_bits;
use crate::storage::entity::{Entity, Location};
use crate::storage::ids::{ArchetypeId, ComponentId};
use crate::storage::pair_lists::NO_LIST;
use crate::storage::sparse::row_in;
use crate::world::World;

/// One archetype of a world.
#[derive(Clone, Copy)]
pub struct TableRef<'w> {
    pub(crate) world: &'w World,
    pub(crate) id: ArchetypeId,
}

impl<'w> TableRef<'w> {
    #[inline(always)]
    pub(crate) fn has(self, component: ComponentId) -> bool {
        self.world.tables().has(self.id, component)
    }

    /// The slot of the entity in each row.
    #[inline(always)]
    pub(crate) fn slots(self) -> &'w [u32] {
        self.world.tables()[self.id].indices()
    }
}

/// Leads from the rows of an archetype to those of a sparse set, or to the lists of a relation.
#[derive(Clone, Copy)]
pub struct Members<'w> {
    pub(super) slots: &'w [u32],
    /// By slot: the row in the set, or the number of the list.
    pub(super) numbers: &'w [u32],
}

impl<'w> Members<'w> {
    const NONE: Self = Self { slots: &[], numbers: &[] };

    /// Of no rows, unless `T` is sparse.
    #[inline(always)]
    pub(crate) fn of<T: Component>(component: ComponentId, table: TableRef<'w>) -> Self {
        if let Some(members) = Self::if_needed::<T>(component, table) { members } else { Self::NONE }
    }

    /// `None` if the values of `T` lie in the archetype's own rows.
    #[inline(always)]
    pub(crate) fn if_needed<T: Component>(component: ComponentId, table: TableRef<'w>) -> Option<Self> {
        if const { is_sparse::<T>() } { Some(Self::of_set(component, table)) } else { None }
    }

    #[inline]
    fn of_set(component: ComponentId, table: TableRef<'w>) -> Self {
        match table.world.tables().set(component) {
            Some(set) => Self { slots: table.slots(), numbers: set.row_of() },
            None => Self::NONE,
        }
    }

    #[inline(always)]
    pub(crate) fn row(self, row: usize) -> Option<usize> {
        row_in(self.numbers, *self.slots.get(row)?)
    }

    /// Those of the rows `among` that are members, in the 64 from `word * 64`.
    #[inline]
    pub(super) fn word(self, word: usize, among: u64) -> u64 {
        let is_member = |slot: u32| u64::from(*self.numbers.get(slot as usize).unwrap_or(&NO_LIST) != NO_LIST);
        match self.slots.get(word * 64..).and_then(<[u32]>::first_chunk::<64>) {
            Some(all) if among == u64::MAX => all.iter().rev().fold(0, |bits, &slot| bits << 1 | is_member(slot)),
            _ => set_bits(among).fold(0, |bits, at| bits | u64::from(self.row(word * 64 + at).is_some()) << at),
        }
    }
}

/// A list of entities that holds every match, with none twice. If it is short, a search looks only at these.
#[derive(Clone, Copy)]
pub enum CandidateEntities<'w> {
    /// Some may be dead.
    Entities(&'w [Entity]),
    Slots(&'w [u32]),
}

impl<'w> CandidateEntities<'w> {
    /// The shorter of this list and `so_far`.
    pub(crate) fn or_shorter(self, so_far: Option<Self>) -> Option<Self> {
        so_far.filter(|so_far| so_far.len() <= self.len()).or(Some(self))
    }

    /// The holders of a component, if it is sparse and they are fewer than `so_far`.
    pub(crate) fn holders(world: &'w World, component: ComponentId, so_far: Option<Self>) -> Option<Self> {
        world.tables().set(component).map_or(so_far, |set| Self::Slots(set.rows.indices()).or_shorter(so_far))
    }

    #[inline]
    pub(super) fn len(self) -> usize {
        match self {
            Self::Entities(entities) => entities.len(),
            Self::Slots(slots) => slots.len(),
        }
    }

    pub(super) fn for_each(self, world: &World, visit: impl FnMut(Location)) {
        let known = world.entity_slots();
        match self {
            Self::Entities(entities) => entities.iter().filter_map(|&entity| known.locate(entity)).for_each(visit),
            Self::Slots(slots) => slots.iter().map(|&slot| known.slots[slot as usize].location).for_each(visit),
        }
    }
}
