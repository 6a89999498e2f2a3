//! One pass over the systems of a stage.

use super::Stage;
use crate::run::condition::Condition;
use crate::run::fault::{Fault, Trouble};
use crate::run::group::{Wave, Workforce};
use crate::run::node::Node;
use crate::world::World;

pub(super) struct Pass {
    pub(super) stage: Stage,
    pub(super) waves: Vec<Wave>,
    pub(super) conditions: Vec<Condition>,
    /// False before the first tick, and once `Startup` is done.
    pub(super) is_bound: bool,
    /// The wave that failed, in a change of state that the next tick has to finish.
    pub(super) resumes_at: usize,
}

impl Pass {
    pub(super) fn nodes(&self) -> impl Iterator<Item = &Node> {
        self.waves.iter().flat_map(Wave::nodes).chain(self.conditions.iter().flat_map(Condition::nodes))
    }

    pub(super) fn nodes_mut(&mut self) -> impl Iterator<Item = &mut Node> {
        let conditions = self.conditions.iter_mut().flat_map(Condition::nodes_mut);
        self.waves.iter_mut().flat_map(Wave::nodes_mut).chain(conditions)
    }

    /// It has not run yet.
    pub(super) fn bind(&mut self, world: &mut World) {
        self.nodes_mut().for_each(|node| node.bind(world));
        self.is_bound = true;
    }

    /// Runs the systems and applies their commands. The first refused command goes to `refusal`.
    #[inline]
    pub(super) fn run(
        &mut self,
        world: &mut World,
        workforce: &Workforce,
        refusal: &mut Option<Box<Fault>>,
    ) -> Result<(), Box<Fault>> {
        self.conditions.iter_mut().for_each(Condition::begin_pass);
        let (mut trouble, mut applied) = (Trouble::default(), 0);
        let is_transition = self.stage == Stage::StateTransition;
        for at in self.resumes_at..self.waves.len() {
            if trouble.is_stopped || (trouble.panic.is_held() && self.waves[at].begins_cohort) {
                break;
            }
            self.resumes_at = if is_transition { at } else { 0 };
            if self.waves[at].takes_world {
                self.waves[applied..at].iter_mut().for_each(|wave| wave.apply_commands(world, refusal));
                applied = at;
            }
            self.waves[at].run(world, &mut self.conditions, workforce, &mut trouble);
        }
        if !trouble.is_stopped && !trouble.panic.is_held() {
            self.resumes_at = 0;
        }
        // The systems that are done will not run again, so their commands must not be lost.
        if !trouble.panic.is_held() || self.stage.is_resumed() {
            self.waves[applied..].iter_mut().for_each(|wave| wave.apply_commands(world, refusal));
        }
        trouble.panic.raise();
        trouble.error.map_or(Ok(()), Err)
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
