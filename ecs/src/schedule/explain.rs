//! What a schedule decided about each system, and what it measured.

use super::{Schedule, Stage};
use crate::access::Shape;
use crate::system::simd::Simd;
use std::fmt;
use std::time::Duration;

/// A report on every system of a schedule. It prints as a table.
#[derive(Clone, Debug)]
#[non_exhaustive]
#[must_use = "this shows nothing until it is printed"]
pub struct Explanation {
    /// In the order they run.
    pub systems: Vec<SystemReport>,
    /// The number of threads in the schedule's pool.
    pub threads: usize,
    /// The vector level of its chunk loops.
    pub simd: Simd,
}

/// One row of an [`Explanation`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SystemReport {
    /// The function's name.
    pub name: String,
    /// Its stage.
    pub stage: Stage,
    /// Systems with the same number may run at the same time, or are fused.
    pub wave: usize,
    /// The types that it only reads.
    pub reads: Vec<String>,
    /// The types that it writes.
    pub writes: Vec<String>,
    /// The level that its chunk loop is compiled for. `None` if it has no chunk loop.
    pub simd: Option<Simd>,
    /// Why its loop cannot be spread over threads. `None` if it can.
    pub serial_because: Option<String>,
    /// The other systems that it takes turns with on each chunk.
    pub fused_with: Vec<String>,
    /// Why it is not fused with the system before it. `None` if it is.
    pub unfused_because: Option<String>,
    /// How often it has run.
    pub runs: u64,
    /// How often it, or the group it is fused in, was spread over threads.
    pub threaded_runs: u64,
    /// How often its wave ran side by side.
    pub side_by_side_runs: u64,
    /// The entities, or pairs, of its last run.
    pub visited: usize,
    /// The events and removals that it had not read when the last tick ended.
    pub backlog: usize,
    /// How long its last timed run took, together with the systems it is fused with. Cheap systems are
    /// timed once in 64 runs, and none is without the `threads` feature.
    pub time: Option<Duration>,
}

impl Schedule {
    /// Reports each system's place, access, threading, fusion and last run.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # #[exclusive] fn draw() {}
    /// let schedule = Schedule::builder().add(draw).build()?;
    /// println!("{}", schedule.explain());
    /// # Ok::<(), ecs::BuildError>(())
    /// ```
    pub fn explain(&self) -> Explanation {
        let mut systems = Vec::new();
        let waves = self.passes.iter().flat_map(|pass| pass.waves.iter().map(|wave| (pass.stage, wave)));
        for ((stage, wave), number) in waves.zip(1..) {
            for group in &wave.groups {
                for (at, node) in group.nodes.iter().enumerate() {
                    let (reads, writes) = node.access.reads_and_writes();
                    let others = group.nodes.iter().enumerate().filter(|&(other, _)| other != at);
                    systems.push(SystemReport {
                        name: node.name.clone(),
                        stage,
                        wave: number,
                        reads,
                        writes,
                        simd: matches!(node.blueprint.shape, Shape::Rows | Shape::Chunks).then_some(self.settings.simd),
                        serial_because: node.serial_because.clone(),
                        fused_with: others.map(|(_, other)| other.name.clone()).collect(),
                        unfused_because: node.unfused_because.clone(),
                        runs: node.runs,
                        threaded_runs: group.threaded_runs,
                        side_by_side_runs: wave.side_by_side_runs,
                        visited: node.visited(),
                        backlog: node.backlog(),
                        time: group.cost.wall_time,
                    });
                }
            }
        }
        Explanation { systems, threads: self.settings.pool.threads(), simd: self.settings.simd }
    }
}

const HEADINGS: [&str; 11] =
    ["stage", "wave", "system", "reads", "writes", "vector", "threads", "fused", "visited", "backlog", "time"];

impl SystemReport {
    fn cells(&self) -> [String; HEADINGS.len()] {
        let list = |names: &[String]| if names.is_empty() { "-".into() } else { names.join(", ") };
        let threads = match &self.serial_because {
            Some(reason) => format!("no: {reason}"),
            None => format!("yes, in {} of {} runs", self.threaded_runs, self.runs),
        };
        let fused = match (&self.unfused_because, &self.fused_with[..]) {
            (Some(reason), []) => format!("no: {reason}"),
            (_, [first, second, more @ ..]) if more.len() > 2 => {
                format!("with {first}, {second} and {} more", more.len())
            }
            (_, others) => format!("with {}", list(others)),
        };
        let shared = if self.fused_with.is_empty() { "" } else { " together" };
        [
            format!("{:?}", self.stage),
            self.wave.to_string(),
            self.name.clone(),
            list(&self.reads),
            list(&self.writes),
            self.simd.map_or("-".into(), |simd| simd.to_string()),
            threads,
            fused,
            self.visited.to_string(),
            self.backlog.to_string(),
            self.time.map_or("-".into(), |time| format!("{time:.1?}{shared}")),
        ]
    }
}

impl fmt::Display for Explanation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let rows: Vec<_> =
            [HEADINGS.map(String::from)].into_iter().chain(self.systems.iter().map(SystemReport::cells)).collect();
        let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
        let widths: [usize; HEADINGS.len()] = std::array::from_fn(width);
        for row in &rows {
            let line: String = row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}  ")).collect();
            writeln!(f, "{}", line.trim_end())?;
        }
        Ok(())
    }
}
