use bench_kit::jobs::predator_prey::{self, Herd};
use bench_kit::jobs::{Digest, V2, V3, checksum, homing, neighbours, pair_walk, particles};
use bench_kit::{Contestant, Setup, Target, Workload};
use bench_peers::{Job, entries};
use ecs::prelude::*;
use glam::Vec2;

use crate::support::{Position3, builder, new_world, populated, ticking};

pub(super) fn workloads() -> Vec<Workload> {
    let homing = |name, hunters| {
        let workload = Workload::new(name, hunters).archetypes(homing::KINDS).ours(homing);
        workload.against(entries(Job::Homing)).target(Target::times_best_peer(2.3))
    };
    vec![
        Workload::new("pair_walk", 100_000)
            .ours(pair_walk)
            .against(entries(Job::PairWalk))
            .target(Target::times_best_peer(3.0)),
        Workload::new("predator_prey", 2_500)
            .ours(predator_prey)
            .against(entries(Job::PredatorPrey))
            // Only some ticks have a catch.
            .sample_steps(300)
            .target(Target::NO_SLOWER),
        homing("homing/20k", 20_000),
        homing("homing/500k", 500_000).unscaled(),
    ]
}

#[derive(Component, Clone, Copy)]
struct Force(V3);

#[derive(Relation, Clone, Copy)]
struct Link(f32);

#[for_each_pair(Link)]
fn attract(force: &mut Force, #[target] position: &Position3, #[pair] link: &Link) {
    force.0.add_scaled(&position.0, link.0);
}

fn pair_walk(setup: Setup) -> Box<dyn Contestant> {
    let (mut world, handles) = populated(setup, |index| (Position3(pair_walk::position(index)), Force(V3::default())));
    for (index, &source) in handles.iter().enumerate() {
        for (target, weight) in pair_walk::links(index, handles.len()) {
            world.relate(source, handles[target], Link(weight)).unwrap();
        }
    }
    ticking(world, builder(setup).add(attract), |world| checksum(world.query::<&Force>().iter().map(|force| force.0)))
}

#[derive(Component, Clone, Copy)]
struct Position(V2);

#[derive(Component, Clone, Copy)]
struct Velocity(V2);

#[derive(Component, Clone, Copy)]
struct Predator(u32);

#[derive(Component, Clone, Copy)]
struct Slot(u32);

#[derive(Component, Clone, Copy)]
struct Tally(u32);

#[derive(Relation, Clone, Copy)]
#[relation(exclusive)]
struct Hunting;

#[derive(Resource)]
struct Prey(Herd<Entity>);

#[system]
fn advance(position: &mut Position, velocity: &Velocity, time: Res<Time>) {
    particles::advance(&mut position.0, &velocity.0, time.dt());
}

#[system(Not<SourceOf<Hunting>>)]
fn pick(entity: Entity, predator: &Predator, herd: Res<Prey>, mut commands: Commands) {
    commands.relate(entity, herd.0.pick(predator.0), Hunting);
}

#[for_each_pair(Hunting)]
fn steer(
    position: &Position,
    velocity: &mut Velocity,
    #[target] prey: &Position,
    #[target] slot: &Slot,
    mut herd: ResMut<Prey>,
) {
    if predator_prey::steer(&position.0, &mut velocity.0, &prey.0) {
        herd.0.caught.push(slot.0);
    }
}

#[system(TargetOf<Hunting>)]
fn count_hunters(prey: Entity, tally: &mut Tally, hunts: PairReader<Hunting>) {
    tally.0 += hunts.sources(prey).len() as u32;
}

fn spawn_prey(world: &mut World, slot: u32, position: V2) -> Entity {
    world.spawn((Position(position), Slot(slot), Tally(0)))
}

#[exclusive]
fn replace_caught(world: &mut World) {
    let mut herd = world.remove_resource::<Prey>().unwrap();
    herd.0.replace_caught(|caught, slot, position| {
        world.despawn(caught).unwrap();
        spawn_prey(world, slot, position)
    });
    world.insert_resource(herd);
}

#[exclusive]
fn count_released(released: RemovedRelations<Hunting>, mut herd: ResMut<Prey>) {
    herd.0.released += released.read().count() as u64;
}

fn predator_prey(setup: Setup) -> Box<dyn Contestant> {
    let (predator_count, prey_count) = predator_prey::populations(setup.entities);
    let mut world = new_world(setup);
    for id in 0..predator_count {
        world.spawn((Position(predator_prey::den(id)), Velocity(predator_prey::START_VELOCITY), Predator(id)));
    }
    let herd = Herd::new(prey_count, |slot, position| spawn_prey(&mut world, slot, position));
    world.insert_resource(Prey(herd));
    let builder = builder(setup).add_to(Stage::PreUpdate, (advance, pick)).add((
        steer,
        count_hunters,
        replace_caught,
        count_released,
    ));
    ticking(world, builder, |world| {
        let predators = checksum(world.query::<(&Position, &Predator)>().iter().map(|(p, _)| p.0));
        let prey = checksum(world.query::<(&Position, &Tally)>().iter().map(|(p, tally)| (p.0, tally.0)));
        ((predators, prey), world.resource::<Prey>().0.released).digest()
    })
}

#[derive(Component, Clone, Copy)]
struct At(Vec2);

#[derive(Component, Clone, Copy)]
struct Heading(Vec2);

#[for_each_pair(Hunting)]
fn home(at: &At, heading: &mut Heading, #[target] prey: &At) {
    homing::home(at.0, &mut heading.0, prey.0);
}

fn homing(setup: Setup) -> Box<dyn Contestant> {
    let (mut world, prey) = populated(setup, |index| At(homing::prey(index)));
    for (at, chosen) in (0..setup.entities).map(|index| homing::hunter(index, setup.entities)) {
        let hunter = world.spawn((At(at), Heading(Vec2::ZERO)));
        world.relate(hunter, prey[chosen], Hunting).unwrap();
    }
    ticking(world, builder(setup).add(home), |world| {
        checksum(world.query::<&Heading>().iter().map(|heading| neighbours::digest(heading.0)))
    })
}
