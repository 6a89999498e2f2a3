//! Each agent must see the moves of those before it, so the town is a resource: `Near` and `Index` show the world
//! as it was when the system began.

use bench_kit::jobs::{checksum, schelling};
use bench_kit::{Contestant, Setup};
use ecs::prelude::*;

use crate::support::{builder, new_world, ticking};

#[derive(Component, Clone, Copy)]
struct Home(u32);

#[derive(Component, Clone, Copy)]
struct Group(u8);

#[derive(Component, Clone, Copy)]
struct Happy(bool);

#[derive(Resource)]
struct Town(schelling::Town);

#[system(scalar)]
fn settle(home: &mut Home, group: &Group, happy: &mut Happy, mut town: ResMut<Town>) {
    town.0.settle(&mut home.0, group.0, &mut happy.0);
}

pub(super) fn build(setup: Setup) -> Box<dyn Contestant> {
    let (mut world, (town, agents)) = (new_world(setup), schelling::Town::new(setup.entities));
    world.spawn_batch(agents.into_iter().map(|(cell, group)| (Home(cell), Group(group), Happy(false))));
    world.insert_resource(Town(town));
    ticking(world, builder(setup).add(settle), |world| {
        let agents = world.query::<(&Home, &Group, &Happy)>();
        checksum(agents.iter().map(|(home, group, happy)| schelling::digest(home.0, group.0, happy.0)))
    })
}
