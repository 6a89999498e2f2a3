//! Which part of the map the window shows.

use colony::map::{HEIGHT, WIDTH};
use glam::Vec2;
use macroquad::prelude::{
    KeyCode, get_frame_time, is_key_down, mouse_position, mouse_wheel, screen_height, screen_width,
};

const MAP: Vec2 = Vec2::new(WIDTH as f32, HEIGHT as f32);
/// In pixels per second.
const PAN_SPEED: f32 = 700.0;

pub struct Camera {
    centre: Vec2,
    /// 1 shows the whole map.
    zoom: f32,
    /// The window's size in this frame.
    window: Vec2,
}

impl Default for Camera {
    fn default() -> Self {
        Self { centre: MAP / 2.0, zoom: 1.0, window: Vec2::ONE }
    }
}

impl Camera {
    /// In pixels.
    pub fn tile_size(&self) -> f32 {
        (self.window / MAP).min_element() * self.zoom
    }

    pub fn to_screen(&self, place: Vec2) -> Vec2 {
        (place - self.centre) * self.tile_size() + self.window / 2.0
    }

    /// Whether something of a few tiles may show.
    pub fn sees(&self, place: Vec2) -> bool {
        (place - self.centre).abs().cmple(self.window / 2.0 / self.tile_size() + 3.0).all()
    }

    /// The place on the map under the mouse.
    pub fn pointer(&self) -> Vec2 {
        (Vec2::from(mouse_position()) - self.window / 2.0) / self.tile_size() + self.centre
    }

    /// The arrow keys pan, and the wheel zooms around the pointer.
    pub fn follow_input(&mut self) {
        self.window = Vec2::new(screen_width(), screen_height()).max(Vec2::ONE);
        let (pointer, wheel) = (self.pointer(), mouse_wheel().1);
        if wheel != 0.0 {
            self.zoom = (self.zoom * 1.25_f32.powf(wheel.signum())).clamp(1.0, 16.0);
        }
        let axis = |less, more| f32::from(is_key_down(more)) - f32::from(is_key_down(less));
        let pan = Vec2::new(axis(KeyCode::Left, KeyCode::Right), axis(KeyCode::Up, KeyCode::Down));
        let shift = pointer - self.pointer() + pan * PAN_SPEED * get_frame_time() / self.tile_size();
        self.centre = (self.centre + shift).clamp(Vec2::ZERO, MAP);
    }
}
