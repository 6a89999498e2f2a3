//! A world with scripts rolls back.

use crate::rig::*;
use ecs::prelude::*;
use ecs_script::*;
use std::time::Duration;

const SCENE: &str = r#"{
    "types": { "Heat": { "level": 0, "source": "entity" }, "ping": { "from": "entity", "size": 0 } },
    "prefabs": {
        "spark": { "components": { "transform": {}, "velocity": { "x": 1 }, "batch_script": ["spark.LANG"] } },
        "late": { "components": { "batch_script": ["late.LANG"] } },
    },
    "entities": [{ "components": { "transform": {}, "batch_script": ["source.LANG", "slow.LANG"] } }],
}"#;

fn game(lang: Lang) -> Rig {
    let mut rig = Rig::with(|builder| builder.workers(2));
    rig.schedule = Schedule::builder().add((run_scripts, native_motion())).build().unwrap();
    let source = r#"ctx.spawn("spark", { Position2D: { y: Math.random() }, Heat: { source: q.entity[i] } });
        ctx.emit("ping", { from: q.entity[i], size: ctx.input.pointer.x + ctx.time });"#;
    let lua = "if ctx.frame == 5 or ctx.input.held.x then ctx.spawn('late') end";
    let js = "if (ctx.frame === 5 || ctx.input.held.x) ctx.spawn('late');";
    rig.each(lang, "source", "", &format!("{source} {}", pick(lang, lua, js)));
    let lua = "if q.state.age[i] > 3 then ctx.despawn(q.entity[i]) end";
    let js = "if (q.state.age[i] > 3) ctx.despawn(q.entity[i]);";
    let spark = format!("q.state.age[i] += 1; q.write.Heat.level[i] += ctx.shared.sum ?? 0; {}", pick(lang, lua, js));
    rig.each(lang, "spark", r#"query: { write: ["Heat"] }, state: { age: 0 }, native_motion: true"#, &spark);
    let lua = "for _, ping in ctx.events.ping do ctx.add('sum', ping.size * ctx.dt) end";
    let js = "for (const ping of ctx.events.ping) ctx.add('sum', ping.size * ctx.dt);";
    rig.each(lang, "slow", r#"events: ["ping"], tick_rate: 3"#, pick(lang, lua, js));
    rig.each(lang, "late", "tick_rate: 4", r#"ctx.add("late", ctx.dt)"#);
    rig.world.init_resource::<ScriptInput>();
    rig.load(lang, SCENE);
    rig
}

/// Runs a frame whose length and input follow from `choice`, and returns the world's fingerprint.
fn step(rig: &mut Rig, choice: u8) -> u64 {
    rig.world.resource_mut::<ScriptInput>().update((choice > 100).then_some("x"), [choice.into(), 0.0]);
    rig.schedule.tick(&mut rig.world, Duration::from_millis(10 + u64::from(choice))).unwrap();
    assert_eq!(rig.scripts().take_errors(), []);
    // It waits in the world's events for the next frame.
    rig.world.send_event(ScriptEvent::new("ping").with("size", u32::from(choice)));
    registry().fingerprint(&rig.world).unwrap()
}

#[test]
fn nothing_of_an_abandoned_future_shows() {
    for lang in LANGS {
        let (mut unbroken, mut rolled) = (game(lang), game(lang));
        for frame in 1..=13 {
            let snapshot = rolled.schedule.snapshot(&mut rolled.world).unwrap();
            (0..frame % 5).for_each(|ahead| _ = step(&mut rolled, 200 + ahead));
            rolled.schedule.restore(&mut rolled.world, &snapshot).unwrap();
            assert_eq!(step(&mut rolled, frame), step(&mut unbroken, frame), "{lang}, frame {frame}");
        }
        assert!(rolled.shared("sum") > Some(0.0) && rolled.shared("late") > Some(0.0));
    }
}
