//! Values on their way between a script and the host, whatever its language.

use super::ScriptValue;
use super::id::id_of;
use serde::de::Visitor;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use std::collections::BTreeMap;
use std::fmt;
use std::hash::{Hash, Hasher};

/// A value of either VM: a header, the argument of an effect, or a part of `ctx`.
#[derive(Clone, Debug)]
pub(crate) enum Literal {
    Nil,
    Bool(bool),
    Number(f64),
    Text(String),
    List(Vec<Literal>),
    Map(Vec<(String, Literal)>),
    /// Anything else, by its description.
    Other(&'static str),
}

/// How much of a script's value a VM may still copy. This also cuts cycles.
pub(crate) struct CopyLimit {
    depth: usize,
    values: usize,
}

impl CopyLimit {
    /// How many entries of one container a VM copies. No valid one has so many.
    pub const ENTRIES: usize = 257;

    pub fn new() -> Self {
        Self { depth: 6, values: 8192 }
    }

    /// Copies a container with `copy`, unless it lies too deep or too much came before it.
    pub fn enter<E>(&mut self, copy: impl FnOnce(&mut Self) -> Result<Literal, E>) -> Result<Literal, E> {
        if self.depth == 0 || self.values == 0 {
            return Ok(Literal::Other("too large, or nested too deeply"));
        }
        self.depth -= 1;
        let copied = copy(self)?;
        self.depth += 1;
        let entries = match &copied {
            Literal::List(items) => items.len(),
            Literal::Map(fields) => fields.len(),
            _ => Self::ENTRIES - 1,
        };
        self.values = self.values.saturating_sub(entries);
        Ok(if entries < Self::ENTRIES { copied } else { Literal::Other("longer than 256 entries") })
    }
}

impl Literal {
    pub fn map<'a>(fields: impl IntoIterator<Item = (&'a str, Self)>) -> Self {
        Self::Map(fields.into_iter().map(|(name, value)| (name.to_owned(), value)).collect())
    }

    pub fn get(&self, name: &str) -> Option<&Self> {
        let Self::Map(fields) = self else { return None };
        fields.iter().find(|field| field.0 == name).map(|field| &field.1)
    }

    pub fn mismatch(&self, place: &str, expected: &str) -> String {
        format!("`{place}` must be {expected}, but is {self}")
    }

    /// The fields by name, since Lua keeps no order.
    pub fn into_fields(self, place: &str) -> Result<Vec<(String, Self)>, String> {
        match self {
            Self::Map(mut fields) => {
                fields.sort_by(|a, b| a.0.cmp(&b.0));
                Ok(fields)
            }
            Self::Nil => Ok(Vec::new()),
            Self::List(items) if items.is_empty() => Ok(Vec::new()),
            other => Err(other.mismatch(place, "a set of named fields")),
        }
    }

    /// `what` is what they are names of.
    pub fn into_names(self, place: &str, what: &str) -> Result<Vec<String>, String> {
        let name = |item| match item {
            Self::Text(name) => Ok(name),
            other => Err(other.mismatch(&format!("{place}[…]"), &format!("the {what}'s name in quotes"))),
        };
        match self {
            Self::List(items) => items.into_iter().filter(|item| !matches!(item, Self::Nil)).map(name).collect(),
            Self::Nil => Ok(Vec::new()),
            other => Err(other.mismatch(place, &format!("a list of {what} names"))),
        }
    }

    /// Compares the bits of numbers.
    pub fn is(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Bool(a), Self::Bool(b)) => a == b,
            (Self::Number(a), Self::Number(b)) => a.to_bits() == b.to_bits(),
            (Self::Text(a), Self::Text(b)) => a == b,
            (Self::List(a), Self::List(b)) => a.len() == b.len() && a.iter().zip(b).all(|(a, b)| a.is(b)),
            (Self::Map(a), Self::Map(b)) => {
                a.len() == b.len() && a.iter().zip(b).all(|(a, b)| a.0 == b.0 && a.1.is(&b.1))
            }
            _ => false,
        }
    }

    /// Roughly what a copy takes in a VM.
    pub fn bytes(&self) -> usize {
        const SLOT: usize = 64;
        SLOT + match self {
            Self::Text(text) => text.len(),
            Self::List(items) => items.iter().map(Self::bytes).sum(),
            Self::Map(fields) => fields.iter().map(|(_, value)| value.bytes()).sum(),
            _ => 0,
        }
    }
}

/// For messages.
impl fmt::Display for Literal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Nil => f.write_str("nothing"),
            Self::Bool(value) => write!(f, "{value}"),
            Self::Number(value) => f.write_str(format!("{value:?}").trim_end_matches(".0")),
            Self::Text(text) => write!(f, "{text:?}"),
            Self::List(_) => f.write_str("a list"),
            Self::Map(_) => f.write_str("named fields"),
            Self::Other(description) => f.write_str(description),
        }
    }
}

impl From<ScriptValue> for Literal {
    fn from(value: ScriptValue) -> Self {
        match value {
            ScriptValue::Number(number) => Self::Number(number),
            ScriptValue::Bool(flag) => Self::Bool(flag),
            ScriptValue::Entity(entity) => Self::Number(id_of(entity)),
        }
    }
}

/// A value in `ctx.params`: a number, a flag or a text.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Param {
    /// A number.
    Number(f64),
    /// A flag.
    Bool(bool),
    /// A text, such as the name of a prefab.
    Text(String),
}

pub(crate) type Params = BTreeMap<String, Param>;

impl Param {
    pub(crate) fn from_literal(literal: Literal, place: &str) -> Result<Self, String> {
        match literal {
            Literal::Number(number) if !number.is_nan() => Ok(Self::Number(number)),
            Literal::Bool(flag) => Ok(Self::Bool(flag)),
            Literal::Text(text) => Ok(Self::Text(text)),
            other => Err(other.mismatch(place, "a number, a text, true or false")),
        }
    }

    pub(crate) fn literal(&self) -> Literal {
        match self {
            Self::Number(number) => Literal::Number(*number),
            Self::Bool(flag) => Literal::Bool(*flag),
            Self::Text(text) => Literal::Text(text.clone()),
        }
    }

    fn key(&self) -> (u8, u64, &str) {
        match self {
            Self::Number(number) => (0, number.to_bits(), ""),
            Self::Bool(flag) => (1, u64::from(*flag), ""),
            Self::Text(text) => (2, 0, text),
        }
    }
}

/// Compares the bits of numbers.
impl PartialEq for Param {
    fn eq(&self, other: &Self) -> bool {
        self.key() == other.key()
    }
}

impl Eq for Param {}

impl Hash for Param {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.key().hash(state);
    }
}

impl From<f64> for Param {
    fn from(number: f64) -> Self {
        Self::Number(number)
    }
}

impl From<bool> for Param {
    fn from(flag: bool) -> Self {
        Self::Bool(flag)
    }
}

impl From<&str> for Param {
    fn from(text: &str) -> Self {
        Self::Text(text.to_owned())
    }
}

impl Serialize for Param {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Number(number) => serializer.serialize_f64(*number),
            Self::Bool(flag) => serializer.serialize_bool(*flag),
            Self::Text(text) => serializer.serialize_str(text),
        }
    }
}

impl<'de> Deserialize<'de> for Param {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Any;

        impl Visitor<'_> for Any {
            type Value = Param;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a number, a text, true or false")
            }
            fn visit_str<E>(self, text: &str) -> Result<Param, E> {
                Ok(text.into())
            }
            fn visit_f64<E>(self, number: f64) -> Result<Param, E> {
                Ok(number.into())
            }
            fn visit_u64<E>(self, number: u64) -> Result<Param, E> {
                Ok(Param::Number(number as f64))
            }
            fn visit_i64<E>(self, number: i64) -> Result<Param, E> {
                Ok(Param::Number(number as f64))
            }
            fn visit_bool<E>(self, flag: bool) -> Result<Param, E> {
                Ok(flag.into())
            }
        }

        deserializer.deserialize_any(Any)
    }
}
