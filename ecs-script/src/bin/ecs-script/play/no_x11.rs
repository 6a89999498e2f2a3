//! Stands in for `x11.rs` on the systems that have no X11.

use super::controls::Event;
use minifb::Window;

pub enum Watcher {}

impl Watcher {
    pub fn new(_: &Window) -> Option<Self> {
        None
    }

    pub fn take_events(&mut self) -> Vec<Event> {
        match *self {}
    }
}
