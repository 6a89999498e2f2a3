//! The half of a parameter that runs inside the loop: the trait, and the members that many parameters share.

use super::hoist::Hoist;
use super::site::{Call, Site};
use super::state::{Setup, State};
use crate::rules::term::Term;

pub trait Sealed {}

/// A type that a system can take, or a tuple of them.
///
/// A `Base`, a `Context` and a `Held` borrow the world and the state. They are passed through function
/// pointers, where a lifetime cannot follow, so the loop keeps them within the span. Only an `Item` reaches
/// user code, and it has the true lifetime of its call.
///
/// # Safety
/// An implementation has these duties:
/// - **Declaration.** `TERM` names all that its steps and its items read and write, since the access rules judge by
///   that alone. `SPLIT` is true if it takes a split component from the visited entity.
/// - **Confinement.** Of what it writes, it touches only the call's row, the buffers of the site's segment and worker,
///   and what `TERM` declares in a way that makes the loop serial.
/// - **Lifetime.** An `Item<'a>` holds no borrow that outlives `'a`.
/// - **Lanes.** `FITS_LANES` is true only if a `Lane` may be moved by its bytes, and the order of calls cannot show.
///
/// # The duties of a loop
/// Whoever calls the unsafe methods has these:
/// - **Order.** `open` and `context` come first, then `hold`, `item` and `release` for each row, then `close`.
/// - **Binding.** The state came from `init` on the site's world, and has been through `begin`.
/// - **Access.** The system's terms have passed the access rules, and nothing that conflicts with them runs meanwhile.
/// - **Sole use.** No other thread has the site's rows, its segment or its worker.
/// - **Scope.** No `Base`, `Context` or `Held` outlives the site.
#[allow(missing_docs, clippy::missing_safety_doc)]
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a system parameter",
    label = "a system cannot take this",
    note = "give each type parameter in it the bound that its use needs, such as `T: Component` for `&T`"
)]
pub unsafe trait Param: Sealed + 'static {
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

    /// Asks the cache for a row that the loop will soon hold, where that pays.
    #[inline(always)]
    fn prefetch(_: Self::Base, _offset: usize) {}

    /// In a pair loop, tells which rows the function was called for.
    #[inline(always)]
    fn visited(_: &Self::State, _: &Site<'_>, _called: &[bool]) {}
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
            // SAFETY: the loop has held `common`, which is all that `item` needs.
            unsafe { Self::item(common, call) }
        }
    };
}
pub(super) use same_for_all_lanes;
