//! What a running script reaches the host through: it records effects and printed lines, and answers searches and the
//! checks of key names. Each VM has one link.

use super::effects::{Effect, SHARE, SPAWN, too_many_effects};
#[cfg(feature = "js")]
use super::others::Search;
use super::view::ScriptView;
use crate::lock::lock;
use crate::text::clip;
use crate::value::ScriptValue;
use crate::value::handle::handle;
use crate::value::plain::{Flaw, PlainCopy};
use crate::world::input::{ScriptInput, check_key};
use crate::world::shared::SharedValues;
use std::mem::take;
use std::sync::{Arc, Mutex};

const MAX_PRINTED_LINES: usize = 100;

/// One VM's connection to the host. The VM's native functions share it with the code that runs the VM.
#[derive(Default)]
pub(crate) struct HostLink(Mutex<LinkState>);

#[derive(Default)]
struct LinkState {
    printed: Vec<String>,
    /// The complaints about names that may be keys of the game's own.
    doubtful_keys: Vec<String>,
    view: Option<Arc<ScriptView>>,
    requested: CallEffects,
    /// This frame's effects, the refused ones past the limit included.
    asked: usize,
    /// The number of the running call in the frame, and how many entities it has spawned.
    call: u32,
    spawns: u32,
    /// `ctx.shared` with what the script has set in this frame, once it has set anything.
    shared: Option<SharedValues>,
}

/// The effects of one call.
#[derive(Default)]
pub(crate) struct CallEffects {
    pub effects: Vec<Effect>,
    /// With `skip_bad_rows`, the error of the first effect that was dropped.
    pub skipped: Option<String>,
}

impl HostLink {
    /// Starts a frame, or with `None` ends it.
    pub fn show(&self, view: Option<Arc<ScriptView>>) {
        let mut state = lock(&self.0);
        (state.view, state.requested, state.asked, state.shared) = (view, CallEffects::default(), 0, None);
    }

    /// Comes before each call, with its number in the frame.
    pub fn begin_call(&self, number: u32) {
        let mut state = lock(&self.0);
        (state.call, state.spawns) = (number, 0);
    }

    pub fn print(&self, line: &str) {
        let lines = &mut lock(&self.0).printed;
        if lines.len() < MAX_PRINTED_LINES {
            lines.push(clip(line));
        } else if lines.len() == MAX_PRINTED_LINES {
            lines.push("(the rest of this frame's output is left out)".to_owned());
        }
    }

    pub fn take_printed(&self) -> Vec<String> {
        take(&mut lock(&self.0).printed)
    }

    /// Checks a name that the script looks for in `ctx.input`, and returns the error that it gets, if any.
    pub fn check_key(&self, name: &ScriptValue) -> Option<String> {
        let LinkState { view, doubtful_keys, .. } = &mut *lock(&self.0);
        let ScriptValue::Text(name) = name else {
            return matches!(name, ScriptValue::Number(_)).then(|| format!("a key's name is a text: write \"{name}\""));
        };
        match &view.as_ref()?.frame.keys {
            Some(keys) => check_key(name, keys).err(),
            None => {
                doubtful_keys.extend(check_key(name, ScriptInput::KEYS).err());
                doubtful_keys.truncate(MAX_PRINTED_LINES);
                None
            }
        }
    }

    pub fn take_doubtful_keys(&self) -> Vec<String> {
        take(&mut lock(&self.0).doubtful_keys)
    }

    /// Records the effect with the number `verb`. Returns the handle if it is a spawn, or the error that the script gets.
    pub fn act(&self, verb: usize, arguments: [ScriptValue; 3]) -> Result<Option<f64>, String> {
        let LinkState { view, requested, asked, call, spawns, shared, .. } = &mut *lock(&self.0);
        let Some(view) = view else { return Ok(None) };
        if *asked >= view.frame.max_effects {
            *asked += 1;
            return Err(too_many_effects(view.frame.max_effects));
        }
        let handle = handle(view.frame.number, *call, *spawns);
        let effect = match Effect::parse(verb, arguments, handle, &view.frame) {
            Ok(effect) => effect,
            Err(refusal) if refusal.is_arithmetic && view.skips_bad_rows => {
                requested.skipped.get_or_insert(refusal.message);
                return Ok((verb == SPAWN).then_some(0.0));
            }
            Err(refusal) => return Err(refusal.message),
        };
        // What `ctx.shared` would refuse is an error now, while the script is on the line that asks.
        match &effect {
            Effect::Add(name, _) => {
                shared
                    .as_ref()
                    .unwrap_or(&view.shared)
                    .number(name)
                    .map_err(|problem| format!("ctx.add: {problem}"))?;
            }
            Effect::Share(name, value) => {
                let shared = shared.get_or_insert_with(|| SharedValues::clone(&view.shared));
                shared.set(name, value.clone()).map_err(|problem| format!("ctx.shared: {problem}"))?;
            }
            _ => {}
        }
        requested.effects.push(effect);
        (*asked, *spawns) = (*asked + 1, *spawns + u32::from(verb == SPAWN));
        Ok((verb == SPAWN).then_some(handle))
    }

    /// Sets a value of `ctx.shared`, which `copy` takes from the VM. Returns it as the host will keep it.
    pub fn share(
        &self,
        name: ScriptValue,
        copy: impl FnOnce(&mut PlainCopy) -> Result<ScriptValue, Flaw>,
    ) -> Result<ScriptValue, String> {
        // The lock is not held during the copy, in which a getter of the script's may call the host.
        let likely_slots = lock(&self.0).view.as_ref().map_or(0, |view| view.frame.likely_slots);
        let refuse = |flaw: Flaw| format!("ctx.shared: {}", flaw.message(name.as_text().unwrap_or_default()));
        let value = copy(&mut PlainCopy::new(likely_slots)).map_err(refuse)?;
        self.act(SHARE, [name, value.clone(), ScriptValue::Nil]).map(|_| value)
    }

    /// Ends a call. It fails if the script went past the limit, even if it caught that error.
    pub fn take_effects(&self) -> Result<CallEffects, String> {
        let mut state = lock(&self.0);
        match state.view.as_ref().map(|view| view.frame.max_effects) {
            Some(limit) if state.asked > limit => Err(too_many_effects(limit)),
            _ => Ok(take(&mut state.requested)),
        }
    }

    /// Asks the `others` query with this index.
    #[cfg(feature = "js")]
    pub fn search(&self, query: usize, search: Search, found: &mut Vec<u32>) -> Result<(), String> {
        let state = lock(&self.0);
        let others = state.view.as_ref().and_then(|view| view.others.get(query));
        others.map_or(Ok(()), |others| others.search(search, found))
    }
}
