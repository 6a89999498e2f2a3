//! Units follow their orders in flocks, and carry their turrets.

use crate::map::{FlowFields, TileMap, clamped_index, tile_of};
use crate::parts::*;
use ecs::{math, prelude::*};
use glam::Vec2;

/// A unit's top speed, in tiles per second.
const SPEED: f32 = 4.0;

#[exclusive]
pub(crate) fn rebuild_flow(map: Res<TileMap>, mut flow: ResMut<FlowFields>) {
    *flow = FlowFields::of(&map);
}

#[system]
pub(crate) fn remember(transform: &Transform, previous: &mut Previous) {
    previous.0 = *transform;
}

#[for_each_pair(Near<Transform>, within = 1.5, With<Unit>, target(With<Unit>))]
pub(crate) fn sum_neighbours(
    me: &Transform,
    faction: &Faction,
    flock: &mut Flock,
    #[target] other: &Transform,
    #[target] velocity: &Velocity,
    #[target] theirs: &Faction,
) {
    let away = me.pos - other.pos;
    flock.push += away / away.length_squared().max(0.01);
    if faction == theirs {
        flock.heading += velocity.0;
        flock.count += 1.0;
    }
}

#[system]
pub(crate) fn steer(
    transform: &Transform,
    faction: &Faction,
    order: &Order,
    flock: &mut Flock,
    velocity: &mut Velocity,
    flow: Res<FlowFields>,
    time: Res<Time>,
) {
    let field = &flow.0[*faction as usize];
    let Some(last) = field.len().checked_sub(1) else { return };
    let wish = if let Order::Advance = *order {
        field[clamped_index(tile_of(transform.pos)).min(last)]
    } else if let Order::MoveTo(to) = *order {
        (to - transform.pos).clamp_length_max(1.0)
    } else {
        Vec2::ZERO
    };
    let align = if flock.count > 0.0 { flock.heading / flock.count - velocity.0 } else { Vec2::ZERO };
    let force = (wish * SPEED - velocity.0) * 3.0 + flock.push * 3.0 + align * 0.5;
    velocity.0 = (velocity.0 + force * time.dt()).clamp_length_max(SPEED);
    *flock = Flock::default();
}

#[system(With<Unit>)]
pub(crate) fn walk(transform: &mut Transform, velocity: &Velocity, map: Res<TileMap>, time: Res<Time>) {
    let next = transform.pos + velocity.0 * time.dt();
    if !map.blocked(tile_of(Vec2::new(next.x, transform.pos.y))) {
        transform.pos.x = next.x;
    }
    if !map.blocked(tile_of(Vec2::new(transform.pos.x, next.y))) {
        transform.pos.y = next.y;
    }
    if velocity.0.length_squared() > 0.01 {
        transform.rot = math::atan2(velocity.0.y, velocity.0.x);
    }
}

#[for_each_pair(ChildOf, parents_first, scalar)]
pub(crate) fn propagate(local: &LocalTransform, transform: &mut Transform, #[target] parent: &Transform) {
    transform.pos = parent.pos + Vec2::from_angle(parent.rot).rotate(local.pos);
    transform.rot = parent.rot + local.rot;
}
