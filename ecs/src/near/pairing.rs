//! The sources and the targets of one run of a pair loop, with a copy of what it reads of each target.

use super::grid::{Cells, GAP, Grid, NamedPoint};
use super::{Coords, squared};
use crate::storage::trim::Peak;
use std::ops::Range;

/// With fewer sources than one for so many targets, they are too far apart to share any work.
const FEW: usize = 16;

#[derive(Default)]
struct Side<C> {
    added: Vec<NamedPoint<C>>,
    grid: Grid<C>,
}

#[derive(Clone, Copy, PartialEq, Default)]
enum SourceOrder {
    #[default]
    AsAdded,
    ByCell,
    /// By cell, and they are the targets.
    AsTargets,
}

/// Where the sources and the targets are: all of a [`Pairing`] that does not depend on the user's types.
#[derive(Default)]
pub struct Sides<C> {
    /// The names of the sources, in the order of adding.
    source_names: Vec<u32>,
    sources: Side<C>,
    targets: Side<C>,
    order: SourceOrder,
    /// Scratch space for dropping the targets that are far from every source.
    marks: Vec<bool>,
    kept: Vec<u32>,
    /// The last numbers of buckets: for all the targets, and for those that are kept.
    sizes: [(usize, u32); 2],
    peak: Peak,
}

pub(crate) struct Pairing<C, V> {
    sides: Sides<C>,
    /// The targets' values as they were added, and by cell.
    added_values: Vec<V>,
    values: Vec<V>,
}

/// Sources that lie close together, each in its lane. The other lanes are nowhere.
pub(crate) struct Crowd<const LANES: usize> {
    axes: [[f32; LANES]; 3],
    radius_squared: f32,
    pub(crate) names: [u32; LANES],
    pub(crate) len: usize,
    pub(crate) first_bucket: u32,
    pub(crate) last_bucket: u32,
}

/// The most candidates that are sifted at a time.
const SIFTED: usize = 128;

impl<const LANES: usize> Crowd<LANES> {
    #[inline(always)]
    pub(crate) fn is_near<C: Coords>(&self, lane: usize, place: &C) -> bool {
        squared::<C>(|axis| self.axes[axis][lane] - place.as_ref()[axis]) <= self.radius_squared
    }

    /// Visits the name, place and value of the candidates that may be near one of the first `width` lanes.
    #[inline(always)]
    pub(crate) fn meet<C: Coords, V: Copy>(
        &self,
        (grid, values): (&Grid<C>, &[V]),
        width: usize,
        mut candidates: &mut [Range<u32>],
        mut visit: impl FnMut(u32, C, V),
    ) {
        // In a plane so many are near that sifting costs more than it saves.
        if const { C::AXES == 2 } {
            for range in candidates.iter().map(|range| range.start as usize..range.end as usize) {
                let [x, y] = [0, 1].map(|axis| &grid.axes[axis][range.clone()]);
                for (((&name, &value), &x), &y) in grid.names[range.clone()].iter().zip(&values[range]).zip(x).zip(y) {
                    let mut place = C::default();
                    place.as_mut().copy_from_slice(&[x, y]);
                    visit(name, place, value);
                }
            }
        } else {
            let mut kept = [0; SIFTED];
            while let Some(count) = self.sift(grid, width, &mut candidates, &mut kept) {
                for &target in &kept[..count] {
                    let (name, place) = grid.point(target as usize);
                    visit(name, place, values[target as usize]);
                }
            }
        }
    }

    /// Takes some candidates, keeps those that are near any of the first `width` lanes, and returns how many they are.
    /// `None` when no candidate is left.
    #[inline(always)]
    fn sift<C: Coords>(
        &self,
        grid: &Grid<C>,
        width: usize,
        candidates: &mut &mut [Range<u32>],
        kept: &mut [u32; SIFTED],
    ) -> Option<usize> {
        let mut count = candidates.first().map(|_| 0)?;
        while let Some(range) = candidates.first_mut() {
            let taken = range.start as usize..(range.end as usize).min(range.start as usize + SIFTED - count);
            let axes = [0, 1, C::AXES - 1].map(|axis| &grid.axes[axis][taken.clone()]);
            for (at, target) in (range.start..taken.end as u32).enumerate() {
                let mut place = C::default();
                place.as_mut().iter_mut().zip(axes).for_each(|(coordinate, axis)| *coordinate = axis[at]);
                kept[count % SIFTED] = target;
                count += usize::from((0..width).fold(false, |any, lane| any | self.is_near(lane, &place)));
            }
            range.start = taken.end as u32;
            if range.start < range.end {
                break;
            }
            candidates.split_off_first_mut();
        }
        Some(count)
    }
}

impl<C: Coords> Sides<C> {
    fn has_few_sources(&self) -> bool {
        self.source_names.len() < self.targets.added.len() / FEW
    }

    pub(super) fn choose_order(&mut self, keeps_order: bool) {
        let target_names = self.targets.added.iter().map(|target| &target.name);
        self.order = match () {
            _ if keeps_order || self.has_few_sources() => SourceOrder::AsAdded,
            _ if self.source_names.iter().eq(target_names) => SourceOrder::AsTargets,
            _ => SourceOrder::ByCell,
        };
    }

    /// Builds the grids, and returns how many sources may have a pair. The order of the targets' grid gives the
    /// positions at which they were added.
    pub(super) fn sort(&mut self, radius: f32) -> usize {
        let has_few_sources = self.has_few_sources();
        let Self { sources, targets, .. } = self;
        let mut cells = Cells::new::<C>(radius, targets.added.len(), &mut self.sizes[0]);
        if has_few_sources {
            cells.keep_near(&mut targets.added, &sources.added, &mut self.kept, &mut self.marks);
            cells = Cells::new::<C>(radius, targets.added.len(), &mut self.sizes[1]);
        }
        targets.grid.build(cells, &targets.added);
        if has_few_sources {
            targets.grid.order.iter_mut().for_each(|position| *position = self.kept[*position as usize]);
        }
        if self.order == SourceOrder::ByCell {
            sources.grid.build(cells, &sources.added);
        }
        self.sorted_sources().map_or(self.source_names.len(), |grid| grid.order.len())
    }

    pub(super) fn trim(&mut self) {
        let peak = std::mem::take(&mut self.peak);
        { peak }.trim(&mut self.source_names);
        { peak }.trim(&mut self.sources.added);
        { peak }.trim(&mut self.targets.added);
        { peak }.trim(&mut self.marks);
        self.kept.clear();
        { peak }.trim(&mut self.kept);
        self.sources.grid.trim();
        self.targets.grid.trim();
    }

    #[inline(always)]
    fn sorted_sources(&self) -> Option<&Grid<C>> {
        match self.order {
            SourceOrder::AsAdded => None,
            SourceOrder::ByCell => Some(&self.sources.grid),
            SourceOrder::AsTargets => Some(&self.targets.grid),
        }
    }
}

impl<C: Coords, V: Copy> Pairing<C, V> {
    pub(crate) fn new() -> Self {
        Self { sides: C::empty(), added_values: Vec::new(), values: Vec::new() }
    }

    pub(crate) fn clear(&mut self) {
        self.sides.source_names.clear();
        self.sides.sources.added.clear();
        self.sides.targets.added.clear();
        self.added_values.clear();
    }

    #[inline(always)]
    pub(crate) fn add_target(&mut self, name: u32, place: C, value: V) {
        self.sides.targets.added.push(NamedPoint { name, place });
        self.added_values.push(value);
    }

    /// The names of the sources, to add to.
    pub(crate) fn sources_mut(&mut self) -> &mut Vec<u32> {
        &mut self.sides.source_names
    }

    /// Sorts the targets, and the sources unless they keep their order. Returns how many sources may have a pair.
    pub(crate) fn finish(&mut self, radius: f32, keeps_order: bool, place: impl Fn(u32) -> C) -> usize {
        let Self { sides, added_values, values } = self;
        sides.peak.note(sides.source_names.len().max(added_values.len()));
        if added_values.is_empty() {
            return 0;
        }
        C::choose_order(sides, keeps_order);
        if sides.order != SourceOrder::AsTargets {
            sides.sources.added.extend(sides.source_names.iter().map(|&name| NamedPoint { name, place: place(name) }));
        }
        let sources = C::sort(sides, radius);
        values.clear();
        values.extend(sides.targets.grid.order.iter().map(|&position| added_values[position as usize]));
        sources
    }

    pub(crate) fn trim(&mut self) {
        { self.sides.peak }.trim(&mut self.added_values);
        { self.sides.peak }.trim(&mut self.values);
        C::trim(&mut self.sides);
    }

    #[inline(always)]
    pub(crate) fn targets(&self) -> &Grid<C> {
        &self.sides.targets.grid
    }

    /// In the order of the targets' grid.
    #[inline(always)]
    pub(crate) fn values(&self) -> &[V] {
        &self.values
    }

    pub(crate) fn has_sorted_sources(&self) -> bool {
        self.sides.sorted_sources().is_some()
    }

    pub(crate) fn source_names(&self) -> &[u32] {
        self.sides.sorted_sources().map_or(&self.sides.source_names, |grid| &grid.names)
    }

    #[inline(always)]
    pub(crate) fn source(&self, at: usize) -> (u32, C) {
        self.sides
            .sorted_sources()
            .map_or_else(|| (self.sides.source_names[at], self.sides.sources.added[at].place), |grid| grid.point(at))
    }

    /// The first of some sorted sources, and those that follow it without a gap. Lane 0 is that of the source `first`.
    #[inline(always)]
    pub(crate) fn crowd<const LANES: usize>(&self, first: usize, sources: Range<usize>) -> Crowd<LANES> {
        let grid = self.sides.sorted_sources().expect("only sorted sources go in lanes");
        let mut buckets = grid.buckets[sources.clone()].iter().copied();
        let first_bucket = buckets.next().expect("a crowd has a source");
        let (mut last_bucket, mut len) = (first_bucket, 1);
        while let Some(bucket) = buckets.next().filter(|bucket| bucket - last_bucket <= GAP) {
            (last_bucket, len) = (bucket, len + 1);
        }
        let (mut axes, from) = ([[f32::NAN; LANES]; 3], (sources.start - first) as u32);
        for (lanes, sorted) in axes.iter_mut().zip(&grid.axes).take(C::AXES) {
            let sorted: [f32; LANES] = *sorted[first..].first_chunk().expect("it is padded");
            // All bits set are a NaN.
            let is_outside = |lane: usize| u32::from((lane as u32).wrapping_sub(from) >= len).wrapping_neg();
            *lanes = std::array::from_fn(|lane| f32::from_bits(sorted[lane].to_bits() | is_outside(lane)));
        }
        let names = *grid.names[first..].first_chunk().expect("it is padded");
        Crowd { axes, radius_squared: grid.cells.radius_squared, names, len: len as usize, first_bucket, last_bucket }
    }
}
