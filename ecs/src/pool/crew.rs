//! Lets a rayon pool's threads help with a caller's work, while the caller works too.
//!
//! Rayon's own way in puts the caller to sleep and wakes a worker, which wakes the next, and the last wakes the caller.
//! Each waking takes tens of microseconds, and a tick has many short loops. So here the caller posts a job and starts on it
//! at once. A *helper* is a rayon task that joins posted jobs, and lingers for a moment in case another comes. The caller
//! waits only for helpers that have joined, so a late one costs it nothing.

use crate::unwind::HeldPanic;
use rayon_core::ThreadPool;
use std::ptr::NonNull;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicIsize, AtomicUsize};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

/// How long a thread with nothing to do stays awake. It bridges the serial steps between a tick's loops.
const LINGER: Duration = Duration::from_micros(200);
/// After so long a helper returns to rayon at the next gap, so that a busy schedule holds up no other work of the pool.
const LONGEST_SERVICE: Duration = Duration::from_millis(4);
/// How often it looks for work before it offers its core to another thread.
const SPINS: u32 = 64;

/// The address of the crew that has last posted a job. The helpers of others do not linger, since they may hold its threads.
static LATEST: AtomicUsize = AtomicUsize::new(0);

/// One schedule's jobs and helpers.
#[derive(Default)]
pub(super) struct Crew {
    board: Mutex<Vec<Posting>>,
    /// The length of the board, to be watched without the lock.
    postings: AtomicUsize,
    /// The helpers that have been spawned and not left, less the callers that sleep and so leave a core free.
    helpers: AtomicIsize,
    /// The threads that help with a job, among them callers that do so while they wait for their own.
    busy_helpers: AtomicUsize,
    /// How many there was a use for when the last job came.
    wanted_helpers: AtomicIsize,
}

/// It lies on its caller's stack.
struct Job<'a> {
    work: &'a (dyn Fn(usize) + Sync),
    caller: Thread,
    /// The helpers that have joined and not yet left.
    busy: AtomicUsize,
    panic: Mutex<HeldPanic>,
}

/// A job that more helpers may join.
struct Posting {
    job: NonNull<Job<'static>>,
    /// The numbers for those that join.
    workers: std::ops::Range<usize>,
}

// SAFETY: the pointer stands for a shared reference to a `Job`, all of whose fields are `Sync`.
unsafe impl Send for Posting {}

impl Crew {
    /// Calls `work(0)`, while helpers may call it with each of the other numbers below `workers`. Without a `pool`,
    /// helpers come from rayon's current one.
    pub(super) fn run(
        self: &Arc<Self>,
        pool: Option<&ThreadPool>,
        threads: usize,
        workers: usize,
        work: &(dyn Fn(usize) + Sync),
    ) {
        if workers <= 1 {
            return work(0);
        }
        let job = Job { work, caller: thread::current(), busy: AtomicUsize::new(0), panic: Mutex::default() };
        let (address, mut panic) = (NonNull::from(&job).cast(), HeldPanic::default());
        self.edit_board(|board| board.push(Posting { job: address, workers: 1..workers }));
        // From here until the wait is over nothing may unwind, since helpers may hold the job's address.
        panic.catch(|| {
            if !self.is_latest() {
                LATEST.store(self.address(), Relaxed);
            }
            let wanted = self.busy_helpers.load(Relaxed) + workers - 1;
            self.wanted_helpers.store(wanted.min(threads - 1) as isize, Relaxed);
            self.recruit(pool);
            work(0);
        });
        self.edit_board(|board| board.retain(|posting| posting.job != address));
        let is_done = || job.busy.load(Acquire) == 0;
        self.help_until(&is_done);
        if !is_done() {
            // While the caller sleeps its core is free, so a job that is posted meanwhile may recruit one helper more.
            self.helpers.fetch_sub(1, Relaxed);
            while !is_done() {
                thread::park();
            }
            self.helpers.fetch_add(1, Relaxed);
        }
        panic.catch(|| job.panic.into_inner().unwrap_or_else(PoisonError::into_inner).raise());
        panic.raise();
    }

    /// Sends the helpers that linger back to rayon, for its other work.
    pub(super) fn dismiss_all() {
        LATEST.store(0, Relaxed);
    }

    fn address(&self) -> usize {
        std::ptr::from_ref(self).addr()
    }

    fn is_latest(&self) -> bool {
        LATEST.load(Relaxed) == self.address()
    }

    fn edit_board<R>(&self, edit: impl FnOnce(&mut Vec<Posting>) -> R) -> R {
        let mut board = lock(&self.board);
        let result = edit(&mut board);
        self.postings.store(board.len(), Relaxed);
        result
    }

    /// Spawns one more helper, if one is wanted. That one spawns two, so the caller pays for a single waking.
    fn recruit(self: &Arc<Self>, pool: Option<&ThreadPool>) {
        let one_more = |helpers: isize| (helpers < self.wanted_helpers.load(Relaxed)).then_some(helpers + 1);
        if self.helpers.fetch_update(Relaxed, Relaxed, one_more).is_err() {
            return;
        }
        let crew = Arc::clone(self);
        match pool {
            Some(pool) => pool.spawn(move || crew.serve()),
            None => rayon_core::spawn(move || crew.serve()),
        }
    }

    fn serve(self: Arc<Self>) {
        if self.postings.load(Relaxed) > 0 {
            (0..2).for_each(|_| self.recruit(None));
        }
        let start = Instant::now();
        loop {
            self.help_until(&|| !self.is_latest() || start.elapsed() > LONGEST_SERVICE);
            // A caller that counted this helper has posted under the same lock, and so is not missed.
            if self.edit_board(|board| board.is_empty().then(|| self.helpers.fetch_sub(1, Relaxed)).is_some()) {
                return;
            }
            self.join_a_job();
        }
    }

    /// Joins jobs until `is_over` or until none has come for a while.
    fn help_until(&self, is_over: &dyn Fn() -> bool) {
        let mut idle_since = None;
        loop {
            for _ in 0..SPINS {
                if is_over() {
                    return;
                }
                if self.postings.load(Relaxed) > 0 && self.join_a_job() {
                    idle_since = None;
                }
                std::hint::spin_loop();
            }
            if idle_since.get_or_insert_with(Instant::now).elapsed() > LINGER {
                return;
            }
            thread::yield_now();
        }
    }

    /// False if there was none.
    fn join_a_job(&self) -> bool {
        let joined = self.edit_board(|board| {
            let posting = board.first_mut()?;
            let (job, worker) = (posting.job, posting.workers.next().expect("a full job has left the board"));
            if posting.workers.is_empty() {
                board.remove(0);
            }
            // SAFETY: `run` takes a job off the board, under the lock that is held here, before it lets the job end.
            unsafe { job.as_ref() }.busy.fetch_add(1, Relaxed);
            Some((job, worker))
        });
        let Some((job, worker)) = joined else { return false };
        // SAFETY: `run` keeps the job alive while this thread counts as busy, and this is last used to end that.
        let job = unsafe { job.as_ref() };
        let (caller, mut panic) = (job.caller.clone(), HeldPanic::default());
        self.busy_helpers.fetch_add(1, Relaxed);
        panic.catch(|| (job.work)(worker));
        self.busy_helpers.fetch_sub(1, Relaxed);
        if panic.is_held() {
            lock(&job.panic).catch(|| panic.raise());
        }
        if job.busy.fetch_sub(1, Release) == 1 {
            caller.unpark();
        }
        true
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
