//! The table that says where each entity's row is.

use super::ids::ArchetypeId;
use super::journal::Journal;
pub use crate::types::entity::Entity;
use std::num::NonZeroU32;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Location {
    pub(crate) archetype: ArchetypeId,
    pub(crate) row: u32,
}

impl Location {
    pub(crate) const NOWHERE: Self = Self { archetype: ArchetypeId::NONE, row: u32::MAX };
}

#[derive(Clone, Copy)]
pub struct Slot {
    /// Of the live entity, or else of the next one to take the slot.
    pub(crate) generation: NonZeroU32,
    /// In [`ArchetypeId::NONE`] while the slot is free or retired.
    pub(crate) location: Location,
}

impl Slot {
    #[inline(always)]
    pub(crate) fn entity(&self, index: u32) -> Entity {
        Entity::new(index, self.generation)
    }
}

/// The last index belongs to [`Entity::PLACEHOLDER`].
pub(crate) const MAX_ENTITIES: usize = u32::MAX as usize;

#[derive(Default)]
pub(crate) struct Entities {
    pub(crate) slots: Vec<Slot>,
    /// Reused from the back.
    pub(crate) free: Vec<u32>,
    /// Slots whose generations ran out. They are never reused.
    pub(crate) retired: usize,
    /// The live entities whose location has changed, once a pair loop has run. Pair loops trust the locations that they
    /// keep up to date by it, so nothing but `relocate` and `copy_from` may move a live entity.
    pub(super) moves: Option<Journal>,
}

impl Entities {
    pub(crate) fn copy_from(&mut self, other: &Self) {
        self.slots.clone_from(&other.slots);
        self.free.clone_from(&other.free);
        self.retired = other.retired;
        self.moves.iter_mut().for_each(Journal::forget_all);
    }

    pub(crate) fn len(&self) -> usize {
        self.slots.len() - self.free.len() - self.retired
    }

    #[inline]
    pub(crate) fn locate(&self, entity: Entity) -> Option<Location> {
        let slot = self.slots.get(entity.index() as usize)?;
        (slot.generation.get() == entity.generation() && slot.location.archetype != ArchetypeId::NONE)
            .then_some(slot.location)
    }

    /// The same with one test less, for a caller that looks the archetype up: a dead entity may be in `NONE`.
    #[inline(always)]
    pub(crate) fn locate_roughly(&self, entity: Entity) -> Option<Location> {
        let slot = self.slots.get(entity.index() as usize)?;
        (slot.generation.get() == entity.generation()).then_some(slot.location)
    }

    /// The live entity in slot `index`.
    #[inline]
    pub(crate) fn at(&self, index: u32) -> Entity {
        self.slots[index as usize].entity(index)
    }

    #[inline]
    pub(crate) fn relocate(&mut self, index: u32, location: Location) {
        self.slots[index as usize].location = location;
        if let Some(moves) = &mut self.moves {
            moves.push(index, self.slots.len());
        }
    }

    pub(crate) fn try_reserve(&mut self, additional: usize) -> bool {
        let new_slots = additional.saturating_sub(self.free.len());
        new_slots <= MAX_ENTITIES - self.slots.len() && self.slots.try_reserve(new_slots).is_ok()
    }

    /// Gives ids to `count` new rows at the end of an archetype, as that many calls of `allocate`
    /// would. They have been reserved in both places, so this cannot fail.
    pub(crate) fn allocate_rows(&mut self, archetype: ArchetypeId, indices: &mut Vec<u32>, count: usize) {
        let (first_row, reused) = (indices.len(), count.min(self.free.len()));
        indices.extend(self.free.drain(self.free.len() - reused..).rev());
        let slots = &mut self.slots[..];
        for (&index, row) in indices[first_row..].iter().zip(first_row as u32..) {
            slots[index as usize].location = Location { archetype, row };
        }
        let (first_row, first_slot, fresh) = (indices.len() as u32, self.slots.len() as u32, (count - reused) as u32);
        indices.extend(first_slot..first_slot + fresh);
        let slot = |row| Slot { generation: NonZeroU32::MIN, location: Location { archetype, row } };
        self.slots.extend((first_row..first_row + fresh).map(slot));
    }

    #[inline]
    pub(crate) fn allocate(&mut self, location: Location) -> Entity {
        if let Some(index) = self.free.pop() {
            let slot = &mut self.slots[index as usize];
            slot.location = location;
            return slot.entity(index);
        }
        let index = self.slots.len();
        assert!(index < MAX_ENTITIES, "a world holds at most {MAX_ENTITIES} entities");
        let slot = Slot { generation: NonZeroU32::MIN, location };
        self.slots.push(slot);
        slot.entity(index as u32)
    }

    /// Frees the slot of a live entity.
    #[inline]
    pub(crate) fn release(&mut self, index: u32) {
        let slot = &mut self.slots[index as usize];
        slot.location.archetype = ArchetypeId::NONE;
        match slot.generation.checked_add(1) {
            Some(next) => {
                slot.generation = next;
                self.free.push(index);
            }
            None => self.retired += 1,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slot_retires_when_its_generations_run_out() {
        let location = Location { archetype: ArchetypeId::EMPTY, row: 0 };
        let mut entities = Entities::default();
        let first = entities.allocate(location);
        entities.slots[0].generation = NonZeroU32::MAX;
        let last = entities.at(0);
        entities.release(0);

        assert_eq!(entities.allocate(location).index(), 1);
        assert_eq!(entities.len(), 1);
        assert!(entities.locate(first).is_none() && entities.locate(last).is_none());
    }
}
