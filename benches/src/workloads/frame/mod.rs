//! A frame of the particles example in its density view: pull, friction, move, count and merge.
//!
//! The particles start at random places, so every write to a pixel is a scattered one. The example's
//! own layouts are kinder to the cache.

mod hand;

use bench_kit::jobs::{DT, Digest, V2, checksum, uniform};
use bench_kit::{Baseline, Contestant, Role, Setup, Target, Workload};
use ecs::prelude::*;
use glam::Vec2;
use particles::camera::{Camera, Size};
use particles::canvas::{Canvas, Exposure, Frame};
use particles::density_view::{Count, draw_density, merge_density};
use particles::physics::{ARENA, Forces, Position, Velocity, advance, friction, pull};

use crate::support::{builder, populated, ticking};

const SIZE: Size = Size { width: 1200, height: 800 };
/// One second. Later the particles gather, and draw to fewer pixels.
const LIFESPAN: u64 = 60;

pub(super) fn workloads() -> Vec<Workload> {
    vec![
        Workload::new("frame/20M", 20_000_000)
            .threads(2)
            .ours(ours)
            .with(Role::Limit, "by hand", hand::frame::<true>)
            .with(Role::Limit, "by hand without prefetch", hand::frame::<false>)
            .lifespan(LIFESPAN)
            .target(Target::Within(1.15, Baseline::Limit)),
    ]
}

/// Position and velocity.
fn particle(index: usize) -> (Vec2, Vec2) {
    let within = |stream: u64, bound: Vec2| {
        Vec2::new(uniform(index, stream, -bound.x, bound.x), uniform(index, stream + 1, -bound.y, bound.y))
    };
    (within(0, ARENA / 2.0), within(2, Vec2::splat(300.0)))
}

fn forces() -> Forces {
    Forces::new(Some(Vec2::new(100.0, -50.0)), false, DT)
}

fn exposure(setup: Setup) -> Exposure {
    Exposure { particles_per_area: setup.entities as f32 / ARENA.element_product() }
}

fn digest(positions: impl Iterator<Item = Vec2>, image: &[u32]) -> u64 {
    let pixels = image.iter().zip(0_u32..).map(|(&pixel, index)| (pixel, index));
    (checksum(positions.map(|Vec2 { x, y }| V2 { x, y })), checksum(pixels)).digest()
}

fn ours(setup: Setup) -> Box<dyn Contestant> {
    let (mut world, _) = populated(setup, |index| {
        let (position, velocity) = particle(index);
        (Position(position), Velocity(velocity))
    });
    world.insert_resource(forces());
    world.insert_resource(exposure(setup));
    world.insert_resource(Camera::new(SIZE));
    world.insert_resource(WorkerLocal::new(Canvas::<Count>::default));
    world.insert_resource(Frame::default());
    ticking(world, builder(setup).add((pull, friction, advance, draw_density, merge_density)), |world| {
        digest(world.query::<&Position>().iter().map(|position| position.0), &world.resource::<Frame>().pixels)
    })
}
