//! A schedule's threads and its clock, or their absence when the `threads` feature is off and in WebAssembly.

#[cfg(all(feature = "threads", not(target_family = "wasm")))]
#[allow(unsafe_code)]
mod crew;
#[cfg_attr(all(feature = "threads", not(target_family = "wasm")), path = "on_rayon.rs")]
#[cfg_attr(not(all(feature = "threads", not(target_family = "wasm"))), path = "alone.rs")]
#[forbid(unsafe_code)]
mod platform;
#[forbid(unsafe_code)]
mod trial;

pub(crate) use platform::Stopwatch;
pub(crate) use trial::Trial;

use platform::Workers;
use smallvec::SmallVec;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

pub(crate) const HAS_CLOCK: bool = cfg!(all(feature = "threads", not(target_family = "wasm")));

/// The threads of a schedule, and whether they are worth using.
pub struct Pool {
    workers: Workers,
    /// The least work that is worth sharing. Zero forces it.
    fork_nanos: f64,
    trial: Trial,
    /// Whether this tick has had work that is worth sharing.
    is_wanted: AtomicBool,
    /// How many calls of `share` are under way. Only the outermost counts in the two totals.
    depth: AtomicUsize,
    /// The time from start to end of all calls of `share`, and the time that the workers were busy in them.
    shared_nanos: AtomicU64,
    busy_nanos: AtomicU64,
}

/// The next part of one worker's stretch, on a cache line of its own.
#[repr(align(64))]
struct NextPart(AtomicUsize);

impl Pool {
    pub(crate) fn new(threads: Option<usize>, fork_threshold: Duration) -> Result<Self, String> {
        let (trial, is_wanted, depth, shared_nanos, busy_nanos) = Default::default();
        let (workers, fork_nanos) = (Workers::new(threads)?, fork_threshold.as_nanos() as f64);
        Ok(Self { workers, fork_nanos, trial, is_wanted, depth, shared_nanos, busy_nanos })
    }

    /// Starts the shared pool, so ask only when there is work for it.
    #[inline]
    pub(crate) fn threads(&self) -> usize {
        self.workers.count()
    }

    /// Whether it was given just one thread.
    pub(crate) fn is_single(&self) -> bool {
        self.workers.is_single()
    }

    /// Runs `work` so that rayon calls in it use these threads.
    pub(crate) fn install<T: Send>(&self, work: impl FnOnce() -> T + Send) -> T {
        self.workers.install(work)
    }

    /// Whether to share work that would take one thread so long.
    #[inline]
    pub(crate) fn repays(&self, nanos: f64) -> bool {
        nanos >= self.fork_nanos && self.threads() > 1 && {
            self.is_wanted.store(true, Relaxed);
            self.trial.allows_threads()
        }
    }

    /// Calls `work` with the pool if it may be worth sharing, which a trial of its own then finds out. That is for work that
    /// mostly moves data, since its gain depends on the cores' caches.
    pub(crate) fn try_sharing(&self, trial: &mut Trial, nanos: f64, work: &mut dyn FnMut(Option<&Self>)) {
        if !self.repays(nanos) {
            return work(None);
        }
        let stopwatch = Stopwatch::start();
        work(Some(self).filter(|_| self.fork_nanos == 0.0 || trial.allows_threads()));
        trial.record(stopwatch.nanos() as f64, nanos);
    }

    /// Calls `work(worker, part)` once for each part, and returns the time that the workers were busy. The caller is
    /// worker 0, no two calls at a time have one worker, and a panic goes on once all workers have stopped.
    ///
    /// Each worker starts on a stretch of its own and then helps with the others. So from one loop to the next, the same
    /// rows tend to meet the same core's cache.
    pub(crate) fn share(&self, parts: usize, work: &(dyn Fn(usize, usize) + Sync)) -> Duration {
        let workers = parts.min(self.threads());
        let first_part = |worker: usize| (worker as u64 * parts as u64 / workers as u64) as usize;
        let next: SmallVec<[NextPart; 16]> = (0..workers).map(|worker| NextPart(first_part(worker).into())).collect();
        let (stopwatch, busy_nanos, depth) = (Stopwatch::start(), AtomicU64::new(0), Depth::enter(&self.depth));
        self.workers.run(workers, &|worker| {
            let stopwatch = Stopwatch::start();
            for stretch in (worker..workers).chain(0..worker) {
                let claims = std::iter::repeat_with(|| next[stretch].0.fetch_add(1, Relaxed));
                claims.take_while(|&part| part < first_part(stretch + 1)).for_each(|part| work(worker, part));
            }
            busy_nanos.fetch_add(stopwatch.nanos(), Relaxed);
        });
        if depth.is_outermost {
            self.shared_nanos.fetch_add(stopwatch.nanos(), Relaxed);
            self.busy_nanos.fetch_add(busy_nanos.load(Relaxed), Relaxed);
        }
        Duration::from_nanos(busy_nanos.into_inner())
    }

    /// Calls `work` for each item, on several threads if there are several items.
    pub(crate) fn share_items<T: Send>(&self, items: impl Iterator<Item = T>, work: impl Fn(T) + Sync) {
        let items: SmallVec<[Mutex<Option<T>>; 16]> = items.map(|item| Mutex::new(Some(item))).collect();
        let work_on = |_, at: usize| {
            let item = items[at].lock().unwrap_or_else(PoisonError::into_inner).take();
            work(item.expect("each part is claimed once"));
        };
        match items.len() {
            0 => {}
            1 => work_on(0, 0),
            parts => _ = self.share(parts, &work_on),
        }
    }

    /// The time from start to end of all work that has been shared so far.
    pub(crate) fn shared_nanos(&self) -> u64 {
        self.shared_nanos.load(Relaxed)
    }

    /// Starts timing a tick, if the last one had a use for threads.
    #[inline]
    pub(crate) fn begin_tick(&mut self) -> Option<TickTiming> {
        (std::mem::take(self.is_wanted.get_mut()) && self.fork_nanos > 0.0).then(|| TickTiming {
            stopwatch: Stopwatch::start(),
            shared_nanos: *self.shared_nanos.get_mut(),
            busy_nanos: *self.busy_nanos.get_mut(),
        })
    }

    #[inline(never)]
    pub(crate) fn end_tick(&mut self, start: TickTiming) {
        let nanos = start.stopwatch.nanos();
        let serial = nanos.saturating_sub(*self.shared_nanos.get_mut() - start.shared_nanos);
        if *self.is_wanted.get_mut() {
            self.trial.record(nanos as f64, (serial + *self.busy_nanos.get_mut() - start.busy_nanos) as f64);
        } else {
            // A game with fixed steps has idle ticks between its busy ones, and those must be timed.
            *self.is_wanted.get_mut() = self.trial.record_idle();
        }
    }
}

/// A pool's totals as a tick began.
pub(crate) struct TickTiming {
    stopwatch: Stopwatch,
    shared_nanos: u64,
    busy_nanos: u64,
}

/// Counts one call of `share` as under way, until it returns or panics.
struct Depth<'a> {
    count: &'a AtomicUsize,
    is_outermost: bool,
}

impl<'a> Depth<'a> {
    fn enter(count: &'a AtomicUsize) -> Self {
        Self { count, is_outermost: count.fetch_add(1, Relaxed) == 0 }
    }
}

impl Drop for Depth<'_> {
    fn drop(&mut self) {
        self.count.fetch_sub(1, Relaxed);
    }
}
