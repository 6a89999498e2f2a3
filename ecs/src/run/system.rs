//! What the macros produce: a system before it has a world.

use super::plan::NewSelector;
use super::runnable::Runnable;
use crate::param::state::{Discovery, Setup};
use crate::rules::access::Terms;
use crate::rules::signature::Kind;
use crate::type_info::ShortName;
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
    /// The names of the parameters, in order.
    pub names: &'static [&'static str],
    pub parallel: bool,
    pub serial: bool,
    pub per_chunk: bool,
    pub parents_first: bool,
}

/// A system before it has a world.
#[derive(Clone, Copy)]
pub(crate) struct Blueprint {
    /// The type of the body's closure, which is another type for each function and each instance of it.
    pub(crate) identity: TypeId,
    pub(crate) path: fn() -> &'static str,
    pub(crate) place: &'static str,
    pub(super) discoveries: &'static [Discovery],
    pub(crate) terms: Terms,
    pub(crate) options: Options,
    pub(super) loops: Loops,
    pub(super) instantiate: Instantiate,
}

pub(super) type Instantiate = fn(&mut Setup<'_>, Options) -> Runnable;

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
pub(super) unsafe fn zero_sized_closure<F: Body>() -> F {
    const { assert!(size_of::<F>() == 0, "the body of a system captures nothing") };
    // SAFETY: the type has no bytes, is inhabited, and may be copied to any thread.
    unsafe { std::mem::zeroed() }
}
