//! From a world to a scene, with the entities in the order of their slots.
//!
//! It takes two passes. The first finds the entities that something refers to, which need a label.

use super::print::{Layout, Printer};
use super::{VERSION, check_size};
use crate::persist::error::{PersistError, PersistErrorKind};
use crate::persist::registry::{ComponentCodec, Entry, NAME_COMPONENT, Registry, RelationCodec, describe};
use crate::persist::value::fault::Fault;
use crate::persist::value::record::{Purpose, Recorder};
use crate::persist::value::{Group, Token, Value, close, open};
use crate::storage::Map;
use crate::storage::entity::Entity;
use crate::world::World;
use crate::world::name::Name;
use crate::world::restore::PairEnds;

pub(super) fn write(registry: &Registry, world: &World) -> Result<String, PersistError> {
    let writer = Writer::new(registry, world);
    let referenced = writer.referenced()?;
    let labels = labels(world, &referenced);
    let mut printer = Printer { json: String::new(), labels: &labels };
    let mut recorder = Recorder::new(Purpose::Scene);

    printer.put(&format!("{{\n  \"version\": {VERSION},\n"));
    writer.record_resources(&mut recorder)?;
    if recorder.tokens.len() > 1 {
        printer.put("  \"resources\": ");
        let printed = printer.value(recorder.value(), 1, Layout::Broken(1));
        printed.map_err(|fault| fault.under(PersistErrorKind::Unwritable, "resources", recorder.value()))?;
        printer.put(",\n");
    }

    printer.put("  \"entities\": [");
    for (nth, entity) in live_entities(world).enumerate() {
        let name = world.get::<Name>(entity).map(Name::as_str);
        let id = labels.get(&entity).map(String::as_str).filter(|&label| name != Some(label));
        writer.record_entity(entity, id, &mut recorder)?;
        printer.put(if nth == 0 { "" } else { "," });
        printer.new_line(2);
        let printed = printer.value(recorder.value(), 2, Layout::Broken(2));
        printed.map_err(|fault| unwritable(fault, &describe(world, entity), recorder.value()))?;
        check_size(printer.json.len() as u64, PersistErrorKind::Unwritable)?;
    }
    printer.put(if world.is_empty() { "]" } else { "\n  ]" });

    let mut dead = vec![Token::Group(Group::List, 0)];
    dead.extend(referenced.into_iter().filter(|&entity| !world.contains(entity)).map(Token::Entity));
    if dead.len() > 1 {
        close(&mut dead, 0);
        printer.put(",\n  \"dead\": ");
        printer.value(Value(&dead), 1, Layout::Broken(0)).expect("the dead have labels");
    }
    printer.put("\n}\n");
    check_size(printer.json.len() as u64, PersistErrorKind::Unwritable)?;
    Ok(printer.json)
}

fn unwritable(fault: Fault, owner: &str, root: Value<'_>) -> PersistError {
    fault.within(PersistErrorKind::Unwritable, owner, root)
}

fn live_entities(world: &World) -> impl Iterator<Item = Entity> {
    let entities = world.entities.slots.iter().zip(0..).map(|(slot, index)| slot.entity(index));
    entities.filter(|&entity| world.contains(entity))
}

/// An entity's label is its name if no other has that. If not, it is an id such as `Enemy#2`, which
/// counts the entities of that name, so that other entities can come and go without changing it.
fn labels(world: &World, referenced: &[Entity]) -> Map<Entity, String> {
    let (mut labels, mut uses) = (Map::default(), Map::<&str, usize>::default());
    if referenced.is_empty() {
        return labels;
    }
    for name in live_entities(world).filter_map(|entity| world.get::<Name>(entity)) {
        *uses.entry(name).or_default() += 1;
    }
    let mut counts = Map::<&str, usize>::default();
    for entity in live_entities(world).chain(referenced.iter().copied().filter(|&entity| !world.contains(entity))) {
        let name = world.get::<Name>(entity).map(Name::as_str);
        let stem = name.unwrap_or(if world.contains(entity) { "" } else { "dead" });
        let count = counts.entry(stem).or_default();
        *count += 1;
        if referenced.binary_search(&entity).is_err() {
            continue;
        }
        let mut label = if name.is_some() && uses[stem] == 1 { stem.to_owned() } else { format!("{stem}#{count}") };
        while label != stem && uses.contains_key(&*label) {
            *count += 1;
            label = format!("{stem}#{count}");
        }
        labels.insert(entity, label);
    }
    labels
}

struct Writer<'a> {
    registry: &'a Registry,
    world: &'a World,
    /// By archetype, without the name.
    columns: Vec<Vec<&'a Entry<ComponentCodec>>>,
    relations: Vec<ListedPairs<'a>>,
}

struct ListedPairs<'a> {
    entry: &'a Entry<RelationCodec>,
    /// By source.
    pairs: Vec<PairEnds>,
    /// For each target, the number of its sources, and whether they are in the order of the scene.
    targets: Map<Entity, (u32, bool)>,
}

impl<'a> Writer<'a> {
    fn new(registry: &'a Registry, world: &'a World) -> Self {
        let mut columns: Vec<_> = world.archetypes.iter().map(|table| registry.columns_of(world, table)).collect();
        columns.iter_mut().for_each(|columns| columns.retain(|entry| entry.name != NAME_COMPONENT));
        let list = |entry: &'a Entry<RelationCodec>| {
            let (pairs, mut targets) = ((entry.codec.list)(world), Map::default());
            for pair in &pairs {
                let (count, in_order) = targets.entry(pair.target).or_insert((0, true));
                *in_order &= pair.rank == *count;
                *count += 1;
            }
            ListedPairs { entry, pairs, targets }
        };
        Self { registry, world, columns, relations: registry.relations.sorted.iter().map(list).collect() }
    }

    /// The entities that something refers to, dead ones too, sorted.
    fn referenced(&self) -> Result<Vec<Entity>, PersistError> {
        let (mut referenced, mut recorder) = (Vec::new(), Recorder::new(Purpose::Scene));
        for entity in live_entities(self.world).map(Some).chain([None]) {
            match entity {
                Some(entity) => self.record_entity(entity, None, &mut recorder)?,
                None => self.record_resources(&mut recorder)?,
            }
            referenced.extend(recorder.tokens.iter().filter_map(|token| match *token {
                Token::Entity(entity) if entity != Entity::PLACEHOLDER => Some(entity),
                _ => None,
            }));
        }
        referenced.sort_unstable();
        referenced.dedup();
        Ok(referenced)
    }

    fn record_resources(&self, recorder: &mut Recorder<'a>) -> Result<(), PersistError> {
        recorder.tokens.clear();
        let start = open(&mut recorder.tokens, Group::Struct);
        for entry in self.registry.resources_of(self.world) {
            recorder.word(&entry.name);
            (entry.codec.record)(self.world, recorder)
                .map_err(|fault| unwritable(fault, &format!("resources.{}", entry.name), Value::absent()))?;
        }
        close(&mut recorder.tokens, start);
        Ok(())
    }

    fn record_entity(&self, entity: Entity, id: Option<&'a str>, out: &mut Recorder<'a>) -> Result<(), PersistError> {
        let failed = |fault, section: &str, name: &str| {
            unwritable(fault, &format!("{}, {section}.{name}", describe(self.world, entity)), Value::absent())
        };
        out.tokens.clear();
        let start = open(&mut out.tokens, Group::Struct);
        for (key, text) in [("name", self.world.get::<Name>(entity).map(Name::as_str)), ("id", id)] {
            if let Some(text) = text {
                out.word(key);
                out.word(text);
            }
        }

        let location = self.world.entities.locate(entity).expect("the entity is alive");
        let components = begin_section(out, "components");
        for entry in &self.columns[location.archetype.index()] {
            out.word(&entry.name);
            (entry.codec.record)(self.world, location, out)
                .map_err(|fault| failed(fault, "components", &entry.name))?;
        }
        end_section(out, components);

        let pairs = begin_section(out, "pairs");
        for relation in &self.relations {
            relation.record(self.world, entity, out).map_err(|fault| failed(fault, "pairs", &relation.entry.name))?;
        }
        end_section(out, pairs);
        close(&mut out.tokens, start);
        Ok(())
    }
}

fn begin_section(out: &mut Recorder<'_>, key: &'static str) -> usize {
    out.word(key);
    open(&mut out.tokens, Group::Struct)
}

/// An empty section is left out, with its key.
fn end_section(out: &mut Recorder<'_>, start: usize) {
    if out.tokens.len() == start + 1 { out.tokens.truncate(start - 1) } else { close(&mut out.tokens, start) }
}

impl<'a> ListedPairs<'a> {
    fn record(&self, world: &World, source: Entity, out: &mut Recorder<'a>) -> Result<(), Fault> {
        let from_source = &self.pairs[self.pairs.partition_point(|pair| pair.source.index() < source.index())..];
        let pairs = &from_source[..from_source.iter().take_while(|pair| pair.source == source).count()];
        if pairs.is_empty() {
            return Ok(());
        }
        out.word(&self.entry.name);
        let list = (pairs.len() > 1).then(|| open(&mut out.tokens, Group::List));
        for &pair in pairs {
            let start = open(&mut out.tokens, Group::Struct);
            out.word("target");
            out.tokens.push(Token::Entity(pair.target));
            let before_value = out.tokens.len();
            out.word("value");
            (self.entry.codec.record)(world, pair, out)?;
            if let [_, Token::Null | Token::Group(Group::Struct, 0)] = out.tokens[before_value..] {
                out.tokens.truncate(before_value);
            }
            if !self.targets[&pair.target].1 {
                out.word("order");
                out.tokens.push(Token::Unsigned(pair.rank.into()));
            }
            if out.tokens.len() == before_value {
                out.tokens.truncate(start);
                out.tokens.push(Token::Entity(pair.target));
            } else {
                close(&mut out.tokens, start);
            }
        }
        if let Some(start) = list {
            close(&mut out.tokens, start);
        }
        Ok(())
    }
}
