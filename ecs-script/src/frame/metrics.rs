//! The profiling counters.

use std::fmt;
use std::time::Duration;

/// What scripts have cost since the last [`take_frame_metrics`](crate::Scripts::take_frame_metrics).
///
/// It prints as one `name value` line per counter.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct FrameMetrics {
    /// Microseconds inside `update` and `frame`, summed over the workers.
    pub batch_run_us: u64,
    /// Bytes of columns copied from the world to the VMs.
    pub batch_copy_in_bytes: u64,
    /// Bytes of `write` and `state` columns that came back from the VMs.
    pub batch_copy_out_bytes: u64,
    /// The part of those that was written to the world. 0 means that nothing changed.
    pub batch_dirty_bytes: u64,
    /// Columns, counted per call, that came back unchanged and were not written.
    pub batch_writeback_scatters_skipped: u64,
    /// The most bytes that one worker has held in copies of columns.
    pub script_worker_memory_bytes_max: u64,
    /// The same, summed over the workers.
    pub script_worker_memory_bytes_total: u64,
}

impl fmt::Display for FrameMetrics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "batch_run_us {}", self.batch_run_us)?;
        writeln!(f, "batch_copy_in_bytes {}", self.batch_copy_in_bytes)?;
        writeln!(f, "batch_copy_out_bytes {}", self.batch_copy_out_bytes)?;
        writeln!(f, "batch_dirty_bytes {}", self.batch_dirty_bytes)?;
        writeln!(f, "batch_writeback_scatters_skipped {}", self.batch_writeback_scatters_skipped)?;
        writeln!(f, "script_worker_memory_bytes_max {}", self.script_worker_memory_bytes_max)?;
        write!(f, "script_worker_memory_bytes_total {}", self.script_worker_memory_bytes_total)
    }
}

/// The counters of some calls. Time is kept exact, since many calls take under a microsecond.
#[derive(Default)]
pub(crate) struct Counters {
    /// The time of the calls with their copies.
    pub all: Duration,
    /// The time inside the script.
    pub run: Duration,
    pub copied_in: usize,
    pub copied_out: usize,
    pub dirty: usize,
    pub skipped: usize,
}

/// The sum of all counters, and each worker's peak memory.
#[derive(Default)]
pub(crate) struct Totals {
    run: Duration,
    counts: FrameMetrics,
    worker_peaks: Vec<u64>,
}

impl Totals {
    pub fn add(&mut self, counters: &Counters) {
        self.run += counters.run;
        self.counts.batch_copy_in_bytes += counters.copied_in as u64;
        self.counts.batch_copy_out_bytes += counters.copied_out as u64;
        self.counts.batch_dirty_bytes += counters.dirty as u64;
        self.counts.batch_writeback_scatters_skipped += counters.skipped as u64;
    }

    pub fn note_memory(&mut self, worker: usize, bytes: usize) {
        if self.worker_peaks.len() <= worker {
            self.worker_peaks.resize(worker + 1, 0);
        }
        self.worker_peaks[worker] = self.worker_peaks[worker].max(bytes as u64);
    }

    pub fn into_metrics(self) -> FrameMetrics {
        FrameMetrics {
            batch_run_us: self.run.as_nanos().div_ceil(1000) as u64,
            script_worker_memory_bytes_max: self.worker_peaks.iter().copied().max().unwrap_or(0),
            script_worker_memory_bytes_total: self.worker_peaks.iter().sum(),
            ..self.counts
        }
    }
}
