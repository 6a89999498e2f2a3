//! Hints to the memory system. None of them changes what a program computes.

use std::mem::MaybeUninit;

pub(super) const CACHE_LINE: usize = 64;

/// Asks for huge pages behind a fresh buffer, so that filling it takes fewer page faults and random
/// access fewer TLB misses. Only whole huge pages within it are affected.
#[inline]
pub(crate) fn advise_huge_pages<T>(buffer: &mut [MaybeUninit<T>]) {
    advise(buffer.as_mut_ptr().cast(), size_of_val(buffer));
}

/// `start` and `bytes` are those of a buffer that the caller owns.
pub(super) fn advise(start: *mut u8, bytes: usize) {
    #[cfg(target_os = "linux")]
    {
        const HUGE_PAGE: usize = 2 << 20;
        let skip = start.addr().wrapping_neg() % HUGE_PAGE;
        let length = bytes.saturating_sub(skip) / HUGE_PAGE * HUGE_PAGE;
        if length != 0 {
            // SAFETY: this advice changes neither the contents nor the validity of any memory. If it
            // is refused, the pages stay small.
            unsafe { libc::madvise(start.wrapping_add(skip).cast(), length, libc::MADV_HUGEPAGE) };
        }
    }
    #[cfg(not(target_os = "linux"))]
    let _ = (start, bytes);
}

/// Starts loading these bytes into the cache.
#[inline]
pub(super) fn prefetch(start: *const u8, bytes: usize) {
    #[cfg(target_arch = "x86_64")]
    for line in 0..bytes / CACHE_LINE {
        use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
        // SAFETY: every x86-64 has the instruction, and it faults on no address.
        unsafe { _mm_prefetch::<_MM_HINT_T1>(start.wrapping_add(line * CACHE_LINE).cast()) };
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = (start, bytes);
}
