//! Finds the value of a component for each call of a span, whether it is stored whole, split or sparse.

use crate::param::site::{Call, Loop, Site};
use crate::query::data::{ColumnRef, QueryData};
use crate::storage::component::{Component, PlaceOf, is_sparse, is_split};
use crate::storage::ids::ComponentId;
use crate::storage::place::{FULL_STRIDE, Storage};
use std::mem::MaybeUninit;
use std::ptr::NonNull;

/// The memory of a span's rows.
pub(super) type Units<T> = [<<T as Component>::Storage as Storage<T>>::Unit];

/// # Safety
/// The id is that of `T` in the site's world.
#[inline(always)]
pub(super) unsafe fn units<T: Component>(id: ComponentId, site: &Site<'_>) -> NonNull<Units<T>> {
    if const { is_sparse::<T>() } {
        // Other threads have other values of the set, so no reference may cover it.
        return NonNull::slice_from_raw_parts(NonNull::dangling(), 0);
    }
    let column = <&T>::fetch(id, site.table()).expect("a loop visits only archetypes with its components").column;
    // SAFETY: the column is of `T`, and the span starts within it.
    unsafe { column.at(site.rows.start) }.units(site.rows.count)
}

#[inline(always)]
pub(super) fn stride<T: Component>(site: &Site<'_>) -> usize {
    if const { is_split::<T>() } { site.table().world.tables().stride(site.table().id) } else { 0 }
}

/// # Safety
/// The units and the stride are those of the call's span.
#[inline(always)]
pub(super) unsafe fn place<T: Component>(units: NonNull<Units<T>>, stride: usize, call: Call) -> PlaceOf<T> {
    let first = PlaceOf::<T>::new(units.cast(), if let Loop::Vector = call.within { FULL_STRIDE } else { stride });
    // SAFETY: the row is in use. Rows side by side are in one chunk, and the others count from the start of one.
    unsafe { if let Loop::Plain | Loop::Vector = call.within { first.add(call.offset) } else { first.at(call.offset) } }
}

/// What leads from a call to its value.
pub struct Finder<T: Component> {
    stride: usize,
    /// The set and the span's first row. Initialised only if the type is sparse.
    set: MaybeUninit<(ColumnRef<'static, T>, usize)>,
}

impl<T: Component> Finder<T> {
    /// # Safety
    /// The id is that of `T` in the site's world, and the result does not outlive the site.
    #[inline(always)]
    pub(super) unsafe fn new(id: ComponentId, site: &Site<'_>) -> Self {
        let mut set = MaybeUninit::uninit();
        if const { is_sparse::<T>() } {
            // SAFETY: the caller keeps the result within the site.
            let cells = <&T>::fetch(id, unsafe { for_this_span(site) }.table()).expect("it is registered");
            set.write((cells, site.rows.start));
        }
        Self { stride: stride::<T>(site), set }
    }

    #[inline(always)]
    pub(super) fn has_row(&self, call: Call) -> bool {
        if const { !is_sparse::<T>() } {
            return true;
        }
        // SAFETY: `new` wrote it, as the type is sparse.
        let (cells, start) = unsafe { self.set.assume_init() };
        <&T as QueryData>::has_row(cells, start + call.offset)
    }

    /// # Safety
    /// The units are those of the call's span.
    #[inline(always)]
    pub(super) unsafe fn place(&self, units: NonNull<Units<T>>, call: Call) -> PlaceOf<T> {
        // SAFETY: the row is in use, `new` wrote the set of a sparse type, and the caller gives the units of the span.
        unsafe {
            if const { is_sparse::<T>() } {
                let (cells, start) = self.set.assume_init();
                return cells.at(start + call.offset);
            }
            place::<T>(units, self.stride, call)
        }
    }
}

/// # Safety
/// What is made from the result does not outlive the site.
#[inline(always)]
pub(super) unsafe fn for_this_span<'a>(site: &'a Site<'_>) -> &'a Site<'static> {
    // SAFETY: the caller keeps the result within the site.
    unsafe { NonNull::from(site).cast().as_ref() }
}
