//! One layer of marks on the rows of a column.
//!
//! A bit per row, under two levels of hints: which words of a chunk, and which chunks, may hold a
//! set bit. Reading and clearing follow the hints, so they cost what changed. Bits past the last
//! row are always clear.
//!
//! The words are atomic because threads that write different rows can meet in one word. Relaxed
//! order is enough: a reader starts only after the writers have been joined.

use super::CHUNK_ROWS;
use super::ids::ArchetypeId;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicU16, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

pub(crate) const CHUNK_WORDS: usize = CHUNK_ROWS / 64;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Watch {
    Added,
    Changed,
}

/// The archetypes in which a layer has marks, so that it costs nothing for the others.
#[derive(Default)]
pub(super) struct Marked {
    any: AtomicBool,
    /// In no order. Writers on any thread add to it.
    archetypes: Mutex<Vec<ArchetypeId>>,
    /// An index sets it on the open layer, and a write that leaves no mark clears it. Without an index it stays clear,
    /// so such writes then store nothing.
    has_every_write: AtomicBool,
}

impl Marked {
    #[inline]
    pub(super) fn is_empty(&self) -> bool {
        !self.any.load(Relaxed)
    }

    #[inline]
    pub(super) fn archetypes(&self) -> MutexGuard<'_, Vec<ArchetypeId>> {
        self.archetypes.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Whether every write since the last call has left a mark.
    pub(super) fn had_every_write(&self) -> bool {
        self.has_every_write.swap(true, Relaxed)
    }

    /// Empties the list. The caller clears or pours the marks of each archetype.
    #[inline]
    pub(super) fn drain(&self, visit: impl FnMut(ArchetypeId)) {
        self.any.store(false, Relaxed);
        self.archetypes().drain(..).for_each(visit);
    }
}

pub struct DirtyRows {
    layer: Arc<Marked>,
    archetype: ArchetypeId,
    /// Whether the layer's list has the archetype, as it does whenever a bit is set.
    is_listed: AtomicBool,
    words: Vec<AtomicU64>,
    words_in_chunk: Vec<AtomicU16>,
    chunks: Vec<AtomicU64>,
}

/// The lowest `count` bits, or all of them.
#[inline]
pub(crate) fn low_bits(count: usize) -> u64 {
    if count >= 64 { u64::MAX } else { (1 << count) - 1 }
}

/// The positions of the set bits, lowest first.
#[inline]
pub(crate) fn set_bits(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        (bits != 0).then(|| {
            let position = bits.trailing_zeros() as usize;
            bits &= bits - 1;
            position
        })
    })
}

impl DirtyRows {
    pub(super) fn new(layer: &Arc<Marked>, archetype: ArchetypeId, rows: usize) -> Self {
        let (is_listed, words, words_in_chunk, chunks) = Default::default();
        let mut dirty = Self { layer: Arc::clone(layer), archetype, is_listed, words, words_in_chunk, chunks };
        dirty.resize(rows);
        dirty
    }

    #[inline]
    fn list(&self) {
        #[cold]
        fn add(dirty: &DirtyRows) {
            let mut marked = dirty.layer.archetypes();
            if !dirty.is_listed.load(Relaxed) {
                marked.push(dirty.archetype);
                dirty.is_listed.store(true, Relaxed);
                dirty.layer.any.store(true, Relaxed);
            }
        }
        if !self.is_listed.load(Relaxed) {
            add(self);
        }
    }

    /// No row in use lies past `rows`.
    pub(super) fn resize(&mut self, rows: usize) {
        fn fit<T: Default>(list: &mut Vec<T>, len: usize) {
            list.reserve_exact(len.saturating_sub(list.len()));
            list.resize_with(len, T::default);
            list.shrink_to_fit();
        }
        let chunks = rows.div_ceil(CHUNK_ROWS);
        fit(&mut self.words, chunks * CHUNK_WORDS);
        fit(&mut self.words_in_chunk, chunks);
        fit(&mut self.chunks, chunks.div_ceil(64));
        // Hints outlast their rows.
        if let Some(last) = self.chunks.last_mut() {
            *last.get_mut() &= low_bits((chunks - 1) % 64 + 1);
        }
    }

    #[inline]
    pub(crate) fn word(&self, word: usize) -> u64 {
        self.words[word].load(Relaxed)
    }

    #[inline]
    pub(crate) fn words_hint(&self, chunk: usize) -> u16 {
        self.words_in_chunk[chunk].load(Relaxed)
    }

    /// For the 64 chunks from `group * 64`.
    #[inline]
    pub(crate) fn chunks_hint(&self, group: usize) -> u64 {
        self.chunks[group].load(Relaxed)
    }

    /// Visits each word that has a row set, with its number.
    pub(super) fn for_each_word(&self, mut visit: impl FnMut(usize, u64)) {
        let chunks =
            (0..self.chunks.len()).flat_map(|group| set_bits(self.chunks_hint(group)).map(move |at| group * 64 + at));
        let words =
            chunks.flat_map(|chunk| set_bits(self.words_hint(chunk).into()).map(move |at| chunk * CHUNK_WORDS + at));
        words.filter(|&word| self.word(word) != 0).for_each(|word| visit(word, self.word(word)));
    }

    /// Whether an index counts on these marks to show every write.
    #[inline]
    pub(crate) fn has_every_write(&self) -> bool {
        self.layer.has_every_write.load(Relaxed)
    }

    /// Tells an index that some row of the component may be written with no mark.
    #[inline]
    pub(crate) fn note_unmarked_write(&self) {
        if self.has_every_write() {
            self.layer.has_every_write.store(false, Relaxed);
        }
    }

    /// Sets a row while no other thread sets any.
    #[inline]
    pub(crate) fn set(&self, row: usize) {
        let (word, chunk) = (row / 64, row / CHUNK_ROWS);
        let before = self.word(word);
        self.words[word].store(before | 1 << (row % 64), Relaxed);
        if before == 0 {
            self.words_in_chunk[chunk].store(self.words_hint(chunk) | 1 << (word % CHUNK_WORDS), Relaxed);
            self.chunks[chunk / 64].store(self.chunks_hint(chunk / 64) | 1 << (chunk % 64), Relaxed);
            self.list();
        }
    }

    /// Sets a row while other threads may set others.
    #[inline]
    pub(crate) fn set_shared(&self, row: usize) {
        self.set_word_shared(row / 64, 1 << (row % 64));
    }

    #[inline]
    pub(crate) fn set_word_shared(&self, word: usize, bits: u64) {
        let before = self.word(word);
        if before & bits != bits {
            self.words[word].fetch_or(bits, Relaxed);
            if before == 0 {
                self.hint(word / CHUNK_WORDS, 1 << (word % CHUNK_WORDS));
            }
        }
    }

    pub(crate) fn set_range(&mut self, rows: Range<usize>) {
        let mut row = rows.start;
        while row < rows.end {
            let count = (64 - row % 64).min(rows.end - row);
            self.set_word_shared(row / 64, low_bits(count) << (row % 64));
            row += count;
        }
    }

    /// Sets rows, from the start of a word on, within one chunk that no other thread is writing.
    #[inline]
    pub(crate) fn set_in_own_chunk(&self, first_word: usize, rows: &[u64]) {
        let (chunk, mut touched) = (first_word / CHUNK_WORDS, 0);
        for ((word, &bits), at) in self.words[first_word..].iter().zip(rows).zip(first_word % CHUNK_WORDS..) {
            word.store(word.load(Relaxed) | bits, Relaxed);
            touched |= u16::from(bits != 0) << at;
        }
        if touched != 0 {
            self.hint(chunk, touched);
        }
    }

    #[inline]
    fn hint(&self, chunk: usize, words: u16) {
        if self.words_in_chunk[chunk].fetch_or(words, Relaxed) == 0 {
            self.chunks[chunk / 64].fetch_or(1 << (chunk % 64), Relaxed);
            self.list();
        }
    }

    /// If not, no row is set.
    #[inline]
    pub(super) fn may_have_any(&mut self) -> bool {
        *self.is_listed.get_mut()
    }

    /// Clears a row, and says whether it was set.
    #[inline]
    pub(crate) fn take(&mut self, row: usize) -> bool {
        let (word, bit) = (self.words[row / 64].get_mut(), 1 << (row % 64));
        let was_set = *word & bit != 0;
        *word &= !bit;
        was_set
    }

    /// Follows the column, whose `last` row moves into the place of `row`.
    #[inline]
    pub(crate) fn swap_remove(&mut self, row: usize, last: usize) {
        self.take(row);
        if self.take(last) {
            self.set(row);
        }
    }

    /// Moves every mark to another layer of the column, or drops them. The layer's list is being drained.
    pub(super) fn pour(&mut self, into: Option<&mut Self>) {
        *self.is_listed.get_mut() = false;
        if let Some(into) = into {
            if !*into.is_listed.get_mut() {
                std::mem::swap(&mut self.words, &mut into.words);
                std::mem::swap(&mut self.words_in_chunk, &mut into.words_in_chunk);
                std::mem::swap(&mut self.chunks, &mut into.chunks);
                return into.list();
            }
            for group in 0..self.chunks.len() {
                for chunk in set_bits(self.chunks_hint(group)).map(|at| group * 64 + at) {
                    let words: [u64; CHUNK_WORDS] = std::array::from_fn(|at| self.word(chunk * CHUNK_WORDS + at));
                    into.set_in_own_chunk(chunk * CHUNK_WORDS, &words);
                }
            }
        }
        self.clear();
    }

    pub(crate) fn clear(&mut self) {
        for (group, chunks) in self.chunks.iter_mut().enumerate() {
            for chunk in set_bits(std::mem::take(chunks.get_mut())).map(|at| group * 64 + at) {
                let words = &mut self.words[chunk * CHUNK_WORDS..][..CHUNK_WORDS];
                match std::mem::take(self.words_in_chunk[chunk].get_mut()) {
                    one if one.is_power_of_two() => *words[one.trailing_zeros() as usize].get_mut() = 0,
                    _ => words.fill_with(AtomicU64::default),
                }
            }
        }
    }
}
