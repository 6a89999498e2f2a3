//! The entities that have one set of component types, as a table with a column per type.
//!
//! Every column has room for `capacity` rows and holds a value in each of the first `len()`.

use super::column::{Column, Vacancies};
use super::entity::Entities;
use super::ids::{ArchetypeId, ComponentId};
use super::place::Whole;
use super::stash::Stash;
use super::value_list::ValueList;
use crate::types::clones::ErasedClones;
use crate::unwind::HeldPanic;
use std::marker::PhantomData;
use std::ops::Range;
use std::ptr::NonNull;

const NO_COLUMN: u16 = u16::MAX;

pub struct Archetype {
    /// The slot of the entity in each row.
    indices: Vec<u32>,
    capacity: usize,
    /// Sorted by component.
    pub(crate) columns: Box<[Column]>,
    /// By component id, up to the highest one here.
    column_of: Box<[u16]>,
    /// Whether any column has a reader. If not, moving a row skips all change data.
    observed: bool,
    needs_drop: bool,
    /// Whether it had a row when the tables last settled it.
    pub(super) is_occupied: bool,
}

impl Archetype {
    /// The columns are sorted by component, with none twice.
    pub(super) fn new(columns: Box<[Column]>) -> Self {
        let mut column_of = vec![NO_COLUMN; columns.last().map_or(0, |last| last.component.0 as usize + 1)];
        for (position, column) in columns.iter().enumerate() {
            column_of[column.component.0 as usize] = position as u16;
        }
        let observed = columns.iter().any(Column::is_observed);
        let (needs_drop, column_of) = (columns.iter().any(Column::needs_drop), column_of.into());
        Self { indices: Vec::new(), capacity: 0, columns, column_of, observed, needs_drop, is_occupied: false }
    }

    #[inline(always)]
    pub(super) fn capacity(&self) -> usize {
        self.capacity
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

    /// Changes who hears of one column, which the closure gets with the capacity.
    pub(super) fn observe(&mut self, id: ComponentId, edit: impl FnOnce(&mut Column, usize)) {
        let capacity = self.capacity;
        if let Some(column) = self.column_mut(id) {
            edit(column, capacity);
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

    /// # Safety
    /// It must be the rows of the sparse set of `T`: the type is not checked, and the result may move the buffer.
    #[inline(always)]
    pub(super) unsafe fn typed<T: 'static>(&mut self) -> TypedRows<'_, T> {
        debug_assert!(self.columns.len() == 1 && self.columns[0].ty().id() == std::any::TypeId::of::<T>());
        TypedRows { first: self.columns[0].first_row::<T, Whole>().pointer(), archetype: self, invariant: PhantomData }
    }

    /// Makes room for `len` rows.
    ///
    /// # Safety
    /// It must be the rows of a sparse set. An archetype among the tables grows through those.
    #[cold]
    pub(super) unsafe fn reserve(&mut self, len: usize) {
        // SAFETY: the tables keep no address of a set's buffer.
        let fits = len <= self.capacity || unsafe { self.try_resize(len.max(self.capacity * 2).max(4)) };
        assert!(fits, "out of memory for one more sparse component");
    }

    /// The reserved rows past the end of a column, if it has that one.
    ///
    /// # Safety
    /// Nothing else touches them as long as the result lives.
    #[inline(always)]
    pub(crate) unsafe fn vacancies(&self, id: ComponentId, count: usize) -> Option<Vacancies<'_>> {
        let column = self.column(id)?;
        assert!(count <= self.capacity - self.len());
        // SAFETY: there is room, and the caller promises that nothing else touches these rows.
        Some(unsafe { column.vacancies(self.len()..self.len() + count) })
    }

    /// Moves every column to a buffer for `capacity` rows, or for those in use. On failure nothing changes.
    ///
    /// # Safety
    /// The tables keep the address of each buffer of their archetypes. The caller must bring those up to date.
    pub(super) unsafe fn try_resize(&mut self, capacity: usize) -> bool {
        let (len, capacity) = (self.len(), capacity.max(self.len()));
        let rooms: Option<Vec<Column>> = self.columns.iter().map(|column| column.with_capacity(capacity)).collect();
        let Some(rooms) = rooms.filter(|_| self.indices.try_reserve_exact(capacity - len).is_ok()) else {
            return false;
        };
        for (column, room) in self.columns.iter_mut().zip(rooms) {
            // SAFETY: the room was made for this column, and for `len` rows at least.
            unsafe { column.move_to(room, len) };
            column.all_marks().for_each(|marks| marks.resize(capacity));
        }
        self.indices.shrink_to(capacity);
        self.capacity = capacity;
        true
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

    /// Clones each column into an empty stash of its type.
    pub(super) fn copy_to(&self, stashes: &mut [Stash], clones: impl Fn(ComponentId) -> Option<ErasedClones>) {
        for (stash, column) in stashes.iter_mut().zip(&self.columns) {
            // SAFETY: each row holds a value.
            unsafe { stash.fill(column, self.len(), clones(column.component)) };
        }
    }

    /// Follows [`copy_to`](Self::copy_to): keeps the clones, and stages its own values.
    pub(super) fn stage_originals(&mut self, image: &mut [Stash], staged: &mut [Stash]) {
        for ((stash, staged), column) in image.iter_mut().zip(staged).zip(&self.columns) {
            assert!(stash.len() == self.len());
            // SAFETY: each row holds a value, and this is borrowed mutably.
            unsafe { staged.stage_originals(stash, column) };
        }
    }

    /// Takes its values back from an image, with a row for each slot. It must be empty, with room for them.
    pub(super) fn refill(&mut self, slots: &[u32], image: &[Stash], staged: &mut [Stash]) {
        assert!(self.len() == 0 && slots.len() <= self.capacity);
        assert!(image.len() == self.columns.len() && staged.len() == self.columns.len());
        for ((stash, staged), column) in image.iter().zip(staged).zip(&self.columns) {
            // SAFETY: there is room, and this is borrowed mutably.
            unsafe { stash.restore(staged, column, slots.len()) };
        }
        self.indices.extend_from_slice(slots);
    }

    /// Marks every component of new rows as added and changed.
    #[inline(always)]
    pub(crate) fn mark_spawned(&mut self, rows: Range<usize>) {
        if self.observed {
            self.mark_rows(rows);
        }
    }

    #[inline(never)]
    fn mark_rows(&mut self, rows: Range<usize>) {
        let all = self.columns.iter_mut().flat_map(|column| &mut column.marks);
        for dirty in all.filter_map(|layers| layers.first_mut()) {
            if rows.len() == 1 { dirty.set(rows.start) } else { dirty.set_range(rows.clone()) }
        }
    }

    /// Drops a row. Returns the slot of the entity that moved into its place.
    #[inline(always)]
    pub(crate) fn remove(&mut self, row: usize, panic: &mut HeldPanic) -> Option<u32> {
        let moved = self.remove_index(row);
        let last = self.len();
        // SAFETY: `remove_index` checked that `row` was in use. Its values are dropped and then
        // overwritten or left past the end, with no unwinding in between.
        unsafe {
            if self.needs_drop {
                self.columns.iter().for_each(|column| column.drop_rows(row..row + 1, panic));
            }
            if row != last {
                self.columns.iter().for_each(|column| column.copy(last, column, row));
            }
        }
        self.remove_marks(row, last);
        moved
    }

    /// Takes away a row of an archetype of one column, and adds its value to a list of that type. Returns the slot of
    /// the entity that moved into its place.
    pub(super) fn remove_into(&mut self, row: usize, values: &mut ValueList) -> Option<u32> {
        assert!(self.columns.len() == 1 && row < self.len());
        let (column, last) = (&self.columns[0], self.len() - 1);
        // SAFETY: both rows are in use. The value that was taken is overwritten or left past the end, with no
        // unwinding in between.
        unsafe {
            values.push_from(column, row);
            if row != last {
                column.copy(last, column, row);
            }
        }
        let moved = self.remove_index(row);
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
                // is reserved. The original is then forgotten.
                unsafe { column.copy(row, destination, other_row) };
                if self.observed {
                    column.move_marks(row, destination, other_row);
                }
            }
            if row != last {
                // SAFETY: `row` and `last` were both in use.
                unsafe { column.copy(last, column, row) };
            }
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

    #[inline(always)]
    fn remove_marks(&mut self, row: usize, last: usize) {
        if self.observed {
            self.swap_remove_marks(row, last);
        }
    }

    #[inline(never)]
    fn swap_remove_marks(&mut self, row: usize, last: usize) {
        for column in &mut self.columns {
            column
                .all_marks()
                .filter_map(|marks| marks.may_have_any().then_some(marks))
                .for_each(|marks| marks.swap_remove(row, last));
        }
    }

    pub(crate) fn clear(&mut self, panic: &mut HeldPanic) {
        let len = self.len();
        self.indices.clear();
        for column in &mut self.columns {
            // SAFETY: these rows held values, and no longer count.
            unsafe { column.drop_rows(0..len, panic) };
            column.all_marks().for_each(|dirty| dirty.clear());
        }
    }
}

impl Archetype {
    /// The size of its buffers.
    pub(crate) fn bytes(&self) -> usize {
        self.columns.iter().map(Column::bytes).sum::<usize>() + self.capacity() * size_of::<u32>()
    }
}

impl Drop for Archetype {
    fn drop(&mut self) {
        let mut panic = HeldPanic::default();
        self.clear(&mut panic);
        panic.resume();
    }
}

/// An archetype whose only column is known to hold whole values of `T`.
pub(super) struct TypedRows<'a, T> {
    archetype: &'a mut Archetype,
    first: NonNull<T>,
    invariant: PhantomData<&'a mut T>,
}

impl<T> TypedRows<'_, T> {
    #[inline(always)]
    pub(super) fn archetype(&self) -> &Archetype {
        self.archetype
    }

    /// Adds a row, marks it, and returns its number.
    #[inline(always)]
    pub(super) fn push(&mut self, slot: u32, value: T) -> usize {
        let row = self.archetype.len();
        if row == self.archetype.capacity {
            // SAFETY: `typed` was promised the rows of a sparse set.
            unsafe { self.archetype.reserve(row + 1) };
            self.first = self.archetype.columns[0].values.0.cast();
        }
        // SAFETY: the row is reserved, and gets its only value.
        unsafe {
            self.archetype.push(slot);
            self.first.add(row).write(value);
        }
        self.archetype.mark_spawned(row..row + 1);
        row
    }

    #[inline(always)]
    pub(super) fn replace(&mut self, row: usize, value: T) -> T {
        assert!(row < self.archetype.len());
        // SAFETY: the row is in use.
        unsafe { self.first.add(row).replace(value) }
    }

    /// Takes a row's value, and returns it with the slot of the last row, which moves there.
    #[inline(always)]
    pub(super) fn swap_remove(&mut self, row: usize) -> (T, u32) {
        let last = self.archetype.len().wrapping_sub(1);
        let last_slot = self.archetype.indices[last];
        self.archetype.indices.swap_remove(row);
        self.archetype.remove_marks(row, last);
        // SAFETY: `swap_remove` checked that both rows were in use. The last one no longer counts.
        unsafe {
            let value = self.first.add(row).read();
            self.first.add(last).copy_to(self.first.add(row), 1);
            (value, last_slot)
        }
    }
}
