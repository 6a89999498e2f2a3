//! The events and the key presses that wait in the world from one frame to a later one.

use super::event::ScriptEvent;
use super::input::KeyChanges;
use ecs::Resource;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// What scripts have yet to get. Unlike the world's own events, it is in a written scene too.
#[derive(Resource, Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Undelivered {
    /// What scripts emitted in the last frame.
    pub emitted: Vec<ScriptEvent>,
    /// By the path of a script with a `tick_rate`, the events that have come since it last ran.
    pub held: BTreeMap<String, Vec<ScriptEvent>>,
    /// By the path of a script, the presses and releases that it has yet to see.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub strokes: BTreeMap<String, KeyChanges>,
}

impl Undelivered {
    pub fn is_empty(&self) -> bool {
        self.emitted.is_empty() && self.held.is_empty() && self.strokes.is_empty()
    }
}
