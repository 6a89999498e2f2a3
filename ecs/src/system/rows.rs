//! The driver of `#[system]`: a vector loop over whole chunks, and a plain one over listed rows.

use super::kernel::Kernels;
use super::plan::{Span, new_selector};
use super::simd::Simd;
use super::{Blueprint, Body, Driver, Instance, Options, Outcome, Runnable, System, conjure};
use crate::access::{Shape, Term};
use crate::param::Param;
use crate::param::site::Site;
use crate::query::filter::QueryFilter;
use crate::world::World;
use crate::world::readers::Reader;
use std::any::{TypeId, type_name};
use std::marker::PhantomData;

/// The system that calls `body` for each entity that has what `P` asks for and passes `Filter`.
pub const fn rows<P, Filter, F>(_: PhantomData<(P, Filter)>, options: Options, _body: F) -> System
where
    P: Kernels,
    Filter: QueryFilter,
    F: Body + for<'a> Fn(P::Item<'a>),
{
    let blueprint = Blueprint {
        identity: TypeId::of::<F>(),
        path: type_name::<F>,
        shape: if options.per_chunk { Shape::Chunks } else { Shape::Rows },
        options,
        can_fail: false,
        params: P::TERM,
        filter: Filter::TERM,
        target_filter: Term::NOTHING,
        selector: Some(new_selector::<Filter>),
        per_row_filter: Filter::PER_ROW,
        instantiate: instantiate::<P, Filter, F>,
    };
    System { blueprint, output: PhantomData }
}

fn instantiate<P, Filter, F>(world: &mut World, reader: &mut Reader, options: Options, simd: Simd) -> Box<dyn Runnable>
where
    P: Kernels,
    Filter: QueryFilter,
    F: Body + for<'a> Fn(P::Item<'a>),
{
    let listed = if const { Filter::PER_ROW } { Some(listed_rows::<P, F> as ListedKernel<P>) } else { None };
    Instance::<P, _>::boxed(
        world,
        reader,
        RowLoop::<P> { chunk: P::kernel::<F>(simd), listed, per_chunk: options.per_chunk },
    )
}

type ListedKernel<P> = unsafe fn(&'static <P as Param>::State, &Site, &Span, &'static [u32]);

struct RowLoop<P: Kernels> {
    /// Of a level that the CPU has.
    chunk: P::Kernel,
    /// Only a filter that works per row lists rows.
    listed: Option<ListedKernel<P>>,
    per_chunk: bool,
}

impl<P: Kernels> Driver<P> for RowLoop<P> {
    #[inline(always)]
    unsafe fn run(&self, state: &'static P::State, site: &Site, spans: &[Span], listed: &'static [u32]) -> Outcome {
        // No site that is made here may escape: copying one in memory stalls on the caller's fresh stores.
        let chunk = self.chunk;
        if self.per_chunk {
            // Always in pieces, so that the function cannot tell whether it is fused.
            for piece in spans.iter().flat_map(|span| span.pieces()) {
                // SAFETY: the access check allows `per_chunk` no filter that lists rows, and the caller
                // vouches for the rest.
                unsafe { P::run_chunk(chunk, state, &piece.chunk_site(site), 1) };
            }
            return Outcome::Done;
        }
        for span in spans {
            if span.is_listed() {
                std::hint::cold_path();
                // SAFETY: the span is listed, and the caller vouches for the rest.
                unsafe { self.listed.expect("only a filter lists rows")(state, site, span, listed) };
            } else {
                let site = span.chunk_site(site);
                // SAFETY: the span is not listed, and the caller vouches for the rest.
                unsafe { P::run_chunk(chunk, state, &site, site.rows.count) };
            }
        }
        Outcome::Done
    }
}

/// # Safety
/// As for [`Runnable::run`], with one span, which is listed.
unsafe fn listed_rows<P: Param, F: Body + for<'a> Fn(P::Item<'a>)>(
    state: &'static P::State,
    site: &Site,
    span: &Span,
    listed: &'static [u32],
) {
    let site = &span.listed_site(site, listed);
    let rows = site.rows.listed.unwrap_or_default();
    // SAFETY: `F` came through `rows`, the steps come in the order that `Param` asks for, and the
    // caller vouches for the rest.
    unsafe {
        let (body, base, mut context) = (conjure::<F>(), P::open(state, site), P::context(state, site));
        for (nth, &row) in rows.iter().enumerate() {
            body(P::item(&mut P::slot(base, &mut context, row as usize, nth)));
        }
        P::close(&mut context);
    }
}
