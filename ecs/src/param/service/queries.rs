//! `Single`, and what a system keeps for it and for a `Query`.

use crate::param::state::{Obstacle, Setup, Start, State};
use crate::query::data::{QueryData, ReadOnlyQueryData};
use crate::query::filter::QueryFilter;
use crate::query::iter::{Count, Matches, QueryIter};
use crate::query::matcher::{Matcher, States};
use crate::rules::term::Trait;
use crate::storage::entity::Location;
use crate::world::World;
use std::any::type_name;
use std::fmt;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

/// The one entity that has the data `D` and passes the filter `F`, found once per run. It derefs to the item.
///
/// With no match the system is skipped: its events and removals are discarded, and changes wait. In
/// `Startup`, `on_enter` and `on_exit`, which have no later turn, it fails the tick. In a condition, it means false.
/// In an `Option` the system runs anyway. Several matches fail the tick.
///
/// ```
/// # use ecs::{Single, prelude::*};
/// # #[derive(Component)] struct Position(f32);
/// # #[derive(Component)] struct Hero;
/// #[system(Without<Hero>)]
/// fn chase(at: &mut Position, hero: Single<&Position, With<Hero>>) {
///     at.0 += (hero.0 - at.0) * 0.1;
/// }
/// ```
pub struct Single<'w, D: QueryData, F: QueryFilter = ()> {
    pub(super) item: D::Item<'w>,
    pub(super) filter: PhantomData<fn() -> F>,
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
    pub(super) states: States<D, F>,
    pub(super) matcher: Matcher,
    /// Kept up to date if [`FINDS_ONLY`](Self::FINDS_ONLY).
    pub(super) only: Result<Location, Count>,
}

impl<D: QueryData, F: QueryFilter, const SINGLE: bool> QueryState<D, F, SINGLE> {
    /// A `Query` does it for `single`, where that is quick and a copy of the match cannot go stale.
    pub(super) const FINDS_ONLY: bool = SINGLE || !(F::PER_ROW || D::PICKS_ROWS || D::TERM.has(Trait::Write));

    pub(crate) fn new(setup: &mut Setup<'_>) -> Self {
        let (states, matcher) =
            (States::new(setup.world, setup.reader), Matcher::new(Vec::new(), &F::TERM, D::PICKS_ROWS));
        Self { states, matcher, only: Err(Count::None) }
    }

    /// Searches again if the matches may have changed, and says whether it did.
    #[inline]
    pub(crate) fn refresh(&mut self, start: &Start<'_>) -> bool {
        let is_stale = self.matcher.is_stale(start.world);
        if is_stale {
            self.matcher.search(start.world, start.reader, &self.states, None);
        }
        is_stale
    }

    /// The matches that `refresh` found.
    #[inline]
    pub(crate) fn read<'w>(&'w self, world: &'w World) -> QueryIter<'w, D, F>
    where
        D: ReadOnlyQueryData,
    {
        Matches::found(world, &self.states, &self.matcher).iter()
    }
}

impl<D: QueryData + 'static, F: QueryFilter, const SINGLE: bool> State for QueryState<D, F, SINGLE> {
    #[inline]
    fn begin(&mut self, start: &mut Start<'_>) -> Result<(), Obstacle> {
        if self.refresh(start) && const { Self::FINDS_ONLY } {
            self.only = self.states.only(start.world, self.matcher.found());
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
