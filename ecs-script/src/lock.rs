//! Locking without poison.

use std::sync::{Mutex, MutexGuard, PoisonError};

/// Locks data that is valid at every step, so that a panic elsewhere does not matter.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
