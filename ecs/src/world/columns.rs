//! Whole columns, for code that learns at run time which components it needs.

use super::World;
use crate::storage::archetype::{Archetype, ArchetypeId};
use crate::storage::component::Component;
use crate::storage::dirty::DirtyRows;
use crate::storage::entity::Entity;
use std::ops::{Deref, Range};
use std::{fmt, slice};

impl World {
    /// Every archetype, empty ones too, in the order that systems visit them.
    pub fn archetypes(&self) -> impl ExactSizeIterator<Item = ArchetypeRef<'_>> {
        self.archetype_ids.iter().map(|&id| ArchetypeRef { world: self, id })
    }

    /// One archetype of this world.
    pub fn archetype(&self, id: ArchetypeId) -> Option<ArchetypeRef<'_>> {
        (id.index() < self.archetypes.len()).then_some(ArchetypeRef { world: self, id })
    }

    /// The `T`s of an archetype, for writing, if it has that component.
    pub fn column_mut<T: Component>(&mut self, id: ArchetypeId) -> Option<ColumnMut<'_, T>> {
        let archetype = self.archetypes.get_mut(id.index())?;
        let len = archetype.len();
        let column = archetype.column_mut(self.components.id::<T>())?;
        // SAFETY: the column holds `len` values of `T`, and the world is borrowed mutably.
        let values = unsafe { slice::from_raw_parts_mut(column.values::<T>().as_ptr(), len) };
        Some(ColumnMut { values, readers: &mut column.changed })
    }
}

/// A table of the entities that have one set of component types.
#[derive(Clone, Copy)]
pub struct ArchetypeRef<'w> {
    world: &'w World,
    id: ArchetypeId,
}

impl<'w> ArchetypeRef<'w> {
    #[inline]
    fn table(&self) -> &'w Archetype {
        &self.world.archetypes[self.id.index()]
    }

    /// Its id, which holds for the life of the world.
    pub fn id(&self) -> ArchetypeId {
        self.id
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        self.table().len()
    }

    /// Whether it has no row.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The entity of each row.
    pub fn entities(&self) -> impl ExactSizeIterator<Item = Entity> + use<'w> {
        let entities = &self.world.entities;
        self.table().indices().iter().map(|&index| entities.at(index))
    }

    /// The entity of one row.
    ///
    /// # Panics
    /// If there is no such row.
    pub fn entity(&self, row: usize) -> Entity {
        self.world.entities.at(self.table().indices()[row])
    }

    /// Whether its entities have a `T`.
    pub fn has<T: Component>(&self) -> bool {
        self.table().has(self.world.components.id::<T>())
    }

    /// The `T` of each row, if it has that component.
    pub fn column<T: Component>(&self) -> Option<&'w [T]> {
        let column = self.table().column(self.world.components.id::<T>())?;
        // SAFETY: the column holds `len` values of `T`. No system that writes components runs
        // beside one that holds a `&World`.
        Some(unsafe { slice::from_raw_parts(column.values::<T>().as_ptr(), self.len()) })
    }
}

impl fmt::Debug for ArchetypeRef<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names = self.table().columns.iter().map(|column| self.world.components[column.component].name);
        f.debug_struct("ArchetypeRef")
            .field("id", &self.id)
            .field("len", &self.len())
            .field("components", &names.collect::<Vec<_>>())
            .finish()
    }
}

/// One column, which reads as a slice and is written through [`update`](Self::update).
pub struct ColumnMut<'w, T> {
    values: &'w mut [T],
    readers: &'w mut [DirtyRows],
}

impl<T> ColumnMut<'_, T> {
    /// Calls `write` with each of the rows and its value. Those for which it returns `true` count
    /// as changed.
    ///
    /// # Panics
    /// If the range passes the end of the column.
    #[inline]
    pub fn update(&mut self, rows: Range<usize>, mut write: impl FnMut(usize, &mut T) -> bool) {
        /// Marks a row unless it is disarmed, so that a panic in mid-write loses no mark.
        struct Marker<'a>(&'a mut [DirtyRows], Option<usize>);
        impl Drop for Marker<'_> {
            fn drop(&mut self) {
                if let Some(row) = self.1 {
                    self.0.iter_mut().for_each(|dirty| dirty.set(row));
                }
            }
        }

        let values = rows.clone().zip(&mut self.values[rows]);
        if self.readers.is_empty() {
            values.for_each(|(row, value)| _ = write(row, value));
            return;
        }
        for (row, value) in values {
            let mut marker = Marker(self.readers, Some(row));
            if !write(row, value) {
                marker.1 = None;
            }
        }
    }
}

impl<T> Deref for ColumnMut<'_, T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        self.values
    }
}

impl<T: fmt::Debug> fmt::Debug for ColumnMut<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.values.fmt(f)
    }
}
