//! Events between scripts and systems, and through saves.

use crate::rig::*;
use ecs::prelude::*;
use ecs_script::*;

const SCENE: &str = r#"{
    "types": { "ping": { "from": "entity", "level": 1, "loud": false } },
    "entities": [
        { "components": { "batch_script": { "path": "a_hears.LANG" } } },
        { "components": { "batch_script": { "path": "b_emits.LANG" } } },
    ]
}"#;

/// One script emits its frame's number as the level, and another prints the levels that it gets.
fn game(lang: Lang, tick_rate: u32) -> Rig {
    let rig = Rig::new();
    rig.each(lang, "b_emits", "", r#"ctx.emit("ping", { from: q.entity[i], level: ctx.frame })"#);
    let lua = "local all = {} for n, ping in ctx.events.ping do all[n] = ping.level end print(table.concat(all, ','))";
    let js = "console.log(ctx.events.ping.map((ping) => ping.level).join());";
    let header = format!(r#"events: ["ping"], tick_rate: {tick_rate}"#);
    rig.write(&format!("a_hears.{lang}"), script(lang, &header, pick(lang, lua, js)));
    rig
}

#[test]
fn an_event_arrives_once_in_the_next_frame_and_a_slow_script_misses_none() {
    for lang in LANGS {
        for (tick_rate, expected) in [(1, &["", "1", "2", "3", "4", "5"][..]), (3, &["1,2", "3,4,5"])] {
            let mut rig = game(lang, tick_rate);
            rig.load(lang, SCENE);
            rig.tick(6);
            assert_eq!(rig.printed(), expected);
        }
    }
}

#[derive(Resource, Clone, Default)]
struct Heard(Vec<ScriptEvent>);

#[exclusive]
fn hear(events: EventReader<ScriptEvent>, mut heard: ResMut<Heard>) {
    heard.0.extend(events.read().cloned());
}

#[exclusive]
fn send(mut events: EventWriter<ScriptEvent>, time: Res<Time>) {
    events.write(ScriptEvent::new("ping").with("level", -(time.frame() as f64)));
}

#[test]
fn systems_read_and_send_them() {
    for lang in LANGS {
        let mut rig = game(lang, 1);
        let emitter = rig.load(lang, SCENE)[1];
        rig.world.init_resource::<Heard>();
        rig.schedule = Schedule::builder().add((send, run_scripts, hear, send).chain()).build().unwrap();
        rig.world.send_event(ScriptEvent::new("ping"));
        rig.world.send_event(ScriptEvent::new("other"));
        rig.tick(3);
        assert_eq!(rig.printed(), ["1,-1", "1,-1,-2", "2,-2,-3"]);
        let emitted = ScriptEvent::new("ping").with("from", emitter).with("level", 1).with("loud", false);
        assert_eq!(rig.world.resource::<Heard>().0.iter().filter(|event| **event == emitted).count(), 1);
    }
}

#[test]
fn a_system_can_send_a_scripts_event_again_and_a_new_schedule_does_not() {
    let mut rig = game(Lang::Lua, 1);
    rig.load(Lang::Lua, SCENE);
    rig.world.init_resource::<Heard>();
    rig.schedule = Schedule::builder().add(hear.after(run_scripts)).add(run_scripts).build().unwrap();
    rig.tick(1);
    let first = rig.world.resource::<Heard>().0[0].clone();
    rig.world.send_event(first);
    rig.tick(2);
    rig.schedule = Schedule::builder().add(run_scripts).build().unwrap();
    rig.tick(2);
    assert_eq!(rig.printed(), ["", "1,1", "2", "3", "4"]);
}

#[test]
fn those_that_a_system_sends_wait_through_a_pause_and_a_save() {
    let mut rig = game(Lang::Lua, 1);
    rig.load(Lang::Lua, SCENE);
    rig.world.send_event(ScriptEvent::new("ping").with("level", -1));
    rig.tick(1);
    rig.world.send_event(ScriptEvent::new("ping").with("level", -2));
    rig.save_and_load();
    rig.tick(2);
    assert_eq!(rig.printed(), ["1,-2", "2"]);

    rig.schedule = Schedule::builder().add(run_scripts.run_if(ecs::resource_exists::<Heard>)).build().unwrap();
    rig.world.send_event(ScriptEvent::new("ping").with("level", -3));
    rig.tick(4);
    rig.world.init_resource::<Heard>();
    rig.tick(1);
    assert_eq!(rig.printed(), ["3,-3"]);
}

#[test]
fn a_save_and_a_scene_keep_those_on_their_way() {
    for lang in LANGS {
        let mut unbroken = game(lang, 3);
        unbroken.load(lang, SCENE);
        unbroken.tick(5);

        let mut restored = game(lang, 3);
        let scripts = restored.world.remove_resource::<Scripts>().unwrap();
        restored.world = registry().load(&registry().save(&unbroken.world).unwrap()).unwrap();
        restored.world.insert_resource(scripts);
        restored.tick(1);
        assert_eq!(restored.printed(), ["3,4,5"]);

        let mut reloaded = game(lang, 1);
        reloaded.load(lang, &registry().write_scene(&unbroken.world).unwrap());
        reloaded.tick(1);
        assert_eq!(reloaded.printed(), ["3,4,5"]);
    }
}

#[test]
fn a_script_that_waits_for_a_declaration_starts_when_it_comes() {
    for lang in LANGS {
        let mut rig = game(lang, 1);
        rig.spawn(&format!("a_hears.{lang}"), 1);
        assert_mentions(rig.fail(), "unknown event `ping`");
        let level = ("level", ecs::ScalarType::F32, ecs::Scalar::Number(4.0));
        rig.world.declare(ecs::ComponentType::declare("ping", [level]).unwrap());
        rig.world.send_event(ScriptEvent::new("ping"));
        rig.tick(1);
        assert_eq!(rig.printed(), ["reloaded", "4"]);
    }
}
