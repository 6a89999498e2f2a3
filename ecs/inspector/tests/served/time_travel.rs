//! The timeline, the writers and the stops.

use crate::rig::{Rig, Tank, new_schedule};
use ecs::prelude::*;
use ecs_inspector::Inspector;
use serde_json::{Value, json};

fn span(rig: &mut Rig) -> [Option<u64>; 2] {
    let status = rig.ask(json!("status"));
    ["first", "last"].map(|end| status["timeline"][end].as_u64())
}

fn writes(rig: &mut Rig) -> Vec<String> {
    let line = |row: &Value| {
        format!("{} {} {}", row["frame"], row["system"].as_str().unwrap(), row["fields"]).replace('"', "")
    };
    rig.ask(json!({ "writes": { "search": "" } }))["rows"].as_array().unwrap().iter().rev().map(line).collect()
}

#[test]
fn steps_go_through_the_recorded_frames_and_then_tick_and_an_edit_starts_another_future() {
    let mut rig = Rig::new().paused();
    rig.run(5);
    rig.ask(json!({ "seek": 4 }));
    let levels = [(); 3].map(|()| (rig.ask(json!("step")), rig.level()).1);
    assert_eq!((levels, span(&mut rig)), ([10.0, 12.0, 14.0], [Some(0), Some(7)]));

    rig.ask(json!({ "seek": 2 }));
    rig.ask(json!({ "edit": { "value": rig.value(), "path": "leak", "text": "0" } }));
    assert_eq!(span(&mut rig), [Some(0), Some(2)]);
    rig.ask(json!({ "seek": 0 }));
    rig.ask(json!({ "seek": 99 }));
    rig.run(2);
    assert_eq!(rig.level(), 10.0);
}

#[test]
fn a_replay_names_the_same_writers_as_a_live_trace_and_changes_nothing() {
    let [live, replayed] = [true, false].map(|is_live| {
        let mut rig = Rig::new().paused();
        rig.ask(json!({ "select": is_live.then_some("0v1") }));
        rig.run(1);
        rig.world.get_mut::<Tank>(rig.tank).unwrap().leak = 0.0;
        rig.run(1);
        let before = rig.registry.save(&rig.world).unwrap();
        rig.ask(json!({ "select": "0v1" }));
        while rig.ask(json!({ "trace": {} })) != 0 {}
        assert_eq!(rig.registry.compare(&before, &rig.registry.save(&rig.world).unwrap()).unwrap(), []);
        let writers = rig.ask(json!({ "writers": { "from": 1, "to": 2 } }));
        assert_eq!(writers, json!({ "by_name": { "tank": { "level": ["fill"] } }, "untraced": 0 }));
        writes(&mut rig)
    });
    let expected = [
        "1 fill [[level,0.0,3.0]]",
        "1 drain [[level,3.0,2.0]]",
        "1 (outside the schedule) [[leak,1.0,0.0]]",
        "2 fill [[level,2.0,5.0]]",
    ];
    assert_eq!([live, replayed], [expected; 2]);
}

#[test]
fn a_stop_on_a_field_ignores_the_others_and_a_new_nan_names_its_system() {
    let mut rig = Rig::new().paused();
    let old = rig.world.spawn(Tank { level: f32::NAN, leak: 0.0 });
    rig.ask(json!({ "stop_on_change": { "value": rig.value(), "path": "leak" } }));
    rig.ask(json!({ "stop_on_nan": true }));
    rig.run(3);
    assert_eq!(rig.ask(json!("status"))["stops"]["hit"], Value::Null);

    rig.world.insert(rig.tank, Tank { level: 0.0, leak: 2.0 }).unwrap();
    rig.run(3);
    let status = rig.ask(json!("status"));
    let hit = &status["stops"]["hit"];
    assert_eq!([&status["frame"], &hit["before"], &hit["after"]], [&json!(4), &json!("1.0"), &json!("2.0")]);

    rig.world.insert(old, Tank { level: f32::INFINITY, leak: f32::INFINITY }).unwrap();
    rig.run(3);
    let status = rig.ask(json!("status"));
    let hit = &status["stops"]["hit"];
    assert_eq!(
        [&status["frame"], &hit["system"], &hit["value"]["entity"]],
        [&json!(5), &json!("drain"), &json!("1v1")]
    );
}

#[test]
fn the_timeline_stays_within_its_budget_or_says_why_there_is_none() {
    let mut rig = Rig::with(Inspector::serve(0).unwrap().memory_budget(200_000)).paused();
    rig.world.spawn_batch((0..1000).map(|_| Tank { level: 0.0, leak: 0.0 }));
    rig.run(30);
    let timeline = rig.ask(json!("status"))["timeline"].take();
    assert!((150_000..200_000).contains(&timeline["bytes"].as_u64().unwrap()), "{timeline}");
    assert!(timeline["first"].as_u64() > Some(20) && timeline["last"] == 30, "{timeline}");

    rig.world.spawn_batch((0..3000).map(|_| Tank { level: 0.0, leak: 0.0 }));
    rig.run(1);
    assert!(rig.ask(json!("status"))["timeline"]["refusal"].as_str().unwrap().contains("memory_budget"));
}

#[test]
fn a_world_without_snapshots_gets_all_but_the_timeline() {
    #[derive(Resource)]
    struct Socket;
    let mut rig = Rig::new().paused();
    rig.world.insert_resource(Socket);
    rig.ask(json!({ "select": "0v1" }));
    rig.ask(json!("step"));
    assert!(rig.ask(json!("status"))["timeline"]["refusal"].as_str().unwrap().contains("the resource `Socket`"));
    assert_eq!(writes(&mut rig).len(), 2);
    assert_eq!(rig.post("ask", json!([{ "seek": 0 }])).text(), "there is no timeline");

    rig.world.remove_resource::<Socket>();
    rig.run(2);
    assert_eq!(span(&mut rig), [Some(1), Some(3)]);

    rig.ask(json!({ "record": false }));
    rig.run(2);
    assert_eq!(span(&mut rig), [None; 2]);
    rig.ask(json!({ "record": true }));
    assert_eq!(span(&mut rig), [Some(5); 2]);
}

#[test]
fn the_timeline_follows_a_game_that_rewinds_or_loads_by_itself() {
    let mut rig = Rig::new().paused();
    rig.run(2);
    let (snapshot, save) = (rig.schedule.snapshot(&mut rig.world).unwrap(), rig.registry.save(&rig.world).unwrap());
    rig.run(3);
    rig.schedule.restore(&mut rig.world, &snapshot).unwrap();
    assert_eq!(span(&mut rig), [Some(0), Some(2)]);

    (rig.world, rig.schedule) = (rig.registry.load(&save).unwrap(), new_schedule());
    rig.run(1);
    rig.ask(json!({ "seek": 0 }));
    assert_eq!((span(&mut rig), rig.level()), ([Some(2), Some(3)], 4.0));
}

#[test]
fn an_entity_keeps_its_transient_parts_over_a_visit_to_the_frames_before_its_birth() {
    #[derive(Component, PartialEq, Debug)]
    #[component(transient)]
    struct Sprite(String);
    #[exclusive]
    fn hatch(time: Res<Time>, mut commands: Commands) {
        if time.frame() == 3 {
            commands.spawn(Sprite("egg".into()));
        }
    }
    let mut rig = Rig::new().paused();
    rig.schedule = Schedule::builder().add(hatch).build().unwrap();
    rig.run(5);
    let chick = rig.world.query_filtered::<Entity, With<Sprite>>().single().unwrap();
    rig.world.get_mut::<Sprite>(chick).unwrap().0 = "chick".into();
    let check = |rig: &Rig| assert_eq!(rig.world.get::<Sprite>(chick), Some(&Sprite("chick".into())));

    rig.ask(json!({ "seek": 1 }));
    assert!(!rig.world.contains(chick));
    rig.ask(json!({ "seek": 4 }));
    check(&rig);
    rig.post("compare-frames", json!([0, 2])).json();
    check(&rig);
    rig.ask(json!({ "select": chick.to_string() }));
    while rig.ask(json!({ "trace": {} })) != 0 {}
    check(&rig);
}
