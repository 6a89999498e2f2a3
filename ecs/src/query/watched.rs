//! `Ref<T>`: a component that is read, with whether the system has yet to see it.

use super::data::{ColumnRef, QueryData, ReadOnlyQueryData, Sealed};
use super::filter::{Added, Changed, QueryFilter};
use super::table::{CandidateEntities, TableRef};
use crate::rules::term::Term;
use crate::storage::change::Writers;
use crate::storage::component::{Component, Components, ReadGuard};
use crate::storage::held::PinnedRead;
use crate::storage::ids::{ArchetypeId, ComponentId};
use crate::storage::resources::News;
use crate::storage::tables::WatchSeat;
use crate::world::World;
use crate::world::readers::Reader;
use std::fmt;
use std::marker::PhantomData;
use std::ops::Deref;

/// Reads a component as `&T` does, and tells what the filters [`Added`] and [`Changed`] would. It is a parameter of the
/// visited entity, or data of a system's query. There `V` is a guard if `T` is split.
///
/// ```
/// # use ecs::prelude::*;
/// # #[derive(Component)] struct Health(i32);
/// # #[derive(Component)] struct Flash(f32);
/// #[system]
/// fn flash_when_hit(health: Ref<Health>, flash: &mut Flash) {
///     flash.0 = if health.is_changed() && !health.is_added() { 1.0 } else { flash.0 * 0.9 };
/// }
/// ```
pub struct Ref<'a, T, V = &'a T> {
    value: V,
    news: News,
    component: PhantomData<&'a T>,
}

impl<T, V> Ref<'_, T, V> {
    #[inline(always)]
    pub(crate) fn new(value: V, news: News) -> Self {
        Self { value, news, component: PhantomData }
    }

    #[inline(always)]
    pub(crate) fn news(&self) -> News {
        self.news
    }

    /// Whether the entity gained it, or anything but this system wrote it, since this system last ran.
    #[inline(always)]
    pub fn is_changed(&self) -> bool {
        self.news.changed
    }

    /// Whether the entity gained it since this system last ran.
    #[inline(always)]
    pub fn is_added(&self) -> bool {
        self.news.added
    }

    /// The plain reference, or the guard.
    #[inline(always)]
    pub fn into_inner(self) -> V {
        self.value
    }
}

impl<T, V: Deref<Target = T>> Deref for Ref<'_, T, V> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        &self.value
    }
}

impl<T, V: Clone> Clone for Ref<'_, T, V> {
    fn clone(&self) -> Self {
        Self::new(self.value.clone(), self.news)
    }
}

impl<T, V: Copy> Copy for Ref<'_, T, V> {}

impl<T, V: fmt::Debug> fmt::Debug for Ref<'_, T, V> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.value.fmt(f)
    }
}

/// A system's seats for `Added` and for `Changed` of one component.
pub(crate) type Seats = (WatchSeat, WatchSeat);

/// The marks of one archetype, for `Added` and for `Changed`.
pub(crate) type Marks<'w, T> = <(Added<T>, Changed<T>) as QueryFilter>::RowTest<'w>;

#[inline]
pub(crate) fn marks<T: Component>(seats: Seats, table: TableRef<'_>) -> Marks<'_, T> {
    <(Added<T>, Changed<T>)>::rows(seats, table)
}

/// The row is in use.
#[inline]
pub(crate) fn news_of<T: Component>((added, changed): Marks<'_, T>, row: usize) -> News {
    let (word, bit) = (row / 64, 1 << (row % 64));
    News { added: Added::<T>::word(added, word, bit) != 0, changed: Changed::<T>::word(changed, word, bit) != 0 }
}

#[inline(always)]
fn component((seat, _): Seats) -> ComponentId {
    seat.component
}

impl<T: Component> Sealed for Ref<'_, T> {}
// SAFETY: its item holds a shared reference or a copy, and two flags.
unsafe impl<T: Component> ReadOnlyQueryData for Ref<'_, T> {}
// SAFETY: it matches and reads as `&T` does, and declares the marks that it also reads.
unsafe impl<T: Component> QueryData for Ref<'_, T> {
    type Item<'w> = Ref<'w, T, ReadGuard<'w, T>>;
    type ReadOnly = Self;
    const TERM: Term = Term::All(&[<&T>::TERM, <Changed<T> as QueryFilter>::TERM]);
    type State = Seats;
    type Fetch<'w> = (ColumnRef<'w, T>, Marks<'w, T>);
    type Pinned = (PinnedRead<T>, News);
    const PICKS_ROWS: bool = <&T>::PICKS_ROWS;

    fn register(world: &mut World, reader: &mut Reader) -> Seats {
        <(Added<T>, Changed<T>) as QueryFilter>::register(world, reader)
    }

    fn state(_: &Components) -> Seats {
        unreachable!("a query outside a system does not compile with a `Ref`")
    }

    #[inline]
    fn candidate_archetypes<'w>(
        seats: Seats,
        components: &'w Components,
        so_far: &'w [ArchetypeId],
    ) -> &'w [ArchetypeId] {
        <&T>::candidate_archetypes(component(seats), components, so_far)
    }

    #[inline(always)]
    fn has_row((column, _): Self::Fetch<'_>, row: usize) -> bool {
        <&T>::has_row(column, row)
    }

    #[inline]
    fn candidate_entities<'w>(
        seats: Seats,
        world: &'w World,
        so_far: Option<CandidateEntities<'w>>,
    ) -> Option<CandidateEntities<'w>> {
        <&T>::candidate_entities(component(seats), world, so_far)
    }

    #[inline(always)]
    fn id_bound(seats: Seats, components: &Components, so_far: usize) -> usize {
        <&T>::id_bound(component(seats), components, so_far)
    }

    #[inline]
    fn fetch<'w>(seats: Seats, table: TableRef<'w>) -> Option<Self::Fetch<'w>> {
        Some((<&T>::fetch(component(seats), table)?, marks::<T>(seats, table)))
    }

    #[inline]
    unsafe fn item<'w>((column, marks): Self::Fetch<'w>, row: usize, writers: Writers) -> Self::Item<'w> {
        // SAFETY: the caller has the duties that `&T` asks for.
        Ref::new(unsafe { <&T>::item(column, row, writers) }, news_of::<T>(marks, row))
    }

    #[inline]
    unsafe fn pin((column, marks): Self::Fetch<'_>, row: usize) -> Self::Pinned {
        // SAFETY: the caller has the duties that `&T` asks for.
        (unsafe { <&T>::pin(column, row) }, news_of::<T>(marks, row))
    }

    #[inline(always)]
    unsafe fn pinned((hold, news): &Self::Pinned) -> Self::Item<'_> {
        // SAFETY: `&T` has pinned it, and only reads.
        Ref::new(unsafe { <&T>::pinned(hold) }, *news)
    }
}
