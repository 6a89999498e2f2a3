//! The driver of `#[for_each_pair(Near<P>, ..)]`.
//!
//! A run copies its targets and sorts them by cell. Its sources go in tiles, through one of two loops. The plain one
//! takes a source, finds its targets with vectors, and calls the function for each. The vector one gives neighbouring
//! sources a lane each, and shows every candidate to all of them. That mixes the calls of different sources, so a
//! function whose calls could be told apart by their order has only the plain loop, with the sources in table order.

use super::chooser::Variant;
use super::pair_kernel::{PairKernels, Work, WorkWith};
use super::pairs::Visited;
use super::plan::{Plan, Selection, new_selector};
use super::runnable::{Driver, PairDriver, Runnable, StateRef, Task};
use super::system::{Body, Loops, Options, System, zero_sized_closure};
use crate::near::Point;
use crate::near::grid::{BLOCK, Candidates, Search};
use crate::near::pairing::Pairing;
use crate::param::holding::Holding;
use crate::param::pair::{PairParam, Payload, Sampled};
use crate::param::service::queries::QueryState;
use crate::param::site::{Call, Loop, Site, SpanRows, ThreadContext};
use crate::param::state::{Obstacle, Setup, Start};
use crate::param::steps::Param;
use crate::query::data::QueryData;
use crate::query::filter::{QueryFilter, With};
use crate::query::table::TableRef;
use crate::rules::access::Terms;
use crate::rules::signature::{Kind, RelationFacts};
use crate::rules::term::Term;
use crate::storage::CHUNK_ROWS;
use crate::storage::entity::Entity;
use crate::storage::ids::ArchetypeId;
use crate::storage::place::{Word, WordAligned, gather, scatter};
use crate::storage::resources::Resource;
use crate::type_info::TypeInfo;
use crate::unwind::HeldPanic;
use crate::world::World;
use crate::world::readers::Reader;
use std::marker::PhantomData;
use std::mem::{ManuallyDrop, MaybeUninit};
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// The sources that a thread takes at a time.
const TILE: usize = 256;
/// A larger lane would take too much of the stack, and gain nothing.
const LANE_LIMIT: usize = 256;

/// The value of `within`, as a closure that captures nothing. The marker lets the two impls coexist.
#[diagnostic::on_unimplemented(
    message = "`within` takes an `f32`, or a closure that reads one from a resource",
    label = "not a radius",
    note = "write `within = 2.5`, or `within = |tuning: &Tuning| tuning.reach` with `#[derive(Resource)]` on `Tuning`"
)]
pub trait Reach<Marker>: Body {
    const TERM: Term;
    fn radius(self, world: &World) -> Result<f32, Obstacle>;
}

#[diagnostic::do_not_recommend]
impl<F: Body + Fn() -> f32> Reach<()> for F {
    const TERM: Term = Term::NOTHING;
    fn radius(self, _: &World) -> Result<f32, Obstacle> {
        Ok(self())
    }
}

#[diagnostic::do_not_recommend]
impl<R: Resource, F: Body + Fn(&R) -> f32> Reach<fn(R)> for F {
    const TERM: Term = Term::Sampled(&Term::ReadResource(TypeInfo::resource::<R>()));
    fn radius(self, world: &World) -> Result<f32, Obstacle> {
        world.get_resource().map(self).ok_or(Obstacle::MissingResource(std::any::type_name::<R>()))
    }
}

/// The system that calls `body` for each pair of entities whose `N`s are within a radius, and which have what `P` asks
/// for and pass their filters. `VECTOR` is false if it is `scalar`.
pub const fn near<N, P, Filter, TargetFilter, W, M, F, const VECTOR: bool>(
    _: PhantomData<(N, P, Filter, TargetFilter)>,
    options: Options,
    _body: F,
    _within: W,
) -> System
where
    N: Point,
    P: PairParam<(), Source: PairKernels, Target: Sampled>,
    Filter: QueryFilter,
    TargetFilter: QueryFilter,
    W: Reach<M>,
    F: Body + for<'a> Fn(P::Item<'a>),
{
    let terms = Terms {
        kind: Kind::Pairs("", Some(RelationFacts::NEAR)),
        parameters: &const { Term::List(&[P::TERM, Term::Sampled(&<&N as QueryData>::TERM), W::TERM]) },
        filter: &<(With<N>, Filter)>::TERM,
        target_filter: &<(With<N>, TargetFilter)>::TERM,
    };
    let selector = new_selector::<(With<N>, Filter)>;
    let loops = match VECTOR && NearLoop::<N, P, TargetFilter>::HAS_LANES && !options.serial {
        true => Loops::Vector { selector, copies_wide_rows: false },
        false => Loops::Plain(selector),
    };
    System::new::<F>(terms, options, loops, instantiate::<N, P, TargetFilter, W, M, F, VECTOR>)
}

/// `cargo ecs` finds systems by this name and the last two arguments.
fn instantiate<N, P, T, W, M, F, const VECTOR: bool>(setup: &mut Setup<'_>, options: Options) -> Runnable
where
    N: Point,
    P: PairParam<(), Source: PairKernels, Target: Sampled>,
    T: QueryFilter,
    W: Reach<M>,
    F: Body + for<'a> Fn(P::Item<'a>),
{
    let driver = NearLoop::<N, P, T> {
        plain: NearLoop::walk::<F>,
        kernels: if const { VECTOR && NearLoop::<N, P, T>::HAS_LANES } {
            Some(P::Source::pair_kernels::<_, F>())
        } else {
            None
        },
        // SAFETY: a `W` was handed to `near`.
        within: |world| unsafe { zero_sized_closure::<W>() }.radius(world),
        keeps_order: options.serial || !P::Source::FITS_LANES,
        radius: 0.0,
        targets: QueryState::new(setup),
        sources: Plan::default(),
        pairing: Pairing::new(),
    };
    // SAFETY: the driver takes the state of the source's parameters.
    unsafe { Runnable::new(Box::new(P::Source::init(setup)), Driver::pairs(Box::new(driver))) }
}

type Source<P> = <P as PairParam<()>>::Source;
type Lane<P> = <Source<P> as Param>::Lane;
type SourceState<P> = <Source<P> as Param>::State;
type Walk<L, P> = unsafe fn(&L, &SourceState<P>, &Site<'_>, &[u32]) -> usize;

struct NearLoop<N: Point, P: PairParam<(), Source: PairKernels, Target: Sampled>, T: QueryFilter> {
    plain: Walk<Self, P>,
    kernels: Option<[<P::Source as PairKernels>::PairKernel<Self>; 3]>,
    within: fn(&World) -> Result<f32, Obstacle>,
    keeps_order: bool,
    radius: f32,
    targets: QueryState<(Entity, &'static N, P::Target), T, false>,
    /// In table order. The node's plan has the tiles.
    sources: Plan,
    /// It knows each entity by its slot.
    pairing: Pairing<N::Coords, <P::Target as Sampled>::Value>,
}

impl<N: Point, P: PairParam<(), Source: PairKernels, Target: Sampled>, T: QueryFilter> PairDriver
    for NearLoop<N, P, T>
{
    fn begin(&mut self, start: &mut Start<'_>) -> Result<(), Obstacle> {
        self.radius = (self.within)(start.world)?;
        self.targets.refresh(start);
        if self.radius >= 0.0 { Ok(()) } else { Err(Obstacle::Radius(self.radius)) }
    }

    fn plan(&mut self, world: &World, reader: &Reader, selection: &mut Selection, plan: &mut Plan) {
        plan.clear();
        if selection.is_stale(world) {
            selection.plan(world, reader, None, &mut self.sources);
        }
        self.pairing.clear();
        if self.sources.rows > 0 {
            self.targets.read(world).fold((), |(), (entity, point, target)| {
                self.pairing.add_target(entity.index(), point.coords(), P::Target::sample(target));
            });
            self.sources.list_slots(world, self.pairing.sources_mut());
            let points = world.query::<&N>();
            let place = |slot| points.get(world.entity_slots().at(slot)).expect("a source has a place").coords();
            plan.push_tiles(self.pairing.finish(self.radius, self.keeps_order, place), TILE);
        }
    }

    unsafe fn run(&self, state: StateRef<'_>, thread: &ThreadContext<'_>, task: &Task<'_>) -> usize {
        // SAFETY: the state is that of the source's parameters.
        let state = unsafe { state.get::<SourceState<P>>() };
        let kernel = match (task.variant, self.kernels) {
            (Variant::Vector(level), Some(kernels)) if self.pairing.has_sorted_sources() => {
                Some(kernels[level as usize])
            }
            _ => None,
        };
        let mut calls = 0;
        for tile in task.spans.iter().map(|span| span.positions()) {
            // SAFETY: `plan` made the pairing along with the tiles, and the caller has the duties of a loop.
            unsafe {
                let rows = TileRows::new(*thread, self.pairing.source_names(), tile);
                match kernel {
                    Some(kernel) if const { Self::HAS_LANES } => calls += self.run_lanes(kernel, state, &rows),
                    _ => rows.for_each_site(|site, sources| calls += (self.plain)(self, state, site, sources)),
                }
            }
        }
        calls
    }

    fn trim(&mut self) {
        self.sources.trim();
        self.pairing.trim();
    }
}

/// The rows of a tile's sources, by archetype.
struct TileRows<'w> {
    thread: ThreadContext<'w>,
    world: &'w World,
    tile: Range<usize>,
    archetypes: [ArchetypeId; TILE],
    rows: [u32; TILE],
    /// Each row's position among the sources.
    sources: [u32; TILE],
}

impl<'w> TileRows<'w> {
    /// # Safety
    /// The thread runs a loop, so nothing has `&mut World`.
    unsafe fn new(thread: ThreadContext<'w>, names: &[u32], tile: Range<usize>) -> Self {
        // SAFETY: no loop takes `&mut World`.
        let world = unsafe { thread.world.get() };
        let place = |source: u32| world.entity_slots().slots[names[source as usize] as usize].location;
        let mut sources: [u32; TILE] = std::array::from_fn(|at| (tile.start + at).min(tile.end - 1) as u32);
        let mut places = sources.map(place);
        if !places.is_sorted_by_key(|place| place.archetype) {
            let mut keys: [u64; TILE] =
                std::array::from_fn(|at| u64::from(places[at].archetype.0) << 32 | u64::from(sources[at]));
            keys[..tile.len()].sort_unstable();
            sources = keys.map(|key| key as u32);
            places = sources.map(place);
        }
        Self { thread, world, tile, archetypes: places.map(|at| at.archetype), rows: places.map(|at| at.row), sources }
    }

    fn site<'a>(&'a self, first: usize, rows: SpanRows<'a>) -> Site<'a> {
        let table = Some(TableRef { world: self.world, id: self.archetypes[first] });
        Site { thread: self.thread, within: Loop::Pairs, of_pairs: true, table, rows }
    }

    #[inline(always)]
    fn for_each_site(&self, mut visit: impl FnMut(&Site<'_>, &[u32])) {
        let mut first = 0;
        for count in self.archetypes[..self.tile.len()].chunk_by(|a, b| a == b).map(<[_]>::len) {
            let rows = SpanRows { start: 0, count, listed: Some(&self.rows[first..][..count]) };
            visit(&self.site(first, rows), &self.sources[first..][..count]);
            first += count;
        }
    }
}

/// Holds each row of a site in turn, with its position among the sources and its flag for having been called.
///
/// # Safety
/// The caller has the duties of a loop, which [`Param`] lists. The site is listed, with a source for each row.
#[inline(always)]
unsafe fn each_source<S: Param>(
    state: &S::State,
    site: &Site<'_>,
    sources: &[u32],
    mut visit: impl FnMut(&mut Holding<'_, S>, usize, &mut bool),
) {
    let visited = Visited::<S> { state, site, calls: &mut [false; CHUNK_ROWS] };
    // SAFETY: the steps come in the order that `Param` asks for, and the caller has the other duties of a loop.
    unsafe {
        let (base, mut context) = (S::open(state, site), S::context(state, site));
        let rows = site.rows.listed.unwrap_or_default().iter().zip(sources);
        for (nth, ((&row, &source), was_called)) in rows.zip(&mut *visited.calls).enumerate() {
            let call = Call { within: Loop::Pairs, offset: row as usize, nth, ends: None };
            let held = &mut S::hold(base, &mut context, call);
            let mut holding = Holding::<S>::new(held, call);
            visit(&mut holding, source as usize, was_called);
            holding.end();
        }
        S::close(&mut context);
    }
}

/// The lanes of a tile, with an array for each word.
pub struct TileLanes<L> {
    words: MaybeUninit<[WordAligned<L>; TILE]>,
    /// By lane.
    calls: [u32; TILE],
    tile: Range<usize>,
}

impl<L> TileLanes<L> {
    #[inline(always)]
    fn lane(&mut self, lane: usize) -> *mut Word {
        self.words.as_mut_ptr().cast::<Word>().wrapping_add(lane)
    }
}

impl<N: Point, P: PairParam<(), Source: PairKernels, Target: Sampled>, T: QueryFilter> NearLoop<N, P, T> {
    const HAS_LANES: bool = P::Source::FITS_LANES && size_of::<Lane<P>>() <= LANE_LIMIT;

    /// Returns the number of calls.
    ///
    /// # Safety
    /// The duties are those of [`each_source`]. The pairing was made for this run.
    unsafe fn walk<F: Body + for<'a> Fn(P::Item<'a>)>(
        &self,
        state: &SourceState<P>,
        site: &Site<'_>,
        sources: &[u32],
    ) -> usize {
        let (grid, values, mut search, mut calls) =
            (self.pairing.targets(), self.pairing.values(), Search::default(), 0);
        // SAFETY: `F` came through `near`, and the caller has the duties of a loop.
        unsafe {
            each_source::<P::Source>(
                state,
                site,
                sources,
                #[inline(always)]
                |holding, source, was_called| {
                    let (name, place) = self.pairing.source(source);
                    grid.search(place, name, &mut search);
                    // The first item copies the source in, which the loop then need not ask about.
                    _ = holding.item();
                    while let Some(hits) = grid.more(&mut search) {
                        for hit in hits {
                            let (Some(value), Some(&target)) = (values.get(hit), grid.names.get(hit)) else { break };
                            (*was_called, calls) = (true, calls + 1);
                            let source = holding.pair_item([name, target]);
                            zero_sized_closure::<F>()(P::item(
                                source,
                                &mut P::Target::lend(value),
                                &mut Payload::none(),
                            ));
                        }
                    }
                },
            );
        }
        calls
    }

    /// Returns the number of calls.
    ///
    /// # Safety
    /// The caller has the duties of a loop, on the tile's rows. The sources are sorted, and fit in lanes.
    #[inline(never)]
    unsafe fn run_lanes(
        &self,
        kernel: <P::Source as PairKernels>::PairKernel<Self>,
        state: &SourceState<P>,
        rows: &TileRows<'_>,
    ) -> usize {
        let (tile, mut panic) = (&rows.tile, HeldPanic::default());
        let mut lanes = TileLanes::<Lane<P>> { words: MaybeUninit::uninit(), calls: [0; TILE], tile: tile.clone() };
        // SAFETY: each source has the lane of its place in the tile, which is filled, then worked on and then stored
        // back, also after a panic. The kernel's own site has no rows, and so borrows nothing of any.
        unsafe {
            rows.for_each_site(|site, sources| {
                each_source::<P::Source>(state, site, sources, |holding, source, _| {
                    scatter(P::Source::to_lane(holding.item()), lanes.lane(source - tile.start), TILE);
                });
            });
            // The spare lanes of the last vector get no call, but are loaded as values.
            for spare in tile.len()..tile.len().next_multiple_of(BLOCK) {
                scatter(gather::<Lane<P>>(lanes.lane(0), TILE), lanes.lane(spare), TILE);
            }
            panic.catch(|| P::Source::run_pairs(kernel, self, state, &rows.site(0, SpanRows::default()), &mut lanes));
            let store_back = || {
                rows.for_each_site(|site, sources| {
                    each_source::<P::Source>(state, site, sources, |holding, source, was_called| {
                        *was_called = lanes.calls[source - tile.start] > 0;
                        P::Source::from_lane(gather(lanes.lane(source - tile.start), TILE), holding.item());
                    });
                })
            };
            // Only a hand-written `Fields` can panic here. Rows would keep values that the body has moved away.
            catch_unwind(AssertUnwindSafe(store_back)).unwrap_or_else(|_| std::process::abort());
        }
        panic.raise();
        lanes.calls.iter().map(|&calls| calls as usize).sum()
    }
}

/// A lane's copy of its source, which goes back to the words also after a panic.
struct Loaded<L>(ManuallyDrop<L>, *mut Word);

impl<L> Loaded<L> {
    #[inline(always)]
    fn store(&mut self) {
        // SAFETY: only `work` makes one, from the words of a lane, and stores it once.
        unsafe { scatter(ManuallyDrop::take(&mut self.0), self.1, TILE) };
    }
}

impl<L> Drop for Loaded<L> {
    #[inline(always)]
    fn drop(&mut self) {
        self.store();
    }
}

impl<N: Point, P: PairParam<(), Source: PairKernels, Target: Sampled>, T: QueryFilter> Work for NearLoop<N, P, T> {
    type Source = P::Source;
    type Output = TileLanes<Lane<P>>;
}

impl<N, P, T, F> WorkWith<F> for NearLoop<N, P, T>
where
    N: Point,
    P: PairParam<(), Source: PairKernels, Target: Sampled>,
    T: QueryFilter,
    F: Body + for<'a> Fn(P::Item<'a>),
{
    #[inline(always)]
    unsafe fn work<const LANES: usize>(
        &self,
        _: &Site<'_>,
        lanes: &mut Self::Output,
        base: <P::Source as Param>::Base,
        context: &mut <P::Source as Param>::Context,
    ) {
        let (targets, values, mut room) = (self.pairing.targets(), self.pairing.values(), Candidates::default());
        let call = Call { within: Loop::Pairs, offset: 0, nth: 0, ends: None };
        // SAFETY: of what is held, only the services are used, and those that fit in lanes store nothing back.
        // Holding a row only takes its address, so it does no harm that another thread may have this one.
        let common = &mut unsafe { P::Source::hold(base, context, call) };
        let (tile, mut next) = (lanes.tile.clone(), lanes.tile.start);
        // Given the number, LLVM would unroll the loop over the lanes before it tried to vectorise it.
        let width = std::hint::black_box(LANES);
        // SAFETY: `width` is `LANES`.
        unsafe {
            std::hint::assert_unchecked(width <= LANES);
            std::hint::assert_unchecked(width.is_multiple_of(LANES));
        }
        while next < tile.end {
            let first = (next - tile.start) / LANES * LANES;
            let crowd = self.pairing.crowd::<LANES>(tile.start + first, next..tile.end.min(tile.start + first + LANES));
            let (words, mut calls) = (lanes.lane(first), Counted([0; LANES], &mut lanes.calls[first..][..LANES]));
            next += crowd.len;
            let candidates = targets.around(crowd.first_bucket, crowd.last_bucket, &mut room);
            crowd.meet(
                (targets, values),
                width,
                candidates,
                #[inline(always)]
                |name, place, value| {
                    // LLVM would skip storing a word back to where it came from, which takes a slow mask.
                    let mut before = MaybeUninit::<[WordAligned<Lane<P>>; LANES]>::uninit();
                    let before = before.as_mut_ptr().cast::<Word>();
                    for word in 0..size_of::<WordAligned<Lane<P>>>() / size_of::<Word>() {
                        // SAFETY: both have an array for each word, and `first + LANES` is within the tile.
                        unsafe { words.add(word * TILE).copy_to_nonoverlapping(before.add(word * LANES), LANES) };
                    }
                    for lane in 0..width {
                        // SAFETY: `width` is `LANES`.
                        unsafe { std::hint::assert_unchecked(lane < LANES) };
                        let is_near = crowd.is_near(lane, &place) & (crowd.names[lane] != name);
                        // SAFETY: `run_lanes` filled the lanes, and `F` came through `near`.
                        unsafe {
                            let mut loaded = Loaded::<Lane<P>>(gather(before.add(lane), LANES), words.add(lane));
                            calls.0[lane] += u32::from(is_near);
                            if is_near {
                                let call = Call { ends: Some([crowd.names[lane], name]), ..call };
                                let source = P::Source::lane_item(&mut loaded.0, common, call);
                                zero_sized_closure::<F>()(P::item(
                                    source,
                                    &mut P::Target::lend(&value),
                                    &mut Payload::none(),
                                ));
                            }
                            ManuallyDrop::new(loaded).store();
                        }
                    }
                },
            );
        }
    }
}

/// The calls of some lanes, which are added to the tile's also after a panic.
struct Counted<'a, const LANES: usize>([u32; LANES], &'a mut [u32]);

impl<const LANES: usize> Drop for Counted<'_, LANES> {
    #[inline(always)]
    fn drop(&mut self) {
        self.1.iter_mut().zip(self.0).for_each(|(total, calls)| *total += calls);
    }
}
