//! `Nearby`: asking for the entities around any place.

use super::lend::{from_base, lend};
use super::queries::QueryState;
use crate::near::Point;
use crate::near::tree::NearIndex;
use crate::param::hoist::Shared;
use crate::param::site::{Call, Site};
use crate::param::state::{Chore, Obstacle, Setup, Start, State};
use crate::param::steps::{Param, Sealed, holds_base, no_context, same_for_all_lanes};
use crate::query::Query;
use crate::query::filter::QueryFilter;
use crate::rules::term::Term;
use crate::storage::entity::Entity;
use crate::storage::trim::Peak;
use std::fmt;
use std::marker::PhantomData;
use std::ptr::NonNull;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Mutex, OnceLock, PoisonError};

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
pub struct Nearby<'w, P: Point, F = ()> {
    sample: &'w Sample<P>,
    filter: PhantomData<fn() -> F>,
}

impl<'w, P: Point, F> Nearby<'w, P, F> {
    /// Those whose squared distance, in `f32`, is at most `radius * radius`. Their order depends only on the world.
    #[inline]
    pub fn within(&self, coords: P::Coords, radius: f32) -> impl Iterator<Item = (Entity, P)> + Clone + use<'w, P, F> {
        let sample = self.sample;
        sample.index(radius).within(coords, radius).map(|position| sample.entities[position])
    }

    /// The nearest of those. A tie goes to the lowest id.
    #[inline]
    pub fn nearest(&self, coords: P::Coords, radius: f32) -> Option<(Entity, P)> {
        self.sample.index(radius).nearest(coords, radius).map(|position| self.sample.entities[position])
    }

    /// The nearest of those that `accept` agrees to. It is asked only of some.
    #[inline]
    pub fn nearest_where(
        &self,
        coords: P::Coords,
        radius: f32,
        mut accept: impl FnMut(Entity, P) -> bool,
    ) -> Option<(Entity, P)> {
        let entities = &self.sample.entities;
        let accept = |position: usize| accept(entities[position].0, entities[position].1);
        self.sample.index(radius).nearest_where(coords, radius, accept).map(|position| entities[position])
    }
}

impl<P: Point, F> Clone for Nearby<'_, P, F> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<P: Point, F> Copy for Nearby<'_, P, F> {}

impl<P: Point, F> fmt::Debug for Nearby<'_, P, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Nearby").field("entities", &self.sample.entities.len()).finish_non_exhaustive()
    }
}

/// The entities as a run began.
pub struct Sample<P: Point> {
    entities: Vec<(Entity, P)>,
    /// The first question builds it, in the memory of the last one.
    index: OnceLock<NearIndex<P::Coords>>,
    spare: Mutex<NearIndex<P::Coords>>,
    /// The greatest bits of any refused radius, which do not depend on threads, or 0.
    refused: AtomicU32,
    peak: Peak,
}

// None of this depends on the filter, so it is compiled once for each type of point.
impl<P: Point> Sample<P> {
    #[inline(never)]
    fn new() -> Self {
        let (index, spare) = (OnceLock::new(), Mutex::new(NearIndex::new()));
        Self { entities: Vec::new(), index, spare, refused: AtomicU32::new(0), peak: Peak::default() }
    }

    #[inline]
    fn index(&self, radius: f32) -> &NearIndex<P::Coords> {
        if radius < 0.0 || radius.is_nan() {
            self.refused.fetch_max(radius.to_bits(), Relaxed);
        }
        self.index.get_or_init(|| {
            let mut index = std::mem::take(&mut *self.spare.lock().unwrap_or_else(PoisonError::into_inner));
            // Live entities have different indices, and ids are ordered by index first.
            index.rebuild_ranked(self.entities.iter().map(|(entity, point)| (point.coords(), entity.index())));
            index
        })
    }

    #[inline(never)]
    fn clear(&mut self) {
        self.peak.note(self.entities.len());
        self.entities.clear();
        *self.refused.get_mut() = 0;
        if let Some(index) = self.index.take() {
            self.spare = Mutex::new(index);
        }
    }

    #[inline(never)]
    fn attend(&mut self, chore: &mut Chore<'_>) {
        match (chore, *self.refused.get_mut()) {
            (Chore::ReportRefusedRadius(radius @ None), bits @ 1..) => **radius = Some(f32::from_bits(bits)),
            (Chore::Trim, _) => {
                let capacity = self.entities.capacity();
                self.peak.trim(&mut self.entities);
                if self.entities.capacity() < capacity {
                    (self.index, self.spare) = (OnceLock::new(), Mutex::new(NearIndex::new()));
                }
            }
            _ => {}
        }
    }
}

pub struct NearbyState<P: Point, F: QueryFilter> {
    query: QueryState<(Entity, &'static P), F, false>,
    sample: Sample<P>,
}

impl<P: Point, F: QueryFilter> NearbyState<P, F> {
    pub(super) fn new(setup: &mut Setup<'_>) -> Self {
        Self { query: QueryState::new(setup), sample: Sample::new() }
    }
}

impl<P: Point, F: QueryFilter> State for NearbyState<P, F> {
    const HAS_CHORES: bool = true;

    #[inline(never)]
    fn begin(&mut self, start: &mut Start<'_>) -> Result<(), Obstacle> {
        self.query.refresh(start);
        self.sample.clear();
        self.query.read(start.world).fold((), |(), (entity, point)| self.sample.entities.push((entity, *point)));
        Ok(())
    }

    #[inline]
    fn attend(&mut self, chore: &mut Chore<'_>) {
        self.sample.attend(chore);
    }
}

lend! {
    // SAFETY: it declares the read that `begin` makes, and a call reads only the copy.
    unsafe impl [P: Point, F: QueryFilter] Nearby<'static, P, F> => Nearby<'a, P, F>,
        Term::Sampled(&Query::<&P, F>::TERM);
    init |setup| -> NearbyState<P, F> { NearbyState::new(setup) }
    open |state, _| -> Shared<Sample<P>> { Shared(NonNull::from(&state.sample)) }

    from_base!(|Shared(sample)| {
        // SAFETY: the state outlives the call.
        Nearby { sample: unsafe { sample.as_ref() }, filter: PhantomData }
    });
}
