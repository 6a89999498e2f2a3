//! A game in progress, played by a script of orders.

use crate::STEP;
use crate::input::Input;
use crate::map::BASES;
use crate::modes::App;
use crate::parts::{NetId, Stats};
use ecs::TickError;
use ecs::prelude::*;
use glam::{IVec2, Vec2};

/// The size of the usual game.
pub const UNITS: u32 = 20_000;
/// The length of the usual game.
pub const STEPS: u64 = 300;

pub struct Session {
    pub world: World,
    pub schedule: Schedule,
}

impl Session {
    /// Leaves the menu, and plays the first step. The schedule must have the rules of [`Colony`](crate::Colony).
    pub fn start(schedule: Schedule) -> Result<Self, TickError> {
        let mut session = Self { world: World::new(), schedule };
        session.schedule.tick(&mut session.world, STEP)?;
        session.world.resource_mut::<State<App>>().set(App::InGame);
        while session.stats().steps == 0 {
            session.step()?;
        }
        Ok(session)
    }

    /// Gives the order that is due, if any, and plays a step.
    pub fn step(&mut self) -> Result<(), TickError> {
        self.give_order();
        self.schedule.tick(&mut self.world, STEP)
    }

    pub fn give_order(&mut self) {
        if let Some(input) = scripted_input(self.stats().steps) {
            self.world.send_event(input);
        }
    }

    pub fn stats(&self) -> &Stats {
        self.world.resource()
    }
}

/// What the scripted player does after so many steps.
fn scripted_input(steps: u64) -> Option<Input> {
    match steps {
        18 => Some(Input::Move((1..2000).step_by(2).map(NetId).collect(), Vec2::new(200.0, 8.0))),
        38 | 218 => Some(Input::Toggle(BASES[0])),
        78 => Some(Input::Build(IVec2::new(160, 40))),
        238 => Some(Input::Build(IVec2::new(160, 120))),
        _ => None,
    }
}
