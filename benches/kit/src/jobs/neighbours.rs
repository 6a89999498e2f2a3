//! `neighbours`: every point is pushed away from those within [`RADIUS`]. `nearest`: the enemies move, and each
//! turret finds the nearest.
//!
//! The pushes are sums of floats, so they agree only if the neighbours come in one order: by the `z`, `y` and `x` of
//! cells one radius wide, and then as they were spawned.

use super::{Digest, below, uniform};
use glam::{Vec2, Vec3};
use std::ops::{AddAssign, Mul, Sub};

/// Of the separation.
pub const RADIUS: f32 = 1.0;
/// There is a turret for so many enemies.
pub const ENEMIES_PER_TURRET: usize = 10;
/// Of a turret.
pub const RANGE: f32 = 50.0;

/// `Vec2` or `Vec3`.
#[allow(missing_docs)]
pub trait Vector:
    Copy + Default + Send + Sync + Sub<Output = Self> + Mul<f32, Output = Self> + AddAssign + 'static
{
    const AXES: usize;
    fn of(axes: [f32; 3]) -> Self;
    /// With 0 for an axis that it lacks.
    fn axes(self) -> [f32; 3];
    fn length_squared(self) -> f32;
    fn normalize_or_zero(self) -> Self;
}

macro_rules! vectors {
    ($($Vector:ident $axes:literal, |$vector:ident| $widen:expr;)*) => {$(
        impl Vector for $Vector {
            const AXES: usize = $axes;

            fn of(axes: [f32; 3]) -> Self {
                Self::from_slice(&axes)
            }

            #[inline(always)]
            fn axes(self) -> [f32; 3] {
                let $vector = self;
                $widen.into()
            }

            #[inline(always)]
            fn length_squared(self) -> f32 {
                self.length_squared()
            }

            #[inline(always)]
            fn normalize_or_zero(self) -> Self {
                self.normalize_or_zero()
            }
        }
    )*};
}
vectors! {
    Vec2 2, |vector| vector.extend(0.0);
    Vec3 3, |vector| vector;
}

/// Adds the push from one neighbour.
#[inline(always)]
pub fn separate<V: Vector>(at: V, push: &mut V, other: V) {
    let away = at - other;
    let overlap = 0.9 - away.length_squared().sqrt();
    if overlap > 0.0 {
        *push += away.normalize_or_zero() * overlap * 25.0;
    }
}

/// Adds one neighbour's share of a heavier rule, as in a fluid or a flock.
#[inline(always)]
pub fn flow(at: Vec2, push: &mut Vec2, other: Vec2, drift: Vec2, exp: impl Fn(f32) -> f32) {
    let away = at - other;
    *push += (away.normalize_or_zero() * 3.0 + drift.normalize_or_zero()) * exp(-4.0 * away.length_squared());
}

/// What [`flow`] takes from a neighbour, beside its place.
pub fn drift(index: usize) -> Vec2 {
    Vec2::from([20, 21].map(|stream| uniform(index, stream, 0.0, 1.0)))
}

/// A hash of a push.
pub fn digest(push: impl Vector) -> u64 {
    let [x, y, z] = push.axes();
    ((x, y), z).digest()
}

/// Where the points lie.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scatter {
    /// In a square or a cube, with so many neighbours each.
    Even(f32),
    /// In clusters of 100 that are two radii wide, over the area where an even scatter gives 3 neighbours.
    Clustered,
    /// Evenly, with 10 neighbours each, but for one point 10⁹ away.
    WithStray,
}

impl Scatter {
    /// The width of the area that holds all but a stray point. None lies within a radius of its edges.
    pub fn width<V: Vector>(self, count: usize) -> f32 {
        let neighbours = match self {
            Self::Even(neighbours) => neighbours,
            Self::Clustered => 3.0,
            Self::WithStray => 10.0,
        };
        let ball = std::f32::consts::PI * if V::AXES == 3 { 4.0 / 3.0 } else { 1.0 };
        (count as f32 * ball / neighbours).powf(1.0 / V::AXES as f32) + 4.0
    }

    /// One of `count` points.
    pub fn point<V: Vector>(self, index: usize, count: usize) -> V {
        let end = self.width::<V>(count) - 2.0;
        V::of([0, 1, 2].map(|axis| {
            let at = match self {
                Self::WithStray if index == count / 2 => 1e9,
                Self::Clustered => {
                    uniform(below(index, 9, count.div_ceil(100)), axis, 2.0, end) + uniform(index, 3 + axis, -1.0, 1.0)
                }
                _ => uniform(index, axis, 2.0, end),
            };
            // Off the borders of cells, which each contestant rounds in its own way.
            ((at * 256.0).floor() + 0.5) / 256.0
        }))
    }
}

/// Where an enemy starts, and how far it moves in a tick.
pub fn enemy(index: usize) -> (Vec2, Vec2) {
    let draw = |stream: u64, bound: f32| Vec2::from([0, 1].map(|axis| uniform(index, stream + axis, -bound, bound)));
    (draw(0, 500.0), draw(2, 0.01))
}

/// Where a turret stands.
pub fn turret(index: usize) -> Vec2 {
    enemy(!index >> 1).0
}
