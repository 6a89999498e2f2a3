//! The driver of `#[for_each_pair]`.
//!
//! Sources are visited as the rows of a `#[system]` are, and each source's targets in the order they
//! were related. The source's slots are made once for all its pairs. Target columns are looked up
//! once per run for each archetype, and a pair finds its row through the hint that it carries.

use super::parents_first::ParentsFirst;
use super::plan::{Plan, Selection, Span, Stamp, new_selector};
use super::simd::Simd;
use super::{Blueprint, Body, Driver, Instance, Options, Outcome, Runnable, System, conjure};
use crate::access::Shape;
use crate::param::Param;
use crate::param::pair::PairParam;
use crate::param::services::QueryState;
use crate::param::site::{Site, for_this_run};
use crate::query::data::{QueryData, Table};
use crate::query::filter::QueryFilter;
use crate::storage::archetype::ArchetypeId;
use crate::storage::edges::Edge;
use crate::storage::entity::Location;
use crate::storage::pairs::Relation;
use crate::storage::{CHUNK_ROWS, ReaderId};
use crate::world::World;
use crate::world::change::Writers;
use crate::world::readers::Reader;
use crate::world::relations::allows_self_pairs;
use std::any::{TypeId, type_name};
use std::marker::PhantomData;
use std::ptr::NonNull;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// With fewer sources than one in this many rows, it is cheaper to sort them than to scan the rows.
const SPARSE_SOURCES: usize = 16;

/// The system that calls `body` for each pair of `R` whose ends have what `P` asks for and pass
/// their filters.
pub const fn pairs<R, P, Filter, TargetFilter, F>(
    _: PhantomData<(R, P, Filter, TargetFilter)>,
    options: Options,
    _body: F,
) -> System
where
    R: Relation,
    P: PairParam<R>,
    Filter: QueryFilter,
    TargetFilter: QueryFilter,
    F: Body + for<'a> Fn(P::Item<'a>),
{
    let blueprint = Blueprint {
        identity: TypeId::of::<F>(),
        path: type_name::<F>,
        shape: Shape::Pairs { self_pairs: allows_self_pairs::<R>() },
        options,
        can_fail: false,
        params: P::TERM,
        filter: Filter::TERM,
        target_filter: TargetFilter::TERM,
        selector: Some(new_selector::<Filter>),
        per_row_filter: Filter::PER_ROW,
        instantiate: instantiate::<R, P, TargetFilter, F>,
    };
    System { blueprint, output: PhantomData }
}

fn instantiate<R, P, T, F>(world: &mut World, reader: &mut Reader, options: Options, _: Simd) -> Box<dyn Runnable>
where
    R: Relation,
    P: PairParam<R>,
    T: QueryFilter,
    F: Body + for<'a> Fn(P::Item<'a>),
{
    let driver = PairLoop::<R, P, T> {
        walk_one: PairLoop::<R, P, T>::walk::<F, true>,
        walk_many: PairLoop::<R, P, T>::walk::<F, false>,
        only_table: None,
        reader: reader.id,
        targets: QueryState::new(world, reader),
        tables: Vec::new(),
        sources: Vec::new(),
        parents_first: options.parents_first.then(Default::default),
        planned_for: None,
        calls: AtomicUsize::new(0),
    };
    Instance::<P::Source, _>::boxed(world, reader, driver)
}

/// An archetype that targets may be in.
struct TargetTable<D: QueryData, T: QueryFilter> {
    indices: &'static [u32],
    fetch: D::Fetch<'static>,
    filter: T::Rows<'static>,
}

impl<D: QueryData, T: QueryFilter> TargetTable<D, T> {
    #[inline(always)]
    fn fetch<'a>(&'a self) -> D::Fetch<'a> {
        // SAFETY: it only shortens the lifetime of shared references, which the compiler cannot see
        // through an associated type.
        unsafe { std::mem::transmute::<D::Fetch<'static>, D::Fetch<'a>>(self.fetch) }
    }
}

impl<D: QueryData, T: QueryFilter> Clone for TargetTable<D, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<D: QueryData, T: QueryFilter> Copy for TargetTable<D, T> {}

// SAFETY: the pointers stand for references to components, which are `Send` and `Sync`.
unsafe impl<D: QueryData, T: QueryFilter> Send for TargetTable<D, T> {}
// SAFETY: as above, and a loop that writes its targets is serial.
unsafe impl<D: QueryData, T: QueryFilter> Sync for TargetTable<D, T> {}

type SourceState<R, P> = <<P as PairParam<R>>::Source as Param>::State;

type Walk<R, P, T> = unsafe fn(&PairLoop<R, P, T>, &'static SourceState<R, P>, &Site) -> usize;

struct PairLoop<R, P: PairParam<R>, T: QueryFilter> {
    /// For targets that are all in one archetype, whose columns then stay in registers.
    walk_one: Walk<R, P, T>,
    walk_many: Walk<R, P, T>,
    only_table: Option<ArchetypeId>,
    reader: ReaderId,
    targets: QueryState<P::Target, T>,
    /// By archetype id. The entries point into the world, and are written anew before each run.
    tables: Vec<Option<TargetTable<P::Target, T>>>,
    /// Scratch space.
    sources: Vec<Location>,
    /// With the plan in the usual order.
    parents_first: Option<(ParentsFirst, Plan)>,
    planned_for: Option<Stamp>,
    calls: AtomicUsize,
}

impl<R: Relation, P: PairParam<R>, T: QueryFilter> Driver<P::Source> for PairLoop<R, P, T> {
    fn plan_pairs(&mut self, world: &World, selection: &mut Selection, plan: &mut Plan) {
        *self.calls.get_mut() = 0;
        let Some(pairs) = world.relations.get::<R>().filter(|pairs| pairs.len() > 0) else { return plan.clear() };
        // SAFETY: the tables are read only by the run that follows, during which the world is shared.
        self.find_target_tables(unsafe { for_this_run(world) });

        let stamp = selection.stamp(world, true);
        if stamp.is_some() && stamp == std::mem::replace(&mut self.planned_for, stamp) {
            return;
        }
        let unsorted = self.parents_first.as_mut().map_or(&mut *plan, |(_, unsorted)| unsorted);
        let sources = pairs.forward.owners();
        if sources.len() < selection.candidate_rows(world) / SPARSE_SOURCES {
            let locations = sources.iter().filter_map(|&source| world.entities.locate(source));
            self.sources.clear();
            self.sources.extend(locations.filter(|&location| selection.contains(world, location)));
            self.sources.sort_unstable();
            unsorted.set_rows(&self.sources);
        } else {
            selection.plan(world, unsorted);
        }
        if let Some((parents_first, unsorted)) = &mut self.parents_first {
            parents_first.sort(world, pairs, unsorted, plan);
        }
    }

    unsafe fn run(
        &self,
        state: &'static SourceState<R, P>,
        site: &Site,
        spans: &[Span],
        listed: &'static [u32],
    ) -> Outcome {
        let site = Site { visits_all: false, ..*site };
        let walk = if self.only_table.is_some() { self.walk_one } else { self.walk_many };
        let mut calls = 0;
        for span in spans {
            let site = if span.is_listed() { span.listed_site(&site, listed) } else { span.chunk_site(&site) };
            // SAFETY: `plan_pairs` made the tables along with the span, and the caller vouches for the rest.
            calls += unsafe { walk(self, state, &site) };
        }
        self.calls.fetch_add(calls, Relaxed);
        Outcome::Done
    }

    fn calls(&self) -> Option<usize> {
        Some(self.calls.load(Relaxed))
    }
}

/// Reports the sources that the function was called for, also after a panic.
struct Visited<'a, S: Param> {
    state: &'static S::State,
    site: &'a Site,
    calls: &'a mut [bool; CHUNK_ROWS],
}

impl<S: Param> Drop for Visited<'_, S> {
    fn drop(&mut self) {
        // SAFETY: it lives only within `walk`, whose promises cover this step.
        unsafe { S::visited(self.state, self.site, self.calls) };
    }
}

impl<R: Relation, P: PairParam<R>, T: QueryFilter> PairLoop<R, P, T> {
    fn find_target_tables(&mut self, world: &'static World) {
        self.targets.update(world);
        self.tables.resize_with(world.archetypes.len(), || None);
        for id in &self.targets.matched {
            let table = Table { world, archetype: &world.archetypes[id.index()], reader: self.reader };
            self.tables[id.index()] = P::Target::fetch(self.targets.data, table).map(|fetch| TargetTable {
                indices: table.archetype.indices(),
                fetch,
                filter: T::rows(self.targets.filter, table),
            });
        }
        let mut occupied = self.targets.matched.iter().filter(|id| world.archetypes[id.index()].len() > 0);
        self.only_table = occupied.next().copied().filter(|_| occupied.next().is_none());
    }

    /// The target's table and row, if it is alive and matches.
    #[inline(always)]
    fn find_target(
        only: Option<(ArchetypeId, TargetTable<P::Target, T>)>,
        tables: &[Option<TargetTable<P::Target, T>>],
        world: &World,
        edge: &Edge<R>,
    ) -> Option<(TargetTable<P::Target, T>, usize)> {
        let (hinted_row, slot) = (edge.hinted_row(), edge.target_slot());
        let table_of = |id: ArchetypeId| match only {
            Some((only, table)) => (id == only).then_some(table),
            None => *tables.get(id.index())?,
        };
        let (table, row) = match table_of(only.map_or_else(|| edge.hinted_archetype(), |(id, _)| id)) {
            // A pair goes with its target, or else its hint is no row, so the slot tells the entity.
            Some(table) if table.indices.get(hinted_row as usize) == Some(&slot) => (table, hinted_row),
            _ => {
                std::hint::cold_path();
                if edge.hinted_archetype() == ArchetypeId::NONE {
                    return None;
                }
                let location = world.entities.slots.get(slot as usize)?.location;
                let table = table_of(location.archetype)?;
                edge.set_hint(location);
                (table, location.row)
            }
        };
        let row = row as usize;
        (!T::PER_ROW || T::word(table.filter, row / 64, 1 << (row % 64)) != 0).then_some((table, row))
    }

    /// Returns the number of calls.
    ///
    /// # Safety
    /// As for the methods of [`Param`]. The tables were made for this run.
    unsafe fn walk<F, const ONE_TABLE: bool>(&self, state: &'static SourceState<R, P>, site: &Site) -> usize
    where
        F: Body + for<'a> Fn(P::Item<'a>),
    {
        let (world, rows) = (site.world(), site.rows);
        let Some(pairs) = world.relations.get::<R>() else { return 0 };
        let (edges, tables) = (pairs.edges.view(), &self.tables[..]);
        let only = match self.only_table.and_then(|id| Some((id, tables[id.index()]?))) {
            _ if !ONE_TABLE => None,
            None => return 0,
            only => only,
        };
        let indices = &site.table().archetype.indices()[rows.start..];
        let offsets = rows.listed.unwrap_or(&EVERY_OFFSET[..rows.count]);
        let visited = Visited::<P::Source> { state, site, calls: &mut [false; CHUNK_ROWS] };
        let mut calls = 0;
        // SAFETY: `F` came through `pairs`, and the steps come in the order that `Param` asks for.
        // The offsets are those of rows in use. No reference to a column is made, only to single
        // rows. A target's row is in use. It aliases nothing of the source, as the access check proved
        // them different entities or different components. Other threads have other sources, and so
        // other payloads; they run only if nothing that a target item reads is written, and no
        // target is.
        unsafe {
            let (body, base, mut context) =
                (conjure::<F>(), P::Source::open(state, site), P::Source::context(state, site));
            for (nth, (&offset, was_called)) in offsets.iter().zip(&mut *visited.calls).enumerate() {
                let source = *indices.get_unchecked(offset as usize);
                let mut slot = P::Source::slot(base, &mut context, offset as usize, nth);
                // A closure would not be sure to be inlined.
                macro_rules! visit {
                    ($edge:ident) => {
                        if let Some((table, row)) = Self::find_target(only, tables, world, $edge) {
                            *was_called = true;
                            calls += 1;
                            let target = P::Target::item(table.fetch(), row, Writers::One);
                            body(P::item(P::Source::item(&mut slot), target, NonNull::from(&$edge.payload).cast()));
                        }
                    };
                }
                if R::EXCLUSIVE {
                    let Some(edge) = edges.only(source) else { continue };
                    visit!(edge);
                } else {
                    // The first item copies the source in, which the loop then need not ask about.
                    _ = P::Source::item(&mut slot);
                    for edge in edges.of(source) {
                        let Some(edge) = edge else { continue };
                        edge.prefetch_later_ones();
                        visit!(edge);
                    }
                }
            }
            P::Source::close(&mut context);
        }
        calls
    }
}

/// Lets a whole chunk take the same loop as a list of rows.
static EVERY_OFFSET: [u32; CHUNK_ROWS] = {
    let (mut offsets, mut offset) = ([0; CHUNK_ROWS], 0);
    while offset < CHUNK_ROWS {
        offsets[offset] = offset as u32;
        offset += 1;
    }
    offsets
};
