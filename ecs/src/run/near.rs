//! The driver of `#[for_each_pair(Near<P>, ..)]`.
//!
//! A run copies its targets and sorts them by cell. Its sources go in tiles, and a search that knows nothing of the function
//! lists the targets of each. Then one of two loops makes the calls. The plain one takes a source at a time. The
//! [vector one](super::near_lanes) mixes the calls of different sources, so a function whose calls could be told apart by
//! their order has only the plain loop, with the sources in table order.

use super::chooser::Variant;
use super::deal::GROUP_WORDS;
use super::near_lanes::{LANE_LIMIT, LaneWork, each_source};
use super::near_plan::{Batch, Costs, NearPlan};
use super::pair_kernel::PairKernels;
use super::plan::{Plan, Selection, new_selector};
use super::runnable::{Driver, PairDriver, Runnable, StateRef, Task};
use super::system::{Body, Loops, Options, System, zero_sized_closure};
use crate::cold_drop::ColdDrop;
use crate::near::Point;
use crate::near::grid::Means;
use crate::param::pair::{PairParam, Payload, Sampled};
use crate::param::service::queries::QueryState;
use crate::param::site::{Loop, Site, SpanRows, ThreadContext};
use crate::param::state::{Obstacle, Setup, Start};
use crate::param::steps::Param;
use crate::pool::Pool;
use crate::query::data::QueryData;
use crate::query::filter::{QueryFilter, With};
use crate::rules::access::Terms;
use crate::rules::signature::{Kind, RelationFacts};
use crate::rules::term::Term;
use crate::simd::Simd;
use crate::storage::place::WordAligned;
use crate::storage::resources::Resource;
use crate::type_info::TypeInfo;
use crate::world::World;
use crate::world::readers::Reader;
use std::marker::PhantomData;
use std::mem::MaybeUninit;

/// What a thread takes at a time when it puts the targets' values in order.
const VALUES_PER_PART: usize = 4096;
/// A source of no more is likely to lie in few cache lines.
const NARROW_SOURCE_BYTES: usize = 32;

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
            Some(P::Source::pair_kernels::<LaneWork<P>, F>())
        } else {
            None
        },
        // SAFETY: a `W` was handed to `near`.
        within: |world| unsafe { zero_sized_closure::<W>() }.radius(world),
        keeps_order: options.serial || !P::Source::FITS_LANES,
        radius: 0.0,
        simd: setup.simd.min(Simd::detect()),
        targets: QueryState::new(setup),
        plan: NearPlan::new(),
        sampled: Vec::new(),
        values: Vec::new(),
    };
    // SAFETY: the driver takes the state of the source's parameters.
    unsafe { Runnable::new(Box::new(P::Source::init(setup)), Driver::pairs(Box::new(driver))) }
}

type Source<P> = <P as PairParam<()>>::Source;
type SourceState<P> = <Source<P> as Param>::State;
/// What the function takes from a target, in whole words.
pub(super) type Value<P> = WordAligned<<<P as PairParam<()>>::Target as Sampled>::Value>;
type Walk<L, P> = unsafe fn(&L, &SourceState<P>, &Site<'_>, &Batch<'_>);

struct NearLoop<N: Point, P: PairParam<(), Source: PairKernels, Target: Sampled>, T: QueryFilter> {
    plain: Walk<Self, P>,
    kernels: Option<[<P::Source as PairKernels>::PairKernel<LaneWork<P>>; 3]>,
    within: fn(&World) -> Result<f32, Obstacle>,
    keeps_order: bool,
    radius: f32,
    /// The widest level for the search. The CPU has it.
    simd: Simd,
    targets: QueryState<(&'static N, P::Target), T, false>,
    plan: ColdDrop<Box<NearPlan>>,
    /// The targets' values in table order, and in the order of their grid with room for a group of words more.
    sampled: Vec<Value<P>>,
    values: Vec<Value<P>>,
}

impl<N: Point, P: PairParam<(), Source: PairKernels, Target: Sampled>, T: QueryFilter> PairDriver
    for NearLoop<N, P, T>
{
    fn begin(&mut self, start: &mut Start<'_>) -> Result<(), Obstacle> {
        self.radius = (self.within)(start.world)?;
        self.targets.refresh(start);
        if self.radius >= 0.0 { Ok(()) } else { Err(Obstacle::Radius(self.radius)) }
    }

    fn plan(&mut self, world: &World, pool: &Pool, reader: &Reader, selection: &mut Selection, plan: &mut Plan) {
        plan.clear();
        let (near, data) = (&mut **self.plan, self.targets.data());
        if !near.select(world, reader, selection) {
            return;
        }
        self.targets.list_rows(world, &mut near.targets);
        let costs = Costs {
            value_bytes: size_of::<Value<P>>(),
            is_source_wide: P::Source::SPLIT || size_of::<<P::Source as Param>::Lane>() > NARROW_SOURCE_BYTES,
        };
        near.prepare(pool, &mut |near, helpers| {
            // SAFETY: the rows are matches in this world, and sources have an `N` too. The system declares these reads, and
            // none of its calls has been made.
            unsafe {
                let (points, lists) = (&mut near.pairing.new_targets, (&mut self.sampled, &mut Vec::new()));
                near.targets.sample::<(&N, P::Target), _, _, _>(
                    (world, data, helpers),
                    points,
                    lists,
                    |(point, target)| (point.coords(), WordAligned(P::Target::sample(target)), ()),
                );
                if !near.sources_are_targets() {
                    sample_sources::<N>(near, (world, data.0, helpers));
                }
            }
            let means = Means { simd: self.simd, pool: helpers };
            near.sort(world, self.radius, means, plan);
            if !self.keeps_order && near.is_quicker_by_cell(costs, pool) {
                near.sort_sources(means, plan);
            }
            put_in_order(&self.sampled, near.pairing.targets().order(), &mut self.values, helpers);
        });
    }

    unsafe fn run(&self, state: StateRef<'_>, thread: &ThreadContext<'_>, task: &Task<'_>) -> usize {
        // SAFETY: the state is that of the source's parameters, and no loop takes `&mut World`.
        let (state, world) = unsafe { (state.get::<SourceState<P>>(), thread.world.get()) };
        let kernel = match (task.variant, self.kernels) {
            (Variant::Vector(level), Some(kernels)) => Some(kernels[level as usize]),
            _ => None,
        };
        let simd = self.simd;
        self.plan.for_each_batch(task.plan, task.spans, simd, !self.keeps_order, &mut |batch| {
            let rows = SpanRows { start: 0, count: batch.len, listed: Some(&batch.rows[..batch.len]) };
            let site = &Site { rows, ..batch.span.chunk_site(*thread, world, Loop::Pairs) };
            P::Source::visited(state, site, batch.flags());
            // SAFETY: `plan` made the grid and its values along with the tiles, and the batch has some rows of one of them.
            // The CPU has the level of a task's variant, and the caller has the duties of a loop.
            unsafe {
                match kernel {
                    Some(kernel) if const { Self::HAS_LANES } => {
                        let names = self.plan.pairing.targets().sorted().names.as_ptr();
                        LaneWork::<P> { values: self.values.as_ptr(), names, simd }.run(kernel, state, site, batch);
                    }
                    _ => (self.plain)(self, state, site, batch),
                }
            }
        })
    }

    fn trim(&mut self) {
        if self.plan.trim() {
            (self.sampled, self.values) = Default::default();
        }
    }
}

/// # Safety
/// The duties are those of [`Runs::sample`](crate::param::sample::Runs::sample).
#[inline(never)]
unsafe fn sample_sources<N: Point>(near: &mut NearPlan, from: (&World, <&N as QueryData>::State, Option<&Pool>)) {
    let lists = (&mut Vec::new(), &mut Vec::new());
    // SAFETY: the caller has the same duties.
    unsafe {
        near.sources.sample::<&N, _, _, _>(from, &mut near.pairing.sources, lists, |point| (point.coords(), (), ()))
    };
}

/// Makes `to` some of the values, by their positions, with room for a group of words more.
#[inline(never)]
fn put_in_order<V: Copy + Send + Sync>(from: &[V], positions: &[u32], to: &mut Vec<V>, pool: Option<&Pool>) {
    to.clear();
    to.reserve(positions.len() + GROUP_WORDS);
    let copy = |(to, positions): (&mut [MaybeUninit<V>], &[u32])| {
        to.iter_mut().zip(positions).for_each(|(to, &position)| _ = to.write(from[position as usize]));
    };
    if let Some(pool) = pool.filter(|_| size_of::<V>() > 0) {
        pool.share_items(
            to.spare_capacity_mut().chunks_mut(VALUES_PER_PART).zip(positions.chunks(VALUES_PER_PART)),
            copy,
        );
    } else {
        copy((to.spare_capacity_mut(), positions));
    }
    // SAFETY: a value has been written for each position.
    unsafe { to.set_len(positions.len()) };
}

impl<N: Point, P: PairParam<(), Source: PairKernels, Target: Sampled>, T: QueryFilter> NearLoop<N, P, T> {
    const HAS_LANES: bool = P::Source::FITS_LANES
        && size_of::<<P::Source as Param>::Lane>() <= LANE_LIMIT
        && size_of::<Value<P>>() <= LANE_LIMIT;

    /// # Safety
    /// The duties are those of [`each_source`]. The batch is of this run's plan.
    unsafe fn walk<F: Body + for<'a> Fn(P::Item<'a>)>(
        &self,
        state: &SourceState<P>,
        site: &Site<'_>,
        batch: &Batch<'_>,
    ) {
        let names = &self.plan.pairing.targets().sorted().names;
        // SAFETY: `F` came through `near`, a batch's targets are positions in the grid, and the caller has the duties of a loop.
        unsafe {
            each_source::<P::Source>(
                state,
                site,
                #[inline(always)]
                |holding, nth| {
                    // The first item copies the source in, which the loop then need not ask about.
                    _ = holding.item();
                    for &target in &batch.targets[batch.starts[nth] as usize..][..batch.counts[nth] as usize] {
                        let source = holding.pair_item([batch.names[nth], *names.get_unchecked(target as usize)]);
                        let value = &self.values.get_unchecked(target as usize).0;
                        zero_sized_closure::<F>()(P::item(source, &mut P::Target::lend(value), &mut Payload::none()));
                    }
                },
            );
        }
    }
}
