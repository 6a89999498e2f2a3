//! What a group of systems has been measured to cost.
//!
//! Reading the clock takes longer than a small system does, so cheap groups are only sampled. The
//! measurements decide where work runs, and never what it computes.

use std::time::Duration;

/// Cheap groups are timed on their first runs, and then once in this many.
const SAMPLE_PERIOD: u64 = 64;
const WARM_UP_RUNS: u64 = 4;
/// Above this, the clock costs under a hundredth of the run.
const ALWAYS_TIMED_NANOS: f64 = 10_000.0;

pub(super) struct Cost {
    /// On one thread.
    nanos_per_row: f64,
    /// The estimate for the last run.
    pub(super) nanos: f64,
    rows: usize,
    runs: u64,
}

impl Default for Cost {
    fn default() -> Self {
        Self { nanos_per_row: 1.0, nanos: 0.0, rows: 0, runs: 0 }
    }
}

impl Cost {
    /// Estimates a run over this many rows, and says whether to time it.
    #[inline]
    pub(super) fn begin_run(&mut self, rows: usize) -> bool {
        self.rows = rows.max(1);
        self.nanos = self.nanos_per_row * self.rows as i64 as f64;
        self.runs += 1;
        self.nanos > ALWAYS_TIMED_NANOS || self.runs <= WARM_UP_RUNS || self.runs.is_multiple_of(SAMPLE_PERIOD)
    }

    /// `work` is summed over the threads, and leaves out the hand-off.
    pub(super) fn record(&mut self, work: Duration) {
        self.nanos = work.as_nanos() as f64;
        self.nanos_per_row = self.nanos / self.rows as f64;
    }
}
