//! The grid models on plain arrays, which shows how much of their time is the rules' own.

use bench_kit::jobs::checksum;
use bench_kit::jobs::schelling::{self, Town};
use bench_kit::jobs::wolf_sheep::{self, Animal, Meadow, Species, is_dead};
use bench_kit::{Contestant, Setup, contestant};

pub(crate) fn schelling(setup: Setup) -> Box<dyn Contestant> {
    let (mut town, agents) = Town::new(setup.entities);
    contestant(
        (agents, vec![false; setup.entities]),
        move |(agents, moods)| {
            agents.iter_mut().zip(moods).for_each(|((cell, group), is_happy)| town.settle(cell, *group, is_happy));
        },
        |(agents, moods)| {
            checksum(agents.iter().zip(moods).map(|(&(cell, group), happy)| schelling::digest(cell, group, *happy)))
        },
    )
}

/// The animals have no handles, so a death costs nothing: the living are copied to the next step's list.
pub(crate) fn wolf_sheep(setup: Setup) -> Box<dyn Contestant> {
    #[inline(always)]
    fn walk(species: Species, animals: &mut [Animal], meadow: &mut Meadow) {
        for (tag, cell, energy) in animals {
            meadow.walk(*tag, cell, energy);
            meadow.claim(species, *tag, *cell);
        }
    }
    #[inline(always)]
    fn turn_over(species: Species, animals: &mut Vec<Animal>, next: &mut Vec<Animal>, meadow: &Meadow) {
        animals.iter_mut().for_each(|(tag, cell, energy)| meadow.feed(species, *tag, *cell, energy));
        for (tag, cell, mut energy) in animals.drain(..).filter(|animal| !is_dead(animal.2)) {
            next.extend(meadow.breed(species, tag, cell, &mut energy));
            next.push((tag, cell, energy));
        }
        std::mem::swap(animals, next);
    }
    let (mut meadow, mut next) = (Meadow::new(setup.entities), Vec::new());
    let herds = [Species::Sheep, Species::Wolf].map(|species| meadow.founders(species).collect::<Vec<_>>());
    let step = move |[sheep, wolves]: &mut [Vec<Animal>; 2]| {
        walk(Species::Sheep, sheep, &mut meadow);
        walk(Species::Wolf, wolves, &mut meadow);
        turn_over(Species::Sheep, sheep, &mut next, &meadow);
        turn_over(Species::Wolf, wolves, &mut next, &meadow);
        meadow.grow();
    };
    contestant(herds, step, |herds| {
        checksum(herds.iter().flatten().map(|&(tag, cell, energy)| wolf_sheep::digest(tag, cell, energy)))
    })
}
