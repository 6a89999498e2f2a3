//! The map, armies and buildings of a new game.

use crate::map::{BASES, HEIGHT, TileMap, WIDTH, centre};
use crate::modes::App;
use crate::parts::*;
use ecs::prelude::*;
use glam::{IVec2, Vec2};
use std::time::Duration;

#[exclusive]
pub(crate) fn new_game(setup: Res<Setup>, mut stats: ResMut<Stats>, mut commands: Commands, mut random: Random) {
    commands.insert_resource(TileMap::generate());
    *stats = Stats::default();
    for number in 0..setup.units {
        let faction = if number % 2 == 0 { Faction::Red } else { Faction::Blue };
        let from_edge = random.range(30.0..146.0);
        let x = if faction == Faction::Red { from_edge } else { WIDTH as f32 - from_edge };
        let transform = Transform { pos: Vec2::new(x, random.range(2.0..HEIGHT as f32 - 2.0)), rot: 0.0 };
        stats.next_id += 1;
        let placed = (transform, Previous(transform));
        let unit = commands.spawn((Unit, faction, NetId(stats.next_id), placed, DespawnOnExit(App::InGame)));
        if number % 40 < 2 {
            commands.insert(unit, (Worker, Order::Hold));
        } else {
            let reload = Timer::repeating(Duration::from_millis(random.range(800..1200)));
            let local = LocalTransform { pos: Vec2::new(0.2, 0.0), rot: 0.0 };
            commands.spawn_child(unit, (Turret { reload, target: None }, faction, local, placed));
        }
    }

    let work = Timer::repeating(Duration::from_millis(250));
    let placed = |tile| (OnTile(tile), Transform { pos: centre(tile), rot: 0.0 }, DespawnOnExit(App::InGame));
    for (faction, base, inwards) in [(Faction::Red, BASES[0], IVec2::X), (Faction::Blue, BASES[1], IVec2::NEG_X)] {
        for row in -4..=4 {
            let tile = base + IVec2::new(0, row * 20);
            commands.spawn((Smelter { work }, faction, placed(tile)));
            commands.spawn((Mine { work }, faction, placed(tile + inwards * 12)));
        }
    }
}
