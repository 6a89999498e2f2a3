//! Creating and destroying entities.

use super::World;
use super::bundle::{Bundle, Parts};
use super::error::DeadEntity;
use crate::check::standalone::Check;
use crate::storage::archetype::{Archetype, ArchetypeId};
use crate::storage::component::ComponentId;
use crate::storage::entity::{Entities, Entity, Location};
use crate::storage::unwind::HeldPanic;
use std::iter::FusedIterator;
use std::{fmt, slice};

/// Appends rows to one archetype, and marks them when it is dropped, also by a panic.
struct Appender<'a> {
    entities: &'a mut Entities,
    archetype: &'a mut Archetype,
    id: ArchetypeId,
    components: &'a [ComponentId],
    first_row: usize,
}

impl Appender<'_> {
    fn try_reserve(&mut self, additional: usize) -> bool {
        self.entities.try_reserve(additional) && self.archetype.try_reserve(additional)
    }

    /// # Safety
    /// The appender was made for the bundle that these are the parts of.
    #[inline(always)]
    unsafe fn push<P: Parts>(&mut self, parts: P) -> Entity {
        // All that can panic comes before the first write.
        self.archetype.reserve_one();
        let (columns, row) = (P::columns(self.archetype, &mut self.components.iter()), self.archetype.len());
        let entity = self.entities.allocate(Location { archetype: self.id, row: row as u32 });
        // SAFETY: the row is reserved, and the archetype has just the columns that the parts fill.
        unsafe {
            parts.write(columns, row);
            self.archetype.push(entity.index());
        }
        entity
    }

    /// Writes up to `reserved` rows in a loop that touches only the columns, and makes the entities after it.
    ///
    /// # Safety
    /// As for [`push`](Self::push). That many rows and entities are reserved.
    #[inline(always)]
    unsafe fn fill<P: Parts>(&mut self, rows: &mut impl Iterator<Item = P>, reserved: usize) {
        struct Written<'a, 'w>(&'a mut Appender<'w>, usize);
        impl Drop for Written<'_, '_> {
            #[inline(always)]
            fn drop(&mut self) {
                // SAFETY: the loop below has filled this many of the reserved rows.
                unsafe { self.0.archetype.push_many(self.0.id, self.0.entities, self.1) };
            }
        }
        let (columns, first_row) = (P::columns(self.archetype, &mut self.components.iter()), self.archetype.len());
        let mut written = Written(self, 0);
        while written.1 < reserved
            && let Some(parts) = rows.next()
        {
            // SAFETY: the row is reserved and empty. The iterator cannot reach the world, so no column moves.
            unsafe { parts.write(columns, first_row + written.1) };
            written.1 += 1;
        }
    }
}

impl Drop for Appender<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        self.archetype.mark_spawned(self.first_row..self.archetype.len());
    }
}

impl World {
    #[inline(always)]
    fn appender<B: Bundle>(&mut self) -> Appender<'_> {
        let bundle = self.bundle_id::<B>();
        let id = self.archetype_of_bundle(bundle);
        self.layout_version += 1;
        let archetype = &mut self.archetypes[id.index()];
        let (components, first_row) = (self.bundles.components(bundle), archetype.len());
        Appender { entities: &mut self.entities, archetype, id, components, first_row }
    }

    /// Creates an entity with the bundle's components. `spawn(())` gives one without any.
    ///
    /// # Panics
    /// If the bundle holds a generic component twice. For any other, that does not compile.
    #[inline]
    #[doc(alias = "spawn_empty")]
    pub fn spawn<B: Bundle>(&mut self, bundle: B) -> Entity {
        let () = Check::<B>::BUNDLE;
        // SAFETY: the appender is made for `B`.
        unsafe { self.appender::<B>().push(bundle.into_parts()) }
    }

    /// Creates an entity for each bundle, reserving once. They exist whether or not the result is read.
    ///
    /// # Panics
    /// If the bundle holds a type twice. If the iterator panics, the entities so far stay.
    pub fn spawn_batch<I>(&mut self, bundles: I) -> SpawnedBatch<'_>
    where
        I: IntoIterator<Item: Bundle>,
    {
        let () = Check::<I::Item>::BUNDLE;
        let mut rows = bundles.into_iter().map(Bundle::into_parts).fuse();
        let mut appender = self.appender::<I::Item>();
        // The length is only a claim. If it cannot be met, the rows grow as they arrive.
        let claimed = rows.size_hint().0;
        // SAFETY: the appender was made for this bundle type, and `fill` follows a reservation.
        unsafe {
            if appender.try_reserve(claimed) {
                appender.fill(&mut rows, claimed);
            }
            rows.for_each(|parts| _ = appender.push(parts));
        }
        let (id, first_row) = (appender.id, appender.first_row);
        drop(appender);
        SpawnedBatch { entities: &self.entities, indices: self.archetypes[id.index()].indices()[first_row..].iter() }
    }

    /// Makes room for `additional` more entities with exactly the components of `B`.
    ///
    /// # Panics
    /// If the bundle holds a type twice, or the memory or the entity ids are not to be had.
    pub fn reserve<B: Bundle>(&mut self, additional: usize) {
        let reserved = self.appender::<B>().try_reserve(additional);
        assert!(reserved, "there is no room for {additional} more entities");
    }

    /// Destroys an entity with its components and pairs, and the sources that cascade from it.
    ///
    /// # Errors
    /// If the entity is not alive.
    #[inline]
    pub fn despawn(&mut self, entity: Entity) -> Result<(), DeadEntity> {
        let location = self.entities.locate(entity).ok_or(DeadEntity { entity })?;
        let mut panic = HeldPanic::default();
        if self.relations.stores.is_empty() {
            self.remove_row(entity, location, &mut panic);
        } else {
            self.despawn_with_pairs(entity, &mut panic);
        }
        panic.resume();
        Ok(())
    }

    /// Goes breadth first through a list, so that no depth of cascade can overflow the stack.
    fn despawn_with_pairs(&mut self, first: Entity, panic: &mut HeldPanic) {
        let mut doomed = std::mem::take(&mut self.doomed);
        doomed.push(first);
        let mut next = 0;
        while let Some(&entity) = doomed.get(next) {
            next += 1;
            if let Some(location) = self.entities.locate(entity) {
                self.detach_pairs(entity, &mut doomed, panic);
                self.remove_row(entity, location, panic);
            }
        }
        doomed.clear();
        self.doomed = doomed;
    }

    fn detach_pairs(&mut self, entity: Entity, doomed: &mut Vec<Entity>, panic: &mut HeldPanic) {
        let (first_new, mut cascading_relations) = (doomed.len(), 0);
        for pairs in &mut self.relations.stores {
            let before = doomed.len();
            pairs.detach(entity, doomed, &mut self.logs, panic);
            cascading_relations += usize::from(doomed.len() > before);
        }
        // The order of deaths decides later ids. It must not depend on which relation the world
        // happened to meet first, which differs after a load.
        if cascading_relations > 1 {
            doomed[first_new..].sort_unstable();
        }
    }

    #[inline]
    fn remove_row(&mut self, entity: Entity, location: Location, panic: &mut HeldPanic) {
        self.layout_version += 1;
        let archetype = &mut self.archetypes[location.archetype.index()];
        if archetype.is_observed() {
            for column in &archetype.columns {
                if let Some(log) = self.logs.wanted(column.removals) {
                    log.push(entity);
                }
            }
        }
        if let Some(moved) = archetype.remove(location.row as usize, panic) {
            self.entities.relocate(moved, location);
        }
        self.entities.release(entity.index());
    }

    /// Despawns every entity. Resources and events stay, and so does the reserved memory.
    pub fn clear(&mut self) {
        let mut panic = HeldPanic::default();
        self.layout_version += 1;
        for archetype in &mut self.archetypes {
            let entities = archetype.indices().iter().map(|&index| self.entities.at(index));
            for pairs in self.relations.stores.iter_mut().filter(|pairs| !pairs.is_empty()) {
                for entity in entities.clone() {
                    pairs.detach(entity, &mut self.doomed, &mut self.logs, &mut panic);
                    self.doomed.clear();
                }
            }
            for column in &archetype.columns {
                if let Some(log) = self.logs.wanted::<Entity>(column.removals) {
                    log.extend(entities.clone());
                }
            }
            // Backwards, so that the next spawns take the slots in their old order.
            archetype.indices().iter().rev().for_each(|&index| self.entities.release(index));
            archetype.clear(&mut panic);
        }
        panic.resume();
    }
}

/// The entities that [`World::spawn_batch`] created, in order.
#[derive(Clone)]
pub struct SpawnedBatch<'w> {
    entities: &'w Entities,
    indices: slice::Iter<'w, u32>,
}

impl Iterator for SpawnedBatch<'_> {
    type Item = Entity;

    #[inline]
    fn next(&mut self) -> Option<Entity> {
        self.indices.next().map(|&index| self.entities.at(index))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.indices.size_hint()
    }
}

impl ExactSizeIterator for SpawnedBatch<'_> {}
impl FusedIterator for SpawnedBatch<'_> {}

impl fmt::Debug for SpawnedBatch<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.clone()).finish()
    }
}
