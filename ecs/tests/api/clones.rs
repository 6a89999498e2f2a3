//! `clone_entity`.

use crate::support::*;
use crate::tokens::{self, Token};
use ecs::CloneError;
use ecs::prelude::*;

#[test]
fn a_clone_has_the_components_and_targets_but_no_children() {
    #[derive(Component, Clone, Copy)]
    #[component(split)]
    struct Wide([u32; 3]);
    #[derive(Relation, Clone)]
    #[relation(on_target_despawn = keep)]
    struct Mourns;

    let (mut world, mut schedule) = (new_world(), schedule_of(watch));
    let [parent, original, child, lost] = spawn_array(&mut world);
    world.insert(original, (Name::new("hare"), Wide([1, 2, 3]))).unwrap();
    world.relate(original, parent, ChildOf).unwrap();
    world.relate(child, original, ChildOf).unwrap();
    [lost, child, parent].iter().zip(0..).for_each(|(&to, value)| world.relate(original, to, Likes(value)).unwrap());
    world.relate(original, lost, Mourns).unwrap();
    world.despawn(lost).unwrap();
    entities_seen(&mut schedule, &mut world);

    // Enough to move the columns.
    let copies: Vec<_> = (0..200).map(|_| world.clone_entity(original).unwrap()).collect();
    assert_eq!(entities_seen(&mut schedule, &mut world), copies);
    for copy in copies {
        assert_eq!(
            (world.get::<Name>(copy).unwrap().as_str(), world.get::<Wide>(copy).unwrap().0),
            ("hare", [1, 2, 3])
        );
        assert!(world.pairs::<Likes>().targets(copy).eq([(child, &Likes(1)), (parent, &Likes(2))]));
        assert!(world.pairs::<Mourns>().get(copy, lost).is_some());
        assert_eq!(world.pairs::<ChildOf>().sources(copy).len(), 0);
    }
    world.despawn(parent).unwrap();
    assert!(world.is_empty() && world.pairs::<Mourns>().is_empty());
}

#[test]
fn what_cannot_be_cloned_is_named_and_nothing_changes() {
    #[derive(Component)]
    struct Unique;
    #[derive(Relation)]
    struct Owns;

    let mut world = World::new();
    let (entity, other, dead) = (world.spawn((A(0), Unique)), world.spawn(()), dead_entity(&mut world));
    world.relate(entity, other, Owns).unwrap();
    assert_mentions(world.clone_entity(entity).unwrap_err(), &["`Unique`, `Owns`", "derive `Clone`"]);
    assert!(matches!(world.clone_entity(dead), Err(CloneError::Dead(_))));
    assert_eq!(world.len(), 2);
    world.clone_entity(other).unwrap();
}

#[test]
fn a_clone_that_panics_leaves_no_row() {
    #[derive(Component)]
    struct Brittle;
    impl Clone for Brittle {
        fn clone(&self) -> Self {
            panic!("it broke")
        }
    }

    let mut world = World::new();
    let entity = world.spawn((Token::new(0), Brittle));
    assert_eq!(panic_message(|| world.clone_entity(entity)), "it broke");
    assert_eq!((world.len(), tokens::live()), (1, 1));
}

#[test]
fn a_clone_gets_transient_components_only_from_requirements_and_hooks() {
    #[derive(Component, Default)]
    #[component(transient)]
    struct Sprite(u32);
    #[derive(Component, Clone)]
    #[component(transient)]
    struct Voice;
    #[derive(Component, Clone)]
    #[require(Sprite)]
    struct Enemy;

    let mut world = World::new();
    let original = world.spawn((Enemy, Sprite(7), Voice));
    let copy = world.clone_entity(original).unwrap();
    assert_eq!((world.get::<Sprite>(copy).unwrap().0, world.get::<Voice>(copy).is_some()), (0, false));
}

#[test]
fn a_self_pair_becomes_the_copys() {
    #[derive(Relation, Clone)]
    #[relation(reflexive)]
    struct Heals;

    let mut world = World::new();
    let original = world.spawn(());
    world.relate(original, original, Heals).unwrap();
    let copy = world.clone_entity(original).unwrap();
    assert_eq!(world.pairs::<Heals>().targets(copy).map(|(target, _)| target).collect::<Vec<_>>(), [copy]);
}
