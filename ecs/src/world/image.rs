//! A copy of all that a world holds, and the way back from it.

use super::World;
use super::births::Births;
use super::hooks::Stamps;
use super::loaded::Loaded;
use super::progress::SeenRows;
use super::replay::Arrived;
use super::required::Exemptions;
use super::roster::Roster;
use super::ticks::TicksImage;
use super::transients::KeptTransients;
use crate::storage::copies::{Copies, Shelf};
use crate::storage::dirty::Watch;
use crate::storage::entity::{Entities, Entity};
use crate::storage::image::{Position, TablesImage};
use crate::storage::log::LogImage;
use crate::storage::pairs::PairsImage;
use crate::storage::resources::Versions;
use crate::types::descriptor::Descriptor;
use crate::unwind::HeldPanic;
use std::any::TypeId;

/// The types that keep a snapshot from being taken.
#[derive(Default)]
pub(crate) struct Refusals {
    /// Each as what it is, such as `component`, and its name.
    pub(crate) not_cloneable: Vec<(&'static str, &'static str)>,
    pub(crate) transient_in_tables: Vec<&'static str>,
}

/// A copy of one world, and of no other later. Its lists are by the world's own numbers, and may be shorter than the world's.
#[derive(Default)]
pub(crate) struct Image {
    entities: Entities,
    pub(super) births: Births,
    pub(super) tables: TablesImage,
    pairs: Vec<PairsImage>,
    pub(super) payloads: Shelf,
    pub(super) stamps: Stamps,
    loaded: Option<Loaded>,
    logs: Vec<LogImage>,
    items: Shelf,
    pub(super) versions: Vec<Versions>,
    pub(super) resources: Shelf,
    ticks: TicksImage,
    past_runs: Vec<(u64, u64)>,
}

/// What the first half of a restore leaves to the second.
pub(crate) struct Restoring {
    seen_by_others: SeenRows,
    exemptions: Exemptions,
    revived: Arrived,
}

impl Image {
    fn has_same(&self, entities: &Entities, births: &Births, entity: Entity) -> bool {
        entities.locate(entity).and(self.entities.locate(entity)).is_some() && births.is_same_in(&self.births, entity)
    }

    /// Its memory, without what the values own on the heap.
    pub(crate) fn bytes(&self) -> usize {
        let entities = size_of_val(&self.entities.slots[..]) + size_of_val(&self.entities.free[..]);
        let pairs: usize = self.pairs.iter().map(PairsImage::bytes).sum();
        let shelves: usize = [&self.payloads, &self.items, &self.resources].into_iter().map(Shelf::bytes).sum();
        entities + self.births.bytes() + self.tables.bytes() + pairs + shelves
    }

    /// Drops the values, and keeps the memory.
    pub(crate) fn clear(&mut self, panic: &mut HeldPanic) {
        self.tables.clear(panic);
        [&mut self.payloads, &mut self.items, &mut self.resources].into_iter().for_each(|shelf| shelf.clear(panic));
    }

    /// Clones what a restore from another will move into the world. This one must be empty.
    pub(crate) fn stage(&mut self, image: &Self) {
        self.tables.stage(&image.tables);
        self.payloads.fill_from(&image.payloads);
        self.items.fill_from(&image.items);
        self.resources.fill_from(&image.resources);
    }
}

impl World {
    /// Lets snapshots clone a type in which neither a derive nor a macro could find `Clone`: a generic one, or one with a
    /// hand-written impl. It may be a component, a resource, an event, a relation or the state of a `Local`.
    pub fn cloneable<T: Clone + 'static>(&mut self) -> &mut Self {
        self.consents.add_cloneable::<T>();
        self
    }

    /// Leaves a type out of snapshots and restores, and of saves and hashes unless it has a name. It may be a sparse
    /// component, a resource, an event, a relation or the state of a `Local`.
    pub fn transient<T: 'static>(&mut self) -> &mut Self {
        self.consents.add_transient(TypeId::of::<T>());
        self
    }

    /// Lets a save write the value of a `Local`, or a log's `Vec` of items.
    #[cfg(feature = "serde")]
    pub(crate) fn add_codec(&mut self, id: TypeId, codec: crate::types::codec::Codec) {
        self.consents.codecs.insert(id, codec);
        self.logs.add_codec(id, codec);
    }

    /// Lets a save leave out a `Local` or an event that it has no codec for.
    pub(crate) fn save_if_possible(&mut self, id: TypeId) {
        if !self.consents.saved_if_possible.contains(&id) {
            self.consents.saved_if_possible.push(id);
        }
    }

    /// Makes places in an image for every type, and notes those that it holds, or that are `named`, and have none.
    pub(crate) fn prepare_image(&self, image: &mut Image, is_named: &dyn Fn(TypeId) -> bool, refusals: &mut Refusals) {
        let consents = &self.consents;
        let mut check = |what: &'static str, ty: &Descriptor, is_held: bool, can_clone: bool| {
            if !can_clone && !consents.leaves_out(ty) && (is_held || is_named(ty.id())) {
                refusals.not_cloneable.push((what, ty.name()));
            }
        };
        for id in self.tables.components.ids() {
            let (ty, is_held) = (self.tables.components[id].ty, self.tables.is_held(id));
            check("component", ty, is_held, consents.clones(ty).is_some());
            if is_held && consents.leaves_out(ty) && !self.tables.components.archetypes(id).is_empty() {
                refusals.transient_in_tables.push(ty.name());
            }
        }
        for (at, cell) in self.resources.cells.iter().enumerate() {
            let place = image.resources.prepare(at, || Copies::new(cell.ty, consents));
            check("resource", cell.ty, cell.is_present(), place.is_some());
        }
        for (at, pairs) in self.relations.stores.iter().enumerate() {
            let place = image.payloads.prepare(at, || Copies::new(pairs.ty(), consents));
            check("relation", pairs.ty(), !pairs.is_empty(), place.is_some());
        }
        for (at, log) in self.logs.all().iter().enumerate() {
            let place = image.items.prepare(at, || (log.kind.new_copies)(consents));
            check(log.what(), log.kind.ty, !log.has_no_decoded_items(), place.is_some());
        }
    }

    /// Copies the world. The image must be empty, and must have just been prepared without a refusal.
    pub(crate) fn capture(&mut self, image: &mut Image) {
        self.release_dropped_readers();
        self.capture_entities(image);
        self.capture_resources(image);
        image.logs.clear();
        for (at, log) in self.logs.all().iter().enumerate() {
            image.logs.push(log.capture(image.items.get(at).filter(|_| !log.is_left_out(&self.consents))));
        }
        image.ticks = self.ticks.capture();
        image.past_runs.clone_from(&self.past_runs);
    }

    /// Copies the entities, with their components and pairs.
    pub(super) fn capture_entities(&mut self, image: &mut Image) {
        image.entities.copy_from(&self.entities);
        self.births.capture(&mut image.births);
        image.tables.capture(&self.tables, &self.consents);
        image.pairs.resize_with(self.relations.stores.len(), PairsImage::default);
        for (at, (pairs, saved)) in self.relations.stores.iter().zip(&mut image.pairs).enumerate() {
            if !self.consents.leaves_out(pairs.ty()) {
                pairs.capture(saved, image.payloads.get(at));
            }
        }
        self.capture_stamps(&mut image.stamps);
        image.loaded.clone_from(&self.loaded);
    }

    pub(super) fn capture_resources(&mut self, image: &mut Image) {
        image.versions.clear();
        for (at, cell) in self.resources.cells.iter_mut().enumerate() {
            let copies = image.resources.get(at).filter(|_| !self.consents.leaves_out(cell.ty));
            image.versions.push(cell.capture(copies));
        }
    }

    /// Whether an entity is alive both now and in the image, and is the same one.
    pub(super) fn survives(&self, image: &Image, entity: Entity) -> bool {
        image.has_same(&self.entities, &self.births, entity)
    }

    /// Puts back the entities with their components and pairs. No reader has then seen a row of those.
    pub(super) fn restore_entities(&mut self, image: &Image, staged: &mut Image, panic: &mut HeldPanic) {
        /// The rows and the entities must not be left at odds, so running out of memory ends the process.
        struct NoUnwinding;
        impl Drop for NoUnwinding {
            fn drop(&mut self) {
                std::process::abort();
            }
        }
        let (guard, consents) = (NoUnwinding, &self.consents);
        let kept = image.tables.kept_archetypes(&self.tables);
        if kept < self.tables.ids().len() {
            self.bundles.forget_archetypes(kept);
        }
        image.tables.restore(&mut staged.tables, &mut self.tables, consents, panic);
        self.entities.copy_from(&image.entities);
        for (at, pairs) in self.relations.stores.iter_mut().enumerate().filter(|(_, it)| !consents.leaves_out(it.ty()))
        {
            pairs.restore(image.pairs.get(at).unwrap_or(&PairsImage::default()), staged.payloads.get(at), panic);
        }
        std::mem::forget(guard);
        self.births.restore(&image.births, &image.entities);
        self.loaded.clone_from(&image.loaded);
        self.indexes.mark_stale();
        self.pairs_version += 1;
    }

    /// Makes the world what it was, with the values that were staged from the image. The readers of the image's
    /// schedule are then resumed, and [`end_restore`](Self::end_restore) follows.
    pub(crate) fn restore(
        &mut self,
        image: &Image,
        staged: &mut Image,
        own: &Roster,
        mut kept: Option<&mut KeptTransients>,
        panic: &mut HeldPanic,
    ) -> Restoring {
        if let Some(kept) = &mut kept {
            self.keep_exemptions(image, kept, panic);
        }
        self.discard_for_restore(image, panic);
        self.remove_transients(image, kept, panic);
        self.release_dropped_readers();
        let (mut others, survives) = (Vec::new(), |entity| self.survives(image, entity));
        self.list_readers(Some(own), &mut others);
        let seen_by_others = self.note_seen_rows(&others, &[Watch::Added], &survives);
        let exemptions = self.note_exemptions(&survives);

        self.restore_entities(image, staged, panic);
        let (consents, no_log) = (&self.consents, LogImage::default());
        for (at, log) in self.logs.all_mut().iter_mut().enumerate().filter(|(_, log)| !log.is_left_out(consents)) {
            log.restore(image.logs.get(at).unwrap_or(&no_log), staged.items.get(at), panic);
        }
        for (at, cell) in self.resources.cells.iter_mut().enumerate().filter(|(_, it)| !consents.leaves_out(it.ty)) {
            cell.restore(image.versions.get(at).copied().unwrap_or_default(), staged.resources.get(at), panic);
        }
        self.ticks.restore(&image.ticks);
        self.past_runs.clone_from(&image.past_runs);
        Restoring { seen_by_others, exemptions, revived: self.restore_stamps(&image.stamps) }
    }

    /// Puts the shared change marks back.
    pub(crate) fn restore_marks(&mut self, image: &Image, positions: &mut Vec<Position>) {
        image.tables.restore_marks(&mut self.tables, &self.consents, positions);
    }

    /// Brings the other schedules and the transient state up to date.
    pub(crate) fn end_restore(
        &mut self,
        restoring: Restoring,
        kept: Option<&mut KeptTransients>,
        panic: &mut HeldPanic,
    ) {
        let Restoring { seen_by_others, mut exemptions, mut revived } = restoring;
        self.mark_unseen_rows(seen_by_others);
        panic.catch(|| self.update_gates(None));
        if let Some(kept) = kept {
            panic.catch(|| self.return_transients(kept, &mut exemptions, &mut revived));
        }
        panic.catch(|| self.add_required_transients(&exemptions, &mut revived));
        panic.catch(|| self.replay_inserts(0, revived));
    }
}
