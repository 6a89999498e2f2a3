//! `ecs::math` against `f64`, over every size of `f32`. `ECS_MATH_STEP=1` tries every value, in a release build.

use ecs::math;

const SPECIAL: [f32; 14] = [
    0.0,
    1e-45,
    f32::MIN_POSITIVE,
    0.5,
    1.0,
    2.0,
    2.5,
    3.0,
    8_388_609.0,
    16_777_216.0,
    2_147_483_648.0,
    f32::MAX,
    f32::INFINITY,
    f32::NAN,
];

fn special() -> impl Iterator<Item = f32> + Clone {
    SPECIAL.into_iter().flat_map(|x| [x, -x])
}

fn domain() -> impl Iterator<Item = f32> {
    let step = std::env::var("ECS_MATH_STEP").map_or(20_011, |step| step.parse().unwrap());
    (0..=u32::MAX).step_by(step).map(f32::from_bits).chain(special())
}

/// Every special value with every other, and each value of the domain with one that `partner` draws.
fn pairs(partner: fn(f32, &mut fastrand::Rng) -> f32) -> impl Iterator<Item = (f32, f32)> {
    let mut rng = fastrand::Rng::with_seed(1);
    let drawn = domain().flat_map(move |x| [(x, partner(x, &mut rng)), (x, f32::from_bits(rng.u32(..)))]);
    special().flat_map(|x| special().map(move |y| (x, y))).chain(drawn)
}

/// How far a result is from the truth. A NaN, an infinity or a sign that differs is infinitely far.
fn ulps(result: f32, truth: f64) -> f64 {
    let rounded = truth as f32;
    if result.to_bits() == rounded.to_bits() && !rounded.is_finite() || (result.is_nan() && truth.is_nan()) {
        return 0.0;
    }
    let size = rounded.abs().min(f32::MAX.next_down());
    let distance =
        (f64::from(result).clamp(-2_f64.powi(128), 2_f64.powi(128)) - truth).abs() / f64::from(size.next_up() - size);
    if distance.is_nan() || result.is_sign_negative() != truth.is_sign_negative() { f64::INFINITY } else { distance }
}

#[track_caller]
fn assert_within<T: std::fmt::Debug + Copy>(bound: f64, inputs: impl Iterator<Item = T>, error: impl Fn(T) -> f64) {
    let (worst, input) = inputs.map(|input| (error(input), input)).max_by(|a, b| a.0.total_cmp(&b.0)).unwrap();
    assert!(worst <= bound, "the error is {worst} at {input:?}");
}

#[test]
fn sin_and_cos() {
    assert_within(1.2e-7, domain().filter(|x| x.is_finite()), |x| {
        let ((sin, cos), truth) = (math::sin_cos(x), f64::from(x).sin_cos());
        assert!(sin.abs() <= 1.0 && cos.abs() <= 1.0 && (sin, cos) == (math::sin(x), math::cos(x)), "{x}");
        (f64::from(sin) - truth.0).abs().max((f64::from(cos) - truth.1).abs()) - 6e-16 * f64::from(x.abs())
    });
    assert!(domain().filter(|x| !x.is_finite()).all(|x| math::sin(x).is_nan() && math::cos(x).is_nan()));
    assert_eq!((math::sin(-0.0).to_bits(), math::cos(0.0)), ((-0.0_f32).to_bits(), 1.0));
}

#[test]
fn atan2() {
    let inputs = pairs(|y, rng| y * (rng.f32() * 8.0 - 4.0));
    assert_within(3.0, inputs, |(y, x)| ulps(math::atan2(y, x), f64::from(y).atan2(x.into())));
}

#[test]
fn exp() {
    assert_within(1.1, domain(), |x| ulps(math::exp(x), f64::from(x).exp()));
}

#[test]
fn ln() {
    assert_within(1.0, domain(), |x| ulps(math::ln(x), f64::from(x).ln()));
}

#[test]
fn powf() {
    // Exponents whose results spread over the whole range, and whole ones for a negative base.
    let inputs = pairs(|x, rng| if x < 0.0 { rng.i32(-9..9) as f32 } else { (rng.f32() * 290.0 - 155.0) / x.log2() });
    assert_within(1.5, inputs, |(x, y)| ulps(math::powf(x, y), f64::from(quiet(x)).powf(quiet(y).into())));
}

/// The C library treats a signalling NaN apart.
fn quiet(x: f32) -> f32 {
    if x.is_nan() { f32::NAN } else { x }
}

#[test]
fn wrap() {
    for (x, length) in pairs(|x, rng| x / 2_f32.powf(rng.f32() * 34.0 - 4.0)) {
        let (wrapped, truth) = (math::wrap(x, length), x.rem_euclid(length));
        if truth.is_nan() || length.is_infinite() {
            assert!(wrapped.is_nan(), "{x} {length}");
        } else {
            assert!(wrapped.is_sign_positive() && wrapped < length.abs(), "{x} {length}");
            let is_exact = wrapped == if truth == length.abs() { 0.0 } else { truth };
            assert!(is_exact || f64::from(x / length).abs() >= 2_f64.powi(28), "{x} {length}");
        }
    }
}

#[test]
fn floor_to_i32() {
    domain().for_each(|x| assert_eq!(math::floor_to_i32(x), x.floor() as i32, "{x}"));
}
