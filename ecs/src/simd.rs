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

/// Calls a macro that writes a function, for each level above the baseline.
macro_rules! at_wide_levels {
    ($write:ident, [$($avx2:tt)*], [$($avx512:tt)*]) => {
        $write!(
            #[cfg(target_arch = "x86_64")]
            #[target_feature(enable = "avx2,fma,bmi1,bmi2,lzcnt,popcnt")]
            avx2 $($avx2)*
        );
        $write!(
            #[cfg(target_arch = "x86_64")]
            #[target_feature(enable = "avx2,fma,bmi1,bmi2,lzcnt,popcnt")]
            #[target_feature(enable = "avx512f,avx512bw,avx512cd,avx512dq,avx512vl")]
            avx512 $($avx512)*
        );
    };
}

/// Those functions of a trait, and its `baseline`, by level.
macro_rules! every_level {
    ($F:ident as $Trait:path) => {{
        #[cfg(target_arch = "x86_64")]
        return [<$F as $Trait>::baseline, <$F as $Trait>::avx2, <$F as $Trait>::avx512];
        #[cfg(not(target_arch = "x86_64"))]
        [<$F as $Trait>::baseline; 3]
    }};
}

impl Simd {
    /// The highest level that this CPU has.
    #[inline]
    pub fn detect() -> Self {
        // These are the features that `at_wide_levels` enables.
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
