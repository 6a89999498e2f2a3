//! Transforms in three dimensions.

use super::product::product;
use super::propagation::Placement;
use crate::near::Point;
use crate::{Component, math};
use glam::{Affine3, Mat3, Mat4, Quat, Vec3};

/// The rotation by `angle` radians around an axis of length 1. Unlike `Quat::from_axis_angle`, it gives the same bits on
/// every platform and vectorises.
#[inline]
pub fn rotation(axis: Vec3, angle: f32) -> Quat {
    let (sin, cos) = math::sin_cos(angle * 0.5);
    Quat::from_xyzw(axis.x * sin, axis.y * sin, axis.z * sin, cos)
}

/// Where an entity is in space, relative to its parent. In a scene, each field may be left out.
///
/// It is split, so a loop loads only the fields that it uses, and `get` and queries give guards.
#[derive(Component, Clone, Copy, PartialEq, Debug)]
#[component(split, relative, crate = crate)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(default, deny_unknown_fields))]
pub struct Transform {
    /// The position of its origin.
    pub translation: Vec3,
    /// Of length 1.
    pub rotation: Quat,
    /// Along its own x, y and z.
    pub scale: Vec3,
}

impl Transform {
    /// At the origin, neither rotated nor scaled.
    pub const IDENTITY: Self = Self { translation: Vec3::ZERO, rotation: Quat::IDENTITY, scale: Vec3::ONE };

    /// At a position, neither rotated nor scaled.
    #[inline]
    pub const fn from_xyz(x: f32, y: f32, z: f32) -> Self {
        Self::from_translation(Vec3::new(x, y, z))
    }

    /// At a position, neither rotated nor scaled.
    #[inline]
    pub const fn from_translation(translation: Vec3) -> Self {
        Self { translation, ..Self::IDENTITY }
    }

    /// Only rotated.
    #[inline]
    pub const fn from_rotation(rotation: Quat) -> Self {
        Self { rotation, ..Self::IDENTITY }
    }

    /// Only scaled.
    #[inline]
    pub const fn from_scale(scale: Vec3) -> Self {
        Self { scale, ..Self::IDENTITY }
    }

    /// The same at another position.
    #[inline]
    #[must_use]
    pub const fn with_translation(self, translation: Vec3) -> Self {
        Self { translation, ..self }
    }

    /// The same with another rotation.
    #[inline]
    #[must_use]
    pub const fn with_rotation(self, rotation: Quat) -> Self {
        Self { rotation, ..self }
    }

    /// The same with another scale.
    #[inline]
    #[must_use]
    pub const fn with_scale(self, scale: Vec3) -> Self {
        Self { scale, ..self }
    }

    /// The same after [`look_at`](Self::look_at).
    #[inline]
    #[must_use]
    pub fn looking_at(mut self, target: Vec3, up: Vec3) -> Self {
        self.look_at(target, up);
        self
    }

    /// Turns it so that [`forward`](Self::forward) points at a place, and [`up`](Self::up) is as near to `up` as it can
    /// be. At that very place it stays as it is.
    #[inline]
    pub fn look_at(&mut self, target: Vec3, up: Vec3) {
        if let Some(back) = (self.translation - target).try_normalize() {
            let right = up.cross(back).try_normalize().unwrap_or_else(|| back.any_orthonormal_vector());
            self.rotation = Quat::from_mat3(&Mat3::from_cols(right, back.cross(right), back));
        }
    }

    /// Its own negative z axis, of length 1.
    #[inline]
    pub fn forward(&self) -> Vec3 {
        self.rotation * Vec3::NEG_Z
    }

    /// Its own x axis, of length 1.
    #[inline]
    pub fn right(&self) -> Vec3 {
        self.rotation * Vec3::X
    }

    /// Its own y axis, of length 1.
    #[inline]
    pub fn up(&self) -> Vec3 {
        self.rotation * Vec3::Y
    }

    /// Turns it further, around its parent's axes.
    #[inline]
    pub fn rotate(&mut self, rotation: Quat) {
        self.rotation = rotation * self.rotation;
    }

    /// Turns it further, around its own axes.
    #[inline]
    pub fn rotate_local(&mut self, rotation: Quat) {
        self.rotation *= rotation;
    }

    /// Turns it by some radians around its parent's x axis.
    #[inline]
    pub fn rotate_x(&mut self, angle: f32) {
        self.rotate(rotation(Vec3::X, angle));
    }

    /// Turns it by some radians around its parent's y axis.
    #[inline]
    pub fn rotate_y(&mut self, angle: f32) {
        self.rotate(rotation(Vec3::Y, angle));
    }

    /// Turns it by some radians around its parent's z axis.
    #[inline]
    pub fn rotate_z(&mut self, angle: f32) {
        self.rotate(rotation(Vec3::Z, angle));
    }

    /// Scales a point, rotates it and moves it.
    #[inline]
    pub fn transform_point(&self, point: Vec3) -> Vec3 {
        self.translation + self.rotation * (self.scale * point)
    }

    /// A share of the way to another, turning the shorter way round. Draw with it between two fixed steps.
    #[inline]
    #[must_use]
    pub fn lerp(&self, other: Self, share: f32) -> Self {
        Self {
            translation: self.translation.lerp(other.translation, share),
            rotation: self.rotation.lerp(other.rotation, share),
            scale: self.scale.lerp(other.scale, share),
        }
    }

    /// As a matrix and a translation.
    #[inline]
    pub fn compute_affine(&self) -> Affine3 {
        Affine3::from_scale_rotation_translation(self.scale, self.rotation, self.translation)
    }
}

impl Default for Transform {
    #[inline]
    fn default() -> Self {
        Self::IDENTITY
    }
}

impl Point for Transform {
    type Coords = [f32; 3];

    #[inline]
    fn coords(&self) -> [f32; 3] {
        self.translation.into()
    }
}

/// Where an entity is in space, relative to the world, as of the last propagation.
#[derive(Component, Clone, Copy, PartialEq, Default, Debug)]
#[component(crate = crate)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(transparent))]
pub struct GlobalTransform(Affine3);

impl GlobalTransform {
    /// As a matrix and a translation.
    #[inline]
    pub fn affine(&self) -> Affine3 {
        self.0
    }

    /// As a renderer takes it.
    #[inline]
    pub fn to_matrix(&self) -> Mat4 {
        self.0.into()
    }

    /// The position of its origin.
    #[inline]
    pub fn translation(&self) -> Vec3 {
        self.0.translation
    }

    /// Takes a point from the entity's own space to the world's.
    #[inline]
    pub fn transform_point(&self, point: Vec3) -> Vec3 {
        self.0.transform_point3(point)
    }

    /// As a translation, a rotation and a scale. That loses any shear, which a parent with an uneven scale gives to a
    /// rotated child.
    #[inline]
    pub fn compute_transform(&self) -> Transform {
        let (scale, rotation, translation) = self.0.to_scale_rotation_translation();
        Transform { translation, rotation, scale }
    }

    /// The transform that keeps an entity where it is under a new parent.
    #[inline]
    pub fn reparented_to(&self, parent: &Self) -> Transform {
        Self(parent.0.inverse() * self.0).compute_transform()
    }
}

/// That of an entity with no parent.
impl From<Transform> for GlobalTransform {
    #[inline]
    fn from(transform: Transform) -> Self {
        Self(transform.compute_affine())
    }
}

impl Point for GlobalTransform {
    type Coords = [f32; 3];

    #[inline]
    fn coords(&self) -> [f32; 3] {
        self.translation().into()
    }
}

impl Placement for Transform {
    type Global = GlobalTransform;

    #[inline(always)]
    fn within(self, parent: &GlobalTransform) -> GlobalTransform {
        GlobalTransform(product(&parent.0, self.scale, self.rotation, self.translation))
    }

    #[inline(always)]
    fn floats(global: &GlobalTransform) -> impl IntoIterator<Item = f32> {
        global.0.to_cols_array()
    }
}
