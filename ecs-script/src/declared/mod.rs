//! Components and events that a scene declares, without Rust.

mod data;
mod event;
mod scene;
mod spelling;
mod types;

pub use data::ScriptData;
pub use event::ScriptEvent;
pub(crate) use event::{Mail, Mark};
pub use scene::{SceneError, load_scene, load_scene_file, write_scene};
pub(crate) use types::Declaration;
pub use types::ScriptTypes;

/// The names of [`ScriptData`] and [`ScriptTypes`] in a registry.
pub(crate) const DATA: &str = "script::data";
pub(crate) const TYPES: &str = "script::types";
