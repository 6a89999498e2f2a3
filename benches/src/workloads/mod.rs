//! A module per family of workloads. To add one, give it a `workloads` function and list it here;
//! the table, the scale mode, criterion and the checksum test all pick it up.

mod changes;
mod colony;
mod frame;
mod hierarchy;
mod index;
mod inspector;
mod iteration;
mod models;
mod neighbours;
mod particles;
mod prefab;
mod relations;
#[cfg(feature = "script")]
mod script;
#[cfg(feature = "script")]
mod script_baselines;
#[cfg(feature = "script")]
mod script_games;
mod structure;
mod survivors;
mod transforms;

use bench_kit::Workload;

/// Every workload, in the order of the table. Nothing is set up until it is measured.
pub fn all() -> Vec<Workload> {
    let families = [
        colony::workloads,
        survivors::workloads,
        models::workloads,
        inspector::workloads,
        particles::workloads,
        frame::workloads,
        iteration::workloads,
        changes::workloads,
        relations::workloads,
        hierarchy::workloads,
        transforms::workloads,
        index::workloads,
        neighbours::workloads,
        structure::workloads,
        prefab::workloads,
        #[cfg(feature = "script")]
        script::workloads,
        #[cfg(feature = "script")]
        script_games::workloads,
    ];
    families.into_iter().flat_map(|family| family()).collect()
}
