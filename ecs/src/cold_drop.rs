//! Keeps the code that drops a large structure in this crate.
//!
//! The compiler makes the drop code of a type anew in each crate that drops one, down to its last field. For a `World`
//! and a `Schedule` that is some 600 functions, which every user's build would optimise again.

use std::mem::ManuallyDrop;
use std::ops::{Deref, DerefMut};

/// A `T` that is dropped through a pointer to a function. That is compiled where the value is made, so make one only in
/// a function that is neither generic nor inlined.
pub(crate) struct ColdDrop<T> {
    value: ManuallyDrop<T>,
    drop: unsafe fn(&mut ManuallyDrop<T>),
}

impl<T> ColdDrop<T> {
    pub(crate) fn new(value: T) -> Self {
        Self { value: ManuallyDrop::new(value), drop: ManuallyDrop::drop }
    }
}

impl<T: Default> Default for ColdDrop<T> {
    fn default() -> Self {
        Self::new(T::default())
    }
}

impl<T> Drop for ColdDrop<T> {
    #[inline]
    fn drop(&mut self) {
        // SAFETY: the function is `ManuallyDrop::drop`, and this is the value's last use.
        unsafe { (self.drop)(&mut self.value) };
    }
}

impl<T> Deref for ColdDrop<T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        &self.value
    }
}

impl<T> DerefMut for ColdDrop<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut T {
        &mut self.value
    }
}
