//! Aligned arrays, and loops over them at a chosen vector level.

use std::ops::{Deref, DerefMut};

use bench_kit::Simd;

const CACHE_LINE: usize = 64;

/// An array that starts on a cache line, if the size of `T` allows.
pub struct Column<T> {
    values: Vec<T>,
    start: usize,
}

impl<T: Clone + Default> Column<T> {
    /// `value` gets each index.
    pub fn new(len: usize, value: impl FnMut(usize) -> T) -> Self {
        let mut values = Vec::<T>::with_capacity(len + CACHE_LINE);
        let start = values.as_ptr().align_offset(CACHE_LINE).min(CACHE_LINE);
        values.resize(start, T::default());
        values.extend((0..len).map(value));
        Self { values, start }
    }
}

impl<T> Deref for Column<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.values[self.start..]
    }
}

impl<T> DerefMut for Column<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.values[self.start..]
    }
}

/// Calls `body`, compiled for `simd` or the widest level of this CPU below it. Mark the closure
/// `#[inline(always)]`. `a` and `b` pass through so that the compiler knows they do not alias.
pub fn vectorised<A, B>(simd: Simd, a: A, b: B, body: impl FnOnce(A, B)) {
    #[cfg(target_arch = "x86_64")]
    #[target_feature(enable = "avx2")]
    fn at_256_bits<A, B>(a: A, b: B, body: impl FnOnce(A, B)) {
        body(a, b);
    }

    #[cfg(target_arch = "x86_64")]
    #[target_feature(enable = "avx512f,avx512bw,avx512dq,avx512vl")]
    fn at_512_bits<A, B>(a: A, b: B, body: impl FnOnce(A, B)) {
        body(a, b);
    }

    match simd.min(Simd::detect()) {
        // SAFETY: `detect` found the features that the function enables.
        #[cfg(target_arch = "x86_64")]
        Simd::Avx512 => unsafe { at_512_bits(a, b, body) },
        // SAFETY: `detect` found AVX2, or AVX-512, which implies it.
        #[cfg(target_arch = "x86_64")]
        Simd::Avx2 => unsafe { at_256_bits(a, b, body) },
        _ => body(a, b),
    }
}
