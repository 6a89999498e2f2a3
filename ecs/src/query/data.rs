//! What a query can fetch from an entity.

use super::table::{CandidateEntities, Members, TableRef};
use crate::rules::term::Term;
use crate::storage::change::{Mark, Mut, Writers};
use crate::storage::component::{Component, Components, PlaceOf, ReadGuard, WriteGuard, is_sparse};
use crate::storage::dirty::DirtyRows;
use crate::storage::entity::{Entity, Slot};
use crate::storage::held::PinnedRead;
use crate::storage::ids::{ArchetypeId, ComponentId};
use crate::storage::place::Storage;
use crate::type_info::TypeInfo;
use crate::world::World;
use crate::world::access::for_this_run;
use crate::world::readers::Reader;
use std::fmt;
use std::marker::PhantomData;
use std::ops::{Deref, Not};

/// What a query yields for each entity: `&T`, `&mut T` or `Mut<T>` (both as a [`Mut<T>`]), `Entity`,
/// [`Ref<T>`](crate::Ref), `Has<T>` (as a `bool`), an `Option` of these, or a tuple of them. A split component comes as a
/// [`SplitRef`](crate::SplitRef) or a [`SplitMut`](crate::SplitMut).
///
/// # Safety
/// Only this crate implements it. An implementation has these duties:
/// - Its term names every component that an item reads or writes, and an item touches only its own row.
/// - It fetches an archetype only if that has every required column, and accepts a row only if that has every required
///   sparse component.
/// - `ReadOnly` matches the same rows, and reads nothing more.
/// - A list of candidates that it returns is one that the world keeps, or the one that it was given.
#[diagnostic::on_unimplemented(
    message = "a query cannot fetch `{Self}`",
    label = "not query data",
    note = "a query fetches `&T` or `&mut T` of a component, `Option` of those, `Has<T>`, `Entity`, or a tuple of them"
)]
pub unsafe trait QueryData: Sealed {
    /// The value for one entity.
    type Item<'w>;
    /// The same with every write turned into a read.
    type ReadOnly: ReadOnlyQueryData<State = Self::State>;

    #[doc(hidden)]
    const TERM: Term;
    /// Component ids.
    #[doc(hidden)]
    type State: Copy + Send + Sync + 'static;
    /// Columns of one archetype.
    #[doc(hidden)]
    type Fetch<'w>: Copy + Send + Sync;
    /// One row, with what is only read copied out, so that a loop can load it before it begins.
    #[doc(hidden)]
    type Pinned: Sync + 'static;

    /// Makes its components known to the world, and has the reader watch those whose changes it tells.
    #[doc(hidden)]
    fn register(world: &mut World, reader: &mut Reader) -> Self::State;

    /// The same state, for a query that cannot change the world. An unknown component gets an id that nothing has.
    #[doc(hidden)]
    fn state(components: &Components) -> Self::State;

    /// A list that holds every match, and is no longer than `so_far`.
    #[doc(hidden)]
    #[inline]
    fn candidate_archetypes<'w>(_: Self::State, _: &'w Components, so_far: &'w [ArchetypeId]) -> &'w [ArchetypeId] {
        so_far
    }

    /// Whether it requires a sparse component, which only some rows of an archetype have.
    #[doc(hidden)]
    const PICKS_ROWS: bool = false;

    /// Whether a row, which is in use, has those.
    #[doc(hidden)]
    #[inline(always)]
    fn has_row(_: Self::Fetch<'_>, _row: usize) -> bool {
        true
    }

    /// A list that holds every match, and is no longer than `so_far`: the holders of a sparse component.
    #[doc(hidden)]
    #[inline]
    fn candidate_entities<'w>(
        _: Self::State,
        _: &'w World,
        so_far: Option<CandidateEntities<'w>>,
    ) -> Option<CandidateEntities<'w>> {
        so_far
    }

    /// The id of every archetype that matches is below this. It is no more than `so_far`.
    #[doc(hidden)]
    #[inline(always)]
    fn id_bound(_: Self::State, _: &Components, so_far: usize) -> usize {
        so_far
    }

    /// `None` if the archetype lacks a required component.
    #[doc(hidden)]
    fn fetch<'w>(state: Self::State, table: TableRef<'w>) -> Option<Self::Fetch<'w>>;

    /// # Safety
    /// The state came from the archetype's world, the row is in use and has the data, and for `'w` nothing else
    /// writes what this reads, or touches what this writes, in that row.
    #[doc(hidden)]
    unsafe fn item<'w>(fetch: Self::Fetch<'w>, row: usize, writers: Writers) -> Self::Item<'w>;

    /// Starts to load what `item` would read. The row need not be in use.
    #[doc(hidden)]
    #[inline(always)]
    fn prefetch(_: Self::Fetch<'_>, _row: usize) {}

    /// # Safety
    /// The caller has the duties of `item`, for as long as the result is in use.
    #[doc(hidden)]
    unsafe fn pin(fetch: Self::Fetch<'_>, row: usize) -> Self::Pinned;

    /// # Safety
    /// If it writes, no other item of this row is in use.
    #[doc(hidden)]
    unsafe fn pinned(pinned: &Self::Pinned) -> Self::Item<'_>;
}

/// Query data that writes nothing.
///
/// # Safety
/// An item gives no way to write, so any number of them may be in use for one row.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not read-only query data",
    label = "`query` only reads",
    note = "to write, call `query_mut` or `query_filtered_mut`"
)]
pub unsafe trait ReadOnlyQueryData: QueryData<ReadOnly = Self> {}

pub trait Sealed {}

/// The values of one component for the rows of one archetype.
pub struct ColumnRef<'w, T: Component> {
    pub(crate) column: PlaceOf<T>,
    members: Members<'w>,
}

impl<T: Component> Clone for ColumnRef<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: Component> Copy for ColumnRef<'_, T> {}

impl<T: Component> ColumnRef<'_, T> {
    /// The row of the column that belongs to a row of the archetype, or 0 if none does.
    #[inline(always)]
    fn own_row(self, row: usize) -> usize {
        if const { is_sparse::<T>() } { self.members.row(row).unwrap_or(0) } else { row }
    }

    /// # Safety
    /// The row is in use.
    #[inline(always)]
    pub(crate) unsafe fn at(self, row: usize) -> PlaceOf<T> {
        // SAFETY: then so is that of the column, or it is the first.
        unsafe { self.column.at(self.own_row(row)) }
    }
}

#[inline]
pub(super) fn shorter<'w>(a: &'w [ArchetypeId], b: &'w [ArchetypeId]) -> &'w [ArchetypeId] {
    if b.len() < a.len() { b } else { a }
}

/// The members that all data about one component shares.
macro_rules! component_state {
    ($T:ident) => {
        type State = ComponentId;

        #[inline(never)]
        fn register(world: &mut World, _: &mut Reader) -> ComponentId {
            world.register::<$T>()
        }

        #[inline]
        fn state(components: &Components) -> ComponentId {
            components.id::<$T>()
        }
    };
    ($T:ident, required) => {
        component_state!($T);

        #[inline]
        fn candidate_archetypes<'w>(
            id: ComponentId,
            components: &'w Components,
            so_far: &'w [ArchetypeId],
        ) -> &'w [ArchetypeId] {
            if Self::PICKS_ROWS { so_far } else { shorter(so_far, components.archetypes(id)) }
        }

        #[inline(always)]
        fn id_bound(id: ComponentId, components: &Components, so_far: usize) -> usize {
            let buffers = components.buffers(id);
            // SAFETY: a slice is aligned. Naming its address here lets a loop of lookups load that once, as its length.
            unsafe { std::hint::assert_unchecked(buffers.as_ptr().is_aligned()) };
            if Self::PICKS_ROWS { so_far } else { so_far.min(buffers.len()) }
        }

        const PICKS_ROWS: bool = is_sparse::<$T>();

        #[inline]
        fn candidate_entities<'w>(
            id: ComponentId,
            world: &'w World,
            so_far: Option<CandidateEntities<'w>>,
        ) -> Option<CandidateEntities<'w>> {
            CandidateEntities::holders(world, id, so_far)
        }
    };
}

impl<T: Component> Sealed for &T {}
// SAFETY: its item is a shared reference or a copy.
unsafe impl<T: Component> ReadOnlyQueryData for &T {}
// SAFETY: it declares a read of `T`, and fetches only a column or a set of `T`.
unsafe impl<T: Component> QueryData for &T {
    type Item<'w> = ReadGuard<'w, T>;
    type ReadOnly = Self;
    const TERM: Term = Term::Read(TypeInfo::component::<T>());
    type Fetch<'w> = ColumnRef<'w, T>;
    type Pinned = PinnedRead<T>;
    component_state!(T, required);

    #[inline(always)]
    fn fetch<'w>(id: ComponentId, table: TableRef<'w>) -> Option<Self::Fetch<'w>> {
        let tables = table.world.tables();
        let column = if const { Self::PICKS_ROWS } {
            tables.set(id)?.column::<T>()
        } else {
            tables.column::<T>(table.id, id)?
        };
        Some(ColumnRef { column, members: Members::of::<T>(id, table) })
    }

    #[inline(always)]
    fn has_row(cells: Self::Fetch<'_>, row: usize) -> bool {
        !Self::PICKS_ROWS || cells.members.row(row).is_some()
    }

    #[inline(always)]
    unsafe fn item<'w>(column: Self::Fetch<'w>, row: usize, _: Writers) -> Self::Item<'w> {
        // SAFETY: the caller promises a state of this world, so the column is of `T`, and a row in use that nothing
        // writes.
        unsafe { T::Storage::lend(column.at(row)) }
    }

    #[inline(always)]
    fn prefetch(cells: Self::Fetch<'_>, row: usize) {
        if const { !Self::PICKS_ROWS } {
            cells.column.prefetch(row);
        }
    }

    #[inline(always)]
    unsafe fn pin(column: Self::Fetch<'_>, row: usize) -> PinnedRead<T> {
        // SAFETY: the caller promises a row in use, which nothing writes while the result is in use.
        unsafe { PinnedRead::new(column.at(row)) }
    }

    #[inline(always)]
    unsafe fn pinned(pinned: &PinnedRead<T>) -> Self::Item<'_> {
        // SAFETY: the item borrows the copy that `pin` made, or else the original, which `pin` was promised that
        // nothing writes.
        unsafe { T::Storage::lend(pinned.place()) }
    }
}

macro_rules! impl_written {
    ($($written:ty),*) => {$(
        // SAFETY: it declares a write of `T`, matches as `&T` does, and an item touches only its row and its mark.
        unsafe impl<'a, T: Component> QueryData for $written {
            type Item<'w> = WriteGuard<'w, T>;
            type ReadOnly = &'a T;
            const TERM: Term = Term::Write(TypeInfo::component::<T>());
            type Fetch<'w> = (ColumnRef<'w, T>, Option<&'w DirtyRows>);
            type Pinned = (PlaceOf<T>, Option<&'static DirtyRows>, u32);
            component_state!(T, required);

            #[inline(always)]
            fn fetch<'w>(id: ComponentId, table: TableRef<'w>) -> Option<Self::Fetch<'w>> {
                Some((<&T>::fetch(id, table)?, table.world.tables().write_marks::<T>(table.id, id)))
            }

            #[inline(always)]
            fn has_row((cells, _): Self::Fetch<'_>, row: usize) -> bool {
                <&T>::has_row(cells, row)
            }

            #[inline(always)]
            unsafe fn item<'w>((column, marks): Self::Fetch<'w>, row: usize, writers: Writers) -> Self::Item<'w> {
                // Systems that run side by side on other archetypes share the marks of a set.
                let writers = if Self::PICKS_ROWS { Writers::Many } else { writers };
                let mark = Mark::Row { marks, row: column.own_row(row) as u32, writers };
                // SAFETY: the caller promises a state of this world, so the column is of `T`, and sole access to a row
                // in use.
                unsafe { T::Storage::lend_mut(column.at(row), mark) }
            }

            #[inline(always)]
            fn prefetch((cells, _): Self::Fetch<'_>, row: usize) {
                <&T>::prefetch(cells, row);
            }

            #[inline(always)]
            unsafe fn pin((column, marks): Self::Fetch<'_>, row: usize) -> Self::Pinned {
                // SAFETY: the caller uses the result only while the fetch holds.
                unsafe { (column.at(row), marks.map(|marks| for_this_run(marks)), column.own_row(row) as u32) }
            }

            #[inline(always)]
            unsafe fn pinned(&(place, marks, row): &Self::Pinned) -> Self::Item<'_> {
                // SAFETY: `pin` was promised sole access to the row, and the caller has no other item of it.
                unsafe { T::Storage::lend_mut(place, Mark::Row { marks, row, writers: Writers::Many }) }
            }
        }
    )*};
}
impl<T: Component> Sealed for &mut T {}
impl<T: Component> Sealed for Mut<'_, T> {}
impl_written!(&'a mut T, Mut<'a, T>);

/// The members of data whose item is a plain value.
macro_rules! pinned_by_value {
    ($Item:ty) => {
        type Pinned = $Item;

        #[inline(always)]
        unsafe fn pin(fetch: Self::Fetch<'_>, row: usize) -> $Item {
            // SAFETY: the caller promises a row in use, and the item borrows nothing.
            unsafe { Self::item(fetch, row, Writers::One) }
        }

        #[inline(always)]
        unsafe fn pinned(item: &$Item) -> $Item {
            *item
        }
    };
}

impl Sealed for Entity {}
// SAFETY: its item borrows nothing.
unsafe impl ReadOnlyQueryData for Entity {}
// SAFETY: every row has an id, which is no component.
unsafe impl QueryData for Entity {
    type Item<'w> = Self;
    type ReadOnly = Self;
    const TERM: Term = Term::Entity;
    type State = ();
    type Fetch<'w> = (&'w [u32], &'w [Slot]);
    pinned_by_value!(Self);

    #[inline]
    fn register(_: &mut World, _: &mut Reader) {}

    #[inline]
    fn state(_: &Components) {}

    #[inline(always)]
    fn fetch<'w>((): (), table: TableRef<'w>) -> Option<Self::Fetch<'w>> {
        Some((table.slots(), &table.world.entity_slots().slots))
    }

    #[inline(always)]
    unsafe fn item<'w>((indices, slots): Self::Fetch<'w>, row: usize, _: Writers) -> Self::Item<'w> {
        // SAFETY: the row is in use, and so holds the index of a slot.
        unsafe {
            let index = *indices.get_unchecked(row);
            slots.get_unchecked(index as usize).entity(index)
        }
    }
}

/// Whether the entity has a `T`, without borrowing it.
///
/// As a system parameter it derefs to a `bool`. In a query it is one.
pub struct Has<T>(bool, PhantomData<fn() -> T>);

impl<T> Has<T> {
    #[inline(always)]
    pub(crate) fn new(has: bool) -> Self {
        Self(has, PhantomData)
    }

    /// The answer.
    #[inline(always)]
    pub fn get(self) -> bool {
        self.0
    }
}

impl<T> Deref for Has<T> {
    type Target = bool;

    #[inline(always)]
    fn deref(&self) -> &bool {
        &self.0
    }
}

impl<T> Not for Has<T> {
    type Output = bool;

    #[inline(always)]
    fn not(self) -> bool {
        !self.0
    }
}

impl<T> From<Has<T>> for bool {
    #[inline(always)]
    fn from(has: Has<T>) -> Self {
        has.0
    }
}

impl<T> Clone for Has<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Has<T> {}

impl<T> fmt::Debug for Has<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl<T: Component> Sealed for Has<T> {}
// SAFETY: its item borrows nothing.
unsafe impl<T: Component> ReadOnlyQueryData for Has<T> {}
// SAFETY: it matches every row, and touches no value.
unsafe impl<T: Component> QueryData for Has<T> {
    type Item<'w> = bool;
    type ReadOnly = Self;
    const TERM: Term = Term::Has(TypeInfo::component::<T>());
    /// Of the archetype, or else of the set.
    type Fetch<'w> = (bool, Members<'w>);
    pinned_by_value!(bool);
    component_state!(T);

    #[inline(always)]
    fn fetch<'w>(id: ComponentId, table: TableRef<'w>) -> Option<Self::Fetch<'w>> {
        Some((table.has(id), Members::of::<T>(id, table)))
    }

    #[inline(always)]
    unsafe fn item<'w>((has, members): Self::Fetch<'w>, row: usize, _: Writers) -> Self::Item<'w> {
        if const { is_sparse::<T>() } { members.row(row).is_some() } else { has }
    }
}

impl<D: QueryData> Sealed for Option<D> {}
// SAFETY: its item holds only that of `D`.
unsafe impl<D: ReadOnlyQueryData> ReadOnlyQueryData for Option<D> {}
// SAFETY: it declares what `D` does, and makes an item of `D` only for a row that `D` accepts.
unsafe impl<D: QueryData> QueryData for Option<D> {
    type Item<'w> = Option<D::Item<'w>>;
    type ReadOnly = Option<D::ReadOnly>;
    const TERM: Term = Term::Optional(&D::TERM);
    type State = D::State;
    type Fetch<'w> = Option<D::Fetch<'w>>;
    type Pinned = Option<D::Pinned>;

    fn register(world: &mut World, reader: &mut Reader) -> D::State {
        D::register(world, reader)
    }

    #[inline]
    fn state(components: &Components) -> D::State {
        D::state(components)
    }

    #[inline(always)]
    fn fetch<'w>(state: D::State, table: TableRef<'w>) -> Option<Self::Fetch<'w>> {
        Some(D::fetch(state, table))
    }

    #[inline(always)]
    unsafe fn item<'w>(fetch: Self::Fetch<'w>, row: usize, writers: Writers) -> Self::Item<'w> {
        // SAFETY: `D` has accepted the row, and the caller promises the access to it.
        Some(unsafe { D::item(fetch.filter(|&fetch| D::has_row(fetch, row))?, row, writers) })
    }

    #[inline(always)]
    unsafe fn pin(fetch: Self::Fetch<'_>, row: usize) -> Self::Pinned {
        // SAFETY: `D` has accepted the row, and the caller promises the access to it.
        Some(unsafe { D::pin(fetch.filter(|&fetch| D::has_row(fetch, row))?, row) })
    }

    #[inline(always)]
    unsafe fn pinned(pinned: &Self::Pinned) -> Self::Item<'_> {
        // SAFETY: the caller has no other item of this row, if `D` writes.
        Some(unsafe { D::pinned(pinned.as_ref()?) })
    }
}

macro_rules! impl_query_data {
    ($($D:ident $at:tt)*) => {
        impl<$($D: QueryData),*> Sealed for ($($D,)*) {}
        // SAFETY: its item holds only those of its parts.
        unsafe impl<$($D: ReadOnlyQueryData),*> ReadOnlyQueryData for ($($D,)*) {}
        // SAFETY: it declares what its parts do, and matches only where all of them do.
        unsafe impl<$($D: QueryData),*> QueryData for ($($D,)*) {
            type Item<'w> = ($($D::Item<'w>,)*);
            type ReadOnly = ($($D::ReadOnly,)*);
            const TERM: Term = Term::All(&[$($D::TERM),*]);
            type State = ($($D::State,)*);
            type Fetch<'w> = ($($D::Fetch<'w>,)*);
            type Pinned = ($($D::Pinned,)*);

            fn register(world: &mut World, reader: &mut Reader) -> Self::State {
                ($($D::register(world, reader),)*)
            }

            #[inline]
            fn state(components: &Components) -> Self::State {
                ($($D::state(components),)*)
            }

            #[inline]
            fn candidate_archetypes<'w>(state: Self::State, components: &'w Components, so_far: &'w [ArchetypeId]) -> &'w [ArchetypeId] {
                $(let so_far = $D::candidate_archetypes(state.$at, components, so_far);)*
                so_far
            }

            #[inline(always)]
            fn id_bound(state: Self::State, components: &Components, so_far: usize) -> usize {
                $(let so_far = $D::id_bound(state.$at, components, so_far);)*
                so_far
            }

            const PICKS_ROWS: bool = false $(|| $D::PICKS_ROWS)*;

            #[inline(always)]
            fn has_row(fetch: Self::Fetch<'_>, row: usize) -> bool {
                true $(&& $D::has_row(fetch.$at, row))*
            }

            fn candidate_entities<'w>(state: Self::State, world: &'w World, so_far: Option<CandidateEntities<'w>>) -> Option<CandidateEntities<'w>> {
                $(let so_far = if const { $D::PICKS_ROWS } { $D::candidate_entities(state.$at, world, so_far) } else { so_far };)*
                so_far
            }

            #[inline(always)]
            fn fetch<'w>(state: Self::State, table: TableRef<'w>) -> Option<Self::Fetch<'w>> {
                Some(($($D::fetch(state.$at, table)?,)*))
            }

            #[inline(always)]
            unsafe fn item<'w>(fetch: Self::Fetch<'w>, row: usize, writers: Writers) -> Self::Item<'w> {
                // SAFETY: the caller's access to the row covers each part, and the parts do not alias.
                unsafe { ($($D::item(fetch.$at, row, writers),)*) }
            }

            #[inline(always)]
            fn prefetch(fetch: Self::Fetch<'_>, row: usize) {
                $($D::prefetch(fetch.$at, row);)*
            }

            #[inline(always)]
            unsafe fn pin(fetch: Self::Fetch<'_>, row: usize) -> Self::Pinned {
                // SAFETY: the caller's access to the row covers each part, and the parts do not alias.
                unsafe { ($($D::pin(fetch.$at, row),)*) }
            }

            #[inline(always)]
            unsafe fn pinned(pinned: &Self::Pinned) -> Self::Item<'_> {
                // SAFETY: the caller has no other item of this row, if any part writes.
                unsafe { ($($D::pinned(&pinned.$at),)*) }
            }
        }
    };
}
for_each_tuple!(impl_query_data);
