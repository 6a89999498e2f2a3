//! What the game is made of.

use ecs::prelude::*;
use ecs::{DespawnOnExit, Point, Timer};
use glam::Vec2;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, PartialEq, Eq, Debug, Serialize, Deserialize)]
pub enum Mode {
    Playing,
    Over,
}

#[derive(Resource, Clone, Default, Serialize, Deserialize)]
pub struct Input {
    pub heading: Vec2,
    pub confirm: bool,
}

#[derive(Resource, Clone, Serialize, Deserialize)]
pub struct Horde {
    pub size: u32,
    pub kills: u32,
}

#[derive(Component, Clone, Copy, Serialize, Deserialize)]
pub struct Position(pub Vec2);

impl Point for Position {
    type Coords = [f32; 2];
    fn coords(&self) -> [f32; 2] {
        self.0.into()
    }
}

#[derive(Component, Clone, Copy, Serialize, Deserialize)]
pub struct Health(pub f32);

#[derive(Component, Clone, Copy, Serialize, Deserialize)]
pub struct Hero;

#[derive(Component, Clone, Copy, Serialize, Deserialize)]
pub struct Gun {
    pub reload: Timer,
    pub aim: Vec2,
}

#[derive(Component, Clone, Copy, Serialize, Deserialize)]
#[require(DespawnOnExit<Mode> = DespawnOnExit(Mode::Playing))]
pub struct Bullet {
    /// In seconds.
    pub life: f32,
}

#[derive(Component, Clone, Copy, Serialize, Deserialize)]
pub struct Velocity(pub Vec2);

#[derive(Component, Clone, Copy, Serialize, Deserialize)]
#[require(Whim, Push, Jaws, DespawnOnExit<Mode> = DespawnOnExit(Mode::Playing))]
pub struct Enemy;

#[derive(Component, Clone, Copy, Serialize, Deserialize)]
pub struct Speed(pub f32);

/// Where an enemy would rather go.
#[derive(Component, Clone, Copy, Default, Serialize, Deserialize)]
pub struct Whim(pub Vec2);

/// From the neighbours, in this tick.
#[derive(Component, Clone, Copy, Default, Serialize, Deserialize)]
pub struct Push(pub Vec2);

/// The seconds until the next bite.
#[derive(Component, Clone, Copy, Default, Serialize, Deserialize)]
pub struct Jaws(pub f32);

/// It comes and goes, so it is sparse.
#[derive(Component, Clone, Copy, Serialize, Deserialize)]
#[component(sparse)]
pub struct Slowed {
    pub timer: Timer,
    pub usual_speed: f32,
}

#[derive(Event, Clone, Copy)]
pub struct Hit {
    #[target]
    pub victim: Entity,
    pub damage: f32,
}

#[derive(Event, Clone, Copy)]
pub struct Died;
