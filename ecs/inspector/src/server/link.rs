//! Hands jobs from the server's threads to the game's, which never waits for them.

use super::http::Refusal;
use crate::game::Game;
use crate::session::Session;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{SyncSender, sync_channel};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

/// A page that has been silent for this long counts as closed.
const SILENCE: Duration = Duration::from_secs(5);

/// A job that the game has not begun after this long is withdrawn.
const PATIENCE: Duration = Duration::from_secs(3);

pub type Job = Box<dyn FnOnce(&mut Session, &mut Game<'_>) + Send>;

/// A job in the queue. Either the game claims it, or its sender does, so an edit that has timed out never happens.
#[derive(Clone)]
pub struct Waiting(Arc<Mutex<Option<Job>>>);

impl Waiting {
    pub fn claim(&self) -> Option<Job> {
        lock(&self.0).take()
    }
}

pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

pub struct Link {
    jobs: SyncSender<Waiting>,
    last_heard: Mutex<Option<Instant>>,
}

impl Link {
    pub fn new(jobs: SyncSender<Waiting>) -> Self {
        Self { jobs, last_heard: Mutex::new(None) }
    }

    pub fn note_page(&self) {
        *lock(&self.last_heard) = Some(Instant::now());
    }

    pub fn has_page(&self) -> bool {
        lock(&self.last_heard).is_some_and(|then| then.elapsed() < SILENCE)
    }

    /// Runs a job between two ticks, and waits for its result.
    pub fn ask<T: Send + 'static>(
        &self,
        job: impl FnOnce(&mut Session, &mut Game<'_>) -> T + Send + 'static,
    ) -> Result<T, Refusal> {
        let (sender, result) = sync_channel(1);
        // A type's own `Debug` or `Serialize` may panic, and a click must not end the game for that.
        let job: Job =
            Box::new(move |session, game| _ = sender.send(catch_unwind(AssertUnwindSafe(|| job(session, game)))));
        let waiting = Waiting(Arc::new(Mutex::new(Some(job))));
        let silent = || Refusal(503, "the game does not answer, as it is not calling `Inspector::tick`".into());
        self.note_page();
        self.jobs.try_send(waiting.clone()).map_err(|_| silent())?;
        let outcome = match result.recv_timeout(PATIENCE) {
            Ok(outcome) => outcome,
            Err(_) if waiting.claim().is_some() => return Err(silent()),
            Err(_) => result.recv().map_err(|_| silent())?,
        };
        self.note_page();
        outcome
            .map_err(|_| Refusal(500, "the game's code panicked while it answered; its output has the message".into()))
    }
}
