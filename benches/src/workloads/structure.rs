use bench_kit::jobs::structure::{Lookups, row};
use bench_kit::jobs::{Digest, V3, checksum};
use bench_kit::{Baseline, Contestant, Cost, Role, Setup, Target, Workload, contestant, prepared_contestant};
use bench_peers::{Job, entries};
use ecs::prelude::*;

use crate::support::{Data, Position3, Velocity3, new_world, populated};

pub(super) fn workloads() -> Vec<Workload> {
    const BEVY: Baseline = Baseline::Contestant("bevy_ecs sparse set");
    vec![
        Workload::new("spawn/batch", 10_000)
            .ours(spawn_batch)
            .against(entries(Job::SpawnBatch))
            .target(Target::times_best_peer(3.0)),
        Workload::new("spawn/each", 10_000).ours(spawn_each).against(entries(Job::SpawnEach)).target(Target::NO_SLOWER),
        Workload::new("despawn", 10_000).ours(despawn).against(entries(Job::Despawn)).target(Target::NO_SLOWER),
        Workload::new("add_remove", 10_000)
            .ours(|setup| add_remove(setup, Data(1.0)))
            .against(entries(Job::AddRemove))
            .target(Target::Faster(1.0, BEVY)),
        Workload::new("add_remove/sparse", 10_000)
            .ours(add_remove_batches)
            .with(Role::Reference, "ecs, a call each", |setup| add_remove(setup, SparseData(1.0)))
            .against(entries(Job::AddRemove))
            .target(Target::Faster(4.0, BEVY))
            .target(Target::NO_SLOWER),
        Workload::new("get", 1_000_000)
            .cost(Cost::PerStep)
            .archetypes(8)
            .spreadable()
            .ours(get)
            .against(entries(Job::Get))
            .target(Target::NO_SLOWER),
    ]
}

#[derive(Component, Clone, Copy)]
struct Transform([f32; 16]);

#[derive(Component, Clone, Copy)]
struct Rotation(V3);

#[derive(Component, Clone, Copy)]
struct Index(u32);

#[inline(always)]
fn bundle(index: usize) -> (Transform, Position3, Rotation, Velocity3) {
    let (transform, position, rotation, velocity) = row(index);
    (Transform(transform), Position3(position), Rotation(rotation), Velocity3(velocity))
}

fn bundle_checksum(world: &mut World) -> u64 {
    let rows = world.query::<(&Transform, &Position3, &Rotation, &Velocity3)>();
    checksum(rows.iter().map(|(t, p, r, v)| (t.0, p.0, r.0, v.0)))
}

fn spawning(setup: Setup, step: impl FnMut(&mut World) + 'static) -> Box<dyn Contestant> {
    prepared_contestant(new_world(setup), World::clear, step, bundle_checksum)
}

fn spawn_batch(setup: Setup) -> Box<dyn Contestant> {
    spawning(setup, move |world| {
        let _ = world.spawn_batch((0..setup.entities).map(bundle));
    })
}

fn spawn_each(setup: Setup) -> Box<dyn Contestant> {
    spawning(setup, move |world| {
        for index in 0..setup.entities {
            world.spawn(bundle(index));
        }
    })
}

fn despawn(setup: Setup) -> Box<dyn Contestant> {
    prepared_contestant(
        (new_world(setup), Vec::new()),
        move |(world, handles)| *handles = world.spawn_batch((0..setup.entities).map(bundle)).collect(),
        |(world, handles)| handles.iter().for_each(|&entity| world.despawn(entity).unwrap()),
        |(world, handles)| (bundle_checksum(world), handles.len() as u64).digest(),
    )
}

#[derive(Component, Clone, Copy)]
#[component(sparse)]
struct SparseData(#[expect(dead_code)] f32);

fn add_remove<T: Component + Copy>(setup: Setup, data: T) -> Box<dyn Contestant> {
    let (world, handles) = populated(setup, |index| Index(index as u32));
    contestant(
        (world, 0_u64),
        move |(world, removed)| {
            handles.iter().for_each(|&entity| world.insert(entity, data).unwrap());
            *removed += handles.iter().filter_map(|&entity| world.remove::<T>(entity)).count() as u64;
        },
        |(world, removed)| (checksum(world.query::<&Index>().iter().map(|index| index.0)), *removed).digest(),
    )
}

fn add_remove_batches(setup: Setup) -> Box<dyn Contestant> {
    let (world, handles) = populated(setup, |index| Index(index as u32));
    contestant(
        (world, 0_u64),
        move |(world, removed)| {
            world.insert_batch(handles.iter().map(|&entity| (entity, SparseData(1.0)))).unwrap();
            *removed += world.remove_batch::<SparseData>(handles.iter().copied()) as u64;
        },
        |(world, removed)| (checksum(world.query::<&Index>().iter().map(|index| index.0)), *removed).digest(),
    )
}

fn get(setup: Setup) -> Box<dyn Contestant> {
    let (world, handles) = populated(setup, |index| Index(index as u32));
    prepared_contestant(
        Lookups::new(handles),
        Lookups::draw,
        move |lookups| {
            let query = world.query::<&Index>();
            lookups.sum += lookups.list.iter().map(|&entity| u64::from(query.get(entity).unwrap().0)).sum::<u64>();
        },
        |lookups| lookups.sum,
    )
}
