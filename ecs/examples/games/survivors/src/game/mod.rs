//! The rules of the stress mode: an endless horde of one size. The benchmark and its peers play them to the same bits.

mod combat;
mod horde;
mod parts;

pub use parts::*;

use ecs::prelude::*;
use ecs::{DespawnOnExit, Plugin, Prefabs, ScheduleBuilder, Single, State, Timer, in_state};
use glam::Vec2;
use std::time::Duration;

/// Nobody leaves the square that reaches this far from the middle.
pub const ARENA: f32 = 80.0;
pub const HERO_HEALTH: f32 = 1000.0;
const HERO_SPEED: f32 = 9.0;

/// The game, with so many enemies.
pub struct Survivors(pub u32);

impl Plugin for Survivors {
    fn schedule(&self, builder: ScheduleBuilder) -> ScheduleBuilder {
        let moving = (walk, combat::fly, combat::strike, horde::separate, horde::wander, horde::chase);
        let fighting = (combat::bite, combat::hurt, combat::recover, combat::fire);
        let dying = (horde::die, horde::respawn, lose);
        builder
            .state(Mode::Playing)
            .on_enter(Mode::Playing, (enter_hero, horde::muster))
            .add((moving, fighting, dying).active_if(in_state(Mode::Playing)))
            .add(restart.active_if(in_state(Mode::Over)))
    }

    fn prepare(&self, world: &mut World) {
        world.init_resource::<Input>();
        world.get_resource_or_insert_with(|| Horde { size: self.0, kills: 0 });
        if !world.contains_resource::<Prefabs>() {
            let mut registry = Registry::new();
            self.register(&mut registry);
            registry.load_scene(world, include_str!("prefabs.json")).expect("the prefabs fit the types");
        }
    }

    fn register(&self, registry: &mut Registry) {
        registry.state::<Mode>("mode").resource::<Horde>("horde").resource::<Input>("input");
        registry.component::<Position>("position").component::<Velocity>("velocity").component::<Health>("health");
        registry.component::<Hero>("hero").component::<Gun>("gun").component::<Bullet>("bullet");
        registry.component::<Enemy>("enemy").component::<Speed>("speed").component::<Slowed>("slowed");
        registry.component::<Whim>("whim").component::<Push>("push").component::<Jaws>("jaws");
    }
}

#[exclusive]
fn enter_hero(mut commands: Commands) {
    let gun = Gun { reload: Timer::repeating(Duration::from_millis(25)), aim: Vec2::X };
    commands.spawn((Hero, Position(Vec2::ZERO), Health(HERO_HEALTH), gun, DespawnOnExit(Mode::Playing)));
}

#[exclusive]
fn walk(mut hero: Single<&mut Position, With<Hero>>, input: Res<Input>, time: Res<Time>) {
    hero.0 = within_arena(hero.0 + input.heading.normalize_or_zero() * HERO_SPEED * time.dt());
}

#[exclusive]
fn lose(hero: Single<&Health, With<Hero>>, mut mode: ResMut<State<Mode>>) {
    if hero.0 <= 0.0 {
        mode.set(Mode::Over);
    }
}

#[exclusive]
fn restart(input: Res<Input>, mut mode: ResMut<State<Mode>>) {
    if input.confirm {
        mode.set(Mode::Playing);
    }
}

fn within_arena(at: Vec2) -> Vec2 {
    at.max(Vec2::splat(-ARENA)).min(Vec2::splat(ARENA))
}
