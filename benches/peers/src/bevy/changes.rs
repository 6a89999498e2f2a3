use bench_kit::jobs::writes::{self, Batches, Order};
use bench_kit::jobs::{Digest, checksum};
use bench_kit::{Contestant, Setup, contestant};
use bevy_ecs::component::Mutable;
use bevy_ecs::prelude::*;

use super::{Position3, Velocity3, serial};

#[derive(Component)]
struct Health(i32);
#[derive(Component)]
struct Mana(i32);

#[derive(Resource, Default)]
struct PositionSum(i64);
#[derive(Resource, Default)]
struct HealthSum(i64);
#[derive(Resource, Default)]
struct ManaSum(i64);

fn sum_positions(query: Query<&Position3, Changed<Position3>>, mut sum: ResMut<PositionSum>) {
    sum.0 += query.iter().map(|position| position.0.x as i64).sum::<i64>();
}

fn sum_health(query: Query<&Health, Changed<Health>>, mut sum: ResMut<HealthSum>) {
    sum.0 += query.iter().map(|health| i64::from(health.0)).sum::<i64>();
}

fn sum_mana(query: Query<&Mana, Changed<Mana>>, mut sum: ResMut<ManaSum>) {
    sum.0 += query.iter().map(|mana| i64::from(mana.0)).sum::<i64>();
}

fn zero_sums(world: &mut World) {
    world.insert_resource(PositionSum::default());
    world.insert_resource(HealthSum::default());
    world.insert_resource(ManaSum::default());
}

fn first_run(world: &mut World, schedule: &mut Schedule) {
    zero_sums(world);
    schedule.run(world);
    zero_sums(world);
}

pub(super) fn write<T: Component<Mutability = Mutable>>(
    world: &mut World,
    state: &mut QueryState<&mut T>,
    batch: &[Entity],
    change: impl Fn(&mut T),
) {
    let mut query = state.query_mut(world);
    batch.iter().for_each(|&entity| change(&mut query.get_mut(entity).unwrap()));
}

pub(super) fn sparse(setup: Setup, order: Order) -> Box<dyn Contestant> {
    let mut world = World::new();
    let handles = world.spawn_batch((0..setup.entities).map(|index| Health(writes::points(index))));
    let mut batches = Batches::new(handles.collect(), order);
    let mut schedule = serial(sum_health);
    first_run(&mut world, &mut schedule);
    let mut health = world.query::<&mut Health>();
    contestant(
        world,
        move |world| {
            write(world, &mut health, batches.deal(), |health| health.0 -= 1);
            schedule.run(world);
        },
        |world| world.resource::<HealthSum>().0.digest(),
    )
}

pub(super) fn realistic(setup: Setup) -> Box<dyn Contestant> {
    let mut world = World::new();
    let handles = world.spawn_batch((0..setup.entities).map(|index| {
        let (place, points) = (writes::place(index), writes::points(index));
        (Position3(place), Velocity3(place), Health(points), Mana(points))
    }));
    let mut batches = Batches::new(handles.collect(), Order::Consecutive);
    let mut schedule = serial((sum_positions, sum_health, sum_mana));
    first_run(&mut world, &mut schedule);
    let mut positions = world.query::<&mut Position3>();
    let mut health = world.query::<&mut Health>();
    let mut mana = world.query::<&mut Mana>();
    contestant(
        world,
        move |world| {
            write(world, &mut positions, batches.deal(), |position| position.0.x += 1.0);
            write(world, &mut health, batches.deal(), |health| health.0 -= 1);
            write(world, &mut mana, batches.deal(), |mana| mana.0 -= 1);
            schedule.run(world);
        },
        |world| {
            let (positions, health) = (world.resource::<PositionSum>(), world.resource::<HealthSum>());
            ((positions.0, health.0), world.resource::<ManaSum>().0).digest()
        },
    )
}

#[derive(EntityEvent, Message)]
struct Hit {
    entity: Entity,
    damage: i32,
}

fn hitting(
    setup: Setup,
    mut world: World,
    mut hit: impl FnMut(&mut World, &[Entity]) + 'static,
) -> Box<dyn Contestant> {
    let handles = world.spawn_batch((0..setup.entities).map(|index| Health(writes::points(index))));
    let mut victims = Batches::new(handles.collect(), Order::Scattered);
    contestant(
        world,
        move |world| hit(world, victims.deal_so_many(writes::HITS)),
        |world| checksum(world.query::<&Health>().iter(world).map(|health| i64::from(health.0))),
    )
}

fn hurt(hit: &Hit, victims: &mut Query<&mut Health>) {
    if let Ok(mut health) = victims.get_mut(hit.entity) {
        health.0 -= hit.damage;
    }
}

pub(super) fn observed(setup: Setup) -> Box<dyn Contestant> {
    let mut world = World::new();
    world.add_observer(|hit: On<Hit>, mut victims: Query<&mut Health>| hurt(&hit, &mut victims));
    hitting(setup, world, |world, victims| victims.iter().for_each(|&entity| world.trigger(Hit { entity, damage: 1 })))
}

pub(super) fn messaged(setup: Setup) -> Box<dyn Contestant> {
    let mut world = World::new();
    world.init_resource::<Messages<Hit>>();
    let mut schedule = serial(|mut hits: ResMut<Messages<Hit>>, mut victims: Query<&mut Health>| {
        hits.drain().for_each(|hit| hurt(&hit, &mut victims));
    });
    hitting(setup, world, move |world, victims| {
        world.write_message_batch(victims.iter().map(|&entity| Hit { entity, damage: 1 }));
        schedule.run(world);
    })
}
