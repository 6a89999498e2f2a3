//! Plugins: systems, with what they need of a world and of a registry.

use crate::schedule::builder::ScheduleBuilder;
use crate::schedule::preparations::Preparation;
use crate::type_info::{TypeInfo, TypeKey};
use crate::world::World;
use std::sync::Arc;
#[cfg(feature = "serde")]
use {crate::persist::Registry, crate::schedule::Schedule};

/// A part of a game that is added in one call. Each method does nothing unless it is written.
///
/// ```
/// # use ecs::prelude::*;
/// # #[derive(Resource)] struct Gravity(f32);
/// # #[exclusive] fn fall(gravity: Res<Gravity>) {}
/// struct Physics { gravity: f32 }
///
/// impl Plugin for Physics {
///     fn schedule(&self, builder: ScheduleBuilder) -> ScheduleBuilder {
///         builder.add_to(Stage::FixedUpdate, fall)
///     }
///
///     fn prepare(&self, world: &mut World) {
///         world.get_resource_or_insert_with(|| Gravity(self.gravity));
///     }
/// }
///
/// let builder = Schedule::builder().plugin(Physics { gravity: 9.8 });
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a plugin",
    label = "not a plugin",
    note = "write `impl Plugin for {Self}`; to add systems alone, call `add`"
)]
#[allow(unused_variables)]
pub trait Plugin: Send + Sync + 'static {
    /// Adds its systems, states and other plugins.
    fn schedule(&self, builder: ScheduleBuilder) -> ScheduleBuilder {
        builder
    }

    /// Gives a world its resources and hooks, before the schedule's first tick. It is called once for each
    /// world and type of plugin, also for a world that continues a save.
    fn prepare(&self, world: &mut World) {}

    /// Names its types, for [`Schedule::register`].
    #[cfg(feature = "serde")]
    fn register(&self, registry: &mut Registry) {}

    /// Rebuilds what it keeps outside the world, after the world was set back to an earlier tick.
    fn restored(&self, world: &mut World) {}
}

/// A plugin of any type, as a schedule keeps it.
struct Plugged(Box<dyn Plugin>);

impl Preparation for Plugged {
    fn schedule(&self, builder: ScheduleBuilder) -> ScheduleBuilder {
        self.0.schedule(builder)
    }

    fn prepare(&self, world: &mut World) {
        self.0.prepare(world);
    }

    fn restored(&self, world: &mut World) {
        self.0.restored(world);
    }
}

impl ScheduleBuilder {
    /// Adds a plugin. A schedule has one of each type: the one that you add wins over one that a plugin adds, and
    /// `build` fails if you add two.
    #[doc(alias = "add_plugins")]
    pub fn plugin<P: Plugin>(self, plugin: P) -> Self {
        self.add_plugin(TypeInfo::of::<P>(TypeKey::UNKNOWN), Arc::new(Plugged(Box::new(plugin))))
    }
}

#[cfg(feature = "serde")]
impl Schedule {
    /// Lets each plugin name its types.
    pub fn register(&self, registry: &mut Registry) {
        self.preparations.of_type::<Plugged>().for_each(|plugged| plugged.0.register(registry));
    }
}
