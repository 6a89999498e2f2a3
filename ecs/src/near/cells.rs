//! How places become square cells, and cells become buckets, which are numbers from 0.
//!
//! The cell `(x, y, z)` is in the bucket `x + A*y + B*z`. So a row of cells lies side by side, and the rows around it are at
//! fixed distances. Cells that cover a *box* have a bucket each. Where a box would need too many, cells are *wrapped*: they
//! share buckets modulo a prime, and a stranger in a bucket costs one test. The prime keeps a lattice of points from piling
//! up, and `A` and `B` spread the rows evenly.

use super::points::{Bounds, Place, Points, greater, is_finite, lesser};
use std::ops::Range;

/// With so many, the rows around a wrapped cell never overlap.
const FEWEST_BUCKETS: usize = 4096;
const MOST_BUCKETS: usize = 1 << 29;
const WRAPPED_BUCKETS_PER_POINT: usize = 3;
const MOST_BUCKETS_PER_POINT: usize = 6;
/// Adding it rounds to an integer, which lands in the low bits.
const ROUNDER: f64 = (3_u64 << 51) as f64;
/// So many cells from 0, two floats that differ at all are more than a cell apart.
const FAR_OUT: f64 = (1 << 30) as f64;

/// In an index. With fewer, a question would cover more rows; with more, it would test more points.
const POINTS_PER_CELL: f64 = 2.0;
/// The bulk of the points is judged by so many of them.
const SAMPLE: usize = 128;

#[derive(Clone, Copy, Default)]
pub(super) struct Cells {
    axes: usize,
    per_unit: f64,
    /// Also the bucket of a place that is near nothing.
    pub(super) buckets: u32,
    /// From a cell to the next along each axis.
    pub(super) steps: [u32; 3],
    /// From a cell to the first of each row of three around it, by `z` and then by `y`, modulo the buckets.
    pub(super) rows: [u32; 9],
    /// Where the box begins and how long it is, in cells. An empty cell lies before and after it along each axis.
    origin: [f64; 3],
    sides: [f64; 3],
    /// A place up to so many cells outside the box is in the nearest cell, and one farther out is near nothing.
    slack: f64,
    /// `2^64 / buckets` if the cells are wrapped, and else 0.
    reciprocal: u64,
}

/// Cells for a radius are wide enough for every pair that rounding, or a square that underflows, lets through.
fn per_unit(radius: f32) -> f64 {
    let width = f64::from(radius).max(1.0 / (1_u64 << 62) as f64) * (1.0 + 1.0 / f64::from(1 << 20));
    if (radius * radius).is_finite() { 1.0 / width } else { 0.0 }
}

/// The number of the cell that a coordinate lies in. It is rounded before any origin is taken off, so that the borders of cells,
/// and with them the order of neighbours, are the same in every box and in wrapped cells.
#[inline(always)]
fn whole_cells(coordinate: f64, per_unit: f64) -> f64 {
    coordinate * per_unit - 0.5 + ROUNDER - ROUNDER
}

/// Whether a box lies so near to 0 that its cells can be counted exactly.
fn is_close(bounds: Bounds, per_unit: f64) -> bool {
    bounds.low.iter().chain(&bounds.high).all(|&end| (f64::from(end) * per_unit).abs() < FAR_OUT)
}

impl Cells {
    /// Cells in which all that is within a radius of a place lies in its cell or the next. The radius is not negative.
    pub(super) fn for_radius(radius: f32, points: &Points) -> Self {
        let (per_unit, bounds) = (per_unit(radius), points.bounds());
        let most = points.len().saturating_mul(MOST_BUCKETS_PER_POINT).clamp(FEWEST_BUCKETS, MOST_BUCKETS);
        let boxed =
            Self::boxed(points.axes(), per_unit, bounds, 1.0, most as f64).filter(|_| is_close(bounds, per_unit));
        boxed.unwrap_or_else(|| Self::wrapped(points.axes(), per_unit, points.len()))
    }

    /// Like those, but boxed and as much wider as it takes to have about so many buckets. `None` if the points lie too far out.
    pub(super) fn coarse(radius: f32, points: &Points, buckets: usize) -> Option<Self> {
        let (bounds, most) = (points.bounds(), buckets.clamp(FEWEST_BUCKETS, MOST_BUCKETS) as f64);
        let scales = std::iter::successors(Some(per_unit(radius)), |per_unit| Some(per_unit * 0.75)).take(32);
        scales
            .filter(|&scale| is_close(bounds, scale))
            .find_map(|scale| Self::boxed(points.axes(), scale, bounds, 1.0, most))
    }

    /// Cells of a few points each, over the bulk of some points. Those at the edge also hold all that lies beyond it.
    pub(super) fn for_points(points: &Points, bounds: Bounds) -> Self {
        let (bulk, axes) = (bulk(points, bounds), points.axes());
        let wanted = (points.len().min(MOST_BUCKETS / 64) as f64 / POINTS_PER_CELL).max(1.0);
        let [x, y, z] = [0, 1, 2].map(|axis| bulk.length(axis));
        let count = |width: f64| [x, y, z].map(|length| (length / width).max(1.0)).into_iter().product::<f64>();
        // A cube root would round differently on other platforms, and the order of answers depends on the width.
        let mut width = (x.max(y).max(z) / wanted).max(((x * y).max(y * z).max(x * z) / wanted).sqrt());
        while width > 0.0 && count(width) > wanted * 1.1 {
            width *= 1.1;
        }
        let per_unit = if width > 0.0 { 1.0 / width } else { 0.0 };
        Self::boxed(axes, per_unit, bulk, f64::MAX, f64::INFINITY).expect("any number of buckets will do")
    }

    fn boxed(axes: usize, per_unit: f64, bounds: Bounds, slack: f64, most_buckets: f64) -> Option<Self> {
        let origin = bounds.low.map(|low| whole_cells(low.into(), per_unit));
        let sides: [f64; 3] =
            std::array::from_fn(|axis| whole_cells(bounds.high[axis].into(), per_unit) - origin[axis] + 1.0);
        let [x, y, z] = [sides[0] + 2.0, sides[1] + 2.0, if axes == 3 { sides[2] + 2.0 } else { 1.0 }];
        (x * y * z <= most_buckets).then(|| {
            let steps = [1, x as u32, if axes == 3 { (x * y) as u32 } else { 0 }];
            Self { axes, per_unit, buckets: (x * y * z) as u32, steps, origin, sides, slack, ..Self::default() }
                .with_rows()
        })
    }

    fn wrapped(axes: usize, per_unit: f64, points: usize) -> Self {
        let least = points.saturating_mul(WRAPPED_BUCKETS_PER_POINT).clamp(FEWEST_BUCKETS, MOST_BUCKETS) as u32;
        let is_prime = |&number: &u32| (3..=number.isqrt()).step_by(2).all(|factor| !number.is_multiple_of(factor));
        let buckets = (least | 1..).step_by(2).find(is_prime).expect("there is always another prime");
        let share = |of: f64| (f64::from(buckets) * of) as u32;
        let steps = [1, share(0.618_033_988_749_895), if axes == 3 { share(0.414_213_562_373_095) } else { 0 }];
        Self { axes, per_unit, buckets, steps, reciprocal: u64::MAX / u64::from(buckets), ..Self::default() }
            .with_rows()
    }

    fn with_rows(self) -> Self {
        let offset = |row: i64| (row % 3 - 1) * i64::from(self.steps[1]) + (row / 3 - 1) * i64::from(self.steps[2]) - 1;
        Self { rows: std::array::from_fn(|row| offset(row as i64).rem_euclid(self.buckets.into()) as u32), ..self }
    }

    #[inline]
    pub(super) fn axes(&self) -> usize {
        self.axes
    }

    #[inline]
    pub(super) fn is_wrapped(&self) -> bool {
        self.reciprocal != 0
    }

    /// Infinite if there is just one cell.
    pub(super) fn width(&self) -> f64 {
        1.0 / self.per_unit
    }

    /// For a number below twice the buckets.
    #[inline(always)]
    pub(super) fn wrap(&self, bucket: u32) -> u32 {
        bucket.min(bucket.wrapping_sub(self.buckets))
    }

    /// How many cells into the box a coordinate lies.
    #[inline(always)]
    fn depth(&self, axis: usize, coordinate: f64) -> f64 {
        whole_cells(coordinate, self.per_unit) - self.origin[axis]
    }

    /// The number of the cell at a depth, from 1. A greater depth never has a lesser cell.
    #[inline(always)]
    fn cell(&self, axis: usize, depth: f64) -> u32 {
        (lesser(greater(depth, 0.0), self.sides[axis] - 1.0) + (ROUNDER + 1.0)).to_bits() as u32
    }

    /// The cells of a box that hold all coordinates within `reach` of one.
    #[inline(always)]
    pub(super) fn span(&self, axis: usize, coordinate: f32, reach: f64) -> Range<u32> {
        let coordinate = f64::from(coordinate);
        self.cell(axis, self.depth(axis, coordinate - reach))..self.cell(axis, self.depth(axis, coordinate + reach)) + 1
    }

    #[inline(always)]
    pub(super) fn bucket_in_box<const AXES: usize>(&self, place: Place) -> u32 {
        let (mut bucket, mut is_inside) = (0_u32, true);
        for (axis, &coordinate) in place.iter().enumerate().take(AXES) {
            let depth = self.depth(axis, coordinate.into());
            is_inside &= (-self.slack <= depth) & (depth <= self.sides[axis] - 1.0 + self.slack);
            bucket =
                bucket.wrapping_add(self.cell(axis, depth).wrapping_mul(if axis == 0 { 1 } else { self.steps[axis] }));
        }
        if is_inside { bucket } else { self.buckets }
    }

    #[inline(always)]
    fn wrapped_bucket<const AXES: usize>(&self, place: Place) -> u32 {
        let cell = |coordinate: f32| match f64::from(coordinate) * self.per_unit {
            cells if cells.abs() < FAR_OUT => (cells - 0.5 + (ROUNDER + 2.0 * FAR_OUT)).to_bits() as u32,
            _ => coordinate.to_bits(),
        };
        let sum: u64 = (0..AXES).map(|axis| u64::from(cell(place[axis])) * u64::from(self.steps[axis])).sum();
        let quotient = ((u128::from(sum) * u128::from(self.reciprocal)) >> 64) as u64;
        if is_finite(place) { self.wrap((sum - quotient * u64::from(self.buckets)) as u32) } else { self.buckets }
    }

    /// Finds the buckets of the points from `first` on. It is inlined so that each vector level compiles it.
    #[inline(always)]
    pub(super) fn find_buckets(self, points: &Points, first: usize, buckets: &mut [u32]) {
        #[inline(always)]
        fn each<const AXES: usize>(points: &Points, first: usize, buckets: &mut [u32], find: impl Fn(Place) -> u32) {
            let [x, y, z] = [0, 1, AXES - 1].map(|axis| &points.coords[axis][first..][..buckets.len()]);
            for (bucket, ((&x, &y), &z)) in buckets.iter_mut().zip(x.iter().zip(y).zip(z)) {
                *bucket = find([x, y, z]);
            }
        }
        match (points.axes(), self.reciprocal) {
            (2, 0) => each::<2>(points, first, buckets, |place| self.bucket_in_box::<2>(place)),
            (_, 0) => each::<3>(points, first, buckets, |place| self.bucket_in_box::<3>(place)),
            (2, _) => each::<2>(points, first, buckets, |place| self.wrapped_bucket::<2>(place)),
            (_, _) => each::<3>(points, first, buckets, |place| self.wrapped_bucket::<3>(place)),
        }
    }
}

/// The part of their bounds that holds all points but those far from the rest.
fn bulk(points: &Points, bounds: Bounds) -> Bounds {
    let mut bulk = bounds;
    for (axis, coords) in points.coords.iter().enumerate().filter(|(_, coords)| coords.len() > SAMPLE) {
        // Steps of the golden ratio fall in step with no order that the points may have been listed in.
        let position = |nth: u32| (u64::from(nth.wrapping_mul(0x9e37_79b9)) * coords.len() as u64) >> 32;
        let mut sample: [f32; SAMPLE] = std::array::from_fn(|nth| {
            lesser(greater(coords[position(nth as u32) as usize], bounds.low[axis]), bounds.high[axis])
        });
        let [low, high] =
            [SAMPLE / 32, SAMPLE - 1 - SAMPLE / 32].map(|nth| *sample.select_nth_unstable_by(nth, f32::total_cmp).1);
        let margin = high * 0.25 - low * 0.25;
        (bulk.low[axis], bulk.high[axis]) =
            (greater(low - margin, bounds.low[axis]), lesser(high + margin, bounds.high[axis]));
    }
    bulk
}
