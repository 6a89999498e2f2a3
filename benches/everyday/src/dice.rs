//! The starting values.

use bench_kit::jobs::uniform;
use glam::{Quat, Vec2, Vec3};

use crate::parts::Transform;

/// Random values for one entity, the same in every library.
pub struct Dice {
    entity: usize,
    draws: u64,
}

impl Dice {
    /// The rows of a world.
    pub fn rows<R>(entities: usize, row: fn(&mut Self) -> R) -> impl Iterator<Item = R> {
        (0..entities).map(move |entity| row(&mut Self { entity, draws: 0 }))
    }

    /// A number in `low..high`.
    pub fn between(&mut self, low: f32, high: f32) -> f32 {
        self.draws += 1;
        uniform(self.entity, self.draws, low, high)
    }

    /// Each coordinate is within `bound` of zero.
    pub fn vec2(&mut self, bound: f32) -> Vec2 {
        Vec2::new(self.between(-bound, bound), self.between(-bound, bound))
    }

    /// Each coordinate is within `bound` of zero.
    pub fn vec3(&mut self, bound: f32) -> Vec3 {
        self.vec2(bound).extend(self.between(-bound, bound))
    }

    /// Somewhere within 500 of the origin on each axis, turned about z.
    pub fn transform(&mut self) -> Transform {
        let rotation = Quat::from_rotation_z(self.between(-3.0, 3.0));
        Transform { translation: self.vec3(500.0), rotation, scale: Vec3::splat(self.between(1.0, 4.0)) }
    }
}
