//! What a user of hecs writes to find neighbours: a counting-sort grid, or the k-d trees of kiddo.

use bench_kit::jobs::checksum;
use bench_kit::jobs::neighbours::{self, ENEMIES_PER_TURRET, RADIUS, RANGE, Scatter, Vector};
use bench_kit::{Contestant, Setup, contestant};
use glam::Vec2;
use hecs::{Entity, World};
use kiddo::{ImmutableKdTree, MutableKdTree, SquaredEuclidean};

struct Position<V>(V);
struct Push<V>(V);

/// It is told the bounds of the world. A point outside them goes to the nearest cell.
struct Grid<V> {
    side: usize,
    starts: Vec<u32>,
    unsorted: Vec<(u32, V, u32)>,
    sorted: Vec<(V, u32)>,
}

impl<V: Vector> Grid<V> {
    #[inline(always)]
    fn cell(&self, at: V) -> usize {
        let along = |coordinate: f32| ((coordinate / RADIUS) as i32).clamp(1, self.side as i32 - 2) as usize;
        at.axes()[..V::AXES].iter().rev().fold(0, |cell, &coordinate| cell * self.side + along(coordinate))
    }

    fn build(&mut self, world: &mut World) {
        self.starts.fill(0);
        self.unsorted.clear();
        for (entity, at) in world.query_mut::<(Entity, &Position<V>)>() {
            let cell = self.cell(at.0);
            self.starts[cell] += 1;
            self.unsorted.push((cell as u32, at.0, entity.id()));
        }
        self.starts.iter_mut().fold(0, |sum, end| {
            *end += sum;
            *end
        });
        self.sorted.resize(self.unsorted.len(), Default::default());
        for &(cell, at, id) in self.unsorted.iter().rev() {
            self.starts[cell as usize] -= 1;
            self.sorted[self.starts[cell as usize] as usize] = (at, id);
        }
    }

    #[inline(always)]
    fn for_each_near(&self, at: V, id: u32, mut visit: impl FnMut(V)) {
        let (side, layers) = (self.side, if V::AXES == 3 { 3 } else { 1 });
        let corner = self.cell(at) - 1 - side - if V::AXES == 3 { side * side } else { 0 };
        for z in 0..layers {
            for first in [0, 1, 2].map(|y| corner + (z * side + y) * side) {
                for &(other, other_id) in &self.sorted[self.starts[first] as usize..self.starts[first + 3] as usize] {
                    if (at - other).length_squared() <= RADIUS * RADIUS && other_id != id {
                        visit(other);
                    }
                }
            }
        }
    }
}

pub(crate) fn separate<V: Vector>(setup: Setup, scatter: Scatter) -> Box<dyn Contestant> {
    let mut world = World::new();
    world.spawn_batch(
        (0..setup.entities).map(|at| (Position(scatter.point::<V>(at, setup.entities)), Push(V::default()))),
    );
    let side = (scatter.width::<V>(setup.entities) / RADIUS) as usize + 2;
    let mut grid =
        Grid { side, starts: vec![0; side.pow(V::AXES as u32) + 1], unsorted: Vec::new(), sorted: Vec::new() };
    let pool = (setup.threads > 1).then(|| crate::pool(setup.threads));
    let step = move |world: &mut World| {
        grid.build(world);
        let push_away = |(entity, at, push): (Entity, &Position<V>, &mut Push<V>)| {
            let mut sum = push.0;
            grid.for_each_near(at.0, entity.id(), |other| neighbours::separate(at.0, &mut sum, other));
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
