//! Systems: what the macros produce, and the loops that call the user's function.
//!
//! A macro turns the function's body into a closure and hands it, with the parameter types, to
//! [`rows`](rows::rows), [`pairs`](pairs::pairs) or [`service`](service::service). Those
//! instantiate the loop for it and return a [`System`], which a schedule later binds to a world.

mod kernel;
pub(crate) mod pairs;
mod parents_first;
pub(crate) mod plan;
pub(crate) mod rows;
pub(crate) mod service;
pub(crate) mod simd;

use crate::access::{Access, Shape, Term};
use crate::param::command_queue::CommandError;
use crate::param::site::{Site, for_this_run};
use crate::param::{MissingResource, Param};
use crate::pool::Pool;
use crate::type_info::ShortName;
use crate::world::World;
use crate::world::readers::Reader;
use plan::{NewSelector, Plan, Selection, Span};
use simd::Simd;
use std::any::TypeId;
use std::error::Error;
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
    pub(crate) shape: Shape,
    pub(crate) options: Options,
    pub(crate) can_fail: bool,
    params: Term,
    filter: Term,
    target_filter: Term,
    /// `None` for a service, which visits no rows.
    pub(crate) selector: Option<NewSelector>,
    pub(crate) per_row_filter: bool,
    pub(crate) instantiate: fn(&mut World, &mut Reader, Options, Simd) -> Box<dyn Runnable>,
}

impl Blueprint {
    pub(crate) fn name(&self) -> String {
        function_name((self.path)())
    }

    pub(crate) fn access(&self) -> Access {
        Access::new(self.options.names, &self.params, self.filter, self.target_filter)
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
unsafe fn conjure<F: Body>() -> F {
    const { assert!(size_of::<F>() == 0, "the body of a system captures nothing") };
    // SAFETY: the type has no bytes, is inhabited, and may be copied to any thread.
    unsafe { std::mem::zeroed() }
}

/// What a call of the function came to.
pub enum Outcome {
    Done,
    Verdict(bool),
    Failed(Box<dyn Error + Send + Sync>),
}

/// A system bound to a world. The steps are those of [`Param`].
pub trait Runnable: Send + Sync {
    fn begin(&mut self, world: &mut World, pool: &Pool) -> Result<(), MissingResource>;

    /// Chooses the rows of a pair loop. It follows `begin`, and the world stays shared from here to
    /// the end of the run.
    fn plan_pairs(&mut self, world: &World, selection: &mut Selection, plan: &mut Plan);

    fn widen(&mut self, lanes: usize);

    /// Calls the function for the spans, or once if it is a service.
    ///
    /// # Safety
    /// As for the methods of [`Param`], given a site with no rows yet. The spans are part of a plan
    /// made for this system since the world last changed, and `listed` is that plan's.
    unsafe fn run(&self, site: &Site, spans: &[Span], listed: &[u32]) -> Outcome;

    fn finish(&mut self, world: &mut World);
    fn discard(&mut self, world: &mut World);
    fn apply(&mut self, world: &mut World, refused: &mut Option<CommandError>);
    fn abort(&mut self);

    /// The calls in the last run, if that is not the number of planned rows.
    fn calls(&self) -> Option<usize>;
}

/// One of the three ways to call a function that takes `P`.
trait Driver<P: Param>: Send + Sync + 'static {
    fn plan_pairs(&mut self, _: &World, _: &mut Selection, _: &mut Plan) {}

    /// # Safety
    /// As for [`Runnable::run`]. The state and the list outlive the call.
    unsafe fn run(&self, state: &'static P::State, site: &Site, spans: &[Span], listed: &'static [u32]) -> Outcome;

    fn calls(&self) -> Option<usize> {
        None
    }
}

/// It does not depend on the body, so systems with the same parameter types share all its code.
struct Instance<P: Param, D> {
    state: P::State,
    driver: D,
}

impl<P: Param, D: Driver<P>> Instance<P, D> {
    #[inline(never)]
    fn boxed(world: &mut World, reader: &mut Reader, driver: D) -> Box<dyn Runnable> {
        Box::new(Self { state: P::init(world, reader), driver })
    }
}

impl<P: Param, D: Driver<P>> Runnable for Instance<P, D> {
    fn begin(&mut self, world: &mut World, pool: &Pool) -> Result<(), MissingResource> {
        P::begin(&mut self.state, world, pool)
    }

    fn plan_pairs(&mut self, world: &World, selection: &mut Selection, plan: &mut Plan) {
        self.driver.plan_pairs(world, selection, plan);
    }

    fn widen(&mut self, lanes: usize) {
        P::widen(&mut self.state, lanes);
    }

    unsafe fn run(&self, site: &Site, spans: &[Span], listed: &[u32]) -> Outcome {
        // SAFETY: a driver keeps nothing past the call, and the caller vouches for the rest.
        unsafe { self.driver.run(for_this_run(&self.state), site, spans, for_this_run(listed)) }
    }

    fn finish(&mut self, world: &mut World) {
        P::publish(&mut self.state, world);
        P::finish(&mut self.state, world);
    }

    fn discard(&mut self, world: &mut World) {
        P::discard(&mut self.state, world);
    }

    fn apply(&mut self, world: &mut World, refused: &mut Option<CommandError>) {
        P::apply(&mut self.state, world, refused);
    }

    fn abort(&mut self) {
        P::abort(&mut self.state);
    }

    fn calls(&self) -> Option<usize> {
        self.driver.calls()
    }
}
