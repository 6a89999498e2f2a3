//! Points sorted by cell, for finding all the pairs within one radius.
//!
//! The world has no bounds, so cells share buckets: the cell `(x, y, z)` is in `x + A*y + B*z` modulo a prime.
//! A row of cells then lies side by side, and the rows around it are at fixed distances. A stranger in a bucket
//! costs one test. The prime keeps a lattice of points from piling up, and `A` and `B` spread the rows evenly.

use super::{Coords, is_finite, squared};
use crate::storage::trim::Peak;
use std::marker::PhantomData;
use std::ops::Range;

/// Points are read in blocks of up to this many, and so many NaNs follow the last.
pub(crate) const BLOCK: usize = 16;
/// Sources whose buckets are at most this far apart share their candidates.
pub(crate) const GAP: u32 = 4;
/// With so many, the rows around a block of sources never overlap.
const FEWEST_BUCKETS: usize = 4096;
const NO_BUCKET: u32 = u32::MAX;

/// How places become buckets.
#[derive(Clone, Copy, Default)]
pub(crate) struct Cells {
    pub(crate) radius_squared: f32,
    per_unit: f64,
    buckets: u32,
    /// `2^64 / buckets`.
    reciprocal: u64,
    /// From a cell to the next along each axis.
    steps: [u32; 3],
    /// From a cell to the first of each row of three around it, by `z` and then by `y`.
    rows: [u32; 9],
}

impl Cells {
    /// The radius is not negative. `size` remembers the last prime.
    pub(crate) fn new<C: Coords>(radius: f32, points: usize, size: &mut (usize, u32)) -> Self {
        let least = points.saturating_mul(3).clamp(FEWEST_BUCKETS, 1 << 29);
        let least = least.next_multiple_of(least.next_power_of_two() / 16);
        if size.0 != least {
            let is_prime = |&number: &u32| (2..=number.isqrt()).all(|factor| !number.is_multiple_of(factor));
            *size = (least, (least as u32..).find(is_prime).expect("there is always another prime"));
        }
        let buckets = size.1;
        // Wide enough for every pair that rounding, or a square that underflows, lets through.
        let width = f64::from(radius).max(1.0 / (1_u64 << 62) as f64) * (1.0 + 1.0 / f64::from(1 << 20));
        let share = |of: f64| (f64::from(buckets) * of) as u32;
        let steps = [1, share(0.618_033_988_749_895), if C::AXES == 3 { share(0.414_213_562_373_095) } else { 0 }];
        let row = |at: usize| (at as i64 % 3 - 1) * i64::from(steps[1]) + (at as i64 / 3 - 1) * i64::from(steps[2]);
        Self {
            radius_squared: radius * radius,
            per_unit: if (radius * radius).is_finite() { 1.0 / width } else { 0.0 },
            buckets,
            reciprocal: u64::MAX / u64::from(buckets),
            steps,
            rows: std::array::from_fn(|at| (row(at) - 1).rem_euclid(buckets.into()) as u32),
        }
    }

    /// The numbers of two coordinates within the radius differ by one at most.
    #[inline(always)]
    fn cell(&self, coordinate: f32) -> u32 {
        /// Adding it rounds to an integer, which lands in the low bits, 2^31 higher.
        const ROUNDER: f64 = ((3_u64 << 51) + (1 << 31)) as f64;
        let cells = f64::from(coordinate) * self.per_unit;
        // So far out, two floats that differ at all are more than a cell apart.
        if cells.abs() < f64::from(1 << 30) { (cells - 0.5 + ROUNDER).to_bits() as u32 } else { coordinate.to_bits() }
    }

    /// `NO_BUCKET` unless the point is finite.
    #[inline(always)]
    pub(crate) fn bucket<C: Coords>(&self, point: &C) -> u32 {
        let cells = point.as_ref().iter().zip(self.steps);
        let sum: u64 = cells.map(|(&coordinate, step)| u64::from(self.cell(coordinate)) * u64::from(step)).sum();
        let quotient = ((u128::from(sum) * u128::from(self.reciprocal)) >> 64) as u64;
        if is_finite(point) { self.wrap((sum - quotient * u64::from(self.buckets)) as u32) } else { NO_BUCKET }
    }

    /// The first bucket of each row of three cells around a bucket.
    #[inline(always)]
    fn rows_around<C: Coords>(&self, bucket: u32) -> impl Iterator<Item = u32> {
        self.rows[..if C::AXES == 3 { 9 } else { 3 }].iter().map(move |row| self.wrap(bucket + row))
    }

    /// Drops most of the points that are near none of some others, and keeps the order. `kept` gets the position that
    /// each of the rest had. `marks` is scratch space.
    pub(crate) fn keep_near<C: Coords>(
        &self,
        points: &mut Vec<NamedPoint<C>>,
        others: &[NamedPoint<C>],
        kept: &mut Vec<u32>,
        marks: &mut Vec<bool>,
    ) {
        marks.clear();
        marks.resize(self.buckets as usize, false);
        for bucket in others.iter().map(|other| self.bucket(&other.place)).filter(|&bucket| bucket != NO_BUCKET) {
            for first in self.rows_around::<C>(bucket) {
                (first..first + 3).for_each(|bucket| marks[self.wrap(bucket) as usize] = true);
            }
        }
        kept.resize(points.len(), 0);
        // `retain` would branch, and be mispredicted.
        let (positions, mut count) = (kept.as_mut_slice(), 0);
        for (point, at) in points.iter().zip(0..) {
            positions[count] = at;
            count += usize::from(marks.get(self.bucket(&point.place) as usize).copied().unwrap_or(false));
        }
        positions[..count].iter().enumerate().for_each(|(to, &from)| points[to] = points[from as usize]);
        points.truncate(count);
    }

    /// For a number below twice the buckets.
    #[inline(always)]
    fn wrap(&self, bucket: u32) -> u32 {
        bucket.min(bucket.wrapping_sub(self.buckets))
    }
}

/// A point, with a name by which it is told from others in the same place.
#[derive(Clone, Copy)]
pub(crate) struct NamedPoint<C> {
    pub(crate) name: u32,
    pub(crate) place: C,
}

/// The finite points of a list, by bucket and then in the list's order.
#[derive(Default)]
pub struct Grid<C> {
    pub(crate) cells: Cells,
    /// Where each bucket begins, and where the last ends.
    starts: Vec<u32>,
    /// Each point's position in the list.
    pub(crate) order: Vec<u32>,
    /// In the list's order: each point's bucket, and how many came into it earlier.
    unsorted: Vec<[u32; 2]>,
    pub(crate) buckets: Vec<u32>,
    /// These and the names are sorted, and have a `BLOCK` more.
    pub(crate) axes: [Vec<f32>; 3],
    pub(crate) names: Vec<u32>,
    peak: Peak,
    of: PhantomData<C>,
}

/// Stretches of a grid's points. Each of nine rows may wrap round.
pub(crate) type Candidates = [Range<u32>; 18];

impl<C: Coords> Grid<C> {
    pub(crate) fn build(&mut self, cells: Cells, points: &[NamedPoint<C>]) {
        self.cells = cells;
        self.peak.note(points.len());
        self.starts.clear();
        self.starts.resize(cells.buckets as usize + 1, 0);
        self.unsorted.clear();
        self.unsorted.extend(points.iter().map(|point| [cells.bucket(&point.place), 0]));
        let starts = self.starts.as_mut_slice();
        for [bucket, rank] in &mut self.unsorted {
            if let Some(count) = starts.get_mut(*bucket as usize) {
                *rank = std::mem::replace(count, *count + 1);
            }
        }
        let len = starts.iter_mut().fold(0, |sum, start| sum + std::mem::replace(start, sum)) as usize;
        self.order.resize(len, 0);
        let order = self.order.as_mut_slice();
        for (&[bucket, rank], position) in self.unsorted.iter().zip(0..) {
            if let Some(start) = starts.get(bucket as usize) {
                order[(start + rank) as usize] = position;
            }
        }
        self.buckets.resize(len, 0);
        self.names.resize(len + BLOCK, 0);
        for sorted in &mut self.axes[..C::AXES] {
            sorted.resize(len + BLOCK, 0.0);
            sorted[len..].fill(f32::NAN);
        }
        let [x, y, z] = self.axes.each_mut().map(Vec::as_mut_slice);
        let unsorted = self.unsorted.as_slice();
        let sorted = x.iter_mut().zip(y).zip(self.buckets.iter_mut().zip(&mut self.names));
        for (at, (&position, ((x, y), (bucket, name)))) in self.order.iter().zip(sorted).enumerate() {
            let point = &points[position as usize];
            let place = point.place.as_ref();
            (*x, *y, *bucket, *name) = (place[0], place[1], unsorted[position as usize][0], point.name);
            if C::AXES == 3 {
                z[at] = place[2];
            }
        }
    }

    /// Gives back the memory that has not been needed since the last call.
    pub(crate) fn trim(&mut self) {
        let peak = std::mem::take(&mut self.peak);
        for list in [&mut self.starts, &mut self.order, &mut self.buckets, &mut self.names] {
            { peak }.trim(list);
        }
        { peak }.trim(&mut self.unsorted);
        self.axes.iter_mut().for_each(|list| { peak }.trim(list));
    }

    /// The name and the place of a sorted point.
    #[inline(always)]
    pub(crate) fn point(&self, at: usize) -> (u32, C) {
        let mut place = C::default();
        place.as_mut().iter_mut().zip(&self.axes).for_each(|(coordinate, axis)| *coordinate = axis[at]);
        (self.names[at], place)
    }

    /// The points that may be near one in the buckets `first..=last`, each once. Those near any one point come by
    /// the `z`, `y` and `x` of their cells. The buckets lie within `BLOCK * GAP`.
    #[inline(always)]
    pub(crate) fn around<'a>(&self, first: u32, last: u32, room: &'a mut Candidates) -> &'a mut [Range<u32>] {
        let (mut count, buckets) = (0, self.cells.buckets);
        if first == NO_BUCKET {
            return &mut [];
        }
        let mut add = |from: u32, to: u32| {
            room[count] = self.starts[from as usize]..self.starts[to as usize];
            count += usize::from(!room[count].is_empty());
        };
        for from in self.cells.rows_around::<C>(first) {
            let to = from + (last - first) + 3;
            add(from, to.min(buckets));
            if to > buckets {
                add(0, to - buckets);
            }
        }
        &mut room[..count]
    }

    /// A bit for each point of a block that is within the radius, and has another name. Some past `count` too.
    #[inline(always)]
    fn near_in_block(&self, start: usize, count: usize, point: &C, name: u32) -> u64 {
        let block =
            |axis: usize| self.axes[axis.min(C::AXES - 1)][start..].first_chunk::<BLOCK>().expect("it is padded");
        let (axes, names) = ([block(0), block(1), block(2)], &self.names[start..][..BLOCK]);
        const BITS: [u32; BLOCK] = [1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024, 2048, 4096, 8192, 16384, 32768];
        let bit = |at: usize| {
            let distance = squared::<C>(|axis| point.as_ref()[axis] - axes[axis][at]);
            BITS[at] & u32::from((distance <= self.cells.radius_squared) & (names[at] != name)).wrapping_neg()
        };
        // Given a constant length, LLVM would unroll the loop before it tried to vectorise it.
        (0..count.min(BLOCK).next_multiple_of(8)).fold(0, |bits, at| bits | bit(at)).into()
    }

    /// Starts the search for the points near one.
    pub(crate) fn search(&self, point: C, name: u32, search: &mut Search<C>) {
        let bucket = self.cells.bucket(&point);
        search.left = 0..self.around(bucket, bucket, &mut search.candidates).len();
        (search.point, search.name) = (point, name);
    }

    /// Tests up to four more blocks, so that the loop over the hits seldom ends. `None` when no block is left.
    #[inline(always)]
    pub(crate) fn more(&self, search: &mut Search<C>) -> Option<Hits> {
        C::test_blocks(self, search)
    }

    #[inline(always)]
    pub(super) fn test_blocks(&self, search: &mut Search<C>) -> Option<Hits> {
        let mut hits = Hits { bits: 0, starts: [0; 4] };
        for (block, start) in hits.starts.iter_mut().enumerate() {
            if search.left.is_empty() {
                return (block > 0).then_some(hits);
            }
            let range = &mut search.candidates[search.left.start];
            let count = range.len().min(BLOCK);
            let bits = self.near_in_block(range.start as usize, count, &search.point, search.name) & ((1 << count) - 1);
            (*start, hits.bits) = (range.start, hits.bits | bits << (block * BLOCK));
            range.start += count as u32;
            search.left.start += usize::from(range.start == range.end);
        }
        Some(hits)
    }
}

/// What is left of the search around one point.
#[derive(Default)]
pub struct Search<C> {
    point: C,
    name: u32,
    candidates: Candidates,
    left: Range<usize>,
}

/// Yields the sorted positions of some points that were found.
pub struct Hits {
    bits: u64,
    starts: [u32; 4],
}

impl Iterator for Hits {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        let at = std::num::NonZeroU64::new(self.bits)?.trailing_zeros() as usize;
        self.bits &= self.bits - 1;
        Some(self.starts[at / BLOCK] as usize + at % BLOCK)
    }
}
