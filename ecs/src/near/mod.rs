//! Finding the points near a point. Nothing here knows of worlds or systems.
//!
//! A pair loop has one radius for all its sources, which suits a [grid](grid). A single question may have any
//! radius, which suits a [tree](tree).

pub(crate) mod grid;
pub(crate) mod pairing;
mod precompiled;
pub(crate) mod tree;

use crate::storage::component::Component;
use precompiled::Precompiled;
use std::marker::PhantomData;

/// A component that gives its entity a place, for [`Near`] and [`Nearby`](crate::Nearby).
///
/// ```
/// # use ecs::prelude::*;
/// #[derive(Component, Clone, Copy)]
/// struct Position { x: f32, y: f32 }
///
/// impl Point for Position {
///     type Coords = [f32; 2];
///     fn coords(&self) -> [f32; 2] { [self.x, self.y] }
/// }
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not say where its entity is",
    label = "does not implement `Point`",
    note = "write `impl ecs::Point for {Self} {{ type Coords = [f32; 2]; fn coords(&self) -> [f32; 2] {{ .. }} }}`"
)]
pub trait Point: Component + Copy {
    /// `[f32; 2]` or `[f32; 3]`.
    type Coords: Coords;

    /// The place. An entity with a NaN or infinite coordinate has no neighbours.
    fn coords(&self) -> Self::Coords;
}

/// In a `#[for_each_pair]`, pairs each source with every other entity whose `P` lies `within` a radius of its own.
///
/// The pairs and the `#[target]` values are those of the run's start, so the loop may write what it reads.
///
/// ```
/// # use ecs::prelude::*;
/// # #[derive(Component, Clone, Copy)] struct Position { x: f32, y: f32 }
/// # impl Point for Position { type Coords = [f32; 2]; fn coords(&self) -> [f32; 2] { [self.x, self.y] } }
/// #[for_each_pair(Near<Position>, within = 1.5)]
/// fn separate(at: &mut Position, #[target] other: &Position) {
///     at.x += (at.x - other.x) * 0.01;
///     at.y += (at.y - other.y) * 0.01;
/// }
/// ```
#[derive(Debug)]
pub struct Near<P>(PhantomData<fn() -> P>);

mod sealed {
    pub trait Axes: Copy + Default + AsRef<[f32]> + AsMut<[f32]> + Send + Sync + 'static {
        const AXES: usize;
    }
}

/// A place in two or three dimensions: `[f32; 2]` or `[f32; 3]`.
#[diagnostic::on_unimplemented(message = "coordinates are `[f32; 2]` or `[f32; 3]`, not `{Self}`")]
pub trait Coords: sealed::Axes + Precompiled {}

impl Coords for [f32; 2] {}
impl Coords for [f32; 3] {}

impl sealed::Axes for [f32; 2] {
    const AXES: usize = 2;
}

impl sealed::Axes for [f32; 3] {
    const AXES: usize = 3;
}

/// The square of a length, given the difference along each axis. Every test of nearness rounds in this way.
#[inline(always)]
pub(crate) fn squared<C: Coords>(difference: impl Fn(usize) -> f32) -> f32 {
    let flat = difference(0) * difference(0) + difference(1) * difference(1);
    if C::AXES == 3 { flat + difference(2) * difference(2) } else { flat }
}

#[inline(always)]
fn is_finite<C: Coords>(point: &C) -> bool {
    point.as_ref().iter().fold(true, |all, coordinate| all & coordinate.is_finite())
}

/// A place in two dimensions gets a third coordinate of 0.
#[inline]
pub(crate) fn in_space(coords: &[f32]) -> [f32; 3] {
    [coords[0], coords[1], if coords.len() > 2 { coords[2] } else { 0.0 }]
}
