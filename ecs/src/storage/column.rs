//! One component type's values in one archetype: a raw, aligned buffer and its change data.
//!
//! Its owner, such as an archetype, knows how many rows hold a value, and so is the one that drops them.
//! A column knows its type, and checks it wherever safe code names one.

use super::dirty::DirtyRows;
use super::ids::{ComponentId, LogId};
use super::place::{Place, Storage, Word, first_word, stride};
use super::prefetch::{CACHE_LINE, Stream};
use super::{CHUNK_ROWS, PIECE_ROWS};
use crate::types::descriptor::{Descriptor, StorageKind};
use crate::types::maker::{Maker, ValueAddress};
use crate::unwind::HeldPanic;
use std::alloc::{self, Layout};
use std::any::TypeId;
use std::num::NonZeroUsize;
use std::ops::Range;
use std::ptr::{self, NonNull};

/// A cache line, and the widest vector.
const COLUMN_ALIGN: usize = 64;

/// The address of a column's first row.
#[derive(Clone, Copy)]
pub(crate) struct Values(pub(super) NonNull<u8>);

// SAFETY: it stands for the column's buffer, and every type that has a descriptor is `Send`.
unsafe impl Send for Values {}
// SAFETY: components are `Sync`, and whoever writes through the pointer has proved sole access. A column of any other
// type is in a `ValueList`, which lends no value through a shared reference.
unsafe impl Sync for Values {}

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

pub struct Column {
    pub(super) values: Values,
    /// Of `values`, which is dangling while the size is 0.
    allocation: Layout,
    ty: &'static Descriptor,
    /// The size of a value. It and the shape come from the descriptor, and save a load in each move of a row.
    size: usize,
    shape: Shape,
    /// The distance between the words of one value, if the column is split.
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
        ty: &'static Descriptor,
        marks: [Vec<DirtyRows>; 2],
        removals: Option<LogId>,
    ) -> Self {
        let (size, align) = (ty.layout().size(), ty.layout().align().max(COLUMN_ALIGN));
        let shape = Shape::of(size, ty.storage() == Some(StorageKind::Split));
        let allocation = Layout::from_size_align(0, align).expect("an alignment is a power of two");
        Self { values: dangling(align), allocation, ty, size, shape, stride: 0, component, marks, removals }
    }

    #[inline(always)]
    pub(crate) fn ty(&self) -> &'static Descriptor {
        self.ty
    }

    #[inline(always)]
    pub(super) fn is_split(&self) -> bool {
        self.shape == Shape::Split
    }

    /// The size of its buffer.
    pub(super) fn bytes(&self) -> usize {
        self.allocation.size()
    }

    /// Whether values can move between the two.
    #[inline]
    pub(super) fn is_like(&self, other: &Self) -> bool {
        self.ty.is(other.ty) && self.shape == other.shape
    }

    /// The first row. Panics if the column is of another type.
    #[inline(always)]
    pub(super) fn place<T: 'static, S: Storage<T>>(&self) -> Place<T, S> {
        assert!(self.ty.id() == TypeId::of::<T>() && self.is_split() == S::SPLIT);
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

    /// The address of a row, if the column is not split.
    #[inline]
    pub(super) fn row(&self, row: usize) -> *mut u8 {
        self.values.0.as_ptr().wrapping_add(row * self.size)
    }

    pub(super) fn words(&self) -> usize {
        self.size.div_ceil(4)
    }

    /// One word of a split row.
    #[inline]
    pub(super) fn word(&self, row: usize, word: usize) -> *mut Word {
        self.values.0.as_ptr().cast::<Word>().wrapping_add(first_word(row, self.words()) + word * self.stride)
    }

    /// The address of a row, in either layout.
    #[inline]
    pub(super) fn address(&self, row: usize) -> ValueAddress {
        let first = if self.is_split() { self.word(row, 0).cast() } else { self.row(row) };
        ValueAddress { first: NonNull::new(first).unwrap_or(self.values.0), stride: self.stride }
    }

    /// Loads a piece in every `steps` steps, from `first_row` on. None for values so large that a loop may
    /// read little of each.
    #[inline]
    pub(crate) fn stream(&self, first_row: usize, steps: usize) -> Option<Stream> {
        let size = self.size;
        if self.is_split() {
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
        let size = match self.is_split() {
            true => capacity.div_ceil(CHUNK_ROWS).checked_mul(stride(capacity) * self.words() * size_of::<Word>()),
            false => capacity.checked_mul(self.size),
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
    pub(super) unsafe fn copy_rows(&self, other: &Self, len: usize) {
        // SAFETY: every copy stays within the first `len` rows of two separate buffers.
        unsafe {
            if self.is_split() {
                for (row, word) in
                    (0..len).step_by(CHUNK_ROWS).flat_map(|row| (0..self.words()).map(move |word| (row, word)))
                {
                    ptr::copy_nonoverlapping(self.word(row, word), other.word(row, word), CHUNK_ROWS.min(len - row));
                }
            } else {
                ptr::copy_nonoverlapping(self.row(0), other.row(0), len * self.size);
            }
        }
    }

    /// Moves the first `len` values to another buffer, which becomes this column's.
    ///
    /// # Safety
    /// `room` came from [`with_capacity`](Self::with_capacity) on this column, and both have room for `len` rows.
    pub(super) unsafe fn move_to(&mut self, mut room: Self, len: usize) {
        // SAFETY: the caller promises a room of this column's type, and that both have `len` rows.
        unsafe { self.copy_rows(&room, len) };
        room.marks = std::mem::take(&mut self.marks);
        *self = room;
    }

    /// # Safety
    /// The rows hold values, which the caller does not use again.
    #[inline]
    pub(crate) unsafe fn drop_rows(&self, rows: Range<usize>, panic: &mut HeldPanic) {
        if let Some(drop) = self.ty.drop_fn() {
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
        match self.shape {
            // SAFETY: `copy_words` has the same contract.
            Shape::Split => unsafe { self.copy_words(row, other, other_row) },
            Shape::Bytes0 => {}
            Shape::Bytes4 => whole(4),
            Shape::Bytes8 => whole(8),
            Shape::Bytes12 => whole(12),
            Shape::Bytes16 => whole(16),
            Shape::Bytes64 => whole(64),
            Shape::Other => whole(self.size),
        }
    }

    /// Clones a value to an address. Panics if the type's derive has found no way to.
    ///
    /// # Safety
    /// The row must hold a value that may be read, and the address must be that of an empty row for this type.
    #[inline]
    pub(super) unsafe fn clone_to(&self, row: usize, to: ValueAddress) {
        // SAFETY: the caller promises the value and the room. A type with a function to clone it is not split.
        unsafe {
            match self.ty.clone_fn() {
                Some(clone) => clone(self.row(row), to.first.as_ptr(), 1),
                None => self.copy_to(row, to),
            }
        }
    }

    /// Copies the bytes of a value to an address.
    ///
    /// # Safety
    /// The row must be within the capacity, and the address must be that of another row for this type.
    #[inline]
    pub(super) unsafe fn copy_to(&self, row: usize, to: ValueAddress) {
        let first = to.first.as_ptr();
        // SAFETY: both rows are in bounds and of that size, and they differ.
        let whole = |size: usize| unsafe { ptr::copy_nonoverlapping(self.row(row), first, size) };
        match self.shape {
            Shape::Split => (0..self.words()).for_each(|word| {
                // SAFETY: both rows have so many words, each at its own column's stride.
                unsafe { first.cast::<Word>().add(word * to.stride).write(self.word(row, word).read()) };
            }),
            Shape::Bytes0 => {}
            Shape::Bytes4 => whole(4),
            Shape::Bytes8 => whole(8),
            Shape::Bytes12 => whole(12),
            Shape::Bytes16 => whole(16),
            Shape::Bytes64 | Shape::Other => whole(self.size),
        }
    }

    /// # Safety
    /// As for [`copy`](Self::copy).
    #[inline(never)]
    unsafe fn copy_words(&self, row: usize, other: &Self, other_row: usize) {
        // SAFETY: the caller promises two rows of one type, within their capacity and untouched by others.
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
        self.ty.drop_fn().is_some()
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

/// Empty rows of a column, which nothing else touches.
pub(crate) struct Vacancies<'a> {
    column: &'a Column,
    rows: Range<usize>,
}

impl<'a> Vacancies<'a> {
    /// Fills the row, unless the maker panics.
    ///
    /// # Safety
    /// There must be one row, and the column must be of the maker's type.
    #[inline(always)]
    pub(crate) unsafe fn make(self, maker: &Maker) {
        debug_assert!(self.rows.len() == 1 && self.column.ty.is(maker.ty()));
        // SAFETY: the caller promises the type, and `vacancies` was promised the row.
        unsafe { maker.make(self.column.address(self.rows.start)) };
    }

    pub(super) fn into_parts(self) -> (&'a Column, Range<usize>) {
        (self.column, self.rows)
    }
}
