//! The limit: each job as a program of its own over plain arrays, with no handles to check and no
//! changes to track.

mod column;
mod index;
mod iteration;
pub(crate) mod models;
mod relations;
mod structure;

use bench_kit::{Entry, Role};

use crate::Job;
pub use column::{Column, vectorised};
pub(crate) use index::hash_map;
pub(crate) use relations::hierarchy;

pub(crate) fn entries(job: Job) -> Vec<Entry> {
    vec![Entry::new(Role::Limit, "by hand", move |setup| match job {
        Job::Particles | Job::ParticleSteps | Job::Memory => iteration::particles(setup),
        Job::Integrate => iteration::integrate(setup),
        Job::Fragmented => iteration::fragmented(setup),
        Job::Schedule => iteration::schedule(setup),
        Job::Sparse(order) => structure::sparse(setup, order),
        Job::Realistic => structure::realistic(setup),
        Job::Targeted => structure::targeted(setup),
        Job::PairWalk => relations::pair_walk(setup),
        Job::PredatorPrey => relations::predator_prey(setup),
        Job::Homing => relations::homing(setup),
        Job::SpawnBatch => structure::spawn_batch(setup),
        Job::SpawnEach => structure::spawn_each(setup),
        Job::Despawn => structure::despawn(setup),
        Job::AddRemove => structure::add_remove(setup),
        Job::Get => structure::get(setup),
    })]
}
