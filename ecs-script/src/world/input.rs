//! The keys and the pointer, as scripts see them.

use crate::error::SetupError;
use crate::text::nearest;
use crate::value::ScriptValue;
use ecs::Resource;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;

/// The most presses and releases that wait for scripts. Beyond that the oldest go.
const MAX_WAITING: usize = 1024;

/// What scripts see as `ctx.input`. A game that has a window calls [`update`](Self::update) before each tick.
/// Every press and release waits until each script has seen it.
///
/// ```
/// let mut input = ecs_script::ScriptInput::default();
/// input.update(["space"], [0.0, 0.0]);
/// input.update(["space", "left"], [3.0, 4.0]);
/// assert!(input.is_held("space") && !input.was_pressed("space") && input.was_pressed("left"));
/// ```
#[derive(Resource, Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ScriptInput {
    held: BTreeSet<String>,
    /// Since the last `update` began.
    pressed: BTreeSet<String>,
    pointer: [f32; 2],
    /// Since scripts last ran.
    pub(crate) strokes: KeyChanges,
}

/// Presses and releases that have yet to be seen, the oldest first.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct KeyChanges(Vec<KeyChange>);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct KeyChange {
    key: String,
    is_press: bool,
    pointer: [f32; 2],
}

impl ScriptInput {
    /// The names that `ecs-script play` gives to keys and buttons.
    #[rustfmt::skip]
    pub const KEYS: &[&str] = &[
        "a", "b", "c", "d", "e", "f", "g", "h", "i", "j", "k", "l", "m", "n", "o", "p", "q", "r", "s", "t", "u", "v",
        "w", "x", "y", "z", "0", "1", "2", "3", "4", "5", "6", "7", "8", "9",
        "f1", "f2", "f3", "f4", "f5", "f6", "f7", "f8", "f9", "f10", "f11", "f12", "f13", "f14", "f15",
        "left", "right", "up", "down", "space", "enter", "escape", "tab", "backspace", "delete", "insert", "home",
        "end", "page_up", "page_down", "menu", "pause", "caps_lock", "num_lock", "scroll_lock",
        "apostrophe", "backquote", "backslash", "comma", "equal", "minus", "period", "semicolon", "slash",
        "left_bracket", "right_bracket", "left_shift", "right_shift", "left_ctrl", "right_ctrl", "left_alt",
        "right_alt", "left_super", "right_super",
        "numpad0", "numpad1", "numpad2", "numpad3", "numpad4", "numpad5", "numpad6", "numpad7", "numpad8", "numpad9",
        "numpad_dot", "numpad_slash", "numpad_asterisk", "numpad_minus", "numpad_plus", "numpad_enter",
        "mouse_left", "mouse_middle", "mouse_right",
    ];

    /// Checks that a name is among [`KEYS`](Self::KEYS).
    ///
    /// # Errors
    /// If it is not. The message names the nearest key.
    pub fn check_key(name: &str) -> Result<(), SetupError> {
        check_key(name, Self::KEYS).map_err(SetupError)
    }

    /// Starts a frame in which these keys and buttons are down, and the pointer is at this place in the world.
    pub fn update(&mut self, held: impl IntoIterator<Item = impl Into<String>>, pointer: [f32; 2]) {
        let before = std::mem::replace(&mut self.held, held.into_iter().map(Into::into).collect());
        (self.pressed, self.pointer) = (&self.held - &before, pointer);
        before.difference(&self.held).for_each(|key| self.strokes.push(key, false, pointer));
        self.pressed.iter().for_each(|key| self.strokes.push(key, true, pointer));
    }

    /// Adds one press and one release that [`update`](Self::update) could not show, as of a click that was shorter
    /// than a frame. Call it after `update`.
    pub fn tap(&mut self, key: &str) {
        let is_held = self.is_held(key);
        [!is_held, is_held].into_iter().for_each(|is_press| self.strokes.push(key, is_press, self.pointer));
        self.pressed.insert(key.to_owned());
    }

    /// Whether a key is down.
    pub fn is_held(&self, key: &str) -> bool {
        self.held.contains(key)
    }

    /// Whether a key went down in this frame.
    pub fn was_pressed(&self, key: &str) -> bool {
        self.pressed.contains(key)
    }

    /// `ctx.input` for a script that sees these presses and releases now. It sees a click where that was made.
    pub(crate) fn to_script(&self, KeyChanges(strokes): &KeyChanges) -> ScriptValue {
        let set = |keys: &mut dyn Iterator<Item = &String>| {
            ScriptValue::map(keys.map(|key| (&**key, ScriptValue::Bool(true))))
        };
        let keys = |is_press| strokes.iter().filter(move |it| it.is_press == is_press).map(|stroke| &stroke.key);
        let clicks = strokes.iter().filter(|stroke| stroke.key.starts_with("mouse_"));
        let pointer = clicks.min_by_key(|click| !click.is_press).map_or(self.pointer, |click| click.pointer);
        let [x, y] = pointer.map(|along| ScriptValue::Number(along.into()));
        ScriptValue::map([
            ("held", set(&mut self.held.iter())),
            ("pressed", set(&mut keys(true))),
            ("released", set(&mut keys(false))),
            ("pointer", ScriptValue::map([("x", x), ("y", y)])),
        ])
    }
}

impl KeyChanges {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    fn push(&mut self, key: &str, is_press: bool, pointer: [f32; 2]) {
        self.append(&Self(vec![KeyChange { key: key.to_owned(), is_press, pointer }]));
    }

    pub fn append(&mut self, later: &Self) {
        self.0.extend_from_slice(&later.0);
        self.0.drain(..self.0.len().saturating_sub(MAX_WAITING));
    }

    /// Takes what one run of a script can see: the first press and the first release of each key.
    pub fn take_visible(&mut self) -> Self {
        let mut met = BTreeSet::new();
        Self(self.0.extract_if(.., |stroke| met.insert((stroke.key.clone(), stroke.is_press))).collect())
    }
}

/// Refuses a name that is not among `keys`. The suggestion knows how browsers and other engines spell keys.
pub(crate) fn check_key(name: &str, keys: &[impl AsRef<str>]) -> Result<(), String> {
    let is_key = |name: &str| keys.iter().any(|key| key.as_ref() == name);
    if is_key(name) {
        return Ok(());
    }
    let plain = name.to_lowercase().replace("control", "ctrl").replace('_', "");
    let plain = ["arrow", "key", "digit"].iter().fold(&*plain, |rest, it| rest.strip_prefix(it).unwrap_or(rest));
    let translated = match plain {
        " " => "space".to_owned(),
        "return" => "enter".to_owned(),
        "esc" => "escape".to_owned(),
        "shift" | "ctrl" | "alt" | "super" => format!("left_{plain}"),
        "click" | "mouse" | "mouse1" | "lmb" | "leftclick" | "leftmouse" => "mouse_left".to_owned(),
        "mouse2" | "rmb" | "rightclick" | "rightmouse" => "mouse_right".to_owned(),
        _ => {
            let sided = |side: &str| Some(format!("{side}_{}", plain.strip_suffix(side)?)).filter(|it| is_key(it));
            sided("left").or_else(|| sided("right")).unwrap_or_else(|| plain.to_owned())
        }
    };
    Err(match nearest(&translated, keys) {
        Some(key) => format!("unknown key `{name}`; did you mean `{key}`?"),
        None => {
            let examples = Vec::from_iter(keys.iter().step_by(keys.len() / 8 + 1).map(AsRef::as_ref));
            format!("unknown key `{name}`; keys have names such as: {}", examples.join(", "))
        }
    })
}
