//! Structs of services. The derive writes only safe code, which takes what a tuple of the fields would get.

use crate::param::site::{Call, Site};
use crate::param::state::{Discovery, DiscoveryTarget, Setup};
use crate::param::steps::{Param, Sealed, same_for_all_lanes};
use crate::rules::term::Term;
use std::marker::PhantomData;

/// A type that a system can take. Derive it for a struct of services with one lifetime.
///
/// ```
/// # use ecs::prelude::*;
/// # #[derive(Component)] struct Health(i32);
/// # #[derive(Resource)] struct Score(usize);
/// #[derive(SystemParam)]
/// struct Census<'w> {
///     living: Query<'w, &'static Health>,
///     score: ResMut<'w, Score>,
/// }
///
/// #[exclusive]
/// fn count(mut census: Census) {
///     census.score.0 = census.living.iter().count();
/// }
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a system parameter",
    label = "a system cannot take this",
    note = "give each type parameter in it the bound that its use needs, such as `T: Component` for `&T`"
)]
pub trait SystemParam: 'static {
    #[doc(hidden)]
    type Param: Param;
}

impl<P: Param> SystemParam for P {
    type Param = P;
}

/// What a call gets for a parameter.
pub type ItemOf<'a, P> = <P as Param>::Item<'a>;

/// A struct that derives [`SystemParam`], with `'static` for its lifetime.
#[allow(missing_docs)]
pub trait Fields: 'static {
    /// A tuple.
    type Params: Param;
    type Item<'a>;
    const DISCOVERIES: &'static [Discovery];
    fn assemble(fields: ItemOf<'_, Self::Params>) -> Self::Item<'_>;
}

/// The parameter that such a struct stands for.
pub struct Composite<S>(PhantomData<S>);

impl<S: Fields> Sealed for Composite<S> {}
// SAFETY: it declares and takes what the tuple of its fields does. The derive's own code is safe.
unsafe impl<S: Fields> Param for Composite<S> {
    const TERM: Term = Term::All(&[S::Params::TERM]);
    const SPLIT: bool = S::Params::SPLIT;
    const COPIES_WIDE_ROWS: bool = S::Params::COPIES_WIDE_ROWS;
    type State = <S::Params as Param>::State;
    type Base = <S::Params as Param>::Base;
    type Context = <S::Params as Param>::Context;
    type Held = <S::Params as Param>::Held;
    type Item<'a> = S::Item<'a>;
    same_for_all_lanes!();

    fn init(setup: &mut Setup<'_>) -> Self::State {
        S::DISCOVERIES.iter().flatten().for_each(|tell| tell(DiscoveryTarget(setup.world)));
        S::Params::init(setup)
    }

    #[inline(always)]
    unsafe fn open(state: &Self::State, site: &Site<'_>) -> Self::Base {
        // SAFETY: the tuple of the fields gets this step, under the caller's duties of a loop.
        unsafe { S::Params::open(state, site) }
    }

    #[inline(always)]
    unsafe fn context(state: &Self::State, site: &Site<'_>) -> Self::Context {
        // SAFETY: the tuple of the fields gets this step, under the caller's duties of a loop.
        unsafe { S::Params::context(state, site) }
    }

    #[inline(always)]
    unsafe fn hold(base: Self::Base, context: &mut Self::Context, call: Call) -> Self::Held {
        // SAFETY: the tuple of the fields gets this step, under the caller's duties of a loop.
        unsafe { S::Params::hold(base, context, call) }
    }

    #[inline(always)]
    unsafe fn item(held: &mut Self::Held, call: Call) -> Self::Item<'_> {
        // SAFETY: the caller has the duties of a loop. `assemble` works for any lifetime, so it can keep no more than a
        // body can.
        S::assemble(unsafe { S::Params::item(held, call) })
    }

    #[inline(always)]
    unsafe fn release(held: &mut Self::Held) {
        // SAFETY: the tuple of the fields gets this step, under the caller's duties of a loop.
        unsafe { S::Params::release(held) }
    }

    #[inline(always)]
    unsafe fn close(context: &mut Self::Context) {
        // SAFETY: the tuple of the fields gets this step, under the caller's duties of a loop.
        unsafe { S::Params::close(context) }
    }

    #[inline]
    fn visited(state: &Self::State, site: &Site<'_>, called: &[bool]) {
        S::Params::visited(state, site, called);
    }
}
