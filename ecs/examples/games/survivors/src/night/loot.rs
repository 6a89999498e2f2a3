//! Things to pick up. They lie at a distance and do not last, so the hero has to move.

use super::parts::*;
use super::weapons::{self, Upgrade};
use super::{HERO_HEALTH, heading};
use ecs::prelude::*;
use ecs::{Random, Single};
use glam::Vec2;

const MAGNET_REACH: f32 = 4.5;
const GEM_CHANCE: f32 = 0.06;

/// The first gems, which lead away from the start.
#[exclusive]
pub fn lay_trail(mut commands: Commands) {
    for step in (0..12).map(|step| step as f32) {
        commands.spawn((Loot::Gem, Position(heading(step / 12.0) * (8.0 + step * 0.5))));
    }
}

#[exclusive]
pub fn drop_gems(kills: EventReader<Killed>, swarm: Res<Swarm>, mut random: Random, mut commands: Commands) {
    for &Killed(at) in kills.read() {
        if random.chance(swarm.share()) {
            commands.spawn((Spark, Position(at), Velocity(heading(random.f32()) * 7.0), Lifetime(0.3)));
        }
        if random.chance(GEM_CHANCE * swarm.share()) {
            commands.spawn((Loot::Gem, Position(at)));
        }
    }
}

/// About once in two seconds, a heart or a bomb amid some gems.
#[exclusive]
pub fn scatter(hero: Single<&Position, With<Hero>>, time: Res<Time>, mut random: Random, mut commands: Commands) {
    if random.chance(time.dt() / 2.0) {
        let middle = hero.0 + heading(random.f32()) * random.range(16.0..30.0);
        commands.spawn((if random.chance(0.6) { Loot::Heart } else { Loot::Bomb }, Position(middle)));
        for corner in [Vec2::X, Vec2::Y, Vec2::NEG_X, Vec2::NEG_Y] {
            commands.spawn((Loot::Gem, Position(middle + corner * 2.5)));
        }
    }
}

#[system(With<Loot>, Without<Hero>)]
pub fn attract(at: &mut Position, hero: Single<&Position, With<Hero>>, time: Res<Time>) {
    let towards = hero.0 - at.0;
    if towards.length_squared() < MAGNET_REACH * MAGNET_REACH {
        at.0 += towards.normalize_or_zero() * 20.0 * time.dt();
    }
}

#[exclusive]
pub fn collect(
    hero: Single<(&Position, &mut Health), With<Hero>>,
    loot: Query<(Entity, &Loot, &Position)>,
    mut progress: ResMut<Progress>,
    mut commands: Commands,
) {
    let (hero, mut health) = hero.into_inner();
    for (entity, loot, _) in loot.iter().filter(|(.., at)| at.0.distance_squared(hero.0) < 1.0) {
        match loot {
            Loot::Gem => progress.gems += 1,
            Loot::Heart => health.0 = (health.0 + 25.0).min(HERO_HEALTH),
            Loot::Bomb => weapons::burst(hero.0, 100, 20.0, &mut commands),
        }
        commands.despawn(entity);
    }
}

#[exclusive]
pub fn level_up(hero: Single<&Position, With<Hero>>, mut progress: ResMut<Progress>, mut commands: Commands) {
    let Some(gems) = progress.gems.checked_sub(progress.gems_needed()) else { return };
    *progress = Progress { gems, level: progress.level + 1, levelled_at: progress.seconds, ..*progress };
    if weapons::upgrade_at(progress.level) == Upgrade::Blades {
        weapons::add_blades(hero.0, &progress, &mut commands);
    }
}
