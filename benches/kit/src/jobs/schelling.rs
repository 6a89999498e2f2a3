//! Schelling's segregation. In the order of spawning, each agent that is not yet happy counts its like in the 5 by 5
//! cells around it. With enough of them it is happy for good, and otherwise it moves to a random empty cell.

use super::{Digest, below};

/// The length of a run.
pub const STEPS: u64 = 20;
const RADIUS: usize = 2;
const ENOUGH: u8 = 8;
const EMPTY: u8 = 0;

/// A square of cells, of which four in five are taken.
pub struct Town {
    side: usize,
    /// The group in each cell, with an empty margin of [`RADIUS`] cells all round.
    cells: Vec<u8>,
    draws: usize,
}

impl Town {
    /// Also gives each agent's cell and group.
    pub fn new(agents: usize) -> (Self, Vec<(u32, u8)>) {
        let side = (agents as f64 / 0.8).sqrt().ceil() as usize;
        let mut town = Self { side, cells: vec![EMPTY; (side + 2 * RADIUS).pow(2)], draws: 0 };
        let groups = (0..agents).map(|index| if index < agents / 2 { 1 } else { 2 });
        let agents = groups.map(|group| (town.take_empty_cell(group), group)).collect();
        (town, agents)
    }

    #[inline(always)]
    fn stride(&self) -> usize {
        self.side + 2 * RADIUS
    }

    #[inline]
    fn take_empty_cell(&mut self, group: u8) -> u32 {
        loop {
            self.draws += 1;
            let [x, y] = [0, 1].map(|axis| RADIUS + below(self.draws, axis, self.side));
            let cell = y * self.stride() + x;
            if self.cells[cell] == EMPTY {
                self.cells[cell] = group;
                return cell as u32;
            }
        }
    }

    /// One agent's turn.
    #[inline(always)]
    pub fn settle(&mut self, cell: &mut u32, group: u8, is_happy: &mut bool) {
        if *is_happy {
            return;
        }
        let corner = *cell as usize - RADIUS * self.stride() - RADIUS;
        let rows = (0..=2 * RADIUS).map(|row| &self.cells[corner + row * self.stride()..][..=2 * RADIUS]);
        let alike: u8 = rows.map(|row| row.iter().map(|&other| u8::from(other == group)).sum::<u8>()).sum();
        // The count includes the agent itself.
        *is_happy = alike > ENOUGH;
        if !*is_happy {
            let left = std::mem::replace(cell, self.take_empty_cell(group));
            self.cells[left as usize] = EMPTY;
        }
    }
}

/// A hash of an agent.
pub fn digest(cell: u32, group: u8, is_happy: bool) -> u64 {
    (cell, (u32::from(group), u32::from(is_happy))).digest()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn most_agents_end_up_happy_and_no_two_share_a_cell() {
        let (mut town, agents) = Town::new(2000);
        let mut agents: Vec<_> = agents.into_iter().map(|(cell, group)| (cell, group, false)).collect();
        for _ in 0..STEPS {
            agents.iter_mut().for_each(|(cell, group, is_happy)| town.settle(cell, *group, is_happy));
        }
        assert!(agents.iter().filter(|agent| agent.2).count() > 1900);
        assert!(agents.iter().all(|&(cell, group, _)| town.cells[cell as usize] == group));
        assert_eq!(town.cells.iter().filter(|&&group| group != EMPTY).count(), 2000);
    }
}
