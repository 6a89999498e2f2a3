//! Prepares a run of a `Near` loop, and takes its sources through the search. None of it depends on the user's types.

use super::plan::{Plan, Selection, Span};
use crate::cold_drop::ColdDrop;
use crate::near::grid::{Means, NANOS_PER_POINT};
use crate::near::pairing::Pairing;
use crate::near::scan::{Lists, TILE};
use crate::param::sample::{Runs, Usage};
use crate::pool::{Pool, Trial};
use crate::simd::Simd;
use crate::world::World;
use crate::world::readers::Reader;
use smallvec::SmallVec;
use std::sync::{Mutex, PoisonError};

/// About what the first two caches of a core hold, with room to spare for the rest.
const CACHE_BYTES: [usize; 2] = [24 << 10, 1536 << 10];
/// A target's place, name and share of the buckets.
const BYTES_PER_TARGET: usize = 16;
/// About the least that a source with a few targets takes.
const NANOS_PER_SOURCE: f64 = 30.0;

/// What a loop has to load.
#[derive(Clone, Copy)]
pub(super) struct Costs {
    pub(super) value_bytes: usize,
    /// Whether a source lies in many cache lines.
    pub(super) is_source_wide: bool,
}

#[derive(Default)]
pub(super) struct NearPlan {
    /// The sources as the filter found them.
    selected: Plan,
    pub(super) sources: Runs,
    pub(super) targets: Runs,
    pub(super) pairing: Pairing,
    /// Scratch space, one for each thread that has needed it.
    lists: Mutex<Vec<Lists>>,
    usage: Usage,
    trial: Trial,
}

/// Some sources of one archetype that have targets.
pub(super) struct Batch<'a> {
    pub(super) span: &'a Span,
    pub(super) len: usize,
    pub(super) rows: [u32; TILE],
    pub(super) names: [u32; TILE],
    /// Where each one's targets begin in `targets`, and how many they are. Both are 0 past `len`.
    pub(super) starts: [u32; TILE],
    pub(super) counts: [u32; TILE],
    /// As [`Lists::targets`] gives them.
    pub(super) targets: &'a [u32],
}

impl NearPlan {
    #[inline(never)]
    pub(super) fn new() -> ColdDrop<Box<Self>> {
        ColdDrop::default()
    }

    /// Lists the sources, and says whether there are any.
    pub(super) fn select(&mut self, world: &World, reader: &Reader, selection: &mut Selection) -> bool {
        if selection.is_stale(world) || self.sources.len() == 0 {
            selection.plan(world, reader, None, &mut self.selected);
            self.selected.list_rows(&mut self.sources);
        }
        self.sources.len() > 0
    }

    pub(super) fn sources_are_targets(&self) -> bool {
        self.sources == self.targets
    }

    /// Follows the listing of the targets. It calls `work`, which samples and sorts, with the pool if that pays.
    pub(super) fn prepare(&mut self, pool: &Pool, work: &mut dyn FnMut(&mut Self, Option<&Pool>)) {
        let (points, mut trial) = (self.sources.len().max(self.targets.len()), std::mem::take(&mut self.trial));
        self.usage.note(points);
        pool.try_sharing(&mut trial, points as f64 * NANOS_PER_POINT, &mut |pool| work(self, pool));
        self.trial = trial;
    }

    /// Follows the sampling. It sorts the targets, and cuts the sources into tiles.
    pub(super) fn sort(&mut self, world: &World, radius: f32, means: Means<'_>, plan: &mut Plan) {
        self.pairing.sort(radius, self.sources_are_targets(), &world.shelf, means);
        if self.pairing.has_targets() {
            plan.push_tiles(&self.sources, TILE);
        }
    }

    /// Sources in the order of their rows reach all over the targets. By cell, the loop reaches all over the sources in their
    /// place, which costs more if those are wide, or if threads would then write to each other's cache lines.
    pub(super) fn is_quicker_by_cell(&self, costs: Costs, pool: &Pool) -> bool {
        let (sources, targets) = (self.sources.len(), self.pairing.targets().order().len());
        let bytes = targets * (costs.value_bytes + BYTES_PER_TARGET);
        let is_cheap = || !costs.is_source_wide && !pool.repays(sources as f64 * NANOS_PER_SOURCE);
        self.pairing.has_targets()
            && sources * 2 >= targets
            && (bytes > CACHE_BYTES[1] || bytes > CACHE_BYTES[0] && is_cheap())
    }

    pub(super) fn sort_sources(&mut self, means: Means<'_>, plan: &mut Plan) {
        let tables = self.sources.runs().chunk_by(|a, b| a.archetype == b.archetype);
        let firsts: SmallVec<[u32; 16]> = tables.map(|runs| runs[0].first).collect();
        self.pairing.sort_sources(&firsts, &mut plan.listed, means);
    }

    /// Searches around the sources of some tiles, and returns the number of pairs. In a batch the sources keep their order,
    /// or else come `by_count`, so that the lanes of a vector end together and a plain loop's end is predicted.
    pub(super) fn for_each_batch(
        &self,
        plan: &Plan,
        tiles: &[Span],
        simd: Simd,
        by_count: bool,
        visit: &mut dyn FnMut(&Batch<'_>),
    ) -> usize {
        let spare_lists = || self.lists.lock().unwrap_or_else(PoisonError::into_inner);
        let (mut lists, mut pairs) = (spare_lists().pop().unwrap_or_default(), 0);
        for span in tiles {
            let mut sources = span.positions();
            while !sources.is_empty() {
                self.pairing.search(simd, sources.clone(), &mut lists);
                let (rows, names) = (&plan.listed[sources.clone()], &self.pairing.sources().names[sources.clone()]);
                let zeros = [0; TILE];
                let mut batch = Batch {
                    span,
                    len: 0,
                    rows: zeros,
                    names: zeros,
                    starts: zeros,
                    counts: zeros,
                    targets: lists.targets(),
                };
                pairs += batch.fill(&lists, rows, names, by_count);
                if batch.len > 0 {
                    visit(&batch);
                }
                sources.start += lists.bounds().len() - 1;
            }
        }
        spare_lists().push(lists);
        pairs
    }

    /// Says whether it has given back its memory.
    pub(super) fn trim(&mut self) -> bool {
        self.usage.is_wasteful().then(|| *self = Self::default()).is_some()
    }
}

impl Batch<'_> {
    /// `true` for each of its sources, and then `false` up to a whole tile.
    #[inline]
    pub(super) fn flags(&self) -> &'static [bool] {
        static FLAGS: [[bool; TILE]; 2] = [[true; TILE], [false; TILE]];
        &FLAGS.as_flattened()[TILE - self.len..]
    }

    /// Returns the number of pairs.
    fn fill(&mut self, lists: &Lists, rows: &[u32], names: &[u32], by_count: bool) -> usize {
        /// The sources are sorted into so many classes, of which the last is for those without a target.
        const CLASSES: usize = 64;
        let (starts, ends) = (lists.bounds(), &lists.bounds()[1..]);
        let shift = (lists.longest() / (CLASSES as u32 - 1)).checked_ilog2().map_or(0, |log| log + 1);
        let (mut classes, most) = ([0_u8; TILE], if by_count { u32::MAX } else { 1 });
        for (class, (start, end)) in classes.iter_mut().zip(starts.iter().zip(ends)) {
            *class = (CLASSES as u32 - 1 - ((end - start + (1 << shift) - 1) >> shift).min(most)) as u8;
        }
        let (classes, mut firsts) = (&classes[..ends.len()], [0_u32; CLASSES]);
        let (mut ranks, mut order) = ([0_u8; TILE], [0_u8; TILE]);
        for (&class, rank) in classes.iter().zip(&mut ranks) {
            let count = &mut firsts[usize::from(class) % CLASSES];
            *rank = std::mem::replace(count, *count + 1) as u8;
        }
        firsts.iter_mut().fold(0, |before, first| before + std::mem::replace(first, before));
        self.len = firsts[CLASSES - 1] as usize;
        for (nth, (&class, &rank)) in classes.iter().zip(&ranks).enumerate() {
            order[(firsts[usize::from(class) % CLASSES] as usize + usize::from(rank)) % TILE] = nth as u8;
        }
        let (rows, names, starts) = (&rows[..ends.len()], &names[..ends.len()], &starts[..ends.len()]);
        for (at, nth) in order[..self.len].iter().map(|&nth| usize::from(nth)).enumerate() {
            (self.rows[at], self.names[at], self.starts[at], self.counts[at]) =
                (rows[nth], names[nth], starts[nth], ends[nth] - starts[nth]);
        }
        ends.last().map_or(0, |&pairs| pairs as usize)
    }
}
