//! The time and the memory that a call may take, and the errors for going past them.

use crate::error::{ErrorDetail, ErrorKind};
use std::time::Duration;

/// The limits that all the VMs of one host share.
#[derive(Clone, Copy)]
pub(crate) struct Budget {
    pub time: Duration,
    /// In bytes, for each VM.
    pub memory: usize,
}

impl Budget {
    pub fn new(time: Duration, memory: usize) -> Self {
        Self {
            // Keeps deadlines representable.
            time: time.min(Duration::from_secs(u32::MAX.into())),
            memory,
        }
    }

    /// The heap limit of a VM, so that neither its libraries nor its columns count against a
    /// script. The collectors let garbage pile up in proportion to the live heap, columns
    /// included, hence the factor.
    pub fn heap_limit(&self, column_bytes: usize) -> usize {
        const LIBRARIES: usize = 1 << 20;
        self.memory.saturating_add(LIBRARIES + 3 * column_bytes)
    }

    pub fn out_of_time(&self) -> ErrorDetail {
        ErrorDetail::new(ErrorKind::Timeout, format!("stopped: over the time budget of {:?}", self.time))
    }

    pub fn out_of_memory(&self) -> ErrorDetail {
        let mebibytes = self.memory as f64 / f64::from(1 << 20);
        ErrorDetail::new(ErrorKind::Memory, format!("stopped: over the memory budget of {mebibytes:.1} MiB"))
    }
}
