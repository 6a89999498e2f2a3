//! The half of a parameter that runs inside the loop, and the same for an `Option` or a tuple of them.

use super::hoist::Hoist;
use super::site::{Call, Site};
use super::state::{Lenient, Setup, State};
use crate::rules::term::Term;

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

    fn init(setup: &mut Setup<'_>) -> Self::State;

    unsafe fn open(state: &Self::State, site: &Site<'_>) -> Self::Base;

    unsafe fn context(state: &Self::State, site: &Site<'_>) -> Self::Context;

    unsafe fn hold(base: Self::Base, context: &mut Self::Context, call: Call) -> Self::Held;

    /// `target` is the slot of a pair's target.
    unsafe fn item(held: &mut Self::Held, target: Option<u32>) -> Self::Item<'_>;

    /// Stores back what was held, also after a panic.
    #[inline(always)]
    unsafe fn release(_: &mut Self::Held) {}

    /// Once every row of the span has been held.
    #[inline(always)]
    unsafe fn close(_: &mut Self::Context) {}

    /// In a pair loop, tells which rows the function was called for.
    #[inline(always)]
    fn visited(_: &Self::State, _: &Site<'_>, _called: &[bool]) {}
}

/// Releases a held row when it ends, or when a panic drops it.
pub(crate) struct Holding<'a, P: Param> {
    held: &'a mut P::Held,
    /// Drop glue is inlined only if it is small, and otherwise keeps the row out of registers. Through a
    /// pointer it is always small.
    release: unsafe fn(&mut P::Held),
}

impl<'a, P: Param> Holding<'a, P> {
    /// # Safety
    /// As for the methods of [`Param`]. The row has just been held, and is not used again.
    #[inline(always)]
    pub(crate) unsafe fn new(held: &'a mut P::Held) -> Self {
        Self { held, release: P::release }
    }

    #[inline(always)]
    pub(crate) fn item(&mut self, target: Option<u32>) -> P::Item<'_> {
        // SAFETY: `new` was promised it.
        unsafe { P::item(self.held, target) }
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
        // SAFETY: there is a context whenever there is a base, and the caller vouches for the rest.
        Some(unsafe { P::hold(base?, context.as_mut().unwrap_unchecked(), call) })
    }

    #[inline(always)]
    unsafe fn item(held: &mut Self::Held, target: Option<u32>) -> Self::Item<'_> {
        // SAFETY: passed on to the caller.
        Some(unsafe { P::item(held.as_mut()?, target) })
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
            unsafe fn item(held: &mut Self::Held, target: Option<u32>) -> Self::Item<'_> {
                // SAFETY: passed on to the caller.
                unsafe { ($($P::item(&mut held.$at, target),)*) }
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

            #[inline]
            fn visited(state: &Self::State, site: &Site<'_>, called: &[bool]) {
                $($P::visited(&state.$at, site, called);)*
            }
        }
    };
}
for_each_tuple!(impl_param);
