//! This crate's own types in files: their entries in every registry, and how an `Entity` is spelled.

use super::declared::TYPES_RESOURCE;
use super::entry::{Entry, ResourceCodec};
use super::labels;
use super::registry::{NAME_COMPONENT, Registry};
use super::scene::MAX_BYTES;
use super::scene::prefabs::{PREFABS_RESOURCE, Prefabs};
use super::upgrade::DESPAWN_ON_EXIT;
use super::upgrade::Loading;
use super::value::ENTITY_NEWTYPE;
use super::value::fault::Fault;
use crate::param::service::random::Seed;
use crate::schedule::modes::{Follower, ModeChange};
use crate::schedule::states::{DespawnOnExit, State, StateMode};
use crate::types::descriptor::Descriptor;
use crate::types::entity::Entity;
use crate::world::World;
use crate::world::declared::DeclaredTypes;
use crate::world::name::Name;
use crate::world::relations::ChildOf;
use serde::de::{DeserializeOwned, Error, Unexpected, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use std::fmt;

impl Registry {
    /// A registry of the built-in types.
    pub fn new() -> Self {
        let read = |_: Loading<'_>| Err(Fault::new("declarations go under their own key, \"types\""));
        let codec = ResourceCodec {
            register: World::resource_id::<DeclaredTypes>,
            get: |world| world.resource::<DeclaredTypes>(),
            read,
            read_in_scene: read,
        };
        let types = Entry {
            ty: Descriptor::resource::<DeclaredTypes>(),
            read_back: |_, _| Ok(None),
            clone_by_saving: None,
            codec,
        };
        let mut registry = Self::bare(MAX_BYTES);
        registry.components.insert(NAME_COMPONENT, Entry::component::<Name>());
        registry.resources.insert(TYPES_RESOURCE, types);
        registry.resources.insert(PREFABS_RESOURCE, Entry::resource::<Prefabs>());
        registry.resources.insert("ecs::Seed", Entry::resource::<Seed>());
        registry.add_codec::<Vec<Entity>>().relation::<ChildOf>("child_of");
        registry
    }

    /// Names a state: the resource [`State<M>`] as `name`, and the component [`DespawnOnExit<M>`] as
    /// `name::despawn_on_exit`.
    ///
    /// # Panics
    /// As for [`component`](Self::component).
    #[track_caller]
    pub fn state<M: StateMode + Serialize + DeserializeOwned>(&mut self, name: &str) -> &mut Self {
        self.resource::<State<M>>(name).component::<DespawnOnExit<M>>(&format!("{name}{DESPAWN_ON_EXIT}"));
        self.add_codec::<Follower<M>>().add_codec::<Vec<ModeChange<M>>>()
    }
}

impl Default for Registry {
    fn default() -> Self {
        Self::new()
    }
}

/// A name in a scene, the id in a save, and [`Entity::to_bits`] in any other format.
impl Serialize for Entity {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_newtype_struct(ENTITY_NEWTYPE, &self.to_bits())
    }
}

impl<'de> Deserialize<'de> for Entity {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        if labels::are_in_use() {
            deserializer.deserialize_any(ByLabel)
        } else {
            deserializer.deserialize_newtype_struct(ENTITY_NEWTYPE, ByBits)
        }
    }
}

struct ByLabel;

impl Visitor<'_> for ByLabel {
    type Value = Entity;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the name of an entity")
    }

    fn visit_str<E: Error>(self, label: &str) -> Result<Entity, E> {
        labels::resolve(label).map_err(E::custom)
    }

    fn visit_unit<E: Error>(self) -> Result<Entity, E> {
        Ok(Entity::PLACEHOLDER)
    }
}

struct ByBits;

impl<'de> Visitor<'de> for ByBits {
    type Value = Entity;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an entity")
    }

    fn visit_newtype_struct<D: Deserializer<'de>>(self, deserializer: D) -> Result<Entity, D::Error> {
        deserializer.deserialize_u64(self)
    }

    fn visit_u64<E: Error>(self, bits: u64) -> Result<Entity, E> {
        Entity::from_bits(bits).ok_or_else(|| E::invalid_value(Unexpected::Unsigned(bits), &self))
    }

    fn visit_i64<E: Error>(self, bits: i64) -> Result<Entity, E> {
        let bits = u64::try_from(bits).map_err(|_| E::invalid_value(Unexpected::Signed(bits), &self))?;
        self.visit_u64(bits)
    }
}

// Not derived, which would make it a unit struct: released files and checksums have it as `()`.
impl Serialize for ChildOf {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_unit()
    }
}

impl<'de> Deserialize<'de> for ChildOf {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        <()>::deserialize(deserializer).map(|()| Self)
    }
}
