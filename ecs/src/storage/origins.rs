//! Where the items that a log's compactions have moved were pushed.
//!
//! An item's *origin* is its first position. Unlike its position, that is the same in the log and in each snapshot.

use super::cursor::Progress;
use std::ops::Range;
use std::sync::Arc;

#[derive(Clone, Default, PartialEq)]
pub(super) struct Origins {
    /// The origins of the items just before `unmoved_from`, in order. Snapshots share them.
    moved: Arc<[Range<u64>]>,
    /// From here on, each item is at its origin.
    unmoved_from: u64,
}

impl Origins {
    /// Notes that the items at the `kept` positions have closed up towards `keep_from`, and other earlier ones are gone.
    pub(super) fn close_up(&mut self, kept: Vec<Range<u64>>, keep_from: u64) {
        let moved_earlier = keep_from..self.unmoved_from;
        let moved = kept.into_iter().chain([moved_earlier]).flat_map(|range| self.origins_at(range)).collect();
        *self = Self { moved, unmoved_from: self.unmoved_from.max(keep_from) };
    }

    /// Makes a reader's positions name the same items in `other`. Items that `other` has dropped no longer wait.
    pub(super) fn translate(&self, progress: &mut Progress, other: &Self) {
        let in_other = |range| self.origins_at(range).flat_map(|origins| other.positions_of(origins));
        let Progress { position, waiting, .. } = progress;
        *position = in_other(*position..u64::MAX).next().map_or(*position, |unread| unread.start);
        // In place, so that a restore reuses the memory.
        let count = waiting.len();
        for at in 0..count {
            waiting.extend(in_other(waiting[at].clone()));
        }
        waiting.drain(..count);
    }

    fn origins_at(&self, positions: Range<u64>) -> impl Iterator<Item = Range<u64>> {
        self.stretches().filter_map(move |(at, origins)| shift_overlap(&positions, at, origins.start))
    }

    fn positions_of(&self, origins: Range<u64>) -> impl Iterator<Item = Range<u64>> {
        self.stretches().filter_map(move |(at, from)| shift_overlap(&origins, from, at.start))
    }

    /// The positions and the origins of each run of items that were pushed one after another.
    fn stretches(&self) -> impl Iterator<Item = (Range<u64>, Range<u64>)> {
        let mut next = self.unmoved_from - self.moved.iter().map(|range| range.end - range.start).sum::<u64>();
        self.moved.iter().cloned().chain(Some(self.unmoved_from..u64::MAX)).map(move |origins| {
            let start = next;
            next += origins.end - origins.start;
            (start..next, origins)
        })
    }
}

/// Where the part of `range` that lies in `stretch` goes, if `stretch` is moved to start at `to`.
fn shift_overlap(range: &Range<u64>, stretch: Range<u64>, to: u64) -> Option<Range<u64>> {
    let (start, end) = (range.start.max(stretch.start), range.end.min(stretch.end));
    (start < end).then(|| start - stretch.start + to..end - stretch.start + to)
}
