//! Compiles a pair loop for each vector level, with every parameter's base as an argument of its own.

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

/// A tuple of parameters.
pub trait Hoisted: Param {
    /// A pointer to the loop at one level.
    type Kernel<W: Work>: Copy + Send + Sync + 'static;

    /// By [`Simd`](super::simd::Simd).
    fn kernels<W: WorkWith<F, Source = Self>, F: Body>() -> [Self::Kernel<W>; 3];

    /// # Safety
    /// As for the methods of [`Param`]. The site's rows lie side by side, and the CPU has the kernel's level.
    unsafe fn run<W: Work>(
        kernel: Self::Kernel<W>,
        work: &W,
        state: &Self::State,
        site: &Site<'_>,
        output: &mut W::Output,
    );
}

macro_rules! level {
    ($(#[$attribute:meta])* $name:ident $lanes:literal $($P:ident $base:ident)*) => {
        $(#[$attribute])*
        #[allow(clippy::too_many_arguments)]
        unsafe fn $name(
            work: &W,
            site: &Site<'_>,
            output: &mut W::Output,
            context: &mut ($($P::Context,)*),
            $($base: <$P::Base as Hoist>::Argument,)*
        ) {
            // SAFETY: `run` passes on its caller's promises.
            unsafe { work.work::<$lanes>(site, output, ($(<$P::Base>::lower($base),)*), context) }
        }
    };
}

macro_rules! impl_hoisted {
    // Each step of the recursion makes a fresh name.
    ([$($named:tt)*] $P:ident $at:tt $($rest:tt)*) => {
        impl_hoisted!([$($named)* $P base] $($rest)*);
    };
    ([$($P:ident $base:ident)*]) => {
        const _: () = {
            /// As methods of the body, they are compiled together with the helpers of the user's module.
            trait EcsPairKernels<W: WorkWith<Self, Source = ($($P,)*)>, $($P: Param),*>: Body {
                level!(baseline 8 $($P $base)*);
                at_wide_levels!(level, [8 $($P $base)*], [16 $($P $base)*]);
            }

            impl<W: WorkWith<F, Source = ($($P,)*)>, $($P: Param,)* F: Body> EcsPairKernels<W, $($P),*> for F {}

            impl<$($P: Param),*> Hoisted for ($($P,)*) {
                type Kernel<W: Work> =
                    unsafe fn(&W, &Site<'_>, &mut W::Output, &mut Self::Context, $(<$P::Base as Hoist>::Argument),*);

                #[inline(always)]
                fn kernels<W: WorkWith<F, Source = Self>, F: Body>() -> [Self::Kernel<W>; 3] {
                    every_level!(F as EcsPairKernels<W, $($P),*>)
                }

                #[inline(always)]
                unsafe fn run<W: Work>(
                    kernel: Self::Kernel<W>,
                    work: &W,
                    state: &Self::State,
                    site: &Site<'_>,
                    output: &mut W::Output,
                ) {
                    // SAFETY: the steps come in the order that `Param` asks for, and the caller vouches for the rest.
                    unsafe {
                        let (($($base,)*), mut context) = (Self::open(state, site), Self::context(state, site));
                        kernel(work, site, output, &mut context, $($base.raise()),*);
                        Self::close(&mut context);
                    }
                }
            }
        };
    };
    ($($P:ident $at:tt)*) => {
        impl_hoisted!([] $($P $at)*);
    };
}
for_each_tuple!(impl_hoisted);
