//! A job of one system runs as a cached query, without the cost of a pipeline. The query comes first
//! in each state, so that it is dropped before its world.

use bench_kit::jobs::particles::{advance, all_steps, bounce, friction, particle, pull};
use bench_kit::jobs::{DT, SCHEDULE_SYSTEMS, integrate};
use bench_kit::{Contestant, Setup, contestant};
use flecs_ecs::prelude::*;

use super::{Data, Position, Position3, Velocity, Velocity3, bulk, checksum};

fn particle_world(setup: Setup) -> World {
    let world = World::new();
    let (positions, velocities): (Vec<_>, Vec<_>) =
        (0..setup.entities).map(particle).map(|(p, v)| (Position(p), Velocity(v))).collect();
    bulk!(world, positions, velocities);
    world
}

fn particle_checksum(world: &World) -> u64 {
    checksum::<(&Position, &Velocity), _>(world, |(p, v)| (p.0, v.0))
}

pub(super) fn particles(setup: Setup) -> Box<dyn Contestant> {
    let world = particle_world(setup);
    let query = world.query::<(&mut Position, &mut Velocity)>().set_cached().build();
    contestant(
        (query, world),
        |(query, _)| query.each(|(p, v)| all_steps(&mut p.0, &mut v.0, DT)),
        |(_, world)| particle_checksum(world),
    )
}

fn progress(world: &mut World) {
    world.progress_time(DT);
}

pub(super) fn particle_steps(setup: Setup) -> Box<dyn Contestant> {
    let world = particle_world(setup);
    world.system::<(&Position, &mut Velocity)>().par_each(|(p, v)| pull(&p.0, &mut v.0, DT));
    world.system::<(&mut Position, &Velocity)>().par_each(|(p, v)| advance(&mut p.0, &v.0, DT));
    world.system::<&mut Velocity>().par_each(|v| friction(&mut v.0));
    world.system::<(&mut Position, &mut Velocity)>().par_each(|(p, v)| bounce(&mut p.0, &mut v.0));
    if setup.threads > 1 {
        world.set_threads(setup.threads as i32);
    }
    contestant(world, progress, |world| particle_checksum(world))
}

pub(super) fn integrate(setup: Setup) -> Box<dyn Contestant> {
    let world = World::new();
    let (positions, velocities): (Vec<_>, Vec<_>) =
        (0..setup.entities).map(integrate::body).map(|(p, v)| (Position3(p), Velocity3(v))).collect();
    bulk!(world, positions, velocities);
    let query = world.query::<(&mut Position3, &Velocity3)>().set_cached().build();
    contestant(
        (query, world),
        |(query, _)| query.each(|(p, v)| p.0.add_scaled(&v.0, DT)),
        |(_, world)| checksum::<&Position3, _>(world, |p| p.0),
    )
}

fn data_world(setup: Setup) -> World {
    let world = World::new();
    let markers: Vec<_> = (0..setup.archetypes).map(|_| world.entity().id()).collect();
    for (index, &marker) in (0..setup.entities).zip(markers.iter().cycle()) {
        world.entity().add(marker).set(Data(index as f32));
    }
    world
}

pub(super) fn fragmented(setup: Setup) -> Box<dyn Contestant> {
    let world = data_world(setup);
    let query = world.query::<&mut Data>().set_cached().build();
    contestant(
        (query, world),
        |(query, _)| query.each(|data| data.0 += 1.0),
        |(_, world)| checksum::<&Data, _>(world, |data| data.0),
    )
}

pub(super) fn schedule(setup: Setup) -> Box<dyn Contestant> {
    let world = data_world(setup);
    for _ in 0..SCHEDULE_SYSTEMS {
        world.system::<&mut Data>().each(|data| data.0 += 1.0);
    }
    contestant(world, progress, |world| checksum::<&Data, _>(world, |data| data.0))
}
