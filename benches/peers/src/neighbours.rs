//! What a user of hecs writes to find neighbours: a counting-sort grid, or the k-d trees of kiddo.

use crate::grid::Grid;
use bench_kit::jobs::checksum;
use bench_kit::jobs::neighbours::{self, ENEMIES_PER_TURRET, RANGE, Scatter, Vector};
use bench_kit::{Contestant, Setup, contestant};
use glam::Vec2;
use hecs::{Entity, World};
use kiddo::{ImmutableKdTree, MutableKdTree, SquaredEuclidean};

pub(crate) struct Position<V>(pub V);
pub(crate) struct Push<V>(pub V);
pub(crate) struct Step(pub Vec2);

#[inline(always)]
pub(crate) fn push_away<V: Vector>(grid: &Grid<V, u32>, own_id: u32, at: &Position<V>, push: &mut Push<V>) {
    let mut sum = push.0;
    grid.for_each_near(at.0, |other, id| {
        if id != own_id {
            neighbours::separate(at.0, &mut sum, other)
        }
    });
    push.0 = sum;
}

#[inline(always)]
pub(crate) fn flow_around(grid: &Grid<Vec2, (u32, Vec2)>, own_id: u32, at: &Position<Vec2>, push: &mut Push<Vec2>) {
    let mut sum = push.0;
    grid.for_each_near(at.0, |other, (id, drift)| {
        if id != own_id {
            neighbours::flow(at.0, &mut sum, other, drift, crate::math::exp)
        }
    });
    push.0 = sum;
}

/// The enemies that have moved in this step. `E` is a library's handle.
pub(crate) struct Enemies<E> {
    points: Vec<[f32; 2]>,
    handles: Vec<E>,
}

impl<E: Copy> Enemies<E> {
    pub(crate) fn new() -> Self {
        Self { points: Vec::new(), handles: Vec::new() }
    }

    #[inline(always)]
    pub(crate) fn advance(&mut self, enemy: E, at: &mut Position<Vec2>, step: &Step) {
        at.0 += step.0;
        self.points.push(at.0.to_array());
        self.handles.push(enemy);
    }

    /// Builds a tree, lends `aim` a search for the nearest enemy in range, and ends the step.
    pub(crate) fn search<const IMMUTABLE: bool>(&mut self, aim: impl FnOnce(&dyn Fn(Vec2) -> Option<E>)) {
        macro_rules! aim_with {
            ($Tree:ident) => {{
                let tree = $Tree::<f32, 2>::new_from_slice(&self.points).expect("the points are finite");
                aim(&|at| {
                    let nearest = tree.query(&at.to_array()).nearest_one::<SquaredEuclidean<f32>>().execute();
                    (nearest.distance <= RANGE * RANGE).then(|| self.handles[nearest.item as usize])
                })
            }};
        }
        if IMMUTABLE {
            aim_with!(ImmutableKdTree)
        } else {
            aim_with!(MutableKdTree)
        }
        self.points.clear();
        self.handles.clear();
    }
}

pub(crate) fn separate<V: Vector>(setup: Setup, scatter: Scatter) -> Box<dyn Contestant> {
    let mut world = World::new();
    world.spawn_batch(
        (0..setup.entities).map(|at| (Position(scatter.point::<V>(at, setup.entities)), Push(V::default()))),
    );
    let mut grid = Grid::<V, u32>::new(0.0, scatter.width::<V>(setup.entities));
    let pool = (setup.threads > 1).then(|| crate::pool(setup.threads));
    let step = move |world: &mut World| {
        grid.build(world.query_mut::<(&Position<V>, Entity)>().into_iter().map(|(at, entity)| (at.0, entity.id())));
        let push_away =
            |(entity, at, push): (Entity, &Position<V>, &mut Push<V>)| push_away(&grid, entity.id(), at, push);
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
        let points = world.query_mut::<(Entity, &Position<Vec2>, &mut Push<Vec2>)>();
        points.into_iter().for_each(|(entity, at, push)| flow_around(&grid, entity.id(), at, push));
    };
    contestant(world, step, |world| {
        checksum(world.query_mut::<&Push<Vec2>>().into_iter().map(|push| neighbours::digest(push.0)))
    })
}

struct Target(Option<Entity>);

pub(crate) fn aim<const IMMUTABLE: bool>(setup: Setup) -> Box<dyn Contestant> {
    let mut world = World::new();
    world.spawn_batch((0..setup.entities).map(neighbours::enemy).map(|(at, step)| (Position(at), Step(step))));
    world.spawn_batch(
        (0..setup.entities / ENEMIES_PER_TURRET).map(|at| (Position(neighbours::turret(at)), Target(None))),
    );
    let mut enemies = Enemies::new();
    let step = move |world: &mut World| {
        for (entity, at, step) in world.query_mut::<(Entity, &mut Position<Vec2>, &Step)>() {
            enemies.advance(entity, at, step);
        }
        enemies.search::<IMMUTABLE>(|nearest| {
            for (at, target) in world.query_mut::<(&Position<Vec2>, &mut Target)>() {
                target.0 = nearest(at.0);
            }
        });
    };
    contestant(world, step, |world| {
        let step_of = |enemy: Entity| world.get::<&Step>(enemy).expect("it is an enemy").0;
        checksum(world.query::<&Target>().iter().filter_map(|target| target.0).map(step_of).map(neighbours::digest))
    })
}
