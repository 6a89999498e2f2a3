//! How far readers have come, across a restore: those of the snapshot's schedule go back, and the others keep what
//! they have seen.

use super::World;
use super::image::Refusals;
use super::readers::Reader;
use crate::storage::copies::{Copies, Shelf};
use crate::storage::cursor::Progress;
use crate::storage::dirty::Watch;
use crate::storage::entity::Entity;
use crate::storage::image::Position;
use crate::storage::tables::WatchSeat;
use crate::storage::tracker::Marks;
use std::sync::Arc;

/// One reader in a snapshot. Its lists are in the order of that one's seats.
#[derive(Default)]
pub(crate) struct ReaderImage {
    layers: Vec<Option<usize>>,
    /// The slots in each seat's own layer.
    own_marks: Vec<Vec<u32>>,
    logs: Vec<Progress>,
    resources: Vec<u64>,
    runs: u64,
    pub(crate) locals: Shelf,
}

/// For some seats, whether the reader has seen the component of the entity in each slot.
pub(crate) struct SeenRows(Vec<(WatchSeat, Vec<bool>)>);

impl World {
    /// Makes places for a reader's `Local`s, and notes those that have none.
    pub(crate) fn prepare_reader_image(&self, reader: &Reader, image: &mut ReaderImage, refusals: &mut Refusals) {
        for (at, local) in reader.locals.iter().enumerate() {
            let has_place = image.locals.prepare(at, || Copies::new(local.ty, &self.consents)).is_some();
            if !has_place && !self.consents.leaves_out(local.ty) {
                refusals.not_cloneable.push(("`Local` of", local.ty.name()));
            }
        }
    }

    pub(crate) fn capture_reader(&self, reader: &Reader, image: &mut ReaderImage) {
        image.layers.clear();
        image.layers.extend(reader.watches().iter().map(|&seat| self.tables.layer_of(seat)));
        image.own_marks.resize_with(reader.watches().len(), Vec::new);
        for (&seat, slots) in reader.watches().iter().zip(&mut image.own_marks) {
            slots.clear();
            if self.tables.has_own_layer(seat) {
                self.list_unseen(seat, Marks::Own, slots);
            }
        }
        image.logs.clear();
        image.logs.extend(reader.logs().iter().map(|&seat| self.logs.progress(seat).clone()));
        image.resources.clear();
        image.resources.extend(reader.seats.resources.iter().map(|&seat| self.resources.versions(seat).seen));
        image.runs = reader.runs();
        for (at, local) in reader.locals.iter().enumerate().filter(|(_, it)| !self.consents.leaves_out(it.ty)) {
            image.locals.get(at).into_iter().for_each(|copies| local.capture(copies));
        }
    }

    /// Puts a reader back, but for its marks, and lists its place among those. The old values of its `Local`s are left
    /// among the staged ones.
    pub(crate) fn resume_reader(
        &mut self,
        reader: &Reader,
        image: &ReaderImage,
        staged: &mut Shelf,
        positions: &mut Vec<Position>,
    ) {
        positions.extend(reader.watches().iter().copied().zip(image.layers.iter().copied()));
        for (&seat, progress) in reader.logs().iter().zip(&image.logs) {
            if !self.logs.get(seat.log).is_left_out(&self.consents) {
                self.logs.set_progress(seat, progress);
            }
        }
        for (&seat, &seen) in reader.seats.resources.iter().zip(&image.resources) {
            if !self.consents.leaves_out(self.resources.cell(seat.id).ty) {
                self.resources.set_seen(seat, seen);
            }
        }
        reader.set_runs(image.runs);
        for (at, local) in reader.locals.iter().enumerate().filter(|(_, it)| !self.consents.leaves_out(it.ty)) {
            staged.get(at).into_iter().for_each(|copies| local.swap(copies));
        }
    }

    /// Follows the restore of the shared marks.
    pub(crate) fn resume_own_marks(&mut self, reader: &Reader, image: &ReaderImage) {
        for (&seat, slots) in reader.watches().iter().zip(&image.own_marks) {
            if !self.consents.leaves_out(self.tables.components[seat.component].ty) {
                self.add_unseen(seat, slots);
            }
        }
    }

    /// Before a restore: the rows that some readers have seen, of the entities that will still be the same after it.
    pub(super) fn note_seen_rows(
        &self,
        readers: &[Arc<Reader>],
        watches: &[Watch],
        survives: &dyn Fn(Entity) -> bool,
    ) -> SeenRows {
        let is_restored = |seat: &WatchSeat| !self.consents.leaves_out(self.tables.components[seat.component].ty);
        self.note_seen_where(readers, &|seat| is_restored(seat) && watches.contains(&seat.watch), survives)
    }

    /// Before transient components are taken out of the tables: the rows of those that any reader has seen.
    pub(super) fn note_seen_transients(&mut self) -> SeenRows {
        let mut readers = Vec::new();
        self.list_readers(None, &mut readers);
        let is_detached = |seat: &WatchSeat| {
            self.consents.leaves_out(self.tables.components[seat.component].ty)
                && !self.tables.components.archetypes(seat.component).is_empty()
        };
        self.note_seen_where(&readers, &is_detached, &|_| true)
    }

    fn note_seen_where(
        &self,
        readers: &[Arc<Reader>],
        is_wanted: &dyn Fn(&WatchSeat) -> bool,
        survives: &dyn Fn(Entity) -> bool,
    ) -> SeenRows {
        let seats = readers.iter().flat_map(|reader| reader.watches());
        let seats = seats.filter(|seat| is_wanted(seat) && self.tables.layer_of(**seat).is_some());
        let seen_by = |&seat: &WatchSeat| {
            let (mut seen, mut unseen) = (vec![false; self.entities.slots.len()], Vec::new());
            self.tables.holders(seat.component).for_each(|slot| seen[slot as usize] = survives(self.entities.at(slot)));
            self.list_unseen(seat, Marks::All, &mut unseen);
            unseen.into_iter().for_each(|slot| seen[slot as usize] = false);
            (seat, seen)
        };
        SeenRows(seats.map(seen_by).collect())
    }

    /// Leaves the readers that were noted all rows to see but those that they had seen then.
    pub(super) fn mark_unseen_rows(&mut self, SeenRows(all): SeenRows) {
        for (seat, seen) in all {
            let is_unseen = |&slot: &u32| seen.get(slot as usize) != Some(&true);
            self.set_unseen(seat, &self.tables.holders(seat.component).filter(is_unseen).collect::<Vec<_>>());
        }
    }
}
