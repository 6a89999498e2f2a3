//! The half of a parameter that runs between loops, with the world to itself.

use crate::pool::Pool;
use crate::simd::Simd;
use crate::storage::entity::Entity;
use crate::storage::ids::ComponentId;
use crate::world::World;
use crate::world::error::CommandFailure;
use crate::world::readers::Reader;

/// A system that is being bound to a world.
pub struct Setup<'a> {
    pub(crate) world: &'a mut World,
    pub(crate) reader: &'a mut Reader,
    /// A hash of what names the system. Each `Random` moves it on.
    pub(crate) identity: u64,
    /// Whether it may run in a [`Loop::Vector`](super::site::Loop::Vector).
    pub(crate) has_vector_loop: bool,
    /// The widest vector level that it may use.
    pub(crate) simd: Simd,
}

/// A system that is about to run.
pub struct Start<'a> {
    pub(crate) world: &'a mut World,
    pub(crate) reader: &'a Reader,
    pub(crate) pool: &'a Pool,
}

/// Why a system cannot start, with the name of a type. Of several, the later kind counts.
#[derive(Clone, Copy)]
pub enum Obstacle {
    MissingResource(&'static str),
    NoMatch(&'static str),
    ManyMatches(&'static str),
    /// It is negative or NaN.
    Radius(f32),
}

impl Obstacle {
    #[cold]
    fn or_worse(self, earlier: Result<(), Self>) -> Self {
        match (earlier, self) {
            (Err(earlier @ Self::ManyMatches(_)), _) | (Err(earlier), Self::MissingResource(_)) => earlier,
            _ => self,
        }
    }
}

/// How much of its input counts as read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Read {
    /// What the run that has just ended was given. Its own changes are no news to it either.
    ByRun,
    /// What a condition was given, when it was evaluated earlier in the pass.
    ByCondition,
    /// All so far, in place of a run.
    Everything,
    /// All events and removals so far, but no changes.
    Messages,
}

/// Tells a world that a type is `Clone` or has serde's traits, if a macro has found that out.
pub type Discovery = Option<fn(DiscoveryTarget<'_>)>;

/// Code outside this crate can do nothing with it, and so cannot swap the world that is being bound.
pub struct DiscoveryTarget<'w>(pub(crate) &'w mut World);

/// The steps that few states have, or that come seldom. They share one method, because each method is compiled again
/// for each list of parameters.
pub enum Chore<'a> {
    /// Before a run that is cut into segments, for several workers. There is always one of each.
    Widen { segments: usize, workers: usize },
    /// After `begin`: list the entities that the events of an `On` are aimed at.
    ListTargets { world: &'a World, into: &'a mut Vec<Entity> },
    /// After a run: report a radius that a call should not have asked for, unless one is reported already.
    ReportRefusedRadius(&'a mut Option<f32>),
    /// Apply commands. The world may have been swapped for another, so no cached id holds.
    Apply { world: &'a mut World, refused: &'a mut Option<CommandFailure> },
    /// After a failure: drop the output that was not yet published or applied.
    Abort,
    /// Now and then: give back the memory that has not been needed since the last time.
    Trim,
}

/// What a parameter keeps from run to run. Each step does nothing unless it is written.
pub trait State: Send + Sync + 'static {
    /// Whether no step is written, so that a run may leave them out.
    const IS_INERT: bool = false;
    /// Whether `attend` is written. It is not called otherwise.
    const HAS_CHORES: bool = false;

    /// Before a run.
    #[inline]
    fn begin(&mut self, _: &mut Start<'_>) -> Result<(), Obstacle> {
        Ok(())
    }

    /// After a run: hands over the output, buffer by buffer. Only a state that has chores has output.
    #[inline]
    fn publish(&mut self, _: &mut World) {}

    /// After a run, this follows the `publish` of every parameter.
    #[inline]
    fn catch_up(&mut self, _: &mut World, _: Read) {}

    /// Does a chore, if it concerns this state.
    #[inline]
    fn attend(&mut self, _: &mut Chore<'_>) {}
}

impl State for ComponentId {
    const IS_INERT: bool = true;
}

macro_rules! impl_state {
    ($($S:ident $at:tt)*) => {
        impl<$($S: State),*> State for ($($S,)*) {
            const IS_INERT: bool = true $(&& $S::IS_INERT)*;
            const HAS_CHORES: bool = false $(|| $S::HAS_CHORES)*;

            #[inline]
            fn begin(&mut self, start: &mut Start<'_>) -> Result<(), Obstacle> {
                let mut result = Ok(());
                $(if const { !$S::IS_INERT } && let Err(obstacle) = self.$at.begin(start) {
                    result = Err(obstacle.or_worse(result));
                })*
                result
            }

            #[inline]
            fn publish(&mut self, world: &mut World) {
                $(if const { $S::HAS_CHORES } { self.$at.publish(world) })*
            }

            #[inline]
            fn catch_up(&mut self, world: &mut World, read: Read) {
                $(if const { !$S::IS_INERT } { self.$at.catch_up(world, read) })*
            }

            #[inline]
            fn attend(&mut self, chore: &mut Chore<'_>) {
                $(if const { $S::HAS_CHORES } { self.$at.attend(chore) })*
            }
        }
    };
}
for_each_tuple!(impl_state);
