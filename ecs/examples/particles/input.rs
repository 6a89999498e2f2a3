//! What the user asks for, and the system that turns it into a camera and forces.

use super::layout::Layout;
use ecs::prelude::*;
use glam::Vec2;
use particles::camera::{Camera, Size};
use particles::physics::Forces;

const ZOOM_PER_NOTCH: f32 = 1.2;

/// Copied into the world once a frame, so that no system takes a lock. Points are in pixels.
#[derive(Resource, Clone, Default)]
pub struct Input {
    pub size: Size,
    pub pointer: Vec2,
    pub bouncing: bool,
    pub density_view: bool,

    // The rest is all that has happened since the last frame, however long ago that was.
    pub pulling: bool,
    pub braking: bool,
    pub dragged: Vec2,
    pub wheel_notches: f32,
    pub reset_camera: bool,
    pub layout: Option<Layout>,
}

impl Input {
    /// Returns the input for a frame, and starts gathering that for the next.
    pub fn take(&mut self) -> Self {
        let Self { size, pointer, bouncing, density_view, .. } = *self;
        std::mem::replace(self, Self { size, pointer, bouncing, density_view, ..Self::default() })
    }

    /// Drops what was gathered before, which was meant for the old layout.
    pub fn ask_for(&mut self, layout: Layout) {
        self.take();
        self.layout = Some(layout);
    }
}

#[exclusive]
pub fn steer(input: Res<Input>, time: Res<Time>, mut camera: ResMut<Camera>, mut forces: ResMut<Forces>) {
    if input.reset_camera {
        *camera = Camera::new(input.size);
    }
    camera.size = input.size;
    if input.size.pixels() > 0 {
        camera.drag(input.dragged);
        camera.zoom_at(input.pointer, ZOOM_PER_NOTCH.powf(input.wheel_notches));
    }
    *forces = Forces::new(input.pulling.then(|| camera.place_at(input.pointer)), input.braking, time.dt());
}

#[exclusive]
pub fn is_bouncing(input: Res<Input>) -> bool {
    input.bouncing
}

#[exclusive]
pub fn shows_density(input: Res<Input>) -> bool {
    input.density_view
}

#[exclusive]
pub fn shows_colours(input: Res<Input>) -> bool {
    !input.density_view
}
