//! The colony game, without a window: two armies flock towards each other's base, while workers carry ore to smelters.
//!
//! Its rules are written plainly, with no eye on speed. [`Colony`] lists them in their order.

#![forbid(unsafe_code)]
#![allow(missing_docs, reason = "the parts of a game are public for its programs, and are no API")]

// Random numbers follow the path of their system, and the benchmark's peers name those of `setup`, `combat` and `economy`.
pub mod combat;
mod economy;
pub mod input;
pub mod map;
pub mod modes;
mod movement;
pub mod parts;
pub mod selection;
pub mod session;
mod setup;
#[cfg(test)]
mod tests;

use ecs::prelude::*;
use map::{FlowFields, TileMap};
use modes::{App, Run, Tool};
use parts::*;
use std::time::Duration;

/// The game advances in steps of this length.
pub const STEP: Duration = Duration::from_millis(50);

/// The game, with so many units.
pub struct Colony(pub u32);

impl Colony {
    /// Adds the rules, with `targeting` as the way in which turrets find their targets. The benchmark compares several.
    pub fn schedule_with<M>(builder: ScheduleBuilder, targeting: impl IntoSystems<M>) -> ScheduleBuilder {
        use {combat::*, economy::*, movement::*};
        let orders = (input::apply_input, rebuild_flow.run_if(resource_changed::<TileMap>));
        let moving = (remember, sum_neighbours, steer, walk, propagate);
        let fighting = (targeting, aim, fire, fly, hurt, die);
        let working = (dig, reserve, fetch, deliver, smelt);
        builder
            .state(App::Menu)
            .sub_state(App::InGame, Run::Playing)
            .sub_state(Run::Playing, Tool::Command)
            .fixed_step(STEP)
            .on_enter(App::InGame, setup::new_game)
            .on_enter(Run::Paused, modes::stop_clock)
            .on_exit(Run::Paused, modes::start_clock)
            .add_to(Stage::FixedUpdate, (orders, moving, fighting, working, count_step).run_if(in_state(Run::Playing)))
    }
}

impl Plugin for Colony {
    fn schedule(&self, builder: ScheduleBuilder) -> ScheduleBuilder {
        Self::schedule_with(builder, combat::acquire)
    }

    fn prepare(&self, world: &mut World) {
        world.get_resource_or_insert_with(|| Setup { units: self.0 });
        world.init_resource::<Stats>();
        self.restored(world);
    }

    /// The flow fields are in no save and no snapshot.
    fn restored(&self, world: &mut World) {
        let flow = world.get_resource().map(FlowFields::of);
        world.insert_resource(flow.unwrap_or_default());
    }

    fn register(&self, registry: &mut Registry) {
        registry.state::<App>("app").state::<Run>("run").state::<Tool>("tool");
        registry.resource::<Stats>("stats").resource::<Setup>("setup").resource::<TileMap>("map");
        registry.component::<Transform>("transform").component::<Previous>("previous");
        registry.component::<LocalTransform>("local").component::<Velocity>("velocity");
        registry.component::<Faction>("faction");
        registry.component::<Unit>("unit").component::<NetId>("net_id").component::<Health>("health");
        registry.component::<Flock>("flock").component::<Order>("order").component::<Worker>("worker");
        registry.component::<Turret>("turret").component::<Projectile>("projectile");
        registry.component::<Item>("item").component::<OnTile>("on_tile").component::<SwitchedOff>("switched_off");
        registry.component::<Smelter>("smelter").component::<Mine>("mine");
        registry.relation::<Reserves>("reserves").relation::<HeldBy>("held_by");
        // The game's first version had another health, and a marker for each faction.
        registry.upgrade("health", |FirstHealth(hp)| Health { hp, max: 100.0 }).ignore("red").ignore("blue");
    }
}

#[exclusive]
fn count_step(mut stats: ResMut<Stats>) {
    stats.steps += 1;
}
