//! A copy of the tables, the sparse sets and their change marks, and the way back from it.
//!
//! A clone may panic, so a restore first [stages](TablesImage::stage) all that it will move in. What is `Copy` goes
//! straight from the image.

use super::archetype::Archetype;
use super::column::Column;
use super::consents::Consents;
use super::dirty::Watch;
use super::ids::{ArchetypeId, ComponentId};
use super::stash::Stash;
use super::tables::{Tables, WatchSeat};
use crate::types::clones::ErasedClones;
use crate::unwind::HeldPanic;

/// The rows of an archetype or a set.
#[derive(Default)]
struct RowsImage {
    slots: Vec<u32>,
    stashes: Vec<Stash>,
}

impl RowsImage {
    fn has_columns<'a>(&self, columns: impl Iterator<Item = &'a Column>) -> bool {
        self.stashes.iter().map(|stash| stash.column().component).eq(columns.map(|column| column.component))
    }

    /// Gets a stash for each column. This must be empty, and the columns must be of the world that it has served so far.
    fn fit<'a>(&mut self, columns: impl Iterator<Item = &'a Column> + Clone) {
        if !self.has_columns(columns.clone()) {
            self.stashes = columns.map(Stash::new).collect();
        }
    }

    fn capture(&mut self, archetype: &Archetype, clones: impl Fn(ComponentId) -> Option<ErasedClones>) {
        self.fit(archetype.columns.iter());
        self.slots.extend_from_slice(archetype.indices());
        archetype.copy_to(&mut self.stashes, clones);
    }

    fn stage(&mut self, image: &Self) {
        self.fit(image.stashes.iter().map(Stash::column));
        self.stashes.iter_mut().zip(&image.stashes).for_each(|(staged, stash)| staged.stage(stash));
    }

    fn stage_originals(&mut self, image: &mut Self, archetype: &mut Archetype) {
        self.fit(image.stashes.iter().map(Stash::column));
        archetype.stage_originals(&mut image.stashes, &mut self.stashes);
    }

    fn restore(&self, staged: &mut Self, archetype: &mut Archetype) {
        archetype.refill(&self.slots, &self.stashes, &mut staged.stashes);
    }
}

/// One word of one layer of marks.
#[derive(Clone, Copy)]
struct MarkedWord {
    layer: LayerKey,
    archetype: ArchetypeId,
    word: usize,
    bits: u64,
}

/// A tracker, and one of its layers from the oldest on.
type LayerKey = (ComponentId, Watch, usize);

/// A reader's seat, and the first layer that it has not seen. `None` if it has seen no row.
pub(crate) type Position = (WatchSeat, Option<usize>);

/// The rows and marks of a world's tables. One image serves one world, whose ids it keeps.
#[derive(Default)]
pub(crate) struct TablesImage {
    /// Those past `count` only keep their memory.
    archetypes: Vec<RowsImage>,
    count: usize,
    /// In the order of `Components::sparse`.
    sets: Vec<RowsImage>,
    /// Sorted by layer.
    marks: Vec<MarkedWord>,
}

impl TablesImage {
    pub(crate) fn clear(&mut self, panic: &mut HeldPanic) {
        for rows in self.archetypes.iter_mut().chain(&mut self.sets) {
            rows.slots.clear();
            rows.stashes.iter_mut().for_each(|stash| stash.clear(panic));
        }
        self.marks.clear();
    }

    pub(crate) fn bytes(&self) -> usize {
        let columns =
            |rows: &RowsImage| rows.stashes.iter().map(|it| size_of_val(it) + it.column().bytes()).sum::<usize>();
        let rows = |rows: &RowsImage| size_of_val(rows) + rows.slots.capacity() * size_of::<u32>() + columns(rows);
        self.archetypes.iter().chain(&self.sets).map(rows).sum::<usize>() + size_of_val(&self.marks[..])
    }

    fn resize(&mut self, archetypes: usize, sets: usize) {
        self.count = archetypes;
        self.archetypes.resize_with(archetypes.max(self.archetypes.len()), RowsImage::default);
        self.sets.resize_with(sets, RowsImage::default);
    }

    /// Copies the tables. This must be empty, and every component that has values must be known to clone, unless it
    /// is transient and sparse.
    pub(crate) fn capture(&mut self, tables: &Tables, consents: &Consents) {
        let clones = |component: ComponentId| consents.clones(tables.components[component].ty);
        self.resize(tables.ids().len(), tables.components.sparse().len());
        self.archetypes.iter_mut().zip(tables.ids()).for_each(|(rows, &id)| rows.capture(&tables[id], clones));
        for (rows, &component) in self.sets.iter_mut().zip(tables.components.sparse()) {
            if !consents.leaves_out(tables.components[component].ty) {
                rows.capture(tables.home(ArchetypeId::NONE, component), clones);
            }
        }
        for (component, watch) in tables.trackers(consents) {
            tables.components[component].trackers[watch as usize].for_each_layer(|nth, place, archetype| {
                let column = tables.home(archetype, component).column(component).expect("it was marked");
                column.marks[watch as usize][place].for_each_word(|word, bits| {
                    self.marks.push(MarkedWord { layer: (component, watch, nth), archetype, word, bits });
                });
            });
        }
    }

    /// Clones what a restore from an image will move into the tables. This must be empty.
    pub(crate) fn stage(&mut self, image: &Self) {
        self.resize(image.count, image.sets.len());
        self.archetypes.iter_mut().zip(&image.archetypes[..image.count]).for_each(|(staged, rows)| staged.stage(rows));
        self.sets.iter_mut().zip(&image.sets).for_each(|(staged, rows)| staged.stage(rows));
    }

    /// In place of [`stage`](Self::stage), for an image that was just captured and is restored once. The tables go on
    /// with its clones, and get their own values back.
    pub(crate) fn stage_originals(&mut self, image: &mut Self, tables: &mut Tables) {
        self.resize(image.count, image.sets.len());
        for at in 0..image.count {
            let id = tables.ids()[at];
            self.archetypes[at].stage_originals(&mut image.archetypes[at], &mut tables[id]);
        }
        for at in 0..image.sets.len() {
            let set = tables.set_mut(tables.components.sparse()[at]);
            self.sets[at].stage_originals(&mut image.sets[at], &mut set.rows);
        }
    }

    /// How many of the archetypes, from the first, are still those of the image.
    pub(crate) fn kept_archetypes(&self, tables: &Tables) -> usize {
        let both = self.archetypes[..self.count].iter().zip(tables.ids());
        both.take_while(|&(rows, &id)| rows.has_columns(tables[id].columns.iter())).count()
    }

    /// Puts the rows back. No reader has seen any, until [`restore_marks`](Self::restore_marks).
    pub(crate) fn restore(&self, staged: &mut Self, tables: &mut Tables, consents: &Consents, panic: &mut HeldPanic) {
        for component in tables.components.ids() {
            if !consents.leaves_out(tables.components[component].ty) {
                [Watch::Added, Watch::Changed].into_iter().for_each(|watch| tables.restart_readers(component, watch));
            }
        }
        for at in 0..tables.ids().len() {
            let id = tables.ids()[at];
            tables[id].clear(panic);
            tables.settle(id);
        }
        tables.truncate(self.kept_archetypes(tables));
        for (at, (rows, staged)) in self.archetypes[..self.count].iter().zip(&mut staged.archetypes).enumerate() {
            let components = || rows.stashes.iter().map(|stash| stash.column().component).collect();
            let id = tables.ids().get(at).copied().unwrap_or_else(|| tables.find_or_add(components()));
            assert!(tables.try_reserve(id, rows.slots.len()), "out of memory for a restore");
            rows.restore(staged, &mut tables[id]);
            tables.settle(id);
        }
        for at in 0..tables.components.sparse().len() {
            let component = tables.components.sparse()[at];
            if !consents.leaves_out(tables.components[component].ty) {
                let set = tables.set_mut(component);
                set.clear(panic);
                if let Some(rows) = self.sets.get(at).filter(|rows| !rows.slots.is_empty()) {
                    set.reserve(rows.slots.len());
                    rows.restore(&mut staged.sets[at], &mut set.rows);
                    set.index_rows();
                }
            }
        }
    }

    /// Marks the rows anew, layer by layer, and lets each of these readers join in its turn. Any other reader has
    /// seen no row.
    pub(crate) fn restore_marks(&self, tables: &mut Tables, consents: &Consents, readers: &mut Vec<Position>) {
        readers.retain(|(seat, _)| !consents.leaves_out(tables.components[seat.component].ty));
        let key = |&(seat, layer): &Position| layer.map(|layer| (seat.component, seat.watch, layer));
        readers.sort_unstable_by_key(key);
        let mut waiting = &readers[readers.partition_point(|(_, layer)| layer.is_none())..];
        for &MarkedWord { layer: layer @ (component, watch, _), archetype, word, bits } in &self.marks {
            while let [first, rest @ ..] = waiting
                && key(first) <= Some(layer)
            {
                tables.catch_up(first.0, false);
                waiting = rest;
            }
            let column = tables.home(archetype, component).column(component).expect("it was marked");
            let is_restored = !consents.leaves_out(tables.components[component].ty);
            column.marks[watch as usize]
                .first()
                .filter(|_| is_restored)
                .inspect(|open| open.set_word_shared(word, bits));
        }
        waiting.iter().for_each(|&(seat, _)| tables.catch_up(seat, false));
    }
}

impl Tables {
    /// Those that roll back, in order.
    fn trackers(&self, consents: &Consents) -> impl Iterator<Item = (ComponentId, Watch)> {
        let kept = self.components.ids().filter(|&id| !consents.leaves_out(self.components[id].ty));
        kept.flat_map(|component| [(component, Watch::Added), (component, Watch::Changed)])
    }
}
