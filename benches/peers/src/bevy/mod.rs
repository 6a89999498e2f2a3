//! Bevy's schedules run on its single-threaded executor, which is the faster one for every job here.

mod changes;
mod iteration;
mod relations;
mod structure;
mod summary;
pub(crate) mod transforms;

use bench_kit::jobs::{V2, V3, fragmented};
use bench_kit::{Contestant, Entry, Setup, for_each_marker};
use bevy_ecs::prelude::*;
use bevy_ecs::schedule::SingleThreadedExecutor;
use bevy_ecs::system::ScheduleSystem;

use crate::{Job, peer};

crate::components!(#[derive(Component)]);

pub(crate) fn entries(job: Job) -> Vec<Entry> {
    const SUMMARY: &str = "bevy_ecs summary_tick";
    let only = |build: fn(Setup) -> Box<dyn Contestant>| vec![peer("bevy_ecs", build)];
    let both = |rows: fn(Setup) -> Box<dyn Contestant>, slices: fn(Setup) -> Box<dyn Contestant>| {
        vec![peer("bevy_ecs", rows), peer("bevy_ecs slices", slices)]
    };
    match job {
        Job::Particles => both(iteration::particles, iteration::particle_slices),
        Job::Memory => only(iteration::particles),
        Job::ParticleSteps => only(iteration::particle_steps),
        Job::Integrate => both(iteration::integrate, iteration::integrate_slices),
        Job::Fragmented => both(iteration::fragmented, iteration::fragmented_slices),
        Job::Schedule => both(iteration::schedule, iteration::schedule_slices),
        Job::Sparse(order) => vec![
            peer("bevy_ecs", move |setup| changes::sparse(setup, order)),
            peer(SUMMARY, move |setup| summary::sparse(setup, order)),
        ],
        Job::Realistic => vec![peer("bevy_ecs", changes::realistic), peer(SUMMARY, summary::realistic)],
        Job::Targeted => {
            vec![peer("bevy_ecs observers", changes::observed), peer("bevy_ecs messages", changes::messaged)]
        }
        Job::PairWalk => only(relations::pair_walk),
        Job::PredatorPrey => only(relations::predator_prey),
        Job::Homing => only(relations::homing),
        Job::SpawnBatch => only(structure::spawn_batch),
        Job::SpawnEach => only(structure::spawn_each),
        Job::Despawn => only(structure::despawn),
        Job::AddRemove => vec![
            peer("bevy_ecs", structure::add_remove::<Data>),
            peer("bevy_ecs sparse set", structure::add_remove::<structure::SparseData>),
        ],
        Job::Get => only(structure::get),
    }
}

fn serial<M>(systems: impl IntoScheduleConfigs<ScheduleSystem, M>) -> Schedule {
    let mut schedule = Schedule::default();
    schedule.set_executor(SingleThreadedExecutor::new()).add_systems(systems);
    schedule
}

/// A `component` per entity, spread over the archetypes, and the handles in order.
fn spread<T: Component>(setup: Setup, component: impl Fn(usize) -> T) -> (World, Vec<Entity>) {
    #[derive(Component)]
    struct Marker<const BIT: u32>;
    let mut world = World::new();
    let spawn = |index| {
        let mut entity = world.spawn_empty();
        for_each_marker!(BIT in fragmented::markers(index, setup.archetypes) => entity.insert(Marker::<BIT>));
        entity.insert(component(index)).id()
    };
    let handles = (0..setup.entities).map(spawn).collect();
    (world, handles)
}
