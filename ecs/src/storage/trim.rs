//! Gives back the memory that a burst took, but never what a steady tick needs again.

/// A buffer smaller than this is always kept.
const KEPT_BYTES: usize = 16 << 10;

/// The most that a buffer has held since it was last trimmed.
#[derive(Clone, Copy, Default)]
pub(crate) struct Peak(usize);

impl Peak {
    #[inline]
    pub(crate) fn note(&mut self, len: usize) {
        self.0 = self.0.max(len);
    }

    pub(crate) fn trim<T>(&mut self, buffer: &mut Vec<T>) {
        let peak = std::mem::take(&mut self.0).max(buffer.len());
        if buffer.capacity() * size_of::<T>() > KEPT_BYTES && peak < buffer.capacity() / 8 {
            buffer.shrink_to(peak * 2);
        }
    }
}
