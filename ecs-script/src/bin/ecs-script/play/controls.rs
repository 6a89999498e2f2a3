//! The keyboard and the pointer: what goes to scripts, and what to the window itself.
//!
//! Everything goes through one queue of events, so that no press is lost between two frames.

use super::x11::Watcher;
use crate::game::Input;
use ecs_script::draw::View;
use minifb::{InputCallback, Key, MouseButton, MouseMode, Window};
use std::collections::BTreeSet;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::{Duration, Instant};

const BUTTONS: [(MouseButton, &str); 3] =
    [(MouseButton::Left, "mouse_left"), (MouseButton::Middle, "mouse_middle"), (MouseButton::Right, "mouse_right")];

/// How often the window is asked between frames. Without a [`Watcher`], a shorter click can go unseen.
const POLL_PERIOD: Duration = Duration::from_millis(4);

pub enum Command {
    Quit,
    Figures,
    Pause,
    Restart,
    Zoom(f64),
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Control {
    Key(Key),
    /// By its place in [`BUTTONS`].
    Button(usize),
}

#[derive(Clone, Copy)]
pub enum Event {
    /// With the pixel of a click. A key that is held sends it again and again.
    Down(Control, Option<(f32, f32)>),
    Up(Control),
    /// The wheel has turned up, or else down.
    Wheel(bool),
    /// The window will not hear of the release of what is down.
    FocusLost,
}

pub struct Controls {
    events: Receiver<Event>,
    sender: Sender<Event>,
    /// The event that the last frame has left for this one.
    postponed: Option<Event>,
    watcher: Option<Watcher>,
    /// As the window last showed them.
    buttons: [bool; BUTTONS.len()],
    has_focus: bool,
    down: BTreeSet<Control>,
    /// In the last frame: what was down, or had been pressed.
    held: BTreeSet<Control>,
    pointer: [f32; 2],
}

struct Listener(Sender<Event>);

impl InputCallback for Listener {
    fn add_char(&mut self, _: u32) {}

    fn set_key_state(&mut self, key: Key, is_down: bool) {
        let key = Control::Key(key);
        // Nobody listens once the game has ended.
        let _ = self.0.send(if is_down { Event::Down(key, None) } else { Event::Up(key) });
    }
}

impl Controls {
    pub fn new(window: &mut Window) -> Self {
        let (sender, events) = channel();
        window.set_input_callback(Box::new(Listener(sender.clone())));
        let (buttons, has_focus, down, held, pointer) = Default::default();
        Self { events, sender, postponed: None, watcher: Watcher::new(window), buttons, has_focus, down, held, pointer }
    }

    fn send(&self, event: Event) {
        self.sender.send(event).expect("`self` has the receiver");
    }

    /// Queues what the window's last update has brought, beside keys.
    pub fn collect(&mut self, window: &mut Window) {
        for (nth, (button, _)) in BUTTONS.into_iter().enumerate() {
            let (control, is_down) = (Control::Button(nth), window.get_mouse_down(button));
            if std::mem::replace(&mut self.buttons[nth], is_down) != is_down {
                let pixel = window.get_mouse_pos(MouseMode::Discard);
                self.send(if is_down { Event::Down(control, pixel) } else { Event::Up(control) });
            }
        }
        if let Some((_, up)) = window.get_scroll_wheel().filter(|(_, up)| *up != 0.0) {
            self.send(Event::Wheel(up > 0.0));
        }
        if std::mem::replace(&mut self.has_focus, window.is_active()) && !self.has_focus {
            self.send(Event::FocusLost);
        }
    }

    fn poll(&mut self, window: &mut Window) {
        // Asked first and queued last, so that a loss of focus comes after every key that went down before it.
        let watched = self.watcher.as_mut().map(Watcher::take_events).unwrap_or_default();
        window.update();
        self.collect(window);
        watched.into_iter().for_each(|event| self.send(event));
    }

    /// Sleeps, with an eye on the window.
    pub fn wait_until(&mut self, due: Instant, window: &mut Window) {
        while due > Instant::now() + POLL_PERIOD {
            std::thread::sleep(POLL_PERIOD);
            self.poll(window);
        }
        std::thread::sleep(due.saturating_duration_since(Instant::now()));
    }

    /// The input of the next frame. A frame has one press of each key and one place for the pointer, so a second
    /// press or click waits for the next, with all that came after it.
    pub fn read(&mut self, window: &mut Window, view: Option<View>) -> (Input, Vec<Command>) {
        self.poll(window);
        let (mut pressed, mut commands, mut click) = (BTreeSet::new(), Vec::new(), None);
        while let Some(event) = self.postponed.take().or_else(|| self.events.try_recv().ok()) {
            match event {
                Event::Down(control, _) if self.down.contains(&control) => {}
                Event::Down(control, pixel) if pressed.contains(&control) || pixel.and(click).is_some() => {
                    self.postponed = Some(event);
                    break;
                }
                Event::Down(control, pixel) => {
                    self.down.insert(control);
                    pressed.insert(control);
                    click = click.or(pixel);
                    commands.extend(if let Control::Key(key) = control { command(key) } else { None });
                }
                Event::Up(control) => _ = self.down.remove(&control),
                Event::Wheel(is_up) => commands.push(Command::Zoom(if is_up { 1.25 } else { 0.8 })),
                Event::FocusLost => self.down.clear(),
            }
        }
        if let Some(((x, y), view)) = click.or(window.get_mouse_pos(MouseMode::Discard)).zip(view) {
            let place = view.unproject([x.into(), y.into()]).map(|along| along as f32);
            self.pointer = if (place[0] + place[1]).is_finite() { place } else { self.pointer };
        }
        let taps = pressed.intersection(&self.held).filter_map(|control| control.name()).collect();
        self.held = &self.down | &pressed;
        let held = self.held.iter().filter_map(|control| control.name()).collect();
        (Input { held, taps, pointer: self.pointer }, commands)
    }
}

impl Control {
    /// Its name for scripts, unless it is the window's own.
    fn name(self) -> Option<String> {
        match self {
            Self::Key(key) => (command(key).is_none() && key != Key::Unknown).then(|| name(key)),
            Self::Button(nth) => Some(BUTTONS[nth].1.to_owned()),
        }
    }
}

fn command(key: Key) -> Option<Command> {
    match key {
        Key::Escape => Some(Command::Quit),
        Key::F1 => Some(Command::Figures),
        Key::F2 => Some(Command::Pause),
        Key::F5 => Some(Command::Restart),
        _ => None,
    }
}

/// As in `a`, `1`, `space` and `left_shift`.
fn name(key: Key) -> String {
    let mut name = String::new();
    for letter in format!("{key:?}").trim_start_matches("Key").replace("NumPad", "Numpad").chars() {
        if letter.is_uppercase() && !name.is_empty() {
            name.push('_');
        }
        name.push(letter.to_ascii_lowercase());
    }
    name
}
