use std::cell::Cell;
use std::rc::Rc;

use bench_kit::jobs::Digest;
use bench_kit::jobs::structure::{Lookups, row};
use bench_kit::jobs::writes::{self, Batches, Order};
use bench_kit::{Contestant, Setup, contestant, prepared_contestant};
use flecs_ecs::prelude::*;

use super::{Data, Index, Position3, Rotation, Transform, Velocity3, bulk, checksum};

#[derive(Component, Clone)]
struct Health(i32);
#[derive(Component, Clone)]
struct Mana(i32);

/// The sum of `$read` over every value of the type that is set from now on.
macro_rules! observed_sum {
    ($world:expr, $type:ty, |$value:ident| $read:expr) => {{
        let sum = Rc::new(Cell::new(0_i64));
        let shared = Rc::clone(&sum);
        $world.observer::<flecs::OnSet, &$type>().each(move |$value| shared.set(shared.get() + $read));
        sum
    }};
}

macro_rules! write_batch {
    ($world:expr, $batch:expr, $type:ty, $change:expr) => {
        for &entity in $batch {
            let entity = $world.entity_from_id(entity);
            entity.get::<&mut $type>($change);
            entity.modified(<$type>::id());
        }
    };
}

fn column<T>(setup: Setup, value: impl Fn(usize) -> T) -> Vec<T> {
    (0..setup.entities).map(value).collect()
}

pub(super) fn sparse(setup: Setup, order: Order) -> Box<dyn Contestant> {
    let world = World::new();
    let health = column(setup, |index| Health(writes::points(index)));
    let mut batches = Batches::new(bulk!(world, health), order);
    let sum = observed_sum!(world, Health, |health| i64::from(health.0));
    contestant(
        world,
        move |world| write_batch!(world, batches.deal(), Health, |health| health.0 -= 1),
        move |_| sum.get().digest(),
    )
}

pub(super) fn realistic(setup: Setup) -> Box<dyn Contestant> {
    let world = World::new();
    let positions = column(setup, |index| Position3(writes::place(index)));
    let velocities = column(setup, |index| Velocity3(writes::place(index)));
    let health = column(setup, |index| Health(writes::points(index)));
    let mana = column(setup, |index| Mana(writes::points(index)));
    let mut batches = Batches::new(bulk!(world, positions, velocities, health, mana), Order::Consecutive);
    let position_sum = observed_sum!(world, Position3, |position| position.0.x as i64);
    let health_sum = observed_sum!(world, Health, |health| i64::from(health.0));
    let mana_sum = observed_sum!(world, Mana, |mana| i64::from(mana.0));
    contestant(
        world,
        move |world| {
            write_batch!(world, batches.deal(), Position3, |position| position.0.x += 1.0);
            write_batch!(world, batches.deal(), Health, |health| health.0 -= 1);
            write_batch!(world, batches.deal(), Mana, |mana| mana.0 -= 1);
        },
        move |_| ((position_sum.get(), health_sum.get()), mana_sum.get()).digest(),
    )
}

/// A batch is handed over in columns.
fn fill(world: &World, setup: Setup) -> Vec<Entity> {
    let transforms = column(setup, |index| Transform(row(index).0));
    let positions = column(setup, |index| Position3(row(index).1));
    let rotations = column(setup, |index| Rotation(row(index).2));
    let velocities = column(setup, |index| Velocity3(row(index).3));
    bulk!(world, transforms, positions, rotations, velocities)
}

fn bundle_checksum(world: &mut World) -> u64 {
    checksum::<(&Transform, &Position3, &Rotation, &Velocity3), _>(world, |(t, p, r, v)| (t.0, p.0, r.0, v.0))
}

fn spawning(step: impl FnMut(&mut World) + 'static) -> Box<dyn Contestant> {
    // One by one, since `delete_entities_with` would also free the table.
    let empty = |world: &mut World| {
        world.defer(|| world.each_entity::<&Transform>(|entity, _| entity.destruct()));
    };
    prepared_contestant(World::new(), empty, step, bundle_checksum)
}

pub(super) fn spawn_batch(setup: Setup) -> Box<dyn Contestant> {
    spawning(move |world| drop(fill(world, setup)))
}

pub(super) fn spawn_each(setup: Setup) -> Box<dyn Contestant> {
    spawning(move |world| {
        for (t, p, r, v) in (0..setup.entities).map(row) {
            world.entity().set(Transform(t)).set(Position3(p)).set(Rotation(r)).set(Velocity3(v));
        }
    })
}

pub(super) fn despawn(setup: Setup) -> Box<dyn Contestant> {
    prepared_contestant(
        (World::new(), Vec::new()),
        move |(world, handles)| *handles = fill(world, setup),
        |(world, handles)| handles.iter().for_each(|&entity| world.entity_from_id(entity).destruct()),
        |(world, handles)| (bundle_checksum(world), handles.len() as u64).digest(),
    )
}

fn indexed(world: &World, setup: Setup) -> Vec<Entity> {
    let indices = column(setup, |index| Index(index as u32));
    bulk!(world, indices)
}

pub(super) fn add_remove(setup: Setup, fragmenting: bool) -> Box<dyn Contestant> {
    let world = World::new();
    let data = world.component::<Data>();
    if !fragmenting {
        data.add_trait::<flecs::DontFragment>();
    }
    let data = data.id();
    let handles = indexed(&world, setup);
    contestant(
        (world, 0_u64),
        move |(world, removed)| {
            for &entity in &handles {
                world.entity_from_id(entity).set(Data(1.0));
            }
            for &entity in &handles {
                world.entity_from_id(entity).remove(data);
            }
            *removed += handles.len() as u64;
        },
        |(world, removed)| {
            let left = checksum::<&Data, _>(world, |data| data.0);
            (checksum::<&Index, _>(world, |index| index.0), *removed).digest().wrapping_add(left)
        },
    )
}

fn spread(setup: Setup) -> (World, Vec<Entity>) {
    let world = World::new();
    let handles = indexed(&world, setup);
    let markers: Vec<_> = (0..setup.archetypes).map(|_| world.entity().id()).collect();
    for (&entity, &marker) in handles.iter().zip(markers.iter().cycle()) {
        world.entity_from_id(entity).add(marker);
    }
    (world, handles)
}

pub(super) fn get(setup: Setup) -> Box<dyn Contestant> {
    let (world, handles) = spread(setup);
    prepared_contestant(
        Lookups::new(handles),
        Lookups::draw,
        move |lookups| {
            let read = |&entity: &Entity| u64::from(world.entity_from_id(entity).cloned::<&Index>().0);
            lookups.sum += lookups.list.iter().map(read).sum::<u64>();
        },
        |lookups| lookups.sum,
    )
}

/// Calls `ecs_get_id`, without the binding's checks for aliases.
pub(super) fn get_pointers(setup: Setup) -> Box<dyn Contestant> {
    let (world, handles) = spread(setup);
    let component = world.component::<Index>().id();
    let step = move |lookups: &mut Lookups<Entity>| {
        let world = world.ptr_mut();
        let read = |&entity: &Entity| {
            // SAFETY: the world is alive, and so is the entity, which has an `Index` that nothing writes.
            u64::from(unsafe { (*flecs_ecs::sys::ecs_get_id(world, *entity, *component).cast::<Index>()).0 })
        };
        lookups.sum += lookups.list.iter().map(read).sum::<u64>();
    };
    prepared_contestant(Lookups::new(handles), Lookups::draw, step, |lookups| lookups.sum)
}

/// The handles are not ids but refs, each of which remembers the address of one component of one entity.
pub(super) fn get_cached(setup: Setup) -> Box<dyn Contestant> {
    let (world, handles) = spread(setup);
    // SAFETY: the contestant owns the world together with the refs, which do nothing when they are dropped.
    let borrowed = unsafe { WorldRef::from_ptr(world.ptr_mut()) };
    let refs = handles.into_iter().map(|entity| CachedRef::<Index>::new(borrowed, entity, Index::id())).collect();
    prepared_contestant(
        (Lookups::new(refs), world),
        |(lookups, _)| lookups.draw(),
        |(lookups, _)| lookups.sum += lookups.list.iter_mut().map(|it| it.get(|index| u64::from(index.0))).sum::<u64>(),
        |(lookups, _)| lookups.sum,
    )
}
