use bench_kit::jobs::structure::{Lookups, row};
use bench_kit::jobs::{Digest, checksum};
use bench_kit::{Contestant, Setup, contestant, prepared_contestant};
use bevy_ecs::prelude::*;

use super::{Index, Position3, Rotation, Transform, Velocity3, spread};

#[inline(always)]
fn bundle(index: usize) -> (Transform, Position3, Rotation, Velocity3) {
    let (transform, position, rotation, velocity) = row(index);
    (Transform(transform), Position3(position), Rotation(rotation), Velocity3(velocity))
}

fn bundle_checksum(world: &mut World) -> u64 {
    let mut rows = world.query::<(&Transform, &Position3, &Rotation, &Velocity3)>();
    checksum(rows.iter(world).map(|(t, p, r, v)| (t.0, p.0, r.0, v.0)))
}

fn spawning(step: impl FnMut(&mut World) + 'static) -> Box<dyn Contestant> {
    // Not `clear_entities`, which also takes the entities that Bevy keeps its resources in.
    let empty = |world: &mut World| {
        world.despawn_all::<With<Transform>>();
        world.clear_trackers();
    };
    prepared_contestant(World::new(), empty, step, bundle_checksum)
}

pub(super) fn spawn_batch(setup: Setup) -> Box<dyn Contestant> {
    spawning(move |world| drop(world.spawn_batch((0..setup.entities).map(bundle))))
}

pub(super) fn spawn_each(setup: Setup) -> Box<dyn Contestant> {
    spawning(move |world| {
        for index in 0..setup.entities {
            world.spawn(bundle(index));
        }
    })
}

pub(super) fn despawn(setup: Setup) -> Box<dyn Contestant> {
    prepared_contestant(
        (World::new(), Vec::new()),
        move |(world, handles)| {
            world.clear_trackers();
            *handles = world.spawn_batch((0..setup.entities).map(bundle)).collect();
        },
        |(world, handles)| handles.iter().for_each(|&entity| assert!(world.despawn(entity))),
        |(world, handles)| (bundle_checksum(world), handles.len() as u64).digest(),
    )
}

#[derive(Component, Clone, Copy, Default)]
#[component(storage = "SparseSet")]
pub(super) struct SparseData(#[expect(dead_code)] f32);

pub(super) fn add_remove<T: Component + Default>(setup: Setup) -> Box<dyn Contestant> {
    let mut world = World::new();
    let handles: Vec<_> = world.spawn_batch((0..setup.entities as u32).map(Index)).collect();
    contestant(
        (world, 0_u64),
        move |(world, removed)| {
            world.insert_batch(handles.iter().map(|&entity| (entity, T::default())));
            *removed += handles.iter().filter_map(|&entity| world.entity_mut(entity).take::<T>()).count() as u64;
            world.clear_trackers();
        },
        |(world, removed)| (checksum(world.query::<&Index>().iter(world).map(|index| index.0)), *removed).digest(),
    )
}

pub(super) fn get(setup: Setup) -> Box<dyn Contestant> {
    let (mut world, handles) = spread(setup, |index| Index(index as u32));
    let mut state = world.query::<&Index>();
    prepared_contestant(
        Lookups::new(handles),
        Lookups::draw,
        move |lookups| {
            let query = state.query(&world);
            lookups.sum += lookups.list.iter().map(|&entity| u64::from(query.get(entity).unwrap().0)).sum::<u64>();
        },
        |lookups| lookups.sum,
    )
}
