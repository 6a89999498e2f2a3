//! A value that is built by its first use, in the memory of the one before.

use std::sync::{Mutex, OnceLock, PoisonError};

#[derive(Default)]
pub(super) struct Lazy<T> {
    built: OnceLock<Box<T>>,
    spare: Mutex<Option<Box<T>>>,
}

impl<T: Default> Lazy<T> {
    #[inline]
    pub(super) fn get(&self) -> Option<&T> {
        self.built.get().map(|built| &**built)
    }

    /// Other threads that want it wait meanwhile, so `build` must not wait for them.
    #[inline]
    pub(super) fn get_or_build(&self, build: impl FnOnce(&mut T)) -> &T {
        self.built.get_or_init(|| {
            let mut value = self.spare.lock().unwrap_or_else(PoisonError::into_inner).take().unwrap_or_default();
            build(&mut value);
            value
        })
    }

    /// Makes it wait for its next use, and says whether it had been built.
    pub(super) fn reset(&mut self) -> bool {
        self.built.take().map(|built| self.spare = Mutex::new(Some(built))).is_some()
    }
}

/// The copy is built anew.
impl<T: Default> Clone for Lazy<T> {
    fn clone(&self) -> Self {
        Self::default()
    }
}
