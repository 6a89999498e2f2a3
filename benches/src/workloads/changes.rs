use bench_kit::jobs::writes::Order;
use bench_kit::{Cost, Target, Workload};
use bench_peers::{Job, entries};

pub(super) fn workloads() -> Vec<Workload> {
    let sparse = |small, large, order| {
        let workload = |name, entities| {
            Workload::new(name, entities)
                .cost(Cost::PerStep)
                .against(entries(Job::Sparse(order)))
        };
        [
            workload(small, 10_000),
            workload(large, 1_000_000)
                .spreadable()
                .target(Target::times_best_peer(100.0)),
        ]
    };
    let realistic = |name, entities, factor| {
        Workload::new(name, entities)
            .cost(Cost::PerStep)
            .against(entries(Job::Realistic))
            .target(Target::times_best_peer(factor))
    };
    let pairs = [
        sparse("sparse/10k", "sparse/1M", Order::Consecutive),
        sparse(
            "sparse/10k/scattered",
            "sparse/1M/scattered",
            Order::Scattered,
        ),
        [
            realistic("realistic/10k", 10_000, 3.0),
            realistic("realistic/100k", 100_000, 20.0),
        ],
    ];
    pairs.into_iter().flatten().collect()
}
