//! Prefabs by name: how a scene defines them, and how files keep them.

use super::expand::{Budget, Sheet};
use super::outline::{Outline, get, is_given, text};
use super::parse::Document;
use super::prefab::Prefab;
use crate::persist::error::{PersistError, PersistErrorKind, quoted, unknown};
use crate::persist::registry::Registry;
use crate::persist::value::fault::Fault;
use crate::persist::value::keyed::{Keyed, entries};
use crate::storage::resources::Resource;
use crate::type_info::TypeKey;
use crate::types::clones::{Cloner, Clones};
use crate::world::declared::DeclaredTypes;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

pub(in crate::persist) const PREFABS_RESOURCE: &str = "ecs::Prefabs";

/// How many entities `count` and `prefab` may make in all prefabs together.
const MAX_COPIES: u64 = 100_000;
/// Of prefabs within prefabs.
const MAX_DEPTH: usize = 32;

/// The resource with the prefabs that scenes have defined. Saves and written scenes keep it.
///
/// It serializes as the text of each prefab, by name. Only a registry can parse those again.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Prefabs {
    texts: BTreeMap<String, String>,
    /// Empty in a value that no registry has read.
    #[serde(skip)]
    parsed: BTreeMap<String, Prefab>,
}

impl Resource for Prefabs {
    const KEY: TypeKey = TypeKey::new("Prefabs", "ecs::Prefabs");
    const CLONE: Cloner<Self> = Clones::CLONE;
}

impl Registry {
    /// Parses a scene once, for [`World::spawn_prefab`](crate::World::spawn_prefab). It may define `prefabs`
    /// for its own use, and must declare the `types` that it uses.
    ///
    /// # Errors
    /// If the text is not a scene of the registered types, has no entity, or has `resources` or `dead`.
    pub fn prefab(&self, scene: &str) -> Result<Prefab, PersistError> {
        self.check_size(scene.len() as u64, PersistErrorKind::Invalid)?;
        let document = Document::parse(scene.trim_start_matches('\u{feff}'))?;
        let source = document.source();
        let outline = Outline::checked(&document, &source)?;
        let types = DeclaredTypes::default().with(&outline.declared(self)?);
        let registry = &*self.with_declared(Some(&types)).expect("their names were checked");
        let prefabs = Prefabs::default().with_those_of(&outline, registry, false)?.unwrap_or_default();
        Prefab::new(registry, document, &prefabs, &mut Budget::new(self, MAX_COPIES))
    }
}

impl Prefabs {
    /// The prefab of this name.
    ///
    /// # Errors
    /// If there is none. The message names the nearest.
    pub fn get(&self, name: &str) -> Result<&Prefab, PersistError> {
        self.parsed.get(name).ok_or_else(|| PersistError::new(PersistErrorKind::Invalid, self.unknown(name)))
    }

    /// Every name, sorted.
    pub fn names(&self) -> impl ExactSizeIterator<Item = &str> {
        self.texts.keys().map(String::as_str)
    }

    #[cold]
    fn unknown(&self, name: &str) -> String {
        unknown("prefab", name, &self.names().collect::<Vec<_>>())
    }

    pub(super) fn sheet(&self, name: &str) -> Result<&Arc<Sheet>, Fault> {
        self.parsed.get(name).map(Prefab::sheet).ok_or_else(|| Fault::new(self.unknown(name)))
    }

    /// These and a scene's, unless that changes none. All are parsed again, since a new prefab or a new declaration may
    /// replace a part of an old prefab.
    pub(super) fn with_those_of(
        &self,
        outline: &Outline<'_>,
        registry: &Registry,
        has_new_types: bool,
    ) -> Result<Option<Self>, PersistError> {
        let (mut texts, mut places, versions) = (BTreeMap::new(), BTreeMap::new(), outline.versions(registry)?);
        let mut collect = || {
            if let Some(written) = get(outline.resources, PREFABS_RESOURCE) {
                for Keyed { name, value, .. } in entries(written, "an object of texts by name")? {
                    texts.insert(name.to_owned(), text(value)?.to_owned());
                }
            }
            for Keyed { name, value, .. } in entries(outline.prefabs, "an object of prefabs by name")? {
                texts.insert(name.to_owned(), outline.text_of_prefab(value, &versions));
                places.insert(name, outline.before(value.address()));
            }
            Ok(())
        };
        collect().map_err(|fault| outline.explain(fault))?;
        if texts.is_empty() && (self.texts.is_empty() || !has_new_types) {
            return Ok(None);
        }
        let texts = self.texts.clone().into_iter().chain(texts).collect();
        Self { texts, parsed: BTreeMap::new() }.parse(registry, places).map(Some)
    }

    /// `places` has the text before each of those that a scene defines.
    pub(in crate::persist) fn parse(
        self,
        registry: &Registry,
        places: BTreeMap<&str, &[u8]>,
    ) -> Result<Self, PersistError> {
        let (texts, budget) = (self.texts.clone(), Budget::new(registry, MAX_COPIES));
        let mut parser = Parser { registry, texts: &texts, places, budget, open: Vec::new(), done: self };
        texts.keys().try_for_each(|name| parser.parse(name))?;
        Ok(parser.done)
    }
}

/// Parses each prefab after those that it holds.
struct Parser<'a> {
    registry: &'a Registry,
    texts: &'a BTreeMap<String, String>,
    places: BTreeMap<&'a str, &'a [u8]>,
    budget: Budget,
    /// Those that wait for the one after them.
    open: Vec<&'a str>,
    done: Prefabs,
}

impl<'a> Parser<'a> {
    fn parse(&mut self, name: &'a str) -> Result<(), PersistError> {
        if self.done.parsed.contains_key(name) {
            return Ok(());
        }
        let (text, before) = (&self.texts[name], self.places.get(name).copied());
        let place = |error: PersistError| error.in_prefab(name, before);
        self.registry.check_size(text.len() as u64, PersistErrorKind::Invalid).map_err(place)?;
        let document = Document::parse(text).map_err(place)?;
        let source = document.source();
        let outline = Outline::checked(&document, &source).map_err(place)?;
        let refuse = |message: String, value| Err(place(outline.explain(Fault::new(message).at(value))));
        if is_given(outline.prefabs) {
            return refuse("a prefab cannot define others; put them beside it".into(), outline.prefabs);
        }
        if is_given(outline.types) {
            return refuse("a prefab cannot declare types; put them beside the prefabs".into(), outline.types);
        }
        self.open.push(name);
        for value in outline.entities().filter_map(|object| get(object, "prefab")) {
            let Some((inner, _)) = value.text().and_then(|inner| self.texts.get_key_value(inner)) else { continue };
            if let Some(first) = self.open.iter().position(|open| open == inner) {
                let round: Vec<_> = self.open[first..].iter().chain([&&**inner]).map(|name| quoted(name)).collect();
                return refuse(format!("a prefab contains itself: {}", round.join(" holds ")), value);
            }
            if self.open.len() <= MAX_DEPTH {
                self.parse(inner)?;
            }
            if self.done.parsed.get(inner).is_none_or(|inner| inner.sheet().layout.depth >= MAX_DEPTH) {
                return refuse(format!("prefabs are nested more than {MAX_DEPTH} deep"), value);
            }
        }
        self.open.pop();
        let prefab = Prefab::new(self.registry, document, &self.done, &mut self.budget).map_err(place)?;
        self.done.parsed.insert(name.to_owned(), prefab);
        Ok(())
    }
}

impl fmt::Debug for Prefabs {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.names()).finish()
    }
}
