//! From a world to the body of a save.

use super::HEADER_BYTES;
use super::encode::Encoder;
use crate::persist::error::PersistError;
use crate::persist::registry::Registry;
use crate::persist::value::record::Purpose;
use crate::persist::walk::Walk;
use crate::storage::entity::Location;
use crate::world::World;

/// The body, after room for the header.
pub(super) fn write(registry: &Registry, world: &World) -> Result<Vec<u8>, PersistError> {
    let (mut out, mut walk) = (Encoder::with_shapes(), Walk::new(world, Purpose::Save));
    out.array(world.entities.slots.len());
    world.entities.slots.iter().for_each(|slot| out.unsigned(slot.generation.get().into()));
    out.slots(&world.entities.free);
    out.time(world.get_resource());

    // An empty archetype holds the place of its future rows in the order of visits. One with an
    // unnamed component cannot be made again, and must not take the place of another.
    let tables = world.archetype_ids.iter().zip(&world.archetypes);
    let tables = tables.map(|(&id, table)| (id, table, registry.columns_of(world, table)));
    let tables: Vec<_> =
        tables.filter(|(_, table, named)| table.len() > 0 || named.len() == table.columns.len()).collect();
    out.array(tables.len());
    for (archetype, table, columns) in tables {
        out.array(2);
        out.slots(table.indices());
        out.map(columns.len());
        for entry in columns {
            out.text(&entry.name);
            out.array(table.len());
            for row in 0..table.len() as u32 {
                out.value(walk.component(entry, Location { archetype, row })?);
            }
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
            out.value(walk.payload(entry, pair)?);
        }
    }

    out.map(registry.resources_of(world).count());
    for entry in registry.resources_of(world) {
        out.text(&entry.name);
        out.value(walk.resource(entry)?);
    }
    Ok(out.finish(HEADER_BYTES))
}
