//! The `ecs-script` command.

use crate::rig::*;
use ecs::Registry;
use ecs::prelude::*;
use ecs_script::{Lang, Transform};
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};

struct Outcome {
    status: i32,
    stdout: String,
    stderr: String,
}

/// The command, in the rig's folder.
fn command(rig: &Rig, arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_ecs-script"));
    command.current_dir(rig.root.path()).args(arguments.split(' '));
    command
}

fn finish(command: &mut Command) -> Outcome {
    let output = command.output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Outcome { status: output.status.code().unwrap(), stdout: text(output.stdout), stderr: text(output.stderr) }
}

#[track_caller]
fn expect(status: i32, rig: &Rig, arguments: &str) -> Outcome {
    let outcome = finish(&mut command(rig, arguments));
    assert_eq!(outcome.status, status, "{}", outcome.stderr);
    outcome
}

/// Writes `level/scene.json`, with an entity for each script, then one without.
fn write_level(rig: &Rig, scripts: &[(&str, String)]) {
    const BODY: &str = r#""transform": {}, "velocity": {"x": 2}"#;
    let mut entities = String::new();
    for (path, text) in scripts {
        rig.write(&format!("level/{path}"), text);
        entities += &format!(r#"{{"components": {{{BODY}, "batch_script": {{"path": "{path}"}}}}}},"#);
    }
    rig.write("level/scene.json", format!(r#"[{entities} {{"components": {{{BODY}}}}}]"#));
}

/// The x of each entity in the `out.json` that a run wrote.
fn written_xs(rig: &Rig) -> Vec<f32> {
    let (mut registry, mut world) = (Registry::new(), World::new());
    ecs_script::register(&mut registry);
    let entities = registry.load_scene_file(&mut world, rig.root.path().join("out.json")).unwrap();
    entities.iter().map(|&entity| world.get::<Transform>(entity).unwrap().position.x).collect()
}

#[test]
fn a_run_moves_scripted_and_native_entities_and_writes_what_it_is_asked_for() {
    let rig = Rig::new();
    let mover = |lang, gain| for_each(lang, MOVES, &format!("px[i] += q.read.Velocity2D.x[i] * ctx.dt * {gain}"));
    write_level(&rig, &[("ai/a.lua", mover(Lang::Lua, 10)), ("b.js", mover(Lang::Js, 100))]);
    let outcome = expect(0, &rig, "run level/scene.json --frames 6 --dt 1/4 --out out.json --png out.png --metrics");
    assert_eq!(written_xs(&rig), [30.0, 300.0, 3.0]);
    assert_eq!(outcome.stdout.lines().count(), 7);
    assert_mentions(&outcome.stdout, "batch_dirty_bytes 48\n");

    let file = BufReader::new(std::fs::File::open(rig.root.path().join("out.png")).unwrap());
    let mut png = png::Decoder::new(file).read_info().unwrap();
    let mut pixels = vec![0; png.output_buffer_size().unwrap()];
    png.next_frame(&mut pixels).unwrap();
    // The outermost entities lie at the margins of the middle row, each in its own colour.
    let row = &pixels.as_chunks::<3>().0[384 * 1024..];
    assert_eq!([row[32], row[1024 - 32]], [[200, 200, 200], [86, 180, 233]]);
}

#[test]
fn the_seed_decides_the_random_numbers() {
    let rig = Rig::new();
    write_level(&rig, &[("a.js", for_each(Lang::Js, MOVES, "px[i] = Math.random()"))]);
    let [first, pooled, other] = ["--seed 5", "--seed 5 --workers 2", "--seed 6"].map(|options| {
        expect(0, &rig, &format!("run level/scene.json --frames 1 --out out.json {options}"));
        written_xs(&rig)[0]
    });
    assert!(first == pooled && first != other);
}

#[test]
fn a_script_error_is_shown_once_and_sets_the_status_of_a_run_that_finishes() {
    let rig = Rig::new();
    let broken = script(Lang::Lua, MOVES, r"px[1] = 9; error('boom \27[2J')");
    write_level(&rig, &[("a.lua", broken), ("b.js", for_each(Lang::Js, MOVES, "px[i] += 1"))]);
    let outcome = expect(1, &rig, "run level/scene.json --frames 4 --dt 1 --out out.json");
    assert_eq!(written_xs(&rig), [0.0, 4.0, 8.0]);
    assert_eq!(outcome.stderr.matches(r"a.lua:4: boom \u{1b}[2J").count(), 1, "{}", outcome.stderr);
    assert_mentions(outcome.stderr, "script errors: 4");
}

#[test]
fn bad_arguments_and_scenes_are_refused_before_the_run() {
    let rig = Rig::new();
    write_level(&rig, &[]);
    rig.write("typo.json", r#"{"components": {"velocty": {}}}"#);
    let cases = [
        ("level/scene.json", "--frames"),
        ("level/scene.json --frames 1 --dt -1", "not negative"),
        ("level/scene.json --frames 1 --dt 1/0", "not negative"),
        ("level/scene.json --frames 1 --workers 999", "limit of 256"),
        ("level/scene.json --frames 1 --out nowhere/out.json", "no folder nowhere"),
        ("level/scene.json --frames 1 --png level", "is a folder"),
        ("level/scene.json --frames 1 --png out.GIF", "only PNG"),
        ("missing.json --frames 1", "missing.json"),
        ("typo.json --frames 1", "did you mean \"velocity\""),
    ];
    for (arguments, expected) in cases {
        assert_mentions(expect(2, &rig, &format!("run {arguments}")).stderr, expected);
    }
}

#[test]
fn check_reports_each_file_without_calling_update() {
    let rig = Rig::new();
    rig.write("good.lua", script(Lang::Lua, MOVES, "error('not called')"));
    rig.write("ai/bad.js", script(Lang::Js, MOVES, "px = = 1"));
    rig.write("own.js", script(Lang::Js, "query: { read: ['Mana'] }", ""));
    let outcome = expect(1, &rig, "check ai/bad.js missing.lua own.js good.lua");
    assert_eq!(outcome.stdout, "good.lua: ok\n");
    for expected in ["ai/bad.js:4: SyntaxError", "missing.lua: cannot read", "own.js: unknown component `Mana`"] {
        assert_mentions(&outcome.stderr, expected);
    }
    expect(0, &rig, "check own.js good.lua --component Mana");
}

#[test]
fn a_watched_run_picks_up_an_edit() {
    let rig = Rig::new();
    write_level(&rig, &[("a.lua", script(Lang::Lua, MOVES, "print('before')"))]);
    let mut run = command(&rig, "run level/scene.json --watch --frames 3000").stderr(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(run.stderr.take().unwrap()).lines().map(Result::unwrap);
    let first = lines.next();
    rig.write("level/a.lua", script(Lang::Lua, MOVES, "print('after')"));
    let reloaded = lines.any(|line| line.ends_with("a.lua: after"));
    run.kill().unwrap();
    run.wait().unwrap();
    assert_eq!((first.as_deref(), reloaded), (Some("frame 1: a.lua: before"), true));
}

#[test]
fn the_example_scenes_run() {
    for scene in ["flock.json", "fountain.json"] {
        let rig = Rig::new();
        let scene = Path::new(env!("CARGO_MANIFEST_DIR")).join("examples").join(scene);
        let outcome = finish(command(&rig, "run --frames 3 --time-budget 60 --metrics").arg(scene));
        assert_eq!(outcome.status, 0, "{}", outcome.stderr);
        assert!(outcome.stderr.starts_with("frames: 3"), "{}", outcome.stderr);
        assert!(!outcome.stdout.contains("batch_dirty_bytes 0"));
    }
}
