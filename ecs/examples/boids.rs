//! A flock. Each bird steers by those near it, and flees the nearest hawk.
//!
//! `cargo run --release --example boids`

use ecs::prelude::*;
use ecs::{Near, Nearby, Point};
use examples::Canvas;
use glam::Vec2;
use lexopt::prelude::*;
use minifb::{Key, Window, WindowOptions};
use std::error::Error;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

const USAGE: &str = "\
Usage: boids [--count BIRDS] [--frames N] [--headless] [--png FILE]

  --count BIRDS  up to 1,000,000 [default: 10,000]
  --frames N     stop after so many [default: 600 without a window]
  --headless     open no window
  --png FILE     save the last frame";

/// Lengths are in pixels.
const SKY: Vec2 = Vec2::new(1280.0, 720.0);
const SIGHT: f32 = 14.0;
const FRAME: Duration = Duration::from_micros(16_667);

#[derive(Component, Clone, Copy)]
struct Position(Vec2);

impl Point for Position {
    type Coords = [f32; 2];
    fn coords(&self) -> [f32; 2] {
        self.0.into()
    }
}

#[derive(Component, Clone, Copy)]
struct Velocity(Vec2);

/// The sum of a frame's urges.
#[derive(Component, Clone, Copy, Default)]
struct Steering(Vec2);

/// What a bird has seen of its neighbours in this frame.
#[derive(Component, Clone, Copy, Default)]
#[component(split)]
struct Neighbours {
    count: f32,
    offsets: Vec2,
    velocities: Vec2,
    crowding: Vec2,
}

#[derive(Component)]
struct Hawk;

#[for_each_pair(Near<Position>, within = SIGHT, target(Without<Hawk>))]
fn look(at: &Position, seen: &mut Neighbours, #[target] other: &Position, #[target] velocity: &Velocity) {
    let offset = other.0 - at.0;
    seen.count += 1.0;
    seen.offsets += offset;
    seen.velocities += velocity.0;
    seen.crowding += offset / (offset.length_squared() + 0.5);
}

#[system]
fn flock(velocity: &Velocity, seen: &mut Neighbours, steering: &mut Steering) {
    let Neighbours { count, offsets, velocities, crowding } = std::mem::take(seen);
    steering.0 += (offsets * 14.0 + (velocities - velocity.0 * count) * 6.0) / count.max(1.0) - crowding * 70.0;
}

#[system(scalar, Without<Hawk>)]
fn flee(at: &Position, steering: &mut Steering, hawks: Nearby<Position, With<Hawk>>) {
    if let Some((_, hawk)) = hawks.nearest(at.coords(), 60.0) {
        steering.0 += (at.0 - hawk.0).normalize_or_zero() * 600.0;
    }
}

#[system(scalar, With<Hawk>)]
fn hunt(at: &Position, steering: &mut Steering, birds: Nearby<Position, Without<Hawk>>) {
    if let Some((_, bird)) = birds.nearest(at.coords(), f32::INFINITY) {
        steering.0 += (bird.0 - at.0).normalize_or_zero() * 200.0;
    }
}

#[system]
fn fly(at: &mut Position, velocity: &mut Velocity, steering: &mut Steering, time: Res<Time>) {
    let homeward = at.0.max(Vec2::splat(70.0)).min(SKY - 70.0) - at.0;
    let wish = velocity.0 + (std::mem::take(&mut steering.0) + homeward * 6.0) * time.dt();
    let speed = wish.length().max(0.001);
    velocity.0 = wish * (speed.clamp(70.0, 130.0) / speed);
    at.0 += velocity.0 * time.dt();
}

#[exclusive]
fn clear(mut canvas: ResMut<Canvas>) {
    canvas.pixels.fill(0x10_12_1c);
}

/// A bird's colour tells its heading.
#[system(scalar)]
fn draw(at: &Position, velocity: &Velocity, is_hawk: Has<Hawk>, mut canvas: ResMut<Canvas>) {
    let heading = velocity.0.normalize_or_zero();
    let [red, green, blue] = [heading.x, heading.y, -heading.x].map(|part| (165.0 + 90.0 * part) as u32);
    let (length, colour) = if *is_hawk { (16.0, 0xff_ff_ff) } else { (3.0, red << 16 | green << 8 | blue) };
    canvas.line(at.0, at.0 - heading * length, colour);
}

fn sky(birds: usize) -> Result<(World, Schedule), Box<dyn Error>> {
    let (mut world, mut rng) = (World::new(), fastrand::Rng::with_seed(1));
    let mut flier = || {
        let (at, heading) =
            (Vec2::new(rng.f32(), rng.f32()) * SKY, Vec2::from_angle(rng.f32() * std::f32::consts::TAU));
        (Position(at), Velocity(heading * 100.0), Steering::default())
    };
    world.spawn_batch((0..birds).map(|_| (flier(), Neighbours::default())));
    world.spawn_batch((0..3).map(|_| (flier(), Hawk)));
    world.insert_resource(Canvas::new(SKY.x as usize, SKY.y as usize));
    Ok((world, Schedule::builder().add((look, flock, flee, hunt, fly)).add_to(Stage::Last, (clear, draw)).build()?))
}

fn run() -> Result<(), Box<dyn Error>> {
    let (mut birds, mut frames, mut is_headless, mut png) = (10_000, None, false, None::<PathBuf>);
    let mut arguments = lexopt::Parser::from_env();
    while let Some(argument) = arguments.next()? {
        match argument {
            Long("count") => birds = arguments.value()?.parse()?,
            Long("frames") => frames = Some(arguments.value()?.parse::<u64>()?),
            Long("headless") => is_headless = true,
            Long("png") => png = Some(examples::png_path(arguments.value()?)?),
            Short('h') | Long("help") => {
                println!("{USAGE}");
                return Ok(());
            }
            _ => return Err(format!("{}\n\n{USAGE}", argument.unexpected()).into()),
        }
    }
    if birds > 1_000_000 {
        return Err("--count is 1,000,000 at most".into());
    }
    let open = || Window::new("boids", SKY.x as usize, SKY.y as usize, WindowOptions::default());
    let mut window =
        (!is_headless).then(open).transpose().map_err(|error| format!("no window ({error}); try --headless"))?;
    window.iter_mut().for_each(|window| window.set_target_fps(60));

    let (mut world, mut schedule) = sky(birds)?;
    for _ in 0..frames.unwrap_or(if is_headless { 600 } else { u64::MAX }) {
        schedule.tick(&mut world, FRAME)?;
        if let Some(window) = &mut window {
            let canvas = world.resource::<Canvas>();
            window.update_with_buffer(&canvas.pixels, canvas.width, canvas.height)?;
            if !window.is_open() || window.is_key_down(Key::Escape) {
                break;
            }
        }
    }
    print!("{}", schedule.explain());
    png.map_or(Ok(()), |path| world.resource::<Canvas>().save(&path))
}

fn main() -> ExitCode {
    run().inspect_err(|error| eprintln!("error: {error}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

#[test]
fn neighbours_come_to_fly_the_same_way() -> Result<(), Box<dyn Error>> {
    #[derive(Resource, Default)]
    struct Agreement(Vec<f32>);

    #[for_each_pair(Near<Position>, within = SIGHT)]
    fn compare(own: &Velocity, #[target] other: &Velocity, mut agreement: ResMut<Agreement>) {
        agreement.0.push(own.0.normalize().dot(other.0.normalize()));
    }
    let agreement = |world: &mut World| {
        world.insert_resource(Agreement::default());
        world.run(compare).unwrap();
        let cosines = &world.resource::<Agreement>().0;
        cosines.iter().sum::<f32>() / cosines.len() as f32
    };
    let (mut world, mut schedule) = sky(1000)?;
    assert!(agreement(&mut world) < 0.2);
    (0..120).try_for_each(|_| schedule.tick(&mut world, FRAME))?;
    assert!(agreement(&mut world) > 0.6);
    assert!(world.resource::<Canvas>().to_png()?.starts_with(b"\x89PNG"));
    Ok(())
}
