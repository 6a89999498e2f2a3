//! Parameters made of other parameters: `Option` and tuples.

use super::command_queue::CommandError;
use super::site::Site;
use super::{MissingResource, Optional, Param, Sealed};
use crate::access::Term;
use crate::pool::Pool;
use crate::world::World;
use crate::world::readers::Reader;

impl<P: Optional> Sealed for Option<P> {}
impl<P: Optional> Param for Option<P> {
    const TERM: Term = Term::Optional(&P::TERM);
    type State = P::State;
    type Base = Option<P::Base>;
    type Context = Option<P::Context>;
    type Slot = Option<P::Slot>;
    type Item<'a> = Option<P::Item<'a>>;

    fn init(world: &mut World, reader: &mut Reader) -> P::State {
        P::init(world, reader)
    }

    #[inline]
    fn begin(state: &mut P::State, world: &mut World, pool: &Pool) -> Result<(), MissingResource> {
        P::begin(state, world, pool).or(Ok(()))
    }

    #[inline]
    fn finish(state: &mut P::State, world: &mut World) {
        P::finish(state, world);
    }

    #[inline]
    fn discard(state: &mut P::State, world: &mut World) {
        P::discard(state, world);
    }

    #[inline(always)]
    unsafe fn open(state: &'static P::State, site: &Site) -> Self::Base {
        // SAFETY: it is present, and the caller vouches for the rest.
        P::is_present(state, site).then(|| unsafe { P::open(state, site) })
    }

    #[inline(always)]
    unsafe fn context(state: &'static P::State, site: &Site) -> Self::Context {
        // SAFETY: it is present, and the caller vouches for the rest.
        if P::is_present(state, site) { Some(unsafe { P::context(state, site) }) } else { None }
    }

    #[inline(always)]
    unsafe fn slot(base: Self::Base, context: &mut Self::Context, offset: usize, nth: usize) -> Self::Slot {
        // SAFETY: there is a context whenever there is a base, and the caller vouches for the rest.
        Some(unsafe { P::slot(base?, context.as_mut().unwrap_unchecked(), offset, nth) })
    }

    #[inline(always)]
    unsafe fn item(slot: &mut Self::Slot) -> Self::Item<'_> {
        // SAFETY: passed on to the caller.
        Some(unsafe { P::item(slot.as_mut()?) })
    }

    #[inline(always)]
    unsafe fn close(context: &mut Self::Context) {
        if let Some(context) = context {
            // SAFETY: passed on to the caller.
            unsafe { P::close(context) };
        }
    }

    #[inline]
    unsafe fn visited(state: &'static P::State, site: &Site, called: &[bool]) {
        if P::is_present(state, site) {
            // SAFETY: it is present, and the caller vouches for the rest.
            unsafe { P::visited(state, site, called) };
        }
    }
}

macro_rules! impl_param {
    ($($P:ident $at:tt)*) => {
        impl<$($P: Param),*> Sealed for ($($P,)*) {}
        impl<$($P: Param),*> Param for ($($P,)*) {
            const TERM: Term = Term::List(&[$($P::TERM),*]);
            type State = ($($P::State,)*);
            type Base = ($($P::Base,)*);
            type Context = ($($P::Context,)*);
            type Slot = ($($P::Slot,)*);
            type Item<'a> = ($($P::Item<'a>,)*);

            fn init(world: &mut World, reader: &mut Reader) -> Self::State {
                ($($P::init(world, reader),)*)
            }

            #[inline]
            fn begin(state: &mut Self::State, world: &mut World, pool: &Pool) -> Result<(), MissingResource> {
                $($P::begin(&mut state.$at, world, pool)?;)*
                Ok(())
            }

            #[inline]
            fn widen(state: &mut Self::State, lanes: usize) {
                $($P::widen(&mut state.$at, lanes);)*
            }

            #[inline]
            fn publish(state: &mut Self::State, world: &mut World) {
                $($P::publish(&mut state.$at, world);)*
            }

            #[inline]
            fn finish(state: &mut Self::State, world: &mut World) {
                $($P::finish(&mut state.$at, world);)*
            }

            #[inline]
            fn discard(state: &mut Self::State, world: &mut World) {
                $($P::discard(&mut state.$at, world);)*
            }

            #[inline]
            fn apply(state: &mut Self::State, world: &mut World, refused: &mut Option<CommandError>) {
                $($P::apply(&mut state.$at, world, refused);)*
            }

            #[inline]
            fn abort(state: &mut Self::State) {
                $($P::abort(&mut state.$at);)*
            }

            #[inline(always)]
            unsafe fn open(state: &'static Self::State, site: &Site) -> Self::Base {
                // SAFETY: passed on to the caller.
                unsafe { ($($P::open(&state.$at, site),)*) }
            }

            #[inline(always)]
            unsafe fn context(state: &'static Self::State, site: &Site) -> Self::Context {
                // SAFETY: passed on to the caller.
                unsafe { ($($P::context(&state.$at, site),)*) }
            }

            #[inline(always)]
            unsafe fn slot(base: Self::Base, context: &mut Self::Context, offset: usize, nth: usize) -> Self::Slot {
                // SAFETY: passed on to the caller.
                unsafe { ($($P::slot(base.$at, &mut context.$at, offset, nth),)*) }
            }

            #[inline(always)]
            unsafe fn item(slot: &mut Self::Slot) -> Self::Item<'_> {
                // SAFETY: passed on to the caller.
                unsafe { ($($P::item(&mut slot.$at),)*) }
            }

            #[inline(always)]
            unsafe fn close(context: &mut Self::Context) {
                // SAFETY: passed on to the caller.
                unsafe { $($P::close(&mut context.$at);)* }
            }

            #[inline]
            unsafe fn visited(state: &'static Self::State, site: &Site, called: &[bool]) {
                // SAFETY: passed on to the caller.
                unsafe { $($P::visited(&state.$at, site, called);)* }
            }
        }
    };
}
for_each_tuple!(impl_param);
