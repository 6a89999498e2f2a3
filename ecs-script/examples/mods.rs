//! A Rust game that loads mods from a folder. A mod is a folder with a scene, `mod.json`, and the scripts that it names.
//!
//! `cargo run -p ecs-script --example mods [FOLDER]`

use ecs::prelude::*;
use ecs_script::{Columns, Scripts};
use serde::{Deserialize, Serialize};
use std::path::PathBuf;
use std::time::Duration;

#[derive(Component, Columns, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
struct Unit {
    health: f32,
    strength: f32,
}

/// The game's own rule, which holds for the units of mods too.
#[system]
fn fall(entity: Entity, name: &Name, unit: &Unit, time: Res<Time>, mut commands: Commands) {
    if unit.health <= 0.0 {
        println!("frame {}: the {} falls, at strength {:.1}", time.frame(), name.as_str(), unit.strength);
        commands.despawn(entity);
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let examples = || concat!(env!("CARGO_MANIFEST_DIR"), "/examples/mods").into();
    let folder = std::env::args_os().nth(1).map_or_else(examples, PathBuf::from);
    let scripts = Scripts::builder(&folder).expose_default::<Unit>("Unit").build()?;
    let mut schedule = Schedule::builder().plugin(scripts).add(fall).build()?;

    let (mut registry, mut world) = (Registry::new(), World::new());
    schedule.register(&mut registry);
    registry.component::<Unit>("unit");
    world.spawn((Name::new("knight"), Unit { health: 20.0, strength: 8.0 }));

    // They load by name, so that the game goes alike on every machine. A bad one is left out whole.
    let mut mods: Vec<_> = folder.read_dir()?.map(|entry| entry.map(|it| it.path())).collect::<Result<_, _>>()?;
    mods.sort();
    for scene in mods.iter().map(|folder| folder.join("mod.json")).filter(|scene| scene.exists()) {
        match registry.load_scene_file(&mut world, &scene) {
            Ok(_) => println!("loaded {}", scene.display()),
            Err(error) => eprintln!("left out: {error}"),
        }
    }

    for _ in 0..180 {
        schedule.tick(&mut world, Duration::from_secs_f32(1.0 / 60.0))?;
        let mut scripts = world.resource_mut::<Scripts>();
        scripts.take_notices().iter().for_each(|notice| println!("{notice}"));
        scripts.take_errors().iter().for_each(|error| eprintln!("{error}"));
    }
    Ok(())
}
