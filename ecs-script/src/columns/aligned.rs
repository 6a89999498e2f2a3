//! A buffer for a column of any element type.

/// Reusable bytes that are aligned for every element type.
#[derive(Default)]
pub(crate) struct AlignedBytes {
    words: Vec<u64>,
    len: usize,
}

impl AlignedBytes {
    /// Sets the length and lends the bytes, which hold leftovers.
    pub fn resize(&mut self, len: usize) -> &mut [u8] {
        if len > size_of_val(&self.words[..]) {
            self.words.resize(len.div_ceil(size_of::<u64>()), 0);
        }
        self.len = len;
        &mut bytemuck::cast_slice_mut(&mut self.words)[..len]
    }

    pub fn bytes_mut(&mut self) -> &mut [u8] {
        self.resize(self.len)
    }

    pub fn bytes(&self) -> &[u8] {
        &bytemuck::cast_slice(&self.words)[..self.len]
    }
}
