//! The density view: a count of the particles in each pixel, shown from black through fire to white.

use super::camera::Camera;
use super::canvas::{Canvas, Exposure, Frame, Pixel, nearest, pack};
use super::physics::Position;
use ecs::prelude::*;
use glam::Vec3;

/// So many times the usual count is white, if a `Count` goes that far.
const WHITE_AT: f32 = 24.0;
const RAMP: [Vec3; 6] = [
    Vec3::new(0.0, 0.0, 0.0),
    Vec3::new(44.0, 22.0, 110.0),
    Vec3::new(160.0, 40.0, 125.0),
    Vec3::new(245.0, 105.0, 60.0),
    Vec3::new(255.0, 205.0, 100.0),
    Vec3::new(255.0, 255.0, 255.0),
];

/// One byte, so that a worker's canvas stays in its core's cache.
#[derive(Clone, Copy, Default)]
pub struct Count(u8);

impl Pixel for Count {
    #[inline(always)]
    fn plus(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }
}

#[system(per_chunk, parallel)]
pub fn draw_density(positions: &[Position], camera: Res<Camera>, mut canvas: PerWorker<Canvas<Count>>) {
    canvas.draw(&camera, positions, std::iter::repeat(Count(1)));
}

#[exclusive]
pub fn merge_density(
    mut canvases: ResMut<WorkerLocal<Canvas<Count>>>,
    mut frame: ResMut<Frame>,
    camera: Res<Camera>,
    exposure: Res<Exposure>,
    threads: Threads,
) {
    let shades = shades(exposure.usual_count(&camera));
    frame.merge(camera.size, &mut canvases, threads, |count| shades[usize::from(count.0)]);
}

/// The frame's pixel for each count.
pub fn shades(usual_count: f32) -> [u32; 256] {
    let white = (usual_count * WHITE_AT).min(255.0);
    std::array::from_fn(|count| {
        let along = (count as f32 / white).min(1.0).sqrt() * (RAMP.len() - 1) as f32;
        let stop = (along as usize).min(RAMP.len() - 2);
        pack(RAMP[stop].lerp(RAMP[stop + 1], along - stop as f32).to_array().map(nearest))
    })
}
