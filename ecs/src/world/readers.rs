//! What the world keeps on behalf of each system: its unseen changes and its places in logs.

use super::World;
use super::loaded::Loaded;
use crate::storage::cloning::Copies;
use crate::storage::dirty::{DirtyRows, Watch, low_bits, set_bits};
use crate::storage::entity::{Entities, Entity};
use crate::storage::ids::{ArchetypeId, ComponentId, LogId};
use crate::storage::log::{LogSeat, Topic};
use crate::storage::tables::WatchSeat;
use crate::storage::tracker::{Layer, OPEN};
use crate::type_info::ShortName;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError};

#[derive(Default)]
struct Seats {
    watches: Vec<WatchSeat>,
    logs: Vec<LogSeat>,
}

/// The seats of readers that were dropped, which they cannot free without the world.
#[derive(Default)]
pub(super) struct Departures {
    any: AtomicBool,
    seats: Mutex<Vec<Seats>>,
}

/// A system's claim on what one world keeps for it. Once it is dropped, the next tick frees that.
pub struct Reader {
    name: Arc<str>,
    seats: Seats,
    backlogs: Vec<Arc<AtomicUsize>>,
    departures: Arc<Departures>,
}

impl Reader {
    /// Events and removals that were unread when the last tick ended.
    pub(crate) fn backlog(&self) -> usize {
        self.backlogs.iter().map(|backlog| backlog.load(Relaxed)).sum()
    }

    pub(super) fn logs(&self) -> &[LogSeat] {
        &self.seats.logs
    }

    pub(crate) fn watches(&self) -> &[WatchSeat] {
        &self.seats.watches
    }
}

impl Drop for Reader {
    fn drop(&mut self) {
        if !self.seats.watches.is_empty() || !self.seats.logs.is_empty() {
            let mut departed = self.departures.seats.lock().unwrap_or_else(PoisonError::into_inner);
            departed.push(std::mem::take(&mut self.seats));
            self.departures.any.store(true, Relaxed);
        }
    }
}

/// The rows of one column that a reader has yet to see.
#[derive(Clone, Copy)]
pub enum Unseen<'w> {
    All,
    /// All but those that a save brought.
    Unsaved(SavedRows<'w>),
    Marked(MarkedRows<'w>),
}

#[derive(Clone, Copy)]
pub struct SavedRows<'w> {
    loaded: &'w Loaded,
    entities: &'w Entities,
    slots: &'w [u32],
    component: ComponentId,
}

#[derive(Clone, Copy, Default)]
pub struct MarkedRows<'w> {
    open: Option<&'w DirtyRows>,
    sealed: &'w [Layer],
    marks: &'w [DirtyRows],
}

impl Unseen<'_> {
    /// Bits from each of the layers together, or all bits.
    #[inline]
    pub(crate) fn union(self, bits: impl Fn(&DirtyRows) -> u64) -> u64 {
        let Self::Marked(MarkedRows { open, sealed, marks }) = self else { return u64::MAX };
        sealed.iter().fold(open.map_or(0, &bits), |union, layer| union | bits(&marks[layer.place]))
    }

    /// Those of the rows `among` that are unseen, in the 64 from `word * 64`.
    #[inline]
    pub(crate) fn word(self, word: usize, among: u64) -> u64 {
        match self {
            Self::Unsaved(saved) => saved.others(word, among),
            _ => self.union(|marks| marks.word(word)) & among,
        }
    }
}

impl SavedRows<'_> {
    #[cold]
    fn others(self, word: usize, among: u64) -> u64 {
        let is_saved = |&at: &usize| self.loaded.brought(self.entities, self.slots[word * 64 + at], self.component);
        set_bits(among).filter(is_saved).fold(among, |others, at| others ^ 1 << at)
    }
}

impl World {
    pub(crate) fn new_reader(&self, name: &str) -> Reader {
        Reader { name: name.into(), seats: Seats::default(), backlogs: Vec::new(), departures: self.departures.clone() }
    }

    pub(crate) fn subscribe(&mut self, reader: &mut Reader, log: LogId) -> LogSeat {
        reader.seats.logs.iter().find(|seat| seat.log == log).copied().unwrap_or_else(|| {
            let backlog = reader.backlogs.push_mut(Arc::default());
            *reader.seats.logs.push_mut(self.logs.subscribe(log, reader.name.clone(), backlog.clone()))
        })
    }

    /// Counts the items before a position as read.
    #[inline]
    pub(crate) fn advance_reader(&mut self, seat: LogSeat, position: u64) {
        self.logs.advance(seat, position);
    }

    /// Starts tracking a component for a reader, which has seen none of its rows.
    pub(crate) fn watch(&mut self, reader: &mut Reader, component: ComponentId, watch: Watch) {
        if !reader.watches().iter().any(|seat| (seat.component, seat.watch) == (component, watch)) {
            reader.seats.watches.push(self.tables.watch(component, watch));
        }
    }

    /// The log of the entities that lose a component, which it starts.
    pub(crate) fn component_removals(&mut self, component: ComponentId) -> LogId {
        let info = &self.tables.components[component];
        let log =
            self.logs.register::<Entity>(Topic::RemovedComponents, info.facts(), |_| Some(Copies::new(Entity::clone)));
        self.tables.log_removals(component, Some(log));
        log
    }

    #[inline]
    pub(crate) fn unseen(&self, WatchSeat { component, watch, seat }: WatchSeat, id: ArchetypeId) -> Unseen<'_> {
        let home = self.tables.home(id, component);
        let Some(column) = home.column(component) else { return Unseen::Marked(MarkedRows::default()) };
        let marks = &column.marks[watch as usize][..];
        match (self.tables.components[component].trackers[watch as usize].unseen(seat), &self.loaded) {
            (Some((sealed, open)), _) => Unseen::Marked(MarkedRows { open: open.then(|| &marks[OPEN]), sealed, marks }),
            (None, Some(loaded)) if watch == Watch::Added => {
                let (entities, slots) = (&self.entities, home.indices());
                Unseen::Unsaved(SavedRows { loaded, entities, slots, component })
            }
            (None, _) => Unseen::All,
        }
    }

    /// Appends the archetypes in which a reader may have a row to see. False if that can be any.
    pub(crate) fn list_marked(&self, reader: &Reader, into: &mut Vec<ArchetypeId>) -> bool {
        let tracker = |seat: &WatchSeat| &self.tables.components[seat.component].trackers[seat.watch as usize];
        reader.watches().iter().all(|seat| tracker(seat).list_marked(seat.seat, into))
    }

    /// What the world keeps for a reader that a save would not, in words.
    pub(crate) fn unsaved(&self, reader: &Reader) -> Vec<String> {
        let unread = reader.logs().iter().map(|&seat| (self.logs.unread(seat).count(), self.logs.get(seat.log)));
        let unread = unread
            .filter(|&(count, _)| count > 0)
            .map(|(count, log)| format!("{count} unread of `{}`", log.describe()));
        let marks = reader.watches().iter().filter_map(|&seat| {
            let has_unseen = |&id: &ArchetypeId| {
                let (unseen, len) = (self.unseen(seat, id), self.tables.home(id, seat.component).len());
                (0..len.div_ceil(64)).any(|word| unseen.word(word, low_bits(len - word * 64)) != 0)
            };
            let (name, archetypes) = (
                ShortName(self.tables.components[seat.component].name),
                self.tables.components.archetypes(seat.component),
            );
            match seat.watch {
                Watch::Added => archetypes
                    .iter()
                    .chain([&ArchetypeId::EMPTY])
                    .any(has_unseen)
                    .then(|| format!("unseen `Added<{name}>`")),
                Watch::Changed => self
                    .tables
                    .layer_of(seat)
                    .filter(|_| self.tables.is_held(seat.component))
                    .map(|_| format!("what it has seen of `Changed<{name}>`")),
            }
        });
        unread.chain(marks).collect()
    }

    /// Keeps later changes out of the reader's sight, until it catches up.
    #[inline]
    pub(crate) fn set_bookmarks(&mut self, reader: &Reader) {
        reader.watches().iter().for_each(|&seat| self.tables.set_bookmark(seat));
    }

    /// Counts the changes as seen by the reader: up to its bookmarks, or else all so far.
    #[inline]
    pub(crate) fn catch_up(&mut self, reader: &Reader, to_bookmarks: bool) {
        reader.watches().iter().for_each(|&seat| self.tables.catch_up(seat, to_bookmarks));
    }

    #[inline]
    pub(crate) fn release_dropped_readers(&mut self) {
        if self.departures.any.load(Relaxed) {
            self.release_seats();
        }
    }

    #[cold]
    pub(super) fn release_seats(&mut self) {
        self.departures.any.store(false, Relaxed);
        let departed = std::mem::take(&mut *self.departures.seats.lock().unwrap_or_else(PoisonError::into_inner));
        for Seats { watches, logs } in departed {
            watches.into_iter().for_each(|seat| self.tables.unwatch(seat));
            logs.into_iter().for_each(|seat| self.logs.unsubscribe(seat));
        }
        for component in self.tables.components.ids() {
            let log = self.tables.components[component].removals.filter(|&log| self.logs.is_wanted(log));
            self.tables.log_removals(component, log);
        }
    }
}
