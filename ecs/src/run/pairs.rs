//! The driver of `#[for_each_pair]`.
//!
//! Sources are visited as the rows of a `#[system]` are, and each source's targets in the order they
//! were related. The source is held once for all its pairs. Target columns are looked up
//! once per run for each archetype. A pair carries its target's location, which is brought up to date before the run.
//!
//! An exclusive relation has a pair for each row at most. Its vector loop gathers the targets of a few rows, and then
//! runs over those rows as that of a `#[system]` does.

use super::chooser::Variant;
use super::pair_kernel::{PairKernels, Work, WorkWith};
use super::parents_first::{Graph, ParentsFirst};
use super::plan::{Plan, Selection, new_selector};
use super::runnable::{Driver, PairDriver, Runnable, StateRef, Task};
use super::system::{Body, Loops, Options, System, zero_sized_closure};
use crate::param::holding::Holding;
use crate::param::pair::{PairParam, Payload};
use crate::param::site::{Call, Loop, Site, ThreadContext};
use crate::param::state::{Obstacle, Setup, Start};
use crate::param::steps::Param;
use crate::pool::Pool;
use crate::query::data::QueryData;
use crate::query::filter::QueryFilter;
use crate::query::matcher::{Matcher, States};
use crate::query::table::TableRef;
use crate::rules::access::Terms;
use crate::rules::signature::{Kind, RelationFacts};
use crate::rules::term::Trait;
use crate::simd::Simd;
use crate::storage::CHUNK_ROWS;
use crate::storage::change::Writers;
use crate::storage::edges::{Edge, Whereabouts, prefetch_after};
use crate::storage::ids::ArchetypeId;
use crate::storage::pairs::{Relation, allows_self_pairs};
use crate::storage::place::{FULL_STRIDE, Word, WordAligned, gather, scatter};
use crate::world::World;
use crate::world::access::for_this_run;
use crate::world::readers::Reader;
use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::ptr::NonNull;

/// How far ahead of its calls a loop asks the cache for a source.
const ROWS_AHEAD: usize = 12;

pub(crate) const fn facts<R: Relation>() -> RelationFacts {
    RelationFacts { acyclic: R::ACYCLIC, self_pairs: allows_self_pairs::<R>(), is_near: false, parents_first: false }
}

/// The system that calls `body` for each pair of `R` whose ends have what `P` asks for and pass
/// their filters. `VECTOR` is false if it is `scalar`, and `SORTED` is true if it is `parents_first`.
pub const fn pairs<R, P, Filter, TargetFilter, F, const VECTOR: bool, const SORTED: bool>(
    _: PhantomData<(R, P, Filter, TargetFilter)>,
    options: Options,
    _body: F,
) -> System
where
    R: Relation,
    P: PairParam<R, Source: PairKernels>,
    Filter: QueryFilter,
    TargetFilter: QueryFilter,
    F: Body + for<'a> Fn(P::Item<'a>),
{
    let selector = new_selector::<Filter>;
    let loops = match VECTOR && Shape::<R, P, Filter, TargetFilter, SORTED>::GATHERS {
        // Gathering pays only for a body with much arithmetic.
        true => Loops::Vector { selector, copies_wide_rows: true },
        false => Loops::Plain(selector),
    };
    let terms = Shape::<R, P, Filter, TargetFilter, SORTED>::TERMS;
    System::new::<F>(terms, options, loops, instantiate::<R, P, Filter, TargetFilter, SORTED, F, VECTOR>)
}

struct Shape<R, P, S, T, const SORTED: bool>(PhantomData<(R, P, S, T)>);

impl<R: Relation, P: PairParam<R>, S: QueryFilter, T: QueryFilter, const SORTED: bool> Shape<R, P, S, T, SORTED> {
    const TERMS: Terms = Terms {
        kind: Kind::Pairs("", Some(RelationFacts { parents_first: SORTED, ..facts::<R>() })),
        parameters: &P::TERM,
        filter: &S::TERM,
        target_filter: &T::TERM,
    };

    /// Whether targets may be read ahead of their calls. The node asks again, with exact types.
    const GATHERS: bool = R::EXCLUSIVE
        && !P::TERM.has(Trait::WritingTarget)
        && size_of::<Gathered<R, P>>() <= 1024
        && !Self::TERMS.surely_reads_other_sources();
}

/// `cargo ecs` finds systems by this name and the last two arguments.
fn instantiate<R, P, S, T, const SORTED: bool, F, const VECTOR: bool>(
    setup: &mut Setup<'_>,
    options: Options,
) -> Runnable
where
    R: Relation,
    P: PairParam<R, Source: PairKernels>,
    S: QueryFilter,
    T: QueryFilter,
    F: Body + for<'a> Fn(P::Item<'a>),
{
    // The access rules let such a loop use threads, trusting its levels. The macro's own check only words the error.
    assert!(SORTED == options.parents_first && (R::ACYCLIC || !SORTED), "`parents_first` needs an acyclic relation");
    let driver = PairLoop::<R, P, T> {
        walk_one: PairLoop::<R, P, T>::walk::<F, true>,
        walk_many: PairLoop::<R, P, T>::walk::<F, false>,
        gather: if const { VECTOR && Shape::<R, P, S, T, SORTED>::GATHERS } {
            Some(PairLoop::<R, P, T>::gather::<F>)
        } else {
            None
        },
        only_table: None,
        targets: States::new(setup.world, setup.reader),
        matcher: Matcher::default(),
        tables: Vec::new(),
        filled: Vec::new(),
        parents_first: options.parents_first.then(ParentsFirst::default),
    };
    // SAFETY: the driver takes the state of the source's parameters.
    unsafe { Runnable::new(Box::new(P::Source::init(setup)), Driver::pairs(Box::new(driver))) }
}

/// An archetype that targets may be in.
struct TargetTable<D: QueryData, T: QueryFilter> {
    slots: &'static [u32],
    fetch: D::Fetch<'static>,
    filter: T::RowTest<'static>,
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

/// The target's table and row, and the payload.
type FoundPair<R, P, T> = (TargetTable<<P as PairParam<R>>::Target, T>, usize, NonNull<R>);

type SourceState<R, P> = <<P as PairParam<R>>::Source as Param>::State;

type Walk<R, P, T> = unsafe fn(&PairLoop<R, P, T>, &SourceState<R, P>, &Site<'_>) -> usize;
type Gather<R, P, T> = unsafe fn(&PairLoop<R, P, T>, &SourceState<R, P>, &Site<'_>, Simd) -> usize;

struct PairLoop<R: Relation, P: PairParam<R, Source: PairKernels>, T: QueryFilter> {
    /// For targets that are all in one archetype, whose columns then stay in registers.
    walk_one: Walk<R, P, T>,
    walk_many: Walk<R, P, T>,
    /// The vector loop, if there is one.
    gather: Option<Gather<R, P, T>>,
    only_table: Option<ArchetypeId>,
    targets: States<P::Target, T>,
    matcher: Matcher,
    /// By archetype id. The entries point into the world, and are written anew before each run.
    tables: Vec<Option<TargetTable<P::Target, T>>>,
    filled: Vec<ArchetypeId>,
    parents_first: Option<ParentsFirst>,
}

impl<R: Relation, P: PairParam<R, Source: PairKernels>, T: QueryFilter> PairDriver for PairLoop<R, P, T> {
    fn begin(&mut self, start: &mut Start<'_>) -> Result<(), Obstacle> {
        start.world.locate_targets::<R>();
        Ok(())
    }

    fn plan(&mut self, world: &World, _: &Pool, reader: &Reader, selection: &mut Selection, plan: &mut Plan) {
        let Some(pairs) = world.relations().get::<R>() else { return plan.clear() };
        if pairs.len() > 0 {
            // SAFETY: the tables are read only by the run that follows, during which the world is shared.
            self.find_target_tables(unsafe { for_this_run(world) });
        }
        match &mut self.parents_first {
            _ if !selection.is_stale(world) => {}
            Some(parents_first) => parents_first.plan(world, reader, selection, Graph::of(pairs), plan),
            None => selection.plan(world, reader, Some(&pairs.forward), plan),
        }
    }

    unsafe fn run(&self, state: StateRef<'_>, &thread: &ThreadContext<'_>, task: &Task<'_>) -> usize {
        let walk = if self.only_table.is_some() { self.walk_one } else { self.walk_many };
        // SAFETY: the state is that of the source's parameters, and no loop takes `&mut World`.
        let (state, world) = unsafe { (state.get::<SourceState<R, P>>(), thread.world.get()) };
        let mut calls = 0;
        for span in task.spans {
            let site = match span.is_listed() {
                true => span.listed_site(thread, world, Loop::Pairs, &task.plan.listed),
                false => span.chunk_site(thread, world, Loop::Pairs),
            };
            let has_stride = || !P::Source::SPLIT || world.tables().stride(site.table().id) == FULL_STRIDE;
            // SAFETY: `plan` made the tables along with the span. The vector loop gets rows side by side, and split
            // columns only with the full stride. The caller has the duties of a loop.
            calls += unsafe {
                match (task.variant, self.gather) {
                    (Variant::Vector(level), Some(gather)) if !span.is_listed() && has_stride() => {
                        gather(self, state, &Site { within: Loop::Vector, ..site }, level)
                    }
                    _ => walk(self, state, &site),
                }
            };
        }
        calls
    }

    fn trim(&mut self) {
        self.parents_first.iter_mut().for_each(ParentsFirst::trim);
    }
}

/// # Safety
/// For `'a`, the payload may be used as `P` declares. The access rules refuse one that both reads and writes it.
#[inline(always)]
unsafe fn lend<'a, R: Relation, P: PairParam<R>>(mut payload: NonNull<R>) -> Payload<'a, R> {
    // SAFETY: the caller promises the access that `P` declares, and only that reference is made.
    unsafe {
        Payload {
            read: if P::READS_PAYLOAD { Some(payload.as_ref()) } else { None },
            written: if P::WRITES_PAYLOAD { Some(payload.as_mut()) } else { None },
        }
    }
}

/// Reports the sources that the function was called for, also after a panic.
pub(super) struct Visited<'a, S: Param> {
    pub(super) state: &'a S::State,
    pub(super) site: &'a Site<'a>,
    pub(super) calls: &'a mut [bool; CHUNK_ROWS],
}

impl<S: Param> Visited<'_, S> {
    #[inline]
    fn count(&self) -> usize {
        self.calls[..self.site.rows.count].iter().map(|&was_called| u16::from(was_called)).sum::<u16>().into()
    }
}

impl<S: Param> Drop for Visited<'_, S> {
    fn drop(&mut self) {
        S::visited(self.state, self.site, self.calls);
    }
}

impl<R: Relation, P: PairParam<R, Source: PairKernels>, T: QueryFilter> PairLoop<R, P, T> {
    fn find_target_tables(&mut self, world: &'static World) {
        // An archetype that has lost its rows must lose its entry.
        for id in &self.filled {
            self.tables[id.index()] = None;
        }
        self.filled.clear();
        // SAFETY: this matcher is used with no other criteria.
        self.filled.extend_from_slice(unsafe { self.matcher.occupied(world, &self.targets) });
        for &id in &self.filled {
            while self.tables.len() <= id.index() {
                self.tables.push(None);
            }
            let table = TableRef { world, id };
            if let Some(fetch) = P::Target::fetch(self.targets.data, table) {
                let filter = T::rows(self.targets.filter, table);
                self.tables[id.index()] = Some(TargetTable { slots: table.slots(), fetch, filter });
            }
        }
        self.only_table = if let [only] = self.filled[..] { Some(only) } else { None };
    }

    /// Runs the vector loop, and returns the number of calls.
    ///
    /// # Safety
    /// The duties are those of [`PairKernels::run_pairs`]. The tables were made for this run.
    unsafe fn gather<F>(&self, state: &SourceState<R, P>, site: &Site<'_>, level: Simd) -> usize
    where
        F: Body + for<'a> Fn(P::Item<'a>),
    {
        let visited = Visited::<P::Source> { state, site, calls: &mut [false; CHUNK_ROWS] };
        let kernel = P::Source::pair_kernels::<Self, F>()[level as usize];
        // SAFETY: the caller has the duties of `run_pairs`, and `F` came through `pairs`.
        unsafe { P::Source::run_pairs(kernel, self, state, site, visited.calls) };
        visited.count()
    }

    /// `None` unless the cell has a pair whose target is alive and matches.
    #[inline(always)]
    fn find_target(
        only: Option<(ArchetypeId, TargetTable<P::Target, T>)>,
        tables: &[Option<TargetTable<P::Target, T>>],
        cell: &Option<Edge<R>>,
    ) -> Option<FoundPair<R, P, T>> {
        let target = Whereabouts::of(cell);
        let (table, row) = match only {
            Some((archetype, table)) => (table, target.row_in(archetype)),
            None => ((*tables.get(target.archetype().index())?)?, target.row()),
        };
        if row >= table.slots.len() as u64 {
            debug_assert!(row >= u32::MAX.into(), "an edge knows where its target is");
            return None;
        }
        // SAFETY: a gap reads as a row that no archetype has.
        let (row, payload) = (row as usize, unsafe { cell.as_ref().unwrap_unchecked() }.payload.pointer());
        let passes = const { !T::PER_ROW } || T::word(table.filter, row / 64, 1 << (row % 64)) != 0;
        (passes && P::Target::has_row(table.fetch(), row)).then_some((table, row, payload))
    }

    /// Returns the number of calls.
    ///
    /// # Safety
    /// The caller has the duties of a loop, which [`Param`] lists. The tables were made for this run.
    unsafe fn walk<F, const ONE_TABLE: bool>(&self, state: &SourceState<R, P>, site: &Site<'_>) -> usize
    where
        F: Body + for<'a> Fn(P::Item<'a>),
    {
        let (world, rows) = (site.table().world, site.rows);
        let Some(pairs) = world.relations().get::<R>().filter(|pairs| pairs.len() > 0) else { return 0 };
        let (edges, tables) = (pairs.edges.view(), &self.tables[..]);
        let only = match self.only_table.and_then(|id| Some((id, tables[id.index()]?))) {
            _ if !ONE_TABLE => None,
            None => return 0,
            only => only,
        };
        let indices = &site.table().slots()[rows.start..];
        let offsets = rows.listed.unwrap_or(&EVERY_OFFSET[..rows.count]);
        let visited = Visited::<P::Source> { state, site, calls: &mut [false; CHUNK_ROWS] };
        // Counting the calls themselves would take an instruction for each.
        let (mut seen, mut misses) = (0, 0);
        // SAFETY: `F` came through `pairs`, and the steps come in the order that `Param` asks for.
        // The offsets are those of rows in use. No reference to a column is made, only to single
        // rows. A target's row is in use. It aliases nothing of the source, as the access check proved
        // them different entities or different components. Other threads have other sources, and so
        // other payloads; they run only if no target is written, and nothing that a target item reads is written, or
        // only in another level.
        unsafe {
            let (body, base, mut context) =
                (zero_sized_closure::<F>(), P::Source::open(state, site), P::Source::context(state, site));
            for (nth, (&offset, was_called)) in offsets.iter().zip(&mut *visited.calls).enumerate() {
                let source = *indices.get_unchecked(offset as usize);
                if const { R::ACYCLIC && P::Source::COPIES_WIDE_ROWS } {
                    // A `parents_first` loop takes a chunk's rows by depth, which leaps over cache lines.
                    P::Source::prefetch(base, *offsets.get(nth + ROWS_AHEAD).unwrap_or(&offset) as usize);
                }
                let call = Call { within: Loop::Pairs, offset: offset as usize, nth, ends: None };
                let held = &mut P::Source::hold(base, &mut context, call);
                let mut holding = Holding::<P::Source>::new(held, call);
                // A closure would not be sure to be inlined.
                macro_rules! visit {
                    ($cell:ident) => {
                        if let Some((table, row, payload)) = Self::find_target(only, tables, $cell) {
                            *was_called = true;
                            let mut target = P::Target::item(table.fetch(), row, Writers::One);
                            let source = holding.pair_item([source, table.slots[row]]);
                            body(P::item(source, &mut target, &mut lend::<R, P>(payload)));
                        } else {
                            misses += 1;
                        }
                    };
                }
                if const { R::EXCLUSIVE } {
                    if let Some(cell) = edges.of(source).first() {
                        visit!(cell);
                    }
                } else {
                    // The first item copies the source in, which the loop then need not ask about.
                    _ = holding.item();
                    let [cells, later] = edges.with_later_ones(source);
                    prefetch_after(cells);
                    seen += cells.len();
                    for (cell, later) in cells.iter().zip(later) {
                        if let Some((_, table)) = only {
                            P::Target::prefetch(table.fetch(), Whereabouts::of(later).row() as usize);
                        }
                        visit!(cell);
                    }
                }
                holding.end();
            }
            P::Source::close(&mut context);
        }
        if const { R::EXCLUSIVE } { visited.count() } else { seen - misses }
    }
}

/// What a row's call needs of its pair: the target's data, its slot if there is a `Random`, and the payload if that is
/// asked for. Words that are left uninitialised are not stored.
type Gathered<R, P> = (<<P as PairParam<R>>::Target as QueryData>::Pinned, MaybeUninit<u32>, MaybeUninit<NonNull<R>>);

impl<R: Relation, P: PairParam<R, Source: PairKernels>, T: QueryFilter> Work for PairLoop<R, P, T> {
    type Source = P::Source;
    /// Which rows have a pair.
    type Output = [bool; CHUNK_ROWS];
}

impl<R, P, T, F> WorkWith<F> for PairLoop<R, P, T>
where
    R: Relation,
    P: PairParam<R, Source: PairKernels>,
    T: QueryFilter,
    F: Body + for<'a> Fn(P::Item<'a>),
{
    #[inline(always)]
    unsafe fn work(
        &self,
        site: &Site<'_>,
        has_pair: &mut [bool; CHUNK_ROWS],
        base: <P::Source as Param>::Base,
        context: &mut <P::Source as Param>::Context,
    ) {
        const ROWS: usize = 128;
        let (world, sources) = (site.table().world, &site.table().slots()[site.rows.start..][..site.rows.count]);
        let edges = world.relations().get::<R>().expect("a span has a source").edges.view();
        let (draws, has_payload) = const { (P::TERM.has(Trait::Random), P::READS_PAYLOAD || P::WRITES_PAYLOAD) };
        let tables = &self.tables[..];
        let mut room = MaybeUninit::<[WordAligned<Gathered<R, P>>; ROWS]>::uninit();
        let words = room.as_mut_ptr().cast::<Word>();
        for ((sources, has_pair), first) in sources.chunks(ROWS).zip(has_pair.chunks_mut(ROWS)).zip((0..).step_by(ROWS))
        {
            // SAFETY: the rows and the targets may be used for the reasons that `walk` gives.
            // No call of this span writes what is read of a target, or else the node would not have chosen
            // this loop, and `parents_first` would have listed the rows. The room has an array of `ROWS` for each word, and a row's are read only if it has a pair.
            unsafe {
                for (at, (&source, has_pair)) in sources.iter().zip(&mut *has_pair).enumerate() {
                    if let Some(cell) = edges.of(source).first()
                        && let Some((table, row, payload)) = Self::find_target(None, tables, cell)
                    {
                        let slot = if draws { MaybeUninit::new(table.slots[row]) } else { MaybeUninit::uninit() };
                        let payload = if has_payload { MaybeUninit::new(payload) } else { MaybeUninit::uninit() };
                        let pair = (P::Target::pin(table.fetch(), row), slot, payload);
                        scatter::<Gathered<R, P>>(pair, words.add(at), ROWS);
                        *has_pair = true;
                    }
                }
                for (at, (&source, &has_pair)) in sources.iter().zip(&*has_pair).enumerate() {
                    let call = Call { within: Loop::Vector, offset: first + at, nth: first + at, ends: None };
                    let pair = gather::<MaybeUninit<Gathered<R, P>>>(words.add(at), ROWS);
                    let held = &mut P::Source::hold(base, context, call);
                    let mut holding = Holding::<P::Source>::new(held, call);
                    // LLVM moves no load past the second line. One that it moved into the branch would need a mask.
                    _ = holding.item();
                    std::hint::assert_unchecked(at < ROWS);
                    if has_pair {
                        let (target, slot, payload) = pair.assume_init_ref();
                        let source = holding.pair_item([source, if draws { slot.assume_init() } else { 0 }]);
                        let payload = if has_payload { payload.assume_init() } else { NonNull::dangling() };
                        zero_sized_closure::<F>()(P::item(
                            source,
                            &mut P::Target::pinned(target),
                            &mut lend::<R, P>(payload),
                        ));
                    }
                    holding.end();
                }
            }
        }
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
