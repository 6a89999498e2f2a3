//! Lets a tool look at the world after each system of a tick.

use super::laps::Laps;
use super::node::Node;
use crate::pool::Pool;
use crate::rules::term::Trait;
use crate::world::World;
use crate::world::inspect::{Owner, ValueId};
use std::fmt;

/// What is called after each step of a traced tick.
pub(crate) type Tracer<'a> = dyn FnMut(&World, Step<'_>) + 'a;

/// What follows a tick from system to system: the profile's clock, and perhaps a tracer.
pub(crate) struct Observers<'a, 't> {
    pub(crate) laps: &'a mut Laps,
    /// Whether the laps time this tick. Every system asks, and here it is one load away.
    pub(crate) is_timing: bool,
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
    reach: Reach,
}

/// What a step may have changed.
#[derive(Clone, Copy, PartialEq)]
enum Reach {
    /// What the system's parameters name.
    Parameters,
    Resources,
    All,
}

impl<'a> Step<'a> {
    pub(crate) fn run_of(node: &'a Node) -> Self {
        Self { node, reach: if node.access.has(Trait::World) { Reach::All } else { Reach::Parameters } }
    }

    pub(crate) fn commands_of(node: &'a Node) -> Self {
        Self { node, reach: Reach::All }
    }

    /// What follows a built-in system of a state.
    pub(crate) fn of_state(node: &'a Node, has_despawned: bool) -> Self {
        Self { node, reach: if has_despawned { Reach::All } else { Reach::Resources } }
    }

    /// The system's name.
    pub fn system(self) -> &'a str {
        &self.node.name
    }

    /// False if this step cannot have reached any value of that value's type.
    pub fn may_touch(self, value: ValueId) -> bool {
        match self.reach {
            Reach::Parameters => self.node.access.names(value.ty.id()),
            Reach::Resources => value.owner == Owner::World,
            Reach::All => true,
        }
    }

    /// The same, but also false for a type that the system only reads, which only interior mutability could change.
    pub fn may_write(self, value: ValueId) -> bool {
        if self.reach == Reach::Parameters { self.node.access.writes(value.ty.id()) } else { self.may_touch(value) }
    }

    /// Whether it had the whole world, and so may also have added and removed values.
    pub fn may_touch_all(self) -> bool {
        self.reach == Reach::All
    }
}

impl fmt::Debug for Step<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Step").field("system", &self.system()).finish_non_exhaustive()
    }
}
