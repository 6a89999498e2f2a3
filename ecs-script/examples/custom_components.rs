//! Shows a component of your own to a script, and reacts in Rust to the rows that it changed.

use ecs::prelude::*;
use ecs_script::{BatchScript, Columns, Scripts, run_scripts};
use std::time::Duration;

#[derive(Component, Columns)]
struct Unit {
    #[columns(skip)]
    name: &'static str,
    health: u8,
    poisoned: bool,
}

#[system(Changed<Unit>)]
fn announce(unit: &Unit, time: Res<Time>) {
    println!("frame {}: {} has {} health", time.frame(), unit.name, unit.health);
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let root = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/scripts");
    let mut world = World::new();
    world.insert_resource(Scripts::builder(root).expose::<Unit>("Unit").build()?);
    for (name, health, poisoned) in [("knight", 98, false), ("archer", 40, true)] {
        world.spawn((Unit { name, health, poisoned }, BatchScript::new("regenerate.lua")));
    }

    let mut schedule = Schedule::builder().add((run_scripts, announce.after(run_scripts))).build()?;
    for _ in 0..40 {
        schedule.tick(&mut world, Duration::from_millis(16))?;
        for error in world.resource_mut::<Scripts>().take_errors() {
            eprintln!("{error}");
        }
    }
    Ok(())
}
