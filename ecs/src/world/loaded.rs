//! Which components came from a save. A reader that the save does not know has seen them added, and a hook has had
//! its effects for them.

use super::World;
use crate::storage::entity::{Entities, Entity};
use crate::storage::ids::ComponentId;
use std::any::TypeId;
use std::sync::Arc;

/// How far a saved game had come.
#[derive(Clone, Copy, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "snake_case"))]
pub(crate) enum History {
    /// No schedule had ticked it.
    New,
    #[cfg_attr(not(feature = "serde"), allow(dead_code))]
    Begun,
    /// It had begun, and its save, of version 1 or 2, holds nothing of systems.
    Unknown,
}

pub(crate) struct Loaded {
    history: History,
    /// By slot: the generation of the entity that was loaded into it, or 0.
    generations: Arc<[u32]>,
    /// By component: a bit for each slot that has gained one since.
    gained: Vec<Vec<u64>>,
}

impl Clone for Loaded {
    fn clone(&self) -> Self {
        Self { history: self.history, generations: Arc::clone(&self.generations), gained: self.gained.clone() }
    }

    fn clone_from(&mut self, other: &Self) {
        self.history = other.history;
        self.generations.clone_from(&other.generations);
        self.gained.clone_from(&other.gained);
    }
}

impl Loaded {
    #[cfg(feature = "serde")]
    pub(super) fn new(entities: &Entities, history: History) -> Self {
        let all = entities.slots.iter().zip(0..).map(|(slot, index)| slot.entity(index));
        let generations = all.map(|entity| entities.locate(entity).map_or(0, |_| entity.generation()));
        Self { history, generations: generations.collect(), gained: Vec::new() }
    }

    #[inline]
    fn holds(&self, entity: Entity) -> bool {
        self.generations.get(entity.index() as usize) == Some(&entity.generation())
    }

    #[inline]
    pub(super) fn note_gain(&mut self, entity: Entity, component: ComponentId) {
        let (component, slot) = (component.0 as usize, entity.index() as usize);
        if let Some(word) = self.gained.get_mut(component).and_then(|bits| bits.get_mut(slot / 64)) {
            *word |= 1 << (slot % 64);
        } else if self.holds(entity) {
            self.start_noting(component, slot);
        }
    }

    #[cold]
    fn start_noting(&mut self, component: usize, slot: usize) {
        self.gained.resize_with(self.gained.len().max(component + 1), Vec::new);
        self.gained[component] = vec![0; self.generations.len().div_ceil(64)];
        self.gained[component][slot / 64] = 1 << (slot % 64);
    }

    /// Whether the live entity in a slot has had the component, which it has now, since the save.
    pub(crate) fn brought(&self, entities: &Entities, slot: u32, component: ComponentId) -> bool {
        let word = self.gained.get(component.0 as usize).and_then(|bits| bits.get(slot as usize / 64));
        self.holds(entities.at(slot)) && word.is_none_or(|word| word >> (slot % 64) & 1 == 0)
    }
}

impl World {
    /// That of the save that it was loaded from. Any other world starts as `New`.
    pub(crate) fn loaded_history(&self) -> History {
        self.loaded.as_ref().map_or(History::New, |loaded| loaded.history)
    }

    /// What a save of it would record.
    #[cfg(feature = "serde")]
    pub(super) fn history(&self) -> History {
        if self.has_begun { History::Begun } else { self.loaded_history() }
    }

    /// Whether it was loaded by a registry that has a name for this type.
    pub(crate) fn is_named_by_save(&self, id: TypeId) -> bool {
        self.consents.saved.named.contains_key(&id)
    }

    /// Whether the saved game had already seen the loaded values of a component.
    pub(super) fn is_known_from_save(&self, component: ComponentId) -> bool {
        self.is_named_by_save(self.tables.components[component].ty.id()) && self.loaded_history() != History::New
    }

    /// Whether a hook that is being added has had its effects for a value, in the saved game.
    pub(super) fn was_heard_before_save(&self, entity: Entity, component: ComponentId) -> bool {
        // The plugins of a game that had not begun had not yet added their hooks.
        let is_new_hook = self.is_being_prepared && self.loaded_history() == History::New;
        !is_new_hook && self.loaded.as_ref().is_some_and(|it| it.brought(&self.entities, entity.index(), component))
    }
}
