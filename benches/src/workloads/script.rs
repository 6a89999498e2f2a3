//! One motion update over five read and three written components, copies in and out included; and a crowd that
//! pushes itself apart.

use super::script_baselines::{per_entity, raw_set};
use bench_kit::jobs::{DT, Digest, uniform};
use bench_kit::{Baseline, Contestant, Entry, Role, Setup, Target, Workload, contestant};
use ecs::prelude::*;
use ecs_script::{
    Acceleration2D, BatchScript, Drag2D, Force2D, Impulse2D, Scripts, Torque2D, Transform, Velocity2D, Wind2D,
    run_scripts,
};
use std::time::{Duration, Instant};

const ENTITIES: usize = 30_000;

/// The components in the order of a [`row`]: five that are read, then three that are written.
pub(super) const COMPONENTS: [&str; 8] =
    ["Acceleration2D", "Force2D", "Wind2D", "Drag2D", "Torque2D", "Position2D", "Velocity2D", "Impulse2D"];
/// Where the written columns start in a [`row`].
pub(super) const FIRST_WRITTEN: usize = 10;

pub(super) fn workloads() -> Vec<Workload> {
    let direct = |name, path| Workload::new(name, ENTITIES).ours(move |setup| scripted(setup, path, 0));
    let pooled = |name, path| {
        Workload::new(name, ENTITIES)
            .threads(2)
            .ours(move |setup| scripted(setup, path, setup.threads))
            .with(Role::Reference, "one worker", move |setup| scripted(setup, path, 1))
            .target(Target::Faster(1.7, Baseline::Contestant("one worker")))
    };
    let copies = |path| {
        let start = move |setup| Box::new(Copies(Simulation::scripted(setup, path, 0))) as Box<dyn Contestant>;
        [Entry::new(Role::Reference, "copies", start)]
    };
    vec![
        direct("script/lua/tables", "tables.lua")
            .against(copies("tables.lua"))
            .with(Role::Reference, "raw_set", raw_set)
            .with(Role::Reference, "a call per entity", per_entity)
            .target(Target::Faster(12.0, Baseline::Contestant("raw_set")))
            .target(Target::Faster(21.0, Baseline::Contestant("a call per entity"))),
        direct("script/lua/buffers", "buffers.lua")
            .against(copies("buffers.lua"))
            .with(Role::Reference, "native", native)
            .target(Target::Within(15.0, Baseline::Contestant("native"))),
        direct("script/js", "arrays.js")
            .against(copies("arrays.js"))
            .target(Target::Share(0.03, Baseline::Contestant("copies"))),
        Workload::new("script/crowd", ENTITIES)
            .ours(|setup| crowd(setup, "crowd_within.lua"))
            .with(Role::Reference, "its own grid", |setup| crowd(setup, "crowd_grid.lua"))
            .target(Target::Faster(4.0, Baseline::Contestant("its own grid"))),
        pooled("script/lua/tables/2 workers", "tables.lua"),
        pooled("script/lua/buffers/2 workers", "buffers.lua"),
        pooled("script/js/2 workers", "arrays.js"),
    ]
}

/// The 16 values of an entity.
pub(super) fn row(index: usize) -> [f32; 16] {
    std::array::from_fn(|column| match COMPONENTS[column / 2] {
        "Drag2D" => uniform(index, column as u64, 0.1, 2.0),
        _ => uniform(index, column as u64, -10.0, 10.0),
    })
}

/// Digests the mean size of each written column, to four decimals. Scripts compute in doubles, so
/// their last bits differ from those of native code.
pub(super) fn checksum(rows: impl Iterator<Item = [f32; 6]>) -> u64 {
    let (mut sums, mut count) = ([0.0; 6], 0.0);
    for row in rows {
        sums = std::array::from_fn(|column| sums[column] + f64::from(row[column].abs()));
        count += 1.0;
    }
    sums.iter().fold(0, |digest: u64, sum| (digest, (sum / count * 1e4).round() as u64).digest())
}

#[system]
#[allow(clippy::too_many_arguments)]
fn motion(
    acceleration: &Acceleration2D,
    force: &Force2D,
    wind: &Wind2D,
    drag: &Drag2D,
    torque: &Torque2D,
    transform: &mut Transform,
    velocity: &mut Velocity2D,
    impulse: &mut Impulse2D,
    time: Res<Time>,
) {
    let dt = time.dt();
    velocity.x = (velocity.x + (acceleration.x + force.x + wind.x) * dt + impulse.x) * (1.0 - drag.x * dt);
    velocity.y = (velocity.y + (acceleration.y + force.y + wind.y) * dt + impulse.y) * (1.0 - drag.y * dt);
    transform.position.x += velocity.x * dt;
    transform.position.y += velocity.y * dt;
    impulse.x += torque.x * dt;
    impulse.y += torque.y * dt;
}

struct Simulation {
    world: World,
    schedule: Schedule,
}

impl Simulation {
    fn new(setup: Setup, path: &str, schedule: Schedule) -> Self {
        let mut world = World::new();
        world.spawn_batch((0..setup.entities).map(row).map(
            |[ax, ay, fx, fy, wx, wy, dx, dy, tx, ty, px, py, vx, vy, ix, iy]| {
                let pushes = (Acceleration2D { x: ax, y: ay }, Force2D { x: fx, y: fy }, Wind2D { x: wx, y: wy });
                let written = (Transform::from_xy(px, py), Velocity2D { x: vx, y: vy }, Impulse2D { x: ix, y: iy });
                (pushes, Drag2D { x: dx, y: dy }, Torque2D { x: tx, y: ty }, written, BatchScript::new(path))
            },
        ));
        Self { world, schedule }
    }

    fn scripted(setup: Setup, path: &str, workers: usize) -> Self {
        let schedule = crate::support::builder(setup).add(run_scripts).build().expect("one system is a valid schedule");
        let mut simulation = Self::new(setup, path, schedule);
        let root = concat!(env!("CARGO_MANIFEST_DIR"), "/src/workloads/script_sources");
        let scripts = Scripts::builder(root).workers(workers).time_budget(Duration::from_secs(60));
        simulation.world.insert_resource(scripts.build().expect("the scripts are in the source tree"));
        simulation
    }

    fn tick(&mut self) {
        self.schedule.tick(&mut self.world, Duration::from_secs_f32(DT)).expect("the tick succeeds");
        if let Some(mut scripts) = self.world.get_resource_mut::<Scripts>() {
            assert_eq!(scripts.take_errors(), []);
        }
    }

    fn checksum(&mut self) -> u64 {
        let query = self.world.query::<(&Transform, &Velocity2D, &Impulse2D)>();
        checksum(query.iter().map(|(t, v, i)| [t.position.x, t.position.y, v.x, v.y, i.x, i.y]))
    }

    fn into_contestant(self) -> Box<dyn Contestant> {
        contestant(self, Self::tick, Self::checksum)
    }
}

fn scripted(setup: Setup, path: &str, workers: usize) -> Box<dyn Contestant> {
    Simulation::scripted(setup, path, workers).into_contestant()
}

/// Spread evenly, with ten neighbours each.
fn crowd(setup: Setup, path: &str) -> Box<dyn Contestant> {
    let side = (setup.entities as f32 * std::f32::consts::PI / 10.0).sqrt();
    let mut simulation = Simulation::scripted(setup, path, 0);
    for (index, mut transform) in simulation.world.query_mut::<&mut Transform>().into_iter().enumerate() {
        transform.position = [0, 1].map(|axis| uniform(index, axis, 0.0, side)).into();
    }
    simulation.into_contestant()
}

fn native(setup: Setup) -> Box<dyn Contestant> {
    let schedule = crate::support::builder(setup).add(motion).build().expect("one system is a valid schedule");
    Simulation::new(setup, "", schedule).into_contestant()
}

/// Runs whole frames, and counts all their time but that inside `update`.
struct Copies(Simulation);

impl Contestant for Copies {
    fn time(&mut self, steps: u64) -> Duration {
        let start = Instant::now();
        (0..steps).for_each(|_| self.0.tick());
        let in_update = self.0.world.resource_mut::<Scripts>().take_frame_metrics().batch_run_us;
        start.elapsed().saturating_sub(Duration::from_micros(in_update))
    }

    fn checksum(&mut self) -> u64 {
        self.0.checksum()
    }
}
