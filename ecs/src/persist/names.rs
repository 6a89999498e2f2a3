//! What a world needs to know of a registry, to save and load the state of its systems.

use super::registry::Registry;
use crate::storage::consents::SavedTypes;
use crate::storage::ids::{ComponentId, LogId};
use crate::storage::resources::ResourceId;
use crate::types::codec::Codec;
use crate::types::descriptor::{DECLARED, Descriptor};
use crate::world::World;
use crate::world::saved_systems::TypeNames;
use crate::world::time::Time;
use std::any::TypeId;

const TIME_RESOURCE: &str = "ecs::Time";

impl TypeNames for Registry {
    fn component_name(&self, ty: &Descriptor) -> Option<&str> {
        self.components.name_of_type(ty)
    }

    fn resource_name(&self, id: TypeId) -> Option<&str> {
        self.resources.name_of(id).or((id == TypeId::of::<Time>()).then_some(TIME_RESOURCE))
    }

    fn relation_name(&self, id: TypeId) -> Option<&str> {
        self.relations.name_of(id)
    }

    fn is_transient(&self, id: TypeId) -> bool {
        self.transient.contains(&id)
    }

    fn codec(&self, id: TypeId) -> Option<Codec> {
        self.codecs.iter().find(|(known, _)| *known == id).map(|&(_, codec)| codec)
    }

    fn component_id(&self, name: &str, world: &mut World) -> Option<ComponentId> {
        self.components.get(name).map(|entry| world.register_type(entry.ty))
    }

    fn resource_id(&self, name: &str, world: &mut World) -> Option<ResourceId> {
        match self.resources.get(name) {
            Some(entry) => Some((entry.codec.register)(world)),
            None => (name == TIME_RESOURCE).then(|| world.resource_id::<Time>()),
        }
    }

    fn relation_removals(&self, name: &str, world: &mut World) -> Option<LogId> {
        self.relations.get(name).map(|entry| (entry.codec.log_removals)(world))
    }
}

impl Registry {
    pub(super) fn saved_types(&self) -> SavedTypes {
        let components = self.components.sorted.iter().map(|entry| (entry.ty.id(), entry.clone_by_saving));
        let resources = self.resources.sorted.iter().map(|entry| (entry.ty.id(), entry.clone_by_saving));
        let relations = self.relations.sorted.iter().map(|entry| (entry.ty.id(), entry.clone_by_saving));
        let named =
            components.chain(resources).chain(relations).chain([(TypeId::of::<Time>(), None), (DECLARED, None)]);
        SavedTypes { named: named.collect(), transient: self.transient.clone() }
    }
}
