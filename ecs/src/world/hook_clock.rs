//! Times hooks for a schedule's profile. Reading the clock takes as long as a small hook, so only some calls are timed.

use super::World;
use crate::pool::Stopwatch;

/// In each tick the first calls are all timed, and after them one in `PERIOD`. That is prime, so that hooks which are
/// called in turn all get theirs.
const ALWAYS_TIMED: u64 = 32;
const PERIOD: u64 = 13;

#[derive(Default)]
pub(super) struct HookClock {
    /// The calls so far in a timed tick. `None` outside one.
    calls: Option<u64>,
    nanos: u64,
}

impl HookClock {
    #[inline]
    pub(super) fn time(&mut self, call: impl FnOnce()) {
        self.calls = self.calls.map(|calls| calls + 1);
        let stands_for = match self.calls {
            Some(..=ALWAYS_TIMED) => 1,
            Some(calls) if calls.is_multiple_of(PERIOD) => PERIOD,
            _ => return call(),
        };
        let stopwatch = Stopwatch::start();
        call();
        self.nanos += stopwatch.nanos() * stands_for;
    }
}

impl World {
    pub(crate) fn time_hooks(&mut self, is_on: bool) {
        self.hooks.iter_mut().for_each(|hooks| hooks.clock = HookClock { calls: is_on.then_some(0), nanos: 0 });
    }

    /// The time that hooks have taken since the last call.
    pub(crate) fn take_hook_nanos(&mut self) -> u64 {
        self.hooks.as_mut().map_or(0, |hooks| std::mem::take(&mut hooks.clock.nanos))
    }
}
