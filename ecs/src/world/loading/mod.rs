//! Puts loaded entities and pairs into a world, in a given order and under given ids.

mod pairs;

pub(crate) use pairs::{CheckedPairs, PairEnds, PairRules};

pub(crate) use super::rows::from_files::{BadSlot, NewRows};

use super::World;
use super::loaded::{History, Loaded};
use super::required::Exemptions;
use super::saved_systems::{SavedSystems, TypeNames};
use crate::storage::Map;
use crate::storage::consents::SavedTypes;
use crate::storage::entity::{Entity, Location, MAX_ENTITIES, Slot};
use crate::storage::ids::ArchetypeId;
use crate::storage::value_list::ValueList;
use crate::types::descriptor::Descriptor;
use std::num::NonZeroU32;

/// A world whose slots are not all accounted for yet.
pub(crate) struct Unfinished(World);

impl Unfinished {
    /// A world with one slot for each generation, of which there are at most [`MAX_ENTITIES`].
    pub(crate) fn new(generations: Vec<NonZeroU32>) -> Self {
        assert!(generations.len() <= MAX_ENTITIES);
        let mut world = World::new();
        // Readers that the save does not know must hear of the removals before their first tick.
        world.logs.keeps_removals = true;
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

    /// Gives entities that have rows one more component each, and nothing that it requires.
    pub(crate) fn add_values(&mut self, slots: &[u32], mut values: ValueList) -> Result<(), BadSlot> {
        let component = self.0.register_type(values.ty());
        for &slot in slots {
            let found = self.entity(slot).and_then(|entity| Some((entity, self.0.entities.locate(entity)?)));
            let (entity, _) =
                found.filter(|(_, at)| !self.0.tables.holds(at.archetype, slot, component)).ok_or(BadSlot(slot))?;
            self.0.insert_from_list(entity, component, &mut values);
        }
        Ok(())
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
        Ok(world)
    }
}

impl World {
    /// Ends a load, once the world has the save's entities, pairs and resources. `did_require` tells whether one named
    /// component required another in the saved game.
    pub(crate) fn end_load(
        &mut self,
        types: SavedTypes,
        names: &dyn TypeNames,
        systems: Option<SavedSystems>,
        did_require: &dyn Fn(&World, [&Descriptor; 2]) -> bool,
    ) {
        let history = systems.as_ref().map_or(History::Unknown, |systems| systems.history);
        (self.consents.saved, self.loaded) = (types, Some(Loaded::new(&self.entities, history)));
        if history != History::New {
            self.resources.cells.iter_mut().for_each(|cell| cell.count_as_known());
        }
        systems.into_iter().for_each(|systems| self.load_systems(systems, names));
        if history == History::New {
            self.logs.keeps_removals = false;
            self.release_seats();
        }

        let is_named = |id| names.component_name(self.tables.components[id].ty).is_some();
        let missing = self.requirements(&|owner, it| {
            !is_named(it) || !did_require(self, [owner, it].map(|id| self.tables.components[id].ty))
        });
        let mut added = Vec::new();
        self.add_missing(&missing, &Exemptions::default(), &mut added);
        // A transient value stands for one that the saved game had. Any other is new to it.
        for (entity, component) in added {
            if names.component_name(self.tables.components[component].ty).is_some() {
                self.loaded.iter_mut().for_each(|loaded| loaded.note_gain(entity, component));
            }
        }
    }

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
