//! What the night is made of.

pub use crate::game::{Health, Hero, Hit, Input, Position, Push, Speed, Velocity};

use ecs::prelude::*;
use glam::Vec2;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, PartialEq, Eq, Debug, Serialize, Deserialize)]
pub enum Phase {
    Playing,
    Lost,
    Won,
}

#[derive(Resource, Clone, Default, Debug, Serialize, Deserialize)]
pub struct Progress {
    pub seconds: f32,
    pub kills: u32,
    pub level: u32,
    /// Towards the next level.
    pub gems: u32,
    /// The second at which the level was reached.
    pub levelled_at: f32,
}

impl Progress {
    pub fn gems_needed(&self) -> u32 {
        5 + 3 * self.level
    }
}

/// A larger horde is made of smaller and weaker foes, so the game stays about as hard.
#[derive(Resource, Clone, Debug, Serialize, Deserialize)]
pub struct Swarm {
    pub multiple: u32,
}

impl Swarm {
    /// What one foe counts for, in bites and in loot.
    pub fn share(&self) -> f32 {
        1.0 / self.multiple as f32
    }

    /// How far foes keep from each other.
    pub fn spacing(&self) -> f32 {
        0.9 * self.share().sqrt()
    }
}

/// It is 1 when the hero is bitten, and then fades.
#[derive(Component, Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Pain(pub f32);

/// The seconds until each weapon fires.
#[derive(Component, Clone, Copy, Default, Debug, Serialize, Deserialize)]
pub struct Arsenal {
    pub wand: f32,
    pub nova: f32,
}

#[derive(Component, Clone, Copy, PartialEq, Eq, Debug, Serialize, Deserialize)]
#[require(Push)]
pub enum Foe {
    Walker,
    Runner,
    Brute,
}

/// The damage in a second to each foe that it touches.
#[derive(Component, Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Harm(pub f32);

/// It circles the hero, so many turns ahead of the first.
#[derive(Component, Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Blade(pub f32);

/// It flies from a kill, and is only for the eye.
#[derive(Component, Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Spark;

#[derive(Component, Clone, Copy, PartialEq, Eq, Debug, Serialize, Deserialize)]
#[require(Lifetime = Lifetime(15.0))]
pub enum Loot {
    Gem,
    Heart,
    Bomb,
}

/// The seconds that are left.
#[derive(Component, Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Lifetime(pub f32);

#[derive(Event, Clone, Copy, Debug)]
pub struct Killed(pub Vec2);
