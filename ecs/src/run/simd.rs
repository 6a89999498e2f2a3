//! The vector instruction sets that a loop is compiled for.

use std::fmt;

/// A level of vector instructions. A `#[system]` is compiled for each, and all give the same bits.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
#[non_exhaustive]
pub enum Simd {
    /// What the build targets: SSE2 on x86-64, NEON on AArch64.
    Baseline,
    /// AVX2, with FMA and BMI.
    Avx2,
    /// AVX-512 F, BW, CD, DQ and VL.
    Avx512,
}

impl Simd {
    /// The highest level that this CPU has.
    pub fn detect() -> Self {
        // These are the features that the kernels enable.
        #[cfg(target_arch = "x86_64")]
        {
            use std::arch::is_x86_feature_detected as has;
            if has!("avx2") && has!("fma") && has!("bmi1") && has!("bmi2") && has!("lzcnt") && has!("popcnt") {
                let wide = has!("avx512f") && has!("avx512bw") && has!("avx512cd") && has!("avx512dq");
                return if wide && has!("avx512vl") && has!("f16c") { Self::Avx512 } else { Self::Avx2 };
            }
        }
        Self::Baseline
    }
}

impl fmt::Display for Simd {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Baseline => "baseline",
            Self::Avx2 => "AVX2",
            Self::Avx512 => "AVX-512",
        })
    }
}
