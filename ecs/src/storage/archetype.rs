//! The entities that have one set of component types, as a table with a column per type.
//!
//! Every column has room for `capacity` rows and holds a value in each of the first `len()`.

use super::column::{Column, Values};
use super::component::{ComponentId, Components};
use super::dirty::DirtyRows;
use super::entity::Entities;
use super::unwind::HeldPanic;
use std::ops::Range;
use std::ptr::NonNull;

/// Names one archetype of one world: a table of the entities that have the same component types.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub struct ArchetypeId(pub(crate) u32);

impl ArchetypeId {
    pub(crate) const EMPTY: Self = Self(0);
    pub(crate) const NONE: Self = Self(u32::MAX);

    #[inline(always)]
    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }
}

const NO_COLUMN: u16 = u16::MAX;

pub struct Archetype {
    /// The slot of the entity in each row.
    indices: Vec<u32>,
    capacity: usize,
    /// Sorted by component.
    pub(crate) columns: Box<[Column]>,
    /// By component id, up to the highest one here.
    column_of: Box<[u16]>,
    /// The same for each column's first row, which saves a loop or a lookup two dependent loads.
    values_of: Box<[Option<Values>]>,
    /// Whether any column has a reader. If not, moving a row skips all change data.
    observed: bool,
}

impl Archetype {
    /// `sorted` holds no id twice.
    pub(crate) fn new(archetype: ArchetypeId, sorted: &[ComponentId], components: &Components) -> Self {
        let mut column_of = vec![NO_COLUMN; sorted.last().map_or(0, |id| id.0 as usize + 1)];
        for (position, id) in sorted.iter().enumerate() {
            column_of[id.0 as usize] = position as u16;
        }
        let columns: Box<[Column]> = sorted.iter().map(|&id| Column::new(archetype, id, &components[id])).collect();
        let observed = columns.iter().any(Column::is_observed);
        let (values_of, column_of) = (vec![None; column_of.len()].into(), column_of.into());
        let mut archetype = Self { indices: Vec::new(), capacity: 0, columns, column_of, values_of, observed };
        archetype.note_buffers();
        archetype
    }

    /// Follows anything that may move a column's buffer.
    fn note_buffers(&mut self) {
        for column in &self.columns {
            self.values_of[column.component.0 as usize] = Some(column.buffer());
        }
    }

    /// A column's first row. It may be read or written only as that component's type.
    #[inline(always)]
    pub(crate) fn values<T>(&self, id: ComponentId) -> Option<NonNull<T>> {
        Some((*self.values_of.get(id.0 as usize)?)?.cast())
    }

    /// Those who watch a component for changes.
    #[inline(always)]
    pub(crate) fn change_readers(&self, id: ComponentId) -> &[DirtyRows] {
        if self.observed { self.column(id).map_or(&[], |column| &column.changed) } else { &[] }
    }

    #[inline(always)]
    pub(crate) fn len(&self) -> usize {
        self.indices.len()
    }

    #[inline(always)]
    pub(crate) fn indices(&self) -> &[u32] {
        &self.indices
    }

    #[inline]
    pub(crate) fn is_observed(&self) -> bool {
        self.observed
    }

    /// Adds or removes readers of one column, which the closure gets with the length and capacity.
    pub(crate) fn edit_readers(&mut self, id: ComponentId, edit: impl FnOnce(&mut Column, usize, usize)) {
        let (len, capacity) = (self.len(), self.capacity);
        if let Some(column) = self.column_mut(id) {
            edit(column, len, capacity);
        }
        self.observed = self.columns.iter().any(Column::is_observed);
    }

    #[inline(always)]
    pub(crate) fn has(&self, id: ComponentId) -> bool {
        self.column_of.get(id.0 as usize).is_some_and(|&position| position != NO_COLUMN)
    }

    #[inline(always)]
    pub(crate) fn column(&self, id: ComponentId) -> Option<&Column> {
        self.columns.get(usize::from(*self.column_of.get(id.0 as usize)?))
    }

    #[inline(always)]
    pub(crate) fn column_mut(&mut self, id: ComponentId) -> Option<&mut Column> {
        self.columns.get_mut(usize::from(*self.column_of.get(id.0 as usize)?))
    }

    #[inline(always)]
    pub(crate) fn reserve_one(&mut self) {
        if self.len() == self.capacity {
            assert!(self.try_reserve(1), "out of memory for the components of one more entity");
        }
    }

    #[cold]
    pub(crate) fn try_reserve(&mut self, additional: usize) -> bool {
        let len = self.len();
        if additional <= self.capacity - len {
            return true;
        }
        let capacity = len.saturating_add(additional).max(self.capacity * 2).max(4);
        let grown = self.indices.try_reserve_exact(capacity - len).is_ok()
            && self.columns.iter_mut().all(|column| column.try_grow(len, capacity));
        self.note_buffers();
        if grown {
            self.columns.iter_mut().flat_map(Column::all_dirty_mut).for_each(|dirty| dirty.grow(capacity));
            self.capacity = capacity;
        }
        grown
    }

    /// Makes the row past the end count.
    ///
    /// # Safety
    /// That row is reserved, and every column holds a value in it before anything else reads it.
    #[inline(always)]
    pub(crate) unsafe fn push(&mut self, index: u32) {
        let len = self.len();
        // SAFETY: `indices` has room for `capacity` rows, and the caller reserved this one.
        unsafe {
            self.indices.as_mut_ptr().add(len).write(index);
            self.indices.set_len(len + 1);
        }
    }

    /// Makes `count` rows past the end count, and gives them entities.
    ///
    /// # Safety
    /// The rows and their entities are reserved, every column holds a value in each, and `id` is this
    /// archetype's.
    pub(crate) unsafe fn push_many(&mut self, id: ArchetypeId, entities: &mut Entities, count: usize) {
        entities.allocate_rows(id, &mut self.indices, count);
    }

    /// Marks every component of new rows as added and changed.
    #[inline]
    pub(crate) fn mark_spawned(&mut self, rows: Range<usize>) {
        if self.observed {
            for dirty in self.columns.iter_mut().flat_map(Column::all_dirty_mut) {
                if rows.len() == 1 { dirty.set(rows.start) } else { dirty.set_range(rows.clone()) }
            }
        }
    }

    /// Drops a row. Returns the slot of the entity that moved into its place.
    #[inline]
    pub(crate) fn remove(&mut self, row: usize, panic: &mut HeldPanic) -> Option<u32> {
        let moved = self.remove_index(row);
        let last = self.len();
        for column in &mut self.columns {
            // SAFETY: `remove_index` checked that `row` was in use. Its value is dropped and then
            // overwritten or left past the end, with no unwinding in between.
            unsafe {
                column.drop_rows(row..row + 1, panic);
                column.fill_hole(row, last);
            }
        }
        self.remove_marks(row, last);
        moved
    }

    /// Moves a row, with its change marks, to the end of `other`. Returns the slot of the entity
    /// that moved into its place.
    ///
    /// # Safety
    /// `other` is of the same world and has reserved a row. The caller has taken the values that
    /// `other` has no column for, and fills the columns that only `other` has before any is read.
    #[inline]
    pub(crate) unsafe fn move_row(&mut self, row: usize, other: &mut Self) -> Option<u32> {
        let (index, other_row) = (self.indices[row], other.len());
        let moved = self.remove_index(row);
        let last = self.len();
        for column in &mut self.columns {
            if let Some(destination) = other.column_mut(column.component) {
                // SAFETY: one id means one type within a world; `row` was in use and `other_row`
                // is reserved. `fill_hole` then forgets the original.
                unsafe { column.copy_to(row, destination, other_row) };
                if self.observed {
                    for (from, to) in column.all_dirty_mut().zip(destination.all_dirty_mut()) {
                        if from.take(row) {
                            to.set(other_row);
                        }
                    }
                }
            }
            // SAFETY: `row` and `last` were both in use.
            unsafe { column.fill_hole(row, last) };
        }
        self.remove_marks(row, last);
        // SAFETY: the shared columns were filled above, and the caller fills the rest.
        unsafe { other.push(index) };
        moved
    }

    #[inline]
    fn remove_index(&mut self, row: usize) -> Option<u32> {
        self.indices.swap_remove(row);
        self.indices.get(row).copied()
    }

    #[inline]
    fn remove_marks(&mut self, row: usize, last: usize) {
        if self.observed {
            self.columns.iter_mut().flat_map(Column::all_dirty_mut).for_each(|dirty| dirty.swap_remove(row, last));
        }
    }

    pub(crate) fn clear(&mut self, panic: &mut HeldPanic) {
        let len = self.len();
        self.indices.clear();
        for column in &mut self.columns {
            // SAFETY: these rows held values, and no longer count.
            unsafe { column.drop_rows(0..len, panic) };
            column.all_dirty_mut().for_each(|dirty| dirty.clear());
        }
    }
}

impl Drop for Archetype {
    fn drop(&mut self) {
        let mut panic = HeldPanic::default();
        self.clear(&mut panic);
        panic.resume();
    }
}
