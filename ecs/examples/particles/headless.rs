//! Runs without a window. A scripted pointer pulls the particles, so every run gives the same picture.

use super::input::Input;
use super::options::Options;
use super::report::{grouped, median, spawn_progress};
use super::simulation::{Simulation, Timing};
use super::{Result, memory};
use glam::Vec2;
use std::time::Duration;

pub const DT: Duration = Duration::from_nanos(1_000_000_000 / 30);
const DEFAULT_FRAMES: usize = 120;
/// The pointer rests for so many frames, and then hops by the golden angle round the middle.
const FRAMES_PER_HOP: usize = 25;
const HOP_ANGLE: f32 = 2.4;
/// As a share of the picture.
const HOP_RADIUS: f32 = 0.1;

/// Returns the simulation after its last frame, and what each frame took.
pub fn simulate(options: &Options, mut input: Input) -> Result<(Simulation, Vec<Timing>)> {
    let mut simulation = Simulation::new(options, spawn_progress(options.count))?;
    // The layout gets a frame of its own, in which no time passes.
    simulation.step(input.take(), Duration::ZERO)?;
    let extent = Vec2::new(options.size.width as f32, options.size.height as f32);
    let mut timings = Vec::new();
    for frame in 0..options.frames.unwrap_or(DEFAULT_FRAMES) {
        let angle = (frame / FRAMES_PER_HOP) as f32 * HOP_ANGLE;
        input.pointer = extent * (0.5 + Vec2::from_angle(angle) * HOP_RADIUS);
        input.pulling = true;
        timings.push(simulation.step(input.take(), DT)?);
    }
    Ok((simulation, timings))
}

pub fn print_summary(simulation: &Simulation, timings: &[Timing]) {
    let explanation = simulation.schedule.explain();
    println!("particles     {}", grouped(simulation.world.len()));
    println!("vector level  {}", explanation.simd);
    println!("threads       {}", explanation.threads);
    println!("frames        {}", timings.len());
    if !timings.is_empty() {
        println!("median tick   {}", median(timings, |timing| timing.tick));
        println!("median render {}", median(timings, |timing| timing.render));
        println!("median total  {}", median(timings, |timing| timing.tick + timing.render));
    }
    if let Some(bytes) = memory::resident() {
        println!("memory        {}", memory::in_units(bytes));
    }
}
