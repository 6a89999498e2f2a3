//! Points sorted by the bucket of their cell, and then as they were listed.
//!
//! It is a counting sort. On threads, each takes a range of buckets and picks its own points from the list, so the result is
//! the same on any number of them.

use super::cells::Cells;
use super::points::{Points, gather, gather_points, list_where};
use super::scan::{BLOCK, find_buckets};
use crate::pool::Pool;
use crate::simd::Simd;
use std::ops::Range;

/// About what one thread takes to copy and sort a point.
pub(crate) const NANOS_PER_POINT: f64 = 8.0;
/// Each thread reads the bucket of every point, so more would gain little.
const MOST_PARTS: usize = 8;
const FEWEST_POINTS_PER_PART: usize = 64;
/// The buckets are counted in so many bands, to share them out evenly.
const BANDS: usize = 256;

/// What a sort may use.
#[derive(Clone, Copy)]
pub(crate) struct Means<'a> {
    /// The widest vector level.
    pub(crate) simd: Simd,
    /// `None` if threads would not pay.
    pub(crate) pool: Option<&'a Pool>,
}

/// [`scan`](super::scan) relies on `starts` never falling and never passing the number of points, and on the padding.
#[derive(Clone, Default)]
pub(crate) struct Grid {
    cells: Cells,
    /// Where each bucket begins. After the last come the points that are near nothing.
    starts: Vec<u32>,
    /// Each point's position in the list.
    order: Vec<u32>,
    /// The coordinates and the names are padded with a `BLOCK` more.
    sorted: Points,
    /// The bucket of each point of the list.
    buckets: Vec<u32>,
    /// Scratch space: the points of each thread.
    picked: Vec<Vec<u32>>,
}

impl Grid {
    #[inline(always)]
    pub(super) fn cells(&self) -> &Cells {
        &self.cells
    }

    #[inline(always)]
    pub(super) fn starts(&self) -> &[u32] {
        &self.starts
    }

    #[inline(always)]
    pub(crate) fn order(&self) -> &[u32] {
        &self.order
    }

    #[inline(always)]
    pub(crate) fn sorted(&self) -> &Points {
        &self.sorted
    }

    /// The bucket of each point of the list.
    pub(super) fn buckets(&self) -> &[u32] {
        &self.buckets
    }

    /// The number of points that have a bucket.
    #[inline]
    pub(super) fn placed(&self) -> usize {
        self.starts.last().map_or(0, |&end| end as usize)
    }

    /// For a list that was picked from a longer one: makes `order` give the positions in that.
    pub(super) fn renumber(&mut self, positions: &[u32]) {
        self.order.iter_mut().for_each(|position| *position = positions[*position as usize]);
    }

    pub(super) fn sort(&mut self, cells: Cells, points: &Points, means: Means<'_>) {
        let len = i32::try_from(points.len()).expect("an index holds fewer than 2^31 points") as usize;
        self.cells = cells;
        self.starts.resize(cells.buckets as usize + 1, 0);
        self.order.resize(len, 0);
        self.buckets.resize(len, 0);
        self.sorted.resize(len + BLOCK, points.axes());
        let Self { starts, order, sorted, buckets, picked, .. } = self;
        let coords = sorted.coords.each_mut().map(|coords| coords.get_mut(..len).unwrap_or_default());
        let whole = Part { first_bucket: 0, first: 0, starts, order, coords, names: &mut sorted.names[..len] };
        let parts = (len / FEWEST_POINTS_PER_PART).min(MOST_PARTS);
        match means.pool.filter(|_| parts > 1) {
            Some(pool) => {
                picked.resize_with(parts.min(pool.threads()), Vec::new);
                whole.sort_on_threads(cells, points, buckets, picked, means.simd, pool);
            }
            None => {
                find_buckets(means.simd, cells, points, 0, buckets);
                whole.sort(points, buckets.iter().copied().zip(0..len as u32));
            }
        }
        self.sorted.groups.resize(points.groups.len(), 0);
        gather(&mut self.sorted.groups, &points.groups, &self.order);
    }
}

/// The share of a grid that belongs to a range of buckets.
struct Part<'a> {
    first_bucket: u32,
    /// The points in earlier buckets.
    first: u32,
    starts: &'a mut [u32],
    order: &'a mut [u32],
    coords: [&'a mut [f32]; 3],
    names: &'a mut [u32],
}

impl Part<'_> {
    /// `own` yields the bucket and the position of each of its points, in the order of the list.
    fn sort(self, points: &Points, own: impl DoubleEndedIterator<Item = (u32, u32)> + Clone) {
        let Self { first_bucket, first, starts, order, coords, names } = self;
        starts.fill(0);
        own.clone().for_each(|(bucket, _)| starts[(bucket - first_bucket) as usize] += 1);
        // Each becomes its bucket's end, and moves to the start as the bucket fills.
        starts.iter_mut().fold(first, |before, start| {
            *start += before;
            *start
        });
        for (bucket, position) in own.rev() {
            let start = &mut starts[(bucket - first_bucket) as usize];
            *start -= 1;
            order[(*start - first) as usize] = position;
        }
        gather_points(coords, names, points, order);
    }

    fn buckets(&self) -> Range<u32> {
        self.first_bucket..self.first_bucket + self.starts.len() as u32
    }

    /// Takes away its first buckets, which hold so many points.
    fn split_off(&mut self, buckets: usize, points: usize) -> Self {
        fn take<'a, T>(from: &mut &'a mut [T], count: usize) -> &'a mut [T] {
            from.split_off_mut(..count).unwrap_or_default()
        }
        let (first_bucket, first) = (self.first_bucket, self.first);
        (self.first_bucket, self.first) = (first_bucket + buckets as u32, first + points as u32);
        let (starts, order, names) =
            (take(&mut self.starts, buckets), take(&mut self.order, points), take(&mut self.names, points));
        Self {
            first_bucket,
            first,
            starts,
            order,
            coords: self.coords.each_mut().map(|coords| take(coords, points)),
            names,
        }
    }

    /// It is the whole grid. `picked` has scratch space for each part that it is to be cut into.
    fn sort_on_threads(
        mut self,
        cells: Cells,
        points: &Points,
        buckets: &mut [u32],
        picked: &mut [Vec<u32>],
        simd: Simd,
        pool: &Pool,
    ) {
        let (len, parts) = (points.len(), picked.len());
        let (shift, stretch) = (cells.buckets.max(1).ilog2().saturating_sub(BANDS.ilog2() - 1), len.div_ceil(parts));
        let mut counts = [[0_u32; BANDS]; MOST_PARTS];
        pool.share_items(buckets.chunks_mut(stretch).zip(&mut counts).enumerate(), |(nth, (buckets, counts))| {
            find_buckets(simd, cells, points, nth * stretch, buckets);
            buckets.iter().for_each(|bucket| counts[(bucket >> shift) as usize % BANDS] += 1);
        });
        let mut bands =
            (0..BANDS).map(|band| counts[..parts].iter().map(|counts| counts[band] as usize).sum::<usize>());
        let cuts = picked.iter_mut().zip(1..).map(|(picked, nth)| {
            let (mut buckets, mut points) = (0, 0);
            while (nth == parts || self.first as usize + points < nth * stretch)
                && let Some(count) = bands.next()
            {
                (buckets, points) = (buckets + (1 << shift), points + count);
            }
            (self.split_off(buckets.min(self.starts.len()), points), picked)
        });
        let buckets = &*buckets;
        pool.share_items(cuts, |(part, picked)| {
            let own = part.buckets();
            list_where(
                buckets.iter().map(|bucket| bucket.wrapping_sub(own.start) < own.end - own.start),
                part.order.len(),
                picked,
            );
            part.sort(points, picked.iter().map(|&position| (buckets[position as usize], position)));
        });
    }
}
