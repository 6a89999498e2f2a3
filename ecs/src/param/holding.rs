//! Keeps a row held for the length of a call, and releases it also after a panic.

use super::site::Call;
use super::steps::Param;

/// Releases a held row when it ends, or when a panic drops it.
pub(crate) struct Holding<'a, P: Param> {
    held: &'a mut P::Held,
    call: Call,
    /// Drop glue is inlined only if it is small, and otherwise keeps the row out of registers. Through a
    /// pointer it is always small.
    release: unsafe fn(&mut P::Held),
}

impl<'a, P: Param> Holding<'a, P> {
    /// # Safety
    /// The caller has the duties of a loop, which [`Param`] lists. The row has just been held, and is not used again.
    #[inline(always)]
    pub(crate) unsafe fn new(held: &'a mut P::Held, call: Call) -> Self {
        Self { held, call, release: P::release }
    }

    #[inline(always)]
    pub(crate) fn item(&mut self) -> P::Item<'_> {
        // SAFETY: `new` was promised a row that is held, and it is released only when this ends.
        unsafe { P::item(self.held, self.call) }
    }

    /// The item for one pair, given the slots of its ends.
    #[inline(always)]
    pub(crate) fn pair_item(&mut self, ends: [u32; 2]) -> P::Item<'_> {
        // SAFETY: `new` was promised a row that is held, and it is released only when this ends.
        unsafe { P::item(self.held, Call { ends: Some(ends), ..self.call }) }
    }

    #[inline(always)]
    pub(crate) fn end(self) {
        // SAFETY: `new` was promised a row that is held, and the destructor will not release it again.
        unsafe { P::release(std::mem::ManuallyDrop::new(self).held) };
    }
}

impl<P: Param> Drop for Holding<'_, P> {
    #[inline(always)]
    fn drop(&mut self) {
        // SAFETY: `new` was promised a row that is held, and `end` has not released it.
        unsafe { (self.release)(self.held) };
    }
}
