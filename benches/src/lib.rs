//! The workloads, with their targets and their `ecs` side, which uses the public API alone.

mod shapes;
mod support;
mod workloads;

pub use shapes::CASES;
pub use workloads::all as workloads;
