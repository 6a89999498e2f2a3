//! A game in progress, under either rules. What it does depends only on the keys of each frame.

use crate::game::{Input, Mode, Survivors};
use crate::history::{History, REWIND_SPEED, frame_of};
use crate::keys::{self, Rules};
use crate::night::{Night, Phase, Swarm};
use ecs::prelude::*;
use ecs::{PersistError, Plugin, Seed, State, TickError};
use glam::Vec2;
use std::error::Error;
use std::time::Duration;

pub const FRAME: Duration = Duration::from_nanos(16_666_667);
const STRESS_ENEMIES: u32 = 20_000;

pub struct Session {
    pub world: World,
    pub schedule: Schedule,
    pub registry: Registry,
    rules: Rules,
    history: History,
    /// The first frame of the present game. The stress mode plays one after another in the same world.
    began: u64,
}

impl Session {
    pub fn new(rules: Rules) -> Self {
        match rules {
            Rules::Night => Self::night(1, 0),
            Rules::Stress => Self::stress(STRESS_ENEMIES),
        }
    }

    pub fn stress(enemies: u32) -> Self {
        Self::unstarted(Rules::Stress, Survivors(enemies))
    }

    /// It has had its first tick, so that the start screen has a horde to show.
    fn night(multiple: u32, seed: u64) -> Self {
        let mut session = Self::unstarted(Rules::Night, Night(multiple));
        session.world.insert_resource(Seed(seed));
        session.schedule.tick(&mut session.world, FRAME).expect("no system fails in a new world");
        session
    }

    fn unstarted(rules: Rules, plugin: impl Plugin) -> Self {
        let schedule = Schedule::builder().plugin(plugin).build().expect("the systems fit together");
        let mut registry = Registry::new();
        schedule.register(&mut registry);
        Self { world: World::new(), schedule, registry, rules, history: History::default(), began: 1 }
    }

    /// A session that goes on from a save, under the rules whose types it holds.
    pub fn load(&self, save: &[u8]) -> Result<Self, PersistError> {
        let open = |rules| {
            let session = match rules {
                Rules::Night => Self::unstarted(rules, Night(1)),
                Rules::Stress => Self::stress(STRESS_ENEMIES),
            };
            Ok(Self { world: session.registry.load(save)?, ..session })
        };
        let other = if self.rules == Rules::Night { Rules::Stress } else { Rules::Night };
        open(self.rules).or_else(|error| open(other).map_err(|_: PersistError| error))
    }

    pub fn rules(&self) -> Rules {
        self.rules
    }

    pub fn phase(&self) -> Phase {
        match self.world.get_resource().map(State::<Mode>::get) {
            Some(Mode::Over) => Phase::Lost,
            _ => self.world.get_resource().map_or(Phase::Playing, State::get),
        }
    }

    /// How many times the usual horde there is.
    pub fn multiple(&self) -> u32 {
        self.world.get_resource().map_or(1, |swarm: &Swarm| swarm.multiple)
    }

    /// How far a rewind can go and stay within the present game.
    pub fn frames_to_rewind(&self) -> u64 {
        self.history.earliest(self.began).map_or(0, |earliest| frame_of(&self.world).saturating_sub(earliest))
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
        let is_held = |key: u8| held & key != 0;
        let was_over = self.phase() != Phase::Playing;
        self.history.forget_future(&self.world);
        if is_held(keys::REWIND) {
            return Ok(self.history.rewind(&mut self.schedule, &mut self.world)?);
        }
        if self.rules == Rules::Night && (is_held(keys::TENFOLD) || was_over && is_held(keys::CONFIRM)) {
            self.start_next_night(is_held(keys::TENFOLD));
            return Ok(());
        }
        // A large horde has fewer snapshots, which keeps their memory within bounds.
        let interval = if self.multiple() == 1 { REWIND_SPEED } else { 5 * REWIND_SPEED };
        self.history.remember(&mut self.schedule, &mut self.world, interval)?;

        let axis = |less: u8, more: u8| f32::from(is_held(more)) - f32::from(is_held(less));
        let heading = Vec2::new(axis(keys::LEFT, keys::RIGHT), axis(keys::UP, keys::DOWN));
        self.world.insert_resource(Input { heading, confirm: is_held(keys::CONFIRM) });
        tick(&mut self.schedule, &mut self.world, &self.registry, FRAME)?;
        if was_over && self.phase() == Phase::Playing {
            self.began = frame_of(&self.world);
        }
        Ok(())
    }

    fn start_next_night(&mut self, changes_horde: bool) {
        let is_tenfold = (self.multiple() > 1) != changes_horde;
        let seed = self.world.get_resource().map_or(0, |seed: &Seed| seed.0.wrapping_add(1));
        *self = Self::night(if is_tenfold { 10 } else { 1 }, seed);
    }
}
