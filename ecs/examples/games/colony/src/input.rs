//! What a player asks for, and how that changes the world.

use crate::map::{TileMap, index};
use crate::parts::*;
use ecs::prelude::*;
use glam::{IVec2, Vec2};
use serde::{Deserialize, Serialize};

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

#[exclusive]
pub(crate) fn apply_input(
    inputs: EventReader<Input>,
    units: Index<NetId>,
    tiles: Index<OnTile>,
    mut map: ResMut<TileMap>,
    mut orders: Query<&mut Order>,
    buildings: Query<Has<SwitchedOff>, Or<(With<Mine>, With<Smelter>)>>,
    mut commands: Commands,
) {
    for input in inputs.read() {
        match input {
            Input::Move(ids, to) => {
                let sent = ids.iter().filter_map(|id| units.one(id));
                orders.iter_many_mut(sent).for_each(|mut order| *order = Order::MoveTo(*to));
            }
            Input::Toggle(tile) => {
                for entity in tiles.get(&OnTile(*tile)) {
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
