//! Which components came from a save, and so do not count as added in a reader's first run.

use crate::storage::entity::{Entities, Entity};
use crate::storage::ids::ComponentId;
use std::sync::Arc;

pub(crate) struct Loaded {
    /// By slot: the generation of the entity that was loaded into it, or 0.
    generations: Arc<[u32]>,
    /// By component: a bit for each slot that has gained one since.
    gained: Vec<Vec<u64>>,
}

impl Clone for Loaded {
    fn clone(&self) -> Self {
        Self { generations: Arc::clone(&self.generations), gained: self.gained.clone() }
    }

    fn clone_from(&mut self, other: &Self) {
        self.generations.clone_from(&other.generations);
        self.gained.clone_from(&other.gained);
    }
}

impl Loaded {
    #[cfg(feature = "serde")]
    pub(super) fn new(entities: &Entities) -> Self {
        let all = entities.slots.iter().zip(0..).map(|(slot, index)| slot.entity(index));
        let generations = all.map(|entity| entities.locate(entity).map_or(0, |_| entity.generation()));
        Self { generations: generations.collect(), gained: Vec::new() }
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
