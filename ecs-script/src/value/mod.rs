//! Values between a script and the host, whatever its language.

mod checks;
pub(crate) mod copy_limit;
pub(crate) mod handle;
pub(crate) mod id;
pub(crate) mod in_files;
pub(crate) mod plain;

use ecs::{Entity, Scalar};
use std::collections::BTreeMap;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::mem::discriminant;

/// A field of an event, one of a script's `params`, or a value of `ctx.shared`, which alone can be a table.
/// Two numbers are equal if their bits are.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum ScriptValue {
    /// A float or an integer.
    Number(f64),
    /// A flag.
    Bool(bool),
    /// A text, such as the name of a prefab.
    Text(String),
    /// An entity, which may be dead, or [`Entity::PLACEHOLDER`] for none. A script gets its id.
    Entity(Entity),
    /// `nil`, `null` or `undefined`.
    Nil,
    /// A table with the keys 1 to n in Lua, and an array in JavaScript.
    List(Vec<ScriptValue>),
    /// A table or an object whose keys are texts.
    Map(Vec<(String, ScriptValue)>),
    /// Any other table, as its keys and values.
    Table(Vec<(ScriptValue, ScriptValue)>),
    /// What the host has no use for, such as a function, by its description.
    #[doc(hidden)]
    Other(&'static str),
}

/// What `ctx.params` holds: numbers, flags and texts.
pub(crate) type Params = BTreeMap<String, ScriptValue>;

impl ScriptValue {
    /// The number, if it is one.
    pub fn as_number(&self) -> Option<f64> {
        if let Self::Number(number) = *self { Some(number) } else { None }
    }

    /// The flag, if it is one.
    pub fn as_bool(&self) -> Option<bool> {
        if let Self::Bool(flag) = *self { Some(flag) } else { None }
    }

    /// The entity, if it is one.
    pub fn as_entity(&self) -> Option<Entity> {
        if let Self::Entity(entity) = *self { Some(entity) } else { None }
    }

    /// The text, if it is one.
    pub fn as_text(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    pub(crate) fn map<'a>(fields: impl IntoIterator<Item = (&'a str, Self)>) -> Self {
        Self::Map(fields.into_iter().map(|(name, value)| (name.to_owned(), value)).collect())
    }

    /// A field, if it is a [`Map`](Self::Map) that has it.
    pub fn get(&self, name: &str) -> Option<&Self> {
        let Self::Map(fields) = self else { return None };
        fields.iter().find(|field| field.0 == name).map(|field| &field.1)
    }

    /// Roughly what a copy takes in a VM.
    pub(crate) fn bytes(&self) -> usize {
        const SLOT: usize = 64;
        SLOT + match self {
            Self::Text(text) => text.len(),
            Self::List(items) => items.iter().map(Self::bytes).sum(),
            Self::Map(fields) => fields.iter().map(|(_, value)| value.bytes()).sum(),
            _ => 0,
        }
    }
}

impl PartialEq for ScriptValue {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Number(a), Self::Number(b)) => a.to_bits() == b.to_bits(),
            (Self::Bool(a), Self::Bool(b)) => a == b,
            (Self::Text(a), Self::Text(b)) => a == b,
            (Self::Entity(a), Self::Entity(b)) => a == b,
            (Self::Nil, Self::Nil) => true,
            (Self::List(a), Self::List(b)) => a == b,
            (Self::Map(a), Self::Map(b)) => a == b,
            (Self::Table(a), Self::Table(b)) => a == b,
            (Self::Other(a), Self::Other(b)) => a == b,
            _ => false,
        }
    }
}

impl Eq for ScriptValue {}

/// Only `params` are hashed, so what they cannot hold hashes by its kind alone.
impl Hash for ScriptValue {
    fn hash<H: Hasher>(&self, state: &mut H) {
        match self {
            Self::Number(number) => number.to_bits().hash(state),
            Self::Bool(flag) => flag.hash(state),
            Self::Text(text) => text.hash(state),
            other => discriminant(other).hash(state),
        }
    }
}

/// As in an error message.
impl fmt::Display for ScriptValue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(value) => f.write_str(format!("{value:?}").trim_end_matches(".0")),
            Self::Bool(value) => write!(f, "{value}"),
            Self::Text(text) => write!(f, "{text:?}"),
            Self::Entity(entity) => write!(f, "the entity {entity}"),
            Self::Nil => f.write_str("nothing"),
            Self::List(_) => f.write_str("a list"),
            Self::Map(_) => f.write_str("named fields"),
            Self::Table(_) => f.write_str("a table"),
            Self::Other(description) => f.write_str(description),
        }
    }
}

impl From<Scalar> for ScriptValue {
    fn from(scalar: Scalar) -> Self {
        match scalar {
            Scalar::Number(number) => Self::Number(number),
            Scalar::Bool(flag) => Self::Bool(flag),
            Scalar::Entity(entity) => Self::Entity(entity),
            Scalar::Text(text) => text.as_str().into(),
        }
    }
}

macro_rules! conversions {
    ($($from:ty => $variant:ident),*) => {$(
        impl From<$from> for ScriptValue {
            fn from(value: $from) -> Self {
                Self::$variant(value.into())
            }
        }
    )*};
}

conversions!(f32 => Number, f64 => Number, i32 => Number, u32 => Number, bool => Bool, Entity => Entity);
conversions!(&str => Text, String => Text);
