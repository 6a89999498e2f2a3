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
        let values = ["hp", "team", "exact", "alive", "foe"].map(|it| value_of(&world, entity, "Health", it).unwrap());
        (values, has(&world, entity, "Shielded"))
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
        registry().load_scene_file(&mut world, stored(file)).unwrap();
        let mut rig = check_and_go_on(world);
        rig.tick(2);
        assert_eq!(rig.number(named(&rig.world, "orc"), "Health", "hp"), Some(50.0 - 7.0 * 3.0));
    }
}

/// The save and the two scenes.
fn stored_worlds() -> [World; 3] {
    let scene = |file| {
        let mut world = World::new();
        registry().load_scene_file(&mut world, stored(file)).unwrap();
        world
    };
    [registry().load_file(stored("0.1.0.sav")).unwrap(), scene("0.1.0-registry.json"), scene("0.1.0-types.json")]
}

#[test]
fn a_stored_prefab_spawns_declared_components_also_after_another_save() {
    for world in stored_worlds() {
        let mut written = World::new();
        registry().load_scene(&mut written, &registry().write_scene(&world).unwrap()).unwrap();
        for mut world in [registry().load(&registry().save(&world).unwrap()).unwrap(), written, world] {
            let prefab = world.resource::<ecs::Prefabs>().get("spark").unwrap().clone();
            let spawned = world.spawn_prefab(&prefab, ());
            let scene = r#"[{ "prefab": "spark" }, { "prefab": "spark", "components": { "Health": { "hp": 7 } } }]"#;
            let placed = registry().load_scene(&mut world, scene).unwrap();
            let hp = [spawned, placed[0], placed[1]].map(|entity| value_of(&world, entity, "Health", "hp").unwrap());
            assert_eq!(hp, [2.into(), 2.into(), 7.into()]);
            // Only the prefab's text keeps the old form.
            let text = registry().write_scene(&world).unwrap();
            assert_eq!((text.matches("script::data").count(), text.matches("script::types").count()), (1, 0));
        }
    }
}

#[test]
fn values_that_were_never_declared_or_do_not_fit_are_kept_as_scripts_saw_them() {
    let scene = r#"{ "resources": { "script::types": { "Ammo": { "left": "u8", "range": 9 } } },
        "entities": [{ "name": "gun", "components": { "script::data": {
            "Ammo": { "left": 300.5, "wet": true }, "Owner": { "is": { "entity": "gun" }, "since": 0.1 }
        } } }] }"#;
    let mut world = World::new();
    for _ in 0..2 {
        let gun = registry().load_scene(&mut world, scene).unwrap()[0];
        let fields = [("Ammo", "left"), ("Ammo", "range"), ("Ammo", "wet"), ("Owner", "is"), ("Owner", "since")];
        let values = fields.map(|(component, field)| value_of(&world, gun, component, field).unwrap());
        assert_eq!(values, [255.into(), 9.into(), true.into(), gun.into(), 0.1.into()]);
    }
    let error = registry().load_scene(&mut World::new(), &scene.replace("u8", "byte")).unwrap_err();
    assert_mentions(error, "`Ammo.left` must be");
}
