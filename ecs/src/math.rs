//! Functions on `f32` that keep a loop vectorised, and give the same bits on every platform.
//!
//! Those of `std`, such as `f32::sin`, call the C library for each entity, and differ between platforms. These are
//! inline polynomials whose only branches become selects. An *ulp* is the distance between two neighbouring `f32`s.
//!
//! ```
//! # use ecs::{math, prelude::*};
//! # #[derive(Component)] struct Heading(f32);
//! # #[derive(Component)] struct Velocity(f32, f32);
//! #[system]
//! fn steer(velocity: &mut Velocity, heading: &Heading) {
//!     let (sin, cos) = math::sin_cos(heading.0);
//!     *velocity = Velocity(cos, sin);
//! }
//! ```

// The coefficients interpolate at Chebyshev nodes. Nothing here may use `mul_add`, `floor` or a cast to an
// integer: at some vector level each is a call, or is done lane by lane.

use std::f32::consts::{FRAC_1_SQRT_2, FRAC_PI_2, LOG2_E, PI};
use std::f64::consts::{FRAC_2_PI, LN_2};

const SIGN: u32 = 1 << 31;

/// `ln 2` in two parts. The first times an exponent is exact.
const LN_2_HIGH: f32 = 355.0 / 512.0;
const LN_2_LOW: f32 = (LN_2 - LN_2_HIGH as f64) as f32;

/// The lowest power comes first. It is written out, so that an unoptimised build has no loop to run.
macro_rules! polynomial {
    ($x:expr; $last:expr) => { $last };
    ($x:expr; $first:expr, $($rest:expr),+) => { $first + $x * polynomial!($x; $($rest),+) };
}

/// The nearest integer, and its low bits. It holds below 2^51, where the sum has no room for a fraction.
#[inline(always)]
pub(crate) fn round(x: f64) -> (f64, i64) {
    const SHIFT: f64 = (3_u64 << 51) as f64;
    let shifted = x + SHIFT;
    (shifted - SHIFT, shifted.to_bits().wrapping_sub(SHIFT.to_bits()) as i64)
}

/// The sine and the cosine of an angle in radians.
///
/// Each is within 1.2e-7 + 6e-16 × |x| of the truth, and within -1 to 1 for any finite `x`. NaN and the
/// infinities give NaN.
#[inline(always)]
pub fn sin_cos(x: f32) -> (f32, f32) {
    let quarters = f64::from(x) * FRAC_2_PI;
    let (whole, quadrant) = round(quarters);
    let rest = (quarters - whole) as f32;
    let rest = if rest.abs() > 0.5 { 0.0 } else { rest };
    let square = rest * rest;
    let sin = rest * polynomial!(square; FRAC_PI_2, -0.645_963_5, 0.079_680_22, -0.004_602_149);
    let cos = polynomial!(square; 1.0, -1.233_700_5, 0.253_669_4, -0.020_861_528, 0.000_906_739_9);
    let quadrant = quadrant as u32;
    let (sin, cos) = if quadrant & 1 == 0 { (sin, cos) } else { (cos, sin) };
    let flip = |value: f32, quadrant: u32| f32::from_bits(value.to_bits() ^ (quadrant << 30 & SIGN));
    (flip(sin, quadrant), flip(cos, quadrant.wrapping_add(1)))
}

/// The first half of [`sin_cos`].
#[inline(always)]
pub fn sin(x: f32) -> f32 {
    sin_cos(x).0
}

/// The second half of [`sin_cos`].
#[inline(always)]
pub fn cos(x: f32) -> f32 {
    sin_cos(x).1
}

/// The angle of the point `(x, y)`, from -π to π, within 3 ulps. Zeros, infinities and NaN give what
/// [`f32::atan2`] does.
#[inline(always)]
pub fn atan2(y: f32, x: f32) -> f32 {
    let is_steep = y.abs() > x.abs();
    let (short, long) = if is_steep { (x.abs(), y.abs()) } else { (y.abs(), x.abs()) };
    let level = if long == 0.0 { 0.0 } else { 1.0 };
    let slope = if short == long { level } else { short / long };
    let square = slope * slope;
    let series = polynomial!(square; -0.3333333, 0.1999974, -0.14278569, 0.11033764, -0.0865688, 0.06250169, -0.03587154, 0.013507771, -0.0023869973);
    let angle = slope + slope * square * series;
    let angle = if is_steep { FRAC_PI_2 - angle } else { angle };
    (if x.is_sign_negative() { PI - angle } else { angle }).copysign(y)
}

/// `e^rest * 2^power`, for a rest within ±0.35 and a power within ±250.
#[inline(always)]
fn scaled_exp(rest: f32, power: i32) -> f32 {
    let series = polynomial!(rest; 0.5, 0.166_665_77, 0.041_666_555, 0.008_363_178, 0.001_392_618_2);
    let two_to = |power: i32| f32::from_bits((power.wrapping_add(127) as u32) << 23);
    // In two steps, so that the result can overflow or be subnormal.
    (1.0 + (rest + rest * rest * series)) * two_to(power >> 1) * two_to(power.wrapping_sub(power >> 1))
}

/// Keeps a NaN, without the checks of `clamp`.
#[inline(always)]
fn within<T: PartialOrd>(x: T, low: T, high: T) -> T {
    let x = if x < low { low } else { x };
    if x > high { high } else { x }
}

/// `e` to the power of `x`, within 1.1 ulps. It overflows to infinity and underflows to 0, as [`f32::exp`] does.
#[inline(always)]
pub fn exp(x: f32) -> f32 {
    const SHIFT: f32 = (3 << 22) as f32;
    let x = within(x, -110.0, 90.0);
    let shifted = x * LOG2_E + SHIFT;
    let power = shifted - SHIFT;
    scaled_exp(x - power * LN_2_HIGH - power * LN_2_LOW, shifted.to_bits().wrapping_sub(SHIFT.to_bits()) as i32)
}

/// A positive, finite number as a factor from √½ to √2, and a power of two.
#[inline(always)]
fn factor_and_power(x: f32) -> (f32, f32) {
    let (x, scaled_by) = if x < f32::MIN_POSITIVE { (x * (1 << 24) as f32, 24) } else { (x, 0) };
    let power = x.to_bits().wrapping_sub(FRAC_1_SQRT_2.to_bits()) as i32 >> 23;
    (f32::from_bits(x.to_bits().wrapping_sub((power as u32) << 23)), (power - scaled_by) as f32)
}

/// The natural logarithm, within 1 ulp. 0 gives minus infinity, and a negative number NaN.
#[inline(always)]
pub fn ln(x: f32) -> f32 {
    let (factor, power) = factor_and_power(x);
    let (excess, ratio) = (factor - 1.0, (factor - 1.0) / (factor + 1.0));
    let square = ratio * ratio;
    let series = square * polynomial!(square; 0.666_666_85, 0.399_887_78, 0.295_800_46);
    let half = 0.5 * excess * excess;
    let finite = power * LN_2_HIGH + (excess - (half - (ratio * (half + series) + power * LN_2_LOW)));
    let not_positive = if x == 0.0 { f32::NEG_INFINITY } else { f32::NAN };
    let positive = if x < f32::INFINITY { finite } else { x };
    if x > 0.0 { positive } else { not_positive }
}

/// `x` to the power of `y`, within 1.5 ulps. Negative numbers, zeros, infinities and NaN give what [`f32::powf`] does.
#[inline(always)]
pub fn powf(x: f32, y: f32) -> f32 {
    let size = x.abs();
    let (factor, power) = factor_and_power(size);
    let ratio = (f64::from(factor) - 1.0) / (f64::from(factor) + 1.0);
    let square = ratio * ratio;
    let series = polynomial!(square; 2.000_000_000_008_363_5, 0.666_666_652_469_385_8, 0.400_003_847_839_170_6,
        0.285_350_439_745_977_85, 0.236_164_960_565_412_9);
    let power = if size < f32::INFINITY { power } else { size };
    let power = if size == 0.0 { f32::NEG_INFINITY } else { power };
    let exponent = within(f64::from(y) * (f64::from(power) + ratio * series * (1.0 / LN_2)), -160.0, 130.0);
    let (whole, bits) = round(exponent);
    let result = scaled_exp(((exponent - whole) * LN_2) as f32, bits as i32);
    let result = if (y == 0.0) | (size == 1.0) & ((x == 1.0) | !y.is_nan()) { 1.0 } else { result };

    // From 2^24 on, every `f32` is an even integer.
    let small_y = f64::from(within(y, -16_777_216.0, 16_777_216.0));
    let (whole_y, bits_y) = round(small_y);
    let is_integer = whole_y == small_y;
    let sign = if is_integer { x.to_bits() & (bits_y as u32) << 31 } else { 0 };
    let has_no_root = (x < 0.0) & (x > f32::NEG_INFINITY) & !is_integer;
    if has_no_root { f32::NAN } else { f32::from_bits(result.to_bits() ^ sign) }
}

/// `x` brought within `0.0..length` by whole lengths, as for a world that wraps round.
///
/// For |x| below 2^28 lengths it equals [`f32::rem_euclid`], except that it gives 0 where that rounds up to
/// `length`. Beyond, it is still within the range. The length's sign is ignored. A length of 0, an infinity
/// or a NaN gives NaN.
#[inline(always)]
pub fn wrap(x: f32, length: f32) -> f32 {
    let length = length.abs();
    let (lengths, _) = round(f64::from(x) * (1.0 / f64::from(length)));
    let rest = (f64::from(x) - lengths * f64::from(length)) as f32;
    let rest = rest + if rest < 0.0 { length } else { 0.0 };
    if (rest < 0.0) | (rest >= length) { 0.0 } else { rest }
}

/// Exactly `x.floor() as i32`: it saturates, and NaN gives 0.
#[inline(always)]
pub fn floor_to_i32(x: f32) -> i32 {
    let x = within(f64::from(if x.is_nan() { 0.0 } else { x }), i32::MIN.into(), i32::MAX.into());
    let (nearest, bits) = round(x);
    (bits - i64::from(nearest > x)) as i32
}
