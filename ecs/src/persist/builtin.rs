//! How this crate's own types serialize.

use super::scene::labels;
use super::value::ENTITY_NEWTYPE;
use crate::param::service::random::Seed;
use crate::storage::entity::Entity;
use crate::world::name::Name;
use crate::world::relations::ChildOf;
use serde::de::{Error, Unexpected, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use std::fmt;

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

impl Serialize for Name {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self)
    }
}

impl<'de> Deserialize<'de> for Name {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer).map(Self::new)
    }
}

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

impl Serialize for Seed {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Seed {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        u64::deserialize(deserializer).map(Self)
    }
}
