//! Threads and the clock, or their absence when the `threads` feature is off and in WebAssembly.

pub(crate) use platform::{Pool, Stopwatch};

pub(crate) const HAS_CLOCK: bool = cfg!(all(feature = "threads", not(target_family = "wasm")));

#[cfg(all(feature = "threads", not(target_family = "wasm")))]
mod platform {
    use rayon_core::{ThreadPool, ThreadPoolBuildError, ThreadPoolBuilder};
    use std::sync::OnceLock;
    use std::time::{Duration, Instant};

    /// More than a main thread has, so that a body does not overflow only once it is forked. Only the
    /// pages that are used take memory.
    const STACK_BYTES: usize = if usize::BITS >= 64 { 64 << 20 } else { 8 << 20 };

    /// A schedule's own rayon pool, or else the shared one.
    pub struct Pool {
        threads: OnceLock<usize>,
        /// A pool of one thread is started only if a system asks to run rayon code on it.
        own: Option<OnceLock<ThreadPool>>,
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

        /// Starts the shared pool, so ask only when there is work for it.
        #[inline]
        pub(crate) fn threads(&self) -> usize {
            *self
                .threads
                .get_or_init(|| shared().map_or_else(rayon_core::current_num_threads, ThreadPool::current_num_threads))
        }

        pub(crate) fn is_single(&self) -> bool {
            self.own.is_some() && self.threads() == 1
        }

        pub(crate) fn install<T: Send>(&self, work: impl FnOnce() -> T + Send) -> T {
            let own = self.own.as_ref().map(|own| own.get_or_init(|| start(1).expect("cannot start a thread")));
            match if own.is_some() { own } else { shared() } {
                Some(pool) => pool.install(work),
                None => work(),
            }
        }

        /// Unlike a scope, this allocates no job.
        pub(crate) fn join(&self, left: impl FnOnce() + Send, right: impl FnOnce() + Send) {
            self.install(|| rayon_core::join(left, right));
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

#[cfg(not(all(feature = "threads", not(target_family = "wasm"))))]
mod platform {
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
