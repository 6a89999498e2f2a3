//! The rules as a Bevy user would write them, with glam and std.

mod behaviour;
mod display;
mod motion;
mod status;

pub use behaviour::*;
pub use display::*;
pub use everyday::water::other_crate;
pub use motion::*;
pub use status::*;
