//! What a query can fetch from an entity.

use crate::access::Term;
use crate::storage::ReaderId;
use crate::storage::archetype::{Archetype, ArchetypeId};
use crate::storage::component::{Component, ComponentId, Components};
use crate::storage::dirty::DirtyRows;
use crate::storage::entity::{Entity, Slot};
use crate::type_info::TypeInfo;
use crate::world::World;
use crate::world::change::{Mark, Mut, Writers};
use std::fmt;
use std::marker::PhantomData;
use std::ops::{Deref, Not};
use std::ptr::NonNull;

/// What a query yields for each entity: `&T`, `&mut T` or `Mut<T>` (both as a [`Mut<T>`]), `Entity`,
/// `Has<T>` (as a `bool`), an `Option` of these, or a tuple of them.
#[diagnostic::on_unimplemented(
    message = "a query cannot fetch `{Self}`",
    label = "not query data",
    note = "a query fetches `&T` or `&mut T` of a component, `Option` of those, `Has<T>`, `Entity`, or a tuple of them"
)]
pub trait QueryData: Sealed {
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
    type Fetch<'w>: Copy;

    #[doc(hidden)]
    fn register(_components: &mut Components) {}

    #[doc(hidden)]
    fn state(components: &Components) -> Self::State;

    /// A list that holds every match, and is no longer than `so_far`.
    #[doc(hidden)]
    #[inline]
    fn candidates<'w>(_: Self::State, _: &'w Components, so_far: &'w [ArchetypeId]) -> &'w [ArchetypeId] {
        so_far
    }

    /// `None` if the archetype lacks a required component.
    #[doc(hidden)]
    fn fetch<'w>(state: Self::State, table: Table<'w>) -> Option<Self::Fetch<'w>>;

    /// # Safety
    /// The state came from the archetype's world, the row is in use, and for `'w` nothing else
    /// writes what this reads, or touches what this writes, in that row.
    #[doc(hidden)]
    unsafe fn item<'w>(fetch: Self::Fetch<'w>, row: usize, writers: Writers) -> Self::Item<'w>;
}

/// Query data that writes nothing.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not read-only query data",
    label = "`query` only reads",
    note = "to write, call `query_mut` or `query_filtered_mut`"
)]
pub trait ReadOnlyQueryData: QueryData<ReadOnly = Self> {}

pub trait Sealed {}

/// One archetype, and who is asking.
#[derive(Clone, Copy)]
pub struct Table<'w> {
    pub(crate) world: &'w World,
    pub(crate) archetype: &'w Archetype,
    pub(crate) reader: ReaderId,
}

#[inline]
pub(super) fn shorter<'w>(a: &'w [ArchetypeId], b: &'w [ArchetypeId]) -> &'w [ArchetypeId] {
    if b.len() < a.len() { b } else { a }
}

/// The members that all data about one component shares.
macro_rules! component_state {
    ($T:ident) => {
        type State = ComponentId;

        fn register(components: &mut Components) {
            components.register::<$T>();
        }

        #[inline]
        fn state(components: &Components) -> ComponentId {
            components.id::<$T>()
        }
    };
    ($T:ident, required) => {
        component_state!($T);

        #[inline]
        fn candidates<'w>(id: ComponentId, components: &'w Components, so_far: &'w [ArchetypeId]) -> &'w [ArchetypeId] {
            shorter(so_far, components.archetypes(id))
        }
    };
}

impl<T: Component> Sealed for &T {}
impl<T: Component> ReadOnlyQueryData for &T {}
impl<T: Component> QueryData for &T {
    type Item<'w> = &'w T;
    type ReadOnly = Self;
    const TERM: Term = Term::Read(TypeInfo::component::<T>());
    type Fetch<'w> = NonNull<T>;
    component_state!(T, required);

    #[inline(always)]
    fn fetch(id: ComponentId, table: Table<'_>) -> Option<NonNull<T>> {
        table.archetype.values(id)
    }

    #[inline(always)]
    unsafe fn item<'w>(values: Self::Fetch<'w>, row: usize, _: Writers) -> &'w T {
        // SAFETY: the caller vouches for the column's type, the row and the absence of writers.
        unsafe { values.add(row).as_ref() }
    }
}

macro_rules! impl_written {
    ($($written:ty),*) => {$(
        impl<'a, T: Component> QueryData for $written {
            type Item<'w> = Mut<'w, T>;
            type ReadOnly = &'a T;
            const TERM: Term = Term::Write(TypeInfo::component::<T>());
            type Fetch<'w> = (NonNull<T>, &'w [DirtyRows], ReaderId);
            component_state!(T, required);

            #[inline(always)]
            fn fetch<'w>(id: ComponentId, table: Table<'w>) -> Option<Self::Fetch<'w>> {
                Some((table.archetype.values(id)?, table.archetype.change_readers(id), table.reader))
            }

            #[inline(always)]
            unsafe fn item<'w>((values, readers, writer): Self::Fetch<'w>, row: usize, writers: Writers) -> Mut<'w, T> {
                // SAFETY: the caller vouches for the column's type, the row and sole access to it.
                let value = unsafe { values.add(row).as_mut() };
                Mut::new(value, Mark::Row { readers, row: row as u32, writer, writers })
            }
        }
    )*};
}
impl<T: Component> Sealed for &mut T {}
impl<T: Component> Sealed for Mut<'_, T> {}
impl_written!(&'a mut T, Mut<'a, T>);

impl Sealed for Entity {}
impl ReadOnlyQueryData for Entity {}
impl QueryData for Entity {
    type Item<'w> = Self;
    type ReadOnly = Self;
    const TERM: Term = Term::Entity;
    type State = ();
    type Fetch<'w> = (&'w [u32], &'w [Slot]);

    #[inline]
    fn state(_: &Components) {}

    #[inline(always)]
    fn fetch<'w>((): (), table: Table<'w>) -> Option<Self::Fetch<'w>> {
        Some((table.archetype.indices(), &table.world.entities.slots))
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
impl<T: Component> ReadOnlyQueryData for Has<T> {}
impl<T: Component> QueryData for Has<T> {
    type Item<'w> = bool;
    type ReadOnly = Self;
    const TERM: Term = Term::Has(TypeInfo::component::<T>());
    type Fetch<'w> = bool;
    component_state!(T);

    #[inline(always)]
    fn fetch(id: ComponentId, table: Table<'_>) -> Option<bool> {
        Some(table.archetype.has(id))
    }

    #[inline(always)]
    unsafe fn item<'w>(has: Self::Fetch<'w>, _: usize, _: Writers) -> Self::Item<'w> {
        has
    }
}

impl<D: QueryData> Sealed for Option<D> {}
impl<D: ReadOnlyQueryData> ReadOnlyQueryData for Option<D> {}
impl<D: QueryData> QueryData for Option<D> {
    type Item<'w> = Option<D::Item<'w>>;
    type ReadOnly = Option<D::ReadOnly>;
    const TERM: Term = Term::Optional(&D::TERM);
    type State = D::State;
    type Fetch<'w> = Option<D::Fetch<'w>>;

    fn register(components: &mut Components) {
        D::register(components);
    }

    #[inline]
    fn state(components: &Components) -> D::State {
        D::state(components)
    }

    #[inline(always)]
    fn fetch<'w>(state: D::State, table: Table<'w>) -> Option<Self::Fetch<'w>> {
        Some(D::fetch(state, table))
    }

    #[inline(always)]
    unsafe fn item<'w>(fetch: Self::Fetch<'w>, row: usize, writers: Writers) -> Self::Item<'w> {
        // SAFETY: passed on to the caller.
        Some(unsafe { D::item(fetch?, row, writers) })
    }
}

macro_rules! impl_query_data {
    ($($D:ident $at:tt)*) => {
        impl<$($D: QueryData),*> Sealed for ($($D,)*) {}
        impl<$($D: ReadOnlyQueryData),*> ReadOnlyQueryData for ($($D,)*) {}
        impl<$($D: QueryData),*> QueryData for ($($D,)*) {
            type Item<'w> = ($($D::Item<'w>,)*);
            type ReadOnly = ($($D::ReadOnly,)*);
            const TERM: Term = Term::All(&[$($D::TERM),*]);
            type State = ($($D::State,)*);
            type Fetch<'w> = ($($D::Fetch<'w>,)*);

            fn register(components: &mut Components) {
                $($D::register(components);)*
            }

            #[inline]
            fn state(components: &Components) -> Self::State {
                ($($D::state(components),)*)
            }

            #[inline]
            fn candidates<'w>(state: Self::State, components: &'w Components, so_far: &'w [ArchetypeId]) -> &'w [ArchetypeId] {
                $(let so_far = $D::candidates(state.$at, components, so_far);)*
                so_far
            }

            #[inline(always)]
            fn fetch<'w>(state: Self::State, table: Table<'w>) -> Option<Self::Fetch<'w>> {
                Some(($($D::fetch(state.$at, table)?,)*))
            }

            #[inline(always)]
            unsafe fn item<'w>(fetch: Self::Fetch<'w>, row: usize, writers: Writers) -> Self::Item<'w> {
                // SAFETY: passed on to the caller, who also vouches that the parts do not alias.
                unsafe { ($($D::item(fetch.$at, row, writers),)*) }
            }
        }
    };
}
for_each_tuple!(impl_query_data);
