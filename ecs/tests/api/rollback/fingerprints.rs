use super::{Notes, Sprite};
use crate::support::{Tag, assert_mentions};
use ecs::prelude::*;
use serde::{Deserialize, Serialize};
use std::collections::HashSet;

#[derive(Component, Resource, Relation, Serialize, Deserialize)]
struct Mass(f32);

#[derive(Component, Serialize, Deserialize)]
#[component(sparse)]
enum Mood {
    Calm,
    Fears(HashSet<u32>),
}

fn registry() -> Registry {
    let mut registry = Registry::new();
    registry.component::<Mass>("mass").resource::<Mass>("total").relation::<Mass>("pull").component::<Mood>("mood");
    registry
}

fn world() -> (World, [Entity; 3]) {
    let mut world = World::new();
    let entities = [1.0, f32::NAN, 3.0].map(|mass| world.spawn(Mass(mass)));
    world.insert(entities[0], Mood::Fears((0..50).collect())).unwrap();
    world.relate(entities[0], entities[1], Mass(4.0)).unwrap();
    world.insert_resource(Mass(5.0));
    (world, entities)
}

/// The names whose fingerprints an edit changes.
fn changed_by(edit: impl FnOnce(&mut World, [Entity; 3])) -> Vec<String> {
    let (registry, (original, _), (mut edited, entities)) = (registry(), world(), world());
    edit(&mut edited, entities);
    let [before, after] = [&original, &edited].map(|world| registry.fingerprints(world).unwrap());
    let names: Vec<_> = before.into_iter().filter(|(name, hash)| after[name] != *hash).map(|(name, _)| name).collect();
    assert_eq!(registry.fingerprint(&original).unwrap() == registry.fingerprint(&edited).unwrap(), names.is_empty());
    names
}

#[test]
fn it_names_what_differs() {
    assert_eq!(changed_by(|world, [a, ..]| _ = world.insert(a, Mass(-1.0))), ["mass"]);
    assert_eq!(changed_by(|world, [a, _, c]| _ = (world.insert(a, Mass(3.0)), world.insert(c, Mass(1.0)))), ["mass"]);
    assert_eq!(changed_by(|world, [a, ..]| _ = world.insert(a, Mood::Fears((0..51).collect()))), ["mood"]);
    assert_eq!(changed_by(|world, [_, b, _]| _ = world.insert(b, Mood::Calm)), ["mood"]);
    assert_eq!(changed_by(|world, [a, b, _]| _ = world.relate(a, b, Mass(0.0))), ["pull"]);
    assert_eq!(changed_by(|world, _| _ = world.remove_resource::<Mass>()), ["total"]);
    assert_eq!(changed_by(|world, _| world.insert_resource(Time::from_dt(1.0))), ["ecs::Time"]);
    assert_eq!(
        changed_by(|world, [a, ..]| _ = (world.insert(a, Name::new("")), world.remove::<Name>(a))),
        ["ecs::entities"]
    );
    assert_eq!(changed_by(|world, _| _ = crate::support::dead_entity(world)), ["ecs::entities"]);
}

#[test]
fn it_ignores_what_belongs_to_one_machine_and_lasts_over_a_load() {
    let unchanged = changed_by(|world, [a, b, _]| {
        world.insert(b, Mass(-f32::NAN)).unwrap();
        world.insert(a, Sprite("")).unwrap();
        world.init_resource::<Notes>();
        *world = registry().load(&registry().save(world).unwrap()).unwrap();
        world.insert(b, Sprite("")).unwrap();
    });
    assert_eq!(unchanged, [""; 0]);
}

#[test]
fn it_refuses_a_type_that_it_would_miss() {
    let mut world = World::new();
    world.spawn(Tag);
    assert_mentions(registry().fingerprint(&world).unwrap_err(), &["`Tag`", "transient"]);
}
