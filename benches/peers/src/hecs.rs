//! hecs has no scheduler and no relations: systems are loops, and links are components.
//! Its `for_each` is much faster than a `for` loop over small archetypes.

use bench_kit::jobs::particles::{advance, all_steps, bounce, friction, particle, pull};
use bench_kit::jobs::predator_prey::{self, Herd};
use bench_kit::jobs::structure::{Lookups, row};
use bench_kit::jobs::writes::{self, Batches, Order};
use bench_kit::jobs::{
    DT, Digest, SCHEDULE_SYSTEMS, V2, V3, checksum, fragmented, homing, integrate, neighbours, pair_walk,
};
use bench_kit::{Contestant, Entry, Setup, contestant, for_each_marker, prepared_contestant};
use glam::Vec2;
use hecs::{ChangeTracker, ColumnBatchType, Entity, PreparedQuery, Query, World};
use rayon::prelude::*;

use crate::{Job, peer};

crate::components!();

pub(crate) fn entries(job: Job) -> Vec<Entry> {
    const LISTED: &str = "hecs with a list of writes";
    let only = |build: fn(Setup) -> Box<dyn Contestant>| vec![peer("hecs", build)];
    match job {
        Job::Particles | Job::Memory => only(particles),
        Job::ParticleSteps => only(particle_steps),
        Job::Integrate => only(integrate),
        Job::Fragmented => vec![peer("hecs", fragmented), peer("hecs prepared", fragmented_prepared)],
        Job::Sparse(order) => vec![
            peer("hecs", move |setup| sparse(setup, order, Finding::Tracker)),
            peer(LISTED, move |setup| sparse(setup, order, Finding::List)),
        ],
        Job::Realistic => vec![
            peer("hecs", |setup| realistic(setup, Finding::Tracker)),
            peer(LISTED, |setup| realistic(setup, Finding::List)),
        ],
        Job::Targeted => vec![peer("hecs with a list of hits", targeted)],
        Job::PairWalk => only(pair_walk),
        Job::PredatorPrey => only(predator_prey),
        Job::Homing => only(homing),
        Job::SpawnBatch => vec![peer("hecs", spawn_batch), peer("hecs columns", spawn_columns)],
        Job::SpawnEach => only(spawn_each),
        Job::Despawn => only(despawn),
        Job::AddRemove => only(add_remove),
        Job::Get => only(get),
        Job::Schedule => only(schedule),
    }
}

fn particle_world(setup: Setup) -> World {
    let mut world = World::new();
    world.spawn_batch((0..setup.entities).map(particle).map(|(p, v)| (Position(p), Velocity(v))));
    world
}

fn particle_checksum(world: &mut World) -> u64 {
    checksum(world.query_mut::<(&Position, &Velocity)>().into_iter().map(|(p, v)| (p.0, v.0)))
}

fn particles(setup: Setup) -> Box<dyn Contestant> {
    let step = |world: &mut World| {
        world
            .query_mut::<(&mut Position, &mut Velocity)>()
            .into_iter()
            .for_each(|(p, v)| all_steps(&mut p.0, &mut v.0, DT));
    };
    contestant(particle_world(setup), step, particle_checksum)
}

fn each<Q: Query>(world: &mut World, pool: Option<&rayon::ThreadPool>, body: impl Fn(Q::Item<'_>) + Sync)
where
    for<'a> Q::Item<'a>: Send,
{
    match pool {
        None => world.query_mut::<Q>().into_iter().for_each(body),
        Some(pool) => pool.install(|| {
            let batches = world.query_mut::<Q>().into_iter_batched(1 << 16);
            batches.par_bridge().for_each(|batch| batch.for_each(&body));
        }),
    }
}

fn particle_steps(setup: Setup) -> Box<dyn Contestant> {
    let pool = (setup.threads > 1).then(|| crate::pool(setup.threads));
    let step = move |world: &mut World| {
        let pool = pool.as_ref();
        each::<(&Position, &mut Velocity)>(world, pool, |(p, v)| pull(&p.0, &mut v.0, DT));
        each::<(&mut Position, &Velocity)>(world, pool, |(p, v)| advance(&mut p.0, &v.0, DT));
        each::<&mut Velocity>(world, pool, |v| friction(&mut v.0));
        each::<(&mut Position, &mut Velocity)>(world, pool, |(p, v)| bounce(&mut p.0, &mut v.0));
    };
    contestant(particle_world(setup), step, particle_checksum)
}

fn integrate(setup: Setup) -> Box<dyn Contestant> {
    let mut world = World::new();
    world.spawn_batch((0..setup.entities).map(integrate::body).map(|(p, v)| (Position3(p), Velocity3(v))));
    contestant(
        world,
        |world| {
            world.query_mut::<(&mut Position3, &Velocity3)>().into_iter().for_each(|(p, v)| p.0.add_scaled(&v.0, DT));
        },
        |world| checksum(world.query_mut::<&Position3>().into_iter().map(|p| p.0)),
    )
}

/// A `component` per entity, spread over the archetypes, and the handles in order.
fn spread<T: hecs::Component>(setup: Setup, component: impl Fn(usize) -> T) -> (World, Vec<Entity>) {
    struct Marker<const BIT: u32>;
    let mut world = World::new();
    let spawn = |index| {
        let mut builder = hecs::EntityBuilder::new();
        for_each_marker!(BIT in fragmented::markers(index, setup.archetypes) => builder.add(Marker::<BIT>));
        world.spawn(builder.add(component(index)).build())
    };
    let handles = (0..setup.entities).map(spawn).collect();
    (world, handles)
}

fn data_contestant(setup: Setup, step: impl FnMut(&mut World) + 'static) -> Box<dyn Contestant> {
    let (world, _) = spread(setup, |index| Data(index as f32));
    contestant(world, step, |world| checksum(world.query_mut::<&Data>().into_iter().map(|data| data.0)))
}

fn fragmented(setup: Setup) -> Box<dyn Contestant> {
    data_contestant(setup, |world| world.query_mut::<&mut Data>().into_iter().for_each(|data| data.0 += 1.0))
}

fn fragmented_prepared(setup: Setup) -> Box<dyn Contestant> {
    let mut query = PreparedQuery::<&mut Data>::new();
    data_contestant(setup, move |world| query.query_mut(world).for_each(|data| data.0 += 1.0))
}

/// A list of closures, each with its own query.
fn schedule(setup: Setup) -> Box<dyn Contestant> {
    let system = |_| -> Box<dyn FnMut(&mut World)> {
        let mut query = PreparedQuery::<&mut Data>::new();
        Box::new(move |world| query.query_mut(world).for_each(|data| data.0 += 1.0))
    };
    let mut systems: Vec<_> = (0..SCHEDULE_SYSTEMS).map(system).collect();
    data_contestant(setup, move |world| systems.iter_mut().for_each(|system| system(world)))
}

#[derive(Clone, PartialEq)]
struct Health(i32);
#[derive(Clone, PartialEq)]
struct Mana(i32);

/// Writes a batch, and then sums what changed.
type Watcher = Box<dyn FnMut(&mut World, &[Entity]) -> i64>;

/// How the changes are found.
#[derive(Clone, Copy)]
enum Finding {
    /// By comparing each value with a copy.
    Tracker,
    /// Whoever writes lists the entity, once.
    List,
}

fn watch<T: hecs::Component + Clone + PartialEq>(
    finding: Finding,
    world: &mut World,
    write: impl Fn(&mut T) + 'static,
    read: impl Fn(&T) -> i64 + 'static,
) -> Watcher {
    if let Finding::List = finding {
        let (mut written, mut is_listed) = (Vec::new(), vec![false; world.len() as usize]);
        return Box::new(move |world, batch| {
            let mut view = world.view_mut::<&mut T>();
            for &entity in batch {
                write(view.get_mut(entity).unwrap());
                if !std::mem::replace(&mut is_listed[entity.id() as usize], true) {
                    written.push(entity);
                }
            }
            drop(view);
            let view = world.view_mut::<&T>();
            let take = |entity: Entity| {
                is_listed[entity.id() as usize] = false;
                read(view.get(entity).unwrap())
            };
            written.drain(..).map(take).sum()
        });
    }
    let mut tracker = ChangeTracker::<T>::new();
    tracker.track(world);
    Box::new(move |world, batch| {
        let mut view = world.view_mut::<&mut T>();
        batch.iter().for_each(|&entity| write(view.get_mut(entity).unwrap()));
        tracker.track(world).changed().map(|(_, _, new)| read(new)).sum()
    })
}

fn sparse(setup: Setup, order: Order, finding: Finding) -> Box<dyn Contestant> {
    let mut world = World::new();
    let handles = world.spawn_batch((0..setup.entities).map(|index| (Health(writes::points(index)),)));
    let mut batches = Batches::new(handles.collect(), order);
    let mut health = watch::<Health>(finding, &mut world, |health| health.0 -= 1, |health| health.0.into());
    contestant(0, move |sum| *sum += health(&mut world, batches.deal()), |sum| sum.digest())
}

fn realistic(setup: Setup, finding: Finding) -> Box<dyn Contestant> {
    let mut world = World::new();
    let handles = world.spawn_batch((0..setup.entities).map(|index| {
        let (place, points) = (writes::place(index), writes::points(index));
        (Position3(place), Velocity3(place), Health(points), Mana(points))
    }));
    let mut batches = Batches::new(handles.collect(), Order::Consecutive);
    let mut position = watch::<Position3>(finding, &mut world, |p| p.0.x += 1.0, |p| p.0.x as i64);
    let mut health = watch::<Health>(finding, &mut world, |health| health.0 -= 1, |health| health.0.into());
    let mut mana = watch::<Mana>(finding, &mut world, |mana| mana.0 -= 1, |mana| mana.0.into());
    contestant(
        ((0, 0), 0),
        move |((position_sum, health_sum), mana_sum)| {
            *position_sum += position(&mut world, batches.deal());
            *health_sum += health(&mut world, batches.deal());
            *mana_sum += mana(&mut world, batches.deal());
        },
        |sums| sums.digest(),
    )
}

fn pair_walk(setup: Setup) -> Box<dyn Contestant> {
    struct Links(Vec<(Entity, f32)>);
    let mut world = World::new();
    let bundles = (0..setup.entities).map(|index| (Position3(pair_walk::position(index)), Force::default()));
    let handles: Vec<_> = world.spawn_batch(bundles).collect();
    for (index, &source) in handles.iter().enumerate() {
        let links = pair_walk::links(index, handles.len());
        let links = links.iter().map(|&(target, weight)| (handles[target], weight));
        world.insert_one(source, Links(links.collect())).unwrap();
    }
    contestant(
        world,
        |world| {
            let positions = world.view::<&Position3>();
            for (force, links) in &mut world.query::<(&mut Force, &Links)>() {
                for &(target, weight) in &links.0 {
                    force.0.add_scaled(&positions.get(target).unwrap().0, weight);
                }
            }
        },
        |world| checksum(world.query_mut::<&Force>().into_iter().map(|force| force.0)),
    )
}

fn predator_prey(setup: Setup) -> Box<dyn Contestant> {
    struct Predator {
        id: u32,
        prey: Option<Entity>,
    }
    struct Prey {
        slot: u32,
        tally: u32,
    }
    let spawn_prey = |world: &mut World, slot, position| world.spawn((Position(position), Prey { slot, tally: 0 }));
    let (predators, prey) = predator_prey::populations(setup.entities);
    let mut world = World::new();
    for id in 0..predators {
        world.spawn((
            Position(predator_prey::den(id)),
            Velocity(predator_prey::START_VELOCITY),
            Predator { id, prey: None },
        ));
    }
    let herd = Herd::new(prey, |slot, position| spawn_prey(&mut world, slot, position));
    contestant(
        (world, herd),
        move |(world, herd)| {
            world.query_mut::<(&mut Position, &Velocity)>().into_iter().for_each(|(p, v)| advance(&mut p.0, &v.0, DT));
            for predator in world.query_mut::<&mut Predator>() {
                predator.prey.get_or_insert_with(|| herd.pick(predator.id));
            }
            let mut all_prey = world.view::<(&Position, &mut Prey)>();
            for (p, v, predator) in &mut world.query::<(&Position, &mut Velocity, &Predator)>() {
                let (target, prey) = all_prey.get_mut(predator.prey.unwrap()).unwrap();
                prey.tally += 1;
                if predator_prey::steer(&p.0, &mut v.0, &target.0) {
                    herd.caught.push(prey.slot);
                }
            }
            drop(all_prey);
            let mut released = 0;
            herd.replace_caught(|caught, slot, position| {
                for predator in world.query_mut::<&mut Predator>() {
                    released += u64::from(predator.prey.take_if(|prey| *prey == caught).is_some());
                }
                world.despawn(caught).unwrap();
                spawn_prey(world, slot, position)
            });
            herd.released += released;
        },
        |(world, herd)| {
            let predators = checksum(world.query_mut::<(&Position, &Predator)>().into_iter().map(|(p, _)| p.0));
            let prey = checksum(world.query_mut::<(&Position, &Prey)>().into_iter().map(|(p, prey)| (p.0, prey.tally)));
            ((predators, prey), herd.released).digest()
        },
    )
}

fn homing(setup: Setup) -> Box<dyn Contestant> {
    struct At(Vec2);
    struct Heading(Vec2);
    struct Hunts(Entity);
    let (mut world, prey) = spread(setup, |index| At(homing::prey(index)));
    let hunters = (0..setup.entities).map(|index| homing::hunter(index, setup.entities));
    world.spawn_batch(hunters.map(|(at, chosen)| (At(at), Heading(Vec2::ZERO), Hunts(prey[chosen]))));
    contestant(
        world,
        |world| {
            let places = world.view::<&At>();
            world.query::<(&At, &mut Heading, &Hunts)>().iter().for_each(|(at, heading, hunts)| {
                if let Some(prey) = places.get(hunts.0) {
                    homing::home(at.0, &mut heading.0, prey.0);
                }
            });
        },
        |world| checksum(world.query_mut::<&Heading>().into_iter().map(|heading| neighbours::digest(heading.0))),
    )
}

type Bundle = (Transform, Position3, Rotation, Velocity3);

#[inline(always)]
fn bundle(index: usize) -> Bundle {
    let (transform, position, rotation, velocity) = row(index);
    (Transform(transform), Position3(position), Rotation(rotation), Velocity3(velocity))
}

fn bundle_checksum(world: &mut World) -> u64 {
    let rows = world.query_mut::<(&Transform, &Position3, &Rotation, &Velocity3)>();
    checksum(rows.into_iter().map(|(t, p, r, v)| (t.0, p.0, r.0, v.0)))
}

fn spawning(step: impl FnMut(&mut World) + 'static) -> Box<dyn Contestant> {
    prepared_contestant(World::new(), World::clear, step, bundle_checksum)
}

fn spawn_batch(setup: Setup) -> Box<dyn Contestant> {
    spawning(move |world| drop(world.spawn_batch((0..setup.entities).map(bundle))))
}

fn spawn_columns(setup: Setup) -> Box<dyn Contestant> {
    fn fill<T: hecs::Component>(batch: &hecs::ColumnBatchBuilder, values: impl Iterator<Item = T>) {
        let mut writer = batch.writer().unwrap();
        values.for_each(|value| assert!(writer.push(value).is_ok()));
    }
    spawning(move |world| {
        let mut types = ColumnBatchType::new();
        types.add_bundle::<Bundle>();
        let batch = types.into_batch(setup.entities as u32);
        let bundles = || (0..setup.entities).map(bundle);
        fill(&batch, bundles().map(|bundle| bundle.0));
        fill(&batch, bundles().map(|bundle| bundle.1));
        fill(&batch, bundles().map(|bundle| bundle.2));
        fill(&batch, bundles().map(|bundle| bundle.3));
        world.spawn_column_batch(batch.build().unwrap());
    })
}

fn spawn_each(setup: Setup) -> Box<dyn Contestant> {
    spawning(move |world| {
        for index in 0..setup.entities {
            world.spawn(bundle(index));
        }
    })
}

fn despawn(setup: Setup) -> Box<dyn Contestant> {
    prepared_contestant(
        (World::new(), Vec::new()),
        move |(world, handles)| *handles = world.spawn_batch((0..setup.entities).map(bundle)).collect(),
        |(world, handles)| handles.iter().for_each(|&entity| world.despawn(entity).unwrap()),
        |(world, handles)| (bundle_checksum(world), handles.len() as u64).digest(),
    )
}

fn add_remove(setup: Setup) -> Box<dyn Contestant> {
    let mut world = World::new();
    let handles: Vec<_> = world.spawn_batch((0..setup.entities as u32).map(|index| (Index(index),))).collect();
    contestant(
        (world, 0_u64),
        move |(world, removed)| {
            handles.iter().for_each(|&entity| world.insert_one(entity, Data(1.0)).unwrap());
            *removed += handles.iter().filter(|&&entity| world.remove_one::<Data>(entity).is_ok()).count() as u64;
        },
        |(world, removed)| (checksum(world.query_mut::<&Index>().into_iter().map(|index| index.0)), *removed).digest(),
    )
}

fn get(setup: Setup) -> Box<dyn Contestant> {
    let (mut world, handles) = spread(setup, |index| Index(index as u32));
    prepared_contestant(
        Lookups::new(handles),
        Lookups::draw,
        move |lookups| {
            let view = world.view_mut::<&Index>();
            lookups.sum += lookups.list.iter().map(|&entity| u64::from(view.get(entity).unwrap().0)).sum::<u64>();
        },
        |lookups| lookups.sum,
    )
}

fn targeted(setup: Setup) -> Box<dyn Contestant> {
    let (mut world, mut hits) = (World::new(), Vec::new());
    let handles = world.spawn_batch((0..setup.entities).map(|index| (Health(writes::points(index)),))).collect();
    let mut victims = Batches::new(handles, Order::Scattered);
    let step = move |world: &mut World| {
        hits.extend(victims.deal_so_many(writes::HITS).iter().map(|&victim| (victim, 1)));
        let mut view = world.view_mut::<&mut Health>();
        hits.drain(..).for_each(|(victim, damage)| view.get_mut(victim).into_iter().for_each(|it| it.0 -= damage));
    };
    contestant(world, step, |world| checksum(world.query_mut::<&Health>().into_iter().map(|it| i64::from(it.0))))
}
