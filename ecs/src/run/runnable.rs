//! A system that is bound to a world: the state of its parameters, and the loops that call its function.
//!
//! Only those loops and the state's own steps know the system's types. All that leads to them is compiled once, here,
//! and not again for each of the user's systems.

use super::chooser::Variant;
use super::output::Outcome;
use super::plan::{Plan, Selection, Span};
use super::rows::RowLoops;
use crate::param::site::ThreadContext;
use crate::param::state::{Chore, Obstacle, Read, Start, State};
use crate::pool::Pool;
use crate::world::World;
use crate::world::readers::Reader;
use std::marker::PhantomData;
use std::ptr::NonNull;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// Some of the work of a run.
#[derive(Clone, Copy)]
pub(super) struct Task<'a> {
    pub(super) spans: &'a [Span],
    pub(super) plan: &'a Plan,
    /// The CPU has the level of this variant.
    pub(super) variant: Variant,
}

/// The state of a list of parameters, whatever their types.
pub(super) trait AnyState: Send + Sync {
    fn begin(&mut self, start: &mut Start<'_>) -> Result<(), Obstacle>;
    /// Publishes a run's output, and then counts its input as read.
    fn finish(&mut self, world: &mut World);
    fn catch_up(&mut self, world: &mut World, read: Read);
    fn attend(&mut self, chore: &mut Chore<'_>);
}

impl<S: State> AnyState for S {
    fn begin(&mut self, start: &mut Start<'_>) -> Result<(), Obstacle> {
        if const { S::IS_INERT } { Ok(()) } else { State::begin(self, start) }
    }

    fn finish(&mut self, world: &mut World) {
        if const { S::HAS_CHORES } {
            self.publish(world);
        }
        AnyState::catch_up(self, world, Read::ByRun);
    }

    fn catch_up(&mut self, world: &mut World, read: Read) {
        if const { !S::IS_INERT } {
            State::catch_up(self, world, read);
        }
    }

    fn attend(&mut self, chore: &mut Chore<'_>) {
        if const { S::HAS_CHORES } {
            State::attend(self, chore);
        }
    }
}

/// A shared borrow of such a state, on its way to a loop that knows its type.
#[derive(Clone, Copy)]
pub(super) struct StateRef<'a>(NonNull<()>, PhantomData<&'a ()>);

impl<'a> StateRef<'a> {
    /// # Safety
    /// The state is an `S`.
    #[inline(always)]
    pub(super) unsafe fn get<S>(self) -> &'a S {
        // SAFETY: it was made from a reference that lives for `'a`, and the caller knows the type.
        unsafe { self.0.cast().as_ref() }
    }
}

/// The driver of a `#[for_each_pair]`, which keeps its targets between `plan` and `run`.
pub(super) trait PairDriver: Send + Sync {
    fn begin(&mut self, start: &mut Start<'_>) -> Result<(), Obstacle>;

    /// Chooses the rows. It follows `begin`, and the world stays shared from here to the end of the run.
    fn plan(&mut self, world: &World, pool: &Pool, reader: &Reader, selection: &mut Selection, plan: &mut Plan);

    /// Returns the number of calls.
    ///
    /// # Safety
    /// The duties are those of [`Runnable::run`]. The state is that of the source's parameters.
    unsafe fn run(&self, state: StateRef<'_>, thread: &ThreadContext<'_>, task: &Task<'_>) -> usize;

    /// Gives back the memory that has not been needed since the last call.
    fn trim(&mut self);
}

/// The three ways to call a function.
pub(super) enum Driver {
    Rows(RowLoops),
    Once(unsafe fn(StateRef<'_>, &ThreadContext<'_>) -> Outcome),
    /// With the number of calls in the last run.
    Pairs(Box<dyn PairDriver>, AtomicUsize),
}

impl Driver {
    pub(super) fn pairs(driver: Box<dyn PairDriver>) -> Self {
        Self::Pairs(driver, AtomicUsize::new(0))
    }
}

pub(super) struct Runnable {
    state: Box<dyn AnyState>,
    driver: Driver,
    /// Whether `begin` and `finish` do nothing.
    pub(super) is_inert: bool,
}

impl Runnable {
    /// # Safety
    /// The driver's loops take their state to be an `S`.
    #[inline]
    pub(super) unsafe fn new<S: State>(state: Box<S>, driver: Driver) -> Self {
        Self { is_inert: S::IS_INERT && matches!(driver, Driver::Rows(_)), state, driver }
    }

    #[inline]
    pub(super) fn begin(&mut self, start: &mut Start<'_>) -> Result<(), Obstacle> {
        self.state.begin(start)?;
        if let Driver::Pairs(driver, _) = &mut self.driver { driver.begin(start) } else { Ok(()) }
    }

    /// Chooses the rows of a pair loop, as [`PairDriver::plan`] does.
    pub(super) fn plan_pairs(
        &mut self,
        world: &World,
        pool: &Pool,
        reader: &Reader,
        selection: &mut Selection,
        plan: &mut Plan,
    ) {
        if let Driver::Pairs(driver, calls) = &mut self.driver {
            *calls.get_mut() = 0;
            driver.plan(world, pool, reader, selection, plan);
        }
    }

    /// Calls the function for the task's spans. A service has none.
    ///
    /// # Safety
    /// The caller has the duties of a loop, which [`Param`](crate::param::steps::Param) lists, but for the order of
    /// the steps. The spans are part of the task's plan, which was made for this system since the world last changed.
    #[inline(always)]
    pub(super) unsafe fn run(&self, thread: &ThreadContext<'_>, task: &Task<'_>) {
        let state = self.state();
        // SAFETY: `new` was promised that the state is the driver's, and the caller has the duties of a loop.
        unsafe {
            match &self.driver {
                Driver::Rows(loops) => loops.run(state, thread, task),
                Driver::Once(_) => {}
                Driver::Pairs(driver, calls) => _ = calls.fetch_add(driver.run(state, thread, task), Relaxed),
            }
        }
    }

    /// Calls the function if it is a service.
    ///
    /// # Safety
    /// The duties are those of [`run`](Self::run).
    #[inline(always)]
    pub(super) unsafe fn call(&self, thread: &ThreadContext<'_>) -> Outcome {
        let Driver::Once(call) = &self.driver else { return Outcome::Done };
        // SAFETY: `new` was promised that the state is the driver's, and the caller has the duties of a loop.
        unsafe { call(self.state(), thread) }
    }

    #[inline(always)]
    fn state(&self) -> StateRef<'_> {
        StateRef(NonNull::from(&*self.state).cast(), PhantomData)
    }

    #[inline]
    pub(super) fn finish(&mut self, world: &mut World) {
        self.state.finish(world);
    }

    #[inline]
    pub(super) fn catch_up(&mut self, world: &mut World, read: Read) {
        self.state.catch_up(world, read);
    }

    #[inline]
    pub(super) fn attend(&mut self, mut chore: Chore<'_>) {
        self.state.attend(&mut chore);
        if let (Chore::Trim, Driver::Pairs(driver, _)) = (chore, &mut self.driver) {
            driver.trim();
        }
    }

    /// A radius that a `Nearby` should not have been asked for in the last run.
    pub(super) fn refused_radius(&mut self) -> Option<f32> {
        let mut radius = None;
        self.attend(Chore::ReportRefusedRadius(&mut radius));
        radius
    }

    /// The calls in the last run, if that is not the number of planned rows.
    pub(super) fn calls(&self) -> Option<usize> {
        if let Driver::Pairs(_, calls) = &self.driver { Some(calls.load(Relaxed)) } else { None }
    }
}
