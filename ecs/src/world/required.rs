//! Required components that a load or a restore has to add, since the file or the snapshot lacks them.

use super::World;
use super::replay::Arrived;
use crate::storage::Map;
use crate::storage::entity::Entity;
use crate::storage::ids::ComponentId;
use crate::types::maker::{Maker, required_by};
use std::collections::HashSet;

/// An entity that had lost a required transient component before a restore, with the type that requires it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Exemption {
    pub(super) entity: Entity,
    owner: ComponentId,
    required: ComponentId,
}

pub(super) type Exemptions = HashSet<Exemption, foldhash::fast::FixedState>;

impl World {
    /// Each component that an entity has, with each that it requires, transitively, if `is_wanted` accepts the two.
    pub(super) fn requirements(
        &self,
        is_wanted: &dyn Fn(ComponentId, ComponentId) -> bool,
    ) -> Vec<(ComponentId, ComponentId)> {
        let pairs = self.tables.components.ids().flat_map(|owner| {
            self.tables.components[owner].all_required.iter().map(move |&required| (owner, required))
        });
        pairs.filter(|&(owner, required)| is_wanted(owner, required) && self.tables.is_held(owner)).collect()
    }

    fn lacking(&self, owner: ComponentId, required: ComponentId) -> impl Iterator<Item = Entity> {
        let archetype = |slot: u32| self.entities.slots[slot as usize].location.archetype;
        let slots = self.tables.holders(owner).filter(move |&slot| !self.tables.holds(archetype(slot), slot, required));
        slots.map(|slot| self.entities.at(slot))
    }

    /// Gives the holders of each first component the second, unless they have it or are exempt, and lists what came.
    /// No hook hears of it.
    pub(super) fn add_missing(
        &mut self,
        wanted: &[(ComponentId, ComponentId)],
        exempt: &Exemptions,
        added: &mut Arrived,
    ) {
        // By the components that have requirements, since those decide the values together.
        let mut makers: Map<Vec<ComponentId>, Vec<Maker>> = Map::default();
        for &(owner, required) in wanted {
            let lacking = self
                .lacking(owner, required)
                .filter(|&entity| !exempt.contains(&Exemption { entity, owner, required }));
            for entity in lacking.collect::<Vec<_>>() {
                let (at, infos) = (self.entities.locate(entity).expect("it was just listed"), &self.tables.components);
                let owners = self.tables.components_of(at).filter(|&id| infos[id].ty.requires().is_some()).collect();
                let makers = makers.entry(owners).or_insert_with_key(|owners| {
                    // By name, since the order of ids depends on the history of the world.
                    let mut owners: Vec<_> = owners.iter().map(|&id| infos[id].ty).collect();
                    owners.sort_by_key(|ty| ty.name());
                    required_by(owners)
                });
                let maker = makers.iter().find(|maker| maker.ty().is(infos[required].ty));
                self.insert_from_maker(entity, required, maker.expect("one of its components requires it"));
                self.stamp(entity, required);
                added.push((entity, required));
            }
        }
    }

    /// Before a restore: a survivor whose transient component was taken away is not given another.
    pub(super) fn note_exemptions(&self, survives: &dyn Fn(Entity) -> bool) -> Exemptions {
        let mut exemptions = Exemptions::default();
        for (owner, required) in self.requirements(&|_, required| self.is_transient_component(required)) {
            let spared = self.lacking(owner, required).filter(|&entity| survives(entity));
            exemptions.extend(spared.map(|entity| Exemption { entity, owner, required }));
        }
        exemptions
    }

    pub(super) fn add_required_transients(&mut self, exempt: &Exemptions, added: &mut Arrived) {
        let wanted = self.requirements(&|_, required| self.is_transient_component(required));
        self.add_missing(&wanted, exempt, added);
    }

    fn is_transient_component(&self, id: ComponentId) -> bool {
        self.consents.leaves_out(self.tables.components[id].ty)
    }
}
