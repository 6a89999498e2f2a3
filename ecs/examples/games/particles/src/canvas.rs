//! Pixel buffers. Each worker draws into its own, and they are merged into one frame.
//!
//! Which worker draws which particle varies. Pixels only ever take a saturating sum, whose order does
//! not matter, so the frame is the same on any number of threads.

use super::camera::{Camera, Size};
use super::physics::Position;
use ecs::prelude::*;
use glam::Vec2;
use rayon::prelude::*;
use std::time::{Duration, Instant};

/// How many particles are located before they are drawn: so few that the CPU locates the next ones while
/// it waits for the pixels of these.
const BATCH: usize = 64;
/// How many pixels one task merges: few enough to stay in the first cache.
const BAND: usize = 2048;

/// What a canvas holds for one pixel. The default is an empty one.
pub trait Pixel: Copy + Default + Send + Sync + 'static {
    /// Must be associative and commutative.
    fn plus(self, other: Self) -> Self;
}

/// One worker's pixels, row by row, and then `BATCH` spare ones that take the particles off screen.
/// It is empty between frames.
#[derive(Default)]
pub struct Canvas<P>(Vec<P>);

impl<P: Pixel> Canvas<P> {
    /// Adds each ink to the pixel under its position.
    ///
    /// Writing to scattered pixels cannot be vectorised, but finding them can, so that is a loop of its own.
    #[inline(always)]
    pub fn draw(&mut self, camera: &Camera, positions: &[Position], mut inks: impl Iterator<Item = P>) {
        let (Size { width, height }, visible) = (camera.size, camera.size.pixels());
        if self.0.len() != visible + BATCH {
            self.0 = vec![P::default(); visible + BATCH];
        }
        let pixels = self.0.as_mut_slice();
        let (scale, origin) = (camera.scale(), camera.origin() - Vec2::splat(0.5));
        let mut indices = [0; BATCH];
        for positions in positions.chunks(BATCH) {
            for (nth, (index, position)) in indices.iter_mut().zip(positions).enumerate() {
                let point = position.0 * scale + origin;
                let (column, row) = (nearest(point.x), nearest(point.y));
                // A spare pixel each, so that no write has to wait for the one before it.
                let spare = visible as u32 + nth as u32;
                *index = if column < width && row < height { row * width + column } else { spare };
            }
            let mut add = |&index: &u32| {
                let pixel = &mut pixels[index as usize];
                *pixel = pixel.plus(inks.next().unwrap_or_default());
            };
            // Unrolled: with fewer instructions for each pixel, more cache misses overlap.
            let (groups, rest) = indices[..positions.len()].as_chunks::<8>();
            for group in groups {
                group.iter().for_each(&mut add);
            }
            rest.iter().for_each(add);
        }
    }
}

/// The nearest whole number if that is in 0..2²², and else something larger, also for NaN.
///
/// Adding 1.5 × 2²³ leaves it in the low bits of the float. That vectorises, which `as u32` does not.
#[inline(always)]
pub fn nearest(value: f32) -> u32 {
    const SHIFT: f32 = 12_582_912.0;
    (value + SHIFT).to_bits().wrapping_sub(SHIFT.to_bits())
}

/// The finished picture.
#[derive(Resource, Default)]
pub struct Frame {
    pub size: Size,
    /// `0xRRGGBB`, row by row.
    pub pixels: Vec<u32>,
    /// How long merging and shading took.
    pub render_time: Duration,
}

impl Frame {
    /// Adds up the canvases, shades each sum, and leaves the canvases empty.
    pub fn merge<P: Pixel>(
        &mut self,
        size: Size,
        canvases: &mut WorkerLocal<Canvas<P>>,
        threads: Threads,
        shade: impl Fn(P) -> u32 + Sync,
    ) {
        let start = Instant::now();
        self.size = size;
        self.pixels.resize(size.pixels(), 0);

        let mut bands: Vec<(&mut [u32], Vec<&mut [P]>)> =
            self.pixels.chunks_mut(BAND).map(|band| (band, Vec::new())).collect();
        // A canvas of another size belongs to a worker that has not drawn since the window changed.
        for canvas in canvases.iter_mut().filter(|canvas| canvas.0.len() == size.pixels() + BATCH) {
            for ((_, layers), layer) in bands.iter_mut().zip(canvas.0[..size.pixels()].chunks_mut(BAND)) {
                layers.push(layer);
            }
        }
        threads.install(|| {
            bands.into_par_iter().for_each(|(band, layers)| {
                let mut sums = [P::default(); BAND];
                for layer in layers {
                    sums.iter_mut().zip(layer).for_each(|(sum, pixel)| *sum = sum.plus(std::mem::take(pixel)));
                }
                band.iter_mut().zip(&sums).for_each(|(pixel, &sum)| *pixel = shade(sum));
            });
        });
        self.render_time = start.elapsed();
    }
}

/// How the particles were laid out, from which a view knows what an ordinary pixel holds.
#[derive(Resource)]
pub struct Exposure {
    pub particles_per_area: f32,
}

impl Exposure {
    /// The particles in a pixel of an undisturbed layout, or 1 if they are further apart than pixels.
    pub fn usual_count(&self, camera: &Camera) -> f32 {
        (self.particles_per_area / camera.scale().powi(2)).max(1.0)
    }
}

/// A frame's pixel, from red, green and blue in 0..=255.
#[inline(always)]
pub fn pack([red, green, blue]: [u32; 3]) -> u32 {
    red << 16 | green << 8 | blue
}
