//! Headers, files and set-up: what is refused, and how it is explained.

use crate::rig::*;
use ecs_script::{BatchScript, Drag2D, ErrorKind, Lang, ScriptError, Scripts, Transform, Velocity2D};
use std::time::Duration;

#[track_caller]
fn load_error(lang: Lang, text: impl AsRef<[u8]>) -> ScriptError {
    let mut rig = Rig::with(|builder| builder.time_budget(Duration::from_millis(250)).expose::<Transform>("Transform"));
    rig.write(&file(lang), text);
    rig.spawn(&file(lang), 2);
    let error = rig.fail();
    assert_eq!((error.kind(), error.path()), (ErrorKind::Load, &*file(lang)));
    // It is reported once.
    rig.tick(2);
    error
}

fn names(range: std::ops::Range<usize>) -> String {
    Vec::from_iter(range.map(|index| format!("'C{index}'"))).join(", ")
}

#[test]
fn a_wrong_header_is_explained() {
    let too_many = format!("query: {{ read: [{}], read_optional: [{}] }}", names(0..7), names(7..13));
    let too_much_state = format!("state: {{ {} }}", String::from_iter((0..70).map(|index| format!("f{index}: 0, "))));
    let cases = [
        (&*too_many, "more than 12 components (MAX_BATCH_COLUMNS)"),
        (&too_much_state, "more than 64 fields"),
        ("query: { read: ['Velocity2d'] }", "unknown component `Velocity2d`; did you mean `Velocity2D`?"),
        ("query: { read: ['Mass'] }", "expected one of: Position2D, Velocity2D"),
        ("query: { read: ['Drag2D', 'Drag2D'] }", "`Drag2D` twice"),
        ("query: { read: ['Drag2D'], write: ['Drag2D'] }", "`Drag2D` twice"),
        ("query: { write: ['Transform', 'Position2D'] }", "the same component"),
        ("query: { writes: [] }", "unknown query key `writes`; did you mean `write`?"),
        ("tickRate: 2", "unknown header key `tickRate`; did you mean `tick_rate`?"),
        ("query: { read: 'Drag2D' }", "`system.query.read` must be a list"),
        ("query: { read: [7] }", "but is 7"),
        ("tick_rate: 0", "`system.tick_rate` must be a whole number"),
        ("tick_rate: 1.5", "but is 1.5"),
        ("whole_batch: 1", "true or false"),
        ("state: { awake: true }", "`system.state.awake` must be a number"),
        ("state: ['heat']", "`system.state` must be a set of named fields"),
        ("mode: 'fast'", "`system.mode`"),
    ];
    for lang in LANGS {
        for (header, expected) in cases {
            assert_mentions(load_error(lang, script(lang, header, "")), expected);
        }
    }
}

#[test]
fn twelve_components_are_allowed() {
    for lang in LANGS {
        let mut rig = Rig::with(|builder| {
            (0..11).fold(builder, |builder, index| builder.expose::<Velocity2D>(&format!("C{index}")))
        });
        let header = format!("query: {{ read: [{}], write: ['Position2D'] }}", names(0..11));
        let entities = rig.install(lang, &for_each(lang, &header, "px[i] = q.read.C10.x[i]"), 2);
        rig.tick(1);
        assert_eq!(rig.xs(&entities), [0.0, 1.0]);
    }
}

#[test]
fn a_missing_header_or_update_is_named() {
    assert_mentions(load_error(Lang::Lua, "function update() end"), "no header");
    assert_mentions(load_error(Lang::Js, "function update() {}"), "no header");
    assert_mentions(load_error(Lang::Lua, "system = {}; local function update() end"), "a global `function update");
    assert_mentions(load_error(Lang::Js, "const system = {}, update = 3;"), "no `update`");
    assert_mentions(load_error(Lang::Js, "const system = {}; async function update() {}"), "neither async");
}

#[test]
fn a_syntax_error_has_its_line() {
    for lang in LANGS {
        let error = load_error(lang, script(lang, MOVES, "px = = 1"));
        assert_eq!(error.line(), Some(BODY_LINE));
        assert_mentions(error.message().to_lowercase(), "syntax");
    }
}

#[test]
fn the_top_level_is_under_the_time_budget() {
    assert_mentions(load_error(Lang::Lua, "\nwhile true do end"), "main.lua:2: stopped: over the time budget");
    assert_mentions(
        load_error(Lang::Js, "function update() {}\nconst system = { get query() { for (;;) {} } };"),
        "time budget",
    );
}

#[test]
fn files_that_are_no_scripts_are_refused() {
    for lang in LANGS {
        assert_mentions(load_error(lang, b"\xff\xfes\0y\0s\0"), "UTF-8");
        assert_mentions(load_error(lang, " ".repeat((1 << 20) + 1)), "1 MiB");
        assert_mentions(load_error(lang, script(lang, MOVES, "") + "\0"), ":6: the script holds a NUL");
        assert_mentions(load_error(lang, ""), "no header");
    }
}

#[test]
fn files_load_as_editors_save_them() {
    for lang in LANGS {
        let mut rig = Rig::new();
        let path = format!("größe 1/Züge.{}", lang.to_string().to_uppercase());
        let text = script(lang, MOVES, "px[1] = 5\nnowhere()").replace('\n', "\r\n");
        rig.write(&path, format!("\u{feff}{text}"));
        rig.spawn(&path, 2);
        let error = rig.fail();
        assert_eq!((error.kind(), error.path(), error.line()), (ErrorKind::Runtime, &*path, Some(BODY_LINE + 1)));
    }
}

#[test]
fn the_language_follows_the_extension_unless_it_is_given() {
    let lang_of = |path: &str| BatchScript::new(path).lang();
    assert_eq!(
        ["a.lua", "a.luau", "a.js", "a.txt", "lua"].map(lang_of),
        [Lang::Lua, Lang::Lua, Lang::Js, Lang::Js, Lang::Js]
    );

    let mut rig = Rig::new();
    rig.write("mover.txt", for_each(Lang::Lua, MOVES, "px[i] = 1"));
    let entities = rig.spawn("mover.txt", 1);
    rig.world.insert(entities[0], BatchScript::new("mover.txt").with_lang(Lang::Lua)).unwrap();
    rig.tick(1);
    assert_eq!(rig.xs(&entities), [1.0]);
}

#[test]
fn a_wrong_set_up_is_explained() {
    let refusal = |builder: ecs_script::ScriptsBuilder| builder.build().expect_err("the set-up is wrong");
    assert_mentions(refusal(Scripts::builder("no/such/folder")), "no/such/folder");
    assert_mentions(
        refusal(Scripts::builder(".").expose::<Drag2D>("A").expose::<Velocity2D>("A")),
        "`A` is exposed twice",
    );
    assert_mentions(refusal(Scripts::builder(".").workers(100_000)), "limit of 256");
}
