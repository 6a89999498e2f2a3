//! System parameters, and the steps by which a loop produces them.
//!
//! A parameter is set up in four layers, so that each piece of work is done as rarely as it can be:
//!
//! | Layer | Lives for | Holds |
//! |---|---|---|
//! | `State` | the system | ids, locals, output buffers |
//! | `Base` and `Context` | a span of rows | a pointer to the column; change flags |
//! | `Slot` | one call | a copy of the row, stored back when it drops |
//! | `Item` | one call | what the function receives |
//!
//! The last three borrow the world and the state. They are passed through function pointers, where
//! a lifetime cannot follow, so they say `'static` and the driver keeps them within the span. Only
//! an `Item` reaches user code, and it has the true lifetime of its call.

pub(crate) mod command_queue;
pub(crate) mod commands;
pub(crate) mod hoist;
pub(crate) mod lanes;
pub(crate) mod messages;
pub(crate) mod pair;
pub(crate) mod parallel;
pub(crate) mod resource;
mod row;
pub(crate) mod services;
pub(crate) mod site;
mod slice;
mod slot;
mod tuple;
mod wrapper;

use crate::access::Term;
use crate::pool::Pool;
use crate::world::World;
use crate::world::readers::Reader;
use command_queue::CommandError;
use hoist::Hoist;
use site::Site;

/// The name of a resource that a system needs and the world lacks.
pub struct MissingResource(pub(crate) &'static str);

pub trait Sealed {}

/// A type that a system can take, or a tuple of them.
///
/// # Safety of the methods
/// The unsafe methods are called in the order `open`, `context`, then `slot` and `item` for each
/// row, then `close`. The state came from `init` on the site's world and has been through `begin`.
/// The system's terms have passed the access check for its shape, nothing that conflicts with them
/// runs meanwhile, no other thread has these rows, this lane or this worker, and no `Base`,
/// `Context` or `Slot` outlives the site.
#[allow(missing_docs, clippy::missing_safety_doc)]
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a system parameter",
    label = "a system cannot take this",
    note = "give each type parameter in it the bound that its use needs, such as `T: Component` for `&T`"
)]
pub trait Param: Sealed + 'static {
    const TERM: Term;
    type State: Send + Sync + 'static;
    type Base: Hoist;
    type Context;
    type Slot;
    type Item<'a>;

    fn init(world: &mut World, reader: &mut Reader) -> Self::State;

    /// Before a run.
    #[inline]
    fn begin(_: &mut Self::State, _: &mut World, _: &Pool) -> Result<(), MissingResource> {
        Ok(())
    }

    /// Before a run that is cut into this many lanes. There is always one.
    #[inline]
    fn widen(_: &mut Self::State, _lanes: usize) {}

    /// After a run: hands over the output, lane by lane.
    #[inline]
    fn publish(_: &mut Self::State, _: &mut World) {}

    /// Once every parameter has published, so that a system's own writes are no news to it: counts
    /// the input as read.
    #[inline]
    fn finish(_: &mut Self::State, _: &mut World) {}

    /// In place of a run: counts the input as read.
    #[inline]
    fn discard(_: &mut Self::State, _: &mut World) {}

    /// Applies commands. The world may have been swapped for another, so no cached id holds.
    #[inline]
    fn apply(_: &mut Self::State, _: &mut World, _refused: &mut Option<CommandError>) {}

    /// After a panic: drops the output that was not yet published or applied.
    #[inline]
    fn abort(_: &mut Self::State) {}

    unsafe fn open(state: &'static Self::State, site: &Site) -> Self::Base;

    unsafe fn context(state: &'static Self::State, site: &Site) -> Self::Context;

    /// For the `nth` call of the span, whose row lies `offset` past the base.
    unsafe fn slot(base: Self::Base, context: &mut Self::Context, offset: usize, nth: usize) -> Self::Slot;

    unsafe fn item(slot: &mut Self::Slot) -> Self::Item<'_>;

    /// Once there has been a slot for every row of the span.
    #[inline(always)]
    unsafe fn close(_: &mut Self::Context) {}

    /// Tells which rows were visited, if the site did not promise all of them.
    #[inline(always)]
    unsafe fn visited(_: &'static Self::State, _: &Site, _called: &[bool]) {}
}

/// A parameter that may be wrapped in an `Option`.
pub trait Optional: Param {
    /// Whether `open` and `context` may be called.
    fn is_present(state: &Self::State, site: &Site) -> bool;
}

/// The `Context` of a parameter that needs none.
macro_rules! no_context {
    () => {
        type Context = ();

        #[inline(always)]
        unsafe fn context(_: &'static Self::State, _: &Site) {}
    };
}
use no_context;

/// The `Slot` of a parameter whose base is all that a call needs.
macro_rules! base_is_slot {
    () => {
        type Slot = Self::Base;

        #[inline(always)]
        unsafe fn slot(base: Self::Base, _: &mut Self::Context, _: usize, _: usize) -> Self::Slot {
            base
        }
    };
}
use base_is_slot;
