//! Scenes, saves and checksums, and the types that their tests share.

mod bad_saves;
mod bad_scenes;
mod checksums;
mod coming_back;
mod declared;
mod first_tick;
mod hooks;
mod inspect;
mod numbers;
mod orders;
mod prefabs;
mod released;
mod resuming;
mod saves;
mod scenes;
mod systems;
mod unbroken;
mod upgrades;
mod values;

use ecs::prelude::*;
use ecs::{Name, PersistError};
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};
use std::time::Duration;

#[derive(Component, Serialize, Deserialize, Clone, Copy, PartialEq, Debug)]
struct Velocity {
    x: f32,
    y: f32,
}

#[derive(Component, Serialize, Deserialize, Clone, Copy, PartialEq, Debug)]
struct Health(u8);

#[derive(Component, Serialize, Deserialize, Clone, Copy, PartialEq, Debug)]
struct Frozen;

#[derive(Component, Serialize, Deserialize, Clone, Copy, PartialEq, Debug)]
struct Follow(Entity);

#[derive(Component, Serialize, Deserialize, Clone, Copy, PartialEq, Debug)]
#[serde(tag = "type")]
enum Order {
    Wait,
    Guard { ward: Entity, radius: f32 },
}

#[derive(Resource, Serialize, Deserialize, Clone, Copy, PartialEq, Debug)]
struct Game {
    score: u32,
    player: Option<Entity>,
}

#[derive(Relation, Serialize, Deserialize, Clone, Copy, PartialEq, Debug)]
struct Hunting {
    speed: f32,
}

#[derive(Relation, Serialize, Deserialize, Clone, Copy, PartialEq, Debug)]
#[relation(on_target_despawn = keep)]
struct Remembers(u32);

/// Carries any value through a file.
#[derive(Component, Serialize, Deserialize, Clone, PartialEq, Debug)]
struct Any<T: Send + Sync + 'static>(T);

#[for_each_pair(Remembers)]
fn trade_health(mine: &mut Health, #[target] theirs: &mut Health) {
    mine.0 += 1;
    theirs.0 -= 1;
}

fn registry() -> Registry {
    let mut registry = Registry::new();
    registry.component::<Velocity>("velocity").component::<Health>("health").component::<Frozen>("frozen");
    registry.component::<Follow>("follow").component::<Order>("order").resource::<Game>("game");
    registry.component::<values::Everything>("everything");
    registry.relation::<Hunting>("hunting").relation::<Remembers>("remembers");
    registry
}

fn registry_of<T: Component + Serialize + for<'a> Deserialize<'a>>() -> Registry {
    let mut registry = Registry::new();
    registry.component::<T>("it");
    registry
}

fn load(scene: &str) -> Result<(World, Vec<Entity>), PersistError> {
    let mut world = World::new();
    registry().load_scene(&mut world, scene).map(|entities| (world, entities))
}

#[track_caller]
fn named(world: &World, name: &str) -> Entity {
    world.query::<(Entity, &Name)>().iter().find(|(_, it)| it.as_str() == name).unwrap().0
}

fn sources<R: Relation>(world: &World, target: Entity) -> Vec<Entity> {
    world.pairs::<R>().sources(target).map(|(source, _)| source).collect()
}

fn targets<R: Relation>(world: &World, source: Entity) -> Vec<Entity> {
    world.pairs::<R>().targets(source).map(|(target, _)| target).collect()
}

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(name)
}

fn empty_folder(name: &str) -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("persist").join(name);
    let _ = std::fs::remove_dir_all(&folder);
    std::fs::create_dir_all(&folder).unwrap();
    folder
}

/// The world of `save-v1.bin`: the scene's, after three ticks and with values of every kind.
fn sample_world() -> World {
    let mut world = World::new();
    registry().load_scene_file(&mut world, fixture("scene-v1.json")).unwrap();
    world.spawn(values::Everything::sample());
    let gone = world.spawn((Frozen, Health(0)));
    world.despawn(gone).unwrap();
    let mut schedule = Schedule::builder().fixed_step(Duration::from_millis(8)).build().unwrap();
    (0..3).for_each(|_| schedule.tick(&mut world, Duration::from_millis(10)).unwrap());
    world
}

fn visits(world: &World) -> Vec<Entity> {
    world.query::<Entity>().iter().collect()
}

fn next_ids(world: &mut World) -> Vec<Entity> {
    (0..300).map(|_| world.spawn(())).collect()
}
