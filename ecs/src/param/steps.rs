//! The half of a parameter that runs inside the loop, and the same for an `Option` or a tuple of them.

use super::site::{Call, Site};
use super::state::{Lenient, Setup, State};
use crate::rules::term::Term;
use std::ptr::NonNull;

pub trait Sealed {}

/// A type that a system can take, or a tuple of them.
///
/// A `Base`, a `Context` and a `Held` borrow the world and the state. They are passed through function
/// pointers, where a lifetime cannot follow, so the loop keeps them within the span. Only an `Item` reaches
/// user code, and it has the true lifetime of its call.
///
/// # Safety of the methods
/// The unsafe methods are called in the order `open`, `context`, then `hold`, `item` and `release`
/// for each row, then `close`. The state came from `init` on the site's world and has been through `begin`.
/// The system's terms have passed the access rules for its kind, nothing that conflicts with them
/// runs meanwhile, no other thread has these rows, this lane or this worker, and no `Base`,
/// `Context` or `Held` outlives the site.
#[allow(missing_docs, clippy::missing_safety_doc)]
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a system parameter",
    label = "a system cannot take this",
    note = "give each type parameter in it the bound that its use needs, such as `T: Component` for `&T`"
)]
pub trait Param: Sealed + 'static {
    const TERM: Term;
    /// Whether it takes a split component from the visited entity.
    const SPLIT: bool = false;
    /// Whether a vector loop would copy a whole component of many words.
    const COPIES_WIDE_ROWS: bool = false;
    type State: State;
    type Base: Hoist;
    type Context;
    type Held;
    type Item<'a>;

    /// Whether the calls of several rows may be mixed, each on a copy of its row: its lane.
    const FITS_LANES: bool;
    type Lane: 'static;

    fn init(setup: &mut Setup<'_>) -> Self::State;

    unsafe fn open(state: &Self::State, site: &Site<'_>) -> Self::Base;

    unsafe fn context(state: &Self::State, site: &Site<'_>) -> Self::Context;

    unsafe fn hold(base: Self::Base, context: &mut Self::Context, call: Call) -> Self::Held;

    unsafe fn item(held: &mut Self::Held, call: Call) -> Self::Item<'_>;

    /// Stores back what was held, also after a panic.
    #[inline(always)]
    unsafe fn release(_: &mut Self::Held) {}

    /// Once every row of the span has been held.
    #[inline(always)]
    unsafe fn close(_: &mut Self::Context) {}

    /// These three are called only if it fits in lanes. The row is not used until `from_lane` gives the lane back.
    unsafe fn to_lane(item: Self::Item<'_>) -> Self::Lane;
    /// `common` was held for no row, and gives what is the same for all.
    unsafe fn lane_item<'a>(lane: &'a mut Self::Lane, common: &'a mut Self::Held, call: Call) -> Self::Item<'a>;
    #[inline(always)]
    unsafe fn from_lane(_: Self::Lane, _: Self::Item<'_>) {}

    /// In a pair loop, tells which rows the function was called for.
    #[inline(always)]
    fn visited(_: &Self::State, _: &Site<'_>, _called: &[bool]) {}
}

/// Releases a held row when it ends, or when a panic drops it.
pub(crate) struct Holding<'a, P: Param> {
    held: &'a mut P::Held,
    call: Call,
    /// Drop glue is inlined only if it is small, and otherwise keeps the row out of registers. Through a
    /// pointer it is always small.
    release: unsafe fn(&mut P::Held),
}

impl<'a, P: Param> Holding<'a, P> {
    /// # Safety
    /// As for the methods of [`Param`]. The row has just been held, and is not used again.
    #[inline(always)]
    pub(crate) unsafe fn new(held: &'a mut P::Held, call: Call) -> Self {
        Self { held, call, release: P::release }
    }

    #[inline(always)]
    pub(crate) fn item(&mut self) -> P::Item<'_> {
        // SAFETY: `new` was promised it.
        unsafe { P::item(self.held, self.call) }
    }

    /// The item for one pair, given the slots of its ends.
    #[inline(always)]
    pub(crate) fn pair_item(&mut self, ends: [u32; 2]) -> P::Item<'_> {
        // SAFETY: `new` was promised it.
        unsafe { P::item(self.held, Call { ends: Some(ends), ..self.call }) }
    }

    #[inline(always)]
    pub(crate) fn end(self) {
        // SAFETY: `new` was promised it, and the destructor will not run.
        unsafe { P::release(std::mem::ManuallyDrop::new(self).held) };
    }
}

impl<P: Param> Drop for Holding<'_, P> {
    #[inline(always)]
    fn drop(&mut self) {
        // SAFETY: `new` was promised it.
        unsafe { (self.release)(self.held) };
    }
}

/// A parameter that may be wrapped in an `Option`.
pub trait Optional: Param {
    /// Whether `open` and `context` may be called.
    fn is_present(state: &Self::State, site: &Site<'_>) -> bool;

    /// Whether `hold` may be called.
    #[inline(always)]
    fn has_row(_: &Self::Context, _: Call) -> bool {
        true
    }

    /// A service is there for all lanes or for none. A component overrides this.
    ///
    /// # Safety
    /// As for [`Param::lane_item`].
    #[inline(always)]
    unsafe fn optional_lane_item<'a>(
        lane: &'a mut Option<Self::Lane>,
        common: &'a mut Option<Self::Held>,
        call: Call,
    ) -> Option<Self::Item<'a>> {
        let common = common.as_mut()?;
        // SAFETY: then the lane has it too, and the caller vouches for the rest.
        Some(unsafe { Self::lane_item(lane.as_mut().unwrap_unchecked(), common, call) })
    }
}

/// The `Context` of a parameter that needs none.
macro_rules! no_context {
    () => {
        type Context = ();

        #[inline(always)]
        unsafe fn context(_: &Self::State, _: &Site<'_>) {}
    };
}
pub(super) use no_context;

/// The `release` of a parameter whose `Held`, or a field of it, has something to store.
macro_rules! stores_back {
    ($($field:tt)?) => {
        #[inline(always)]
        unsafe fn release(held: &mut Self::Held) {
            held$(.$field)?.store_back();
        }
    };
}
pub(super) use stores_back;

/// The `Held` of a parameter whose base is all that a call needs.
macro_rules! holds_base {
    () => {
        type Held = Self::Base;

        #[inline(always)]
        unsafe fn hold(base: Self::Base, _: &mut Self::Context, _: Call) -> Self::Held {
            base
        }
    };
}
pub(super) use holds_base;

/// The members of a parameter that gives every lane the same. The order of calls shows in any that writes.
macro_rules! same_for_all_lanes {
    () => {
        const FITS_LANES: bool = Self::TERM.is_alike_for_all_calls();
        type Lane = ();

        #[inline(always)]
        unsafe fn to_lane(_: Self::Item<'_>) {}

        #[inline(always)]
        unsafe fn lane_item<'a>((): &'a mut (), common: &'a mut Self::Held, call: Call) -> Self::Item<'a> {
            // SAFETY: passed on to the caller.
            unsafe { Self::item(common, call) }
        }
    };
}
pub(super) use same_for_all_lanes;

impl<P: Optional> Sealed for Option<P> {}
impl<P: Optional> Param for Option<P> {
    const TERM: Term = Term::Optional(&P::TERM);
    const SPLIT: bool = P::SPLIT;
    const COPIES_WIDE_ROWS: bool = P::COPIES_WIDE_ROWS;
    type State = Lenient<P::State>;
    type Base = Option<P::Base>;
    type Context = Option<P::Context>;
    type Held = Option<P::Held>;
    type Item<'a> = Option<P::Item<'a>>;
    const FITS_LANES: bool = P::FITS_LANES;
    type Lane = Option<P::Lane>;

    fn init(setup: &mut Setup<'_>) -> Self::State {
        Lenient(P::init(setup))
    }

    #[inline(always)]
    unsafe fn open(Lenient(state): &Self::State, site: &Site<'_>) -> Self::Base {
        // SAFETY: it is present, and the caller vouches for the rest.
        P::is_present(state, site).then(|| unsafe { P::open(state, site) })
    }

    #[inline(always)]
    unsafe fn context(Lenient(state): &Self::State, site: &Site<'_>) -> Self::Context {
        // SAFETY: it is present, and the caller vouches for the rest.
        if P::is_present(state, site) { Some(unsafe { P::context(state, site) }) } else { None }
    }

    #[inline(always)]
    unsafe fn hold(base: Self::Base, context: &mut Self::Context, call: Call) -> Self::Held {
        // SAFETY: there is a context whenever there is a base.
        let (base, context) = (base?, unsafe { context.as_mut().unwrap_unchecked() });
        if !P::has_row(context, call) {
            return None;
        }
        // SAFETY: passed on to the caller.
        Some(unsafe { P::hold(base, context, call) })
    }

    #[inline(always)]
    unsafe fn item(held: &mut Self::Held, call: Call) -> Self::Item<'_> {
        // SAFETY: passed on to the caller.
        Some(unsafe { P::item(held.as_mut()?, call) })
    }

    #[inline(always)]
    unsafe fn release(held: &mut Self::Held) {
        if let Some(held) = held {
            // SAFETY: passed on to the caller.
            unsafe { P::release(held) };
        }
    }

    #[inline(always)]
    unsafe fn close(context: &mut Self::Context) {
        if let Some(context) = context {
            // SAFETY: passed on to the caller.
            unsafe { P::close(context) };
        }
    }

    #[inline(always)]
    unsafe fn to_lane(item: Self::Item<'_>) -> Self::Lane {
        // SAFETY: passed on to the caller.
        Some(unsafe { P::to_lane(item?) })
    }

    #[inline(always)]
    unsafe fn lane_item<'a>(lane: &'a mut Self::Lane, common: &'a mut Self::Held, call: Call) -> Self::Item<'a> {
        // SAFETY: passed on to the caller.
        unsafe { P::optional_lane_item(lane, common, call) }
    }

    #[inline(always)]
    unsafe fn from_lane(lane: Self::Lane, item: Self::Item<'_>) {
        if let (Some(lane), Some(item)) = (lane, item) {
            // SAFETY: passed on to the caller.
            unsafe { P::from_lane(lane, item) };
        }
    }

    #[inline]
    fn visited(Lenient(state): &Self::State, site: &Site<'_>, called: &[bool]) {
        if P::is_present(state, site) {
            P::visited(state, site, called);
        }
    }
}

macro_rules! impl_param {
    ($($P:ident $at:tt)*) => {
        impl<$($P: Param),*> Sealed for ($($P,)*) {}
        impl<$($P: Param),*> Param for ($($P,)*) {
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
                // SAFETY: passed on to the caller.
                unsafe { ($($P::open(&state.$at, site),)*) }
            }

            #[inline(always)]
            unsafe fn context(state: &Self::State, site: &Site<'_>) -> Self::Context {
                // SAFETY: passed on to the caller.
                unsafe { ($($P::context(&state.$at, site),)*) }
            }

            #[inline(always)]
            unsafe fn hold(base: Self::Base, context: &mut Self::Context, call: Call) -> Self::Held {
                // SAFETY: passed on to the caller.
                unsafe { ($($P::hold(base.$at, &mut context.$at, call),)*) }
            }

            #[inline(always)]
            unsafe fn item(held: &mut Self::Held, call: Call) -> Self::Item<'_> {
                // SAFETY: passed on to the caller.
                unsafe { ($($P::item(&mut held.$at, call),)*) }
            }

            #[inline(always)]
            unsafe fn release(held: &mut Self::Held) {
                // SAFETY: passed on to the caller.
                unsafe { $($P::release(&mut held.$at);)* }
            }

            #[inline(always)]
            unsafe fn close(context: &mut Self::Context) {
                // SAFETY: passed on to the caller.
                unsafe { $($P::close(&mut context.$at);)* }
            }

            #[inline(always)]
            unsafe fn to_lane(item: Self::Item<'_>) -> Self::Lane {
                // SAFETY: passed on to the caller.
                unsafe { ($($P::to_lane(item.$at),)*) }
            }

            #[inline(always)]
            unsafe fn lane_item<'a>(lane: &'a mut Self::Lane, common: &'a mut Self::Held, call: Call) -> Self::Item<'a> {
                // SAFETY: passed on to the caller.
                unsafe { ($($P::lane_item(&mut lane.$at, &mut common.$at, call),)*) }
            }

            #[inline(always)]
            unsafe fn from_lane(lane: Self::Lane, item: Self::Item<'_>) {
                // SAFETY: passed on to the caller.
                unsafe { $($P::from_lane(lane.$at, item.$at);)* }
            }

            #[inline]
            fn visited(state: &Self::State, site: &Site<'_>, called: &[bool]) {
                $($P::visited(&state.$at, site, called);)*
            }
        }
    };
}
for_each_tuple!(impl_param);

/// A `Base`, and its form as an argument of the loop function.
///
/// Only a reference that is an argument of its own tells LLVM that nothing else aliases it. With
/// that, resource fields are loaded once and columns need no overlap checks.
pub trait Hoist: Copy {
    /// What the loop function takes.
    type Argument;

    /// # Safety
    /// While the result is in use, the pointer is valid as that kind of reference.
    unsafe fn raise(self) -> Self::Argument;

    /// The pointer again, now derived from the argument.
    fn lower(argument: Self::Argument) -> Self;
}

macro_rules! pointer {
    ($(#[$doc:meta])* $Name:ident, $borrow:ident $(, $mutable:tt)?) => {
        $(#[$doc])*
        pub struct $Name<T: ?Sized>(pub(crate) NonNull<T>);

        impl<T: ?Sized> Clone for $Name<T> {
            fn clone(&self) -> Self {
                *self
            }
        }

        impl<T: ?Sized> Copy for $Name<T> {}

        impl<T: ?Sized + 'static> Hoist for $Name<T> {
            type Argument = &'static $($mutable)? T;

            #[inline(always)]
            unsafe fn raise($($mutable)? self) -> Self::Argument {
                // SAFETY: passed on to the caller.
                unsafe { self.0.$borrow() }
            }

            #[inline(always)]
            fn lower(argument: Self::Argument) -> Self {
                Self(NonNull::from(argument))
            }
        }
    };
}

pointer!(
    /// A value, or the rows of a span, that the calls read.
    Shared, as_ref
);
pointer!(
    /// A value, or the rows of a span, that the calls write.
    Unique, as_mut, mut
);

/// A value that gains nothing from being a reference.
#[derive(Clone, Copy)]
pub struct ByValue<T>(pub(crate) T);

impl<T: Copy> Hoist for ByValue<T> {
    type Argument = T;

    #[inline(always)]
    unsafe fn raise(self) -> T {
        self.0
    }

    #[inline(always)]
    fn lower(argument: T) -> Self {
        Self(argument)
    }
}

impl<B: Hoist> Hoist for Option<B> {
    type Argument = Option<B::Argument>;

    #[inline(always)]
    unsafe fn raise(self) -> Self::Argument {
        // SAFETY: passed on to the caller.
        Some(unsafe { self?.raise() })
    }

    #[inline(always)]
    fn lower(argument: Self::Argument) -> Self {
        Some(B::lower(argument?))
    }
}

macro_rules! impl_hoist {
    ($($B:ident $at:tt)*) => {
        impl<$($B: Hoist),*> Hoist for ($($B,)*) {
            type Argument = ($($B::Argument,)*);

            #[inline(always)]
            unsafe fn raise(self) -> Self::Argument {
                // SAFETY: passed on to the caller.
                unsafe { ($(self.$at.raise(),)*) }
            }

            #[inline(always)]
            fn lower(argument: Self::Argument) -> Self {
                ($($B::lower(argument.$at),)*)
            }
        }
    };
}
for_each_tuple!(impl_hoist);
