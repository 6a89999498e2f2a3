//! Keeps the events of other modes from a system behind `in_state`.
//!
//! A gate is the system's conditions with all but the tests of modes left open. While no answers to those could let
//! the system run, its readers of events are paused.

use super::World;
use super::readers::Reader;
use crate::storage::log::Topic;
use smallvec::SmallVec;
use std::sync::{Arc, Mutex, PoisonError};

/// Tells whether a mode is the current one.
pub(crate) type IsCurrent = Arc<dyn Fn(&World) -> bool + Send + Sync>;

/// Whether a state is in one mode.
#[derive(Clone)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct ModeTest {
    pub(crate) state: String,
    /// As `Debug` shows it. That is all there is for a system that is known only from a save.
    pub(crate) mode: String,
    #[cfg_attr(feature = "serde", serde(skip))]
    pub(crate) exact: Option<IsCurrent>,
    pub(crate) holds: bool,
}

/// One clause of a condition.
#[derive(Clone)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct GateClause {
    /// `None` if it may be true or false in any mode.
    pub(crate) test: Option<ModeTest>,
    /// The later clause that follows if it is false, and if it is true. `None` stops the system, and the position
    /// past the last clause lets it run.
    pub(crate) next: [Option<usize>; 2],
}

#[derive(Clone, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Gate(pub(crate) Vec<GateClause>);

impl Gate {
    fn is_open(&self) -> bool {
        let mut is_reached = SmallVec::<[bool; 32]>::from_elem(false, self.0.len() + 1);
        is_reached[0] = true;
        for (at, GateClause { test, next }) in self.0.iter().enumerate() {
            for answer in [false, true].into_iter().filter(|&it| test.as_ref().is_none_or(|test| test.holds == it)) {
                if let Some(next) = next[usize::from(answer)].filter(|&next| is_reached[at] && next <= self.0.len()) {
                    is_reached[next] = true;
                }
            }
        }
        is_reached[self.0.len()]
    }
}

impl World {
    /// Gives a reader a gate, if that could ever keep an event from it.
    pub(crate) fn add_gate(&self, reader: &mut Reader, gate: Gate) {
        let reads_events = reader.logs().iter().any(|seat| self.logs.get(seat.log).kind.topic == Topic::Events);
        reader.gate = (reads_events && gate.0.iter().any(|clause| clause.test.is_some())).then(|| Mutex::new(gate));
    }

    /// Follows a restore, or the change of one state to a mode.
    pub(crate) fn update_gates(&mut self, change: Option<(&str, &str)>) {
        let mut gated = std::mem::take(&mut self.scratch_readers);
        self.list_readers(None, &mut gated);
        gated.drain(..).for_each(|reader| self.update_gate(&reader, change, false));
        self.scratch_readers = gated;
    }

    /// A new reader has no events from before its pause to wait for it.
    pub(crate) fn update_gate(&mut self, reader: &Reader, change: Option<(&str, &str)>, is_new: bool) {
        let Some(gate) = &reader.gate else { return };
        let mut gate = gate.lock().unwrap_or_else(PoisonError::into_inner);
        for test in gate.0.iter_mut().filter_map(|clause| clause.test.as_mut()) {
            test.holds = match (&test.exact, change) {
                (Some(exact), _) => exact(self),
                (None, Some((state, mode))) if state == test.state => mode == test.mode,
                (None, _) => test.holds,
            };
        }
        let is_paused = !gate.is_open();
        for &seat in reader.logs() {
            if self.logs.get(seat.log).kind.topic == Topic::Events {
                if is_new && is_paused {
                    self.logs.catch_up(seat, false);
                }
                self.logs.set_paused(seat, is_paused);
            }
        }
    }
}
