//! Threads and the clock, or their absence when the `threads` feature is off.

#[cfg(feature = "threads")]
pub(crate) use threaded::{Pool, Stopwatch};
#[cfg(not(feature = "threads"))]
pub(crate) use unthreaded::{Pool, Stopwatch};

#[cfg(feature = "threads")]
mod threaded {
    use rayon::{ThreadPool, ThreadPoolBuildError, ThreadPoolBuilder};
    use std::sync::OnceLock;
    use std::time::{Duration, Instant};

    /// A schedule's own rayon pool, or else the global one.
    pub struct Pool {
        threads: OnceLock<usize>,
        /// A pool of one thread is started only if a system asks to run rayon code on it.
        own: Option<OnceLock<ThreadPool>>,
    }

    fn start(threads: usize) -> Result<ThreadPool, ThreadPoolBuildError> {
        // As much stack as a main thread has, so that a body does not overflow only when forked.
        ThreadPoolBuilder::new().num_threads(threads).stack_size(8 << 20).thread_name(|at| format!("ecs-{at}")).build()
    }

    impl Pool {
        pub(crate) fn new(threads: Option<usize>) -> Result<Self, String> {
            let Some(threads) = threads else { return Ok(Self { threads: OnceLock::new(), own: None }) };
            if threads > MAX_THREADS {
                return Err(format!("the limit is {MAX_THREADS}"));
            }
            let own = match threads {
                1 => OnceLock::new(),
                _ => start(threads).map_err(|error| error.to_string())?.into(),
            };
            Ok(Self { threads: threads.into(), own: Some(own) })
        }

        /// Starts the global pool, so ask only when there is work for it.
        #[inline]
        pub(crate) fn threads(&self) -> usize {
            *self.threads.get_or_init(rayon::current_num_threads)
        }

        pub(crate) fn is_single(&self) -> bool {
            self.own.is_some() && self.threads() == 1
        }

        pub(crate) fn install<T: Send>(&self, work: impl FnOnce() -> T + Send) -> T {
            match &self.own {
                Some(own) => own.get_or_init(|| start(1).expect("cannot start a thread")).install(work),
                None => work(),
            }
        }

        /// Unlike a scope, this allocates no job.
        pub(crate) fn join(&self, left: impl FnOnce() + Send, right: impl FnOnce() + Send) {
            self.install(|| rayon::join(left, right));
        }
    }

    const MAX_THREADS: usize = 1024;

    pub(crate) struct Stopwatch(Instant);

    impl Stopwatch {
        pub(crate) fn start() -> Self {
            Self(Instant::now())
        }

        pub(crate) fn elapsed(&self) -> Option<Duration> {
            Some(self.0.elapsed())
        }
    }
}

#[cfg(not(feature = "threads"))]
mod unthreaded {
    use std::time::Duration;

    pub struct Pool;

    impl Pool {
        pub(crate) fn new(_threads: Option<usize>) -> Result<Self, String> {
            Ok(Self)
        }

        pub(crate) fn threads(&self) -> usize {
            1
        }

        pub(crate) fn is_single(&self) -> bool {
            true
        }

        pub(crate) fn install<T: Send>(&self, work: impl FnOnce() -> T + Send) -> T {
            work()
        }

        pub(crate) fn join(&self, left: impl FnOnce() + Send, right: impl FnOnce() + Send) {
            left();
            right();
        }
    }

    pub(crate) struct Stopwatch;

    impl Stopwatch {
        pub(crate) fn start() -> Self {
            Self
        }

        pub(crate) fn elapsed(&self) -> Option<Duration> {
            None
        }
    }
}
