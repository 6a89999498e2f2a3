//! Turns the window's mouse and keys into [`Input`].

use super::chooser::Chooser;
use crate::input::Input;
use crate::layout::Layout;
use crate::options::Options;
use crate::picture::Picture;
use glam::Vec2;
use minifb::{InputCallback, Key, MouseButton, MouseMode, Window};
use particles::camera::Size;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::{Duration, Instant};

/// In pixels per second.
const PAN_SPEED: f32 = 700.0;
/// Looking up drags the picture down.
const PAN_KEYS: [(Key, Vec2); 4] = [(Key::W, Vec2::Y), (Key::A, Vec2::X), (Key::S, Vec2::NEG_Y), (Key::D, Vec2::NEG_X)];
/// What minifb reports for one notch of the wheel. On X11 it counts both a press and a release.
const NOTCH: f32 = if cfg!(windows) { 12.0 } else { 2.0 };
const NOTICE_TIME: Duration = Duration::from_secs(6);

/// Hears of every press and release. Asking the window would miss a tap that falls between two polls.
struct KeyListener(Sender<(Key, bool)>);

impl InputCallback for KeyListener {
    fn add_char(&mut self, _: u32) {}

    fn set_key_state(&mut self, key: Key, is_down: bool) {
        // This fails only while the window is closing.
        let _ = self.0.send((key, is_down));
    }
}

pub struct Controls {
    pub wants_to_quit: bool,
    keys: Receiver<(Key, bool)>,
    held: Vec<Key>,
    had_focus: bool,
    was_dragging: bool,
    last_read: Instant,
    picture: Option<Arc<Picture>>,
    chooser: Chooser,
    notice: Option<(String, Instant)>,
}

impl Controls {
    pub fn new(window: &mut Window, options: &Options) -> Self {
        let (sender, keys) = mpsc::channel();
        window.set_input_callback(Box::new(KeyListener(sender)));
        Self {
            wants_to_quit: false,
            keys,
            held: Vec::new(),
            had_focus: false,
            was_dragging: false,
            last_read: Instant::now(),
            picture: options.picture.clone(),
            chooser: Chooser::new(options.count),
            notice: None,
        }
    }

    /// Adds what has happened since the last call to `input`.
    pub fn read(&mut self, window: &Window, input: &mut Input) {
        let (width, height) = window.get_size();
        input.size = Size { width: width as u32, height: height as u32 };
        self.read_mouse(window, input);
        self.read_keys(window, input);
        match self.chooser.poll() {
            Some(Ok(picture)) => {
                input.ask_for(Layout::Picture(Arc::clone(self.picture.insert(Arc::new(picture)))));
                self.notice = None;
            }
            Some(Err(error)) => {
                eprintln!("{error}");
                self.notice = Some((error.to_string(), Instant::now()));
            }
            None => {}
        }
    }

    /// The end of the title: what went wrong lately, if anything did.
    pub fn notice(&self) -> String {
        let recent = self.notice.as_ref().filter(|(_, since)| since.elapsed() < NOTICE_TIME);
        recent.map_or(String::new(), |(text, _)| format!(" | {text}"))
    }

    fn read_mouse(&mut self, window: &Window, input: &mut Input) {
        let pointer = window.get_mouse_pos(MouseMode::Pass).map_or(input.pointer, Vec2::from);
        let is_dragging = window.get_mouse_down(MouseButton::Right);
        if is_dragging && self.was_dragging {
            input.dragged += pointer - input.pointer;
        }
        (input.pointer, self.was_dragging) = (pointer, is_dragging);
        input.pulling |= window.get_mouse_down(MouseButton::Left);
        input.wheel_notches += window.get_scroll_wheel().map_or(0.0, |(_, up)| up / NOTCH);
    }

    fn read_keys(&mut self, window: &Window, input: &mut Input) {
        while let Ok((key, is_down)) = self.keys.try_recv() {
            if !is_down {
                self.held.retain(|&held| held != key);
            } else if !self.held.contains(&key) {
                self.held.push(key);
                self.press(key, input);
            }
        }
        // The releases go to whoever has the focus now.
        if std::mem::replace(&mut self.had_focus, window.is_active()) && !self.had_focus {
            self.held.clear();
        }
        let seconds = std::mem::replace(&mut self.last_read, Instant::now()).elapsed().as_secs_f32();
        for (_, direction) in PAN_KEYS.iter().filter(|(key, _)| self.held.contains(key)) {
            input.dragged += direction * PAN_SPEED * seconds;
        }
        input.braking |= self.held.contains(&Key::Space);
    }

    fn press(&mut self, key: Key, input: &mut Input) {
        match (key, &self.picture) {
            (Key::Key1 | Key::NumPad1, _) => input.ask_for(Layout::Wheel),
            (Key::Key2 | Key::NumPad2, _) => input.ask_for(Layout::Disc),
            (Key::Key3 | Key::NumPad3, _) => input.ask_for(Layout::Points),
            (Key::Key4 | Key::NumPad4, Some(picture)) => input.ask_for(Layout::Picture(Arc::clone(picture))),
            (Key::Key4 | Key::NumPad4 | Key::O, _) => self.chooser.open(),
            (Key::Space, _) => input.braking = true,
            (Key::B, _) => input.bouncing ^= true,
            (Key::V, _) => input.density_view ^= true,
            (Key::R, _) => (input.reset_camera, input.dragged, input.wheel_notches) = (true, Vec2::ZERO, 0.0),
            (Key::Escape, _) => self.wants_to_quit = true,
            _ => {}
        }
    }
}
