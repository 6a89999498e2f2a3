use bench_kit::jobs::Digest;
use bench_kit::jobs::writes::{self, Batches, Order};
use bench_kit::{Contestant, Setup, contestant};
use sky_ecs::{EntityId, PreparedEntityAccessor, World};

use super::{Position3, Velocity3, checksum, handles};

struct Health(i32);
struct Mana(i32);

/// Writes a batch, listing each entity once, and then sums what is listed.
fn watch<T: 'static>(
    setup: Setup,
    write: impl Fn(&mut T),
    read: impl Fn(&T) -> i64,
) -> impl FnMut(&mut World, &[EntityId]) -> i64 {
    let (mut written, mut is_listed) = (Vec::new(), vec![false; setup.entities]);
    let mut accessor = PreparedEntityAccessor::<T>::new();
    move |world, batch| {
        let mut values = accessor.bind_mut(world);
        for &entity in batch {
            write(values.get_mut(entity).unwrap());
            if !std::mem::replace(&mut is_listed[entity.index() as usize], true) {
                written.push(entity);
            }
        }
        let values = accessor.bind(world);
        let take = |entity: EntityId| {
            is_listed[entity.index() as usize] = false;
            read(values.get(entity).unwrap())
        };
        written.drain(..).map(take).sum()
    }
}

fn healthy(setup: Setup, order: Order) -> (World, Batches<EntityId>) {
    let mut world = World::new();
    world.spawn_batch((0..setup.entities).map(|index| (Health(writes::points(index)),)));
    let batches = Batches::new(handles::<Health>(&world), order);
    (world, batches)
}

pub(super) fn sparse(setup: Setup, order: Order) -> Box<dyn Contestant> {
    let (mut world, mut batches) = healthy(setup, order);
    let mut health = watch::<Health>(setup, |health| health.0 -= 1, |health| health.0.into());
    contestant(0, move |sum| *sum += health(&mut world, batches.deal()), |sum| sum.digest())
}

pub(super) fn realistic(setup: Setup) -> Box<dyn Contestant> {
    let mut world = World::new();
    world.spawn_batch((0..setup.entities).map(|index| {
        let (place, points) = (writes::place(index), writes::points(index));
        (Position3(place), Velocity3(place), Health(points), Mana(points))
    }));
    let mut batches = Batches::new(handles::<Health>(&world), Order::Consecutive);
    let mut position = watch::<Position3>(setup, |p| p.0.x += 1.0, |p| p.0.x as i64);
    let mut health = watch::<Health>(setup, |health| health.0 -= 1, |health| health.0.into());
    let mut mana = watch::<Mana>(setup, |mana| mana.0 -= 1, |mana| mana.0.into());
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

pub(super) fn targeted(setup: Setup) -> Box<dyn Contestant> {
    let (world, mut victims) = healthy(setup, Order::Scattered);
    let (mut hits, mut accessor) = (Vec::new(), PreparedEntityAccessor::<Health>::new());
    let step = move |world: &mut World| {
        hits.extend(victims.deal_so_many(writes::HITS).iter().map(|&victim| (victim, 1)));
        let mut health = accessor.bind_mut(world);
        hits.drain(..).for_each(|(victim, damage)| health.get_mut(victim).into_iter().for_each(|it| it.0 -= damage));
    };
    contestant(world, step, |world| checksum!(world, |health: Health| i64::from(health.0)))
}
