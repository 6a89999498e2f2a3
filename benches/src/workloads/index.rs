//! An `Index` of keys that are written in place.

use bench_kit::jobs::index;
use bench_kit::{Baseline, Contestant, Cost, Setup, Target, Workload};
use ecs::prelude::*;

use crate::support::{builder, populated, ticking};

pub(super) fn workloads() -> Vec<Workload> {
    let among = |name, entities| {
        let workload = Workload::new(name, entities).cost(Cost::PerStep).ours(indexed);
        workload.against([bench_peers::index()]).target(Target::Within(2.0, Baseline::Limit))
    };
    vec![among("index/10k", 10_000), among("index/1M", 1_000_000).unscaled()]
}

#[derive(Component, Clone, Copy, PartialEq, Eq, Hash)]
struct Key(u32);

#[derive(Resource)]
struct Job {
    entities: Vec<Entity>,
    steps: u64,
    sum: u64,
}

#[exclusive]
fn change_keys(mut keys: Query<&mut Key>, job: Res<Job>) {
    for (entity, key) in index::changes(job.steps, job.entities.len()) {
        keys.get_mut(job.entities[entity]).unwrap().0 = key;
    }
}

#[exclusive]
fn look_up(holders: Index<Key>, mut job: ResMut<Job>) {
    let found = index::lookups(job.steps, job.entities.len()).flat_map(|key| holders.get(&Key(key)));
    job.sum += found.map(|entity| u64::from(entity.index())).sum::<u64>();
    job.steps += 1;
}

fn indexed(setup: Setup) -> Box<dyn Contestant> {
    let (mut world, entities) = populated(setup, |at| Key(index::first_key(at, setup.entities)));
    world.insert_resource(Job { entities, steps: 0, sum: 0 });
    ticking(world, builder(setup).add((change_keys, look_up)), |world| world.resource::<Job>().sum)
}
