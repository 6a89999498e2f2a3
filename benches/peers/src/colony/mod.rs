//! The `colony` example, with the same results to the bit, on hecs, Bevy and sky_ecs.
//!
//! All keep soldiers and workers in a table each, and remove rows in the same order as `ecs`, so that pushes and hits
//! add up in the same order. They build a grid for the flocks and one for each army. Links between entities are plain
//! fields, which are quicker than Bevy's relationships. On two threads, the rules over all units or turrets are spread.

#[cfg(feature = "enabled")]
pub(crate) mod bevy;
pub(crate) mod hecs;
mod lists;
mod map;
mod parts;
#[cfg(feature = "enabled")]
pub(crate) mod sky;

use crate::dice::Dice;
use glam::{IVec2, Vec2};
use map::{BASES, HEIGHT, Map, WIDTH};
use parts::*;

const STEP_MILLIS: u32 = 50;
const DT: f32 = 0.05;
const SPEED: f32 = 4.0;
const RANGE: f32 = 8.0;
/// The rows that a thread takes at once.
const BATCH: usize = 1024;

/// What the game keeps outside its entities.
struct Game<E> {
    steps: u64,
    map: Map,
    /// In the order of spawning, dead or alive.
    units: Vec<E>,
    crowd: Crowd,
    armies: [Army<E>; 2],
    fire_key: u64,
    dig_key: u64,
    kills: u32,
    delivered: u32,
    ingots: u32,
}

type UnitBundle = (Unit, Faction, Transform, Previous, Velocity, Flock, Order, Health);

/// A unit, and the timer of its turret unless it is a worker.
struct Recruit(UnitBundle, Option<Timer>);

/// A smelter's timer and place, and the mine beside it.
struct Works(Timer, Transform, Mine);

/// The place of a new turret on its unit.
const MOUNTED: Transform = Transform { pos: Vec2::new(0.2, 0.0), rot: 0.0 };

enum Input {
    /// Sends every second of the first 2,000 units.
    Move(Vec2),
    /// Switches the smelter at a place.
    Toggle(Vec2),
}

impl<E: Copy> Game<E> {
    fn new(units: usize) -> (Self, Vec<Recruit>, Vec<Works>) {
        let (mut dice, mut ids) = (Dice::new(Dice::absorb(Dice::key("setup::new_game"), 1), u32::MAX), 0..);
        let mut next_id = || ids.next().expect("the range has no end");
        let recruit = |number: u32| {
            let (faction, from_edge, _) = (Faction(number as u8 % 2), dice.range(30.0, 146.0), next_id());
            let x = if faction.0 == 0 { from_edge } else { WIDTH as f32 - from_edge };
            let at = Transform { pos: Vec2::new(x, dice.range(2.0, HEIGHT as f32 - 2.0)), rot: 0.0 };
            let reload = (number % 40 >= 2).then(|| Timer { elapsed: 0, period: 800 + dice.below(400), id: next_id() });
            let order = if reload.is_some() { Order::Advance } else { Order::Hold };
            let (previous, velocity, flock) = Default::default();
            Recruit((Unit(number), faction, at, previous, velocity, flock, order, Health(100.0)), reload)
        };
        let (recruits, mut works) = ((0..units as u32).map(recruit).collect(), Vec::new());
        for (base, inwards) in BASES.into_iter().zip([IVec2::X, IVec2::NEG_X]) {
            for tile in (-4..=4).map(|row| base + IVec2::new(0, row * 20)) {
                let [smelting, work] = [(); 2].map(|()| Timer { elapsed: 0, period: 250, id: next_id() });
                works.push(Works(smelting, Transform::on(tile), Mine { work, tile: tile + inwards * 12 }));
            }
        }
        let size = [WIDTH as f32, HEIGHT as f32, 0.0];
        let game = Self {
            steps: 0,
            map: Map::new(),
            units: Vec::new(),
            crowd: Crowd::with_radius(1.5, 0.0, size),
            armies: [(); 2].map(|()| Army::with_radius(RANGE, 0.0, size)),
            fire_key: Dice::key("combat::fire"),
            dig_key: Dice::key("economy::dig"),
            kills: 0,
            delivered: 0,
            ingots: 0,
        };
        (game, recruits, works)
    }

    /// Counts the step, and returns what the scripted player asks of entities in it.
    fn begin_step(&mut self) -> Option<Input> {
        self.steps += 1;
        match self.steps - 1 {
            18 => return Some(Input::Move(Vec2::new(200.0, 8.0))),
            38 | 218 => return Some(Input::Toggle(Transform::on(BASES[0]).pos)),
            78 => self.map.build_wall(IVec2::new(160, 40)),
            238 => self.map.build_wall(IVec2::new(160, 120)),
            _ => {}
        }
        None
    }

    fn sent_units(&self) -> impl Iterator<Item = E> {
        self.units.iter().take(2000).step_by(2).copied()
    }

    fn key(&self, system: u64) -> u64 {
        Dice::absorb(system, self.steps)
    }
}
