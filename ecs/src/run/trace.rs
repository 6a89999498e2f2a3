//! Lets a tool look at the world after each system of a tick.

use super::laps::Laps;
use super::node::Node;
use crate::pool::Pool;
use crate::rules::term::Trait;
use crate::world::World;
use crate::world::inspect::ValueId;
use std::fmt;

/// What is called after each step of a traced tick.
pub(crate) type Tracer<'a> = dyn FnMut(&World, Step<'_>) + 'a;

/// What follows a tick from system to system: the profile's clock, and perhaps a tracer.
pub(crate) struct Observers<'a, 't> {
    pub(crate) laps: &'a mut Laps,
    pub(crate) tracer: Option<&'a mut Tracer<'t>>,
}

impl Observers<'_, '_> {
    /// The tracer's own time is charged to no system.
    #[inline]
    pub(crate) fn trace(&mut self, world: &mut World, pool: &Pool, step: Step<'_>) {
        if let Some(tracer) = &mut self.tracer {
            std::hint::cold_path();
            tracer(world, step);
            self.laps.charge_rest(world, pool);
        }
    }
}

/// What has just happened in a traced tick: a system has run, or what it had queued has been applied.
#[derive(Clone, Copy)]
pub struct Step<'a> {
    node: &'a Node,
    is_deferred: bool,
}

impl<'a> Step<'a> {
    pub(crate) fn run_of(node: &'a Node) -> Self {
        Self { node, is_deferred: false }
    }

    pub(crate) fn deferred_by(node: &'a Node) -> Self {
        Self { node, is_deferred: true }
    }

    /// The system's name.
    pub fn system(self) -> &'a str {
        &self.node.name
    }

    /// Whether this was not its run, but its commands or its change of mode.
    pub fn is_deferred(self) -> bool {
        self.is_deferred
    }

    /// False if this step cannot have reached any value of that value's type.
    pub fn may_touch(self, value: ValueId) -> bool {
        self.may_touch_all() || self.node.access.names(value.ty.id())
    }

    /// Whether it had the whole world, and so may also have added and removed values.
    pub fn may_touch_all(self) -> bool {
        self.is_deferred || self.node.access.has(Trait::World)
    }
}

impl fmt::Debug for Step<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Step").field("system", &self.system()).field("is_deferred", &self.is_deferred).finish()
    }
}
