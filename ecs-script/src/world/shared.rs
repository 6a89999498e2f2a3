//! `ctx.shared`: the data that scripts have in common, and the ids in it.

use crate::error::SetupError;
use crate::value::ScriptValue;
use crate::value::handle::{Spawned, is_handle};
use crate::value::id::{id_of, likely_entity};
use crate::value::in_files::Plain;
use crate::value::plain::{MAX_SHARED_BYTES, too_large};
use ecs::{Entity, Resource, World};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

const MAX_NAMES: usize = 1024;

/// The numbers in `ctx.shared`, such as a score. In scenes, the resource `script::shared`, where other values may stand
/// too. Those go to [`ScriptSharedData`].
#[derive(Resource, Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct ScriptShared(pub BTreeMap<String, f64>);

/// The flags, texts and tables in `ctx.shared`. A number of [`ScriptShared`] hides one of the same name.
///
/// ```
/// use ecs_script::{ScriptSharedData, ScriptValue};
///
/// let mut data = ScriptSharedData::default();
/// data.set("mode", "menu")?;
/// data.set("waves", ScriptValue::List(vec!["rats".into(), "wolves".into()]))?;
/// assert_eq!(data.get("mode").and_then(ScriptValue::as_text), Some("menu"));
/// # Ok::<(), ecs_script::SetupError>(())
/// ```
#[derive(Resource, Clone, Debug, Default, PartialEq)]
pub struct ScriptSharedData(BTreeMap<String, Arc<Data>>);

/// Snapshots share it, and a VM keeps its copy for as long as the pointer stays the same.
#[derive(Debug, PartialEq, Eq)]
struct Data {
    value: ScriptValue,
    size: usize,
}

impl ScriptSharedData {
    /// The value under a name.
    pub fn get(&self, name: &str) -> Option<&ScriptValue> {
        self.0.get(name).map(|data| &data.value)
    }

    /// Every name with its value, sorted by name.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &ScriptValue)> {
        self.0.iter().map(|(name, data)| (&**name, &data.value))
    }

    /// Sets a value. [`ScriptValue::Nil`] removes it.
    ///
    /// # Errors
    /// If all values would then take more than 4 MiB. Nothing changes in that case.
    pub fn set(&mut self, name: &str, value: impl Into<ScriptValue>) -> Result<(), SetupError> {
        let value = value.into();
        let size = value.plain_size();
        if value == ScriptValue::Nil {
            self.0.remove(name);
        } else if self.size() - self.0.get(name).map_or(0, |old| old.size) + size > MAX_SHARED_BYTES {
            return Err(SetupError(too_large(name)));
        } else {
            self.0.insert(name.to_owned(), Arc::new(Data { value, size }));
        }
        Ok(())
    }

    pub(crate) fn size(&self) -> usize {
        self.0.values().map(|data| data.size).sum()
    }

    /// Like `==`, without a look into the values.
    fn is_same(&self, other: &Self) -> bool {
        self.0.keys().eq(other.0.keys()) && self.0.values().zip(other.0.values()).all(|(a, b)| Arc::ptr_eq(a, b))
    }
}

impl Serialize for ScriptSharedData {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.iter())
    }
}

impl<'de> Deserialize<'de> for ScriptSharedData {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let (mut data, values) = (Self::default(), BTreeMap::<String, Plain>::deserialize(deserializer)?);
        values
            .into_iter()
            .try_for_each(|(name, Plain(value))| data.set(&name, value))
            .map_err(serde::de::Error::custom)?;
        Ok(data)
    }
}

/// What a scene has under `script::shared`, until [`take_from_scene`] sorts it.
#[derive(Resource, Clone, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct SharedInScene(ScriptSharedData);

/// Puts a scene's numbers in place of the world's, and adds its other values.
pub(crate) fn take_from_scene(world: &mut World) -> Result<(), String> {
    let Some(SharedInScene(ScriptSharedData(mut others))) = world.remove_resource() else { return Ok(()) };
    let mut numbers = BTreeMap::new();
    others.retain(|name, data| {
        let number = data.value.as_number().or(data.value.as_entity().map(id_of));
        numbers.extend(number.map(|number| (name.clone(), number)));
        number.is_none()
    });
    world.insert_resource(ScriptShared(numbers));
    others.iter().try_for_each(|(name, data)| {
        let mut kept = world.get_resource_or_insert_with(ScriptSharedData::default);
        kept.set(name, data.value.clone()).map_err(|SetupError(message)| message)
    })
}

/// All of `ctx.shared`.
#[derive(Clone)]
pub(crate) struct SharedValues {
    pub numbers: BTreeMap<String, f64>,
    pub data: ScriptSharedData,
}

impl SharedValues {
    pub fn get(&self, name: &str) -> Option<Cow<'_, ScriptValue>> {
        let number = self.numbers.get(name).map(|&number| Cow::Owned(number.into()));
        number.or_else(|| self.data.get(name).map(Cow::Borrowed))
    }

    /// Sorted by name.
    pub fn iter(&self) -> impl Iterator<Item = (&str, Cow<'_, ScriptValue>)> {
        let names = BTreeSet::from_iter(self.numbers.keys().chain(self.data.0.keys()));
        names.into_iter().filter_map(|name| Some((&**name, self.get(name)?)))
    }

    /// [`ScriptValue::Nil`] removes the name. After an error nothing has changed.
    pub fn set(&mut self, name: &str, value: ScriptValue) -> Result<(), String> {
        if value != ScriptValue::Nil && self.get(name).is_none() && self.numbers.len() + self.data.0.len() >= MAX_NAMES
        {
            return Err(format!("there is no room for `{name}`: it holds at most {MAX_NAMES} names"));
        }
        if let ScriptValue::Number(number) = value {
            self.data.0.remove(name);
            self.numbers.insert(name.to_owned(), number);
        } else {
            self.data.set(name, value).map_err(|SetupError(message)| message)?;
            self.numbers.remove(name);
        }
        Ok(())
    }

    /// The number under a name, which starts from 0.
    pub fn number(&self, name: &str) -> Result<f64, String> {
        self.get(name).map_or(Ok(0.0), |old| old.as_number().ok_or_else(|| old.mismatch(name, "a number")))
    }

    /// Whether both have the very same value under this name, and it is none of the numbers.
    pub fn has_same_data(&self, other: &Self, name: &str) -> bool {
        let [own, others] = [self, other].map(|it| it.data.0.get(name).filter(|_| !it.numbers.contains_key(name)));
        own.zip(others).is_some_and(|(own, others)| Arc::ptr_eq(own, others))
    }

    /// Whether both have the same bits in their numbers, and the very same data.
    pub fn is_same(&self, other: &Self) -> bool {
        let [own, others] = [self, other].map(|it| it.numbers.iter().map(|(name, number)| (name, number.to_bits())));
        own.eq(others) && self.data.is_same(&other.data)
    }
}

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
    values: Arc<SharedValues>,
    is_changed: bool,
    /// The names whose values were given the handle of a spawn.
    with_handles: Vec<String>,
}

impl Shared {
    pub fn of(world: &World) -> Self {
        let ScriptShared(numbers) = world.get_resource().cloned().unwrap_or_default();
        let values = Arc::new(SharedValues { numbers, data: world.get_resource().cloned().unwrap_or_default() });
        Self { values, is_changed: false, with_handles: Vec::new() }
    }

    /// What the next script gets.
    pub fn current(&self) -> Arc<SharedValues> {
        Arc::clone(&self.values)
    }

    fn values_mut(&mut self) -> &mut SharedValues {
        self.is_changed = true;
        Arc::make_mut(&mut self.values)
    }

    pub fn add(&mut self, name: &str, amount: f64) -> Result<(), String> {
        let added = self.values.number(name).and_then(|old| match old + amount {
            sum if sum.is_finite() => self.values_mut().set(name, sum.into()),
            _ => Err(format!("`{name}` would be too large")),
        });
        added.map_err(|problem| format!("ctx.shared: {problem}"))
    }

    pub fn set(&mut self, name: String, mut value: ScriptValue) -> Result<(), String> {
        let mut has_handle = false;
        value.for_each_leaf(&mut |leaf| has_handle |= leaf.as_number().is_some_and(is_handle));
        self.values_mut().set(&name, value).map_err(|problem| format!("ctx.shared: {problem}"))?;
        self.with_handles.extend(has_handle.then_some(name));
        Ok(())
    }

    /// Puts ids in place of handles, in the world that this has been stored in.
    pub fn settle_handles(&self, world: &mut World, spawned: &Spawned) {
        if self.with_handles.is_empty() {
            return;
        }
        let mut settled = Self::of(world);
        for name in &self.with_handles {
            let Some(mut value) = settled.values.get(name).map(Cow::into_owned) else { continue };
            value.for_each_leaf(&mut |leaf| {
                leaf.as_number().filter(|&it| is_handle(it)).into_iter().for_each(|it| *leaf = spawned.get(it).into());
            });
            // A lone id is kept as a number.
            let value = value.as_entity().map_or(value, |entity| id_of(entity).into());
            settled.values_mut().set(name, value).expect("an id takes the room of its handle");
        }
        settled.store(world);
    }

    /// Gives the world the values, and notes which numbers are ids.
    pub fn store(&self, world: &mut World) {
        let known = world.get_resource::<SharedIds>();
        let noted = |(name, &number): (&String, &f64)| {
            let earlier = known.and_then(|known| known.0.get(name)).copied().filter(|(id, _)| *id == number);
            let id = earlier.or_else(|| Some((number, likely_entity(number, world)?)))?;
            Some((name.clone(), id))
        };
        let ids = SharedIds(self.values.numbers.iter().filter_map(noted).collect());
        if ids.0.is_empty() {
            world.remove_resource::<SharedIds>();
        } else if known != Some(&ids) {
            world.insert_resource(ids);
        }
        if self.is_changed {
            world.get_resource_or_insert_with(ScriptShared::default).0.clone_from(&self.values.numbers);
        }
        let data = &self.values.data;
        if self.is_changed && !world.get_resource().map_or(data.0.is_empty(), |kept| data.is_same(kept)) {
            world.insert_resource(data.clone());
        }
    }
}
