//! Which part of the world the picture shows.

use super::physics::ARENA;
use ecs::prelude::*;
use glam::Vec2;

const MIN_ZOOM: f32 = 0.2;
const MAX_ZOOM: f32 = 64.0;

/// Of a picture, in pixels. Either side may be 0.
#[derive(Clone, Copy, PartialEq, Default, Debug)]
pub struct Size {
    pub width: u32,
    pub height: u32,
}

impl Size {
    #[inline(always)]
    pub fn pixels(self) -> usize {
        self.width as usize * self.height as usize
    }

    /// An empty side counts as 1, so that scales stay finite.
    #[inline(always)]
    fn extent(self) -> Vec2 {
        Vec2::new(self.width.max(1) as f32, self.height.max(1) as f32)
    }
}

#[derive(Resource, Clone, Copy)]
pub struct Camera {
    pub size: Size,
    /// The place in the middle of the picture.
    centre: Vec2,
    /// At 1 the arena just fits.
    zoom: f32,
}

impl Camera {
    pub fn new(size: Size) -> Self {
        Self { size, centre: Vec2::ZERO, zoom: 1.0 }
    }

    /// Pixels per unit.
    #[inline(always)]
    pub fn scale(&self) -> f32 {
        self.zoom * (self.size.extent() / ARENA).min_element()
    }

    /// Where in the picture the world's origin is.
    #[inline(always)]
    pub fn origin(&self) -> Vec2 {
        self.size.extent() / 2.0 - self.centre * self.scale()
    }

    /// The place that a point of the picture shows.
    pub fn place_at(&self, point: Vec2) -> Vec2 {
        (point - self.origin()) / self.scale()
    }

    /// Moves what is shown by so many pixels.
    pub fn drag(&mut self, pixels: Vec2) {
        self.centre -= pixels / self.scale();
    }

    /// Keeps the place under `point` where it is.
    pub fn zoom_at(&mut self, point: Vec2, factor: f32) {
        let before = self.place_at(point);
        self.zoom = (self.zoom * factor).clamp(MIN_ZOOM, MAX_ZOOM);
        self.centre += before - self.place_at(point);
    }
}
