//! Batch systems in Lua and JavaScript for the [`ecs`] crate.
//!
//! A script declares the components that it reads and writes, and gets them as columns: one call of
//! its `update` handles thousands of entities. Scripts are sandboxed, held to a time and a memory
//! budget, deterministic, and reloaded when their files change.
//!
//! ```
//! use ecs::prelude::*;
//! use ecs_script::{BatchScript, Scripts, Transform, Velocity2D, run_scripts};
//! use std::time::Duration;
//!
//! # let folder = tempfile::tempdir()?;
//! # let root = folder.path();
//! std::fs::write(root.join("mover.lua"), r#"
//!     system = { query = { read = { "Velocity2D" }, write = { "Position2D" } } }
//!
//!     function update(ctx, q)
//!         local vx, px = q.read.Velocity2D.x, q.write.Position2D.x
//!         for i = 1, q.count do
//!             px[i] = px[i] + vx[i] * ctx.dt
//!         end
//!     end
//! "#)?;
//!
//! let mut world = World::new();
//! world.insert_resource(Scripts::builder(root).build()?);
//! let ship = world.spawn((Transform::default(), Velocity2D { x: 4.0, y: 0.0 }, BatchScript::new("mover.lua")));
//!
//! let mut schedule = Schedule::builder().add(run_scripts).build()?;
//! schedule.tick(&mut world, Duration::from_millis(500))?;
//!
//! assert_eq!(world.resource_mut::<Scripts>().take_errors(), []);
//! # #[cfg(feature = "lua")]
//! assert_eq!(world.get::<Transform>(ship).unwrap().position.x, 2.0);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! The cargo features, all on by default, are `lua`, `js`, `glam` (columns inside glam's types), `draw` (pixels from
//! shapes, text and sprites) and `cli` (the `ecs-script` command).

// Without a language, what only the VMs use is left over.
#![cfg_attr(not(all(feature = "lua", feature = "js")), allow(dead_code, unused_imports, unused_variables))]

// Lets the `Columns` derive name this crate from inside it.
extern crate self as ecs_script;

mod builder;
mod builtin;
mod call;
mod columns;
#[cfg(feature = "draw")]
pub mod draw;
mod error;
mod frame;
mod host;
mod lang;
mod load;
mod lock;
mod old_format;
mod plugin;
mod registry;
mod scripts;
mod simd;
mod source;
mod systems;
mod text;
mod value;
mod vm;
mod world;

pub use builder::ScriptsBuilder;
pub use builtin::look::{Camera2D, LineEnd, Shape2D, ShapeColor, ShapeKind, Sprite2D, Text2D, TextAlign};
pub use builtin::motion::native_motion;
pub use builtin::physics::{Acceleration2D, Drag2D, Force2D, Impulse2D, Torque2D, Velocity2D, Wind2D};
pub use builtin::transform::Transform;
pub use columns::Columns;
pub use ecs_macros::Columns;
pub use error::{ErrorKind, ScriptError, SetupError};
pub use frame::metrics::FrameMetrics;
pub use frame::version::POOL_CHUNK_SIZE;
pub use lang::Lang;
pub use load::header::{MAX_BATCH_COLUMNS, MAX_STATE_FIELDS};
pub use registry::register;
pub use scripts::Scripts;
pub use systems::run_scripts;
pub use value::ScriptValue;
pub use world::batch_script::BatchScript;
pub use world::event::ScriptEvent;
pub use world::input::ScriptInput;
pub use world::request::ScriptRequest;
pub use world::shared::{ScriptShared, ScriptSharedData};

/// What the `Columns` derive expands to. No part of the API.
#[doc(hidden)]
pub mod __private {
    pub use crate::columns::shape::Shape;
    pub use crate::columns::{FieldTable, describe_field};
}

#[cfg(all(doctest, feature = "glam"))]
#[doc = include_str!("../../docs/scripting.md")]
struct Manual;
