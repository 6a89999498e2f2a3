//! What the world keeps on behalf of each system: its unseen changes, its places in logs, its `Local`s and its runs.

use super::World;
use super::gate::Gate;
use super::loaded::Loaded;
use super::locals::LocalCell;
use crate::storage::CHUNK_ROWS;
use crate::storage::copies::Copies;
use crate::storage::dirty::{CHUNK_WORDS, DirtyRows, Watch, low_bits, set_bits};
use crate::storage::entity::{Entities, Entity};
use crate::storage::ids::{ArchetypeId, ComponentId, LogId};
use crate::storage::log::{LogSeat, LogType, Topic};
use crate::storage::resources::{News, ResourceId, ResourceSeat};
use crate::storage::tables::WatchSeat;
use crate::storage::tracker::{Layer, Marks, OPEN, UnseenLayers};
use crate::types::clones::Clones;
use crate::types::descriptor::Descriptor;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError};

/// A reader's claims on the world's marks, logs and resources.
#[derive(Default)]
pub(super) struct Seats {
    pub(super) watches: Vec<WatchSeat>,
    pub(super) logs: Vec<LogSeat>,
    pub(super) resources: Vec<ResourceSeat>,
}

/// What dropped readers have left, since they cannot reach the world.
#[derive(Default)]
pub(super) struct Departures {
    any: AtomicBool,
    left: Mutex<Vec<Departure>>,
}

/// The seats of a dropped reader, with its identity and its number of runs if it drew random numbers.
type Departure = (Seats, Option<(u64, u64)>);

/// A system's share of one world, which a save or a snapshot can reach. Once it is dropped, the next tick frees that.
pub struct Reader {
    /// `None` for a system that is known only from a save.
    name: Option<Arc<str>>,
    pub(super) seats: Seats,
    pub(crate) locals: Vec<Arc<LocalCell>>,
    /// Set if it draws random numbers. Only then are its runs counted.
    pub(super) identity: Option<u64>,
    pub(super) runs: AtomicU64,
    /// Set while it runs, or lets a system run, that holds the world and so may save it. That save counts this run as done.
    pub(super) is_saving_run: AtomicBool,
    pub(super) gate: Option<Mutex<Gate>>,
    backlogs: Vec<Arc<AtomicUsize>>,
    departures: Arc<Departures>,
}

impl Reader {
    /// Events and removals that were unread when the last tick ended.
    pub(crate) fn backlog(&self) -> usize {
        self.backlogs.iter().map(|backlog| backlog.load(Relaxed)).sum()
    }

    #[cfg(feature = "serde")]
    pub(super) fn name(&self) -> Option<&str> {
        self.name.as_deref()
    }

    pub(crate) fn logs(&self) -> &[LogSeat] {
        &self.seats.logs
    }

    pub(crate) fn watches(&self) -> &[WatchSeat] {
        &self.seats.watches
    }

    pub(crate) fn runs(&self) -> u64 {
        self.runs.load(Relaxed)
    }

    pub(crate) fn set_runs(&self, runs: u64) {
        self.runs.store(runs, Relaxed);
    }

    /// Whether [`begin_run`](Self::begin_run) has anything to do for a system that does not hold the world.
    pub(crate) fn tracks_runs(&self) -> bool {
        self.identity.is_some() || !self.locals.is_empty()
    }

    /// Lends the `Local`s to a run, until [`end_run`](Self::end_run).
    pub(crate) fn begin_run(&self, world: &World, holds_world: bool) {
        self.locals.iter().for_each(|local| local.lend(holds_world.then_some(&world.consents)));
        self.set_runs(self.runs().wrapping_add(self.identity.is_some().into()));
        self.set_saving_run(holds_world);
    }

    pub(crate) fn end_run(&self) {
        self.locals.iter().for_each(|local| local.take_back());
        self.set_saving_run(false);
    }

    pub(crate) fn set_saving_run(&self, is_saving_run: bool) {
        self.is_saving_run.store(is_saving_run, Relaxed);
    }
}

impl Drop for Reader {
    fn drop(&mut self) {
        let runs = self.identity.map(|identity| (identity, self.runs()));
        let mut left = self.departures.left.lock().unwrap_or_else(PoisonError::into_inner);
        left.push((std::mem::take(&mut self.seats), runs));
        self.departures.any.store(true, Relaxed);
    }
}

/// The rows of one column that a reader has yet to see.
#[derive(Clone, Copy)]
pub enum Unseen<'w> {
    All,
    /// All but those that a save brought.
    NotLoaded(LoadedRows<'w>),
    Marked(MarkedRows<'w>),
}

#[derive(Clone, Copy)]
pub struct LoadedRows<'w> {
    loaded: &'w Loaded,
    entities: &'w Entities,
    slots: &'w [u32],
    component: ComponentId,
}

#[derive(Clone, Copy, Default)]
pub struct MarkedRows<'w> {
    open: Option<&'w DirtyRows>,
    own: Option<&'w DirtyRows>,
    sealed: &'w [Layer],
    marks: &'w [DirtyRows],
}

impl Unseen<'_> {
    /// Bits from each of the layers together, or all bits.
    #[inline]
    pub(crate) fn union(self, bits: impl Fn(&DirtyRows) -> u64) -> u64 {
        let Self::Marked(MarkedRows { open, own, sealed, marks }) = self else { return u64::MAX };
        let unsealed = open.map_or(0, &bits) | own.map_or(0, &bits);
        sealed.iter().fold(unsealed, |union, layer| union | bits(&marks[layer.place]))
    }

    /// Those of the rows `among` that are unseen, in the 64 from `word * 64`.
    #[inline]
    pub(crate) fn word(self, word: usize, among: u64) -> u64 {
        match self {
            Self::NotLoaded(loaded) => loaded.others(word, among),
            _ => self.union(|marks| marks.word(word)) & among,
        }
    }

    /// Appends the unseen rows of a column that has `len`, at a cost that grows with their number.
    pub(super) fn list_rows(self, len: usize, into: &mut Vec<u32>) {
        let (words, chunks) = (len.div_ceil(64), len.div_ceil(CHUNK_ROWS));
        for group in 0..chunks.div_ceil(64) {
            let marked = self.union(|marks| marks.chunks_hint(group)) & low_bits(chunks - group * 64);
            for chunk in set_bits(marked).map(|at| group * 64 + at) {
                let first = chunk * CHUNK_WORDS;
                let marked = self.union(|marks| marks.words_hint(chunk).into());
                for word in set_bits(marked & low_bits(CHUNK_WORDS.min(words - first))).map(|at| first + at) {
                    let rows = set_bits(self.word(word, low_bits(len - word * 64)));
                    into.extend(rows.map(|at| (word * 64 + at) as u32));
                }
            }
        }
    }
}

impl LoadedRows<'_> {
    #[cold]
    fn others(self, word: usize, among: u64) -> u64 {
        let is_loaded = |&at: &usize| self.loaded.brought(self.entities, self.slots[word * 64 + at], self.component);
        set_bits(among).filter(is_loaded).fold(among, |others, at| others ^ 1 << at)
    }
}

impl World {
    pub(crate) fn new_reader(&self, name: Option<&str>) -> Reader {
        let (seats, locals, identity, runs, is_saving_run, gate, backlogs) = Default::default();
        let (name, departures) = (name.map(Arc::from), self.departures.clone());
        Reader { name, seats, locals, identity, runs, is_saving_run, gate, backlogs, departures }
    }

    pub(crate) fn subscribe(&mut self, reader: &mut Reader, id: LogId) -> LogSeat {
        if reader.name.is_some() {
            self.logs.decode(id);
        }
        reader.seats.logs.iter().find(|seat| seat.log == id).copied().unwrap_or_else(|| {
            let backlog = reader.backlogs.push_mut(Arc::default());
            *reader.seats.logs.push_mut(self.logs.subscribe(id, reader.name.clone(), backlog.clone()))
        })
    }

    /// Gives a reader all that it has not read, as the batch of a run.
    #[inline]
    pub(crate) fn begin_batch(&mut self, seat: LogSeat) {
        self.logs.begin_batch(seat);
    }

    /// Counts items as read: those of the last batch, or else all so far.
    #[inline]
    pub(crate) fn catch_up_log(&mut self, seat: LogSeat, only_batch: bool) {
        self.logs.catch_up(seat, only_batch);
    }

    pub(crate) fn follow_resource(&mut self, reader: &mut Reader, id: ResourceId) -> ResourceSeat {
        let known = reader.seats.resources.iter().find(|seat| seat.id == id).copied();
        known.unwrap_or_else(|| *reader.seats.resources.push_mut(self.resources.subscribe(id)))
    }

    #[inline]
    pub(crate) fn give_news(&mut self, seat: ResourceSeat) -> News {
        self.resources.give_news(seat)
    }

    /// Counts changes as seen: those that the last run was given, or else all so far.
    #[inline]
    pub(crate) fn catch_up_resource(&mut self, seat: ResourceSeat, only_given: bool) {
        self.resources.catch_up(seat, only_given);
    }

    /// Starts counting a reader's runs, from where the last system of this identity stopped.
    pub(crate) fn count_runs(&mut self, reader: &mut Reader, identity: u64) {
        if reader.identity.is_none() {
            let past = self.past_runs.iter().find(|(known, _)| *known == identity);
            reader.identity = Some(identity);
            reader.set_runs(past.map_or(0, |&(_, runs)| runs));
        }
    }

    /// Starts tracking a component for a reader, which has seen none of its rows.
    pub(crate) fn watch(&mut self, reader: &mut Reader, component: ComponentId, watch: Watch) {
        if !reader.watches().iter().any(|seat| (seat.component, seat.watch) == (component, watch)) {
            reader.seats.watches.push(self.tables.watch(component, watch));
        }
    }

    /// The log of the entities that lose a component, which it starts.
    pub(crate) fn component_removals(&mut self, component: ComponentId) -> LogId {
        let (topic, ty) = (Topic::RemovedComponents, self.tables.components[component].ty);
        let log = self.logs.find(topic, ty.id()).unwrap_or_else(|| {
            self.logs.add::<Entity>(LogType {
                topic,
                ty,
                new_copies: |consents| Copies::new(const { &Descriptor::of::<Entity>(Clones::COPY, false) }, consents),
                codec: None,
            })
        });
        self.tables.log_removals(component, Some(log));
        log
    }

    /// What a reader has to see in the run that has begun.
    #[inline]
    pub(crate) fn unseen(&self, seat: WatchSeat, id: ArchetypeId) -> Unseen<'_> {
        self.unseen_among(seat, id, Marks::ForRun)
    }

    #[inline]
    fn unseen_among(
        &self,
        WatchSeat { component, watch, seat }: WatchSeat,
        id: ArchetypeId,
        which: Marks,
    ) -> Unseen<'_> {
        let (home, info) = (self.tables.home(id, component), &self.tables.components[component]);
        let Some(column) = home.column(component) else { return Unseen::Marked(MarkedRows::default()) };
        let marks = &column.marks[watch as usize][..];
        if let Some(UnseenLayers { sealed, open, own }) = info.trackers[watch as usize].unseen(seat, which) {
            let (open, own) = (open.then(|| &marks[OPEN]), own.map(|place| &marks[place]));
            return Unseen::Marked(MarkedRows { open, own, sealed, marks });
        }
        match &self.loaded {
            Some(loaded) if watch == Watch::Added && self.is_known_from_save(component) => {
                Unseen::NotLoaded(LoadedRows { loaded, entities: &self.entities, slots: home.indices(), component })
            }
            _ => Unseen::All,
        }
    }

    /// Appends the slots of the entities whose component a reader has yet to see.
    pub(super) fn list_unseen(&self, seat: WatchSeat, which: Marks, into: &mut Vec<u32>) {
        for &id in self.tables.homes(seat.component) {
            let (unseen, slots) = (self.unseen_among(seat, id, which), self.tables.home(id, seat.component).indices());
            for (word, slots) in slots.chunks(64).enumerate() {
                into.extend(set_bits(unseen.word(word, low_bits(slots.len()))).map(|at| slots[at]));
            }
        }
    }

    /// Leaves a reader just the components of the entities in these slots to see.
    pub(super) fn set_unseen(&mut self, seat: WatchSeat, slots: &[u32]) {
        self.tables.catch_up(seat, false);
        self.add_unseen(seat, slots);
    }

    pub(super) fn add_unseen(&mut self, seat: WatchSeat, slots: &[u32]) {
        for &slot in slots {
            if let Some(at) = self.entities.slots.get(slot as usize).map(|slot| slot.location) {
                self.tables.mark_for(seat, slot, at);
            }
        }
    }

    /// Appends the archetypes in which a reader may have a row to see. False if that can be any.
    pub(crate) fn list_marked(&self, reader: &Reader, into: &mut Vec<ArchetypeId>) -> bool {
        let tracker = |seat: &WatchSeat| &self.tables.components[seat.component].trackers[seat.watch as usize];
        reader.watches().iter().all(|seat| tracker(seat).list_marked(seat.seat, into))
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

    /// How often each system that draws random numbers, and has been dropped, had run.
    #[cfg(feature = "serde")]
    pub(super) fn all_past_runs(&self) -> Vec<(u64, u64)> {
        let (mut all, left) = (self.past_runs.clone(), self.departures.left.lock());
        left.unwrap_or_else(PoisonError::into_inner).iter().for_each(|(_, runs)| note_runs(&mut all, *runs));
        all
    }

    #[cold]
    pub(super) fn release_seats(&mut self) {
        self.departures.any.store(false, Relaxed);
        let departed = std::mem::take(&mut *self.departures.left.lock().unwrap_or_else(PoisonError::into_inner));
        for (Seats { watches, logs, resources }, runs) in departed {
            watches.into_iter().for_each(|seat| self.tables.unwatch(seat));
            logs.into_iter().for_each(|seat| self.logs.unsubscribe(seat));
            resources.into_iter().for_each(|seat| self.resources.unsubscribe(seat));
            note_runs(&mut self.past_runs, runs);
        }
        self.rosters.retain(|roster| roster.strong_count() > 0);
        for component in self.tables.components.ids() {
            let is_wanted = |&log: &LogId| self.logs.is_wanted(log) || self.indexes.has(component);
            let log = self.tables.components[component].removals.filter(is_wanted);
            self.tables.log_removals(component, log);
        }
    }
}

/// Keeps the list sorted by identity.
fn note_runs(all: &mut Vec<(u64, u64)>, runs: Option<(u64, u64)>) {
    let Some(runs @ (identity, _)) = runs else { return };
    match all.binary_search_by_key(&identity, |&(identity, _)| identity) {
        Ok(at) => all[at] = runs,
        Err(at) => all.insert(at, runs),
    }
}
