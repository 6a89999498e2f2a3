//! Finds scripts that keep state in their globals, which a save or a rollback would lose.
//!
//! Globals cannot be told from caches and constants by looking at them. So a frame is run again in a fresh VM: a
//! script that gives the same results there needs nothing that it has kept.

use super::instance::{Instance, RunInputs};

pub(crate) const KEEPS_STATE: &str = "keeps state in its globals, or in variables of its top level: a fresh VM gives \
    other results for the same frame, so a loaded save or a rollback would go another way; keep it in `state` or \
    `ctx.shared`";

/// When to compare one version of a script with a fresh VM.
///
/// The first save or snapshot of the world asks for it. A game that takes one in every frame would pay double,
/// and at its start the globals have yet to change, so each later comparison waits until the script has run twice as
/// often.
#[derive(Default)]
pub(crate) struct GlobalsWatch {
    runs: u64,
    last_compared: u64,
    is_asked: bool,
    /// How many effects the last trial had.
    trial_effects: usize,
    pub has_found_state: bool,
}

impl GlobalsWatch {
    /// The world has been saved, snapshotted or restored.
    pub fn ask(&mut self) {
        self.is_asked = true;
    }

    /// Counts a frame that `instance` has run well. Returns whether that has just shown state.
    pub fn after_frame(&mut self, instance: &Instance, inputs: &RunInputs<'_>) -> bool {
        self.runs += 1;
        if !self.is_asked || self.runs < 2 * self.last_compared.max(1) {
            return false;
        }
        (self.is_asked, self.last_compared) = (false, self.runs);
        self.compare(instance, inputs)
    }

    /// The same for the `nth` of a series of trials, from 1. A timer in a global shows only when it goes off, so
    /// a change in the number of effects calls for a comparison too.
    pub fn after_trial(&mut self, nth: u32, instance: &Instance, inputs: &RunInputs<'_>) -> bool {
        let before = std::mem::replace(&mut self.trial_effects, instance.effects().count());
        (nth.is_power_of_two() || before != self.trial_effects) && self.compare(instance, inputs)
    }

    fn compare(&mut self, instance: &Instance, inputs: &RunInputs<'_>) -> bool {
        let is_found = !self.has_found_state && instance.differs_in_fresh_vm(inputs);
        self.has_found_state |= is_found;
        is_found
    }
}
