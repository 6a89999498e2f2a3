//! Declared events, and where they wait for scripts.

use super::input::KeyChanges;
use crate::declared::types::Declaration;
use crate::value::ScriptValue;
use crate::value::literal::Literal;
use ecs::{Event, Resource, World};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// An event of a declared type. Systems read what scripts `emit`, and send what scripts find in `ctx.events`.
///
/// ```
/// use ecs_script::ScriptEvent;
///
/// let alarm = ScriptEvent::new("alarm").with("level", 2);
/// assert_eq!((alarm.name(), alarm.get("level")), ("alarm", Some(2.into())));
/// ```
#[derive(Event, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ScriptEvent {
    name: String,
    #[serde(default)]
    fields: BTreeMap<String, ScriptValue>,
    #[serde(default, skip_serializing_if = "Stamp::is_unset")]
    mark: Stamp,
}

impl ScriptEvent {
    /// An event whose fields have their declared defaults.
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: name.into(), fields: BTreeMap::new(), mark: Stamp::default() }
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
        self.fields.get(field).copied()
    }

    /// As a script sees it.
    pub(crate) fn literal(&self, declaration: &Declaration) -> Literal {
        let fields = declaration.fields.iter();
        Literal::map(fields.map(|field| (&*field.name, self.get(&field.name).unwrap_or(field.default).into())))
    }
}

/// The events and the presses that scripts have yet to get.
#[derive(Resource, Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Undelivered {
    /// What scripts emitted in the last frame.
    pub emitted: Vec<ScriptEvent>,
    /// By script, what has come since it last ran.
    pub held: BTreeMap<String, Vec<ScriptEvent>>,
    /// By script, the presses and releases that it has yet to see.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub strokes: BTreeMap<String, KeyChanges>,
}

impl Undelivered {
    pub fn is_empty(&self) -> bool {
        self.emitted.is_empty() && self.held.is_empty() && self.strokes.is_empty()
    }
}

/// How far scripts have read the world's events. A system with `&mut World` can have no `EventReader`, so
/// the last event that it has seen is stamped with this number.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct Mark(u64);

impl Mark {
    pub fn is_unset(&self) -> bool {
        self.0 == 0
    }

    pub fn unread(self, world: &World) -> &[ScriptEvent] {
        let events = world.events::<ScriptEvent>().as_slice();
        let last_read = events.iter().position(|event| self.0 != 0 && event.mark.0.load(Relaxed) == self.0);
        &events[last_read.map_or(0, |at| at + 1)..]
    }

    pub fn catch_up(&mut self, world: &World) {
        if let Some(last) = self.unread(world).last() {
            self.0 = self.0.wrapping_add(1);
            last.mark.0.store(self.0, Relaxed);
        }
    }
}

/// A [`Mark`], or 0. It is no part of an event's value, but snapshots and saves keep it.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(transparent)]
struct Stamp(AtomicU64);

impl Stamp {
    fn is_unset(&self) -> bool {
        self.0.load(Relaxed) == 0
    }
}

impl Clone for Stamp {
    fn clone(&self) -> Self {
        Self(self.0.load(Relaxed).into())
    }
}

impl PartialEq for Stamp {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}
