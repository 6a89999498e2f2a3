//! The functions of `math` and `Math`.

use crate::rig::*;
use ecs_script::*;

/// The value of each expression in `update`, after a top level.
fn values(lang: Lang, top_level: &str, expressions: &[impl AsRef<str>]) -> Vec<f64> {
    let mut rig = Rig::new();
    let adds = (0..).zip(expressions).map(|(nth, it)| format!("ctx.add('{nth}', {});", it.as_ref()));
    rig.install(lang, &(script(lang, "", &spelled(lang, &String::from_iter(adds))) + top_level), 1);
    rig.tick(1);
    (0..expressions.len()).map(|nth| rig.shared(&nth.to_string()).unwrap()).collect()
}

#[test]
fn lua_atan_takes_its_second_argument() {
    let quarter = std::f64::consts::FRAC_PI_4;
    assert_eq!(values(Lang::Lua, "", &["math.atan(1, -1)", "math.atan(1)"]), [3.0 * quarter, quarter]);
}

#[test]
fn lua_random_takes_any_whole_bounds_and_no_fraction() {
    let drawn = values(Lang::Lua, "", &["math.random(0, 2^32)"; 20]);
    assert!(drawn.iter().all(|draw| draw.fract() == 0.0 && (0.0..=4294967296.0).contains(draw)));
    assert!(drawn.iter().any(|draw| *draw > 2147483648.0) && drawn.iter().any(|draw| *draw < 2147483648.0));
    assert_eq!(values(Lang::Lua, "", &["math.random(-2^40, -2^40)"]), [-1099511627776.0]);
    for (call, expected) in [
        ("math.random(-0.5, 0.5)", "math.random()"),
        ("math.random(2.5)", "whole"),
        ("math.random(3, 2)", "empty"),
        ("math.random(0, 2^60)", "too large"),
        ("math.sin(speed)", "`speed` is not defined"),
    ] {
        let mut rig = Rig::new();
        rig.install(Lang::Lua, &script(Lang::Lua, "", call), 1);
        let error = rig.fail();
        assert_mentions(&error, expected);
        assert_eq!(error.line(), Some(BODY_LINE));
    }
}

#[test]
fn a_lua_seed_at_the_top_level_decides_the_numbers() {
    let [one, again, two, half] = ["1", "1", "2", "1.5"]
        .map(|seed| values(Lang::Lua, &format!("math.randomseed({seed})"), &["math.random()"])[0]);
    assert!(one == again && one != two && one != half);
}

#[test]
fn both_languages_have_the_bits_of_the_libm_crate() {
    type Unary = fn(f64) -> f64;
    let unary: [(&str, Unary); 12] = [
        ("sin", libm::sin),
        ("cos", libm::cos),
        ("tan", libm::tan),
        ("asin", libm::asin),
        ("acos", libm::acos),
        ("atan", libm::atan),
        ("sinh", libm::sinh),
        ("cosh", libm::cosh),
        ("tanh", libm::tanh),
        ("exp", libm::exp),
        ("log", libm::log),
        ("log10", libm::log10),
    ];
    let mut rng = fastrand::Rng::with_seed(13);
    let mut cases = Vec::new();
    for _ in 0..60 {
        let (x, y) = (rng.f64(), rng.f64() * 20.0);
        cases.extend(unary.map(|(name, function)| (format!("Math.{name}({x})"), function(x))));
        cases.push((format!("Math.pow({x}, {y})"), libm::pow(x, y)));
        cases.push((format!("Math.atan2({x}, -{y})"), libm::atan2(x, -y)));
    }
    let (calls, expected): (Vec<_>, Vec<_>) = cases.into_iter().unzip();
    for lang in LANGS {
        let found = values(lang, "", &calls);
        let wrong = Vec::from_iter((0..calls.len()).filter(|&at| found[at] != expected[at]).map(|at| &calls[at]));
        assert!(wrong.is_empty(), "{lang}: {wrong:?}");
    }
}

#[test]
fn the_special_cases_of_each_language_stay() {
    let lua = ["math.log(8, 2)", "math.log(1000, 10)", "math.cos('0')", "vector.angle(vector.one, vector.one)"];
    assert_eq!(values(Lang::Lua, "", &lua), [3.0, 3.0, 1.0, 0.0]);
    let js = ["Math.hypot(2, -3, 6)", "Math.hypot()", "+isNaN(Math.pow(1, Infinity))", "Math.cbrt('27')"];
    assert_eq!(values(Lang::Js, "", &js), [7.0, 0.0, 1.0, 3.0]);
}
