//! The colour view: each pixel shows the mean colour of its particles, dimmer where they are few and
//! glowing towards white where they crowd.

use super::camera::Camera;
use super::canvas::{Canvas, Exposure, Frame, Pixel, nearest, pack};
use super::physics::Position;
use ecs::prelude::*;
use glam::Vec3;

/// The weight that a usual pixel should add up to, which leaves a `Light` room for 32 times as many particles.
const USUAL_WEIGHT: f32 = 2048.0;
/// Between these multiples of the usual count a pixel has just its mean colour, so an undisturbed
/// layout looks even.
const DIM_BELOW: f32 = 0.7;
const GLOW_ABOVE: f32 = 1.5;
const WHITE_AT: f32 = 30.0;

/// From the low byte up: red, green and blue, each from 0 to the weight, and then the weight.
#[derive(Component, Clone, Copy, Default)]
pub struct Colour(u32);

/// What one particle weighs in a pixel. The more particles share a pixel, the less each may.
#[derive(Resource, Clone, Copy)]
pub struct Weight(u8);

impl Weight {
    pub fn new(usual_count: f32) -> Self {
        Self((USUAL_WEIGHT / usual_count).clamp(1.0, 255.0) as u8)
    }
}

impl Colour {
    /// `rgb` is in 0..=1. `dither`, a random number in 0..1, makes the rounding average out over a pixel.
    pub fn new(rgb: Vec3, Weight(weight): Weight, dither: f32) -> Self {
        let [red, green, blue] = (rgb * f32::from(weight) + dither).to_array().map(|level| weight.min(level as u8));
        Self(u32::from_le_bytes([red, green, blue, weight]))
    }
}

/// A sum of colours, in 16 bits each from the low end: red, blue, green and the weight.
///
/// No channel exceeds the weight, so none overflows before the whole number does. One saturating
/// addition therefore adds all four, and ends at white.
#[derive(Clone, Copy, Default)]
pub struct Light(u64);

impl Light {
    #[inline(always)]
    fn of(colour: Colour) -> Self {
        let bytes = u64::from(colour.0);
        Self((bytes & 0x00ff_00ff) | (bytes & 0xff00_ff00) << 24)
    }

    /// Red, green, blue and the weight.
    #[inline(always)]
    fn sums(self) -> [u16; 4] {
        [0, 32, 16, 48].map(|shift| (self.0 >> shift) as u16)
    }
}

impl Pixel for Light {
    #[inline(always)]
    fn plus(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }
}

#[system(per_chunk, parallel)]
pub fn draw_colours(
    positions: &[Position],
    colours: &[Colour],
    camera: Res<Camera>,
    mut canvas: PerWorker<Canvas<Light>>,
) {
    canvas.draw(&camera, positions, colours.iter().copied().map(Light::of));
}

#[exclusive]
pub fn merge_colours(
    mut canvases: ResMut<WorkerLocal<Canvas<Light>>>,
    mut frame: ResMut<Frame>,
    camera: Res<Camera>,
    exposure: Res<Exposure>,
    weight: Res<Weight>,
    threads: Threads,
) {
    let tones = Tones::new(exposure.usual_count(&camera), *weight);
    frame.merge(camera.size, &mut canvases, threads, |light| tones.shade(light));
}

/// Turns sums into a frame's pixels.
struct Tones {
    /// Total weights, as for the constants of the same names.
    dim_below: f32,
    glow_above: f32,
    white_at: f32,
}

impl Tones {
    fn new(usual_count: f32, Weight(weight): Weight) -> Self {
        let usual = usual_count * f32::from(weight);
        // Zoomed far out, the sums run out of room sooner.
        let white_at = (usual * WHITE_AT).min(f32::from(u16::MAX));
        let glow_above = (usual * GLOW_ABOVE).min(white_at * 0.9);
        Self { dim_below: (usual * DIM_BELOW).min(glow_above), glow_above, white_at }
    }

    #[inline(always)]
    fn shade(&self, light: Light) -> u32 {
        let [red, green, blue, weight] = light.sums().map(f32::from);
        let brightness = (weight / self.dim_below).min(1.0).sqrt();
        let headroom = ((self.white_at - weight) / (self.white_at - self.glow_above)).clamp(0.0, 1.0);
        let colourfulness = headroom * headroom;
        let (gain, glow) = (brightness * colourfulness / weight.max(1.0), 1.0 - colourfulness);
        pack([red, green, blue].map(|sum| nearest(255.0 * (sum * gain + glow))))
    }
}
