//! A snapshot's copy of the values of one column, which keeps its memory between uses.

use super::column::Column;
use crate::types::clones::{CloneFn, ErasedClones};
use crate::unwind::HeldPanic;

/// Copies of the values of one column.
pub(crate) struct Stash {
    column: Column,
    capacity: usize,
    len: usize,
    /// `None` if a copy of the bytes is a clone, or there are no values.
    clone: Option<CloneFn>,
}

impl Stash {
    pub(super) fn new(like: &Column) -> Self {
        Self { column: like.with_capacity(0).expect("it needs no memory"), capacity: 0, len: 0, clone: None }
    }

    pub(super) fn len(&self) -> usize {
        self.len
    }

    pub(super) fn column(&self) -> &Column {
        &self.column
    }

    pub(super) fn clear(&mut self, panic: &mut HeldPanic) {
        let len = std::mem::take(&mut self.len);
        // SAFETY: these rows held values, and no longer count.
        unsafe { self.column.drop_rows(0..len, panic) };
    }

    fn is_copy(&self) -> bool {
        self.clone.is_none()
    }

    /// Clones the first `len` values of a column. This must be empty, and of the column's type.
    ///
    /// # Safety
    /// The column must have so many values, which may be read.
    pub(super) unsafe fn fill(&mut self, from: &Column, len: usize, clones: Option<ErasedClones>) {
        let clones = (len > 0).then(|| clones.expect("a snapshot checks its types first"));
        // SAFETY: `for_type` checks that the function is for the column's type, and the caller promises the values.
        unsafe { self.fill_by(from, len, clones.and_then(|clones| clones.for_type(from.ty().id()))) };
    }

    /// # Safety
    /// The column must have `len` values, and `clone` must be how its type is cloned.
    unsafe fn fill_by(&mut self, from: &Column, len: usize, clone: Option<CloneFn>) {
        assert!(self.len == 0 && from.is_like(&self.column));
        self.clone = clone.filter(|_| !from.is_split());
        if len == 0 {
            return;
        }
        if len > self.capacity {
            let capacity = len.max(self.capacity * 2);
            self.column = self.column.with_capacity(capacity).expect("out of memory for a snapshot");
            self.capacity = capacity;
        }
        // SAFETY: all are of one type, and there is room. A split type is `Copy`.
        unsafe {
            match self.clone {
                Some(clone) => clone(from.row(0), self.column.row(0), len),
                None => from.copy_rows(&self.column, len),
            }
        }
        self.len = len;
    }

    /// Clones the values of an image, unless they are `Copy`.
    pub(super) fn stage(&mut self, image: &Self) {
        if !image.is_copy() {
            // SAFETY: a stash has `len` values, and knows how to clone them.
            unsafe { self.fill_by(&image.column, image.len, image.clone) };
        }
    }

    /// Stages the values of the column that an image was just filled from, and leaves that the image's clones.
    ///
    /// # Safety
    /// The column has as many values as the image, and nothing else touches it.
    pub(super) unsafe fn stage_originals(&mut self, image: &mut Self, column: &Column) {
        if image.is_copy() || image.len == 0 {
            return;
        }
        assert!(self.len == 0 && column.is_like(&image.column));
        *self = Self::with_room(column, image.len);
        // SAFETY: all three are of one type and have room. Each value ends up counted in one place.
        unsafe {
            column.copy_rows(&self.column, image.len);
            image.column.copy_rows(column, image.len);
        }
        self.len = std::mem::take(&mut image.len);
    }

    fn with_room(like: &Column, capacity: usize) -> Self {
        let column = like.with_capacity(capacity).expect("out of memory for a copy of a column");
        Self { column, capacity, len: 0, clone: None }
    }

    /// Gives a column its first `len` values: these if they are `Copy`, and otherwise those that were staged.
    ///
    /// # Safety
    /// The column has room for them, and nothing else touches it.
    pub(super) unsafe fn restore(&self, staged: &mut Self, to: &Column, len: usize) {
        let (from, count) = match self.is_copy() {
            true => (&self.column, self.len),
            false => (&staged.column, std::mem::take(&mut staged.len)),
        };
        assert!(count == len && from.is_like(to));
        // SAFETY: the columns are of one type. The values are `Copy`, or else no longer count where they were.
        unsafe { from.copy_rows(to, len) };
    }
}

impl Drop for Stash {
    fn drop(&mut self) {
        let mut panic = HeldPanic::default();
        self.clear(&mut panic);
        panic.resume();
    }
}
