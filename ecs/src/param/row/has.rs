//! `Has<T>`: whether the visited entity has a component.

use super::finder::for_this_span;
use super::members::own_lane;
use crate::param::hoist::ByValue;
use crate::param::site::{Call, Site};
use crate::param::state::Setup;
use crate::param::steps::{Param, Sealed};
use crate::query::data::{Has, QueryData};
use crate::query::table::Members;
use crate::rules::term::Term;
use crate::storage::change::Writers;
use crate::storage::component::Component;
use crate::storage::ids::ComponentId;

impl<T: Component> Sealed for Has<T> {}
// SAFETY: it reads only which entities have a `T`, which no loop changes, and its item borrows nothing.
unsafe impl<T: Component> Param for Has<T> {
    const TERM: Term = <Self as QueryData>::TERM;
    type State = ComponentId;
    type Base = ByValue<bool>;
    /// The members of the set, if `T` is sparse, and the span's first row.
    type Context = (Members<'static>, usize);
    type Held = Self;
    type Item<'a> = Self;
    own_lane!(Self, true, |has| has, |lane| *lane);

    fn init(setup: &mut Setup<'_>) -> ComponentId {
        setup.world.register::<T>()
    }

    #[inline(always)]
    unsafe fn open(id: &ComponentId, site: &Site<'_>) -> Self::Base {
        ByValue(site.table().has(*id))
    }

    #[inline(always)]
    unsafe fn context(id: &ComponentId, site: &Site<'_>) -> Self::Context {
        // SAFETY: a context does not outlive its site.
        (Members::of::<T>(*id, unsafe { for_this_span(site) }.table()), site.rows.start)
    }

    #[inline(always)]
    unsafe fn hold(has: Self::Base, (members, start): &mut Self::Context, call: Call) -> Self {
        // SAFETY: it borrows nothing.
        Self::new(unsafe { <Self as QueryData>::item((has.0, *members), *start + call.offset, Writers::One) })
    }

    #[inline(always)]
    unsafe fn item(has: &mut Self, _: Call) -> Self {
        *has
    }
}
