//! Closures packed into one reusable buffer.
//!
//! Each is a header followed by the closure, both unaligned, so that a steady tick allocates nothing and
//! any alignment fits.

use super::trim::Peak;
use crate::unwind::HeldPanic;
use std::marker::PhantomData;
use std::mem::MaybeUninit;

/// What the closures work on: a type with one lifetime.
pub trait Subject {
    type Of<'a>;
}

/// Takes a closure out of the buffer, and calls it or drops it.
type Consume<S> = for<'a> unsafe fn(*const u8, Option<&mut <S as Subject>::Of<'a>>);

struct Header<S: Subject> {
    consume: Consume<S>,
    size: usize,
}

/// The closures in it are `Send`, and are reached only through `&mut self`.
pub struct Queue<S: Subject> {
    bytes: Vec<MaybeUninit<u8>>,
    /// The closures before this offset are consumed.
    cursor: usize,
    /// The offset of the last closure, or 0.
    last: usize,
    peak: Peak,
    of: PhantomData<fn(S) -> S>,
}

impl<S: Subject> Default for Queue<S> {
    fn default() -> Self {
        Self { bytes: Vec::new(), cursor: 0, last: 0, peak: Peak::default(), of: PhantomData }
    }
}

impl<S: Subject> Queue<S> {
    #[inline]
    pub(crate) fn push<F: for<'a> FnOnce(&mut S::Of<'a>) + Send + 'static>(&mut self, closure: F) {
        let consume: Consume<S> = |place, subject| {
            // SAFETY: `consume_next` calls this once, on the `F` that is written below.
            let closure = unsafe { place.cast::<F>().read_unaligned() };
            if let Some(subject) = subject {
                closure(subject);
            }
        };
        let (start, size) = (self.bytes.len(), size_of::<F>());
        self.bytes.reserve(size_of::<Header<S>>() + size);
        self.last = start;
        // SAFETY: both writes go to the bytes just reserved, and need no alignment.
        unsafe {
            let header = self.bytes.as_mut_ptr().add(start).cast::<Header<S>>();
            header.write_unaligned(Header { consume, size });
            header.add(1).cast::<F>().write_unaligned(closure);
            self.bytes.set_len(start + size_of::<Header<S>>() + size);
        }
    }

    /// False at the end. The cursor moves first, so that a closure that panics is not met again.
    #[inline]
    fn consume_next(&mut self, subject: Option<&mut S::Of<'_>>) -> bool {
        if self.cursor == self.bytes.len() {
            self.peak.note(std::mem::take(&mut self.cursor));
            self.bytes.clear();
            self.last = 0;
            return false;
        }
        let rest = self.bytes[self.cursor..].as_ptr().cast::<Header<S>>();
        // SAFETY: a cursor before the end is at a header, which `push` followed with the closure that
        // its `consume` was made for.
        unsafe {
            let header = rest.read_unaligned();
            self.cursor += size_of::<Header<S>>() + header.size;
            (header.consume)(rest.add(1).cast(), subject);
        }
        true
    }

    /// Calls the closures in order, and `before_last` ahead of the last one.
    #[inline]
    pub(crate) fn apply(&mut self, subject: &mut S::Of<'_>, before_last: impl FnOnce()) {
        while self.cursor < self.last {
            self.consume_next(Some(subject));
        }
        before_last();
        while self.consume_next(Some(subject)) {}
    }

    /// The memory that the closures take.
    pub(crate) fn size(&self) -> usize {
        self.bytes.len()
    }

    /// Drops the closures that were not applied.
    pub(crate) fn clear(&mut self, panic: &mut HeldPanic) {
        while !self.bytes.is_empty() {
            panic.catch(|| _ = self.consume_next(None));
        }
    }

    pub(crate) fn trim(&mut self) {
        self.peak.trim(&mut self.bytes);
    }
}

impl<S: Subject> Drop for Queue<S> {
    fn drop(&mut self) {
        let mut panic = HeldPanic::default();
        self.clear(&mut panic);
        panic.resume();
    }
}
