//! The components, and what each rule does to one entity. `E` is a library's handle.

use super::map::Map;
use super::{DT, RANGE, SPEED, STEP_MILLIS};
use crate::dice::Dice;
use crate::grid::Grid;
use crate::math::atan2;
use bench_kit::jobs::colony::pose;
use glam::{IVec2, Vec2};

macro_rules! components {
    ($($item:item)*) => {$(
        #[cfg_attr(feature = "enabled", derive(bevy_ecs::component::Component))]
        $item
    )*};
}

components! {
    #[derive(Clone, Copy, Default)]
    pub(super) struct Transform { pub pos: Vec2, pub rot: f32 }
    #[derive(Default)]
    pub(super) struct Previous(pub Transform);
    #[derive(Default)]
    pub(super) struct Velocity(pub Vec2);
    /// 0 or 1.
    #[derive(Clone, Copy, PartialEq)]
    pub(super) struct Faction(pub u8);
    /// Its place in the order of spawning, which settles ties.
    pub(super) struct Unit(pub u32);
    pub(super) struct Health(pub f32);
    #[derive(Default)]
    pub(super) struct Flock { push: Vec2, heading: Vec2, count: f32 }
    pub(super) enum Order { Advance, MoveTo(Vec2), Hold }
    /// A soldier's turret.
    pub(super) struct Armed<E: Send + Sync + 'static>(pub E);
    /// A turret's unit, and its place on that.
    pub(super) struct Mount<E: Send + Sync + 'static> { pub unit: E, pub local: Transform }
    pub(super) struct Turret<E: Send + Sync + 'static> { pub reload: Timer, pub target: Option<E> }
    pub(super) struct Projectile<E: Send + Sync + 'static> { pub target: E, pub damage: f32, ttl: f32 }
    pub(super) enum Worker<E: Send + Sync + 'static> { Idle, Fetching(E), Carrying(E) }
    #[derive(PartialEq)]
    pub(super) enum Item { Ore, Ingot }
    pub(super) struct OnGround { pub is_reserved: bool }
    pub(super) struct Mine { pub work: Timer, pub tile: IVec2 }
    pub(super) struct Smelter<E: Send + Sync + 'static> { pub work: Timer, pub is_on: bool, pub stock: Vec<E> }
}

/// It repeats, and has the id from which its entity draws random numbers.
#[derive(Clone, Copy)]
pub(super) struct Timer {
    pub elapsed: u32,
    pub period: u32,
    pub id: u32,
}

impl Timer {
    #[inline(always)]
    pub(super) fn tick(&mut self) -> bool {
        self.elapsed += STEP_MILLIS;
        let is_due = self.elapsed >= self.period;
        self.elapsed -= if is_due { self.period } else { 0 };
        is_due
    }
}

impl Transform {
    pub(super) fn on(tile: IVec2) -> Self {
        Self { pos: tile.as_vec2() + 0.5, rot: 0.0 }
    }

    pub(super) fn digest(&self) -> u64 {
        pose(self.pos, self.rot)
    }
}

/// The units, each with its number, velocity and faction.
pub(super) type Crowd = Grid<Vec2, (u32, Vec2, Faction)>;

#[inline(always)]
pub(super) fn sum_neighbours(unit: &Unit, pos: Vec2, faction: Faction, crowd: &Crowd) -> Flock {
    let mut flock = Flock::default();
    crowd.for_each_near(pos, |other, (number, velocity, theirs)| {
        if number != unit.0 {
            let away = pos - other;
            flock.push += away / away.length_squared().max(0.01);
            // Adding 0 changes no sum, and spares a branch.
            let is_ours = f32::from(faction == theirs);
            flock.heading += velocity * is_ours;
            flock.count += is_ours;
        }
    });
    flock
}

#[inline(always)]
pub(super) fn steer(pos: Vec2, faction: Faction, order: &Order, flock: &Flock, velocity: &mut Vec2, map: &Map) {
    let wish = match *order {
        Order::Advance => map.flow(faction.0.into(), pos),
        Order::MoveTo(to) => (to - pos).clamp_length_max(1.0),
        Order::Hold => Vec2::ZERO,
    };
    let align = if flock.count > 0.0 { flock.heading / flock.count - *velocity } else { Vec2::ZERO };
    let force = (wish * SPEED - *velocity) * 3.0 + flock.push * 3.0 + align * 0.5;
    *velocity = (*velocity + force * DT).clamp_length_max(SPEED);
}

#[inline(always)]
pub(super) fn walk(transform: &mut Transform, velocity: Vec2, map: &Map) {
    let next = transform.pos + velocity * DT;
    if !map.is_blocked(Vec2::new(next.x, transform.pos.y)) {
        transform.pos.x = next.x;
    }
    if !map.is_blocked(Vec2::new(transform.pos.x, next.y)) {
        transform.pos.y = next.y;
    }
    if velocity.length_squared() > 0.01 {
        transform.rot = atan2(velocity.y, velocity.x);
    }
}

#[inline(always)]
pub(super) fn propagate(local: Transform, parent: Transform) -> Transform {
    Transform { pos: parent.pos + Vec2::from_angle(parent.rot).rotate(local.pos), rot: parent.rot + local.rot }
}

/// The units of one faction, each with its number.
pub(super) type Army<E> = Grid<Vec2, (u32, E)>;

#[inline(always)]
pub(super) fn is_in_range(pos: Vec2, target: Option<Vec2>) -> bool {
    target.is_some_and(|at| at.distance(pos) <= RANGE)
}

/// `place_of` gives the place of a unit that is alive.
#[inline(always)]
pub(super) fn acquire<E: Copy>(
    pos: Vec2,
    target: &mut Option<E>,
    enemies: &Army<E>,
    place_of: impl Fn(E) -> Option<Vec2>,
) {
    if !is_in_range(pos, target.and_then(place_of)) {
        let mut least = (f32::INFINITY, 0);
        *target = None;
        enemies.for_each_within(pos, RANGE, |at, (number, enemy)| {
            if (at.distance_squared(pos), number) < least {
                (least, *target) = ((at.distance_squared(pos), number), Some(enemy));
            }
        });
    }
}

#[inline(always)]
pub(super) fn aim(transform: &Transform, local: &mut Transform, target: Vec2) {
    let to = target - transform.pos;
    local.rot += atan2(to.y, to.x) - transform.rot;
}

#[inline(always)]
pub(super) fn fire<E: Copy + Send + Sync>(turret: &mut Turret<E>, key: u64) -> Option<Projectile<E>> {
    let target = turret.reload.tick().then_some(turret.target)??;
    Some(Projectile { target, damage: Dice::new(key, turret.reload.id).range(5.0, 15.0), ttl: 1.0 })
}

#[derive(PartialEq)]
pub(super) enum Flight {
    GoesOn,
    Hits,
    Ends,
}

#[inline(always)]
pub(super) fn fly<E: Send + Sync>(pos: &mut Vec2, shot: &mut Projectile<E>, target: Option<Vec2>) -> Flight {
    shot.ttl -= DT;
    let Some(target) = target else { return Flight::Ends };
    *pos = pos.move_towards(target, 20.0 * DT);
    match pos.distance(target) < 0.3 {
        true => Flight::Hits,
        false if shot.ttl <= 0.0 => Flight::Ends,
        false => Flight::GoesOn,
    }
}

/// Where new ore lies.
pub(super) fn dig(mine: &mut Mine, key: u64) -> Option<Transform> {
    let mut dice = Dice::new(key, mine.work.id);
    let mut offset = || dice.below(7) as i32 - 3;
    mine.work.tick().then(|| Transform::on(mine.tile + IVec2::new(offset(), offset())))
}

/// Free ore and smelters are so few that a scan beats any index.
#[inline(always)]
pub(super) fn nearest<E: Copy>(places: &[(E, Vec2)], pos: Vec2, radius: f32) -> Option<(E, Vec2)> {
    let (mut least, mut found) = ((radius * radius).next_up(), None);
    for &(entity, at) in places {
        if at.distance_squared(pos) < least {
            (least, found) = (at.distance_squared(pos), Some((entity, at)));
        }
    }
    found
}
