use bench_kit::jobs::checksum;
use bench_kit::jobs::neighbours::{self, ENEMIES_PER_TURRET, RADIUS, RANGE, Scatter, Vector};
use bench_kit::{Baseline, Contestant, Setup, Simd, Target, Workload};
use ecs::prelude::*;
use ecs::{Near, Nearby, Point};
use glam::{Vec2, Vec3};

use crate::support::{builder, populated, ticking};

const POINTS: usize = 20_000;

pub(super) fn workloads() -> Vec<Workload> {
    let even = |name, neighbours, avx2, avx512| {
        separating::<Vec2>(name, POINTS, Scatter::Even(neighbours))
            .target_at(Simd::Avx2, Target::times_best_peer(avx2))
            .target_at(Simd::Avx512, Target::times_best_peer(avx512))
    };
    let heavy = |name, neighbours, avx512| {
        let scatter = Scatter::Even(neighbours);
        Workload::new(name, POINTS)
            .ours(move |setup| flowing(setup, scatter))
            .against(bench_peers::flowing(scatter))
            .target_at(Simd::Avx2, Target::NO_SLOWER)
            .target_at(Simd::Avx512, Target::times_best_peer(avx512))
    };
    vec![
        even("neighbours/3", 3.0, 2.7, 3.5),
        even("neighbours/10", 10.0, 3.6, 5.0),
        even("neighbours/40", 40.0, 4.0, 5.5),
        separating::<Vec2>("neighbours/10/2-threads", POINTS, Scatter::Even(10.0))
            .threads(2)
            .target(Target::Faster(1.7, Baseline::Workload("neighbours/10"))),
        separating::<Vec2>("neighbours/10/200k", 10 * POINTS, Scatter::Even(10.0)),
        separating::<Vec3>("neighbours/10/3D", POINTS, Scatter::Even(10.0)).target(Target::times_best_peer(3.5)),
        separating::<Vec2>("neighbours/10/stray", POINTS, Scatter::WithStray),
        separating::<Vec2>("neighbours/clusters", POINTS, Scatter::Clustered),
        heavy("neighbours/heavy/3", 3.0, 2.0),
        heavy("neighbours/heavy/10", 10.0, 2.3),
        heavy("neighbours/heavy/40", 40.0, 3.3),
        Workload::new("nearest", POINTS)
            .ours(nearest)
            .against(bench_peers::aiming())
            .target(Target::times_best_peer(2.0)),
    ]
}

#[derive(Component, Clone, Copy)]
struct Position<V: Vector>(V);

impl Point for Position<Vec2> {
    type Coords = [f32; 2];
    fn coords(&self) -> [f32; 2] {
        self.0.into()
    }
}

impl Point for Position<Vec3> {
    type Coords = [f32; 3];
    fn coords(&self) -> [f32; 3] {
        self.0.into()
    }
}

#[derive(Component, Clone, Copy)]
struct Push<V: Vector>(V);

#[for_each_pair(Near<Position<V>>, within = RADIUS)]
fn separate<V: Vector>(at: &Position<V>, push: &mut Push<V>, #[target] other: &Position<V>)
where
    Position<V>: Point,
{
    neighbours::separate(at.0, &mut push.0, other.0);
}

fn separating<V: Vector>(name: &'static str, points: usize, scatter: Scatter) -> Workload
where
    Position<V>: Point,
{
    let ours = move |setup: Setup| {
        let (world, _) = populated(setup, |at| (Position(scatter.point::<V>(at, setup.entities)), Push(V::default())));
        ticking(world, builder(setup).add(separate::<V>), |world| {
            checksum(world.query::<&Push<V>>().iter().map(|push| neighbours::digest(push.0)))
        })
    };
    Workload::new(name, points).ours(ours).against(bench_peers::separating::<V>(scatter))
}

#[derive(Component, Clone, Copy)]
struct Drift(Vec2);

#[for_each_pair(Near<Position<Vec2>>, within = RADIUS)]
fn flow(at: &Position<Vec2>, push: &mut Push<Vec2>, #[target] other: &Position<Vec2>, #[target] drift: &Drift) {
    neighbours::flow(at.0, &mut push.0, other.0, drift.0, ecs::math::exp);
}

fn flowing(setup: Setup, scatter: Scatter) -> Box<dyn Contestant> {
    let place = |at| Position(scatter.point::<Vec2>(at, setup.entities));
    let (world, _) = populated(setup, |at| (place(at), Drift(neighbours::drift(at)), Push(Vec2::ZERO)));
    ticking(world, builder(setup).add(flow), |world| {
        checksum(world.query::<&Push<Vec2>>().iter().map(|push| neighbours::digest(push.0)))
    })
}

#[derive(Component, Clone, Copy)]
struct Step(Vec2);

#[derive(Component)]
struct Turret(Option<Entity>);

#[system]
fn advance(at: &mut Position<Vec2>, step: &Step) {
    at.0 += step.0;
}

#[system]
fn aim(at: &Position<Vec2>, turret: &mut Turret, enemies: Nearby<Position<Vec2>, With<Step>>) {
    turret.0 = enemies.nearest(at.coords(), RANGE).map(|(enemy, _)| enemy);
}

fn nearest(setup: Setup) -> Box<dyn Contestant> {
    let (mut world, _) = populated(setup, |at| (Position(neighbours::enemy(at).0), Step(neighbours::enemy(at).1)));
    world.spawn_batch(
        (0..setup.entities / ENEMIES_PER_TURRET).map(|at| (Position(neighbours::turret(at)), Turret(None))),
    );
    ticking(world, builder(setup).add((advance, aim)), |world| {
        let step_of = |enemy: Entity| world.get::<Step>(enemy).expect("it is an enemy").0;
        checksum(world.query::<&Turret>().iter().filter_map(|turret| turret.0).map(step_of).map(neighbours::digest))
    })
}
