//! Making, reading and losing pairs.

use crate::support::*;
use ecs::RelateErrorKind;
use ecs::prelude::*;

#[derive(Relation, Clone, PartialEq, Debug)]
#[relation(exclusive)]
struct Hunts(u32);

#[derive(Relation)]
#[relation(acyclic)]
struct Needs;

#[derive(Relation)]
#[relation(reflexive, on_target_despawn = cascade)]
struct DiesWith;

#[derive(Relation, PartialEq, Debug)]
#[relation(on_target_despawn = keep)]
struct Remembers(u32);

fn targets<R: Relation>(world: &World, source: Entity) -> Vec<Entity> {
    world.pairs::<R>().targets(source).map(|(target, _)| target).collect()
}

fn sources<R: Relation>(world: &World, target: Entity) -> Vec<Entity> {
    world.pairs::<R>().sources(target).map(|(source, _)| source).collect()
}

#[test]
fn pairs_are_many_to_many_with_a_payload_each() {
    let mut world = World::new();
    let [a, b, c] = spawn_array(&mut world);
    let archetypes = world.archetypes().len();
    for (source, target, payload) in [(a, c, 1), (a, b, 2), (b, c, 3), (c, a, 4)] {
        world.relate(source, target, Likes(payload)).unwrap();
    }
    world.pair_mut::<Likes>(b, c).unwrap().0 += 10;

    let likes = world.pairs::<Likes>();
    assert!(likes.targets(a).eq([(c, &Likes(1)), (b, &Likes(2))]));
    assert!(likes.sources(c).eq([(a, &Likes(1)), (b, &Likes(13))]));
    assert_eq!((likes.len(), likes.get(c, a), likes.get(b, a)), (4, Some(&Likes(4)), None));
    assert_eq!(world.archetypes().len(), archetypes);
    assert_eq!((world.unrelate(a, b), world.unrelate::<Likes>(a, b)), (Some(Likes(2)), None));
}

#[test]
fn both_directions_keep_the_order_of_insertion() {
    let mut world = World::new();
    let hub = world.spawn(());
    let mut others = spawn_numbered(&mut world, 100);
    let mut rng = fastrand::Rng::with_seed(1);
    rng.shuffle(&mut others);
    for &other in &others {
        world.relate(hub, other, Likes(0)).unwrap();
        world.relate(other, hub, Likes(0)).unwrap();
    }
    while !others.is_empty() {
        let overwritten = others[rng.usize(..others.len())];
        world.relate(hub, overwritten, Likes(1)).unwrap();
        assert_eq!(world.pairs::<Likes>().get(hub, overwritten), Some(&Likes(1)));
        world.despawn(others.remove(rng.usize(..others.len()))).unwrap();
        assert!(targets::<Likes>(&world, hub) == others && sources::<Likes>(&world, hub) == others);
    }
}

#[test]
fn a_refused_pair_names_the_relation_and_both_ends_and_changes_nothing() {
    let mut world = World::new();
    let [root, middle, leaf] = spawn_array(&mut world);
    let dead = dead_entity(&mut world);
    world.relate(middle, root, ChildOf).unwrap();
    world.relate(leaf, middle, ChildOf).unwrap();
    for (source, target, kind) in [
        (dead, root, RelateErrorKind::DeadSource),
        (middle, dead, RelateErrorKind::DeadTarget),
        (middle, middle, RelateErrorKind::SelfPair),
        (middle, leaf, RelateErrorKind::Cycle),
        (root, leaf, RelateErrorKind::Cycle),
    ] {
        let error = world.relate(source, target, ChildOf).unwrap_err();
        assert_eq!(error.kind, kind);
        assert_mentions(error, &["`ChildOf`", &source.to_string(), &target.to_string()]);
        assert!(world.pairs::<ChildOf>().ancestors(leaf).eq([middle, root]));
        assert_eq!(world.pairs::<ChildOf>().len(), 2);
    }
}

#[test]
fn only_a_reflexive_relation_allows_a_self_pair() {
    let mut world = World::new();
    let entity = world.spawn(());
    assert!(world.relate(entity, entity, Likes(0)).is_err());
    world.relate(entity, entity, DiesWith).unwrap();
    assert_eq!(
        (targets::<DiesWith>(&world, entity), sources::<DiesWith>(&world, entity)),
        (vec![entity], vec![entity])
    );
    world.despawn(entity).unwrap();
    assert!(world.pairs::<DiesWith>().is_empty());
}

#[test]
fn a_diamond_is_no_cycle_and_is_walked_once() {
    let mut world = World::new();
    let [top, left, right, bottom] = spawn_array(&mut world);
    for (source, target) in [(left, top), (right, top), (bottom, left), (bottom, right)] {
        world.relate(source, target, Needs).unwrap();
    }
    assert!(world.pairs::<Needs>().ancestors(bottom).eq([left, right, top]));
    assert!(world.pairs::<Needs>().descendants(top).eq([left, right, bottom]));

    world.unrelate::<Needs>(bottom, left);
    assert!(world.relate(top, bottom, Needs).is_err());
    world.unrelate::<Needs>(bottom, right);
    assert!(world.relate(top, bottom, Needs).is_ok());
}

#[test]
fn removals_carry_both_ends_and_the_last_payload() {
    #[exclusive]
    fn note(removed: RemovedRelations<Hunts>, mut seen: ResMut<Seen<(Entity, Entity, u32)>>) {
        seen.0.extend(removed.read().map(|(source, target, hunts)| (source, target, hunts.0)));
    }

    let (mut world, mut schedule) = (World::new(), schedule_of(note));
    world.insert_resource(Seen::<(Entity, Entity, u32)>(Vec::new()));
    tick(&mut schedule, &mut world);
    let [fox, hare, vole, mouse] = spawn_array(&mut world);
    world.relate(fox, hare, Hunts(0)).unwrap();
    world.relate(fox, hare, Hunts(1)).unwrap();
    world.relate(fox, vole, Hunts(2)).unwrap();
    assert_eq!((targets::<Hunts>(&world, fox), sources::<Hunts>(&world, hare)), (vec![vole], vec![]));
    assert_eq!(world.unrelate(fox, vole), Some(Hunts(2)));
    world.relate(fox, mouse, Hunts(3)).unwrap();
    world.despawn(mouse).unwrap();
    world.relate(fox, hare, Hunts(4)).unwrap();
    world.despawn(fox).unwrap();
    world.relate(hare, vole, Hunts(5)).unwrap();
    world.clear();

    (0..2).for_each(|_| tick(&mut schedule, &mut world));
    let expected = [(fox, hare, 1), (fox, vole, 2), (fox, mouse, 3), (fox, hare, 4), (hare, vole, 5)];
    assert_eq!(take_seen::<(Entity, Entity, u32)>(&mut world), expected);
}

#[test]
fn a_source_cascades_with_any_of_its_targets_but_not_the_other_way() {
    let mut world = World::new();
    let [source, first, second] = spawn_array(&mut world);
    world.relate(source, first, DiesWith).unwrap();
    world.relate(source, second, DiesWith).unwrap();
    world.despawn(second).unwrap();
    assert_eq!((values(&world), sources::<DiesWith>(&world, first)), (vec![1], vec![]));
}

#[test]
fn a_cascade_round_a_cycle_of_two_relations_kills_each_entity_once() {
    #[exclusive]
    fn mourn(removed: RemovedComponents<A>, mut seen: ResMut<Seen<Entity>>) {
        seen.0.extend(removed.read());
    }

    let (mut world, mut schedule) = (new_world(), schedule_of(mourn));
    tick(&mut schedule, &mut world);
    let [a, b, c, bystander] = spawn_array(&mut world);
    world.relate(b, a, ChildOf).unwrap();
    for (source, target) in [(c, b), (a, c), (b, c), (b, a)] {
        world.relate(source, target, DiesWith).unwrap();
    }
    world.relate(bystander, c, Likes(0)).unwrap();
    world.despawn(a).unwrap();

    assert_eq!(entities_seen(&mut schedule, &mut world), [a, b, c]);
    assert_eq!(world.pairs::<ChildOf>().len() + world.pairs::<DiesWith>().len() + world.pairs::<Likes>().len(), 0);
    for heir in spawn_numbered(&mut world, 3) {
        assert!(targets::<DiesWith>(&world, heir).is_empty() && sources::<DiesWith>(&world, heir).is_empty());
    }
}

#[test]
fn a_kept_pair_stays_under_the_dead_id_and_loops_skip_it() {
    #[for_each_pair(Remembers)]
    fn visit(#[target] target: Entity, mut seen: ResMut<Seen<Entity>>) {
        seen.0.push(target);
    }

    let (mut world, mut schedule) = (new_world(), schedule_of(visit));
    let [first, second, departed] = spawn_array(&mut world);
    world.relate(first, departed, Remembers(1)).unwrap();
    world.relate(second, departed, Remembers(2)).unwrap();
    assert_eq!(entities_seen(&mut schedule, &mut world), [departed, departed]);
    world.despawn(departed).unwrap();

    // The heir takes the slot and the row of the departed.
    let heir = world.spawn(A(9));
    world.relate(first, heir, Remembers(3)).unwrap();
    assert_eq!(entities_seen(&mut schedule, &mut world), [heir]);
    assert_eq!(targets::<Remembers>(&world, first), [departed, heir]);
    assert_eq!(sources::<Remembers>(&world, departed), [first, second]);
    assert_eq!(sources::<Remembers>(&world, heir), [first]);

    assert_eq!(world.unrelate(first, departed), Some(Remembers(1)));
    world.despawn(second).unwrap();
    assert_eq!((world.pairs::<Remembers>().len(), sources::<Remembers>(&world, departed)), (1, vec![]));
}
