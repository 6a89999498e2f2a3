//! The names of this crate's types in scenes and saves.

use crate::builtin::register_built_in;
use crate::old_format::register_old_format;
use crate::world::batch_script::BatchScript;
use crate::world::input::ScriptInput;
use crate::world::progress::KeptProgress;
use crate::world::shared::{ScriptShared, ScriptSharedData, SharedIds, SharedInScene, relink, take_from_scene};
use crate::world::undelivered::Undelivered;
use ecs::Registry;

/// Adds [`BatchScript`] and the built-in components and resources to a registry, under their names in scenes.
///
/// # Panics
/// If the registry has given one of those names to another component.
pub fn register(registry: &mut Registry) {
    registry.component::<BatchScript>("batch_script").shorthand("batch_script", "path");
    registry.resource::<ScriptInput>("script::input").resource::<KeptProgress>("script::progress");
    registry.resource_with_scene_form::<ScriptShared, SharedInScene>("script::shared");
    registry.resource::<ScriptSharedData>("script::shared_data").resource::<SharedIds>("script::shared_ids");
    registry.resource::<Undelivered>("script::events");
    register_built_in(registry);
    // `ctx.spawn` takes a script's state under this name, beside the components.
    registry.reserve_name("state");
    registry.after_load(take_from_scene).after_load(|world| {
        relink(world);
        Ok(())
    });
    register_old_format(registry);
}
