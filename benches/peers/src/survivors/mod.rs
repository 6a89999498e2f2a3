//! The simulation of the `survivors` example, with the same results to the bit, on hecs, Bevy and sky_ecs.
//!
//! All keep their enemies in one table and remove them in the same order as `ecs`, so that the pushes add up in the
//! same order. They build one grid in a tick, for the enemies and the bullets alike.

#[cfg(feature = "enabled")]
pub(crate) mod bevy;
pub(crate) mod hecs;
mod plain;
#[cfg(feature = "enabled")]
pub(crate) mod sky;

use crate::dice::Dice;
use bench_kit::jobs::{DT, Digest};
use glam::Vec2;
use std::time::Duration;

const ARENA: f32 = 80.0;
const RIM: f32 = 75.0;
const SPEED: f32 = 3.0;
const SLOWED_FOR: Duration = Duration::from_millis(500);

fn delta() -> Duration {
    Duration::from_secs_f32(DT)
}

/// What the game keeps outside its entities.
struct Game {
    frame: u64,
    wander_key: u64,
    respawn_key: u64,
    /// Each entity has an id for its dice, which is reused as a slot of `ecs` is.
    free_ids: Vec<u32>,
    ids: u32,
    kills: u32,
    hero: Vec2,
    hero_health: f32,
    reload: Duration,
    aim: Vec2,
}

/// A new enemy's id, place and health.
type Recruit = (u32, Vec2, f32);

impl Game {
    fn new(enemies: usize) -> (Self, Vec<Recruit>) {
        let [wander_key, respawn_key, muster_key] =
            ["game::horde::wander", "game::horde::respawn", "game::horde::muster"].map(Dice::key);
        let (free_ids, hero, reload) = Default::default();
        let mut game = Self {
            frame: 0,
            wander_key,
            respawn_key,
            free_ids,
            ids: 1,
            kills: 0,
            hero,
            hero_health: 1000.0,
            reload,
            aim: Vec2::X,
        };
        let mut dice = Dice::new(Dice::absorb(muster_key, 1), u32::MAX);
        let recruits = (0..enemies).map(|_| game.recruit(dice.range(20.0, RIM), &mut dice)).collect();
        (game, recruits)
    }

    fn new_id(&mut self) -> u32 {
        self.free_ids.pop().unwrap_or_else(|| {
            self.ids += 1;
            self.ids - 1
        })
    }

    fn recruit(&mut self, distance: f32, dice: &mut Dice) -> Recruit {
        (self.new_id(), dice.heading().normalize_or(Vec2::X) * distance, 100.0 + self.kills as f32 / 200.0)
    }

    fn respawn(&mut self, deaths: usize) -> impl Iterator<Item = Recruit> {
        let mut dice = Dice::new(Dice::absorb(self.respawn_key, self.frame), u32::MAX);
        (0..deaths).map(move |_| {
            self.kills += 1;
            self.recruit(RIM, &mut dice)
        })
    }

    /// The id, place and velocity of each new bullet.
    fn fire(&mut self) -> impl Iterator<Item = (u32, Vec2, Vec2)> {
        let (total, period) = ((self.reload + delta()).as_nanos() as u64, 25_000_000);
        self.reload = Duration::from_nanos(total % period);
        (0..total / period * 10).map(|_| {
            self.aim = Vec2::new(-0.737_368_9, 0.675_490_3).rotate(self.aim).normalize();
            (self.new_id(), self.hero, self.aim * 10.0)
        })
    }

    fn wanderer(&self) -> impl Fn(u32, &mut Vec2) + Sync + use<> {
        let key = Dice::absorb(self.wander_key, self.frame);
        move |id, whim| {
            let mut dice = Dice::new(key, id);
            if dice.unit() < 0.02 {
                *whim = dice.heading();
            }
        }
    }

    fn checksum(&self, enemies: u64, bullets: usize) -> u64 {
        ((enemies, bullets as u64), (self.kills, self.hero_health)).digest()
    }
}

#[inline(always)]
fn push_away(at: Vec2, other: Vec2) -> Vec2 {
    let away = at - other;
    away.normalize_or_zero() * (1.0 - away.length()) * 4.0
}

#[inline(always)]
fn chase(at: &mut Vec2, push: Vec2, whim: Vec2, speed: f32, hero: Vec2, dt: f32) {
    let heading = (hero - *at).normalize_or_zero() + whim * 0.5;
    *at = (*at + (heading * speed + push) * dt).max(Vec2::splat(-ARENA)).min(Vec2::splat(ARENA));
}

/// Says whether it bites.
#[inline(always)]
fn bite(at: Vec2, jaws: &mut f32, hero: Vec2, dt: f32) -> bool {
    *jaws -= dt;
    let bites = *jaws <= 0.0 && at.distance_squared(hero) < 2.0;
    *jaws = if bites { 1.0 } else { *jaws };
    bites
}
