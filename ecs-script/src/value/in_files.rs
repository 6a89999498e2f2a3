//! A [`ScriptValue`] in scenes and saves.

use super::ScriptValue;
use serde::de::{Error, MapAccess, Visitor};
use serde::ser::SerializeMap;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use std::fmt;

/// An entity is `{"entity": …}`, since by itself it would read as a number or as text.
impl Serialize for ScriptValue {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Number(number) => serializer.serialize_f64(*number),
            Self::Bool(flag) => serializer.serialize_bool(*flag),
            Self::Text(text) => serializer.serialize_str(text),
            Self::Nil | Self::List(_) | Self::Map(_) | Self::Other(_) => {
                Err(serde::ser::Error::custom(format!("a script's value in a file cannot be {self}")))
            }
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
                f.write_str("a number, a text, true, false or {\"entity\": …}")
            }
            fn visit_bool<E>(self, flag: bool) -> Result<ScriptValue, E> {
                Ok(flag.into())
            }
            fn visit_str<E>(self, text: &str) -> Result<ScriptValue, E> {
                Ok(text.into())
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
