//! Runs a loop with wider vectors than the build targets, where the CPU has them.

/// Compiles `work` once more for AVX2. That reaches only what is inlined into it, so mark the closure
/// `#[inline(always)]`, and keep to plain loops in it.
#[inline(always)]
pub(crate) fn with_wide_vectors<R>(work: impl FnOnce() -> R) -> R {
    #[cfg(target_arch = "x86_64")]
    if std::arch::is_x86_feature_detected!("avx2") {
        #[target_feature(enable = "avx2")]
        fn with_avx2<R>(work: impl FnOnce() -> R) -> R {
            work()
        }
        // SAFETY: the CPU has AVX2.
        return unsafe { with_avx2(work) };
    }
    work()
}
