//! `Mut<T>`: a component that counts as changed only in the rows where the call writes it.

use super::finder::{Finder, Units, for_this_span, units};
use super::members::{component_state, optional_component, own_lane};
use crate::param::hoist::Unique;
use crate::param::marks::SpanMarks;
use crate::param::optional::Optional;
use crate::param::site::{Call, Site};
use crate::param::state::Setup;
use crate::param::steps::{Param, Sealed, stores_back};
use crate::query::data::QueryData;
use crate::rules::term::Term;
use crate::storage::CHUNK_ROWS;
use crate::storage::change::{Mark, Mut, Touch};
use crate::storage::component::{Component, is_sparse, is_split};
use crate::storage::held::{FlaggedHold, WriteHold};
use crate::storage::ids::ComponentId;
use std::borrow::Borrow;
use std::mem::MaybeUninit;
use std::ptr;
use std::ptr::NonNull;

optional_component!(Mut<'static, T> => |lane| flagged(lane));

#[inline(always)]
fn flagged<T>((value, touch): &mut (T, Touch)) -> Mut<'_, T> {
    Mut::new(value, Mark::Flag(touch))
}

/// The `Mut` context of a span: a byte per row on the stack, committed once.
#[repr(C, align(64))]
pub struct WrittenRows<T: Component> {
    flags: [MaybeUninit<Touch>; CHUNK_ROWS],
    /// `None` if nobody watches the component, and once the flags are committed.
    marks: Option<SpanMarks<'static>>,
    finder: Finder<T>,
}

impl<T: Component> Borrow<Finder<T>> for WrittenRows<T> {
    #[inline(always)]
    fn borrow(&self) -> &Finder<T> {
        &self.finder
    }
}

impl<T: Component> WrittenRows<T> {
    /// # Safety
    /// The flag of every row has been stored.
    #[inline(never)]
    unsafe fn commit(&mut self, marks: SpanMarks<'_>) {
        let padded = marks.count().next_multiple_of(64);
        self.flags[marks.count()..padded].fill(MaybeUninit::new(Touch::Untouched));
        // SAFETY: the caller stored the flags up to `count`, and the line above the rest.
        marks.mark_touched(unsafe { self.flags[..padded].assume_init_ref() });
    }
}

impl<T: Component> Drop for WrittenRows<T> {
    /// After a panic it is not known how far the flags go, so every row counts as written.
    #[inline(always)]
    fn drop(&mut self) {
        if let Some(marks) = self.marks {
            marks.mark_all();
        }
    }
}

// SAFETY: it declares a write of `T`, and touches only the call's row and its mark. A lane has no destructor.
unsafe impl<T: Component> Param for Mut<'static, T> {
    const TERM: Term = <Self as QueryData>::TERM;
    type Base = Unique<Units<T>>;
    type Context = WrittenRows<T>;
    type Held = FlaggedHold<T, T::Storage>;
    type Item<'a> = Mut<'a, T>;
    own_lane!(
        (T, Touch),
        <&mut T>::FITS_LANES,
        |item| {
            // SAFETY: what fits in a lane has no destructor, and the row waits for the lane.
            (unsafe { ptr::read(&*item) }, Touch::Untouched)
        },
        |lane| flagged(lane)
    );
    stores_back!();
    component_state!(T);

    #[inline(always)]
    unsafe fn open(id: &ComponentId, site: &Site<'_>) -> Self::Base {
        // SAFETY: `init` got the id for `T` from this world.
        Unique(unsafe { units::<T>(*id, site) })
    }

    #[inline(always)]
    unsafe fn context(id: &ComponentId, site: &Site<'_>) -> WrittenRows<T> {
        // A row that lacks an optional sparse value is not held, and stores no flag.
        let flags = [const { if is_sparse::<T>() { MaybeUninit::new(Touch::Untouched) } else { MaybeUninit::uninit() } };
            CHUNK_ROWS];
        // SAFETY: `init` got the id for `T`, and a context does not outlive its site.
        unsafe {
            WrittenRows { flags, marks: SpanMarks::of::<T>(*id, for_this_span(site)), finder: Finder::new(*id, site) }
        }
    }

    #[inline(always)]
    unsafe fn hold(base: Self::Base, context: &mut WrittenRows<T>, call: Call) -> Self::Held {
        // SAFETY: the row is in use and nothing else touches it, and a span has a flag for each call.
        unsafe {
            let value = WriteHold::new(context.finder.place(base.0, call));
            FlaggedHold::new(value, Touch::Untouched, NonNull::from(&mut context.flags).cast().add(call.nth))
        }
    }

    #[inline(always)]
    unsafe fn item(held: &mut Self::Held, call: Call) -> Mut<'_, T> {
        held.get(call.copies())
    }

    #[inline(always)]
    unsafe fn from_lane((value, touch): (T, Touch), mut item: Mut<'_, T>) {
        item.store(value, touch);
    }

    #[inline(always)]
    unsafe fn close(context: &mut WrittenRows<T>) {
        if let Some(marks) = context.marks.take() {
            // SAFETY: each row stored its flag when it was held. Those of a sparse type were all stored at the start.
            unsafe { context.commit(marks) };
        }
    }
}
