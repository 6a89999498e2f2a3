//! Checks that a script's mistakes are errors also in a program that aborts on a panic, which `cargo test` cannot
//! build. Luau throws C++ exceptions, and such a program ends when one crosses a Rust frame.
//!
//! `cargo run -p ecs-script --example panic_abort --config 'profile.dev.panic="abort"'`

use ecs::prelude::*;
use ecs_script::{BatchScript, ErrorKind, Scripts, Transform, run_scripts};
use std::time::Duration;

const LUA: &[(&str, ErrorKind)] = &[
    ("while true do end", ErrorKind::Timeout),
    ("while true do pcall(function() while true do local _ = {} end end) end", ErrorKind::Timeout),
    ("coroutine.wrap(function() while true do end end)()", ErrorKind::Timeout),
    ("table.sort({ 1, 2, 3 }, function() while true do end end)", ErrorKind::Timeout),
    ("string.find(string.rep('a', 1e4), 'a*a*a*a*a*b')", ErrorKind::Timeout),
    ("all.nearest(nil, 0)", ErrorKind::Runtime),
    ("all.row(5)", ErrorKind::Runtime),
    ("math.sin({})", ErrorKind::Runtime),
    ("ctx.spawn('nothing')", ErrorKind::Runtime),
    ("ctx.shared.score = 1", ErrorKind::Runtime),
    ("local function f() return 1 + f() end f()", ErrorKind::Memory),
    ("local hoard = table.create(5e4) for i = 1, 5e4 do hoard[i] = all.within(0, 0, 1) end", ErrorKind::Memory),
    ("fill_memory(function() ctx.spawn(name) end)", ErrorKind::Memory),
    ("fill_memory(function() all.row(5) end)", ErrorKind::Memory),
    ("fill_memory(function() print(name) end)", ErrorKind::Memory),
];

const LUA_TOP_LEVELS: &[&str] =
    &["while true do end", "require('missing')", "coroutine.wrap(require)('main')", "fill_memory(require, 'module')"];

/// `fill_memory` calls a function while there is no memory left.
const LUA_PRELUDE: &str = "system = { others = { all = { read = { 'Position2D' } } } }
    local name, hoard = string.rep('x', 900), nil
    local function fill_memory(action, argument)
        pcall(function() while true do hoard = { hoard } end end)
        pcall(action, argument)
        while true do hoard = { hoard } end
    end";

const JS: &[(&str, ErrorKind)] = &[
    ("for (;;) {}", ErrorKind::Timeout),
    ("all.nearest(null, 0)", ErrorKind::Runtime),
    ("for (;;) globalThis.hoard = [globalThis.hoard, all.within(0, 0, 1)];", ErrorKind::Memory),
];

fn expect(kind: ErrorKind, path: &str, text: &str) -> Result<(), Box<dyn std::error::Error>> {
    let root = tempfile::tempdir()?;
    std::fs::write(root.path().join(path), text)?;
    std::fs::write(root.path().join("module.lua"), "return { 1, 2, 3 }")?;
    let is_endless = kind == ErrorKind::Timeout || text.ends_with("while true do end");
    let time = Duration::from_millis(if is_endless { 100 } else { 60_000 });
    let mut world = World::new();
    world.insert_resource(Scripts::builder(root.path()).time_budget(time).memory_budget(1 << 20).build()?);
    world.spawn_batch((0..100).map(|_| (Transform::default(), BatchScript::new(path))));
    Schedule::builder().add(run_scripts).build()?.tick(&mut world, Duration::ZERO)?;
    let errors = world.resource_mut::<Scripts>().take_errors();
    assert!(errors.len() == 1 && errors[0].kind() == kind, "{text}\n{errors:?}");
    Ok(())
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    if !cfg!(panic = "abort") {
        return Err(r#"this checks nothing without --config 'profile.dev.panic="abort"'"#.into());
    }
    for (mistake, kind) in LUA {
        let update = format!("function update(ctx) local all = ctx.others.all {mistake} end");
        expect(*kind, "main.lua", &format!("{LUA_PRELUDE}\n{update}"))?;
    }
    for mistake in LUA_TOP_LEVELS {
        expect(ErrorKind::Load, "main.lua", &format!("{LUA_PRELUDE}\n{mistake}"))?;
    }
    for (mistake, kind) in JS {
        let header = "const system = { others: { all: { read: ['Position2D'] } } };";
        expect(*kind, "main.js", &format!("{header} function update({{ others: {{ all }} }}) {{ {mistake} }}"))?;
    }
    println!("each of {} mistakes was a script error", LUA.len() + LUA_TOP_LEVELS.len() + JS.len());
    Ok(())
}
