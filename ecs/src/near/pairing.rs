//! The sources and the targets of one run of a pair loop.

use super::cells::Cells;
use super::grid::{Grid, Means};
use super::kept::{Kept, Shelf};
use super::points::{Points, gather, list_where};
use super::scan::{ListSearch, Lists, TILE, find_buckets};
use crate::simd::Simd;
use smallvec::SmallVec;
use std::ops::Range;

/// With fewer sources than one for so many targets, it pays to drop the far targets before they are sorted.
const FEW: usize = 16;

#[derive(Default)]
pub(crate) struct Pairing {
    /// The caller fills these before `sort`, but not the sources if they are the targets. `sort` swaps the first for a stale list.
    pub(crate) new_targets: Points,
    pub(crate) sources: Points,
    source_list: SourceList,
    targets: Kept<Grid>,
    radius: f32,
    scratch: Scratch,
}

/// Where the sources' points are.
#[derive(Clone, Copy, PartialEq, Default)]
enum SourceList {
    #[default]
    Own,
    Targets,
    SortedTargets,
}

#[derive(Default)]
struct Scratch {
    marks: Vec<bool>,
    buckets: Vec<u32>,
    numbers: Vec<u32>,
    points: Points,
    grid: Grid,
}

impl Pairing {
    /// Sorts the targets, unless a grid of them is at hand. The radius is not negative.
    pub(crate) fn sort(&mut self, radius: f32, sources_are_targets: bool, shelf: &Shelf, means: Means<'_>) {
        (self.radius, self.source_list) =
            (radius, if sources_are_targets { SourceList::Targets } else { SourceList::Own });
        let Self { new_targets, sources, targets, scratch, .. } = self;
        targets.update(shelf, new_targets, radius.to_bits(), |grid, targets, is_repeat| {
            // Targets that stand still are worth sorting whole, once.
            let has_few_sources = !sources_are_targets && !is_repeat && sources.len() < targets.len() / FEW;
            let is_partial = has_few_sources && scratch.pick_near(radius, targets, sources, means.simd);
            let points = if is_partial { &scratch.points } else { targets };
            grid.sort(Cells::for_radius(radius, points), points, means);
            if is_partial {
                grid.renumber(&scratch.numbers);
            }
            !is_partial
        });
    }

    /// The targets that may have a pair.
    #[inline(always)]
    pub(crate) fn targets(&self) -> &Grid {
        &self.targets.get().value
    }

    pub(crate) fn has_targets(&self) -> bool {
        self.targets().placed() > 0
    }

    #[inline(always)]
    pub(crate) fn sources(&self) -> &Points {
        match self.source_list {
            SourceList::Own => &self.sources,
            SourceList::Targets => &self.targets.get().points,
            SourceList::SortedTargets => self.targets().sorted(),
        }
    }

    /// Sorts each of some stretches of the sources by cell, and `rows` along with them. `firsts` has where each begins.
    pub(crate) fn sort_sources(&mut self, firsts: &[u32], rows: &mut [u32], means: Means<'_>) {
        let (targets, Scratch { buckets, numbers, points, grid, .. }) = (self.targets.get(), &mut self.scratch);
        let (sources, grid) = if self.source_list == SourceList::Own {
            grid.sort(*targets.value.cells(), &self.sources, means);
            (&self.sources, &*grid)
        } else {
            (&targets.points, &targets.value)
        };
        let positions = if let [_] = firsts {
            grid.order()
        } else {
            let mut next = SmallVec::<[u32; 16]>::from_slice(firsts);
            numbers.resize(sources.len(), 0);
            let (next, positions) = (next.as_mut_slice(), numbers.as_mut_slice());
            for &position in grid.order() {
                let next = &mut next[firsts.partition_point(|&first| first <= position) - 1];
                positions[*next as usize] = position;
                *next += 1;
            }
            numbers
        };
        rows.clone_into(buckets);
        gather(rows, buckets, positions);
        if self.source_list == SourceList::Targets && firsts.len() == 1 {
            self.source_list = SourceList::SortedTargets;
        } else {
            points.pick(sources, positions);
            std::mem::swap(&mut self.sources, points);
            self.source_list = SourceList::Own;
        }
    }

    /// Lists the targets of some of these sources, as [`Lists::search`] does. There are targets.
    pub(crate) fn search(&self, simd: Simd, sources: Range<usize>, lists: &mut Lists) {
        let (targets, found) = (self.targets(), &mut [0; TILE][..sources.len()]);
        let buckets = if self.source_list == SourceList::Targets {
            &targets.buckets()[sources.clone()]
        } else {
            find_buckets(simd, *targets.cells(), self.sources(), sources.start, found);
            found
        };
        lists.search(
            simd,
            ListSearch {
                grid: targets,
                most: self.radius * self.radius,
                sources: self.sources(),
                first: sources.start,
                buckets,
            },
        );
    }
}

impl Scratch {
    /// Puts into `points` the targets but for most that are near no source, and into `numbers` their positions. False if it
    /// cannot tell them apart.
    fn pick_near(&mut self, radius: f32, targets: &Points, sources: &Points, simd: Simd) -> bool {
        let Some(cells) = Cells::coarse(radius, sources, targets.len() * 2) else { return false };
        let Self { marks, buckets, numbers, points, .. } = self;
        marks.clear();
        marks.resize(cells.buckets as usize + 1, false);
        buckets.resize(targets.len(), 0);
        find_buckets(simd, cells, sources, 0, &mut buckets[..sources.len()]);
        for &bucket in buckets[..sources.len()].iter().filter(|&&bucket| bucket != cells.buckets) {
            let rows = &cells.rows[..if cells.axes() == 3 { 9 } else { 3 }];
            rows.iter().for_each(|row| marks[cells.wrap(bucket + row) as usize..][..3].fill(true));
        }
        find_buckets(simd, cells, targets, 0, buckets);
        let marks = marks.as_slice();
        list_where(buckets.iter().map(|&bucket| marks[bucket as usize]), targets.len(), numbers);
        points.pick(targets, numbers);
        true
    }
}
