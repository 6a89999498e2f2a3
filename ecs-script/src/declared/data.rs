//! The component that holds an entity's declared components.

use super::types::Declaration;
use crate::columns::record::Record;
use crate::value::ScriptValue;
use ecs::Component;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, HashSet};
use std::fmt;
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

/// The values of all the declared components that an entity has.
///
/// ```
/// use ecs_script::ScriptData;
///
/// let mut data = ScriptData::default();
/// data.set("Health", "hp", 3);
/// data.insert("Shielded");
/// assert!(data.has("Shielded"));
/// assert_eq!(data.get("Health", "hp"), Some(3.into()));
/// ```
#[derive(Component, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(from = "Written", into = "Written")]
pub struct ScriptData {
    layout: Arc<Layout>,
    /// One for each field of the layout.
    values: Box<[ScriptValue]>,
}

/// The names of the components and of their fields, both sorted.
type Layout = Vec<(String, Vec<String>)>;

type Written = BTreeMap<String, BTreeMap<String, ScriptValue>>;

/// Equal layouts share one copy, so that loops over entities compare pointers.
fn shared(layout: Layout) -> Arc<Layout> {
    static LAYOUTS: LazyLock<Mutex<HashSet<Arc<Layout>>>> = LazyLock::new(Mutex::default);
    let mut layouts = LAYOUTS.lock().unwrap_or_else(PoisonError::into_inner);
    layouts.get(&layout).cloned().unwrap_or_else(|| {
        if layouts.len() == layouts.capacity() {
            layouts.retain(|layout| Arc::strong_count(layout) > 1);
        }
        let layout = Arc::new(layout);
        layouts.insert(Arc::clone(&layout));
        layout
    })
}

impl ScriptData {
    /// Whether the entity has a declared component.
    pub fn has(&self, component: &str) -> bool {
        self.layout.iter().any(|(name, _)| name == component)
    }

    /// A field. For one that was never set, scripts see the declared default.
    pub fn get(&self, component: &str, field: &str) -> Option<ScriptValue> {
        self.position(component, field).map(|slot| self.values[slot].clone())
    }

    /// Sets a field, and adds its component if that is missing.
    pub fn set(&mut self, component: &str, field: &str, value: impl Into<ScriptValue>) {
        match self.position(component, field) {
            Some(slot) => self.values[slot] = value.into(),
            None => self.edit(|all| _ = all.entry(component.into()).or_default().insert(field.into(), value.into())),
        }
    }

    /// Adds a component, if it is missing, with no field set.
    pub fn insert(&mut self, component: &str) {
        self.edit(|all| _ = all.entry(component.to_owned()).or_default());
    }

    /// Removes a component.
    pub fn remove(&mut self, component: &str) {
        self.edit(|all| _ = all.remove(component));
    }

    pub(crate) fn with_defaults(mut self, declaration: &Declaration) -> Self {
        let defaults = declaration.fields.iter().map(|field| (field.name.clone(), field.default.clone()));
        self.edit(|all| _ = all.insert(declaration.name.clone(), defaults.collect()));
        self
    }

    fn edit(&mut self, edit: impl FnOnce(&mut Written)) {
        let mut written = self.written();
        edit(&mut written);
        *self = written.into();
    }

    pub(super) fn written(&self) -> Written {
        let mut values = self.values.iter().cloned();
        let components = self.layout.iter();
        components.map(|(name, fields)| (name.clone(), fields.iter().cloned().zip(&mut values).collect())).collect()
    }

    fn position(&self, component: &str, field: &str) -> Option<usize> {
        let at = self.layout.iter().position(|(name, _)| name == component)?;
        let before: usize = self.layout[..at].iter().map(|(_, fields)| fields.len()).sum();
        Some(before + self.layout[at].1.iter().position(|name| name == field)?)
    }
}

impl Record for ScriptData {
    /// The component and the field.
    type Key = (String, String);

    #[inline]
    fn layout(&self) -> usize {
        Arc::as_ptr(&self.layout).addr()
    }

    fn slot(&self, (component, field): &Self::Key) -> Option<usize> {
        self.position(component, field)
    }

    #[inline]
    fn load(&self, slot: usize) -> ScriptValue {
        self.values[slot].clone()
    }

    #[inline]
    fn store(&mut self, slot: usize, value: ScriptValue) {
        self.values[slot] = value;
    }

    fn add(&mut self, (component, field): &Self::Key, value: ScriptValue) {
        self.set(component, field, value);
    }
}

impl fmt::Debug for ScriptData {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("ScriptData").field(&self.written()).finish()
    }
}

impl From<Written> for ScriptData {
    fn from(written: Written) -> Self {
        let values = written.values().flat_map(BTreeMap::values).cloned().collect();
        let layout = written.into_iter().map(|(name, fields)| (name, fields.into_keys().collect())).collect();
        Self { layout: shared(layout), values }
    }
}

impl From<ScriptData> for Written {
    fn from(data: ScriptData) -> Self {
        data.written()
    }
}
