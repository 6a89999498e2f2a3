//! The platform with threads: which rayon pool a schedule uses, and the clock.

use super::crew::Crew;
use rayon_core::{ThreadPool, ThreadPoolBuildError, ThreadPoolBuilder};
use std::sync::{Arc, OnceLock};
use std::time::Instant;

/// More than a main thread has, so that a body does not overflow only once it is forked. Only the
/// pages that are used take memory.
const STACK_BYTES: usize = if usize::BITS >= 64 { 64 << 20 } else { 8 << 20 };
const MAX_THREADS: usize = 1024;

/// A schedule's own rayon pool, or else the shared one.
pub(super) struct Workers {
    count: OnceLock<usize>,
    /// A pool of one thread is started only if a system asks to run rayon code on it.
    own: Option<OnceLock<ThreadPool>>,
    crew: OnceLock<Arc<Crew>>,
}

fn builder() -> ThreadPoolBuilder {
    ThreadPoolBuilder::new().stack_size(STACK_BYTES).thread_name(|at| format!("ecs-{at}"))
}

fn start(threads: usize) -> Result<ThreadPool, ThreadPoolBuildError> {
    builder().num_threads(threads).build()
}

/// `None` for rayon's current pool: the one that the tick itself runs in, or the global one if it was
/// started here. One that the program started first has stacks of unknown size, and gets a twin.
fn shared() -> Option<&'static ThreadPool> {
    static TWIN: OnceLock<Option<ThreadPool>> = OnceLock::new();
    if rayon_core::current_thread_index().is_some() {
        return None;
    }
    let twin = |_| start(rayon_core::current_num_threads()).expect("cannot start a thread");
    TWIN.get_or_init(|| builder().build_global().err().map(twin)).as_ref()
}

impl Workers {
    pub(super) fn new(threads: Option<usize>) -> Result<Self, String> {
        let crew = OnceLock::new();
        let Some(threads) = threads else { return Ok(Self { count: OnceLock::new(), own: None, crew }) };
        if threads > MAX_THREADS {
            return Err(format!("the limit is {MAX_THREADS}"));
        }
        let own = match threads {
            1 => OnceLock::new(),
            _ => start(threads).map_err(|error| error.to_string())?.into(),
        };
        Ok(Self { count: threads.into(), own: Some(own), crew })
    }

    #[inline]
    pub(super) fn count(&self) -> usize {
        let of_shared = || shared().map_or_else(rayon_core::current_num_threads, ThreadPool::current_num_threads);
        *self.count.get_or_init(of_shared)
    }

    pub(super) fn is_single(&self) -> bool {
        self.own.is_some() && self.count() == 1
    }

    /// `None` for rayon's current pool.
    fn pool(&self) -> Option<&ThreadPool> {
        self.own
            .as_ref()
            .map_or_else(|| shared(), |own| Some(own.get_or_init(|| start(1).expect("cannot start a thread"))))
    }

    pub(super) fn install<T: Send>(&self, work: impl FnOnce() -> T + Send) -> T {
        Crew::dismiss_all();
        match self.pool() {
            Some(pool) => pool.install(work),
            None => work(),
        }
    }

    /// Calls `work(0)`, while other threads may call it with each of the other numbers below `workers`.
    pub(super) fn run(&self, workers: usize, work: &(dyn Fn(usize) + Sync)) {
        self.crew.get_or_init(Arc::default).run(self.pool(), self.count(), workers, work);
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Stopwatch(Instant);

impl Stopwatch {
    pub(crate) fn start() -> Self {
        Self(Instant::now())
    }

    pub(crate) fn nanos(&self) -> u64 {
        self.0.elapsed().as_nanos() as u64
    }

    /// Returns the nanoseconds so far, and starts again.
    pub(crate) fn lap(&mut self) -> u64 {
        let start = std::mem::replace(&mut self.0, Instant::now());
        (self.0 - start).as_nanos() as u64
    }
}
