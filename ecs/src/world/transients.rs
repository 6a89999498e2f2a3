//! The transient parts of the entities that a restore takes away. They are dropped, or kept for a restore that brings
//! the same entities back.
//!
//! To hooks and readers, a part that is kept has been removed, and one that comes back has been inserted.

use super::World;
use super::births::Birth;
use super::image::Image;
use super::replay::Arrived;
use super::required::{Exemption, Exemptions};
use crate::storage::entity::Entity;
use crate::storage::ids::ComponentId;
use crate::storage::value_list::ValueList;
use crate::unwind::HeldPanic;
use std::any::Any;
use std::fmt;

/// The transient components and pairs of the entities that [`Schedule::restore_keeping`](crate::Schedule::restore_keeping)
/// has taken away. Drop it once no snapshot that has those entities will be restored.
#[derive(Default)]
pub struct KeptTransients {
    /// The id of the world that the parts are from.
    world: u64,
    /// Each list has one value.
    components: Vec<(Birth, ComponentId, ValueList)>,
    pairs: Vec<KeptPair>,
    exemptions: Vec<(Birth, Exemption)>,
}

struct KeptPair {
    /// Its position among the world's.
    relation: usize,
    source: Birth,
    target: Birth,
    payload: Box<dyn Any + Send>,
}

impl fmt::Debug for KeptTransients {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (components, pairs) = (self.components.len(), self.pairs.len());
        f.debug_struct("KeptTransients").field("components", &components).field("pairs", &pairs).finish()
    }
}

impl World {
    /// Before a restore runs any hook: notes which required parts the game itself has taken from the entities that go.
    pub(super) fn keep_exemptions(&mut self, image: &Image, kept: &mut KeptTransients, panic: &mut HeldPanic) {
        if kept.world != self.id {
            panic.catch(|| *kept = KeptTransients { world: self.id, ..KeptTransients::default() });
        }
        let exempt = self.note_exemptions(&|entity| self.may_return(image, entity));
        kept.exemptions.extend(exempt.into_iter().map(|exemption| (self.births.of(exemption.entity), exemption)));
    }

    /// Before a restore: removes the transient parts of the entities that do not survive. Those that another snapshot
    /// may have go to `kept`.
    pub(super) fn remove_transients(
        &mut self,
        image: &Image,
        mut kept: Option<&mut KeptTransients>,
        panic: &mut HeldPanic,
    ) {
        let mut doomed = std::mem::take(&mut self.doomed);
        for at in 0..self.tables.components.sparse().len() {
            let component = self.tables.components.sparse()[at];
            let ty = self.tables.components[component].ty;
            if !self.consents.leaves_out(ty) {
                continue;
            }
            let holders = self.tables.holders(component).map(|slot| self.entities.at(slot));
            doomed.extend(holders.filter(|&entity| !self.survives(image, entity)));
            for entity in doomed.drain(..) {
                self.announce_loss(component, entity);
                match kept.as_mut().filter(|_| self.may_return(image, entity)) {
                    None => self.tables.drop_sparse(component, entity.index(), panic),
                    Some(kept) => {
                        let mut value = ValueList::new(ty);
                        self.tables.set_mut(component).remove_into(entity.index(), &mut value);
                        kept.components.push((self.births.of(entity), component, value));
                    }
                }
            }
        }
        self.doomed = doomed;
        for relation in 0..self.relations.stores.len() {
            if self.consents.leaves_out(self.relations.stores[relation].ty()) {
                self.remove_transient_pairs(relation, image, kept.as_deref_mut(), panic);
            }
        }
    }

    fn remove_transient_pairs(
        &mut self,
        relation: usize,
        image: &Image,
        mut kept: Option<&mut KeptTransients>,
        panic: &mut HeldPanic,
    ) {
        let [by_source, _] = self.relations.stores[relation].lists();
        for (source, target) in by_source.doomed_pairs(&|entity| self.survives(image, entity)) {
            let may_return = [source, target].iter().all(|&it| self.survives(image, it) || self.may_return(image, it));
            let (pairs, births, logs) = (&mut self.relations.stores[relation], &self.births, &mut *self.logs);
            panic.catch(|| match kept.as_mut().filter(|_| may_return) {
                None => pairs.remove(source, target, logs),
                Some(kept) => {
                    let payload = pairs.take(source, target, logs);
                    kept.pairs.push(KeptPair {
                        relation,
                        source: births.of(source),
                        target: births.of(target),
                        payload,
                    });
                }
            });
        }
    }

    /// After a restore: gives the kept parts to the entities that are back, and lists the components for their hooks.
    pub(super) fn return_transients(
        &mut self,
        kept: &mut KeptTransients,
        exempt: &mut Exemptions,
        added: &mut Arrived,
    ) {
        let mut back: Vec<_> = kept.components.extract_if(.., |(birth, ..)| self.is_alive(*birth)).collect();
        // A value that is not taken drops at the end, so that its panic loses no other.
        for &mut (Birth { entity, .. }, component, ref mut value) in &mut back {
            // A plain restore may have brought the entity back before, with a new value.
            let at = self.entities.locate(entity).expect("the entity is alive");
            if self.tables.holds(at.archetype, entity.index(), component) {
                continue;
            }
            self.insert_from_list(entity, component, value);
            self.stamp(entity, component);
            added.push((entity, component));
        }
        let pairs: Vec<_> =
            kept.pairs.extract_if(.., |it| self.is_alive(it.source) && self.is_alive(it.target)).collect();
        for KeptPair { relation, source, target, payload } in pairs {
            let at = self.entities.locate(target.entity).expect("the target is alive");
            self.relations.stores[relation].put_back(source.entity, target.entity, at, payload);
        }
        exempt
            .extend(kept.exemptions.extract_if(.., |(birth, _)| self.is_alive(*birth)).map(|(_, exemption)| exemption));
    }

    fn is_alive(&self, birth: Birth) -> bool {
        self.contains(birth.entity) && self.births.of(birth.entity) == birth
    }

    /// Whether a restore of the image takes away an entity that another snapshot may have.
    fn may_return(&self, image: &Image, entity: Entity) -> bool {
        self.contains(entity) && !self.survives(image, entity) && self.births.may_return(&image.births, entity)
    }
}
