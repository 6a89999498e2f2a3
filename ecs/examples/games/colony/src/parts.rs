//! The components, relations and resources that several rules share.

use ecs::prelude::*;
use glam::{IVec2, Vec2};
use serde::{Deserialize, Serialize};
use std::f32::consts::{PI, TAU};

#[derive(Component, Clone, Copy, Default, Debug, Serialize, Deserialize)]
#[require(Previous)]
#[component(split)]
pub struct Transform {
    pub pos: Vec2,
    pub rot: f32,
}

/// The transform of the step before, so that a frame can be drawn between two steps.
#[derive(Component, Clone, Copy, Default, Debug, Serialize, Deserialize)]
#[component(split)]
pub struct Previous(pub Transform);

impl Previous {
    /// A share of the way to the present transform, turning the shorter way round.
    pub fn blend(&self, now: &Transform, share: f32) -> Transform {
        let turn = ecs::math::wrap(now.rot - self.0.rot + PI, TAU) - PI;
        Transform { pos: self.0.pos.lerp(now.pos, share), rot: self.0.rot + turn * share }
    }
}

/// A turret's place on its unit.
#[derive(Component, Clone, Copy, Debug, Serialize, Deserialize)]
pub struct LocalTransform {
    pub pos: Vec2,
    pub rot: f32,
}

#[derive(Component, Clone, Copy, Default, Debug, Serialize, Deserialize)]
pub struct Velocity(pub Vec2);

#[derive(Component, Clone, Copy, PartialEq, Eq, Hash, Debug, Serialize, Deserialize)]
pub enum Faction {
    Red,
    Blue,
}

/// The name of a unit that all players share.
#[derive(Component, Clone, Copy, PartialEq, Eq, Hash, Debug, Serialize, Deserialize)]
pub struct NetId(pub u32);

#[derive(Component, Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Health {
    pub hp: f32,
    pub max: f32,
}

/// [`Health`] in the saves of the game's first version.
#[derive(Deserialize)]
pub(crate) struct FirstHealth(pub f32);

/// Sums over a unit's neighbours. `heading` and `count` are of its own faction.
#[derive(Component, Clone, Copy, Default, Debug, Serialize, Deserialize)]
#[component(split)]
pub struct Flock {
    pub push: Vec2,
    pub heading: Vec2,
    pub count: f32,
}

#[derive(Component, Clone, Copy, Default, Debug, Serialize, Deserialize)]
#[component(split)]
pub enum Order {
    #[default]
    Advance,
    MoveTo(Vec2),
    Hold,
}

#[derive(Component, Clone, Copy, Debug, Serialize, Deserialize)]
#[require(Velocity, Flock, Order, Health = Health { hp: 100.0, max: 100.0 })]
pub struct Unit;

#[derive(Component, Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Turret {
    pub reload: Timer,
    pub target: Option<Entity>,
}

/// It follows its target for `ttl` more seconds.
#[derive(Component, Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Projectile {
    pub target: Entity,
    pub damage: f32,
    pub ttl: f32,
}

/// A unit that carries ore, and has no turret.
#[derive(Component, Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Worker;

#[derive(Component, Clone, Copy, PartialEq, Debug, Serialize, Deserialize)]
pub enum Item {
    Ore,
    Ingot,
}

/// The tile of a building, or of an item that lies on the ground.
#[derive(Component, Clone, Copy, PartialEq, Eq, Hash, Debug, Serialize, Deserialize)]
pub struct OnTile(pub IVec2);

#[derive(Component, Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Smelter {
    pub work: Timer,
}

#[derive(Component, Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Mine {
    pub work: Timer,
}

#[derive(Component, Clone, Copy, Debug, Serialize, Deserialize)]
pub struct SwitchedOff;

/// It belongs to one player's screen, and so to no save.
#[derive(Component, Debug)]
#[component(transient)]
pub struct Selected;

impl Point for Transform {
    type Coords = [f32; 2];
    fn coords(&self) -> [f32; 2] {
        self.pos.into()
    }
}

/// From a worker to the item that it fetches.
#[derive(Relation, Clone, Debug, Serialize, Deserialize)]
#[relation(one_to_one)]
pub struct Reserves;

/// From an item to the worker or building that holds it.
#[derive(Relation, Clone, Debug, Serialize, Deserialize)]
#[relation(exclusive, on_target_despawn = cascade)]
pub struct HeldBy;

#[derive(Event, Clone, Debug)]
pub struct Hit {
    #[target]
    pub victim: Entity,
    pub damage: f32,
}

#[derive(Resource, Clone, Default, Debug, Serialize, Deserialize)]
pub struct Stats {
    pub steps: u64,
    pub kills: u32,
    pub delivered: u32,
    pub ingots: u32,
    pub next_id: u32,
}

#[derive(Resource, Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Setup {
    pub units: u32,
}
