//! Every vector level and every number of threads gives the bits of a scalar loop.
//!
//! Only an optimised build vectorises, so only there can the levels differ.

use ecs::prelude::*;
use std::hint::black_box;
use std::time::Duration;

/// Several chunks in each of two archetypes, ending inside a vector.
const ROWS: usize = 2 * 3077;
const TICKS: usize = 8;
const DT: Duration = Duration::from_millis(16);

#[derive(Component, Clone, Copy)]
struct Position([f32; 2]);

#[derive(Component, Clone, Copy)]
struct Velocity([f32; 2]);

#[derive(Component, Clone, Copy)]
struct Heat(f64);

#[derive(Component)]
struct Second;

#[derive(Resource, Default)]
struct Energy(f32);

impl Merge for Energy {
    fn merge(&mut self, other: Self) {
        self.0 += other.0;
    }
}

// The bodies have what a compiler could get wrong for speed: products that feed sums, a division by
// a root, an explicit fused multiply-add, branches, conversions and subnormal numbers.

#[inline(always)]
fn pulled(Position([x, y]): Position, Velocity([vx, vy]): Velocity, dt: f32) -> Velocity {
    let pull = 9.0 / (x * x + y * y + 0.01).sqrt();
    Velocity([(vx - x * pull * dt) * 0.99, (-y * pull).mul_add(dt, vy)])
}

#[inline(always)]
fn moved(Position([x, y]): Position, Velocity([vx, vy]): Velocity, dt: f32) -> Position {
    Position([x + vx * dt, (y + vy * dt).clamp(-0.9, 0.9)])
}

#[inline(always)]
fn heated(Heat(heat): Heat, Velocity([vx, _]): Velocity) -> Option<Heat> {
    (vx > 0.0).then(|| Heat(heat / 3.0 + f64::from((vx * 100.0).floor() as i32) * 1e-310))
}

#[system(parallel)]
fn pull(position: &Position, velocity: &mut Velocity, time: Res<Time>) {
    *velocity = pulled(*position, *velocity, time.dt());
}

#[system(parallel)]
fn advance(position: &mut Position, velocity: &Velocity, time: Res<Time>) {
    *position = moved(*position, *velocity, time.dt());
}

#[system(parallel)]
fn warm(mut heat: Mut<Heat>, velocity: &Velocity) {
    if let Some(new) = heated(*heat, *velocity) {
        *heat = new;
    }
}

#[system(parallel)]
fn measure(velocity: &Velocity, mut energy: Reduce<Energy>) {
    energy.0 += velocity.0[0] * velocity.0[0] + velocity.0[1] * velocity.0[1];
}

type Body = (Position, Velocity, Heat);

fn bodies() -> Vec<Body> {
    let mut rng = fastrand::Rng::with_seed(3);
    let mut pair = || [rng.f32() * 2.0 - 1.0, rng.f32() * 2.0 - 1.0];
    (0..ROWS).map(|at| (Position(pair()), Velocity(pair()), Heat(at as f64 * 1e-309))).collect()
}

fn bits((position, velocity, heat): Body) -> ([u32; 2], [u32; 2], u64) {
    (position.0.map(f32::to_bits), velocity.0.map(f32::to_bits), heat.0.to_bits())
}

fn scalar_result() -> Vec<Body> {
    let (mut bodies, dt) = (bodies(), DT.as_secs_f32());
    for _ in 0..TICKS {
        // `black_box` keeps this loop from being vectorised too.
        for (position, velocity, heat) in bodies.iter_mut().map(black_box) {
            *velocity = pulled(*position, *velocity, dt);
            *position = moved(*position, *velocity, dt);
            *heat = heated(*heat, *velocity).unwrap_or(*heat);
        }
    }
    bodies
}

#[test]
fn every_vector_level_on_one_and_four_threads() {
    let (expected, mut first_energy) = (scalar_result(), None);
    for simd in [Simd::Baseline, Simd::Avx2, Simd::Avx512].into_iter().filter(|&level| level <= Simd::detect()) {
        for (threads, fusion) in [(1, false), (1, true), (4, false), (4, true)] {
            let (mut world, mut bodies) = (World::new(), bodies().into_iter());
            world.insert_resource(Energy::default());
            world.spawn_batch(bodies.by_ref().take(ROWS / 2));
            world.spawn_batch(bodies.map(|body| (body, Second)));
            let builder =
                Schedule::builder().max_simd(simd).threads(threads).fusion(fusion).fork_threshold(Duration::ZERO);
            let mut schedule = builder.add((pull, advance, warm, measure)).build().unwrap();
            (0..TICKS).for_each(|_| schedule.tick(&mut world, DT).unwrap());

            let setup = format!("{simd}, {threads} threads, fusion {fusion}");
            let is_threaded = cfg!(feature = "threads") && threads > 1;
            for system in schedule.explain().systems {
                assert_eq!((system.simd, system.threaded_runs > 0), (Some(simd), is_threaded), "{setup}");
            }
            let found = world.query::<(&Position, &Velocity, &Heat)>().iter().map(|(p, v, h)| bits((*p, *v, *h)));
            assert!(found.eq(expected.iter().copied().map(bits)), "{setup}");
            let energy = world.resource::<Energy>().0;
            assert!(energy.is_normal() && energy.to_bits() == *first_energy.get_or_insert(energy.to_bits()), "{setup}");
        }
    }
}
