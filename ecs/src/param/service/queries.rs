//! `Single`, and what a system keeps for it and for a `Query`.

use super::lend::lend;
use crate::param::hoist::Shared;
use crate::param::optional::Optional;
use crate::param::sample::Runs;
use crate::param::site::{Call, Site};
use crate::param::state::{Obstacle, Setup, Start, State};
use crate::param::steps::{Param, Sealed, same_for_all_lanes};
use crate::query::Query;
use crate::query::data::{QueryData, ReadOnlyQueryData};
use crate::query::filter::QueryFilter;
use crate::query::iter::{Count, Matches, Only, QueryIter};
use crate::query::lookup::{ColumnTable, KnownColumns};
use crate::query::matcher::{Found, Matcher, States};
use crate::query::table::TableRef;
use crate::rules::term::{Term, Trait};
use crate::storage::entity::Location;
use crate::world::World;
use crate::world::access::for_this_run;
use std::any::type_name;
use std::fmt;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};
use std::ptr::NonNull;

/// The one entity that has the data `D` and passes the filter `F`, found once per run. It derefs to the item.
///
/// With no match the system is skipped: its events and removals are discarded, and changes wait. In
/// `Startup`, `on_enter` and `on_exit`, which have no later turn, it fails the tick. In a condition, it means false.
/// In an `Option` the system runs anyway. Several matches fail the tick.
///
/// ```
/// # use ecs::prelude::*;
/// # #[derive(Component)] struct Position(f32);
/// # #[derive(Component)] struct Hero;
/// #[system(Without<Hero>)]
/// fn chase(at: &mut Position, hero: Single<&Position, With<Hero>>) {
///     at.0 += (hero.0 - at.0) * 0.1;
/// }
/// ```
pub struct Single<'w, D: QueryData, F: QueryFilter = ()> {
    item: D::Item<'w>,
    filter: PhantomData<fn() -> F>,
}

impl<'w, D: QueryData, F: QueryFilter> Single<'w, D, F> {
    /// The item, as a query would give it.
    #[inline(always)]
    pub fn into_inner(self) -> D::Item<'w> {
        self.item
    }
}

impl<'w, D: QueryData, F: QueryFilter> Deref for Single<'w, D, F> {
    type Target = D::Item<'w>;

    #[inline(always)]
    fn deref(&self) -> &Self::Target {
        &self.item
    }
}

impl<D: QueryData, F: QueryFilter> DerefMut for Single<'_, D, F> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.item
    }
}

impl<'w, D: QueryData<Item<'w>: fmt::Debug>, F: QueryFilter> fmt::Debug for Single<'w, D, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.item.fmt(f)
    }
}

/// The state of a `Single` if `SINGLE`, and else of a `Query`.
pub struct QueryState<D: QueryData, F: QueryFilter, const SINGLE: bool> {
    states: States<D, F>,
    matcher: Matcher,
    /// Kept up to date if [`FINDS_ONLY`](Self::FINDS_ONLY).
    only: Result<Location, Count>,
    /// Filled if [`KNOWS_COLUMNS`](Self::KNOWS_COLUMNS).
    columns: ColumnTable<D::ReadOnly>,
}

impl<D: QueryData, F: QueryFilter, const SINGLE: bool> QueryState<D, F, SINGLE> {
    /// A `Query` does it for `single`, where that is quick and a copy of the match cannot go stale.
    const FINDS_ONLY: bool = SINGLE || !(F::PER_ROW || D::PICKS_ROWS || D::TERM.has(Trait::Write));

    /// The archetype must settle the filter. The marks that a `Ref` reads may move when another system begins.
    const KNOWS_COLUMNS: bool = !(SINGLE || F::PER_ROW || D::TERM.has(Trait::ChangeFilter));

    #[inline(never)]
    pub(crate) fn new(setup: &mut Setup<'_>) -> Self {
        let (states, matcher) =
            (States::new(setup.world, setup.reader), Matcher::new(Vec::new(), &F::TERM, D::PICKS_ROWS));
        Self { states, matcher, only: Err(Count::None), columns: ColumnTable::new() }
    }

    /// Searches again if the matches may have changed, and says whether it did.
    #[inline]
    pub(crate) fn refresh(&mut self, start: &Start<'_>) -> bool {
        let is_stale = self.matcher.is_stale(start.world);
        if is_stale {
            // SAFETY: this matcher is used with no other criteria.
            unsafe { self.matcher.search(start.world, start.reader, &self.states, None) };
        }
        is_stale
    }

    pub(crate) fn data(&self) -> D::State {
        self.states.data
    }

    /// Lists the rows of the matches that `refresh` found.
    #[inline]
    pub(crate) fn list_rows(&self, world: &World, runs: &mut Runs)
    where
        D: ReadOnlyQueryData,
    {
        runs.clear();
        self.read(world).list_rows(|archetype, rows| runs.push(archetype, rows));
    }

    /// The matches that `refresh` found.
    #[inline]
    pub(crate) fn read<'w>(&'w self, world: &'w World) -> QueryIter<'w, D, F>
    where
        D: ReadOnlyQueryData,
    {
        // SAFETY: this matcher has searched with these states.
        unsafe { Matches::found(world, &self.states, &self.matcher) }.iter()
    }
}

impl<D: QueryData + 'static, F: QueryFilter, const SINGLE: bool> State for QueryState<D, F, SINGLE> {
    #[inline]
    fn begin(&mut self, start: &mut Start<'_>) -> Result<(), Obstacle> {
        if self.refresh(start) && const { Self::FINDS_ONLY } {
            self.only = self.states.only(start.world, self.matcher.found());
        }
        if const { Self::KNOWS_COLUMNS } {
            self.columns.fill(start.world, self.states.data, self.matcher.found().archetypes);
        }
        if const { !SINGLE } {
            return Ok(());
        }
        match self.only {
            Ok(_) => Ok(()),
            Err(Count::None) => Err(Obstacle::NoMatch(type_name::<Single<'_, D, F>>())),
            Err(Count::Many) => Err(Obstacle::ManyMatches(type_name::<Single<'_, D, F>>())),
        }
    }
}

/// # Safety
/// The caller has the duties of [`QueryData::pin`]. The row is one that the states match.
#[inline(always)]
unsafe fn pin<D: QueryData>(data: D::State, site: &Site<'_>, at: Location) -> D::Pinned {
    // SAFETY: no system with a query has `&mut World`, and the caller gives a matching row and the access to it.
    unsafe {
        let table = TableRef { world: site.thread.world.get(), id: at.archetype };
        D::pin(D::fetch(data, table).expect("the row matches"), at.row as usize)
    }
}

/// What the calls of a span share of a query.
pub struct QueryContext<D: QueryData, F: QueryFilter> {
    states: States<D, F>,
    found: Found<'static>,
    only: Only<D>,
    known: KnownColumns<'static, D::ReadOnly>,
}

lend! {
    // SAFETY: it declares the terms of its data and filter, and one that writes makes a loop serial.
    unsafe impl [D: QueryData + 'static, F: QueryFilter] Query<'static, D, F> => Query<'a, D, F>,
        Term::Query { data: &D::TERM, filter: &F::TERM };
    init |setup| -> QueryState<D, F, false> { QueryState::new(setup) }
    open |_, _, world| -> Shared<World> { Shared(NonNull::from(world)) }
    type Context = QueryContext<D, F>;
    type Held = (NonNull<World>, NonNull<QueryContext<D, F>>);

    #[inline(always)]
    unsafe fn context(state: &Self::State, site: &Site<'_>) -> Self::Context {
        let States { data, filter, world } = state.states;
        let only = if Self::State::FINDS_ONLY { state.only } else { Err(Count::None) };
        // SAFETY: `begin` found the row, which nothing writes, and the columns, which no run moves. A context does not
        // outlive the state.
        unsafe {
            let only = only.map(|at| pin::<D::ReadOnly>(data, site, at));
            let (found, known) = (for_this_run(state).matcher.found(), state.columns.lend());
            QueryContext { states: States { data, filter, world }, found, only, known }
        }
    }

    #[inline(always)]
    unsafe fn hold(world: Self::Base, context: &mut Self::Context, _: Call) -> Self::Held {
        (world.0, NonNull::from(&*context))
    }

    #[inline(always)]
    unsafe fn item((world, context): &mut Self::Held, _: Call) -> Self::Item<'_> {
        // SAFETY: the context outlives the call. The access rules found no alias within the system and keep
        // conflicting systems away, and a loop whose query writes is serial.
        unsafe {
            let QueryContext { states, found, only, known } = context.as_ref();
            let known = if Self::State::KNOWS_COLUMNS { *known } else { KnownColumns::NONE };
            Query::new(Matches::new(world.as_ref(), states, *found, Self::State::FINDS_ONLY.then_some(only), known))
        }
    }
}

lend! {
    // SAFETY: it declares what a `Query` does, and lends one of its matches.
    unsafe impl [D: QueryData + 'static, F: QueryFilter] Single<'static, D, F> => Single<'a, D, F>, Query::<D, F>::TERM;
    init |setup| -> QueryState<D, F, true> { QueryState::new(setup) }
    open |_, _| -> () {}
    type Context = D::Pinned;
    type Held = NonNull<D::Pinned>;

    #[inline(always)]
    unsafe fn context(state: &Self::State, site: &Site<'_>) -> D::Pinned {
        // SAFETY: `begin` found the row, and the access is that of a query.
        unsafe { pin::<D>(state.states.data, site, state.only.ok().expect("`begin` found one match")) }
    }

    #[inline(always)]
    unsafe fn hold((): (), pinned: &mut D::Pinned, _: Call) -> Self::Held {
        NonNull::from(&*pinned)
    }

    #[inline(always)]
    unsafe fn item(pinned: &mut Self::Held, _: Call) -> Self::Item<'_> {
        // SAFETY: the context outlives the call, and a loop whose query writes is serial.
        Single { item: unsafe { D::pinned(pinned.as_ref()) }, filter: PhantomData }
    }
}

// SAFETY: `begin` has looked for the one match, which no run moves.
unsafe impl<D: QueryData + 'static, F: QueryFilter> Optional for Single<'static, D, F> {
    #[inline(always)]
    fn is_present(state: &Self::State, _: &Site<'_>) -> bool {
        state.only.is_ok()
    }
}
