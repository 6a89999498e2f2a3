//! All that a world holds, by descriptor: what files and hashes are written from.
//!
//! They read a world through this alone, and so know nothing of its ids or of how it stores a type.

use super::World;
use super::columns::ArchetypeRef;
use super::inspect::{Owner, ValueId, others};
use crate::storage::entity::Entity;
use crate::storage::view::ColumnView;
use crate::types::descriptor::Descriptor;

/// What a world holds a type as.
#[derive(Clone, Copy)]
pub(crate) enum HeldAs {
    Component,
    Resource,
    Relation,
}

impl World {
    /// Each type of which it has a value that is not transient.
    pub(crate) fn held_types(&self) -> impl Iterator<Item = (HeldAs, &'static Descriptor)> {
        self.all_held_types().filter(|(_, ty)| !self.consents.leaves_out(ty))
    }

    /// The same with the transient ones.
    pub(crate) fn all_held_types(&self) -> impl Iterator<Item = (HeldAs, &'static Descriptor)> {
        let components = self.tables.components.ids().filter(|&id| self.tables.is_held(id));
        let resources = self.resources.cells.iter().filter(|cell| cell.is_present());
        let relations = self.relations.stores.iter().filter(|pairs| !pairs.is_empty());
        (components.map(|id| (HeldAs::Component, self.tables.components[id].ty)))
            .chain(resources.map(|cell| (HeldAs::Resource, cell.ty)))
            .chain(relations.map(|pairs| (HeldAs::Relation, pairs.ty())))
    }

    /// All values of one of the types that it holds.
    pub(crate) fn values_of_type(&self, held_as: HeldAs, ty: &'static Descriptor) -> impl Iterator<Item = ValueId> {
        let owners: Box<dyn Iterator<Item = Owner>> = match held_as {
            HeldAs::Resource => Box::new([Owner::World].into_iter()),
            HeldAs::Component => {
                Box::new(self.views(ty).flat_map(ColumnView::slots).map(|&slot| Owner::Entity(self.entities.at(slot))))
            }
            HeldAs::Relation => {
                let lists =
                    self.relations.stores.iter().filter(|pairs| pairs.ty().is(ty)).map(|pairs| pairs.lists()[0]);
                let of_source = |lists, source| others(lists, source).map(move |target| Owner::Pair(source, target));
                Box::new(lists.flat_map(move |lists| lists.owners().iter().flat_map(move |&it| of_source(lists, it))))
            }
        };
        owners.map(move |owner| ValueId { ty, owner })
    }

    pub(crate) fn holds_resource(&self, ty: &Descriptor) -> bool {
        self.resources.holds(ty)
    }

    /// The generation of each slot: that of its live entity, or else of the next to take it.
    pub(crate) fn generations(&self) -> impl ExactSizeIterator<Item = u32> {
        self.entities.slots.iter().map(|slot| slot.generation.get())
    }

    /// The slots that the next entities take, from the last.
    pub(crate) fn free_slots(&self) -> &[u32] {
        &self.entities.free
    }

    /// The live entity in a slot.
    #[inline]
    pub(crate) fn entity_in(&self, slot: u32) -> Entity {
        self.entities.at(slot)
    }

    /// Each live entity in the order of slots, with the position of its archetype.
    pub(crate) fn live_entities(&self) -> impl Iterator<Item = (Entity, usize)> {
        let all = self.entities.slots.iter().zip(0..).map(|(slot, index)| slot.entity(index));
        all.filter_map(|entity| Some((entity, self.entities.locate(entity)?.archetype.index())))
    }

    /// The values of a component, if it is sparse and has any.
    pub(crate) fn sparse_view(&self, ty: &Descriptor) -> Option<ColumnView<'_>> {
        self.tables.set(self.tables.components.id_of(ty))?;
        self.views(ty).find(|view| !view.slots().is_empty())
    }

    /// All values of a component, in any storage, each in one of these.
    pub(crate) fn views(&self, ty: &Descriptor) -> impl Iterator<Item = ColumnView<'_>> + use<'_> {
        let component = self.tables.components.id_of(ty);
        self.tables.homes(component).iter().filter_map(move |&id| self.tables.view(id, component))
    }

    /// Each component that an entity has, with each that it requires, transitively.
    pub(crate) fn required_types(&self) -> impl Iterator<Item = [&'static Descriptor; 2]> {
        let all = self.requirements(&|_, _| true).into_iter();
        all.map(|(owner, required)| [owner, required].map(|id| self.tables.components[id].ty))
    }

    /// Whether two components have been on one entity, as they would have if one had required the other. A save keeps
    /// the tables that have emptied.
    pub(crate) fn have_met(&self, types: [&Descriptor; 2]) -> bool {
        let (tables, [owner, required]) = (&self.tables, types.map(|ty| self.tables.components.id_of(ty)));
        match tables.set(owner).or(tables.set(required)) {
            Some(_) => !tables.components.archetypes(required).is_empty() || tables.is_held(required),
            None => tables.components.archetypes(owner).iter().any(|&id| tables.has(id, required)),
        }
    }
}

impl<'w> ArchetypeRef<'w> {
    /// The slot of the entity in each row.
    pub(crate) fn slots(&self) -> &'w [u32] {
        self.table().indices()
    }

    pub(crate) fn column_count(&self) -> usize {
        self.table().columns.len()
    }

    /// Its column of a type. It has none of a sparse one.
    pub(crate) fn view(&self, ty: &Descriptor) -> Option<ColumnView<'w>> {
        let (tables, component) = (&self.world.tables, self.world.tables.components.id_of(ty));
        tables.has(self.id(), component).then(|| tables.view(self.id(), component))?
    }
}
