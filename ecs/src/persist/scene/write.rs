//! From a world to a scene, with the entities in the order of their slots.
//!
//! It takes two passes. The first finds the entities that something refers to, which need a label.

use super::VERSION;
use super::parse::Document;
use super::print::{Layout, Printer};
use crate::persist::declared::TYPES_RESOURCE;
use crate::persist::entry::{ComponentCodec, Named, RelationCodec};
use crate::persist::error::{PersistError, PersistErrorKind};
use crate::persist::labels::{Ids, Labels, Scope};
use crate::persist::registry::{NAME_COMPONENT, Registry};
use crate::persist::value::cbor::Encoder;
use crate::persist::value::record::Checkpoint;
use crate::persist::value::{Purpose, Source, Value};
use crate::persist::verify::WOULD_NOT_LOAD;
use crate::persist::walk::{Item, Walk, describe};
use crate::storage::Map;
use crate::storage::entity::Entity;
use crate::types::component_type::ComponentType;
use crate::world::World;
use crate::world::loading::PairEnds;
use crate::world::name::Name;

type Result<T = ()> = std::result::Result<T, PersistError>;

pub(super) fn write(registry: &Registry, world: &World) -> Result<String> {
    let (contents, mut walk) = (Contents::new(registry, world), Walk::new(&registry.verdicts, world, Purpose::Scene));
    let referenced = contents.referenced(&mut walk)?;
    let labels = labels(world, &referenced);
    let mut to_load = Labels::default();
    let mut ids = Vec::new();
    for (&entity, label) in labels.iter() {
        to_load.add(label, true, ids.len());
        ids.push(entity);
    }
    let _scope = (Ids::enter(&ids.into()), Scope::enter(&to_load.sorted().into(), 0));
    let printer = Printer { json: String::new(), labels: &labels, limit: registry.max_scene_bytes as usize };
    let mut writer = Writer { contents: &contents, walk, printer, is_empty: true };

    writer.open("{");
    writer.key("version", 1);
    writer.printer.put(&VERSION.to_string());
    writer.section("versions", 1, registry.versions(), |writer, name, version| {
        writer.key(name, 2);
        writer.printer.put(&version.to_string());
        Ok(())
    })?;
    if let Some((_, types)) = contents.resources().find(|&(name, _)| name == TYPES_RESOURCE) {
        writer.entry("types", types, 1)?;
    }
    let resources = contents.resources().filter(|&(name, _)| name != TYPES_RESOURCE);
    writer.section("resources", 1, resources, |writer, name, item| writer.entry(name, item, 2))?;
    writer.key("entities", 1);
    writer.open("[");
    for (entity, archetype) in world.live_entities() {
        writer.entity(entity, archetype)?;
        writer.check_size()?;
    }
    writer.close("]", 1);

    let dead: Vec<_> = referenced.into_iter().filter(|&entity| !world.contains(entity)).collect();
    if !dead.is_empty() {
        let mut list = Encoder::default();
        list.array(dead.len());
        dead.into_iter().for_each(|entity| list.entity(entity));
        writer.key("dead", 1);
        writer.printer.value(Source::cbor(&list.bytes, &[]).at(0), 1, Layout::Broken).expect("the dead have labels");
    }
    writer.printer.put("\n}\n");
    writer.check_size()?;
    Ok(writer.printer.json)
}

/// An entity's label is its name if no other has that. If not, it is an id such as `Enemy#2`, which
/// counts the entities of that name, so that other entities can come and go without changing it.
fn labels(world: &World, referenced: &[Entity]) -> Map<Entity, String> {
    let (mut labels, mut uses) = (Map::default(), Map::<&str, usize>::default());
    if referenced.is_empty() {
        return labels;
    }
    for name in world.live_entities().filter_map(|(entity, _)| world.get::<Name>(entity)) {
        *uses.entry(name).or_default() += 1;
    }
    let mut counts = Map::<&str, usize>::default();
    let live = world.live_entities().map(|(entity, _)| entity);
    for entity in live.chain(referenced.iter().copied().filter(|&entity| !world.contains(entity))) {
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

/// What there is to write.
struct Contents<'a> {
    registry: &'a Registry,
    world: &'a World,
    /// By archetype, the components that its entities may have, by name and without their `Name`.
    candidates: Vec<Vec<&'a Named<ComponentCodec>>>,
    relations: Vec<ListedPairs<'a>>,
}

struct ListedPairs<'a> {
    entry: &'a Named<RelationCodec>,
    /// By source.
    pairs: Vec<PairEnds>,
    /// For each target, the number of its sources, and whether they are in the order of the scene.
    targets: Map<Entity, (u32, bool)>,
}

impl<'a> Contents<'a> {
    fn new(registry: &'a Registry, world: &'a World) -> Self {
        let sets = registry.sets_of(world);
        let candidates = |archetype| {
            let all = registry.columns_of(archetype).into_iter().chain(sets.iter().copied()).map(|(entry, _)| entry);
            let mut all: Vec<_> = all.filter(|entry| &*entry.name != NAME_COMPONENT).collect();
            all.sort_by_key(|entry| &entry.name);
            all
        };
        let list = |entry: &'a Named<RelationCodec>| {
            let (pairs, mut targets) = ((entry.codec.list)(world), Map::default());
            for pair in &pairs {
                let (count, in_order) = targets.entry(pair.target).or_insert((0, true));
                *in_order &= pair.rank == *count;
                *count += 1;
            }
            ListedPairs { entry, pairs, targets }
        };
        Self {
            registry,
            world,
            candidates: world.archetypes().map(candidates).collect(),
            relations: registry.relations.sorted.iter().map(list).collect(),
        }
    }

    fn resources(&self) -> impl Iterator<Item = (&'a str, Item<'a>)> + use<'a> {
        self.registry.resources_of(self.world).map(|entry| (&*entry.name, Item::Resource(entry)))
    }

    fn components(&self, entity: Entity, archetype: usize) -> impl Iterator<Item = (&'a str, Item<'a>)> {
        self.candidates[archetype].iter().filter_map(move |&entry| {
            let (column, row) = self.world.value_of(entity, ComponentType::new(entry.ty))?;
            Some((&*entry.name, Item::Component(entry, column, row)))
        })
    }

    /// The entities that something refers to, dead ones too, sorted.
    fn referenced(&self, walk: &mut Walk<'_>) -> Result<Vec<Entity>> {
        let pairs = self.relations.iter().flat_map(|listed| listed.pairs.iter().map(|&pair| (listed.entry, pair)));
        let mut referenced: Vec<_> = pairs.clone().map(|(_, pair)| pair.target).collect();
        let named = self
            .world
            .live_entities()
            .flat_map(|(entity, archetype)| self.components(entity, archetype))
            .chain(self.resources());
        for item in named.map(|(_, item)| item).chain(pairs.map(|(entry, pair)| Item::Payload(entry, pair))) {
            let checkpoint = walk.record(item)?;
            walk.recorder.rewind(checkpoint);
            referenced.extend(walk.recorder.traces.entities.iter().filter(|&&entity| entity != Entity::PLACEHOLDER));
        }
        referenced.sort_unstable();
        referenced.dedup();
        Ok(referenced)
    }
}

impl ListedPairs<'_> {
    fn from(&self, source: Entity) -> &[PairEnds] {
        let rest = &self.pairs[self.pairs.partition_point(|pair| pair.source.index() < source.index())..];
        &rest[..rest.iter().take_while(|pair| pair.source == source).count()]
    }
}

/// Each `depth` counts the enclosing brackets.
struct Writer<'a> {
    contents: &'a Contents<'a>,
    walk: Walk<'a>,
    printer: Printer<'a>,
    /// Whether the innermost container has no member yet.
    is_empty: bool,
}

impl Writer<'_> {
    fn check_size(&self) -> Result {
        self.contents.registry.check_size(self.printer.json.len() as u64, PersistErrorKind::Unwritable)
    }

    fn open(&mut self, bracket: &str) {
        self.printer.put(bracket);
        self.is_empty = true;
    }

    fn member(&mut self, depth: usize) {
        self.printer.put(if std::mem::take(&mut self.is_empty) { "" } else { "," });
        self.printer.new_line(depth);
    }

    fn key(&mut self, key: &str, depth: usize) {
        self.member(depth);
        self.printer.text(key);
        self.printer.put(": ");
    }

    fn close(&mut self, bracket: &str, depth: usize) {
        if !std::mem::take(&mut self.is_empty) {
            self.printer.new_line(depth);
        }
        self.printer.put(bracket);
    }

    /// An empty section is left out, with its key.
    fn section<'n, T>(
        &mut self,
        key: &str,
        depth: usize,
        members: impl Iterator<Item = (&'n str, T)>,
        write: impl Fn(&mut Self, &str, T) -> Result,
    ) -> Result {
        let mut members = members.peekable();
        if members.peek().is_some() {
            self.key(key, depth);
            self.open("{");
            members.try_for_each(|(name, member)| write(self, name, member))?;
            self.close("}", depth);
        }
        Ok(())
    }

    fn entity(&mut self, entity: Entity, archetype: usize) -> Result {
        let (contents, labels) = (self.contents, self.printer.labels);
        let name = contents.world.get::<Name>(entity).map(Name::as_str);
        let id = labels.get(&entity).map(String::as_str).filter(|&label| name != Some(label));
        self.member(2);
        self.open("{");
        for (key, text) in [("name", name), ("id", id)] {
            if let Some(text) = text {
                self.key(key, 3);
                self.printer.text(text);
            }
        }
        self.section("components", 3, contents.components(entity, archetype), |writer, name, item| {
            writer.entry(name, item, 4)
        })?;
        let pairs = contents.relations.iter().map(|listed| (&*listed.entry.name, (listed, listed.from(entity))));
        let pairs = pairs.filter(|(_, (_, pairs))| !pairs.is_empty());
        self.section("pairs", 3, pairs, |writer, name, (listed, pairs)| writer.pairs(name, listed, pairs))?;
        self.close("}", 2);
        Ok(())
    }

    fn entry(&mut self, name: &str, item: Item<'_>, depth: usize) -> Result {
        self.key(name, depth);
        self.value(item, depth).map(|checkpoint| self.walk.recorder.rewind(checkpoint))
    }

    /// Records and prints a value in a spelling that loads again. Inside an untagged enum a unit struct needs `null`.
    fn value(&mut self, item: Item<'_>, depth: usize) -> Result<Checkpoint> {
        let (checkpoint, start) = (self.walk.recorder.checkpoint(), self.printer.json.len());
        let result = self.try_value(item, depth).or_else(|_| {
            self.check_size()?;
            self.walk.recorder.rewind(checkpoint);
            self.printer.json.truncate(start);
            self.walk.recorder.braces_markers = false;
            self.try_value(item, depth)
        });
        self.walk.recorder.braces_markers = true;
        result
    }

    fn try_value(&mut self, item: Item<'_>, depth: usize) -> Result<Checkpoint> {
        let (world, checkpoint, start) = (self.contents.world, self.walk.record(item)?, self.printer.json.len());
        let recorded = self.walk.recorder.source();
        let printed = self.printer.value(recorded.at(checkpoint.start), depth, Layout::Broken);
        printed.map_err(|fault| item.unwritable(Some(world), fault, recorded.at(checkpoint.start)))?;
        self.check_size()?;

        let document = Document::parse(&self.printer.json[start..])?;
        let source = document.source();
        document
            .refuse_repeats()
            .map_err(|fault| item.unwritable(Some(world), fault.after(WOULD_NOT_LOAD), source.at(0)))?;
        self.walk.verify(item, checkpoint, Some(source.at(0))).map(|()| checkpoint)
    }

    fn pairs(&mut self, name: &str, listed: &ListedPairs<'_>, pairs: &[PairEnds]) -> Result {
        let mut out = Encoder::default();
        if pairs.len() > 1 {
            out.array(pairs.len());
        }
        for &pair in pairs {
            let (item, end) = (Item::Payload(listed.entry, pair), self.printer.json.len());
            // It is printed again as a part of the pair.
            self.printer.new_line(0);
            let checkpoint = self.value(item, 0)?;
            self.printer.json.truncate(end);
            let is_empty = self.walk.recorder.source().at(checkpoint.start).is_empty();
            let has_value = !is_empty || self.walk.verify(item, checkpoint, Some(Value::Absent)).is_err();
            let has_order = !listed.targets[&pair.target].1;
            if has_value || has_order {
                out.map(1 + usize::from(has_value) + usize::from(has_order));
                out.text("target");
            }
            out.entity(pair.target);
            if has_value {
                out.text("value");
                out.bytes.extend_from_slice(&self.walk.recorder.out.bytes[checkpoint.start..]);
            }
            if has_order {
                out.text("order");
                out.unsigned(pair.rank.into());
            }
            self.walk.recorder.rewind(checkpoint);
        }
        self.key(name, 4);
        let source = Source::cbor(&out.bytes, &[]);
        self.printer.value(source.at(0), 4, Layout::Broken).map_err(|fault| {
            let place = format!("{}, pairs.{name}", describe(self.contents.world, pairs[0].source));
            fault.under(PersistErrorKind::Unwritable, &place, source.at(0))
        })
    }
}
