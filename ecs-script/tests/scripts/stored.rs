//! Files that release 0.1.0 wrote still open whole. They hold `tests/stored/level.json` after five frames of 1/4 s.

use crate::rig::*;
use ecs::prelude::*;
use ecs_script::*;
use std::path::{Path, PathBuf};

pub fn stored(file: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/stored").join(file)
}

fn named(world: &World, name: &str) -> Entity {
    world.query::<(Entity, &Name)>().iter().find(|(_, own)| own.as_str() == name).unwrap().0
}

/// Checks the values, and runs one more frame.
fn check_and_go_on(mut world: World) -> Rig {
    let (knight, orc) = (named(&world, "knight"), named(&world, "orc"));
    let health = |entity| {
        let data = world.get::<ScriptData>(entity).unwrap();
        (["hp", "team", "exact", "alive", "foe"].map(|field| data.get("Health", field).unwrap()), data.has("Shielded"))
    };
    assert_eq!(health(knight), ([100.into(), 2.into(), 0.1.into(), true.into(), orc.into()], true));
    assert_eq!(health(orc), ([44.into(), 0.into(), 0.into(), false.into(), Entity::PLACEHOLDER.into()], false));
    let spark = world.query_filtered::<Entity, Without<Name>>().iter().next().unwrap();
    assert_eq!((health(spark).0[0].clone(), world.len()), (2.into(), 3));
    assert_eq!(world.get::<Transform>(knight), Some(&Transform::from_xy(5.0, 0.0)));
    let shape = world.get::<Shape2D>(knight).unwrap();
    assert_eq!((shape.kind, shape.size, shape.color.g), (ShapeKind::Ring, 3.0, 0x20));
    assert_eq!(Vec::from_iter(world.resource::<ecs::Prefabs>().names()), ["spark"]);
    assert_eq!(world.resource::<ecs::Seed>().0, 5);

    world.insert_resource(Scripts::builder(stored("")).build().unwrap());
    let mut rig = Rig { world, ..Rig::new() };
    assert_eq!((rig.state(knight, "blows"), rig.shared("score")), (Some(5.0), Some(12.0)));
    rig.tick(1);
    assert_eq!((rig.state(knight, "blows"), rig.shared("score")), (Some(6.0), Some(13.0)));
    rig
}

#[test]
fn a_save_opens_with_its_time_and_the_events_on_their_way() {
    let rig = check_and_go_on(registry().load_file(stored("0.1.0.sav")).unwrap());
    assert_eq!(rig.world.resource::<Time>().frame(), 6);
    assert_eq!(rig.number(named(&rig.world, "orc"), "Health", "hp"), Some(50.0 - 5.0 * 3.0));
}

#[test]
fn a_scene_opens_in_either_spelling() {
    for file in ["0.1.0-registry.json", "0.1.0-types.json"] {
        let mut world = World::new();
        load_scene_file(&registry(), &mut world, stored(file)).unwrap();
        let mut rig = check_and_go_on(world);
        rig.tick(2);
        assert_eq!(rig.number(named(&rig.world, "orc"), "Health", "hp"), Some(50.0 - 7.0 * 3.0));
    }
}
