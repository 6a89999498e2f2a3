//! Resident memory, in a process of its own for each contestant, since allocators keep what is freed.

use std::process::{Command, Stdio};

use crate::{Entry, Result, Workload};

/// Bytes per entity.
pub(super) fn in_child(workload: &Workload, entry: &Entry) -> Result<f64> {
    let output = Command::new(std::env::current_exe()?)
        .args(["resident", workload.name, entry.name])
        .stderr(Stdio::inherit())
        .output()?;
    if !output.status.success() {
        return Err(format!("measuring the memory of {} ended with {}", entry.name, output.status).into());
    }
    Ok(String::from_utf8(output.stdout)?.trim().parse()?)
}

/// The child's side: `names` are those of the workload and the contestant.
pub(super) fn report_own(workloads: &[Workload], names: &[String]) -> Result<()> {
    let (workload, entry) = workloads
        .iter()
        .flat_map(|workload| workload.entries.iter().map(move |entry| (workload, entry)))
        .find(|(workload, entry)| names == [workload.name, entry.name])
        .ok_or("`resident` takes the names of a workload and of a contestant")?;
    let resident = || {
        let stats = memory_stats::memory_stats().ok_or("this system does not report resident memory");
        stats.map(|stats| stats.physical_mem as f64)
    };
    let before = resident()?;
    let mut contestant = (entry.build)(workload.setup);
    contestant.time(1);
    println!("{}", (resident()? - before) / workload.setup.entities as f64);
    Ok(())
}
