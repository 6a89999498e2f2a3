//! A steady tick allocates nothing, and memory that is no longer needed goes back.

use crate::colony::Colony;
use crate::meter::{Meter, new_meter};
use ecs::prelude::*;
use std::time::Duration;

#[test]
fn a_steady_tick_allocates_nothing() {
    let meter = new_meter!();
    let mut colony = Colony::new(200, 1);
    colony.run(200);
    let before = meter.allocations();
    colony.run(200);
    assert!(before > 0);
    assert_eq!(meter.allocations() - before, 0);
}

#[cfg(feature = "threads")]
#[test]
fn on_threads_only_the_waking_of_a_thread_allocates() {
    let hand_offs = |colony: &Colony| -> u64 {
        colony.schedule.explain().systems.iter().map(|system| system.threaded_runs + system.side_by_side_runs).sum()
    };
    let meter = new_meter!();
    let mut colony = Colony::new(1200, 4);
    colony.run(48);
    let (earlier_hand_offs, before) = (hand_offs(&colony), meter.allocations());
    colony.run(32);
    let allocations = (meter.allocations() - before) as u64;
    let hand_offs = hand_offs(&colony) - earlier_hand_offs;
    // Each of the other threads may have gone to sleep before each hand-off, and rayon's queue grows by blocks.
    assert!(hand_offs >= 32 && allocations <= 4 * hand_offs, "{allocations} for {hand_offs}");
}

fn soak(meter: &Meter, ticks: usize) {
    let mut colony = Colony::new(24, 1);
    colony.run(1000);
    let settled = meter.bytes();
    for _ in 0..ticks / 1000 {
        colony.run(1000);
        assert_eq!(meter.bytes(), settled);
    }
}

#[test]
fn memory_stays_flat_under_churn() {
    soak(new_meter!(), 2000);
}

#[test]
#[cfg_attr(debug_assertions, ignore = "takes minutes without optimisation")]
fn memory_stays_flat_for_a_million_ticks() {
    soak(new_meter!(), 1_000_000);
}

#[derive(Event)]
struct Burst(#[allow(dead_code)] u64);

#[derive(Component)]
struct Watched;

#[test]
fn the_memory_of_a_backlog_goes_back_once_it_is_read() {
    #[exclusive]
    fn read(_events: EventReader<Burst>) {}
    #[exclusive]
    fn is_late(time: Res<Time>) -> bool {
        time.frame() > 10
    }

    let meter = new_meter!();
    let (mut world, mut schedule) = (World::new(), Schedule::builder().add(read.run_if(is_late)).build().unwrap());
    (0..200_000).for_each(|at| world.send_event(Burst(at)));
    let mut bytes_after = |ticks: usize| {
        (0..ticks).for_each(|_| schedule.tick(&mut world, Duration::ZERO).unwrap());
        meter.bytes()
    };
    assert!(bytes_after(10) > 1_600_000);
    assert!(bytes_after(10) < 100_000);
}

#[test]
fn readers_that_come_and_go_leave_nothing_behind() {
    #[system(Changed<Watched>, serial)]
    fn read(_events: EventReader<Burst>, _removed: RemovedComponents<Watched>) {}

    let meter = new_meter!();
    let mut world = World::new();
    world.spawn(Watched);
    world.run(read).unwrap();
    let before = meter.bytes();
    for _ in 0..100 {
        world.run(read).unwrap();
        let entity = world.spawn(Watched);
        world.despawn(entity).unwrap();
    }
    assert!(meter.bytes() - before < 100, "only the list of free slots may have grown");
}

#[test]
fn types_without_a_size_cause_no_empty_allocation() {
    #[derive(Component, Event, Relation, Resource)]
    #[repr(align(128))]
    struct Nothing;

    #[system]
    fn multiply(entity: Entity, _own: &mut Nothing, mut commands: Commands, mut events: EventWriter<Nothing>) {
        let twin = commands.spawn(Nothing);
        commands.relate(twin, entity, Nothing);
        commands.insert_resource(Nothing);
        events.write(Nothing);
    }

    let meter = new_meter!();
    let mut world = World::new();
    world.reserve::<Watched>(0);
    world.spawn(Nothing);
    (0..5).for_each(|_| world.run(multiply).unwrap());
    assert_eq!((world.len(), meter.empty_allocations()), (32, 0));
}

#[derive(Component, Clone, Copy)]
struct Plain(#[allow(dead_code)] u64);

#[derive(Event, Clone)]
struct Spark;

#[test]
fn a_steady_rollback_allocates_nothing() {
    #[derive(Component, Clone)]
    #[component(sparse)]
    struct Marked;
    #[system]
    fn stir(entity: Entity, _: &mut Plain, has: Has<Marked>, mut sparks: EventWriter<Spark>, mut commands: Commands) {
        sparks.write(Spark);
        if *has { commands.remove::<Marked>(entity) } else { commands.insert(entity, Marked) }
    }
    #[system(Changed<Plain>)]
    fn watch(_: EventReader<Spark>, mut count: Local<u64>) {
        *count += 1;
    }
    let meter = new_meter!();
    let (mut world, mut schedule) = (World::new(), Schedule::builder().threads(1).add((watch, stir)).build().unwrap());
    let entities: Vec<_> = world.spawn_batch((0..100).map(Plain)).collect();
    entities[1..].iter().for_each(|&child| world.relate(child, entities[0], ChildOf).unwrap());
    let mut snapshot = schedule.snapshot(&mut world).unwrap();
    let mut rounds = |count: usize| {
        let before = meter.allocations();
        for _ in 0..count {
            schedule.snapshot_into(&mut world, &mut snapshot).unwrap();
            schedule.tick(&mut world, Duration::ZERO).unwrap();
            schedule.restore(&mut world, &snapshot).unwrap();
            schedule.tick(&mut world, Duration::ZERO).unwrap();
        }
        meter.allocations() - before
    };
    assert!(rounds(6) > 0);
    assert_eq!(rounds(10), 0);
}

#[test]
fn the_memory_of_a_burst_goes_back_within_100_ticks_and_that_of_the_tables_on_request() {
    #[exclusive]
    fn burst(time: Res<Time>, mut commands: Commands, mut sparks: EventWriter<Burst>) {
        for at in (0..50_000).filter(|_| time.frame() == 2) {
            commands.spawn(Plain(at));
            sparks.write(Burst(at));
        }
    }
    let meter = new_meter!();
    let (mut world, mut schedule) = (World::new(), Schedule::builder().threads(1).add(burst).build().unwrap());
    schedule.tick(&mut world, Duration::ZERO).unwrap();
    let before = meter.bytes();
    (0..100).for_each(|_| schedule.tick(&mut world, Duration::ZERO).unwrap());
    // An id, a row and a value, in lists that grow by doubling.
    assert!(meter.bytes() - before < 65_536 * (12 + 4 + 8) + 65_536);
    world.clear();
    world.shrink_to_fit();
    assert!(meter.bytes() - before < 50_000 * 16 + 65_536);
}
