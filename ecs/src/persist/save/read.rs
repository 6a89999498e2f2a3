//! From the body of a save to a new world. A right checksum proves nothing about who wrote the file,
//! so all that the storage relies on is checked here.

use crate::persist::declared::read_types;
use crate::persist::entry::{Entries, Named, RelationCodec, StagedPayloads};
use crate::persist::error::{PersistError, PersistErrorKind, corrupted, quoted};
use crate::persist::registry::Registry;
use crate::persist::scene::prefabs::Prefabs;
use crate::persist::upgrade::{Due, Loading, Versions};
use crate::persist::value::Value;
use crate::persist::value::decode::Decoder;
use crate::persist::value::fault::Fault;
use crate::persist::value::read::read as read_value;
use crate::persist::walk::describe;
use crate::storage::entity::MAX_ENTITIES;
use crate::storage::value_list::ValueList;
use crate::types::descriptor::Descriptor;
use crate::world::World;
use crate::world::declared::DeclaredTypes;
use crate::world::loading::{BadSlot, CheckedPairs, NewRows, PairEnds, Unfinished};
use crate::world::saved_systems::{SavedSystems, TypeNames};

type Result<T> = std::result::Result<T, PersistError>;

pub(super) fn read(registry: &Registry, body: &[u8], version: u64) -> Result<World> {
    let mut input = Decoder::new(body)?;
    let generations = input.list(Decoder::generation)?;
    if generations.len() > MAX_ENTITIES {
        return Err(corrupted("it has too many slots"));
    }
    let (free, time) = (input.slots()?, input.time()?);
    let types = if version >= 3 { read_declarations(registry, &mut input)? } else { None };
    let (mut versions, mut names) = (Versions::default(), Names::default());
    for _ in 0..if version >= 3 { input.map()? } else { 0 } {
        versions.0.insert(names.next(&mut input)?.to_owned(), input.unsigned()?);
    }
    registry.check_versions(&versions)?;
    let registry = &*registry.with_declared(types.as_ref()).expect("their names were checked");

    let mut unfinished = Unfinished::new(generations);
    for _ in 0..input.array()? {
        if let Some(table) = read_table(registry, &versions, &unfinished, &mut input)? {
            unfinished = unfinished.add_rows(table).map_err(bad_slot)?;
        }
    }
    let mut names = Names::default();
    for _ in 0..if version >= 2 { input.map()? } else { 0 } {
        let name = names.next(&mut input)?;
        input.array_of(2)?;
        let slots = input.slots()?;
        input.array_of(slots.len())?;
        if let Some(values) = read_column(registry, &versions, &unfinished, name, &slots, &mut input)? {
            unfinished.add_values(&slots, values).map_err(bad_slot)?;
        }
    }
    let mut world = unfinished.finish(free).map_err(bad_slot)?;

    for (pairs, payloads) in read_relations(registry, &versions, &world, &mut input)? {
        payloads.add_to(&mut world, &pairs);
    }
    registry.relations.sorted.iter().for_each(|entry| _ = (entry.codec.log_removals)(&mut world));
    let mut names = Names::default();
    for _ in 0..input.map()? {
        let name = names.next(&mut input)?;
        let source = input.value()?;
        if !registry.ignores(name) {
            let (entry, value) = (find(&registry.resources, name)?, source.at(0));
            let resource = versions.due(entry).apply(value).and_then(entry.codec.read);
            resource.map_err(|fault| misfit(fault, &format!("resources.{name}"), value))?.restore(&mut world);
        }
    }
    if let Some(prefabs) = world.remove_resource::<Prefabs>() {
        world.restore_resource(prefabs.parse(registry, Default::default())?);
    }
    types.into_iter().for_each(|types| world.restore_resource(types));
    if let Some(time) = time {
        world.restore_resource(time);
    }
    let (mut requirements, mut systems) = (None, None);
    if version >= 3 {
        requirements = Some(input.list(|input| input.array_of(2).and_then(|()| Ok((input.text()?, input.text()?))))?);
        let source = input.value()?;
        let mut saved: SavedSystems =
            read_value(source.at(0)).map_err(|fault| corrupted(&format!("in its systems, {fault}")))?;
        saved.convert_removed_pairs(&|name, bytes| {
            if let Some(entry) = registry.relations.get(name).filter(|entry| !versions.due(entry).is_empty()) {
                // Like unread events, removals that no longer read as their type are dropped.
                *bytes = upgrade_removals(registry, entry, &versions.due(entry), bytes).unwrap_or_default();
            }
        });
        systems = Some(saved);
    }
    if !input.is_done() {
        return Err(corrupted("it goes on past its last part"));
    }
    registry.codecs.iter().for_each(|&(id, codec)| world.add_codec(id, codec));
    let did_require = |world: &World, types: [&Descriptor; 2]| match &requirements {
        Some(listed) => {
            let [owner, required] = types.map(|ty| registry.components.name_of_type(ty));
            owner.zip(required).is_some_and(|names| listed.contains(&names))
        }
        None => world.have_met(types),
    };
    world.end_load(registry.saved_types(), registry, systems, &did_require);
    Ok(world)
}

/// Encodes a log of removed pairs anew, with its payloads in their present version.
fn upgrade_removals(registry: &Registry, entry: &Named<RelationCodec>, due: &Due, bytes: &[u8]) -> Option<Vec<u8>> {
    let (mut input, mut payloads, mut ends) = (Decoder::new(bytes).ok()?, (entry.codec.stage)(), Vec::new());
    for _ in 0..input.array().ok()? {
        input.array_of(3).ok()?;
        ends.push([input.entity().ok()?, input.entity().ok()?]);
        let source = input.value().ok()?;
        due.apply(source.at(0)).and_then(|payload| payloads.read(payload)).ok()?;
    }
    let removals = payloads.into_removals(&ends);
    (registry.codec((*removals).type_id())?.encode)(&*removals).ok()
}

fn read_declarations(registry: &Registry, input: &mut Decoder<'_>) -> Result<Option<DeclaredTypes>> {
    let source = input.value()?;
    let types = read_types(source.at(0), &|name| registry.check_declared_name(name));
    let types = types.map_err(|fault| misfit(fault, "types", source.at(0)))?;
    Ok((!types.is_empty()).then(|| DeclaredTypes::default().with(&types)))
}

/// The keys of one map. They ascend, so none comes twice.
#[derive(Default)]
struct Names<'a>(Option<&'a str>);

impl<'a> Names<'a> {
    fn next(&mut self, input: &mut Decoder<'a>) -> Result<&'a str> {
        let name = input.text()?;
        if self.0.replace(name) >= Some(name) {
            return Err(corrupted(&format!("the name {} is repeated or out of order", quoted(name))));
        }
        Ok(name)
    }
}

fn find<'r, C>(entries: &'r Entries<C>, name: &str) -> Result<&'r Named<C>> {
    let position = entries.position(name).map_err(|fault| misfit(fault, "", Value::Absent))?;
    Ok(&entries.sorted[position])
}

/// The file is sound, but the program's types are not those that wrote it.
#[cold]
fn misfit(fault: Fault, place: &str, value: Value<'_>) -> PersistError {
    fault.under(PersistErrorKind::Invalid, place, value)
}

fn bad_slot(BadSlot(index): BadSlot) -> PersistError {
    corrupted(&format!("the entity slot {index} is used twice, unaccounted for or out of range"))
}

/// Gives nothing for an empty archetype with a component that the program no longer has.
fn read_table(
    registry: &Registry,
    versions: &Versions,
    world: &Unfinished,
    input: &mut Decoder<'_>,
) -> Result<Option<NewRows>> {
    input.array_of(2)?;
    let mut table = NewRows { slots: input.slots()?, columns: Vec::new() };
    let (mut names, mut is_obsolete) = (Names::default(), false);
    for _ in 0..input.map()? {
        let name = names.next(input)?;
        input.array_of(table.slots.len())?;
        if table.slots.is_empty() && registry.components.search(name).is_err() {
            is_obsolete = true;
            continue;
        }
        table.columns.extend(read_column(registry, versions, world, name, &table.slots, input)?);
    }
    Ok((!is_obsolete).then_some(table))
}

/// Gives nothing for a name that is ignored.
fn read_column(
    registry: &Registry,
    versions: &Versions,
    world: &Unfinished,
    name: &str,
    slots: &[u32],
    input: &mut Decoder<'_>,
) -> Result<Option<ValueList>> {
    if registry.ignores(name) {
        return slots.iter().try_for_each(|_| input.value().map(drop)).map(|()| None);
    }
    let entry = find(&registry.components, name)?;
    let (mut column, due) = (ValueList::new(entry.ty), versions.due(entry));
    for &slot in slots {
        let source = input.value()?;
        let value = source.at(0);
        let read = match due.is_empty() {
            true => (entry.codec.read)(Loading::Stored(value, None), &mut column),
            false => due.apply(value).and_then(|value| (entry.codec.read)(value, &mut column)),
        };
        read.map_err(|fault| match world.entity(slot) {
            Some(entity) => misfit(fault, &format!("entity {entity}, components.{name}"), value),
            None => bad_slot(BadSlot(slot)),
        })?;
    }
    Ok(Some(column))
}

fn read_relations(
    registry: &Registry,
    versions: &Versions,
    world: &World,
    input: &mut Decoder<'_>,
) -> Result<Vec<(CheckedPairs, Box<dyn StagedPayloads>)>> {
    let (mut relations, mut names, is_despawned) = (Vec::new(), Names::default(), world.despawned());
    for _ in 0..input.map()? {
        let name = names.next(input)?;
        if registry.ignores(name) {
            (0..input.array()?).try_for_each(|_| {
                input.array_of(4)?;
                _ = (input.entity()?, input.entity()?, input.unsigned()?);
                input.value().map(drop)
            })?;
            continue;
        }
        let entry = find(&registry.relations, name)?;
        let (codec, due) = (entry.codec, versions.due(entry));
        let place = |source| format!("{}, pairs.{name}", describe(world, source));
        let mut payloads = (codec.stage)();
        let ends = input.list(|input| {
            input.array_of(4)?;
            let pair = PairEnds { source: input.entity()?, target: input.entity()?, rank: input.unsigned()? };
            if !world.contains(pair.source) || !(world.contains(pair.target) || is_despawned(pair.target)) {
                return Err(corrupted("a pair has an end that does not exist"));
            }
            let source = input.value()?;
            let value = source.at(0);
            let read = due.apply(value).and_then(|value| payloads.read(value));
            read.map(|()| pair).map_err(|fault| misfit(fault, &place(pair.source), value))
        })?;
        let checked = codec.rules.check(ends, &|target| !world.contains(target));
        let checked =
            checked.map_err(|broken| misfit(Fault::new(broken.rule), &place(broken.source), Value::Absent))?;
        relations.push((checked, payloads));
    }
    Ok(relations)
}
