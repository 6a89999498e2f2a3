//! Whole columns, for code that learns at run time which components it needs.

use super::World;
use crate::rules::problem::{problem, raise};
use crate::storage::archetype::Archetype;
use crate::storage::component::{Component, is_sparse};
use crate::storage::dirty::DirtyRows;
use crate::storage::entity::Entity;
use crate::storage::ids::ArchetypeId;
use crate::storage::place::Whole;
use std::fmt;
use std::ops::{Deref, Range};

impl World {
    /// Every archetype, empty ones too, in the order that systems visit them.
    pub fn archetypes(&self) -> impl ExactSizeIterator<Item = ArchetypeRef<'_>> {
        self.tables.ids().iter().map(|&id| ArchetypeRef { world: self, id })
    }

    /// One archetype of this world.
    pub fn archetype(&self, id: ArchetypeId) -> Option<ArchetypeRef<'_>> {
        (id.index() < self.tables.ids().len()).then_some(ArchetypeRef { world: self, id })
    }

    /// The archetype and the row of a live entity. They change when it, or another entity, moves.
    pub fn row_of(&self, entity: Entity) -> Option<(ArchetypeId, usize)> {
        self.entities.locate(entity).map(|at| (at.archetype, at.row as usize))
    }

    /// The `T`s of an archetype, for writing, if it has that component.
    pub fn column_mut<T: Component<Storage = Whole>>(&mut self, id: ArchetypeId) -> Option<ColumnMut<'_, T>> {
        let () = InTables::<T>::CHECK;
        self.slice_mut(id).map(|(values, marks)| ColumnMut { values, marks })
    }
}

/// A function that names the constant is checked for each type that it is built with.
struct InTables<T>(T);

impl<T: Component> InTables<T> {
    const CHECK: () = if is_sparse::<T>() {
        raise(Some(problem!(
            "`{0}` is sparse, so no archetype has a column of it",
            "use a query, `get` or `get_mut`, or remove `sparse` or `transient` from `{0}`",
            if T::KEY.hash == 0 { "T" } else { T::KEY.name }
        )));
    };
}

/// A table of the entities that have one set of component types.
#[derive(Clone, Copy)]
pub struct ArchetypeRef<'w> {
    pub(super) world: &'w World,
    id: ArchetypeId,
}

impl<'w> ArchetypeRef<'w> {
    #[inline]
    pub(super) fn table(&self) -> &'w Archetype {
        &self.world.tables[self.id]
    }

    /// Its id, which holds until a restore goes back to before the archetype was made.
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

    /// Whether its entities have a `T`. No archetype has a sparse one.
    pub fn has<T: Component>(&self) -> bool {
        self.table().has(self.world.tables.components.id::<T>())
    }

    /// The `T` of each row, if it has that component.
    pub fn column<T: Component<Storage = Whole>>(&self) -> Option<&'w [T]> {
        let () = InTables::<T>::CHECK;
        self.world.slice(self.id)
    }
}

impl fmt::Debug for ArchetypeRef<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names = self.table().columns.iter().map(|column| self.world.tables.components[column.component].ty.name());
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
    marks: Option<&'w DirtyRows>,
}

impl<T> ColumnMut<'_, T> {
    /// Calls `write` with each of the rows and its value. Those for which it returns `true` count
    /// as changed.
    ///
    /// # Panics
    /// If the range passes the end of the column.
    #[inline]
    pub fn update(&mut self, rows: Range<usize>, mut write: impl FnMut(usize, &mut T) -> bool) {
        /// Marks a row unless it is forgotten, so that a panic in mid-write loses no mark.
        struct Marker<'a>(&'a DirtyRows, usize);
        impl Drop for Marker<'_> {
            fn drop(&mut self) {
                self.0.set(self.1);
            }
        }

        let values = rows.clone().zip(&mut self.values[rows]);
        let Some(marks) = self.marks else { return values.for_each(|(row, value)| _ = write(row, value)) };
        // `write` may also change a value for which it returns `false`.
        marks.note_unmarked_write();
        for (row, value) in values {
            let marker = Marker(marks, row);
            if !write(row, value) {
                std::mem::forget(marker);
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
