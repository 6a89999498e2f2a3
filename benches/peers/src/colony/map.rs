//! The walls, and each faction's way to the other's base.

use glam::{IVec2, Vec2};
use std::collections::VecDeque;

pub(super) const WIDTH: i32 = 320;
pub(super) const HEIGHT: i32 = 200;
pub(super) const BASES: [IVec2; 2] = [IVec2::new(12, HEIGHT / 2), IVec2::new(WIDTH - 13, HEIGHT / 2)];

pub(super) struct Map {
    walls: Vec<bool>,
    flows: [Vec<Vec2>; 2],
}

/// Of the nearest tile on the map.
#[inline(always)]
fn index(tile: IVec2) -> usize {
    (tile.y.clamp(0, HEIGHT - 1) * WIDTH + tile.x.clamp(0, WIDTH - 1)) as usize
}

fn tiles() -> impl Iterator<Item = IVec2> {
    (0..WIDTH * HEIGHT).map(|at| IVec2::new(at % WIDTH, at / WIDTH))
}

impl Map {
    pub(super) fn new() -> Self {
        let is_wall = |IVec2 { x, y }| {
            x == 0 || y == 0 || x == WIDTH - 1 || y == HEIGHT - 1 || (matches!(x, 148 | 149 | 170 | 171) && y % 40 < 16)
        };
        let mut map = Self { walls: tiles().map(is_wall).collect(), flows: Default::default() };
        map.find_flows();
        map
    }

    pub(super) fn build_wall(&mut self, tile: IVec2) {
        self.walls[index(tile)] = true;
        self.find_flows();
    }

    #[inline(always)]
    pub(super) fn is_blocked(&self, pos: Vec2) -> bool {
        self.walls[index(pos.as_ivec2())]
    }

    #[inline(always)]
    pub(super) fn flow(&self, faction: usize, pos: Vec2) -> Vec2 {
        self.flows[faction][index(pos.as_ivec2())]
    }

    fn find_flows(&mut self) {
        self.flows = [self.flow_to(BASES[1]), self.flow_to(BASES[0])];
    }

    fn flow_to(&self, goal: IVec2) -> Vec<Vec2> {
        let (mut distances, mut open) = (vec![u32::MAX; self.walls.len()], VecDeque::from([goal]));
        distances[index(goal)] = 0;
        while let Some(tile) = open.pop_front() {
            for next in [IVec2::X, IVec2::NEG_X, IVec2::Y, IVec2::NEG_Y].map(|step| tile + step) {
                if !self.walls[index(next)] && distances[index(next)] == u32::MAX {
                    distances[index(next)] = distances[index(tile)] + 1;
                    open.push_back(next);
                }
            }
        }
        let direction = |tile: IVec2| {
            let downhill = |step: IVec2| f32::from(distances[index(tile + step)] < distances[index(tile)]);
            let slope = |axis: IVec2| downhill(axis) - downhill(-axis);
            Vec2::new(slope(IVec2::X), slope(IVec2::Y) * 0.3).normalize_or_zero()
        };
        tiles().map(direction).collect()
    }
}
