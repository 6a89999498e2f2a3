//! The built-in `Name` component.

use crate::storage::component::Component;
use crate::storage::place::Whole;
use crate::type_info::TypeKey;
use crate::types::clones::{Cloner, Clones};
use crate::types::looks::Looks;
use std::fmt;
use std::ops::Deref;

/// What people call an entity: the `name` of a scene's entity. It need not be unique.
///
/// ```
/// # use ecs::{Name, World};
/// let mut world = World::new();
/// let hare = world.spawn(Name::new("hare"));
/// assert_eq!(world.get::<Name>(hare).unwrap().as_str(), "hare");
/// ```
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Default, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(transparent))]
pub struct Name(Box<str>);

impl Component for Name {
    type Storage = Whole;
    const KEY: TypeKey = TypeKey::new("Name", "ecs::Name");
    const CLONE: Cloner<Self> = Clones::CLONE;
    const LOOKS: Looks<Self> = Looks::DEBUG;
}

impl Name {
    /// A name of any text.
    pub fn new(name: impl Into<String>) -> Self {
        Self(name.into().into())
    }

    /// The text.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl Deref for Name {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl AsRef<str> for Name {
    fn as_ref(&self) -> &str {
        &self.0
    }
}

impl From<&str> for Name {
    fn from(name: &str) -> Self {
        Self::new(name)
    }
}

impl From<String> for Name {
    fn from(name: String) -> Self {
        Self::new(name)
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
