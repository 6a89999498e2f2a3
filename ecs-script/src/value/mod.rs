//! Values between a script and the host, whatever its language.

pub(crate) mod id;
pub(crate) mod literal;

use ecs::Entity;
use serde::de::{Error, MapAccess, Visitor};
use serde::ser::SerializeMap;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use std::fmt;

/// One field of a declared component or event.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum ScriptValue {
    /// A float or an integer.
    Number(f64),
    /// A flag.
    Bool(bool),
    /// An entity, which may be dead, or [`Entity::PLACEHOLDER`] for none.
    Entity(Entity),
}

impl ScriptValue {
    /// The number, if it is one.
    pub fn as_number(self) -> Option<f64> {
        if let Self::Number(number) = self { Some(number) } else { None }
    }

    /// The flag, if it is one.
    pub fn as_bool(self) -> Option<bool> {
        if let Self::Bool(flag) = self { Some(flag) } else { None }
    }

    /// The entity, if it is one.
    pub fn as_entity(self) -> Option<Entity> {
        if let Self::Entity(entity) = self { Some(entity) } else { None }
    }

    /// For a field that has become a number since the value was stored.
    #[inline]
    pub(crate) fn to_f64(self) -> f64 {
        match self {
            Self::Number(number) => number,
            Self::Bool(flag) => flag.into(),
            Self::Entity(_) => 0.0,
        }
    }
}

macro_rules! numbers {
    ($($number:ty),*) => {$(
        impl From<$number> for ScriptValue {
            fn from(number: $number) -> Self {
                Self::Number(number.into())
            }
        }
    )*};
}

numbers!(f32, f64, i32, u32);

impl From<bool> for ScriptValue {
    fn from(flag: bool) -> Self {
        Self::Bool(flag)
    }
}

impl From<Entity> for ScriptValue {
    fn from(entity: Entity) -> Self {
        Self::Entity(entity)
    }
}

/// An entity is `{"entity": …}`, since by itself it would read as a number or as text.
impl Serialize for ScriptValue {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Number(number) => serializer.serialize_f64(*number),
            Self::Bool(flag) => serializer.serialize_bool(*flag),
            Self::Entity(entity) => {
                let mut map = serializer.serialize_map(Some(1))?;
                map.serialize_entry("entity", entity)?;
                map.end()
            }
        }
    }
}

impl<'de> Deserialize<'de> for ScriptValue {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Any;

        impl<'de> Visitor<'de> for Any {
            type Value = ScriptValue;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a number, true, false or {\"entity\": …}")
            }
            fn visit_bool<E>(self, flag: bool) -> Result<ScriptValue, E> {
                Ok(flag.into())
            }
            fn visit_i64<E>(self, number: i64) -> Result<ScriptValue, E> {
                Ok(ScriptValue::Number(number as f64))
            }
            fn visit_u64<E>(self, number: u64) -> Result<ScriptValue, E> {
                Ok(ScriptValue::Number(number as f64))
            }
            fn visit_f64<E>(self, number: f64) -> Result<ScriptValue, E> {
                Ok(number.into())
            }
            fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<ScriptValue, A::Error> {
                match map.next_key::<String>()? {
                    Some(key) if key == "entity" => map.next_value().map(ScriptValue::Entity),
                    _ => Err(A::Error::missing_field("entity")),
                }
            }
        }

        deserializer.deserialize_any(Any)
    }
}
