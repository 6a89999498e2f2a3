//! The component that attaches an entity to its scripts.

use crate::lang::Lang;
use crate::source::file::normalize;
use crate::value::{Param, Params};
use ecs::Component;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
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
#[derive(Component, Clone, Debug, PartialEq)]
pub struct BatchScript {
    pub(crate) binding: Arc<Binding>,
    /// One for each field of each part of the binding.
    pub(super) values: Box<[f32]>,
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
        Arc::make_mut(&mut self.binding)[0].id.1 = lang;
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
    pub fn with_param(mut self, name: &str, value: impl Into<Param>) -> Self {
        Arc::make_mut(&mut self.binding)[0].params.insert(name.to_owned(), value.into());
        self
    }

    /// Adds the scripts of `other`, each in place of any with the same file.
    #[must_use]
    pub fn and(self, other: Self) -> Self {
        let is_kept = |(_, part): &(Written, &Part)| other.binding.iter().all(|new| new.id != part.id);
        let kept = self.written().into_iter().zip(&*self.binding).filter(is_kept).map(|(written, _)| written);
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
        self.fields().position(|(_, name)| name == field).map(|slot| self.values[slot])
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
            Some(index) => self.values[start + index] = value,
            None => {
                let index = fields.iter().take_while(|name| name.as_str() < field).count();
                Arc::make_mut(&mut self.binding)[part].fields.insert(index, field.to_owned());
                let (before, after) = self.values.split_at(start + index);
                self.values = [before, &[value], after].concat().into();
            }
        }
    }

    /// The script and the name of each value.
    pub(super) fn fields(&self) -> impl Iterator<Item = (&ScriptId, &String)> {
        self.binding.iter().flat_map(|part| part.fields.iter().map(|name| (&part.id, name)))
    }

    #[inline]
    pub(crate) fn has_native_motion(&self) -> bool {
        self.binding.iter().any(|part| part.native_motion)
    }

    /// Moves to `binding`, which has the same scripts. `sources` tells for each new value the slot that it had, or
    /// else its default. Returns whether anything has changed but the pointer.
    pub(crate) fn rebind(&mut self, binding: &Arc<Binding>, sources: Option<&[Result<usize, f32>]>) -> bool {
        if let Some(sources) = sources {
            self.values =
                sources.iter().map(|source| source.map_or_else(|default| default, |at| self.values[at])).collect();
        }
        self.binding = Arc::clone(binding);
        sources.is_some()
    }

    /// The position in `values` of one script's field.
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
        Self { binding: Arc::new(scripts.into_iter().map(part).collect()), values }
    }

    pub(super) fn written(&self) -> Vec<Written> {
        let mut values = self.values.iter().copied();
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

/// How many entities at the front of `column` point to `binding`.
#[inline]
pub(crate) fn count_bound_to(binding: &Arc<Binding>, column: &[BatchScript]) -> usize {
    const BLOCK: usize = 8;
    let is_bound = |entity: &BatchScript| Arc::ptr_eq(&entity.binding, binding);
    // One branch per block, not per entity.
    let blocks = column.as_chunks::<BLOCK>().0.iter();
    let whole =
        BLOCK * blocks.take_while(|block| block.iter().fold(true, |all, entity| all & is_bound(entity))).count();
    whole + column[whole..].iter().take_while(|entity| is_bound(entity)).count()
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
