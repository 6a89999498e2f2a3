//! The components, resources and events.

#![allow(missing_docs)]

use std::time::Duration;

use ecs::prelude::*;
use glam::{IVec2, Quat, Vec2, Vec3};

/// Bevy's, of 48 bytes.
#[derive(Component, Clone, Copy)]
pub struct Transform {
    pub translation: Vec3,
    pub rotation: Quat,
    pub scale: Vec3,
}

#[derive(Component, Clone, Copy)]
pub struct Player;

impl Player {
    pub const TRANSFORM: Transform =
        Transform { translation: Vec3::new(30.0, -20.0, 0.0), rotation: Quat::IDENTITY, scale: Vec3::ONE };
}

#[derive(Component, Clone, Copy)]
pub struct Velocity(pub Vec3);

#[derive(Component, Clone, Copy)]
pub struct Position(pub Vec2);

#[derive(Component, Clone, Copy)]
pub struct Motion(pub Vec2);

#[derive(Component, Clone, Copy)]
pub struct Goal(pub Vec2);

#[derive(Component, Clone, Copy)]
pub struct Speed(pub f32);

#[derive(Component, Clone, Copy)]
pub struct Mass(pub f32);

/// In radians.
#[derive(Component, Clone, Copy)]
pub struct Heading(pub f32);

#[derive(Component, Clone, Copy)]
pub struct Orbit {
    pub radius: f32,
    pub angle: f32,
    pub speed: f32,
}

#[derive(Component, Clone, Copy)]
pub struct Cell(pub IVec2);

#[derive(Component, Clone, Copy)]
pub struct Health {
    pub current: f32,
    pub max: f32,
}

#[derive(Component, Clone, Copy)]
pub struct Poison {
    pub damage: u32,
    pub armour: u32,
}

#[derive(Component, Clone, Copy)]
pub struct HitPoints(pub u32);

/// Seconds left.
#[derive(Component, Clone, Copy)]
pub struct Lifetime(pub f32);

#[derive(Component, Clone, Copy)]
pub struct Cooldown {
    pub elapsed: Duration,
    pub period: Duration,
}

#[derive(Component, Clone, Copy)]
pub struct Shots(pub u32);

#[derive(Component, Clone, Copy)]
pub enum Mood {
    Idle { seconds: f32 },
    Patrol { seconds: f32 },
    Attack { blows: u32 },
}

#[derive(Component, Clone, Copy)]
pub struct Animation {
    pub seconds: f32,
    pub frame: u32,
    pub frames: u32,
}

#[derive(Component, Clone, Copy)]
pub struct Colour(pub [f32; 4]);

#[derive(Component, Clone, Copy)]
pub struct Visible(pub bool);

#[derive(Component, Clone, Copy)]
pub struct Level(pub u32);

#[derive(Component, Clone, Copy)]
pub struct Volume(pub f32);

crate::parts! {
    Transform: |t| {
        let ([a, b, c], [d, e, f, g], [h, i, j]) = (t.translation.into(), t.rotation.into(), t.scale.into());
        [a, b, c, d, e, f, g, h, i, j]
    };
    Velocity: |velocity| velocity.0.to_array();
    Position: |position| position.0.to_array();
    Motion: |motion| motion.0.to_array();
    Goal: |goal| goal.0.to_array();
    Speed: |speed| [speed.0];
    Mass: |mass| [mass.0];
    Heading: |heading| [heading.0];
    Orbit: |orbit| [orbit.radius, orbit.angle, orbit.speed];
    Cell: |cell| cell.0.to_array();
    Health: |health| [health.current, health.max];
    Poison: |poison| [poison.damage, poison.armour];
    HitPoints: |points| [points.0];
    Lifetime: |lifetime| [lifetime.0];
    Cooldown: |cooldown| [(cooldown.period - cooldown.elapsed).as_secs_f64()];
    Shots: |shots| [shots.0];
    Mood: |mood| match *mood {
        Mood::Idle { seconds } => [0.0, seconds],
        Mood::Patrol { seconds } => [1.0, seconds],
        Mood::Attack { blows } => [2.0, blows as f32],
    };
    Animation: |animation| [animation.seconds, animation.frame as f32];
    Colour: |colour| colour.0;
    Visible: |visible| [visible.0];
    Level: |level| [level.0];
    Volume: |volume| [volume.0];
}

#[derive(Resource, Clone, Copy)]
pub struct Camera {
    pub min: Vec2,
    pub max: Vec2,
}

impl Default for Camera {
    fn default() -> Self {
        Self { min: Vec2::new(-320.0, -180.0), max: Vec2::new(320.0, 180.0) }
    }
}

/// The health that each level gains in a second.
#[derive(Resource)]
pub struct Curve(pub Vec<f32>);

impl Default for Curve {
    fn default() -> Self {
        Self((0..50).map(|level| 1.0 + (level as f32).sqrt()).collect())
    }
}

/// A small generator, as a game keeps in a resource.
#[derive(Resource, Clone, Copy)]
pub struct Rng(u32);

impl Default for Rng {
    fn default() -> Self {
        Self(0x9e37_79b9)
    }
}

impl Rng {
    /// In `0.0..1.0`.
    #[inline]
    pub fn f32(&mut self) -> f32 {
        self.0 ^= self.0 << 13;
        self.0 ^= self.0 >> 17;
        self.0 ^= self.0 << 5;
        (self.0 >> 8) as f32 / (1 << 24) as f32
    }
}

/// This tick's total.
#[derive(Resource, Default)]
pub struct Energy(pub f32);

#[derive(Event)]
pub struct Alert(pub u32);

/// What the rules have sent and summed.
#[derive(Resource, Default)]
pub(crate) struct Score {
    alerts: u32,
    energy: f32,
}

impl Score {
    pub fn end_tick<'a>(&mut self, alerts: impl IntoIterator<Item = &'a Alert>, energy: Energy) {
        self.alerts = alerts.into_iter().fold(self.alerts, |sum, alert| sum.wrapping_add(alert.0));
        self.energy = energy.0;
    }

    pub fn values(&self) -> Vec<f64> {
        vec![self.alerts.into(), self.energy.into()]
    }
}
