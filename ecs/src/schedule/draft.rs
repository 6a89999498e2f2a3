//! What a builder's calls add up to, and the schedule that is made of that.

use super::error::BuildError;
use super::order::{Placed, order};
use super::pass::Pass;
use super::preparations::Preparations;
use super::sequence::Sequence;
use super::systems::{Entry, Guard, Systems};
use super::transitions::Transitions;
use super::{Schedule, Settings, Stage};
use crate::cold_drop::ColdDrop;
use crate::param::service::random::absorb;
use crate::pool::Pool;
use crate::rules::access::Keys;
use crate::run::condition::Condition;
use crate::run::laps::Laps;
use crate::run::node::Node;
use crate::run::pack::{PackEntry, Packing, pack};
use crate::run::system::Blueprint;
use crate::simd::Simd;
use crate::storage::Map;
use crate::world::roster::{Member, Roster, Turn};
use crate::world::ticks::Pace;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::time::Duration;

pub(crate) struct Draft {
    systems: Systems,
    /// Of each system.
    stages: Vec<Stage>,
    pub(super) transitions: Transitions,
    pub(super) preparations: Preparations,
    pub(super) threads: Option<usize>,
    pub(super) fusion: bool,
    pub(super) max_simd: Option<Simd>,
    pub(super) fixed_step: Option<Duration>,
    pub(super) max_fixed_steps: u32,
    pub(super) max_backlog: usize,
    pub(super) fork_threshold: Duration,
    /// Whether it is for `World::run`, whose random numbers are apart from those of the same system in a schedule.
    pub(super) is_one_off: bool,
}

impl Default for Draft {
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
            fork_threshold: Duration::from_micros(25),
            is_one_off: false,
        }
    }
}

/// What a system is known by, whatever its position.
struct Identity {
    /// In a save.
    key: String,
    /// For its random numbers.
    hash: u64,
}

/// Makes the nodes of one schedule.
struct Nodes<'a> {
    entries: &'a [Entry],
    guards: &'a [Guard],
    simd: Simd,
    is_one_off: bool,
    /// How many have had each path so far.
    namesakes: Map<String, u64>,
    keys: Keys,
    members: Vec<Arc<Member>>,
}

impl Nodes<'_> {
    /// A built-in system has no path of its own, and takes one from what it serves.
    fn identify(&mut self, blueprint: Blueprint, serves: &str) -> Identity {
        // Without the crate's name, so that a game and its server or web page may each compile the same modules.
        let path = match blueprint.place.split_once("::") {
            Some((_, path)) => path.to_owned(),
            None => format!("{serves}/{}", blueprint.name()),
        };
        let number = self.namesakes.entry(path.clone()).or_default();
        *number += 1;
        let hash = path.bytes().map(u64::from).fold(*number, absorb);
        Identity { key: format!("{path}#{number}"), hash: if self.is_one_off { absorb(hash, u64::MAX) } else { hash } }
    }

    fn node(
        &mut self,
        blueprint: Blueprint,
        identity: &Identity,
        turn: Option<Turn>,
        guards: &[usize],
    ) -> Result<Node, BuildError> {
        let member = Member::new(identity.key.clone(), blueprint.place.is_empty(), turn);
        let member = Arc::clone(self.members.push_mut(Arc::new(member)));
        let node = Node::new(blueprint, identity.hash, member, self.simd, &mut self.keys);
        let mut node = node.map_err(|reason| BuildError::Parameters { system: blueprint.name(), reason })?;
        guards.iter().for_each(|&guard| self.guards[guard].add_to(&mut node.gate));
        Ok(node)
    }

    /// `common` has the conditions that all of its systems have, itself included.
    fn condition(&mut self, guard: usize, first_system: &str, common: &[usize]) -> Result<Condition, BuildError> {
        let Guard { clauses, backlog } = &self.guards[guard];
        let nodes = clauses.iter().map(|clause| {
            let identity = self.identify(clause.blueprint, first_system);
            self.node(clause.blueprint, &identity, None, common)
        });
        Ok(Condition::new(clauses, nodes.collect::<Result<_, _>>()?, *backlog))
    }

    /// By condition: those that all of its systems have.
    fn common_conditions(&self) -> Map<usize, Vec<usize>> {
        let mut common: Map<usize, Vec<usize>> = Map::default();
        for Entry { conditions, .. } in self.entries {
            for &guard in conditions {
                common.entry(guard).or_insert_with(|| conditions.clone()).retain(|other| conditions.contains(other));
            }
        }
        common
    }
}

impl Draft {
    pub(super) fn add(&mut self, stage: Stage, systems: Systems) {
        self.systems.append(systems);
        self.stages.resize(self.systems.entries.len(), stage);
    }

    pub(super) fn build(mut self) -> Result<Schedule, BuildError> {
        let transitions = std::mem::take(&mut self.transitions).into_systems()?;
        self.add(Stage::StateTransition, transitions);
        let settings = self.settings()?;
        let Systems { entries, conditions: guards, .. } = &self.systems;
        let order = order(entries, &self.stages)?;
        let (namesakes, keys, members) = Default::default();
        let mut nodes =
            Nodes { entries, guards, simd: settings.simd, is_one_off: self.is_one_off, namesakes, keys, members };
        let serves =
            |entry: &Entry| entry.step.map_or(String::new(), |step| format!("{}/{:?}", (step.mode.name)(), step.phase));
        let identities: Vec<_> = entries.iter().map(|entry| nodes.identify(entry.blueprint, &serves(entry))).collect();
        let (common, mut passes, mut first_place) = (nodes.common_conditions(), Vec::new(), 0);
        for placed in order.chunk_by(|a, b| self.stages[a.entry] == self.stages[b.entry]) {
            let stage = self.stages[placed[0].entry];
            let next = stage.is_resumed().then(Arc::<AtomicUsize>::default);
            let (mut to_pack, mut conditions, mut positions) = (Vec::new(), Vec::new(), Map::default());
            for (position, &Placed { entry: at, ref follows }) in placed.iter().enumerate() {
                let (entry, turn) = (&entries[at], next.clone().map(|next| Turn { next, position }));
                let mut system = nodes.node(entry.blueprint, &identities[at], turn, &entry.conditions)?;
                (system.is_retried, system.runs_once) =
                    (stage.is_resumed(), stage == Stage::Startup || entry.runs_once);
                for &guard in &entry.conditions {
                    let position = *positions.entry(guard).or_insert(conditions.len());
                    if position == conditions.len() {
                        conditions.push(nodes.condition(guard, &identities[at].key, &common[&guard])?);
                    }
                    system.conditions.push(position);
                }
                let follows = follows
                    .iter()
                    .map(|places| places.start.saturating_sub(first_place)..places.end.saturating_sub(first_place));
                to_pack.push(PackEntry { node: system, follows: follows.collect() });
            }
            let packing = match next {
                Some(_) => Packing::OneByOne,
                None => Packing::Together { fusion: self.fusion, single_thread: settings.pool.is_single() },
            };
            let steps = || placed.iter().map(|placed| entries[placed.entry].step).collect();
            let (waves, sequence) =
                (pack(to_pack, &conditions, packing), next.map(|next| Sequence { next, steps: steps() }));
            passes.push(Pass { stage, waves, conditions, is_bound: false, sequence });
            first_place += placed.len();
        }
        let pace = Pace::new(self.fixed_step.is_some() || self.stages.contains(&Stage::FixedUpdate));
        Ok(Schedule {
            passes: ColdDrop::new(passes),
            roster: ColdDrop::new(Arc::new(Roster { members: nodes.members, pace: pace.clone() })),
            preparations: self.preparations,
            settings,
            pace,
            laps: Laps::default(),
            watches: ColdDrop::default(),
            world: None,
            ticks: 0,
            scratch: ColdDrop::default(),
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
        let pool = Pool::new(self.threads, self.fork_threshold)
            .map_err(|reason| BuildError::Setting { name: "threads", reason })?;
        Ok(Settings {
            pool,
            simd: Simd::detect().min(self.max_simd.unwrap_or(Simd::Avx512)),
            fixed_step,
            max_fixed_steps: self.max_fixed_steps,
            max_backlog: self.max_backlog,
        })
    }
}
