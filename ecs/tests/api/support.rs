//! Types and helpers that several modules share.

use ecs::ScheduleBuilder;
use ecs::prelude::*;
use std::fmt::Display;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

pub const DT: Duration = Duration::from_millis(10);

/// Two full chunks and a part of a third, which ends inside a word of change marks.
pub const MANY: u32 = 2500;

#[derive(Component, Clone, Copy, PartialEq, Eq, Debug)]
pub struct A(pub u32);

#[derive(Component, Clone, Copy, PartialEq, Eq, Debug)]
pub struct B(pub u32);

#[derive(Component, Clone, Copy, PartialEq, Eq, Debug)]
pub struct Tag;

#[derive(Event, Clone, Copy, PartialEq, Eq, Debug)]
pub struct Ping(pub u32);

#[derive(Relation, Clone, Copy, PartialEq, Eq, Debug)]
pub struct Likes(pub u32);

#[derive(Resource, Default, PartialEq, Eq, Debug)]
pub struct Total(pub u32);

impl Merge for Total {
    fn merge(&mut self, other: Self) {
        self.0 += other.0;
    }
}

/// What systems report to their test.
#[derive(Resource)]
pub struct Seen<T>(pub Vec<T>);

/// Decides [`is_open`].
#[derive(Resource)]
pub struct Gate(pub bool);

#[exclusive]
pub fn is_open(gate: Res<Gate>) -> bool {
    gate.0
}

/// Reports its number.
#[exclusive]
pub fn say<const N: u32>(mut seen: ResMut<Seen<u32>>) {
    seen.0.push(N);
}

/// Reports the pings that it reads.
#[exclusive]
pub fn hear(pings: EventReader<Ping>, mut seen: ResMut<Seen<u32>>) {
    seen.0.extend(pings.read().map(|ping| ping.0));
}

/// Reports the entities whose `A` changed.
#[system(Changed<A>)]
pub fn watch(entity: Entity, mut seen: ResMut<Seen<Entity>>) {
    seen.0.push(entity);
}

#[system]
pub fn increment(a: &mut A) {
    a.0 += 1;
}

/// A world with the resources above, and an open gate.
pub fn new_world() -> World {
    let mut world = World::new();
    world.insert_resource(Seen::<u32>(Vec::new()));
    world.insert_resource(Seen::<Entity>(Vec::new()));
    world.insert_resource(Total(0));
    world.insert_resource(Gate(true));
    world
}

/// Spawns `A(0)`, `A(1)` and so on.
pub fn spawn_numbered(world: &mut World, count: u32) -> Vec<Entity> {
    world.spawn_batch((0..count).map(A)).collect()
}

/// Spawns `A(0)`, `A(1)` and so on, to be bound to names.
pub fn spawn_array<const N: usize>(world: &mut World) -> [Entity; N] {
    std::array::from_fn(|at| world.spawn(A(at as u32)))
}

pub fn dead_entity(world: &mut World) -> Entity {
    let entity = world.spawn(());
    world.despawn(entity).unwrap();
    entity
}

/// Every `A`, in the order of visits.
pub fn values(world: &World) -> Vec<u32> {
    world.query::<&A>().iter().map(|a| a.0).collect()
}

/// A builder that uses its threads wherever it may, however little there is to do.
pub fn eager(threads: usize) -> ScheduleBuilder {
    Schedule::builder().threads(threads).fork_threshold(Duration::ZERO)
}

pub fn schedule_of<M>(systems: impl IntoSystems<M>) -> Schedule {
    Schedule::builder().threads(1).add(systems).build().unwrap()
}

#[track_caller]
pub fn tick(schedule: &mut Schedule, world: &mut World) {
    schedule.tick(world, DT).unwrap();
}

/// What has been reported since the last call.
pub fn take_seen<T: Send + Sync + 'static>(world: &mut World) -> Vec<T> {
    std::mem::take(&mut world.resource_mut::<Seen<T>>().0)
}

/// Ticks, and returns the numbers reported.
#[track_caller]
pub fn numbers_seen(schedule: &mut Schedule, world: &mut World) -> Vec<u32> {
    tick(schedule, world);
    take_seen(world)
}

/// Ticks, and returns the entities reported.
#[track_caller]
pub fn entities_seen(schedule: &mut Schedule, world: &mut World) -> Vec<Entity> {
    tick(schedule, world);
    take_seen(world)
}

/// The message of the panic that `action` must end in.
#[track_caller]
pub fn panic_message<T>(action: impl FnOnce() -> T) -> String {
    let Err(payload) = catch_unwind(AssertUnwindSafe(action)) else { panic!("there was no panic") };
    match payload.downcast::<String>() {
        Ok(text) => *text,
        Err(payload) => payload.downcast_ref::<&str>().expect("a panic carries text").to_string(),
    }
}

#[track_caller]
pub fn assert_mentions(message: impl Display, words: &[&str]) {
    let message = message.to_string();
    for word in words {
        assert!(message.contains(word), "{word:?} is missing from {message:?}");
    }
}

/// The seeds of a random test: `usual` many, or those that `ECS_SEEDS=first..end` names.
pub fn seeds(usual: u64) -> std::ops::Range<u64> {
    let Ok(range) = std::env::var("ECS_SEEDS") else { return 0..usual };
    let bounds = range.split_once("..").and_then(|(first, end)| Some(first.parse().ok()?..end.parse().ok()?));
    bounds.expect("ECS_SEEDS is a range such as 0..1000")
}

/// So many ticks let every loop of a system have its turn.
pub const CONTEST: u32 = 16;

/// Builders that differ only in what they do for speed.
pub fn every_setting() -> [ScheduleBuilder; 5] {
    [eager(1), eager(1).fusion(false), eager(3), eager(3).fusion(false), Schedule::builder().threads(2)]
}
