//! One pass over the systems of a stage.
//!
//! The stage is a row of waves, and a wave is a row of groups that do not conflict. Every group goes
//! through three steps: `begin` and `finish` on the calling thread with the world to itself, in order,
//! and between them the run, with the world shared. Only runs overlap, so every output lands in the
//! order of the systems.

use super::error::{BuildError, TickError};
use super::group::Group;
use super::node::{Node, Seat};
use super::systems::{Backlog, Guard};
use super::{Settings, Stage};
use crate::param::site::SharedWorld;
use crate::system::Outcome;
use crate::world::World;

/// Boxed, so that the way without an error passes one word.
pub(super) type Failure = Box<TickError>;

pub(super) struct Condition {
    pub(super) node: Node,
    negated: bool,
    backlog: Backlog,
    /// In this pass.
    verdict: Option<bool>,
}

impl Condition {
    pub(super) fn new(Guard { blueprint, negated, backlog }: Guard) -> Result<Self, BuildError> {
        Ok(Self { node: Node::new(blueprint)?, negated, backlog, verdict: None })
    }

    /// # Safety
    /// The world is the one that it was bound to.
    unsafe fn holds(&mut self, world: &mut World, settings: &Settings) -> Result<bool, Failure> {
        if self.verdict.is_none() {
            self.node.begin(world, &settings.pool)?;
            let seat = Seat { world: SharedWorld::new(world), pool: &settings.pool, lane: 0, worker: 0 };
            // SAFETY: it has just begun on its own world, which is borrowed mutably.
            let outcome = unsafe { self.node.run(seat, &[]) };
            self.verdict = Some(matches!(outcome, Outcome::Verdict(answer) if answer != self.negated));
            self.node.finish(world);
        }
        Ok(self.verdict == Some(true))
    }
}

#[derive(Default)]
pub(super) struct Wave {
    pub(super) groups: Vec<Group>,
    /// Whether it is one system that takes `&mut World`.
    takes_world: bool,
    has_commands: bool,
    pub(super) side_by_side_runs: u64,
}

impl Wave {
    pub(super) fn push(&mut self, group: Group) {
        self.takes_world |= group.nodes.iter().any(|node| node.access.takes_world());
        self.has_commands |= group.nodes.iter().any(|node| node.has_commands);
        self.groups.push(group);
    }

    pub(super) fn nodes(&self) -> impl Iterator<Item = &Node> {
        self.groups.iter().flat_map(|group| &group.nodes)
    }

    fn nodes_mut(&mut self) -> impl Iterator<Item = &mut Node> {
        self.groups.iter_mut().flat_map(|group| &mut group.nodes)
    }

    /// Whether the time that overlapping would save, going by the last run, repays the hand-off.
    #[inline]
    fn is_worth_overlapping(&self, settings: &Settings) -> bool {
        self.groups.len() > 1 && {
            let costs = self.groups.iter().map(|group| group.cost.nanos);
            let (total, longest) =
                costs.fold((0.0, 0.0_f64), |(total, longest), cost| (total + cost, longest.max(cost)));
            total - longest >= settings.fork_nanos && settings.pool.threads() > 1
        }
    }

    /// # Safety
    /// The world is the one that the systems and conditions were bound to.
    #[inline]
    unsafe fn run(
        &mut self,
        world: &mut World,
        conditions: &mut [Condition],
        settings: &Settings,
    ) -> Result<(), Failure> {
        let overlap = self.is_worth_overlapping(settings);
        self.side_by_side_runs += u64::from(overlap);
        let at_once = if overlap { self.groups.len() } else { 1 };
        let mut rest = &mut self.groups[..];
        while let Some(groups) = rest.split_off_mut(..at_once) {
            // If a system cannot begin, those before it still run.
            // SAFETY: passed on to the caller.
            let mut result =
                groups.iter_mut().try_for_each(|group| unsafe { begin(group, world, conditions, settings) });
            // SAFETY: the groups have just begun on their own world, which is borrowed mutably, and
            // the builder put them in one wave because they do not conflict.
            unsafe {
                match groups {
                    [group] => group.run(SharedWorld::new(world), settings),
                    _ => run_side_by_side(groups, SharedWorld::new(world), settings),
                }
            }
            for group in groups {
                let failure = group.failure.take();
                for node in &mut group.nodes {
                    node.had_turn |= node.is_running() && failure.is_none();
                    node.finish(world);
                }
                if let Some(error) = failure {
                    result = Err(Box::new(TickError::System { system: group.nodes[0].name.clone(), error }));
                }
            }
            result?;
        }
        Ok(())
    }
}

/// Begins the members whose conditions hold. All of a system's conditions are evaluated.
///
/// # Safety
/// The world is the one that the conditions were bound to.
#[inline]
unsafe fn begin(
    group: &mut Group,
    world: &mut World,
    conditions: &mut [Condition],
    settings: &Settings,
) -> Result<(), Failure> {
    for node in &mut group.nodes {
        let (mut runs, mut discards) = (true, false);
        for &at in node.conditions.iter().filter(|_| node.is_bound()) {
            // SAFETY: passed on to the caller.
            if !unsafe { conditions[at].holds(world, settings) }? {
                runs = false;
                discards |= conditions[at].backlog == Backlog::Discard;
            }
        }
        if runs {
            node.begin(world, &settings.pool)?;
        } else {
            node.had_turn = true;
            if discards {
                node.discard(world);
            }
        }
    }
    Ok(())
}

/// # Safety
/// As for [`Group::run`], for each group. They do not conflict with each other.
#[inline(never)]
unsafe fn run_side_by_side(groups: &mut [Group], world: SharedWorld, settings: &Settings) {
    if let [group] = groups {
        // SAFETY: passed on to the caller.
        return unsafe { group.run(world, settings) };
    }
    let (left, right) = groups.split_at_mut(groups.len() / 2);
    // SAFETY: passed on to the caller.
    let run = |half: &mut [Group]| unsafe { run_side_by_side(half, world, settings) };
    settings.pool.join(|| run(left), || run(right));
}

pub(super) struct Pass {
    pub(super) stage: Stage,
    pub(super) waves: Vec<Wave>,
    pub(super) conditions: Vec<Condition>,
    /// The id of the world that everything here is bound to. `None` also once `Startup` is done.
    world: Option<u64>,
}

impl Pass {
    pub(super) fn new(stage: Stage) -> Self {
        Self { stage, waves: Vec::new(), conditions: Vec::new(), world: None }
    }

    fn nodes_mut(&mut self) -> impl Iterator<Item = &mut Node> {
        let conditions = self.conditions.iter_mut().map(|condition| &mut condition.node);
        self.waves.iter_mut().flat_map(Wave::nodes_mut).chain(conditions)
    }

    /// It has not run yet.
    pub(super) fn bind(&mut self, world: &mut World, settings: &Settings) {
        self.world = None;
        self.nodes_mut().for_each(|node| node.bind(world, settings));
        self.world = Some(world.id);
    }

    #[inline]
    pub(super) fn is_bound(&self) -> bool {
        self.world.is_some()
    }

    /// Runs the systems and applies their commands. The first refused command goes to `refusal`.
    #[inline]
    pub(super) fn run(
        &mut self,
        world: &mut World,
        settings: &Settings,
        refusal: &mut Option<Failure>,
    ) -> Result<(), Failure> {
        self.conditions.iter_mut().for_each(|condition| condition.verdict = None);
        let (mut result, mut applied) = (Ok(()), 0);
        for at in 0..self.waves.len() {
            if self.waves[at].takes_world {
                apply(&mut self.waves[applied..at], world, refusal);
                applied = at;
            }
            // Whoever had `&mut World` may have swapped it for another.
            result = if self.world == Some(world.id) {
                // SAFETY: it is the world that this pass was bound to.
                unsafe { self.waves[at].run(world, &mut self.conditions, settings) }
            } else {
                Err(Box::new(TickError::OtherWorld))
            };
            if result.is_err() {
                break;
            }
        }
        apply(&mut self.waves[applied..], world, refusal);
        result
    }

    /// Ends the `Startup` systems that have had their turn. Those after a failure wait for the next tick.
    pub(super) fn retire_finished(&mut self) {
        self.waves.iter_mut().flat_map(Wave::nodes_mut).filter(|node| node.had_turn).for_each(Node::retire);
        if !self.waves.iter().flat_map(Wave::nodes).any(Node::is_bound) {
            self.world = None;
            self.nodes_mut().for_each(Node::retire);
        }
    }

    pub(super) fn abort(&mut self) {
        self.waves.iter_mut().flat_map(|wave| &mut wave.groups).for_each(|group| group.failure = None);
        self.nodes_mut().for_each(Node::abort);
    }
}

#[inline]
fn apply(waves: &mut [Wave], world: &mut World, refusal: &mut Option<Failure>) {
    for wave in waves.iter_mut().filter(|wave| wave.has_commands) {
        wave.nodes_mut().for_each(|node| node.apply(world, refusal));
    }
}
