//! Queries and filters, outside systems and as parameters.

use crate::support::*;
use ecs::prelude::*;
use ecs::{QueryError, UntrackedFilter};

/// `A(0)` to `A(3)`: alone, with `B`, with `Tag`, and with both. Then an entity without an `A`.
fn four_kinds() -> (World, [Entity; 5]) {
    let mut world = new_world();
    let entities = [
        world.spawn(A(0)),
        world.spawn((A(1), B(10))),
        world.spawn((A(2), Tag)),
        world.spawn((A(3), B(30), Tag)),
        world.spawn(B(40)),
    ];
    (world, entities)
}

/// Also checks that each way of asking agrees.
fn passing<F: UntrackedFilter>(world: &World) -> Vec<u32> {
    let query = world.query_filtered::<&A, F>();
    let (mut folded, mut stepped) = (Vec::new(), Vec::new());
    query.iter().for_each(|a| folded.push(a.0));
    for a in query {
        stepped.push(a.0);
    }
    let probed = world.query::<Entity>().iter().filter_map(|entity| Some(query.get(entity).ok()?.0));
    assert!(probed.eq(folded.clone()) && stepped == folded && query.is_empty() == folded.is_empty());
    folded
}

#[test]
fn items_borrow_the_world_and_outlive_the_query() {
    let (world, _) = four_kinds();
    let items: Vec<&A> = world.query::<&A>().iter().collect();
    assert_eq!(items, [&A(0), &A(1), &A(2), &A(3)]);
}

#[test]
fn option_and_has_match_every_entity() {
    let (world, _) = four_kinds();
    let items = world.query::<(Option<(&A, &B)>, Has<Tag>)>().iter();
    let found: Vec<_> = items.map(|(both, tagged)| (both.map(|(a, b)| a.0 + b.0), tagged)).collect();
    assert_eq!(found, [(None, false), (Some(11), false), (None, true), (Some(33), true), (None, false)]);
}

#[test]
fn filters_combine() {
    let (world, _) = four_kinds();
    assert_eq!(passing::<With<B>>(&world), [1, 3]);
    assert_eq!(passing::<(With<B>, Without<Tag>)>(&world), [1]);
    assert_eq!(passing::<Or<(With<B>, With<Tag>)>>(&world), [1, 2, 3]);
    assert_eq!(passing::<Not<(With<B>, With<Tag>)>>(&world), [0, 1, 2]);
    assert_eq!(passing::<(With<B>, Without<B>)>(&world), []);
}

#[test]
fn a_type_that_the_world_has_never_seen_is_on_no_entity() {
    #[derive(Component)]
    struct Unseen;

    let (world, _) = four_kinds();
    assert!(world.query::<&Unseen>().is_empty());
    assert_eq!(passing::<Without<Unseen>>(&world), [0, 1, 2, 3]);
    assert_eq!(passing::<SourceOf<Likes>>(&world), []);
}

#[test]
fn relation_filters_pick_single_rows_across_chunks() {
    let mut world = World::new();
    let entities = spawn_numbered(&mut world, MANY);
    let is_source = |at: &u32| at % 7 == 2 || (1000..2100).contains(at) || *at == MANY - 1;
    for at in (0..MANY).filter(is_source) {
        world.relate(entities[at as usize], entities[0], Likes(0)).unwrap();
    }
    world.spawn((A(MANY), Tag));

    assert!(passing::<SourceOf<Likes>>(&world).into_iter().eq((0..MANY).filter(is_source)));
    assert!(passing::<Not<SourceOf<Likes>>>(&world).into_iter().eq((0..=MANY).filter(|at| !is_source(at))));
    assert_eq!(passing::<Or<(TargetOf<Likes>, With<Tag>)>>(&world), [0, MANY]);
    world.despawn(entities[0]).unwrap();
    assert_eq!(passing::<SourceOf<Likes>>(&world), []);
}

#[test]
fn a_query_writes_through_iteration_and_lookup() {
    let (mut world, [_, second, _, fourth, _]) = four_kinds();
    for (mut a, b) in world.query_mut::<(&mut A, &B)>() {
        a.0 += b.0;
    }
    let mut query = world.query_mut::<&mut A>();
    query.get_mut(second).unwrap().0 += 100;
    let [mut left, mut right] = query.get_many_mut([second, fourth]).unwrap();
    std::mem::swap(&mut *left, &mut *right);
    assert_eq!(values(&world), [0, 33, 2, 111]);
}

#[test]
fn a_failed_lookup_names_the_entity_and_the_query() {
    let (mut world, [plain, _, tagged, ..]) = four_kinds();
    let dead = dead_entity(&mut world);
    let mut query = world.query_filtered_mut::<&mut A, With<Tag>>();
    assert_eq!(query.get(dead).unwrap_err(), QueryError::Dead(dead));
    assert_mentions(query.get_mut(plain).unwrap_err(), &[&plain.to_string(), "`Query<&mut A, With<Tag>>`"]);
    assert_eq!(query.get_many_mut([tagged, tagged]).unwrap_err(), QueryError::Repeated(tagged));
    assert_eq!(query.get_many_mut([tagged, dead]).unwrap_err(), QueryError::Dead(dead));
}

#[test]
fn single_wants_exactly_one_match() {
    let (world, _) = four_kinds();
    assert_eq!(world.query_filtered::<&B, Without<A>>().single(), Ok(&B(40)));
    assert_mentions(world.query::<&B>().single().unwrap_err(), &["several", "`Query<&B>`"]);
    assert_mentions(World::new().query::<&B>().single().unwrap_err(), &["none", "`Query<&B>`"]);
}

#[test]
fn loops_and_queries_find_archetypes_that_appear_later() {
    #[exclusive]
    fn list(query: Query<&A>, mut seen: ResMut<Seen<u32>>) {
        seen.0.extend(query.iter().map(|a| a.0));
    }

    let (mut world, mut schedule) = (new_world(), schedule_of((increment, list)));
    assert_eq!(numbers_seen(&mut schedule, &mut world), []);
    world.spawn(A(0));
    assert_eq!(numbers_seen(&mut schedule, &mut world), [1]);
    world.spawn((A(10), Tag));
    assert_eq!(numbers_seen(&mut schedule, &mut world), [2, 11]);
    world.clear();
    assert_eq!(numbers_seen(&mut schedule, &mut world), []);
}

#[test]
fn a_lookup_in_a_system_follows_columns_that_move_and_reaches_any_archetype() {
    #[derive(Component)]
    struct Bit<const N: u32>;
    #[derive(Resource)]
    struct Wanted(Vec<Entity>);

    #[exclusive]
    fn look_up(wanted: Res<Wanted>, values: Query<&A, Without<Tag>>, mut seen: ResMut<Seen<u32>>) {
        seen.0.extend(wanted.0.iter().filter_map(|&entity| values.get(entity).ok()).map(|a| a.0));
    }

    let (mut world, mut schedule) = (new_world(), schedule_of(look_up));
    let entities = spawn_numbered(&mut world, 256);
    for (&entity, number) in entities.iter().zip(0..) {
        macro_rules! set_bits {
            ($($bit:literal)*) => { $(if number >> $bit & 1 == 1 { world.insert(entity, Bit::<$bit>).unwrap() })* };
        }
        set_bits!(0 1 2 3 4 5 6 7);
    }
    world.insert_resource(Wanted(entities.clone()));
    assert!(numbers_seen(&mut schedule, &mut world).into_iter().eq(0..256));
    // This moves the columns, and no row.
    world.shrink_to_fit();
    world.query_mut::<&mut A>().iter_mut().for_each(|mut a| a.0 += 1);
    assert!(numbers_seen(&mut schedule, &mut world).into_iter().eq(1..257));
    world.despawn(entities[0]).unwrap();
    world.spawn(A(0));
    world.insert(entities[1], Tag).unwrap();
    assert!(numbers_seen(&mut schedule, &mut world).into_iter().eq(3..257));
}
