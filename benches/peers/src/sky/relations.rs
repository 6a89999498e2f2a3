use bench_kit::jobs::particles::advance;
use bench_kit::jobs::predator_prey::{self, Herd};
use bench_kit::jobs::{DT, Digest, homing, neighbours, pair_walk};
use bench_kit::{Contestant, Setup, contestant};
use glam::Vec2;
use sky_ecs::{EntityId, EntityView, ResMut, Update, View, World};

use super::{Force, Position, Position3, Velocity, checksum, handles, spread, tick};

pub(super) fn pair_walk(setup: Setup) -> Box<dyn Contestant> {
    struct Links(Vec<(EntityId, f32)>);
    fn walk(sources: View<(&mut Force, &Links)>, positions: EntityView<&Position3>) {
        sources.for_each(|force, links| {
            for &(target, weight) in &links.0 {
                force.0.add_scaled(&positions.get(target).unwrap().0, weight);
            }
        });
    }
    let mut world = World::new();
    let bundle = |index| (Position3(pair_walk::position(index)), Force::default(), Links(Vec::new()));
    world.spawn_batch((0..setup.entities).map(bundle));
    let handles = handles::<Links>(&world);
    for (index, &source) in handles.iter().enumerate() {
        let links = pair_walk::links(index, handles.len());
        let links = links.iter().map(|&(target, weight)| (handles[target], weight));
        world.get_mut::<Links>(source).unwrap().0 = links.collect();
    }
    world.stage(Update).add(walk);
    contestant(world, tick, |world| checksum!(world, |force: Force| force.0))
}

struct Predator {
    id: u32,
    prey: Option<EntityId>,
}

struct Prey {
    slot: u32,
    tally: u32,
}

fn hunt(
    predators: View<(&mut Position, &mut Velocity, &mut Predator)>,
    mut all_prey: EntityView<(&Pasture, &mut Prey)>,
    mut herd: ResMut<Herd<EntityId>>,
) {
    predators.for_each(|p, v, _| advance(&mut p.0, &v.0, DT));
    predators.for_each(|_, _, predator| _ = predator.prey.get_or_insert_with(|| herd.pick(predator.id)));
    predators.for_each(|p, v, predator| {
        let (target, prey) = all_prey.get_mut(predator.prey.unwrap()).unwrap();
        prey.tally += 1;
        if predator_prey::steer(&p.0, &mut v.0, &target.0) {
            herd.caught.push(prey.slot);
        }
    });
}

/// The position of a prey. It has a type of its own, since a system cannot look up what it also writes.
struct Pasture(bench_kit::jobs::V2);

pub(super) fn predator_prey(setup: Setup) -> Box<dyn Contestant> {
    let spawn_prey = |world: &mut World, slot, position| world.spawn((Pasture(position), Prey { slot, tally: 0 }));
    let (predators, prey) = predator_prey::populations(setup.entities);
    let mut world = World::new();
    world.spawn_batch((0..predators).map(|id| {
        (Position(predator_prey::den(id)), Velocity(predator_prey::START_VELOCITY), Predator { id, prey: None })
    }));
    let herd = Herd::new(prey, |slot, position| spawn_prey(&mut world, slot, position));
    world.insert_resource(herd);
    world.stage(Update).add(hunt);
    // The herd is swapped out of the world while prey is replaced, so that the resource stays where it is.
    let mut herd = Herd::new(0, |_, _| unreachable!());
    let step = move |world: &mut World| {
        tick(world);
        std::mem::swap(&mut herd, world.get_resource_mut().unwrap());
        let mut released = 0;
        herd.replace_caught(|caught, slot, position| {
            world.query_mut::<&mut Predator>().for_each(|predator| {
                released += u64::from(predator.prey.take_if(|prey| *prey == caught).is_some());
            });
            assert!(world.despawn(caught));
            spawn_prey(world, slot, position)
        });
        herd.released += released;
        std::mem::swap(&mut herd, world.get_resource_mut().unwrap());
    };
    contestant(world, step, |world| {
        let predators = checksum!(world, |p: Position| p.0);
        let prey = checksum!(world, |p: Pasture, prey: Prey| (p.0, prey.tally));
        ((predators, prey), world.get_resource::<Herd<EntityId>>().unwrap().released).digest()
    })
}

pub(super) fn homing(setup: Setup) -> Box<dyn Contestant> {
    struct At(Vec2);
    struct Heading(Vec2);
    struct Hunts(EntityId);
    fn home(hunters: View<(&At, &mut Heading, &Hunts)>, places: EntityView<&At>) {
        hunters.for_each(|at, heading, hunts| {
            if let Some(prey) = places.get(hunts.0) {
                homing::home(at.0, &mut heading.0, prey.0);
            }
        });
    }
    let (mut world, prey) = spread(setup, |index| At(homing::prey(index)));
    let hunters = (0..setup.entities).map(|index| homing::hunter(index, setup.entities));
    world.spawn_batch(hunters.map(|(at, chosen)| (At(at), Heading(Vec2::ZERO), Hunts(prey[chosen]))));
    world.stage(Update).add(home);
    contestant(world, tick, |world| checksum!(world, |heading: Heading| neighbours::digest(heading.0)))
}
