//! Finding the points near a point. Nothing here knows of worlds or systems.
//!
//! All searches use a [grid] of points that are sorted by [cell](cells). A pair loop has one radius, and cells as wide as
//! that. An [index] takes any radius, and has a few points in each cell; a question that would cover too many of them
//! goes to a [tree].
//!
//! A place always has three coordinates here, of which the last is 0 in a plane. So the sorts and the searches are
//! not generic, and users do not compile them again.

#[forbid(unsafe_code)]
mod cells;
#[forbid(unsafe_code)]
pub(crate) mod grid;
#[forbid(unsafe_code)]
pub(crate) mod groups;
#[forbid(unsafe_code)]
pub(crate) mod index;
#[forbid(unsafe_code)]
pub(crate) mod kept;
#[forbid(unsafe_code)]
pub(crate) mod keyed;
#[forbid(unsafe_code)]
mod lazy;
#[forbid(unsafe_code)]
pub(crate) mod near_index;
#[forbid(unsafe_code)]
pub(crate) mod pairing;
#[forbid(unsafe_code)]
pub(crate) mod points;
#[allow(unsafe_code)]
pub(crate) mod scan;
#[forbid(unsafe_code)]
mod tree;

use crate::storage::component::Component;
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
pub trait Coords: sealed::Axes {}

impl Coords for [f32; 2] {}
impl Coords for [f32; 3] {}

impl sealed::Axes for [f32; 2] {
    const AXES: usize = 2;
}

impl sealed::Axes for [f32; 3] {
    const AXES: usize = 3;
}

#[inline(always)]
pub(crate) fn place_of<C: Coords>(coords: C) -> points::Place {
    let coords = coords.as_ref();
    [coords[0], coords[1], if C::AXES == 3 { coords[2] } else { 0.0 }]
}

pub(crate) const fn axes_of<C: Coords>() -> usize {
    C::AXES
}
