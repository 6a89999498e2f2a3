//! Tells an entity from another of the same id, which a different future of the same snapshot has spawned.
//!
//! Between two restores no id is given out twice. So two entities are one if they have the same id and were born in
//! the same era. Spawning notes nothing: an entity that a restore did not bring was born in the present era.

use crate::storage::entity::{Entities, Entity};

#[derive(Default)]
pub(super) struct Births {
    era: u64,
    /// By slot: the generation of the entity that the last restore brought, or 0, and the era of its birth.
    brought: Vec<(u32, u64)>,
    /// Counts the snapshots. In one of them, it is that one's number.
    snapshots: u64,
    /// That count when the era began.
    snapshots_before_era: u64,
}

/// One entity among all that have had its id, in any future.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Birth {
    pub(super) entity: Entity,
    era: u64,
}

impl Births {
    /// For an id that is alive.
    pub(super) fn of(&self, entity: Entity) -> Birth {
        Birth { entity, era: self.era_of(entity) }
    }

    /// For a live entity that an image lacks: whether another snapshot may have it. If so, no later entity has its birth.
    pub(super) fn may_return(&self, image: &Self, entity: Entity) -> bool {
        !self.is_latest(image) && (self.era_of(entity) < self.era || self.snapshots > self.snapshots_before_era)
    }

    /// Whether an image is the last that was taken, and is of the present era.
    fn is_latest(&self, image: &Self) -> bool {
        (image.era, image.snapshots) == (self.era, self.snapshots)
    }

    fn era_of(&self, entity: Entity) -> u64 {
        let brought = self.brought.get(entity.index() as usize).filter(|it| it.0 == entity.generation());
        brought.map_or(self.era, |&(_, era)| era)
    }

    /// For an id that is alive both here and there.
    pub(super) fn is_same_in(&self, other: &Self, entity: Entity) -> bool {
        self.era_of(entity) == other.era_of(entity)
    }

    pub(super) fn bytes(&self) -> usize {
        size_of_val(&self.brought[..])
    }

    pub(super) fn capture(&mut self, image: &mut Self) {
        self.snapshots += 1;
        // The list changes only with the era, so an image that is used again may have it already.
        if image.era != self.era {
            image.brought.clone_from(&self.brought);
        }
        (image.era, image.snapshots) = (self.era, self.snapshots);
    }

    pub(super) fn restore(&mut self, image: &Self, entities: &Entities) {
        // No snapshot remembers the future that is abandoned, so its ids can be given out again in the same era.
        if self.is_latest(image) {
            return;
        }
        self.brought.clear();
        self.brought.extend(entities.slots.iter().zip(0..).map(|(slot, index)| {
            let entity = slot.entity(index);
            entities.locate(entity).map_or((0, 0), |_| (entity.generation(), image.era_of(entity)))
        }));
        (self.era, self.snapshots_before_era) = (self.era + 1, self.snapshots);
    }
}
