//! From a world to the body of a save.

use super::HEADER_BYTES;
use crate::persist::declared::TYPES_RESOURCE;
use crate::persist::error::{PersistError, PersistErrorKind};
use crate::persist::registry::Registry;
use crate::persist::value::Purpose;
use crate::persist::value::cbor::Encoder;
use crate::persist::walk::{Item, Walk};
use crate::world::World;

/// The body, after room for the header.
pub(super) fn write(registry: &Registry, world: &World) -> Result<Vec<u8>, PersistError> {
    let systems =
        world.save_systems(registry).map_err(|reason| PersistError::new(PersistErrorKind::Unwritable, reason))?;
    let mut walk = Walk::new(&registry.verdicts, world, Purpose::Save);
    let mut out = &mut walk.recorder.out;
    out.array(world.generations().len());
    world.generations().for_each(|generation| out.unsigned(generation.into()));
    out.slots(world.free_slots());
    out.time(world.outermost_time());
    let (types, resources): (Vec<_>, Vec<_>) = registry.resources_of(world).partition(|it| &*it.name == TYPES_RESOURCE);
    match types.first() {
        Some(entry) => out = add(&mut walk, Item::Resource(entry))?,
        None => out.map(0),
    }
    out.map(registry.versions().len());
    for (name, version) in registry.versions() {
        out.text(name);
        out.unsigned(version.into());
    }

    // An empty archetype holds the place of its future rows in the order of visits. One with an
    // unnamed component cannot be made again, and must not take the place of another.
    let tables = world.archetypes().map(|table| (table, registry.columns_of(table)));
    let tables: Vec<_> =
        tables.filter(|(table, named)| !table.is_empty() || named.len() == table.column_count()).collect();
    out.array(tables.len());
    for (table, columns) in tables {
        out.array(2);
        out.slots(table.slots());
        out.map(columns.len());
        for (entry, column) in columns {
            out.text(&entry.name);
            out.array(table.len());
            for row in 0..table.len() {
                out = add(&mut walk, Item::Component(entry, column, row))?;
            }
        }
    }

    let sets = registry.sets_of(world);
    out.map(sets.len());
    for (entry, column) in sets {
        let mut by_slot: Vec<(u32, usize)> = column.slots().iter().copied().zip(0..).collect();
        by_slot.sort_unstable();
        out.text(&entry.name);
        out.array(2);
        out.slots(&by_slot.iter().map(|&(slot, _)| slot).collect::<Vec<_>>());
        out.array(by_slot.len());
        for (_, row) in by_slot {
            out = add(&mut walk, Item::Component(entry, column, row))?;
        }
    }

    let relations = registry.relations.sorted.iter().map(|entry| (entry, (entry.codec.list)(world)));
    let relations: Vec<_> = relations.filter(|(_, pairs)| !pairs.is_empty()).collect();
    out.map(relations.len());
    for (entry, pairs) in relations {
        out.text(&entry.name);
        out.array(pairs.len());
        for pair in pairs {
            out.array(4);
            out.entity(pair.source);
            out.entity(pair.target);
            out.unsigned(pair.rank.into());
            out = add(&mut walk, Item::Payload(entry, pair))?;
        }
    }

    out.map(resources.len());
    for entry in resources {
        out.text(&entry.name);
        out = add(&mut walk, Item::Resource(entry))?;
    }

    let name = |ty| registry.components.name_of_type(ty);
    let requirements = world.required_types().filter_map(|[owner, required]| name(owner).zip(name(required)));
    let mut requirements: Vec<_> = requirements.collect();
    requirements.sort_unstable();
    out.array(requirements.len());
    for (owner, required) in requirements {
        out.array(2);
        out.text(owner);
        out.text(required);
    }

    walk.recorder
        .record(&systems)
        .map_err(|fault| PersistError::new(PersistErrorKind::Unwritable, fault.to_string()))?;
    Ok(walk.into_body(HEADER_BYTES))
}

/// Returns the output, to go on with.
#[inline(always)]
fn add<'a>(walk: &'a mut Walk<'_>, item: Item<'_>) -> Result<&'a mut Encoder, PersistError> {
    let checkpoint = walk.record(item)?;
    walk.verify(item, checkpoint, None)?;
    Ok(&mut walk.recorder.out)
}
