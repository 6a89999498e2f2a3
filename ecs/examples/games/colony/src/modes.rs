//! The menu, the pause and the player's tool.

use ecs::prelude::*;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, PartialEq, Eq, Debug, Serialize, Deserialize)]
pub enum App {
    Menu,
    InGame,
}

/// Within [`App::InGame`].
#[derive(Clone, Copy, PartialEq, Eq, Debug, Serialize, Deserialize)]
pub enum Run {
    Playing,
    Paused,
}

/// Within [`Run::Playing`].
#[derive(Clone, Copy, PartialEq, Eq, Debug, Serialize, Deserialize)]
pub enum Tool {
    Command,
    Build,
}

#[exclusive]
pub(crate) fn stop_clock(mut time: ResMut<Time>) {
    time.pause();
}

#[exclusive]
pub(crate) fn start_clock(mut time: ResMut<Time>) {
    time.unpause();
}
