//! A queue of values of one type that only a descriptor names: a column with no archetype.
//!
//! Values wait in one on their way from a file to the tables, out of the tables and back, or in a snapshot.

use super::column::{Column, Vacancies};
use super::component::Component;
use super::fields::write_declared;
use super::ids::ComponentId;
use super::place::Whole;
use crate::types::component_type::ComponentType;
use crate::types::descriptor::Descriptor;
use crate::types::maker::{Maker, ValueAddress};
use crate::types::scalar::ScalarBytes;
use crate::unwind::HeldPanic;
use std::any::{Any, TypeId};
use std::ops::Range;
use std::{ptr, slice};

/// Its type need not be `Sync`, so no safe method lends a value through a shared reference.
pub(crate) struct ValueList {
    column: Column,
    capacity: usize,
    /// The rows that hold a value. They leave from the front.
    rows: Range<usize>,
}

#[cfg_attr(not(feature = "serde"), allow(dead_code, reason = "only files add values one by one"))]
impl ValueList {
    pub(crate) fn new(ty: &'static Descriptor) -> Self {
        Self { column: Column::new(ComponentId::NONE, ty, Default::default(), None), capacity: 0, rows: 0..0 }
    }

    #[inline]
    pub(crate) fn ty(&self) -> &'static Descriptor {
        self.column.ty()
    }

    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.rows.end - self.rows.start
    }

    pub(super) fn bytes(&self) -> usize {
        self.column.bytes()
    }

    #[inline]
    pub(crate) fn reserve(&mut self, additional: usize) {
        if additional > self.capacity - self.rows.end {
            self.grow(additional);
        }
    }

    #[cold]
    fn grow(&mut self, additional: usize) {
        let capacity = self.rows.end.saturating_add(additional).max(self.capacity.saturating_mul(2));
        let room = self.column.with_capacity(capacity).expect("out of memory for a list of values");
        // SAFETY: the room was made for this column, and is larger.
        unsafe { self.column.move_to(room, self.rows.end) };
        self.capacity = capacity;
    }

    /// Panics if the list is of another type.
    #[inline]
    pub(crate) fn push<T: Component>(&mut self, value: T) {
        let row = self.next_row(TypeId::of::<T>());
        // SAFETY: the list is of `T`, and `next_row` has counted a reserved row that holds no value yet.
        unsafe { self.column.first_row::<T, T::Storage>().at(row).write(value) };
    }

    /// Counts one more row, which the caller fills at once with a component of this type.
    #[inline]
    fn next_row(&mut self, id: TypeId) -> usize {
        assert!(self.ty().id() == id && self.ty().storage().is_some(), "a list keeps its type");
        self.reserve(1);
        self.rows.end += 1;
        self.rows.end - 1
    }

    /// Adds a new value. Panics if the maker is of another type.
    pub(crate) fn push_made(&mut self, maker: &Maker) {
        assert!(self.ty().is(maker.ty()) && self.ty().storage() == maker.ty().storage());
        self.reserve(1);
        // SAFETY: the row is reserved, empty and of the maker's type, and this is borrowed mutably.
        unsafe { self.column.vacancies(self.rows.end..self.rows.end + 1).make(maker) };
        self.rows.end += 1;
    }

    /// Adds a value of a declared component, with the bytes that `value_of` gives for the field at each position.
    pub(crate) fn push_declared(&mut self, value_of: &dyn Fn(usize) -> ScalarBytes) {
        self.reserve(1);
        // SAFETY: the row is reserved, and this is borrowed mutably.
        unsafe { write_declared(ComponentType::new(self.ty()), self.column.address(self.rows.end), value_of) };
        self.rows.end += 1;
    }

    /// Moves a value here from a column of the same type.
    ///
    /// # Safety
    /// The row must hold a value, which the caller forgets.
    pub(crate) unsafe fn push_from(&mut self, from: &Column, row: usize) {
        assert!(from.is_like(&self.column));
        self.reserve(1);
        // SAFETY: the columns are of one type, there is room, and the caller gives up the value.
        unsafe { from.copy(row, &self.column, self.rows.end) };
        self.rows.end += 1;
    }

    /// Adds values that `write` puts side by side at an address. Panics if the type is split.
    ///
    /// # Safety
    /// Unless it panics, `write` must leave `count` new values of the list's type there.
    #[inline]
    pub(super) unsafe fn extend_with(&mut self, count: usize, write: impl FnOnce(*mut u8)) {
        assert!(!self.column.is_split());
        self.reserve(count);
        write(self.column.row(self.rows.end));
        self.rows.end += count;
    }

    /// The first value, which the others follow. Panics if the type is split.
    #[inline]
    pub(super) fn as_mut_ptr(&mut self) -> *mut u8 {
        assert!(!self.column.is_split());
        self.column.row(self.rows.start)
    }

    /// Panics if the list is of another type, or is split.
    #[inline]
    pub(crate) fn as_mut_slice<T: 'static>(&mut self) -> &mut [T] {
        let first = self.column.place::<T, Whole>().pointer();
        // SAFETY: `place` has checked the type, and these rows hold values.
        unsafe { slice::from_raw_parts_mut(first.as_ptr().add(self.rows.start), self.len()) }
    }

    /// Swaps the first value, if there is one, with another of its type.
    pub(crate) fn swap_first(&mut self, other: &mut dyn Any) {
        assert!((*other).type_id() == self.ty().id(), "a list keeps its type");
        if self.len() > 0 {
            let size = self.ty().layout().size();
            // SAFETY: both are whole values of one type, and are borrowed mutably.
            unsafe { ptr::swap_nonoverlapping(self.as_mut_ptr(), ptr::from_mut(other).cast(), size) };
        }
    }

    /// Takes the first value. Panics if the list is of another type, or is split.
    #[inline]
    pub(crate) fn pop<T: 'static>(&mut self) -> Option<T> {
        let first = ptr::from_mut(self.as_mut_slice::<T>().first_mut()?);
        self.rows.start += 1;
        // SAFETY: the row held a value, and no longer counts.
        Some(unsafe { first.read() })
    }

    /// Moves all values to the end of a `Vec`. Panics if the list is of another type, or is split.
    pub(crate) fn move_to_vec<T: 'static>(&mut self, to: &mut Vec<T>) {
        let (from, count) = (self.as_mut_slice::<T>().as_mut_ptr(), self.len());
        to.reserve(count);
        self.rows = 0..0;
        // SAFETY: the `Vec` has room, and the values no longer count here.
        unsafe {
            ptr::copy_nonoverlapping(from, to.as_mut_ptr().add(to.len()), count);
            to.set_len(to.len() + count);
        }
    }

    /// Moves one value into each of some empty rows. Panics if it has too few, or they are of another type.
    pub(crate) fn pop_into(&mut self, to: Vacancies<'_>) {
        let (column, rows) = to.into_parts();
        assert!(rows.len() <= self.len() && column.is_like(&self.column));
        let first = self.rows.start;
        self.rows.start += rows.len();
        // SAFETY: the columns are of one type, the rows are vacant, and the values no longer count here.
        unsafe {
            if column.is_split() {
                rows.zip(first..).for_each(|(to, from)| self.column.copy(from, column, to));
            } else {
                let bytes = rows.len() * self.ty().layout().size();
                ptr::copy_nonoverlapping(self.column.row(first), column.row(rows.start), bytes);
            }
        }
    }

    /// Moves the first value to an address.
    ///
    /// # Safety
    /// The address must be that of an empty row in a column of this type.
    pub(super) unsafe fn pop_to(&mut self, to: ValueAddress) {
        assert!(self.len() > 0);
        self.rows.start += 1;
        // SAFETY: the row held a value and no longer counts, and the caller gives room for it.
        unsafe { self.column.copy_to(self.rows.start - 1, to) };
    }

    /// Takes the first value, in any storage. Panics if there is none, or the list is of another type.
    pub(super) fn pop_component<T: Component>(&mut self) -> T {
        let (first, row) = (self.column.place::<T, T::Storage>(), self.rows.next().expect("the list has a value"));
        // SAFETY: `place` has checked the type, and the row held a value that no longer counts.
        unsafe { first.at(row).read() }
    }

    /// Drops the first value.
    pub(crate) fn drop_first(&mut self, panic: &mut HeldPanic) {
        assert!(self.len() > 0);
        self.rows.start += 1;
        // SAFETY: the row held a value, and no longer counts.
        unsafe { self.column.drop_rows(self.rows.start - 1..self.rows.start, panic) };
    }

    /// Drops the values, and keeps the memory.
    pub(crate) fn clear(&mut self, panic: &mut HeldPanic) {
        // SAFETY: these rows held values, and no longer count.
        unsafe { self.column.drop_rows(std::mem::take(&mut self.rows), panic) };
    }
}

impl Drop for ValueList {
    fn drop(&mut self) {
        let mut panic = HeldPanic::default();
        self.clear(&mut panic);
        panic.resume();
    }
}
