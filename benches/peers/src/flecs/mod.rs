//! flecs detects changes per table only. Its observers hear of single writes, so they find the changes here.

mod iteration;
mod relations;
mod structure;

use bench_kit::jobs::{Digest, V2, V3};
use bench_kit::{Contestant, Entry, Setup};
use flecs_ecs::prelude::*;

use crate::{Job, peer};

crate::components!(#[derive(Component)]);

pub(crate) fn entries(job: Job) -> Vec<Entry> {
    const OBSERVERS: &str = "flecs_ecs observers";
    let only = |build: fn(Setup) -> Box<dyn Contestant>| vec![peer("flecs_ecs", build)];
    match job {
        Job::Particles | Job::Memory => only(iteration::particles),
        Job::ParticleSteps => only(iteration::particle_steps),
        Job::Integrate => only(iteration::integrate),
        Job::Fragmented => only(iteration::fragmented),
        Job::Schedule => only(iteration::schedule),
        Job::Sparse(order) => {
            vec![peer(OBSERVERS, move |setup| structure::sparse(setup, order))]
        }
        Job::Realistic => vec![peer(OBSERVERS, structure::realistic)],
        Job::Targeted | Job::Homing => Vec::new(),
        Job::PairWalk => only(relations::pair_walk),
        Job::PredatorPrey => only(relations::predator_prey),
        Job::SpawnBatch => only(structure::spawn_batch),
        Job::SpawnEach => only(structure::spawn_each),
        Job::Despawn => only(structure::despawn),
        Job::AddRemove => vec![
            peer("flecs_ecs", |setup| structure::add_remove(setup, true)),
            peer("flecs_ecs sparse", |setup| structure::add_remove(setup, false)),
        ],
        Job::Get => vec![
            peer("flecs_ecs", structure::get),
            peer("flecs_ecs pointers", structure::get_pointers),
            peer("flecs_ecs cached refs", structure::get_cached),
        ],
    }
}

fn checksum<Q: QueryTuple, T: Digest>(world: &World, row: impl Fn(Q::TupleType<'_>) -> T) -> u64 {
    let mut sum = 0_u64;
    world.new_query::<Q>().each(|item| sum = sum.wrapping_add(row(item).digest()));
    sum
}

/// Spawns an entity per element of the equally long `Vec`s, and returns the handles.
macro_rules! bulk {
    ($world:expr, $first:expr $(, $rest:expr)*) => {
        $world.entity_bulk($first.len() as u32).set(&$first)$(.set(&$rest))*.build()
    };
}
use bulk;
