//! Every timed contestant under criterion, for its statistics and saved baselines.

use bench_kit::Runner;
use criterion::{Criterion, SamplingMode};

fn main() {
    let mut criterion = Criterion::default().sample_size(20).configure_from_args();
    for workload in benches::workloads().iter().filter(|workload| workload.is_timed()) {
        let mut group = criterion.benchmark_group(workload.name());
        group.sampling_mode(SamplingMode::Flat);
        for entry in workload.entries() {
            // Built on first use, so that a filter also skips the set-up.
            let mut runner = None;
            group.bench_function(entry.name(), |bencher| {
                let runner = runner.get_or_insert_with(|| Runner::new(workload, entry));
                bencher.iter_custom(|steps| runner.time(steps));
            });
        }
        group.finish();
    }
    criterion.final_summary();
}
