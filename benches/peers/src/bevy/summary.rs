//! Change detection with `summary_tick`, one tick for a whole column. `Changed` does not read it: a system asks for
//! slices, skips the tables that nothing wrote to, and scans the ticks of the others itself.

use bench_kit::jobs::writes::{self, Batches, Order};
use bench_kit::jobs::{Digest, V3};
use bench_kit::{Contestant, Setup, contestant};
use bevy_ecs::change_detection::{ContiguousRef, Tick};
use bevy_ecs::prelude::*;

use super::changes::write;
use super::{Velocity3, serial};

crate::components! { @each [#[derive(Component)] #[component(summary_tick)]] Position(V3) Health(i32) Mana(i32) }

/// Of the positions, the health and the mana.
#[derive(Resource, Default)]
struct Sums([i64; 3]);

fn sum_changed<T: Component>(query: Query<Ref<T>>, read: impl Fn(&T) -> i64) -> i64 {
    /// So many ticks are tested at once, without a branch, which lets the scan use vectors.
    const BLOCK: usize = 64;
    let mut sum = 0;
    for column in query.contiguous_iter().expect("the components are in tables") {
        let (values, ticks) = ContiguousRef::split(column);
        if ticks.summary_tick_is_changed() == Some(false) {
            continue;
        }
        let is_changed = |tick: &Tick| tick.is_newer_than(ticks.last_run(), ticks.this_run());
        for (values, block) in values.chunks(BLOCK).zip(ticks.changed().chunks(BLOCK)) {
            if block.iter().fold(false, |any, tick| any | is_changed(tick)) {
                sum += values.iter().zip(block).filter(|it| is_changed(it.1)).map(|it| read(it.0)).sum::<i64>();
            }
        }
    }
    sum
}

fn sum_positions(query: Query<Ref<Position>>, mut sums: ResMut<Sums>) {
    sums.0[0] += sum_changed(query, |position| position.0.x as i64);
}

fn sum_health(query: Query<Ref<Health>>, mut sums: ResMut<Sums>) {
    sums.0[1] += sum_changed(query, |health| health.0.into());
}

fn sum_mana(query: Query<Ref<Mana>>, mut sums: ResMut<Sums>) {
    sums.0[2] += sum_changed(query, |mana| mana.0.into());
}

fn first_run(world: &mut World, schedule: &mut Schedule) {
    world.init_resource::<Sums>();
    schedule.run(world);
    world.insert_resource(Sums::default());
}

pub(super) fn sparse(setup: Setup, order: Order) -> Box<dyn Contestant> {
    let (mut world, mut schedule) = (World::new(), serial(sum_health));
    let handles = world.spawn_batch((0..setup.entities).map(|index| Health(writes::points(index))));
    let mut batches = Batches::new(handles.collect(), order);
    first_run(&mut world, &mut schedule);
    let mut health = world.query::<&mut Health>();
    let step = move |world: &mut World| {
        write(world, &mut health, batches.deal(), |health| health.0 -= 1);
        schedule.run(world);
    };
    contestant(world, step, |world| world.resource::<Sums>().0[1].digest())
}

pub(super) fn realistic(setup: Setup) -> Box<dyn Contestant> {
    let (mut world, mut schedule) = (World::new(), serial((sum_positions, sum_health, sum_mana)));
    let handles = world.spawn_batch((0..setup.entities).map(|index| {
        let (place, points) = (writes::place(index), writes::points(index));
        (Position(place), Velocity3(place), Health(points), Mana(points))
    }));
    let mut batches = Batches::new(handles.collect(), Order::Consecutive);
    first_run(&mut world, &mut schedule);
    let mut positions = world.query::<&mut Position>();
    let mut health = world.query::<&mut Health>();
    let mut mana = world.query::<&mut Mana>();
    let step = move |world: &mut World| {
        write(world, &mut positions, batches.deal(), |position| position.0.x += 1.0);
        write(world, &mut health, batches.deal(), |health| health.0 -= 1);
        write(world, &mut mana, batches.deal(), |mana| mana.0 -= 1);
        schedule.run(world);
    };
    contestant(world, step, |world| {
        let [positions, health, mana] = world.resource::<Sums>().0;
        ((positions, health), mana).digest()
    })
}
