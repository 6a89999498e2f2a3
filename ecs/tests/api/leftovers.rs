//! Worlds in which most archetypes or rows are of no concern to a system.

use crate::support::*;
use ecs::prelude::*;

#[derive(Component)]
struct Bit<const N: u32>;

#[exclusive]
fn list_by_query(all: Query<&A>, mut seen: ResMut<Seen<u32>>) {
    seen.0.extend(all.iter().map(|a| a.0));
}

#[system]
fn list_by_loop(a: &A, mut seen: ResMut<Seen<u32>>) {
    seen.0.push(a.0);
}

#[test]
fn archetypes_that_empty_and_fill_again_keep_their_order() {
    let (mut rng, mut world, mut schedule) =
        (fastrand::Rng::with_seed(2), new_world(), schedule_of((list_by_query, list_by_loop)));
    let spawn = |world: &mut World, bits: u32| {
        let entity = if bits.is_multiple_of(5) { world.spawn(B(0)) } else { world.spawn(A(bits)) };
        macro_rules! add {
            ($($bit:literal)*) => {$(if bits >> $bit & 1 == 1 { world.insert(entity, Bit::<$bit>).unwrap() })*};
        }
        add!(0 1 2 3 4 5 6 7 8);
        entity
    };
    let mut alive: Vec<_> = (0..512).map(|bits| spawn(&mut world, bits)).collect();
    rng.shuffle(&mut alive);
    while let Some(entity) = alive.pop() {
        world.despawn(entity).unwrap();
        if rng.u8(..4) == 0 {
            alive.insert(0, spawn(&mut world, rng.u32(..512)));
        }
        let expected: Vec<u32> = world.archetypes().filter_map(|it| it.column::<A>()).flatten().map(|a| a.0).collect();
        assert_eq!(values(&world), expected);
        assert_eq!(numbers_seen(&mut schedule, &mut world), expected.repeat(2));
    }
}

#[test]
fn few_sources_among_many_come_in_the_order_of_rows() {
    #[system(SourceOf<Likes>, Without<Tag>)]
    fn by_loop(a: &A, mut seen: ResMut<Seen<u32>>) {
        seen.0.push(a.0);
    }
    #[exclusive]
    fn by_query(mut fans: Query<&mut A, (SourceOf<Likes>, Without<Tag>)>, mut seen: ResMut<Seen<u32>>) {
        seen.0.extend(fans.iter_mut().map(|a| a.0));
    }

    let (mut world, mut schedule) = (new_world(), schedule_of((by_loop, by_query)));
    let entities = spawn_numbered(&mut world, MANY);
    for fan in [2000, 7, 1500, 90, 64] {
        world.relate(entities[fan], entities[0], Likes(0)).unwrap();
    }
    assert_eq!(numbers_seen(&mut schedule, &mut world), [7, 64, 90, 1500, 2000].repeat(2));
    world.insert(entities[7], B(0)).unwrap();
    world.insert(entities[90], Tag).unwrap();
    world.unrelate::<Likes>(entities[1500], entities[0]);
    assert_eq!(numbers_seen(&mut schedule, &mut world), [64, 2000, 7].repeat(2));
}

#[test]
fn a_long_row_of_systems_is_fused_in_groups() {
    let mut schedule = (0..100).fold(eager(2), |builder, _| builder.add(increment)).build().unwrap();
    let mut world = World::new();
    spawn_numbered(&mut world, MANY);
    tick(&mut schedule, &mut world);
    assert!(values(&world).into_iter().eq(100..MANY + 100));
    assert_eq!(schedule.explain().systems.iter().filter(|system| system.unfused_because.is_some()).count(), 4);
}
