//! What stands between a player's keys and a session: the start screen, the pause, the end and the limit of a rewind.
//! The window and the page share it. A frame in which the game waits is not played, and so not recorded.

use crate::keys::{self, Rules};
use crate::night::Phase;
use crate::session::Session;
use std::time::Duration;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Screen {
    Start,
    Playing,
    Paused,
    Rewinding,
    Lost,
    Won,
}

pub struct Play {
    pub session: Session,
    /// `Start` or `Paused`, until a key is pressed.
    waiting: Option<Screen>,
    /// Whether the game may stand still. It may not under an inspector, which answers only within a tick.
    may_wait: bool,
    last_held: u8,
    last_played: u8,
    tick_time: Duration,
}

impl Play {
    pub fn new(session: Session, may_wait: bool) -> Self {
        let waiting = may_wait.then_some(Screen::Start);
        Self { session, waiting, may_wait, last_held: 0, last_played: 0, tick_time: Duration::ZERO }
    }

    pub fn screen(&self) -> Screen {
        match self.session.phase() {
            Phase::Lost => Screen::Lost,
            Phase::Won => Screen::Won,
            Phase::Playing if self.last_held & keys::REWIND != 0 => self.waiting.unwrap_or(Screen::Rewinding),
            Phase::Playing => self.waiting.unwrap_or(Screen::Playing),
        }
    }

    pub fn pause(&mut self) {
        self.waiting = self.waiting.or(self.may_wait.then_some(Screen::Paused));
    }

    /// The keys with which the session is to step, or `None` if it waits in this frame.
    pub fn admit(&mut self, held: u8) -> Option<u8> {
        let pressed = held & !std::mem::replace(&mut self.last_held, held);
        let is_night = self.session.rules() == Rules::Night;
        if is_night && pressed & keys::TENFOLD != 0 {
            self.waiting = self.may_wait.then_some(Screen::Start);
            self.tick_time = Duration::ZERO;
            return Some(keys::TENFOLD);
        }
        if pressed == keys::PAUSE && self.waiting.is_none() {
            self.pause();
        } else if pressed != 0 {
            self.waiting = None;
        }
        // `CONFIRM` counts once for a press, or holding it would skip the end.
        let played = held & !(keys::TENFOLD | keys::PAUSE | keys::CONFIRM) | pressed & keys::CONFIRM;
        let waits = if held & keys::REWIND != 0 {
            self.session.frames_to_rewind() == 0
        } else {
            // The stress mode starts again in the tick after the key.
            let restarts = (played | self.last_played) & keys::CONFIRM != 0;
            self.may_wait && self.session.phase() != Phase::Playing && !restarts
        };
        if waits || self.waiting.is_some() {
            return None;
        }
        self.last_played = played;
        Some(played)
    }

    /// Admits recorded keys as they are.
    pub fn admit_recorded(&mut self, held: u8) -> u8 {
        self.last_held = held;
        held
    }

    /// The library reads no clock in WebAssembly, so the window and the page time each step.
    pub fn note_step_time(&mut self, time: Duration) {
        if self.screen() == Screen::Playing {
            self.tick_time = if self.tick_time.is_zero() { time } else { (self.tick_time * 15 + time) / 16 };
        }
    }

    /// A running mean, with the snapshots.
    pub fn tick_time(&self) -> Duration {
        self.tick_time
    }
}
