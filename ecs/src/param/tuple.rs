//! A tuple of parameters is a parameter, which takes each step for all of them in order.

use super::site::{Call, Site};
use super::state::Setup;
use super::steps::{Param, Sealed};
use crate::rules::term::Term;

macro_rules! impl_param {
    ($($P:ident $at:tt)*) => {
        impl<$($P: Param),*> Sealed for ($($P,)*) {}
        // SAFETY: it declares what its parts do and touches nothing else. The access rules refuse parts that alias.
        unsafe impl<$($P: Param),*> Param for ($($P,)*) {
            const TERM: Term = Term::List(&[$($P::TERM),*]);
            const SPLIT: bool = false $(|| $P::SPLIT)*;
            const COPIES_WIDE_ROWS: bool = false $(|| $P::COPIES_WIDE_ROWS)*;
            type State = ($($P::State,)*);
            type Base = ($($P::Base,)*);
            type Context = ($($P::Context,)*);
            type Held = ($($P::Held,)*);
            type Item<'a> = ($($P::Item<'a>,)*);
            const FITS_LANES: bool = true $(&& $P::FITS_LANES)*;
            type Lane = ($($P::Lane,)*);

            fn init(setup: &mut Setup<'_>) -> Self::State {
                ($($P::init(setup),)*)
            }

            #[inline(always)]
            unsafe fn open(state: &Self::State, site: &Site<'_>) -> Self::Base {
                // SAFETY: each part gets this step with its own values, under the caller's duties of a loop.
                unsafe { ($($P::open(&state.$at, site),)*) }
            }

            #[inline(always)]
            unsafe fn context(state: &Self::State, site: &Site<'_>) -> Self::Context {
                // SAFETY: each part gets this step with its own values, under the caller's duties of a loop.
                unsafe { ($($P::context(&state.$at, site),)*) }
            }

            #[inline(always)]
            unsafe fn hold(base: Self::Base, context: &mut Self::Context, call: Call) -> Self::Held {
                // SAFETY: each part gets this step with its own values, under the caller's duties of a loop.
                unsafe { ($($P::hold(base.$at, &mut context.$at, call),)*) }
            }

            #[inline(always)]
            unsafe fn item(held: &mut Self::Held, call: Call) -> Self::Item<'_> {
                // SAFETY: each part gets this step with its own values, under the caller's duties of a loop.
                unsafe { ($($P::item(&mut held.$at, call),)*) }
            }

            #[inline(always)]
            unsafe fn release(held: &mut Self::Held) {
                // SAFETY: each part gets this step with its own values, under the caller's duties of a loop.
                unsafe { $($P::release(&mut held.$at);)* }
            }

            #[inline(always)]
            unsafe fn close(context: &mut Self::Context) {
                // SAFETY: each part gets this step with its own values, under the caller's duties of a loop.
                unsafe { $($P::close(&mut context.$at);)* }
            }

            #[inline(always)]
            unsafe fn to_lane(item: Self::Item<'_>) -> Self::Lane {
                // SAFETY: each part gets this step with its own values, under the caller's duties of a loop.
                unsafe { ($($P::to_lane(item.$at),)*) }
            }

            #[inline(always)]
            unsafe fn lane_item<'a>(lane: &'a mut Self::Lane, common: &'a mut Self::Held, call: Call) -> Self::Item<'a> {
                // SAFETY: each part gets this step with its own values, under the caller's duties of a loop.
                unsafe { ($($P::lane_item(&mut lane.$at, &mut common.$at, call),)*) }
            }

            #[inline(always)]
            unsafe fn from_lane(lane: Self::Lane, item: Self::Item<'_>) {
                // SAFETY: each part gets this step with its own values, under the caller's duties of a loop.
                unsafe { $($P::from_lane(lane.$at, item.$at);)* }
            }

            #[inline(always)]
            fn prefetch(base: Self::Base, offset: usize) {
                $($P::prefetch(base.$at, offset);)*
            }

            #[inline]
            fn visited(state: &Self::State, site: &Site<'_>, called: &[bool]) {
                $($P::visited(&state.$at, site, called);)*
            }
        }
    };
}
for_each_tuple!(impl_param);
