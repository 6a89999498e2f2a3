use bench_kit::{Baseline, Cost, Simd, Target, Workload};
use bench_peers::{Job, entries};

/// Ten seconds. Much later all particles sit at the centre, and take other branches.
const LIFESPAN: u64 = 600;

pub(super) fn workloads() -> Vec<Workload> {
    vec![
        Workload::new("particles/10k", 10_000)
            .against(entries(Job::Particles))
            .lifespan(LIFESPAN)
            .target_at(Simd::Avx512, Target::times_best_peer(6.0))
            .target_at(Simd::Avx2, Target::times_best_peer(2.5)),
        Workload::new("particles/10M", 10_000_000)
            .against(entries(Job::ParticleSteps))
            .lifespan(LIFESPAN)
            .target_at(Simd::Avx512, Target::times_best_peer(4.0))
            .target_at(Simd::Avx2, Target::times_best_peer(2.5))
            .target(Target::Faster(1.7, Baseline::Contestant("ecs unfused"))),
        Workload::new("particles/10M/2-threads", 10_000_000)
            .threads(2)
            .against(entries(Job::ParticleSteps))
            .lifespan(LIFESPAN)
            .target(Target::times_best_peer(3.0)),
        Workload::new("memory", 10_000_000)
            .cost(Cost::Memory)
            .against(entries(Job::Memory))
            .target(Target::Bytes(32.5)),
    ]
}
