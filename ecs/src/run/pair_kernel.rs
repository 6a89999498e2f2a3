//! Compiles the vector loop of a `#[for_each_pair]` for each vector level.
//!
//! The loop itself is a [`WorkWith`]. As in a `#[system]`, each column of the source is an argument of its own, so the
//! function around the loop is written out for each number of parameters.

use super::system::Body;
use crate::param::hoist::Hoist;
use crate::param::site::Site;
use crate::param::steps::Param;

/// A loop over pairs, whatever its body.
pub trait Work: 'static {
    type Source: Param;
    /// What it writes, beside the parameters.
    type Output: 'static;
}

/// The loop with the body `F`.
pub trait WorkWith<F>: Work {
    /// # Safety
    /// The caller has the duties of a loop, which [`Param`] lists, and has called `open` and `context` on the site.
    /// `F` was handed to a constructor.
    unsafe fn work(
        &self,
        site: &Site<'_>,
        output: &mut Self::Output,
        base: <Self::Source as Param>::Base,
        context: &mut <Self::Source as Param>::Context,
    );
}

/// A tuple of a source's parameters, with the pair loops over it.
pub trait PairKernels: Param {
    /// A pointer to a pair loop at one level.
    type PairKernel<W: Work>: Copy + Send + Sync + 'static;

    /// By [`Simd`](crate::simd::Simd).
    fn pair_kernels<W: WorkWith<F, Source = Self>, F: Body>() -> [Self::PairKernel<W>; 3];

    /// # Safety
    /// The caller has the duties of a loop, which [`Param`] lists. The site's rows lie side by side, and the CPU has
    /// the kernel's level.
    unsafe fn run_pairs<W: Work>(
        kernel: Self::PairKernel<W>,
        work: &W,
        state: &Self::State,
        site: &Site<'_>,
        output: &mut W::Output,
    );
}

macro_rules! pair_kernel {
    ($(#[$attribute:meta])* $name:ident $($P:ident $column:ident)*) => {
        $(#[$attribute])*
        #[allow(clippy::too_many_arguments)]
        unsafe fn $name(
            work: &W,
            site: &Site<'_>,
            output: &mut W::Output,
            context: &mut ($($P::Context,)*),
            $($column: <$P::Base as Hoist>::Argument,)*
        ) {
            // SAFETY: `run_pairs` has opened the site, and its caller has the duties of a loop.
            unsafe { work.work(site, output, ($(<$P::Base>::lower($column),)*), context) }
        }
    };
}

macro_rules! impl_pair_kernels {
    // Each step of the recursion makes a fresh name.
    ([$($named:tt)*] $P:ident $at:tt $($rest:tt)*) => {
        impl_pair_kernels!([$($named)* $P column] $($rest)*);
    };
    ([$($P:ident $column:ident)*]) => {
        const _: () = {
            /// As methods of the body, they are compiled together with the helpers of the user's module.
            trait EcsPairKernels<W: WorkWith<Self, Source = ($($P,)*)>, $($P: Param),*>: Body {
                pair_kernel!(baseline $($P $column)*);
                at_wide_levels!(pair_kernel, [$($P $column)*], [$($P $column)*]);
            }

            impl<W: WorkWith<F, Source = ($($P,)*)>, $($P: Param,)* F: Body> EcsPairKernels<W, $($P),*> for F {}

            impl<$($P: Param),*> PairKernels for ($($P,)*) {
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
                    // SAFETY: the steps come in the order that `Param` asks for, and the caller has the other duties
                    // of a loop.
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
        impl_pair_kernels!([] $($P $at)*);
    };
}
for_each_tuple!(impl_pair_kernels);
