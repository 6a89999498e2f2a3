//! Errors and panics in a tick, after which the world and the schedule stay usable.

use crate::support::*;
use ecs::TickError;
use ecs::prelude::*;
use std::error::Error;

#[exclusive]
fn spawn_tag(mut commands: Commands) {
    commands.spawn(Tag);
}

#[exclusive]
fn fail_if_closed(gate: Res<Gate>) -> Result<(), std::num::ParseIntError> {
    if gate.0 { "1" } else { "shut" }.parse::<u8>().map(drop)
}

#[exclusive]
fn panic_if_closed(gate: Res<Gate>) {
    assert!(gate.0, "the gate is closed");
}

fn tags(world: &World) -> usize {
    world.query::<&Tag>().iter().count()
}

#[test]
fn a_missing_resource_stops_the_tick_before_its_system() {
    #[system]
    fn add_total(a: &mut A, total: Res<Total>) {
        a.0 += total.0;
    }

    for threads in [1, 4] {
        let mut world = new_world();
        world.spawn(A(0));
        world.remove_resource::<Total>();
        let builder = eager(threads).add((spawn_tag, increment, add_total, increment, say::<0>));
        let mut schedule = builder.add_to(Stage::Last, say::<1>).build().unwrap();

        let error = schedule.tick(&mut world, DT).unwrap_err();
        assert!(matches!(error, TickError::MissingResource { .. }));
        assert_mentions(error, &["`add_total`", "`Total`"]);
        assert_eq!((values(&world), tags(&world), take_seen::<u32>(&mut world)), (vec![1], 1, vec![]));

        world.insert_resource(Total(10));
        assert_eq!(numbers_seen(&mut schedule, &mut world), [0, 1]);
        assert_eq!((values(&world), tags(&world)), (vec![13], 2));
    }
}

#[test]
fn a_resource_is_needed_only_by_the_time_its_system_runs() {
    #[exclusive]
    fn provide(mut commands: Commands) {
        commands.insert_resource(Seen::<u32>(Vec::new()));
        commands.insert_resource(Gate(false));
    }

    let builder = Schedule::builder().add_to(Stage::Startup, provide).add((say::<0>, watch.run_if(is_open)));
    assert_eq!(numbers_seen(&mut builder.build().unwrap(), &mut World::new()), [0]);
}

#[test]
fn every_kind_of_parameter_reports_its_missing_resource() {
    #[system]
    fn reduces(_a: &A, _total: Reduce<Total>) {}
    #[system]
    fn draws(_a: &A, _buffer: PerWorker<u8>) {}

    let mut world = World::new();
    assert_mentions(world.run(reduces).unwrap_err(), &["`reduces`", "`Total`"]);
    assert_mentions(world.run(draws).unwrap_err(), &["`draws`", "`WorkerLocal<u8>`"]);
    assert_mentions(world.run(increment.run_if(is_open)).unwrap_err(), &["`is_open`", "`Gate`"]);
}

#[test]
fn a_system_that_could_not_start_keeps_its_backlog() {
    let (mut world, mut schedule) = (World::new(), schedule_of(hear));
    world.send_event(Ping(7));
    (0..3).for_each(|_| assert!(schedule.tick(&mut world, DT).is_err()));
    world.insert_resource(Seen::<u32>(Vec::new()));
    assert_eq!(numbers_seen(&mut schedule, &mut world), [7]);
}

#[test]
fn an_error_stops_the_tick_after_its_system() {
    for threads in [1, 4] {
        let mut world = new_world();
        world.spawn(A(0));
        world.insert_resource(Gate(false));
        let builder = eager(threads).add((spawn_tag, fail_if_closed, increment, spawn_tag));
        let mut schedule = builder.add_to(Stage::Last, say::<0>).build().unwrap();

        let error = schedule.tick(&mut world, DT).unwrap_err();
        assert!(error.source().unwrap().is::<std::num::ParseIntError>());
        assert_mentions(error, &["`fail_if_closed`", "invalid digit"]);
        assert_eq!((values(&world), tags(&world), take_seen::<u32>(&mut world)), (vec![0], 1, vec![]));

        world.insert_resource(Gate(true));
        assert_eq!(numbers_seen(&mut schedule, &mut world), [0]);
        assert_eq!((values(&world), tags(&world)), (vec![1], 3));
    }
}

#[test]
fn startup_goes_on_from_the_system_that_failed() {
    let builder = Schedule::builder().add_to(Stage::Startup, (say::<0>, fail_if_closed, say::<1>)).add(say::<2>);
    let (mut world, mut schedule) = (new_world(), builder.build().unwrap());
    world.insert_resource(Gate(false));
    (0..2).for_each(|_| assert!(schedule.tick(&mut world, DT).is_err()));
    world.insert_resource(Gate(true));
    assert_eq!(numbers_seen(&mut schedule, &mut world), [0, 1, 2]);
    assert_eq!(numbers_seen(&mut schedule, &mut world), [2]);
}

#[test]
fn a_failure_in_a_fixed_step_leaves_time_outside_the_steps() {
    let builder = Schedule::builder().fixed_step(DT / 2);
    let mut world = new_world();
    world.insert_resource(Gate(false));
    assert!(builder.clone().add_to(Stage::FixedUpdate, fail_if_closed).build().unwrap().tick(&mut world, DT).is_err());
    assert_eq!(world.resource::<Time>().delta(), DT);
    panic_message(|| builder.add_to(Stage::FixedUpdate, panic_if_closed).build().unwrap().tick(&mut world, DT));
    assert_eq!(world.resource::<Time>().delta(), DT);
}

#[test]
fn a_panic_reaches_the_caller_and_drops_pending_commands() {
    for threads in [1, 4] {
        let mut world = new_world();
        world.insert_resource(Gate(false));
        let builder = eager(threads).add_to(Stage::First, spawn_tag).add((spawn_tag, panic_if_closed));
        let mut schedule = builder.build().unwrap();
        assert_eq!(panic_message(|| schedule.tick(&mut world, DT)), "the gate is closed");
        assert_eq!(tags(&world), 1);

        world.insert_resource(Gate(true));
        tick(&mut schedule, &mut world);
        assert_eq!(tags(&world), 3);
    }
}

const FATAL_ROW: u32 = 1500;
const WRITTEN: u32 = 1_000_000;

fn write_or_panic(a: &mut A) {
    a.0 += WRITTEN;
    assert!(a.0 != WRITTEN + FATAL_ROW, "a fatal row");
}

#[test]
fn no_written_row_loses_its_mark_to_a_panic() {
    #[system]
    fn by_reference(a: &mut A) {
        write_or_panic(a);
    }
    #[system]
    fn by_mut(mut a: Mut<A>) {
        write_or_panic(&mut a);
    }
    #[system(Not<TargetOf<Likes>>)]
    fn in_listed_rows(mut a: Mut<A>) {
        write_or_panic(&mut a);
    }
    #[for_each_pair(Likes)]
    fn as_source(a: &mut A) {
        write_or_panic(a);
    }
    #[exclusive]
    fn by_query(query: Query<&mut A>) {
        query.into_iter().for_each(|mut a| write_or_panic(&mut a));
    }

    let loops = [by_reference.into_systems(), by_mut.into_systems(), in_listed_rows.into_systems()];
    for writer in loops.into_iter().chain([as_source.into_systems(), by_query.into_systems()]) {
        let (mut world, mut watcher) = (new_world(), schedule_of(watch));
        let entities = spawn_numbered(&mut world, MANY);
        entities[..2000].iter().for_each(|&fan| world.relate(fan, entities[2000], Likes(0)).unwrap());
        entities_seen(&mut watcher, &mut world);

        let mut schedule = eager(4).add(writer.clone()).build().unwrap();
        assert_eq!(panic_message(|| schedule.tick(&mut world, DT)), "a fatal row");
        let marked = entities_seen(&mut watcher, &mut world);
        assert_eq!(world.get::<A>(entities[FATAL_ROW as usize]), Some(&A(WRITTEN + FATAL_ROW)), "{writer:?}");
        for (entity, a) in world.query::<(Entity, &A)>() {
            assert!(a.0 < WRITTEN || marked.binary_search(&entity).is_ok(), "{writer:?} left {entity} unmarked");
        }
        tick(&mut schedule, &mut world);
    }
}

#[test]
fn a_reader_that_panicked_gets_its_changes_and_events_again() {
    #[system(Changed<A>)]
    fn fragile(a: &A, pings: EventReader<Ping>, gate: Res<Gate>, mut seen: ResMut<Seen<u32>>) {
        assert!(gate.0);
        seen.0.extend(pings.read().map(|ping| ping.0 + a.0));
    }

    let (mut world, mut schedule) = (new_world(), schedule_of(fragile));
    world.spawn(A(1));
    world.send_event(Ping(10));
    world.insert_resource(Gate(false));
    panic_message(|| schedule.tick(&mut world, DT));
    world.insert_resource(Gate(true));
    assert_eq!(numbers_seen(&mut schedule, &mut world), [11]);
}

#[test]
fn a_schedule_refuses_another_world() {
    let (mut home, mut other, mut schedule) = (World::new(), World::new(), schedule_of(increment));
    home.spawn(A(0));
    other.spawn((B(0), A(0)));
    tick(&mut schedule, &mut home);
    assert!(matches!(schedule.tick(&mut other, DT), Err(TickError::OtherWorld)));
    assert!(!other.contains_resource::<Time>());

    let mut moved = Box::new(home);
    tick(&mut schedule, &mut moved);
    assert_eq!((values(&moved), values(&other)), (vec![2], vec![0]));
}

#[test]
fn a_tick_stops_when_its_world_is_replaced() {
    fn replace(world: &mut World) {
        *world = World::new();
        world.spawn((B(0), A(7)));
    }
    #[exclusive]
    fn directly(world: &mut World) {
        replace(world);
    }
    #[exclusive]
    fn by_command(mut commands: Commands) {
        commands.queue(replace);
        commands.spawn(Tag);
    }

    for replacer in [directly.into_systems(), by_command.into_systems()] {
        let mut world = World::new();
        spawn_numbered(&mut world, MANY);
        let mut schedule = Schedule::builder().add(replacer).add_to(Stage::Last, increment).build().unwrap();
        assert!(matches!(schedule.tick(&mut world, DT), Err(TickError::OtherWorld)));
        assert_eq!(values(&world), [7]);
    }
}

#[test]
fn a_system_ticks_the_schedule_of_another_world() {
    #[derive(Component)]
    struct Pocket(World, Schedule);

    #[system]
    fn tick_pocket(pocket: &mut Pocket) {
        tick(&mut pocket.1, &mut pocket.0);
    }

    // The inner schedules use a pool of their own, and the global one that the outer also uses.
    let on_global_pool = || Schedule::builder().fork_threshold(std::time::Duration::ZERO);
    let pocket = |builder: ecs::ScheduleBuilder| {
        let mut world = World::new();
        spawn_numbered(&mut world, MANY);
        Pocket(world, builder.add(increment).build().unwrap())
    };
    let mut world = World::new();
    world.spawn(pocket(eager(2)));
    world.spawn((pocket(on_global_pool()), Tag));
    world.spawn((pocket(on_global_pool()), B(0)));
    let mut schedule = on_global_pool().add(tick_pocket).build().unwrap();
    (0..3).for_each(|_| tick(&mut schedule, &mut world));
    assert!(world.query::<&Pocket>().iter().all(|pocket| values(&pocket.0).into_iter().eq(3..MANY + 3)));
}

#[test]
fn a_system_runs_another_on_its_own_world() {
    #[exclusive]
    fn delegate(world: &mut World) -> Result<(), TickError> {
        world.run((increment, spawn_tag))
    }

    let (mut world, mut schedule) = (new_world(), schedule_of((watch, delegate, watch)));
    let entity = world.spawn(A(0));
    entities_seen(&mut schedule, &mut world);
    assert_eq!(entities_seen(&mut schedule, &mut world), [entity, entity]);
    assert_eq!((values(&world), tags(&world)), (vec![2], 2));
}
