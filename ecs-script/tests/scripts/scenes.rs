//! Scripted entities in scenes and saves, whichever languages this build has.

use crate::rig::*;
use ecs::prelude::*;
use ecs_script::*;

fn available() -> impl Iterator<Item = Lang> {
    LANGS.into_iter().filter(|lang| lang.is_available())
}

fn entity_with(batch_script: &str) -> String {
    format!(
        r#"{{"name": "Scout", "components": {{
            "transform": {{"position": [1, 2], "rotation": 3, "scale": [4, 5]}},
            "velocity": {{"x": 8, "y": 0}},
            "batch_script": {batch_script}
        }}}}"#
    )
}

#[test]
fn a_scene_names_every_built_in_component() {
    let scene = r#"{"components": {
        "transform": {"position": [1, 2]}, "velocity": {"x": 3}, "acceleration2d": {"y": 4}, "drag2d": {"x": 5},
        "force2d": {"x": 6}, "wind2d": {"x": 7}, "impulse2d": {"x": 8}, "torque2d": {"x": 9}
    }}"#;
    let mut world = World::new();
    let entity = registry().load_scene(&mut world, scene).unwrap()[0];
    assert_eq!(world.get::<Transform>(entity), Some(&Transform::from_xy(1.0, 2.0)));
    assert_eq!(world.get::<Velocity2D>(entity), Some(&Velocity2D { x: 3.0, y: 0.0 }));
    assert_eq!(world.get::<Acceleration2D>(entity), Some(&Acceleration2D { x: 0.0, y: 4.0 }));
    let query = world.query::<(&Drag2D, &Force2D, &Wind2D, &Impulse2D, &Torque2D)>();
    let (drag, force, wind, impulse, torque) = query.iter().next().unwrap();
    assert_eq!([drag.x, force.x, wind.x, impulse.x, torque.x], [5.0, 6.0, 7.0, 8.0, 9.0]);
}

#[test]
fn a_wrong_batch_script_is_explained() {
    let cases = [
        (r#"{"lang": "lua"}"#, "path\" is missing"),
        (r#"{"path": "a.py", "lang": "python"}"#, "python"),
        (r#"{"path": "a.js", "language": "js"}"#, "language"),
        (r#"{"path": "a.js", "state": {"heat": 1, "heat": 2}}"#, "heat"),
        (r#"{"path": "a.js", "state": {"heat": "high"}}"#, "state.heat"),
    ];
    for (batch_script, expected) in cases {
        let error = registry().load_scene(&mut World::new(), &entity_with(batch_script)).unwrap_err();
        assert_eq!(error.line(), Some(4), "{error}");
        assert_mentions(error, expected);
    }
}

#[test]
fn a_scene_carries_state_by_name() {
    for lang in available() {
        let text =
            for_each(lang, &format!("{MOVES}, state: {{ ammo: 6, heat: 0 }}"), "q.state.heat[i] += 1; px[i] += 1");
        let mut scene = entity_with(&format!(r#"{{"path": "main.{lang}", "state": {{"heat": 10}}}}"#));
        for runs in [1.0, 2.0] {
            let mut rig = Rig::new();
            rig.write(&file(lang), &text);
            let entity = registry().load_scene(&mut rig.world, &scene).unwrap()[0];
            rig.tick(1);
            assert_eq!([rig.state(entity, "ammo"), rig.state(entity, "heat")], [Some(6.0), Some(10.0 + runs)]);
            let moved = Transform { rotation: 3.0, scale: [4.0, 5.0].into(), ..Transform::from_xy(1.0 + runs, 2.0) };
            assert_eq!(rig.world.get::<Transform>(entity), Some(&moved));
            scene = registry().write_scene(&rig.world).unwrap();
        }
    }
}

#[test]
fn a_restored_game_carries_on_as_if_it_had_never_stopped() {
    let header = format!("{MOVES}, state: {{ luck: 0 }}, tick_rate: 3");
    for lang in available() {
        let text = for_each(lang, &header, "q.state.luck[i] += Math.random(); px[i] += q.state.luck[i] * ctx.dt");
        let (mut unbroken, mut restored) = (Rig::new(), Rig::new());
        let entities = unbroken.install(lang, &text, 5);
        unbroken.tick(7);

        restored.write(&file(lang), &text);
        let scripts = restored.world.remove_resource::<Scripts>().unwrap();
        restored.world = registry().load(&registry().save(&unbroken.world).unwrap()).unwrap();
        restored.world.insert_resource(scripts);
        let when_saved = restored.xs(&entities);
        unbroken.tick(6);
        restored.tick(6);
        assert_ne!(restored.xs(&entities), when_saved);
        assert_eq!(registry().checksum(&restored.world).unwrap(), registry().checksum(&unbroken.world).unwrap());
    }
}

#[test]
#[cfg(not(all(feature = "lua", feature = "js")))]
fn entities_of_a_missing_language_are_kept_and_left_alone_with_one_notice() {
    for lang in LANGS.into_iter().filter(|lang| !lang.is_available()) {
        let mut rig = Rig::new();
        rig.schedule = Schedule::builder().add((run_scripts, native_motion())).build().unwrap();
        rig.write(&file(lang), for_each(lang, MOVES, "px[i] += 1"));
        let entity = entity_with(&format!(r#"{{"path": "main.{lang}", "state": {{"heat": 10}}}}"#));
        registry().load_scene(&mut rig.world, &format!("[{entity}, {entity}]")).unwrap();
        let before = registry().write_scene(&rig.world).unwrap();
        rig.tick(3);
        assert_eq!(registry().write_scene(&rig.world).unwrap(), before);
        let [notice] = &rig.scripts().take_notices()[..] else { panic!("expected one notice") };
        assert_mentions(notice, &format!("without its `{lang}` feature"));
    }
}

#[test]
fn a_script_may_be_only_its_path() {
    let mut world = World::new();
    let entity = registry().load_scene(&mut world, &entity_with(r#""a.lua""#)).unwrap()[0];
    assert_eq!(world.get::<BatchScript>(entity), Some(&BatchScript::new("a.lua")));
}

#[test]
fn a_declared_integer_may_have_an_exponent() {
    let mut rig = Rig::new();
    let scene = r#"{ "types": { "Gold": { "n": "u32" } }, "entities": [{ "components": { "Gold": { "n": 1e3 } } }] }"#;
    let entity = rig.load(Lang::Lua, scene)[0];
    assert_eq!(rig.number(entity, "Gold", "n"), Some(1000.0));
}

#[test]
fn a_text_is_no_default_of_a_declared_field() {
    let scene = r#"{ "types": { "Tower": { "kind": "fire" } } }"#;
    assert_mentions(registry().load_scene(&mut World::new(), scene).unwrap_err(), r#"{"type": "text", "default": …}"#);
}
