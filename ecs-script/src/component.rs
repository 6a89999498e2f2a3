//! The component that attaches an entity to a script.

use crate::Lang;
use crate::columns::{Exposed, Shape, Whole, field};
use ecs::Component;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::sync::Arc;

/// Hands an entity to a script, and holds the script's state for it. In scenes, `batch_script`.
///
/// ```
/// use ecs_script::{BatchScript, Lang};
///
/// let script = BatchScript::new("turret.lua").with_state("cooldown", 2.5);
/// assert_eq!(script.lang(), Lang::Lua);
/// assert_eq!(script.state("cooldown"), Some(2.5));
/// ```
#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "Written", into = "Written")]
pub struct BatchScript {
    pub(crate) binding: Arc<Binding>,
    /// One for each of the binding's fields.
    values: Box<[f32]>,
}

/// What the entities of one script have in common. Once they have run they share one copy, so
/// that grouping them compares pointers.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Binding {
    pub path: String,
    pub lang: Lang,
    /// The names of the state: those that the script declares, sorted, and then any that it has yet to drop.
    pub fields: Vec<String>,
}

impl BatchScript {
    /// The script at `path` under the script root, in the language of [`Lang::from_path`].
    pub fn new(path: impl Into<String>) -> Self {
        Written { path: path.into(), lang: None, state: BTreeMap::new() }.into()
    }

    /// Sets the language, whatever the extension.
    #[must_use]
    pub fn with_lang(mut self, lang: Lang) -> Self {
        Arc::make_mut(&mut self.binding).lang = lang;
        self
    }

    /// Starts a state field at `value` instead of the script's default.
    #[must_use]
    pub fn with_state(mut self, field: &str, value: f32) -> Self {
        self.set_state(field, value);
        self
    }

    /// The path, as it was given.
    pub fn path(&self) -> &str {
        &self.binding.path
    }

    /// The language.
    pub fn lang(&self) -> Lang {
        self.binding.lang
    }

    /// A state field. Fields that were never set appear when scripts next run.
    pub fn state(&self, field: &str) -> Option<f32> {
        self.position_of(field).map(|index| self.values[index])
    }

    /// Sets a state field. One that the script does not declare is dropped when scripts next run,
    /// once its `update` has succeeded.
    pub fn set_state(&mut self, field: &str, value: f32) {
        match self.position_of(field) {
            Some(index) => self.values[index] = value,
            None => {
                let index = self.binding.fields.iter().take_while(|name| name.as_str() < field).count();
                Arc::make_mut(&mut self.binding).fields.insert(index, field.to_owned());
                self.values = [&self.values[..index], &[value], &self.values[index..]].concat().into();
            }
        }
    }

    fn position_of(&self, field: &str) -> Option<usize> {
        self.binding.fields.iter().position(|name| name == field)
    }

    /// Moves to `binding`, keeping state by name. `declared` has the default of every new field.
    /// Returns whether the set of fields changed.
    pub(crate) fn rebind(&mut self, binding: Arc<Binding>, declared: &[(String, f32)]) -> bool {
        let reshaped = binding.fields != self.binding.fields;
        if reshaped {
            let default = |index: usize| declared[index].1;
            let fields = binding.fields.iter().enumerate();
            self.values = fields.map(|(index, name)| self.state(name).unwrap_or_else(|| default(index))).collect();
        }
        self.binding = binding;
        reshaped
    }

    /// The state as columns, for entities that are bound to these fields first.
    pub(crate) fn expose_state(declared: &[(String, f32)]) -> Exposed {
        Exposed::describe::<Self>("state", |columns| {
            let column = |(index, (name, _)): (usize, &(String, f32))| {
                let lens = Whole::<Self>::new();
                (
                    name.clone(),
                    field(lens, columns, move |script| &script.values[index], move |script| &mut script.values[index]),
                )
            };
            Shape::Fields(declared.iter().enumerate().map(column).collect())
        })
    }
}

/// The form in scenes and saves.
#[derive(Serialize, Deserialize)]
#[serde(rename = "BatchScript", deny_unknown_fields, expecting = "a batch script: {\"path\": …}")]
struct Written {
    path: String,
    #[serde(default)]
    lang: Option<Lang>,
    #[serde(default)]
    state: BTreeMap<String, f32>,
}

impl From<Written> for BatchScript {
    fn from(Written { path, lang, state }: Written) -> Self {
        let lang = lang.unwrap_or_else(|| Lang::from_path(&path));
        let (fields, values): (Vec<String>, Vec<f32>) = state.into_iter().unzip();
        Self { binding: Arc::new(Binding { path, lang, fields }), values: values.into() }
    }
}

impl From<BatchScript> for Written {
    fn from(BatchScript { binding, values }: BatchScript) -> Self {
        let state = binding.fields.iter().cloned().zip(values).collect();
        Self { path: binding.path.clone(), lang: Some(binding.lang), state }
    }
}
