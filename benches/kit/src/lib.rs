//! The part of the benchmarks that knows no ECS: what each job computes, how a workload is
//! described, and the harness that measures and reports.

mod case;
mod contestant;
mod harness;
mod heap;
pub mod jobs;
mod target;
mod workload;

pub use case::{Case, Comparison, Figures};
pub use contestant::{Contestant, Entry, Role, Setup, Simd, contestant, prepared_contestant};
pub use harness::{ADVISED, ON_TRANSFORM, Runner, duel, main, rules_main, verify};
pub use heap::heap_growth;
pub use target::{Baseline, Target};
pub use workload::{Cost, Workload};

/// The harness's errors are only ever printed.
pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;
