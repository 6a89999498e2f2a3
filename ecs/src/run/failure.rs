//! What can go wrong in a run.

use crate::unwind::HeldPanic;
use crate::world::error::CommandFailure;
use std::any::Any;
use std::error::Error;

pub(crate) enum Cause {
    MissingResource(&'static str),
    NoMatch(&'static str),
    ManyMatches(&'static str),
    Radius(f32),
    Failed(Box<dyn Error + Send + Sync>),
    Command(CommandFailure),
    Panic(Box<dyn Any + Send>),
    OtherWorld,
}

pub(crate) struct SystemFailure {
    pub(crate) system: String,
    pub(crate) cause: Cause,
}

/// What has gone wrong in a pass so far.
#[derive(Default)]
pub(crate) struct PassFailures {
    /// The first in the order of the systems.
    pub(crate) panic: HeldPanic,
    /// Boxed, so that the way without an error tests one word.
    pub(crate) error: Option<Box<SystemFailure>>,
    /// Whether no more systems may begin. After a system's panic, those of its cohort still may.
    pub(crate) is_stopped: bool,
}

impl PassFailures {
    #[cold]
    pub(super) fn note(&mut self, failure: Box<SystemFailure>) {
        match failure.cause {
            Cause::Panic(payload) => self.panic.hold(payload),
            _ => self.stop(failure),
        }
    }

    #[cold]
    pub(super) fn stop(&mut self, failure: Box<SystemFailure>) {
        self.is_stopped = true;
        match failure.cause {
            Cause::Panic(payload) => self.panic.hold(payload),
            _ => _ = self.error.get_or_insert(failure),
        }
    }
}
