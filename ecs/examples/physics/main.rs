//! Balls fall on a floor, through a save and a load.
//!
//! `cargo run --release --example physics --features rapier`

mod plugin;
#[cfg(test)]
mod tests;

use ecs::prelude::*;
use glam::Vec2;
use plugin::{Body, Motion, Physics, Rapier};
use std::error::Error;
use std::time::Duration;

type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;

struct Game {
    world: World,
    schedule: Schedule,
    registry: Registry,
}

impl Game {
    fn new() -> Result<Self> {
        let (mut world, mut registry) = (World::new(), Registry::new());
        let schedule = Schedule::builder().plugin(Physics).build()?;
        schedule.register(&mut registry);
        world.spawn((Body::Wall { half_size: Vec2::new(50.0, 1.0) }, Motion { at: Vec2::NEG_Y, ..Motion::default() }));
        Ok(Self { world, schedule, registry })
    }

    fn drop_ball(&mut self, x: f32, radius: f32) -> Entity {
        self.world.spawn((Body::Ball { radius }, Motion { at: Vec2::new(x, 5.0), ..Motion::default() }))
    }

    fn play(&mut self, frames: u32) -> Result {
        Ok((0..frames).try_for_each(|_| self.schedule.tick(&mut self.world, Duration::from_secs(1) / 60))?)
    }

    fn reloaded(&self) -> Result<Self> {
        Ok(Self { world: self.registry.load(&self.registry.save(&self.world)?)?, ..Self::new()? })
    }

    fn height(&self, ball: Entity) -> f32 {
        self.world.get::<Motion>(ball).map_or(f32::NAN, |motion| motion.at.y)
    }

    fn bodies(&self) -> usize {
        self.world.resource::<Rapier>().engine.bodies.len()
    }
}

fn main() -> Result {
    let mut game = Game::new()?;
    let ball = game.drop_ball(0.0, 0.5);
    game.play(30)?;
    println!("saved at a height of {:.2}", game.height(ball));
    game = game.reloaded()?;
    game.play(180)?;
    println!("at rest at {:.2}", game.height(ball));
    game.world.insert(ball, Body::Ball { radius: 1.0 })?;
    game.play(180)?;
    println!("twice as large, at rest at {:.2}; rapier has {} bodies", game.height(ball), game.bodies());
    Ok(())
}
