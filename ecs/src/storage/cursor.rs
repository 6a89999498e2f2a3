//! A reader's place in a log, and the items that it has yet to read.

use std::fmt;
use std::iter::FusedIterator;
use std::ops::Range;
use std::slice;

/// How far a reader has come. Positions count every item that was ever pushed.
#[derive(Clone, Default, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Progress {
    /// It has yet to read all from here on, unless it is paused.
    pub(crate) position: u64,
    /// What it had not read when it was paused. The ranges ascend, and lie before `position`.
    pub(crate) waiting: Vec<Range<u64>>,
    /// It will never get what is pushed meanwhile.
    pub(crate) is_paused: bool,
}

impl Progress {
    /// The unread items since its last pause, in a log that ends at `end`.
    #[inline]
    pub(super) fn recent(&self, end: u64) -> Range<u64> {
        if self.is_paused { end..end } else { self.position..end }
    }

    #[inline]
    pub(super) fn waiting_count(&self) -> usize {
        self.waiting.iter().map(|range| (range.end - range.start) as usize).sum()
    }

    pub(crate) fn unread_count(&self, end: u64) -> usize {
        self.waiting_count() + (end - self.recent(end).start) as usize
    }

    pub(super) fn set_paused(&mut self, is_paused: bool, end: u64) {
        if is_paused != self.is_paused {
            self.waiting.extend(Some(self.recent(end)).filter(|unread| !unread.is_empty()));
            (self.position, self.is_paused) = (end, is_paused);
        }
    }

    /// Whether one from a file is as the fields say.
    #[cfg(feature = "serde")]
    pub(crate) fn is_ordered(&self) -> bool {
        self.waiting.iter().flat_map(|range| [range.start, range.end]).chain([self.position]).is_sorted()
    }

    /// Gives each position another, in the same order.
    pub(crate) fn renumber(&mut self, new: impl Fn(u64) -> u64) {
        self.position = new(self.position);
        self.waiting.iter_mut().for_each(|range| *range = new(range.start)..new(range.end));
        self.waiting.retain(|range| !range.is_empty());
    }
}

/// The items that one run of a reader is given.
pub struct Batch<'a, T> {
    /// All that the log keeps, and the position of the first.
    pub(super) all: &'a [T],
    pub(super) start: u64,
    pub(super) waiting: &'a [Range<u64>],
    pub(super) waiting_count: usize,
    /// These follow the waiting ones. A reader that is never paused has no others.
    pub(crate) recent: &'a [T],
}

impl<T> Clone for Batch<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Batch<'_, T> {}

impl<'a, T> Batch<'a, T> {
    #[inline(always)]
    pub(crate) fn len(self) -> usize {
        self.waiting_count + self.recent.len()
    }

    #[inline(always)]
    pub(crate) fn get(self, nth: usize) -> &'a T {
        match nth.checked_sub(self.waiting_count) {
            Some(nth) => &self.recent[nth],
            None => &self.all[(nth_position(self.waiting, nth) - self.start) as usize],
        }
    }

    /// The items that have waited through a pause, which come before the recent ones.
    #[inline]
    pub(crate) fn waiting(self) -> impl Iterator<Item = &'a T> {
        (0..self.waiting_count).map(move |nth| self.get(nth))
    }

    #[inline(always)]
    pub(crate) fn iter(self) -> EventIter<'a, T> {
        EventIter { batch: self, waiting: 0..self.waiting_count, recent: self.recent.iter() }
    }
}

#[cold]
fn nth_position(ranges: &[Range<u64>], nth: usize) -> u64 {
    let mut rest = nth as u64;
    for range in ranges {
        match rest.checked_sub(range.end - range.start) {
            Some(later) => rest = later,
            None => return range.start + rest,
        }
    }
    unreachable!("the ranges hold fewer than {nth} positions")
}

impl<T: fmt::Debug> fmt::Debug for Batch<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.iter().fmt(f)
    }
}

/// The events of an [`EventReader`](crate::EventReader), oldest first.
pub struct EventIter<'a, E> {
    batch: Batch<'a, E>,
    waiting: Range<usize>,
    recent: slice::Iter<'a, E>,
}

impl<'a, E> Iterator for EventIter<'a, E> {
    type Item = &'a E;

    #[inline]
    fn next(&mut self) -> Option<&'a E> {
        self.waiting.next().map(|nth| self.batch.get(nth)).or_else(|| self.recent.next())
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        let len = self.waiting.len() + self.recent.len();
        (len, Some(len))
    }

    #[inline]
    fn fold<B, F: FnMut(B, &'a E) -> B>(self, first: B, mut fold: F) -> B {
        let mut so_far = first;
        for nth in self.waiting {
            std::hint::cold_path();
            so_far = fold(so_far, self.batch.get(nth));
        }
        self.recent.fold(so_far, fold)
    }
}

impl<E> DoubleEndedIterator for EventIter<'_, E> {
    #[inline]
    fn next_back(&mut self) -> Option<Self::Item> {
        self.recent.next_back().or_else(|| self.waiting.next_back().map(|nth| self.batch.get(nth)))
    }
}

impl<E> ExactSizeIterator for EventIter<'_, E> {}
impl<E> FusedIterator for EventIter<'_, E> {}

impl<E> Clone for EventIter<'_, E> {
    fn clone(&self) -> Self {
        Self { batch: self.batch, waiting: self.waiting.clone(), recent: self.recent.clone() }
    }
}

impl<E: fmt::Debug> fmt::Debug for EventIter<'_, E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.clone()).finish()
    }
}
