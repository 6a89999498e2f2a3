//! Turrets find enemies and shoot at them.

use crate::modes::App;
use crate::parts::*;
use ecs::{math, prelude::*};

/// How far a turret reaches, in tiles.
pub const RANGE: f32 = 8.0;

/// A turret keeps its target while that is in range, and otherwise takes the nearest enemy.
#[system(scalar)]
pub fn acquire(
    transform: &Transform,
    faction: &Faction,
    turret: &mut Turret,
    nearby: Nearby<Transform, With<Unit>, Faction>,
    units: Query<&Transform, With<Unit>>,
) {
    let is_in_range = |unit| units.get(unit).is_ok_and(|at| at.pos.distance(transform.pos) <= RANGE);
    if !turret.target.is_some_and(is_in_range) {
        turret.target = nearby.without_key(faction).nearest(transform.coords(), RANGE).map(|(enemy, _)| enemy);
    }
}

#[system(scalar)]
pub(crate) fn aim(
    transform: &Transform,
    turret: &Turret,
    local: &mut LocalTransform,
    units: Query<&Transform, With<Unit>>,
) {
    if let Some(target) = turret.target.and_then(|unit| units.get(unit).ok()) {
        let to = target.pos - transform.pos;
        local.rot += math::atan2(to.y, to.x) - transform.rot;
    }
}

#[system]
pub(crate) fn fire(
    transform: &Transform,
    faction: &Faction,
    turret: &mut Turret,
    time: Res<Time>,
    mut random: Random,
    mut commands: Commands,
) {
    if turret.reload.tick(time.delta()).just_finished()
        && let Some(target) = turret.target
    {
        let shot = Projectile { target, damage: random.range(5.0..15.0), ttl: 1.0 };
        commands.spawn((shot, *faction, *transform, Previous(*transform), DespawnOnExit(App::InGame)));
    }
}

#[system(Without<Unit>, scalar)]
pub(crate) fn fly(
    me: Entity,
    transform: &mut Transform,
    shot: &mut Projectile,
    units: Query<&Transform, With<Unit>>,
    time: Res<Time>,
    mut hits: EventWriter<Hit>,
    mut commands: Commands,
) {
    shot.ttl -= time.dt();
    let Ok(target) = units.get(shot.target) else { return commands.despawn(me) };
    transform.pos = transform.pos.move_towards(target.pos, 20.0 * time.dt());
    if transform.pos.distance(target.pos) < 0.3 {
        hits.write(Hit { victim: shot.target, damage: shot.damage });
        commands.despawn(me);
    } else if shot.ttl <= 0.0 {
        commands.despawn(me);
    }
}

#[system]
pub(crate) fn hurt(health: &mut Health, hit: On<Hit>) {
    health.hp -= hit.damage;
}

#[system(Changed<Health>, scalar)]
pub(crate) fn die(me: Entity, health: &Health, mut stats: ResMut<Stats>, mut commands: Commands) {
    if health.hp <= 0.0 {
        stats.kills += 1;
        commands.despawn(me);
    }
}
