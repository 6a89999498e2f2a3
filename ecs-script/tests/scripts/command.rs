//! The `ecs-script` command.

use crate::rig::*;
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
    let mut world = World::new();
    let entities = registry().load_scene_file(&mut world, rig.root.path().join("out.json")).unwrap();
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

    // The outermost entities lie at the margins of the middle row, each in its own colour.
    let row = &pixels(&rig)[384 * 1024..];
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

const KEYS: &str = r#"query: { write: ["Position2D"] }"#;

#[test]
fn a_recording_is_replayed_with_its_length_and_its_options() {
    let rig = Rig::new();
    let steer = "const input = ctx.input; if (input.held.right) px[i] += ctx.dt; if (input.pressed.right) px[i] += 100;
        if (input.released.right) px[i] += input.pointer.x;";
    write_level(&rig, &[("a.js", for_each(Lang::Js, KEYS, steer))]);
    let recording = r#"{"version": 1, "dt": 0.5, "workers": 0}
        {"frame": 2, "held": ["Right", "a"]}
        // The keys stay as they are.
        {"frame": 4, "pointer": [1000, 0],}
        {"frame": 5, "held": []}
        {"frame": 7.0}"#;
    rig.write("keys.jsonl", format!("\u{feff}{}", recording.replace('\n', "\r\n")));
    assert_mentions(expect(0, &rig, "run level/scene.json --input keys.jsonl --out out.json").stderr, "frames: 7");
    assert_eq!(written_xs(&rig), [1101.5, 7.0]);
    expect(0, &rig, "run level/scene.json --input keys.jsonl --out out.json --frames 3 --dt 1");
    assert_eq!(written_xs(&rig), [102.0, 6.0]);

    for (line, expected) in [
        (r#"{"frame": 1}"#, "keys.jsonl:2: `frame` must be a whole number, 3 or more"),
        (r#"{"frame": 4, "hold": []}"#, "unknown key `hold`"),
        (r#"{"held": ["a"]}"#, "no `frame`"),
        (r#"{"version": 2, "other": 1}"#, "a later release"),
        (r#"{"frame": 4"#, "keys.jsonl:2: "),
    ] {
        rig.write("keys.jsonl", format!("{{\"frame\": 3}}\n{line}"));
        assert_mentions(expect(2, &rig, "run level/scene.json --input keys.jsonl").stderr, expected);
    }
}

#[test]
fn the_root_may_be_another_folder_and_the_scene_may_give_the_seed() {
    let rig = Rig::new();
    rig.write("code/a.js", for_each(Lang::Js, KEYS, "px[i] = Math.random()"));
    let entity = r#"{"components": {"transform": {}, "batch_script": {"path": "a.js"}}}"#;
    rig.write("levels/1.json", format!(r#"{{"resources": {{"ecs::Seed": 5}}, "entities": [{entity}]}}"#));
    let [own, same, other] = ["", " --seed 5", " --seed 0"].map(|seed| {
        expect(0, &rig, &format!("run levels/1.json --root code --frames 1 --out out.json{seed}"));
        written_xs(&rig)[0]
    });
    assert!(own == same && own != other);
    expect(0, &rig, "check levels/1.json --root code");
    assert_mentions(expect(1, &rig, "check levels/1.json").stderr, "a.js: cannot read");
}

#[test]
fn check_calls_scripts_on_samples_when_asked() {
    for lang in LANGS {
        let rig = Rig::new();
        rig.each(lang, "column", &format!("{KEYS}, tick_rate: 50"), "px[i] = q.read.Wind2D.x[i]");
        rig.each(lang, "name", KEYS, "px[i] = speeed * 2");
        rig.each(lang, "still", MOVES, "px[i] = 0 / q.read.Velocity2D.x[i]");
        let files = format!("column.{lang} name.{lang} still.{lang}");
        expect(0, &rig, &format!("check {files}"));
        let outcome = expect(1, &rig, &format!("check --run {files}"));
        assert_eq!(outcome.stdout, format!("still.{lang}: ok\n"));
        for expected in
            [&*format!("column.{lang}:4: "), "`Wind2D` is not in the header's `query.read`", "speeed", "NaN"]
        {
            assert_mentions(&outcome.stderr, expected);
        }
    }
}

#[test]
fn check_takes_a_scene_with_the_scripts_of_its_prefabs() {
    let rig = Rig::new();
    rig.each(
        Lang::Lua,
        "level/spark",
        r#"query: { write: ["Heat"] }"#,
        r#"q.write.Heat.left[i] -= 1; ctx.spawn("sparc")"#,
    );
    let scene = r#"{"types": {"Heat": {"left": 3}},
        "prefabs": {"spark": {"components": {"Heat": {}, "batch_script": {"path": "spark.lua"}}}}}"#;
    rig.write("level/scene.json", scene);
    assert_eq!(expect(0, &rig, "check level/scene.json level/spark.lua").stdout.lines().count(), 2);
    let outcome = expect(1, &rig, "check --run level/scene.json level/spark.lua");
    assert_eq!(
        outcome.stderr.matches("spark.lua:4: ctx.spawn: unknown prefab `sparc`; did you mean `spark`?").count(),
        2
    );
    rig.write("level/scene.json", scene.replace("3}", "\"f33\"}"));
    assert_mentions(
        expect(2, &rig, "check level/scene.json").stderr,
        "scene.json:1: types.Heat.left: unknown type \"f33\"",
    );
}

fn pixels(rig: &Rig) -> Vec<[u8; 3]> {
    let file = BufReader::new(std::fs::File::open(rig.root.path().join("out.png")).unwrap());
    let mut png = png::Decoder::new(file).read_info().unwrap();
    let mut pixels = vec![0; png.output_buffer_size().unwrap()];
    png.next_frame(&mut pixels).unwrap();
    pixels.as_chunks().0.to_vec()
}

#[test]
fn shapes_are_drawn_as_the_camera_sees_them_and_a_stray_does_not_spoil_the_view() {
    let rig = Rig::new();
    let shape = |x: f32, color: &str| {
        let shape = format!(r#"{{"kind": "square", "size": 10, "color": "{color}"}}"#);
        format!(r#"{{"components": {{"transform": {{"position": [{x}, 0]}}, "script::shape": {shape}}}}}"#)
    };
    let shapes = [shape(-48.0, "#f00"), shape(0.0, "#00ff00"), shape(48.0, "#00f"), shape(1e9, "#fff")].join(",");
    let camera =
        r#"{"components": {"transform": {"position": [48, 0]}, "script::camera": {"width": 512, "height": 1}}}"#;
    for (scene, columns) in
        [(format!("[{shapes}]"), [32, 512, 992]), (format!("[{shapes}, {camera}]"), [320, 416, 512])]
    {
        rig.write("scene.json", scene);
        expect(0, &rig, "run scene.json --frames 0 --png out.png");
        let pixels = pixels(&rig);
        assert_eq!(columns.map(|column| pixels[392 * 1024 + column + 8]), [[255, 0, 0], [0, 255, 0], [0, 0, 255]]);
    }
}

#[test]
fn play_without_a_display_says_so() {
    let rig = Rig::new();
    write_level(&rig, &[]);
    if cfg!(target_os = "linux") {
        let outcome = finish(command(&rig, "play level/scene.json").env_remove("DISPLAY"));
        assert_eq!(outcome.status, 2);
        assert_mentions(outcome.stderr, "no display");
    }
    assert_mentions(expect(2, &rig, "play level/scene.json --record level/scene.json").stderr, "overwrite");
}

#[test]
fn the_bullet_hell_gives_one_result_on_any_number_of_workers() {
    for lang in LANGS {
        let rig = Rig::new();
        let scene = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("examples/bullet-hell/{lang}/scene.json"));
        let keys = r#"{"dt": 0.1}
            {"frame": 2, "held": ["space"]}
            {"frame": 3, "held": ["space", "t"]}
            {"frame": 46, "held": ["left", "b"]}
            {"frame": 48}"#;
        rig.write("keys.jsonl", keys);
        let [one, two, seven] = [1, 2, 7].map(|workers| {
            let arguments = format!("run --input keys.jsonl --time-budget 60 --out out.json --workers {workers}");
            let outcome = finish(command(&rig, &arguments).arg(&scene));
            assert_eq!(outcome.status, 0, "{}", outcome.stderr);
            std::fs::read_to_string(rig.root.path().join("out.json")).unwrap()
        });
        assert!(one == two && one == seven);
        assert!(one.matches("#ff9ec0").count() > ecs_script::POOL_CHUNK_SIZE);
        assert_mentions(&one, r#""bombs": 2.0"#);
    }
}

/// `play` of release 0.1.0 wrote it, during two presses of space and one drag.
#[test]
fn a_stored_recording_replays() {
    let rig = Rig::new();
    let mut run = command(&rig, "run --out out.json --input");
    assert_eq!(finish(run.args(["0.1.0-recording.jsonl", "level.json"].map(crate::stored::stored))).status, 0);
    let mut played = Rig::new();
    registry().load_scene_file(&mut played.world, rig.root.path().join("out.json")).unwrap();
    assert_eq!(
        ["score", "jumps", "dragged"].map(|name| played.shared(name)),
        [Some(47.0), Some(2.0), Some(3.1481054723262787)]
    );
}

#[test]
fn a_wrong_key_or_version_in_a_recording_is_named() {
    let rig = Rig::new();
    write_level(&rig, &[]);
    for (line, expected) in [
        (r#"{"frame": 1, "held": ["spcae"]}"#, "keys.jsonl:1: unknown key `spcae`; did you mean `space`?"),
        (r#"{"frame": 1, "held": ["ArrowLeft"]}"#, "did you mean `left`?"),
        (r#"{"version": "1"}"#, "without quotes"),
    ] {
        rig.write("keys.jsonl", line);
        assert_mentions(expect(2, &rig, "run level/scene.json --input keys.jsonl").stderr, expected);
    }
}

#[test]
fn a_wrong_key_in_a_script_is_an_error_on_its_line() {
    for lang in LANGS {
        let rig = Rig::new();
        write_level(&rig, &[(&file(lang), script(lang, "", &spelled(lang, "const jumps = ctx.input.held.spcae")))]);
        let stderr = expect(1, &rig, "run level/scene.json --frames 1").stderr;
        [&*format!("main.{lang}:4: "), "did you mean `space`?"].into_iter().for_each(|it| assert_mentions(&stderr, it));
    }
}

#[test]
fn a_recording_holds_several_clicks_in_one_frame() {
    let rig = Rig::new();
    let count = "if (ctx.input.pressed.a) px[i] += 1; if (ctx.input.released.a) px[i] += 100;";
    write_level(&rig, &[("a.js", for_each(Lang::Js, KEYS, count))]);
    rig.write("keys.jsonl", "{\"frame\": 2, \"held\": [\"a\"], \"taps\": [\"a\", \"a\"]}\n{\"frame\": 9}");
    expect(0, &rig, "run level/scene.json --input keys.jsonl --out out.json");
    assert_eq!(written_xs(&rig)[0], 203.0);
}

#[test]
fn five_frames_a_save_and_five_more_are_ten() {
    for lang in LANGS {
        let rig = Rig::new();
        let lua = "px[i] += math.random() * ctx.dt + ctx.time + (ctx.input.pressed.a and 100 or 0)";
        let js = "px[i] += Math.random() * ctx.dt + ctx.time + (ctx.input.pressed.a ? 100 : 0)";
        let slow = for_each(lang, &format!("{KEYS}, tick_rate: 3"), pick(lang, lua, js));
        let init = frame(lang, r#"ctx.add("lives", 3)"#).replace("n frame", "n init");
        write_level(&rig, &[(&file(lang), slow + &init)]);
        rig.write("keys.jsonl", "{\"frame\": 4, \"held\": [\"a\"]}\n{\"frame\": 10}");
        expect(0, &rig, "run level/scene.json --input keys.jsonl --seed 9 --dt 1/8 --out ten.json");
        expect(0, &rig, "run level/scene.json --input keys.jsonl --seed 9 --dt 1/8 --frames 5 --save level/five.sav");
        expect(0, &rig, "run level/five.sav --input keys.jsonl --out out.json");
        let [ten, resumed] =
            ["ten.json", "out.json"].map(|it| std::fs::read_to_string(rig.root.path().join(it)).unwrap());
        assert_eq!(resumed, ten);
        assert!((100.0..200.0).contains(&written_xs(&rig)[0]) && ten.contains(r#""lives": 3.0"#), "{ten}");
        let refusal = expect(2, &rig, "run level/scene.json --frames 1 --save level/scene.json");
        assert_mentions(refusal.stderr, "overwrite");
    }
}

#[test]
fn an_id_in_shared_names_the_same_entity_in_a_written_scene() {
    for lang in LANGS {
        let rig = Rig::new();
        let first = for_each(lang, KEYS, r#"ctx.add("gone", q.entity[i]); ctx.despawn(q.entity[i])"#);
        let lua = "if not ctx.shared.boss then ctx.add('boss', q.entity[i]); ctx.add('gold', 1e10 + 1) end
            px[i] = (ctx.shared.boss == q.entity[i] and 1 or 0) + (ctx.shared.gone == q.entity[i] and 2 or 0)";
        let js = "if (!ctx.shared.boss) { ctx.add('boss', q.entity[i]); ctx.add('gold', 1e10 + 1); }
            px[i] = (ctx.shared.boss === q.entity[i]) + 2 * (ctx.shared.gone === q.entity[i])";
        let second = for_each(lang, KEYS, pick(lang, lua, js));
        write_level(&rig, &[(&format!("a.{lang}"), first), (&format!("b.{lang}"), second)]);
        expect(0, &rig, "run level/scene.json --frames 2 --out level/next.json");
        expect(0, &rig, "run level/next.json --frames 1 --out out.json");
        assert_eq!(written_xs(&rig)[0], 1.0);
        assert_mentions(std::fs::read_to_string(rig.root.path().join("out.json")).unwrap(), r#""gold": 10000000001.0"#);
    }
}

#[test]
fn check_and_save_name_a_script_that_keeps_state_in_globals() {
    for lang in LANGS {
        let rig = Rig::new();
        let lua = "wait += ctx.dt; if wait > 2 then wait = 0; ctx.add('waves', 1) end";
        let js = "wait += ctx.dt; if (wait > 2) { wait = 0; ctx.add('waves', 1); }";
        let timer = script(lang, "", pick(lang, lua, js)) + pick(lang, "wait = 0", "let wait = 0;");
        let [counter, cache, waves] = ["counter", "cache", "waves"].map(|name| format!("{name}.{lang}"));
        let scripts = [(&*counter, crate::globals::counting(lang)), (&cache, crate::globals::caching(lang))];
        write_level(&rig, &scripts);
        rig.write(&waves, timer);
        assert_mentions(expect(1, &rig, &format!("check --run {waves}")).stderr, "globals");
        for arguments in ["check --run level/scene.json", "run level/scene.json --frames 2 --save game.sav"] {
            let stderr = expect(1, &rig, arguments).stderr;
            assert!(
                stderr.contains(&counter) && stderr.contains("`ctx.shared`") && !stderr.contains(&cache),
                "{stderr}"
            );
        }
        assert!(rig.root.path().join("game.sav").exists());
    }
}

#[test]
fn a_scene_that_names_a_missing_picture_is_refused_with_its_line() {
    let rig = Rig::new();
    rig.write(
        "scene.json",
        "{ \"prefabs\": {\n\"orc\": { \"components\": { \"script::sprite\": { \"image\": \"orc.png\" } } } } }",
    );
    for (status, arguments) in [(2, "run scene.json --frames 1"), (1, "check scene.json")] {
        assert_mentions(expect(status, &rig, arguments).stderr, r#"scene.json:2: cannot use the picture "orc.png""#);
    }
    rig.write("orc.png", png(1, &[0; 4]));
    expect(0, &rig, "run scene.json --frames 1");
}

#[test]
fn scripts_save_and_load_by_name_and_a_run_writes_those_files_only_when_told_where() {
    let rig = Rig::new();
    let body = "px[i] += 1; if (ctx.input.pressed.s) ctx.save('one'); if (ctx.input.pressed.l) ctx.load('one');";
    write_level(&rig, &[("a.js", for_each(Lang::Js, KEYS, body))]);
    let keys = |key: &str| {
        format!(
            r#"{{"frame": 1, "taps": ["l"]}}{0}{{"frame": 3, "held": ["{key}"]}}{0}{{"frame": 7, "held": ["l"]}}{0}{{"frame": 9}}"#,
            "\n"
        )
    };
    rig.write("keys.jsonl", keys("s"));
    let outcome = expect(0, &rig, "run level/scene.json --input keys.jsonl --out out.json");
    assert_mentions(
        outcome.stderr,
        "frame 1: there is no save `one` yet\nframe 3: saved `one`\nframe 7: loaded `one`\nframes: 9",
    );
    assert_eq!(written_xs(&rig)[0], 5.0);
    assert!(!rig.root.path().join("level/saves").exists());

    expect(0, &rig, "run level/scene.json --input keys.jsonl --saves level/saves");
    expect(0, &rig, "run level/scene.json --input keys.jsonl --frames 2 --out out.json");
    assert_eq!(written_xs(&rig)[0], 4.0);
    rig.write("level/saves/one.sav", "torn");
    let outcome = expect(1, &rig, "run level/scene.json --input keys.jsonl --frames 2 --out out.json");
    assert_mentions(outcome.stderr, "error: cannot load `one`");
    assert_eq!(written_xs(&rig)[0], 2.0);
}

/// The recording is of a game in a window: it builds, saves, loads, builds another way, and loses.
#[test]
fn a_recording_of_the_tower_defence_ends_as_the_game_did() {
    let (rig, package) = (Rig::new(), Path::new(env!("CARGO_MANIFEST_DIR")));
    let mut run = command(&rig, "run --time-budget 60 --saves saves --out out.json --input");
    run.args(["tests/stored/tower-defence.jsonl", "examples/tower-defence/scene.json"].map(|file| package.join(file)));
    let outcome = finish(&mut run);
    assert_eq!(outcome.status, 0, "{}", outcome.stderr);
    assert_mentions(outcome.stderr, "frame 194: saved `game`\nframe 430: loaded `game`\nframes: 2073, entities: 205");

    let mut world = World::new();
    registry().load_scene_file(&mut world, rig.root.path().join("out.json")).unwrap();
    let shared = &world.resource::<ecs_script::ScriptShared>().0;
    assert_eq!([shared["money"], shared["wave"], shared["lives"]], [66.0, 3.0, 0.0]);
    let texts = Vec::from_iter(world.query::<&ecs_script::Text2D>().iter().map(|label| label.text.to_string()));
    assert!(["Game over", "$66"].iter().all(|text| texts.iter().any(|it| it == text)), "{texts:?}");
}
