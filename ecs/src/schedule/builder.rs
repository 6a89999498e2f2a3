//! Collects systems and settings, and checks them.

use super::error::BuildError;
use super::order::{Placed, order};
use super::pass::Pass;
use super::preparations::Preparations;
use super::states::Transitions;
use super::systems::{Guard, IntoSystems, Systems};
use super::{Schedule, Settings, Stage};
use crate::param::service::random::absorb;
use crate::pool::Pool;
use crate::rules::access::Keys;
use crate::run::condition::Condition;
use crate::run::group::Workforce;
use crate::run::node::Node;
use crate::run::pack::{Entrant, Packing, pack};
use crate::run::simd::Simd;
use crate::run::system::Blueprint;
use crate::storage::Map;
use crate::world::ticks::Pace;
use std::time::Duration;

/// Collects the systems and settings of a [`Schedule`].
#[derive(Clone, Debug)]
#[must_use = "a builder does nothing until `build` is called"]
pub struct ScheduleBuilder {
    systems: Systems,
    /// Of each system.
    stages: Vec<Stage>,
    pub(super) transitions: Transitions,
    pub(crate) preparations: Preparations,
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
            transitions: Transitions::default(),
            preparations: Preparations::default(),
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

    /// Caps the vector level of the loops that a system chooses among. By default it is the highest that the CPU has.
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
    /// system's parameters conflict; if a state was never added; or if a setting is out of range.
    pub fn build(mut self) -> Result<Schedule, BuildError> {
        let transitions = std::mem::take(&mut self.transitions).into_systems()?;
        self = self.push(Stage::StateTransition, transitions);
        let settings = self.settings()?;
        let Systems { entries, conditions, .. } = self.systems;
        let order = order(&entries, &self.stages)?;
        let (mut namesakes, mut keys) = (Map::default(), Keys::default());
        let mut identity = |blueprint: Blueprint| {
            // Without the crate's name, so that a game and its server or web page may each compile the same modules.
            let place = blueprint.place.split_once("::").unwrap_or_default().1;
            let number: &mut u64 = namesakes.entry(place).or_default();
            *number += 1;
            place.bytes().map(u64::from).fold(*number, absorb)
        };
        let identities: Vec<u64> = entries.iter().map(|entry| identity(entry.blueprint)).collect();
        let mut node = |blueprint: Blueprint, identity: u64| {
            let node = Node::new(blueprint, identity, settings.simd, &mut keys);
            node.map_err(|reason| BuildError::Parameters { system: blueprint.name(), reason })
        };
        let (mut passes, mut first_place) = (Vec::new(), 0);
        for sequence in order.chunk_by(|a, b| self.stages[a.entry] == self.stages[b.entry]) {
            let stage = self.stages[sequence[0].entry];
            let (mut entrants, mut asked, mut positions) = (Vec::new(), Vec::new(), Map::default());
            for &Placed { entry, ref follows } in sequence {
                let mut system = node(entries[entry].blueprint, identities[entry])?;
                system.is_retried = stage.is_resumed();
                for &condition in &entries[entry].conditions {
                    let position = *positions.entry(condition).or_insert(asked.len());
                    if position == asked.len() {
                        let Guard { clauses, backlog } = &conditions[condition];
                        let nodes = clauses.iter().map(|clause| node(clause.blueprint, identity(clause.blueprint)));
                        asked.push(Condition::new(clauses, nodes.collect::<Result<_, _>>()?, *backlog));
                    }
                    system.conditions.push(position);
                }
                let follows = follows
                    .iter()
                    .map(|places| places.start.saturating_sub(first_place)..places.end.saturating_sub(first_place));
                entrants.push(Entrant { node: system, follows: follows.collect() });
            }
            let packing = match stage {
                _ if stage.is_resumed() => Packing::OneByOne,
                _ => Packing::Together { fusion: self.fusion, single_thread: settings.workforce.pool.is_single() },
            };
            passes.push(Pass {
                stage,
                waves: pack(entrants, &asked, packing),
                conditions: asked,
                is_bound: false,
                resumes_at: 0,
            });
            first_place += sequence.len();
        }
        let keeps_steps = self.fixed_step.is_some() || self.stages.contains(&Stage::FixedUpdate);
        Ok(Schedule {
            passes,
            preparations: self.preparations,
            settings,
            pace: Pace::new(keeps_steps),
            world: None,
            ticks: 0,
            workshop: None,
        })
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
        let pool = Pool::new(self.threads).map_err(|reason| BuildError::Setting { name: "threads", reason })?;
        Ok(Settings {
            workforce: Workforce { pool, fork_nanos: self.fork_threshold.as_nanos() as f64 },
            simd: Simd::detect().min(self.max_simd.unwrap_or(Simd::Avx512)),
            fixed_step,
            max_fixed_steps: self.max_fixed_steps,
            max_backlog: self.max_backlog,
        })
    }
}
