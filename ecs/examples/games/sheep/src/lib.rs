//! Two shepherds drive a flock into the pen. The game knows nothing of the network.

#![forbid(unsafe_code)]
#![allow(missing_docs, reason = "the parts of a game are public for its programs, and are no API")]

use ecs::prelude::*;
use ecs::{Near, Nearby, Plugin, Point, Random, ScheduleBuilder, Timer, math};
use glam::Vec2;
use serde::{Deserialize, Serialize};
use std::f32::consts::TAU;
use std::time::Duration;

pub const PLAYERS: usize = 2;
const FRAME: Duration = Duration::from_nanos(16_666_667);
const SHEEP: u32 = 300;
/// Both are distances from the middle.
const MEADOW: f32 = 12.0;
const PEN: f32 = 2.0;

/// Each player's heading, in 256ths of a turn.
#[derive(Resource, Clone, Default, Serialize, Deserialize)]
struct Headings([u8; PLAYERS]);

#[derive(Resource, Clone, Default, Serialize, Deserialize)]
pub struct Score(pub u32);

#[derive(Component, Clone, Copy, Serialize, Deserialize)]
pub struct Position(pub Vec2);

impl Point for Position {
    type Coords = [f32; 2];
    fn coords(&self) -> [f32; 2] {
        self.0.into()
    }
}

#[derive(Component, Clone, Copy, Serialize, Deserialize)]
struct Shepherd(u8);

#[derive(Component, Clone, Copy, Default, Serialize, Deserialize)]
#[component(split)]
struct Sheep {
    velocity: Vec2,
    whim: f32,
}

#[derive(Component, Clone, Copy, Serialize, Deserialize)]
#[component(sparse)]
struct Startled(Timer);

fn towards(angle: f32) -> Vec2 {
    let (sin, cos) = math::sin_cos(angle);
    Vec2::new(cos, sin)
}

fn stray(random: &mut Random) -> (Position, Sheep) {
    (Position(towards(random.f32() * TAU) * random.range(PEN..MEADOW)), Sheep::default())
}

#[exclusive]
fn populate(mut random: Random, mut commands: Commands) {
    commands.spawn_batch([0, 1].map(|player| (Shepherd(player), Position(Vec2::X * f32::from(player)))));
    (0..SHEEP).for_each(|_| _ = commands.spawn(stray(&mut random)));
}

#[system(scalar)]
fn walk(at: &mut Position, shepherd: &Shepherd, headings: Res<Headings>, time: Res<Time>) {
    let heading = towards(f32::from(headings.0[usize::from(shepherd.0)]) * (TAU / 256.0));
    at.0 = (at.0 + heading * 6.0 * time.dt()).clamp_length_max(MEADOW);
}

#[for_each_pair(Near<Position>, within = 1.0, target(With<Sheep>))]
fn jostle(at: &Position, sheep: &mut Sheep, #[target] other: &Position) {
    sheep.velocity += (at.0 - other.0) * math::exp(-4.0 * at.0.distance_squared(other.0));
}

#[system(scalar)]
fn flee(me: Entity, at: &Position, sheep: &mut Sheep, men: Nearby<Position, With<Shepherd>>, mut commands: Commands) {
    if let Some((_, shepherd)) = men.nearest(at.coords(), 2.0) {
        sheep.whim = math::atan2(at.0.y - shepherd.0.y, at.0.x - shepherd.0.x);
        commands.insert(me, Startled(Timer::once(Duration::from_millis(300))));
    }
}

#[system]
fn graze(at: &mut Position, sheep: &mut Sheep, is_startled: Has<Startled>, mut random: Random, time: Res<Time>) {
    sheep.whim += random.range(-0.2..0.2);
    sheep.velocity = sheep.velocity * 0.9 + towards(sheep.whim) * if *is_startled { 0.8 } else { 0.1 };
    at.0 = (at.0 + sheep.velocity * time.dt()).clamp_length_max(MEADOW);
}

#[system(scalar)]
fn calm(sheep: Entity, startled: &mut Startled, time: Res<Time>, mut commands: Commands) {
    if startled.0.tick(time.delta()).is_finished() {
        commands.remove::<Startled>(sheep);
    }
}

#[system(scalar, With<Sheep>)]
fn pen(sheep: Entity, at: &Position, mut score: ResMut<Score>, mut random: Random, mut commands: Commands) {
    if at.0.length() < PEN {
        score.0 += 1;
        commands.despawn(sheep);
        commands.spawn(stray(&mut random));
    }
}

struct Herding;

impl Plugin for Herding {
    fn schedule(&self, builder: ScheduleBuilder) -> ScheduleBuilder {
        builder.add_to(Stage::Startup, populate).add((walk, jostle, calm, flee, graze, pen))
    }

    fn prepare(&self, world: &mut World) {
        world.init_resource::<Headings>();
        world.init_resource::<Score>();
    }

    fn register(&self, registry: &mut Registry) {
        registry.resource::<Headings>("headings").resource::<Score>("score");
        registry.component::<Position>("position").component::<Shepherd>("shepherd");
        registry.component::<Sheep>("sheep").component::<Startled>("startled");
    }
}

pub struct Game {
    pub world: World,
    pub schedule: Schedule,
    pub registry: Registry,
}

impl Default for Game {
    fn default() -> Self {
        Self::new()
    }
}

impl Game {
    pub fn new() -> Self {
        let schedule = Schedule::builder().plugin(Herding).build().expect("the systems fit together");
        let mut registry = Registry::new();
        schedule.register(&mut registry);
        Self { world: World::new(), schedule, registry }
    }

    pub fn advance(&mut self, headings: [u8; PLAYERS]) -> Result<(), ecs::TickError> {
        self.world.insert_resource(Headings(headings));
        self.schedule.tick(&mut self.world, FRAME)
    }
}

/// Stands in for a player's hand. It changes often enough to spoil predictions.
pub fn heading(player: usize, frame: u32) -> u8 {
    (frame / (7 + 4 * player as u32) * 37 + player as u32 * 128) as u8
}
