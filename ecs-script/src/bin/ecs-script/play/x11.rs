//! Hears every click on an X11 window, and every loss of focus.
//!
//! minifb keeps only the last state of each, so a click that ends before it is next asked leaves no trace. This takes
//! the buttons' events away from it, and gets them on a connection of its own.

use super::controls::{Control, Event};
use minifb::Window;
use raw_window_handle::{HasDisplayHandle, HasWindowHandle, RawDisplayHandle, RawWindowHandle};
use std::ptr::{NonNull, null};
use x11_dl::xlib::{self, Display, XEvent, XWindowAttributes, Xlib};

pub struct Watcher {
    xlib: Xlib,
    connection: NonNull<Display>,
}

impl Watcher {
    /// `None` leaves the window as it was.
    pub fn new(window: &Window) -> Option<Self> {
        let (RawDisplayHandle::Xlib(display), RawWindowHandle::Xlib(handle)) =
            (window.display_handle().ok()?.as_raw(), window.window_handle().ok()?.as_raw())
        else {
            return None;
        };
        let (xlib, theirs, id) = (Xlib::open().ok()?, display.display?.as_ptr().cast::<Display>(), handle.window);
        let buttons = xlib::ButtonPressMask | xlib::ButtonReleaseMask;
        // SAFETY: `window` keeps its connection and its id alive, and uses them on this thread alone. Zeros are valid
        // attributes.
        unsafe {
            let mut attributes: XWindowAttributes = std::mem::zeroed();
            if (xlib.XGetWindowAttributes)(theirs, id, &raw mut attributes) == 0 {
                return None;
            }
            let connection = NonNull::new((xlib.XOpenDisplay)(null()))?;
            // Only one connection at a time may ask for presses.
            (xlib.XSelectInput)(theirs, id, attributes.your_event_mask & !buttons);
            (xlib.XSync)(theirs, xlib::False);
            (xlib.XSelectInput)(connection.as_ptr(), id, buttons | xlib::FocusChangeMask);
            (xlib.XSync)(connection.as_ptr(), xlib::False);
            Some(Self { xlib, connection })
        }
    }

    /// What has happened since the last call, in order.
    pub fn take_events(&mut self) -> Vec<Event> {
        let mut events = Vec::new();
        // SAFETY: the connection is open, and zeros are a valid event to be overwritten.
        unsafe {
            while (self.xlib.XPending)(self.connection.as_ptr()) > 0 {
                let mut event: XEvent = std::mem::zeroed();
                (self.xlib.XNextEvent)(self.connection.as_ptr(), &raw mut event);
                events.extend(translate(&event));
            }
        }
        events
    }
}

fn translate(event: &XEvent) -> Option<Event> {
    let is_press = match event.get_type() {
        xlib::ButtonPress => true,
        xlib::ButtonRelease => false,
        xlib::FocusOut => return Some(Event::FocusLost),
        _ => return None,
    };
    let xlib::XButtonEvent { button, x, y, .. } = event.into();
    match button {
        xlib::Button1..=xlib::Button3 => {
            let control = Control::Button((button - xlib::Button1) as usize);
            Some(if is_press { Event::Down(control, Some((x as f32, y as f32))) } else { Event::Up(control) })
        }
        xlib::Button4 | xlib::Button5 if is_press => Some(Event::Wheel(button == xlib::Button4)),
        _ => None,
    }
}

impl Drop for Watcher {
    fn drop(&mut self) {
        // SAFETY: the connection is open, and is not used again.
        unsafe { (self.xlib.XCloseDisplay)(self.connection.as_ptr()) };
    }
}
