//! A script that misbehaves is stopped, is reported with its line, writes nothing, and harms no other.

use crate::rig::*;
use ecs_script::{ErrorKind, Lang, ScriptError, Transform};
use std::time::Duration;

/// Runs `misdeed` on frame 2 of 3, between writes, beside a healthy script.
#[track_caller]
fn contained(lang: Lang, kind: ErrorKind, misdeed: &str) -> ScriptError {
    let time = Duration::from_millis(if kind == ErrorKind::Timeout { 250 } else { 60_000 });
    let memory = if kind == ErrorKind::Memory { 2 << 20 } else { 64 << 20 };
    let mut rig = Rig::with(|builder| builder.time_budget(time).memory_budget(memory));
    let lua = format!("px[1] += 1; q.state.runs[1] += 1; if ctx.frame == 2 then\n{misdeed}\nend");
    let js = format!("px[0] += 1; q.state.runs[0] += 1; if (ctx.frame === 2) {{\n{misdeed}\n}}");
    let culprits =
        rig.install(lang, &script(lang, &format!("{MOVES}, state: {{ runs: 0 }}"), &pick(lang, lua, js)), 20);
    rig.write(&format!("healthy.{lang}"), for_each(lang, MOVES, "px[i] += 1"));
    let healthy = rig.spawn(&format!("healthy.{lang}"), 1);

    rig.tick(1);
    let error = rig.fail();
    assert_eq!(
        (error.kind(), error.path(), error.line()),
        (kind, &*file(lang), Some(BODY_LINE + 1)),
        "{misdeed}: {error}"
    );
    assert_eq!((rig.xs(&culprits)[0], rig.state(culprits[0], "runs")), (1.0, Some(1.0)));
    rig.tick(1);
    assert_eq!((rig.xs(&culprits)[0], rig.xs(&healthy)[0]), (2.0, 3.0));
    error
}

#[test]
fn throwing() {
    assert_eq!(contained(Lang::Lua, ErrorKind::Runtime, "error('boom')").to_string(), "main.lua:5: boom");
    assert_eq!(
        contained(Lang::Js, ErrorKind::Runtime, "throw new Error('boom')").to_string(),
        "main.js:5: Error: boom"
    );
}

#[test]
fn throwing_what_is_no_error() {
    assert_mentions(contained(Lang::Lua, ErrorKind::Runtime, "error({ message = 'boom' })"), "boom");
    assert_mentions(contained(Lang::Lua, ErrorKind::Runtime, "coroutine.yield()"), "yield");
    assert_mentions(contained(Lang::Js, ErrorKind::Runtime, "throw 'boom'"), "boom");
    assert_mentions(contained(Lang::Js, ErrorKind::Runtime, "throw null"), "null");
}

#[test]
fn a_throw_that_cannot_be_described_keeps_its_line_every_frame() {
    let mut rig = Rig::new();
    rig.install(Lang::Js, &script(Lang::Js, MOVES, "const cycle = {}; cycle.next = cycle; throw cycle;"), 1);
    assert_eq!([rig.fail().line(), rig.fail().line()], [Some(BODY_LINE); 2]);
}

#[test]
fn replacing_a_column() {
    for lang in LANGS {
        for misdeed in ["q.write.Position2D.x = q.read.Velocity2D.x", "q.write.Position2D = {}", "q.state.runs = 5"] {
            assert_mentions(contained(lang, ErrorKind::Runtime, misdeed), "store into its elements");
        }
    }
}

#[test]
fn looping_for_ever() {
    assert_mentions(contained(Lang::Lua, ErrorKind::Timeout, "while true do end"), "250ms");
    assert_mentions(contained(Lang::Js, ErrorKind::Timeout, "while (true) {}"), "250ms");
    contained(Lang::Js, ErrorKind::Timeout, "let turns = 0; while (turns >= 0) turns++;");
}

#[test]
fn catching_the_interrupt() {
    contained(Lang::Lua, ErrorKind::Timeout, "while true do pcall(function() while true do end end) end");
    contained(
        Lang::Lua,
        ErrorKind::Timeout,
        "while true do coroutine.resume(coroutine.create(function() while true do end end)) end",
    );
    contained(Lang::Js, ErrorKind::Timeout, "for (;;) { try { for (;;) {} } finally { continue; } }");
    contained(Lang::Js, ErrorKind::Timeout, "for (;;) (async function* () { for (;;) {} })().next();");
}

#[test]
fn looping_inside_a_built_in() {
    contained(Lang::Lua, ErrorKind::Timeout, "string.find(string.rep('a', 1e4), 'a*a*a*a*a*b')");
    contained(Lang::Lua, ErrorKind::Runtime, "table.move({}, 1, 2 ^ 31 - 2, 1)");
    contained(Lang::Js, ErrorKind::Timeout, "/(a*)*b/.test('a'.repeat(50))");
    contained(Lang::Js, ErrorKind::Timeout, "for (;;) 10n ** 50000n;");
    contained(Lang::Js, ErrorKind::Runtime, "Array.prototype.reverse.call({ length: 2 ** 40 })");
}

#[test]
fn recursing() {
    assert_mentions(contained(Lang::Lua, ErrorKind::Runtime, "local function f() return 1 + f() end f()"), "stack");
    assert_mentions(
        contained(Lang::Lua, ErrorKind::Runtime, "local function f() string.gsub('a', 'a', f) end f()"),
        "stack",
    );
    assert_mentions(contained(Lang::Js, ErrorKind::Runtime, "const f = () => 1 + f(); f();"), "stack");
}

#[test]
fn eating_memory() {
    for misdeed in ["while true do hoard = { hoard } end", "buffer.create(2 ^ 30)"] {
        assert_mentions(contained(Lang::Lua, ErrorKind::Memory, misdeed), "2.0 MiB");
    }
    let caught = "let hoard; for (;;) { try { hoard = { hoard }; } catch {} }";
    for misdeed in ["for (;;) globalThis.hoard = [globalThis.hoard];", "new Float64Array(2 ** 27);", caught] {
        assert_mentions(contained(Lang::Js, ErrorKind::Memory, misdeed), "2.0 MiB");
    }
}

#[test]
fn detaching_a_buffer() {
    assert_mentions(contained(Lang::Js, ErrorKind::Runtime, "px.buffer.transfer();"), "detach");
    // Lua has nothing to detach. The nearest thing is to take a column's values away.
    assert_mentions(contained(Lang::Lua, ErrorKind::BadValue, "px[20] = nil"), "nil in q.write.Position2D.x[20]");
}

#[test]
fn storing_a_non_number() {
    for (value, described) in
        [("'12'", "a string"), ("{}", "a table"), ("true", "a boolean"), ("0 / 0", "NaN"), ("1e39", "too large")]
    {
        let error = contained(Lang::Lua, ErrorKind::BadValue, &format!("px[3] = {value}"));
        assert_mentions(&error, described);
        assert_mentions(&error, "q.write.Position2D.x[3]");
    }
    for misdeed in ["q.state.runs[2] = 'many';", "q.state.runs[2] = undefined;", "q.state.runs.fill(1 / 0, 2);"] {
        assert_mentions(contained(Lang::Js, ErrorKind::BadValue, misdeed), "q.state.runs[2]");
    }
}

#[test]
fn misusing_a_lua_buffer() {
    for (misdeed, expected) in
        [("buffer.writef32(px, 4, 0 / 0)", "x at byte 4"), ("buffer.writef32(px, 8, 1)", "out of bounds")]
    {
        let mut rig = Rig::new();
        let body = format!("buffer.writef32(px, 0, 1)\n{misdeed}");
        let entities = rig.install(Lang::Lua, &script(Lang::Lua, &format!("{MOVES}, mode: 'buffer'"), &body), 2);
        let error = rig.fail();
        assert_mentions(&error, expected);
        assert_eq!((error.line(), rig.xs(&entities)), (Some(BODY_LINE + 1), vec![0.0; 2]));
    }
}

#[test]
fn a_nan_that_was_there_before_is_not_the_scripts_fault() {
    for lang in LANGS {
        let mut rig = Rig::new();
        let entities = rig.install(lang, &for_each(lang, MOVES, "px[i] += 1"), 2);
        rig.world.insert(entities[0], Transform::from_xy(f32::NAN, f32::INFINITY)).unwrap();
        rig.tick(1);
        assert_eq!(rig.xs(&entities)[1], 1.0);
    }
}

#[test]
fn columns_and_garbage_do_not_count_against_the_memory_budget() {
    for lang in LANGS {
        let mut rig = Rig::with(|builder| builder.memory_budget(64 << 10));
        let litter = pick(lang, "junk = { i }; px[i] += 1", "globalThis.junk = [i]; px[i] += 1");
        let entities = rig.install(lang, &for_each(lang, MOVES, litter), 80_000);
        rig.tick(2);
        assert_eq!(rig.xs(&entities[..1]), [2.0]);
    }
}

#[test]
fn a_vm_that_ran_out_of_memory_while_loading_is_dropped_cleanly() {
    for lang in LANGS {
        let mut rig = Rig::with(|builder| builder.memory_budget(1 << 20));
        rig.install(
            lang,
            pick(lang, "while true do hoard = { hoard } end", "let hoard; for (;;) hoard = { hoard };"),
            1,
        );
        let error = rig.fail();
        assert_eq!((error.kind(), error.line()), (ErrorKind::Load, Some(1)));
        assert_mentions(error, "memory budget");
    }
}

#[test]
fn a_script_that_keeps_timing_out_is_suspended_until_it_is_reloaded() {
    for lang in LANGS {
        let mut rig = Rig::with(|builder| builder.time_budget(Duration::from_millis(200)).max_timeouts(2));
        let entities = rig.install(lang, &script(lang, MOVES, pick(lang, "while true do end", "for (;;) {}")), 1);
        assert!(!rig.fail().message().contains("reloaded"));
        assert_mentions(rig.fail(), "until it is reloaded");
        rig.tick(2);
        rig.write(&file(lang), for_each(lang, MOVES, "px[i] = 1"));
        rig.tick(1);
        assert_eq!(rig.xs(&entities), [1.0]);
    }
}

#[test]
fn throwing_in_an_async_function() {
    for misdeed in [
        "(async () => { throw new Error('boom'); })();",
        "(async () => { await 0; px[0] = 9; throw new Error('boom'); })();",
        "(async () => {})().then(() => { throw new Error('boom'); });",
        "(async function* () { throw new Error('boom'); })().next();",
        "(async () => { await 0; throw new Error('later'); })(); throw new Error('boom');",
    ] {
        assert_mentions(contained(Lang::Js, ErrorKind::Runtime, misdeed), "Error: boom");
    }

    let mut rig = Rig::new();
    rig.install(Lang::Js, &(script(Lang::Js, MOVES, "") + "(async () => { throw 'boom'; })();"), 1);
    let error = rig.fail();
    assert_eq!((error.kind(), error.message()), (ErrorKind::Load, "threw boom"));
}

#[test]
fn an_async_function_ends_within_its_call() {
    let mut rig = Rig::with(|builder| builder.time_budget(Duration::from_millis(250)));
    let body = "const fail = async () => { throw 1; };
        (async () => { try { await fail(); } catch { px[0] += 1; } while (ctx.frame === 2) await 0; })();";
    let entities = rig.install(Lang::Js, &script(Lang::Js, MOVES, body), 1);
    rig.tick(1);
    assert_eq!(rig.fail().kind(), ErrorKind::Timeout);
    rig.tick(1);
    assert_eq!(rig.xs(&entities), [2.0]);
}

#[test]
fn any_value_has_a_text() {
    for (value, text) in [
        ("{ id: 1n }", r#"{"id":1n}"#),
        ("(() => { const ring = { all: [1] }; ring.all.push(ring); return ring; })()", r#"{"all":[1,[circular]]}"#),
        ("{ get broken() { throw 1; } }", r#"{"broken":[unreadable]}"#),
        ("{ __proto__: null, a: 'b' }", r#"{"a":"b"}"#),
        (r"'a\ud83d'", "a\u{fffd}"),
        (r"new Error('a\ud83d')", "Error: a\u{fffd}"),
    ] {
        let mut rig = Rig::new();
        rig.install(Lang::Js, &script(Lang::Js, MOVES, &format!("const it = {value}; console.log(it); throw it;")), 1);
        assert_eq!(rig.fail().message().trim_start_matches("threw "), text);
        assert_eq!(rig.scripts().take_notices(), [format!("main.js: {text}")]);
    }
}

#[test]
fn a_script_that_keeps_most_of_its_budget_may_still_make_garbage() {
    let lua = "kept = {} for i = 1, 115 do kept[i] = buffer.create(100 * 1024) end";
    let js = "const kept = Array.from({ length: 115 }, () => new ArrayBuffer(100 * 1024));";
    for lang in LANGS {
        let mut rig = Rig::with(|builder| builder.memory_budget(14 << 20));
        let litter = pick(
            lang,
            "local ring = table.create(100, 1); ring[1] = ring",
            "const ring = Array(100).fill(1); ring[0] = ring;",
        );
        rig.install(lang, &(for_each(lang, MOVES, litter) + pick(lang, lua, js)), 10_000);
        rig.tick(3);
    }
}

/// A weak table loses its entry in a collection.
#[test]
fn a_lua_script_that_keeps_much_is_not_collected_on_every_call() {
    let mut rig = Rig::with(|builder| builder.memory_budget(16 << 20));
    let body = "if not weak[1] then px[1] += 1; weak[1] = {} end";
    let top_level = "kept, weak = buffer.create(11 * 2 ^ 20), setmetatable({}, { __mode = 'v' })";
    let entities = rig.install(Lang::Lua, &(script(Lang::Lua, MOVES, body) + top_level), 1);
    rig.tick(50);
    assert!(rig.xs(&entities)[0] <= 3.0, "{:?}", rig.xs(&entities));
}

#[test]
fn a_slow_hoarder_is_stopped_near_its_budget() {
    for lang in LANGS {
        let mut rig = Rig::with(|builder| builder.memory_budget(16 << 20));
        let lua = "hoard = { hoard, buffer.create(2 ^ 20) }";
        let js = "globalThis.hoard = [globalThis.hoard, new ArrayBuffer(2 ** 20)];";
        rig.install(lang, &script(lang, MOVES, pick(lang, lua, js)), 1);
        rig.tick(15);
        assert_eq!((0..4).find_map(|_| rig.try_tick().pop()).unwrap().kind(), ErrorKind::Memory);
    }
}
