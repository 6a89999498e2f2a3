//! `Entity`: the id of the visited entity.

use super::members::own_lane;
use crate::param::hoist::Shared;
use crate::param::site::{Call, Site};
use crate::param::state::Setup;
use crate::param::steps::{Param, Sealed};
use crate::query::data::QueryData;
use crate::rules::term::Term;
use crate::storage::change::Writers;
use crate::storage::entity::{Entity, Slot};
use crate::world::access::for_this_run;
use std::ptr::NonNull;

impl Sealed for Entity {}
// SAFETY: it reads only ids, which no loop changes, and its item borrows nothing.
unsafe impl Param for Entity {
    const TERM: Term = Term::Entity;
    type State = ();
    type Base = Shared<[u32]>;
    type Context = &'static [Slot];
    type Held = Self;
    own_lane!(Self, true, |entity| entity, |lane| *lane);
    type Item<'a> = Self;

    fn init(_: &mut Setup<'_>) {}

    #[inline(always)]
    unsafe fn open((): &(), site: &Site<'_>) -> Self::Base {
        Shared(NonNull::from(&site.table().slots()[site.rows.start..]))
    }

    #[inline(always)]
    unsafe fn context((): &(), site: &Site<'_>) -> Self::Context {
        // SAFETY: a context does not outlive its site.
        unsafe { for_this_run(&site.table().world.entity_slots().slots[..]) }
    }

    #[inline(always)]
    unsafe fn hold(indices: Self::Base, slots: &mut Self::Context, call: Call) -> Self {
        // SAFETY: the row is in use.
        unsafe { <Self as QueryData>::item((indices.0.as_ref(), slots), call.offset, Writers::One) }
    }

    #[inline(always)]
    unsafe fn item(entity: &mut Self, _: Call) -> Self {
        *entity
    }
}
