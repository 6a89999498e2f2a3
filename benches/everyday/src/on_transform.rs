//! The game with the library's own `Transform`. The types that a rule uses beside it have `ecs::glam`'s vectors, and are
//! otherwise as written.

#![allow(missing_docs)]

use ecs::glam::{Quat, Vec2, Vec3};
use ecs::prelude::*;
use ecs::transform::Transform;

use crate::parts;

#[derive(Component, Clone, Copy)]
pub struct Velocity(pub Vec3);

#[derive(Component, Clone, Copy)]
pub struct Position(pub Vec2);

#[derive(Component, Clone, Copy)]
pub struct Motion(pub Vec2);

crate::parts! {
    Transform: |t| {
        let ([a, b, c], [d, e, f, g], [h, i, j]) = (t.translation.into(), t.rotation.into(), t.scale.into());
        [a, b, c, d, e, f, g, h, i, j]
    };
    Velocity: |velocity| velocity.0.to_array();
    Position: |position| position.0.to_array();
    Motion: |motion| motion.0.to_array();
}

#[derive(Resource)]
pub struct Camera {
    pub min: Vec2,
    pub max: Vec2,
}

impl Default for Camera {
    fn default() -> Self {
        let parts::Camera { min, max } = parts::Camera::default();
        Self { min: min.to_array().into(), max: max.to_array().into() }
    }
}

/// Turns a component of a rule as written, or a row of them, into this game's.
pub trait Port {
    type Ported;

    fn ported(self) -> Self::Ported;
}

macro_rules! ports {
    ($($Part:ident => $Ported:ty: |$part:ident| $ported:expr;)+) => {$(
        impl Port for parts::$Part {
            type Ported = $Ported;

            fn ported(self) -> $Ported {
                let $part = self;
                $ported
            }
        }
    )+};
}

ports! {
    Transform => Transform: |it| {
        let [translation, scale] = [it.translation, it.scale].map(|vector| vector.to_array().into());
        Transform { translation, rotation: Quat::from_array(it.rotation.into()), scale }
    };
    Velocity => Velocity: |it| Velocity(it.0.to_array().into());
    Position => Position: |it| Position(it.0.to_array().into());
    Motion => Motion: |it| Motion(it.0.to_array().into());
    Heading => Self: |it| it;
    Orbit => Self: |it| it;
    Speed => Self: |it| it;
    Visible => Self: |it| it;
}

impl<A: Port, B: Port> Port for (A, B) {
    type Ported = (A::Ported, B::Ported);

    fn ported(self) -> Self::Ported {
        (self.0.ported(), self.1.ported())
    }
}
