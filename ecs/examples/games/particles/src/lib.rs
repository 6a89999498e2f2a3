//! How the particles of the `particles` demo move and are drawn. Read `physics` first.

#![forbid(unsafe_code)]
#![allow(missing_docs, reason = "the parts of a game are public for its programs, and are no API")]

pub mod camera;
pub mod canvas;
pub mod colour_view;
pub mod density_view;
pub mod physics;
