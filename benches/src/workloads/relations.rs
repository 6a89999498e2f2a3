use bench_kit::{Target, Workload};
use bench_peers::{Job, entries};

pub(super) fn workloads() -> Vec<Workload> {
    vec![
        Workload::new("pair_walk", 100_000)
            .against(entries(Job::PairWalk))
            .target(Target::times_best_peer(2.0)),
        Workload::new("predator_prey", 2_500)
            .against(entries(Job::PredatorPrey))
            // Only some ticks have a catch.
            .sample_steps(300)
            .target(Target::times_best_peer(1.5)),
    ]
}
