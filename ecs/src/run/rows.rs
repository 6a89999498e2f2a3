//! The driver of `#[system]`, which takes each span of rows to the loop that suits it.
//!
//! A system has up to three: a plain one over chunks, a vector one over chunks, and one over listed rows. Those that
//! its types rule out are not compiled.

use super::chooser::Variant;
use super::kernel::Kernels;
use super::plan::{Plan, Span, new_selector};
use super::runnable::{Driver, Runnable, StateRef, Task};
use super::simd::Simd;
use super::system::{Body, Loops, Options, System, zero_sized_closure};
use crate::param::holding::Holding;
use crate::param::site::{Call, Loop, ThreadContext};
use crate::param::state::Setup;
use crate::param::steps::Param;
use crate::query::filter::QueryFilter;
use crate::rules::access::Terms;
use crate::rules::signature::Kind;
use crate::rules::term::{Term, Trait};
use crate::storage::place::FULL_STRIDE;
use std::marker::PhantomData;
use std::slice;

/// The system that calls `body` for each entity that has what `P` asks for and passes `Filter`.
pub const fn rows<P, Filter, F>(types: PhantomData<(P, Filter)>, options: Options, body: F) -> System
where
    P: Kernels,
    Filter: QueryFilter,
    F: Body + for<'a> Fn(P::Item<'a>),
{
    if const { P::TERM.has(Trait::Targeted) } {
        scalar_rows(types, options, body)
    } else {
        let loops = Loops::Vector { selector: new_selector::<Filter>, copies_wide_rows: P::COPIES_WIDE_ROWS };
        System::new::<F>(terms::<P, Filter>(options), options, loops, instantiate::<P, Filter, F, true>)
    }
}

/// The same with only the plain loop.
pub const fn scalar_rows<P, Filter, F>(_: PhantomData<(P, Filter)>, options: Options, _body: F) -> System
where
    P: Kernels,
    Filter: QueryFilter,
    F: Body + for<'a> Fn(P::Item<'a>),
{
    let loops = Loops::Plain(new_selector::<Filter>);
    System::new::<F>(terms::<P, Filter>(options), options, loops, instantiate::<P, Filter, F, false>)
}

const fn terms<P: Param, Filter: QueryFilter>(options: Options) -> Terms {
    let kind = if options.per_chunk { Kind::Chunks } else { Kind::Rows };
    Terms { kind, parameters: &P::TERM, filter: &Filter::TERM, target_filter: &Term::NOTHING }
}

/// `cargo ecs` finds systems by this name and the last two arguments, and their loops by the names of the levels.
fn instantiate<P, Filter, F, const VECTOR: bool>(setup: &mut Setup<'_>, options: Options) -> Runnable
where
    P: Kernels,
    Filter: QueryFilter,
    F: Body + for<'a> Fn(P::Item<'a>),
{
    let mut loops = RowLoops { plain: None, vector: None, listed: None, per_chunk: options.per_chunk };
    if const { !P::TERM.has(Trait::Targeted) } {
        loops.plain = Some(<F as EcsLoops<P>>::plain_spans);
    }
    if const { VECTOR } {
        loops.vector = Some(<F as EcsLoops<P>>::vector_spans);
    }
    if const { Filter::PER_ROW || P::TERM.has(Trait::Sparse) || P::TERM.has(Trait::Targeted) } {
        loops.listed = Some(<F as EcsLoops<P>>::listed_rows);
    }
    // SAFETY: all three loops take the state of `P`.
    unsafe { Runnable::new(Box::new(P::init(setup)), Driver::Rows(loops)) }
}

/// The loops over spans. As methods of the body, they are compiled together with the helpers of the user's module.
///
/// # Safety of the methods
/// The duties are those of [`Runnable::run`]. The state is that of `P`, and a `Self` was handed to a constructor.
trait EcsLoops<P: Kernels>: Body + for<'a> Fn(P::Item<'a>) {
    /// No span is listed, and they are pieces if `per_chunk`. The kernel is inlined, so that a small archetype costs
    /// no call.
    #[inline(never)]
    unsafe fn plain_spans(state: StateRef<'_>, thread: &ThreadContext<'_>, spans: &[Span], per_chunk: bool) {
        // SAFETY: the state is that of `P`, and no loop takes `&mut World`.
        let (state, world) = unsafe { (state.get::<P::State>(), thread.world.get()) };
        for span in spans {
            let site = span.chunk_site(*thread, world, Loop::Plain);
            // SAFETY: the site is for the plain kernel, and the caller has the duties of a loop.
            unsafe { P::run_chunk(P::plain::<Self>(), state, &site, if per_chunk { 1 } else { site.rows.count }) };
        }
    }

    /// The same at a level that the CPU has.
    unsafe fn vector_spans(
        state: StateRef<'_>,
        thread: &ThreadContext<'_>,
        spans: &[Span],
        per_chunk: bool,
        level: Simd,
    ) {
        let kernel = P::vector::<Self>()[level as usize];
        for span in spans {
            // SAFETY: no loop takes `&mut World`. A vector kernel gets split columns only with the full stride, and
            // the caller has the duties of a loop.
            unsafe {
                // No site that is made here may escape: copying one in memory stalls on the caller's fresh stores.
                let site = span.chunk_site(*thread, thread.world.get(), Loop::Vector);
                if const { P::SPLIT } && site.table().world.tables().stride(site.table().id) != FULL_STRIDE {
                    Self::plain_spans(state, thread, slice::from_ref(span), per_chunk);
                } else {
                    P::run_chunk(kernel, state.get(), &site, if per_chunk { 1 } else { site.rows.count });
                }
            }
        }
    }

    /// The span is listed.
    unsafe fn listed_rows(state: StateRef<'_>, thread: &ThreadContext<'_>, span: &Span, plan: &Plan) {
        // SAFETY: no loop takes `&mut World`, the steps come in the order that `Param` asks for, and the caller has
        // the other duties of a loop.
        unsafe {
            let (state, body) = (state.get::<P::State>(), zero_sized_closure::<Self>());
            let site = &span.listed_site(*thread, thread.world.get(), Loop::Listed, &plan.listed);
            let (base, mut context) = (P::open(state, site), P::context(state, site));
            for (nth, &row) in site.rows.listed.unwrap_or_default().iter().enumerate() {
                let mut call = Call { within: Loop::Listed, offset: row as usize, nth, ends: None };
                if const { P::TERM.has(Trait::Targeted) } {
                    call.ends = Some([site.table().slots()[row as usize], plan.events[span.positions().start + nth]]);
                }
                let held = &mut P::hold(base, &mut context, call);
                let mut holding = Holding::<P>::new(held, call);
                body(holding.item());
                holding.end();
            }
            P::close(&mut context);
        }
    }
}

impl<P: Kernels, F: Body + for<'a> Fn(P::Item<'a>)> EcsLoops<P> for F {}

type PlainLoop = unsafe fn(StateRef<'_>, &ThreadContext<'_>, &[Span], bool);
type VectorLoop = unsafe fn(StateRef<'_>, &ThreadContext<'_>, &[Span], bool, Simd);
type ListedLoop = unsafe fn(StateRef<'_>, &ThreadContext<'_>, &Span, &Plan);

/// The methods of one system's [`EcsLoops`].
pub(super) struct RowLoops {
    /// `None` with an `On`, whose rows are always listed.
    plain: Option<PlainLoop>,
    /// `None` if the system is `scalar`.
    vector: Option<VectorLoop>,
    /// Only a filter that works per row, a sparse component or an `On` lists rows.
    listed: Option<ListedLoop>,
    per_chunk: bool,
}

impl RowLoops {
    /// # Safety
    /// The duties are those of [`Runnable::run`], and the state is the one that these loops take.
    #[inline(always)]
    pub(super) unsafe fn run(&self, state: StateRef<'_>, thread: &ThreadContext<'_>, task: &Task<'_>) {
        // SAFETY: only a plan with listed rows has listed spans, and the caller has the duties of a loop.
        unsafe {
            if self.per_chunk || !task.plan.listed.is_empty() {
                self.run_span_by_span(state, thread, task);
            } else {
                self.run_chunks(state, thread, task.spans, task.variant);
            }
        }
    }

    /// # Safety
    /// The duties are those of [`run`](Self::run). No span is listed, and they are pieces if `per_chunk`.
    #[inline(always)]
    unsafe fn run_chunks(&self, state: StateRef<'_>, thread: &ThreadContext<'_>, spans: &[Span], variant: Variant) {
        // SAFETY: the spans are of the kind that both loops take, and the CPU has the level of a task's variant.
        unsafe {
            match (variant, self.vector, self.plain) {
                (Variant::Vector(level), Some(vector), _) => vector(state, thread, spans, self.per_chunk, level),
                (_, _, Some(plain)) => plain(state, thread, spans, self.per_chunk),
                (_, _, None) => assert!(spans.is_empty(), "the rows of an `On` are listed"),
            }
        }
    }

    /// # Safety
    /// The duties are those of [`run`](Self::run).
    #[inline(never)]
    unsafe fn run_span_by_span(&self, state: StateRef<'_>, thread: &ThreadContext<'_>, task: &Task<'_>) {
        for span in task.spans {
            // SAFETY: each loop gets the kind of span that it is for, since the access rules allow `per_chunk` no
            // filter that lists rows.
            unsafe {
                if span.is_listed() {
                    self.listed.expect("a system that lists rows has a loop for them")(state, thread, span, task.plan);
                } else if self.per_chunk {
                    // Always in pieces, so that the function cannot tell whether it is fused.
                    span.pieces().for_each(|piece| self.run_chunks(state, thread, &[piece], task.variant));
                } else {
                    self.run_chunks(state, thread, slice::from_ref(span), task.variant);
                }
            }
        }
    }
}
