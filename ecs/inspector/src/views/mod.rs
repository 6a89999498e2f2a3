//! What the page shows of a game, without changing it. Each answer has a bounded size, whatever the world's.

pub mod comparison;
pub mod map;
pub mod overview;
pub mod search;
pub mod values;

use ecs::{Entity, Name, World};
use serde_json::{Value, json};

fn link_to(world: &World, entity: Entity) -> Value {
    json!({ "id": entity.to_string(), "name": world.get::<Name>(entity).map(|name| crate::game::clipped(name.to_string())) })
}
