//! Numbers that are equal although their spellings or their bits differ.

/// Which bits stand for a float.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::persist) enum FloatBits {
    Exact,
    /// All NaNs are alike. The zeros differ, since a checksum keeps its value between releases.
    ForChecksum,
    /// Both zeros are alike too. Rust leaves open which of them `min` and `max` give, and builds differ in it.
    ForFingerprint,
}

impl FloatBits {
    // Adding 0.0 turns -0.0 into 0.0, and changes no other number.

    #[inline(always)]
    pub(super) fn of_f32(self, value: f32) -> u32 {
        match self {
            Self::ForChecksum | Self::ForFingerprint if value.is_nan() => u32::MAX,
            Self::ForFingerprint => (value + 0.0).to_bits(),
            _ => value.to_bits(),
        }
    }

    #[inline(always)]
    pub(super) fn of_f64(self, value: f64) -> u64 {
        match self {
            Self::ForChecksum | Self::ForFingerprint if value.is_nan() => u64::MAX,
            Self::ForFingerprint => (value + 0.0).to_bits(),
            _ => value.to_bits(),
        }
    }
}

/// The value of a JSON number if it is exactly an integer that fits `T`, as `1000`, `1000.0` and `1e3` are. It goes
/// through no float, which would round.
pub(super) fn integer_in_json<T: TryFrom<u128> + TryFrom<i128>>(number: &str) -> Option<T> {
    let (mantissa, exponent) = number.split_once(['e', 'E']).unwrap_or((number, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let digits = whole.trim_start_matches('-').chars().chain(fraction.chars());
    // Trailing zeros go into the power of ten, which is then negative only for a fraction.
    let zeros = digits.clone().rev().take_while(|&digit| digit == '0').count();
    let mut significant = digits.clone().take(digits.count() - zeros);
    let mut magnitude =
        significant.try_fold(0_u128, |value, digit| value.checked_mul(10)?.checked_add(digit.to_digit(10)?.into()))?;
    if magnitude != 0 {
        let power = exponent.parse::<i64>().ok()?.checked_add(zeros as i64 - fraction.len() as i64)?;
        magnitude = magnitude.checked_mul(10_u128.checked_pow(power.try_into().ok()?)?)?;
    }
    if number.starts_with('-') {
        0_i128.checked_sub_unsigned(magnitude)?.try_into().ok()
    } else {
        magnitude.try_into().ok()
    }
}
