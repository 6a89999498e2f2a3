//! What the world keeps on behalf of each system: its unseen changes and its places in logs.

use super::World;
use crate::storage::ReaderId;
use crate::storage::component::ComponentId;
use crate::storage::dirty::{DirtyRows, Watch};
use crate::storage::log::LogId;
use crate::storage::watcher::Watcher;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Weak};

/// A system's claim on what the world keeps for it. Once it is dropped, the next tick frees that.
pub struct Reader {
    pub(crate) id: ReaderId,
    name: Arc<str>,
    pub(crate) watcher: Watcher,
    watches: Vec<(ComponentId, Watch)>,
    backlogs: Vec<Arc<AtomicUsize>>,
}

impl Reader {
    /// Events and removals that were unread when the last tick ended.
    pub(crate) fn backlog(&self) -> usize {
        self.backlogs.iter().map(|backlog| backlog.load(Relaxed)).sum()
    }
}

pub(super) struct Readers {
    next: ReaderId,
    /// Those for which the world keeps anything.
    subscribed: Vec<(ReaderId, Weak<str>)>,
}

impl Default for Readers {
    fn default() -> Self {
        Self { next: ReaderId::FIRST_SYSTEM, subscribed: Vec::new() }
    }
}

impl World {
    pub(crate) fn new_reader(&mut self, name: &str) -> Reader {
        let id = self.readers.next;
        self.readers.next.0 += 1;
        Reader { id, name: name.into(), watcher: Watcher::new(id), watches: Vec::new(), backlogs: Vec::new() }
    }

    pub(crate) fn reader_name(&self, id: ReaderId) -> Option<Arc<str>> {
        self.readers.subscribed.iter().find(|(reader, _)| *reader == id)?.1.upgrade()
    }

    fn remember(&mut self, reader: &Reader) {
        if reader.watches.is_empty() && reader.backlogs.is_empty() {
            self.readers.subscribed.push((reader.id, Arc::downgrade(&reader.name)));
        }
    }

    pub(crate) fn subscribe(&mut self, reader: &mut Reader, log: LogId) {
        if let Some(backlog) = self.logs.get_mut(log).subscribe(reader.id) {
            self.remember(reader);
            reader.backlogs.push(backlog);
        }
    }

    /// Starts tracking a component. The reader has seen none of its rows, except that rows from a
    /// save do not count as added.
    pub(crate) fn watch(&mut self, reader: &mut Reader, component: ComponentId, watch: Watch) {
        if reader.watches.contains(&(component, watch)) {
            return;
        }
        self.remember(reader);
        reader.watches.push((component, watch));
        let info = &mut self.components[component];
        info.watchers.push((reader.watcher.clone(), watch));
        for archetype in &info.archetypes {
            self.archetypes[archetype.index()].edit_readers(component, |column, len, capacity| {
                let dirty = match column.dirty(watch, ReaderId::SINCE_LOAD) {
                    Some(since_load) => since_load.copy_for(&reader.watcher),
                    None => {
                        let mut all = DirtyRows::new(&reader.watcher, *archetype, capacity);
                        all.set_range(0..len);
                        all
                    }
                };
                column.readers_mut(watch).push(dirty);
            });
        }
    }

    /// Declares that every row so far came from a save. Call it once, before any system runs.
    #[cfg(feature = "serde")]
    pub(crate) fn mark_loaded(&mut self) {
        let since_load = Watcher::new(ReaderId::SINCE_LOAD);
        for (info, id) in self.components.infos.iter_mut().zip(0..) {
            info.watchers.push((since_load.clone(), Watch::Added));
            for archetype in &info.archetypes {
                self.archetypes[archetype.index()].edit_readers(ComponentId(id), |column, _, capacity| {
                    column.added.push(DirtyRows::new(&since_load, *archetype, capacity));
                });
            }
        }
    }

    /// Starts logging the entities that lose a component.
    pub(crate) fn log_removals(&mut self, component: ComponentId, log: LogId) {
        let info = &mut self.components[component];
        info.removals = Some(log);
        for archetype in &info.archetypes {
            self.archetypes[archetype.index()].edit_readers(component, |column, _, _| column.removals = Some(log));
        }
    }

    /// Counts every change so far as seen by the reader.
    #[inline]
    pub(crate) fn clear_changes(&mut self, reader: &Reader) {
        if !reader.watches.is_empty() {
            self.clear_marked(reader);
        }
    }

    fn clear_marked(&mut self, reader: &Reader) {
        for archetype in reader.watcher.marked().drain(..) {
            for &(component, watch) in &reader.watches {
                if let Some(column) = self.archetypes[archetype.index()].column_mut(component) {
                    let own = column.readers_mut(watch).iter_mut().filter(|dirty| dirty.reader() == reader.id);
                    own.for_each(DirtyRows::catch_up);
                }
            }
        }
    }

    #[inline]
    pub(crate) fn release_dropped_readers(&mut self) {
        while let Some(at) = self.readers.subscribed.iter().position(|(_, name)| name.strong_count() == 0) {
            let (reader, _) = self.readers.subscribed.swap_remove(at);
            self.release_reader(reader);
        }
    }

    #[cold]
    fn release_reader(&mut self, reader: ReaderId) {
        self.logs.unsubscribe(reader);
        for (info, id) in self.components.infos.iter_mut().zip(0..) {
            if info.watchers.extract_if(.., |(watcher, _)| watcher.id == reader).count() == 0 {
                continue;
            }
            for archetype in &info.archetypes {
                self.archetypes[archetype.index()].edit_readers(ComponentId(id), |column, _, _| {
                    column.changed.retain(|dirty| dirty.reader() != reader);
                    column.added.retain(|dirty| dirty.reader() != reader);
                });
            }
        }
    }
}
