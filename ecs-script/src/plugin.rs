//! Scripts as a part of a Rust game.

use crate::builtin::motion::native_motion;
use crate::registry::register;
use crate::scripts::Scripts;
use crate::systems::run_scripts;
use crate::world::input::ScriptInput;
use ecs::prelude::*;

/// Adds [`run_scripts`] and then [`native_motion`] to `Update`, and names this crate's types for `Schedule::register`.
/// Each world that the schedule ticks gets a [`Scripts`] with these settings, unless it has one, and a [`ScriptInput`].
///
/// ```
/// use ecs::prelude::*;
/// use ecs_script::Scripts;
///
/// let mut schedule = Schedule::builder().plugin(Scripts::builder(".").build()?).build()?;
/// let mut world = World::new();
/// schedule.tick(&mut world, std::time::Duration::from_millis(16))?;
/// assert_eq!(world.resource_mut::<Scripts>().take_errors(), []);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
impl Plugin for Scripts {
    fn schedule(&self, builder: ScheduleBuilder) -> ScheduleBuilder {
        builder.add(run_scripts).add(native_motion())
    }

    fn prepare(&self, world: &mut World) {
        world.get_resource_or_insert_with(|| self.with_nothing_loaded());
        world.init_resource::<ScriptInput>();
    }

    fn register(&self, registry: &mut Registry) {
        register(registry);
    }
}
