//! Searches, the map and comparisons, whose answers stay small in a large world.

use crate::rig::{Rig, Tank};
use ecs::prelude::*;
use serde_json::{Value, json};

#[derive(Component, Clone)]
#[component(sparse)]
struct Rusty;

fn crowd(count: u32) -> Rig {
    let mut rig = Rig::new().paused();
    rig.world.spawn_batch((0..count).map(|nth| Tank { level: nth as f32, leak: 0.0 }));
    rig
}

#[test]
fn a_search_takes_names_ids_and_components() {
    let mut rig = Rig::new().paused();
    rig.world.spawn((Name::new("Östra Well 7"), Rusty));
    rig.world.spawn((Name::new("<script>well"), Tank { level: 0.0, leak: 0.0 }));
    rig.world.insert(rig.tank, Rusty).unwrap();
    for (search, expected) in [
        ("", "0v1 1v1 2v1"),
        ("WELL", "1v1 2v1"),
        ("östra well", "1v1"),
        ("<script>", "2v1"),
        ("tan", "0v1 2v1"),
        ("+tan", ""),
        ("+Rusty", "0v1 1v1"),
        ("+Tank -Rusty", "2v1"),
        ("rust -Name", "0v1"),
        ("2", "2v1"),
        ("well 7", "1v1"),
        ("2v1", "2v1"),
        ("2v2", ""),
        ("#1", "0v1"),
    ] {
        let found = rig.ask(json!({ "find": { "search": search, "offset": 0 } }));
        let ids: Vec<_> = found["rows"].as_array().unwrap().iter().map(|row| row[0]["id"].as_str().unwrap()).collect();
        assert_eq!(ids.join(" "), expected, "{search}");
    }
}

#[test]
fn a_large_world_is_paged_and_sampled() {
    let mut rig = crowd(70_000);
    let page = rig.ask(json!({ "find": { "search": "+Tank", "offset": 69_950 } }));
    assert!(page["total"] == 70_001 && page["rows"].as_array().unwrap().len() == 51);
    assert_eq!(page["rows"][0][0]["id"], "69950v1");

    let mut map = |view: Value| {
        let kind = std::any::type_name::<Tank>();
        let reply =
            rig.post("map", json!({ "type": kind, "search": "", "uses_z": false, "view": view, "selected": "77v1" }));
        let words: Vec<_> = reply.body.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect();
        (words[1], words[6..].chunks(5).map(|point| point[2]).collect::<Vec<_>>())
    };
    let (in_view, slots) = map(Value::Null);
    assert!(in_view == 70_001 && (33_000..=37_000).contains(&slots.len()) && slots.contains(&77));
    assert_eq!(map(json!([9.5, -1, 12.5, 1])), (3, vec![11, 12, 13, 77]));
}

#[test]
fn a_comparison_counts_all_and_lists_the_first_or_the_chosen() {
    let mut rig = crowd(500);
    rig.run(3);
    rig.post("compare-frames", json!([1, 2])).json();
    let all = rig.post("differences", json!({})).json();
    assert!(all["counts"] == json!({ "ecs::Time": 1, "tank": 501 }) && all["is_cut"] == true, "{}", all["counts"]);
    let one = rig.post("differences", json!({ "entity": "400v1" })).json()["rows"].take();
    let expected = json!([{
        "entity": { "id": "400v1", "name": null }, "target": null,
        "name": "tank", "path": "level", "before": "402.0", "after": "405.0",
    }]);
    assert_eq!((one, rig.level()), (expected, 6.0));
    assert_eq!(rig.post("compare-frames", json!([1, 9])).text(), "frame 9 is not on the timeline");
    assert_eq!(rig.level(), 6.0);
}
