//! The world and its schedule.

use super::Result;
use super::input::{Input, is_bouncing, shows_colours, shows_density, steer};
use super::layout::{self, Layout, Plan, lay_out, plan_layout};
use super::options::Options;
use ecs::prelude::*;
use particles::camera::Camera;
use particles::canvas::{Canvas, Exposure, Frame};
use particles::colour_view::{Colour, Light, Weight, draw_colours, merge_colours};
use particles::density_view::{Count, draw_density, merge_density};
use particles::physics::{Forces, Position, Velocity, advance, bounce, friction, is_pulling, pull};
use std::time::{Duration, Instant};

/// Progress is reported after each batch.
const SPAWN_BATCH: usize = 1 << 20;

pub type Particle = (Position, Velocity, Colour);

pub struct Simulation {
    pub world: World,
    pub schedule: Schedule,
}

/// What one frame took.
#[derive(Clone, Copy, Default)]
pub struct Timing {
    /// Moving the particles and drawing them into the workers' canvases.
    pub tick: Duration,
    /// Merging the canvases into the frame.
    pub render: Duration,
}

fn schedule(options: &Options) -> Result<Schedule> {
    let schedule = Schedule::builder()
        .threads(options.threads)
        .add_to(Stage::First, steer)
        .add_to(Stage::PreUpdate, (plan_layout, lay_out).run_if(layout::is_asked_for))
        // These are fused: each chunk of particles is moved and drawn while it is in cache.
        .add((pull.run_if(is_pulling), friction, advance, bounce.run_if(is_bouncing)))
        .add((draw_colours.run_if(shows_colours), draw_density.run_if(shows_density)))
        .add_to(Stage::Last, (merge_colours.run_if(shows_colours), merge_density.run_if(shows_density)));
    Ok(schedule.build()?)
}

impl Simulation {
    /// Spawns the particles, telling `progress` the percentage done. The first step's input must ask
    /// for a layout.
    pub fn new(options: &Options, mut progress: impl FnMut(usize)) -> Result<Self> {
        let schedule = schedule(options)?;
        let mut world = World::new();
        world.insert_resource(Camera::new(options.size));
        world.insert_resource(Forces::default());
        world.insert_resource(Plan::new(Layout::default(), options.count, 0));
        world.insert_resource(Exposure { particles_per_area: 1.0 });
        world.insert_resource(Weight::new(1.0));
        world.insert_resource(WorkerLocal::new(Canvas::<Light>::default));
        world.insert_resource(WorkerLocal::new(Canvas::<Count>::default));
        world.insert_resource(Frame::default());

        // All at once, so that no column is ever held twice while it grows.
        world.reserve::<Particle>(options.count);
        while world.len() < options.count {
            world.spawn_batch(std::iter::repeat_n(Particle::default(), SPAWN_BATCH.min(options.count - world.len())));
            progress((world.len() as u64 * 100 / options.count as u64) as usize);
        }
        Ok(Self { world, schedule })
    }

    pub fn step(&mut self, input: Input, dt: Duration) -> Result<Timing> {
        let start = Instant::now();
        self.world.insert_resource(input);
        self.schedule.tick(&mut self.world, dt)?;
        let render = self.frame().render_time;
        Ok(Timing { tick: start.elapsed() - render, render })
    }

    pub fn frame(&self) -> &Frame {
        self.world.resource()
    }
}
