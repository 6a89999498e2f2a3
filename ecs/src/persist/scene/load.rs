//! From a scene to a world. All of it is read and checked before the world is touched.

use super::VERSION;
use super::labels::{self, Labels, Scope};
use super::parse::Document;
use crate::persist::error::{PersistError, PersistErrorKind, quoted, unknown};
use crate::persist::registry::{NAME_COMPONENT, Registry, StagedPayloads, StagedResource, Table};
use crate::persist::value::fault::Fault;
use crate::persist::value::read::read;
use crate::persist::value::{Address, Group, Members, Token, Value};
use crate::storage::Map;
use crate::storage::entity::Entity;
use crate::world::World;
use crate::world::loading::{CheckedPairs, PairEnds};

const SCENE_KEYS: [&str; 4] = ["version", "resources", "entities", "dead"];
const ENTITY_KEYS: [&str; 4] = ["name", "id", "components", "pairs"];
const PAIR_KEYS: [&str; 3] = ["target", "value", "order"];

pub(super) fn load(registry: &Registry, world: &mut World, text: &str) -> Result<Vec<Entity>, PersistError> {
    let document = Document::parse(text)?;
    let source = document.source();
    let root = document.root(&source);
    let before = |address: Option<Address>| &text.as_bytes()[..address.or(root.address()).map_or(0, Address::byte)];
    let outline = Outline::of(root);
    if let Ok(found) = read::<u64>(outline.version)
        && found > VERSION.into()
    {
        return Err(PersistError::newer("scene", found, VERSION).after(before(outline.version.address())));
    }
    match document.refuse_repeats().and_then(|()| outline.check()).and_then(|()| stage(registry, world, &outline)) {
        Ok(staged) => Ok(staged.add_to(world)),
        Err(fault) => Err(explain(&outline, fault, before)),
    }
}

/// Names the line, the entity and the field.
#[cold]
fn explain<'a>(outline: &Outline<'_>, fault: Fault, before: impl Fn(Option<Address>) -> &'a [u8]) -> PersistError {
    let address = fault.address();
    let holds_fault = |(entity, _): &(Value<'_>, usize)| address.is_some_and(|at| entity.holds(at));
    let (owner, within) = match outline.entities().zip(1..).find(holds_fault) {
        Some((entity, nth)) => match get(entity, "name").or(get(entity, "id")).and_then(Value::text) {
            Some(name) => (format!("entity {nth} ({})", quoted(name)), entity),
            None => (format!("entity {nth}"), entity),
        },
        None => (String::new(), outline.root),
    };
    fault.within(PersistErrorKind::Invalid, &owner, within).after(before(address))
}

fn get<'a>(object: Value<'a>, key: &str) -> Option<Value<'a>> {
    let mut entries = object.entries().filter(|_| object.group() == Some(Group::Map));
    entries.find(|(name, _)| name.text() == Some(key)).map(|(_, value)| value)
}

/// The entries of an object, with each key's text.
fn entries<'a>(object: Value<'a>, what: &str) -> Result<impl Iterator<Item = Keyed<'a>> + use<'a>, Fault> {
    match object.head() {
        Token::Group(Group::Map) | Token::Null => {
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
    let mut values = [Value::Absent; N];
    for Keyed { name, key, value } in entries(object, what)? {
        let position = keys.iter().position(|known| *known == name);
        values[position.ok_or_else(|| Fault::new(unknown("key", name, &keys)).at(key))?] = value;
    }
    Ok(values)
}

fn list<'a>(value: Value<'a>, what: &str) -> Result<Members<'a>, Fault> {
    match value.head() {
        Token::Group(Group::List) | Token::Null => Ok(value.members()),
        _ => Err(Fault::mismatch(what, value)),
    }
}

fn is_given(value: Value<'_>) -> bool {
    value.head() != Token::Null
}

fn text(value: Value<'_>) -> Result<&str, Fault> {
    value.text().ok_or_else(|| Fault::mismatch("text in quotes", value))
}

/// The parts of a scene, whichever of the three forms it has.
struct Outline<'a> {
    root: Value<'a>,
    version: Value<'a>,
    resources: Value<'a>,
    entities: Value<'a>,
    dead: Value<'a>,
    /// The first key that is none of these.
    other: Option<Value<'a>>,
    is_lone_entity: bool,
}

impl<'a> Outline<'a> {
    fn of(root: Value<'a>) -> Self {
        let (mut parts, mut other, mut has_entity_key) = ([Value::Absent; 4], None, false);
        for Keyed { name, key, value } in entries(root, "").into_iter().flatten() {
            match SCENE_KEYS.iter().position(|known| *known == name) {
                Some(position) => parts[position] = value,
                None => other = other.or(Some(key)),
            }
            has_entity_key |= ENTITY_KEYS.contains(&name);
        }
        let [version, resources, entities, dead] = parts;
        let is_lone_entity = has_entity_key && entities.address().is_none();
        let entities = if root.group() == Some(Group::List) { root } else { entities };
        Self { root, version, resources, entities, dead, other, is_lone_entity }
    }

    fn entities(&self) -> Members<'a> {
        if self.is_lone_entity { self.root.alone() } else { list(self.entities, "").unwrap_or(Members::NONE) }
    }

    fn check(&self) -> Result<(), Fault> {
        if self.is_lone_entity {
            return fields(self.root, "an entity", ENTITY_KEYS).map(drop);
        }
        if self.root.group().is_none() {
            return Err(Fault::mismatch("a scene, a list of entities or an entity", self.root));
        }
        if let Some(key) = self.other {
            // A misspelt key may have been meant for either form.
            let known = [SCENE_KEYS, ENTITY_KEYS];
            let known = if self.entities.address().is_some() { &SCENE_KEYS } else { known.as_flattened() };
            return Err(Fault::new(unknown("key", text(key)?, known)).at(key));
        }
        if is_given(self.version) && read::<u64>(self.version).ok() != Some(VERSION.into()) {
            return Err(Fault::mismatch(&VERSION.to_string(), self.version));
        }
        list(self.entities, "a list of entities")?;
        list(self.dead, "a list of ids").map(drop)
    }

    /// Takes an id for each entity, and then one for each of the dead. Also gives the number of the former.
    fn labels(&self, mut ids: impl Iterator<Item = Entity>) -> Result<(Labels, usize), Fault> {
        let (mut labels, mut alive) = (Labels::default(), 0);
        let mut next_id = || ids.next().ok_or_else(|| Fault::new("the world has too few entity ids left"));
        for object in self.entities() {
            let ([name, id, ..], entity) = (fields(object, "an entity, which is an object", ENTITY_KEYS)?, next_id()?);
            for (label, is_id) in [(name, false), (id, true)].into_iter().filter(|(label, _)| is_given(*label)) {
                labels.add(text(label)?, is_id, entity);
            }
            alive += 1;
        }
        for id in self.dead.members() {
            labels.add(text(id)?, true, next_id()?);
        }
        let labels = labels.sorted();
        let ids = self.entities().filter_map(|object| get(object, "id").filter(|&id| is_given(id)));
        match labels.repeated_id().and_then(|nth| ids.chain(self.dead.members()).nth(nth)) {
            Some(id) => Err(Fault::new(format!("another entity has the id {}", quoted(text(id)?))).at(id)),
            None => Ok((labels, alive)),
        }
    }
}

/// A scene that is ready to be added, which cannot fail.
struct Staged {
    alive: usize,
    dead: usize,
    tables: Vec<Table>,
    pairs: Vec<(CheckedPairs, Box<dyn StagedPayloads>)>,
    resources: Vec<Box<dyn StagedResource>>,
}

/// The pairs of one relation, with the place of each in the scene.
struct Unchecked {
    ends: Vec<PairEnds>,
    places: Vec<Option<Address>>,
    payloads: Box<dyn StagedPayloads>,
}

fn stage(registry: &Registry, world: &World, outline: &Outline<'_>) -> Result<Staged, Fault> {
    let (labels, alive) = outline.labels(world.upcoming_entities())?;
    let _scope = Scope::enter(labels);
    let dead = world.upcoming_entities().skip(alive).take(outline.dead.members().count());
    let dead: Map<Entity, ()> = dead.map(|entity| (entity, ())).collect();
    let mut staged = Staged { alive, dead: dead.len(), tables: Vec::new(), pairs: Vec::new(), resources: Vec::new() };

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
    for (object, entity) in outline.entities().zip(world.upcoming_entities()) {
        let [name, _, components, pairs] = fields(object, "an entity", ENTITY_KEYS)?;
        tables.add(entity, name, components)?;
        for Keyed { name, key, value } in entries(pairs, "an object of targets by relation")? {
            let relation = &mut unchecked[registry.relations.position(name).map_err(|fault| fault.at(key))?];
            list(value, "").unwrap_or(value.alone()).try_for_each(|pair| relation.add(entity, pair))?;
        }
    }
    staged.tables = tables.tables;

    for (Unchecked { ends, places, payloads }, codec) in unchecked.into_iter().zip(relations) {
        if !ends.is_empty() {
            let checked = codec.rules.check(ends, &|entity| dead.contains_key(&entity));
            staged
                .pairs
                .push((checked.map_err(|broken| Fault::new(broken.rule).at_address(places[broken.nth]))?, payloads));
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

impl Unchecked {
    fn add(&mut self, source: Entity, pair: Value<'_>) -> Result<(), Fault> {
        let [target, payload, order] = match pair.text() {
            Some(_) => [pair, Value::Absent, Value::Absent],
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
        self.ends.push(PairEnds { source, target, rank: if is_given(order) { read(order)? } else { 0 } });
        self.places.push(pair.address());
        Ok(())
    }
}

impl Staged {
    fn add_to(self, world: &mut World) -> Vec<Entity> {
        let mut entities =
            world.spawn_upcoming(self.alive + self.dead, self.tables.into_iter().map(Table::into_rows).collect());
        for (pairs, payloads) in self.pairs {
            payloads.add_to(world, &pairs);
        }
        self.resources.into_iter().for_each(|resource| resource.insert(world));
        entities.truncate(self.alive);
        entities
    }
}
