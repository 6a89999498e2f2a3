//! The `slices` idiom iterates contiguously and bypasses change detection, which nothing here reads.

use bench_kit::jobs::particles::{advance, all_steps, bounce, friction, particle, pull};
use bench_kit::jobs::{DT, SCHEDULE_SYSTEMS, checksum, integrate};
use bench_kit::{Contestant, Setup, contestant};
use bevy_ecs::prelude::*;
use bevy_ecs::query::ContiguousQueryData;
use bevy_ecs::query::IterQueryData;
use bevy_tasks::{ComputeTaskPool, TaskPoolBuilder};

use super::{Data, Position, Position3, Velocity, Velocity3, serial, spread};

fn particle_contestant(setup: Setup, mut schedule: Schedule) -> Box<dyn Contestant> {
    let mut world = World::new();
    world.spawn_batch((0..setup.entities).map(particle).map(|(p, v)| (Position(p), Velocity(v))));
    contestant(
        world,
        move |world| schedule.run(world),
        |world| checksum(world.query::<(&Position, &Velocity)>().iter(world).map(|(p, v)| (p.0, v.0))),
    )
}

pub(super) fn particles(setup: Setup) -> Box<dyn Contestant> {
    fn step(mut query: Query<(&mut Position, &mut Velocity)>) {
        query.iter_mut().for_each(|(mut p, mut v)| all_steps(&mut p.0, &mut v.0, DT));
    }
    particle_contestant(setup, serial(step))
}

pub(super) fn particle_slices(setup: Setup) -> Box<dyn Contestant> {
    fn step(mut query: Query<(&mut Position, &mut Velocity)>) {
        for (mut p, mut v) in query.contiguous_iter_mut().unwrap() {
            let rows = p.bypass_change_detection().iter_mut().zip(v.bypass_change_detection());
            rows.for_each(|(p, v)| all_steps(&mut p.0, &mut v.0, DT));
        }
    }
    particle_contestant(setup, serial(step))
}

fn each_slice<D: ContiguousQueryData + IterQueryData>(
    mut query: Query<D>,
    threaded: bool,
    body: impl Fn(D::Contiguous<'_, '_>) + Send + Sync + Clone,
) {
    if threaded {
        query.contiguous_par_iter_mut().unwrap().for_each(body);
    } else {
        query.contiguous_iter_mut().unwrap().for_each(body);
    }
}

pub(super) fn particle_steps(setup: Setup) -> Box<dyn Contestant> {
    let threaded = setup.threads > 1;
    if threaded {
        ComputeTaskPool::get_or_init(|| TaskPoolBuilder::new().num_threads(setup.threads).build());
    }
    let steps = (
        move |query: Query<(&Position, &mut Velocity)>| {
            each_slice(query, threaded, |(p, mut v)| {
                p.iter().zip(v.bypass_change_detection()).for_each(|(p, v)| pull(&p.0, &mut v.0, DT));
            });
        },
        move |query: Query<(&mut Position, &Velocity)>| {
            each_slice(query, threaded, |(mut p, v)| {
                p.bypass_change_detection().iter_mut().zip(v).for_each(|(p, v)| advance(&mut p.0, &v.0, DT));
            });
        },
        move |query: Query<&mut Velocity>| {
            each_slice(query, threaded, |mut v| {
                v.bypass_change_detection().iter_mut().for_each(|v| friction(&mut v.0))
            });
        },
        move |query: Query<(&mut Position, &mut Velocity)>| {
            each_slice(query, threaded, |(mut p, mut v)| {
                let rows = p.bypass_change_detection().iter_mut().zip(v.bypass_change_detection());
                rows.for_each(|(p, v)| bounce(&mut p.0, &mut v.0));
            });
        },
    );
    particle_contestant(setup, serial(steps.chain()))
}

fn integrate_contestant(setup: Setup, mut schedule: Schedule) -> Box<dyn Contestant> {
    let mut world = World::new();
    world.spawn_batch((0..setup.entities).map(integrate::body).map(|(p, v)| (Position3(p), Velocity3(v))));
    contestant(
        world,
        move |world| schedule.run(world),
        |world| checksum(world.query::<&Position3>().iter(world).map(|p| p.0)),
    )
}

pub(super) fn integrate(setup: Setup) -> Box<dyn Contestant> {
    fn step(mut query: Query<(&mut Position3, &Velocity3)>) {
        query.iter_mut().for_each(|(mut p, v)| p.0.add_scaled(&v.0, DT));
    }
    integrate_contestant(setup, serial(step))
}

pub(super) fn integrate_slices(setup: Setup) -> Box<dyn Contestant> {
    fn step(mut query: Query<(&mut Position3, &Velocity3)>) {
        for (mut p, v) in query.contiguous_iter_mut().unwrap() {
            p.bypass_change_detection().iter_mut().zip(v).for_each(|(p, v)| p.0.add_scaled(&v.0, DT));
        }
    }
    integrate_contestant(setup, serial(step))
}

fn add_one(mut query: Query<&mut Data>) {
    query.iter_mut().for_each(|mut data| data.0 += 1.0);
}

fn add_one_to_slices(mut query: Query<&mut Data>) {
    for mut data in query.contiguous_iter_mut().unwrap() {
        data.bypass_change_detection().iter_mut().for_each(|data| data.0 += 1.0);
    }
}

/// `step` gets a world of [`Data`] in the archetypes of the setup.
fn data_contestant(setup: Setup, step: impl FnMut(&mut World) + 'static) -> Box<dyn Contestant> {
    let (world, _) = spread(setup, |index| Data(index as f32));
    contestant(world, step, |world| checksum(world.query::<&Data>().iter(world).map(|data| data.0)))
}

/// A held query, since a schedule's own cost would show at this size.
fn fragmented_with(setup: Setup, system: impl Fn(Query<&mut Data>) + 'static) -> Box<dyn Contestant> {
    let mut state = None;
    data_contestant(setup, move |world| system(state.get_or_insert_with(|| world.query()).query_mut(world)))
}

pub(super) fn fragmented(setup: Setup) -> Box<dyn Contestant> {
    fragmented_with(setup, add_one)
}

pub(super) fn fragmented_slices(setup: Setup) -> Box<dyn Contestant> {
    fragmented_with(setup, add_one_to_slices)
}

fn schedule_with<M>(setup: Setup, system: impl IntoSystem<(), (), M> + Copy) -> Box<dyn Contestant> {
    let mut schedule = serial(system);
    for _ in 1..SCHEDULE_SYSTEMS {
        schedule.add_systems(system);
    }
    data_contestant(setup, move |world| schedule.run(world))
}

pub(super) fn schedule(setup: Setup) -> Box<dyn Contestant> {
    schedule_with(setup, add_one)
}

pub(super) fn schedule_slices(setup: Setup) -> Box<dyn Contestant> {
    schedule_with(setup, add_one_to_slices)
}
