//! One pass over the systems of a stage.

use super::Stage;
use super::follower::Phase;
use super::sequence::Sequence;
use crate::pool::Pool;
use crate::run::condition::Condition;
use crate::run::failure::{PassFailures, SystemFailure};
use crate::run::node::Node;
use crate::run::trace::{Observers, Step};
use crate::run::wave::Wave;
use crate::world::World;
use crate::world::absent::AbsentSchedule;
use crate::world::loaded::History;
use crate::world::time::Time;
use std::sync::atomic::Ordering::Relaxed;

pub(super) struct Pass {
    pub(super) stage: Stage,
    pub(super) waves: Vec<Wave>,
    pub(super) conditions: Vec<Condition>,
    /// False before the first tick, and once `Startup` is done.
    pub(super) is_bound: bool,
    /// For `Startup` and `StateTransition`, which have a wave for each system.
    pub(super) sequence: Option<Sequence>,
}

impl Pass {
    pub(super) fn nodes(&self) -> impl Iterator<Item = &Node> {
        self.waves.iter().flat_map(Wave::nodes).chain(self.conditions.iter().flat_map(Condition::nodes))
    }

    pub(super) fn nodes_mut(&mut self) -> impl Iterator<Item = &mut Node> {
        let conditions = self.conditions.iter_mut().flat_map(Condition::nodes_mut);
        self.waves.iter_mut().flat_map(Wave::nodes_mut).chain(conditions)
    }

    /// Gives the systems their state: that of their namesakes in a saved schedule, or else a fresh one.
    pub(super) fn bind(&mut self, world: &mut World, saved: Option<&AbsentSchedule>) {
        let saved_as = |node: &Node| saved?.system(&node.member.key);
        // In a game that had begun, only the `Startup` systems that were still waiting run.
        let skips_startup = self.stage == Stage::Startup && world.loaded_history() != History::New;
        let is_due = |node: &Node| !skips_startup || saved_as(node).is_some_and(|saved| !saved.had_turn);
        if !self.waves.iter().flat_map(Wave::nodes).any(is_due) {
            return;
        }
        let systems = self.waves.iter_mut().flat_map(Wave::nodes_mut).filter(|node| is_due(node));
        for node in systems.chain(self.conditions.iter_mut().flat_map(Condition::nodes_mut)) {
            node.bind(world, saved_as(node));
        }
        self.is_bound = true;
        if world.loaded_history() == History::Unknown {
            self.count_from_clock(world);
        }
        if let Some(sequence) = self.sequence.as_ref().filter(|_| self.stage == Stage::StateTransition) {
            let had_turn = |wave: &Wave| wave.nodes().filter_map(saved_as).any(|saved| saved.had_turn);
            sequence.next.store(self.waves.iter().rposition(had_turn).map_or(0, |last| last + 1), Relaxed);
            // A sub-state starts before its parent, whose first mode may enter it.
            for (at, step) in sequence.followers().rev() {
                let node = self.waves[at].nodes().next().expect("a wave has a system");
                if saved_as(node).is_none_or(|saved| !saved.has_locals()) {
                    sequence.act(step, Phase::Start, &self.waves, world);
                }
            }
        }
    }

    /// For `World::run`, which has one stage and no states.
    pub(super) fn bind_fresh(&mut self, world: &mut World) {
        self.nodes_mut().for_each(|node| node.bind(world, None));
        self.is_bound = true;
    }

    /// A save of version 1 or 2 has no count of runs and no timers, since those followed the world's clock.
    fn count_from_clock(&self, world: &World) {
        let Some(time) = world.get_resource::<Time>() else { return };
        let clock = if self.stage == Stage::FixedUpdate { time.steps } else { time.ticks };
        self.nodes().filter_map(Node::reader).for_each(|reader| reader.set_runs(clock.frame));
        self.conditions.iter().for_each(|condition| condition.set_timers(clock.elapsed));
    }

    /// Runs the systems and applies their commands. The first refused command goes to `refusal`.
    #[inline]
    pub(super) fn run(
        &mut self,
        world: &mut World,
        pool: &Pool,
        observers: &mut Observers<'_, '_>,
        refusal: &mut Option<Box<SystemFailure>>,
    ) -> Result<(), Box<SystemFailure>> {
        self.conditions.iter_mut().for_each(Condition::begin_pass);
        if observers.is_timing {
            observers.laps.charge_rest(world, pool);
        }
        let mut failures = PassFailures::default();
        if self.sequence.is_some() {
            self.run_in_sequence(world, pool, observers, refusal, &mut failures);
        } else {
            let mut applied = 0;
            for at in 0..self.waves.len() {
                if failures.is_stopped || (failures.panic.is_held() && self.waves[at].begins_cohort) {
                    break;
                }
                if self.waves[at].takes_world {
                    apply_commands(
                        &mut self.waves[std::mem::replace(&mut applied, at)..at],
                        world,
                        pool,
                        observers,
                        refusal,
                    );
                }
                self.waves[at].run(world, &mut self.conditions, pool, observers, &mut failures);
            }
            if !failures.panic.is_held() {
                apply_commands(&mut self.waves[applied..], world, pool, observers, refusal);
            }
        }
        failures.panic.raise();
        failures.error.map_or(Ok(()), Err)
    }

    #[inline(never)]
    fn run_in_sequence(
        &mut self,
        world: &mut World,
        pool: &Pool,
        observers: &mut Observers<'_, '_>,
        refusal: &mut Option<Box<SystemFailure>>,
        failures: &mut PassFailures,
    ) {
        let Self { sequence: Some(sequence), waves, conditions, .. } = self else { return };
        let mut at = sequence.next.load(Relaxed);
        if at > 0 {
            sequence.followers().for_each(|(_, step)| _ = sequence.act(step, Phase::Resume, waves, world));
        }
        let mut applied = at;
        while at < waves.len() {
            if waves[at].takes_world {
                apply_commands(&mut waves[std::mem::replace(&mut applied, at)..at], world, pool, observers, refusal);
            }
            waves[at].run(world, conditions, pool, observers, failures);
            if failures.is_stopped || failures.panic.is_held() {
                break;
            }
            let entities = world.len();
            let jump = sequence.steps[at].and_then(|step| sequence.act(step, step.phase, waves, world));
            if let Some(node) = waves[at].nodes().next().filter(|_| sequence.steps[at].is_some()) {
                observers.trace(world, pool, Step::of_state(node, world.len() != entities));
            }
            match jump {
                Some(next) => {
                    (at, applied) = (next, next);
                    conditions.iter_mut().for_each(Condition::begin_pass);
                }
                None => at += 1,
            }
            sequence.next.store(at, Relaxed);
        }
        if at == waves.len() && self.stage == Stage::StateTransition {
            sequence.next.store(0, Relaxed);
        }
        // The systems that are done will not run again, so their commands must not be lost to a failure.
        apply_commands(&mut waves[applied..], world, pool, observers, refusal);
    }

    /// Ends the `Startup` systems that have had their turn. Those after a failure wait for the next tick.
    pub(super) fn retire_finished(&mut self) {
        self.waves.iter_mut().flat_map(Wave::nodes_mut).filter(|node| node.had_turn).for_each(Node::retire);
        if !self.waves.iter().flat_map(Wave::nodes).any(Node::is_bound) {
            self.is_bound = false;
            self.nodes_mut().for_each(Node::retire);
        }
    }
}

#[inline(always)]
fn apply_commands(
    waves: &mut [Wave],
    world: &mut World,
    pool: &Pool,
    observers: &mut Observers<'_, '_>,
    refusal: &mut Option<Box<SystemFailure>>,
) {
    for wave in waves.iter_mut().filter(|wave| wave.has_commands) {
        wave.apply_commands(world, pool, observers, refusal);
    }
}
