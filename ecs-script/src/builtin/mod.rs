//! The 2D components that every script can name, and the systems that move entities by them.

pub(crate) mod look;
pub(crate) mod motion;
pub(crate) mod physics;
pub(crate) mod transform;

use crate::builtin::look::{Camera2D, Shape2D};
use crate::builtin::transform::{Transform, parts_of_transform};
use crate::columns::exposed::Exposed;
use ecs::Registry;

/// Under their names in scripts.
pub(crate) fn built_in_components() -> Vec<Exposed> {
    let [position, rotation, scale] = parts_of_transform();
    let shape = Exposed::with_default::<Shape2D>("Shape2D");
    let camera = Exposed::with_default::<Camera2D>("Camera2D");
    [vec![position], physics::expose(), vec![rotation, scale, shape, camera]].concat()
}

/// Under their names in scenes.
pub(crate) fn register_built_in(registry: &mut Registry) {
    registry.component::<Transform>("transform");
    registry.component::<Shape2D>("script::shape").component::<Camera2D>("script::camera");
    physics::register(registry);
    // A script could not tell a declared type from the built-in one of the same name.
    built_in_components().iter().for_each(|exposed| _ = registry.reserve_name(&exposed.name));
}
