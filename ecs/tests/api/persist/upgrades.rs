//! Files from an older version of a game.

use crate::support::{assert_mentions, panic_message, schedule_of, tick};
use ecs::PersistErrorKind;
use ecs::prelude::*;
use serde::{Deserialize, Serialize};
use std::fmt::Debug;

macro_rules! in_files {
    ($($Kind:ident $Type:ident $fields:tt)*) => {$(
        #[derive($Kind, Serialize, Deserialize, Clone, PartialEq, Debug)]
        struct $Type $fields;
    )*};
}
in_files! {
    Component Health0(f32) Component Health1(f32, f32) Component Mana(u8)
    Resource Score0(u32) Resource Score1(u32, u32)
    Relation Guards0(Entity) Relation Guards1(Vec<Entity>)
}

#[derive(Component, Serialize, Deserialize, Clone, PartialEq, Debug)]
struct Health {
    hp: f32,
    max: f32,
}

fn first() -> Registry {
    let mut registry = Registry::new();
    registry.component::<Health0>("health").component::<Mana>("mana").state::<bool>("night");
    registry.resource::<Score0>("score").relation::<Guards0>("guards");
    registry
}

fn second() -> Registry {
    let mut registry = Registry::new();
    registry.component::<Health1>("health").upgrade("health", |old: Health0| Health1(old.0, 100.0));
    registry.ignore("mana").ignore("night").ignore("score").ignore("guards");
    registry
}

fn third() -> Registry {
    let mut registry = Registry::new();
    registry.component::<Health>("health").resource::<Score1>("score").relation::<Guards1>("guards");
    registry.upgrade("health", |old: Health0| Health1(old.0, 100.0));
    registry.upgrade("health", |old: Health1| Health { hp: old.0, max: old.1 });
    registry.upgrade("score", |old: Score0| Score1(old.0, 0)).upgrade("guards", |old: Guards0| Guards1(vec![old.0]));
    registry.ignore("mana").ignore("night");
    registry
}

const FIRST_SCENE: &str = r#"{
    "resources": { "score": 7, "night": { "current": true } },
    "prefabs": { "rat": { "components": { "health": 2, "mana": 1 } } },
    "entities": [
        { "name": "king", "components": { "health": 70, "mana": 3, "night::despawn_on_exit": true } },
        { "prefab": "rat", "pairs": { "guards": { "target": "king", "value": "king" } } }
    ]
}"#;

fn from_scene(registry: &Registry, scene: &str) -> World {
    let mut world = World::new();
    registry.load_scene(&mut world, scene).unwrap();
    world
}

/// Those of the entities, and of one more from each prefab.
fn healths(world: &mut World) -> Vec<(f32, f32)> {
    let prefabs = world.resource::<Prefabs>().clone();
    prefabs.names().for_each(|name| _ = world.spawn_prefab(prefabs.get(name).unwrap(), ()));
    let mut all: Vec<_> = world.query::<(Entity, &Health)>().iter().collect();
    all.sort_by_key(|it| it.0);
    all.into_iter().map(|(_, it)| (it.hp, it.max)).collect()
}

#[test]
fn every_kind_of_value_is_upgraded_once_from_a_scene_a_save_and_a_written_scene() {
    let (old, new) = (from_scene(&first(), FIRST_SCENE), third());
    let upgraded = new.load(&first().save(&old).unwrap()).unwrap();
    let worlds = [
        from_scene(&new, FIRST_SCENE),
        from_scene(&new, &first().write_scene(&old).unwrap()),
        from_scene(&new, &new.write_scene(&upgraded).unwrap()),
        new.load(&new.save(&upgraded).unwrap()).unwrap(),
        upgraded,
    ];
    for mut world in worlds {
        let king = world.query_filtered::<Entity, With<Name>>().single().unwrap();
        assert_eq!(world.pairs::<Guards1>().sources(king).next().unwrap().1, &Guards1(vec![king]));
        assert_eq!(world.resource::<Score1>(), &Score1(7, 0));
        assert_eq!(healths(&mut world), [(70.0, 100.0), (2.0, 100.0), (2.0, 100.0)]);
        assert!(world.query::<&Mana>().is_empty() && !world.contains_resource::<State<bool>>());
    }
}

#[test]
fn only_the_upgrades_that_are_due_run_and_a_prefab_keeps_the_versions_of_its_scene() {
    let mut world = second().load(&first().save(&from_scene(&first(), FIRST_SCENE)).unwrap()).unwrap();
    let scene = r#"{ "versions": { "health": 1 }, "entities": [{ "prefab": "ox" }], "prefabs": {
        "ox": { "components": { "health": [5, 6] } },
        "oxen": [{ "components": { "health": [7, 8] } }],
        "yak": { "entities": [{ "components": { "health": [3, 4] } }] },
        "zebu": { "versions": {}, "entities": [{ "components": { "health": 9 } }] }
    } }"#;
    second().load_scene(&mut world, scene).unwrap();
    assert!(second().write_scene(&world).unwrap().contains("\"versions\": {\n    \"health\": 1\n  }"));
    let mut world = third().load(&second().save(&world).unwrap()).unwrap();
    let from_prefabs = [(5.0, 6.0), (7.0, 8.0), (2.0, 100.0), (3.0, 4.0), (9.0, 100.0)];
    assert_eq!(healths(&mut world), [&[(70.0, 100.0), (2.0, 100.0), (5.0, 6.0)][..], &from_prefabs].concat());
    assert!(world.pairs::<Guards1>().is_empty() && !world.contains_resource::<Score1>());
}

#[test]
fn a_file_that_is_newer_than_a_type_or_does_not_fit_its_version_changes_nothing() {
    let newest = from_scene(&third(), FIRST_SCENE);
    let mut world = World::new();
    let errors = [
        second().load(&third().save(&newest).unwrap()).unwrap_err(),
        second().load_scene(&mut world, &third().write_scene(&newest).unwrap()).unwrap_err(),
    ];
    for error in errors {
        assert_eq!(error.kind(), PersistErrorKind::Newer);
        assert_mentions(error, &["\"health\"", "version 2", "(1)"]);
    }
    let unversioned = r#"[{ "components": { "health": 1 } }, { "components": { "health": { "hp": 1, "max": 2 } } }]"#;
    assert_mentions(
        third().load_scene(&mut world, unversioned).unwrap_err(),
        &["entity 2", "version 0 of 2", "\"versions\""],
    );
    let lone = r#"{ "versions": { "health": 2 }, "components": {} }"#;
    assert_mentions(third().load_scene(&mut world, lone).unwrap_err(), &["\"entities\""]);
    assert!(world.is_empty() && !world.contains_resource::<Prefabs>());
}

#[test]
fn upgrades_that_do_not_lead_to_a_registered_type_are_refused() {
    let unknown = panic_message(|| _ = first().upgrade("helth", |old: Health0| old));
    assert_mentions(unknown, &["\"helth\"", "did you mean \"health\""]);
    assert_mentions(panic_message(|| _ = second().upgrade("health", |old: Health0| old)), &["`Health0`", "`Health1`"]);

    let (mut registry, save) = (first(), first().save(&World::new()).unwrap());
    registry.upgrade("health", |old: Health0| Health1(old.0, 0.0));
    for error in [registry.load(&save).unwrap_err(), registry.save(&World::new()).unwrap_err()] {
        assert_mentions(error, &["last upgrade", "\"health\"", "`Health1`"]);
    }
}

#[test]
fn the_payloads_of_unread_removed_pairs_are_upgraded() {
    #[derive(Resource, Default)]
    #[resource(transient)]
    struct Heard(Vec<String>);
    #[exclusive]
    fn hear<R: Relation + Clone + Debug>(removed: RemovedRelations<R>, mut heard: ResMut<Heard>) {
        heard.0.extend(removed.read().map(|removal| format!("{removal:?}")));
    }
    let (mut world, mut schedule) = (World::new(), schedule_of(hear::<Guards0>));
    world.init_resource::<Heard>();
    let [guard, king] = [(); 2].map(|()| world.spawn(()));
    tick(&mut schedule, &mut world);
    world.relate(guard, king, Guards0(king)).unwrap();
    world.unrelate::<Guards0>(guard, king).unwrap();

    let upgraded = third().load(&first().save(&world).unwrap()).unwrap();
    for mut world in [third().load(&third().save(&upgraded).unwrap()).unwrap(), upgraded] {
        world.init_resource::<Heard>();
        tick(&mut schedule_of(hear::<Guards1>), &mut world);
        assert_eq!(world.resource::<Heard>().0, [format!("{:?}", (guard, king, Guards1(vec![king])))]);
    }
}
