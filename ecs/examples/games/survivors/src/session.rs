//! A game in progress: its world, and the snapshots by which time runs backwards.

use super::game::{Input, Survivors};
use ecs::prelude::*;
use ecs::{PersistError, Snapshot, TickError};
use glam::Vec2;
use std::collections::VecDeque;
use std::error::Error;
use std::time::Duration;

pub const ENEMIES: u32 = 20_000;
pub const FRAME: Duration = Duration::from_nanos(16_666_667);
/// So time runs backwards three times as fast, for ten seconds.
const FRAMES_PER_SNAPSHOT: u64 = 3;
const SNAPSHOTS: usize = 200;

/// The keys that are held in a frame are the bits of a byte.
pub mod keys {
    pub const LEFT: u8 = 1;
    pub const RIGHT: u8 = 2;
    pub const UP: u8 = 4;
    pub const DOWN: u8 = 8;
    pub const CONFIRM: u8 = 16;
    pub const REWIND: u8 = 32;
}

pub struct Session {
    pub world: World,
    pub schedule: Schedule,
    pub registry: Registry,
    /// With the frame of each.
    history: VecDeque<(u64, Snapshot)>,
}

impl Session {
    pub fn new(enemies: u32) -> Self {
        let schedule = Schedule::builder().plugin(Survivors(enemies)).build().expect("the systems fit together");
        let mut registry = Registry::new();
        schedule.register(&mut registry);
        Self { world: World::new(), schedule, registry, history: VecDeque::new() }
    }

    /// A session that goes on from a save.
    pub fn load(&self, save: &[u8]) -> Result<Self, PersistError> {
        Ok(Self { world: self.registry.load(save)?, ..Self::new(ENEMIES) })
    }

    pub fn step(&mut self, held: u8) -> Result<(), Box<dyn Error>> {
        self.step_with(held, |schedule, world, _, dt| schedule.tick(world, dt))
    }

    /// The same with another's tick, such as an inspector's, which may pause the game or take it back in time.
    pub fn step_with(
        &mut self,
        held: u8,
        tick: impl FnOnce(&mut Schedule, &mut World, &Registry, Duration) -> Result<(), TickError>,
    ) -> Result<(), Box<dyn Error>> {
        let frame = self.world.get_resource().map_or(0, Time::frame);
        // Only such a tick leaves snapshots that are not of the past.
        while self.history.pop_back_if(|(taken, _)| *taken >= frame).is_some() {}
        let is_held = |key: u8| held & key != 0;
        if is_held(keys::REWIND) {
            return self.rewind();
        }
        if frame.is_multiple_of(FRAMES_PER_SNAPSHOT) {
            self.remember(frame)?;
        }
        let axis = |less: u8, more: u8| f32::from(is_held(more)) - f32::from(is_held(less));
        let heading = Vec2::new(axis(keys::LEFT, keys::RIGHT), axis(keys::UP, keys::DOWN));
        self.world.insert_resource(Input { heading, confirm: is_held(keys::CONFIRM) });
        Ok(tick(&mut self.schedule, &mut self.world, &self.registry, FRAME)?)
    }

    fn remember(&mut self, frame: u64) -> Result<(), Box<dyn Error>> {
        let is_full = self.history.len() == SNAPSHOTS;
        let snapshot = match self.history.pop_front_if(|_| is_full) {
            Some((_, mut oldest)) => self.schedule.snapshot_into(&mut self.world, &mut oldest).map(|()| oldest)?,
            None => self.schedule.snapshot(&mut self.world)?,
        };
        self.history.push_back((frame, snapshot));
        Ok(())
    }

    fn rewind(&mut self) -> Result<(), Box<dyn Error>> {
        let Some((_, latest)) = self.history.pop_back() else { return Ok(()) };
        Ok(self.schedule.restore(&mut self.world, &latest)?)
    }
}
