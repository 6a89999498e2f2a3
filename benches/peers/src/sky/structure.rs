use bench_kit::jobs::Digest;
use bench_kit::jobs::structure::{Lookups, row};
use bench_kit::{Contestant, Setup, contestant, prepared_contestant};
use sky_ecs::{EntityId, PreparedEntityAccessor, World};

use super::{Data, Index, Position3, Rotation, Transform, Velocity3, checksum, handles, spread};

#[inline(always)]
fn bundle(index: usize) -> (Transform, Position3, Rotation, Velocity3) {
    let (transform, position, rotation, velocity) = row(index);
    (Transform(transform), Position3(position), Rotation(rotation), Velocity3(velocity))
}

fn bundle_checksum(world: &mut World) -> u64 {
    checksum!(world, |t: Transform, p: Position3, r: Rotation, v: Velocity3| (t.0, p.0, r.0, v.0))
}

fn spawning(step: impl FnMut(&mut World) + 'static) -> Box<dyn Contestant> {
    // One by one, since `clear` would also forget the archetype, after which columns are slower to spawn.
    let empty = |world: &mut World| {
        handles::<Transform>(world).into_iter().rev().for_each(|entity| assert!(world.despawn(entity)));
    };
    prepared_contestant(World::new(), empty, step, bundle_checksum)
}

pub(super) fn spawn_batch(setup: Setup) -> Box<dyn Contestant> {
    spawning(move |world| world.spawn_batch((0..setup.entities).map(bundle)))
}

pub(super) fn spawn_columns(setup: Setup) -> Box<dyn Contestant> {
    let mut columns = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    spawning(move |world| {
        let bundles = || (0..setup.entities).map(bundle);
        columns.0.extend(bundles().map(|bundle| bundle.0));
        columns.1.extend(bundles().map(|bundle| bundle.1));
        columns.2.extend(bundles().map(|bundle| bundle.2));
        columns.3.extend(bundles().map(|bundle| bundle.3));
        world.spawn_columns(&mut columns).unwrap();
    })
}

pub(super) fn spawn_each(setup: Setup) -> Box<dyn Contestant> {
    spawning(move |world| {
        for index in 0..setup.entities {
            world.spawn(bundle(index));
        }
    })
}

pub(super) fn despawn(setup: Setup) -> Box<dyn Contestant> {
    prepared_contestant(
        (World::new(), Vec::new()),
        move |(world, spawned)| {
            world.spawn_batch((0..setup.entities).map(bundle));
            *spawned = handles::<Transform>(world);
        },
        |(world, spawned)| spawned.iter().for_each(|&entity| assert!(world.despawn(entity))),
        |(world, spawned)| (bundle_checksum(world), spawned.len() as u64).digest(),
    )
}

pub(super) fn add_remove(setup: Setup) -> Box<dyn Contestant> {
    let mut world = World::new();
    world.spawn_batch((0..setup.entities as u32).map(|index| (Index(index),)));
    let handles = handles::<Index>(&world);
    contestant(
        (world, 0_u64),
        move |(world, removed)| {
            handles.iter().for_each(|&entity| assert!(world.insert(entity, Data(1.0))));
            *removed += handles.iter().filter(|&&entity| world.remove::<Data>(entity)).count() as u64;
        },
        |(world, removed)| (checksum!(world, |index: Index| index.0), *removed).digest(),
    )
}

fn looking_up(setup: Setup, mut sum: impl FnMut(&World, &[EntityId]) -> u64 + 'static) -> Box<dyn Contestant> {
    let (world, handles) = spread(setup, |index| Index(index as u32));
    let step = move |lookups: &mut Lookups<_>| lookups.sum += sum(&world, &lookups.list);
    prepared_contestant(Lookups::new(handles), Lookups::draw, step, |lookups| lookups.sum)
}

pub(super) fn get(setup: Setup) -> Box<dyn Contestant> {
    let mut accessor = PreparedEntityAccessor::<Index>::new();
    looking_up(setup, move |world, list| {
        let indices = accessor.bind(world);
        list.iter().map(|&entity| u64::from(indices.get(entity).unwrap().0)).sum()
    })
}

/// Finds all the addresses, and then reads them.
pub(super) fn get_planned(setup: Setup) -> Box<dyn Contestant> {
    looking_up(setup, |world, list| {
        world.prepare_access::<Index>(list).unwrap().iter().map(|index| u64::from(index.0)).sum()
    })
}
