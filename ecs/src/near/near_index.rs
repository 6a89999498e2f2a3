//! `NearIndex`: the searches of `Nearby`, for any list of points.

use super::grid::Means;
use super::index::{Index, NO_GROUP, Question};
use super::points::{Points, distance};
use super::{Coords, axes_of, place_of};
use crate::simd::Simd;
use std::fmt;
use std::marker::PhantomData;

/// An index of points, which finds those near any place. It is what [`Nearby`](crate::Nearby) searches.
///
/// A point is known by its position in the list that the index was built from. One with a NaN or infinite
/// coordinate is never found, and nothing is found near such a place, or within a negative or NaN radius.
///
/// ```
/// let mut index = ecs::NearIndex::new();
/// index.rebuild([[0.0, 0.0], [3.0, 4.0], [1e9, 0.0]]);
/// assert_eq!(index.within([0.0, 0.0], 5.0).count(), 2);
/// assert_eq!(index.nearest([4.0, 4.0], f32::INFINITY), Some(1));
/// assert_eq!(index.nearest_where([4.0, 4.0], 5.0, |position| position != 1), None);
/// ```
#[derive(Clone, Default)]
pub struct NearIndex<C> {
    points: Points,
    index: Index,
    of: PhantomData<C>,
}

impl<C: Coords> NearIndex<C> {
    /// An index of no points.
    pub fn new() -> Self {
        Self::default()
    }

    /// Replaces the points, and reuses the memory. A tie for the nearest goes to the first in the list.
    ///
    /// # Panics
    /// With 2^31 points or more.
    pub fn rebuild(&mut self, points: impl IntoIterator<Item = C>) {
        self.replace(points.into_iter().zip(0..));
    }

    /// The same with a rank for each point. A tie goes to the lowest rank, and to any of the points that share it.
    pub fn rebuild_ranked(&mut self, points: impl IntoIterator<Item = (C, u32)>) {
        self.replace(points);
        self.index.always_use_tree();
    }

    fn replace(&mut self, points: impl IntoIterator<Item = (C, u32)>) {
        // If the iterator panics, the index is left empty.
        let (mut index, mut list) = (std::mem::take(&mut self.index), std::mem::take(&mut self.points));
        list.resize(0, axes_of::<C>());
        for (point, rank) in points {
            list.coords.iter_mut().zip(point.as_ref()).for_each(|(coords, &coordinate)| coords.push(coordinate));
            list.names.push(rank);
        }
        index.rebuild(&list, Means { simd: Simd::Avx2, pool: None });
        (self.index, self.points) = (index, list);
    }

    /// The points whose squared distance, in `f32`, is at most `radius * radius`. Their order depends only on
    /// the list, the place and the radius.
    #[inline]
    pub fn within(&self, place: C, radius: f32) -> impl Iterator<Item = usize> + Clone + use<'_, C> {
        self.index.within(question(place, radius)).map(|answer| answer.position as usize)
    }

    /// Appends the same to a list, which is quicker than collecting them.
    #[inline]
    pub fn list_within(&self, place: C, radius: f32, positions: &mut Vec<u32>) {
        self.index.list_within(question(place, radius), positions);
    }

    /// The nearest of those. It takes no longer if many points tie.
    #[inline]
    pub fn nearest(&self, place: C, radius: f32) -> Option<usize> {
        self.index.nearest(question(place, radius)).map(|answer| answer.position as usize)
    }

    /// The nearest of those that `accept` agrees to. It is asked only of some.
    #[inline]
    pub fn nearest_where(&self, place: C, radius: f32, mut accept: impl FnMut(usize) -> bool) -> Option<usize> {
        let nearest = self.index.nearest_where(question(place, radius), |answer| accept(answer.position as usize));
        nearest.map(|answer| answer.position as usize)
    }

    /// The nearest of those that have a `rank`, which decides a tie in place of the index's own ranks. It is asked of
    /// every point that ties, so for ranks that are known beforehand [`rebuild_ranked`](Self::rebuild_ranked) is quicker.
    pub fn nearest_by<K: Ord>(&self, place: C, radius: f32, mut rank: impl FnMut(usize) -> Option<K>) -> Option<usize> {
        let nearest = self.nearest_where(place, radius, |position| rank(position).is_some())?;
        let distance_to = |position: usize| distance(place_of(place), self.points.place(position));
        // The margins make up for the rounding of the root, and for a square that has underflowed.
        let near = self.index.within(question(place, distance_to(nearest).sqrt() * 1.000_001 + 1e-18));
        let ties = near.filter(|answer| distance_to(answer.position as usize) == distance_to(nearest));
        let ranked = ties.filter_map(|answer| Some((rank(answer.position as usize)?, answer.position as usize)));
        ranked.min().map(|(_, position)| position)
    }
}

#[inline]
fn question<C: Coords>(place: C, radius: f32) -> Question {
    Question::new(place_of(place), radius, NO_GROUP)
}

impl<C> fmt::Debug for NearIndex<C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("NearIndex").field("points", &self.points.len()).finish_non_exhaustive()
    }
}
