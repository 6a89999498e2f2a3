//! Which rows a loop visits in one run, cut into spans.
//!
//! A span is a whole chunk, or a list of up to a chunk's worth of rows in one archetype. The cuts
//! depend only on which rows match, never on threads or fusion, so `Reduce` sees the same partials.

use super::Blueprint;
use crate::access::Term;
use crate::param::site::{Rows, Site};
use crate::query::data::Table;
use crate::query::filter::{QueryFilter, Verdict};
use crate::query::scan::{PassingWords, row_passes};
use crate::storage::archetype::{Archetype, ArchetypeId};
use crate::storage::component::ComponentId;
use crate::storage::dirty::set_bits;
use crate::storage::entity::Location;
use crate::storage::prefetch::Stream;
use crate::storage::watcher::Watcher;
use crate::storage::{CHUNK_ROWS, ReaderId};
use crate::world::World;
use crate::world::readers::Reader;
use std::any::TypeId;

/// Fused loops over rows that come from memory take turns on pieces of this size, and a `per_chunk`
/// function gets one at a time.
const PIECE_ROWS: usize = 256;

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
    pub(crate) fn pieces(self) -> impl Iterator<Item = Self> {
        (0..self.count()).step_by(PIECE_ROWS).map(move |offset| Self {
            start: self.start + offset as u32,
            count: PIECE_ROWS.min(self.count() - offset) as u16,
            ..self
        })
    }

    /// The rows of one column, from two pieces further on, to be loaded in `steps` steps per piece.
    #[inline]
    pub(crate) fn stream(&self, world: &World, component: ComponentId, steps: usize) -> Option<Stream> {
        let column = world.archetypes[self.archetype.index()].column(component)?;
        column.stream(self.start as usize + 2 * PIECE_ROWS, PIECE_ROWS, steps)
    }

    /// Orders the chunks of a world.
    #[inline]
    pub(crate) fn position(&self) -> u64 {
        u64::from(self.archetype.0) << 32 | u64::from(self.start)
    }

    #[inline(always)]
    fn site(&self, site: &Site, rows: Rows) -> Site {
        Site { archetype: Some(&site.world().archetypes[self.archetype.index()]), rows, ..*site }
    }

    #[inline(always)]
    pub(super) fn chunk_site(&self, site: &Site) -> Site {
        self.site(site, Rows { start: self.start as usize, count: self.count(), listed: None })
    }

    #[inline(always)]
    pub(super) fn listed_site(&self, site: &Site, listed: &'static [u32]) -> Site {
        let rows = &listed[self.start as usize..][..self.count()];
        self.site(site, Rows { start: 0, count: rows.len(), listed: Some(rows) })
    }
}

/// No row is in it twice.
#[derive(Default)]
pub struct Plan {
    pub(crate) spans: Vec<Span>,
    pub(crate) listed: Vec<u32>,
    pub(crate) rows: usize,
    valid_for: Option<Stamp>,
}

/// The versions of a world's layout and pairs. What was planned for one holds until either changes.
pub(super) type Stamp = (u64, u64);

impl Plan {
    pub(super) fn clear(&mut self) {
        self.spans.clear();
        self.listed.clear();
        (self.rows, self.valid_for) = (0, None);
    }

    fn push_chunk(&mut self, archetype: ArchetypeId, start: usize, len: usize) {
        let count = CHUNK_ROWS.min(len - start);
        self.spans.push(Span { archetype, start: start as u32, count: count as u16, listed: false });
        self.rows += count;
    }

    fn push_archetype(&mut self, archetype: ArchetypeId, len: usize) {
        (0..len).step_by(CHUNK_ROWS).for_each(|start| self.push_chunk(archetype, start, len));
    }

    /// Makes spans of the listed rows from `start` on, which are all in one archetype.
    #[inline]
    fn seal_list(&mut self, archetype: ArchetypeId, start: usize) {
        for start in (start..self.listed.len()).step_by(CHUNK_ROWS) {
            let count = CHUNK_ROWS.min(self.listed.len() - start);
            self.spans.push(Span { archetype, start: start as u32, count: count as u16, listed: true });
            self.rows += count;
        }
    }

    /// Replaces the plan with these rows, in this order.
    pub(super) fn set_rows(&mut self, locations: &[Location]) {
        self.clear();
        for run in locations.chunk_by(|a, b| a.archetype == b.archetype) {
            let start = self.listed.len();
            self.listed.extend(run.iter().map(|location| location.row));
            self.seal_list(run[0].archetype, start);
        }
    }

    pub(super) fn for_each_row(&self, mut visit: impl FnMut(Location)) {
        for span in &self.spans {
            let positions = span.start..span.start + u32::from(span.count);
            let row = |position: u32| if span.listed { self.listed[position as usize] } else { position };
            positions.for_each(|position| visit(Location { archetype: span.archetype, row: row(position) }));
        }
    }
}

/// A system's filter, whatever its type.
pub(crate) trait Selector: Send + Sync {
    fn admits(&self, archetype: &Archetype) -> bool;
    fn admits_row(&self, world: &World, location: Location) -> bool;
    /// Appends the passing rows of archetypes that it admits.
    fn select(&self, world: &World, archetypes: &[ArchetypeId], plan: &mut Plan);
}

pub(crate) type NewSelector = fn(&mut World, &mut Reader) -> Box<dyn Selector>;

struct FilterState<F: QueryFilter> {
    state: F::State,
    reader: ReaderId,
}

pub(super) fn new_selector<F: QueryFilter>(world: &mut World, reader: &mut Reader) -> Box<dyn Selector> {
    F::register(world, reader);
    Box::new(FilterState::<F> { state: F::state(&world.components), reader: reader.id })
}

impl<F: QueryFilter> FilterState<F> {
    fn table<'w>(&self, world: &'w World, id: ArchetypeId) -> Table<'w> {
        Table { world, archetype: &world.archetypes[id.index()], reader: self.reader }
    }
}

impl<F: QueryFilter> Selector for FilterState<F> {
    fn admits(&self, archetype: &Archetype) -> bool {
        F::verdict(self.state, archetype) != Verdict::None
    }

    fn admits_row(&self, world: &World, location: Location) -> bool {
        row_passes::<F>(self.state, self.table(world, location.archetype), location.row as usize)
    }

    fn select(&self, world: &World, archetypes: &[ArchetypeId], plan: &mut Plan) {
        for &id in archetypes {
            let table = self.table(world, id);
            let len = table.archetype.len();
            if const { !F::PER_ROW } || F::verdict(self.state, table.archetype) == Verdict::All {
                plan.push_archetype(id, len);
                continue;
            }
            let (mut words, mut unsealed) = (PassingWords::<F>::new(self.state, table), plan.listed.len());
            while let Some((word, bits)) = words.next() {
                if words.take_whole_chunk(word, bits) {
                    plan.seal_list(id, std::mem::replace(&mut unsealed, plan.listed.len()));
                    plan.push_chunk(id, word * 64, len);
                } else {
                    set_bits(bits).for_each(|at| plan.listed.push((word * 64 + at) as u32));
                }
            }
            plan.seal_list(id, unsealed);
        }
    }
}

/// The archetypes and rows that one system's loop is about.
pub struct Selection {
    required: Vec<ComponentId>,
    selector: Box<dyn Selector>,
    per_row: bool,
    watches: bool,
    /// For a filter that needs a mark: those of `matched` that have one in this run.
    marked: Option<(Watcher, Vec<ArchetypeId>)>,
    /// In rising order.
    matched: Vec<ArchetypeId>,
    examined: usize,
}

impl Selection {
    /// `None` for a service. The system's parameters have registered their components.
    pub(crate) fn new(
        world: &mut World,
        reader: &mut Reader,
        blueprint: &Blueprint,
        required: &[TypeId],
    ) -> Option<Self> {
        Some(Self {
            selector: blueprint.selector?(world, reader),
            required: required.iter().map(|&type_id| world.components.id_of(type_id)).collect(),
            per_row: blueprint.per_row_filter,
            watches: blueprint.filter.any(&mut |term| matches!(term, Term::Watch(_))),
            marked: blueprint.filter.needs_mark().then(|| (reader.watcher.clone(), Vec::new())),
            matched: Vec::new(),
            examined: 0,
        })
    }

    /// `None` if the filter watches components, and so can pass other rows in every run.
    #[inline]
    pub(super) fn stamp(&self, world: &World, follows_pairs: bool) -> Option<Stamp> {
        let pairs_version = if follows_pairs || self.per_row { world.pairs_version } else { 0 };
        (!self.watches).then_some((world.layout_version, pairs_version))
    }

    #[inline]
    fn update(&mut self, world: &World) {
        for &id in &world.archetype_ids[self.examined..] {
            let archetype = &world.archetypes[id.index()];
            if self.required.iter().all(|&component| archetype.has(component)) && self.selector.admits(archetype) {
                self.matched.push(id);
            }
        }
        self.examined = world.archetypes.len();
    }

    /// Brings the plan up to date.
    #[inline]
    pub(crate) fn plan(&mut self, world: &World, plan: &mut Plan) {
        if self.watches || plan.valid_for != self.stamp(world, false) {
            self.replan(world, plan);
        }
    }

    fn replan(&mut self, world: &World, plan: &mut Plan) {
        self.update(world);
        plan.clear();
        let archetypes = match &mut self.marked {
            Some((watcher, marked)) => {
                watcher.narrow(&self.matched, marked);
                marked
            }
            None => &self.matched,
        };
        self.selector.select(world, archetypes, plan);
        plan.valid_for = self.stamp(world, false);
    }

    /// The rows of the matching archetypes, whether they pass or not.
    pub(super) fn candidate_rows(&mut self, world: &World) -> usize {
        self.update(world);
        self.matched.iter().map(|id| world.archetypes[id.index()].len()).sum()
    }

    /// Follows [`candidate_rows`](Self::candidate_rows).
    pub(super) fn contains(&self, world: &World, location: Location) -> bool {
        self.matched.binary_search(&location.archetype).is_ok()
            && (!self.per_row || self.selector.admits_row(world, location))
    }
}
