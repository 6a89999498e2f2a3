//! Errors in a designer's terms, and skipping bad rows.

use crate::rig::*;
use ecs::prelude::*;
use ecs_script::*;

#[test]
fn a_missing_name_is_explained() {
    let header = format!("{MOVES}, state: {{ heat: 0 }}, params: {{ speed: 1 }}");
    let cases = [
        ("q.write.Velocity2D.x[i] = 1", "`Velocity2D` is in `read`; use `q.read.Velocity2D`, or move it to `write`"),
        ("const p = q.read.Position2D; px[i] = p.x[i]", "`Position2D` is in `write`; use `q.write.Position2D`"),
        ("px[i] = q.read.Velocity.x[i]", "not in the header's `query.read`; did you mean `Velocity2D`?"),
        ("px[i] = q.read.Velocity2D.z[i]", "`q.read.Velocity2D`: unknown field `z`; expected one of: x, y"),
        ("q.state.haet[i] = 1", "`haet` is not in the header's `state`; did you mean `heat`?"),
        ("px[i] = ctx.params.sped * 2", "`sped` is not in the header's `params`; did you mean `speed`?"),
        ("px[i] = ctx.shared.score + 1", "`ctx.shared.score` has not been set yet"),
        ("ctx.spwan('a')", "did you mean `spawn`?"),
        ("px[i] = gravty * 2", "gravty"),
    ];
    for (lang, (body, expected)) in LANGS.into_iter().flat_map(|lang| cases.map(|case| (lang, case))) {
        let mut rig = Rig::new();
        rig.each(lang, "main", &header, body);
        rig.spawn(&file(lang), 1);
        let error = rig.fail();
        assert_mentions(&error, expected);
        assert_eq!(error.line(), Some(BODY_LINE), "{error}");
    }
}

#[test]
fn an_entity_goes_by_its_name() {
    for lang in LANGS {
        let mut rig = Rig::new();
        let entities = rig.install(lang, &for_each(lang, MOVES, "px[i] = 0 / 0"), 2);
        rig.world.insert(entities[0], Name::new("Scout")).unwrap();
        rig.world.insert(entities[1], Name::new("Rock")).unwrap();
        rig.world.remove::<Velocity2D>(entities[1]);
        assert_mentions(rig.fail(), "(f32, entity \"Scout\")");
        assert_mentions(&rig.printed()[0], "such as \"Rock\"");
    }
}

#[test]
fn a_trace_leads_through_helpers_even_if_they_were_inlined() {
    let lua = "local function inner(n) return n.x.y end\nlocal function outer(n) return inner(n) + 1 end\n";
    let js = "function inner(n) { return n.x.y; }\nfunction outer(n) { return inner(n) + 1; }\n";
    for lang in LANGS {
        let mut rig = Rig::new();
        rig.install(lang, &(pick(lang, lua, js).to_owned() + &for_each(lang, MOVES, "px[i] = outer({})")), 1);
        let expected = [
            format!("    in `inner`, called from main.{lang}:2"),
            format!("    in `outer`, called from main.{lang}:6"),
        ];
        for error in [rig.fail(), rig.fail()] {
            assert_eq!(error.line(), Some(1));
            assert_eq!(Vec::from_iter(error.to_string().lines().skip(1)), expected);
        }
    }
}

#[test]
fn what_luau_lacks_is_named() {
    for (body, expected) in [
        ("for i = 1, 2 do goto continue ::continue:: end", "use `continue`"),
        ("for i = 1, 2 do if i > 1 then goto skip end\n::skip:: end", "use `continue`"),
        ("local mask = 6 & 3", "use `bit32`"),
        ("local limit <const> = 3", "no `<const>`"),
    ] {
        let mut rig = Rig::new();
        rig.install(Lang::Lua, &script(Lang::Lua, MOVES, body), 1);
        assert_mentions(rig.fail(), expected);
    }
}

#[test]
fn with_skip_bad_rows_only_those_rows_stay_as_they_were() {
    let header = format!("{MOVES}, state: {{ runs: 0 }}, skip_bad_rows: true");
    let cases = [
        (Lang::Lua, "px[i] += 2 / (v % 2048)"),
        (Lang::Lua, "px[i] = if v % 2048 == 0 then nil else px[i] + 2 / v"),
        (Lang::Js, "px[i] += 2 / (v % 2048)"),
    ];
    for ((lang, body), workers) in cases.into_iter().flat_map(|case| [(case, 0), (case, 2)]) {
        let mut rig = Rig::with(|builder| builder.workers(workers));
        let body = format!(r#"const v = q.read.Velocity2D.x[i]; q.state.runs[i] += 1; {body}; ctx.add("sum", v / v)"#);
        rig.each(lang, "main", &header, &body);
        let entities = rig.spawn(&file(lang), POOL_CHUNK_SIZE + 1);
        for error in [rig.fail(), rig.fail()] {
            assert_eq!((error.kind(), error.line()), (ErrorKind::BadValue, Some(BODY_LINE)));
            assert_mentions(error, &format!("entity {}); 2 rows are skipped", entities[0]));
        }
        let some = [0, 1, POOL_CHUNK_SIZE].map(|nth| entities[nth]);
        assert_eq!(rig.xs(&some), [0.0, 4.0, 0.0]);
        assert_eq!(some.map(|entity| rig.state(entity, "runs")), [0.0, 2.0, 0.0].map(Some));
        assert_eq!(rig.shared("sum"), Some(2.0 * POOL_CHUNK_SIZE as f64));
    }
}
