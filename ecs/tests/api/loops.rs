//! What `#[system]` and `#[exclusive]` pass to their functions.

use crate::support::*;
use ecs::prelude::*;

#[test]
fn every_row_is_visited_once_at_any_length() {
    for count in [0, 1, 63, 64, 65, 1023, 1024, 1025, MANY] {
        let mut world = World::new();
        spawn_numbered(&mut world, count);
        world.run(increment).unwrap();
        assert!(values(&world).into_iter().eq(1..=count), "{count} rows");
    }
}

#[test]
fn a_loop_visits_in_the_order_of_a_query() {
    #[system(With<A>)]
    fn list(entity: Entity, mut seen: ResMut<Seen<Entity>>) {
        seen.0.push(entity);
    }

    let mut world = new_world();
    let entities = spawn_numbered(&mut world, MANY);
    entities.iter().step_by(3).for_each(|&entity| world.insert(entity, Tag).unwrap());
    entities.iter().step_by(10).for_each(|&entity| world.despawn(entity).unwrap());
    spawn_numbered(&mut world, 100);
    world.run(list).unwrap();
    assert!(take_seen::<Entity>(&mut world).into_iter().eq(world.query::<Entity>()));
}

#[test]
fn optional_parameters_follow_each_archetype() {
    #[system]
    fn describe(a: Option<&A>, b: Option<&mut B>, tagged: Has<Tag>, mut seen: ResMut<Seen<u32>>) {
        let b = b.map_or(0, |b| std::mem::replace(&mut b.0, 0));
        seen.0.push(a.map_or(0, |a| a.0) + b + 100 * u32::from(*tagged));
    }

    let mut world = new_world();
    world.spawn(());
    world.spawn(A(1));
    world.spawn((A(2), B(20), Tag));
    world.spawn(B(30));
    let mut schedule = schedule_of(describe);
    assert_eq!(numbers_seen(&mut schedule, &mut world), [0, 1, 122, 30]);
    assert_eq!(numbers_seen(&mut schedule, &mut world), [0, 1, 102, 0]);
}

#[test]
fn filters_in_the_attribute_must_all_hold() {
    #[system(Without<Tag>, Or<(With<B>, SourceOf<Likes>)>)]
    fn list(a: &A, mut seen: ResMut<Seen<u32>>) {
        seen.0.push(a.0);
    }

    let (mut world, mut schedule) = (new_world(), schedule_of(list));
    let [idol, fan] = spawn_array(&mut world);
    world.spawn((A(2), B(0)));
    world.spawn((A(3), B(0), Tag));
    assert_eq!(numbers_seen(&mut schedule, &mut world), [2]);
    world.relate(fan, idol, Likes(0)).unwrap();
    assert_eq!(numbers_seen(&mut schedule, &mut world), [1, 2]);
}

#[test]
fn per_chunk_passes_slices_that_line_up() {
    #[system(per_chunk)]
    fn add(entities: &[Entity], a: &mut [A], b: Option<&[B]>, mut seen: ResMut<Seen<Entity>>) {
        assert!(!a.is_empty() && a.len() < MANY as usize && a.len() == entities.len());
        a.iter_mut().zip(b.unwrap_or_default()).for_each(|(a, b)| a.0 += b.0);
        seen.0.extend(entities);
    }

    let mut world = new_world();
    let mut entities: Vec<_> = world.spawn_batch((0..MANY).map(|at| (A(at), B(at)))).collect();
    entities.push(world.spawn(A(2 * MANY)));
    world.run(add).unwrap();
    assert!(values(&world).into_iter().eq((0..=MANY).map(|at| 2 * at)));
    assert_eq!(take_seen::<Entity>(&mut world), entities);
}

#[test]
fn a_local_lasts_and_belongs_to_one_instance() {
    #[system(With<A>)]
    fn count(mut calls: Local<u32>, mut seen: ResMut<Seen<u32>>) {
        *calls += 1;
        seen.0.push(*calls);
    }

    let (mut world, mut schedule) = (new_world(), schedule_of((count, count)));
    spawn_numbered(&mut world, 2);
    assert_eq!(numbers_seen(&mut schedule, &mut world), [1, 2, 1, 2]);
    assert_eq!(numbers_seen(&mut schedule, &mut world), [3, 4, 3, 4]);

    world.run(count).unwrap();
    world.run(count).unwrap();
    assert_eq!(take_seen::<u32>(&mut world), [1, 2, 1, 2], "`run` starts with fresh state");
}

#[test]
fn an_optional_resource_may_come_and_go() {
    #[exclusive]
    fn spend(total: Option<ResMut<Total>>, gate: Option<Res<Gate>>, mut seen: ResMut<Seen<u32>>) {
        seen.0.push(total.map_or(0, |mut total| std::mem::take(&mut total.0)) + u32::from(gate.is_some()));
    }

    let (mut world, mut schedule) = (new_world(), schedule_of(spend));
    world.remove_resource::<Total>();
    assert_eq!(numbers_seen(&mut schedule, &mut world), [1]);
    world.insert_resource(Total(10));
    world.remove_resource::<Gate>();
    assert_eq!(numbers_seen(&mut schedule, &mut world), [10]);
    assert_eq!(world.resource::<Total>(), &Total(0));
}

#[test]
fn the_receiver_of_a_method_is_a_resource() {
    #[derive(Resource)]
    struct Bank(u32);

    impl Bank {
        #[system]
        fn collect(&mut self, a: &A) {
            self.0 += a.0;
        }

        #[system]
        fn pay(&self, a: &mut A) {
            a.0 += self.0;
        }
    }

    let mut world = World::new();
    world.insert_resource(Bank(10));
    spawn_numbered(&mut world, 3);
    world.run((Bank::pay.after(Bank::collect), Bank::collect)).unwrap();
    assert_eq!(values(&world), [13, 14, 15]);
}

#[test]
fn a_system_takes_more_parameters_than_a_tuple_holds() {
    #[derive(Component)]
    struct N<const AT: u32>(u32);

    #[rustfmt::skip]
    #[system(Changed<B>)]
    fn sum(
        a: &N<0>, b: &N<1>, c: &N<2>, d: &N<3>, e: &N<4>, f: &N<5>, g: &N<6>, h: &N<7>, i: &N<8>, j: &N<9>,
        k: &N<10>, l: &N<11>, m: &N<12>, n: &N<13>, o: &N<14>, p: &N<15>, q: &N<16>, mut out: Mut<A>,
    ) {
        out.0 = a.0 + b.0 + c.0 + d.0 + e.0 + f.0 + g.0 + h.0 + i.0 + j.0 + k.0 + l.0 + m.0 + n.0 + o.0 + p.0 + q.0;
    }

    let low = (N::<0>(1), N::<1>(1), N::<2>(1), N::<3>(1), N::<4>(1), N::<5>(1), N::<6>(1), N::<7>(1), N::<8>(1));
    let high = (N::<9>(1), N::<10>(1), N::<11>(1), N::<12>(1), N::<13>(1), N::<14>(1), N::<15>(10), N::<16>(100));
    let (mut world, mut schedule) = (new_world(), schedule_of((watch, sum)));
    let entity = world.spawn((low, high, A(0), B(0)));
    entities_seen(&mut schedule, &mut world);
    assert_eq!(entities_seen(&mut schedule, &mut world), [entity]);
    assert_eq!(values(&world), [125]);
}

#[test]
fn an_exclusive_system_reads_or_writes_the_whole_world() {
    #[exclusive]
    fn grow(world: &mut World, mut next: Local<u32>) {
        *next += 10;
        world.spawn(A(*next));
    }
    #[exclusive]
    fn report(world: &World, mut pings: EventWriter<Ping>) {
        pings.write_batch(world.query::<&A>().iter().map(|a| Ping(a.0)));
    }

    let (mut world, mut schedule) = (new_world(), schedule_of((increment, grow, increment, report, hear)));
    assert_eq!(numbers_seen(&mut schedule, &mut world), [11]);
    assert_eq!(numbers_seen(&mut schedule, &mut world), [13, 21]);
}

#[test]
fn a_system_is_tested_with_run_and_a_given_time() {
    #[system]
    fn age(entity: Entity, a: &mut A, time: Res<Time>, mut commands: Commands) {
        a.0 += time.dt() as u32;
        commands.insert(entity, Tag);
    }

    let mut world = World::new();
    let entity = world.spawn(A(1));
    assert_mentions(world.run(age).unwrap_err(), &["`age`", "`Time`"]);
    world.insert_resource(Time::from_dt(2.0));
    world.run(age).unwrap();
    assert_eq!(world.query::<(&A, &Tag)>().get(entity), Ok((&A(3), &Tag)));
}
