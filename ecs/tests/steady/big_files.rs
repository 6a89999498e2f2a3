//! Files take memory in proportion to their size, however small their parts are.

use crate::meter::new_meter;
use ecs::prelude::*;
use serde::{Deserialize, Serialize};

#[derive(Component, Serialize, Deserialize, PartialEq)]
struct Terrain(Vec<u8>);

#[derive(Component, Serialize, Deserialize)]
struct Cells(Vec<Cell>);

#[derive(Serialize, Deserialize, Clone)]
struct Cell {
    material: u8,
}

const COUNT: usize = 100_000;

fn registry() -> Registry {
    let mut registry = Registry::new();
    registry.component::<Terrain>("terrain").component::<Cells>("cells");
    registry
}

#[test]
fn a_scene_takes_at_most_three_times_its_text_beside_the_world() {
    let list = |item: fn(usize) -> String| (0..COUNT).map(item).collect::<Vec<_>>().join(",");
    let scenes = [
        (format!("[{}]", list(|_| "0".into())), false),
        (format!("{{{}}}", list(|_| r#""":0"#.into())), false),
        (format!(r#"{{"components":{{"terrain":[{}]}}}}"#, list(|_| "0".into())), true),
        (format!("[{}]", list(|_| r#"{"components":{"terrain":[1]}}"#.into())), true),
        (format!("[{}]", list(|nth| format!(r#"{{"id":"{nth}"}}"#))), true),
        (
            format!(
                "[{}]",
                list(|nth| format!(r#"{{"name":"{nth}","pairs":{{"child_of":"{}"}}}}"#, nth + 1))
                    + r#",{"id":"100000"}"#
            ),
            true,
        ),
    ];
    let (registry, meter) = (registry(), new_meter!());
    for (scene, is_valid) in &scenes {
        let mut world = World::new();
        meter.take_peak();
        let entities = registry.load_scene(&mut world, scene);
        assert_eq!(entities.is_ok(), *is_valid);
        let beside_world = meter.take_peak() - meter.bytes();
        assert!(beside_world <= 3 * scene.len().cast_signed(), "{beside_world} for {}: {}", scene.len(), &scene[..40]);
    }
}

#[test]
fn a_big_value_takes_a_few_times_its_size_in_a_save() {
    let (registry, meter) = (registry(), new_meter!());
    let mut worlds = [World::new(), World::new()];
    worlds[0].spawn(Terrain((0..COUNT).map(|nth| nth as u8).collect()));
    worlds[1].spawn(Cells(vec![Cell { material: 1 }; COUNT]));
    for world in &worlds {
        let before = meter.bytes();
        meter.take_peak();
        let save = registry.save(world).unwrap();
        let loaded = registry.load(&save).unwrap();
        let taken = meter.take_peak() - before;
        assert!(taken <= 3 * save.len().cast_signed(), "{taken} for {}", save.len());
        assert_eq!(registry.checksum(&loaded).unwrap(), registry.checksum(world).unwrap());
    }
}
