use std::cell::Cell;
use std::rc::Rc;

use bench_kit::jobs::predator_prey::{self, Herd};
use bench_kit::jobs::{DT, Digest, pair_walk, particles};
use bench_kit::{Contestant, Setup, contestant};
use flecs_ecs::prelude::*;

use super::{Force, Position, Position3, Velocity, bulk, checksum};

/// A list, since pairs would give each entity a table of its own, which is far slower.
#[derive(Component)]
struct Links(Vec<(Entity, f32)>);

pub(super) fn pair_walk(setup: Setup) -> Box<dyn Contestant> {
    let world = World::new();
    let positions: Vec<_> = (0..setup.entities).map(|index| Position3(pair_walk::position(index))).collect();
    let forces = vec![Force::default(); setup.entities];
    let handles = bulk!(world, positions, forces);
    for (index, &source) in handles.iter().enumerate() {
        let links = pair_walk::links(index, handles.len());
        let links = links.iter().map(|&(target, weight)| (handles[target], weight));
        world.entity_from_id(source).set(Links(links.collect()));
    }
    let query = world.query::<(&mut Force, &Links)>().set_cached().build();
    contestant(
        (query, world),
        |(query, world)| {
            query.each(|(force, links)| {
                for &(target, weight) in &links.0 {
                    force.0.add_scaled(&world.entity_from_id(target).cloned::<&Position3>().0, weight);
                }
            });
        },
        |(_, world)| checksum::<&Force, _>(world, |force| force.0),
    )
}

#[derive(Component)]
struct Predator(u32);

#[derive(Component)]
struct Prey {
    slot: u32,
    tally: u32,
}

#[derive(Component)]
struct Hunting;

pub(super) fn predator_prey(setup: Setup) -> Box<dyn Contestant> {
    let spawn_prey =
        |world: &World, slot, position| world.entity().set(Position(position)).set(Prey { slot, tally: 0 }).id();
    let (predator_count, prey_count) = predator_prey::populations(setup.entities);
    let world = World::new();
    for id in 0..predator_count {
        world
            .entity()
            .set(Position(predator_prey::den(id)))
            .set(Velocity(predator_prey::START_VELOCITY))
            .set(Predator(id));
    }
    let herd = Herd::new(prey_count, |slot, position| spawn_prey(&world, slot, position));
    let any_hunt = (world.component::<Hunting>().id(), flecs::Wildcard::ID);
    let released = Rc::new(Cell::new(0_u64));
    let counter = Rc::clone(&released);
    world.observer::<flecs::OnRemove, ()>().with(any_hunt).each(move |()| counter.set(counter.get() + 1));
    let moving = world.query::<(&mut Position, &Velocity)>().set_cached().build();
    let idle = world.query::<&Predator>().without(any_hunt).set_cached().build();
    let hunters = world.query::<(&Position, &mut Velocity)>().with(any_hunt).set_cached().build();
    contestant(
        (moving, idle, hunters, herd, world),
        move |(moving, idle, hunters, herd, world)| {
            moving.each(|(p, v)| particles::advance(&mut p.0, &v.0, DT));
            world.defer(|| {
                idle.each_entity(|entity, predator| {
                    entity.add((Hunting, herd.pick(predator.0)));
                });
            });
            hunters.each_iter(|table, _, (p, v)| {
                table.pair(2).second_id().get::<(&Position, &mut Prey)>(|(target, prey)| {
                    prey.tally += 1;
                    if predator_prey::steer(&p.0, &mut v.0, &target.0) {
                        herd.caught.push(prey.slot);
                    }
                });
            });
            herd.replace_caught(|caught, slot, position| {
                world.entity_from_id(caught).destruct();
                spawn_prey(world, slot, position)
            });
        },
        move |(.., world)| {
            let predators = checksum::<(&Position, &Predator), _>(world, |(p, _)| p.0);
            let prey = checksum::<(&Position, &Prey), _>(world, |(p, prey)| (p.0, prey.tally));
            ((predators, prey), released.get()).digest()
        },
    )
}
