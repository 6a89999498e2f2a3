//! `Nearby`: asking for the entities around any place.

use super::lend::{from_base, lend};
use super::queries::QueryState;
use crate::cold_drop::ColdDrop;
use crate::near::grid::{Means, NANOS_PER_POINT};
use crate::near::groups::Groups;
use crate::near::index::{Answer, Index, NO_GROUP, Question};
use crate::near::kept::Kept;
use crate::near::keyed::{Indexes, Scope};
use crate::near::points::{Place, Points};
use crate::near::{Point, place_of};
use crate::param::hoist::ByValue;
use crate::param::sample::{Runs, Usage};
use crate::param::site::{Call, Site};
use crate::param::state::{Chore, Obstacle, Setup, Start, State};
use crate::param::steps::{Param, Sealed, holds_base, no_context, same_for_all_lanes};
use crate::pool::{Pool, Trial};
use crate::query::Query;
use crate::query::data::{QueryData, ReadOnlyQueryData};
use crate::query::filter::QueryFilter;
use crate::rules::term::Term;
use crate::simd::Simd;
use crate::storage::component::Component;
use crate::storage::entity::{Entities, Entity};
use crate::world::access::for_this_run;
use std::fmt;
use std::hash::Hash;
use std::marker::PhantomData;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

/// Finds the entities that have a `P` and pass `F` around any place, the asking entity included. They are as the run
/// began, so the system may write `P`. A negative or NaN radius finds nothing, and fails the tick.
///
/// For all pairs within one radius, [`Near`](crate::Near) is faster.
///
/// ```
/// # use ecs::prelude::*;
/// # #[derive(Component, Clone, Copy)] struct Position([f32; 2]);
/// # impl Point for Position { type Coords = [f32; 2]; fn coords(&self) -> [f32; 2] { self.0 } }
/// # #[derive(Component)] struct Turret { target: Option<Entity> }
/// # #[derive(Component)] struct Enemy;
/// #[system]
/// fn aim(at: &Position, turret: &mut Turret, enemies: Nearby<Position, With<Enemy>>) {
///     turret.target = enemies.nearest(at.coords(), 50.0).map(|(entity, _)| entity);
/// }
/// ```
///
/// With a component `K` as its key, it finds only entities that have one, and can [choose by its value](Self::with_key).
pub struct Nearby<'w, P: Point, F = (), K = ()> {
    searches: &'w Searches,
    /// By position in the searches' list.
    points: &'w [P],
    /// The group of each key.
    groups: Option<&'w Groups<K>>,
    scope: Scope,
    entities: &'w Entities,
    filter: PhantomData<fn() -> F>,
}

impl<'w, P: Point, F, K> Nearby<'w, P, F, K> {
    /// Those whose squared distance, in `f32`, is at most `radius * radius`. Their order depends only on the world.
    #[inline]
    pub fn within(
        &self,
        coords: P::Coords,
        radius: f32,
    ) -> impl Iterator<Item = (Entity, P)> + Clone + use<'w, P, F, K> {
        let (nearby, (index, question)) = (*self, self.searches.prepare(self.scope, place_of(coords), radius));
        index.within(question).map(move |answer| nearby.found(answer))
    }

    /// The nearest of those. A tie goes to the lowest id.
    #[inline]
    pub fn nearest(&self, coords: P::Coords, radius: f32) -> Option<(Entity, P)> {
        let (index, question) = self.searches.prepare(self.scope, place_of(coords), radius);
        index.nearest(question).map(|answer| self.found(answer))
    }

    /// The nearest of those that `accept` agrees to. It is asked only of some, but of all in reach if it agrees to none. To
    /// choose by a component's value, a [key](Self::with_key) is much quicker.
    #[inline]
    pub fn nearest_where(
        &self,
        coords: P::Coords,
        radius: f32,
        mut accept: impl FnMut(Entity, P) -> bool,
    ) -> Option<(Entity, P)> {
        let (index, question) = self.searches.prepare(self.scope, place_of(coords), radius);
        let nearest = index.nearest_where(
            question,
            #[inline(always)]
            |answer| {
                let (entity, point) = self.found(answer);
                accept(entity, point)
            },
        );
        nearest.map(|answer| self.found(answer))
    }

    #[inline(always)]
    fn found(&self, answer: Answer) -> (Entity, P) {
        // With no check of the position, the load goes away where the point is not used.
        (self.entities.at(answer.name), *self.points.get(answer.position as usize).unwrap_or(&self.points[0]))
    }
}

impl<'w, P: Point, F, K: Component + Copy + Eq + Hash> Nearby<'w, P, F, K> {
    /// Those with this key. Searching them costs about as much as if the others were not there.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # #[derive(Component, Clone, Copy)] struct Position([f32; 2]);
    /// # impl Point for Position { type Coords = [f32; 2]; fn coords(&self) -> [f32; 2] { self.0 } }
    /// # #[derive(Component)] struct Medic { patient: Option<Entity> }
    /// # #[derive(Component)] struct Wounded;
    /// #[derive(Component, Clone, Copy, PartialEq, Eq, Hash)]
    /// struct Team(u8);
    ///
    /// #[system(scalar)]
    /// fn triage(at: &Position, team: &Team, medic: &mut Medic, wounded: Nearby<Position, With<Wounded>, Team>) {
    ///     medic.patient = wounded.with_key(team).nearest(at.coords(), 20.0).map(|(entity, _)| entity);
    /// }
    /// ```
    #[inline]
    pub fn with_key(&self, key: &K) -> Nearby<'w, P, F> {
        self.narrowed(Scope::Only(self.group(key)))
    }

    /// Those with any other key.
    #[inline]
    pub fn without_key(&self, key: &K) -> Nearby<'w, P, F> {
        self.narrowed(Scope::Except(self.group(key)))
    }

    #[inline]
    fn group(&self, key: &K) -> u32 {
        self.groups.map_or(NO_GROUP, |groups| groups.get(key))
    }

    #[inline]
    fn narrowed(&self, scope: Scope) -> Nearby<'w, P, F> {
        let Self { searches, points, entities, filter, .. } = *self;
        Nearby { searches, points, groups: None, scope, entities, filter }
    }
}

impl<P: Point, F, K> Clone for Nearby<'_, P, F, K> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<P: Point, F, K> Copy for Nearby<'_, P, F, K> {}

impl<P: Point, F, K> fmt::Debug for Nearby<'_, P, F, K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Nearby").field("entities", &self.points.len()).finish_non_exhaustive()
    }
}

/// What a [`Nearby`] can have as its key: a `Copy + Eq + Hash` component, or `()` for none.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be the key of a `Nearby`",
    label = "not a `Copy + Eq + Hash` component",
    note = "write `#[derive(Component, Clone, Copy, PartialEq, Eq, Hash)]` on `{Self}`"
)]
pub trait NearbyKey: sealed::Key {}

mod sealed {
    use super::{Hash, QueryData, ReadOnlyQueryData};

    pub trait Key: Copy + Eq + Hash + Send + Sync + 'static {
        const IS_KEY: bool;
        type Data: ReadOnlyQueryData + 'static;
        fn read(item: <Self::Data as QueryData>::Item<'_>) -> Self;
    }
}

impl NearbyKey for () {}

impl sealed::Key for () {
    const IS_KEY: bool = false;
    type Data = ();

    #[inline(always)]
    fn read((): ()) {}
}

#[diagnostic::do_not_recommend]
impl<K: Component + Copy + Eq + Hash> NearbyKey for K {}

impl<K: Component + Copy + Eq + Hash> sealed::Key for K {
    const IS_KEY: bool = true;
    type Data = &'static K;

    #[inline(always)]
    fn read(item: <&K as QueryData>::Item<'_>) -> K {
        *item
    }
}

/// All of a `Nearby`'s state that does not depend on the user's types.
#[derive(Default)]
struct Searches {
    runs: Runs,
    new_points: Points,
    kept: Kept<Indexes>,
    /// The greatest bits of any refused radius, which do not depend on threads, or 0.
    refused: AtomicU32,
    usage: Usage,
    trial: Trial,
}

impl Searches {
    #[inline(never)]
    fn new() -> ColdDrop<Box<Self>> {
        ColdDrop::default()
    }

    #[inline(always)]
    fn prepare(&self, scope: Scope, place: Place, radius: f32) -> (&Index, Question) {
        if radius < 0.0 || radius.is_nan() {
            self.refused.fetch_max(radius.to_bits(), Relaxed);
        }
        let (index, skipped) = self.kept.get().value.index(&self.kept.get().points, scope);
        (index, Question::new(place, radius, skipped))
    }

    /// Follows the listing of the rows. `sample` copies them into the new points.
    #[inline(never)]
    fn update(&mut self, start: &Start<'_>, simd: Simd, sample: &mut dyn FnMut(&Runs, &mut Points, Option<&Pool>)) {
        let Self { runs, new_points, kept, refused, usage, trial } = self;
        *refused.get_mut() = 0;
        usage.note(runs.len());
        start.pool.try_sharing(trial, runs.len() as f64 * NANOS_PER_POINT, &mut |pool| {
            sample(runs, new_points, pool);
            kept.update(&start.world.shelf, new_points, 0, |indexes, points, _| {
                indexes.renew(points, Means { simd, pool });
                true
            });
        });
    }

    /// Says whether it has given back its memory.
    #[inline(never)]
    fn attend(&mut self, chore: &mut Chore<'_>) -> bool {
        match (chore, *self.refused.get_mut()) {
            (Chore::ReportRefusedRadius(radius @ None), bits @ 1..) => **radius = Some(f32::from_bits(bits)),
            (Chore::Trim, _) if self.usage.is_wasteful() => {
                *self = Self::default();
                return true;
            }
            _ => {}
        }
        false
    }
}

pub struct NearbyState<P: Point, F: QueryFilter, K: NearbyKey> {
    query: QueryState<(&'static P, K::Data), F, false>,
    searches: ColdDrop<Box<Searches>>,
    points: Vec<P>,
    keys: Vec<K>,
    groups: Groups<K>,
    simd: Simd,
}

impl<P: Point, F: QueryFilter, K: NearbyKey> NearbyState<P, F, K> {
    fn new(setup: &mut Setup<'_>) -> Self {
        let (points, keys, groups) = Default::default();
        Self { query: QueryState::new(setup), searches: Searches::new(), points, keys, groups, simd: setup.simd }
    }
}

/// Copies the points and the keys of the listed rows, and finds or builds their indexes. It does not depend on the filter, so
/// systems share its code.
///
/// # Safety
/// The duties are those of [`Runs::sample`].
#[inline(never)]
unsafe fn update<P: Point, K: NearbyKey>(
    (start, simd): (&Start<'_>, Simd),
    data: <(&P, K::Data) as QueryData>::State,
    searches: &mut Searches,
    (points, keys, groups): (&mut Vec<P>, &mut Vec<K>, &mut Groups<K>),
) {
    searches.update(start, simd, &mut |runs, new_points, pool| {
        // SAFETY: the caller has the same duties.
        unsafe {
            runs.sample::<(&P, K::Data), _, _, _>(
                (start.world, data, pool),
                new_points,
                (points, keys),
                |(point, key)| (point.coords(), *point, K::read(key)),
            );
        }
        if const { K::IS_KEY } {
            groups.number(keys, &mut new_points.groups);
        }
    });
}

impl<P: Point, F: QueryFilter, K: NearbyKey> State for NearbyState<P, F, K> {
    const HAS_CHORES: bool = true;

    #[inline(never)]
    fn begin(&mut self, start: &mut Start<'_>) -> Result<(), Obstacle> {
        let Self { query, searches, points, keys, groups, simd } = self;
        query.refresh(start);
        query.list_rows(start.world, &mut searches.runs);
        // SAFETY: the rows are the query's matches in this world, which nothing else has meanwhile.
        unsafe { update((start, *simd), query.data(), searches, (points, keys, groups)) };
        Ok(())
    }

    #[inline]
    fn attend(&mut self, chore: &mut Chore<'_>) {
        if self.searches.attend(chore) {
            (self.points, self.keys, self.groups) = Default::default();
        }
    }
}

lend! {
    // SAFETY: it declares the read that `begin` makes. A call reads only the copy, and the ids of entities, which no run changes.
    unsafe impl [P: Point, F: QueryFilter, K: NearbyKey] Nearby<'static, P, F, K> => Nearby<'a, P, F, K>,
        Term::Sampled(&Query::<(&P, K::Data), F>::TERM);
    init |setup| -> NearbyState<P, F, K> { NearbyState::new(setup) }
    open |state, _, world| -> ByValue<Self> {
        // SAFETY: the state outlives the site.
        let NearbyState { searches, points, groups, .. } = unsafe { for_this_run(state) };
        let entities = world.entity_slots();
        ByValue(Nearby { searches, points, groups: Some(groups), scope: Scope::All, entities, filter: PhantomData })
    }
    from_base!(|ByValue(nearby)| nearby);
}
