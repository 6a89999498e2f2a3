//! Wolves, sheep and grass. In each step:
//!
//! 1. every animal walks to one of the eight cells around it, and loses 1 of its energy;
//! 2. of each species, the animal with the lowest tag in a cell claims it;
//! 3. the sheep that claimed a cell eats its grass if that is grown, and is eaten by the wolf that claimed it;
//! 4. an animal with less than 1 of energy dies, and any other may give half of it to a child;
//! 5. the grass grows.
//!
//! An animal's random numbers follow from its tag and the step, so the order of the animals changes nothing.

use super::{Digest, below, hash};
use glam::IVec2;

/// The length of a run.
pub const STEPS: u64 = 100;
const REGROWTH: u32 = 10;
/// The tag in a cell that nobody claimed. Real tags have 31 bits.
const NOBODY: u32 = u32::MAX;

#[derive(Clone, Copy, PartialEq)]
#[allow(missing_docs)]
pub enum Species {
    Sheep,
    Wolf,
}

impl Species {
    /// The energy in a meal.
    #[inline(always)]
    fn gain(self) -> f32 {
        if self == Self::Sheep { 5.0 } else { 13.0 }
    }

    /// The odds of a child in a step.
    #[inline(always)]
    fn fertility(self) -> f32 {
        if self == Self::Sheep { 0.4 } else { 0.2 }
    }
}

/// A tag, a cell and an energy.
pub type Animal = (u32, IVec2, f32);

/// Whether an animal with this energy dies.
#[inline(always)]
pub fn is_dead(energy: f32) -> bool {
    energy < 1.0
}

/// A square of cells, with 15 animals in each hundred at the start.
pub struct Meadow {
    side: i32,
    animals: usize,
    step: u32,
    /// The steps until each cell's grass is grown.
    countdowns: Vec<u32>,
    /// The tag that claimed each cell, for each species.
    claims: [Vec<u32>; 2],
}

/// Reads a table in the way that has no panic, so that a loop around it can be vectorised.
#[inline(always)]
fn read(table: &[u32], index: usize) -> u32 {
    if table.is_empty() { 0 } else { table[index.min(table.len() - 1)] }
}

impl Meadow {
    /// Half of the grass is grown.
    pub fn new(animals: usize) -> Self {
        let side = (animals as f64 / 0.15).sqrt().round() as usize;
        let countdown = |cell| (below(cell, 0, 2) * (1 + below(cell, 1, REGROWTH as usize))) as u32;
        let countdowns = (0..side * side).map(countdown).collect();
        Self { side: side as i32, animals, step: 0, countdowns, claims: [(); 2].map(|()| vec![NOBODY; side * side]) }
    }

    /// The first animals of a species: two sheep for each wolf.
    pub fn founders(&self, species: Species) -> impl Iterator<Item = Animal> {
        let wolves = self.animals / 3;
        let indices = if species == Species::Wolf { 0..wolves } else { wolves..self.animals };
        indices.map(move |index| {
            let cell = IVec2::from([2, 3].map(|stream| below(index, stream, self.side as usize) as i32));
            (hash(index, 4) as u32 >> 1, cell, 1.0 + below(index, 5, 2 * species.gain() as usize) as f32)
        })
    }

    /// One of an animal's three random numbers of this step.
    #[inline(always)]
    fn draw(&self, tag: u32, number: u32) -> u32 {
        let mut bits = tag ^ (self.step * 3 + number).wrapping_mul(0x9e37_79b9);
        bits = (bits ^ bits >> 16).wrapping_mul(0x21f0_aaad);
        bits = (bits ^ bits >> 15).wrapping_mul(0x735a_2d97);
        bits ^ bits >> 15
    }

    #[inline(always)]
    fn index(&self, cell: IVec2) -> usize {
        (cell.y * self.side + cell.x) as u32 as usize
    }

    /// The first part of a step. An animal stops at the edge.
    #[inline(always)]
    pub fn walk(&self, tag: u32, cell: &mut IVec2, energy: &mut f32) {
        // The nine cells of a 3 by 3 square are numbered by rows, and the middle one is skipped.
        let way = (self.draw(tag, 0) >> 29) as i32;
        let way = way + i32::from(way >= 4);
        let row = i32::from(way >= 3) + i32::from(way >= 6);
        *cell = (*cell + IVec2::new(way - 3 * row, row) - 1).max(IVec2::ZERO).min(IVec2::splat(self.side - 1));
        *energy -= 1.0;
    }

    /// The second part.
    #[inline(always)]
    pub fn claim(&mut self, species: Species, tag: u32, cell: IVec2) {
        let index = self.index(cell);
        let claim = &mut self.claims[species as usize][index];
        *claim = tag.min(*claim);
    }

    /// The third part. A sheep that is eaten is left with no energy.
    #[inline(always)]
    pub fn feed(&self, species: Species, tag: u32, cell: IVec2, energy: &mut f32) {
        let index = self.index(cell);
        let (sheep, wolf) = (read(&self.claims[0], index), read(&self.claims[1], index));
        let (eats, is_eaten) = match species {
            Species::Sheep => {
                ((sheep == tag) & (read(&self.countdowns, index) == 0), (sheep == tag) & (wolf != NOBODY))
            }
            Species::Wolf => ((wolf == tag) & (sheep != NOBODY), false),
        };
        *energy = (*energy + f32::from(eats) * species.gain()) * f32::from(!is_eaten);
    }

    /// The fourth part, for those who live. It gives the child, if there is one.
    #[inline(always)]
    pub fn breed(&self, species: Species, tag: u32, cell: IVec2, energy: &mut f32) -> Option<Animal> {
        let breeds = self.draw(tag, 1) < (species.fertility() * u32::MAX as f32) as u32;
        breeds.then(|| {
            *energy *= 0.5;
            (self.draw(tag, 2) >> 1, cell, *energy)
        })
    }

    /// The last part, which also forgets the claims.
    pub fn grow(&mut self) {
        for (countdown, &sheep) in self.countdowns.iter_mut().zip(&self.claims[0]) {
            let is_eaten = (*countdown == 0) & (sheep != NOBODY);
            *countdown = if is_eaten { REGROWTH } else { *countdown }.saturating_sub(1);
        }
        self.claims.iter_mut().for_each(|claims| claims.fill(NOBODY));
        self.step += 1;
    }
}

/// A hash of an animal.
pub fn digest(tag: u32, cell: IVec2, energy: f32) -> u64 {
    ((tag, energy), (cell.x as u32, cell.y as u32)).digest()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_species_outlast_a_run() {
        let mut meadow = Meadow::new(1500);
        let mut herds = [Species::Sheep, Species::Wolf].map(|it| (it, meadow.founders(it).collect::<Vec<_>>()));
        for _ in 0..STEPS {
            for (species, animals) in &mut herds {
                for (tag, cell, energy) in animals {
                    meadow.walk(*tag, cell, energy);
                    meadow.claim(*species, *tag, *cell);
                }
            }
            for (species, animals) in &mut herds {
                for (tag, cell, mut energy) in std::mem::take(animals) {
                    meadow.feed(*species, tag, cell, &mut energy);
                    if !is_dead(energy) {
                        animals.extend(meadow.breed(*species, tag, cell, &mut energy));
                        animals.push((tag, cell, energy));
                    }
                }
            }
            meadow.grow();
        }
        let counts = herds.map(|(_, animals)| animals.len());
        assert!(counts.iter().all(|&count| count > 500), "{counts:?}");
    }
}
