//! `&T` and `&mut T`: a component of the visited entity.

use super::finder::{Finder, Units, units};
use super::members::{component_state, optional_component, own_lane};
use crate::param::hoist::{Shared, Unique};
use crate::param::marks::SpanMarks;
use crate::param::optional::Optional;
use crate::param::site::{Call, Site};
use crate::param::state::Setup;
use crate::param::steps::{Param, Sealed, stores_back};
use crate::query::data::QueryData;
use crate::rules::term::Term;
use crate::storage::component::{Component, is_sparse, is_split};
use crate::storage::held::{ReadHold, WriteHold};
use crate::storage::ids::ComponentId;
use std::borrow::Borrow;
use std::ptr;

optional_component!(&'static T => |lane| lane, &'static mut T => |lane| lane);

/// The `Context` of a parameter that only has to find its values.
macro_rules! finder_context {
    ($T:ident) => {
        type Context = Finder<$T>;

        #[inline(always)]
        unsafe fn context(id: &ComponentId, site: &Site<'_>) -> Finder<$T> {
            // SAFETY: `init` got the id for this type, and a context does not outlive its site.
            unsafe { Finder::new(*id, site) }
        }
    };
}

// SAFETY: it declares a read of `T`, and reads only the call's row. A lane is a copy only of what may be copied.
unsafe impl<T: Component> Param for &'static T {
    const TERM: Term = <Self as QueryData>::TERM;
    type Base = Shared<Units<T>>;
    type Held = ReadHold<T>;
    type Item<'a> = &'a T;
    own_lane!(
        T,
        ReadHold::<T>::CAN_COPY,
        |item| {
            // SAFETY: what can be copied has no destructor and nothing that changes behind a reference.
            unsafe { ptr::read(item) }
        },
        |lane| lane
    );
    component_state!(T);
    finder_context!(T);

    #[inline(always)]
    unsafe fn open(id: &ComponentId, site: &Site<'_>) -> Self::Base {
        // SAFETY: `init` got the id for `T` from this world.
        Shared(unsafe { units::<T>(*id, site) })
    }

    #[inline(always)]
    unsafe fn hold(base: Self::Base, finder: &mut Finder<T>, call: Call) -> Self::Held {
        // SAFETY: the row is in use, and nothing writes it.
        unsafe { ReadHold::new(finder.place(base.0, call)) }
    }

    #[inline(always)]
    unsafe fn item(held: &mut Self::Held, call: Call) -> &T {
        held.get(call.copies())
    }
}

// SAFETY: it declares a write of `T`, and touches only the call's row and its mark. A lane has no destructor.
unsafe impl<T: Component> Param for &'static mut T {
    const TERM: Term = <Self as QueryData>::TERM;
    type Base = Unique<Units<T>>;
    type Held = WriteHold<T, T::Storage>;
    type Item<'a> = &'a mut T;
    own_lane!(
        T,
        WriteHold::<T, T::Storage>::CAN_MOVE,
        |item| {
            // SAFETY: what can be moved has no destructor, and the row waits for the lane.
            unsafe { ptr::read(item) }
        },
        |lane| lane
    );
    stores_back!();
    component_state!(T);
    finder_context!(T);

    /// Marks the rows first, so that a panic loses no mark.
    #[inline(always)]
    unsafe fn open(id: &ComponentId, site: &Site<'_>) -> Self::Base {
        // SAFETY: `init` got the id for `T` from this world.
        let units = unsafe { units::<T>(*id, site) };
        // The test keeps the search for the marks out of the way of a loop over many small archetypes.
        if !site.of_pairs && (is_sparse::<T>() || site.table().world.tables().is_watched(*id)) {
            std::hint::cold_path();
            if let Some(marks) = SpanMarks::of::<T>(*id, site) {
                marks.mark_all();
            }
        }
        Unique(units)
    }

    #[inline(always)]
    unsafe fn hold(base: Self::Base, finder: &mut Finder<T>, call: Call) -> Self::Held {
        // SAFETY: the row is in use, and nothing else touches it.
        unsafe { WriteHold::new(finder.place(base.0, call)) }
    }

    #[inline(always)]
    unsafe fn item(held: &mut Self::Held, call: Call) -> &mut T {
        held.get(call.copies())
    }

    #[inline(always)]
    unsafe fn from_lane(lane: T, item: &mut T) {
        *item = lane;
    }

    #[inline]
    fn visited(id: &ComponentId, site: &Site<'_>, called: &[bool]) {
        if let Some(marks) = SpanMarks::of::<T>(*id, site) {
            marks.mark_flagged(&called[..site.rows.count.next_multiple_of(64)]);
        }
    }
}
