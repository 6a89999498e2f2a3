//! A web page that looks inside a running game, and goes back in time. docs/inspector.md is its manual.
//!
//! ```
//! # use ecs::prelude::*;
//! # let (mut world, mut schedule, registry) = (World::new(), Schedule::builder().build()?, Registry::new());
//! # let dt = std::time::Duration::from_millis(16);
//! let mut inspector = ecs_inspector::Inspector::serve(0)?; // a port, or 0 for any
//! println!("{}", inspector.url());
//! loop {
//!     inspector.tick(&mut schedule, &mut world, &registry, dt)?; // in place of `schedule.tick`
//!     # break;
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! The server's threads never touch the world. They leave jobs, which [`Inspector::tick`] runs between two ticks.

#![forbid(unsafe_code)]

// Imports run one way, down this list.
mod game;

mod views;

mod session;

mod server;

use ecs::{Registry, Schedule, TickError, World};
use game::Game;
use server::Server;
use session::Session;
use std::time::{Duration, Instant};
use std::{fmt, io};

const DEFAULT_BUDGET: usize = 512 << 20;

/// Once jobs have taken this long, the rest wait for the next tick.
const SERVING_TIME: Duration = Duration::from_millis(4);

/// Serves the page, and runs the ticks of one game on its behalf. Dropping it frees the port.
pub struct Inspector {
    server: Server,
    /// `None` while no page is open.
    session: Option<Session>,
    /// What `set_paused` has asked for, until a session takes it over.
    own_wish: Option<bool>,
    budget: usize,
}

impl Inspector {
    /// Listens on a port of 127.0.0.1, or on any free one if it is 0.
    ///
    /// # Errors
    /// If the port is in use or is not allowed, or the system has no random numbers for the token.
    pub fn serve(port: u16) -> io::Result<Self> {
        Ok(Self { server: Server::start(port)?, session: None, own_wish: None, budget: DEFAULT_BUDGET })
    }

    /// The page's address. It holds a random token, with which anyone on this machine can read and edit the game.
    pub fn url(&self) -> &str {
        self.server.url()
    }

    /// Limits the bytes of the timeline's snapshots, as [`Snapshot::bytes`](ecs::Snapshot::bytes) counts them. The
    /// default is 512 MiB. With 0 there is no timeline.
    #[must_use]
    pub fn memory_budget(mut self, bytes: usize) -> Self {
        self.budget = bytes;
        self
    }

    /// Whether a page is open. A game that waits for one before its first tick has all its frames on the timeline.
    pub fn has_page(&self) -> bool {
        self.server.has_page()
    }

    /// Whether the page or the game has paused it.
    pub fn is_paused(&self) -> bool {
        self.own_wish.unwrap_or_else(|| self.session.as_ref().is_some_and(Session::is_paused))
    }

    /// Pauses or resumes, as the page's button does. Use it for the game's own pause key, since the page is answered
    /// only in calls of [`tick`](Self::tick). Such a pause needs no page, and ends when one that was open closes.
    pub fn set_paused(&mut self, is_paused: bool) {
        self.own_wish = Some(is_paused);
    }

    /// Answers the page, and then runs [`Schedule::tick`] unless the game is paused.
    ///
    /// In a pause it returns after about 4 ms, so that a window can go on drawing and a loop without one does not spin.
    /// The page may have put the world back to an earlier frame. The registry's types can be edited.
    ///
    /// # Errors
    /// Those of the schedule.
    pub fn tick(
        &mut self,
        schedule: &mut Schedule,
        world: &mut World,
        registry: &Registry,
        dt: Duration,
    ) -> Result<(), TickError> {
        let mut game = Game { schedule, world, registry };
        if !self.server.has_page() {
            if let Some(session) = self.session.take() {
                session.end(&mut game);
                self.server.forget_comparison();
            }
            if self.is_paused() {
                std::thread::sleep(SERVING_TIME);
                return Ok(());
            }
            return game.schedule.tick(game.world, dt);
        }
        let session = self.session.get_or_insert_with(|| Session::new(self.budget));
        session.follow(&mut game);
        match self.own_wish.take() {
            Some(true) => session.pause(&mut game),
            Some(false) => session.resume(),
            None => {}
        }
        let deadline = Instant::now() + SERVING_TIME;
        while let Some(left) = deadline.checked_duration_since(Instant::now())
            && !session.owes_step()
            && let Some(job) = self.server.next_job(if session.is_paused() { left } else { Duration::ZERO })
        {
            job(session, &mut game);
        }
        session.tick(&mut game, dt)
    }
}

/// It leaves out the address, which holds the token.
impl fmt::Debug for Inspector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Inspector").field("is_paused", &self.is_paused()).finish_non_exhaustive()
    }
}

#[cfg(doctest)]
#[doc = include_str!("../../../docs/inspector.md")]
struct Manual;
