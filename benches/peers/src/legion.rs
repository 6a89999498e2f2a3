//! legion detects changes per archetype only, and has no relations. Its queries run here without a
//! schedule, which would only add to their time.

use bench_kit::jobs::particles::{advance, all_steps, bounce, friction, particle, pull};
use bench_kit::jobs::structure::{Lookups, row};
use bench_kit::jobs::{DT, Digest, SCHEDULE_SYSTEMS, V2, V3, checksum, fragmented, integrate, pair_walk};
use bench_kit::{Contestant, Entry, Setup, contestant, for_each_marker, prepared_contestant};
use legion::{Entity, EntityStore, IntoQuery, IntoSoa, Resources, Schedule, SystemBuilder, World};

use crate::{Job, peer};

crate::components!();

pub(crate) fn entries(job: Job) -> Vec<Entry> {
    let only = |build: fn(Setup) -> Box<dyn Contestant>| vec![peer("legion", build)];
    match job {
        Job::Particles | Job::Memory => only(particles),
        Job::ParticleSteps => only(particle_steps),
        Job::Integrate => only(integrate),
        Job::Fragmented => only(fragmented),
        Job::PairWalk => only(pair_walk),
        Job::SpawnBatch => vec![peer("legion", spawn_batch), peer("legion columns", spawn_columns)],
        Job::SpawnEach => only(spawn_each),
        Job::Despawn => only(despawn),
        Job::AddRemove => only(add_remove),
        Job::Get => only(get),
        Job::Schedule => only(schedule),
        Job::Sparse(_) | Job::Realistic | Job::Targeted | Job::PredatorPrey | Job::Homing => Vec::new(),
    }
}

fn particle_world(setup: Setup) -> World {
    let mut world = World::default();
    world.extend((0..setup.entities).map(particle).map(|(p, v)| (Position(p), Velocity(v))));
    world
}

fn particle_checksum(world: &mut World) -> u64 {
    checksum(<(&Position, &Velocity)>::query().iter(world).map(|(p, v)| (p.0, v.0)))
}

fn particles(setup: Setup) -> Box<dyn Contestant> {
    let mut query = <(&mut Position, &mut Velocity)>::query();
    let step = move |world: &mut World| query.for_each_mut(world, |(p, v)| all_steps(&mut p.0, &mut v.0, DT));
    contestant(particle_world(setup), step, particle_checksum)
}

fn particle_steps(setup: Setup) -> Box<dyn Contestant> {
    let mut pulled = <(&Position, &mut Velocity)>::query();
    let mut advanced = <(&mut Position, &Velocity)>::query();
    let mut slowed = <&mut Velocity>::query();
    let mut bounced = <(&mut Position, &mut Velocity)>::query();
    let pool = (setup.threads > 1).then(|| crate::pool(setup.threads));
    let step = move |world: &mut World| {
        macro_rules! steps {
            ($each:ident) => {{
                pulled.$each(world, |(p, v)| pull(&p.0, &mut v.0, DT));
                advanced.$each(world, |(p, v)| advance(&mut p.0, &v.0, DT));
                slowed.$each(world, |v| friction(&mut v.0));
                bounced.$each(world, |(p, v)| bounce(&mut p.0, &mut v.0));
            }};
        }
        match &pool {
            None => steps!(for_each_mut),
            Some(pool) => pool.install(|| steps!(par_for_each_mut)),
        }
    };
    contestant(particle_world(setup), step, particle_checksum)
}

fn integrate(setup: Setup) -> Box<dyn Contestant> {
    let mut world = World::default();
    world.extend((0..setup.entities).map(integrate::body).map(|(p, v)| (Position3(p), Velocity3(v))));
    let mut query = <(&mut Position3, &Velocity3)>::query();
    contestant(
        world,
        move |world| query.for_each_mut(world, |(p, v)| p.0.add_scaled(&v.0, DT)),
        |world| checksum(<&Position3>::query().iter(world).map(|p| p.0)),
    )
}

fn data_checksum(world: &mut World) -> u64 {
    checksum(<&Data>::query().iter(world).map(|data| data.0))
}

/// A `component` per entity, spread over the archetypes, and the handles in order.
fn spread<T: legion::storage::Component>(setup: Setup, component: impl Fn(usize) -> T) -> (World, Vec<Entity>) {
    struct Marker<const BIT: u32>;
    let mut world = World::default();
    let spawn = |index| {
        let entity = world.push((component(index),));
        let mut entry = world.entry(entity).unwrap();
        for_each_marker!(BIT in fragmented::markers(index, setup.archetypes) => entry.add_component(Marker::<BIT>));
        entity
    };
    let handles = (0..setup.entities).map(spawn).collect();
    (world, handles)
}

fn fragmented(setup: Setup) -> Box<dyn Contestant> {
    let (world, _) = spread(setup, |index| Data(index as f32));
    let mut query = <&mut Data>::query();
    contestant(world, move |world| query.for_each_mut(world, |data| data.0 += 1.0), data_checksum)
}

fn schedule(setup: Setup) -> Box<dyn Contestant> {
    let mut world = World::default();
    world.extend((0..setup.entities).map(|index| (Data(index as f32),)));
    let mut builder = Schedule::builder();
    for _ in 0..SCHEDULE_SYSTEMS {
        let system = SystemBuilder::new("add_one").with_query(<&mut Data>::query());
        // Thread-local systems run in turn, without a hand-off to the pool.
        builder.add_thread_local(system.build(|_, world, (), query| query.for_each_mut(world, |data| data.0 += 1.0)));
    }
    let (mut schedule, mut resources) = (builder.build(), Resources::default());
    contestant(world, move |world| schedule.execute(world, &mut resources), data_checksum)
}

fn pair_walk(setup: Setup) -> Box<dyn Contestant> {
    struct Links(Vec<(Entity, f32)>);
    let mut world = World::default();
    let bundles =
        (0..setup.entities).map(|index| (Position3(pair_walk::position(index)), Force::default(), Links(Vec::new())));
    let handles = world.extend(bundles).to_vec();
    for (index, links) in <&mut Links>::query().iter_mut(&mut world).enumerate() {
        let targets = pair_walk::links(index, handles.len());
        links.0 = targets.iter().map(|&(target, weight)| (handles[target], weight)).collect();
    }
    let mut sources = <(&mut Force, &Links)>::query();
    contestant(
        world,
        move |world| {
            let (mut own, rest) = world.split_for_query(&sources);
            sources.for_each_mut(&mut own, |(force, links)| {
                for &(target, weight) in &links.0 {
                    let target = rest.entry_ref(target).unwrap();
                    force.0.add_scaled(&target.get_component::<Position3>().unwrap().0, weight);
                }
            });
        },
        |world| checksum(<&Force>::query().iter(world).map(|force| force.0)),
    )
}

#[inline(always)]
fn bundle(index: usize) -> (Transform, Position3, Rotation, Velocity3) {
    let (transform, position, rotation, velocity) = row(index);
    (Transform(transform), Position3(position), Rotation(rotation), Velocity3(velocity))
}

fn bundle_checksum(world: &mut World) -> u64 {
    let mut rows = <(&Transform, &Position3, &Rotation, &Velocity3)>::query();
    checksum(rows.iter(world).map(|(t, p, r, v)| (t.0, p.0, r.0, v.0)))
}

fn spawning(step: impl FnMut(&mut World) + 'static) -> Box<dyn Contestant> {
    prepared_contestant(World::default(), World::clear, step, bundle_checksum)
}

fn spawn_batch(setup: Setup) -> Box<dyn Contestant> {
    spawning(move |world| {
        world.extend((0..setup.entities).map(bundle));
    })
}

fn spawn_columns(setup: Setup) -> Box<dyn Contestant> {
    spawning(move |world| {
        let columns: (Vec<_>, Vec<_>, Vec<_>, Vec<_>) = (0..setup.entities).map(bundle).collect();
        world.extend(columns.into_soa());
    })
}

fn spawn_each(setup: Setup) -> Box<dyn Contestant> {
    spawning(move |world| {
        for index in 0..setup.entities {
            world.push(bundle(index));
        }
    })
}

fn despawn(setup: Setup) -> Box<dyn Contestant> {
    prepared_contestant(
        (World::default(), Vec::new()),
        move |(world, handles)| *handles = world.extend((0..setup.entities).map(bundle)).to_vec(),
        |(world, handles)| handles.iter().for_each(|&entity| assert!(world.remove(entity))),
        |(world, handles)| (bundle_checksum(world), handles.len() as u64).digest(),
    )
}

fn add_remove(setup: Setup) -> Box<dyn Contestant> {
    let mut world = World::default();
    let handles = world.extend((0..setup.entities as u32).map(|index| (Index(index),))).to_vec();
    contestant(
        (world, 0_u64),
        move |(world, removed)| {
            handles.iter().for_each(|&entity| world.entry(entity).unwrap().add_component(Data(1.0)));
            handles.iter().for_each(|&entity| world.entry(entity).unwrap().remove_component::<Data>());
            *removed += handles.len() as u64;
        },
        |(world, removed)| {
            (checksum(<&Index>::query().iter(world).map(|index| index.0)), *removed)
                .digest()
                .wrapping_add(data_checksum(world))
        },
    )
}

fn get(setup: Setup) -> Box<dyn Contestant> {
    let (world, handles) = spread(setup, |index| Index(index as u32));
    prepared_contestant(
        Lookups::new(handles),
        Lookups::draw,
        move |lookups| {
            lookups.sum += lookups
                .list
                .iter()
                .map(|&entity| u64::from(world.entry_ref(entity).unwrap().get_component::<Index>().unwrap().0))
                .sum::<u64>()
        },
        |lookups| lookups.sum,
    )
}
