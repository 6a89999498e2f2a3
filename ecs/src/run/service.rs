//! The driver of `#[exclusive]`: one straight-line call.

use super::output::{Outcome, Output};
use super::runnable::{Driver, Runnable, StateRef};
use super::system::{Body, Loops, Options, System, zero_sized_closure};
use crate::param::holding::Holding;
use crate::param::site::{Call, Loop, Site, SpanRows, ThreadContext};
use crate::param::state::Setup;
use crate::param::steps::Param;
use crate::rules::access::Terms;
use crate::rules::signature::Kind;
use crate::rules::term::Term;
use std::marker::PhantomData;

/// The system that calls `body` once per run.
pub const fn service<P, Out, M, F>(_: PhantomData<P>, options: Options, _body: F) -> System<Out>
where
    P: Param,
    Out: Output<M>,
    F: Body + for<'a> Fn(P::Item<'a>) -> Out,
{
    let kind = Kind::Service { is_condition: Out::IS_CONDITION };
    let terms = Terms { kind, parameters: &P::TERM, filter: &Term::NOTHING, target_filter: &Term::NOTHING };
    System::new::<F>(terms, options, Loops::Call { can_fail: Out::CAN_FAIL }, bind::<P, Out, M, F>)
}

fn bind<P, Out, M, F>(setup: &mut Setup<'_>, _: Options) -> Runnable
where
    P: Param,
    Out: Output<M>,
    F: Body + for<'a> Fn(P::Item<'a>) -> Out,
{
    // SAFETY: `call_once` takes the state of `P`.
    unsafe { Runnable::new(Box::new(P::init(setup)), Driver::Once(call_once::<P, Out, M, F>)) }
}

/// # Safety
/// The duties are those of [`Runnable::run`]. The state is that of `P`, and an `F` was handed to [`service`].
unsafe fn call_once<P, Out, M, F>(state: StateRef<'_>, &thread: &ThreadContext<'_>) -> Outcome
where
    P: Param,
    Out: Output<M>,
    F: Body + for<'a> Fn(P::Item<'a>) -> Out,
{
    let site = &Site { thread, within: Loop::Plain, of_pairs: false, table: None, rows: SpanRows::default() };
    let call = Call { within: Loop::Plain, offset: 0, nth: 0, ends: None };
    // SAFETY: the steps come in the order that `Param` asks for, and the caller has the other duties of a loop. The
    // access rules allow a service no parameter that has a row.
    unsafe {
        let state = state.get::<P::State>();
        let (base, mut context) = (P::open(state, site), P::context(state, site));
        let held = &mut P::hold(base, &mut context, call);
        let mut holding = Holding::<P>::new(held, call);
        let output = zero_sized_closure::<F>()(holding.item());
        holding.end();
        P::close(&mut context);
        output.outcome()
    }
}
