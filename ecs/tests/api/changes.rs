//! `Added`, `Changed` and `is_changed`: each reader sees each change once.

use crate::support::*;
use ecs::prelude::*;

#[system(Added<A>)]
fn watch_added(a: &A, mut seen: ResMut<Seen<u32>>) {
    seen.0.push(a.0);
}

#[system]
fn bump_thirds(mut a: Mut<A>) {
    if a.0.is_multiple_of(3) {
        a.0 += 3;
    }
}

/// A world of `MANY` entities, whose spawning the schedule's `watch` has already seen.
fn watched() -> (World, Schedule, Vec<Entity>) {
    let (mut world, mut schedule) = (new_world(), schedule_of((watch, watch_added)));
    let entities = spawn_numbered(&mut world, MANY);
    assert_eq!(entities_seen(&mut schedule, &mut world), entities);
    assert!(take_seen::<u32>(&mut world).into_iter().eq(0..MANY));
    (world, schedule, entities)
}

fn thirds(entities: &[Entity]) -> Vec<Entity> {
    entities.iter().copied().step_by(3).collect()
}

#[test]
fn a_first_run_sees_everything_and_the_next_nothing() {
    let (mut world, mut schedule, entities) = watched();
    assert_eq!(entities_seen(&mut schedule, &mut world), []);
    assert_eq!(take_seen::<u32>(&mut world), []);
    world.run(watch).unwrap();
    assert_eq!(take_seen::<Entity>(&mut world), entities);
}

#[test]
fn mut_marks_exactly_the_rows_that_were_written() {
    #[system]
    fn round_up(a: Option<Mut<A>>) {
        if let Some(mut a) = a {
            a.set_if_neq(A(a.0 + u32::from(a.0.is_multiple_of(3))));
        }
    }

    let (mut world, mut schedule, entities) = watched();
    tick(&mut eager(4).add(bump_thirds).build().unwrap(), &mut world);
    assert_eq!(entities_seen(&mut schedule, &mut world), thirds(&entities));
    world.run(round_up).unwrap();
    assert_eq!(entities_seen(&mut schedule, &mut world), thirds(&entities));
    assert_eq!(take_seen::<u32>(&mut world), [], "a write is no addition");
}

#[test]
fn a_plain_mutable_reference_marks_every_visited_row() {
    #[system]
    fn touch(_a: &mut A) {}
    #[system(per_chunk)]
    fn touch_chunks(_a: &mut [A]) {}
    #[system(TargetOf<Likes>)]
    fn touch_liked(_a: &mut A) {}

    let (mut world, mut schedule, entities) = watched();
    world.run(touch).unwrap();
    assert_eq!(entities_seen(&mut schedule, &mut world), entities);
    world.run(touch_chunks).unwrap();
    assert_eq!(entities_seen(&mut schedule, &mut world), entities);
    thirds(&entities).into_iter().for_each(|liked| world.relate(entities[1], liked, Likes(0)).unwrap());
    world.run(touch_liked).unwrap();
    assert_eq!(entities_seen(&mut schedule, &mut world), thirds(&entities));
}

#[test]
fn a_write_is_seen_whichever_way_it_came() {
    #[exclusive]
    fn by_query(mut query: Query<&mut A, SourceOf<Likes>>) {
        query.single_mut().unwrap().0 += 1;
    }
    #[exclusive]
    fn by_world(world: &mut World) {
        world.query_filtered_mut::<&mut A, SourceOf<Likes>>().single_mut().unwrap().0 += 1;
    }
    #[system(SourceOf<Likes>)]
    fn by_command(entity: Entity, mut commands: Commands) {
        commands.insert(entity, A(0));
    }
    #[for_each_pair(Likes)]
    fn as_source(a: &mut A) {
        a.0 += 1;
    }
    #[for_each_pair(Likes)]
    fn as_source_by_mut(mut a: Mut<A>) {
        a.0 += 1;
    }
    #[for_each_pair(ChildOf)]
    fn as_target(#[target] a: &mut A) {
        a.0 += 1;
    }

    let (mut world, mut schedule, entities) = watched();
    let written = entities[1500];
    world.relate(written, entities[0], Likes(0)).unwrap();
    world.relate(entities[0], written, ChildOf).unwrap();
    let ways: [fn(&mut World, Entity); 9] = [
        |world, entity| world.get_mut::<A>(entity).unwrap().0 += 1,
        |world, entity| world.insert(entity, A(0)).unwrap(),
        |world, _| {
            let table = world.archetypes().find(|table| table.has::<A>()).unwrap().id();
            world.column_mut::<A>(table).unwrap().update(1000..2000, |row, _| row == 1500);
        },
        |world, _| world.run(by_query).unwrap(),
        |world, _| world.run(by_world).unwrap(),
        |world, _| world.run(by_command).unwrap(),
        |world, _| world.run(as_source).unwrap(),
        |world, _| world.run(as_source_by_mut).unwrap(),
        |world, _| world.run(as_target).unwrap(),
    ];
    for (at, write) in ways.into_iter().enumerate() {
        write(&mut world, written);
        assert_eq!(entities_seen(&mut schedule, &mut world), [written], "way {at}");
        assert_eq!(take_seen::<u32>(&mut world), [], "way {at}");
    }
}

#[test]
fn looking_through_mut_or_bypassing_it_is_no_change() {
    let (mut world, mut schedule, entities) = watched();
    assert_eq!(world.query_mut::<&mut A>().iter_mut().filter(|a| a.0 < 10).count(), 10);
    world.get_mut::<A>(entities[0]).unwrap().bypass_change_detection().0 = 7;
    assert!(!world.get_mut::<A>(entities[1]).unwrap().set_if_neq(A(1)));
    world.get_mut::<A>(entities[2]).unwrap().reborrow().set_changed();
    assert_eq!(entities_seen(&mut schedule, &mut world), [entities[2]]);
}

#[test]
fn marks_follow_an_entity_between_archetypes() {
    let (mut world, mut schedule, entities) = watched();
    let (changed, unchanged, added) = (entities[5], entities[6], world.spawn(A(77)));
    world.get_mut::<A>(changed).unwrap().0 = 0;
    for entity in [unchanged, changed, added] {
        world.insert(entity, (B(0), Tag)).unwrap();
        world.remove::<B>(entity);
    }
    assert_eq!(entities_seen(&mut schedule, &mut world), [changed, added]);
    assert_eq!(take_seen::<u32>(&mut world), [77]);
}

#[test]
fn marks_go_with_their_component() {
    let (mut world, mut schedule, entities) = watched();
    let [despawned, stripped] = [entities[MANY as usize - 1], entities[3]];
    [despawned, stripped].into_iter().for_each(|entity| world.insert(entity, A(0)).unwrap());
    world.despawn(despawned).unwrap();
    world.remove::<A>(stripped);
    assert_eq!(entities_seen(&mut schedule, &mut world), []);

    world.insert(stripped, A(9)).unwrap();
    assert_eq!(entities_seen(&mut schedule, &mut world), [stripped]);
    assert_eq!(take_seen::<u32>(&mut world), [9], "it was added anew");
}

#[test]
fn changes_are_found_far_apart_in_a_large_archetype() {
    let (mut world, mut schedule) = (new_world(), schedule_of(watch.active_if(is_open)));
    let entities = spawn_numbered(&mut world, 140_000);
    world.insert_resource(Gate(false));
    tick(&mut schedule, &mut world);

    world.insert_resource(Gate(true));
    let written = [0, 63, 64, 1023, 1024, 65_535, 65_536, 131_072, 139_999].map(|row| entities[row]);
    written.iter().for_each(|&entity| world.get_mut::<A>(entity).unwrap().0 = 0);
    assert_eq!(entities_seen(&mut schedule, &mut world), written);
    assert_eq!(schedule.explain().systems[0].visited, written.len());
}

#[test]
fn changes_are_found_in_order_among_many_archetypes() {
    #[derive(Component)]
    struct Tag<const N: usize>;
    #[exclusive]
    fn by_query(query: Query<Entity, Changed<A>>, mut seen: ResMut<Seen<Entity>>) {
        seen.0.extend(&query);
    }
    #[system(Or<(Changed<A>, With<Tag<2>>)>)]
    fn or_tagged(entity: Entity, mut seen: ResMut<Seen<Entity>>) {
        seen.0.push(entity);
    }

    for (reader, tagged_too) in
        [(watch.into_systems(), false), (by_query.into_systems(), false), (or_tagged.into_systems(), true)]
    {
        let (mut world, mut schedule) = (new_world(), schedule_of(reader));
        let entities = [
            world.spawn((A(0), Tag::<0>)),
            world.spawn((A(0), Tag::<1>)),
            world.spawn((A(0), Tag::<2>)),
            world.spawn((A(0), Tag::<3>)),
        ];
        assert_eq!(entities_seen(&mut schedule, &mut world), entities);
        for written in [&[3, 0][..], &[], &[3], &[3, 2, 1]] {
            written.iter().for_each(|&at| world.get_mut::<A>(entities[at]).unwrap().0 += 1);
            let passing = (0..4).filter(|at| written.contains(at) || (tagged_too && *at == 2));
            assert_eq!(entities_seen(&mut schedule, &mut world), passing.map(|at| entities[at]).collect::<Vec<_>>());
        }
    }
}

#[test]
fn a_system_does_not_see_its_own_changes_but_others_do() {
    #[system(Changed<A>)]
    fn by_reference(a: &mut A) {
        a.0 += 1;
    }
    #[system(Changed<A>)]
    fn by_mut(mut a: Mut<A>) {
        a.0 += 1;
    }
    #[exclusive]
    fn by_query(query: Query<&mut A, Changed<A>>) {
        query.into_iter().for_each(|mut a| a.0 += 1);
    }

    for writer in [by_reference.into_systems(), by_mut.into_systems(), by_query.into_systems()] {
        let (mut world, mut schedule) = (new_world(), schedule_of((watch, writer)));
        let [first, second] = spawn_array(&mut world);
        assert_eq!(entities_seen(&mut schedule, &mut world), [first, second]);
        assert_eq!(entities_seen(&mut schedule, &mut world), [first, second]);
        assert_eq!(entities_seen(&mut schedule, &mut world), []);

        world.insert(second, A(10)).unwrap();
        (0..3).for_each(|_| tick(&mut schedule, &mut world));
        assert_eq!(values(&world), [1, 11]);
    }
}

#[test]
fn readers_before_and_after_a_writer_each_see_a_change_once() {
    let mut world = new_world();
    let mut schedule = schedule_of((watch, bump_thirds.run_if(is_open), watch));
    let [written, other] = spawn_array(&mut world);
    assert_eq!(entities_seen(&mut schedule, &mut world), [written, other, written, other]);
    assert_eq!(entities_seen(&mut schedule, &mut world), [written, written]);
    world.insert_resource(Gate(false));
    assert_eq!(entities_seen(&mut schedule, &mut world), [written]);
    assert_eq!(entities_seen(&mut schedule, &mut world), []);
}

#[test]
fn change_filters_combine() {
    #[system(Or<(Changed<A>, Added<B>)>)]
    fn either(entity: Entity, mut seen: ResMut<Seen<Entity>>) {
        seen.0.push(entity);
    }
    #[system(Not<Changed<A>>)]
    fn resting(a: &A, mut seen: ResMut<Seen<u32>>) {
        seen.0.push(a.0);
    }

    let (mut world, mut schedule) = (new_world(), schedule_of((either, resting)));
    let [_, changed, given, both] = spawn_array(&mut world);
    entities_seen(&mut schedule, &mut world);
    world.insert(changed, A(1)).unwrap();
    world.insert(given, B(0)).unwrap();
    world.insert(both, (A(3), B(0))).unwrap();
    let without_a = world.spawn(B(0));
    assert_eq!(entities_seen(&mut schedule, &mut world), [changed, given, both, without_a]);
    assert_eq!(take_seen::<u32>(&mut world), [0, 2]);
}

#[test]
fn a_change_is_spent_even_where_the_rest_of_the_filter_hid_it() {
    #[system(Changed<A>, With<Tag>)]
    fn watch_tagged(entity: Entity, mut seen: ResMut<Seen<Entity>>) {
        seen.0.push(entity);
    }

    let (mut world, mut schedule) = (new_world(), schedule_of(watch_tagged));
    let entity = world.spawn(A(0));
    tick(&mut schedule, &mut world);
    world.insert(entity, Tag).unwrap();
    assert_eq!(entities_seen(&mut schedule, &mut world), []);
}

#[test]
fn dropping_one_reader_leaves_the_marks_of_another() {
    let (mut world, first, entities) = watched();
    let mut second = schedule_of(watch);
    entities_seen(&mut second, &mut world);
    world.get_mut::<A>(entities[9]).unwrap().0 = 0;
    drop(first);
    tick(&mut schedule_of(()), &mut world);
    world.insert(entities[9], Tag).unwrap();
    assert_eq!(entities_seen(&mut second, &mut world), [entities[9]]);
}

/// Reports 1 if the total changed, and 11 if it is also new.
#[exclusive]
fn watch_total(total: Res<Total>, mut seen: ResMut<Seen<u32>>) {
    seen.0.push(u32::from(total.is_changed()) + 10 * u32::from(total.is_added()));
}

#[test]
fn a_resource_is_changed_once_for_each_write() {
    #[exclusive]
    fn raise_to_five(mut total: ResMut<Total>) {
        total.set_if_neq(Total(5));
    }
    #[exclusive]
    fn reduce(mut total: Reduce<Total>) {
        total.0 += 1;
    }

    let (mut world, mut schedule) = (new_world(), schedule_of(watch_total));
    let mut news_after = |action: fn(&mut World)| {
        action(&mut world);
        numbers_seen(&mut schedule, &mut world)[0]
    };
    assert_eq!(news_after(|_| {}), 11);
    assert_eq!(news_after(|world| assert_eq!(world.resource_mut::<Total>().0, 0)), 0);
    assert_eq!(news_after(|world| world.resource_mut::<Total>().0 = 1), 1);
    assert_eq!(news_after(|world| world.insert_resource(Total(2))), 1);
    assert_eq!(news_after(|world| world.run(raise_to_five).unwrap()), 1);
    assert_eq!(news_after(|world| world.run(raise_to_five).unwrap()), 0);
    assert_eq!(news_after(|world| world.run(reduce).unwrap()), 1);
    let reinsert = |world: &mut World| {
        let total = world.remove_resource::<Total>().unwrap();
        world.insert_resource(total);
    };
    assert_eq!(news_after(reinsert), 11);
}

#[test]
fn a_system_does_not_see_its_own_writes_to_a_resource() {
    #[exclusive]
    fn write(mut total: ResMut<Total>, mut seen: ResMut<Seen<u32>>) {
        seen.0.push(total.is_changed().into());
        total.0 += 1;
    }
    #[exclusive]
    fn reduce(total: Res<Total>, mut more: Reduce<Total>, mut seen: ResMut<Seen<u32>>) {
        seen.0.push(total.is_changed().into());
        more.0 += 1;
    }

    for writer in [write.into_systems(), reduce.into_systems()] {
        let (mut world, mut schedule) = (new_world(), schedule_of((writer, watch_total)));
        assert_eq!(numbers_seen(&mut schedule, &mut world), [1, 11]);
        assert_eq!(numbers_seen(&mut schedule, &mut world), [0, 1]);
    }
}
