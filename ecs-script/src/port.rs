//! What passes between a VM and the host beside columns: `ctx` one way, and effects and printed lines the other.

use crate::ScriptInput;
use crate::catalog::Catalog;
use crate::effects::{Effect, too_many_effects};
use crate::input::check_key;
use crate::literal::Literal;
use crate::others::{Others, Search};
use crate::vm::{clip, lock};
use ecs::Prefabs;
use std::mem::take;
use std::sync::{Arc, Mutex};

const MAX_PRINTED_LINES: usize = 100;

/// What all scripts see of a frame.
pub(crate) struct Surroundings {
    /// In seconds.
    pub time: f64,
    pub catalog: Arc<Catalog>,
    pub prefabs: Option<Prefabs>,
    /// All the keys there are, if the game has listed them.
    pub keys: Option<Arc<[String]>>,
    /// Tells an id from another large number.
    pub likely_slots: usize,
    pub max_effects: usize,
    pub max_entities: usize,
}

/// What one script sees of a frame, in all its VMs.
pub(crate) struct Scenery {
    pub all: Arc<Surroundings>,
    pub input: Literal,
    pub shared: Arc<Literal>,
    pub events: Literal,
    pub others: Vec<Others>,
    /// The entities of all its calls.
    pub rows: usize,
    pub skips_bad_rows: bool,
}

/// One VM's connection to the host.
#[derive(Default)]
pub(crate) struct Port(Mutex<State>);

#[derive(Default)]
struct State {
    printed: Vec<String>,
    /// The complaints about names that may be keys of the game's own.
    doubtful_keys: Vec<String>,
    scenery: Option<Arc<Scenery>>,
    made: Made,
    /// This frame's effects, the refused ones past the limit included.
    asked: usize,
}

/// The effects of one call.
#[derive(Default)]
pub(crate) struct Made {
    pub effects: Vec<Effect>,
    /// Why the first of those that were skipped was.
    pub skipped: Option<String>,
}

impl Port {
    /// Starts a frame, or with `None` ends it.
    pub fn show(&self, scenery: Option<Arc<Scenery>>) {
        let mut state = lock(&self.0);
        (state.scenery, state.made, state.asked) = (scenery, Made::default(), 0);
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
    pub fn check_key(&self, name: &Literal) -> Option<String> {
        let State { scenery, doubtful_keys, .. } = &mut *lock(&self.0);
        let Literal::Text(name) = name else {
            return matches!(name, Literal::Number(_)).then(|| format!("a key's name is a text: write \"{name}\""));
        };
        match &scenery.as_ref()?.all.keys {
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

    /// Records an effect, or returns the error that the script gets.
    pub fn act(&self, verb: usize, arguments: [Literal; 3]) -> Option<String> {
        let State { scenery, made, asked, .. } = &mut *lock(&self.0);
        let scenery = scenery.as_ref()?;
        *asked += 1;
        if *asked > scenery.all.max_effects {
            return Some(too_many_effects(scenery.all.max_effects));
        }
        match Effect::parse(verb, arguments, &scenery.all) {
            Ok(effect) => made.effects.push(effect),
            Err(refusal) if refusal.is_arithmetic && scenery.skips_bad_rows => {
                *asked -= 1;
                made.skipped.get_or_insert(refusal.message);
            }
            Err(refusal) => {
                *asked -= 1;
                return Some(refusal.message);
            }
        }
        None
    }

    /// Ends a call. It fails if the script went past the limit, even if it caught that error.
    pub fn take_effects(&self) -> Result<Made, String> {
        let mut state = lock(&self.0);
        match state.scenery.as_ref().map(|scenery| scenery.all.max_effects) {
            Some(limit) if state.asked > limit => Err(too_many_effects(limit)),
            _ => Ok(take(&mut state.made)),
        }
    }

    /// Asks the `others` query with this index.
    #[inline]
    pub fn search(&self, query: usize, search: Search, found: impl FnMut(usize)) -> Result<(), String> {
        let state = lock(&self.0);
        let others = state.scenery.as_ref().and_then(|scenery| scenery.others.get(query));
        others.map_or(Ok(()), |others| others.search(search, found))
    }
}
