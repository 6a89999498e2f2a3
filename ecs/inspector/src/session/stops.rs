//! The conditions on which the game stops: a change of a chosen value, and a new NaN.

use crate::game::{Result, clipped};
use ecs::inspect::{Step, ValueId, Write};
use ecs::{Name, Registry, World};
use serde_json::{Value, json};
use std::collections::HashSet;

const MOST_WATCHED: usize = 32;

struct Watched {
    id: ValueId,
    path: String,
    /// `None` before the first look. The inner one is `None` while the value is absent.
    seen: Option<Option<String>>,
}

#[derive(Default)]
pub struct Stops {
    watched: Vec<Watched>,
    stops_on_nan: bool,
    /// The values that are NaN already. `None` before the first look.
    nans: Option<HashSet<ValueId>>,
    /// The first condition that was met in the last tick.
    pub hit: Option<Value>,
}

fn describe(id: ValueId, path: &str) -> Value {
    let [entity, target] = [id.owner().entity(), id.owner().target()].map(|it| it.map(|entity| entity.to_string()));
    json!({ "entity": entity, "target": target, "type": id.type_path(), "name": id.type_name(), "path": path })
}

impl Stops {
    pub fn are_set(&self) -> bool {
        self.stops_on_nan || !self.watched.is_empty()
    }

    pub fn set_nan(&mut self, is_on: bool) {
        (self.stops_on_nan, self.nans) = (is_on, None);
    }

    pub fn add(&mut self, id: ValueId, path: String) -> Result<()> {
        self.watched.retain(|it| it.id != id || it.path != path);
        if self.watched.len() == MOST_WATCHED {
            return Err(format!("at most {MOST_WATCHED} values can be watched; remove one first"));
        }
        self.watched.push(Watched { id, path, seen: None });
        Ok(())
    }

    /// By its position in [`describe`](Self::describe), since the value may have gone.
    pub fn remove(&mut self, position: usize) {
        if position < self.watched.len() {
            self.watched.remove(position);
        }
    }

    /// Follows a jump in time or an edit, which must not stop the game.
    pub fn forget_values(&mut self) {
        self.watched.iter_mut().for_each(|watched| watched.seen = None);
        self.nans = None;
    }

    pub fn look(&mut self, world: &World, registry: &Registry, step: Option<Step<'_>>) {
        if !self.are_set() {
            return;
        }
        let (mut reader, is_touched) = (registry.reader(world), |id| step.is_none_or(|step| step.may_touch(id)));
        let mut report = |kind: &str, id: ValueId, path: &str, [before, after]: [Option<String>; 2]| {
            self.hit.get_or_insert_with(|| {
                json!({
                    "kind": kind,
                    "system": step.map_or(Write::OUTSIDE, Step::system),
                    "value": describe(id, path),
                    "entity_name": id.owner().entity().and_then(|it| world.get::<Name>(it)).map(Name::as_str),
                    "before": before.map(clipped),
                    "after": after.map(clipped),
                })
            });
        };
        for Watched { id, path, seen } in self.watched.iter_mut().filter(|watched| is_touched(watched.id)) {
            let now = reader.field(*id, path);
            if let Some(before) = seen.replace(now.clone()).filter(|before| *before != now) {
                report("change", *id, path, [before, now]);
            }
        }
        if self.stops_on_nan {
            let is_written = |id| step.is_none_or(|step| step.may_write(id));
            let found = reader.nans(&is_written);
            if let Some(&new) = self.nans.as_ref().and_then(|known| found.iter().find(|id| !known.contains(id))) {
                report("nan", new, "", [None, reader.text(new)]);
            }
            #[expect(clippy::mutable_key_type, reason = "a `ValueId` hashes its type's identity, which never changes")]
            let known = self.nans.get_or_insert_default();
            known.retain(|&id| !is_written(id));
            known.extend(found);
        }
    }

    pub fn describe(&self) -> Value {
        let watched: Value = self.watched.iter().map(|it| describe(it.id, &it.path)).collect();
        json!({ "on_nan": self.stops_on_nan, "watched": watched, "hit": self.hit })
    }
}
