//! Scripts as a designer writes them, with state, helpers, spawns and events; and drawing a game's shapes.

use bench_kit::jobs::{DT, Digest, uniform};
use bench_kit::{Contestant, Role, Setup, Workload, contestant};
use ecs::prelude::*;
use ecs_script::draw::{Painter, View};
use ecs_script::{Scripts, Shape2D, ShapeColor, ShapeKind, Transform, run_scripts};
use std::time::{Duration, Instant};

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/src/workloads/script_sources/natural");

/// By then the sparks of the scene have given way to those of the turrets.
const SETTLING_FRAMES: u64 = 130;

pub(super) fn workloads() -> Vec<Workload> {
    let natural = |name, extension| {
        Workload::new(name, 30_000)
            .ours(move |setup| Box::new(Game::new(setup, extension, false)))
            .with(Role::Reference, "outside update", move |setup| Box::new(Game::new(setup, extension, true)))
            .warm_up(SETTLING_FRAMES)
    };
    vec![
        natural("script/natural/lua", "lua"),
        natural("script/natural/js", "js"),
        Workload::new("script/draw", 500).ours(board).unscaled(),
    ]
}

struct Game {
    world: World,
    schedule: Schedule,
    /// Whether its time leaves out that inside the scripts.
    counts_only_host: bool,
}

impl Game {
    fn new(setup: Setup, extension: &str, counts_only_host: bool) -> Self {
        // The scene has counts for 30,000 entities.
        let scaled = |scene: String, count: usize| {
            scene.replace(&format!("\"count\": {count},"), &format!("\"count\":{},", count * setup.entities / 30_000))
        };
        let scene = include_str!("script_sources/natural/scene.json").replace("LANG", extension);
        let (mut registry, mut world) = (Registry::new(), World::new());
        ecs_script::register(&mut registry);
        registry.load_scene(&mut world, &[1000, 4000, 5000].into_iter().fold(scene, scaled)).expect("the scene loads");
        let scripts = Scripts::builder(ROOT).time_budget(Duration::from_secs(60)).build();
        world.insert_resource(scripts.expect("the scripts are in the source tree"));
        let schedule = crate::support::builder(setup).add(run_scripts).build().expect("one system is a valid schedule");
        Self { world, schedule, counts_only_host }
    }
}

impl Contestant for Game {
    fn time(&mut self, steps: u64) -> Duration {
        let start = Instant::now();
        for _ in 0..steps {
            self.schedule.tick(&mut self.world, Duration::from_secs_f32(DT)).expect("the tick succeeds");
        }
        let (all, mut scripts) = (start.elapsed(), self.world.resource_mut::<Scripts>());
        assert_eq!(scripts.take_errors(), []);
        let in_scripts = Duration::from_micros(scripts.take_frame_metrics().batch_run_us);
        if self.counts_only_host { all.saturating_sub(in_scripts) } else { all }
    }

    fn checksum(&mut self) -> u64 {
        let places = self.world.query::<&Transform>();
        places.iter().fold(0, |digest: u64, place| (digest, u64::from(place.position.x.to_bits())).digest())
    }
}

/// Three fifths of the shapes are tiles of 48 pixels, and the rest are of every kind, size and angle above them.
fn board(setup: Setup) -> Box<dyn Contestant> {
    const KINDS: [ShapeKind; 4] = [ShapeKind::Circle, ShapeKind::Ring, ShapeKind::Square, ShapeKind::Triangle];
    let mut world = World::new();
    world.spawn_batch((0..setup.entities).map(|index| {
        let between = |stream, low, high| uniform(index, stream, low, high);
        let color = ShapeColor { r: between(0, 0.0, 255.0) as u8, g: 120, b: 80, a: 255 };
        if index < setup.entities * 3 / 5 {
            let place = Transform::from_xy((index % 20) as f32 * 48.0 - 456.0, (index / 20) as f32 * 48.0 - 336.0);
            return (place, Shape2D { kind: ShapeKind::Square, size: 48.0, color, ..Shape2D::default() });
        }
        let place = Transform::from_xy(between(1, -480.0, 480.0), between(2, -360.0, 360.0));
        let shape =
            Shape2D { kind: KINDS[index % 4], size: between(3, 12.0, 40.0), color, layer: 1.0, ..Shape2D::default() };
        (place.with_rotation(between(4, 0.0, 6.0)), shape)
    }));
    let view = View { size: [1024, 768], centre: [0.0; 2], scale: 1.0 };
    contestant(
        (world, Painter::new(ROOT.as_ref())),
        move |(world, painter)| {
            painter.paint(world, &view);
            std::hint::black_box(painter.pixels());
        },
        |(_, painter)| painter.pixels().iter().fold(0, |digest: u64, &pixel| (digest, u64::from(pixel)).digest()),
    )
}
