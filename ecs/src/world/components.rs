//! Reading, writing, inserting and removing the components of one entity.

use super::World;
use super::bundle::{Bundle, Parts, Sink};
use super::change::{Mark, Mut, Writers};
use super::error::DeadEntity;
use crate::check::standalone::Check;
use crate::storage::ReaderId;
use crate::storage::archetype::{Archetype, ArchetypeId};
use crate::storage::component::{Component, ComponentId};
use crate::storage::entity::{Entity, Location};
use crate::storage::unwind::HeldPanic;
use std::slice;

/// Writes a bundle into a row that has just come from `before`, or has stayed where it was.
struct ExistingRow<'a> {
    archetype: &'a mut Archetype,
    before: Option<&'a Archetype>,
    row: usize,
    /// Those of the bundle being delivered.
    ids: slice::Iter<'a, ComponentId>,
    panic: HeldPanic,
}

impl Sink for ExistingRow<'_> {
    #[inline(always)]
    fn take<T: Component>(&mut self, value: T) {
        let id = *self.ids.next().expect("a bundle has an id for each value");
        let column = self.archetype.column_mut(id).expect("the archetype has the bundle's columns");
        // SAFETY: the id is that of `T`, and the row is in use.
        let place = unsafe { column.values::<T>().add(self.row) };
        if self.before.is_none_or(|before| before.has(id)) {
            // SAFETY: the entity had a `T`, so the row holds one.
            let old = unsafe { place.replace(value) };
            self.panic.catch(|| drop(old));
        } else {
            // SAFETY: the move left this column of the row empty.
            unsafe { place.write(value) };
            column.added.iter_mut().for_each(|dirty| dirty.set(self.row));
        }
        column.changed.iter_mut().for_each(|dirty| dirty.set(self.row));
    }
}

impl World {
    /// The archetype and row of a live entity.
    #[inline(always)]
    pub(crate) fn find_row(&self, entity: Entity) -> Option<(&Archetype, u32)> {
        let slot = self.entities.slots.get(entity.index() as usize)?;
        // A free slot is in no archetype.
        let archetype = self.archetypes.get(slot.location.archetype.index())?;
        (slot.generation.get() == entity.generation()).then_some((archetype, slot.location.row))
    }

    /// The entity's `T`, if it is alive and has one.
    #[inline]
    pub fn get<T: Component>(&self, entity: Entity) -> Option<&T> {
        let (archetype, row) = self.find_row(entity)?;
        let values = archetype.values::<T>(self.components.id::<T>())?;
        // SAFETY: the column is that of `T` and the row is in use. No system that writes
        // components runs beside one that holds a `&World`.
        Some(unsafe { values.add(row as usize).as_ref() })
    }

    /// The entity's `T`, if it is alive and has one. It counts as changed once it is written.
    #[inline]
    pub fn get_mut<T: Component>(&mut self, entity: Entity) -> Option<Mut<'_, T>> {
        let (archetype, row) = self.find_row(entity)?;
        let column = archetype.column(self.components.id::<T>())?;
        // SAFETY: the column is that of `T`, the row is in use, and the world is borrowed mutably.
        let value = unsafe { column.values::<T>().add(row as usize).as_mut() };
        Some(Mut::new(
            value,
            Mark::Row { readers: &column.changed, row, writer: ReaderId::NOBODY, writers: Writers::One },
        ))
    }

    /// Gives the entity the bundle's components. One that it already has is overwritten, and counts
    /// as changed but not as added.
    ///
    /// # Errors
    /// If the entity is not alive.
    ///
    /// # Panics
    /// If the bundle holds a generic component twice. For any other, that does not compile.
    #[inline]
    pub fn insert<B: Bundle>(&mut self, entity: Entity, bundle: B) -> Result<(), DeadEntity> {
        let () = Check::<B>::BUNDLE;
        let from = self.entities.locate(entity).ok_or(DeadEntity { entity })?;
        let id = self.bundle_id::<B>();
        let parts = bundle.into_parts();
        let to = self.archetype_after_insert(from.archetype, id);
        let (archetype, before, row) = if to == from.archetype {
            (&mut self.archetypes[to.index()], None, from.row as usize)
        } else {
            self.archetypes[to.index()].reserve_one();
            // SAFETY: the row is reserved, no column is lost, and the bundle fills the new ones
            // below without unwinding.
            let row = unsafe { self.move_entity(entity, from, to) };
            let [before, archetype] = two_archetypes(&mut self.archetypes, from.archetype, to);
            (archetype, Some(&*before), row)
        };
        let ids = self.bundles.components(id).iter();
        let mut sink = ExistingRow { archetype, before, row, ids, panic: HeldPanic::default() };
        parts.deliver(&mut sink);
        sink.panic.resume();
        Ok(())
    }

    /// Takes the entity's `T`, if it is alive and has one.
    #[inline]
    pub fn remove<T: Component>(&mut self, entity: Entity) -> Option<T> {
        let (from, id) = (self.entities.locate(entity)?, self.components.id::<T>());
        let column = self.archetypes[from.archetype.index()].column(id)?;
        let (values, removals) = (column.values::<T>(), column.removals);
        let to = self.archetype_after_remove(from.archetype, id);
        self.archetypes[to.index()].reserve_one();
        if let Some(log) = self.logs.wanted(removals) {
            log.push(entity);
        }
        // SAFETY: the row holds a `T`, in a buffer that has not grown since, as `to` is another
        // archetype. That one has reserved a row and has every other column, so the move forgets
        // just this value.
        unsafe {
            let value = values.add(from.row as usize).read();
            self.move_entity(entity, from, to);
            Some(value)
        }
    }

    /// Returns the new row.
    ///
    /// # Safety
    /// As for [`Archetype::move_row`].
    #[inline]
    unsafe fn move_entity(&mut self, entity: Entity, from: Location, to: ArchetypeId) -> usize {
        self.layout_version += 1;
        let [source, destination] = two_archetypes(&mut self.archetypes, from.archetype, to);
        let row = destination.len();
        // SAFETY: passed on to the caller.
        if let Some(moved) = unsafe { source.move_row(from.row as usize, destination) } {
            self.entities.relocate(moved, from);
        }
        self.entities.relocate(entity.index(), Location { archetype: to, row: row as u32 });
        row
    }
}

#[inline]
fn two_archetypes(archetypes: &mut [Archetype], a: ArchetypeId, b: ArchetypeId) -> [&mut Archetype; 2] {
    archetypes.get_disjoint_mut([a.index(), b.index()]).expect("a move is between two archetypes")
}
