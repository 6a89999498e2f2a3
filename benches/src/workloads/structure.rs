use bench_kit::{Cost, Target, Workload};
use bench_peers::{Job, entries};

pub(super) fn workloads() -> Vec<Workload> {
    vec![
        Workload::new("spawn/batch", 10_000)
            .against(entries(Job::SpawnBatch))
            .target(Target::times_best_peer(3.0)),
        Workload::new("spawn/each", 10_000)
            .against(entries(Job::SpawnEach))
            .target(Target::NO_SLOWER),
        Workload::new("despawn", 10_000)
            .against(entries(Job::Despawn))
            .target(Target::NO_SLOWER),
        Workload::new("add_remove", 10_000)
            .against(entries(Job::AddRemove))
            .target(Target::NO_SLOWER),
        Workload::new("get", 1_000_000)
            .cost(Cost::PerStep)
            .spreadable()
            .against(entries(Job::Get))
            .target(Target::NO_SLOWER),
    ]
}
