//! Loading a column ahead of its loop.

use super::place::{Reuse, prefetch};

pub(super) const CACHE_LINE: usize = 64;

/// Loads the first and the last line of a value. The address need not be in use.
#[inline(always)]
pub(crate) fn prefetch_value<T>(value: *const T) {
    prefetch(value.cast(), Reuse::Soon);
    prefetch(value.wrapping_add(1).cast::<u8>().wrapping_sub(1), Reuse::Soon);
}

/// Loads a stretch of memory a few lines at a time, since the CPU drops long bursts.
pub(crate) struct Stream {
    next: *const u8,
    bytes_per_step: usize,
}

impl Stream {
    #[inline]
    pub(super) fn new(start: *const u8, bytes: usize, steps: usize) -> Self {
        Self { next: start, bytes_per_step: bytes / steps }
    }

    #[inline]
    pub(crate) fn step(&mut self) {
        let lines = self.bytes_per_step.div_ceil(CACHE_LINE);
        (0..lines).for_each(|line| prefetch(self.next.wrapping_add(line * CACHE_LINE), Reuse::Soon));
        self.next = self.next.wrapping_add(self.bytes_per_step);
    }
}
