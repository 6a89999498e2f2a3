//! What the macros produce, and what it becomes once it has a world.

use super::chooser::Variant;
use super::output::{Outcome, Output};
use super::plan::{NewSelector, Plan, Selection, Span};
use crate::param::site::{Call, Loop, Rows, Seat, Site};
use crate::param::state::{Discovery, Obstacle, Read, Setup, Start, State};
use crate::param::steps::{Holding, Param};
use crate::rules::access::Terms;
use crate::rules::signature::Kind;
use crate::rules::term::Term;
use crate::storage::entity::Entity;
use crate::type_info::ShortName;
use crate::world::World;
use crate::world::error::CommandError;
use crate::world::readers::Reader;
use std::any::{TypeId, type_name};
use std::fmt;
use std::marker::PhantomData;

/// What `#[system]`, `#[for_each_pair]` and `#[exclusive]` make a function return.
///
/// Pass the function itself, not its result, to [`add`](crate::ScheduleBuilder::add). `Out` is what
/// the body returns: `()`, `Result<(), E>`, or `bool` for a run condition.
#[must_use = "this runs nothing: pass the function itself to `add` or `World::run`"]
pub struct System<Out = ()> {
    pub(crate) blueprint: Blueprint,
    output: PhantomData<fn() -> Out>,
}

impl<Out> System<Out> {
    /// The system whose body is `F`.
    pub(super) const fn new<F: Body>(terms: Terms, options: Options, loops: Loops, instantiate: Instantiate) -> Self {
        let (identity, path) = (TypeId::of::<F>(), type_name::<F>);
        Self {
            blueprint: Blueprint { identity, path, place: "", discoveries: &[], terms, options, loops, instantiate },
            output: PhantomData,
        }
    }

    /// Tells it its module and name, which unlike `path` are the same for every compiler, and which of its
    /// types have `Clone` or serde's traits.
    #[doc(hidden)]
    pub const fn at(mut self, place: &'static str, discoveries: &'static [Discovery]) -> Self {
        (self.blueprint.place, self.blueprint.discoveries) = (place, discoveries);
        self
    }
}

impl<Out> fmt::Debug for System<Out> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("System").field(&self.blueprint.name()).finish()
    }
}

/// What a macro knows from the function's text.
#[derive(Clone, Copy)]
#[allow(missing_docs)]
pub struct Options {
    /// Of the parameters, in order.
    pub names: &'static [&'static str],
    pub parallel: bool,
    pub serial: bool,
    pub per_chunk: bool,
    pub parents_first: bool,
}

/// A system before it has a world.
#[derive(Clone, Copy)]
pub(crate) struct Blueprint {
    /// Of the body's closure, which is another type for each function and each instance of it.
    pub(crate) identity: TypeId,
    pub(crate) path: fn() -> &'static str,
    pub(crate) place: &'static str,
    pub(super) discoveries: &'static [Discovery],
    pub(crate) terms: Terms,
    pub(crate) options: Options,
    pub(super) loops: Loops,
    pub(super) instantiate: Instantiate,
}

pub(super) type Instantiate = fn(&mut Setup<'_>, Options) -> Box<dyn Runnable>;

/// What was compiled for a system.
#[derive(Clone, Copy)]
pub(super) enum Loops {
    Call {
        can_fail: bool,
    },
    /// A plain loop over rows or pairs.
    Plain(NewSelector),
    /// A loop at each vector level too. Copying rows of more than a few words seldom pays.
    Vector {
        selector: NewSelector,
        copies_wide_rows: bool,
    },
}

impl Blueprint {
    pub(crate) fn name(&self) -> String {
        function_name((self.path)())
    }

    pub(crate) fn has_chunk_loop(&self) -> bool {
        matches!(self.terms.kind, Kind::Rows | Kind::Chunks)
    }
}

/// The function's name, given the path of its body.
pub(crate) fn function_name(path: &str) -> String {
    ShortName(path.trim_end_matches("::{{closure}}")).to_string()
}

/// The body of a system, as a closure that captures nothing.
pub trait Body: Copy + Send + Sync + 'static {}

impl<F: Copy + Send + Sync + 'static> Body for F {}

/// Makes another copy of a body, so that a loop can be a plain function pointer.
///
/// # Safety
/// A value of `F` has been handed to a constructor.
#[inline(always)]
pub(super) unsafe fn conjure<F: Body>() -> F {
    const { assert!(size_of::<F>() == 0, "the body of a system captures nothing") };
    // SAFETY: the type has no bytes, is inhabited, and may be copied to any thread.
    unsafe { std::mem::zeroed() }
}

/// Some of the work of a run.
#[derive(Clone, Copy)]
pub struct Task<'a> {
    /// A service has none.
    pub(super) spans: &'a [Span],
    pub(super) plan: &'a Plan,
    /// The CPU has its level.
    pub(super) variant: Variant,
}

/// A system bound to a world. Its steps between runs are those of its parameters' state.
pub(super) trait Runnable: State {
    /// Chooses the rows of a pair loop. It follows `begin`, and the world stays shared from here to
    /// the end of the run.
    fn plan_pairs(&mut self, world: &World, reader: &Reader, selection: &mut Selection, plan: &mut Plan);

    /// Calls the function for the task's spans, or once if it is a service.
    ///
    /// # Safety
    /// As for the methods of [`Param`]. The spans are part of a plan made for this system since the world
    /// last changed, which is the task's.
    unsafe fn run(&self, seat: &Seat<'_>, task: &Task<'_>) -> Outcome;

    /// `publish`, and then `catch_up` on what the run was given. Returns a radius that was refused.
    fn finish(&mut self, world: &mut World) -> Option<f32>;

    /// The calls in the last run, if that is not the number of planned rows.
    fn calls(&self) -> Option<usize>;
}

/// One of the three ways to call a function that takes `P`.
pub(super) trait Driver<P: Param>: Send + Sync + 'static {
    /// Whether `begin` does nothing.
    const IS_INERT: bool = false;

    #[inline]
    fn begin(&mut self, _: &mut Start<'_>) -> Result<(), Obstacle> {
        Ok(())
    }

    fn plan_pairs(&mut self, _: &World, _: &Reader, _: &mut Selection, _: &mut Plan) {}

    fn trim(&mut self) {}

    /// # Safety
    /// As for [`Runnable::run`].
    unsafe fn run(&self, state: &P::State, seat: &Seat<'_>, task: &Task<'_>) -> Outcome;

    fn calls(&self) -> Option<usize> {
        None
    }
}

/// It does not depend on the body, so systems with the same parameter types share all its code.
pub(super) struct Instance<P: Param, D> {
    state: P::State,
    driver: D,
}

impl<P: Param, D: Driver<P>> Instance<P, D> {
    #[inline(never)]
    pub(super) fn boxed(setup: &mut Setup<'_>, driver: D) -> Box<dyn Runnable> {
        Box::new(Self { state: P::init(setup), driver })
    }
}

impl<P: Param, D: Driver<P>> State for Instance<P, D> {
    fn is_inert(&self) -> bool {
        D::IS_INERT && self.state.is_inert()
    }

    fn begin(&mut self, start: &mut Start<'_>) -> Result<(), Obstacle> {
        self.state.begin(start)?;
        self.driver.begin(start)
    }

    fn widen(&mut self, lanes: usize, workers: usize) {
        self.state.widen(lanes, workers);
    }

    fn list_targets(&self, world: &World, into: &mut Vec<Entity>) {
        self.state.list_targets(world, into);
    }

    fn catch_up(&mut self, world: &mut World, read: Read) {
        self.state.catch_up(world, read);
    }

    fn refused_radius(&self) -> Option<f32> {
        self.state.refused_radius()
    }

    fn apply(&mut self, world: &mut World, refused: &mut Option<CommandError>) {
        self.state.apply(world, refused);
    }

    fn abort(&mut self) {
        self.state.abort();
    }

    fn trim(&mut self) {
        self.state.trim();
        self.driver.trim();
    }
}

impl<P: Param, D: Driver<P>> Runnable for Instance<P, D> {
    fn plan_pairs(&mut self, world: &World, reader: &Reader, selection: &mut Selection, plan: &mut Plan) {
        self.driver.plan_pairs(world, reader, selection, plan);
    }

    unsafe fn run(&self, seat: &Seat<'_>, task: &Task<'_>) -> Outcome {
        // SAFETY: passed on to the caller.
        unsafe { self.driver.run(&self.state, seat, task) }
    }

    fn finish(&mut self, world: &mut World) -> Option<f32> {
        self.state.publish(world);
        self.state.catch_up(world, Read::ByRun);
        self.state.refused_radius()
    }

    fn calls(&self) -> Option<usize> {
        self.driver.calls()
    }
}

/// The driver of `#[exclusive]`: one straight-line call.
struct OneCall<P: Param>(unsafe fn(&P::State, &Seat<'_>) -> Outcome);

impl<P: Param> OneCall<P> {
    /// An `F` has been handed to a constructor.
    fn new<F: Body + for<'a> Fn(P::Item<'a>) -> Out, Out: Output<M>, M>() -> Self {
        Self(|state, &seat| {
            let site = &Site { seat, within: Loop::Plain, of_pairs: false, table: None, rows: Rows::default() };
            let call = Call { within: Loop::Plain, offset: 0, nth: 0, ends: None };
            // SAFETY: `run` passes on its caller's promises, the steps come in the order that `Param` asks for,
            // and the access rules allow a service no parameter that has a row.
            unsafe {
                let (base, mut context) = (P::open(state, site), P::context(state, site));
                let held = &mut P::hold(base, &mut context, call);
                let mut holding = Holding::<P>::new(held, call);
                let output = conjure::<F>()(holding.item());
                holding.end();
                P::close(&mut context);
                output.outcome()
            }
        })
    }
}

impl<P: Param> Driver<P> for OneCall<P> {
    #[inline(always)]
    unsafe fn run(&self, state: &P::State, seat: &Seat<'_>, _: &Task<'_>) -> Outcome {
        // SAFETY: passed on to the caller.
        unsafe { self.0(state, seat) }
    }
}

/// The system that calls `body` once per run.
pub const fn service<P, Out, M, F>(_: PhantomData<P>, options: Options, _body: F) -> System<Out>
where
    P: Param,
    Out: Output<M>,
    F: Body + for<'a> Fn(P::Item<'a>) -> Out,
{
    let kind = Kind::Service { is_condition: Out::IS_CONDITION };
    let terms = Terms { kind, parameters: &P::TERM, filter: &Term::NOTHING, target_filter: &Term::NOTHING };
    System::new::<F>(terms, options, Loops::Call { can_fail: Out::CAN_FAIL }, |setup, _| {
        Instance::boxed(setup, OneCall::<P>::new::<F, Out, M>())
    })
}
