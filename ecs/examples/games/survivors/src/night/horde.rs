//! The foes: how they come, move and go. They come in packs, which leaves gaps to run through.

use super::parts::*;
use super::{DAWN, heading};
use ecs::prelude::*;
use ecs::{Near, Random, Single};
use glam::Vec2;

/// How far the hero sees. New packs gather beyond it.
pub const SIGHT: f32 = 56.0;
/// A foe that falls this far behind makes room for a new one.
const LEASH: f32 = 72.0;
const PACK: u32 = 50;
const FOES_AT_DUSK: f32 = 1500.0;
const FOES_AT_DAWN: f32 = 3000.0;
const BITE_REACH: f32 = 1.3;
/// The damage in a second.
const BITE: f32 = 3.0;

fn spawn_pack(middle: Vec2, seconds: f32, swarm: &Swarm, random: &mut Random, commands: &mut Commands) {
    // Runners join after 8 seconds, and brutes after 20.
    let (foe, speed, health) = match random.range(0..8) {
        0 if seconds > 8.0 => (Foe::Runner, 7.5, 1.0),
        1 | 2 if seconds > 20.0 => (Foe::Brute, 2.6, 9.0),
        _ => (Foe::Walker, 3.6, 2.0),
    };
    let health = Health(health * (1.0 + seconds / DAWN));
    commands.spawn_batch(Vec::from_iter((0..PACK * swarm.multiple).map(|_| {
        let at = middle + heading(random.f32()) * 3.5 * random.f32().sqrt();
        (foe, Position(at), Speed(speed * random.range(0.9..1.1)), health)
    })));
}

#[exclusive]
pub fn muster(swarm: Res<Swarm>, mut random: Random, mut commands: Commands) {
    for _ in 0..FOES_AT_DUSK as u32 / PACK {
        let middle = heading(random.f32()) * random.range(28.0..SIGHT + 8.0);
        spawn_pack(middle, 0.0, &swarm, &mut random, &mut commands);
    }
}

#[exclusive]
pub fn reinforce(
    foes: Query<&Foe>,
    hero: Single<&Position, With<Hero>>,
    swarm: Res<Swarm>,
    progress: Res<Progress>,
    mut random: Random,
    mut commands: Commands,
) {
    let wanted = FOES_AT_DUSK + (FOES_AT_DAWN - FOES_AT_DUSK) * progress.seconds / DAWN;
    if foes.count() as f32 * swarm.share() + PACK as f32 <= wanted {
        let middle = hero.0 + heading(random.f32()) * (SIGHT + 4.0);
        spawn_pack(middle, progress.seconds, &swarm, &mut random, &mut commands);
    }
}

#[for_each_pair(Near<Position>, within = |swarm: &Swarm| swarm.spacing(), target(With<Foe>))]
pub fn separate(at: &Position, push: &mut Push, #[target] other: &Position, swarm: Res<Swarm>) {
    let away = at.0 - other.0;
    push.0 += away.normalize_or_zero() * (1.0 - away.length() / swarm.spacing());
}

#[system(Without<Hero>)]
pub fn chase(at: &mut Position, push: &mut Push, speed: &Speed, hero: Single<&Position, With<Hero>>, time: Res<Time>) {
    at.0 += ((hero.0 - at.0).normalize_or_zero() * speed.0 + push.0 * 9.0) * time.dt();
    push.0 = Vec2::ZERO;
}

#[system(With<Foe>)]
pub fn bite(
    at: &Position,
    hero: Single<(Entity, &Position), With<Hero>>,
    swarm: Res<Swarm>,
    time: Res<Time>,
    mut hits: EventWriter<Hit>,
) {
    let (victim, hero) = *hero;
    if at.0.distance_squared(hero.0) < BITE_REACH * BITE_REACH {
        hits.write(Hit { victim, damage: BITE * swarm.share() * time.dt() });
    }
}

#[system(With<Foe>)]
pub fn die(
    foe: Entity,
    at: &Position,
    health: &Health,
    hero: Single<&Position, With<Hero>>,
    mut commands: Commands,
    mut kills: EventWriter<Killed>,
) {
    if health.0 <= 0.0 {
        kills.write(Killed(at.0));
    }
    if health.0 <= 0.0 || at.0.distance_squared(hero.0) > LEASH * LEASH {
        commands.despawn(foe);
    }
}

#[exclusive]
pub fn count_kills(kills: EventReader<Killed>, mut progress: ResMut<Progress>) {
    progress.kills += kills.read().count() as u32;
}
