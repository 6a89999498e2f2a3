//! The keys and the pointer, as scripts see them.

use crate::literal::Literal;
use ecs::Resource;
use std::collections::BTreeSet;

/// What scripts see as `ctx.input`. A game that has a window calls [`update`](Self::update) before each tick.
///
/// ```
/// let mut input = ecs_script::ScriptInput::default();
/// input.update(["space"], [0.0, 0.0]);
/// input.update(["space", "left"], [3.0, 4.0]);
/// assert!(input.is_held("space") && !input.was_pressed("space") && input.was_pressed("left"));
/// ```
#[derive(Resource, Clone, Debug, Default, PartialEq)]
pub struct ScriptInput {
    held: BTreeSet<String>,
    held_before: BTreeSet<String>,
    pointer: [f32; 2],
}

impl ScriptInput {
    /// Starts a frame in which these keys and buttons are down, and the pointer is at this place in the world.
    pub fn update(&mut self, held: impl IntoIterator<Item = impl Into<String>>, pointer: [f32; 2]) {
        self.held_before = std::mem::replace(&mut self.held, held.into_iter().map(Into::into).collect());
        self.pointer = pointer;
    }

    /// Whether a key is down.
    pub fn is_held(&self, key: &str) -> bool {
        self.held.contains(key)
    }

    /// Whether a key went down in this frame.
    pub fn was_pressed(&self, key: &str) -> bool {
        self.is_held(key) && !self.held_before.contains(key)
    }

    pub(crate) fn literal(&self) -> Literal {
        let set = |keys: &mut dyn Iterator<Item = &String>| Literal::map(keys.map(|key| (&**key, Literal::Bool(true))));
        let [x, y] = self.pointer.map(|along| Literal::Number(along.into()));
        Literal::map([
            ("held", set(&mut self.held.iter())),
            ("pressed", set(&mut self.held.difference(&self.held_before))),
            ("released", set(&mut self.held_before.difference(&self.held))),
            ("pointer", Literal::map([("x", x), ("y", y)])),
        ])
    }
}
