use bench_kit::jobs::checksum;
use bench_kit::jobs::flocking::{self, SIGHT, Seen};
use bench_kit::{Contestant, Setup};
use ecs::prelude::*;
use glam::Vec2;

use crate::support::{builder, populated, ticking};

#[derive(Component, Clone, Copy)]
struct Position(Vec2);

impl Point for Position {
    type Coords = [f32; 2];
    fn coords(&self) -> [f32; 2] {
        self.0.into()
    }
}

#[derive(Component, Clone, Copy)]
struct Velocity(Vec2);

#[derive(Component, Clone, Copy, Default)]
#[component(split)]
struct Neighbours {
    count: f32,
    offsets: Vec2,
    crowding: Vec2,
    velocities: Vec2,
}

impl Neighbours {
    /// The same sums, in the type that has the shared rules.
    #[inline(always)]
    fn seen(self) -> Seen {
        Seen { count: self.count, offsets: self.offsets, crowding: self.crowding, velocities: self.velocities }
    }
}

#[derive(Resource)]
struct Sky {
    width: f32,
}

#[for_each_pair(Near<Position>, within = SIGHT)]
fn look(at: &Position, seen: &mut Neighbours, #[target] other: &Position, #[target] velocity: &Velocity) {
    let mut sums = seen.seen();
    sums.add(other.0 - at.0, velocity.0);
    *seen =
        Neighbours { count: sums.count, offsets: sums.offsets, crowding: sums.crowding, velocities: sums.velocities };
}

#[system]
fn fly(at: &mut Position, velocity: &mut Velocity, seen: &mut Neighbours, sky: Res<Sky>) {
    std::mem::take(seen).seen().fly(&mut at.0, &mut velocity.0, sky.width);
}

pub(super) fn build(setup: Setup) -> Box<dyn Contestant> {
    let width = flocking::width(setup.entities);
    let (mut world, _) = populated(setup, |index| {
        let (at, velocity) = flocking::bird(index, width);
        (Position(at), Velocity(velocity), Neighbours::default())
    });
    world.insert_resource(Sky { width });
    ticking(world, builder(setup).add((look, fly)), |world| {
        checksum(world.query::<(&Position, &Velocity)>().iter().map(|(at, it)| flocking::digest(at.0, it.0)))
    })
}
