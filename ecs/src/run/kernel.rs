//! The loops of `#[system]`: a plain one, one on copies for each vector level, and one over listed rows. A pair loop
//! is compiled for each level here too.
//!
//! Every parameter's column and context is an argument of its own, which is why a kernel is written out
//! for each number of parameters. Past 16 the rest travel as one tuple, in the same loop.

use super::chooser::Variant;
use super::output::Outcome;
use super::plan::{Plan, Span, new_selector};
use super::system::{Body, Driver, Instance, Loops, Options, Runnable, System, Task, conjure};
use crate::param::site::{Call, Loop, Seat, Site};
use crate::param::state::Setup;
use crate::param::steps::{Hoist, Holding, Param};
use crate::query::filter::QueryFilter;
use crate::rules::access::Terms;
use crate::rules::signature::Kind;
use crate::rules::term::{Term, Trait};
use crate::storage::CHUNK_ROWS;
use crate::storage::place::FULL_STRIDE;
use std::marker::PhantomData;
use std::slice;

/// A loop over pairs, whatever its body.
pub trait Work: 'static {
    type Source: Param;
    /// What it writes, beside the parameters.
    type Output: 'static;
}

/// The loop with the body `F`.
pub trait WorkWith<F>: Work {
    /// `LANES` words fill a vector, or two of the baseline's.
    ///
    /// # Safety
    /// As for the methods of [`Param`], after `open` and `context` on the site. `F` was handed to a constructor.
    unsafe fn work<const LANES: usize>(
        &self,
        site: &Site<'_>,
        output: &mut Self::Output,
        base: <Self::Source as Param>::Base,
        context: &mut <Self::Source as Param>::Context,
    );
}

/// A tuple of parameters, with the loops over it.
pub trait Kernels: Param {
    /// A pointer to one loop.
    type Kernel: Copy + Send + Sync + 'static;

    fn plain<F: Body + for<'a> Fn(Self::Item<'a>)>() -> Self::Kernel;

    /// By [`Simd`](super::simd::Simd).
    fn vector<F: Body + for<'a> Fn(Self::Item<'a>)>() -> [Self::Kernel; 3];

    /// Makes `calls` calls on the site's chunk.
    ///
    /// # Safety
    /// As for the methods of [`Param`]. The site is for this kind of loop, and `calls` is the number of its rows,
    /// or 1 for slices. The CPU has the kernel's level, and its body has been handed to a constructor.
    unsafe fn run_chunk(kernel: Self::Kernel, state: &Self::State, site: &Site<'_>, calls: usize);

    /// A pointer to a pair loop at one level.
    type PairKernel<W: Work>: Copy + Send + Sync + 'static;

    /// By [`Simd`](super::simd::Simd).
    fn pair_kernels<W: WorkWith<F, Source = Self>, F: Body>() -> [Self::PairKernel<W>; 3];

    /// # Safety
    /// As for the methods of [`Param`]. The site's rows lie side by side, and the CPU has the kernel's level.
    unsafe fn run_pairs<W: Work>(
        kernel: Self::PairKernel<W>,
        work: &W,
        state: &Self::State,
        site: &Site<'_>,
        output: &mut W::Output,
    );
}

type Argument<P> = <<P as Param>::Base as Hoist>::Argument;

macro_rules! kernel {
    ($(#[$attribute:meta])* $name:ident $within:ident $($P:ident $column:ident $context:ident)*) => {
        $(#[$attribute])*
        #[allow(clippy::too_many_arguments)]
        unsafe fn $name(calls: usize, $($column: Argument<$P>, $context: &mut $P::Context,)*) {
            // SAFETY: `run_chunk` passes on its caller's promises, each row is held once, and a span has
            // a chunk's rows at most.
            unsafe {
                let body = conjure::<Self>();
                $(let $column = <$P::Base>::lower($column);)*
                for row in 0..calls {
                    let call = Call { within: Loop::$within, offset: row, nth: row, ends: None };
                    let held = &mut ($($P::hold($column, $context, call),)*);
                    let mut holding = Holding::<($($P,)*)>::new(held, call);
                    let items = holding.item();
                    if let Loop::Vector = call.within {
                        // LLVM moves no load past this. One that it moved into a branch would need a mask.
                        std::hint::assert_unchecked(row < CHUNK_ROWS);
                    }
                    body(items);
                    holding.end();
                }
            }
        }
    };
}

macro_rules! pair_kernel {
    ($(#[$attribute:meta])* $name:ident $lanes:literal $($P:ident $column:ident)*) => {
        $(#[$attribute])*
        #[allow(clippy::too_many_arguments)]
        unsafe fn $name(
            work: &W,
            site: &Site<'_>,
            output: &mut W::Output,
            context: &mut ($($P::Context,)*),
            $($column: <$P::Base as Hoist>::Argument,)*
        ) {
            // SAFETY: `run_pairs` passes on its caller's promises.
            unsafe { work.work::<$lanes>(site, output, ($(<$P::Base>::lower($column),)*), context) }
        }
    };
}

macro_rules! impl_kernels {
    // Each step of the recursion makes two fresh names.
    ([$($named:tt)*] $P:ident $at:tt $($rest:tt)*) => {
        impl_kernels!([$($named)* $P $at column context] $($rest)*);
    };
    ([$($P:ident $at:tt $column:ident $context:ident)*]) => {
        const _: () = {
            /// As methods of the body, they are compiled together with the helpers of the user's module.
            trait EcsKernels<$($P: Param),*>: Body + for<'a> Fn(($($P::Item<'a>,)*)) {
                kernel!(#[inline(always)] plain Plain $($P $column $context)*);
                kernel!(baseline Vector $($P $column $context)*);
                at_wide_levels!(kernel, [Vector $($P $column $context)*], [Vector $($P $column $context)*]);
            }

            impl<$($P: Param,)* F: Body + for<'a> Fn(($($P::Item<'a>,)*))> EcsKernels<$($P),*> for F {}

            trait EcsPairKernels<W: WorkWith<Self, Source = ($($P,)*)>, $($P: Param),*>: Body {
                pair_kernel!(baseline 8 $($P $column)*);
                at_wide_levels!(pair_kernel, [8 $($P $column)*], [16 $($P $column)*]);
            }

            impl<W: WorkWith<F, Source = ($($P,)*)>, $($P: Param,)* F: Body> EcsPairKernels<W, $($P),*> for F {}

            impl<$($P: Param),*> Kernels for ($($P,)*) {
                type Kernel = unsafe fn(usize, $(Argument<$P>, &mut $P::Context,)*);

                #[inline(always)]
                fn plain<F: Body + for<'a> Fn(Self::Item<'a>)>() -> Self::Kernel {
                    <F as EcsKernels<$($P),*>>::plain
                }

                #[inline(always)]
                fn vector<F: Body + for<'a> Fn(Self::Item<'a>)>() -> [Self::Kernel; 3] {
                    every_level!(F as EcsKernels<$($P),*>)
                }

                #[inline(always)]
                unsafe fn run_chunk(kernel: Self::Kernel, state: &Self::State, site: &Site<'_>, calls: usize) {
                    // SAFETY: the steps come in the order that `Param` asks for, and the caller vouches
                    // for the rest.
                    unsafe {
                        $(let $column = $P::open(&state.$at, site);)*
                        $(let mut $context = $P::context(&state.$at, site);)*
                        kernel(calls, $($column.raise(), &mut $context,)*);
                        $($P::close(&mut $context);)*
                    }
                }

                type PairKernel<W: Work> =
                    unsafe fn(&W, &Site<'_>, &mut W::Output, &mut Self::Context, $(<$P::Base as Hoist>::Argument),*);

                #[inline(always)]
                fn pair_kernels<W: WorkWith<F, Source = Self>, F: Body>() -> [Self::PairKernel<W>; 3] {
                    every_level!(F as EcsPairKernels<W, $($P),*>)
                }

                #[inline(always)]
                unsafe fn run_pairs<W: Work>(
                    kernel: Self::PairKernel<W>,
                    work: &W,
                    state: &Self::State,
                    site: &Site<'_>,
                    output: &mut W::Output,
                ) {
                    // SAFETY: the steps come in the order that `Param` asks for, and the caller vouches for the rest.
                    unsafe {
                        let (($($column,)*), mut context) = (Self::open(state, site), Self::context(state, site));
                        kernel(work, site, output, &mut context, $($column.raise()),*);
                        Self::close(&mut context);
                    }
                }
            }
        };
    };
    ($($P:ident $at:tt)*) => {
        impl_kernels!([] $($P $at)*);
    };
}
for_each_tuple!(impl_kernels);

/// The loops that run in place.
trait EcsLoops<P: Kernels>: Body + for<'a> Fn(P::Item<'a>) {
    /// The kernel is inlined, so that a small archetype costs no call.
    ///
    /// # Safety
    /// As for [`Runnable::run`]. No span is listed, and they are pieces if `per_chunk`.
    unsafe fn plain_spans(state: &P::State, seat: &Seat<'_>, spans: &[Span], per_chunk: bool) {
        // SAFETY: no loop takes `&mut World`.
        let world = unsafe { seat.world.get() };
        for span in spans {
            let site = span.chunk_site(*seat, world, Loop::Plain);
            // SAFETY: `Self` came through `rows`, and the caller vouches for the rest.
            unsafe { P::run_chunk(P::plain::<Self>(), state, &site, if per_chunk { 1 } else { site.rows.count }) };
        }
    }

    /// # Safety
    /// As for [`Runnable::run`], with one span, which is listed.
    unsafe fn listed_rows(state: &P::State, seat: &Seat<'_>, span: &Span, plan: &Plan) {
        // SAFETY: no loop takes `&mut World`, `Self` came through `rows`, the steps come in the order that `Param`
        // asks for, and the caller vouches for the rest.
        unsafe {
            let site = &span.listed_site(*seat, seat.world.get(), Loop::Listed, &plan.listed);
            let (body, base, mut context) = (conjure::<Self>(), P::open(state, site), P::context(state, site));
            for (nth, &row) in site.rows.listed.unwrap_or_default().iter().enumerate() {
                let event = || [site.table().slots()[row as usize], plan.events[span.positions().start + nth]];
                let ends = const { P::TERM.has(Trait::Targeted) }.then(event);
                let call = Call { within: Loop::Listed, offset: row as usize, nth, ends };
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

type PlainLoop<S> = unsafe fn(&S, &Seat<'_>, &[Span], bool);
type ListedLoop<S> = unsafe fn(&S, &Seat<'_>, &Span, &Plan);

struct RowLoops<P: Kernels> {
    plain: PlainLoop<P::State>,
    /// `None` if the system is `scalar`.
    vector: Option<[P::Kernel; 3]>,
    /// Only a filter that works per row, a sparse component or an `On` lists rows.
    listed: Option<ListedLoop<P::State>>,
    per_chunk: bool,
}

impl<P: Kernels> RowLoops<P> {
    /// # Safety
    /// As for [`Runnable::run`]. No span is listed, and they are pieces if `per_chunk`.
    #[inline(always)]
    unsafe fn run_chunks(&self, state: &P::State, seat: &Seat<'_>, spans: &[Span], variant: Variant) {
        // SAFETY: passed on to the caller.
        unsafe {
            match (variant, &self.vector) {
                (Variant::Vector(level), Some(kernels)) => self.run_vector(state, seat, spans, kernels[level as usize]),
                _ => (self.plain)(state, seat, spans, self.per_chunk),
            }
        }
    }

    /// It stands apart so that a small plain loop does not pay for its frame.
    ///
    /// # Safety
    /// As for [`run_chunks`](Self::run_chunks).
    #[inline(never)]
    unsafe fn run_vector(&self, state: &P::State, seat: &Seat<'_>, spans: &[Span], kernel: P::Kernel) {
        for span in spans {
            // SAFETY: no loop takes `&mut World`. A vector kernel gets split columns only with the full stride, and
            // the caller vouches for the rest.
            unsafe {
                // No site that is made here may escape: copying one in memory stalls on the caller's fresh stores.
                let site = span.chunk_site(*seat, seat.world.get(), Loop::Vector);
                if !P::SPLIT || site.table().world.tables().stride(site.table().id) == FULL_STRIDE {
                    P::run_chunk(kernel, state, &site, if self.per_chunk { 1 } else { site.rows.count });
                } else {
                    (self.plain)(state, seat, slice::from_ref(span), self.per_chunk);
                }
            }
        }
    }

    /// # Safety
    /// As for [`Runnable::run`].
    #[inline(never)]
    unsafe fn run_any(&self, state: &P::State, seat: &Seat<'_>, task: &Task<'_>) {
        for span in task.spans {
            // SAFETY: each loop gets the kind of span that it is for, since the access rules allow `per_chunk` no
            // filter that lists rows. The caller vouches for the rest.
            unsafe {
                if span.is_listed() {
                    self.listed.expect("it may list rows")(state, seat, span, task.plan);
                } else if self.per_chunk {
                    // Always in pieces, so that the function cannot tell whether it is fused.
                    span.pieces().for_each(|piece| self.run_chunks(state, seat, &[piece], task.variant));
                } else {
                    self.run_chunks(state, seat, slice::from_ref(span), task.variant);
                }
            }
        }
    }
}

impl<P: Kernels> Driver<P> for RowLoops<P> {
    const IS_INERT: bool = true;

    #[inline(always)]
    unsafe fn run(&self, state: &P::State, seat: &Seat<'_>, task: &Task<'_>) -> Outcome {
        // SAFETY: only a plan with listed rows has listed spans, and the caller vouches for the rest.
        unsafe {
            if self.per_chunk || !task.plan.listed.is_empty() {
                self.run_any(state, seat, task);
            } else {
                self.run_chunks(state, seat, task.spans, task.variant);
            }
        }
        Outcome::Done
    }
}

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
fn instantiate<P, Filter, F, const VECTOR: bool>(setup: &mut Setup<'_>, options: Options) -> Box<dyn Runnable>
where
    P: Kernels,
    Filter: QueryFilter,
    F: Body + for<'a> Fn(P::Item<'a>),
{
    let loops = RowLoops::<P> {
        plain: <F as EcsLoops<P>>::plain_spans,
        vector: if VECTOR { Some(P::vector::<F>()) } else { None },
        listed: if const { Filter::PER_ROW || P::TERM.has(Trait::Sparse) || P::TERM.has(Trait::Targeted) } {
            Some(<F as EcsLoops<P>>::listed_rows)
        } else {
            None
        },
        per_chunk: options.per_chunk,
    };
    Instance::boxed(setup, loops)
}
