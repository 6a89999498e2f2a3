//! Values that threads write side by side, each its own.
//!
//! A threaded run cuts its rows into lanes of consecutive spans. Each lane collects its output
//! apart, and reading the lanes in order gives what one thread would have written.

use std::cell::UnsafeCell;
use std::ptr::NonNull;

/// On cache lines of its own, so that neighbours do not slow each other.
#[derive(Default)]
#[repr(align(128))]
struct Lane<T>(UnsafeCell<T>);

pub struct Lanes<T>(Vec<Lane<T>>);

// SAFETY: a shared `Lanes` gives out only pointers, and each is used by one thread at a time.
unsafe impl<T: Send> Sync for Lanes<T> {}

impl<T: Default> Lanes<T> {
    pub(crate) fn one() -> Self {
        Self(vec![Lane::default()])
    }

    pub(crate) fn widen(&mut self, lanes: usize) {
        if self.0.len() < lanes {
            self.0.resize_with(lanes, Lane::default);
        }
    }
}

impl<T> Lanes<T> {
    pub(crate) fn len(&self) -> usize {
        self.0.len()
    }

    #[inline(always)]
    pub(crate) fn pointer(&self, lane: usize) -> NonNull<T> {
        NonNull::from(&self.0[lane].0).cast()
    }

    #[inline]
    pub(crate) fn iter_mut(&mut self) -> impl Iterator<Item = &mut T> {
        self.0.iter_mut().map(|lane| lane.0.get_mut())
    }
}
