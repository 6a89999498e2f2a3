//! A copy of all that a world holds, and the way back from it.

use super::World;
use super::hooks::{Moment, Which};
use super::loaded::Loaded;
use super::readers::Reader;
use super::ticks::TicksImage;
use crate::storage::cloning::{Consents, Facts, Shelf};
use crate::storage::entity::{Entities, Entity};
use crate::storage::image::{Position, TablesImage};
use crate::storage::log::LogImage;
use crate::storage::pairs::PairsImage;
use crate::storage::resources::Versions;
use crate::storage::unwind::HeldPanic;
use std::any::TypeId;

/// The types that keep a snapshot from being taken.
#[derive(Default)]
pub(crate) struct Refusals {
    /// With what each is.
    pub(crate) not_cloneable: Vec<(&'static str, &'static str)>,
    pub(crate) transient_in_tables: Vec<&'static str>,
}

/// All its uses are with one world. Its lists are by the world's own numbers, and may be shorter than the world's.
#[derive(Default)]
pub(crate) struct Image {
    entities: Entities,
    tables: TablesImage,
    pairs: Vec<PairsImage>,
    logs: Vec<LogImage>,
    versions: Vec<Versions>,
    payloads: Shelf,
    items: Shelf,
    resources: Shelf,
    ticks: TicksImage,
    loaded: Option<Loaded>,
}

impl Image {
    /// Drops the values, and keeps the memory.
    pub(crate) fn clear(&mut self, panic: &mut HeldPanic) {
        self.tables.clear(panic);
        [&mut self.payloads, &mut self.items, &mut self.resources].into_iter().for_each(|shelf| shelf.clear(panic));
    }

    /// Clones what a restore from another will move into the world. It is empty.
    pub(crate) fn stage(&mut self, image: &Self) {
        self.tables.stage(&image.tables);
        self.payloads.fill_from(&image.payloads);
        self.items.fill_from(&image.items);
        self.resources.fill_from(&image.resources);
    }
}

/// How far a reader has come, in the order of its seats.
#[derive(Default)]
pub(crate) struct Progress {
    layers: Vec<Option<usize>>,
    positions: Vec<u64>,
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

    pub(crate) fn consents(&self) -> &Consents {
        &self.consents
    }

    /// Makes places in an image for every type, and notes those that it holds, or that are `named`, and have none.
    pub(crate) fn prepare_image(&self, image: &mut Image, is_named: &dyn Fn(TypeId) -> bool, refusals: &mut Refusals) {
        let consents = &self.consents;
        let mut check = |what: &'static str, facts: Facts, is_held: bool, can_clone: bool| {
            if !can_clone && !facts.is_left_out(consents) && (is_held || is_named(facts.id)) {
                refusals.not_cloneable.push((what, facts.name));
            }
        };
        for id in self.tables.components.ids() {
            let (info, is_held) = (&self.tables.components[id], self.tables.is_held(id));
            check("component", info.facts(), is_held, info.can_clone(consents));
            if is_held && info.facts().is_left_out(consents) && self.tables.set(id).is_none() {
                refusals.transient_in_tables.push(info.name);
            }
        }
        for (at, cell) in self.resources.cells.iter().enumerate() {
            check(
                "resource",
                cell.facts,
                cell.is_present(),
                image.resources.prepare(at, || cell.new_copies(consents)).is_some(),
            );
        }
        for (at, pairs) in self.relations.stores.iter().enumerate() {
            check(
                "relation",
                pairs.facts(),
                !pairs.is_empty(),
                image.payloads.prepare(at, || pairs.new_copies(consents)).is_some(),
            );
        }
        for (at, log) in self.logs.all().iter().enumerate() {
            check(
                log.what(),
                log.facts,
                !log.is_empty(),
                image.items.prepare(at, || (log.new_copies)(consents)).is_some(),
            );
        }
    }

    /// The image is empty, and has just been prepared without a refusal.
    pub(crate) fn capture(&mut self, image: &mut Image) {
        let consents = &self.consents;
        image.entities.copy_from(&self.entities);
        image.tables.capture(&self.tables, consents);
        image.pairs.resize_with(self.relations.stores.len(), PairsImage::default);
        for (at, (pairs, saved)) in self.relations.stores.iter().zip(&mut image.pairs).enumerate() {
            if !pairs.facts().is_left_out(consents) {
                pairs.capture(saved, image.payloads.get(at));
            }
        }
        image.logs.clear();
        for (at, log) in self.logs.all().iter().enumerate() {
            image.logs.push(log.capture(image.items.get(at).filter(|_| !log.facts.is_left_out(consents))));
        }
        image.versions.clear();
        for (at, cell) in self.resources.cells.iter_mut().enumerate() {
            let copies = image.resources.get(at).filter(|_| !cell.facts.is_left_out(consents));
            image.versions.push(cell.capture(copies));
        }
        image.ticks = self.ticks.capture();
        image.loaded.clone_from(&self.loaded);
    }

    pub(crate) fn note_progress(&self, reader: &Reader, progress: &mut Progress) {
        progress.layers.clear();
        progress.layers.extend(reader.watches().iter().map(|&seat| self.tables.layer_of(seat)));
        progress.positions.clear();
        progress.positions.extend(reader.logs().iter().map(|&seat| self.logs.unread(seat).start));
    }

    /// Drops the transient components and pairs of the entities that the image does not have.
    fn drop_transients(&mut self, image: &Image, panic: &mut HeldPanic) {
        let mut doomed = std::mem::take(&mut self.doomed);
        for at in 0..self.tables.components.sparse().len() {
            let component = self.tables.components.sparse()[at];
            if self.tables.components[component].facts().is_left_out(&self.consents) {
                let holders = self.tables.set(component).expect("it is sparse").rows.indices().iter();
                doomed.extend(
                    holders.map(|&slot| self.entities.at(slot)).filter(|&it| image.entities.locate(it).is_none()),
                );
                doomed.iter().for_each(|&entity| self.call_hooks(Moment::Discard, entity, Which::One(component)));
                doomed.drain(..).for_each(|entity| self.drop_sparse(entity, |_, it| it == component, panic));
            }
        }
        self.doomed = doomed;
        let survives = |entity: Entity| image.entities.locate(entity).and(self.entities.locate(entity)).is_some();
        for pairs in self.relations.stores.iter_mut().filter(|pairs| pairs.facts().is_left_out(&self.consents)) {
            pairs.retain(&survives, &mut self.logs, panic);
        }
    }

    /// Makes the world what it was, with the values that were staged from the image. Every reader then stands as after
    /// a load, until [`resume`](Self::resume) and [`end_restore`](Self::end_restore).
    pub(crate) fn restore(&mut self, image: &Image, staged: &mut Image, panic: &mut HeldPanic) {
        /// The rows and the entities must not be left at odds, so running out of memory ends the process.
        struct NoUnwinding;
        impl Drop for NoUnwinding {
            fn drop(&mut self) {
                std::process::abort();
            }
        }
        self.drop_transients(image, panic);
        let (guard, consents) = (NoUnwinding, &self.consents);
        let kept = image.tables.kept_archetypes(&self.tables);
        if kept < self.tables.ids().len() {
            self.bundles.forget_archetypes(kept);
        }
        image.tables.restore(&mut staged.tables, &mut self.tables, consents, panic);
        self.entities.copy_from(&image.entities);
        for (at, pairs) in
            self.relations.stores.iter_mut().enumerate().filter(|(_, it)| !it.facts().is_left_out(consents))
        {
            pairs.restore(image.pairs.get(at).unwrap_or(&PairsImage::default()), staged.payloads.get(at), panic);
        }
        std::mem::forget(guard);
        for (at, log) in self.logs.all_mut().iter_mut().enumerate().filter(|(_, it)| !it.facts.is_left_out(consents)) {
            log.restore(image.logs.get(at).copied().unwrap_or_default(), staged.items.get(at), panic);
        }
        self.resources.epoch += 1;
        for (at, cell) in self.resources.cells.iter_mut().enumerate() {
            match cell.facts.is_left_out(consents) {
                true => cell.note_restore(),
                false => {
                    cell.restore(image.versions.get(at).copied().unwrap_or_default(), staged.resources.get(at), panic)
                }
            }
        }
        self.ticks.restore(&image.ticks);
        self.loaded.clone_from(&image.loaded);
        self.pairs_version += 1;
    }

    /// Puts a reader back in its logs, and lists its place among the change marks.
    pub(crate) fn resume(&mut self, reader: &Reader, progress: &Progress, positions: &mut Vec<Position>) {
        positions.extend(reader.watches().iter().copied().zip(progress.layers.iter().copied()));
        for (&seat, &position) in reader.logs().iter().zip(&progress.positions) {
            if !self.logs.get(seat.log).facts.is_left_out(&self.consents) {
                self.logs.advance(seat, position);
            }
        }
    }

    /// Puts the change marks back, and applies what the hooks of dropped values have asked for.
    pub(crate) fn end_restore(&mut self, image: &Image, positions: &mut Vec<Position>, panic: &mut HeldPanic) {
        image.tables.restore_marks(&mut self.tables, &self.consents, positions);
        panic.catch(|| self.end_operation());
    }
}
