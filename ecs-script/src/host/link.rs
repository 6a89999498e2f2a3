//! What a running script reaches the host through: it records effects and printed lines, and answers searches and the
//! checks of key names. Each VM has one link.

use super::effects::{Effect, too_many_effects};
use super::others::Search;
use super::view::ScriptView;
use crate::lock::lock;
use crate::text::clip;
use crate::value::ScriptValue;
use crate::world::input::{ScriptInput, check_key};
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
        (state.view, state.requested, state.asked) = (view, CallEffects::default(), 0);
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

    /// Records the effect with the number `verb`, or returns the error that the script gets.
    pub fn act(&self, verb: usize, arguments: [ScriptValue; 3]) -> Option<String> {
        let LinkState { view, requested, asked, .. } = &mut *lock(&self.0);
        let view = view.as_ref()?;
        *asked += 1;
        if *asked > view.frame.max_effects {
            return Some(too_many_effects(view.frame.max_effects));
        }
        match Effect::parse(verb, arguments, &view.frame) {
            Ok(effect) => requested.effects.push(effect),
            Err(refusal) if refusal.is_arithmetic && view.skips_bad_rows => {
                *asked -= 1;
                requested.skipped.get_or_insert(refusal.message);
            }
            Err(refusal) => {
                *asked -= 1;
                return Some(refusal.message);
            }
        }
        None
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
    #[inline]
    pub fn search(&self, query: usize, search: Search, found: impl FnMut(usize)) -> Result<(), String> {
        let state = lock(&self.0);
        let others = state.view.as_ref().and_then(|view| view.others.get(query));
        others.map_or(Ok(()), |others| others.search(search, found))
    }
}
