//! A rule of this library that the program adds, as it would a plugin's.

use ecs::prelude::*;
use glam::Vec2;

use crate::parts::{Mass, Motion, Position};

/// Has no `#[inline]`, and is too long for the compiler to share with other crates unasked.
fn water_force(position: Vec2, motion: Vec2, mass: f32) -> Vec2 {
    let depth = (-position.y).clamp(0.0, 2.0);
    let current = Vec2::new(position.y, -position.x).normalize_or_zero() * 3.0;
    let drag = (current - motion).clamp_length_max(20.0) * depth * 0.4;
    let swirl = current.perp().lerp(motion.normalize_or_zero(), 0.25);
    (drag + swirl + Vec2::Y * depth * 12.0) / mass - Vec2::Y * 9.81
}

crate::rule! {
    row: |dice| -> (Position, Motion, Mass) {
        (Position(dice.vec2(50.0)), Motion(dice.vec2(5.0)), Mass(dice.between(0.5, 2.0)))
    }
    #[system]
    fn other_crate(position: &mut Position, motion: &mut Motion, mass: &Mass; time: Res<Time>) {
        motion.0 += water_force(position.0, motion.0, mass.0) * time.delta_secs();
        position.0 += motion.0 * time.delta_secs();
    }
}
