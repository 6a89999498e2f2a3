//! What a schedule decided about each system.

use super::{Schedule, Stage};
use crate::run::chooser::Variant;
use crate::simd::Simd;
use std::fmt;

/// A report on every system of a schedule. It prints as a table.
#[derive(Clone, Debug)]
#[non_exhaustive]
#[must_use = "this shows nothing until it is printed"]
pub struct Explanation {
    /// In the order they run.
    pub systems: Vec<SystemReport>,
    /// The number of threads in the schedule's pool.
    pub threads: usize,
    /// The widest vector level that its loops may use.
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
    /// The widest level that its chunk loop may use. `None` if it has no chunk loop.
    pub simd: Option<Simd>,
    /// The loop that was measured to be fastest. `None` if it has no chunk loop and no choice of pair loops, and for the dozen runs that
    /// the timing takes.
    pub variant: Option<Variant>,
    /// How many times as fast as the plain loop that one was.
    pub gain: Option<f64>,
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
}

impl Schedule {
    /// Reports each system's place, access, threading, fusion and last run. [`profile`](Self::profile) has the times.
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
            for group in wave.groups() {
                for (at, node) in group.nodes().iter().enumerate() {
                    let (reads, writes) = node.access.reads_and_writes();
                    let others = group.nodes().iter().enumerate().filter(|&(other, _)| other != at);
                    systems.push(SystemReport {
                        name: node.name.clone(),
                        stage,
                        wave: number,
                        reads,
                        writes,
                        simd: node.blueprint.has_chunk_loop().then_some(self.settings.simd),
                        variant: node.variant(),
                        gain: node.chooser.gain.map(f64::from),
                        serial_because: node.serial_because.clone(),
                        fused_with: others.map(|(_, other)| other.name.clone()).collect(),
                        unfused_because: node.unfused_because.clone(),
                        runs: node.runs,
                        threaded_runs: group.threaded_runs,
                        side_by_side_runs: wave.side_by_side_runs,
                        visited: node.visited(),
                        backlog: node.backlog(),
                    });
                }
            }
        }
        Explanation { systems, threads: self.settings.pool.threads(), simd: self.settings.simd }
    }
}

const HEADINGS: [&str; 10] =
    ["stage", "wave", "system", "reads", "writes", "loop", "threads", "fused", "visited", "backlog"];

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
        let variant = match (self.simd, self.variant, self.gain) {
            (None, None, _) => "-".into(),
            (_, None, _) => "baseline or wider: timing".into(),
            (_, Some(Variant::Plain), _) => "plain, baseline".into(),
            (_, Some(Variant::Vector(level)), Some(gain)) => format!("built for {level}: {gain:.1}× plain"),
            (_, Some(Variant::Vector(_)), None) => "baseline or wider: not timed".into(),
        };
        [
            format!("{:?}", self.stage),
            self.wave.to_string(),
            self.name.clone(),
            list(&self.reads),
            list(&self.writes),
            variant,
            threads,
            fused,
            self.visited.to_string(),
            self.backlog.to_string(),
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
