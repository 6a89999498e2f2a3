//! The parts of a scene's text, and the place of a fault in it.

use super::VERSION;
use super::parse::Document;
use super::print::Printer;
use crate::persist::declared::read_types;
use crate::persist::error::{PersistError, PersistErrorKind, quoted, unknown};
use crate::persist::registry::Registry;
use crate::persist::upgrade::Versions;
use crate::persist::value::fault::Fault;
use crate::persist::value::keyed::{Keyed, entries};
use crate::persist::value::read::read;
use crate::persist::value::{Address, Container, Members, Source, Token, Value};
use crate::storage::Map;
use crate::types::component_type::ComponentType;

const SCENE_KEYS: [&str; 7] = ["version", "versions", "resources", "entities", "dead", "prefabs", "types"];
pub(super) const ENTITY_KEYS: [&str; 6] = ["name", "id", "components", "pairs", "prefab", "count"];

pub(super) fn get<'a>(object: Value<'a>, key: &str) -> Option<Value<'a>> {
    let mut entries = object.entries().filter(|_| object.container() == Some(Container::Map));
    entries.find(|(name, _)| name.text() == Some(key)).map(|(_, value)| value)
}

/// The value of each of the keys, absent if it is left out. Any other key is refused.
pub(super) fn fields<'a, const N: usize>(
    object: Value<'a>,
    what: &str,
    keys: [&str; N],
) -> Result<[Value<'a>; N], Fault> {
    if object.container() != Some(Container::Map) {
        return Err(Fault::mismatch(what, object));
    }
    let mut values = [Value::Absent; N];
    for Keyed { name, key, value } in entries(object, what)? {
        let position = keys.iter().position(|known| *known == name);
        values[position.ok_or_else(|| Fault::new(unknown("key", name, &keys)).at(key))?] = value;
    }
    Ok(values)
}

pub(super) fn list<'a>(value: Value<'a>, what: &str) -> Result<Members<'a>, Fault> {
    match value.head() {
        Token::Container(Container::List) | Token::Null => Ok(value.members()),
        _ => Err(Fault::mismatch(what, value)),
    }
}

pub(super) fn is_given(value: Value<'_>) -> bool {
    value.head() != Token::Null
}

pub(super) fn text(value: Value<'_>) -> Result<&str, Fault> {
    value.text().ok_or_else(|| Fault::mismatch("text in quotes", value))
}

/// The parts of a scene, whichever of the three forms it has.
pub(super) struct Outline<'a> {
    text: &'a str,
    root: Value<'a>,
    version: Value<'a>,
    versions: Value<'a>,
    pub(super) resources: Value<'a>,
    entities: Value<'a>,
    pub(super) dead: Value<'a>,
    pub(super) prefabs: Value<'a>,
    pub(super) types: Value<'a>,
    /// The first key that is none of these.
    other: Option<Value<'a>>,
    is_lone_entity: bool,
}

impl<'a> Outline<'a> {
    /// Refuses a document that has none of the forms.
    pub(super) fn checked(document: &'a Document<'_>, source: &'a Source<'_>) -> Result<Self, PersistError> {
        let outline = Self::of(document, source);
        if let Ok(found) = read::<u64>(outline.version)
            && found > VERSION.into()
        {
            return Err(PersistError::newer("scene", found, VERSION).after(outline.before(outline.version.address())));
        }
        document.refuse_repeats().and_then(|()| outline.check()).map_err(|fault| outline.explain(fault))?;
        Ok(outline)
    }

    pub(super) fn before(&self, address: Option<Address>) -> &'a [u8] {
        &self.text.as_bytes()[..address.or(self.root.address()).map_or(0, Address::byte)]
    }

    pub(super) fn len(&self) -> u64 {
        self.text.len() as u64
    }

    /// The text of one of its values.
    pub(super) fn text_of(&self, value: Value<'_>) -> &'a str {
        if let Value::At(source, start) = value { &self.text[start..source.end_of(start)] } else { "" }
    }

    /// Names the line, the entity and the field.
    #[cold]
    pub(super) fn explain(&self, fault: Fault) -> PersistError {
        let address = fault.address();
        let holds_fault = |(entity, _): &(Value<'_>, usize)| address.is_some_and(|at| entity.holds(at));
        let (owner, within) = match self.entities().zip(1..).find(holds_fault) {
            Some((entity, nth)) => match get(entity, "name").or(get(entity, "id")).and_then(Value::text) {
                Some(name) => (format!("entity {nth} ({})", quoted(name)), entity),
                None => (format!("entity {nth}"), entity),
            },
            None => (String::new(), self.root),
        };
        fault.within(PersistErrorKind::Invalid, &owner, within).after(self.before(address))
    }

    /// Here `{}` is an entity without components, and no empty scene.
    pub(super) fn of_prefab(document: &'a Document<'_>, source: &'a Source<'_>) -> Self {
        let outline = Self::of(document, source);
        let is_bare = outline.root.container() == Some(Container::Map) && outline.root.is_empty();
        Self { is_lone_entity: outline.is_lone_entity || is_bare, ..outline }
    }

    fn of(document: &'a Document<'_>, source: &'a Source<'_>) -> Self {
        let root = document.root(source);
        let (mut parts, mut other, mut has_entity_key) = ([Value::Absent; SCENE_KEYS.len()], None, false);
        for Keyed { name, key, value } in entries(root, "").into_iter().flatten() {
            match SCENE_KEYS.iter().position(|known| *known == name) {
                Some(position) => parts[position] = value,
                None => other = other.or(Some(key)),
            }
            has_entity_key |= ENTITY_KEYS.contains(&name);
        }
        let [version, versions, resources, entities, dead, prefabs, types] = parts;
        let is_lone_entity = has_entity_key && entities.address().is_none();
        let entities = if root.container() == Some(Container::List) { root } else { entities };
        Self {
            text: document.text(),
            root,
            version,
            versions,
            resources,
            entities,
            dead,
            prefabs,
            types,
            other,
            is_lone_entity,
        }
    }

    /// The types that it declares.
    pub(super) fn declared(&self, registry: &Registry) -> Result<Vec<ComponentType>, PersistError> {
        read_types(self.types, &|name| registry.check_declared_name(name)).map_err(|fault| self.explain(fault))
    }

    /// The versions of its types, unless one is newer than the registry's.
    pub(super) fn versions(&self, registry: &Registry) -> Result<Versions, PersistError> {
        let listed = entries(self.versions, "an object of versions by name")
            .and_then(|all| all.map(|Keyed { name, value, .. }| Ok((name.to_owned(), read(value)?))).collect());
        let versions = Versions(listed.map_err(|fault| self.explain(fault))?);
        registry.check_versions(&versions).map_err(|error| error.after(self.before(self.versions.address())))?;
        Ok(versions)
    }

    /// The text of a prefab that it defines. A world keeps that beyond this scene, so it gets this scene's versions,
    /// unless it has its own. It gains no line.
    pub(super) fn text_of_prefab(&self, prefab: Value<'_>, versions: &Versions) -> String {
        let text = self.text_of(prefab).replace("\r\n", "\n");
        if versions.0.is_empty()
            || prefab.container().is_none()
            || prefab.is_empty()
            || get(prefab, "versions").is_some()
        {
            return text;
        }
        let mut printer =
            Printer { json: String::from("{\"versions\": {"), labels: &Map::default(), limit: usize::MAX };
        for (nth, (name, version)) in versions.0.iter().enumerate() {
            printer.put(if nth == 0 { "" } else { ", " });
            printer.text(name);
            printer.put(&format!(": {version}"));
        }
        let start = printer.json;
        match prefab.container() {
            Some(Container::List) => format!("{start}}}, \"entities\": {text}}}"),
            _ if get(prefab, "entities").is_some() => format!("{start}}}, {}", &text[1..]),
            _ => format!("{start}}}, \"entities\": [{text}]}}"),
        }
    }

    pub(super) fn entities(&self) -> Members<'a> {
        if self.is_lone_entity { self.root.alone() } else { list(self.entities, "").unwrap_or(Members::NONE) }
    }

    fn check(&self) -> Result<(), Fault> {
        if self.is_lone_entity && is_given(self.versions) {
            let message = "\"versions\" is a key of a scene; beside it, put the entity in a list under \"entities\"";
            return Err(Fault::new(message).at(self.versions));
        }
        if self.is_lone_entity {
            return fields(self.root, "an entity", ENTITY_KEYS).map(drop);
        }
        if self.root.container().is_none() {
            return Err(Fault::mismatch("a scene, a list of entities or an entity", self.root));
        }
        if let Some(key) = self.other {
            // A misspelt key may have been meant for either form.
            let known = [&SCENE_KEYS[..], &ENTITY_KEYS].concat();
            let known = if self.entities.address().is_some() { &SCENE_KEYS } else { &known[..] };
            return Err(Fault::new(unknown("key", text(key)?, known)).at(key));
        }
        if is_given(self.version) && read::<u64>(self.version).ok() != Some(VERSION.into()) {
            return Err(Fault::mismatch(&VERSION.to_string(), self.version));
        }
        list(self.entities, "a list of entities")?;
        list(self.dead, "a list of ids").map(drop)
    }
}
