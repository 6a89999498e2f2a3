//! Where entities are, in 2D and in 3D, and how that is carried down [`ChildOf`](crate::ChildOf).
//!
//! You write an entity's [`Transform`] or [`Transform2D`], which is relative to its parent. [`TransformPlugin`] works out
//! its [`GlobalTransform`] or [`GlobalTransform2D`], which is relative to the world. All four are
//! [`Point`](crate::Point)s, and all that they compute has the same bits on every platform.
//!
//! ```
//! use ecs::glam::Vec3;
//! use ecs::prelude::*;
//! use ecs::transform::{GlobalTransform, Transform, TransformPlugin};
//!
//! let mut world = World::new();
//! let tank = world.spawn(Transform::from_xyz(10.0, 0.0, 0.0));
//! let turret = world.spawn_child(tank, Transform::from_xyz(0.0, 2.0, 0.0))?;
//! Schedule::builder().plugin(TransformPlugin).build()?.tick(&mut world, Default::default())?;
//! assert_eq!(world.get::<GlobalTransform>(turret).unwrap().translation(), Vec3::new(10.0, 2.0, 0.0));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#[forbid(unsafe_code)]
mod plane;
#[allow(unsafe_code)]
mod product;
#[forbid(unsafe_code)]
mod propagation;
#[forbid(unsafe_code)]
mod space;

pub use plane::{GlobalTransform2D, Transform2D};
pub use propagation::{TransformPlugin, TransformSystems, propagate};
pub use space::{GlobalTransform, Transform, rotation};
