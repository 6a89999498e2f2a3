//! Creating and destroying entities.

use super::World;
use super::bundle::{Bundle, Check};
use super::error::{CloneError, DeadEntity};
use super::hooks::{Moment, Which};
use super::relations::ChildOf;
use super::rows::spawner::Spawner;
use crate::storage::Map;
use crate::storage::entity::{Entities, Entity};
use crate::storage::ids::ArchetypeId;
use crate::type_info::ShortName;
use crate::unwind::HeldPanic;
use std::iter::FusedIterator;
use std::{fmt, slice, vec};

impl World {
    /// Creates an entity with the bundle's components. `spawn(())` gives one without any.
    ///
    /// # Panics
    /// If the bundle holds a generic component twice. For any other, that does not compile.
    #[inline]
    #[doc(alias = "spawn_empty")]
    pub fn spawn<B: Bundle>(&mut self, bundle: B) -> Entity {
        let () = Check::<B>::BUNDLE;
        let mut spawner = Spawner::new(self);
        let entity = spawner.push(bundle);
        spawner.finish();
        self.end_spawn(entity)
    }

    /// Creates a child of `parent`. Its hooks are called once it has that parent.
    ///
    /// # Errors
    /// If the parent is not alive. Nothing is created then.
    #[doc(alias = "with_child", alias = "with_children")]
    pub fn spawn_child<B: Bundle>(&mut self, parent: Entity, bundle: B) -> Result<Entity, DeadEntity> {
        let () = Check::<B>::BUNDLE;
        self.entities.locate(parent).ok_or(DeadEntity { entity: parent })?;
        let mut spawner = Spawner::new(self);
        let child = spawner.push(bundle);
        spawner.finish();
        Ok(self.end_child_spawn(child, parent))
    }

    fn end_child_spawn(&mut self, child: Entity, parent: Entity) -> Entity {
        self.relate(child, parent, ChildOf).expect("both are alive, and the child has no descendants");
        self.end_spawn(child)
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
        let (mut bundles, mut spawner) = (bundles.into_iter().fuse(), Spawner::new(self));
        // The length is only a claim. If it cannot be met, the rows grow as they arrive.
        let (claimed, mut panic) = (bundles.size_hint().0, HeldPanic::default());
        panic.catch(|| {
            spawner.fill(&mut bundles, claimed);
            bundles.for_each(|bundle| _ = spawner.push(bundle));
        });
        let (id, first_row) = spawner.start();
        drop(spawner);
        self.end_batch(id, first_row, panic)
    }

    fn end_batch(&mut self, id: ArchetypeId, first_row: usize, panic: HeldPanic) -> SpawnedBatch<'_> {
        // The hooks' commands may move the rows, so then the entities are listed.
        let mut listed = Vec::new();
        if self.has_hooks() && self.tables[id].len() > first_row {
            listed.extend(self.tables[id].indices()[first_row..].iter().map(|&index| self.entities.at(index)));
            self.end_arrival(&listed);
        }
        panic.raise();
        let rows = if listed.is_empty() { &self.tables[id].indices()[first_row..] } else { &[] };
        SpawnedBatch { entities: &self.entities, indices: rows.iter(), listed: listed.into_iter() }
    }

    /// Creates an entity with clones of another's components, and of the pairs of which that is the source.
    /// So the copy has the same parent, and no children. A self-pair becomes the copy's, and any other
    /// `one_to_one` pair stays the original's. What is transient is not
    /// copied: requirements and hooks give the copy its own.
    ///
    /// # Errors
    /// If the entity is not alive, or one of those types is not known to be `Clone`. Nothing changes then.
    pub fn clone_entity(&mut self, entity: Entity) -> Result<Entity, CloneError> {
        let original = self.entities.locate(entity).ok_or(CloneError::Dead(DeadEntity { entity }))?;
        let infos = &self.tables.components;
        let copied = self.tables.components_of(original).filter(|&id| !self.consents.leaves_out(infos[id].ty));
        let copied: Vec<_> = copied.collect();
        let components = copied.iter().map(|&id| infos[id].ty).filter(|ty| ty.clones().is_none()).map(|ty| ty.name());
        let relations = self.relations.stores.iter().filter(|pairs| !self.consents.leaves_out(pairs.ty()));
        let relations = relations.filter_map(|pairs| pairs.resists_cloning(entity));
        let types: Vec<String> = components.chain(relations).map(|name| ShortName(name).to_string()).collect();
        if !types.is_empty() {
            return Err(CloneError::NotClone { entity, types });
        }
        let (copy, mut panic) = (self.copy_row(original, &copied), HeldPanic::default());
        for pairs in self.relations.stores.iter_mut().filter(|pairs| !self.consents.leaves_out(pairs.ty())) {
            panic.catch(|| pairs.clone_pairs(entity, copy, &self.entities));
        }
        self.end_arrival(&[copy]);
        panic.raise();
        Ok(copy)
    }

    /// Makes room for `additional` more entities with exactly the components of `B`.
    ///
    /// # Panics
    /// If the bundle holds a type twice, or the memory or the entity ids are not to be had.
    pub fn reserve<B: Bundle>(&mut self, additional: usize) {
        let reserved = Spawner::<B>::new(self).try_reserve(additional);
        assert!(reserved, "there is no room for {additional} more entities");
    }

    /// Destroys an entity with its components and pairs, and the sources that cascade from it.
    ///
    /// # Errors
    /// If the entity is not alive.
    #[inline(always)]
    pub fn despawn(&mut self, entity: Entity) -> Result<(), DeadEntity> {
        let location = self.entities.locate(entity).ok_or(DeadEntity { entity })?;
        let mut panic = HeldPanic::default();
        if self.relations.stores.is_empty() && !self.has_hooks() {
            self.remove_row(entity, location, &mut panic);
        } else {
            std::hint::cold_path();
            self.despawn_with_ties(entity, &mut panic);
        }
        panic.resume();
        Ok(())
    }

    /// Calls the hooks of an entity and of all that die with it, while all are still there.
    #[cold]
    fn discard_cascade(&mut self, first: Entity) {
        let (mut doomed, mut seen, mut next) = (std::mem::take(&mut self.doomed), Map::default(), 0);
        doomed.push(first);
        while let Some(&entity) = doomed.get(next) {
            next += 1;
            if next == 1 || entity != first && seen.insert(entity, ()).is_none() {
                self.call_hooks(Moment::Discard, entity, Which::All);
                let first_new = doomed.len();
                self.relations.stores.iter().for_each(|pairs| pairs.list_dependents(entity, &mut doomed));
                doomed[first_new..].sort_unstable();
            }
        }
        doomed.clear();
        self.doomed = doomed;
    }

    /// For a world with relations or hooks. It goes breadth first through a list, so that no depth of cascade can overflow the stack.
    #[inline(never)]
    fn despawn_with_ties(&mut self, first: Entity, panic: &mut HeldPanic) {
        if self.has_hooks() {
            self.discard_cascade(first);
        }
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
        self.end_operation();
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

    /// Despawns every entity. Resources and events stay, and so does the reserved memory.
    pub fn clear(&mut self) {
        if self.has_hooks() {
            let all = self.entities_of(self.tables.ids());
            all.into_iter().for_each(|entity| self.call_hooks(Moment::Discard, entity, Which::All));
        }
        let mut panic = HeldPanic::default();
        for at in 0..self.tables.ids().len() {
            let id = self.tables.ids()[at];
            for pairs in self.relations.stores.iter_mut().filter(|pairs| !pairs.is_empty()) {
                for &index in self.tables[id].indices() {
                    pairs.detach(self.entities.at(index), &mut self.doomed, &mut self.logs, &mut panic);
                    self.doomed.clear();
                }
            }
            self.remove_all_rows(id, &mut panic);
        }
        self.end_operation();
        panic.resume();
    }
}

/// The entities that [`World::spawn_batch`] created, in order.
#[derive(Clone)]
pub struct SpawnedBatch<'w> {
    entities: &'w Entities,
    indices: slice::Iter<'w, u32>,
    /// In place of `indices`, in a world with hooks.
    listed: vec::IntoIter<Entity>,
}

impl Iterator for SpawnedBatch<'_> {
    type Item = Entity;

    #[inline]
    fn next(&mut self) -> Option<Entity> {
        self.indices.next().map(|&index| self.entities.at(index)).or_else(|| self.listed.next())
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let len = self.indices.len() + self.listed.len();
        (len, Some(len))
    }
}

impl ExactSizeIterator for SpawnedBatch<'_> {}
impl FusedIterator for SpawnedBatch<'_> {}

impl fmt::Debug for SpawnedBatch<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.clone()).finish()
    }
}
