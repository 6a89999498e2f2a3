//! Transforms in two dimensions.

use super::propagation::Placement;
use crate::near::Point;
use crate::{Component, math};
use glam::{Affine2, Vec2};
use std::f32::consts::{PI, TAU};

/// Where an entity is in the plane, relative to its parent. In a scene, each field may be left out.
#[derive(Component, Clone, Copy, PartialEq, Debug)]
#[component(relative, crate = crate)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(default, deny_unknown_fields))]
pub struct Transform2D {
    /// Of its origin.
    pub position: Vec2,
    /// In radians, from the x axis towards the y axis.
    pub rotation: f32,
    /// Along its own x and y.
    pub scale: Vec2,
}

impl Transform2D {
    /// At the origin, neither rotated nor scaled.
    pub const IDENTITY: Self = Self::from_xy(0.0, 0.0);

    /// At a position, neither rotated nor scaled.
    #[inline]
    pub const fn from_xy(x: f32, y: f32) -> Self {
        Self::from_position(Vec2::new(x, y))
    }

    /// At a position, neither rotated nor scaled.
    #[inline]
    pub const fn from_position(position: Vec2) -> Self {
        Self { position, rotation: 0.0, scale: Vec2::ONE }
    }

    /// The same with another rotation.
    #[inline]
    #[must_use]
    pub const fn with_rotation(self, rotation: f32) -> Self {
        Self { rotation, ..self }
    }

    /// The same with another scale.
    #[inline]
    #[must_use]
    pub const fn with_scale(self, scale: Vec2) -> Self {
        Self { scale, ..self }
    }

    /// The unit vector that its rotation turns the x axis into.
    #[inline]
    pub fn direction(&self) -> Vec2 {
        let (sin, cos) = math::sin_cos(self.rotation);
        Vec2::new(cos, sin)
    }

    /// Turns it so that its [`direction`](Self::direction) points at a place.
    #[inline]
    pub fn look_at(&mut self, target: Vec2) {
        self.rotation = math::atan2(target.y - self.position.y, target.x - self.position.x);
    }

    /// Scales a point, rotates it and moves it.
    #[inline]
    pub fn transform_point(&self, point: Vec2) -> Vec2 {
        self.position + self.direction().rotate(self.scale * point)
    }

    /// Where a child ends up. Scales multiply along each axis, so a rotated child is never sheared.
    #[inline]
    #[must_use]
    pub fn mul_transform(&self, child: Self) -> Self {
        let is_mirrored = (self.scale.x < 0.0) != (self.scale.y < 0.0);
        Self {
            position: self.transform_point(child.position),
            rotation: self.rotation + if is_mirrored { -child.rotation } else { child.rotation },
            scale: self.scale * child.scale,
        }
    }

    /// A share of the way to another, turning the shorter way round. Draw with it between two fixed steps.
    #[inline]
    #[must_use]
    pub fn lerp(&self, other: Self, share: f32) -> Self {
        Self {
            position: self.position.lerp(other.position, share),
            rotation: self.rotation + (math::wrap(other.rotation - self.rotation + PI, TAU) - PI) * share,
            scale: self.scale.lerp(other.scale, share),
        }
    }

    /// As a matrix and a translation.
    #[inline]
    pub fn compute_affine(&self) -> Affine2 {
        let x_axis = self.direction();
        Affine2::from_cols(x_axis * self.scale.x, x_axis.perp() * self.scale.y, self.position)
    }
}

impl Default for Transform2D {
    #[inline]
    fn default() -> Self {
        Self::IDENTITY
    }
}

impl Point for Transform2D {
    type Coords = [f32; 2];

    #[inline]
    fn coords(&self) -> [f32; 2] {
        self.position.into()
    }
}

/// Where an entity is in the plane, relative to the world, as of the last propagation. It reads as a [`Transform2D`].
#[derive(Component, Clone, Copy, PartialEq, Default, Debug)]
#[component(crate = crate)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(transparent))]
pub struct GlobalTransform2D(Transform2D);

impl std::ops::Deref for GlobalTransform2D {
    type Target = Transform2D;

    #[inline]
    fn deref(&self) -> &Transform2D {
        &self.0
    }
}

/// That of an entity with no parent.
impl From<Transform2D> for GlobalTransform2D {
    #[inline]
    fn from(transform: Transform2D) -> Self {
        Self(transform)
    }
}

impl Point for GlobalTransform2D {
    type Coords = [f32; 2];

    #[inline]
    fn coords(&self) -> [f32; 2] {
        self.0.coords()
    }
}

impl Placement for Transform2D {
    type Global = GlobalTransform2D;

    #[inline(always)]
    fn within(self, parent: &GlobalTransform2D) -> GlobalTransform2D {
        GlobalTransform2D(parent.mul_transform(self))
    }

    #[inline(always)]
    fn floats(global: &GlobalTransform2D) -> impl IntoIterator<Item = f32> {
        [global.position.x, global.position.y, global.rotation, global.scale.x, global.scale.y]
    }
}
