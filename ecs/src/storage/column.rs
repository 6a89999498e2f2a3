//! One component type's values in one archetype: a raw, aligned buffer and its change data.
//!
//! The archetype knows how many rows hold a value, so it is the one that drops them.

use super::ReaderId;
use super::archetype::ArchetypeId;
use super::component::{ComponentId, ComponentInfo, DropFn};
use super::dirty::{DirtyRows, Watch};
use super::log::LogId;
use super::prefetch::{CACHE_LINE, Stream};
use super::unwind::HeldPanic;
use std::alloc::{self, Layout};
use std::num::NonZeroUsize;
use std::ops::Range;
use std::ptr::{self, NonNull};

/// A cache line, and the widest vector.
const COLUMN_ALIGN: usize = 64;

/// The address of a column's first row.
#[derive(Clone, Copy)]
pub(super) struct Values(NonNull<u8>);

// SAFETY: it stands for the column's buffer, and components are `Send`.
unsafe impl Send for Values {}
// SAFETY: components are `Sync`, and whoever writes through the pointer has proved sole access.
unsafe impl Sync for Values {}

impl Values {
    #[inline(always)]
    pub(super) fn cast<T>(self) -> NonNull<T> {
        self.0.cast()
    }
}

pub struct Column {
    data: NonNull<u8>,
    /// Of `data`, which is dangling while the size is 0.
    allocation: Layout,
    item_size: usize,
    drop: Option<DropFn>,
    pub(crate) component: ComponentId,
    pub(crate) changed: Vec<DirtyRows>,
    pub(crate) added: Vec<DirtyRows>,
    pub(crate) removals: Option<LogId>,
}

// SAFETY: a column owns its buffer, and components are `Send`.
unsafe impl Send for Column {}
// SAFETY: components are `Sync`, and whoever writes through `values` has proved sole access.
unsafe impl Sync for Column {}

impl Column {
    pub(crate) fn new(archetype: ArchetypeId, component: ComponentId, info: &ComponentInfo) -> Self {
        let align = info.layout.align().max(COLUMN_ALIGN);
        let watching = |kind: Watch| {
            let watchers = info.watchers.iter().filter(|(_, watch)| *watch == kind);
            watchers.map(|(watcher, _)| DirtyRows::new(watcher, archetype, 0)).collect()
        };
        Self {
            data: NonNull::without_provenance(NonZeroUsize::new(align).expect("an alignment is not 0")),
            allocation: Layout::from_size_align(0, align).expect("an alignment is a power of two"),
            item_size: info.layout.size(),
            drop: info.drop,
            component,
            changed: watching(Watch::Changed),
            added: watching(Watch::Added),
            removals: info.removals,
        }
    }

    /// The first row. It may be read or written only as the column's own type.
    #[inline(always)]
    pub(crate) fn values<T>(&self) -> NonNull<T> {
        debug_assert_eq!(size_of::<T>(), self.item_size);
        self.data.cast()
    }

    pub(super) fn buffer(&self) -> Values {
        Values(self.data)
    }

    #[inline]
    fn row(&self, row: usize) -> *mut u8 {
        self.data.as_ptr().wrapping_add(row * self.item_size)
    }

    /// Loads `rows` rows in every `steps` steps. `None` for values so large that a loop may read little
    /// of each.
    #[inline]
    pub(crate) fn stream(&self, first_row: usize, rows: usize, steps: usize) -> Option<Stream> {
        (self.item_size <= CACHE_LINE).then(|| Stream::new(self.row(first_row), rows * self.item_size, steps))
    }

    /// Makes room for `capacity` rows, keeping the first `len`. On failure nothing changes.
    pub(crate) fn try_grow(&mut self, len: usize, capacity: usize) -> bool {
        let size = self.item_size.checked_mul(capacity);
        let Some(Ok(layout)) = size.map(|size| Layout::from_size_align(size, self.allocation.align())) else {
            return false;
        };
        if layout.size() > self.allocation.size() {
            // SAFETY: the size is above another size, so it is not 0.
            let Some(data) = NonNull::new(unsafe { alloc::alloc(layout) }) else { return false };
            let used = (len * self.item_size).min(self.allocation.size());
            // SAFETY: both buffers hold `used` bytes, and the new one is a separate allocation.
            unsafe { data.copy_from_nonoverlapping(self.data, used) };
            self.replace_buffer(data, layout);
        }
        true
    }

    fn replace_buffer(&mut self, data: NonNull<u8>, allocation: Layout) {
        if self.allocation.size() != 0 {
            // SAFETY: `self.data` came from `alloc` with this layout, and is replaced below.
            unsafe { alloc::dealloc(self.data.as_ptr(), self.allocation) };
        }
        (self.data, self.allocation) = (data, allocation);
    }

    /// # Safety
    /// The rows hold values, which the caller does not use again.
    #[inline]
    pub(crate) unsafe fn drop_rows(&mut self, rows: Range<usize>, panic: &mut HeldPanic) {
        if let Some(drop) = self.drop {
            // SAFETY: `drop` belongs to this column's type, and the caller gives up the values.
            unsafe { drop(self.row(rows.start), rows.len(), panic) };
        }
    }

    /// Moves the value in `last` into `row`, whose own value is forgotten.
    ///
    /// # Safety
    /// Both rows are within the capacity.
    #[inline]
    pub(crate) unsafe fn fill_hole(&mut self, row: usize, last: usize) {
        if row != last {
            // SAFETY: two different rows of one buffer do not overlap.
            unsafe { copy_value(self.row(last), self.row(row), self.item_size) };
        }
    }

    /// Copies the bytes of a value to another archetype.
    ///
    /// # Safety
    /// Both columns are of one type, and both rows are within their capacity.
    #[inline]
    pub(crate) unsafe fn copy_to(&self, row: usize, other: &mut Self, other_row: usize) {
        // SAFETY: the rows are in bounds and of one size, and columns share no buffer.
        unsafe { copy_value(self.row(row), other.row(other_row), self.item_size) };
    }

    pub(crate) fn is_observed(&self) -> bool {
        !self.changed.is_empty() || !self.added.is_empty() || self.removals.is_some()
    }

    #[inline]
    pub(crate) fn readers(&self, watch: Watch) -> &[DirtyRows] {
        match watch {
            Watch::Added => &self.added,
            Watch::Changed => &self.changed,
        }
    }

    #[inline]
    pub(crate) fn readers_mut(&mut self, watch: Watch) -> &mut Vec<DirtyRows> {
        match watch {
            Watch::Added => &mut self.added,
            Watch::Changed => &mut self.changed,
        }
    }

    #[inline]
    pub(crate) fn dirty(&self, watch: Watch, reader: ReaderId) -> Option<&DirtyRows> {
        self.readers(watch).iter().find(|dirty| dirty.reader() == reader)
    }

    /// In the same order for every column of one type.
    #[inline]
    pub(crate) fn all_dirty_mut(&mut self) -> impl Iterator<Item = &mut DirtyRows> {
        self.changed.iter_mut().chain(&mut self.added)
    }
}

impl Drop for Column {
    fn drop(&mut self) {
        self.replace_buffer(NonNull::dangling(), Layout::new::<()>());
    }
}

/// Copies one value, without a call to `memcpy` for the usual sizes.
///
/// # Safety
/// As for [`ptr::copy_nonoverlapping`].
#[inline(always)]
unsafe fn copy_value(from: *const u8, to: *mut u8, size: usize) {
    // SAFETY: every arm copies `size` bytes, as the caller allows.
    unsafe {
        match size {
            0 => {}
            4 => ptr::copy_nonoverlapping(from, to, 4),
            8 => ptr::copy_nonoverlapping(from, to, 8),
            12 => ptr::copy_nonoverlapping(from, to, 12),
            16 => ptr::copy_nonoverlapping(from, to, 16),
            64 => ptr::copy_nonoverlapping(from, to, 64),
            _ => ptr::copy_nonoverlapping(from, to, size),
        }
    }
}
