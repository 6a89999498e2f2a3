//! The chunk loop itself, once for each vector level.
//!
//! Every parameter's column and context is an argument of its own, which is why this is written out
//! for each number of parameters. Past 16 the rest travel as one tuple, in the same loop.

use super::simd::Simd;
use super::{Body, conjure};
use crate::param::Param;
use crate::param::hoist::Hoist;
use crate::param::site::Site;

/// A tuple of parameters, with the chunk loops over it.
pub trait Kernels: Param {
    /// A pointer to one loop.
    type Kernel: Copy + Send + Sync + 'static;

    /// The loop for a body at one level.
    fn kernel<F: Body + for<'a> Fn(Self::Item<'a>)>(simd: Simd) -> Self::Kernel;

    /// Makes `calls` calls on the site's chunk.
    ///
    /// # Safety
    /// As for the methods of [`Param`]. The site's rows are not listed, and `calls` is their number,
    /// or 1 for slices. The CPU has the kernel's level, and its body has been handed to a constructor.
    unsafe fn run_chunk(kernel: Self::Kernel, state: &'static Self::State, site: &Site, calls: usize);
}

type Argument<P> = <<P as Param>::Base as Hoist>::Argument;

macro_rules! level {
    ($(#[$attribute:meta])* $name:ident $($P:ident $column:ident $context:ident)*) => {
        $(#[$attribute])*
        #[allow(clippy::too_many_arguments)]
        unsafe fn $name<$($P: Param,)* F: Body + for<'a> Fn(($($P::Item<'a>,)*))>(
            calls: usize,
            $($column: Argument<$P>, $context: &mut $P::Context,)*
        ) {
            // SAFETY: `run_chunk` passes on its caller's promises, and each row gets one slot.
            unsafe {
                let body = conjure::<F>();
                $(let $column = <$P::Base>::lower($column);)*
                for row in 0..calls {
                    $(let mut $column = $P::slot($column, $context, row, row);)*
                    body(($($P::item(&mut $column),)*));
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
        impl<$($P: Param),*> Kernels for ($($P,)*) {
            type Kernel = unsafe fn(usize, $(Argument<$P>, &mut $P::Context,)*);

            #[inline]
            fn kernel<F: Body + for<'a> Fn(Self::Item<'a>)>(simd: Simd) -> Self::Kernel {
                level!(baseline $($P $column $context)*);
                level!(
                    #[cfg(target_arch = "x86_64")]
                    #[target_feature(enable = "avx2,fma,bmi1,bmi2,lzcnt,popcnt")]
                    avx2 $($P $column $context)*
                );
                level!(
                    #[cfg(target_arch = "x86_64")]
                    #[target_feature(enable = "avx2,fma,bmi1,bmi2,lzcnt,popcnt")]
                    #[target_feature(enable = "avx512f,avx512bw,avx512cd,avx512dq,avx512vl")]
                    avx512 $($P $column $context)*
                );
                match simd {
                    #[cfg(target_arch = "x86_64")]
                    Simd::Avx512 => avx512::<$($P,)* F>,
                    #[cfg(target_arch = "x86_64")]
                    Simd::Avx2 => avx2::<$($P,)* F>,
                    _ => baseline::<$($P,)* F>,
                }
            }

            #[inline(always)]
            unsafe fn run_chunk(kernel: Self::Kernel, state: &'static Self::State, site: &Site, calls: usize) {
                // SAFETY: the steps come in the order that `Param` asks for, and the caller vouches
                // for the rest.
                unsafe {
                    $(let $column = $P::open(&state.$at, site);)*
                    $(let mut $context = $P::context(&state.$at, site);)*
                    kernel(calls, $($column.raise(site.rows.count), &mut $context,)*);
                    $($P::close(&mut $context);)*
                }
            }
        }
    };
    ($($P:ident $at:tt)*) => {
        impl_kernels!([] $($P $at)*);
    };
}
for_each_tuple!(impl_kernels);
