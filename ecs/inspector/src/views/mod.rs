//! What the page shows of a game, without changing it. Each answer has a bounded size, whatever the world's.

pub mod comparison;
pub mod map;
pub mod overview;
pub mod search;
pub mod values;

use ecs::{Entity, Name, World};
use serde_json::{Value, json};

/// The answer to one request. The server's thread finishes one that would take the game's time.
pub enum Answer {
    Now(Value),
    Later(Box<dyn FnOnce() -> Value + Send>),
}

impl Answer {
    pub fn later(finish: impl FnOnce() -> Value + Send + 'static) -> Self {
        Self::Later(Box::new(finish))
    }

    pub fn finish(self) -> Value {
        match self {
            Self::Now(value) => value,
            Self::Later(finish) => finish(),
        }
    }
}

fn name_of(world: &World, entity: Entity) -> Option<String> {
    world.get::<Name>(entity).map(|name| crate::game::clipped(name.to_string()))
}

fn link(entity: Entity, name: Option<String>) -> Value {
    json!({ "id": entity.to_string(), "name": name })
}

fn link_to(world: &World, entity: Entity) -> Value {
    link(entity, name_of(world, entity))
}
