//! The 2D components that every script can name, and the systems that move entities by them.

pub(crate) mod look;
pub(crate) mod motion;
pub(crate) mod physics;
pub(crate) mod placement;
pub(crate) mod transform;

use crate::builtin::look::{Camera2D, Shape2D, Sprite2D, Text2D};
use crate::builtin::transform::{Transform, parts_of_transform};
use crate::columns::exposed::Exposed;
use ecs::Registry;

/// Under their names in scripts.
pub(crate) fn built_in_components() -> Vec<Exposed> {
    let [position, rotation, scale] = parts_of_transform();
    let shape = Exposed::with_default::<Shape2D>("Shape2D");
    let camera = Exposed::with_default::<Camera2D>("Camera2D");
    // Scenes have been free to declare these names.
    let looks = [Exposed::with_default::<Text2D>("Text2D"), Exposed::with_default::<Sprite2D>("Sprite2D")];
    let mut giving_way = [looks, placement::expose()].concat();
    giving_way.iter_mut().for_each(|exposed| exposed.gives_way = true);
    [vec![position], physics::expose(), vec![rotation, scale, shape, camera], giving_way].concat()
}

/// Under their names in scenes.
pub(crate) fn register_built_in(registry: &mut Registry) {
    registry.component::<Transform>("transform");
    registry.component::<Shape2D>("script::shape").component::<Camera2D>("script::camera");
    registry.component::<Text2D>("script::text").component::<Sprite2D>("script::sprite");
    physics::register(registry);
    // A script could not tell a declared type from the built-in one of the same name.
    built_in_components()
        .iter()
        .filter(|exposed| !exposed.gives_way)
        .for_each(|exposed| _ = registry.reserve_name(&exposed.name));
}
