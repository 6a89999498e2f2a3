//! The clock behind a schedule's profile. It cuts a tick into laps, and each lap is charged to some account.

use crate::pool::{HAS_CLOCK, Pool, Stopwatch};
use crate::world::World;

/// After a reset so many ticks are timed, however short, unless they come to so many laps sooner.
const ALWAYS_TIMED_TICKS: u64 = 1024;
const ALWAYS_TIMED_LAPS: u64 = 64 * ALWAYS_TIMED_TICKS;
/// What a lap costs, and the part of the time that laps may take.
const NANOS_PER_LAP: u64 = 60;
const TIME_PER_LAP_TIME: u64 = 500;
/// Charging and closing the accounts of so many systems costs as much as a lap.
const SYSTEMS_PER_LAP: u64 = 4;

/// Some time, and the part of it in which work was shared among threads.
#[derive(Clone, Copy, Default)]
pub(crate) struct Lap {
    pub(crate) nanos: f64,
    pub(crate) threaded_nanos: f64,
}

/// The start of a part of a lap.
pub(super) struct LapStart {
    stopwatch: Stopwatch,
    shared_nanos: u64,
}

impl LapStart {
    pub(super) fn now(pool: &Pool) -> Self {
        Self { stopwatch: Stopwatch::start(), shared_nanos: pool.shared_nanos() }
    }

    pub(super) fn end(self, pool: &Pool) -> Lap {
        Lap { nanos: self.stopwatch.nanos() as f64, threaded_nanos: (pool.shared_nanos() - self.shared_nanos) as f64 }
    }
}

impl Lap {
    pub(super) fn scaled(self, factor: f64) -> Self {
        Self { nanos: self.nanos * factor, threaded_nanos: self.threaded_nanos * factor }
    }

    /// What is left without another.
    pub(super) fn less(self, other: Self) -> Self {
        let nanos = (self.nanos - other.nanos).max(0.0);
        Self { nanos, threaded_nanos: (self.threaded_nanos - other.threaded_nanos).clamp(0.0, nanos) }
    }

    pub(super) fn add(&mut self, other: Self) {
        self.nanos += other.nanos;
        self.threaded_nanos += other.threaded_nanos;
    }
}

/// The time that has gone to one purpose.
#[derive(Clone, Copy, Default)]
pub(crate) struct Account {
    pub(super) this_tick: Lap,
    pub(crate) total: Lap,
    /// In one tick.
    pub(crate) max_nanos: f64,
}

impl Account {
    /// Ends a timed tick, which stands for so many.
    pub(crate) fn close(&mut self, ticks: u64) {
        let tick = std::mem::take(&mut self.this_tick);
        self.total.add(tick.scaled(ticks as f64));
        self.max_nanos = self.max_nanos.max(tick.nanos);
    }
}

/// A system's accounts.
#[derive(Clone, Copy, Default)]
pub(crate) struct Accounts {
    pub(crate) run: Account,
    pub(crate) index: Account,
    pub(crate) commands: Account,
}

impl Accounts {
    pub(crate) fn close(&mut self, ticks: u64) {
        [&mut self.run, &mut self.index, &mut self.commands].into_iter().for_each(|account| account.close(ticks));
    }
}

#[derive(Default)]
pub(crate) struct Laps {
    /// `None` unless a timed tick is under way.
    lap_start: Option<Stopwatch>,
    /// The ticks from the last timed one to the next, and how many of them are left.
    period: u64,
    pub(crate) untimed_left: u64,
    /// When the last timed tick began.
    tick_start: Option<Stopwatch>,
    /// The laps of the last timed tick, and the pool's time of sharing as the present one began.
    count: u64,
    shared_nanos: u64,
    /// The ticks that the accounts stand for.
    pub(crate) ticks: u64,
    pub(crate) whole: Account,
    pub(crate) hooks: Account,
    /// What belongs to no system.
    pub(crate) rest: Account,
}

impl Laps {
    #[inline(always)]
    pub(crate) fn is_timing(&self) -> bool {
        HAS_CLOCK && self.lap_start.is_some()
    }

    #[inline]
    pub(crate) fn begin_tick(&mut self, world: &mut World, pool: &Pool) {
        match self.untimed_left.checked_sub(1) {
            Some(left) => self.untimed_left = left,
            None if HAS_CLOCK => self.begin_timed_tick(world, pool),
            None => {}
        }
    }

    /// Every tick is timed, unless they follow each other so quickly that the clock would show.
    #[inline(never)]
    fn begin_timed_tick(&mut self, world: &mut World, pool: &Pool) {
        let nanos_per_tick = self.tick_start.get_or_insert_with(Stopwatch::start).lap() / self.period.max(1);
        let laps = std::mem::take(&mut self.count);
        let period = laps * NANOS_PER_LAP * TIME_PER_LAP_TIME / nanos_per_tick.max(1);
        let is_early = self.ticks < ALWAYS_TIMED_TICKS && self.ticks * laps < ALWAYS_TIMED_LAPS;
        self.period = if is_early { 1 } else { period.clamp(1, ALWAYS_TIMED_TICKS) };
        (self.lap_start, self.shared_nanos) = (self.tick_start, pool.shared_nanos());
        self.untimed_left = self.period - 1;
        world.time_hooks(true);
    }

    /// The time since the last lap, but for that of hooks. The tick is being timed.
    pub(super) fn lap(&mut self, world: &mut World, pool: &Pool) -> Lap {
        let nanos = self.lap_start.as_mut().map_or(0, Stopwatch::lap);
        let threaded_nanos = pool.shared_nanos() - std::mem::replace(&mut self.shared_nanos, pool.shared_nanos());
        let lap = Lap { nanos: nanos as f64, threaded_nanos: threaded_nanos.min(nanos) as f64 };
        let hooks = Lap { nanos: world.take_hook_nanos().min(nanos) as f64, threaded_nanos: 0.0 };
        self.count += 1;
        self.whole.this_tick.add(lap);
        self.hooks.this_tick.add(hooks);
        lap.less(hooks)
    }

    /// Charges the time since the last lap to no system.
    #[inline]
    pub(crate) fn charge_rest(&mut self, world: &mut World, pool: &Pool) {
        if self.is_timing() {
            let lap = self.lap(world, pool);
            self.rest.this_tick.add(lap);
        }
    }

    /// Ends a timed tick, and returns how many ticks it stands for.
    pub(crate) fn end_tick(&mut self, world: &mut World, pool: &Pool, systems: usize) -> u64 {
        self.count += systems as u64 / SYSTEMS_PER_LAP;
        self.charge_rest(world, pool);
        world.time_hooks(false);
        (self.lap_start, self.ticks) = (None, self.ticks + self.period);
        [&mut self.whole, &mut self.hooks, &mut self.rest].into_iter().for_each(|account| account.close(self.period));
        self.period
    }
}
