//! The 2D components that every script can name, and the systems that move entities by them.

pub(crate) mod look;
pub(crate) mod motion;
pub(crate) mod physics;
pub(crate) mod transform;

use crate::builtin::look::{Camera2D, Shape2D};
use crate::builtin::transform::{Transform, parts_of_transform};
use crate::columns::exposed::Exposed;
use crate::columns::lens::Whole;
use ecs::Registry;

/// Under their names in scripts.
pub(crate) fn built_in_components() -> Vec<Exposed> {
    let [position, rotation, scale] = parts_of_transform();
    let shape = Exposed::new("Shape2D", Whole::<Shape2D>::new()).with_default::<Shape2D>();
    let camera = Exposed::new("Camera2D", Whole::<Camera2D>::new()).with_default::<Camera2D>();
    [vec![position], physics::expose(), vec![rotation, scale, shape, camera]].concat()
}

/// Under their names in scenes.
pub(crate) fn register_built_in(registry: &mut Registry) {
    registry.component::<Transform>("transform");
    registry.component::<Shape2D>("script::shape").component::<Camera2D>("script::camera");
    physics::register(registry);
}

/// Whether scripts or scenes give the name a meaning of their own.
pub(crate) fn is_built_in(name: &str) -> bool {
    ["state", "batch_script", "transform"].iter().chain(physics::SCENE_NAMES).any(|known| *known == name)
        || name.starts_with("script::")
        || name.starts_with("ecs::")
        || built_in_components().iter().any(|exposed| exposed.name == name)
}
