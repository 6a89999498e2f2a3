//! The usual models for comparing agent-based frameworks, each with ten times the agents of its large size.

mod flocking;
mod schelling;
mod wolf_sheep;

use bench_kit::{Target, Workload, jobs};
use bench_peers::{Model, modelling};

pub(super) fn workloads() -> Vec<Workload> {
    // The steps of a model differ in cost, so a sample is a whole run.
    let run = |name, agents, steps, model| {
        let workload = Workload::new(name, agents).sample_steps(steps).lifespan(steps).unscaled();
        workload.against(modelling(model)).target(Target::times_best_peer(2.0))
    };
    vec![
        run("models/flocking", 4_000, jobs::flocking::STEPS, Model::Flocking).ours(flocking::build),
        run("models/wolf-sheep", 15_000, jobs::wolf_sheep::STEPS, Model::WolfSheep).ours(wolf_sheep::build),
        run("models/schelling", 80_000, jobs::schelling::STEPS, Model::Schelling).ours(schelling::build),
    ]
}
