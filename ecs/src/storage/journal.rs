//! The slots of the entities to which something has lately happened, for readers that keep derived data up to date.
//!
//! A journal forgets its older entries. A reader that has missed some starts from scratch.

#[derive(Default)]
pub(crate) struct Journal {
    slots: Vec<u32>,
    /// How many entries came before those.
    forgotten: u64,
}

impl Journal {
    /// It keeps at least so many.
    const FEWEST: usize = 256;

    /// `whole` measures a reader's work from scratch. The journal keeps entries in proportion to it, and so a reader
    /// that starts again spends no more than a constant for each entry that it missed.
    #[inline]
    pub(crate) fn push(&mut self, slot: u32, whole: usize) {
        if self.slots.len() == self.slots.capacity() {
            self.make_room(Self::FEWEST.max(whole / 4));
        }
        self.slots.push(slot);
    }

    #[cold]
    fn make_room(&mut self, kept: usize) {
        let len = self.slots.len();
        if len < 2 * kept {
            self.slots.reserve_exact((2 * kept).max(2 * len) - len);
        } else {
            self.slots.drain(..len / 2);
            self.forgotten += (len / 2) as u64;
        }
    }

    /// Makes every reader start from scratch.
    pub(crate) fn forget_all(&mut self) {
        self.forgotten += self.slots.len() as u64 + 1;
        self.slots.clear();
    }

    /// The entries since a reader's place, which moves to the end. `None` if the reader must start from scratch, as one
    /// without a place does.
    #[inline]
    pub(crate) fn read(&self, place: &mut Option<u64>) -> Option<&[u32]> {
        let start = place.replace(self.forgotten + self.slots.len() as u64)?;
        self.slots.get(start.checked_sub(self.forgotten)? as usize..)
    }
}

#[cfg(test)]
mod tests {
    use super::Journal;

    #[test]
    fn a_reader_that_keeps_pace_misses_nothing_and_one_that_lags_is_told() {
        let (mut journal, mut keen, mut lagging) = (Journal::default(), None, None);
        assert_eq!([journal.read(&mut keen), journal.read(&mut lagging)], [None, None]);
        for first in (0..10_000).step_by(200) {
            (first..first + 200).for_each(|slot| journal.push(slot, 0));
            assert!(journal.read(&mut keen).unwrap().iter().copied().eq(first..first + 200));
        }
        assert_eq!(journal.read(&mut lagging), None);
        assert_eq!(journal.read(&mut lagging), Some(&[][..]));
        journal.forget_all();
        assert_eq!(journal.read(&mut keen), None);
    }
}
