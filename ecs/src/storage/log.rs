//! Append-only lists that each reader goes through once: events, removed components, removed pairs.
//!
//! Positions count every item ever pushed, so they stay put when the front is dropped.

use super::cloning::{Copies, Facts, NewCopies, drop_all};
use super::ids::LogId;
use super::type_map::TypeMap;
use super::unwind::HeldPanic;
use crate::type_info::ShortName;
use slab::Slab;
use std::any::{Any, TypeId};
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// What a log tells about its type.
#[derive(Clone, Copy)]
pub(crate) enum Topic {
    Events,
    RemovedComponents,
    RemovedRelations,
}

/// One reader's claim on one log.
#[derive(Clone, Copy)]
pub struct LogSeat {
    pub(crate) log: LogId,
    seat: usize,
}

struct Cursor {
    /// The system's name.
    reader: Arc<str>,
    position: u64,
    /// Shared with the reader, so that its schedule can report it without the world.
    backlog: Arc<AtomicUsize>,
}

/// A `Vec` of any item type.
trait Items: Any + Send + Sync {
    fn count(&self) -> usize;
    fn shrink_to_fit(&mut self);
    fn capture(&self, into: &mut Copies);
    fn restore(&mut self, from: Option<&mut Copies>, panic: &mut HeldPanic);
    fn drop_front(&mut self, count: usize, panic: &mut HeldPanic);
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

    fn restore(&mut self, from: Option<&mut Copies>, panic: &mut HeldPanic) {
        drop_all(self, panic);
        from.into_iter().for_each(|from| self.append(from.values()));
    }

    fn drop_front(&mut self, count: usize, panic: &mut HeldPanic) {
        // Gives back what a burst took, but never what a steady tick needs again.
        let oversized = self.capacity() > 4096 && self.len() < self.capacity() / 8;
        if std::mem::needs_drop::<T>() {
            self.drain(..count).for_each(|item| panic.catch(|| drop(item)));
        } else {
            self.drain(..count);
        }
        if oversized {
            self.shrink_to(self.capacity() / 4);
        }
    }
}

pub(crate) struct Log {
    topic: Topic,
    /// Of the type that it is about.
    pub(crate) facts: Facts,
    pub(crate) new_copies: NewCopies,
    items: Box<dyn Items>,
    /// The position of the first item.
    start: u64,
    /// The end of the log when the running tick began. Later items outlive that tick.
    end_before_tick: u64,
    cursors: Slab<Cursor>,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct LogImage {
    start: u64,
    end_before_tick: u64,
}

impl Log {
    #[inline]
    pub(crate) fn items<T: 'static>(&self) -> &[T] {
        (&*self.items as &dyn Any).downcast_ref::<Vec<T>>().expect("a log keeps its item type")
    }

    #[inline]
    pub(crate) fn items_mut<T: 'static>(&mut self) -> &mut Vec<T> {
        (&mut *self.items as &mut dyn Any).downcast_mut().expect("a log keeps its item type")
    }

    pub(crate) fn end(&self) -> u64 {
        self.start + self.items.count() as u64
    }

    #[inline]
    pub(crate) fn slice<T: 'static>(&self, positions: &Range<u64>) -> &[T] {
        &self.items()[(positions.start - self.start) as usize..(positions.end - self.start) as usize]
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.items.count() == 0
    }

    /// What the type that it is about is.
    pub(crate) fn what(&self) -> &'static str {
        match self.topic {
            Topic::Events => "event",
            Topic::RemovedComponents => "component",
            Topic::RemovedRelations => "relation",
        }
    }

    pub(crate) fn capture(&self, items: Option<&mut Copies>) -> LogImage {
        items.into_iter().for_each(|items| self.items.capture(items));
        LogImage { start: self.start, end_before_tick: self.end_before_tick }
    }

    /// Every reader has then read all of it.
    pub(crate) fn restore(&mut self, image: LogImage, items: Option<&mut Copies>, panic: &mut HeldPanic) {
        self.items.restore(items, panic);
        (self.start, self.end_before_tick) = (image.start, image.end_before_tick);
        let end = self.end();
        self.cursors.iter_mut().for_each(|(_, cursor)| cursor.position = end);
    }

    pub(crate) fn describe(&self) -> String {
        let name = ShortName(self.facts.name);
        match self.topic {
            Topic::Events => name.to_string(),
            Topic::RemovedComponents => format!("RemovedComponents<'_, {name}>"),
            Topic::RemovedRelations => format!("RemovedRelations<'_, {name}>"),
        }
    }
}

/// A reader that has left more items unread than it may.
pub(crate) struct Lagging {
    pub(crate) reader: Arc<str>,
    pub(crate) items: String,
    pub(crate) unread: usize,
}

#[derive(Default)]
pub(crate) struct Logs {
    /// By topic.
    ids: [TypeMap; 3],
    logs: Vec<Log>,
    /// Whether removals are logged even for no reader.
    pub(crate) keeps_removals: bool,
}

impl Logs {
    /// The log of `T`s on a topic, about some type.
    #[inline(always)]
    pub(crate) fn register<T: Send + Sync + 'static>(
        &mut self,
        topic: Topic,
        facts: Facts,
        new_copies: NewCopies,
    ) -> LogId {
        self.find(topic, facts.id).unwrap_or_else(|| self.add::<T>(topic, facts, new_copies))
    }

    #[cold]
    fn add<T: Send + Sync + 'static>(&mut self, topic: Topic, facts: Facts, new_copies: NewCopies) -> LogId {
        let items = Box::new(Vec::<T>::new());
        self.logs.push(Log { topic, facts, new_copies, items, start: 0, end_before_tick: 0, cursors: Slab::new() });
        LogId(self.ids[topic as usize].insert(facts.id, self.logs.len() as u32 - 1))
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

    /// The items of such a log.
    #[inline]
    pub(crate) fn wanted<T: 'static>(&mut self, id: Option<LogId>) -> Option<&mut Vec<T>> {
        id.filter(|&id| self.is_wanted(id)).map(|id| self.get_mut(id).items_mut())
    }

    /// Starts a reader at the oldest item. The counter tells its backlog at the end of each tick.
    pub(crate) fn subscribe(&mut self, id: LogId, reader: Arc<str>, backlog: Arc<AtomicUsize>) -> LogSeat {
        let log = self.get_mut(id);
        LogSeat { log: id, seat: log.cursors.insert(Cursor { reader, position: log.start, backlog }) }
    }

    pub(crate) fn unsubscribe(&mut self, LogSeat { log, seat }: LogSeat) {
        self.get_mut(log).cursors.remove(seat);
    }

    #[inline]
    pub(crate) fn unread(&self, LogSeat { log, seat }: LogSeat) -> Range<u64> {
        self.get(log).cursors[seat].position..self.get(log).end()
    }

    #[inline]
    pub(crate) fn advance(&mut self, LogSeat { log, seat }: LogSeat, position: u64) {
        // A restore in mid-tick may have moved the log under a reader.
        let log = self.get_mut(log);
        log.cursors[seat].position = position.max(log.start).min(log.end());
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
            let (end, mut keep_from) = (log.end(), log.end_before_tick);
            for (_, cursor) in &log.cursors {
                let unread = (end - cursor.position) as usize;
                cursor.backlog.store(unread, Relaxed);
                keep_from = keep_from.min(cursor.position);
                if log.end_before_tick.saturating_sub(cursor.position) > limit as u64 {
                    lagging.get_or_insert_with(|| {
                        Box::new(Lagging { reader: cursor.reader.clone(), items: log.describe(), unread })
                    });
                }
            }
            let count = keep_from.saturating_sub(log.start);
            log.start += count;
            log.items.drop_front(count as usize, &mut panic);
        }
        panic.resume();
        lagging
    }
}
