use bench_kit::jobs::predator_prey::{self, Herd};
use bench_kit::jobs::{DT, Digest, V2, checksum, homing, neighbours, pair_walk, particles};
use bench_kit::{Contestant, Setup, contestant};
use bevy_ecs::prelude::*;
use glam::Vec2;

use super::{Force, Position, Position3, Velocity, serial, spread};

/// Bevy's relationships have one target each, so these are a list.
#[derive(Component)]
struct Links(Vec<(Entity, f32)>);

pub(super) fn pair_walk(setup: Setup) -> Box<dyn Contestant> {
    fn walk(mut sources: Query<(&mut Force, &Links)>, positions: Query<&Position3>) {
        sources.iter_mut().for_each(|(force, links)| {
            let force = force.into_inner();
            for &(target, weight) in &links.0 {
                force.0.add_scaled(&positions.get(target).unwrap().0, weight);
            }
        });
    }
    let mut world = World::new();
    let bundles = (0..setup.entities).map(|index| (Position3(pair_walk::position(index)), Force::default()));
    let handles: Vec<_> = world.spawn_batch(bundles).collect();
    for (index, &source) in handles.iter().enumerate() {
        let links = pair_walk::links(index, handles.len());
        let links = links.iter().map(|&(target, weight)| (handles[target], weight));
        world.entity_mut(source).insert(Links(links.collect()));
    }
    let mut schedule = serial(walk);
    contestant(
        world,
        move |world| schedule.run(world),
        |world| checksum(world.query::<&Force>().iter(world).map(|force| force.0)),
    )
}

#[derive(Component)]
struct Predator(u32);
#[derive(Component)]
struct Slot(u32);
#[derive(Component)]
struct Tally(u32);

#[derive(Component)]
#[relationship(relationship_target = HuntedBy)]
struct Hunting(Entity);

#[derive(Component)]
#[relationship_target(relationship = Hunting)]
struct HuntedBy(Vec<Entity>);

#[derive(Resource)]
struct Prey(Herd<Entity>);

fn advance(mut query: Query<(&mut Position, &Velocity)>) {
    query.iter_mut().for_each(|(mut p, v)| particles::advance(&mut p.0, &v.0, DT));
}

fn pick(idle: Query<(Entity, &Predator), Without<Hunting>>, herd: Res<Prey>, mut commands: Commands) {
    for (entity, predator) in &idle {
        commands.entity(entity).insert(Hunting(herd.0.pick(predator.0)));
    }
}

fn steer(
    mut hunters: Query<(&Position, &mut Velocity, &Hunting)>,
    prey: Query<(&Position, &Slot)>,
    mut herd: ResMut<Prey>,
) {
    hunters.iter_mut().for_each(|(p, mut v, hunting)| {
        let (target, slot) = prey.get(hunting.0).unwrap();
        if predator_prey::steer(&p.0, &mut v.0, &target.0) {
            herd.0.caught.push(slot.0);
        }
    });
}

fn count_hunters(mut hunted: Query<(&mut Tally, &HuntedBy)>) {
    hunted.iter_mut().for_each(|(mut tally, hunters)| tally.0 += hunters.0.len() as u32);
}

fn prey(slot: u32, position: V2) -> impl Bundle {
    (Position(position), Slot(slot), Tally(0))
}

fn replace_caught(mut herd: ResMut<Prey>, mut commands: Commands) {
    herd.0.replace_caught(|caught, slot, position| {
        commands.entity(caught).despawn();
        commands.spawn(prey(slot, position)).id()
    });
}

fn count_released(mut released: RemovedComponents<Hunting>, mut herd: ResMut<Prey>) {
    herd.0.released += released.read().count() as u64;
}

pub(super) fn predator_prey(setup: Setup) -> Box<dyn Contestant> {
    let (predator_count, prey_count) = predator_prey::populations(setup.entities);
    let mut world = World::new();
    for id in 0..predator_count {
        world.spawn((Position(predator_prey::den(id)), Velocity(predator_prey::START_VELOCITY), Predator(id)));
    }
    let herd = Herd::new(prey_count, |slot, position| world.spawn(prey(slot, position)).id());
    world.insert_resource(Prey(herd));
    let mut schedule = serial((advance, pick, steer, count_hunters, replace_caught, count_released).chain());
    contestant(
        world,
        move |world| {
            schedule.run(world);
            world.clear_trackers();
        },
        |world| {
            let predators = checksum(world.query::<(&Position, &Predator)>().iter(world).map(|(p, _)| p.0));
            let prey = checksum(world.query::<(&Position, &Tally)>().iter(world).map(|(p, tally)| (p.0, tally.0)));
            ((predators, prey), world.resource::<Prey>().0.released).digest()
        },
    )
}

pub(super) fn homing(setup: Setup) -> Box<dyn Contestant> {
    #[derive(Component)]
    struct At(Vec2);
    #[derive(Component)]
    struct Heading(Vec2);
    #[derive(Component)]
    struct Hunts(Entity);

    fn home(mut hunters: Query<(&At, &mut Heading, &Hunts)>, places: Query<&At>) {
        hunters.iter_mut().for_each(|(at, mut heading, hunts)| {
            if let Ok(prey) = places.get(hunts.0) {
                homing::home(at.0, &mut heading.bypass_change_detection().0, prey.0);
            }
        });
    }
    let (mut world, prey) = spread(setup, |index| At(homing::prey(index)));
    let hunters = (0..setup.entities).map(|index| homing::hunter(index, setup.entities));
    world.spawn_batch(hunters.map(|(at, chosen)| (At(at), Heading(Vec2::ZERO), Hunts(prey[chosen]))));
    let mut schedule = serial(home);
    contestant(
        world,
        move |world| schedule.run(world),
        |world| checksum(world.query::<&Heading>().iter(world).map(|heading| neighbours::digest(heading.0))),
    )
}
