//! A whole tick of the `survivors` example, and the snapshots and hashes of its world.

use bench_kit::jobs::{Digest, checksum};
use bench_kit::{Baseline, Contestant, Role, Setup, Simd, Target, Workload, contestant};
use ecs::DespawnOnExit;
use ecs::prelude::*;
use std::hint::black_box;
use std::time::Duration;
use survivors::game::*;

use crate::support::{builder, new_world, ticking};

pub(super) const ENEMIES: usize = 20_000;
/// By then the first bullets have expired, and the deaths have begun.
pub(super) const OPENING: u64 = 200;
const TICK: Duration = Duration::from_nanos(1_000_000_000 / 60);

pub(super) fn workloads() -> Vec<Workload> {
    let game = |name, threads| {
        Workload::new(name, ENEMIES)
            .threads(threads)
            .ours(|setup| ticking(new_world(setup), builder(setup).plugin(Survivors(setup.entities as u32)), digest))
            .against(bench_peers::survivors())
            .warm_up(OPENING)
            .sample_steps(6)
            .lifespan(1500)
    };
    let copying = |name, restores| {
        Workload::new(name, ENEMIES)
            .ours(move |setup| copy(setup, restores))
            .with(Role::Limit, "clone_from on each column", clone_columns)
            .target(Target::Within(3.0, Baseline::Limit))
    };
    vec![
        game("survivors", 1)
            .target_at(Simd::Avx2, Target::times_best_peer(2.6))
            .target_at(Simd::Avx512, Target::times_best_peer(3.0)),
        game("survivors/2-threads", 2).target(Target::Faster(1.4, Baseline::Workload("survivors"))),
        copying("snapshot", false),
        copying("restore", true),
        Workload::new("fingerprint", ENEMIES)
            .ours(|setup| hash(setup, Registry::fingerprint))
            .with(Role::Reference, "checksum", |setup| hash(setup, Registry::checksum))
            .target(Target::Faster(10.0, Baseline::Contestant("checksum"))),
    ]
}

pub(super) fn digest(world: &World) -> u64 {
    let enemies = world.query_filtered::<(&Position, &Health), With<Enemy>>();
    let enemies = checksum(enemies.iter().map(|(at, health)| ((at.0.x, at.0.y), health.0)));
    let hero = world.query_filtered::<&Health, With<Hero>>().single().map_or(0.0, |health| health.0);
    let kills = world.get_resource::<Horde>().map_or(0, |horde| horde.kills);
    ((enemies, world.query::<&Bullet>().count() as u64), (kills, hero)).digest()
}

fn under_way(setup: Setup) -> (World, Schedule) {
    let (mut world, mut schedule) =
        (new_world(setup), builder(setup).plugin(Survivors(setup.entities as u32)).build().unwrap());
    (0..OPENING).for_each(|_| schedule.tick(&mut world, TICK).unwrap());
    (world, schedule)
}

/// The side that is copied to starts a tick ahead, and the checksum is of that side.
fn copy(setup: Setup, restores: bool) -> Box<dyn Contestant> {
    let (mut world, mut schedule) = under_way(setup);
    let mut snapshot = schedule.snapshot(&mut world).unwrap();
    schedule.tick(&mut world, TICK).unwrap();
    if restores {
        let restore = move |world: &mut World| schedule.restore(world, &snapshot).unwrap();
        return contestant(world, restore, |world| digest(world));
    }
    let before = std::mem::replace(&mut snapshot, schedule.snapshot(&mut world).unwrap());
    schedule.restore(&mut world, &before).unwrap();
    contestant(
        (world, schedule, snapshot),
        |(world, schedule, snapshot)| schedule.snapshot_into(world, snapshot).unwrap(),
        |(world, schedule, snapshot)| {
            schedule.restore(world, snapshot).unwrap();
            digest(world)
        },
    )
}

fn clone_columns(setup: Setup) -> Box<dyn Contestant> {
    fn copier<T: Clone + 'static>(values: impl Iterator<Item = T>) -> Box<dyn FnMut()> {
        let (original, mut copy): (Vec<T>, _) = (values.collect(), Vec::new());
        Box::new(move || black_box(&mut copy).clone_from(&original))
    }
    let (world, _) = under_way(setup);
    macro_rules! copiers {
        ($($Type:ty),*) => { [copier(world.query::<Entity>().iter()), $(copier(world.query::<&$Type>().iter().copied())),*] };
    }
    let mut copiers =
        copiers!(Position, Velocity, Health, Gun, Bullet, Speed, Whim, Push, Jaws, Slowed, DespawnOnExit<Mode>);
    contestant(world, move |_| copiers.iter_mut().for_each(|copy| copy()), |world| digest(world))
}

fn hash(setup: Setup, hash: fn(&Registry, &World) -> Result<u64, ecs::PersistError>) -> Box<dyn Contestant> {
    let ((world, schedule), mut registry) = (under_way(setup), Registry::new());
    schedule.register(&mut registry);
    // The two hashes differ, so only whether there is one can be compared.
    let step = move |(world, last): &mut (World, Option<u64>)| *last = black_box(hash(&registry, world).ok());
    contestant((world, None), step, |(world, last)| (digest(world), u64::from(last.is_some())).digest())
}
