//! Turns each parameter's pointer into a reference argument of the loop function.
//!
//! Only a reference that is an argument of its own tells LLVM that nothing else aliases it. With
//! that, resource fields are loaded once and columns need no overlap checks.

use std::ptr::NonNull;
use std::slice;

/// A `Base`, and its form as an argument.
pub trait Hoist: Copy {
    /// What the loop function takes.
    type Argument;

    /// # Safety
    /// While the result is in use, the pointer is valid as that kind of reference, for `rows`
    /// values if it is a column.
    unsafe fn raise(self, rows: usize) -> Self::Argument;

    /// The pointer again, now derived from the argument.
    fn lower(argument: Self::Argument) -> Self;
}

macro_rules! pointer {
    ($(#[$doc:meta])* $Name:ident, $Argument:ty, |$pointer:ident, $rows:pat_param| $raise:expr) => {
        $(#[$doc])*
        pub struct $Name<T>(pub(crate) NonNull<T>);

        impl<T> Clone for $Name<T> {
            fn clone(&self) -> Self {
                *self
            }
        }

        impl<T> Copy for $Name<T> {}

        impl<T: 'static> Hoist for $Name<T> {
            type Argument = $Argument;

            #[inline(always)]
            unsafe fn raise(self, $rows: usize) -> $Argument {
                let $pointer = self.0.as_ptr();
                // SAFETY: passed on to the caller.
                unsafe { $raise }
            }

            #[inline(always)]
            fn lower(argument: $Argument) -> Self {
                Self(NonNull::from(argument).cast())
            }
        }
    };
}

pointer!(
    /// Rows to read.
    ReadColumn, &'static [T], |first, rows| slice::from_raw_parts(first, rows)
);
pointer!(
    /// Rows to write.
    WriteColumn, &'static mut [T], |first, rows| slice::from_raw_parts_mut(first, rows)
);
pointer!(
    /// One value that every call reads.
    ReadOne, &'static T, |value, _| &*value
);
pointer!(
    /// One value that every call writes.
    WriteOne, &'static mut T, |value, _| &mut *value
);

/// A value that gains nothing from being a reference.
#[derive(Clone, Copy)]
pub struct ByValue<T>(pub(crate) T);

impl<T: Copy> Hoist for ByValue<T> {
    type Argument = T;

    #[inline(always)]
    unsafe fn raise(self, _: usize) -> T {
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
    unsafe fn raise(self, rows: usize) -> Self::Argument {
        // SAFETY: passed on to the caller.
        Some(unsafe { self?.raise(rows) })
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
            unsafe fn raise(self, rows: usize) -> Self::Argument {
                // SAFETY: passed on to the caller.
                unsafe { ($(self.$at.raise(rows),)*) }
            }

            #[inline(always)]
            fn lower(argument: Self::Argument) -> Self {
                ($($B::lower(argument.$at),)*)
            }
        }
    };
}
for_each_tuple!(impl_hoist);
