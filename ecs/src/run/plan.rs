//! Which rows a loop visits in one run, cut into spans.
//!
//! A chunk whose rows all match is one span. The matching rows between two such chunks of an archetype are listed, and
//! the list is cut after each chunk's worth of rows. A loop with a sparse parameter lists all its rows.
//!
//! `Reduce` has a partial for each span, so the cuts must depend only on which rows match: not on threads or fusion,
//! and not on how the matcher found the rows, which depends on marks that a restore or a load does not bring back.

use crate::param::sample::Runs;
use crate::param::site::{Loop, Site, SpanRows, ThreadContext};
use crate::query::filter::{QueryFilter, Verdict};
use crate::query::matcher::{Criteria, Matcher, States};
use crate::query::scan::PassingWords;
use crate::query::table::{CandidateEntities, TableRef};
use crate::rules::access::{Access, Terms};
use crate::rules::signature::Kind;
use crate::rules::term::Trait;
use crate::storage::entity::{Entity, Location};
use crate::storage::ids::{ArchetypeId, ComponentId};
use crate::storage::pair_lists::Lists;
use crate::storage::prefetch::Stream;
use crate::storage::sparse::row_in;
use crate::storage::trim::Peak;
use crate::storage::{CHUNK_ROWS, PIECE_ROWS};
use crate::world::World;
use crate::world::readers::Reader;
use std::ops::Range;

#[derive(Clone, Copy, PartialEq)]
pub struct Span {
    archetype: ArchetypeId,
    /// The first row of the chunk or piece, or the first position in the plan's list of rows.
    start: u32,
    count: u16,
    listed: bool,
}

impl Span {
    #[inline]
    pub(crate) fn count(&self) -> usize {
        self.count.into()
    }

    #[inline]
    pub(crate) fn is_listed(&self) -> bool {
        self.listed
    }

    /// The span is not listed.
    #[inline]
    pub(super) fn pieces(self) -> Pieces {
        Pieces(self)
    }

    /// The rows of one column, from two pieces further on, to be loaded in `steps` steps per piece.
    #[inline]
    pub(super) fn stream(self, world: &World, component: ComponentId, steps: usize) -> Option<Stream> {
        world.tables()[self.archetype].column(component)?.stream(self.start as usize + 2 * PIECE_ROWS, steps)
    }

    /// Its rows, or its places in a list.
    #[inline]
    pub(super) fn positions(&self) -> Range<usize> {
        self.start as usize..self.start as usize + self.count()
    }

    /// Orders the chunks of a world.
    #[inline]
    pub(crate) fn position(&self) -> u64 {
        u64::from(self.archetype.0) << 32 | u64::from(self.start)
    }

    #[inline(always)]
    pub(super) fn chunk_site<'w>(&self, thread: ThreadContext<'w>, world: &'w World, within: Loop) -> Site<'w> {
        let rows = SpanRows { start: self.start as usize, count: self.count(), listed: None };
        Site {
            thread,
            within,
            of_pairs: within == Loop::Pairs,
            table: Some(TableRef { world, id: self.archetype }),
            rows,
        }
    }

    #[inline(always)]
    pub(super) fn listed_site<'w>(
        &self,
        thread: ThreadContext<'w>,
        world: &'w World,
        within: Loop,
        listed: &'w [u32],
    ) -> Site<'w> {
        let rows = &listed[self.start as usize..][..self.count()];
        Site {
            rows: SpanRows { start: 0, count: rows.len(), listed: Some(rows) },
            ..self.chunk_site(thread, world, within)
        }
    }
}

/// What is left of a chunk.
pub(super) struct Pieces(Span);

impl Iterator for Pieces {
    type Item = Span;

    #[inline]
    fn next(&mut self) -> Option<Span> {
        let piece = Span { count: self.0.count.min(PIECE_ROWS as u16), ..self.0 };
        (self.0.start, self.0.count) = (piece.start + u32::from(piece.count), self.0.count - piece.count);
        (piece.count > 0).then_some(piece)
    }
}

/// Some rows of one archetype.
pub(super) enum Stretch<'a> {
    Chunk(Range<usize>),
    Listed(&'a [u32]),
}

/// No row is in it twice, except in a loop over events, which is serial.
#[derive(Default)]
#[repr(C)]
pub struct Plan {
    pub(super) rows: usize,
    pub(super) spans: Vec<Span>,
    pub(super) listed: Vec<u32>,
    /// In a loop over events, the number of each listed row's.
    pub(super) events: Vec<u32>,
    /// In a `parents_first` loop, the spans that must wait until all before them have run.
    pub(super) level_starts: Vec<usize>,
    peaks: [Peak; 2],
}

impl Plan {
    pub(super) fn clear(&mut self) {
        self.peaks[0].note(self.spans.len());
        self.peaks[1].note(self.listed.len());
        self.spans.clear();
        self.listed.clear();
        self.events.clear();
        self.level_starts.clear();
        self.rows = 0;
    }

    pub(super) fn trim(&mut self) {
        self.peaks[0].trim(&mut self.spans);
        { self.peaks[1] }.trim(&mut self.events);
        self.peaks[1].trim(&mut self.listed);
    }

    pub(super) fn push_chunk(&mut self, archetype: ArchetypeId, start: usize, len: usize) {
        let count = CHUNK_ROWS.min(len - start);
        self.spans.push(Span { archetype, start: start as u32, count: count as u16, listed: false });
        self.rows += count;
    }

    fn push_archetype(&mut self, archetype: ArchetypeId, len: usize) {
        (0..len).step_by(CHUNK_ROWS).for_each(|start| self.push_chunk(archetype, start, len));
    }

    fn push_archetypes(&mut self, world: &World, archetypes: &[ArchetypeId]) {
        self.spans.reserve(archetypes.len());
        archetypes.iter().for_each(|&id| self.push_archetype(id, world.tables()[id].len()));
    }

    /// Lists the rows of the set bits. A known count keeps the list's length out of the loop.
    #[inline]
    fn list_word(&mut self, word: usize, mut bits: u64) {
        self.listed.extend((0..bits.count_ones()).map(|_| {
            let row = word as u32 * 64 + bits.trailing_zeros();
            bits &= bits - 1;
            row
        }));
    }

    /// Makes spans of the listed rows at some positions, which are all in one archetype.
    fn seal_list(&mut self, archetype: ArchetypeId, positions: Range<usize>) {
        for start in positions.clone().step_by(CHUNK_ROWS) {
            let count = CHUNK_ROWS.min(positions.end - start);
            self.spans.push(Span { archetype, start: start as u32, count: count as u16, listed: true });
            self.rows += count;
        }
    }

    /// The same for rising rows of an archetype that has `len`. Rows that fill a chunk become that chunk, as they do
    /// in [`Selector::select`].
    fn seal_rising(&mut self, archetype: ArchetypeId, start: usize, len: usize) {
        let (mut unsealed, mut at) = (start, start);
        while let Some(&row) = self.listed.get(at) {
            let (first, count) = (row as usize, CHUNK_ROWS.min(len - row as usize));
            let ends_chunk = |&last: &u32| last as usize == first + count - 1;
            if first.is_multiple_of(CHUNK_ROWS) && self.listed.get(at + count - 1).is_some_and(ends_chunk) {
                self.seal_list(archetype, unsealed..at);
                self.push_chunk(archetype, first, len);
                at += count;
                unsealed = at;
            } else {
                at += 1;
            }
        }
        self.seal_list(archetype, unsealed..at);
    }

    /// Lists these rows, in this order.
    fn push_rows(&mut self, locations: &[Location]) {
        for run in locations.chunk_by(|a, b| a.archetype == b.archetype) {
            let start = self.listed.len();
            self.listed.extend(run.iter().map(|location| location.row));
            self.seal_list(run[0].archetype, start..self.listed.len());
        }
    }

    /// Lists rows that must share a span, a chunk's worth at most. They join the last span of the level if they fit.
    pub(super) fn push_together(&mut self, archetype: ArchetypeId, rows: &[u32]) {
        let (start, level) = (self.listed.len(), self.level_starts.last().copied().unwrap_or(0));
        self.listed.extend_from_slice(rows);
        match self.spans[level..].last_mut() {
            Some(last) if last.listed && last.archetype == archetype && last.count() + rows.len() <= CHUNK_ROWS => {
                last.count += rows.len() as u16;
                self.rows += rows.len();
            }
            _ => self.seal_list(archetype, start..self.listed.len()),
        }
    }

    /// The turns of one level, of so many in all. Only a `parents_first` loop has several, and its turns are its spans.
    pub(super) fn level(&self, nth: usize, turns: usize) -> Range<usize> {
        let start = nth.checked_sub(1).map_or(0, |before| self.level_starts[before]);
        start..self.level_starts.get(nth).copied().unwrap_or(turns)
    }

    /// Appends rising rows, cut as if a scan had found them.
    fn push_rising(&mut self, world: &World, locations: &[Location]) {
        for run in locations.chunk_by(|a, b| a.archetype == b.archetype) {
            let (start, archetype) = (self.listed.len(), run[0].archetype);
            self.listed.extend(run.iter().map(|location| location.row));
            self.seal_rising(archetype, start, world.tables()[archetype].len());
        }
    }

    /// Appends the rows of another plan whose entities have some sparse components, and a list in `sources` if given.
    fn push_sifted(&mut self, world: &World, all: &Self, sets: &[ComponentId], sources: Option<&Lists>) {
        for spans in all.spans.chunk_by(|a, b| a.archetype == b.archetype) {
            let (start, archetype) = (self.listed.len(), spans[0].archetype);
            let slots = world.tables()[archetype].indices();
            for span in spans {
                match span.listed {
                    true => self.listed.extend_from_slice(&all.listed[span.positions()]),
                    false => self.listed.extend(span.start..span.start + u32::from(span.count)),
                }
            }
            let holders = sets.iter().filter_map(|&component| Some(world.tables().set(component)?.row_of()));
            for members in holders.chain(sources.map(Lists::list_of)) {
                // `retain` would branch, and be mispredicted.
                let (rows, mut kept) = (&mut self.listed[start..], 0);
                for at in 0..rows.len() {
                    let row = rows[at];
                    rows[kept] = row;
                    kept += usize::from(row_in(members, slots[row as usize]).is_some());
                }
                self.listed.truncate(start + kept);
            }
            if sets.is_empty() {
                self.seal_rising(archetype, start, slots.len());
            } else {
                self.seal_list(archetype, start..self.listed.len());
            }
        }
    }

    /// Lists some rows, in spans of at most `size`.
    pub(super) fn push_tiles(&mut self, runs: &Runs, size: usize) {
        for runs in runs.runs().chunk_by(|a, b| a.archetype == b.archetype) {
            let (first, archetype) = (self.listed.len(), runs[0].archetype);
            runs.iter().for_each(|run| self.listed.extend(run.rows.clone()));
            let end = self.listed.len();
            let tile = |start: usize| Span {
                archetype,
                start: start as u32,
                count: size.min(end - start) as u16,
                listed: true,
            };
            self.spans.extend((first..end).step_by(size).map(tile));
        }
        self.rows += runs.len();
    }

    pub(super) fn list_rows(&self, runs: &mut Runs) {
        runs.clear();
        for span in &self.spans {
            if span.listed {
                let rows = self.listed[span.positions()].chunk_by(|row, next| row + 1 == *next);
                rows.for_each(|rows| runs.push(span.archetype, rows[0] as usize..rows[0] as usize + rows.len()));
            } else {
                runs.push(span.archetype, span.positions());
            }
        }
    }

    /// The rows, with the lists of neighbouring spans joined.
    pub(super) fn stretches(&self) -> impl Iterator<Item = (ArchetypeId, Stretch<'_>)> {
        let is_one_list = |a: &Span, b: &Span| a.listed && b.listed && a.archetype == b.archetype;
        self.spans.chunk_by(is_one_list).map(|spans| {
            let rows = spans[0].positions().start..spans[spans.len() - 1].positions().end;
            (
                spans[0].archetype,
                if spans[0].listed { Stretch::Listed(&self.listed[rows]) } else { Stretch::Chunk(rows) },
            )
        })
    }
}

/// A system's filter, whatever its type.
pub(super) trait Selector: Criteria {
    /// Appends the passing rows of archetypes that it admits.
    fn select(&self, world: &World, archetypes: &[ArchetypeId], plan: &mut Plan);
}

pub(super) type NewSelector = fn(&mut World, &mut Reader) -> Box<dyn Selector>;

pub(super) fn new_selector<F: QueryFilter>(world: &mut World, reader: &mut Reader) -> Box<dyn Selector> {
    Box::new(States::<(), F>::new(world, reader))
}

impl<F: QueryFilter> Selector for States<(), F> {
    fn select(&self, world: &World, archetypes: &[ArchetypeId], plan: &mut Plan) {
        if const { !F::PER_ROW } {
            return plan.push_archetypes(world, archetypes);
        }
        plan.spans.reserve(archetypes.len());
        for &id in archetypes {
            let (table, len) = (TableRef { world, id }, world.tables()[id].len());
            if F::verdict(self.filter, table) == Verdict::All {
                plan.push_archetype(id, len);
                continue;
            }
            let (mut words, mut unsealed) = (PassingWords::<F>::new(self.filter, table), plan.listed.len());
            while let Some((word, bits)) = words.next() {
                if words.take_whole_chunk(word, bits) {
                    plan.seal_list(id, unsealed..plan.listed.len());
                    unsealed = plan.listed.len();
                    plan.push_chunk(id, word * 64, len);
                } else {
                    plan.list_word(word, bits);
                }
            }
            if unsealed < plan.listed.len() {
                plan.seal_list(id, unsealed..plan.listed.len());
            }
        }
    }
}

/// Whether the entity in a row has a sparse component.
fn has_member(world: &World, set: ComponentId, at: Location) -> bool {
    world.tables().holds(at.archetype, world.tables()[at.archetype].indices()[at.row as usize], set)
}

/// The archetypes and rows that one system's loop is about.
pub(super) struct Selection {
    selector: Box<dyn Selector>,
    matcher: Matcher,
    /// The sparse components that each entity must have.
    sets: Vec<ComponentId>,
    /// Whether the function can tell where the rows are cut.
    has_reduce: bool,
    /// Scratch space.
    unsifted: Plan,
    rows: Vec<Location>,
    targets: Vec<Entity>,
    peak: Peak,
}

impl Selection {
    pub(super) fn new(selector: Box<dyn Selector>, world: &World, access: &Access, terms: Terms) -> Self {
        let required = access.required().map(|item| world.tables().components.id_of_rust(item.id));
        let (sets, columns): (Vec<_>, _) = required.partition(|&component| world.tables().set(component).is_some());
        let matcher = Matcher::new(columns, terms.filter, matches!(terms.kind, Kind::Pairs(..)) || !sets.is_empty());
        let (unsifted, rows, targets, peak) = Default::default();
        Self { selector, matcher, sets, has_reduce: access.has(Trait::Reduce), unsifted, rows, targets, peak }
    }

    /// Whether the last plan may be out of date.
    #[inline]
    pub(super) fn is_stale(&self, world: &World) -> bool {
        self.matcher.is_stale(world)
    }

    /// Makes the plan anew. In a loop over a relation, only the entities with a list in `sources` need to be in it.
    pub(super) fn plan(&mut self, world: &World, reader: &Reader, sources: Option<&Lists>, plan: &mut Plan) {
        let owners = sources.map(|lists| CandidateEntities::Entities(lists.owners()));
        let candidates =
            self.sets.iter().fold(owners, |so_far, &component| CandidateEntities::holders(world, component, so_far));
        // SAFETY: this matcher is used with no other criteria.
        unsafe { self.matcher.search(world, reader, &*self.selector, candidates) };
        // The search may or may not have left out the rows without a pair. The loop skips them, but they move the cuts.
        let sources = sources.filter(|_| self.has_reduce);
        let sifts = !self.sets.is_empty() || sources.is_some();
        let all = if sifts { &mut self.unsifted } else { &mut *plan };
        all.clear();
        all.push_rising(world, self.matcher.found().rows);
        self.selector.select(world, self.matcher.found().archetypes, all);
        if sifts {
            plan.clear();
            plan.push_sifted(world, &self.unsifted, &self.sets, sources);
        }
    }

    /// Makes a plan with a row for each of some events whose target matches, in their order.
    pub(super) fn plan_events(&mut self, world: &World, list_targets: impl FnOnce(&mut Vec<Entity>), plan: &mut Plan) {
        plan.clear();
        self.targets.clear();
        list_targets(&mut self.targets);
        self.peak.note(self.targets.len());
        // SAFETY: this matcher is used with no other criteria.
        unsafe { self.matcher.occupied(world, &*self.selector) };
        // The lookups miss the cache, and in a loop of their own many are under way at once.
        let (entities, nowhere) = (world.entity_slots(), Location { archetype: ArchetypeId::NONE, row: 0 });
        self.rows.extend(self.targets.iter().map(|&target| entities.locate(target).unwrap_or(nowhere)));
        let (Self { matcher, selector, sets, rows, .. }, mut kept) = (&mut *self, 0);
        plan.events.resize(rows.len(), 0);
        let (all, events) = (&mut rows[..], &mut plan.events[..]);
        for event in 0..all.len() {
            let at = all[event];
            if matcher.admits(world, &**selector, at) && sets.iter().all(|&set| has_member(world, set, at)) {
                (all[kept], events[kept], kept) = (at, event as u32, kept + 1);
            }
        }
        rows.truncate(kept);
        plan.events.truncate(kept);
        plan.push_rows(&self.rows);
        self.rows.clear();
    }

    pub(super) fn trim(&mut self) {
        self.unsifted.trim();
        { self.peak }.trim(&mut self.rows);
        self.peak.trim(&mut self.targets);
    }
}
