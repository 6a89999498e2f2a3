//! A cloth hangs from three pins. Its springs are pairs, and each one pulls on both of its ends.
//!
//! `cargo run --example cloth -- cloth.png`

use ecs::prelude::*;
use examples::Canvas;
use glam::Vec2;
use std::error::Error;
use std::time::Duration;

/// Knots across and down.
const COLUMNS: usize = 33;
const ROWS: usize = 20;
/// Lengths are in pixels, and y points down.
const SPACING: f32 = 16.0;
const WIDTH: usize = 640;
const HEIGHT: usize = 464;
const BACKGROUND: u32 = 0x10_12_1c;
const GRAVITY: Vec2 = Vec2::new(0.0, 300.0);
const STIFFNESS: f32 = 6000.0;
const DRAG: f32 = 3.0;

#[derive(Component, Clone, Copy)]
struct Position(Vec2);

#[derive(Component, Clone, Copy)]
struct Velocity(Vec2);

#[derive(Component)]
struct Pinned;

#[derive(Relation)]
struct Spring {
    rest_length: f32,
}

/// A spring never joins a knot to itself, so both velocities can be written at once.
#[for_each_pair(Spring, scalar)]
fn pull(
    position: &Position,
    velocity: &mut Velocity,
    #[target] other_position: &Position,
    #[target] other_velocity: &mut Velocity,
    #[pair] spring: &Spring,
    time: Res<Time>,
) {
    let (direction, length) = (other_position.0 - position.0).normalize_and_length();
    // Like a thread, it does not push.
    let impulse = direction * (length - spring.rest_length).max(0.0) * STIFFNESS * time.dt();
    velocity.0 += impulse;
    other_velocity.0 -= impulse;
}

#[system(Without<Pinned>)]
fn fall(position: &mut Position, velocity: &mut Velocity, time: Res<Time>) {
    velocity.0 += (GRAVITY - velocity.0 * DRAG) * time.dt();
    position.0 += velocity.0 * time.dt();
}

/// Draws a spring, the redder the more it is stretched.
#[for_each_pair(Spring, scalar)]
fn draw(from: &Position, #[target] to: &Position, #[pair] spring: &Spring, mut canvas: ResMut<Canvas>) {
    let length = from.0.distance(to.0);
    let strain = ((length / spring.rest_length - 1.0) * 5.0).clamp(0.0, 1.0);
    let [red, green, blue] =
        [90.0 + 165.0 * strain, 190.0 - 110.0 * strain, 255.0 - 200.0 * strain].map(|level| level as u8);
    canvas.line(from.0, to.0, u32::from_be_bytes([0, red, green, blue]));
}

fn weave() -> Result<World, Box<dyn Error>> {
    let mut world = World::new();
    // The knots start closer than their springs are long, so that the cloth drapes between the pins.
    let start =
        |at: usize| Vec2::new(115.0 + (at % COLUMNS) as f32 * SPACING * 0.8, 30.0 + (at / COLUMNS) as f32 * SPACING);
    let knots: Vec<_> =
        world.spawn_batch((0..COLUMNS * ROWS).map(|at| (Position(start(at)), Velocity(Vec2::ZERO)))).collect();
    for (at, &knot) in knots.iter().enumerate() {
        let left = (at % COLUMNS > 0).then(|| at - 1);
        for neighbour in left.into_iter().chain(at.checked_sub(COLUMNS)) {
            world.relate(knot, knots[neighbour], Spring { rest_length: SPACING })?;
        }
    }
    for pin in [0, COLUMNS / 2, COLUMNS - 1] {
        world.insert(knots[pin], Pinned)?;
    }
    Ok(world)
}

fn settle(world: &mut World, frames: u32) -> Result<(), Box<dyn Error>> {
    // Stiff springs need steps much shorter than a frame.
    let builder = Schedule::builder().fixed_step(Duration::from_millis(5));
    let mut schedule = builder.add_to(Stage::FixedUpdate, (pull, fall)).build()?;
    for _ in 0..frames {
        schedule.tick(world, Duration::from_millis(20))?;
    }
    Ok(())
}

fn picture(world: &mut World) -> Result<&Canvas, Box<dyn Error>> {
    let mut canvas = Canvas::new(WIDTH, HEIGHT);
    canvas.pixels.fill(BACKGROUND);
    world.insert_resource(canvas);
    world.run(draw)?;
    Ok(world.resource())
}

fn main() -> Result<(), Box<dyn Error>> {
    let path = std::path::PathBuf::from(std::env::args_os().nth(1).unwrap_or("cloth.png".into()));
    let mut world = weave()?;
    settle(&mut world, 250)?;
    picture(&mut world)?.save(&path)?;
    println!("Drew {} springs in {}.", world.pairs::<Spring>().len(), path.display());
    Ok(())
}

#[test]
fn the_cloth_sags_evenly_and_stays_in_the_picture() -> Result<(), Box<dyn Error>> {
    let centre =
        |world: &World| world.query::<&Position>().iter().map(|knot| knot.0).sum::<Vec2>() / world.len() as f32;
    let mut world = weave()?;
    let start = centre(&world);
    settle(&mut world, 75)?;

    let sag = centre(&world) - start;
    assert!(sag.x.abs() < 0.5 && sag.y > SPACING, "{sag}");
    let size = Vec2::new(WIDTH as f32, HEIGHT as f32);
    assert!(world.query::<&Position>().iter().all(|knot| knot.0.clamp(Vec2::ZERO, size) == knot.0));
    assert!(picture(&mut world)?.to_png()?.starts_with(b"\x89PNG"));
    assert!(
        world.resource::<Canvas>().pixels.iter().filter(|&&pixel| pixel != BACKGROUND).count() > 10 * COLUMNS * ROWS
    );
    Ok(())
}
