//! Predators hunt prey through a relation. Each tick:
//!
//! 1. predators move;
//! 2. idle ones pick a prey;
//! 3. hunters steer at theirs, and catch it if it is near;
//! 4. each hunted prey adds the number of its hunters to a tally;
//! 5. caught prey is despawned, and another is spawned in its slot;
//! 6. the pairs that this released are counted.
//!
//! The checksum covers all positions, the tallies and the count.

use super::{V2, below, uniform};

/// How predators start.
pub const START_VELOCITY: V2 = V2 { x: 0.05, y: 0.05 };

/// How many of the entities are predators, and how many prey.
pub fn populations(entities: usize) -> (u32, u32) {
    let predators = entities / 5;
    (predators as u32, (entities - predators) as u32)
}

/// Where a predator starts.
pub fn den(predator: u32) -> V2 {
    let [x, y] = [0, 1].map(|stream| uniform(predator as usize, stream, 0.0, 2.0));
    V2 { x, y }
}

/// Sets the velocity towards the prey, and returns whether the prey is caught.
#[inline(always)]
pub fn steer(position: &V2, velocity: &mut V2, prey: &V2) -> bool {
    let (dx, dy) = (prey.x - position.x, prey.y - position.y);
    let distance = (dx * dx + dy * dy).sqrt();
    if distance > 0.0 {
        let scale = 0.1 / distance;
        *velocity = V2 { x: dx * scale, y: dy * scale };
    }
    distance < 0.5
}

/// The prey by slot, so that choices do not depend on a library's order or its handles `H`.
pub struct Herd<H> {
    prey: Vec<H>,
    tick: u64,
    /// The slots caught in this tick, in any order and perhaps twice.
    pub caught: Vec<u32>,
    /// Pairs released so far.
    pub released: u64,
}

impl<H: Copy> Herd<H> {
    /// `spawn` gets a slot and a position.
    pub fn new(prey: u32, mut spawn: impl FnMut(u32, V2) -> H) -> Self {
        let prey = (0..prey).map(|slot| spawn(slot, pasture(slot, 0))).collect();
        Self { prey, tick: 1, caught: Vec::new(), released: 0 }
    }

    /// The prey that an idle predator picks in this tick.
    #[inline]
    pub fn pick(&self, predator: u32) -> H {
        self.prey[below(predator as usize, !self.tick, self.prey.len())]
    }

    /// Ends the tick. `replace` gets each caught prey, its slot and a new position.
    #[inline]
    pub fn replace_caught(&mut self, mut replace: impl FnMut(H, u32, V2) -> H) {
        self.caught.sort_unstable();
        self.caught.dedup();
        for slot in self.caught.drain(..) {
            let prey = &mut self.prey[slot as usize];
            *prey = replace(*prey, slot, pasture(slot, self.tick));
        }
        self.tick += 1;
    }
}

fn pasture(slot: u32, tick: u64) -> V2 {
    let [x, y] = [2, 3].map(|stream| uniform(slot as usize, 2 * tick + stream, 0.0, 20.0));
    V2 { x, y }
}
