//! A [`BatchScript`] in scenes and saves: one script or a list of them, where a script may be only its path.

use super::batch_script::{BatchScript, Written};
use crate::lang::Lang;
use serde::de::value::MapAccessDeserializer;
use serde::de::{Error, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use std::collections::BTreeMap;
use std::fmt;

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

/// One script of a list.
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
