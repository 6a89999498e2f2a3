//! A store that does not fit its column is an error, on any frame and in a crowd of any size.

use crate::rig::*;
use ecs_script::*;

const WRITES: &str = r#"query: { write: ["Unit"] }, state: { foe: 0 }"#;

/// Runs `store` for the last of `count` entities on frame 2, with `u` for the columns of `Unit`.
fn game(lang: Lang, header: &str, count: usize, store: &str) -> (Rig, ecs::Entity) {
    let mut rig = Rig::new();
    let lua = format!("local u, i = q.write.Unit, q.count; if ctx.frame == 2 then\n{store}\nend");
    let js = format!("const u = q.write.Unit, i = q.count - 1; if (ctx.frame === 2) {{\n{store}\n}}");
    rig.write(&file(lang), script(lang, header, &pick(lang, lua, js)));
    let scene = r#"{ "types": { "Unit": { "hp": "i32", "ammo": "u8", "heat": 0, "on": false, "foe": "entity" } },
        "entities": [{ "count": COUNT, "components": { "Unit": { "hp": 50 }, "batch_script": ["main.LANG"] } }] }"#;
    let last = *rig.load(lang, &scene.replace("COUNT", &count.to_string())).last().unwrap();
    rig.tick(1);
    (rig, last)
}

#[track_caller]
fn assert_refused(lang: Lang, header: &str, count: usize, store: &str, expected: &str) {
    let (mut rig, entity) = game(lang, header, count, store);
    let errors = rig.try_tick();
    let [error] = &errors[..] else { panic!("{store}, {count} entities: {errors:?}") };
    assert_eq!((error.kind(), error.line()), (ErrorKind::BadValue, Some(BODY_LINE + 1)), "{store}: {error}");
    assert_mentions(error, expected);
    assert_eq!(["hp", "ammo", "heat"].map(|field| rig.number(entity, "Unit", field)), [50.0, 0.0, 0.0].map(Some));
}

#[test]
fn a_fraction_an_overflow_or_a_non_number_in_an_integer() {
    for (lang, count) in LANGS.into_iter().flat_map(|lang| [(lang, 2), (lang, 1000)]) {
        for (store, expected) in [
            ("u.hp[i] += 30 * ctx.dt", "57.5"),
            ("u.hp[i] -= ctx.dt", "floor"),
            ("u.ammo[i] -= 1", "-1"),
            ("u.hp[i] = 2147483648", "2147483648"),
            (pick(lang, "u.hp[i] = 0 / 0", "u.hp[i] -= undefined"), "NaN"),
            (pick(lang, "u.hp[i] = nil", "u.hp[i] = null"), pick(lang, "nil", "null")),
            ("u.hp[i] = 'fire'", "a string"),
            ("u.on[i] = 'yes'", "a string"),
            ("u.on[i] = 256", "q.write.Unit.on"),
        ] {
            assert_refused(lang, WRITES, count, store, expected);
        }
    }
}

#[test]
fn javascript_methods_and_floats_are_checked_too() {
    for store in ["u.ammo.fill(256)", "u.hp.set([0.5], i)", "u.hp.subarray(i)[0] = null"] {
        assert_refused(Lang::Js, WRITES, 1000, store, "q.write.Unit");
    }
    for store in ["u.heat[i] = null", "u.heat[i] = '12'", "q.state.foe[i] = []", "u.foe[i] = null"] {
        assert_refused(Lang::Js, WRITES, 3, store, "[2]");
    }
}

#[test]
fn a_guarded_column_acts_as_its_typed_array() {
    let body = "const { hp, heat } = u; hp.set([7, 3]); hp.sort(); heat.fill(0.1); heat.subarray(1)[0] += 1;
        console.log(heat instanceof Float32Array, heat[0] === Math.fround(0.1), hp.length, hp.byteLength, [...hp],
            hp.map((n) => n * 2), new Float64Array(hp), Math.round(heat[1]), JSON.stringify(hp))";
    let (mut rig, _) = game(Lang::Js, WRITES, 2, body);
    rig.tick(1);
    assert_eq!(rig.printed(), [r#"true true 2 8 3,7 6,14 3,7 1 {"0":3,"1":7}"#]);
}

#[test]
fn in_a_javascript_crowd_the_first_call_shows_what_a_float_converts() {
    let mut rig = Rig::new();
    rig.install(Lang::Js, &for_each(Lang::Js, MOVES, "px[i] = null"), 1000);
    rig.tick(1);
    assert_mentions(&rig.printed()[0], "stores null in q.write.Position2D.x[0]");
}

#[test]
fn a_lua_buffer_is_checked_too() {
    let header = format!("{WRITES}, mode: 'buffer'");
    for (store, expected) in [
        ("buffer.writeu8(u.ammo, 1, 256)", "256"),
        ("buffer.writei32(u.hp, 4, 0.5)", "0.5"),
        ("buffer.writef32(u.heat, 4, buffer.readf64(q.entity, 0))", "id"),
    ] {
        assert_refused(Lang::Lua, &header, 2, store, expected);
    }
}

#[test]
fn an_id_in_an_f32() {
    for (lang, count) in LANGS.into_iter().flat_map(|lang| [(lang, 2), (lang, 1000)]) {
        for store in ["q.state.foe[i] = q.entity[i]", "u.heat[i] = q.entity[i]"] {
            assert_refused(lang, WRITES, count, store, "an entity's id");
        }
    }
}

#[test]
fn an_effect_bends_no_value_either() {
    for lang in LANGS {
        for (fields, expected) in [("hp: 0.5", "whole number"), ("heat: q.entity[i]", "id")] {
            let insert = spelled(lang, &format!(r#"ctx.insert(q.entity[i], "Unit", {{ {fields} }})"#));
            assert_mentions(game(lang, WRITES, 1, &insert).0.fail(), expected);
        }
    }
}

#[test]
fn what_fits_is_stored() {
    for (lang, count) in LANGS.into_iter().flat_map(|lang| [(lang, 2), (lang, 1000)]) {
        let store =
            "u.hp[i] = -2147483648; u.ammo[i] = 255; u.heat[i] = 8589934592; u.on[i] = true; q.state.foe[i] = 1e10 + 1";
        let (mut rig, entity) = game(lang, WRITES, count, store);
        rig.tick(1);
        let stored = ["hp", "ammo", "heat"].map(|field| rig.number(entity, "Unit", field).unwrap());
        assert_eq!((stored, rig.state(entity, "foe")), ([-2147483648.0, 255.0, 8589934592.0], Some(1e10)));
        assert_eq!(rig.printed(), [""; 0]);
    }
}

#[test]
fn with_skip_bad_rows_a_misfit_costs_only_its_row() {
    for lang in LANGS {
        let store = "u.hp[i] = 0.5; u.ammo[i] = 9; u.ammo[i - 1] = 9";
        let (mut rig, last) = game(lang, &format!("{WRITES}, skip_bad_rows: true"), 2, store);
        assert_mentions(rig.fail(), "only that is skipped");
        let first = rig.world.query::<ecs::Entity>().iter().next().unwrap();
        assert_eq!([first, last].map(|entity| rig.number(entity, "Unit", "ammo")), [Some(9.0), Some(0.0)]);
    }
}
