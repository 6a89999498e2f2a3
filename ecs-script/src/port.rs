//! What passes between a VM and the host beside columns: `ctx` one way, and effects and printed lines the other.

use crate::catalog::Catalog;
use crate::effects::{Effect, too_many_effects};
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
    pub input: Literal,
    pub shared: Literal,
    pub catalog: Arc<Catalog>,
    pub prefabs: Option<Prefabs>,
    pub max_effects: usize,
    pub max_entities: usize,
}

/// What one script sees of a frame, in all its VMs.
pub(crate) struct Scenery {
    pub all: Arc<Surroundings>,
    pub events: Literal,
    pub others: Vec<Others>,
    pub skips_bad_rows: bool,
}

/// One VM's connection to the host.
#[derive(Default)]
pub(crate) struct Port(Mutex<State>);

#[derive(Default)]
struct State {
    printed: Vec<String>,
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
