use bench_kit::jobs::writes::{self, Batches, Order};
use bench_kit::jobs::{Digest, checksum};
use bench_kit::{Baseline, Contestant, Cost, Setup, Target, Workload, contestant};
use bench_peers::{Job, entries};
use ecs::On;
use ecs::prelude::*;

use crate::support::{Position3, Velocity3, builder, populated, ticker};

pub(super) fn workloads() -> Vec<Workload> {
    let sparse = |small, large, order| {
        let workload = |name, entities| {
            Workload::new(name, entities)
                .cost(Cost::PerStep)
                .ours(move |setup| sparse(setup, order))
                .against(entries(Job::Sparse(order)))
        };
        [
            workload(small, 10_000),
            workload(large, 1_000_000)
                .spreadable()
                .target(Target::times_best_peer(100.0))
                .target(Target::Within(2.0, Baseline::Workload(small))),
        ]
    };
    let realistic = |name, entities, factor| {
        Workload::new(name, entities)
            .cost(Cost::PerStep)
            .ours(realistic)
            .against(entries(Job::Realistic))
            .target(Target::times_best_peer(factor))
    };
    let pairs = [
        sparse("sparse/10k", "sparse/1M", Order::Consecutive),
        sparse("sparse/10k/scattered", "sparse/1M/scattered", Order::Scattered),
        [realistic("realistic/10k", 10_000, 3.0), realistic("realistic/100k", 100_000, 20.0)],
    ];
    let targeted = Workload::new("targeted", 100_000)
        .cost(Cost::PerStep)
        .ours(targeted)
        .against(entries(Job::Targeted))
        .target(Target::Faster(3.0, Baseline::Contestant("bevy_ecs observers")));
    pairs.into_iter().flatten().chain([targeted]).collect()
}

#[derive(Component, Clone, Copy)]
struct Health(i32);

#[derive(Component, Clone, Copy)]
struct Mana(i32);

#[derive(Resource, Default)]
struct PositionSum(i64);

#[derive(Resource, Default)]
struct HealthSum(i64);

#[derive(Resource, Default)]
struct ManaSum(i64);

#[system(Changed<Position3>)]
fn sum_positions(position: &Position3, mut sum: ResMut<PositionSum>) {
    sum.0 += position.0.x as i64;
}

#[system(Changed<Health>)]
fn sum_health(health: &Health, mut sum: ResMut<HealthSum>) {
    sum.0 += i64::from(health.0);
}

#[system(Changed<Mana>)]
fn sum_mana(mana: &Mana, mut sum: ResMut<ManaSum>) {
    sum.0 += i64::from(mana.0);
}

fn zero_sums(world: &mut World) {
    world.insert_resource(PositionSum::default());
    world.insert_resource(HealthSum::default());
    world.insert_resource(ManaSum::default());
}

fn first_run(world: &mut World, tick: &mut impl FnMut(&mut World)) {
    zero_sums(world);
    tick(world);
    zero_sums(world);
}

fn write<T: Component>(world: &mut World, batch: &[Entity], change: impl Fn(&mut T)) {
    let mut query = world.query_mut::<&mut T>();
    batch.iter().for_each(|&entity| change(&mut query.get_mut(entity).unwrap()));
}

fn sparse(setup: Setup, order: Order) -> Box<dyn Contestant> {
    let (mut world, handles) = populated(setup, |index| Health(writes::points(index)));
    let mut batches = Batches::new(handles, order);
    let mut tick = ticker(builder(setup).add(sum_health));
    first_run(&mut world, &mut tick);
    contestant(
        world,
        move |world| {
            write::<Health>(world, batches.deal(), |health| health.0 -= 1);
            tick(world);
        },
        |world| world.resource::<HealthSum>().0.digest(),
    )
}

fn realistic(setup: Setup) -> Box<dyn Contestant> {
    let (mut world, handles) = populated(setup, |index| {
        let (place, points) = (writes::place(index), writes::points(index));
        (Position3(place), Velocity3(place), Health(points), Mana(points))
    });
    let mut batches = Batches::new(handles, Order::Consecutive);
    let mut tick = ticker(builder(setup).add((sum_positions, sum_health, sum_mana)));
    first_run(&mut world, &mut tick);
    contestant(
        world,
        move |world| {
            write::<Position3>(world, batches.deal(), |position| position.0.x += 1.0);
            write::<Health>(world, batches.deal(), |health| health.0 -= 1);
            write::<Mana>(world, batches.deal(), |mana| mana.0 -= 1);
            tick(world);
        },
        |world| {
            let (positions, health) = (world.resource::<PositionSum>(), world.resource::<HealthSum>());
            ((positions.0, health.0), world.resource::<ManaSum>().0).digest()
        },
    )
}

#[derive(Event)]
struct Hit {
    #[target]
    victim: Entity,
    damage: i32,
}

#[system]
fn hurt(health: &mut Health, hit: On<Hit>) {
    health.0 -= hit.damage;
}

fn targeted(setup: Setup) -> Box<dyn Contestant> {
    let (mut world, handles) = populated(setup, |index| Health(writes::points(index)));
    let (mut victims, mut tick) = (Batches::new(handles, Order::Scattered), ticker(builder(setup).add(hurt)));
    tick(&mut world);
    let step = move |world: &mut World| {
        victims.deal_so_many(writes::HITS).iter().for_each(|&victim| world.send_event(Hit { victim, damage: 1 }));
        tick(world);
    };
    contestant(world, step, |world| checksum(world.query::<&Health>().iter().map(|health| i64::from(health.0))))
}
