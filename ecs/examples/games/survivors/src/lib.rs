//! The survivors game, without a window. Read `night` first, for the rules. `game` has those of the stress mode.

#![forbid(unsafe_code)]
#![allow(missing_docs, reason = "the parts of a game are public for its programs, and are no API")]

// Random numbers follow the path of their system. If `game` or `night` were renamed or moved, recorded keys would play
// differently.
pub mod game;
mod history;
pub mod keys;
pub mod night;
pub mod play;
pub mod session;
#[cfg(test)]
mod tests;
pub mod view;
