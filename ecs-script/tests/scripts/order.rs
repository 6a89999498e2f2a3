//! The order of a frame: what each script sees of the others, and when `init` and `frame` run.

use crate::rig::*;
use ecs::prelude::*;
use ecs_script::*;

fn with_scripts(rig: &mut Rig, lang: Lang, names: &[&str]) -> Entity {
    let scripts = names.iter().map(|name| BatchScript::new(format!("{name}.{lang}"))).reduce(BatchScript::and);
    rig.world.spawn((Transform::default(), Velocity2D::default(), scripts.unwrap()))
}

#[test]
fn an_add_and_a_set_of_two_scripts_both_count_whatever_their_names() {
    for (lang, [earner, spender]) in LANGS.into_iter().flat_map(|lang| [(lang, ["a", "b"]), (lang, ["b", "a"])]) {
        let mut rig = Rig::new();
        rig.world.insert_resource(ScriptShared([("money".to_owned(), 100.0)].into()));
        rig.each(lang, earner, "", r#"ctx.add("money", 5)"#);
        rig.write(
            &format!("{spender}.{lang}"),
            script(lang, "frame: true", "") + &frame(lang, "ctx.shared.money -= 1"),
        );
        with_scripts(&mut rig, lang, &[earner]);
        with_scripts(&mut rig, lang, &[spender]);
        rig.tick(10);
        assert_eq!(rig.shared("money"), Some(140.0));
    }
}

#[test]
fn adds_and_sets_of_one_frame_apply_in_order_and_update_sees_them() {
    let cases = [
        (r#"ctx.add("lives", -1); ctx.shared.lives = 3"#, 3.0),
        (r#"ctx.shared.lives = 7; ctx.add("lives", -1)"#, 6.0),
        (r#"ctx.add("lives", 5); ctx.shared.lives -= 1; ctx.add("lives", ctx.shared.lives)"#, 14.0),
    ];
    for (lang, (body, expected)) in LANGS.into_iter().flat_map(|lang| cases.map(|case| (lang, case))) {
        let mut rig = Rig::new();
        rig.world.insert_resource(ScriptShared([("lives".to_owned(), 3.0)].into()));
        let text = for_each(lang, &format!("{MOVES}, frame: true"), "px[i] = ctx.shared.lives") + &frame(lang, body);
        let entities = rig.install(lang, &text, 1);
        rig.tick(1);
        assert_eq!((rig.shared("lives"), rig.xs(&entities)), (Some(expected), vec![expected as f32]), "{body}");
    }
}

#[test]
fn two_behaviours_add_up_while_reads_stay_as_the_frame_began() {
    for (lang, workers) in LANGS.into_iter().flat_map(|lang| [(lang, 0), (lang, 2)]) {
        let mut rig = Rig::with(|builder| builder.workers(workers));
        rig.each(lang, "gravity", MOVES, "px[i] -= 10");
        rig.each(lang, "thrust", MOVES, "px[i] += 4");
        let header = r#"query: { read_optional: ["Position2D"], write: ["Scale2D"] },
            others: { all: { read: ["Position2D"] } }"#;
        let body = "q.write.Scale2D.x[i] = q.read_optional.Position2D.x[i];
            q.write.Scale2D.y[i] = ctx.others.all.read.Position2D.x[0]";
        rig.each(lang, "watch", header, body);
        let entity = with_scripts(&mut rig, lang, &["watch", "thrust", "gravity"]);
        rig.tick(10);
        assert_eq!(
            rig.world.get::<Transform>(entity),
            Some(&Transform { scale: [-54.0; 2].into(), ..Transform::from_xy(-60.0, 0.0) })
        );
    }
}

#[test]
fn native_motion_moves_an_entity_unless_a_script_writes_its_position_or_the_header_says_otherwise() {
    let steers = r#"query: { write: ["Velocity2D"] }"#;
    let cases = [
        (steers.to_owned(), "", 1.0),
        (steers.to_owned(), MOVES, 0.0),
        (format!("{steers}, native_motion: false"), "", 0.0),
        (format!("{steers}, native_motion: true"), MOVES, 1.0),
    ];
    for lang in LANGS {
        for (first, second, expected) in &cases {
            let mut rig = Rig::new();
            rig.schedule = Schedule::builder().add((run_scripts, native_motion())).build().unwrap();
            rig.each(lang, "a", first, "q.write.Velocity2D.x[i] = 4");
            rig.each(lang, "b", second, "");
            let entity = with_scripts(&mut rig, lang, &["a", "b"]);
            rig.tick(1);
            assert_eq!(rig.xs(&[entity]), [*expected], "{first}; {second}");
        }
    }
}

#[test]
fn frame_runs_if_it_is_defined() {
    for lang in LANGS {
        let mut rig = Rig::new();
        rig.install(lang, &(script(lang, "", "") + &frame(lang, r#"ctx.add("frames", 1)"#)), 2);
        rig.tick(3);
        assert_eq!(rig.shared("frames"), Some(3.0));
    }
}

#[test]
fn init_runs_once_in_a_game() {
    for (lang, workers) in LANGS.into_iter().flat_map(|lang| [(lang, 0), (lang, 2)]) {
        let mut rig = Rig::with(|builder| builder.workers(workers));
        let init = frame(lang, r#"ctx.add("inits", 1); ctx.shared.began = ctx.frame"#).replace("n frame", "n init");
        let text = for_each(lang, &format!("{MOVES}, tick_rate: 2"), "px[i] += ctx.shared.began") + &init;
        let entities = rig.install(lang, &text, 1);
        let start = rig.schedule.snapshot(&mut rig.world).unwrap();
        rig.tick(1);
        assert_eq!(rig.shared("inits"), Some(1.0));
        rig.schedule.restore(&mut rig.world, &start).unwrap();
        rig.tick(1);
        let later = rig.schedule.snapshot(&mut rig.world).unwrap();
        rig.tick(1);
        rig.schedule.restore(&mut rig.world, &later).unwrap();
        rig.write(&file(lang), text + "\n");
        rig.tick(1);
        rig.save_and_load();
        rig.tick(2);
        assert_eq!((rig.shared("inits"), rig.xs(&entities)), (Some(1.0), vec![2.0]));
    }
}

#[test]
fn shared_can_be_iterated() {
    for body in ["for _, n in pairs(ctx.shared) do print(n) end", "print(select(2, next(ctx.shared)))"] {
        let mut rig = Rig::new();
        rig.world.insert_resource(ScriptShared([("gold".to_owned(), 4.0)].into()));
        rig.install(Lang::Lua, &(script(Lang::Lua, "frame: true", body) + &frame(Lang::Lua, body)), 1);
        rig.tick(1);
        assert_eq!(rig.printed(), ["4", "4"]);
    }
}

#[test]
fn a_whole_batch_that_is_split_says_so_once() {
    let scene = r#"[
        { "components": { "batch_script": { "path": "main.LANG" } } },
        { "components": { "wind2d": {}, "batch_script": { "path": "main.LANG", "params": { "reach": REACH } } } },
    ]"#;
    for lang in LANGS {
        for (query, scene, cause) in [
            ("", scene.replace("REACH", "2"), "`params`"),
            (r#"read_optional: ["Wind2D"]"#, scene.replace(r#""reach": REACH"#, ""), "`Wind2D`"),
        ] {
            let mut rig = Rig::new();
            rig.each(lang, "main", &format!("query: {{ {query} }}, params: {{ reach: 1 }}, whole_batch: true"), "");
            rig.load(lang, &scene);
            rig.tick(2);
            let [notice] = &rig.printed()[..] else { panic!("expected one notice") };
            ["whole_batch", cause, "others"].into_iter().for_each(|word| assert_mentions(notice, word));
        }
    }
}
