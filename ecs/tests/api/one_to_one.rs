//! Relations in which a target has one source too.

use crate::support::*;
use ecs::RelateErrorKind;
use ecs::prelude::*;

#[derive(Relation, Clone)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[relation(one_to_one)]
struct Reserves;

#[test]
fn a_second_claim_is_refused_and_changes_nothing() {
    let mut world = World::new();
    let [ann, bob, ore, log] = spawn_array(&mut world);
    world.relate(ann, ore, Reserves).unwrap();
    world.relate(ann, ore, Reserves).unwrap();
    world.relate(bob, log, Reserves).unwrap();
    let error = world.relate(bob, ore, Reserves).unwrap_err();
    assert_eq!(error.kind, RelateErrorKind::TargetTaken);
    assert_mentions(error, &["Reserves", "one_to_one"]);
    assert!(world.pairs::<Reserves>().get(bob, log).is_some());

    world.clone_entity(ann).unwrap();
    assert_eq!(world.pairs::<Reserves>().len(), 2);
    world.despawn(ann).unwrap();
    world.relate(bob, ore, Reserves).unwrap();
    assert_eq!(world.pairs::<Reserves>().sources(log).len(), 0);
}

#[test]
fn of_many_commands_the_first_wins_on_any_threads() {
    #[system(With<A>, parallel)]
    fn claim(worker: Entity, item: Single<Entity, With<Tag>>, mut commands: Commands) {
        commands.relate(worker, *item, Reserves);
    }
    for builder in every_setting() {
        let mut world = World::new();
        let (workers, item) = (spawn_numbered(&mut world, MANY), world.spawn(Tag));
        tick(&mut builder.add(claim).build().unwrap(), &mut world);
        assert!(world.pairs::<Reserves>().sources(item).map(|(worker, _)| worker).eq([workers[0]]));
    }
}

#[cfg(feature = "serde")]
#[test]
fn a_scene_with_two_claims_is_refused() {
    let (mut registry, mut world) = (Registry::new(), World::new());
    registry.relation::<Reserves>("reserves");
    let scene = r#"[{ "name": "ore" }, { "count": 2, "pairs": { "reserves": "ore" } }]"#;
    assert_mentions(registry.load_scene(&mut world, scene).unwrap_err(), &["one to one"]);
    assert!(world.is_empty());
}
