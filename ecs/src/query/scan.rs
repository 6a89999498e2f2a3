//! Finds the rows of one archetype that pass a filter, following its hints.

use super::filter::{QueryFilter, Verdict};
use super::table::TableRef;
use crate::storage::CHUNK_ROWS;
use crate::storage::dirty::{CHUNK_WORDS, low_bits};

/// Yields the number of each word in which a row passes, with those rows, in rising order.
pub(crate) struct PassingWords<'w, F: QueryFilter> {
    rows: F::RowTest<'w>,
    len: usize,
    next_group: usize,
    /// What is left to look at in the current group, and in the current chunk.
    chunks: u64,
    words: u16,
    chunk: usize,
}

impl<'w, F: QueryFilter> PassingWords<'w, F> {
    #[inline]
    pub(crate) fn new(state: F::State, table: TableRef<'w>) -> Self {
        Self { rows: F::rows(state, table), len: table.slots().len(), next_group: 0, chunks: 0, words: 0, chunk: 0 }
    }

    #[inline]
    fn in_use(&self, word: usize) -> u64 {
        low_bits(self.len - word * 64)
    }

    /// Whether every row passes in the chunk that the word just yielded begins. If so, the rest of
    /// that chunk is skipped.
    #[inline]
    pub(crate) fn take_whole_chunk(&mut self, word: usize, bits: u64) -> bool {
        if !word.is_multiple_of(CHUNK_WORDS) || bits != self.in_use(word) {
            return false;
        }
        for word in word + 1..(word + CHUNK_WORDS).min(self.len.div_ceil(64)) {
            if F::word(self.rows, word, self.in_use(word)) != self.in_use(word) {
                return false;
            }
        }
        self.words = 0;
        true
    }
}

impl<F: QueryFilter> Iterator for PassingWords<'_, F> {
    type Item = (usize, u64);

    #[inline]
    fn next(&mut self) -> Option<(usize, u64)> {
        loop {
            while self.words == 0 {
                while self.chunks == 0 {
                    let left = self.len.div_ceil(CHUNK_ROWS).saturating_sub(self.next_group * 64);
                    if left == 0 {
                        return None;
                    }
                    self.chunks = F::chunks_hint(self.rows, self.next_group) & low_bits(left);
                    self.next_group += 1;
                }
                self.chunk = (self.next_group - 1) * 64 + self.chunks.trailing_zeros() as usize;
                self.chunks &= self.chunks - 1;
                let left = self.len.div_ceil(64) - self.chunk * CHUNK_WORDS;
                self.words = F::words_hint(self.rows, self.chunk) & low_bits(left) as u16;
            }
            let word = self.chunk * CHUNK_WORDS + self.words.trailing_zeros() as usize;
            self.words &= self.words - 1;
            let bits = F::word(self.rows, word, self.in_use(word));
            if bits != 0 {
                return Some((word, bits));
            }
        }
    }
}

/// Whether one row, which is in use, passes.
#[inline]
pub(crate) fn row_passes<F: QueryFilter>(state: F::State, table: TableRef<'_>, row: usize) -> bool {
    if const { !F::PER_ROW } {
        return F::verdict(state, table) == Verdict::All;
    }
    match F::verdict(state, table) {
        Verdict::None => false,
        Verdict::PerRow => F::word(F::rows(state, table), row / 64, 1 << (row % 64)) != 0,
        Verdict::All => true,
    }
}
