//! The menu, the pause and the player's tool.

use ecs::prelude::*;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, PartialEq, Eq, Debug, Serialize, Deserialize)]
pub enum App {
    Menu,
    InGame,
}

// WORKAROUND: no sub-states. Each child gets an `Off` variant, and its parent sets it on enter and exit.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Serialize, Deserialize)]
pub enum Run {
    Off,
    Playing,
    Paused,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug, Serialize, Deserialize)]
pub enum Tool {
    Off,
    Command,
    Build,
}

#[exclusive]
pub(crate) fn start_run(mut run: ResMut<State<Run>>) {
    run.set(Run::Playing);
}

#[exclusive]
pub(crate) fn stop_run(mut run: ResMut<State<Run>>) {
    run.set(Run::Off);
}

#[exclusive]
pub(crate) fn start_tool(mut tool: ResMut<State<Tool>>) {
    tool.set(Tool::Command);
}

#[exclusive]
pub(crate) fn stop_tool(mut tool: ResMut<State<Tool>>) {
    tool.set(Tool::Off);
}
