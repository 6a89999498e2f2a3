//! Hooks after a load or a restore. They bring transient state up to date, and whatever else they do is undone.
//!
//! A hook's command may run any code, so nothing short of a copy of the world can undo it. The copy is made only if a
//! hook queues a command. The hooks work on the clones, and the world then gets its own values back.

use super::World;
use super::hooks::{Moment, Which};
use super::image::{Image, Refusals};
use crate::storage::dirty::Watch;
use crate::storage::entity::Entity;
use crate::storage::ids::ComponentId;
use crate::unwind::HeldPanic;

/// Values that hooks have to hear of.
pub(super) type Arrived = Vec<(Entity, ComponentId)>;

impl World {
    /// Calls the hooks of some values, from the hook at a position on, in the order of ids.
    fn call_in_order(&mut self, first_hook: usize, moment: Moment, values: &mut Arrived) {
        values.sort_unstable();
        for of_entity in values.chunk_by(|a, b| a.0 == b.0) {
            match moment {
                Moment::Insert => self.call_from(first_hook, moment, of_entity[0].0, Which::Listed(of_entity)),
                Moment::Discard => self.call_hooks(moment, of_entity[0].0, Which::Listed(of_entity)),
            }
        }
    }

    /// Calls `on_discard` for the values that a restore of the image will drop. It returns whether there were any.
    fn discard_vanishing(&mut self, image: &Image) -> bool {
        let mut vanishing = self.list_vanishing(&image.stamps, &|entity| self.survives(image, entity));
        self.call_in_order(0, Moment::Discard, &mut vanishing);
        !vanishing.is_empty()
    }

    /// The hooks' commands are applied before the restore, which so undoes all but their transient effects.
    pub(super) fn discard_for_restore(&mut self, image: &Image, panic: &mut HeldPanic) {
        if self.has_hooks() {
            let set_aside = self.set_commands_aside();
            if self.discard_vanishing(image) {
                self.apply_to_same_world(panic);
                // For what those commands have made.
                self.discard_vanishing(image);
            }
            self.bring_commands_back(set_aside, panic);
        }
    }

    fn apply_to_same_world(&mut self, panic: &mut HeldPanic) {
        let id = self.id;
        panic.catch(|| self.end_operation());
        assert!(self.id == id, "the command of a hook must not replace a world that is being loaded or restored");
    }

    /// Calls `on_insert` for values that a save has brought, from the hook at a position on.
    pub(super) fn replay_loaded(&mut self, first_hook: usize, loaded: Arrived) {
        let (before, mut panic) = (std::mem::replace(&mut self.consents.follows_save, true), HeldPanic::default());
        panic.catch(|| self.replay_inserts(first_hook, loaded));
        self.consents.follows_save = before;
        panic.raise();
    }

    /// Calls `on_insert` for some values, and keeps only the effects on what is transient.
    pub(super) fn replay_inserts(&mut self, first_hook: usize, mut values: Arrived) {
        if values.is_empty() || !self.has_hooks() {
            return;
        }
        let (mut image, mut panic) = (Image::default(), HeldPanic::default());
        let log_ends: Vec<u64> = self.logs.all().iter().map(|log| log.end()).collect();
        self.prepare_image(&mut image, &|_| false, &mut Refusals::default());
        self.capture_resources(&mut image);
        self.swap_resources(&mut image, &mut panic);

        let set_aside = self.set_commands_aside();
        self.call_in_order(first_hook, Moment::Insert, &mut values);
        if self.hooks_have_commands() {
            let id = self.id;
            let mut held = HeldPanic::default();
            panic.catch(|| self.apply_and_undo(&mut image, &mut held));
            panic.catch(|| held.raise());
            if self.id != id {
                return panic.raise();
            }
        }
        self.bring_commands_back(set_aside, &mut panic);

        self.swap_resources(&mut image, &mut panic);
        for (at, log) in self.logs.all_mut().iter_mut().enumerate().filter(|(_, log)| !log.is_left_out(&self.consents))
        {
            log.truncate(log_ends.get(at).copied().unwrap_or(0), &mut panic);
        }
        image.clear(&mut panic);
        panic.raise();
    }

    fn swap_resources(&mut self, image: &mut Image, panic: &mut HeldPanic) {
        for (at, cell) in self.resources.cells.iter_mut().enumerate() {
            if !self.consents.leaves_out(cell.ty) {
                cell.put_copy(image.versions.get(at).copied().unwrap_or_default(), image.resources.get(at), panic);
            }
        }
    }

    /// Applies the hooks' commands, and puts the entities back as they were.
    fn apply_and_undo(&mut self, image: &mut Image, panic: &mut HeldPanic) {
        let (mut originals, mut readers) = (Image::default(), Vec::new());
        self.release_dropped_readers();
        self.list_readers(None, &mut readers);
        let seen = self.note_seen_rows(&readers, &[Watch::Added, Watch::Changed], &|_| true);

        let detached = self.detach_transients();
        let mut failure = HeldPanic::default();
        failure.catch(|| self.capture_entities(image));
        if !failure.is_held() {
            originals.tables.stage_originals(&mut image.tables, &mut self.tables);
            for (at, pairs) in self.relations.stores.iter_mut().enumerate() {
                image.payloads.get(at).into_iter().for_each(|copies| pairs.swap_payloads(copies));
            }
            std::mem::swap(&mut image.payloads, &mut originals.payloads);
        }
        self.reattach(detached, panic);
        failure.raise();

        self.apply_to_same_world(panic);

        self.discard_vanishing(image);
        self.remove_transients(image, None, panic);
        let (exemptions, detached) = (self.note_exemptions(&|it| self.survives(image, it)), self.detach_transients());
        self.restore_entities(image, &mut originals, panic);
        self.reattach(detached, panic);
        self.mark_unseen_rows(seen);
        // For what the commands have overwritten or removed.
        let mut revived = self.restore_stamps(&image.stamps);
        panic.catch(|| self.add_required_transients(&exemptions, &mut revived));
        self.call_in_order(0, Moment::Insert, &mut revived);
        originals.clear(panic);
    }
}
