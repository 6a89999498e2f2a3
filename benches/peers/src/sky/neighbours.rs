//! The same grid and k-d trees as for hecs.

use bench_kit::jobs::neighbours::{self, ENEMIES_PER_TURRET, Scatter, Vector};
use bench_kit::{Contestant, Setup, contestant};
use glam::Vec2;
use rayon::prelude::*;
use sky_ecs::{EntityId, World};

use super::checksum;
use crate::grid::Grid;
use crate::neighbours::{Enemies, Position, Push, Step, flow_around, push_away};

/// The library's own parallel queries stay on one thread below 12,288 entities for each, so rayon splits the chunks.
pub(crate) fn separate<V: Vector>(setup: Setup, scatter: Scatter) -> Box<dyn Contestant> {
    let mut world = World::new();
    world.spawn_batch(
        (0..setup.entities).map(|at| (Position(scatter.point::<V>(at, setup.entities)), Push(V::default()))),
    );
    let mut grid = Grid::<V, u32>::new(0.0, scatter.width::<V>(setup.entities));
    let pool = (setup.threads > 1).then(|| crate::pool(setup.threads));
    let step = move |world: &mut World| {
        world.query::<&Position<V>>().for_each_with_entity(|entity, at| grid.add(at.0, entity.index()));
        grid.sort();
        let mut query = world.query_mut::<(&Position<V>, &mut Push<V>)>();
        match &pool {
            None => query.for_each_with_entity(|entity, at, push| push_away(&grid, entity.index(), at, push)),
            Some(pool) => query.for_each_chunk_with_entities(|entities, places, pushes| {
                let rows = (entities, places, pushes).into_par_iter().with_max_len(1024);
                pool.install(|| rows.for_each(|(entity, at, push)| push_away(&grid, entity.index(), at, push)));
            }),
        }
    };
    contestant(world, step, |world| checksum!(world, |push: Push<V>| neighbours::digest(push.0)))
}

pub(crate) fn flow(setup: Setup, scatter: Scatter) -> Box<dyn Contestant> {
    struct Drift(Vec2);
    let mut world = World::new();
    let place = |at| Position(scatter.point::<Vec2>(at, setup.entities));
    world.spawn_batch((0..setup.entities).map(|at| (place(at), Drift(neighbours::drift(at)), Push(Vec2::ZERO))));
    let mut grid = Grid::new(0.0, scatter.width::<Vec2>(setup.entities));
    let step = move |world: &mut World| {
        let points = world.query::<(&Position<Vec2>, &Drift)>();
        points.for_each_with_entity(|entity, at, drift| grid.add(at.0, (entity.index(), drift.0)));
        grid.sort();
        let mut points = world.query_mut::<(&Position<Vec2>, &mut Push<Vec2>)>();
        points.for_each_with_entity(|entity, at, push| flow_around(&grid, entity.index(), at, push));
    };
    contestant(world, step, |world| checksum!(world, |push: Push<Vec2>| neighbours::digest(push.0)))
}

pub(crate) fn aim<const IMMUTABLE: bool>(setup: Setup) -> Box<dyn Contestant> {
    struct Target(Option<EntityId>);
    let mut world = World::new();
    world.spawn_batch((0..setup.entities).map(neighbours::enemy).map(|(at, step)| (Position(at), Step(step))));
    world.spawn_batch(
        (0..setup.entities / ENEMIES_PER_TURRET).map(|at| (Position(neighbours::turret(at)), Target(None))),
    );
    let mut enemies = Enemies::new();
    let step = move |world: &mut World| {
        let mut movers = world.query_mut::<(&mut Position<Vec2>, &Step)>();
        movers.for_each_with_entity(|entity, at, step| enemies.advance(entity, at, step));
        enemies.search::<IMMUTABLE>(|nearest| {
            world.query_mut::<(&Position<Vec2>, &mut Target)>().for_each(|at, target| target.0 = nearest(at.0));
        });
    };
    contestant(world, step, |world| {
        let mut targets = Vec::new();
        world.query::<&Target>().for_each(|target| targets.extend(target.0));
        let step_of = |enemy| world.get::<Step>(enemy).expect("it is an enemy").0;
        bench_kit::jobs::checksum(targets.into_iter().map(step_of).map(neighbours::digest))
    })
}
