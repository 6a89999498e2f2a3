//! One change to many entities.

use super::World;
use super::bundle::{Bundle, Parts};
use super::error::DeadEntity;
use crate::storage::component::{Component, is_sparse};
use crate::storage::entity::Entity;

impl World {
    /// Does an [`insert`](Self::insert) for each entity and bundle, in order. For a sparse component it is faster.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// #[derive(Component)]
    /// #[component(sparse)]
    /// struct Burning(f32);
    ///
    /// let mut world = World::new();
    /// let trees = [world.spawn(()), world.spawn(())];
    /// world.insert_batch(trees.map(|tree| (tree, Burning(3.0))))?;
    /// assert_eq!(world.remove_batch::<Burning>(trees), 2);
    /// # Ok::<(), ecs::DeadEntity>(())
    /// ```
    ///
    /// # Errors
    /// The first entity that is not alive. All that are alive get their bundles.
    ///
    /// # Panics
    /// As `insert` does.
    pub fn insert_batch<B: Bundle>(&mut self, batch: impl IntoIterator<Item = (Entity, B)>) -> Result<(), DeadEntity> {
        let (mut batch, mut outcome) = (batch.into_iter().fuse(), Ok(()));
        while let Some((entity, bundle)) = batch.next() {
            outcome = outcome.and(self.insert(entity, bundle));
            // The first has set up whatever the type needs.
            if self.has_no_observers() {
                let alive = batch.by_ref().filter_map(|(entity, bundle)| {
                    if self.entities.locate(entity).is_none() {
                        outcome = outcome.and(Err(DeadEntity { entity }));
                        return None;
                    }
                    Some((entity.index(), bundle.into_parts()))
                });
                Parts::put_alone(&mut self.tables, alive);
            }
        }
        outcome
    }

    /// Does a [`remove`](Self::remove) for each entity, in order, and drops the values. Returns how many there were.
    /// For a sparse component it is faster.
    pub fn remove_batch<T: Component>(&mut self, entities: impl IntoIterator<Item = Entity>) -> usize {
        if const { is_sparse::<T>() }
            && !self.has_hooks()
            && !self.indexes.has(self.tables.components.id::<T>())
            && let Some(mut set) = self.tables.set_of::<T>()
        {
            let mut log = self.logs.wanted(set.removals);
            let taken = entities.into_iter().filter_map(|entity| {
                self.entities.locate(entity)?;
                set.take(entity.index()).inspect(|_| log.iter_mut().for_each(|log| log.push(entity)))
            });
            return taken.count();
        }
        entities.into_iter().filter_map(|entity| self.remove_one::<T>(entity)).count()
    }
}
