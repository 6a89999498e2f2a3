use bench_kit::jobs::{V2, checksum, particles};
use bench_kit::{Baseline, Contestant, Cost, Role, Setup, Simd, Target, Workload};
use bench_peers::{Job, entries};
use ecs::ScheduleBuilder;
use ecs::prelude::*;

use crate::support::{builder, populated, ticking};

/// Ten seconds. Much later all particles sit at the centre, and take other branches.
const LIFESPAN: u64 = 600;

pub(super) fn workloads() -> Vec<Workload> {
    vec![
        Workload::new("particles/10k", 10_000)
            .ours(one_system)
            .against(entries(Job::Particles))
            .lifespan(LIFESPAN)
            .target_at(Simd::Avx512, Target::times_best_peer(6.0))
            .target_at(Simd::Avx2, Target::times_best_peer(2.5)),
        Workload::new("particles/10M", 10_000_000)
            .ours(|setup| four_systems(setup, true))
            .with(Role::Reference, "ecs unfused", |setup| four_systems(setup, false))
            .against(entries(Job::ParticleSteps))
            .lifespan(LIFESPAN)
            .target_at(Simd::Avx512, Target::times_best_peer(4.0))
            .target_at(Simd::Avx2, Target::times_best_peer(2.5))
            .target(Target::Faster(1.7, Baseline::Contestant("ecs unfused"))),
        Workload::new("particles/10M/2-threads", 10_000_000)
            .threads(2)
            .ours(|setup| four_systems(setup, true))
            .against(entries(Job::ParticleSteps))
            .lifespan(LIFESPAN)
            .target(Target::times_best_peer(3.0)),
        Workload::new("memory", 10_000_000)
            .cost(Cost::Memory)
            .ours(one_system)
            .against(entries(Job::Memory))
            .target(Target::Bytes(32.5)),
    ]
}

#[derive(Component, Clone, Copy)]
struct Position(V2);

#[derive(Component, Clone, Copy)]
struct Velocity(V2);

#[system]
fn all_steps(position: &mut Position, velocity: &mut Velocity, time: Res<Time>) {
    particles::all_steps(&mut position.0, &mut velocity.0, time.dt());
}

#[system]
fn pull(position: &Position, velocity: &mut Velocity, time: Res<Time>) {
    particles::pull(&position.0, &mut velocity.0, time.dt());
}

#[system]
fn advance(position: &mut Position, velocity: &Velocity, time: Res<Time>) {
    particles::advance(&mut position.0, &velocity.0, time.dt());
}

#[system]
fn friction(velocity: &mut Velocity) {
    particles::friction(&mut velocity.0);
}

#[system]
fn bounce(position: &mut Position, velocity: &mut Velocity) {
    particles::bounce(&mut position.0, &mut velocity.0);
}

fn one_system(setup: Setup) -> Box<dyn Contestant> {
    simulation(setup, builder(setup).add(all_steps))
}

fn four_systems(setup: Setup, fusion: bool) -> Box<dyn Contestant> {
    simulation(setup, builder(setup).fusion(fusion).add((pull, advance, friction, bounce)))
}

fn simulation(setup: Setup, builder: ScheduleBuilder) -> Box<dyn Contestant> {
    let (world, _) = populated(setup, |index| {
        let (position, velocity) = particles::particle(index);
        (Position(position), Velocity(velocity))
    });
    ticking(world, builder, |world| checksum(world.query::<(&Position, &Velocity)>().iter().map(|(p, v)| (p.0, v.0))))
}
