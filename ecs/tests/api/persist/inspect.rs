//! Reading and editing registered values by field, and comparing saves.

use crate::support::{assert_mentions, schedule_of, tick};
use ecs::inspect::{Difference, ValueId};
use ecs::prelude::*;
use ecs::{ComponentType, Scalar, ScalarType};
use serde::{Deserialize, Serialize};
use std::collections::HashMap;

#[derive(Clone, PartialEq, Debug, Serialize, Deserialize)]
enum Job {
    Idle,
    Haul { to: Entity, load: u8 },
}

#[derive(Component, Clone, PartialEq, Debug, Serialize, Deserialize)]
struct Worker {
    title: String,
    job: Job,
    route: Vec<[f32; 2]>,
    seed: u64,
    stock: HashMap<String, i8>,
}

#[derive(Component, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[component(split)]
struct Speed(f32, f64);

#[derive(Component, Clone, Debug)]
struct Unregistered(#[allow(dead_code)] f32, #[allow(dead_code)] &'static str);

#[derive(Resource, Clone, Serialize, Deserialize)]
struct Score(u32);

#[derive(Relation, Clone, Serialize, Deserialize)]
struct Owes(f32);

fn village() -> (Registry, World, [Entity; 2]) {
    let (mut registry, mut world) = (Registry::new(), World::new());
    registry.component::<Worker>("worker").component::<Speed>("speed");
    registry.resource::<Score>("score").relation::<Owes>("owes");
    let stock = ["a b", "ore", "wood"].map(|name| (name.to_owned(), 1)).into();
    let worker = Worker { title: "cook".into(), job: Job::Idle, route: vec![[1.0, 2.0]], seed: u64::MAX, stock };
    let [ann, inn] = [world.spawn((Name::new("Ann"), worker, Speed(1.0, f64::INFINITY))), world.spawn(())];
    world.relate(ann, inn, Owes(2.0)).unwrap();
    world.insert_resource(Score(0));
    (registry, world, [ann, inn])
}

fn value(world: &World, entity: Entity, name: &str) -> ValueId {
    world.inspect(entity).values().chain(world.resource_values()).find(|id| id.type_name() == name).unwrap()
}

fn lines(differences: Vec<Difference>) -> Vec<String> {
    differences.iter().map(Difference::to_string).collect()
}

#[test]
fn each_field_is_listed_under_a_path_that_reads_it_and_an_edit_takes_its_text() {
    let (registry, mut world, [ann, _]) = village();
    let (id, original) = (value(&world, ann, "Worker"), world.get::<Worker>(ann).cloned());
    let fields = registry.reader(&world).fields(id, 100).unwrap();
    let paths: Vec<_> = fields.iter().map(|field| field.path.as_str()).collect();
    assert_eq!(paths[..6], ["title", "job", "route[0][0]", "route[0][1]", "seed", "stock[\"a b\"]"]);
    assert_eq!(registry.reader(&world).fields(id, 3).unwrap(), fields[..3]);
    for field in fields {
        assert_eq!(registry.reader(&world).field(id, &field.path).as_ref(), Some(&field.text));
        registry.edit(&mut world, id, &field.path, &field.text).unwrap();
    }
    let whole = registry.reader(&world).text(id).unwrap();
    registry.edit(&mut world, id, "", &whole).unwrap();
    assert_eq!(world.get::<Worker>(ann).cloned(), original);
}

#[test]
fn an_edit_reaches_every_kind_of_value_and_counts_as_a_change() {
    #[system(Changed<Speed>)]
    fn count_changes(_speed: &Speed, mut score: ResMut<Score>) {
        score.0 += 1;
    }
    let ((registry, mut world, [ann, inn]), mut schedule) = (village(), schedule_of(count_changes));
    let purse = ComponentType::declare("purse", [("coins", ScalarType::U8, Scalar::Number(9.0))]).unwrap();
    world.insert_default(ann, purse).unwrap();
    tick(&mut schedule, &mut world);
    for (name, path, text) in [
        ("Worker", "job", "{Haul: {to: 1v1, load: 3}}"),
        ("Worker", "job.Haul.load", " 4 "),
        ("Worker", "title", "\"head \\\"cook\\\" é\""),
        ("Worker", "route", "[[0, -1], [0.1, 3e2],]"),
        ("Speed", "[0]", "NaN"),
        ("Score", "", "10"),
        ("Owes", "", "-inf"),
        ("purse", "coins", "200"),
    ] {
        let id = value(&world, ann, name);
        registry.edit(&mut world, id, path, text).unwrap();
    }
    tick(&mut schedule, &mut world);
    let worker = world.get::<Worker>(ann).unwrap();
    assert_eq!((&worker.job, &*worker.title), (&Job::Haul { to: inn, load: 4 }, "head \"cook\" é"));
    assert_eq!(worker.route, [[0.0, -1.0], [0.1, 300.0]]);
    assert!(world.get::<Speed>(ann).is_some_and(|speed| speed.0.is_nan() && speed.1 == f64::INFINITY));
    assert_eq!(world.resource::<Score>().0, 11);
    assert_eq!(world.pairs::<Owes>().get(ann, inn).unwrap().0, f32::NEG_INFINITY);
    assert_eq!(world.get_field(ann, purse.field("coins").unwrap()), Some(Scalar::Number(200.0)));
}

#[test]
fn an_edit_that_does_not_fit_names_the_cause_and_changes_nothing() {
    let (registry, mut world, [ann, _]) = village();
    let (id, before, deep) = (value(&world, ann, "Worker"), registry.save(&world).unwrap(), "[".repeat(100_000));
    for (path, text, words) in [
        ("seed", "fast", &["worker.seed", "whole number", "fast"][..]),
        ("seed", "-1", &["worker.seed", "u64"]),
        ("stock.ore", "128", &["worker.stock.ore", "i8"]),
        ("stock.ore", "1.5", &["whole number"]),
        ("route[0][1]", "1e39", &["worker.route[0][1]", "too large"]),
        ("route", "[[1, 2], [1e39, 2]]", &["too large"]),
        ("route[0]", "[1, 2, 3]", &["a list of 2"]),
        ("route", "[[1, 2]", &["ends too soon"]),
        ("route", &deep, &["nest"]),
        ("job", "Idel", &["Idel", "Idle"]),
        ("title", "two words", &["quotes"]),
        ("title", "\"open", &["closed text"]),
        ("title", "", &["a value"]),
        ("", "{title: x}", &["missing"]),
        ("rout", "1", &["no field", "rout"]),
    ] {
        assert_mentions(registry.edit(&mut world, id, path, text).unwrap_err(), words);
    }
    assert_eq!(registry.save(&world).unwrap(), before);
    world.insert(ann, Unregistered(0.0, "")).unwrap();
    let unregistered = value(&world, ann, "Unregistered");
    assert_mentions(registry.edit(&mut world, unregistered, "", "1").unwrap_err(), &["not registered"]);
    registry.load_scene(&mut world, r#"{ "version": 1, "prefabs": { "hut": {} }, "entities": [] }"#).unwrap();
    let prefabs = value(&world, ann, "Prefabs");
    assert_mentions(registry.edit(&mut world, prefabs, "hut", "\"{}\"").unwrap_err(), &["load a scene"]);
    world.despawn(ann).unwrap();
    assert_mentions(registry.edit(&mut world, id, "seed", "1").unwrap_err(), &["has gone"]);
}

#[test]
fn nans_are_found_through_serde_and_debug_but_not_in_texts() {
    let (registry, mut world, [ann, inn]) = village();
    world.insert(inn, (Name::new("NaN"), Unregistered(1.0, "NaN"))).unwrap();
    assert_eq!(registry.reader(&world).nans(&|_| true), []);
    world.get_mut::<Worker>(ann).unwrap().route[0][1] = f32::NAN;
    world.get_mut::<Speed>(ann).unwrap().1 = f64::NAN;
    world.insert(inn, Unregistered(f32::NAN, "")).unwrap();
    world.pair_mut::<Owes>(ann, inn).unwrap().0 = f32::NAN;
    let expected = [(ann, "Worker"), (ann, "Speed"), (inn, "Unregistered"), (ann, "Owes")];
    let expected = expected.map(|(entity, name)| value(&world, entity, name));
    assert_eq!(registry.reader(&world).nans(&|_| true), expected);
    assert_eq!(registry.reader(&world).nans(&|id| id.type_name() == "Speed"), expected[1..2]);
}

#[test]
fn two_saves_differ_by_entity_and_field() {
    let (registry, mut world, [ann, inn]) = village();
    let before = registry.save(&world).unwrap();
    assert_eq!(registry.compare(&before, &registry.save(&registry.load(&before).unwrap()).unwrap()).unwrap(), []);

    let mut worker = world.get_mut::<Worker>(ann).unwrap();
    worker.route = vec![[1.0, 2.5], [0.0, 0.0]];
    worker.stock.remove("ore");
    world.remove::<Speed>(ann);
    world.pair_mut::<Owes>(ann, inn).unwrap().0 = 3.0;
    world.resource_mut::<Score>().0 = 1;
    world.spawn(Speed(0.0, 1.0));
    let expected = [
        "2v1 ecs::entity: (none) -> alive",
        "0v1 \"Ann\" owes(1v1): 2.0 -> 3.0",
        "score: 0 -> 1",
        "0v1 \"Ann\" speed: [1.0, inf] -> (none)",
        "2v1 speed: (none) -> [0.0, 1.0]",
        "0v1 \"Ann\" worker.route[0][1]: 2.0 -> 2.5",
        "0v1 \"Ann\" worker.route[1]: (none) -> [0.0, 0.0]",
        "0v1 \"Ann\" worker.stock.ore: 1 -> (none)",
    ];
    assert_eq!(lines(registry.compare(&before, &registry.save(&world).unwrap()).unwrap()), expected);
    assert_mentions(registry.compare(&before, b"[]").unwrap_err(), &["not a save"]);
}

#[test]
fn saves_with_equal_values_differ_by_their_order_or_by_what_systems_remember() {
    let (registry, mut world, _) = village();
    let [first, _] = [(); 2].map(|()| world.spawn(Speed(0.0, 0.0)));
    let before = registry.save(&world).unwrap();
    world.remove::<Speed>(first);
    world.insert(first, Speed(-0.0, 0.0)).unwrap();
    let differences = registry.compare(&before, &registry.save(&world).unwrap()).unwrap();
    assert_eq!(differences.iter().map(|it| &*it.name).collect::<Vec<_>>(), ["ecs::order"]);

    #[exclusive]
    fn remember(score: Res<Score>, mut sum: Local<u32>) {
        *sum += score.0;
    }
    let [a, b] = [1, 2].map(|score| {
        let ((_, mut world, _), mut schedule) = (village(), schedule_of(remember));
        world.insert_resource(Score(score));
        tick(&mut schedule, &mut world);
        world.insert_resource(Score(0));
        registry.save(&world).unwrap()
    });
    let [difference] = &registry.compare(&a, &b).unwrap()[..] else { panic!("one `Local` differs") };
    assert_mentions(difference, &["ecs::systems", "remember", "locals"]);
}

#[test]
fn dumps_compare_unregistered_types_by_their_debug() {
    let (registry, mut world, [_, inn]) = village();
    world.insert(inn, Unregistered(1.0, "a")).unwrap();
    let before = registry.dump(&world).unwrap();
    world.insert(inn, Unregistered(2.0, "a")).unwrap();
    let expected = ["1v1 Unregistered: Unregistered(1.0, \"a\") -> Unregistered(2.0, \"a\")"];
    assert_eq!(lines(before.compare(&registry.dump(&world).unwrap())), expected);
}
