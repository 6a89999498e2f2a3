//! Takes components from an entity, and ends the rows of those that die.

use crate::storage::component::{Component, is_sparse};
use crate::storage::entity::{Entity, Location};
use crate::storage::ids::{ArchetypeId, ComponentId};
use crate::storage::value_list::ValueList;
use crate::types::component_type::ComponentType;
use crate::unwind::HeldPanic;
use crate::world::World;
use crate::world::bundle::Bundle;
use crate::world::hooks::{Moment, Which};
use std::any::TypeId;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

impl World {
    /// Takes a component from an entity, if that is alive and has one.
    ///
    /// A tuple or another bundle is taken whole: if the entity lacks a part, nothing changes. To be rid of the parts
    /// that it has, call [`remove_each`](Self::remove_each).
    #[inline]
    pub fn remove<B: Bundle>(&mut self, entity: Entity) -> Option<B> {
        B::take_from(self, entity)
    }

    /// Drops each component of a bundle that the entity has, as [`Commands::remove`](crate::Commands::remove) does.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # #[derive(Component)] struct Burning;
    /// # #[derive(Component)] struct Poisoned;
    /// let mut world = World::new();
    /// let hero = world.spawn(Burning);
    /// assert!(world.remove::<(Burning, Poisoned)>(hero).is_none() && world.get::<Burning>(hero).is_some());
    /// world.remove_each::<(Burning, Poisoned)>(hero);
    /// assert!(world.get::<Burning>(hero).is_none());
    /// ```
    #[inline]
    pub fn remove_each<B: Bundle>(&mut self, entity: Entity) {
        drop(B::remove_from(self, entity));
    }

    pub(in crate::world) fn remove_whole<B: Bundle>(&mut self, entity: Entity) -> Option<B> {
        let (at, bundle) = (self.entities.locate(entity)?, self.bundle_id::<B>());
        if !self.bundles.components(bundle).iter().all(|&id| self.tables.holds(at.archetype, entity.index(), id)) {
            return None;
        }
        // The command of one part's hook must not take away the next part.
        let delay = self.delay_hook_commands();
        let taken = catch_unwind(AssertUnwindSafe(|| B::remove_from(self, entity)));
        drop(delay);
        let taken = if self.has_hooks() { self.end_removal(taken) } else { taken };
        taken.unwrap_or_else(|payload| resume_unwind(payload))
    }

    #[inline]
    pub(in crate::world) fn remove_one<T: Component>(&mut self, entity: Entity) -> Option<T> {
        let from = self.entities.locate(entity)?;
        if const { is_sparse::<T>() } {
            return if self.has_hooks() { self.take_with_hooks(entity) } else { self.take_sparse(entity) };
        }
        let id = self.tables.components.id::<T>();
        let column = self.tables.column::<T>(from.archetype, id)?;
        let to = self.begin_removal(entity, from, id);
        // SAFETY: the row holds a `T`, in a buffer that has not grown since, as `to` is another
        // archetype. That one has reserved a row and has every other column, so the move forgets
        // just this value.
        let value = unsafe {
            let value = column.at(from.row as usize).read();
            self.move_row(entity, from, to);
            value
        };
        Some(if self.has_hooks() { self.end_removal(value) } else { value })
    }

    #[inline(always)]
    fn take_sparse<T: Component>(&mut self, entity: Entity) -> Option<T> {
        let mut set = self.tables.set_of::<T>()?;
        let value = set.take(entity.index())?;
        if set.removals.is_some() {
            self.announce_loss_of(TypeId::of::<T>(), entity);
        }
        Some(value)
    }

    /// Inlined, its search for the id would hold registers all through the removal.
    #[inline(never)]
    fn announce_loss_of(&mut self, ty: TypeId, entity: Entity) {
        self.announce_loss(self.tables.components.id_of_rust(ty), entity);
    }

    #[cold]
    fn take_with_hooks<T: Component>(&mut self, entity: Entity) -> Option<T> {
        self.call_hooks(Moment::Discard, entity, Which::One(self.tables.components.id::<T>()));
        self.take_sparse(entity).map(|value| self.end_removal(value))
    }

    /// Drops the entity's component of this type, as [`remove`](Self::remove) would. Says whether it had one.
    pub fn remove_type(&mut self, entity: Entity, ty: ComponentType) -> bool {
        let id = self.tables.components.id_of(ty.descriptor());
        let Some(from) = self.entities.locate(entity).filter(|at| self.tables.holds(at.archetype, entity.index(), id))
        else {
            return false;
        };
        let mut panic = HeldPanic::default();
        if ty.is_sparse() {
            self.call_hooks(Moment::Discard, entity, Which::One(id));
            self.drop_sparse(entity, |_, it| it == id, &mut panic);
        } else {
            let (to, mut taken) = (self.begin_removal(entity, from, id), ValueList::new(ty.descriptor()));
            let column = self.tables[from.archetype].column(id).expect("the entity has it");
            // SAFETY: `to` has reserved a row and has every other column, so the move forgets just this value, which
            // was taken or needs no drop.
            unsafe {
                if ty.descriptor().drop_fn().is_some() {
                    taken.push_from(column, from.row as usize);
                }
                self.move_row(entity, from, to);
            }
            taken.clear(&mut panic);
        }
        self.end_operation();
        panic.resume();
        true
    }

    /// Takes a declared component from a live entity that has it. No hook is called, and no command is applied.
    pub(in crate::world) fn take_declared(&mut self, entity: Entity, ty: ComponentType) {
        let (from, id) =
            (self.entities.locate(entity).expect("it is alive"), self.tables.components.id_of(ty.descriptor()));
        assert!(ty.is_declared() && self.tables.has(from.archetype, id));
        let to = self.archetype_after_remove(from.archetype, id);
        self.tables.reserve_one(to);
        // SAFETY: `to` has reserved a row and has every other column. A declared value needs no drop.
        unsafe { self.move_row(entity, from, to) };
    }

    /// Tells hooks and readers that an entity loses a component of its table, and reserves the row that it moves to.
    #[inline(always)]
    fn begin_removal(&mut self, entity: Entity, from: Location, id: ComponentId) -> ArchetypeId {
        let to = self.archetype_after_remove(from.archetype, id);
        self.tables.reserve_one(to);
        self.call_hooks(Moment::Discard, entity, Which::One(id));
        self.announce_loss(id, entity);
        to
    }

    /// Tells whoever listens that an entity is about to lose a component.
    #[inline(always)]
    pub(in crate::world) fn announce_loss(&mut self, component: ComponentId, entity: Entity) {
        if let log @ Some(_) = self.tables.components[component].removals {
            self.logs.wanted(log).into_iter().for_each(|log| log.push(entity));
            self.indexes.note_loss(component, &[entity.index()]);
        }
    }

    /// Drops the sparse components of an entity, or those of them that `only` accepts.
    #[inline(never)]
    fn drop_sparse(&mut self, entity: Entity, only: impl Fn(&Self, ComponentId) -> bool, panic: &mut HeldPanic) {
        for at in 0..self.tables.components.sparse().len() {
            let component = self.tables.components.sparse()[at];
            if self.tables.holds(ArchetypeId::NONE, entity.index(), component) && only(self, component) {
                self.announce_loss(component, entity);
                self.tables.drop_sparse(component, entity.index(), panic);
            }
        }
    }

    /// Tells whoever listens that some rows of an archetype are about to go.
    #[inline(always)]
    fn announce_departure(&mut self, id: ArchetypeId, rows: std::ops::Range<usize>) {
        if self.tables[id].is_observed() {
            std::hint::cold_path();
            self.log_departure(id, rows);
        }
    }

    #[inline(never)]
    fn log_departure(&mut self, id: ArchetypeId, rows: std::ops::Range<usize>) {
        let archetype = &self.tables[id];
        for column in archetype.columns.iter().filter(|column| column.removals.is_some()) {
            self.indexes.note_loss(column.component, &archetype.indices()[rows.clone()]);
            if let Some(log) = self.logs.wanted(column.removals) {
                log.extend(archetype.indices()[rows.clone()].iter().map(|&index| self.entities.at(index)));
            }
        }
    }

    /// Ends a live entity that has no pairs.
    #[inline(always)]
    pub(in crate::world) fn remove_row(&mut self, entity: Entity, at: Location, panic: &mut HeldPanic) {
        let row = at.row as usize;
        self.announce_departure(at.archetype, row..row + 1);
        if !self.tables.components.sparse().is_empty() {
            std::hint::cold_path();
            self.drop_sparse(entity, |_, _| true, panic);
        }
        if let Some(moved) = self.tables[at.archetype].remove(row, panic) {
            self.entities.relocate(moved, at);
        }
        self.tables.settle(at.archetype);
        self.entities.release(entity.index());
    }

    /// Ends the entities of an archetype, which have no pairs.
    pub(in crate::world) fn remove_all_rows(&mut self, id: ArchetypeId, panic: &mut HeldPanic) {
        self.announce_departure(id, 0..self.tables[id].len());
        if !self.tables.components.sparse().is_empty() {
            for row in 0..self.tables[id].len() {
                self.drop_sparse(self.entities.at(self.tables[id].indices()[row]), |_, _| true, panic);
            }
        }
        // Backwards, so that the next spawns take the slots in their old order.
        self.tables[id].indices().iter().rev().for_each(|&index| self.entities.release(index));
        self.tables[id].clear(panic);
        self.tables.settle(id);
    }
}
