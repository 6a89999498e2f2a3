//! The thread that runs the simulation behind the window.

use crate::Result;
use crate::input::Input;
use crate::options::Options;
use crate::report::spawn_progress;
use crate::simulation::{Simulation, Timing};
use particles::canvas::Frame;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

const SHORTEST_FRAME: Duration = Duration::from_nanos(1_000_000_000 / 60);
/// Slower frames than this run in slow motion. Longer steps would fling particles past the pointer.
const LONGEST_STEP: Duration = Duration::from_millis(100);

pub enum Update {
    Spawned { percent: usize },
    Frame(Frame, Timing),
    Finished,
}

/// The thread ends at its next update once this is dropped. Nobody waits for that.
pub struct Runner {
    input: Arc<Mutex<Input>>,
    updates: Receiver<Result<Update>>,
}

impl Runner {
    pub fn start(options: Arc<Options>) -> Self {
        let input = Arc::new(Mutex::new(options.first_input()));
        let (sender, updates) = mpsc::sync_channel(1);
        let shared = Arc::clone(&input);
        thread::spawn(move || sender.send(simulate(&options, &shared, &sender).map(|()| Update::Finished)).is_ok());
        Self { input, updates }
    }

    /// The input gathered for the next frame.
    pub fn input(&self) -> MutexGuard<'_, Input> {
        lock(&self.input)
    }

    pub fn next_update(&self, patience: Duration) -> Result<Option<Update>> {
        match self.updates.recv_timeout(patience) {
            Ok(update) => update.map(Some),
            Err(RecvTimeoutError::Timeout) => Ok(None),
            Err(RecvTimeoutError::Disconnected) => Err("the simulation has panicked".into()),
        }
    }
}

fn lock(input: &Mutex<Input>) -> MutexGuard<'_, Input> {
    input.lock().unwrap_or_else(PoisonError::into_inner)
}

fn simulate(options: &Options, input: &Mutex<Input>, updates: &SyncSender<Result<Update>>) -> Result<()> {
    let mut print_progress = spawn_progress(options.count);
    let mut simulation = Simulation::new(options, |percent| {
        print_progress(percent);
        // A busy window can do without this one.
        let _ = updates.try_send(Ok(Update::Spawned { percent }));
    })?;
    let mut dt = Duration::ZERO;
    // As without a window, the first layout has a frame of its own.
    for _ in 0..=options.frames.unwrap_or(usize::MAX) {
        let start = Instant::now();
        let input = lock(input).take();
        let timing = simulation.step(input, dt)?;
        let frame = std::mem::take(&mut *simulation.world.resource_mut::<Frame>());
        if updates.send(Ok(Update::Frame(frame, timing))).is_err() {
            break;
        }
        thread::sleep(SHORTEST_FRAME.saturating_sub(start.elapsed()));
        dt = start.elapsed().min(LONGEST_STEP);
    }
    Ok(())
}
