//! The rules of the game: last until dawn. They know nothing of windows, so the web page runs them too.

mod horde;
mod loot;
mod parts;
mod weapons;

pub use horde::SIGHT;
pub use parts::*;
pub use weapons::{Upgrade, upgrade_at};

use ecs::prelude::*;
use ecs::{Plugin, ScheduleBuilder, Single, State, in_state};
use glam::Vec2;

/// The length of the night, in seconds.
pub const DAWN: f32 = 60.0;
pub const HERO_HEALTH: f32 = 100.0;
const HERO_SPEED: f32 = 10.0;

/// The game, with so many times the usual horde.
pub struct Night(pub u32);

impl Plugin for Night {
    fn schedule(&self, builder: ScheduleBuilder) -> ScheduleBuilder {
        let moving = (walk, drift, horde::separate, horde::chase, weapons::whirl, loot::attract);
        let fighting = (weapons::strike, horde::bite, hurt, weapons::fire);
        let dying = (horde::die, horde::count_kills, horde::reinforce, expire);
        let growing = (loot::drop_gems, loot::scatter, loot::collect, loot::level_up);
        builder
            .state(Phase::Playing)
            .on_enter(Phase::Playing, (enter_hero, horde::muster, loot::lay_trail))
            .add((moving, fighting, dying, growing, judge).active_if(in_state(Phase::Playing)))
    }

    fn prepare(&self, world: &mut World) {
        world.init_resource::<Input>();
        world.init_resource::<Progress>();
        world.get_resource_or_insert_with(|| Swarm { multiple: self.0 });
    }

    fn register(&self, registry: &mut Registry) {
        registry.state::<Phase>("phase").resource::<Input>("input");
        registry.resource::<Progress>("progress").resource::<Swarm>("swarm");
        registry.component::<Position>("position").component::<Velocity>("velocity").component::<Health>("health");
        registry.component::<Hero>("hero").component::<Pain>("pain").component::<Arsenal>("arsenal");
        registry.component::<Foe>("foe").component::<Speed>("speed").component::<Push>("push");
        registry.component::<Harm>("harm").component::<Blade>("blade").component::<Spark>("spark");
        registry.component::<Loot>("loot").component::<Lifetime>("lifetime");
    }
}

#[exclusive]
fn enter_hero(mut commands: Commands) {
    commands.spawn((Hero, Position(Vec2::ZERO), Health(HERO_HEALTH), Pain(0.0), Arsenal::default()));
}

#[exclusive]
fn walk(hero: Single<(&mut Position, &mut Pain)>, input: Res<Input>, time: Res<Time>) {
    let (mut at, mut pain) = hero.into_inner();
    at.0 += input.heading.normalize_or_zero() * HERO_SPEED * time.dt();
    pain.0 = (pain.0 - 4.0 * time.dt()).max(0.0);
}

#[system]
fn drift(at: &mut Position, velocity: &Velocity, time: Res<Time>) {
    at.0 += velocity.0 * time.dt();
}

#[system]
fn hurt(hit: On<Hit>, health: &mut Health, pain: Option<&mut Pain>) {
    health.0 -= hit.damage;
    if let Some(pain) = pain {
        pain.0 = 1.0;
    }
}

#[system]
fn expire(entity: Entity, lifetime: &mut Lifetime, time: Res<Time>, mut commands: Commands) {
    lifetime.0 -= time.dt();
    if lifetime.0 <= 0.0 {
        commands.despawn(entity);
    }
}

#[exclusive]
fn judge(
    health: Single<&Health, With<Hero>>,
    time: Res<Time>,
    mut progress: ResMut<Progress>,
    mut phase: ResMut<State<Phase>>,
) {
    progress.seconds += time.dt();
    if health.0 <= 0.0 {
        phase.set(Phase::Lost);
    } else if progress.seconds >= DAWN {
        phase.set(Phase::Won);
    }
}

/// The direction that is so many whole turns from the right. It has the same bits on every platform.
fn heading(turns: f32) -> Vec2 {
    let (sin, cos) = ecs::math::sin_cos(turns * std::f32::consts::TAU);
    Vec2::new(cos, sin)
}
