//! Where particles start, and in what colour.
//!
//! Neighbours in memory are made neighbours in space. They tend to stay so, and then draw to pixels
//! that are already in cache.

use super::input::Input;
use super::palette::HueWheel;
use super::picture::Picture;
use ecs::prelude::*;
use glam::{Vec2, Vec3};
use particles::camera::Camera;
use particles::canvas::Exposure;
use particles::colour_view::{Colour, Weight};
use particles::physics::{ARENA, Position, Velocity};
use std::f32::consts::{PI, TAU};
use std::sync::Arc;

/// The share of the arena's width and height that a layout may take.
const FILL: f32 = 0.8;
const POINTS: usize = 5;
/// The distance from a point over which the hues go round once.
const RIPPLE: f32 = 340.0;

#[derive(Clone, Default)]
pub enum Layout {
    #[default]
    Wheel,
    Disc,
    Points,
    Picture(Arc<Picture>),
}

/// A layout, worked out for a number of particles.
#[derive(Resource)]
pub struct Plan {
    layout: Layout,
    count: usize,
    extent: Vec2,
    /// How many rows, or turns of the disc's spiral, put the particles equally far apart both ways.
    rows: f64,
    points: [Vec2; POINTS],
    hues: HueWheel,
}

impl Plan {
    pub fn new(layout: Layout, count: usize, seed: u64) -> Self {
        let room = ARENA * FILL;
        let extent = match &layout {
            Layout::Wheel | Layout::Points => room,
            Layout::Disc => Vec2::splat(ARENA.min_element() * 0.9),
            Layout::Picture(picture) => picture.extent() * (room / picture.extent()).min_element(),
        };
        let rows_squared = if matches!(layout, Layout::Disc) { 1.0 / PI } else { extent.y / extent.x };
        let rows = (count as f64 * f64::from(rows_squared)).sqrt().round().max(1.0);
        let mut random = fastrand::Rng::with_seed(seed);
        let points = std::array::from_fn(|_| (Vec2::new(random.f32(), random.f32()) - 0.5) * extent);
        Self { layout, count, extent, rows, points, hues: HueWheel::new() }
    }

    fn area(&self) -> f32 {
        self.extent.element_product() * if matches!(self.layout, Layout::Disc) { PI / 4.0 } else { 1.0 }
    }

    /// `jitter`, in 0..1 both ways, picks a spot in the particle's own cell, since a perfect grid makes
    /// moiré once it bends. A picture keeps the grid, which leaves it without holes at low counts.
    fn place(&self, index: u32, jitter: Vec2) -> Vec2 {
        let jitter = if matches!(self.layout, Layout::Picture(_)) { Vec2::splat(0.5) } else { jitter };
        let share = (f64::from(index) + f64::from(jitter.x)) / self.count as f64;
        let on_disc = matches!(self.layout, Layout::Disc);
        let rows_before = self.rows * if on_disc { share.sqrt() } else { share };
        let row = f64::from(rows_before as u32);
        let (along, down) = ((rows_before - row) as f32, ((row + f64::from(jitter.y)) / self.rows) as f32);
        if on_disc {
            // Ring n holds 2n + 1 shares of the particles, spread evenly round it.
            let along = (share * self.rows * self.rows - row * row) / (2.0 * row + 1.0);
            Vec2::from_angle(along as f32 * TAU) * down * self.extent / 2.0
        } else {
            (Vec2::new(along, down) - 0.5) * self.extent
        }
    }

    fn colour_at(&self, place: Vec2) -> Vec3 {
        match &self.layout {
            Layout::Wheel => self.hues.at(place.to_angle() / TAU),
            Layout::Disc => self.hues.at(0.2 - 1.6 * place.length() / self.extent.x),
            Layout::Points => {
                let nearest = self.points.iter().map(|point| point.distance_squared(place)).fold(f32::MAX, f32::min);
                self.hues.at(0.25 - nearest.sqrt() / RIPPLE)
            }
            Layout::Picture(picture) => picture.colour_at(place / self.extent + 0.5),
        }
    }
}

#[exclusive]
pub fn is_asked_for(input: Res<Input>) -> bool {
    input.layout.is_some()
}

#[exclusive]
pub fn plan_layout(
    input: Res<Input>,
    time: Res<Time>,
    mut plan: ResMut<Plan>,
    mut camera: ResMut<Camera>,
    mut exposure: ResMut<Exposure>,
    mut weight: ResMut<Weight>,
) {
    *plan = Plan::new(input.layout.clone().unwrap_or_default(), plan.count, time.frame());
    *camera = Camera::new(camera.size);
    exposure.particles_per_area = plan.count as f32 / plan.area();
    *weight = Weight::new(exposure.usual_count(&camera));
}

/// No entity is ever despawned, so their indices number the particles from 0.
#[system(parallel)]
pub fn lay_out(
    entity: Entity,
    position: &mut Position,
    velocity: &mut Velocity,
    colour: &mut Colour,
    plan: Res<Plan>,
    weight: Res<Weight>,
) {
    let mut random = fastrand::Rng::with_seed(entity.index().into());
    position.0 = plan.place(entity.index(), Vec2::new(random.f32(), random.f32()));
    velocity.0 = Vec2::ZERO;
    *colour = Colour::new(plan.colour_at(position.0), *weight, random.f32());
}
