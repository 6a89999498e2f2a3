//! Which archetypes have a row, so that nothing has to walk the empty ones.

use super::ids::ArchetypeId;

/// A bit for each archetype, under a bit for each word that is not zero.
#[derive(Default)]
pub(super) struct Occupancy {
    words: Vec<u64>,
    summary: Vec<u64>,
}

/// The first set bit from `start` on, within that bit's word.
#[inline]
fn next_in_word(words: &[u64], start: usize) -> Option<usize> {
    let bits = words.get(start / 64)? >> (start % 64);
    (bits != 0).then(|| start + bits.trailing_zeros() as usize)
}

impl Occupancy {
    pub(super) fn flip(&mut self, id: ArchetypeId) {
        let word = id.index() / 64;
        if word >= self.words.len() {
            self.words.resize(word + 1, 0);
            self.summary.resize(word / 64 + 1, 0);
        }
        self.words[word] ^= 1 << (id.index() % 64);
        let others = self.summary[word / 64] & !(1 << (word % 64));
        self.summary[word / 64] = others | u64::from(self.words[word] != 0) << (word % 64);
    }

    /// The first occupied archetype after `id`.
    pub(super) fn next(&self, id: ArchetypeId) -> Option<ArchetypeId> {
        let start = id.index() + 1;
        let found = next_in_word(&self.words, start).or_else(|| {
            let word = start / 64 + 1;
            let later = (word / 64 + 1..self.summary.len()).map(|group| group * 64);
            let word = [word].into_iter().chain(later).find_map(|word| next_in_word(&self.summary, word))?;
            next_in_word(&self.words, word * 64)
        })?;
        Some(ArchetypeId(found as u32))
    }
}

#[cfg(test)]
mod tests {
    use super::{ArchetypeId, Occupancy};
    use std::collections::BTreeSet;

    #[test]
    fn it_finds_the_next_as_a_sorted_set_does() {
        let (mut rng, mut bits, mut set) = (fastrand::Rng::with_seed(1), Occupancy::default(), BTreeSet::new());
        let ids = [0, 1, 63, 64, 65, 4031, 4032, 4095, 4096, 4097, 8191, 8192, 20_000].map(ArchetypeId);
        for _ in 0..2000 {
            let id = ids[rng.usize(..ids.len())];
            bits.flip(id);
            _ = set.insert(id) || set.remove(&id);
            for id in ids {
                assert_eq!(bits.next(id), set.range(ArchetypeId(id.0 + 1)..).next().copied());
            }
        }
    }
}
