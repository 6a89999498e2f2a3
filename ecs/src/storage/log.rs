//! Append-only lists that each reader goes through once: events, removed components, removed pairs.
//!
//! Each item has a *position*, one more than that of the item before. A reader has a [`Cursor`], which holds positions
//! and so stays right when the front of the log is dropped. That happens at the end of a tick, to the items that are
//! older than the tick and that every reader has passed.
//!
//! A reader can be paused, as a system behind `in_state` is. It never gets what is pushed meanwhile, but what it had
//! not read by then is *waiting* for it, as ranges of positions. So that a few waiting items do not keep all that
//! follows them, [`Log::compact_before`] drops the items between. Only that ever gives an item another position.
//!
//! A log from a save starts with [`Encoded`] items, since only the program can name their type. Until it does, the log
//! is *untyped*. The encoded items have the positions just before those of the values.

use super::Map;
use super::consents::Consents;
use super::copies::{Copies, NewCopies};
use super::cursor::{Batch, Progress};
use super::ids::LogId;
use super::origins::Origins;
use super::type_map::TypeMap;
use crate::type_info::ShortName;
use crate::types::codec::Codec;
use crate::types::descriptor::Descriptor;
use crate::unwind::HeldPanic;
use slab::Slab;
use std::any::{Any, TypeId};
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// What a log's items report.
#[derive(Clone, Copy, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "snake_case"))]
pub(crate) enum Topic {
    Events,
    RemovedComponents,
    RemovedRelations,
}

/// The handle of one reader of one log.
#[derive(Clone, Copy)]
pub struct LogSeat {
    pub(crate) log: LogId,
    seat: usize,
}

/// One reader's place in one log.
struct Cursor {
    /// The name of a *live* reader, one that runs in this program. `None` for one that is known only from a save.
    reader: Option<Arc<str>>,
    progress: Progress,
    /// The position at which the items of the reader's last run end.
    batch_end: u64,
    /// The number of unread items. It is shared with the reader, so that its schedule can report it without the world.
    backlog: Arc<AtomicUsize>,
}

/// A `Vec` of any item type.
trait Items: Any + Send + Sync {
    fn count(&self) -> usize;
    fn shrink_to_fit(&mut self);
    fn capture(&self, into: &mut Copies);
    fn append_copies(&mut self, from: &mut Copies);
    fn clear(&mut self, panic: &mut HeldPanic);
    fn drop_range(&mut self, range: Range<usize>, panic: &mut HeldPanic);
    /// Puts the items of another such `Vec` first.
    fn prepend(&mut self, earlier: &mut dyn Any);
}

impl<T: Send + Sync + 'static> Items for Vec<T> {
    fn count(&self) -> usize {
        self.len()
    }

    fn shrink_to_fit(&mut self) {
        Vec::shrink_to_fit(self);
    }

    fn capture(&self, into: &mut Copies) {
        into.extend(self);
    }

    fn append_copies(&mut self, from: &mut Copies) {
        from.values().move_to_vec(self);
    }

    fn clear(&mut self, panic: &mut HeldPanic) {
        panic.drop_range(0..self.len(), self);
    }

    fn drop_range(&mut self, range: Range<usize>, panic: &mut HeldPanic) {
        // Gives back what a burst took, but never what a steady tick needs again.
        let oversized = self.capacity() > 4096 && self.len() < self.capacity() / 8;
        panic.drop_range(range, self);
        if oversized {
            self.shrink_to(self.capacity() / 4);
        }
    }

    fn prepend(&mut self, earlier: &mut dyn Any) {
        let earlier: &mut Self = earlier.downcast_mut().expect("a log's codec is of its type");
        earlier.append(self);
        std::mem::swap(self, earlier);
    }
}

/// The oldest items of a log, as a save has them.
#[derive(Clone)]
pub(crate) struct Encoded {
    pub(crate) bytes: Arc<[u8]>,
    /// Only the last `count` of the items in `bytes` are still in the log.
    pub(crate) count: usize,
}

/// What a log has to know of its type.
#[derive(Clone, Copy)]
pub(crate) struct LogType {
    pub(crate) topic: Topic,
    /// The event, component or relation that it is about.
    pub(crate) ty: &'static Descriptor,
    pub(crate) new_copies: NewCopies,
    /// For a `Vec` of its items.
    pub(crate) codec: Option<Codec>,
}

pub(crate) struct Log {
    pub(crate) kind: LogType,
    /// The name of its type in a save, until the program names that type.
    pub(crate) saved_name: Option<String>,
    /// The oldest items, until a reader of this program has them decoded.
    pub(crate) encoded: Option<Encoded>,
    items: Box<dyn Items>,
    /// The position of the first of `items`.
    start: u64,
    /// The end of the log when the running tick began. Later items outlive that tick.
    end_before_tick: u64,
    origins: Origins,
    cursors: Slab<Cursor>,
}

/// A log in a snapshot, but for the clones of its items.
#[derive(Clone, Default)]
pub(crate) struct LogImage {
    encoded: Option<Encoded>,
    start: u64,
    end_before_tick: u64,
    origins: Origins,
}

impl Log {
    #[inline]
    pub(crate) fn items<T: 'static>(&self) -> &[T] {
        self.erased_items().downcast_ref::<Vec<T>>().expect("a log keeps its item type")
    }

    #[inline]
    pub(crate) fn items_mut<T: 'static>(&mut self) -> &mut Vec<T> {
        (&mut *self.items as &mut dyn Any).downcast_mut().expect("a log keeps its item type")
    }

    /// A `Vec` of them.
    #[inline]
    pub(crate) fn erased_items(&self) -> &dyn Any {
        &*self.items
    }

    /// The positions of all that it keeps, encoded or not.
    pub(crate) fn span(&self) -> Range<u64> {
        self.start - self.encoded.as_ref().map_or(0, |encoded| encoded.count as u64)..self.end()
    }

    #[inline]
    pub(crate) fn end(&self) -> u64 {
        self.start + self.items.count() as u64
    }

    pub(crate) fn has_no_decoded_items(&self) -> bool {
        self.items.count() == 0
    }

    /// How many readers it has that run in this program, and how many that are known only from a save.
    pub(crate) fn reader_counts(&self) -> (usize, usize) {
        let live = self.cursors.iter().filter(|(_, cursor)| cursor.reader.is_some()).count();
        (live, self.cursors.len() - live)
    }

    /// The noun for its type, in messages.
    pub(crate) fn what(&self) -> &'static str {
        match self.kind.topic {
            Topic::Events => "event",
            Topic::RemovedComponents => "component",
            Topic::RemovedRelations => "relation",
        }
    }

    /// Whether snapshots and saves leave the log out, as its type is transient.
    pub(crate) fn is_left_out(&self, consents: &Consents) -> bool {
        match self.kind.topic {
            Topic::Events => consents.leaves_out_event(self.kind.ty),
            _ => consents.leaves_out(self.kind.ty),
        }
    }

    /// Turns the encoded items into values. They are dropped if they no longer read as the type.
    #[cold]
    fn decode(&mut self) {
        let Some(Encoded { bytes, count }) = self.encoded.take() else { return };
        if let Some(mut earlier) = self.kind.codec.and_then(|codec| (codec.decode)(&bytes)) {
            let (end, later) = (self.end(), self.items.count());
            self.items.prepend(&mut *earlier);
            let mut panic = HeldPanic::default();
            let decoded = self.items.count() - later;
            // The bytes still hold the items that have left the front since the load.
            self.items.drop_range(0..decoded.saturating_sub(count), &mut panic);
            self.start = end - self.items.count() as u64;
            panic.resume();
        }
        self.keep_cursors_within();
    }

    /// Moves each position that lies outside the log to its nearest end.
    fn keep_cursors_within(&mut self) {
        let Range { start, end } = self.span();
        for (_, cursor) in &mut self.cursors {
            cursor.progress.renumber(|position| position.clamp(start, end));
        }
    }

    /// For a snapshot. The clones of the values go to `items`.
    pub(crate) fn capture(&self, items: Option<&mut Copies>) -> LogImage {
        items.into_iter().for_each(|items| self.items.capture(items));
        let (encoded, origins) = (self.encoded.clone(), self.origins.clone());
        LogImage { encoded, start: self.start, end_before_tick: self.end_before_tick, origins }
    }

    /// Puts back the items of a snapshot, at the positions that they had. `items` has the clones of its values.
    ///
    /// The cursors do not go back here. The schedule that took the snapshot sets its own afterwards. That of any other
    /// reader stays with the same items, or moves to the nearest end of the log if it now lies outside.
    pub(crate) fn restore(&mut self, image: &LogImage, items: Option<&mut Copies>, panic: &mut HeldPanic) {
        self.items.clear(panic);
        items.into_iter().for_each(|items| self.items.append_copies(items));
        (self.start, self.end_before_tick) = (image.start, image.end_before_tick);
        self.encoded.clone_from(&image.encoded);
        // After a compaction, the snapshot has the same items at other positions.
        if self.origins != image.origins {
            for (_, cursor) in &mut self.cursors {
                self.origins.translate(&mut cursor.progress, &image.origins);
            }
            self.origins.clone_from(&image.origins);
        }
        // The log may have got its codec or a live reader since the snapshot, and such a log holds only values.
        if self.encoded.is_some() && (self.kind.codec.is_some() || self.reader_counts().0 > 0) {
            panic.catch(|| self.decode());
        }
        self.keep_cursors_within();
    }

    /// Drops what was pushed since the log ended at `end`.
    pub(crate) fn truncate(&mut self, end: u64, panic: &mut HeldPanic) {
        let count = self.items.count();
        self.items.drop_range((end.saturating_sub(self.start) as usize).min(count)..count, panic);
        self.keep_cursors_within();
    }

    /// What it holds, as a system's parameter spells it.
    pub(crate) fn describe(&self) -> String {
        let name = self.kind.ty.short_name();
        match self.kind.topic {
            Topic::Events => name.to_string(),
            Topic::RemovedComponents => format!("RemovedComponents<'_, {name}>"),
            Topic::RemovedRelations => format!("RemovedRelations<'_, {name}>"),
        }
    }

    /// Drops the items before a position.
    #[inline]
    fn drop_before(&mut self, position: u64, panic: &mut HeldPanic) {
        if let Some(encoded) = &mut self.encoded {
            encoded.count = encoded.count.min(self.start.saturating_sub(position) as usize);
            self.encoded.take_if(|encoded| encoded.count == 0);
        }
        let count = position.saturating_sub(self.start);
        self.start += count;
        self.items.drop_range(0..count as usize, panic);
    }

    /// Drops the items before `keep_from`, except those that wait for a paused reader. Some reader must have such items.
    ///
    /// Positions have no holes, so the waiting items close up towards `keep_from`. Each one's position grows by the
    /// number of items that are dropped after it, and those from `keep_from` on keep theirs. With `b` and `d` waiting,
    /// and `keep_from` at 15:
    ///
    /// ```text
    /// position  10 11 12 13 14 15 16
    /// before     a  b  c  d  e  f  g     the gaps are 10..11, 12..13 and 14..15
    /// after               b  d  f  g
    /// ```
    #[cold]
    fn compact_before(&mut self, keep_from: u64, panic: &mut HeldPanic) {
        let mut waiting: Vec<_> = self.cursors.iter().flat_map(|(_, it)| &it.progress.waiting).cloned().collect();
        waiting.sort_unstable_by_key(|range| range.start);
        // Encoded items can leave only from the front.
        if self.encoded.is_some() {
            return self.drop_before(waiting[0].start.min(keep_from), panic);
        }
        let gaps = gaps_between(&waiting, self.start..keep_from);
        if gaps.is_empty() {
            return;
        }
        self.origins.close_up(gaps_between(&gaps, self.start..keep_from), keep_from);
        // From the back, so that the earlier gaps stay where they are in the `Vec`.
        for gap in gaps.iter().rev() {
            self.items.drop_range((gap.start - self.start) as usize..(gap.end - self.start) as usize, panic);
        }
        let dropped_from = |old: u64| gaps.iter().map(|gap| gap.end.saturating_sub(gap.start.max(old))).sum::<u64>();
        let new_position = |old: u64| old + dropped_from(old);
        self.cursors.iter_mut().for_each(|(_, cursor)| cursor.progress.renumber(new_position));
        self.start = new_position(self.start);
    }
}

/// The stretches of `within` that no range covers, in order. The ranges are sorted by their starts, and may overlap.
fn gaps_between(ranges: &[Range<u64>], within: Range<u64>) -> Vec<Range<u64>> {
    let (mut gaps, mut covered_to) = (Vec::new(), within.start);
    for range in ranges {
        gaps.push(covered_to..range.start.min(within.end));
        covered_to = covered_to.max(range.end);
    }
    gaps.push(covered_to..within.end);
    gaps.retain(|gap| !gap.is_empty());
    gaps
}

/// A reader that has left more items unread than it may.
pub(crate) struct Lagging {
    pub(crate) reader: Arc<str>,
    pub(crate) items: String,
    pub(crate) unread: usize,
}

/// All the logs of a world.
#[derive(Default)]
pub(crate) struct Logs {
    /// By topic.
    ids: [TypeMap; 3],
    logs: Vec<Log>,
    /// Whether removals are logged even for no reader.
    pub(crate) keeps_removals: bool,
    /// By the type of a `Vec` of items, for those whose derive gives none.
    codecs: Map<TypeId, Codec>,
}

impl Logs {
    /// Adds a log whose items are `T`s. There must be none yet for its topic and its type.
    #[cold]
    pub(crate) fn add<T: Send + Sync + 'static>(&mut self, kind: LogType) -> LogId {
        self.add_erased(kind, Box::new(Vec::<T>::new()))
    }

    /// An untyped log of this name gets the type, and keeps its items and its readers.
    fn add_erased(&mut self, mut kind: LogType, items: Box<dyn Items>) -> LogId {
        kind.codec = kind.codec.or_else(|| self.codecs.get(&(&*items as &dyn Any).type_id()).copied());
        let id = match self.find_saved(kind.topic, kind.ty.name()) {
            Some(at) => {
                let log = &mut self.logs[at];
                (log.kind, log.items, log.saved_name) = (kind, items, None);
                if kind.codec.is_some() {
                    log.decode();
                }
                LogId(at as u32)
            }
            None => self.push(kind, items),
        };
        self.ids[kind.topic as usize].insert(kind.ty.id(), id.0);
        id
    }

    fn push(&mut self, kind: LogType, items: Box<dyn Items>) -> LogId {
        let (saved_name, encoded, start, end_before_tick, origins, cursors) = Default::default();
        self.logs.push(Log { kind, saved_name, encoded, items, start, end_before_tick, origins, cursors });
        LogId(self.logs.len() as u32 - 1)
    }

    /// Tells how to save a `Vec` of the items of a log, which may come later.
    #[cfg(feature = "serde")]
    pub(crate) fn add_codec(&mut self, items: TypeId, codec: Codec) {
        self.codecs.insert(items, codec);
        for log in self.logs.iter_mut().filter(|log| log.saved_name.is_none() && log.erased_items().type_id() == items)
        {
            log.kind.codec = Some(codec);
            log.decode();
        }
    }

    /// A live reader needs values, so the encoded items that cannot be decoded by now are dropped.
    pub(crate) fn decode(&mut self, id: LogId) {
        self.get_mut(id).decode();
    }

    /// The untyped log of a type's name, or else the only one that differs from that just in its modules.
    fn find_saved(&self, topic: Topic, name: &str) -> Option<usize> {
        let of_topic = self.logs.iter().enumerate().filter(|(_, log)| log.kind.topic == topic);
        let untyped = of_topic.filter_map(|(at, log)| Some((at, log.saved_name.as_deref()?)));
        let mut alike =
            untyped.clone().filter(|(_, saved)| ShortName(saved).to_string() == ShortName(name).to_string());
        let only_alike = || alike.next().filter(|_| alike.next().is_none());
        untyped.clone().find(|&(_, saved)| saved == name).or_else(only_alike).map(|(at, _)| at)
    }

    /// Adds a log from a save, about a type that the program may name later.
    #[cfg(feature = "serde")]
    pub(crate) fn add_untyped(&mut self, topic: Topic, name: String) -> LogId {
        let kind = LogType { topic, ty: Descriptor::plain::<()>(), new_copies: |_| None, codec: None };
        let id = self.push(kind, Box::new(Vec::<()>::new()));
        self.get_mut(id).saved_name = Some(name);
        id
    }

    /// Gives a log that has had none the items of a save, from position 0.
    #[cfg(feature = "serde")]
    pub(crate) fn load(&mut self, id: LogId, encoded: Encoded) {
        let log = self.get_mut(id);
        (log.start, log.encoded) = (encoded.count as u64, Some(encoded));
        log.kind.codec.inspect(|_| log.decode());
    }

    pub(crate) fn all(&self) -> &[Log] {
        &self.logs
    }

    pub(crate) fn all_mut(&mut self) -> &mut [Log] {
        &mut self.logs
    }

    #[inline]
    pub(crate) fn find(&self, topic: Topic, about: TypeId) -> Option<LogId> {
        self.ids[topic as usize].get(about).map(LogId)
    }

    #[inline]
    pub(crate) fn get(&self, id: LogId) -> &Log {
        &self.logs[id.0 as usize]
    }

    #[inline]
    pub(crate) fn get_mut(&mut self, id: LogId) -> &mut Log {
        &mut self.logs[id.0 as usize]
    }

    /// Whether anybody may read what is pushed to a log of removals.
    #[inline]
    pub(crate) fn is_wanted(&self, id: LogId) -> bool {
        self.keeps_removals || !self.get(id).cursors.is_empty()
    }

    /// The items of a log of removals, if anybody may read what is pushed to it.
    #[inline]
    pub(crate) fn wanted<T: 'static>(&mut self, id: Option<LogId>) -> Option<&mut Vec<T>> {
        id.filter(|&id| self.is_wanted(id)).map(|id| self.get_mut(id).items_mut())
    }

    /// Starts a reader at the oldest item. The counter tells its backlog at the end of each tick.
    pub(crate) fn subscribe(&mut self, id: LogId, reader: Option<Arc<str>>, backlog: Arc<AtomicUsize>) -> LogSeat {
        let log = self.get_mut(id);
        let progress = Progress { position: log.span().start, ..Progress::default() };
        LogSeat { log: id, seat: log.cursors.insert(Cursor { reader, progress, batch_end: 0, backlog }) }
    }

    pub(crate) fn unsubscribe(&mut self, LogSeat { log, seat }: LogSeat) {
        self.get_mut(log).cursors.remove(seat);
    }

    pub(crate) fn progress(&self, LogSeat { log, seat }: LogSeat) -> &Progress {
        &self.get(log).cursors[seat].progress
    }

    /// A reader's progress as it will be once the run that has begun counts as done.
    #[cfg(feature = "serde")]
    pub(crate) fn progress_after_run(&self, LogSeat { log, seat }: LogSeat) -> Progress {
        let Cursor { progress, batch_end, .. } = &self.get(log).cursors[seat];
        Progress { position: *batch_end, waiting: Vec::new(), is_paused: progress.is_paused }
    }

    pub(crate) fn set_progress(&mut self, LogSeat { log, seat }: LogSeat, progress: &Progress) {
        let log = self.get_mut(log);
        let (Range { start, end }, own) = (log.span(), &mut log.cursors[seat].progress);
        own.clone_from(progress);
        own.renumber(|position| position.clamp(start, end));
    }

    pub(crate) fn set_paused(&mut self, LogSeat { log, seat }: LogSeat, is_paused: bool) {
        let log = self.get_mut(log);
        let end = log.end();
        log.cursors[seat].progress.set_paused(is_paused, end);
    }

    /// Gives a reader all that it has not read, as the batch of a run.
    #[inline]
    pub(crate) fn begin_batch(&mut self, LogSeat { log, seat }: LogSeat) {
        let log = self.get_mut(log);
        log.cursors[seat].batch_end = log.end();
    }

    #[inline]
    pub(crate) fn batch<T: 'static>(&self, LogSeat { log, seat }: LogSeat) -> Batch<'_, T> {
        let log = self.get(log);
        let (Cursor { progress, batch_end, .. }, all) = (&log.cursors[seat], log.items());
        let recent = progress.recent(*batch_end);
        let recent = &all[(recent.start - log.start) as usize..(recent.end - log.start) as usize];
        Batch { all, start: log.start, waiting: &progress.waiting, waiting_count: progress.waiting_count(), recent }
    }

    /// Counts items as read: those of the last batch, or else all so far.
    #[inline]
    pub(crate) fn catch_up(&mut self, LogSeat { log, seat }: LogSeat, only_batch: bool) {
        let log = self.get_mut(log);
        let (start, end) = (log.start, log.end());
        let cursor = &mut log.cursors[seat];
        // A restore in mid-tick may have moved the log under a reader.
        cursor.progress.position = if only_batch { cursor.batch_end.clamp(start, end) } else { end };
        cursor.progress.waiting.clear();
    }

    pub(crate) fn shrink_to_fit(&mut self) {
        self.logs.iter_mut().for_each(|log| log.items.shrink_to_fit());
    }

    #[inline]
    pub(crate) fn begin_tick(&mut self) {
        for log in &mut self.logs {
            log.end_before_tick = log.end();
        }
    }

    /// Drops what is older than this tick and has been read by all. Reports the first reader that
    /// holds back more than `limit` such items.
    #[inline]
    pub(crate) fn end_tick(&mut self, limit: usize) -> Option<Box<Lagging>> {
        let (mut lagging, mut panic) = (None, HeldPanic::default());
        for log in &mut self.logs {
            let (end, mut keep_from, mut any_waits, mut late) = (log.end(), log.end_before_tick, false, None);
            for (_, Cursor { reader, progress, backlog, .. }) in &mut log.cursors {
                // A paused reader skips to the end, so that it holds back only what waits for it.
                progress.position = progress.recent(end).start;
                backlog.store(progress.unread_count(end), Relaxed);
                if log.end_before_tick.saturating_sub(progress.position) > limit as u64 {
                    match reader {
                        Some(reader) => _ = late.get_or_insert((reader.clone(), progress.unread_count(end))),
                        // The program that loaded the save does not seem to have this system.
                        None => progress.position = end,
                    }
                }
                keep_from = keep_from.min(progress.position);
                any_waits |= !progress.waiting.is_empty();
            }
            if let Some((reader, unread)) = late {
                lagging.get_or_insert_with(|| Box::new(Lagging { reader, items: log.describe(), unread }));
            }
            if any_waits { log.compact_before(keep_from, &mut panic) } else { log.drop_before(keep_from, &mut panic) }
        }
        panic.resume();
        lagging
    }
}
