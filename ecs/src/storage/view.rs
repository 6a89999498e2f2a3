//! Reads and writes the values of a component that is known by its id, in any storage.

use super::archetype::Archetype;
use super::column::{Column, Vacancies};
use super::component::{Component, ReadGuard};
use super::dirty::{DirtyRows, Watch};
use super::entity::Location;
use super::fields::FieldColumn;
use super::ids::{ArchetypeId, ComponentId};
use super::place::{Storage, Word};
use super::tables::Tables;
use super::tracker::OPEN;
#[cfg(feature = "serde")]
use crate::types::component_type::ComponentType;
use crate::types::component_type::Field;
use crate::types::looks::Lent;
use std::mem::MaybeUninit;
use std::ops::Range;

/// The values of one component in one archetype, or in the component's sparse set.
#[derive(Clone, Copy)]
pub(crate) struct ColumnView<'w> {
    column: &'w Column,
    slots: &'w [u32],
}

impl<'w> ColumnView<'w> {
    #[inline]
    fn of(table: &'w Archetype, component: ComponentId) -> Option<Self> {
        Some(Self { column: table.column(component)?, slots: table.indices() })
    }

    #[cfg(feature = "serde")]
    pub(crate) fn ty(self) -> ComponentType {
        ComponentType::new(self.column.ty())
    }

    /// The slot of the entity in each row.
    #[cfg(feature = "serde")]
    #[inline]
    pub(crate) fn slots(self) -> &'w [u32] {
        self.slots
    }

    /// Panics if the column is of another type, or has no such row.
    #[inline]
    pub(crate) fn get<T: Component>(self, row: usize) -> ReadGuard<'w, T> {
        assert!(row < self.slots.len());
        // SAFETY: `place` checks the type, and the row is in use. No system that writes it runs beside one that holds
        // the tables.
        unsafe { T::Storage::lend(self.column.place::<T, T::Storage>().at(row)) }
    }

    /// The value in each row. Panics if the column is of another type.
    #[cfg(feature = "serde")]
    #[inline]
    pub(crate) fn values<T: Component>(self) -> impl Iterator<Item = ReadGuard<'w, T>> {
        let first = self.column.place::<T, T::Storage>();
        // SAFETY: `place` has checked the type, and the rows are in use. No system that writes one runs beside one that
        // holds the tables.
        (0..self.slots.len()).map(move |row| unsafe { T::Storage::lend(first.at(row)) })
    }

    /// Panics if the field is of another type.
    #[inline]
    pub(crate) fn field(self, field: &Field) -> FieldColumn<'w> {
        // SAFETY: each slot has a row that is in use. No system that writes one runs beside one that holds the tables.
        unsafe { FieldColumn::new(self.column, self.slots.len(), field) }
    }

    /// Shows each of some rows to `visit`, as a whole value. Panics if there is no such row.
    #[inline]
    pub(crate) fn lend(self, rows: Range<usize>, mut visit: impl FnMut(usize, Lent<'_>)) {
        assert!(rows.end <= self.slots.len());
        let (column, ty) = (self.column, self.column.ty());
        if !column.is_split() {
            // SAFETY: the row is in use. No system that writes it runs beside one that holds the tables.
            return rows.for_each(|row| visit(row, unsafe { Lent::new(ty, column.row(row)) }));
        }
        let align = ty.layout().align().max(align_of::<Word>());
        let mut room = vec![MaybeUninit::<u8>::uninit(); column.words() * size_of::<Word>() + align];
        let whole = room.as_mut_ptr().map_addr(|start| start.next_multiple_of(align)).cast::<Word>();
        for row in rows {
            // SAFETY: the row is in use and may be read, and the room is aligned and holds all its words. A split type
            // is `Copy`, so they make a value.
            let value = unsafe {
                (0..column.words()).for_each(|word| whole.add(word).write(column.word(row, word).read()));
                Lent::new(ty, whole.cast())
            };
            visit(row, value);
        }
    }

    /// Clones a value into one empty row of its type. Panics if the type's derive has found no `Clone`.
    #[inline]
    pub(crate) fn clone_into(self, row: usize, to: Vacancies<'_>) {
        let (column, rows) = to.into_parts();
        assert!(row < self.slots.len() && rows.len() == 1 && column.is_like(self.column));
        // SAFETY: the row holds a component, which is `Sync`, and the other is vacant and of its type.
        unsafe { self.column.clone_to(row, column.address(rows.start)) };
    }

    fn open_marks(self) -> Option<&'w DirtyRows> {
        self.column.marks[Watch::Changed as usize].get(OPEN)
    }
}

impl Tables {
    /// The column of a component in an archetype, or its set if it is sparse. The component's id may be `NONE`.
    #[inline]
    pub(crate) fn view(&self, id: ArchetypeId, component: ComponentId) -> Option<ColumnView<'_>> {
        ColumnView::of(self.home(id, component), component)
    }

    /// The column and the row of a live entity's value, if it has the component. Its id may be `NONE`.
    #[inline]
    pub(crate) fn value(&self, at: Location, component: ComponentId) -> Option<(ColumnView<'_>, usize)> {
        let row = match self.set(component) {
            Some(set) => set.row(self[at.archetype].indices()[at.row as usize])?,
            None => at.row as usize,
        };
        Some((self.view(at.archetype, component)?, row))
    }

    /// Visits a component's values for some rows of an archetype, in runs that lie side by side: all at once in a table,
    /// and one by one in a sparse set. Each comes as its column, its first row there, and its range among `rows`,
    /// counted from 0. False if a row has no value.
    #[inline]
    pub(crate) fn for_each_run<'w>(
        &'w self,
        id: ArchetypeId,
        component: ComponentId,
        rows: Range<usize>,
        mut visit: impl FnMut(ColumnView<'w>, usize, Range<usize>),
    ) -> bool {
        let Some(column) = self.view(id, component) else { return false };
        let Some(set) = self.set(component) else {
            visit(column, rows.start, 0..rows.len());
            return true;
        };
        let mut is_complete = true;
        for (nth, &slot) in self[id].indices()[rows].iter().enumerate() {
            is_complete &= set.row(slot).map(|row| visit(column, row, nth..nth + 1)).is_some();
        }
        is_complete
    }

    /// The same for the values of a field that take so many bytes. The range of a run is then one of those bytes.
    #[inline]
    pub(crate) fn for_each_field_run<'w>(
        &'w self,
        id: ArchetypeId,
        field: &Field,
        (first_row, bytes): (usize, usize),
        mut visit: impl FnMut(ColumnView<'w>, usize, Range<usize>),
    ) -> bool {
        let (component, size) = (self.components.id_of(field.component().descriptor()), field.scalar().size());
        let rows = first_row..first_row.saturating_add(field.scalar().count_in(bytes));
        self.for_each_run(id, component, rows, |column, row, run| visit(column, row, run.start * size..run.end * size))
    }

    /// Marks a live entity's `relative` components as changed.
    pub(crate) fn mark_relative(&mut self, at: Location) {
        for (view, row) in self.components.relative().iter().filter_map(|&component| self.value(at, component)) {
            view.open_marks().inspect(|marks| marks.set(row));
        }
    }

    /// Swaps a live entity's component for the one value of a list, and marks it. Panics if it has none of that type.
    #[cfg(feature = "serde")]
    pub(crate) fn swap_value(&mut self, at: Location, values: &mut super::value_list::ValueList) {
        let (view, row) = self.value(at, self.components.id_of(values.ty())).expect("the entity has the component");
        assert!(values.len() == 1);
        // SAFETY: the tables are borrowed mutably. Once `push_from` has taken the row's value, `pop_into` cannot fail
        // to fill the row, since it asks no more of the types.
        unsafe {
            values.push_from(view.column, row);
            values.pop_into(view.column.vacancies(row..row + 1));
        }
        view.open_marks().inspect(|marks| marks.set(row));
    }

    /// Stores a field's values in the rows of an archetype from `first_row` on, and marks those that change. False if a
    /// row has no such component.
    pub(crate) fn write_field(&mut self, id: ArchetypeId, field: &Field, first_row: usize, given: &[u8]) -> bool {
        self.for_each_field_run(id, field, (first_row, given.len()), |column, row, bytes| {
            // SAFETY: the tables are borrowed mutably.
            unsafe { column.field(field).write(row, &given[bytes], column.open_marks()) };
        })
    }
}
