//! The tile map and its flow fields.

use ecs::prelude::*;
use glam::{IVec2, Vec2};
use serde::{Deserialize, Serialize};
use std::collections::VecDeque;

pub const WIDTH: i32 = 320;
pub const HEIGHT: i32 = 200;
/// Red's and Blue's.
pub const BASES: [IVec2; 2] = [IVec2::new(12, HEIGHT / 2), IVec2::new(WIDTH - 13, HEIGHT / 2)];

#[derive(Resource, Clone, Serialize, Deserialize)]
pub struct TileMap {
    pub walls: Vec<bool>,
}

pub fn tile_of(pos: Vec2) -> IVec2 {
    IVec2::new(ecs::math::floor_to_i32(pos.x), ecs::math::floor_to_i32(pos.y))
}

pub fn centre(tile: IVec2) -> Vec2 {
    tile.as_vec2() + 0.5
}

/// A tile's place in [`TileMap::walls`] or in a flow field, if it is on the map.
pub fn index(tile: IVec2) -> Option<usize> {
    (tile.x >= 0 && tile.y >= 0 && tile.x < WIDTH && tile.y < HEIGHT).then(|| (tile.y * WIDTH + tile.x) as usize)
}

/// The index of the nearest tile on the map, whose border is all wall.
pub fn clamped_index(tile: IVec2) -> usize {
    (tile.y.clamp(0, HEIGHT - 1) * WIDTH + tile.x.clamp(0, WIDTH - 1)) as usize
}

impl TileMap {
    pub fn generate() -> Self {
        let wall = |x: i32, y: i32| {
            let border = x == 0 || y == 0 || x == WIDTH - 1 || y == HEIGHT - 1;
            let ridge = (x == 148 || x == 149 || x == 170 || x == 171) && y % 40 < 16;
            border || ridge
        };
        Self { walls: (0..WIDTH * HEIGHT).map(|i| wall(i % WIDTH, i / WIDTH)).collect() }
    }

    pub fn blocked(&self, tile: IVec2) -> bool {
        let Some(last) = self.walls.len().checked_sub(1) else { return true };
        self.walls[clamped_index(tile).min(last)]
    }

    /// Breadth-first distances from `goal`, turned into a direction for each tile.
    pub fn flow_to(&self, goal: IVec2) -> Vec<Vec2> {
        let mut distances = vec![u32::MAX; (WIDTH * HEIGHT) as usize];
        let mut open = VecDeque::from([goal]);
        distances[clamped_index(goal)] = 0;
        while let Some(tile) = open.pop_front() {
            let distance = distances[clamped_index(tile)];
            for next in [IVec2::X, IVec2::NEG_X, IVec2::Y, IVec2::NEG_Y].map(|step| tile + step) {
                if !self.blocked(next) && distances[clamped_index(next)] == u32::MAX {
                    distances[clamped_index(next)] = distance + 1;
                    open.push_back(next);
                }
            }
        }
        (0..WIDTH * HEIGHT)
            .map(|i| {
                let (tile, here) = (IVec2::new(i % WIDTH, i / WIDTH), distances[i as usize]);
                let downhill =
                    |step: IVec2| index(tile + step).is_some_and(|next| distances[next] < here) as i32 as f32;
                let x = downhill(IVec2::X) - downhill(IVec2::NEG_X);
                let y = downhill(IVec2::Y) - downhill(IVec2::NEG_Y);
                Vec2::new(x, y * 0.3).normalize_or_zero()
            })
            .collect()
    }
}

/// For each faction, the way to the other's base. Derived from the map, so it is not saved.
#[derive(Resource, Default)]
#[resource(transient)]
pub struct FlowFields(pub [Vec<Vec2>; 2]);

impl FlowFields {
    pub fn of(map: &TileMap) -> Self {
        Self([map.flow_to(BASES[1]), map.flow_to(BASES[0])])
    }
}
