//! Bullets, bites and what they do.

use super::parts::*;
use ecs::prelude::*;
use ecs::{Near, On, PersistError, Prefabs, Single, Timer};
use glam::Vec2;
use std::time::Duration;

const BULLETS_PER_SHOT: u32 = 10;
/// The golden angle, which spreads the bullets evenly.
const TURN: Vec2 = Vec2::new(-0.737_368_9, 0.675_490_3);

#[exclusive]
pub fn fire(
    hero: Single<(&Position, &mut Gun)>,
    prefabs: Res<Prefabs>,
    time: Res<Time>,
    mut commands: Commands,
) -> Result<(), PersistError> {
    let (at, mut gun) = hero.into_inner();
    for _ in 0..gun.reload.tick(time.delta()).times_finished() * BULLETS_PER_SHOT {
        gun.aim = TURN.rotate(gun.aim).normalize();
        commands.spawn_prefab(prefabs.get("bullet")?, (*at, Velocity(gun.aim * 10.0)));
    }
    Ok(())
}

#[system]
pub fn fly(
    entity: Entity,
    at: &mut Position,
    velocity: &Velocity,
    bullet: &mut Bullet,
    time: Res<Time>,
    mut commands: Commands,
) {
    at.0 += velocity.0 * time.dt();
    bullet.life -= time.dt();
    if bullet.life <= 0.0 {
        commands.despawn(entity);
    }
}

/// A bullet passes through, and hurts in each tick that it touches.
#[for_each_pair(Near<Position>, within = 0.5, scalar, With<Bullet>, target(With<Enemy>))]
pub fn strike(#[target] victim: Entity, mut hits: EventWriter<Hit>) {
    hits.write(Hit { victim, damage: 1.0 });
}

#[system]
pub fn bite(
    at: &Position,
    jaws: &mut Jaws,
    hero: Single<(Entity, &Position), With<Hero>>,
    time: Res<Time>,
    mut hits: EventWriter<Hit>,
) {
    let (victim, hero) = *hero;
    jaws.0 -= time.dt();
    if jaws.0 <= 0.0 && at.0.distance_squared(hero.0) < 2.0 {
        jaws.0 = 1.0;
        hits.write(Hit { victim, damage: 10.0 });
    }
}

#[system]
pub fn hurt(hit: On<Hit>, health: &mut Health, speed: Option<&Speed>, is_slowed: Has<Slowed>, mut commands: Commands) {
    health.0 -= hit.damage;
    if let Some(&Speed(usual_speed)) = speed.filter(|_| !is_slowed) {
        let timer = Timer::once(Duration::from_millis(500));
        commands.insert(hit.victim, (Slowed { timer, usual_speed }, Speed(usual_speed * 0.4)));
    }
}

#[system(scalar)]
pub fn recover(enemy: Entity, slowed: &mut Slowed, speed: &mut Speed, time: Res<Time>, mut commands: Commands) {
    if slowed.timer.tick(time.delta()).is_finished() {
        speed.0 = slowed.usual_speed;
        commands.remove::<Slowed>(enemy);
    }
}
