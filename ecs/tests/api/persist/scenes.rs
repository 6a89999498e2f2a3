//! Scenes that load, and the text that is written.

use super::*;
use crate::support::{assert_mentions, panic_message, schedule_of, tick};
use ecs::PersistErrorKind;
use std::collections::HashMap;

#[test]
fn the_scene_of_version_1_opens_and_is_written_back_the_same() {
    let mut world = World::new();
    let entities = registry().load_scene_file(&mut world, fixture("scene-v1.json")).unwrap();
    let [zoe, first, second, pack, _] = entities[..] else { panic!("{entities:?}") };

    assert_eq!(world.len(), 5);
    assert_eq!(named(&world, "Zoë"), zoe);
    assert_eq!(world.resource::<Game>(), &Game { score: 7, player: Some(zoe) });
    assert_eq!(world.get::<Velocity>(zoe), Some(&Velocity { x: 0.1, y: -2.0 }));
    assert_eq!((world.get::<Follow>(first), world.get::<Frozen>(first)), (Some(&Follow(second)), Some(&Frozen)));
    assert_eq!(world.get::<Order>(second), Some(&Order::Guard { ward: zoe, radius: 4.0 }));
    assert_eq!(targets::<Hunting>(&world, first), [second, zoe]);
    assert_eq!(world.pairs().get(first, zoe), Some(&Hunting { speed: 0.5 }));
    assert_eq!(sources::<ChildOf>(&world, pack), [second, first]);
    assert!(world.get::<Name>(pack).is_none());
    let Follow(dead) = *world.get::<Follow>(second).unwrap();
    assert_eq!(world.pairs().get(second, dead), Some(&Remembers(9)));

    let text = std::fs::read_to_string(fixture("scene-v1.json")).unwrap();
    assert_eq!(registry().write_scene(&world).unwrap(), text);
    assert_eq!(world.spawn(()).index(), dead.index());
    assert!(!world.contains(dead));
}

#[test]
fn a_scene_a_list_and_a_lone_entity_load_alike() {
    let entity = r#"{"name": "Enemy", "components": {"velocity": {"x": 0, "y": 2}, "health": 3.0}}"#;
    for scene in [
        entity.to_owned(),
        format!("[{entity}]"),
        format!(r#"{{"entities": [{entity}]}}"#),
        format!(r#"{{"entities": [{entity}], "version": 1}}"#),
    ] {
        let (world, entities) = load(&scene).unwrap();
        assert_eq!(entities, [named(&world, "Enemy")]);
        assert_eq!(world.get::<Velocity>(entities[0]), Some(&Velocity { x: 0.0, y: 2.0 }));
        assert_eq!(world.get::<Health>(entities[0]), Some(&Health(3)));
    }
    for empty in ["[]", "{}", &registry().write_scene(&World::new()).unwrap()] {
        assert_eq!(load(empty).unwrap().1, []);
    }
}

#[test]
fn files_as_editors_save_them_load_like_clean_ones() {
    let clean = std::fs::read_to_string(fixture("scene-v1.json")).unwrap();
    let path = empty_folder("editors").join("Уровень 1 – é.json");
    for text in [format!("\u{feff}{clean}"), clean.replace('\n', "\r\n"), clean.replacen('ë', "\\u00eb", 2)] {
        std::fs::write(&path, text).unwrap();
        let mut world = World::new();
        registry().load_scene_file(&mut world, &path).unwrap();
        assert_eq!(registry().write_scene(&world).unwrap(), clean);
    }
}

#[test]
fn each_load_adds_entities_that_refer_to_their_own_copy() {
    let scene = r#"[{"components": {"follow": "b"}, "pairs": {"child_of": "b"}}, {"name": "b"}]"#;
    let mut world = World::new();
    let old: Vec<_> = world.spawn_batch([Health(0), Health(1), Health(2), Health(3)]).collect();
    old[1..].iter().for_each(|&entity| world.despawn(entity).unwrap());
    for _ in 0..3 {
        let loaded = registry().load_scene(&mut world, scene).unwrap();
        assert_eq!(world.get::<Follow>(loaded[0]), Some(&Follow(loaded[1])));
        assert_eq!(sources::<ChildOf>(&world, loaded[1]), [loaded[0]]);
    }
    assert_eq!((world.len(), world.get::<Health>(old[0])), (7, Some(&Health(0))));
}

#[test]
fn a_scenes_entities_count_as_added() {
    #[system(Added<Health>)]
    fn count(health: &Health, mut game: ResMut<Game>) {
        game.score += u32::from(health.0);
    }
    let (mut world, _) =
        load(r#"{"resources": {"game": {"score": 0}}, "entities": [{"components": {"health": 1}}]}"#).unwrap();
    let mut schedule = schedule_of(count);
    tick(&mut schedule, &mut world);
    registry().load_scene(&mut world, r#"{"components": {"health": 10}}"#).unwrap();
    tick(&mut schedule, &mut world);
    assert_eq!(world.resource::<Game>().score, 11);
}

#[test]
fn generated_ids_avoid_the_names_in_use() {
    let mut world = World::new();
    let names = ["a", "a", "a#1", "a#2", "#1", "dead#1", "dead", "dead", "", ""];
    let mut wards: Vec<_> = world.spawn_batch(names.map(Name::new)).collect();
    wards.extend([world.spawn(()), world.spawn(())]);
    world.spawn_batch(wards.iter().map(|&ward| Follow(ward)).chain([Follow(Entity::PLACEHOLDER)]));
    world.despawn(wards[11]).unwrap();

    let (loaded, entities) = load(&registry().write_scene(&world).unwrap()).unwrap();
    let followed: Vec<_> = loaded.query::<&Follow>().iter().map(|follow| follow.0).collect();
    assert_eq!(followed[..11], entities[..11]);
    assert!(!loaded.contains(followed[11]) && followed[11] != Entity::PLACEHOLDER);
    assert_eq!(followed[12], Entity::PLACEHOLDER);
    assert_eq!(loaded.query::<&Name>().iter().map(Name::as_str).collect::<Vec<_>>(), names);
}

#[test]
fn entities_can_be_the_keys_of_a_map() {
    let registry = registry_of::<Any<HashMap<Entity, u8>>>();
    let mut world = World::new();
    let scene = r#"[{"name": "a", "components": {"it": {"a": 1, "b": 2}}}, {"id": "b"}]"#;
    let entities = registry.load_scene(&mut world, scene).unwrap();
    assert_eq!(
        world.get::<Any<HashMap<Entity, u8>>>(entities[0]),
        Some(&Any(HashMap::from([(entities[0], 1_u8), (entities[1], 2)])))
    );
    assert_mentions(registry.write_scene(&world).unwrap(), &[r##""it": { "a": 1, "#1": 2 }"##]);
}

#[test]
fn what_json_cannot_hold_is_an_error_that_names_the_field() {
    let mut world = World::new();
    let entity = world.spawn((Name::new("Enemy"), Velocity { x: 0.0, y: f32::NAN }));
    let error = registry().write_scene(&world).unwrap_err();
    assert_eq!(error.kind(), PersistErrorKind::Unwritable);
    assert_mentions(error, &[r#"entity 0v1 ("Enemy"), components.velocity.y: JSON cannot hold the number NaN"#]);
    world.insert(entity, Velocity { x: f32::INFINITY, y: 0.0 }).unwrap();
    assert_mentions(registry().write_scene(&world).unwrap_err(), &["velocity.x", "inf"]);

    let mut world = World::new();
    world.spawn(Any(Some(None::<u8>)));
    assert_mentions(registry_of::<Any<Option<Option<u8>>>>().write_scene(&world).unwrap_err(), &["`Some`"]);
}

#[test]
fn every_type_in_a_world_must_be_named_or_transient() {
    let (mut world, _) = load(&std::fs::read_to_string(fixture("scene-v1.json")).unwrap()).unwrap();
    let gone = world.spawn(Any(0_u8));
    world.despawn(gone).unwrap();
    let mut registry = Registry::new();
    registry.component::<Velocity>("velocity").transient::<Health>().transient::<Follow>().transient::<Order>();
    registry.transient::<Remembers>();
    for error in [registry.write_scene(&world).unwrap_err(), registry.save(&world).unwrap_err()] {
        assert_eq!(error.kind(), PersistErrorKind::Unwritable);
        assert_mentions(error, &["know the component `Frozen`, the resource `Game`, the relation `Hunting`;"]);
    }

    registry.transient::<Frozen>().transient::<Game>().transient::<Hunting>();
    world.insert_resource(registry.clone());
    let scene = registry.write_scene(&world).unwrap();
    assert!(scene.contains("velocity") && !scene.contains("health") && !scene.contains("hunting"), "{scene}");
}

#[test]
fn a_type_has_one_name_and_a_name_one_type() {
    registry().component::<Health>("health");
    assert_mentions(panic_message(|| _ = registry().component::<Health>("hp")), &["`Health`", "\"health\""]);
    assert_mentions(panic_message(|| _ = registry().component::<Any<u8>>("health")), &["`Health`", "\"health\""]);
    assert_mentions(panic_message(|| _ = registry().component::<Any<u8>>("ecs::Any")), &["reserved"]);
    assert_mentions(panic_message(|| _ = registry().transient::<Health>()), &["`Health`"]);
    assert_mentions(panic_message(|| _ = Registry::new().transient::<Game>().resource::<Game>("g")), &["transient"]);
}
