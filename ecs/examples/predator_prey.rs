//! Foxes hunt hares in a round meadow. Who hunts whom is a relation, which both ends act on.
//!
//! `cargo run --example predator_prey`

use ecs::BuildError;
use ecs::prelude::*;
use glam::Vec2;
use std::error::Error;
use std::time::Duration;

const FRAME: Duration = Duration::from_millis(50);
const HARES: usize = 200;
const MEADOW_RADIUS: f32 = 100.0;

#[derive(Component, Clone, Copy)]
struct Position(Vec2);

#[derive(Component, Clone, Copy, Default)]
struct Velocity(Vec2);

#[derive(Component)]
struct Fox;

#[derive(Component)]
struct Hare;

/// A fox hunts one hare at a time, and a hare may be hunted by many. The pair goes when either dies.
#[derive(Relation)]
#[relation(exclusive)]
struct Hunts {
    seconds: f32,
}

/// Runs for the foxes that hunt nothing.
#[system(With<Fox>, Not<SourceOf<Hunts>>)]
fn pick_prey(fox: Entity, position: &Position, hares: Query<(Entity, &Position), With<Hare>>, mut commands: Commands) {
    let distances = hares.iter().map(|(hare, at)| (hare, at.0.distance(position.0)));
    if let Some((nearest, _)) = distances.min_by(|a, b| a.1.total_cmp(&b.1)) {
        commands.relate(fox, nearest, Hunts { seconds: 0.0 });
    }
}

/// Writes only the source and the payload, so it can run on threads. A fox tires as the hunt goes on.
#[for_each_pair(Hunts, parallel)]
fn chase(
    position: &Position,
    velocity: &mut Velocity,
    #[target] prey: &Position,
    #[pair] hunt: &mut Hunts,
    time: Res<Time>,
) {
    hunt.seconds += time.dt();
    velocity.0 = (prey.0 - position.0).normalize_or_zero() * (12.0 - hunt.seconds);
}

/// Writes the target, which other pairs share, so it runs on one thread.
#[for_each_pair(Hunts)]
fn scare(position: &Position, #[target] prey: &Position, #[target] escape: &mut Velocity) {
    escape.0 = (escape.0 + (prey.0 - position.0).normalize_or_zero()).clamp_length_max(7.0);
}

#[system]
fn run(position: &mut Position, velocity: &mut Velocity, time: Res<Time>) {
    position.0 = (position.0 + velocity.0 * time.dt()).clamp_length_max(MEADOW_RADIUS);
    velocity.0 *= 0.95;
}

#[for_each_pair(Hunts)]
fn pounce(position: &Position, #[target] hare: Entity, #[target] prey: &Position, mut commands: Commands) {
    if position.0.distance(prey.0) < 1.0 {
        // If two foxes catch one hare, the second despawn is skipped.
        commands.despawn(hare);
    }
}

#[for_each_pair(Hunts)]
fn give_up(fox: Entity, #[target] hare: Entity, #[pair] hunt: &Hunts, mut commands: Commands) {
    if hunt.seconds > 8.0 {
        commands.unrelate::<Hunts>(fox, hare);
    }
}

fn new_meadow() -> Result<(World, Schedule), BuildError> {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut somewhere =
        || Position(Vec2::from_angle(rng.f32() * std::f32::consts::TAU) * rng.f32().sqrt() * MEADOW_RADIUS);
    let mut world = World::new();
    world.spawn_batch((0..HARES).map(|_| (Hare, somewhere(), Velocity::default())));
    world.spawn_batch((0..10).map(|_| (Fox, somewhere(), Velocity::default())));
    let schedule =
        Schedule::builder().add_to(Stage::PreUpdate, pick_prey).add((chase, scare, run, pounce, give_up)).build()?;
    Ok((world, schedule))
}

fn main() -> Result<(), Box<dyn Error>> {
    let (mut world, mut schedule) = new_meadow()?;
    for _ in 0..6 {
        for _ in 0..200 {
            schedule.tick(&mut world, FRAME)?;
        }
        let hares = world.query::<&Hare>().iter().count();
        let hunted = world.query_filtered::<&Hare, TargetOf<Hunts>>().iter().count();
        println!("{:?}: {hares} hares, of which {hunted} are hunted", world.resource::<Time>().elapsed());
    }
    Ok(())
}

#[test]
fn foxes_catch_hares_and_pick_new_ones() -> Result<(), Box<dyn Error>> {
    let (mut world, mut schedule) = new_meadow()?;
    for _ in 0..400 {
        schedule.tick(&mut world, FRAME)?;
    }
    let foxes = world.query_filtered::<Entity, With<Fox>>();
    let caught = HARES - world.query::<&Hare>().iter().count();
    assert!(caught > foxes.iter().count() && caught < HARES);
    let hunts = world.pairs::<Hunts>();
    assert!(!hunts.is_empty() && foxes.iter().flat_map(|fox| hunts.targets(fox)).all(|(hare, _)| world.contains(hare)));
    Ok(())
}
