//! Components and events that a scene declares, without Rust.

pub(crate) mod data;
pub(crate) mod scene;
mod spelling;
pub(crate) mod types;

/// The names of [`ScriptData`] and [`ScriptTypes`] in a registry.
pub(crate) const DATA: &str = "script::data";
pub(crate) const TYPES: &str = "script::types";
