//! Components that scenes and programs declare at run time.

use super::{Health, named, registry};
use crate::support::{A, assert_mentions, schedule_of};
use ecs::prelude::*;
use ecs::{ComponentType, DeclaredTypes, Scalar, ScalarType};

const SCENE: &str = r#"{
  "types": {
    "Shield": { "power": 100, "team": "u8", "is_up": true, "owner": "entity", "hits": { "type": "i64", "default": -3 } },
    "Boss": {}
  },
  "prefabs": { "drone": { "components": { "Shield": { "team": 7 } } } },
  "entities": [
    { "name": "ship", "components": { "Shield": { "power": 2.5, "owner": "pilot" }, "Boss": {}, "health": 4 } },
    { "name": "pilot", "prefab": "drone" }
  ]
}"#;

fn loaded() -> World {
    let mut world = World::new();
    registry().load_scene(&mut world, SCENE).unwrap();
    world
}

fn type_of(world: &World, name: &str) -> ComponentType {
    world.resource::<DeclaredTypes>().get(name).unwrap()
}

fn field(world: &World, entity: Entity, name: &str) -> Option<Scalar> {
    world.get_field(entity, type_of(world, "Shield").field(name)?)
}

fn assert_as_in_the_scene(world: &World) {
    let (ship, pilot) = (named(world, "ship"), named(world, "pilot"));
    let values = |entity| ["power", "team", "is_up", "owner", "hits"].map(|name| field(world, entity, name).unwrap());
    let (number, up) = (Scalar::Number, Scalar::Bool(true));
    assert_eq!(values(ship), [number(2.5), number(0.0), up, Scalar::Entity(pilot), number(-3.0)]);
    assert_eq!(values(pilot), [number(100.0), number(7.0), up, Scalar::Entity(Entity::PLACEHOLDER), number(-3.0)]);
    assert_eq!([ship, pilot].map(|entity| world.has_type(entity, type_of(world, "Boss"))), [true, false]);
    assert_eq!(world.get::<Health>(ship), Some(&Health(4)));
}

#[test]
fn a_scenes_types_come_back_from_a_save_a_written_scene_and_a_snapshot() {
    let (registry, mut world) = (registry(), loaded());
    assert_as_in_the_scene(&world);
    let resumed = registry.load(&registry.save(&world).unwrap()).unwrap();
    assert_as_in_the_scene(&resumed);
    assert_eq!(registry.checksum(&resumed).unwrap(), registry.checksum(&world).unwrap());
    assert_eq!(registry.fingerprint(&resumed).unwrap(), registry.fingerprint(&world).unwrap());

    let (text, mut again) = (registry.write_scene(&world).unwrap(), World::new());
    registry.load_scene(&mut again, &text).unwrap();
    assert_as_in_the_scene(&again);
    assert_eq!(registry.write_scene(&again).unwrap(), text);

    let mut schedule = Schedule::builder().build().unwrap();
    let snapshot = schedule.snapshot(&mut world).unwrap();
    let hashes = |world: &World| (registry.checksum(world).unwrap(), registry.fingerprint(world).unwrap());
    let (before, ship, shield) = (hashes(&world), named(&world, "ship"), type_of(&world, "Shield"));
    assert!(world.set_field(ship, shield.field("team").unwrap(), Scalar::Number(1.0)));
    assert!(hashes(&world).0 != before.0 && hashes(&world).1 != before.1);
    world.declare(ComponentType::declare("Shield", []).unwrap());
    schedule.restore(&mut world, &snapshot).unwrap();
    assert_as_in_the_scene(&world);
    assert_eq!(hashes(&world), before);
}

#[test]
fn a_new_declaration_keeps_what_it_can_hold_also_for_prefabs() {
    let mut world = loaded();
    let old_drone = world.resource::<Prefabs>().get("drone").unwrap().clone();
    let scene = r#"{ "types": { "Shield": { "power": "i32", "team": 1, "heat": 9 } } }"#;
    registry().load_scene(&mut world, scene).unwrap();
    let new_drone = world.resource::<Prefabs>().get("drone").unwrap().clone();
    let (old, new) = (world.spawn_prefab(&old_drone, ()), world.spawn_prefab(&new_drone, ()));
    let values = |entity| ["power", "team", "heat", "owner"].map(|name| field(&world, entity, name));
    let numbers =
        |[power, team, heat]: [f64; 3]| [Some(power), Some(team), Some(heat), None].map(|it| it.map(Scalar::Number));
    assert_eq!(values(named(&world, "ship")), numbers([0.0, 0.0, 9.0]));
    assert_eq!(values(named(&world, "pilot")), numbers([100.0, 7.0, 9.0]));
    assert_eq!((values(old), values(new)), (numbers([100.0, 7.0, 9.0]), numbers([0.0, 7.0, 9.0])));
    assert_eq!(registry().load(&registry().save(&world).unwrap()).unwrap().len(), 4);
}

#[test]
fn a_new_declaration_rounds_no_integer_and_makes_no_number_infinite() {
    let (registry, mut world) = (registry(), World::new());
    let scene = r#"{
        "types": { "T": { "same": "u64", "signed": "u64", "too_high": "u64", "wide": "f64" } },
        "entities": [{ "components": { "T": {
            "same": 18446744073709551615, "signed": 9007199254740993, "too_high": 18446744073709551615, "wide": 1e300
        } } }]
    }"#;
    registry.load_scene(&mut world, scene).unwrap();
    let scene = r#"{ "types": { "T": { "same": "u64", "signed": "i64", "too_high": "i64", "wide": 4 } } }"#;
    registry.load_scene(&mut world, scene).unwrap();
    let kept = [r#""same": 18446744073709551615"#, r#""signed": 9007199254740993"#, r#""too_high": 0"#];
    assert_mentions(registry.write_scene(&world).unwrap(), &kept);
    let (entity, wide) = (world.query::<Entity>().iter().next().unwrap(), type_of(&world, "T").field("wide").unwrap());
    assert_eq!(world.get_field(entity, wide), Some(Scalar::Number(4.0)));
}

#[test]
fn a_prefab_brings_its_types_to_any_world() {
    let text = r#"{ "types": { "Shield": { "power": 5 } }, "entities": [{ "components": { "Shield": {} } }] }"#;
    let mut world = World::new();
    let entity = world.spawn_prefab(&registry().prefab(text).unwrap(), Health(1));
    let copy = world.clone_entity(entity).unwrap();
    let world = registry().load(&registry().save(&world).unwrap()).unwrap();
    assert_eq!([entity, copy].map(|it| field(&world, it, "power")), [Some(Scalar::Number(5.0)); 2]);
}

#[test]
fn a_mistake_names_its_line_and_declares_nothing() {
    let with_value = |value: &str| {
        format!("\"T\": {{ \"n\": \"u8\" }} }}, \"entities\": [{{ \"components\": {value} }}], \"resources\": {{")
    };
    for (types, words) in [
        (r#""T": { "n": "u9" }"#.to_owned(), &["types.T.n", "unknown type", "\"u8\""][..]),
        (r#""T": { "n": [1] }"#.to_owned(), &["types.T.n", "a default"]),
        (r#""T": { "n": 1e99 }"#.to_owned(), &["too large"]),
        (r#""T": { "n": { "type": "u8", "default": 300 } }"#.to_owned(), &["types.T.n.default", "300"]),
        (r#""T": { "n": { "type": "u64", "default": 9007199254740993 } }"#.to_owned(), &["2^53"]),
        (r#""health": {}"#.to_owned(), &["\"health\"", "`Health`"]),
        (r#""ecs::Name": {}"#.to_owned(), &["built in"]),
        (r#""Taken": {}"#.to_owned(), &["built in"]),
        (with_value(r#"{ "T": { "m": 1 } }"#), &["entity 1", "unknown field \"m\""]),
        (with_value(r#"{ "T": { "n": 1.5 } }"#), &["components.T.n", "1.5"]),
        (with_value(r#"{ "T": 3 }"#), &["components.T", "an object"]),
        (with_value(r#"{ "t": {} }"#), &["did you mean \"T\""]),
    ] {
        let (mut world, mut registry) = (World::new(), registry());
        let error = registry.reserve_name("Taken").load_scene(&mut world, &format!("{{\n\"types\": {{ {types} }} }}"));
        assert_eq!(error.as_ref().unwrap_err().line(), Some(2));
        assert_mentions(error.unwrap_err(), words);
        assert!(world.is_empty() && !world.contains_resource::<DeclaredTypes>());
    }
}

#[test]
fn a_declaration_is_checked_and_equal_ones_are_one_type() {
    let int = |name, default| (name, ScalarType::U8, Scalar::Number(default));
    let declare = |fields: &[_]| ComponentType::declare("T", fields.iter().copied());
    assert_eq!(declare(&[int("a", 1.0), int("b", 2.0)]), declare(&[int("b", 2.0), int("a", 1.0)]));
    assert_ne!(declare(&[int("a", 1.0)]), declare(&[int("a", 2.0)]));
    assert_mentions(declare(&[int("a", 1.0), int("a", 1.0)]).unwrap_err(), &["T.a", "twice"]);
    assert_mentions(declare(&[int("a", -1.0)]).unwrap_err(), &["T.a", "u8"]);
    let names: Vec<String> = (0..65).map(|nth| nth.to_string()).collect();
    let many = names.iter().map(|name| (&**name, ScalarType::Bool, Scalar::Bool(true)));
    assert_mentions(ComponentType::declare("T", many).unwrap_err(), &["64 fields"]);
}

#[test]
fn a_type_that_the_world_has_lost_or_that_shadows_a_name_is_not_saved_in_silence() {
    let mut world = loaded();
    world.remove_resource::<DeclaredTypes>();
    assert_mentions(registry().save(&world).unwrap_err(), &["Shield"]);
    let mut world = World::new();
    world.declare(ComponentType::declare("health", []).unwrap());
    assert_mentions(registry().write_scene(&world).unwrap_err(), &["\"health\"", "`Health`"]);
}

#[test]
fn any_component_comes_and_goes_by_its_type() {
    #[derive(Component)]
    #[component(sparse)]
    struct Note(#[allow(dead_code)] String);
    #[derive(Resource, Default)]
    struct Losses(Vec<usize>);
    #[exclusive]
    fn count(notes: RemovedComponents<Note>, names: RemovedComponents<Name>, mut losses: ResMut<Losses>) {
        losses.0 = vec![notes.len(), names.len()];
    }
    let (mut world, mut schedule) = (World::new(), schedule_of(count));
    world.init_resource::<Losses>();
    crate::support::tick(&mut schedule, &mut world);
    let marker = ComponentType::declare("Marker", []).unwrap();
    let entity = world.spawn((A(1), Note("kept outside".into()), Name::new("in a table")));
    world.insert_default(entity, marker).unwrap();
    for ty in [ComponentType::of::<Note>(), ComponentType::of::<Name>(), marker] {
        assert!(world.has_type(entity, ty) && world.remove_type(entity, ty));
        assert!(!world.has_type(entity, ty) && !world.remove_type(entity, ty));
    }
    crate::support::tick(&mut schedule, &mut world);
    assert_eq!((&world.resource::<Losses>().0[..], world.get::<A>(entity)), (&[1, 1][..], Some(&A(1))));
    world.despawn(entity).unwrap();
    assert!(world.insert_default(entity, marker).is_err());
}

#[test]
fn steps_run_after_each_load_and_may_fail_it() {
    let (mut registry, mut world) = (registry(), World::new());
    registry.after_load(|world| if world.len() < 2 { Ok(_ = world.spawn(())) } else { Err("it is full".into()) });
    registry.load_scene(&mut world, "[]").unwrap();
    let world = registry.load(&registry.save(&world).unwrap()).unwrap();
    assert_eq!(world.len(), 2);
    assert_mentions(registry.load(&registry.save(&world).unwrap()).unwrap_err(), &["it is full"]);
}

#[test]
fn a_text_field_is_saved_written_and_held_to_its_size() {
    let scene = |name: &str| {
        let types =
            r#""types": { "Sign": { "name": "text", "motto": { "type": "text", "default": "größer" }, "n": "u8" } }"#;
        format!(r#"{{ {types}, "entities": [{{ "components": {{ "Sign": {{ "name": "{name}" }} }} }}] }}"#)
    };
    let (registry, mut world, longest) = (Registry::new(), World::new(), "é".repeat(128));
    let entity = registry.load_scene(&mut world, &scene(&longest)).unwrap()[0];
    let mut rewritten = World::new();
    registry.load_scene(&mut rewritten, &registry.write_scene(&world).unwrap()).unwrap();
    let sign = world.resource::<DeclaredTypes>().get("Sign").unwrap();
    let text = |text: &str| Some(Scalar::Text(text.try_into().unwrap()));
    for copy in [registry.load(&registry.save(&world).unwrap()).unwrap(), rewritten] {
        let fields = ["name", "motto"].map(|name| copy.get_field(entity, sign.field(name).unwrap()));
        assert_eq!(fields, [text(&longest), text("größer")]);
    }

    let (name, (archetype, row)) = (sign.field("name").unwrap(), world.row_of(entity).unwrap());
    world.write_field(archetype, name, row, &std::array::from_fn::<u8, 256, _>(|at| if at < 2 { b'a' } else { 0xff }));
    assert_eq!(world.get_field(entity, name), text("aa"));
    assert!(!world.set_field(entity, name, Scalar::Number(1.0)));
    let error = registry.load_scene(&mut world, &scene(&(longest + "!"))).unwrap_err();
    assert!(error.to_string().contains("a text of 257 bytes is over the limit of 256"), "{error}");
}
