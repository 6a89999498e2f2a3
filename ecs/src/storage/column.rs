//! One component type's values in one archetype: a raw, aligned buffer and its change data.
//!
//! Its owner, an archetype or a [`Stash`], knows how many rows hold a value, and so is the one that drops them.
//! A column knows its type, and checks it wherever safe code names one.

use super::dirty::DirtyRows;
use super::ids::{ComponentId, LogId};
use super::place::{Place, Storage, Word, first_word, stride};
use super::prefetch::{CACHE_LINE, Stream};
use super::unwind::HeldPanic;
use super::{CHUNK_ROWS, PIECE_ROWS};
use std::alloc::{self, Layout};
use std::any::TypeId;
use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::num::NonZeroUsize;
use std::ops::Range;
use std::ptr::{self, NonNull};
use std::slice;

/// A cache line, and the widest vector.
const COLUMN_ALIGN: usize = 64;

/// The address of a column's first row.
#[derive(Clone, Copy)]
pub(crate) struct Values(pub(super) NonNull<u8>);

// SAFETY: it stands for the column's buffer, and components are `Send`.
unsafe impl Send for Values {}
// SAFETY: components are `Sync`, and whoever writes through the pointer has proved sole access.
unsafe impl Sync for Values {}

/// What a column has to know of its type.
#[derive(Clone, Copy)]
pub(super) struct ItemKind {
    id: TypeId,
    layout: Layout,
    shape: Shape,
    /// Drops `count` values that lie side by side. A split type is `Copy`.
    drop: Option<unsafe fn(first: *mut u8, count: usize, panic: &mut HeldPanic)>,
}

/// How a value is copied. The usual sizes need no multiplication, and no call to `memcpy`.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Shape {
    Split,
    Bytes0,
    Bytes4,
    Bytes8,
    Bytes12,
    Bytes16,
    Bytes64,
    Other,
}

impl Shape {
    const fn of(size: usize, is_split: bool) -> Self {
        match size {
            _ if is_split => Self::Split,
            0 => Self::Bytes0,
            4 => Self::Bytes4,
            8 => Self::Bytes8,
            12 => Self::Bytes12,
            16 => Self::Bytes16,
            64 => Self::Bytes64,
            _ => Self::Other,
        }
    }
}

impl ItemKind {
    pub(super) fn of<T: 'static, S: Storage<T>>() -> Self {
        /// # Safety
        /// `first` points at `count` values of `T` that nobody uses again.
        unsafe fn drop_values<T>(first: *mut u8, count: usize, panic: &mut HeldPanic) {
            for at in 0..count {
                // SAFETY: the caller gives up this value, and the loop reaches it once.
                panic.catch(|| unsafe { first.cast::<T>().add(at).drop_in_place() });
            }
        }
        let drop = if const { std::mem::needs_drop::<T>() } { Some(drop_values::<T> as _) } else { None };
        Self { id: TypeId::of::<T>(), layout: Layout::new::<T>(), shape: Shape::of(size_of::<T>(), S::SPLIT), drop }
    }

    #[inline(always)]
    fn is_split(&self) -> bool {
        self.shape == Shape::Split
    }

    /// `None` unless it is split, and so `Copy`.
    pub(super) fn split_clones(&self) -> Option<RowClones> {
        self.is_split().then_some(RowClones { id: self.id, each: None })
    }
}

/// How to clone the values of a column.
#[derive(Clone, Copy)]
pub(super) struct RowClones {
    id: TypeId,
    /// Clones `count` whole values into empty rows, which a panic leaves empty. `None` if they are `Copy`.
    each: Option<unsafe fn(from: *const u8, to: *mut u8, count: usize)>,
}

impl RowClones {
    pub(super) const fn of_copy<T: Copy + 'static>() -> Self {
        Self { id: TypeId::of::<T>(), each: None }
    }

    pub(super) const fn of_clone<T: Clone + 'static>() -> Self {
        // SAFETY: the caller gives as many values of `T`, and room for as many.
        let each = |from: *const u8, to: *mut u8, count: usize| unsafe {
            slice::from_raw_parts_mut(to.cast::<MaybeUninit<T>>(), count)
                .write_clone_of_slice(slice::from_raw_parts(from.cast(), count));
        };
        Self { id: TypeId::of::<T>(), each: Some(each) }
    }

    /// A panic leaks the copies so far.
    #[cfg(feature = "serde")]
    pub(super) fn by<T: 'static, D: super::cloning::Duplicate<T>>() -> Self {
        // SAFETY: the caller gives as many values of `T`, and room for as many.
        let each = |from: *const u8, to: *mut u8, count: usize| unsafe {
            for at in 0..count {
                to.cast::<T>().add(at).write(D::duplicate(&*from.cast::<T>().add(at)));
            }
        };
        Self { id: TypeId::of::<T>(), each: Some(each) }
    }
}

pub struct Column {
    pub(super) values: Values,
    /// Of `values`, which is dangling while the size is 0.
    allocation: Layout,
    kind: ItemKind,
    /// If it is split.
    stride: usize,
    pub(crate) component: ComponentId,
    /// By `Watch`, and then by the place of each layer.
    pub(crate) marks: [Vec<DirtyRows>; 2],
    /// Set while somebody wants to hear of removals.
    pub(crate) removals: Option<LogId>,
}

fn dangling(align: usize) -> Values {
    Values(NonNull::without_provenance(NonZeroUsize::new(align).expect("an alignment is not 0")))
}

impl Column {
    pub(super) fn new(
        component: ComponentId,
        kind: ItemKind,
        marks: [Vec<DirtyRows>; 2],
        removals: Option<LogId>,
    ) -> Self {
        let align = kind.layout.align().max(COLUMN_ALIGN);
        let allocation = Layout::from_size_align(0, align).expect("an alignment is a power of two");
        Self { values: dangling(align), allocation, kind, stride: 0, component, marks, removals }
    }

    /// The first row. Panics if the column is of another type.
    #[inline(always)]
    pub(super) fn place<T: 'static, S: Storage<T>>(&self) -> Place<T, S> {
        assert!(self.kind.id == TypeId::of::<T>() && self.kind.is_split() == S::SPLIT);
        self.first_row()
    }

    /// It may be used only if the column is of this type.
    #[inline(always)]
    pub(crate) fn first_row<T, S: Storage<T>>(&self) -> Place<T, S> {
        Place::new(self.values.0.cast(), if S::SPLIT { self.stride } else { 0 })
    }

    /// # Safety
    /// There is room for the rows, and nothing else touches them as long as the result lives.
    #[inline]
    pub(super) unsafe fn vacancies(&self, rows: Range<usize>) -> Vacancies<'_> {
        Vacancies { column: self, rows }
    }

    #[inline]
    fn row(&self, row: usize) -> *mut u8 {
        self.values.0.as_ptr().wrapping_add(row * self.kind.layout.size())
    }

    fn words(&self) -> usize {
        self.kind.layout.size().div_ceil(4)
    }

    /// One word of a split row.
    #[inline]
    fn word(&self, row: usize, word: usize) -> *mut Word {
        self.values.0.as_ptr().cast::<Word>().wrapping_add(first_word(row, self.words()) + word * self.stride)
    }

    /// Loads a piece in every `steps` steps, from `first_row` on. None for values so large that a loop may
    /// read little of each.
    #[inline]
    pub(crate) fn stream(&self, first_row: usize, steps: usize) -> Option<Stream> {
        let size = self.kind.layout.size();
        if self.kind.is_split() {
            // A piece's words lie apart, but the next chunk's block can be loaded from end to end.
            let (next, block) =
                (first_row.next_multiple_of(CHUNK_ROWS), self.stride * self.words() * size_of::<Word>());
            (size <= 16).then(|| Stream::new(self.word(next, 0).cast(), block / (CHUNK_ROWS / PIECE_ROWS), steps))
        } else {
            (size <= CACHE_LINE).then(|| Stream::new(self.row(first_row), PIECE_ROWS * size, steps))
        }
    }

    /// A buffer of the same kind with room for `capacity` rows, and no values or marks.
    pub(super) fn with_capacity(&self, capacity: usize) -> Option<Self> {
        let size = match self.kind.is_split() {
            true => capacity.div_ceil(CHUNK_ROWS).checked_mul(stride(capacity) * self.words() * size_of::<Word>()),
            false => capacity.checked_mul(self.kind.layout.size()),
        };
        let allocation = Layout::from_size_align(size?, self.allocation.align()).ok()?;
        let values = match allocation.size() {
            0 => dangling(allocation.align()),
            // SAFETY: the size is not 0.
            _ => Values(NonNull::new(unsafe { alloc::alloc(allocation) })?),
        };
        Some(Self { values, allocation, stride: stride(capacity), marks: Default::default(), ..*self })
    }

    /// Copies the bytes of the first `len` values to the same rows of another column.
    ///
    /// # Safety
    /// Both are of one type, and have room for as many rows.
    unsafe fn copy_rows(&self, other: &Self, len: usize) {
        // SAFETY: every copy stays within the first `len` rows of two separate buffers.
        unsafe {
            if self.kind.is_split() {
                for (row, word) in
                    (0..len).step_by(CHUNK_ROWS).flat_map(|row| (0..self.words()).map(move |word| (row, word)))
                {
                    ptr::copy_nonoverlapping(self.word(row, word), other.word(row, word), CHUNK_ROWS.min(len - row));
                }
            } else {
                ptr::copy_nonoverlapping(self.row(0), other.row(0), len * self.kind.layout.size());
            }
        }
    }

    /// Moves the first `len` values to another buffer, which becomes this column's.
    ///
    /// # Safety
    /// `room` came from [`with_capacity`](Self::with_capacity) on this column, and both have room for `len` rows.
    pub(super) unsafe fn move_to(&mut self, mut room: Self, len: usize) {
        // SAFETY: passed on to the caller.
        unsafe { self.copy_rows(&room, len) };
        room.marks = std::mem::take(&mut self.marks);
        *self = room;
    }

    /// # Safety
    /// The rows hold values, which the caller does not use again.
    #[inline]
    pub(crate) unsafe fn drop_rows(&self, rows: Range<usize>, panic: &mut HeldPanic) {
        if let Some(drop) = self.kind.drop {
            // SAFETY: `drop` belongs to this column's type, and the caller gives up the values.
            unsafe { drop(self.row(rows.start), rows.len(), panic) };
        }
    }

    /// Copies the bytes of a value to another row, of this column or another.
    ///
    /// # Safety
    /// Both columns are of one type, the rows differ and are within their capacity, and nothing else touches them.
    #[inline(always)]
    pub(super) unsafe fn copy(&self, row: usize, other: &Self, other_row: usize) {
        let (from, to) = (self.values.0.as_ptr(), other.values.0.as_ptr());
        // SAFETY: the rows are in bounds and of that size, and do not overlap.
        let whole =
            |size: usize| unsafe { ptr::copy_nonoverlapping(from.add(row * size), to.add(other_row * size), size) };
        match self.kind.shape {
            // SAFETY: passed on to the caller.
            Shape::Split => unsafe { self.copy_words(row, other, other_row) },
            Shape::Bytes0 => {}
            Shape::Bytes4 => whole(4),
            Shape::Bytes8 => whole(8),
            Shape::Bytes12 => whole(12),
            Shape::Bytes16 => whole(16),
            Shape::Bytes64 => whole(64),
            Shape::Other => whole(self.kind.layout.size()),
        }
    }

    /// # Safety
    /// As for [`copy`](Self::copy).
    #[inline(never)]
    unsafe fn copy_words(&self, row: usize, other: &Self, other_row: usize) {
        // SAFETY: passed on to the caller.
        (0..self.words()).for_each(|word| unsafe { other.word(other_row, word).write(self.word(row, word).read()) });
    }

    #[inline(never)]
    pub(super) fn move_marks(&mut self, row: usize, other: &mut Self, other_row: usize) {
        for (from, to) in self.all_marks().zip(other.all_marks()) {
            if from.may_have_any() && from.take(row) {
                to.set(other_row);
            }
        }
    }

    pub(super) fn needs_drop(&self) -> bool {
        self.kind.drop.is_some()
    }

    pub(super) fn is_observed(&self) -> bool {
        self.marks.iter().any(|layers| !layers.is_empty()) || self.removals.is_some()
    }

    /// In the same order for every column of one type.
    #[inline]
    pub(super) fn all_marks(&mut self) -> impl Iterator<Item = &mut DirtyRows> {
        let [added, changed] = &mut self.marks;
        added.iter_mut().chain(changed)
    }
}

impl Drop for Column {
    fn drop(&mut self) {
        if self.allocation.size() != 0 {
            // SAFETY: the buffer came from `alloc` with this layout.
            unsafe { alloc::dealloc(self.values.0.as_ptr(), self.allocation) };
        }
    }
}

/// Empty rows of a column, for code that knows their type.
pub(crate) struct Vacancies<'a> {
    column: &'a Column,
    rows: Range<usize>,
}

/// Shows that the [`Vacancies`] of the same lifetime now hold values.
pub(crate) struct Filled<'a>(PhantomData<fn(&'a ()) -> &'a ()>);

impl<'a> Vacancies<'a> {
    #[inline]
    pub(super) fn fill<T: 'static, S: Storage<T>>(self, values: impl IntoIterator<Item = T>) -> Filled<'a> {
        let (first, mut values) = (self.column.place::<T, S>(), values.into_iter());
        for row in self.rows {
            // SAFETY: `vacancies` was promised the row.
            unsafe { first.at(row).write(values.next().expect("there is a value for each row")) };
        }
        Filled(PhantomData)
    }
}

/// Copies of the values of one column.
pub(crate) struct Stash {
    column: Column,
    capacity: usize,
    len: usize,
    /// `None` only if there are no values.
    clones: Option<RowClones>,
}

impl Stash {
    pub(super) fn new(like: &Column) -> Self {
        Self { column: like.with_capacity(0).expect("it needs no memory"), capacity: 0, len: 0, clones: None }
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
        self.clones.is_none_or(|clones| clones.each.is_none())
    }

    /// It is empty, and the column is of its type.
    ///
    /// # Safety
    /// The column has `len` values.
    pub(super) unsafe fn fill(&mut self, from: &Column, len: usize, clones: Option<RowClones>) {
        assert!(self.len == 0);
        self.clones = clones;
        if len == 0 {
            return;
        }
        let RowClones { id, each } = clones.expect("a snapshot checks its types first");
        assert!(id == from.kind.id && id == self.column.kind.id);
        if len > self.capacity {
            let capacity = len.max(self.capacity * 2);
            self.column = self.column.with_capacity(capacity).expect("out of memory for a snapshot");
            self.capacity = capacity;
        }
        // SAFETY: all are of one type, and there is room. A split type is `Copy`.
        unsafe {
            match each.filter(|_| !from.kind.is_split()) {
                Some(clone) => clone(from.row(0), self.column.row(0), len),
                None => from.copy_rows(&self.column, len),
            }
        }
        self.len = len;
    }

    /// Clones the values of an image, unless they are `Copy`.
    pub(super) fn stage(&mut self, image: &Self) {
        if !image.is_copy() {
            // SAFETY: a stash has `len` values.
            unsafe { self.fill(&image.column, image.len, image.clones) };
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
        assert!(self.len == 0 && column.kind.id == image.column.kind.id);
        *self = Self::with_room(column, image.len);
        // SAFETY: all three are of one type and have room. Each value ends up counted in one place.
        unsafe {
            column.copy_rows(&self.column, image.len);
            image.column.copy_rows(column, image.len);
        }
        self.len = std::mem::take(&mut image.len);
    }

    pub(crate) fn with_room(like: &Column, capacity: usize) -> Self {
        let column = like.with_capacity(capacity).expect("out of memory for a copy of a column");
        Self { column, capacity, len: 0, clones: None }
    }

    /// Moves a value here.
    ///
    /// # Safety
    /// The row holds a value, which the caller forgets.
    pub(crate) unsafe fn push_from(&mut self, from: &Column, row: usize) {
        assert!(self.len < self.capacity && from.kind.id == self.column.kind.id);
        // SAFETY: the columns are of one type, and there is room.
        unsafe { from.copy(row, &self.column, self.len) };
        self.len += 1;
    }

    /// Moves the last value to a vacant row, or drops it.
    pub(crate) fn pop_into(&mut self, to: Option<Vacancies<'_>>, panic: &mut HeldPanic) {
        self.len = self.len.checked_sub(1).expect("the stash has a value");
        match to {
            Some(Vacancies { column, rows }) => {
                assert!(rows.len() == 1 && column.kind.id == self.column.kind.id);
                // SAFETY: the columns are of one type, the row is vacant, and the value no longer counts here.
                unsafe { self.column.copy(self.len, column, rows.start) };
            }
            // SAFETY: the row held a value, and no longer counts.
            None => unsafe { self.column.drop_rows(self.len..self.len + 1, panic) },
        }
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
        assert!(count == len && from.kind.id == to.kind.id);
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
