//! The agent-based models on hecs, Bevy and sky_ecs, and what these share.
//!
//! Each runs its queries directly and keeps births and deaths in lists, which is quicker than systems with commands.

#[cfg(feature = "enabled")]
pub(crate) mod bevy;
pub(crate) mod hecs;
#[cfg(feature = "enabled")]
pub(crate) mod sky;

use crate::grid::Grid;
use bench_kit::jobs::flocking::{self, SIGHT, Seen};
use bench_kit::jobs::schelling::Town;
use bench_kit::jobs::wolf_sheep::{Animal, Meadow, Species, is_dead};
use glam::{IVec2, Vec2};

crate::components! { @each [#[cfg_attr(feature = "enabled", derive(bevy_ecs::component::Component))]]
    Position(Vec2) Velocity(Vec2) Tag(u32) Cell(IVec2) Energy(f32) Home(u32) Group(u8) Happy(bool)
}

/// The birds as they were at the start of the step.
struct Sky {
    width: f32,
    velocities: Grid<Vec2, Vec2>,
}

impl Sky {
    fn new(birds: usize) -> (Self, impl Iterator<Item = (Position, Velocity)>) {
        let width = flocking::width(birds);
        let birds = (0..birds).map(move |index| flocking::bird(index, width));
        let sky = Self { width, velocities: Grid::with_radius(SIGHT, 0.0, [width; 3]) };
        (sky, birds.map(|(at, velocity)| (Position(at), Velocity(velocity))))
    }

    #[inline(always)]
    fn fly(&self, at: &mut Position, velocity: &mut Velocity) {
        // A bird finds itself in the grid, so it starts by taking itself off the sums.
        let mut seen = Seen { count: -1.0, velocities: -velocity.0, ..Seen::default() };
        // A third of these birds are in sight, so a branch on that would double the time.
        for row in self.velocities.rows_around(at.0) {
            row.iter().for_each(|&(other, theirs)| seen.add_if_in_sight(other - at.0, theirs));
        }
        seen.fly(&mut at.0, &mut velocity.0, self.width);
    }
}

/// The marker of a species.
#[cfg_attr(feature = "enabled", derive(bevy_ecs::component::Component))]
struct Kind<const IS_WOLF: bool>;

type AnimalBundle<const IS_WOLF: bool> = (Tag, Cell, Energy, Kind<IS_WOLF>);

/// The births and deaths of a species in one step. `E` is a library's handle.
struct Herd<E, const IS_WOLF: bool> {
    born: Vec<AnimalBundle<IS_WOLF>>,
    dead: Vec<E>,
}

impl<E, const IS_WOLF: bool> Herd<E, IS_WOLF> {
    const SPECIES: Species = if IS_WOLF { Species::Wolf } else { Species::Sheep };

    /// The founders wait among the born.
    fn new(meadow: &Meadow) -> Self {
        Self { born: meadow.founders(Self::SPECIES).map(Self::bundle).collect(), dead: Vec::new() }
    }

    #[inline(always)]
    fn bundle((tag, cell, energy): Animal) -> AnimalBundle<IS_WOLF> {
        (Tag(tag), Cell(cell), Energy(energy), Kind)
    }

    #[inline(always)]
    fn live(&mut self, meadow: &Meadow, entity: E, tag: &Tag, cell: &Cell, energy: &mut Energy) {
        if is_dead(energy.0) {
            self.dead.push(entity);
        } else if let Some(child) = meadow.breed(Self::SPECIES, tag.0, cell.0, &mut energy.0) {
            self.born.push(Self::bundle(child));
        }
    }
}

fn town(agents: usize) -> (Town, impl Iterator<Item = (Home, Group, Happy)>) {
    let (town, agents) = Town::new(agents);
    (town, agents.into_iter().map(|(cell, group)| (Home(cell), Group(group), Happy(false))))
}
