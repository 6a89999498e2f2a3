//! Hints to the cache. They change no result, and may name any address.

pub(super) const CACHE_LINE: usize = 64;

#[derive(Clone, Copy)]
pub(super) enum Reuse {
    Soon,
    /// It is read once, and should not push out what is read often.
    Never,
}

#[inline(always)]
pub(super) fn prefetch(address: *const u8, reuse: Reuse) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 has the instruction, and it faults on no address.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_NTA, _MM_HINT_T0, _mm_prefetch};
        match reuse {
            Reuse::Soon => _mm_prefetch::<_MM_HINT_T0>(address.cast()),
            Reuse::Never => _mm_prefetch::<_MM_HINT_NTA>(address.cast()),
        }
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = (address, reuse);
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
