//! Filters: which entities a loop or a query visits.
//!
//! A filter first judges a whole archetype. If that does not settle it, it judges 64 rows at a time,
//! and gives hints that let a scan skip the chunks and words where nothing can match.

use super::data::shorter;
use super::table::{CandidateEntities, Members, TableRef};
use crate::rules::term::Term;
use crate::storage::component::{Component, Components, is_sparse};
use crate::storage::dirty::{Watch, set_bits};
use crate::storage::ids::{ArchetypeId, ComponentId};
use crate::storage::pairs::Relation;
use crate::storage::tables::WatchSeat;
use crate::type_info::TypeInfo;
use crate::world::World;
use crate::world::readers::{Reader, Unseen};
use std::marker::PhantomData;

/// How many rows of an archetype pass. `min` is "and", and `max` is "or".
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    None,
    PerRow,
    All,
}

/// [`With`], [`Without`], [`Added`], [`Changed`], [`SourceOf`], [`TargetOf`], [`Or`], [`Not`], or a
/// tuple of filters that must all hold.
///
/// # Safety
/// Only this crate implements it. Two borrows of one component are allowed if their filters exclude each other, so an
/// implementation has these duties:
/// - It passes no row that its term rules out, and its term names every change mark that it reads.
/// - Of the rows that it is asked about, it returns only some, and never others.
/// - It judges row by row only if it says that it may.
/// - A list of candidates that it returns is one that the world keeps, or the one that it was given.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a filter",
    label = "not a filter",
    note = "filters are `With<T>`, `Without<T>`, `Added<T>`, `Changed<T>`, `SourceOf<R>`, `TargetOf<R>`, `Or<(..)>` and `Not<F>`",
    note = "to fetch several components, put them in a tuple: `Query<(&A, &B)>`"
)]
pub unsafe trait QueryFilter: Sealed + 'static {
    #[doc(hidden)]
    const TERM: Term;
    /// Whether the verdict can be `PerRow`.
    #[doc(hidden)]
    const PER_ROW: bool;
    #[doc(hidden)]
    type State: Copy + Send + Sync + 'static;
    /// What it needs to judge the rows of one archetype.
    #[doc(hidden)]
    type RowTest<'w>: Copy + Send + Sync;

    /// Makes its components known to the world, and has the reader watch those whose changes it asks about.
    #[doc(hidden)]
    fn register(world: &mut World, reader: &mut Reader) -> Self::State;

    /// A list that holds every match, and is no longer than `so_far`.
    #[doc(hidden)]
    #[inline]
    fn candidate_archetypes<'w>(_: Self::State, _: &'w Components, so_far: &'w [ArchetypeId]) -> &'w [ArchetypeId] {
        so_far
    }

    /// A list that holds every entity that passes, and is no longer than `so_far`. Only a filter that works per row
    /// is asked.
    #[doc(hidden)]
    #[inline]
    fn candidate_entities<'w>(
        _: Self::State,
        _: &'w World,
        so_far: Option<CandidateEntities<'w>>,
    ) -> Option<CandidateEntities<'w>> {
        so_far
    }

    #[doc(hidden)]
    fn verdict(state: Self::State, table: TableRef<'_>) -> Verdict;

    #[doc(hidden)]
    fn rows<'w>(state: Self::State, table: TableRef<'w>) -> Self::RowTest<'w>;

    /// Those of the rows `among` that pass, in the 64 from `word * 64`. All of `among` are in use.
    #[doc(hidden)]
    fn word(rows: Self::RowTest<'_>, word: usize, among: u64) -> u64;

    /// The words of a chunk where a row may pass.
    #[doc(hidden)]
    #[inline]
    fn words_hint(_: Self::RowTest<'_>, _chunk: usize) -> u16 {
        u16::MAX
    }

    /// The chunks where a row may pass, in the 64 from `group * 64`.
    #[doc(hidden)]
    #[inline]
    fn chunks_hint(_: Self::RowTest<'_>, _group: usize) -> u64 {
        u64::MAX
    }
}

/// A filter without [`Added`] or [`Changed`], which mean "since this system last ran".
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot filter here",
    label = "needs a system's own rows or `Query`",
    note = "`Added` and `Changed` mean \"since this system last ran\", so they work only in a system's filter or its `Query`"
)]
pub trait UntrackedFilter: QueryFilter {
    /// The state for a query that has no system. An unknown component gets an id that nothing has.
    #[doc(hidden)]
    fn state(components: &Components) -> Self::State;
}

pub trait Sealed {}

/// Entities that have a `T`.
#[derive(Debug)]
pub struct With<T>(PhantomData<fn() -> T>);

/// Entities that have no `T`.
#[derive(Debug)]
pub struct Without<T>(PhantomData<fn() -> T>);

/// Entities that gained a `T` since this system last ran. On its first run, all that have one that
/// did not come from a save.
#[derive(Debug)]
pub struct Added<T>(PhantomData<fn() -> T>);

/// Entities whose `T` was added, or written by anything but this system, since it last ran.
#[derive(Debug)]
pub struct Changed<T>(PhantomData<fn() -> T>);

/// Entities that are the source of at least one pair of `R`.
#[derive(Debug)]
pub struct SourceOf<R>(PhantomData<fn() -> R>);

/// Entities that are the target of at least one pair of `R`.
#[derive(Debug)]
pub struct TargetOf<R>(PhantomData<fn() -> R>);

/// Entities that pass at least one of a tuple of filters.
#[derive(Debug)]
pub struct Or<T>(PhantomData<fn() -> T>);

/// Entities that do not pass `F`.
#[derive(Debug)]
pub struct Not<F>(PhantomData<fn() -> F>);

macro_rules! impl_presence {
    ($Filter:ident, $wanted:literal, $term:expr) => {
        impl<T: Component> Sealed for $Filter<T> {}
        impl<T: Component> UntrackedFilter for $Filter<T> {
            #[inline]
            fn state(components: &Components) -> ComponentId {
                components.id::<T>()
            }
        }

        // SAFETY: it passes a row exactly as its term says: by the columns of the archetype, or by the members of the
        // set.
        unsafe impl<T: Component> QueryFilter for $Filter<T> {
            const TERM: Term = $term;
            const PER_ROW: bool = is_sparse::<T>();
            type State = ComponentId;
            /// All ones if any row may pass.
            type RowTest<'w> = (u64, Members<'w>);

            #[inline(never)]
            fn register(world: &mut World, _: &mut Reader) -> ComponentId {
                world.register::<T>()
            }

            #[inline]
            fn candidate_archetypes<'w>(
                id: ComponentId,
                components: &'w Components,
                so_far: &'w [ArchetypeId],
            ) -> &'w [ArchetypeId] {
                if $wanted && !Self::PER_ROW { shorter(so_far, components.archetypes(id)) } else { so_far }
            }

            fn candidate_entities<'w>(
                id: ComponentId,
                world: &'w World,
                so_far: Option<CandidateEntities<'w>>,
            ) -> Option<CandidateEntities<'w>> {
                if $wanted { CandidateEntities::holders(world, id, so_far) } else { so_far }
            }

            #[inline]
            fn verdict(id: ComponentId, table: TableRef<'_>) -> Verdict {
                match table.has(id) == $wanted {
                    _ if Self::PER_ROW => Verdict::PerRow,
                    true => Verdict::All,
                    false => Verdict::None,
                }
            }

            #[inline]
            fn rows<'w>(id: ComponentId, table: TableRef<'w>) -> Self::RowTest<'w> {
                (if Self::verdict(id, table) == Verdict::None { 0 } else { u64::MAX }, Members::of::<T>(id, table))
            }

            #[inline]
            fn word((passes, members): Self::RowTest<'_>, word: usize, among: u64) -> u64 {
                if const { !Self::PER_ROW } {
                    return passes & among;
                }
                if $wanted { members.word(word, among) } else { among & !members.word(word, among) }
            }

            #[inline]
            fn words_hint((passes, _): Self::RowTest<'_>, _: usize) -> u16 {
                passes as u16
            }

            #[inline]
            fn chunks_hint((passes, _): Self::RowTest<'_>, _: usize) -> u64 {
                passes
            }
        }
    };
}
impl_presence!(With, true, Term::With(TypeInfo::component::<T>()));
impl_presence!(Without, false, Term::Not(&With::<T>::TERM));

fn watch(world: &mut World, reader: &mut Reader, component: ComponentId, watch: Watch) -> WatchSeat {
    world.watch(reader, component, watch);
    let is_it = |seat: &&WatchSeat| (seat.component, seat.watch) == (component, watch);
    *reader.watches().iter().find(is_it).expect("the reader has just been given it")
}

macro_rules! impl_watch {
    ($Filter:ident) => {
        impl<T: Component> Sealed for $Filter<T> {}
        // SAFETY: its term names the marks that it reads, and only a row with the component has a mark.
        unsafe impl<T: Component> QueryFilter for $Filter<T> {
            const TERM: Term = Term::Watch(TypeInfo::component::<T>());
            const PER_ROW: bool = true;
            type State = WatchSeat;
            /// The marks of a sparse component go by the rows of its set.
            type RowTest<'w> = (Unseen<'w>, Members<'w>);

            fn register(world: &mut World, reader: &mut Reader) -> WatchSeat {
                let id = world.register::<T>();
                watch(world, reader, id, Watch::$Filter)
            }

            fn candidate_entities<'w>(
                seat: WatchSeat,
                world: &'w World,
                so_far: Option<CandidateEntities<'w>>,
            ) -> Option<CandidateEntities<'w>> {
                CandidateEntities::holders(world, seat.component, so_far)
            }

            #[inline]
            fn verdict(seat: WatchSeat, table: TableRef<'_>) -> Verdict {
                if is_sparse::<T>() || table.has(seat.component) { Verdict::PerRow } else { Verdict::None }
            }

            #[inline]
            fn rows<'w>(seat: WatchSeat, table: TableRef<'w>) -> Self::RowTest<'w> {
                (table.world.unseen(seat, table.id), Members::of::<T>(seat.component, table))
            }

            #[inline]
            fn word((unseen, members): Self::RowTest<'_>, word: usize, among: u64) -> u64 {
                if const { !is_sparse::<T>() } {
                    return unseen.word(word, among);
                }
                let is_unseen = |at: &usize| {
                    members.row(word * 64 + at).is_some_and(|row| unseen.word(row / 64, 1 << (row % 64)) != 0)
                };
                set_bits(among).filter(is_unseen).fold(0, |bits, at| bits | 1 << at)
            }

            #[inline]
            fn words_hint((unseen, _): Self::RowTest<'_>, chunk: usize) -> u16 {
                if is_sparse::<T>() { u16::MAX } else { unseen.union(|marks| marks.words_hint(chunk).into()) as u16 }
            }

            #[inline]
            fn chunks_hint((unseen, _): Self::RowTest<'_>, group: usize) -> u64 {
                if is_sparse::<T>() { u64::MAX } else { unseen.union(|marks| marks.chunks_hint(group)) }
            }
        }
    };
}
impl_watch!(Added);
impl_watch!(Changed);

macro_rules! impl_related {
    ($Filter:ident, $direction:ident) => {
        impl<R: Relation> Sealed for $Filter<R> {}
        impl<R: Relation> UntrackedFilter for $Filter<R> {
            #[inline]
            fn state(_: &Components) {}
        }

        // SAFETY: its term names the relation, whose lists no run changes, and `Members` answers within `among`.
        unsafe impl<R: Relation> QueryFilter for $Filter<R> {
            const TERM: Term = Term::Related(TypeInfo::relation::<R>());
            const PER_ROW: bool = true;
            type State = ();
            type RowTest<'w> = Members<'w>;

            fn register(_: &mut World, _: &mut Reader) {}

            fn candidate_entities<'w>(
                (): (),
                world: &'w World,
                so_far: Option<CandidateEntities<'w>>,
            ) -> Option<CandidateEntities<'w>> {
                let owners = world.relations().get::<R>().map_or(&[][..], |pairs| pairs.$direction.owners());
                CandidateEntities::Entities(owners).or_shorter(so_far)
            }

            #[inline]
            fn verdict((): (), _: TableRef<'_>) -> Verdict {
                Verdict::PerRow
            }

            #[inline]
            fn rows<'w>((): (), table: TableRef<'w>) -> Self::RowTest<'w> {
                let pairs = table.world.relations().get::<R>();
                Members { slots: table.slots(), numbers: pairs.map_or(&[], |pairs| pairs.$direction.list_of()) }
            }

            #[inline]
            fn word(members: Self::RowTest<'_>, word: usize, among: u64) -> u64 {
                members.word(word, among)
            }
        }
    };
}
impl_related!(SourceOf, forward);
impl_related!(TargetOf, reverse);

impl<F: QueryFilter> Sealed for Not<F> {}
impl<F: UntrackedFilter> UntrackedFilter for Not<F> {
    #[inline]
    fn state(components: &Components) -> F::State {
        F::state(components)
    }
}

// SAFETY: it passes exactly the rows among those asked about that `F` does not, as its term says.
unsafe impl<F: QueryFilter> QueryFilter for Not<F> {
    const TERM: Term = Term::Not(&F::TERM);
    const PER_ROW: bool = F::PER_ROW;
    type State = F::State;
    type RowTest<'w> = F::RowTest<'w>;

    fn register(world: &mut World, reader: &mut Reader) -> F::State {
        F::register(world, reader)
    }

    #[inline]
    fn verdict(state: F::State, table: TableRef<'_>) -> Verdict {
        match F::verdict(state, table) {
            Verdict::None => Verdict::All,
            Verdict::PerRow => Verdict::PerRow,
            Verdict::All => Verdict::None,
        }
    }

    #[inline]
    fn rows<'w>(state: F::State, table: TableRef<'w>) -> F::RowTest<'w> {
        F::rows(state, table)
    }

    #[inline]
    fn word(rows: F::RowTest<'_>, word: usize, among: u64) -> u64 {
        among & !F::word(rows, word, among)
    }
}

/// The members that "and" and "or" share.
macro_rules! combine_filters {
    ($($F:ident $at:tt)*) => {
        const PER_ROW: bool = false $(|| $F::PER_ROW)*;
        type State = ($($F::State,)*);
        type RowTest<'w> = ($($F::RowTest<'w>,)*);

        fn register(world: &mut World, reader: &mut Reader) -> Self::State {
            ($($F::register(world, reader),)*)
        }

        #[inline]
        fn rows<'w>(state: Self::State, table: TableRef<'w>) -> Self::RowTest<'w> {
            ($($F::rows(state.$at, table),)*)
        }
    };
}

macro_rules! impl_filter_tuple {
    ($($F:ident $at:tt)*) => {
        impl<$($F: QueryFilter),*> Sealed for ($($F,)*) {}
        impl<$($F: UntrackedFilter),*> UntrackedFilter for ($($F,)*) {
            #[inline]
            fn state(components: &Components) -> Self::State {
                ($($F::state(components),)*)
            }
        }

        // SAFETY: it passes the rows that all its parts pass, as its term says.
        unsafe impl<$($F: QueryFilter),*> QueryFilter for ($($F,)*) {
            const TERM: Term = Term::All(&[$($F::TERM),*]);
            combine_filters!($($F $at)*);

            #[inline]
            fn candidate_archetypes<'w>(state: Self::State, components: &'w Components, so_far: &'w [ArchetypeId]) -> &'w [ArchetypeId] {
                $(let so_far = $F::candidate_archetypes(state.$at, components, so_far);)*
                so_far
            }

            fn candidate_entities<'w>(state: Self::State, world: &'w World, so_far: Option<CandidateEntities<'w>>) -> Option<CandidateEntities<'w>> {
                $(let so_far = if const { $F::PER_ROW } { $F::candidate_entities(state.$at, world, so_far) } else { so_far };)*
                so_far
            }

            #[inline]
            fn verdict(state: Self::State, table: TableRef<'_>) -> Verdict {
                Verdict::All $(.min($F::verdict(state.$at, table)))*
            }

            #[inline]
            fn word(rows: Self::RowTest<'_>, word: usize, among: u64) -> u64 {
                $(let among = $F::word(rows.$at, word, among);)*
                among
            }

            #[inline]
            fn words_hint(rows: Self::RowTest<'_>, chunk: usize) -> u16 {
                u16::MAX $(& $F::words_hint(rows.$at, chunk))*
            }

            #[inline]
            fn chunks_hint(rows: Self::RowTest<'_>, group: usize) -> u64 {
                u64::MAX $(& $F::chunks_hint(rows.$at, group))*
            }
        }

        impl<$($F: QueryFilter),*> Sealed for Or<($($F,)*)> {}
        impl<$($F: UntrackedFilter),*> UntrackedFilter for Or<($($F,)*)> {
            #[inline]
            fn state(components: &Components) -> Self::State {
                ($($F::state(components),)*)
            }
        }

        // SAFETY: it passes the rows that any of its parts passes, as its term says.
        unsafe impl<$($F: QueryFilter),*> QueryFilter for Or<($($F,)*)> {
            const TERM: Term = Term::Any(&[$($F::TERM),*]);
            combine_filters!($($F $at)*);

            #[inline]
            fn verdict(state: Self::State, table: TableRef<'_>) -> Verdict {
                Verdict::None $(.max($F::verdict(state.$at, table)))*
            }

            #[inline]
            fn word(rows: Self::RowTest<'_>, word: usize, among: u64) -> u64 {
                0 $(| $F::word(rows.$at, word, among))*
            }

            #[inline]
            fn words_hint(rows: Self::RowTest<'_>, chunk: usize) -> u16 {
                0 $(| $F::words_hint(rows.$at, chunk))*
            }

            #[inline]
            fn chunks_hint(rows: Self::RowTest<'_>, group: usize) -> u64 {
                0 $(| $F::chunks_hint(rows.$at, group))*
            }
        }
    };
}
for_each_tuple!(impl_filter_tuple);
