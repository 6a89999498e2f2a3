//! The component that attaches an entity to its scripts.

use super::state_table::StateTable;
use crate::lang::Lang;
use crate::source::file::normalize;
use crate::value::{Params, ScriptValue};
use ecs::Component;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::fmt;
use std::ops::Deref;
use std::sync::Arc;

/// Hands an entity to one script or more, and holds their state for it. In scenes, `batch_script`.
///
/// ```
/// use ecs_script::{BatchScript, Lang};
///
/// let script = BatchScript::new("turret.lua").with_state("cooldown", 2.5);
/// assert_eq!(script.lang(), Lang::Lua);
/// assert_eq!(script.state("cooldown"), Some(2.5));
///
/// let both = script.and(BatchScript::new("blink.js").with_param("period", 0.5));
/// assert_eq!(Vec::from_iter(both.paths()), ["turret.lua", "blink.js"]);
/// ```
#[derive(Component)]
pub struct BatchScript {
    pub(crate) binding: Arc<Bound>,
    pub(super) values: Values,
}

/// One value for each field of each part of a binding.
pub(super) enum Values {
    /// Those of a clone, and of an entity whose scripts have yet to run.
    Own(Box<[f32]>),
    /// The row that it owns in the table of its binding.
    InTable(u32),
}

/// A binding, with the state of the entities that share it.
pub(crate) struct Bound {
    parts: Binding,
    pub(super) state: StateTable,
}

impl Bound {
    pub fn new(parts: Binding) -> Self {
        Self { parts, state: StateTable::default() }
    }
}

impl Deref for Bound {
    type Target = Binding;

    #[inline]
    fn deref(&self) -> &Binding {
        &self.parts
    }
}

impl Clone for BatchScript {
    fn clone(&self) -> Self {
        Self { binding: Arc::clone(&self.binding), values: Values::Own(self.all_values()) }
    }
}

impl PartialEq for BatchScript {
    fn eq(&self, other: &Self) -> bool {
        let is_bound_alike = Arc::ptr_eq(&self.binding, &other.binding) || self.binding.parts == other.binding.parts;
        is_bound_alike && self.all_values() == other.all_values()
    }
}

impl fmt::Debug for BatchScript {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("BatchScript").field("binding", &self.binding.parts).field("values", &self.all_values()).finish()
    }
}

impl Drop for BatchScript {
    fn drop(&mut self) {
        self.replace_values(Box::default());
    }
}

/// What the entities with the same scripts have in common: a part for each, and at least one. Once they have
/// run they share one copy, so that grouping them compares pointers.
pub(crate) type Binding = Vec<Part>;

/// A script, whatever the spelling of its path.
pub(crate) type ScriptId = (String, Lang);

/// One of an entity's scripts.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Part {
    /// As it was given.
    pub path: String,
    pub id: ScriptId,
    /// The names of the state: those that the script declares, sorted, and then any that it has yet to drop.
    pub fields: Vec<String>,
    /// The parameters that replace the header's.
    pub params: Params,
    /// Whether native motion moves the entity, as of when its scripts last ran.
    pub native_motion: bool,
}

impl BatchScript {
    /// The script at `path` under the script root, in the language of [`Lang::from_path`].
    pub fn new(path: impl Into<String>) -> Self {
        Self::from_written(vec![Written::new(path.into())])
    }

    /// Sets the first script's language, whatever the extension.
    #[must_use]
    pub fn with_lang(mut self, lang: Lang) -> Self {
        self.parts_mut()[0].id.1 = lang;
        self
    }

    /// Starts a state field at `value` instead of the script's default.
    #[must_use]
    pub fn with_state(mut self, field: &str, value: f32) -> Self {
        self.set_state(field, value);
        self
    }

    /// Replaces one of the `params` in the first script's header. Entities that differ in these get separate calls.
    #[must_use]
    pub fn with_param(mut self, name: &str, value: impl Into<ScriptValue>) -> Self {
        self.parts_mut()[0].params.insert(name.to_owned(), value.into());
        self
    }

    /// Adds the scripts of `other`, each in place of any with the same file.
    #[must_use]
    pub fn and(self, other: Self) -> Self {
        let is_kept = |(_, part): &(Written, &Part)| other.binding.iter().all(|new| new.id != part.id);
        let kept = self.written().into_iter().zip(self.binding.iter()).filter(is_kept).map(|(written, _)| written);
        Self::from_written(kept.chain(other.written()).collect())
    }

    /// The first script's path, as it was given.
    pub fn path(&self) -> &str {
        &self.binding[0].path
    }

    /// The path of each script.
    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.binding.iter().map(|part| &*part.path)
    }

    /// The first script's language.
    pub fn lang(&self) -> Lang {
        self.binding[0].id.1
    }

    /// A state field, of the first script that has it. Fields that were never set appear when scripts next run.
    pub fn state(&self, field: &str) -> Option<f32> {
        self.fields().position(|(_, name)| name == field).map(|slot| self.value(slot))
    }

    /// Sets a state field, for each script. One that no script declares is dropped when scripts next run,
    /// once their `update` has succeeded.
    pub fn set_state(&mut self, field: &str, value: f32) {
        (0..self.binding.len()).for_each(|part| self.set_state_of(part, field, value));
    }

    /// `part` is a position in the binding.
    fn set_state_of(&mut self, part: usize, field: &str, value: f32) {
        let start: usize = self.binding[..part].iter().map(|part| part.fields.len()).sum();
        let fields = &self.binding[part].fields;
        match fields.iter().position(|name| name == field) {
            Some(index) => self.set_value(start + index, value),
            None => {
                let index = fields.iter().take_while(|name| name.as_str() < field).count();
                self.parts_mut()[part].fields.insert(index, field.to_owned());
                let mut values = self.all_values().into_vec();
                values.insert(start + index, value);
                self.replace_values(values.into());
            }
        }
    }

    /// Gives it a binding and values of its own, to change.
    fn parts_mut(&mut self) -> &mut Binding {
        if matches!(self.values, Values::InTable(_)) {
            self.replace_values(self.all_values());
        }
        if Arc::get_mut(&mut self.binding).is_none() {
            self.binding = Arc::new(Bound::new(self.binding.parts.clone()));
        }
        let bound = Arc::get_mut(&mut self.binding).expect("no other has this binding");
        bound.state = StateTable::default();
        &mut bound.parts
    }

    pub(super) fn value(&self, slot: usize) -> f32 {
        match &self.values {
            Values::Own(values) => values[slot],
            &Values::InTable(row) => self.binding.state.read().columns[slot][row as usize],
        }
    }

    pub(super) fn set_value(&mut self, slot: usize, value: f32) {
        match &mut self.values {
            Values::Own(values) => values[slot] = value,
            &mut Values::InTable(row) => self.binding.state.write().columns[slot][row as usize] = value,
        }
    }

    fn all_values(&self) -> Box<[f32]> {
        match &self.values {
            Values::Own(values) => values.clone(),
            &Values::InTable(row) => self.binding.state.read().columns.iter().map(|it| it[row as usize]).collect(),
        }
    }

    /// Gives up any row in the table. That must come before a change of binding.
    #[inline]
    fn replace_values(&mut self, values: Box<[f32]>) {
        if let Values::InTable(row) = std::mem::replace(&mut self.values, Values::Own(values)) {
            self.binding.state.write().release(row);
        }
    }

    pub(super) fn move_into_table(&mut self) {
        if let Values::Own(values) = &self.values
            && !values.is_empty()
        {
            self.values = Values::InTable(self.binding.state.write().add(values));
        }
    }

    /// The script and the name of each value.
    fn fields(&self) -> impl Iterator<Item = (&ScriptId, &String)> {
        self.binding.iter().flat_map(|part| part.fields.iter().map(|name| (&part.id, name)))
    }

    #[inline]
    pub(crate) fn has_native_motion(&self) -> bool {
        self.binding.iter().any(|part| part.native_motion)
    }

    /// Moves to `binding`, which has the same scripts. `sources` tells for each new value the slot that it had, or
    /// else its default. Returns whether anything has changed but the pointer.
    pub(crate) fn rebind(&mut self, binding: &Arc<Bound>, sources: Option<&[Result<usize, f32>]>) -> bool {
        let moved = |source: &Result<usize, f32>| source.map_or_else(|default| default, |at| self.value(at));
        self.replace_values(sources.map_or_else(|| self.all_values(), |sources| sources.iter().map(moved).collect()));
        self.binding = Arc::clone(binding);
        sources.is_some()
    }

    /// The position among its values of one script's field.
    pub(super) fn slot(&self, script: &ScriptId, field: &String) -> Option<usize> {
        self.fields().position(|known| known == (script, field))
    }

    pub(super) fn set_state_of_script(&mut self, script: &ScriptId, field: &str, value: f32) {
        if let Some(part) = self.binding.iter().position(|part| part.id == *script) {
            self.set_state_of(part, field, value);
        }
    }

    pub(super) fn from_written(scripts: Vec<Written>) -> Self {
        let values = scripts.iter().flat_map(|script| script.state.values().copied()).collect();
        let part = |Written { path, lang, state, params, native_motion }| {
            let id = (normalize(&path), lang.unwrap_or_else(|| Lang::from_path(&path)));
            Part { path, id, fields: state.into_keys().collect(), params, native_motion }
        };
        Self { binding: Arc::new(Bound::new(scripts.into_iter().map(part).collect())), values: Values::Own(values) }
    }

    pub(super) fn written(&self) -> Vec<Written> {
        let mut values = self.all_values().into_iter();
        let script = |part: &Part| Written {
            path: part.path.clone(),
            lang: Some(part.id.1),
            state: part.fields.iter().cloned().zip(&mut values).collect(),
            params: part.params.clone(),
            native_motion: part.native_motion,
        };
        self.binding.iter().map(script).collect()
    }
}

/// One script in scenes and saves.
#[derive(Serialize, Deserialize)]
#[serde(rename = "BatchScript", deny_unknown_fields)]
pub(super) struct Written {
    pub path: String,
    #[serde(default)]
    pub lang: Option<Lang>,
    #[serde(default)]
    pub state: BTreeMap<String, f32>,
    #[serde(default, skip_serializing_if = "Params::is_empty")]
    pub params: Params,
    /// Kept, so that a loaded entity moves even before its script has run.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub native_motion: bool,
}

impl Written {
    pub fn new(path: String) -> Self {
        Self { path, lang: None, state: BTreeMap::new(), params: Params::new(), native_motion: false }
    }
}
