//! An event of a type that a scene declares.

use crate::value::ScriptValue;
use ecs::{ComponentType, Event, Field};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// An event of a declared type. Systems read what scripts `emit`, and send what scripts find in `ctx.events`.
///
/// ```
/// use ecs_script::ScriptEvent;
///
/// let alarm = ScriptEvent::new("alarm").with("level", 2);
/// assert_eq!((alarm.name(), alarm.get("level")), ("alarm", Some(2.into())));
/// ```
#[derive(Event, Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ScriptEvent {
    name: String,
    #[serde(default)]
    fields: BTreeMap<String, ScriptValue>,
    /// Set in the copy that systems get of a script's event. Scripts get that event another way, and skip the copy.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) is_copy_for_systems: bool,
}

impl PartialEq for ScriptEvent {
    fn eq(&self, other: &Self) -> bool {
        (&self.name, &self.fields) == (&other.name, &other.fields)
    }
}

impl ScriptEvent {
    /// An event whose fields have their declared defaults.
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: name.into(), fields: BTreeMap::new(), is_copy_for_systems: false }
    }

    /// Sets a field.
    #[must_use]
    pub fn with(mut self, field: &str, value: impl Into<ScriptValue>) -> Self {
        self.fields.insert(field.to_owned(), value.into());
        self
    }

    /// The name of its type.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// A field. An event from a script has all that its type declares.
    pub fn get(&self, field: &str) -> Option<ScriptValue> {
        self.fields.get(field).cloned()
    }

    pub(crate) fn values_mut(&mut self) -> impl Iterator<Item = &mut ScriptValue> {
        self.fields.values_mut()
    }

    pub(crate) fn copy_for_systems(&self) -> Self {
        Self { is_copy_for_systems: true, ..self.clone() }
    }

    /// As a script sees it, with the defaults of the fields that were not set.
    pub(crate) fn to_script(&self, declared: ComponentType) -> ScriptValue {
        let value = |field: &Field| self.get(field.path()).or_else(|| field.default().map(Into::into));
        ScriptValue::map(declared.fields().iter().filter_map(|field| Some((field.path(), value(field)?))))
    }
}
