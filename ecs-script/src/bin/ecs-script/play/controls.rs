//! The keyboard and the pointer: what goes to scripts, and what to the window itself.

use crate::canvas::View;
use crate::game::Input;
use minifb::{InputCallback, Key, MouseButton, MouseMode, Window};
use std::collections::BTreeSet;
use std::sync::mpsc::{Receiver, Sender, channel};

const BUTTONS: [(MouseButton, &str); 3] =
    [(MouseButton::Left, "mouse_left"), (MouseButton::Middle, "mouse_middle"), (MouseButton::Right, "mouse_right")];

pub enum Command {
    Quit,
    Figures,
    Pause,
    Restart,
    Zoom(f64),
}

pub struct Controls {
    /// The keys that went down, among them those that were up again before the next frame.
    taps: Receiver<Key>,
    down: BTreeSet<Key>,
    pointer: [f32; 2],
}

struct Listener(Sender<Key>);

impl InputCallback for Listener {
    fn add_char(&mut self, _: u32) {}

    fn set_key_state(&mut self, key: Key, is_down: bool) {
        if is_down {
            // Nobody listens once the game has ended.
            let _ = self.0.send(key);
        }
    }
}

impl Controls {
    pub fn new(window: &mut Window) -> Self {
        let (sender, taps) = channel();
        window.set_input_callback(Box::new(Listener(sender)));
        Self { taps, down: BTreeSet::new(), pointer: [0.0; 2] }
    }

    pub fn read(&mut self, window: &Window, view: Option<View>) -> (Input, Vec<Command>) {
        let down = BTreeSet::from_iter(window.get_keys().into_iter().chain(self.taps.try_iter()));
        let mut commands = Vec::from_iter(down.difference(&self.down).filter_map(|&key| command(key)));
        commands.extend(window.get_scroll_wheel().map(|(_, up)| {
            Command::Zoom(if up < 0.0 {
                0.8
            } else if up > 0.0 {
                1.25
            } else {
                1.0
            })
        }));
        if let Some(((x, y), view)) = window.get_mouse_pos(MouseMode::Discard).zip(view) {
            let place = view.unproject([x.into(), y.into()]).map(|along| along as f32);
            self.pointer = if (place[0] + place[1]).is_finite() { place } else { self.pointer };
        }
        let keys = down.iter().filter(|&&key| command(key).is_none() && key != Key::Unknown).map(|&key| name(key));
        let buttons = BUTTONS.iter().filter(|(button, _)| window.get_mouse_down(*button));
        let held = keys.chain(buttons.map(|(_, name)| (*name).to_owned())).collect();
        self.down = down;
        (Input { held, pointer: self.pointer }, commands)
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
