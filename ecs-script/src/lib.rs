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
//! The cargo features, all on by default, are `lua`, `js`, `glam` (columns inside glam's types) and
//! `cli` (the `ecs-script` command).

// Without a language, what only the VMs use is left over.
#![cfg_attr(not(all(feature = "lua", feature = "js")), allow(dead_code, unused_imports, unused_variables))]

// Lets the `Columns` derive name this crate from inside it.
extern crate self as ecs_script;

mod advice;
mod batch;
mod builder;
mod catalog;
mod cells;
mod columns;
mod component;
mod declared;
mod effects;
mod error;
mod frame;
mod globals;
mod header;
mod input;
mod lane;
mod lang;
mod literal;
mod look;
mod metrics;
mod modules;
mod motion;
mod others;
mod pool;
mod port;
mod program;
mod progress;
mod random;
mod roster;
mod script;
mod scripts;
mod settings;
mod shared;
mod source;
mod terms;
mod value;
mod version;
mod vm;
mod vocabulary;

pub use builder::ScriptsBuilder;
pub use columns::Columns;
pub use component::BatchScript;
pub use declared::{SceneError, ScriptData, ScriptEvent, ScriptTypes, load_scene, load_scene_file, write_scene};
pub use ecs_macros::Columns;
pub use error::{ErrorKind, ScriptError, SetupError};
pub use header::{MAX_BATCH_COLUMNS, MAX_STATE_FIELDS};
pub use input::ScriptInput;
pub use lang::Lang;
pub use literal::Param;
pub use look::{Camera2D, Shape2D, ShapeColor, ShapeKind};
pub use metrics::FrameMetrics;
pub use motion::native_motion;
pub use scripts::{Scripts, run_scripts};
pub use shared::ScriptShared;
pub use value::ScriptValue;
pub use version::POOL_CHUNK_SIZE;
pub use vocabulary::{
    Acceleration2D, Drag2D, Force2D, Impulse2D, Position2D, Torque2D, Transform, Velocity2D, Wind2D, register,
};

/// What the `Columns` derive expands to. No part of the API.
#[doc(hidden)]
pub mod __private {
    pub use crate::columns::{ColumnList, Lens, Shape, field};
}

#[cfg(all(doctest, feature = "glam"))]
#[doc = include_str!("../../docs/scripting.md")]
struct Manual;
