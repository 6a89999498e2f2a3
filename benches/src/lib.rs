//! The workloads, with their targets and their `ecs` side, which uses the public API alone.

mod support;
mod workloads;

pub use workloads::all as workloads;
