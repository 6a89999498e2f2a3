//! Turns keys and clicks into changes of mode, a selection and orders.

use crate::Game;
use crate::camera::Camera;
use colony::input::Input;
use colony::map::tile_of;
use colony::modes::{App, Run, Tool};
use colony::parts::Faction;
use colony::selection::{select, send_to};
use ecs::StateMode;
use ecs::prelude::*;
use glam::Vec2;
use macroquad::prelude::{
    KeyCode, MouseButton, is_key_pressed, is_mouse_button_down, is_mouse_button_pressed, is_mouse_button_released,
};

pub const HELP: &str = "drag: select   right click: send   T: switch a building   B: build walls   space: pause   \
                        1-3: speed   wheel, arrows: look   F5, F9: save, load   Esc: menu";

#[derive(Default)]
pub struct Controls {
    /// Where on the map the box that is being dragged began.
    pub drag_start: Option<Vec2>,
    /// How the last save or load went.
    pub notice: String,
}

/// `None` for a sub-state whose parent is in another mode.
pub fn mode<M: StateMode>(world: &World) -> Option<M> {
    world.get_resource::<State<M>>().map(State::get)
}

/// At the press of a key, goes from either of two modes to the other.
fn toggle<M: StateMode>(world: &mut World, key: KeyCode, [first, second]: [M; 2]) {
    if let Some(mut state) = world.get_resource_mut::<State<M>>().filter(|_| is_key_pressed(key)) {
        let other = if state.get() == first { second } else { first };
        state.set(other);
    }
}

impl Controls {
    pub fn act(&mut self, game: &mut Game, camera: &Camera) {
        if is_key_pressed(KeyCode::F5) {
            self.notice = game.save().map_or_else(|error| error.to_string(), |()| "saved".into());
        }
        if is_key_pressed(KeyCode::F9) {
            self.notice = game.load().map_or_else(|error| error.to_string(), |()| "loaded".into());
        }
        let world = &mut game.world;
        let is_in_game = mode(world) == Some(App::InGame);
        toggle(world, if is_in_game { KeyCode::Escape } else { KeyCode::Enter }, [App::Menu, App::InGame]);
        toggle(world, KeyCode::Space, [Run::Playing, Run::Paused]);
        toggle(world, KeyCode::B, [Tool::Command, Tool::Build]);
        for (key, scale) in [(KeyCode::Key1, 0.25), (KeyCode::Key2, 1.0), (KeyCode::Key3, 3.0)] {
            if is_key_pressed(key) {
                world.resource_mut::<Time>().set_scale(scale);
            }
        }
        self.use_mouse(world, camera.pointer());
    }

    fn use_mouse(&mut self, world: &mut World, pointer: Vec2) {
        let tool = mode::<Tool>(world);
        if tool == Some(Tool::Build) {
            if is_mouse_button_down(MouseButton::Left) || is_mouse_button_pressed(MouseButton::Left) {
                world.send_event(Input::Build(tile_of(pointer)));
            }
        } else if is_mouse_button_pressed(MouseButton::Left) {
            self.drag_start = Some(pointer);
        }
        if let Some(start) = self.drag_start.take_if(|_| is_mouse_button_released(MouseButton::Left)) {
            // A click picks what is within half a tile.
            select(world, Faction::Red, [start.min(pointer) - 0.5, start.max(pointer) + 0.5]);
        }
        if tool.is_some() && is_mouse_button_pressed(MouseButton::Right) {
            send_to(world, pointer);
        }
        if tool.is_some() && is_key_pressed(KeyCode::T) {
            world.send_event(Input::Toggle(tile_of(pointer)));
        }
    }
}
