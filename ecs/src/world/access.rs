//! Borrowing components: of one entity, of one column, and of a world that running systems share.
//!
//! A `&World` may read any component, because no system that writes one runs beside a system that holds it.

use super::World;
use crate::storage::change::{Mark, Writers};
use crate::storage::component::{Component, PlaceOf, ReadGuard, WriteGuard};
use crate::storage::dirty::{DirtyRows, Watch};
use crate::storage::entity::Entity;
use crate::storage::ids::ArchetypeId;
use crate::storage::place::{Storage, Whole};
use std::marker::PhantomData;
use std::ptr::NonNull;
use std::slice;

/// The world as running systems share it, each touching only what the access rules allow it.
#[derive(Clone, Copy)]
pub struct WorldCell<'w>(NonNull<World>, PhantomData<&'w mut World>);

// SAFETY: a world is `Send` and `Sync`, and using the pointer is unsafe.
unsafe impl Send for WorldCell<'_> {}
// SAFETY: a shared cell gives no more than a copy of it does.
unsafe impl Sync for WorldCell<'_> {}

impl<'w> WorldCell<'w> {
    #[inline]
    pub(crate) fn new(world: &'w mut World) -> Self {
        Self(NonNull::from(world), PhantomData)
    }

    /// # Safety
    /// While the result is in use, [`get_mut`](Self::get_mut) is not, and it reads nothing that a system writes.
    #[inline(always)]
    pub(crate) unsafe fn get(self) -> &'w World {
        // SAFETY: the caller promises that no mutable borrow of the world is in use meanwhile.
        unsafe { self.0.as_ref() }
    }

    /// # Safety
    /// While the result is in use, nothing else uses the world.
    #[inline(always)]
    pub(crate) unsafe fn get_mut(mut self) -> &'w mut World {
        // SAFETY: the caller promises sole use of the world.
        unsafe { self.0.as_mut() }
    }
}

/// Drops a lifetime, for a reference that a loop passes through a function pointer.
///
/// # Safety
/// The result, and all that is made from it, is used only while the original borrow lasts.
#[inline(always)]
pub(crate) unsafe fn for_this_run<T: ?Sized>(reference: &T) -> &'static T {
    // SAFETY: the caller uses the result only while the original borrow lasts.
    unsafe { &*std::ptr::from_ref(reference) }
}

impl World {
    /// The entity's `T`, if it is alive and has one: a `&T`, or a guard if the type is split.
    #[inline]
    pub fn get<T: Component>(&self, entity: Entity) -> Option<ReadGuard<'_, T>> {
        let component = self.tables.components.id::<T>();
        let at = self.entities.locate_roughly(entity)?;
        let (column, row) = self.tables.find::<T>(component, entity.index(), at)?;
        // SAFETY: the column is that of `T`, and the row is in use.
        Some(unsafe { T::Storage::lend(column.at(row)) })
    }

    /// The entity's `T`, if it is alive and has one: a [`Mut`](crate::Mut), or a guard if the type is split. It counts as changed once it is written.
    #[inline]
    pub fn get_mut<T: Component>(&mut self, entity: Entity) -> Option<WriteGuard<'_, T>> {
        let component = self.tables.components.id::<T>();
        let at = self.entities.locate_roughly(entity)?;
        let (column, row) = self.tables.find::<T>(component, entity.index(), at)?;
        let marks = self.tables.write_marks::<T>(at.archetype, component);
        let mark = Mark::Row { marks, row: row as u32, writers: Writers::One };
        // SAFETY: the column is that of `T`, the row is in use, and the world is borrowed mutably.
        Some(unsafe { T::Storage::lend_mut(column.at(row), mark) })
    }

    /// A column, with the number of its rows and the place to mark them.
    #[inline]
    fn find_column<T: Component>(&self, id: ArchetypeId) -> Option<(PlaceOf<T>, usize, Option<&DirtyRows>)> {
        let component = self.tables.components.id::<T>();
        let column = self.tables.column::<T>(id, component)?;
        Some((column, self.tables[id].len(), self.tables.open_marks(id, component, Watch::Changed)))
    }

    #[inline]
    pub(super) fn slice<T: Component<Storage = Whole>>(&self, id: ArchetypeId) -> Option<&[T]> {
        let (column, len, _) = self.find_column::<T>(id)?;
        // SAFETY: the column holds `len` whole values of `T`.
        Some(unsafe { slice::from_raw_parts(column.pointer().as_ptr(), len) })
    }

    #[inline]
    pub(super) fn slice_mut<T: Component<Storage = Whole>>(
        &mut self,
        id: ArchetypeId,
    ) -> Option<(&mut [T], Option<&DirtyRows>)> {
        let (column, len, marks) = self.find_column::<T>(id)?;
        // SAFETY: the column holds `len` whole values of `T`, and the world is borrowed mutably.
        Some((unsafe { slice::from_raw_parts_mut(column.pointer().as_ptr(), len) }, marks))
    }
}
