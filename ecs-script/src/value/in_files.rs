//! A [`ScriptValue`] in scenes and saves.
//!
//! An entity is `{"entity": …}`, since by itself it would read as a number or as text. A table whose keys are not all
//! texts is `{"[entries]": [[key, value], …]}`, and so is one that would be mistaken for either form.

use super::ScriptValue;
use serde::de::{Error, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use std::fmt;

const ENTITY: &str = "entity";
const ENTRIES: &str = "[entries]";

impl Serialize for ScriptValue {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Number(number) => serializer.serialize_f64(*number),
            Self::Bool(flag) => serializer.serialize_bool(*flag),
            Self::Text(text) => serializer.serialize_str(text),
            Self::Entity(entity) => serializer.collect_map([(ENTITY, entity)]),
            Self::Nil => serializer.serialize_unit(),
            Self::List(items) => items.serialize(serializer),
            Self::Map(fields) if fields.first().is_some_and(|(name, _)| name == ENTITY || name == ENTRIES) => {
                serializer.collect_map([(ENTRIES, fields)])
            }
            Self::Map(fields) => serializer.collect_map(fields.iter().map(|(name, value)| (name, value))),
            Self::Table(entries) => serializer.collect_map([(ENTRIES, entries)]),
            Self::Other(_) => Err(serde::ser::Error::custom(format!("a script's value in a file cannot be {self}"))),
        }
    }
}

/// Reads what a field or a parameter can hold, and so no table.
impl<'de> Deserialize<'de> for ScriptValue {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Any { takes_tables: false })
    }
}

/// Reads any plain data.
pub(crate) struct Plain(pub ScriptValue);

impl<'de> Deserialize<'de> for Plain {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Any { takes_tables: true }).map(Self)
    }
}

struct Any {
    takes_tables: bool,
}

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

    fn visit_unit<E: Error>(self) -> Result<ScriptValue, E> {
        self.takes_tables.then_some(ScriptValue::Nil).ok_or_else(|| E::invalid_type(serde::de::Unexpected::Unit, &self))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<ScriptValue, A::Error> {
        if !self.takes_tables {
            return Err(A::Error::invalid_type(serde::de::Unexpected::Seq, &self));
        }
        let items = std::iter::from_fn(|| list.next_element().map(|item| item.map(|Plain(item)| item)).transpose());
        items.collect::<Result<_, _>>().map(ScriptValue::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<ScriptValue, A::Error> {
        let (mut key, mut fields) = (map.next_key::<String>()?, Vec::new());
        match key.as_deref() {
            Some(ENTITY) => return map.next_value().map(ScriptValue::Entity),
            _ if !self.takes_tables => return Err(A::Error::missing_field(ENTITY)),
            Some(ENTRIES) => {
                let entries: Vec<(ScriptValue, Plain)> = map.next_value()?;
                return Ok(ScriptValue::from_entries(entries.into_iter().map(|(key, Plain(it))| (key, it)).collect()));
            }
            _ => {}
        }
        while let Some(name) = key {
            fields.push((name, map.next_value::<Plain>()?.0));
            key = map.next_key()?;
        }
        Ok(ScriptValue::Map(fields))
    }
}
