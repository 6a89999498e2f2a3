//! What a player asks for, and how that changes the world.

use crate::map::{TileMap, index};
use crate::parts::*;
use ecs::prelude::*;
use glam::{IVec2, Vec2};
use serde::{Deserialize, Serialize};
use std::collections::HashMap;

/// It names units by [`NetId`], as it would on the wire.
#[derive(Event, Clone, Debug, Serialize, Deserialize)]
pub enum Input {
    /// Sends units to a place.
    Move(Vec<NetId>, Vec2),
    /// Switches the building on a tile off or on.
    Toggle(IVec2),
    /// Puts a wall on a tile.
    Build(IVec2),
}

// WORKAROUND: no index by a component's value, so hooks keep two maps.
#[derive(Resource, Default)]
#[resource(transient)]
pub struct TileIndex(pub HashMap<IVec2, Vec<Entity>>);

#[derive(Resource, Default)]
#[resource(transient)]
pub struct NetIndex(pub HashMap<NetId, Entity>);

pub(crate) fn keep_indexes(world: &mut World) {
    world.init_resource::<TileIndex>();
    world.on_insert::<OnTile>(|hook, entity, tile| {
        hook.resource_mut::<TileIndex>().0.entry(tile.0).or_default().push(entity);
    });
    world.on_discard::<OnTile>(|hook, entity, tile| {
        hook.resource_mut::<TileIndex>().0.entry(tile.0).or_default().retain(|&other| other != entity);
    });
    world.init_resource::<NetIndex>();
    world.on_insert::<NetId>(|hook, entity, id| _ = hook.resource_mut::<NetIndex>().0.insert(*id, entity));
    world.on_discard::<NetId>(|hook, _, id| _ = hook.resource_mut::<NetIndex>().0.remove(id));
}

#[exclusive]
pub(crate) fn apply_input(
    inputs: EventReader<Input>,
    units: Res<NetIndex>,
    tiles: Res<TileIndex>,
    mut map: ResMut<TileMap>,
    mut orders: Query<&mut Order>,
    buildings: Query<Has<SwitchedOff>, Or<(With<Mine>, With<Smelter>)>>,
    mut commands: Commands,
) {
    for input in inputs.read() {
        match input {
            Input::Move(ids, to) => {
                for &unit in ids.iter().filter_map(|id| units.0.get(id)) {
                    if let Ok(mut order) = orders.get_mut(unit) {
                        *order = Order::MoveTo(*to);
                    }
                }
            }
            Input::Toggle(tile) => {
                for &entity in tiles.0.get(tile).into_iter().flatten() {
                    match buildings.get(entity) {
                        Ok(true) => commands.remove::<SwitchedOff>(entity),
                        Ok(false) => commands.insert(entity, SwitchedOff),
                        Err(_) => {}
                    }
                }
            }
            Input::Build(tile) => {
                if let Some(index) = index(*tile) {
                    map.walls[index] = true;
                }
            }
        }
    }
}
