//! The innermost loops of `#[system]`, over one chunk: a plain one, and one on copies for each vector level.
//!
//! Every parameter's column and context is an argument of its own, which is why a kernel is written out
//! for each number of parameters. Past 16 the rest travel as one tuple, in the same loop.

use super::system::{Body, zero_sized_closure};
use crate::param::hoist::Hoist;
use crate::param::holding::Holding;
use crate::param::site::{Call, Loop, Site};
use crate::param::steps::Param;
use crate::storage::CHUNK_ROWS;

/// A tuple of parameters, with the loops over it.
pub trait Kernels: Param {
    /// A pointer to one loop.
    type Kernel: Copy + Send + Sync + 'static;

    fn plain<F: Body + for<'a> Fn(Self::Item<'a>)>() -> Self::Kernel;

    /// By [`Simd`](crate::simd::Simd).
    fn vector<F: Body + for<'a> Fn(Self::Item<'a>)>() -> [Self::Kernel; 3];

    /// Makes `calls` calls on the site's chunk.
    ///
    /// # Safety
    /// The caller has the duties of a loop, which [`Param`] lists, but for the order of the steps. The site is for this
    /// kind of loop, and `calls` is the number of its rows, or 1 for slices. The CPU has the kernel's level, and its
    /// body has been handed to a constructor.
    unsafe fn run_chunk(kernel: Self::Kernel, state: &Self::State, site: &Site<'_>, calls: usize);
}

type Argument<P> = <<P as Param>::Base as Hoist>::Argument;

macro_rules! kernel {
    ($(#[$attribute:meta])* $name:ident $within:ident $($P:ident $column:ident $context:ident)*) => {
        $(#[$attribute])*
        #[allow(clippy::too_many_arguments)]
        unsafe fn $name(calls: usize, $($column: Argument<$P>, $context: &mut $P::Context,)*) {
            // SAFETY: the caller of `run_chunk` has the duties of a loop, each row is held once, and a span has a
            // chunk's rows at most.
            unsafe {
                let body = zero_sized_closure::<Self>();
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
                    // SAFETY: the steps come in the order that `Param` asks for, and the caller has the other duties of
                    // a loop.
                    unsafe {
                        $(let $column = $P::open(&state.$at, site);)*
                        $(let mut $context = $P::context(&state.$at, site);)*
                        kernel(calls, $($column.raise(), &mut $context,)*);
                        $($P::close(&mut $context);)*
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
