//! The values of one entity, and the resources.

use super::link_to;
use crate::game::{Game, clipped, clipped_debug};
use ecs::inspect::{ValueId, ValueReader, Write};
use ecs::{Entity, World};
use serde_json::{Value, json};

const MOST_VALUES: usize = 200;
const MOST_FIELDS: usize = 64;

fn describe(world: &World, reader: &mut ValueReader<'_>, id: ValueId) -> Value {
    let mut fields = reader.fields(id, MOST_FIELDS + 1);
    let is_cut = fields.as_mut().is_some_and(|fields| fields.drain(fields.len().min(MOST_FIELDS)..).len() > 0);
    let text = match fields {
        Some(_) if is_cut => None,
        Some(_) => reader.text(id).map(clipped),
        None => clipped_debug(world, id),
    };
    let fields =
        fields.map(|fields| fields.into_iter().map(|it| json!([it.path, clipped(it.text)])).collect::<Value>());
    json!({
        "type": id.type_path(),
        "name": id.type_name(),
        "size": id.size(),
        "entity": id.owner().entity().map(|entity| entity.to_string()),
        "target": id.owner().target().map(|target| link_to(world, target)),
        "fields": fields,
        "is_cut": is_cut,
        "text": text,
    })
}

/// `last_write` finds the latest known change of a value.
pub fn entity<'a>(game: &Game<'_>, entity: Entity, last_write: impl Fn(ValueId) -> Option<&'a Write>) -> Value {
    let (world, inspection) = (&*game.world, game.world.inspect(entity));
    let mut reader = game.registry.reader(world);
    let values = inspection.values().take(MOST_VALUES).map(|id| {
        let mut value = describe(world, &mut reader, id);
        value["written"] = json!(last_write(id).map(|write| json!({ "system": write.system, "frame": write.frame })));
        value
    });
    let incoming = inspection
        .incoming()
        .take(MOST_VALUES)
        .filter_map(|id| Some(json!({ "name": id.type_name(), "source": link_to(world, id.owner().entity()?) })));
    json!({
        "link": link_to(world, entity),
        "is_alive": world.contains(entity),
        "values": values.collect::<Value>(),
        "has_more_values": inspection.values().nth(MOST_VALUES).is_some(),
        "incoming": incoming.collect::<Value>(),
        "has_more_incoming": inspection.incoming().nth(MOST_VALUES).is_some(),
    })
}

pub fn resources(game: &Game<'_>) -> Value {
    let (mut reader, mut all) = (game.registry.reader(game.world), game.world.resource_values().collect::<Vec<_>>());
    all.sort_by_cached_key(|id| id.type_name());
    all.into_iter().map(|id| describe(game.world, &mut reader, id)).collect()
}
