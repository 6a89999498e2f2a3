//! The survivors game, without a window. Read `game` first, for the rules.

#![forbid(unsafe_code)]
#![allow(missing_docs, reason = "the parts of a game are public for its programs, and are no API")]

// Random numbers follow the path of their system. If `game` were renamed or moved, recorded keys would play differently.
pub mod game;
pub mod session;
#[cfg(test)]
mod tests;
pub mod view;
