//! `ctx.shared`: the numbers that scripts have in common, and the ids among them.

use crate::value::ScriptValue;
use crate::value::id::{id_of, likely_entity};
use ecs::{Entity, Resource, World};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::sync::Arc;

const MAX_NUMBERS: usize = 1024;

/// The numbers that all scripts see as `ctx.shared`, such as a score. In scenes, the resource `script::shared`.
#[derive(Resource, Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct ScriptShared(pub BTreeMap<String, f64>);

/// The numbers of [`ScriptShared`] that are ids, each with its entity. Loading a scene gives entities new ids, and
/// changes only the entities here, from which [`relink`] then mends the numbers.
#[derive(Resource, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct SharedIds(BTreeMap<String, (f64, Entity)>);

/// Makes the ids in [`ScriptShared`] name the entities that they named when a scene was written.
pub(crate) fn relink(world: &mut World) {
    let is_stale = |SharedIds(ids): &&SharedIds| ids.values().any(|&(id, entity)| id != id_of(entity));
    let Some(SharedIds(mut ids)) = world.get_resource().filter(is_stale).cloned() else { return };
    if let Some(mut shared) = world.get_resource_mut::<ScriptShared>() {
        for (name, (id, entity)) in &mut ids {
            let old = std::mem::replace(id, id_of(*entity));
            shared.0.get_mut(name).into_iter().filter(|number| **number == old).for_each(|number| *number = *id);
        }
    }
    world.insert_resource(SharedIds(ids));
}

/// `ctx.shared` during a frame, as the scripts so far have left it.
#[derive(Clone)]
pub(crate) struct Shared {
    numbers: BTreeMap<String, f64>,
    /// Made when a script needs it.
    for_scripts: Option<Arc<ScriptValue>>,
    is_changed: bool,
}

impl Shared {
    pub fn of(world: &World) -> Self {
        let ScriptShared(numbers) = world.get_resource().cloned().unwrap_or_default();
        Self { numbers, for_scripts: None, is_changed: false }
    }

    /// The value that the next script gets.
    pub fn current(&mut self) -> Arc<ScriptValue> {
        let fields = self.numbers.iter().map(|(name, &number)| (&**name, ScriptValue::Number(number)));
        Arc::clone(self.for_scripts.get_or_insert_with(|| Arc::new(ScriptValue::map(fields))))
    }

    /// Sets a number, which starts from 0.
    pub fn update(&mut self, name: String, update: impl FnOnce(f64) -> f64) -> Result<(), String> {
        let old = self.numbers.get(&name).copied();
        let new = update(old.unwrap_or(0.0));
        if old.is_none() && self.numbers.len() >= MAX_NUMBERS {
            return Err(format!("`ctx.shared` has no room for `{name}`: it holds at most {MAX_NUMBERS} numbers"));
        }
        if !new.is_finite() {
            return Err(format!("`ctx.shared.{name}` would be too large"));
        }
        self.numbers.insert(name, new);
        (self.for_scripts, self.is_changed) = (None, true);
        Ok(())
    }

    /// Gives the world the numbers, and notes which are ids.
    pub fn store(&self, world: &mut World) {
        let known = world.get_resource::<SharedIds>();
        let noted = |(name, &number): (&String, &f64)| {
            let earlier = known.and_then(|known| known.0.get(name)).copied().filter(|(id, _)| *id == number);
            let id = earlier.or_else(|| Some((number, likely_entity(number, world)?)))?;
            Some((name.clone(), id))
        };
        let ids = SharedIds(self.numbers.iter().filter_map(noted).collect());
        if ids.0.is_empty() {
            world.remove_resource::<SharedIds>();
        } else if known != Some(&ids) {
            world.insert_resource(ids);
        }
        if self.is_changed {
            world.get_resource_or_insert_with(ScriptShared::default).0.clone_from(&self.numbers);
        }
    }
}
