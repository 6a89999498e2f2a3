//! Append-only lists that each reader goes through once: events, removed components, removed pairs.
//!
//! Positions count every item ever pushed, so they stay put when the front is dropped.

use super::ReaderId;
use super::type_map::TypeMap;
use super::unwind::HeldPanic;
use std::any::{Any, TypeId};
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

#[derive(Clone, Copy)]
pub struct LogId(u32);

struct Cursor {
    reader: ReaderId,
    position: u64,
    /// Shared with the reader, so that its schedule can report it without the world.
    backlog: Arc<AtomicUsize>,
}

/// A `Vec` of any item type.
trait Items: Any + Send + Sync {
    fn count(&self) -> usize;
    fn drop_front(&mut self, count: usize, panic: &mut HeldPanic);
}

impl<T: Send + Sync + 'static> Items for Vec<T> {
    fn count(&self) -> usize {
        self.len()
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
    /// What the items are, for messages.
    pub(crate) name: &'static str,
    items: Box<dyn Items>,
    /// The position of the first item.
    start: u64,
    /// The end of the log when the running tick began. Later items outlive that tick.
    end_before_tick: u64,
    cursors: Vec<Cursor>,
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

    #[inline]
    pub(crate) fn has_readers(&self) -> bool {
        !self.cursors.is_empty()
    }

    pub(crate) fn end(&self) -> u64 {
        self.start + self.items.count() as u64
    }

    /// Starts a reader at the oldest item. Returns its backlog counter, unless it already reads here.
    pub(crate) fn subscribe(&mut self, reader: ReaderId) -> Option<Arc<AtomicUsize>> {
        if self.cursors.iter().any(|cursor| cursor.reader == reader) {
            return None;
        }
        let backlog = Arc::default();
        self.cursors.push(Cursor { reader, position: self.start, backlog: Arc::clone(&backlog) });
        Some(backlog)
    }

    pub(crate) fn unread(&self, reader: ReaderId) -> Range<u64> {
        let cursor = self.cursors.iter().find(|cursor| cursor.reader == reader);
        cursor.expect("a reader subscribes before it reads").position..self.end()
    }

    #[inline]
    pub(crate) fn slice<T: 'static>(&self, positions: &Range<u64>) -> &[T] {
        &self.items()[(positions.start - self.start) as usize..(positions.end - self.start) as usize]
    }

    pub(crate) fn advance(&mut self, reader: ReaderId, position: u64) {
        for cursor in self.cursors.iter_mut().filter(|cursor| cursor.reader == reader) {
            cursor.position = position;
        }
    }
}

/// A reader that has left more items unread than it may.
pub(crate) struct Lagging {
    pub(crate) reader: ReaderId,
    pub(crate) log: &'static str,
    pub(crate) unread: usize,
}

#[derive(Default)]
pub(crate) struct Logs {
    ids: TypeMap,
    logs: Vec<Log>,
}

impl Logs {
    /// The log of `T`s that the type `Key` stands for.
    pub(crate) fn register<Key: 'static, T: Send + Sync + 'static>(&mut self, name: &'static str) -> LogId {
        self.find::<Key>().unwrap_or_else(|| {
            let items = Box::new(Vec::<T>::new());
            self.logs.push(Log { name, items, start: 0, end_before_tick: 0, cursors: Vec::new() });
            LogId(self.ids.push(TypeId::of::<Key>()))
        })
    }

    #[inline]
    pub(crate) fn find<Key: 'static>(&self) -> Option<LogId> {
        self.ids.get(TypeId::of::<Key>()).map(LogId)
    }

    #[inline]
    pub(crate) fn get(&self, id: LogId) -> &Log {
        &self.logs[id.0 as usize]
    }

    #[inline]
    pub(crate) fn get_mut(&mut self, id: LogId) -> &mut Log {
        &mut self.logs[id.0 as usize]
    }

    /// The items of a log of removals, if anybody will read what is pushed.
    #[inline]
    pub(crate) fn wanted<T: 'static>(&mut self, id: Option<LogId>) -> Option<&mut Vec<T>> {
        let log = self.get_mut(id?);
        log.has_readers().then(|| log.items_mut())
    }

    pub(crate) fn unsubscribe(&mut self, reader: ReaderId) {
        for log in &mut self.logs {
            log.cursors.retain(|cursor| cursor.reader != reader);
        }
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
    pub(crate) fn end_tick(&mut self, limit: usize) -> Option<Lagging> {
        let (mut lagging, mut panic) = (None, HeldPanic::default());
        for log in &mut self.logs {
            let (end, mut keep_from) = (log.end(), log.end_before_tick);
            for cursor in &log.cursors {
                let unread = (end - cursor.position) as usize;
                cursor.backlog.store(unread, Relaxed);
                keep_from = keep_from.min(cursor.position);
                if log.end_before_tick.saturating_sub(cursor.position) > limit as u64 {
                    lagging.get_or_insert(Lagging { reader: cursor.reader, log: log.name, unread });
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
