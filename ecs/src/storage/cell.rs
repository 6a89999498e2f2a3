//! A value that a running system may write while the world is shared.

use std::cell::UnsafeCell;
use std::ptr::NonNull;

/// Reading it is safe. Whoever writes through [`pointer`](Self::pointer) proves that nobody else reads or
/// writes it meanwhile, as the access rules do for a system.
#[derive(Default)]
#[repr(transparent)]
pub(crate) struct SharedCell<T>(UnsafeCell<T>);

// SAFETY: `get` needs `T: Sync`, and a writer has sole access, for which `Send` is enough.
unsafe impl<T: Send> Sync for SharedCell<T> {}

impl<T> SharedCell<T> {
    #[inline(always)]
    pub(crate) fn new(value: T) -> Self {
        Self(UnsafeCell::new(value))
    }

    #[inline(always)]
    pub(crate) fn get(&self) -> &T
    where
        T: Sync,
    {
        // SAFETY: a writer has proved that nobody calls this, or keeps its result, while it writes.
        unsafe { &*self.0.get() }
    }

    #[inline(always)]
    pub(crate) fn get_mut(&mut self) -> &mut T {
        self.0.get_mut()
    }

    #[inline(always)]
    pub(crate) fn pointer(&self) -> NonNull<T> {
        NonNull::from(&self.0).cast()
    }

    #[inline(always)]
    pub(crate) fn into_inner(self) -> T {
        self.0.into_inner()
    }
}
