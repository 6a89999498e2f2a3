//! Several scripts on an entity, their parameters, and native motion beside them.

use crate::rig::*;
use ecs::prelude::*;
use ecs_script::*;

#[test]
fn each_has_its_own_state_and_leaves_the_writes_of_the_other() {
    for lang in LANGS {
        let mut rig = Rig::new();
        let header =
            r#"query: { read: ["Velocity2D"], write: ["Position2D", "Scale2D", "Rotation2D"] }, state: { n: 0 }"#;
        rig.each(lang, "a", header, "px[i] += 1; q.write.Scale2D.y[i] = 5; q.state.n[i] += 1");
        rig.each(
            lang,
            "b",
            header,
            "px[i] += 10 * q.read.Velocity2D.x[i]; q.write.Rotation2D.angle[i] = 2; q.state.n[i] += 7",
        );
        let entities = rig.spawn("", 2);
        let both = BatchScript::new(format!("b.{lang}")).and(BatchScript::new(format!("a.{lang}")));
        entities.iter().for_each(|&entity| rig.world.insert(entity, both.clone()).unwrap());
        rig.tick(2);
        assert_eq!(rig.xs(&entities), [2.0, 22.0]);
        let expected = Transform { rotation: 2.0, scale: [1.0, 5.0].into(), ..Transform::from_xy(2.0, 0.0) };
        assert_eq!(rig.world.get::<Transform>(entities[0]), Some(&expected));

        let scene = registry().write_scene(&rig.world).unwrap();
        assert_mentions(&scene, &format!(r#"{{ "path": "a.{lang}", "lang": "{lang}", "state": {{ "n": 2.0 }} }}"#));
        assert_eq!(rig.state(entities[0], "n"), Some(14.0));
        let loaded = registry().load(&registry().save(&rig.world).unwrap()).unwrap();
        assert_eq!(loaded.get::<BatchScript>(entities[0]), rig.world.get::<BatchScript>(entities[0]));
    }
}

#[test]
fn a_script_that_falls_back_still_reads_the_world_as_the_frame_began() {
    for lang in LANGS {
        let mut rig = Rig::new();
        rig.each(lang, "a", MOVES, "px[i] += 1");
        rig.each(lang, "b", r#"query: { read: ["Position2D"] }"#, "console.log(q.read.Position2D.x[i])");
        rig.load(
            lang,
            r#"{ "components": { "transform": {}, "velocity": {}, "batch_script": ["a.LANG", "b.LANG"] } }"#,
        );
        rig.tick(1);
        rig.each(lang, "b", "", "nowhere()");
        rig.fail();
        assert_eq!(rig.printed(), ["0", "1"]);
    }
}

#[test]
fn state_that_is_set_for_all_goes_to_the_script_that_declares_it() {
    let mut rig = Rig::new();
    rig.each(Lang::Lua, "a", "state: { heat: 1 }", "");
    rig.each(Lang::Js, "b", "state: { life: 2 }", "console.log(q.state.life[i])");
    let entity = rig.world.spawn(BatchScript::new("a.lua").and(BatchScript::new("b.js")).with_state("life", 9.0));
    rig.tick(2);
    assert_eq!((rig.printed(), rig.state(entity, "heat")), (vec!["9".to_owned(); 2], Some(1.0)));
}

#[test]
fn params_follow_the_file_unless_the_scene_set_them() {
    let scene = r#"[
        { "components": { "transform": {}, "batch_script": { "path": "main.LANG" } } },
        { "components": { "transform": {}, "batch_script": { "path": "main.LANG", "params": { "reach": 5 } } } },
        { "components": { "transform": {}, "batch_script": { "path": "main.LANG", "params": { "raech": 1, "gain": "x" } } } },
    ]"#;
    for lang in LANGS {
        let mut rig = Rig::new();
        let entities = rig.load(lang, scene);
        for (params, expected) in
            [("reach: 1, gain: 10", [10.0, 50.0, 10.0]), ("reach: 2, gain: 100", [200.0, 500.0, 200.0])]
        {
            let header = format!(r#"query: {{ write: ["Position2D"] }}, params: {{ {params} }}"#);
            rig.each(lang, "main", &header, "px[i] = ctx.params.reach * ctx.params.gain");
            rig.tick(1);
            assert_eq!(rig.xs(&entities), expected);
        }
        let notices = rig.printed();
        assert_mentions(&notices[0], "unknown parameter `raech`; did you mean `reach`?");
        assert_mentions(&notices[1], "sets `gain` to \"x\", which is ignored");
    }
}

#[test]
fn native_motion_moves_the_entities_of_a_script_that_asks_as_it_moves_others() {
    let parts = r#""transform": {}, "velocity": { "x": 3 }, "acceleration2d": { "x": 0.7 }, "force2d": { "y": 1.1 },
        "wind2d": { "x": 0.3 }, "impulse2d": { "y": 2 }, "drag2d": { "x": 0.9, "y": 0.1 }, "torque2d": { "x": 1.3 }"#;
    let entity = |script: &str| format!(r#"{{ "components": {{ {parts} {script} }} }}"#);
    let scene =
        ["", r#", "batch_script": ["still.LANG", "moved.LANG"]"#, r#", "batch_script": ["still.LANG"]"#].map(entity);
    for lang in LANGS {
        let mut rig = Rig::new();
        rig.schedule = Schedule::builder().add((run_scripts, native_motion())).build().unwrap();
        rig.each(lang, "moved", "native_motion: true", "");
        rig.each(lang, "still", "native_motion: false", "");
        let entities = rig.load(lang, &format!("[{}]", scene.join(",")));
        rig.tick(5);
        let [native, moved, still] = [0, 1, 2].map(|nth| *rig.world.get::<Transform>(entities[nth]).unwrap());
        assert!(native == moved && moved != still && still == Transform::default());
    }
}

#[test]
fn a_list_of_scripts_is_checked() {
    let load = |scripts: &str| {
        let mut world = World::new();
        let loaded =
            registry().load_scene(&mut world, &format!(r#"{{ "components": {{ "batch_script": {scripts} }} }}"#));
        loaded.map(|entities| world.remove::<BatchScript>(entities[0]).unwrap())
    };
    assert_mentions(load("[]").unwrap_err(), "is empty");
    assert_mentions(load(r#"["a.lua", "./a.lua"]"#).unwrap_err(), "listed twice");
    assert_mentions(load(r#"["a.lua", { "pth": "b.lua" }]"#).unwrap_err(), "pth");
    let by_position = BatchScript::new("a.txt").with_lang(Lang::Lua).with_state("heat", 2.0);
    assert_eq!(load(r#"["a.txt", "lua", { "heat": 2 }]"#).unwrap(), by_position);
}

#[test]
fn state_stays_with_its_entity_through_despawns_clones_removals_and_edits() {
    for lang in LANGS {
        let mut rig = Rig::new();
        let body = "q.state.sum[i] += q.read.Velocity2D.x[i]; q.state.runs[i] += 1";
        rig.each(lang, "main", r#"query: { read: ["Velocity2D"] }, state: { sum: 0, runs: 0 }"#, body);
        let old = rig.spawn(&file(lang), 40);
        rig.tick(2);
        let (removed, copy) =
            (rig.world.remove::<BatchScript>(old[5]).unwrap(), rig.world.clone_entity(old[9]).unwrap());
        [0, 17].into_iter().for_each(|nth| rig.world.despawn(old[nth]).unwrap());
        rig.world.get_mut::<BatchScript>(old[3]).unwrap().set_state("sum", 100.0);
        let retuned = rig.world.remove::<BatchScript>(old[4]).unwrap().with_param("other", 1);
        rig.world.insert(old[4], retuned).unwrap();
        let new = rig.spawn(&file(lang), 4);
        rig.tick(3);

        let both = |entity| ["sum", "runs"].map(|field| rig.state(entity, field).unwrap());
        let expected = [[109.0, 5.0], [20.0, 5.0], [45.0, 5.0], [45.0, 5.0], [195.0, 5.0], [9.0, 3.0]];
        assert_eq!([old[3], old[4], old[9], copy, old[39], new[3]].map(both), expected);
        assert_eq!([removed.state("sum"), removed.state("runs")], [Some(10.0), Some(2.0)]);
    }
}
