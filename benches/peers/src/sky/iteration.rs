//! The `chunks` idiom hands slices to a function that is not inlined, so the compiler knows that they do not overlap.

use bench_kit::jobs::particles::{advance, all_steps, bounce, friction, particle, pull};
use bench_kit::jobs::{DT, SCHEDULE_SYSTEMS, integrate};
use bench_kit::{Contestant, Setup, contestant};
use sky_ecs::{PreparedQuery, Update, View, World};

use super::{Data, Position, Position3, Velocity, Velocity3, checksum, spread, tick};

fn particle_contestant(setup: Setup, step: impl FnMut(&mut World) + 'static) -> Box<dyn Contestant> {
    let mut world = World::new();
    world.spawn_batch((0..setup.entities).map(particle).map(|(p, v)| (Position(p), Velocity(v))));
    contestant(world, step, |world| checksum!(world, |p: Position, v: Velocity| (p.0, v.0)))
}

pub(super) fn particles(setup: Setup) -> Box<dyn Contestant> {
    let mut query = PreparedQuery::<(&mut Position, &mut Velocity)>::new();
    particle_contestant(setup, move |world| query.for_each(world, |p, v| all_steps(&mut p.0, &mut v.0, DT)))
}

pub(super) fn particle_chunks(setup: Setup) -> Box<dyn Contestant> {
    #[inline(never)]
    fn step(p: &mut [Position], v: &mut [Velocity]) {
        p.iter_mut().zip(v).for_each(|(p, v)| all_steps(&mut p.0, &mut v.0, DT));
    }
    let mut query = PreparedQuery::<(&mut Position, &mut Velocity)>::new();
    particle_contestant(setup, move |world| query.for_each_chunk(world, step))
}

/// Lets a world go to a pool of our own size. Its parallel queries use the pool that they are called in.
struct Lent<'w>(&'w mut World);

// SAFETY: a `World` is not `Send` because it may hold values that are not. That of the particles holds only floats.
unsafe impl Send for Lent<'_> {}

pub(super) fn particle_steps(setup: Setup) -> Box<dyn Contestant> {
    macro_rules! steps {
        ($world:ident, $each:ident) => {{
            $world.query_mut::<(&Position, &mut Velocity)>().$each(|p, v| {
                p.iter().zip(v).for_each(|(p, v)| pull(&p.0, &mut v.0, DT));
            });
            $world.query_mut::<(&mut Position, &Velocity)>().$each(|p, v| {
                p.iter_mut().zip(v).for_each(|(p, v)| advance(&mut p.0, &v.0, DT));
            });
            $world.query_mut::<&mut Velocity>().$each(|v| v.iter_mut().for_each(|v| friction(&mut v.0)));
            $world.query_mut::<(&mut Position, &mut Velocity)>().$each(|p, v| {
                p.iter_mut().zip(v).for_each(|(p, v)| bounce(&mut p.0, &mut v.0));
            });
        }};
    }
    fn on_threads(Lent(world): Lent) {
        steps!(world, par_for_each_chunk);
    }
    let pool = (setup.threads > 1).then(|| crate::pool(setup.threads));
    particle_contestant(setup, move |world| match &pool {
        None => steps!(world, for_each_chunk),
        Some(pool) => {
            let world = Lent(world);
            pool.install(|| on_threads(world));
        }
    })
}

fn body_contestant(setup: Setup, step: impl FnMut(&mut World) + 'static) -> Box<dyn Contestant> {
    let mut world = World::new();
    world.spawn_batch((0..setup.entities).map(integrate::body).map(|(p, v)| (Position3(p), Velocity3(v))));
    contestant(world, step, |world| checksum!(world, |p: Position3| p.0))
}

pub(super) fn integrate(setup: Setup) -> Box<dyn Contestant> {
    let mut query = PreparedQuery::<(&mut Position3, &Velocity3)>::new();
    body_contestant(setup, move |world| query.for_each(world, |p, v| p.0.add_scaled(&v.0, DT)))
}

pub(super) fn integrate_chunks(setup: Setup) -> Box<dyn Contestant> {
    #[inline(never)]
    fn step(p: &mut [Position3], v: &[Velocity3]) {
        p.iter_mut().zip(v).for_each(|(p, v)| p.0.add_scaled(&v.0, DT));
    }
    let mut query = PreparedQuery::<(&mut Position3, &Velocity3)>::new();
    body_contestant(setup, move |world| query.for_each_chunk(world, step))
}

fn data_world(setup: Setup) -> World {
    spread(setup, |index| Data(index as f32)).0
}

fn data_contestant(world: World, step: impl FnMut(&mut World) + 'static) -> Box<dyn Contestant> {
    contestant(world, step, |world| checksum!(world, |data: Data| data.0))
}

/// One slice overlaps nothing, so this is best inlined.
#[inline(always)]
fn add_one(data: &mut [Data]) {
    data.iter_mut().for_each(|data| data.0 += 1.0);
}

pub(super) fn fragmented(setup: Setup) -> Box<dyn Contestant> {
    let mut query = PreparedQuery::<&mut Data>::new();
    data_contestant(data_world(setup), move |world| query.for_each(world, |data| data.0 += 1.0))
}

pub(super) fn fragmented_chunks(setup: Setup) -> Box<dyn Contestant> {
    let mut query = PreparedQuery::<&mut Data>::new();
    data_contestant(data_world(setup), move |world| query.for_each_chunk(world, add_one))
}

pub(super) fn schedule(setup: Setup) -> Box<dyn Contestant> {
    let mut world = data_world(setup);
    for _ in 0..SCHEDULE_SYSTEMS {
        world.stage(Update).add(|data: View<&mut Data>| data.for_each_chunk(add_one));
    }
    data_contestant(world, tick)
}

/// A list of closures, each with its own query, in place of the schedule.
pub(super) fn closures(setup: Setup) -> Box<dyn Contestant> {
    let system = |_| -> Box<dyn FnMut(&mut World)> {
        let mut query = PreparedQuery::<&mut Data>::new();
        Box::new(move |world| query.for_each_chunk(world, add_one))
    };
    let mut systems: Vec<_> = (0..SCHEDULE_SYSTEMS).map(system).collect();
    data_contestant(data_world(setup), move |world| systems.iter_mut().for_each(|system| system(world)))
}
