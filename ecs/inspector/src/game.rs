//! What one call of `Inspector::tick` is lent, and how the page names the things in it.

use ecs::inspect::ValueId;
use ecs::{Entity, Registry, Schedule, Time, World};
use serde::de::Error;
use serde::{Deserialize, Deserializer};
use std::fmt;

/// The error is a sentence for the page.
pub type Result<T> = std::result::Result<T, String>;

/// Longer texts are cut, so that a huge value cannot flood the page or the log.
const LONGEST_TEXT: usize = 2000;

pub struct Game<'a> {
    pub schedule: &'a mut Schedule,
    pub world: &'a mut World,
    pub registry: &'a Registry,
}

/// The number of the last tick, or 0 before the first.
pub fn frame_of(world: &World) -> u64 {
    world.get_resource().map_or(0, Time::frame)
}

pub fn clipped(mut text: String) -> String {
    if text.len() > LONGEST_TEXT {
        text = format!("{}…", &text[..text.floor_char_boundary(LONGEST_TEXT)]);
    }
    text
}

/// It stops the value's `Debug` at the limit, as that of a large one would take long.
pub fn clipped_debug(world: &World, id: ValueId) -> Option<String> {
    struct Limited(String);
    impl fmt::Write for Limited {
        fn write_str(&mut self, piece: &str) -> fmt::Result {
            self.0.push_str(piece);
            if self.0.len() > LONGEST_TEXT { Err(fmt::Error) } else { Ok(()) }
        }
    }
    let mut text = Limited(String::new());
    world.write_debug(id, &mut text).then(|| clipped(text.0))
}

/// An entity, spelled as in `12v1`.
#[derive(Clone, Copy)]
pub struct Id(pub Entity);

impl<'de> Deserialize<'de> for Id {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map(Self).map_err(D::Error::custom)
    }
}

/// A component, a pair or a resource.
#[derive(Deserialize)]
pub struct Address {
    entity: Option<Id>,
    target: Option<Id>,
    #[serde(rename = "type")]
    type_path: String,
}

impl Address {
    pub fn resolve(&self, world: &World) -> Result<ValueId> {
        let is_it =
            |id: &ValueId| id.type_path() == self.type_path && id.owner().target() == self.target.map(|it| it.0);
        let found = match self.entity {
            Some(Id(entity)) => world.inspect(entity).values().find(is_it),
            None => world.resource_values().find(is_it),
        };
        found.ok_or_else(|| "that value is gone".into())
    }
}
