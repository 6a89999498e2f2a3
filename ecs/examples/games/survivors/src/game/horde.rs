//! The enemies: how they come, move and go.

use super::parts::*;
use super::within_arena;
use ecs::prelude::*;
use ecs::{Near, PersistError, Prefabs, Random, Single};
use glam::Vec2;

/// How far from the middle they appear.
const RIM: f32 = 75.0;

fn any_heading(random: &mut Random) -> Vec2 {
    Vec2::new(random.range(-1.0..1.0), random.range(-1.0..1.0))
}

/// They grow tougher with each kill.
fn recruit(horde: &Horde, distance: f32, random: &mut Random) -> (Position, Health) {
    (Position(any_heading(random).normalize_or(Vec2::X) * distance), Health(100.0 + horde.kills as f32 / 200.0))
}

#[exclusive]
pub fn muster(
    mut horde: ResMut<Horde>,
    prefabs: Res<Prefabs>,
    mut random: Random,
    mut commands: Commands,
) -> Result<(), PersistError> {
    horde.kills = 0;
    for _ in 0..horde.size {
        commands.spawn_prefab(prefabs.get("enemy")?, recruit(&horde, random.range(20.0..RIM), &mut random));
    }
    Ok(())
}

#[system]
pub fn wander(whim: &mut Whim, mut random: Random) {
    if random.chance(0.02) {
        whim.0 = any_heading(&mut random);
    }
}

#[for_each_pair(Near<Position>, within = 1.0, target(With<Enemy>))]
pub fn separate(at: &Position, push: &mut Push, #[target] other: &Position) {
    let away = at.0 - other.0;
    push.0 += away.normalize_or_zero() * (1.0 - away.length()) * 4.0;
}

#[system(Without<Hero>)]
pub fn chase(
    at: &mut Position,
    push: &mut Push,
    whim: &Whim,
    speed: &Speed,
    hero: Single<&Position, With<Hero>>,
    time: Res<Time>,
) {
    let heading = (hero.0 - at.0).normalize_or_zero() + whim.0 * 0.5;
    at.0 = within_arena(at.0 + (heading * speed.0 + push.0) * time.dt());
    push.0 = Vec2::ZERO;
}

#[system(With<Enemy>)]
pub fn die(enemy: Entity, health: &Health, mut commands: Commands, mut deaths: EventWriter<Died>) {
    if health.0 <= 0.0 {
        commands.despawn(enemy);
        deaths.write(Died);
    }
}

#[exclusive]
pub fn respawn(
    deaths: EventReader<Died>,
    mut horde: ResMut<Horde>,
    prefabs: Res<Prefabs>,
    mut random: Random,
    mut commands: Commands,
) -> Result<(), PersistError> {
    for Died in deaths.read() {
        horde.kills += 1;
        commands.spawn_prefab(prefabs.get("enemy")?, recruit(&horde, RIM, &mut random));
    }
    Ok(())
}
