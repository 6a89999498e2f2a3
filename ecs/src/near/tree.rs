//! Points in nested boxes, for questions with any radius.
//!
//! The points are sorted along a Z-curve, and a box is cut where the curve's highest bit changes. A cluster that
//! is too tight for the curve's bits gets a curve of its own, so one far point costs the others little.
//!
//! Each point has a rank, and the lowest rank wins a tie for the nearest. A box knows its lowest rank, so a search can
//! skip the boxes that could only tie and lose. Points that are all in one place are cut by their ranks.

use super::{Coords, is_finite, squared};
use std::fmt;
use std::ops::Range;

/// The most points in a box that is not cut, unless they all have one place and one rank.
const LEAF: usize = 16;

#[derive(Clone, Copy)]
struct Node<C> {
    low: C,
    high: C,
    lowest_rank: u32,
    start: u32,
    end: u32,
    /// The next node that is not inside this one. Its first child, if it has any, follows it.
    after: u32,
}

impl<C: Coords> Node<C> {
    /// No point in the box is nearer, also after rounding.
    #[inline(always)]
    fn distance(&self, to: &C) -> f32 {
        squared::<C>(|axis| {
            let at = to.as_ref()[axis];
            at - greater(self.low.as_ref()[axis], lesser(at, self.high.as_ref()[axis]))
        })
    }

    fn points(&self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

// Unlike `f32::min` and `f32::max`, these are one instruction.
#[inline(always)]
fn lesser(a: f32, b: f32) -> f32 {
    if a < b { a } else { b }
}

#[inline(always)]
fn greater(a: f32, b: f32) -> f32 {
    if a > b { a } else { b }
}

fn bounds<C: Coords>(mut boxes: impl Iterator<Item = (C, C)>) -> (C, C) {
    let first = boxes.next().unwrap_or_default();
    boxes.fold(first, |(mut low, mut high), other| {
        for axis in 0..C::AXES {
            low.as_mut()[axis] = lesser(low.as_ref()[axis], other.0.as_ref()[axis]);
            high.as_mut()[axis] = greater(high.as_ref()[axis], other.1.as_ref()[axis]);
        }
        (low, high)
    })
}

/// Moves the bits of a number apart, to make room for those of the other axes.
#[inline(always)]
fn spread<C: Coords>(bits: u32) -> u32 {
    let steps = match C::AXES {
        2 => [(8, 0x00ff_00ff), (4, 0x0f0f_0f0f), (2, 0x3333_3333), (1, 0x5555_5555)],
        _ => [(16, 0x0300_00ff), (8, 0x0300_f00f), (4, 0x030c_30c3), (2, 0x0924_9249)],
    };
    steps.iter().fold(bits, |bits, (shift, mask)| (bits | bits << shift) & mask)
}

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
    /// With their positions in the list.
    points: Vec<(C, u32)>,
    /// By position in the list.
    ranks: Vec<u32>,
    nodes: Vec<Node<C>>,
    /// Scratch space: each point's place on the curve, above where it was before the sort; and the points then.
    keys: Vec<u64>,
    unsorted: Vec<(C, u32)>,
}

impl<C: Coords> NearIndex<C> {
    /// An index of no points.
    pub fn new() -> Self {
        Self::default()
    }

    /// Replaces the points, and reuses the memory. A tie for the nearest goes to the first in the list.
    ///
    /// # Panics
    /// With 2^32 points or more.
    pub fn rebuild(&mut self, points: impl IntoIterator<Item = C>) {
        self.rebuild_ranked(points.into_iter().zip(0..));
    }

    /// The same with a rank for each point. A tie goes to the lowest rank, and to any of the points that share it.
    pub fn rebuild_ranked(&mut self, points: impl IntoIterator<Item = (C, u32)>) {
        self.nodes.clear();
        self.points.clear();
        self.ranks.clear();
        let position = |at: usize| u32::try_from(at).expect("an index holds fewer than 2^32 points");
        self.points.extend(points.into_iter().map(|(point, rank)| {
            let at = position(self.ranks.len());
            self.ranks.push(rank);
            (point, at)
        }));
        C::build_nodes(self);
    }

    pub(super) fn build_nodes(&mut self) {
        self.points.retain(|(point, _)| is_finite(point));
        self.keys.clear();
        self.keys.resize(self.points.len(), 0);
        if !self.points.is_empty() {
            self.add_node(0..self.points.len());
        }
    }

    fn bounds(&self, range: Range<usize>) -> (C, C) {
        bounds(self.points[range].iter().map(|&(point, _)| (point, point)))
    }

    /// Sorts some points along a curve through their own box, or by rank if the box is one place.
    fn sort(&mut self, range: Range<usize>) {
        let (low, high) = self.bounds(range.clone());
        let offset = |point: &C, axis: usize| f64::from(point.as_ref()[axis]) - f64::from(low.as_ref()[axis]);
        let extent = (0..C::AXES).map(|axis| offset(&high, axis)).fold(f64::MIN_POSITIVE.sqrt(), f64::max);
        let scale = f64::from((1 << (32 / C::AXES)) - 1) / extent;
        let (points, keys) = (&mut self.points[range.clone()], &mut self.keys[range]);
        let is_one_place = low.as_ref() == high.as_ref();
        for ((key, (point, position)), before) in keys.iter_mut().zip(&*points).zip(0..) {
            let code = if is_one_place {
                self.ranks[*position as usize]
            } else {
                (0..C::AXES).fold(0, |code, axis| code | spread::<C>((offset(point, axis) * scale) as u32) << axis)
            };
            *key = u64::from(code) << 32 | before;
        }
        keys.sort_unstable();
        self.unsorted.clear();
        self.unsorted.extend_from_slice(points);
        points.iter_mut().zip(keys).for_each(|(point, key)| *point = self.unsorted[*key as u32 as usize]);
    }

    fn add_node(&mut self, range: Range<usize>) -> Node<C> {
        let differing = |keys: &[u64]| (keys[range.start] ^ keys[range.end - 1]) >> 32;
        if range.len() > LEAF && differing(&self.keys) == 0 {
            self.sort(range.clone());
        }
        let (at, start, end) = (self.nodes.len(), range.start as u32, range.end as u32);
        self.nodes.push(Node { low: C::default(), high: C::default(), lowest_rank: 0, start, end, after: 0 });
        let ((low, high), lowest_rank) = match differing(&self.keys).checked_ilog2().filter(|_| range.len() > LEAF) {
            Some(bit) => {
                let cut = range.start + self.keys[range.clone()].partition_point(|key| key >> (32 + bit) & 1 == 0);
                let (a, b) = (self.add_node(range.start..cut), self.add_node(cut..range.end));
                (bounds([(a.low, a.high), (b.low, b.high)].into_iter()), a.lowest_rank.min(b.lowest_rank))
            }
            None => {
                let ranks = self.points[range.clone()].iter().map(|&(_, position)| self.ranks[position as usize]);
                (self.bounds(range), ranks.fold(u32::MAX, u32::min))
            }
        };
        self.nodes[at] = Node { low, high, lowest_rank, start, end, after: self.nodes.len() as u32 };
        self.nodes[at]
    }

    /// The points whose squared distance, in `f32`, is at most `radius * radius`. Their order depends only on
    /// the list.
    #[inline]
    pub fn within(&self, place: C, radius: f32) -> impl Iterator<Item = usize> + Clone + use<'_, C> {
        self.within_squared(place, Self::limit(&place, radius))
    }

    #[inline]
    fn within_squared(&self, place: C, most: f32) -> impl Iterator<Item = usize> + Clone + use<'_, C> {
        let mut next = 0;
        // A bit for each near point of a block, as a branch for each would often be mispredicted.
        let (mut leaf, mut block, mut bits) = ([].chunks(LEAF), &[][..], 0_u32);
        std::iter::from_fn(move || {
            loop {
                if bits != 0 {
                    let (_, position): (C, u32) = block[bits.trailing_zeros() as usize];
                    bits &= bits - 1;
                    return Some(position as usize);
                }
                if let Some(points) = leaf.next() {
                    let is_near = |(point, _): &(C, u32)| u32::from(distance(&place, point) <= most);
                    (block, bits) = (points, points.iter().rfold(0, |bits, point| bits << 1 | is_near(point)));
                    continue;
                }
                let node = self.nodes.get(next)?;
                if node.distance(&place) <= most {
                    next += 1;
                    if next == node.after as usize {
                        leaf = self.points[node.points()].chunks(LEAF);
                    }
                } else {
                    next = node.after as usize;
                }
            }
        })
    }

    /// The nearest of those. It takes no longer if many points tie.
    #[inline]
    pub fn nearest(&self, place: C, radius: f32) -> Option<usize> {
        C::find_nearest(self, place, radius)
    }

    #[inline]
    pub(super) fn find_nearest(&self, place: C, radius: f32) -> Option<usize> {
        self.nearest_where(place, radius, |_| true)
    }

    /// The nearest of those that `accept` agrees to. It is asked only of some.
    #[inline]
    pub fn nearest_where(&self, place: C, radius: f32, mut accept: impl FnMut(usize) -> bool) -> Option<usize> {
        self.search(place, radius, &mut accept).position
    }

    /// The nearest of those that have a `rank`, which decides a tie in place of the index's own ranks. It is asked of
    /// every point that ties, so for ranks that are known beforehand [`rebuild_ranked`](Self::rebuild_ranked) is quicker.
    pub fn nearest_by<K: Ord>(&self, place: C, radius: f32, mut rank: impl FnMut(usize) -> Option<K>) -> Option<usize> {
        let best = self.search(place, radius, &mut |position| rank(position).is_some());
        let ties = best.position.map(|_| self.within_squared(place, best.distance))?;
        ties.filter_map(|position| Some((rank(position)?, position))).min().map(|(_, position)| position)
    }

    #[inline]
    fn search(&self, place: C, radius: f32, accept: &mut impl FnMut(usize) -> bool) -> Best {
        let mut best = Best { distance: Self::limit(&place, radius), rank: u64::MAX, position: None };
        if self.nodes.first().is_some_and(|root| root.distance(&place) <= best.distance) {
            self.descend(0, &place, accept, &mut best);
        }
        best
    }

    fn descend(&self, at: usize, place: &C, accept: &mut impl FnMut(usize) -> bool, best: &mut Best) {
        let node = &self.nodes[at];
        if node.after as usize == at + 1 {
            for &(point, position) in &self.points[node.points()] {
                let (distance, position) = (distance(place, &point), position as usize);
                if distance <= best.distance && best.loses_to(distance, self.ranks[position]) && accept(position) {
                    *best = Best { distance, rank: self.ranks[position].into(), position: Some(position) };
                }
            }
            return;
        }
        let children = [at + 1, self.nodes[at + 1].after as usize];
        let [a, b] = children.map(|at| (self.nodes[at].distance(place), self.nodes[at].lowest_rank, at));
        for (distance, lowest_rank, child) in if (a.0, a.1) <= (b.0, b.1) { [a, b] } else { [b, a] } {
            if best.loses_to(distance, lowest_rank) {
                self.descend(child, place, accept, best);
            }
        }
    }

    /// The greatest squared distance that counts. No distance is at most NaN.
    #[inline]
    fn limit(place: &C, radius: f32) -> f32 {
        if radius >= 0.0 && is_finite(place) { radius * radius } else { f32::NAN }
    }
}

#[inline(always)]
fn distance<C: Coords>(a: &C, b: &C) -> f32 {
    squared::<C>(|axis| a.as_ref()[axis] - b.as_ref()[axis])
}

/// The nearest point so far. Until there is one, it has the greatest distance that counts, and a rank above all others.
struct Best {
    distance: f32,
    rank: u64,
    position: Option<usize>,
}

impl Best {
    #[inline(always)]
    fn loses_to(&self, distance: f32, rank: u32) -> bool {
        (distance, u64::from(rank)) < (self.distance, self.rank)
    }
}

impl<C> fmt::Debug for NearIndex<C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("NearIndex").field("points", &self.points.len()).finish_non_exhaustive()
    }
}
