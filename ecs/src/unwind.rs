//! Keeps a panicking destructor from interrupting an update of the storage.

use std::any::Any;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

/// Holds back the first panic until the storage is whole again, so that every value still drops
/// exactly once.
#[derive(Default)]
#[must_use = "a caught panic is lost unless it is resumed"]
pub struct HeldPanic(Option<Box<dyn Any + Send>>);

impl HeldPanic {
    #[inline]
    pub(crate) fn catch(&mut self, action: impl FnOnce()) {
        if let Err(payload) = catch_unwind(AssertUnwindSafe(action)) {
            self.hold(payload);
        }
    }

    /// Takes some values out of a `Vec` and drops them, each even if an earlier one panics.
    #[inline]
    pub(crate) fn drop_range<T>(&mut self, range: Range<usize>, values: &mut Vec<T>) {
        let dropped = values.drain(range);
        if const { std::mem::needs_drop::<T>() } {
            for value in dropped {
                self.catch(|| drop(value));
            }
        }
    }

    #[cold]
    pub(crate) fn hold(&mut self, payload: Box<dyn Any + Send>) {
        if self.0.is_none() {
            self.0 = Some(payload);
        } else if let Err(nested) = catch_unwind(AssertUnwindSafe(|| drop(payload))) {
            // A payload's own destructor panicked, and so might this one's.
            std::mem::forget(nested);
        }
    }

    #[inline]
    pub(crate) fn is_held(&self) -> bool {
        self.0.is_some()
    }

    /// Lets the panic go on, as if it had never been caught.
    #[inline]
    pub(crate) fn raise(self) {
        if let Some(payload) = self.0 {
            resume_unwind(payload);
        }
    }

    /// Lets the panic go on, unless the thread is already unwinding, where it would abort.
    #[inline]
    pub(crate) fn resume(self) {
        if let Some(payload) = self.0
            && !std::thread::panicking()
        {
            resume_unwind(payload);
        }
    }
}
