//! What a user of hecs writes to find neighbours: a counting-sort grid, or the k-d trees of kiddo.

use crate::grid::Grid;
use bench_kit::jobs::checksum;
use bench_kit::jobs::neighbours::{self, ENEMIES_PER_TURRET, RANGE, Scatter, Vector};
use bench_kit::{Contestant, Setup, contestant};
use glam::Vec2;
use hecs::{Entity, World};
use kiddo::{ImmutableKdTree, MutableKdTree, SquaredEuclidean};

struct Position<V>(V);
struct Push<V>(V);

pub(crate) fn separate<V: Vector>(setup: Setup, scatter: Scatter) -> Box<dyn Contestant> {
    let mut world = World::new();
    world.spawn_batch(
        (0..setup.entities).map(|at| (Position(scatter.point::<V>(at, setup.entities)), Push(V::default()))),
    );
    let mut grid = Grid::<V, u32>::new(0.0, scatter.width::<V>(setup.entities));
    let pool = (setup.threads > 1).then(|| crate::pool(setup.threads));
    let step = move |world: &mut World| {
        grid.build(world.query_mut::<(&Position<V>, Entity)>().into_iter().map(|(at, entity)| (at.0, entity.id())));
        let push_away = |(entity, at, push): (Entity, &Position<V>, &mut Push<V>)| {
            let mut sum = push.0;
            grid.for_each_near(at.0, |other, id| {
                if id != entity.id() {
                    neighbours::separate(at.0, &mut sum, other)
                }
            });
            push.0 = sum;
        };
        let query = world.query_mut::<(Entity, &Position<V>, &mut Push<V>)>();
        match &pool {
            None => query.into_iter().for_each(push_away),
            Some(pool) => pool.in_place_scope(|scope| {
                query.into_iter_batched(1024).for_each(|batch| scope.spawn(|_| batch.for_each(push_away)));
            }),
        }
    };
    contestant(world, step, |world| {
        checksum(world.query_mut::<&Push<V>>().into_iter().map(|push| neighbours::digest(push.0)))
    })
}

pub(crate) fn flow(setup: Setup, scatter: Scatter) -> Box<dyn Contestant> {
    struct Drift(Vec2);
    let mut world = World::new();
    let place = |at| Position(scatter.point::<Vec2>(at, setup.entities));
    world.spawn_batch((0..setup.entities).map(|at| (place(at), Drift(neighbours::drift(at)), Push(Vec2::ZERO))));
    let mut grid = Grid::<Vec2, (u32, Vec2)>::new(0.0, scatter.width::<Vec2>(setup.entities));
    let step = move |world: &mut World| {
        let points = world.query_mut::<(&Position<Vec2>, Entity, &Drift)>().into_iter();
        grid.build(points.map(|(at, entity, drift)| (at.0, (entity.id(), drift.0))));
        world.query_mut::<(Entity, &Position<Vec2>, &mut Push<Vec2>)>().into_iter().for_each(|(entity, at, push)| {
            let mut sum = push.0;
            grid.for_each_near(at.0, |other, (id, drift)| {
                if id != entity.id() {
                    neighbours::flow(at.0, &mut sum, other, drift, crate::math::exp)
                }
            });
            push.0 = sum;
        });
    };
    contestant(world, step, |world| {
        checksum(world.query_mut::<&Push<Vec2>>().into_iter().map(|push| neighbours::digest(push.0)))
    })
}

struct Step(Vec2);
struct Target(Option<Entity>);

pub(crate) fn aim<const IMMUTABLE: bool>(setup: Setup) -> Box<dyn Contestant> {
    let mut world = World::new();
    world.spawn_batch((0..setup.entities).map(neighbours::enemy).map(|(at, step)| (Position(at), Step(step))));
    world.spawn_batch(
        (0..setup.entities / ENEMIES_PER_TURRET).map(|at| (Position(neighbours::turret(at)), Target(None))),
    );
    let (mut points, mut enemies) = (Vec::new(), Vec::new());
    let step = move |world: &mut World| {
        points.clear();
        enemies.clear();
        for (entity, at, step) in world.query_mut::<(Entity, &mut Position<Vec2>, &Step)>() {
            at.0 += step.0;
            points.push(at.0.to_array());
            enemies.push(entity);
        }
        macro_rules! aim_with {
            ($tree:expr) => {{
                let tree = $tree;
                for (at, target) in world.query_mut::<(&Position<Vec2>, &mut Target)>() {
                    let nearest = tree.query(&at.0.to_array()).nearest_one::<SquaredEuclidean<f32>>().execute();
                    target.0 = (nearest.distance <= RANGE * RANGE).then(|| enemies[nearest.item as usize]);
                }
            }};
        }
        match IMMUTABLE {
            true => aim_with!(ImmutableKdTree::<f32, 2>::new_from_slice(&points).expect("the points are finite")),
            false => aim_with!(MutableKdTree::<f32, 2>::new_from_slice(&points).expect("the points are finite")),
        }
    };
    contestant(world, step, |world| {
        let step_of = |enemy: Entity| world.get::<&Step>(enemy).expect("it is an enemy").0;
        checksum(world.query::<&Target>().iter().filter_map(|target| target.0).map(step_of).map(neighbours::digest))
    })
}
