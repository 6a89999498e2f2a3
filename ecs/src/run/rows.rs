//! The driver of `#[system]`, which takes each span of rows to the loop that suits it.
//!
//! # Spans
//! A *chunk* is 1,024 rows of one archetype that lie side by side, or the archetype's last rows. A *span* is what a
//! loop gets at a time: a chunk, or a *piece*, which is a short part of one, or up to 1,024 *listed* rows, which are
//! named one by one because only some rows of their chunks match. A *site* is a span with the thread that runs it.
//!
//! # Loops
//! A system has up to three loops: a plain one over chunks, a vector one over chunks, and one over listed rows. The
//! innermost part of a loop is its *kernel*, and the vector one's is compiled for each *level* of instructions
//! ([`Simd`]). Timing picks a [`Variant`]: the plain loop or one level. Loops that a system's types rule out are not
//! compiled, going by its parameters' [`Term`], a constant that says what they touch.
//!
//! Each loop takes the steps of [`Param`] for a span. `open` finds the columns' addresses, the *base*, and `context`
//! makes scratch space. For each row, `hold` takes its values, `item` lends them to the call, and `release` stores them
//! back, which a [`Holding`] does also after a panic. `close` ends the span.
//!
//! # The duties of a loop
//! Every unsafe function here asks these of its caller, as [`Runnable::run`] does:
//! - The parameters' state is of this world, and has begun its run.
//! - The spans are from a plan that was made for this system since the world last changed.
//! - No conflicting system runs, and no other thread has these rows or this thread's buffers.

use super::chooser::Variant;
use super::kernel::Kernels;
use super::plan::{Plan, Span, new_selector};
use super::runnable::{Driver, Runnable, StateRef, Task};
use super::system::{Body, Loops, Options, System, zero_sized_closure};
use crate::param::holding::Holding;
use crate::param::site::{Call, Loop, ThreadContext};
use crate::param::state::Setup;
use crate::param::steps::Param;
use crate::query::filter::QueryFilter;
use crate::rules::access::Terms;
use crate::rules::signature::Kind;
use crate::rules::term::{Term, Trait};
use crate::simd::Simd;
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
    if const { takes_on::<P>() } {
        scalar_rows(types, options, body)
    } else {
        // A vector loop works on copies of its rows. If those are wide, it is taken only where it measures faster.
        let loops = Loops::Vector { selector: new_selector::<Filter>, copies_wide_rows: P::COPIES_WIDE_ROWS };
        System::new::<F>(terms::<P, Filter>(options), options, loops, instantiate::<P, Filter, F, true>)
    }
}

/// The same without a vector loop, for a system that is marked `scalar`.
pub const fn scalar_rows<P, Filter, F>(_: PhantomData<(P, Filter)>, options: Options, _body: F) -> System
where
    P: Kernels,
    Filter: QueryFilter,
    F: Body + for<'a> Fn(P::Item<'a>),
{
    let loops = Loops::Plain(new_selector::<Filter>);
    System::new::<F>(terms::<P, Filter>(options), options, loops, instantiate::<P, Filter, F, false>)
}

/// Whether a parameter is an `On`, which takes events that are each aimed at an entity. The system is then called
/// once for each event, on the listed row of its target.
const fn takes_on<P: Param>() -> bool {
    P::TERM.has(Trait::Targeted)
}

const fn terms<P: Param, Filter: QueryFilter>(options: Options) -> Terms {
    let kind = if options.per_chunk { Kind::Chunks } else { Kind::Rows };
    Terms { kind, parameters: &P::TERM, filter: &Filter::TERM, target_filter: &Term::NOTHING }
}

/// Binds the system to a world.
///
/// `cargo ecs` finds systems among a program's symbols by this function's name, and reads `F` and `VECTOR` from the end
/// of its generic arguments. So those two must stay last.
fn instantiate<P, Filter, F, const VECTOR: bool>(setup: &mut Setup<'_>, options: Options) -> Runnable
where
    P: Kernels,
    Filter: QueryFilter,
    F: Body + for<'a> Fn(P::Item<'a>),
{
    let mut loops = RowLoops { plain: None, vector: None, listed: None, per_chunk: options.per_chunk };
    if const { !takes_on::<P>() } {
        loops.plain = Some(<F as EcsLoops<P>>::plain_spans);
    }
    if const { VECTOR } {
        loops.vector = Some(<F as EcsLoops<P>>::vector_spans);
    }
    if const { Filter::PER_ROW || P::TERM.has(Trait::Sparse) || takes_on::<P>() } {
        loops.listed = Some(<F as EcsLoops<P>>::listed_rows);
    }
    // SAFETY: all three loops take the state of `P`.
    unsafe { Runnable::new(Box::new(P::init(setup)), Driver::Rows(loops)) }
}

/// The loops over spans. They are methods of the body's closure, since rustc then compiles them together with the
/// user's module, whose helpers they can inline.
///
/// # Safety of the methods
/// The caller has the duties of a loop, and the state is that of `P`. A `Self` was handed to [`rows`] or
/// [`scalar_rows`]: it captures nothing, so a loop may then make its own.
trait EcsLoops<P: Kernels>: Body + for<'a> Fn(P::Item<'a>) {
    /// No span is listed, and they are pieces if `per_chunk`. Such a function takes slices, and so gets one call for a
    /// span where others get one for each row. The innermost loop is inlined, so that a small archetype costs no call.
    #[inline(never)]
    unsafe fn plain_spans(state: StateRef<'_>, thread: &ThreadContext<'_>, spans: &[Span], per_chunk: bool) {
        // SAFETY: the state is that of `P`, and the caller has the other duties.
        unsafe { Self::plain_spans_of(state.get(), thread, spans, per_chunk) }
    }

    /// As an argument, the state is known not to change, so it is read once for all spans.
    #[inline]
    unsafe fn plain_spans_of(state: &P::State, thread: &ThreadContext<'_>, spans: &[Span], per_chunk: bool) {
        // SAFETY: no loop takes `&mut World`.
        let world = unsafe { thread.world.get() };
        // The access rules give `per_chunk` no parameter of one row, so most loops lose this test.
        let per_chunk = const { !P::TERM.has(Trait::Row) } && per_chunk;
        for span in spans {
            let site = span.chunk_site(*thread, world, Loop::Plain);
            // SAFETY: the site is for the plain kernel, and the caller has the duties of a loop.
            unsafe { P::run_chunk(P::plain::<Self>(), state, &site, if per_chunk { 1 } else { site.rows.count }) };
        }
    }

    /// The same with vectors, at a level that the CPU has.
    ///
    /// A split column has an array for each word of its type, and a vector loop takes those to lie `FULL_STRIDE` words
    /// apart, as in a full chunk. In a small archetype they lie closer, so that gets the plain loop.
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
                // Pass the site only to inlined functions. Otherwise it is copied in memory, and that read stalls on
                // the stores that have just written `thread`.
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
                if const { takes_on::<P>() } {
                    // In a pair loop, `ends` names the two entities. Here it has the entity's index, for its random
                    // numbers, and the number of the event, by which the `On` finds its value.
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
    /// `None` with an `On`, and if the system is `scalar`.
    vector: Option<VectorLoop>,
    /// Only a filter that works per row, a sparse component or an `On` lists rows.
    listed: Option<ListedLoop>,
    per_chunk: bool,
}

impl RowLoops {
    /// # Safety
    /// The caller has the duties of a loop, and the state is the one that these loops take.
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
                    // Neighbouring systems may be fused, and take turns on pieces while those are in the cache. So the
                    // function always gets pieces, and its slices do not depend on whether it is fused.
                    span.pieces().for_each(|piece| self.run_chunks(state, thread, &[piece], task.variant));
                } else {
                    self.run_chunks(state, thread, slice::from_ref(span), task.variant);
                }
            }
        }
    }
}
