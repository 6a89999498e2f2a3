//! Passes columns and resources to a loop as references, so that LLVM knows that nothing aliases them.

use std::ptr::NonNull;

/// A `Base`, and its form as an argument of the loop function.
///
/// Only a reference that is an argument of its own tells LLVM that nothing else aliases it. With
/// that, resource fields are loaded once and columns need no overlap checks.
pub trait Hoist: Copy {
    /// What the loop function takes.
    type Argument;

    /// # Safety
    /// While the result is in use, the pointer is valid as that kind of reference.
    unsafe fn raise(self) -> Self::Argument;

    /// The pointer again, now derived from the argument.
    fn lower(argument: Self::Argument) -> Self;
}

macro_rules! pointer {
    ($(#[$doc:meta])* $Name:ident, $borrow:ident $(, $mutable:tt)?) => {
        $(#[$doc])*
        pub struct $Name<T: ?Sized>(pub(crate) NonNull<T>);

        impl<T: ?Sized> Clone for $Name<T> {
            fn clone(&self) -> Self {
                *self
            }
        }

        impl<T: ?Sized> Copy for $Name<T> {}

        impl<T: ?Sized + 'static> Hoist for $Name<T> {
            type Argument = &'static $($mutable)? T;

            #[inline(always)]
            unsafe fn raise($($mutable)? self) -> Self::Argument {
                // SAFETY: the caller promises that the pointer is valid as this kind of reference.
                unsafe { self.0.$borrow() }
            }

            #[inline(always)]
            fn lower(argument: Self::Argument) -> Self {
                Self(NonNull::from(argument))
            }
        }
    };
}

pointer!(
    /// A value, or the rows of a span, that the calls read.
    Shared, as_ref
);
pointer!(
    /// A value, or the rows of a span, that the calls write.
    Unique, as_mut, mut
);

/// A value that gains nothing from being a reference.
#[derive(Clone, Copy)]
pub struct ByValue<T>(pub(crate) T);

impl<T: Copy> Hoist for ByValue<T> {
    type Argument = T;

    #[inline(always)]
    unsafe fn raise(self) -> T {
        self.0
    }

    #[inline(always)]
    fn lower(argument: T) -> Self {
        Self(argument)
    }
}

impl<B: Hoist> Hoist for Option<B> {
    type Argument = Option<B::Argument>;

    #[inline(always)]
    unsafe fn raise(self) -> Self::Argument {
        // SAFETY: the caller promises that the pointer inside is valid as a reference.
        Some(unsafe { self?.raise() })
    }

    #[inline(always)]
    fn lower(argument: Self::Argument) -> Self {
        Some(B::lower(argument?))
    }
}

macro_rules! impl_hoist {
    ($($B:ident $at:tt)*) => {
        impl<$($B: Hoist),*> Hoist for ($($B,)*) {
            type Argument = ($($B::Argument,)*);

            #[inline(always)]
            unsafe fn raise(self) -> Self::Argument {
                // SAFETY: the caller promises that each pointer is valid as a reference.
                unsafe { ($(self.$at.raise(),)*) }
            }

            #[inline(always)]
            fn lower(argument: Self::Argument) -> Self {
                ($($B::lower(argument.$at),)*)
            }
        }
    };
}
for_each_tuple!(impl_hoist);
