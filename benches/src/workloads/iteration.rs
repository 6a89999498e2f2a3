use bench_kit::jobs::fragmented;
use bench_kit::{Target, Workload};
use bench_peers::{Job, entries};

pub(super) fn workloads() -> Vec<Workload> {
    let integrate = |name, entities, factor| {
        Workload::new(name, entities)
            .against(entries(Job::Integrate))
            .target(Target::times_best_peer(factor))
    };
    vec![
        integrate("integrate/10k", 10_000, 4.0),
        integrate("integrate/1M", 1_000_000, 2.0).spreadable(),
        Workload::new("fragmented", fragmented::MARKERS * 20)
            .archetypes(fragmented::MARKERS)
            .spreadable()
            .against(entries(Job::Fragmented))
            .target(Target::NO_SLOWER),
        Workload::new("schedule", 10)
            .threads(2)
            .against(entries(Job::Schedule))
            .target(Target::NO_SLOWER),
    ]
}
