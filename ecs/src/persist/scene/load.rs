//! From a scene to a world. All of it is read and checked before the world is touched.

use super::VERSION;
use super::labels::{self, Labels, Scope};
use super::parse::Document;
use crate::persist::error::{PersistError, PersistErrorKind, quoted, unknown};
use crate::persist::registry::{NAME_COMPONENT, Registry, StagedPayloads, StagedResource, Table};
use crate::persist::value::fault::Fault;
use crate::persist::value::replay::{refuse_repeats, replay};
use crate::persist::value::{Group, Members, Token, Value};
use crate::storage::Map;
use crate::storage::entity::Entity;
use crate::world::World;
use crate::world::restore::{CheckedPairs, PairEnds};

const SCENE_KEYS: [&str; 4] = ["version", "resources", "entities", "dead"];
const ENTITY_KEYS: [&str; 4] = ["name", "id", "components", "pairs"];
const PAIR_KEYS: [&str; 3] = ["target", "value", "order"];

pub(super) fn load(registry: &Registry, world: &mut World, text: &str) -> Result<Vec<Entity>, PersistError> {
    let document = Document::parse(text)?;
    let root = document.root();
    if let Some(version) = get(root, "version")
        && let Ok(found) = replay::<u64>(version)
        && found > VERSION.into()
    {
        return Err(PersistError::newer("scene", found, VERSION).after(document.before(Some(version.address()))));
    }
    let staged = Outline::of(root).and_then(|outline| stage(registry, world, &outline));
    Ok(staged.map_err(|fault| explain(&document, fault))?.add_to(world))
}

/// Names the line, the entity and the field.
#[cold]
fn explain(document: &Document<'_>, fault: Fault) -> PersistError {
    let (root, address) = (document.root(), fault.address());
    let holds_fault = |(entity, _): &(Value<'_>, usize)| address.is_some_and(|at| entity.position_of(at).is_some());
    let (owner, within) = match entities_of(root).zip(1..).find(holds_fault) {
        Some((entity, nth)) => match get(entity, "name").or(get(entity, "id")).and_then(Value::text) {
            Some(name) => (format!("entity {nth} ({})", quoted(name)), entity),
            None => (format!("entity {nth}"), entity),
        },
        None => (String::new(), root),
    };
    fault.within(PersistErrorKind::Invalid, &owner, within).after(document.before(address))
}

fn get<'a>(object: Value<'a>, key: &str) -> Option<Value<'a>> {
    let mut entries = object.entries().filter(|_| object.group() == Some(Group::Map));
    entries.find(|(name, _)| name.text() == Some(key)).map(|(_, value)| value)
}

/// The entries of an object, with each key's text.
fn entries<'a>(object: Value<'a>, what: &str) -> Result<impl Iterator<Item = Keyed<'a>> + use<'a>, Fault> {
    match object.head() {
        Token::Group(Group::Map, _) | Token::Null => {
            Ok(object.entries().map(|(key, value)| Keyed { name: key.text().unwrap_or_default(), key, value }))
        }
        _ => Err(Fault::mismatch(what, object)),
    }
}

struct Keyed<'a> {
    name: &'a str,
    key: Value<'a>,
    value: Value<'a>,
}

/// The value of each of the keys, absent if it is left out. Any other key is refused.
fn fields<'a, const N: usize>(object: Value<'a>, what: &str, keys: [&str; N]) -> Result<[Value<'a>; N], Fault> {
    if object.group() != Some(Group::Map) {
        return Err(Fault::mismatch(what, object));
    }
    let mut values = [Value::absent(); N];
    for Keyed { name, key, value } in entries(object, what)? {
        let position = keys.iter().position(|known| *known == name);
        values[position.ok_or_else(|| Fault::new(unknown("key", name, &keys)).at(key))?] = value;
    }
    Ok(values)
}

fn list<'a>(value: Value<'a>, what: &str) -> Result<Members<'a>, Fault> {
    match value.head() {
        Token::Group(Group::List, _) | Token::Null => Ok(value.members()),
        _ => Err(Fault::mismatch(what, value)),
    }
}

fn is_given(value: Value<'_>) -> bool {
    *value.head() != Token::Null
}

fn text(value: Value<'_>) -> Result<&str, Fault> {
    value.text().ok_or_else(|| Fault::mismatch("text in quotes", value))
}

fn is_lone_entity(root: Value<'_>) -> bool {
    get(root, "entities").is_none() && ENTITY_KEYS.iter().any(|key| get(root, key).is_some())
}

fn entities_of(root: Value<'_>) -> Members<'_> {
    let list = get(root, "entities").unwrap_or(root);
    match list.group() {
        Some(Group::List) => list.members(),
        _ if is_lone_entity(root) => Members(root.0),
        _ => Members(&[]),
    }
}

/// The parts of a scene, whichever of the three forms it has.
struct Outline<'a> {
    entities: Members<'a>,
    resources: Value<'a>,
    dead: Members<'a>,
}

impl<'a> Outline<'a> {
    fn of(root: Value<'a>) -> Result<Self, Fault> {
        let mut keys = Vec::new();
        for (position, token) in root.0.iter().enumerate() {
            if let Token::Group(Group::Map, within) = token {
                keys.clear();
                keys.extend(Value(&root.0[position..=position + within]).entries().map(|(key, _)| key.0));
                refuse_repeats(&mut keys)?;
            }
        }
        let mut outline = Self { entities: entities_of(root), resources: Value::absent(), dead: Members(&[]) };
        if root.group() == Some(Group::List) || is_lone_entity(root) {
            return Ok(outline);
        }
        if get(root, "entities").is_none() {
            // A misspelt key may have been meant for either form.
            let ([a, b, c, d], [e, f, g, h]) = (SCENE_KEYS, ENTITY_KEYS);
            fields(root, "a scene, a list of entities or an entity", [a, b, c, d, e, f, g, h])?;
        }
        let [version, resources, entities, dead] = fields(root, "a scene", SCENE_KEYS)?;
        if is_given(version) && replay::<u64>(version).ok() != Some(VERSION.into()) {
            return Err(Fault::mismatch(&VERSION.to_string(), version));
        }
        list(entities, "a list of entities")?;
        (outline.resources, outline.dead) = (resources, list(dead, "a list of ids")?);
        Ok(outline)
    }

    /// `ids` has one for each entity, and then one for each of the dead.
    fn labels(&self, ids: &[Entity]) -> Result<Labels, Fault> {
        let (mut labels, mut names, mut ids) = (Labels::new(), Vec::new(), ids.iter().copied());
        let mut add_id = |id: Value<'_>, entity| match labels.insert(text(id)?.to_owned(), Some(entity)) {
            Some(_) => Err(Fault::new(format!("another entity has the id {}", quoted(text(id)?))).at(id)),
            None => Ok(()),
        };
        for (object, entity) in self.entities.clone().zip(&mut ids) {
            let [name, id, ..] = fields(object, "an entity, which is an object", ENTITY_KEYS)?;
            if is_given(name) {
                names.push((text(name)?, entity));
            }
            if is_given(id) {
                add_id(id, entity)?;
            }
        }
        self.dead.clone().zip(ids).try_for_each(|(id, entity)| add_id(id, entity))?;
        for (name, entity) in names {
            match labels.get_mut(name) {
                Some(holder) => *holder = holder.filter(|&holder| holder == entity),
                None => drop(labels.insert(name.to_owned(), Some(entity))),
            }
        }
        Ok(labels)
    }
}

/// A scene that is ready to be added, which cannot fail.
struct Staged {
    entities: Vec<Entity>,
    dead: usize,
    tables: Vec<Table>,
    pairs: Vec<(CheckedPairs, Box<dyn StagedPayloads>)>,
    resources: Vec<Box<dyn StagedResource>>,
}

/// The pairs of one relation, with the place of each in the scene.
struct Unchecked<'a> {
    ends: Vec<PairEnds>,
    places: Vec<Value<'a>>,
    payloads: Box<dyn StagedPayloads>,
}

fn stage(registry: &Registry, world: &World, outline: &Outline<'_>) -> Result<Staged, Fault> {
    let (alive, dead) = (outline.entities.clone().count(), outline.dead.clone().count());
    let mut entities: Vec<Entity> = world.upcoming_entities().take(alive + dead).collect();
    if entities.len() < alive + dead {
        return Err(Fault::new("the world has too few entity ids left"));
    }
    let _scope = Scope::enter(outline.labels(&entities)?);
    let dead: Map<Entity, ()> = entities.drain(alive..).map(|entity| (entity, ())).collect();
    let mut staged =
        Staged { entities, dead: dead.len(), tables: Vec::new(), pairs: Vec::new(), resources: Vec::new() };

    for Keyed { name, key, value } in entries(outline.resources, "an object of resources by name")? {
        let position = registry.resources.position(name).map_err(|fault| fault.at(key))?;
        staged.resources.push((registry.resources.sorted[position].codec.read)(value)?);
    }

    let relations = registry.relations.sorted.iter().map(|entry| &entry.codec);
    let mut unchecked: Vec<_> = relations
        .clone()
        .map(|codec| Unchecked { ends: Vec::new(), places: Vec::new(), payloads: (codec.stage)() })
        .collect();
    let mut tables = Tables { registry, tables: Vec::new(), by_components: Map::default(), row: Vec::new() };
    for (object, &entity) in outline.entities.clone().zip(&staged.entities) {
        let [name, _, components, pairs] = fields(object, "an entity", ENTITY_KEYS)?;
        tables.add(entity, name, components)?;
        for Keyed { name, key, value } in entries(pairs, "an object of targets by relation")? {
            let relation = &mut unchecked[registry.relations.position(name).map_err(|fault| fault.at(key))?];
            list(value, "").unwrap_or(Members(value.0)).try_for_each(|pair| relation.add(entity, pair))?;
        }
    }
    staged.tables = tables.tables;

    for (Unchecked { ends, places, payloads }, codec) in unchecked.into_iter().zip(relations) {
        if !ends.is_empty() {
            let checked = codec.rules.check(ends, &|entity| dead.contains_key(&entity));
            staged.pairs.push((checked.map_err(|broken| Fault::new(broken.rule).at(places[broken.nth]))?, payloads));
        }
    }
    Ok(staged)
}

struct Tables<'a> {
    registry: &'a Registry,
    tables: Vec<Table>,
    by_components: Map<Vec<usize>, usize>,
    /// Scratch space.
    row: Vec<usize>,
}

impl Tables<'_> {
    fn add<'v>(&mut self, entity: Entity, name: Value<'v>, components: Value<'v>) -> Result<(), Fault> {
        let known = &self.registry.components;
        let mut values = Vec::new();
        self.row.clear();
        let mut add = |component: usize, value| {
            let at = self.row.partition_point(|&other| other < component);
            self.row.insert(at, component);
            values.insert(at, value);
        };
        for Keyed { name, key, value } in entries(components, "an object of components by name")? {
            if name == NAME_COMPONENT {
                return Err(Fault::new("an entity's name goes under its own key, \"name\"").at(key));
            }
            add(known.position(name).map_err(|fault| fault.at(key))?, value);
        }
        if is_given(name) {
            add(known.position(NAME_COMPONENT)?, name);
        }

        let table = self.by_components.get(&self.row).copied().unwrap_or_else(|| {
            let columns = self.row.iter().map(|&component| (known.sorted[component].codec.stage)()).collect();
            self.tables.push(Table { slots: Vec::new(), columns });
            self.by_components.insert(self.row.clone(), self.tables.len() - 1);
            self.tables.len() - 1
        });
        let Table { slots, columns } = &mut self.tables[table];
        slots.push(entity.index());
        columns.iter_mut().zip(values).try_for_each(|(column, value)| column.read(value))
    }
}

impl<'a> Unchecked<'a> {
    fn add(&mut self, source: Entity, pair: Value<'a>) -> Result<(), Fault> {
        let [target, payload, order] = match pair.text() {
            Some(_) => [pair, Value::absent(), Value::absent()],
            None => fields(pair, "the name of the target, or an object with \"target\" and \"value\"", PAIR_KEYS)?,
        };
        let label = target.text().ok_or_else(|| Fault::mismatch("a name as the \"target\"", target).at(pair))?;
        let target = labels::resolve(label).map_err(|message| Fault::new(message).at(target))?;
        self.payloads.read(payload).map_err(|fault| match fault.address() {
            Some(_) => fault,
            None => {
                Fault::new(format!("the pair needs data: {{\"target\": {}, \"value\": …}}", quoted(label))).at(pair)
            }
        })?;
        self.ends.push(PairEnds { source, target, rank: if is_given(order) { replay(order)? } else { 0 } });
        self.places.push(pair);
        Ok(())
    }
}

impl Staged {
    fn add_to(self, world: &mut World) -> Vec<Entity> {
        world.spawn_upcoming(self.entities.len() + self.dead, self.tables.into_iter().map(Table::into_rows).collect());
        for (pairs, payloads) in self.pairs {
            payloads.add_to(world, &pairs);
        }
        self.resources.into_iter().for_each(|resource| resource.insert(world));
        self.entities
    }
}
