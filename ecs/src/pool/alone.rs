//! The platform with one thread and no clock.

pub(super) struct Workers;

impl Workers {
    pub(super) fn new(_threads: Option<usize>) -> Result<Self, String> {
        Ok(Self)
    }

    pub(super) fn count(&self) -> usize {
        1
    }

    pub(super) fn is_single(&self) -> bool {
        true
    }

    pub(super) fn install<T: Send>(&self, work: impl FnOnce() -> T + Send) -> T {
        work()
    }

    pub(super) fn run(&self, _workers: usize, work: &(dyn Fn(usize) + Sync)) {
        work(0);
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Stopwatch;

impl Stopwatch {
    pub(crate) fn start() -> Self {
        Self
    }

    pub(crate) fn nanos(&self) -> u64 {
        0
    }

    pub(crate) fn lap(&mut self) -> u64 {
        0
    }
}
