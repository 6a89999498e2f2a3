//! Puts loaded entities and pairs into a world, in a given order and under given ids.

mod pairs;

pub(crate) use pairs::{CheckedPairs, PairEnds, PairRules};

use super::World;
use crate::storage::Map;
use crate::storage::archetype::ArchetypeId;
use crate::storage::column::Column;
use crate::storage::component::{Component, ComponentId, Components};
use crate::storage::entity::{Entity, Location, MAX_ENTITIES, Slot};
use std::num::NonZeroU32;

/// A `Vec` of any component type.
pub(crate) trait NewColumn {
    fn count(&self) -> usize;
    fn register(&self, components: &mut Components) -> ComponentId;
    /// # Safety
    /// The column is of this type, and has room for the values in empty rows from `first_row`.
    unsafe fn move_into(&mut self, column: &mut Column, first_row: usize);
}

impl<T: Component> NewColumn for Vec<T> {
    fn count(&self) -> usize {
        self.len()
    }

    fn register(&self, components: &mut Components) -> ComponentId {
        components.register::<T>()
    }

    unsafe fn move_into(&mut self, column: &mut Column, first_row: usize) {
        // SAFETY: the caller vouches for the type and the room, and the vector forgets what it gave.
        unsafe {
            self.as_ptr().copy_to_nonoverlapping(column.values::<T>().add(first_row).as_ptr(), self.len());
            self.set_len(0);
        }
    }
}

/// Rows for one archetype: the slot of each, and a value for each in every column.
pub(crate) struct NewRows {
    pub(crate) slots: Vec<u32>,
    pub(crate) columns: Vec<Box<dyn NewColumn>>,
}

/// A slot that does not exist, has two uses, or has none.
pub(crate) struct BadSlot(pub(crate) u32);

/// A world whose slots are not all accounted for yet.
pub(crate) struct Unfinished(World);

impl Unfinished {
    /// A world with one slot for each generation, of which there are at most [`MAX_ENTITIES`].
    pub(crate) fn new(generations: Vec<NonZeroU32>) -> Self {
        assert!(generations.len() <= MAX_ENTITIES);
        let mut world = World::new();
        world.entities.slots =
            generations.iter().map(|&generation| Slot { generation, location: Location::NOWHERE }).collect();
        Self(world)
    }

    pub(crate) fn entity(&self, index: u32) -> Option<Entity> {
        self.0.entities.slots.get(index as usize).map(|slot| slot.entity(index))
    }

    /// Creates the archetype, even for no row.
    pub(crate) fn add_rows(mut self, rows: NewRows) -> Result<Self, BadSlot> {
        self.0.place(rows).map(|()| self)
    }

    /// A slot that has no row and is not free must have run out of generations.
    pub(crate) fn finish(self, free: Vec<u32>) -> Result<World, BadSlot> {
        let mut world = self.0;
        let slots = &world.entities.slots;
        let mut unused: Vec<bool> = slots.iter().map(|slot| slot.location.archetype == ArchetypeId::NONE).collect();
        if let Some(&index) = free.iter().find(|&&index| !unused.get_mut(index as usize).is_some_and(std::mem::take)) {
            return Err(BadSlot(index));
        }
        for index in (0..slots.len()).filter(|&index| unused[index]) {
            if slots[index].generation != NonZeroU32::MAX {
                return Err(BadSlot(index as u32));
            }
            world.entities.retired += 1;
        }
        world.entities.free = free;
        world.mark_loaded();
        world.resumed = true;
        Ok(world)
    }
}

impl World {
    /// The ids that the next spawns will get.
    pub(crate) fn upcoming_entities(&self) -> impl Iterator<Item = Entity> {
        let reused = self.entities.free.iter().rev().map(|&index| self.entities.at(index));
        let unused = Slot { generation: NonZeroU32::MIN, location: Location::NOWHERE };
        reused.chain((self.entities.slots.len()..MAX_ENTITIES).map(move |index| unused.entity(index as u32)))
    }

    /// Spawns the next `count` entities, whose slots the tables name at most once each. Those that no
    /// table names are despawned at once.
    pub(crate) fn spawn_upcoming(&mut self, count: usize, tables: Vec<NewRows>) -> Vec<Entity> {
        let spawned: Vec<Entity> = (0..count).map(|_| self.entities.allocate(Location::NOWHERE)).collect();
        for rows in tables {
            assert!(self.place(rows).is_ok(), "each new entity has one row");
        }
        for &entity in spawned.iter().rev() {
            if !self.contains(entity) {
                self.entities.release(entity.index());
            }
        }
        spawned
    }

    /// Gives rows to slots that have none and are not in the free list. After an error the world is
    /// fit only to be dropped.
    fn place(&mut self, NewRows { slots, mut columns }: NewRows) -> Result<(), BadSlot> {
        let components: Vec<_> = columns.iter().map(|values| values.register(&mut self.components)).collect();
        let id = self.archetype_for(components.clone());
        let archetype = &mut self.archetypes[id.index()];
        assert!(archetype.columns.len() == columns.len() && columns.iter().all(|values| values.count() == slots.len()));
        assert!(archetype.try_reserve(slots.len()), "out of memory for {} more entities", slots.len());
        self.layout_version += 1;

        let first_row = archetype.len();
        for (&index, row) in slots.iter().zip(first_row..) {
            let slot = self.entities.slots.get_mut(index as usize);
            let slot = slot.filter(|slot| slot.location.archetype == ArchetypeId::NONE).ok_or(BadSlot(index))?;
            slot.location = Location { archetype: id, row: row as u32 };
        }
        for (values, component) in columns.iter_mut().zip(components) {
            let column = archetype.column_mut(component).expect("the archetype was made for these components");
            // SAFETY: the id came from the values' own type, and a row is reserved for each.
            unsafe { values.move_into(column, first_row) };
        }
        for &index in &slots {
            // SAFETY: the row is reserved. As many different columns as the archetype has were filled.
            unsafe { archetype.push(index) };
        }
        archetype.mark_spawned(first_row..archetype.len());
        Ok(())
    }

    /// Tells whether an entity was alive once and no longer is.
    pub(crate) fn despawned(&self) -> impl Fn(Entity) -> bool {
        // A slot in its last generation with no row is retired, unless it is free for that last use.
        let free = self.entities.free.iter().map(|&index| self.entities.at(index));
        let unborn: Map<_, _> = free.filter(|entity| entity.generation() == u32::MAX).map(|last| (last, ())).collect();
        move |entity| match self.entities.slots.get(entity.index() as usize) {
            Some(slot) if slot.generation == NonZeroU32::MAX => !self.contains(entity) && !unborn.contains_key(&entity),
            Some(slot) => entity.generation() < slot.generation.get(),
            None => false,
        }
    }
}
