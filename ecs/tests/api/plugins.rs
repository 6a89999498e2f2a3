//! A plugin is added once to a schedule, and prepares each world once.

use crate::support::*;
use ecs::prelude::*;
use ecs::{Plugin, ScheduleBuilder};

#[derive(Resource, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
struct Log(Vec<u32>);

#[exclusive]
fn note<const N: u32>(mut log: ResMut<Log>) {
    log.0.push(N);
}

struct Base(u32);

impl Plugin for Base {
    fn schedule(&self, builder: ScheduleBuilder) -> ScheduleBuilder {
        builder.add_to(Stage::Startup, note::<0>).add(note::<1>).plugin(Game)
    }

    fn prepare(&self, world: &mut World) {
        world.get_resource_or_insert_with(Log::default).0.push(self.0);
    }

    #[cfg(feature = "serde")]
    fn register(&self, registry: &mut Registry) {
        registry.resource::<Log>("log");
    }
}

struct Game;

impl Plugin for Game {
    fn schedule(&self, builder: ScheduleBuilder) -> ScheduleBuilder {
        builder.plugin(Base(20)).add(note::<2>)
    }
}

fn schedule() -> Schedule {
    Schedule::builder().plugin(Base(10)).plugin(Game).build().unwrap()
}

#[test]
fn the_first_plugin_of_a_type_counts_and_prepares_a_world_once() {
    let mut world = World::new();
    tick(&mut schedule(), &mut world);
    tick(&mut schedule(), &mut world);
    assert_eq!(world.resource::<Log>().0, [10, 0, 1, 2, 0, 1, 2]);
}

#[test]
fn the_users_own_plugin_wins_in_either_order_and_two_are_refused() {
    let mut world = World::new();
    tick(&mut Schedule::builder().plugin(Game).plugin(Base(10)).build().unwrap(), &mut world);
    assert_eq!(world.resource::<Log>().0, [10, 0, 1, 2]);
    assert_mentions(Schedule::builder().plugin(Base(1)).plugin(Base(2)).build().unwrap_err(), &["`Base`", "twice"]);
}

#[test]
#[cfg(feature = "serde")]
fn a_plugin_names_its_types_and_prepares_a_loaded_world() {
    let (mut world, mut registry) = (World::new(), Registry::new());
    schedule().register(&mut registry);
    tick(&mut schedule(), &mut world);
    let mut loaded = registry.load(&registry.save(&world).unwrap()).unwrap();
    tick(&mut schedule(), &mut loaded);
    assert_eq!(loaded.resource::<Log>().0, [10, 0, 1, 2, 10, 1, 2]);
}

#[test]
fn a_builder_with_plugins_and_closures_may_cross_threads_and_panics() {
    fn check(_: impl Send + Sync + Clone + std::panic::UnwindSafe + std::panic::RefUnwindSafe) {}
    check(Schedule::builder().plugin(Game));
}
