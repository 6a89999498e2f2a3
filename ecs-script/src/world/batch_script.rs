//! The component that attaches an entity to its scripts.

use crate::columns::exposed::Exposed;
use crate::columns::record::{Record, slot_column};
use crate::columns::scalar::ScalarType;
use crate::columns::shape::Shape;
use crate::lang::Lang;
use crate::source::file::normalize;
use crate::value::{Param, Params, ScriptValue};
use ecs::Component;
use serde::de::value::MapAccessDeserializer;
use serde::de::{Error, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use std::collections::BTreeMap;
use std::fmt;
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
    values: Box<[f32]>,
}

/// What the entities with the same scripts have in common: a part for each, and at least one. Once they have
/// run they share one copy, so that grouping them compares pointers.
pub(crate) type Binding = Vec<Part>;

/// A script, whatever the spelling of its path.
pub(crate) type ScriptId = (String, Lang);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Part {
    /// As it was given.
    path: String,
    pub id: ScriptId,
    /// The names of the state: those that the script declares, sorted, and then any that it has yet to drop.
    pub fields: Vec<String>,
    /// Those that replace the header's.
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
    fn fields(&self) -> impl Iterator<Item = (&ScriptId, &String)> {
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

    /// A script's state as columns.
    pub(crate) fn expose_state(script: &ScriptId, declared: &[(String, f32)]) -> Exposed {
        Exposed::describe::<Self>("state", |columns| {
            let column = |(name, default): &(String, f32)| {
                let key = (script.clone(), name.clone());
                (name.clone(), columns.push(slot_column::<Self>(ScalarType::F32, key, (*default).into())))
            };
            Shape::Fields(declared.iter().map(column).collect())
        })
    }

    fn from_written(scripts: Vec<Written>) -> Self {
        let values = scripts.iter().flat_map(|script| script.state.values().copied()).collect();
        let part = |Written { path, lang, state, params, native_motion }| {
            let id = (normalize(&path), lang.unwrap_or_else(|| Lang::from_path(&path)));
            Part { path, id, fields: state.into_keys().collect(), params, native_motion }
        };
        Self { binding: Arc::new(scripts.into_iter().map(part).collect()), values }
    }

    fn written(&self) -> Vec<Written> {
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

impl Record for BatchScript {
    type Key = (ScriptId, String);

    #[inline]
    fn layout(&self) -> usize {
        Arc::as_ptr(&self.binding).addr()
    }

    fn slot(&self, (script, field): &Self::Key) -> Option<usize> {
        self.fields().position(|known| known == (script, field))
    }

    #[inline]
    fn load(&self, slot: usize) -> ScriptValue {
        self.values[slot].into()
    }

    #[inline]
    fn store(&mut self, slot: usize, value: ScriptValue) {
        self.values[slot] = value.to_f64() as f32;
    }

    fn add(&mut self, (script, field): &Self::Key, value: ScriptValue) {
        if let Some(part) = self.binding.iter().position(|part| part.id == *script) {
            self.set_state_of(part, field, value.to_f64() as f32);
        }
    }
}

/// One script in scenes and saves.
#[derive(Serialize, Deserialize)]
#[serde(rename = "BatchScript", deny_unknown_fields)]
struct Written {
    path: String,
    #[serde(default)]
    lang: Option<Lang>,
    #[serde(default)]
    state: BTreeMap<String, f32>,
    #[serde(default, skip_serializing_if = "Params::is_empty")]
    params: Params,
    /// Kept, so that a loaded entity moves even before its script has run.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    native_motion: bool,
}

impl Written {
    fn new(path: String) -> Self {
        Self { path, lang: None, state: BTreeMap::new(), params: Params::new(), native_motion: false }
    }
}

/// One script by itself, and several as a list.
impl Serialize for BatchScript {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match &mut self.written()[..] {
            [one] if serializer.is_human_readable() => one.serialize(serializer),
            [one] if one.params.is_empty() => {
                // Such a format has no place for it, and the next run of the script finds it again.
                one.native_motion = false;
                one.serialize(serializer)
            }
            several if serializer.is_human_readable() => several.serialize(serializer),
            _ => Err(serde::ser::Error::custom("only a format that names its fields can hold these scripts")),
        }
    }
}

impl<'de> Deserialize<'de> for BatchScript {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        if !deserializer.is_human_readable() {
            #[derive(Deserialize)]
            #[serde(rename = "BatchScript")]
            struct Compact {
                path: String,
                lang: Option<Lang>,
                state: BTreeMap<String, f32>,
            }
            let Compact { path, lang, state } = Compact::deserialize(deserializer)?;
            return Ok(Self::from_written(vec![Written { lang, state, ..Written::new(path) }]));
        }
        let script = Self::from_written(deserializer.deserialize_any(ScriptList)?);
        let parts = &script.binding;
        match (0..parts.len()).find(|&at| parts[..at].iter().any(|earlier| earlier.id == parts[at].id)) {
            _ if parts.is_empty() => Err(D::Error::custom("the list of scripts is empty")),
            Some(at) => Err(D::Error::custom(format!("the script {:?} is listed twice", parts[at].path))),
            None => Ok(script),
        }
    }
}

/// Reads one script or a list of them. A script may be only its path.
struct ScriptList;

const MAX_SCRIPTS: usize = 64;

impl<'de> Visitor<'de> for ScriptList {
    type Value = Vec<Written>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a script's path, {\"path\": …}, or a list of them")
    }

    fn visit_str<E>(self, path: &str) -> Result<Vec<Written>, E> {
        Ok(vec![Written::new(path.to_owned())])
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Vec<Written>, A::Error> {
        Written::deserialize(MapAccessDeserializer::new(map)).map(|script| vec![script])
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Vec<Written>, A::Error> {
        let mut scripts: Vec<Written> = Vec::new();
        while let Some(item) = list.next_element::<Option<Item>>()? {
            let item = item.map(|Item(script)| script);
            let lang = [Lang::Js, Lang::Lua]
                .into_iter()
                .find(|lang| item.as_ref().is_some_and(|it| it.path == lang.to_string()));
            let is_full = scripts.len() == MAX_SCRIPTS;
            match (item, &mut scripts[..]) {
                // Like any struct, one script may be the list of its fields' values.
                (item, [first]) if item.is_none() || lang.is_some() => {
                    (first.lang, first.state) = (lang, list.next_element()?.unwrap_or_default());
                    break;
                }
                (None, _) => return Err(A::Error::custom("expected a script, found null")),
                _ if is_full => {
                    return Err(A::Error::custom(format!("an entity has at most {MAX_SCRIPTS} scripts")));
                }
                (Some(script), _) => scripts.push(script),
            }
        }
        Ok(scripts)
    }
}

struct Item(Written);

impl<'de> Deserialize<'de> for Item {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct PathOrScript;

        impl<'de> Visitor<'de> for PathOrScript {
            type Value = Written;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a script's path, or {\"path\": …}")
            }
            fn visit_str<E>(self, path: &str) -> Result<Written, E> {
                Ok(Written::new(path.to_owned()))
            }
            fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Written, A::Error> {
                Written::deserialize(MapAccessDeserializer::new(map))
            }
        }

        deserializer.deserialize_any(PathOrScript).map(Self)
    }
}
