//! Collects systems and settings, checks them, and decides what may overlap.

use super::error::BuildError;
use super::group::Group;
use super::node::Node;
use super::order::{Placed, order};
use super::pass::{Condition, Pass, Wave};
use super::systems::{IntoSystems, Systems};
use super::{Schedule, Settings, Stage};
use crate::access::{Overlap, Shape};
use crate::pool::Pool;
use crate::system::simd::Simd;
use crate::world::ticks::Pace;
use std::ops::Range;
use std::time::Duration;

/// Collects the systems and settings of a [`Schedule`].
#[derive(Clone, Debug)]
#[must_use = "a builder does nothing until `build` is called"]
pub struct ScheduleBuilder {
    systems: Systems,
    /// Of each system.
    stages: Vec<Stage>,
    threads: Option<usize>,
    fusion: bool,
    max_simd: Option<Simd>,
    fixed_step: Option<Duration>,
    max_fixed_steps: u32,
    max_backlog: usize,
    fork_threshold: Duration,
}

impl Default for ScheduleBuilder {
    fn default() -> Self {
        Self {
            systems: Systems::default(),
            stages: Vec::new(),
            threads: None,
            fusion: true,
            max_simd: None,
            fixed_step: None,
            max_fixed_steps: 8,
            max_backlog: 10_000_000,
            fork_threshold: Duration::from_micros(100),
        }
    }
}

impl ScheduleBuilder {
    /// Adds systems to [`Stage::Update`].
    #[allow(clippy::should_implement_trait)]
    pub fn add<M>(self, systems: impl IntoSystems<M>) -> Self {
        self.add_to(Stage::Update, systems)
    }

    /// Adds systems to a stage. They run in the order of adding, unless `after` or `before` says otherwise.
    #[doc(alias = "add_systems")]
    pub fn add_to<M>(self, stage: Stage, systems: impl IntoSystems<M>) -> Self {
        self.push(stage, systems.into_systems())
    }

    fn push(mut self, stage: Stage, systems: Systems) -> Self {
        self.systems.append(systems);
        self.stages.resize(self.systems.entries.len(), stage);
        self
    }

    /// Gives the schedule a pool of its own, of 1 to 1,024 threads. By default it uses rayon's global
    /// pool. Without the `threads` feature there is always one thread.
    pub fn threads(mut self, threads: usize) -> Self {
        self.threads = Some(threads);
        self
    }

    /// Whether neighbouring systems may take turns on each chunk while it is in cache. On by default.
    pub fn fusion(mut self, fusion: bool) -> Self {
        self.fusion = fusion;
        self
    }

    /// Caps the vector level, which by default is the highest that the CPU has.
    pub fn max_simd(mut self, level: Simd) -> Self {
        self.max_simd = Some(level);
        self
    }

    /// The length of one step of [`Stage::FixedUpdate`]: 1/60 s by default.
    pub fn fixed_step(mut self, step: Duration) -> Self {
        self.fixed_step = Some(step);
        self
    }

    /// The most fixed steps in one tick: 8 by default. Whole steps beyond that are dropped.
    pub fn max_fixed_steps(mut self, steps: u32) -> Self {
        self.max_fixed_steps = steps;
        self
    }

    /// The most events or removals of one type, from earlier ticks, that a system may leave unread
    /// before `tick` fails: 10 million by default.
    pub fn max_backlog(mut self, items: usize) -> Self {
        self.max_backlog = items;
        self
    }

    /// The least measured work that is worth handing to other threads: 100 µs by default. With zero,
    /// every loop that may use threads does, once it has two chunks, which is useful in tests.
    pub fn fork_threshold(mut self, work: Duration) -> Self {
        self.fork_threshold = work;
        self
    }

    /// Checks the systems and puts them in order.
    ///
    /// # Errors
    /// If the order has a cycle, names a system that was never added or contradicts the stages; if a
    /// system's parameters conflict; or if a setting is out of range.
    pub fn build(self) -> Result<Schedule, BuildError> {
        let settings = self.settings()?;
        let Systems { entries, conditions } = self.systems;
        let order = order(&entries, &self.stages)?;
        let (mut passes, mut places) = (Vec::new(), 0..);
        for sequence in order.chunk_by(|a, b| self.stages[a.entry] == self.stages[b.entry]) {
            let mut packer = Packer::new(self.stages[sequence[0].entry], self.fusion, settings.pool.is_single());
            let mut known_conditions = Vec::new();
            for &Placed { entry: at, ref follows } in sequence {
                let mut node = Node::new(entries[at].blueprint)?;
                for &condition in &entries[at].conditions {
                    if !known_conditions.contains(&condition) {
                        packer.pass.conditions.push(Condition::new(conditions[condition])?);
                        known_conditions.push(condition);
                    }
                    node.conditions.extend(known_conditions.iter().position(|&known| known == condition));
                }
                packer.place(node, places.next().unwrap_or_default(), follows);
            }
            passes.push(packer.finish());
        }
        let keeps_steps = self.fixed_step.is_some() || self.stages.contains(&Stage::FixedUpdate);
        Ok(Schedule { passes, settings, pace: Pace::new(keeps_steps), world: None })
    }

    fn settings(&self) -> Result<Settings, BuildError> {
        let fixed_step = self.fixed_step.unwrap_or(Duration::from_secs(1) / 60);
        let zero = [
            ("threads", self.threads == Some(0)),
            ("fixed_step", fixed_step.is_zero()),
            ("max_fixed_steps", self.max_fixed_steps == 0),
        ];
        if let Some(&(name, _)) = zero.iter().find(|(_, is_zero)| *is_zero) {
            return Err(BuildError::Setting { name, reason: "it must be above zero".into() });
        }
        Ok(Settings {
            pool: Pool::new(self.threads).map_err(|reason| BuildError::Setting { name: "threads", reason })?,
            simd: Simd::detect().min(self.max_simd.unwrap_or(Simd::Avx512)),
            fork_nanos: self.fork_threshold.as_nanos() as f64,
            fixed_step,
            max_fixed_steps: self.max_fixed_steps,
            max_backlog: self.max_backlog,
        })
    }
}

/// Packs the systems of a stage, in order, into fused groups, and the groups into waves.
struct Packer {
    pass: Pass,
    fusion: bool,
    single_thread: bool,
    /// The group being filled, and the entries and predecessors of its members.
    group: Vec<Node>,
    group_entries: Vec<usize>,
    group_predecessors: Vec<Range<usize>>,
    /// The entries in the last wave.
    wave_entries: Vec<usize>,
}

impl Packer {
    fn new(stage: Stage, fusion: bool, single_thread: bool) -> Self {
        let (group, group_entries, group_predecessors, wave_entries) = Default::default();
        Self { pass: Pass::new(stage), fusion, single_thread, group, group_entries, group_predecessors, wave_entries }
    }

    fn place(&mut self, mut node: Node, entry: usize, predecessors: &[Range<usize>]) {
        node.unfused_because = self.fusion_obstacle(&node);
        if node.unfused_because.is_some() {
            self.close_group();
        }
        self.group.push(node);
        self.group_entries.push(entry);
        self.group_predecessors.extend_from_slice(predecessors);
    }

    /// Why the node cannot join the group before it.
    fn fusion_obstacle(&self, node: &Node) -> Option<String> {
        let unfusable = |node: &Node| match node.blueprint.shape {
            Shape::Rows | Shape::Chunks if node.blueprint.per_row_filter => Some("picks single rows"),
            Shape::Rows | Shape::Chunks => None,
            Shape::Pairs { .. } => Some("walks pairs"),
            Shape::Service | Shape::Condition => Some("is not a loop"),
        };
        if !self.fusion {
            return Some("fusion is off".into());
        }
        if let Some(reason) = unfusable(node) {
            return Some(format!("it {reason}"));
        }
        let Some(last) = self.group.last() else { return Some("it is first in its stage".into()) };
        if let Some(reason) = unfusable(last) {
            return Some(format!("`{}` {reason}", last.name));
        }
        if let Some(reason) = self.group.iter().find_map(|earlier| self.conflict(earlier, node, Overlap::Fused)) {
            return Some(reason);
        }
        if !self.single_thread && last.serial_because.is_some() != node.serial_because.is_some() {
            return Some(format!("only one of it and `{}` can use threads", last.name));
        }
        let shares_column = self.group.iter().any(|earlier| earlier.access.shares_column(&node.access));
        (!shares_column).then(|| format!("it shares no component with `{}`", last.name))
    }

    fn conflict(&self, earlier: &Node, later: &Node, overlap: Overlap) -> Option<String> {
        if let Some(item) = earlier.access.conflict(&later.access, overlap) {
            return Some(format!("it must wait for `{}` over `{item}`", earlier.name));
        }
        // Conditions are evaluated before anything that they overlap with has run.
        let mut fresh = later.conditions.iter().filter(|condition| !earlier.conditions.contains(condition));
        fresh.find_map(|&at| {
            let condition = &self.pass.conditions[at].node;
            let item = earlier.access.conflict(&condition.access, Overlap::SideBySide)?;
            Some(format!("its condition `{}` must wait for `{}` over `{item}`", condition.name, earlier.name))
        })
    }

    fn close_group(&mut self) {
        if self.group.is_empty() {
            return;
        }
        let nodes = std::mem::take(&mut self.group);
        let is_ordered =
            self.group_predecessors.drain(..).any(|places| self.wave_entries.iter().any(|at| places.contains(at)));
        // Nothing may have run once a system before it has failed.
        let blocks = |earlier: &Node| {
            earlier.blueprint.can_fail
                || nodes.iter().any(|later| self.conflict(earlier, later, Overlap::SideBySide).is_some())
        };
        if is_ordered || self.pass.waves.last().is_none_or(|wave| wave.nodes().any(blocks)) {
            self.wave_entries.clear();
            self.pass.waves.push(Wave::default());
        }
        self.wave_entries.append(&mut self.group_entries);
        self.pass.waves.last_mut().expect("a wave was just ensured").push(Group::new(nodes));
    }

    fn finish(mut self) -> Pass {
        self.close_group();
        self.pass
    }
}
