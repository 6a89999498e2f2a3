//! The driver of `#[exclusive]`: one straight-line call.

use super::plan::Span;
use super::simd::Simd;
use super::{Blueprint, Body, Driver, Instance, Options, Outcome, Runnable, System, conjure};
use crate::access::{Shape, Term};
use crate::param::Param;
use crate::param::site::Site;
use crate::world::World;
use crate::world::readers::Reader;
use std::any::{TypeId, type_name};
use std::error::Error;
use std::fmt;
use std::marker::PhantomData;

/// What the body of an `#[exclusive]` may return. The marker lets two impls for `Result` coexist.
#[allow(missing_docs)]
#[diagnostic::on_unimplemented(
    message = "an `#[exclusive]` function cannot return `{Self}`",
    label = "not a result that a schedule understands",
    note = "return nothing, `bool` to be a run condition, or `Result<(), E>`",
    note = "`E` is `String`, a `Box<dyn Error>`, or a type that implements `std::error::Error + Send + Sync`"
)]
pub trait Output<Marker> {
    const IS_CONDITION: bool = false;
    const CAN_FAIL: bool = false;
    fn outcome(self) -> Outcome;
}

#[diagnostic::do_not_recommend]
impl Output<()> for () {
    #[inline]
    fn outcome(self) -> Outcome {
        Outcome::Done
    }
}

#[diagnostic::do_not_recommend]
impl Output<()> for bool {
    const IS_CONDITION: bool = true;

    #[inline]
    fn outcome(self) -> Outcome {
        Outcome::Verdict(self)
    }
}

#[diagnostic::do_not_recommend]
impl<E: Into<Box<dyn Error + Send + Sync>>> Output<()> for Result<(), E> {
    const CAN_FAIL: bool = true;

    #[inline]
    fn outcome(self) -> Outcome {
        self.map_or_else(|error| Outcome::Failed(error.into()), |()| Outcome::Done)
    }
}

/// Such an error cannot leave its thread, so its message and those of its sources do.
#[diagnostic::do_not_recommend]
impl Output<Self> for Result<(), Box<dyn Error>> {
    const CAN_FAIL: bool = true;

    fn outcome(self) -> Outcome {
        self.map_or_else(|error| Outcome::Failed(Box::new(ErrorText::of(&*error))), |()| Outcome::Done)
    }
}

struct ErrorText {
    message: String,
    source: Option<Box<Self>>,
}

impl ErrorText {
    fn of(error: &dyn Error) -> Self {
        Self { message: error.to_string(), source: error.source().map(|source| Box::new(Self::of(source))) }
    }
}

impl fmt::Display for ErrorText {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

/// A `main` that returns the error prints this.
impl fmt::Debug for ErrorText {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}", self.message)?;
        self.source.iter().try_for_each(|source| write!(f, ": {source:?}"))
    }
}

impl Error for ErrorText {
    fn source(&self) -> Option<&(dyn Error + 'static)> {
        Some(self.source.as_deref()?)
    }
}

/// The system that calls `body` once per run.
pub const fn service<P, Out, M, F>(_: PhantomData<P>, options: Options, _body: F) -> System<Out>
where
    P: Param,
    Out: Output<M>,
    F: Body + for<'a> Fn(P::Item<'a>) -> Out,
{
    let blueprint = Blueprint {
        identity: TypeId::of::<F>(),
        path: type_name::<F>,
        shape: if Out::IS_CONDITION { Shape::Condition } else { Shape::Service },
        options,
        can_fail: Out::CAN_FAIL,
        params: P::TERM,
        filter: Term::NOTHING,
        target_filter: Term::NOTHING,
        selector: None,
        per_row_filter: false,
        instantiate: instantiate::<P, Out, M, F>,
    };
    System { blueprint, output: PhantomData }
}

fn instantiate<P, Out, M, F>(world: &mut World, reader: &mut Reader, _: Options, _: Simd) -> Box<dyn Runnable>
where
    P: Param,
    Out: Output<M>,
    F: Body + for<'a> Fn(P::Item<'a>) -> Out,
{
    Instance::<P, _>::boxed(world, reader, Call::<P>(call::<P, Out, M, F>))
}

struct Call<P: Param>(unsafe fn(&'static P::State, &Site) -> Outcome);

impl<P: Param> Driver<P> for Call<P> {
    #[inline(always)]
    unsafe fn run(&self, state: &'static P::State, site: &Site, _: &[Span], _: &'static [u32]) -> Outcome {
        // SAFETY: passed on to the caller.
        unsafe { self.0(state, site) }
    }
}

/// # Safety
/// As for the methods of [`Param`].
unsafe fn call<P, Out, M, F>(state: &'static P::State, site: &Site) -> Outcome
where
    P: Param,
    Out: Output<M>,
    F: Body + for<'a> Fn(P::Item<'a>) -> Out,
{
    // SAFETY: `F` came through `service`, the steps come in the order that `Param` asks for, and the
    // access check allows a service no parameter that has a row.
    unsafe {
        let (base, mut context) = (P::open(state, site), P::context(state, site));
        let output = conjure::<F>()(P::item(&mut P::slot(base, &mut context, 0, 0)));
        P::close(&mut context);
        output.outcome()
    }
}
