//! Finds out whether threads make a schedule's ticks any faster, by now and then running a few the other way. The building of
//! an index has a trial of its own.
//!
//! A loop's own time does not tell. Threads move its rows to other cores' caches, which the serial steps after it pay for,
//! and other programs may hold the cores.

/// The ticks that are timed for each way. The quickest counts.
const SAMPLES: u32 = 3;
/// By then the systems have chosen their loops.
const FIRST_TRIAL: u32 = 24;
/// Trials come so seldom that the slower way costs one part in this many, within these numbers of ticks.
const TICKS_PER_LOST_TICK: f64 = 200.0;
const SHORTEST_INTERVAL: f64 = 48.0;
const LONGEST_WITH_THREADS: f64 = 8192.0;
const LONGEST_WITHOUT_THREADS: f64 = 256.0;
/// A serial tick that would take longer might drop a frame, so it is tried only if threads seem to gain less than this.
const HARMLESS_NANOS: f64 = 4e6;
const CLEAR_GAIN: f64 = 1.25;
/// One thread must win by this much, since threads gain more as a world grows.
const MARGIN: f64 = 1.02;
/// After so many ticks without a use for threads, ticks are no longer timed.
const IDLE_LIMIT: u32 = 32;

pub(crate) struct Trial {
    threads_hold: bool,
    /// The ticks until the next verdict. The last `SAMPLES` go the other way, and as many before them are timed.
    ticks_left: u32,
    /// The least time of the way that holds, and of the other.
    holder_nanos: f64,
    rival_nanos: f64,
    /// The winner's time in the last trial.
    verdict_nanos: f64,
    idle_ticks: u32,
}

impl Default for Trial {
    fn default() -> Self {
        Self::after(true, FIRST_TRIAL, f64::INFINITY)
    }
}

impl Trial {
    fn after(threads_hold: bool, ticks_left: u32, verdict_nanos: f64) -> Self {
        let (holder_nanos, rival_nanos) = (f64::INFINITY, f64::INFINITY);
        Self { threads_hold, ticks_left, holder_nanos, rival_nanos, verdict_nanos, idle_ticks: 0 }
    }

    #[inline]
    pub(super) fn allows_threads(&self) -> bool {
        self.threads_hold == (self.ticks_left > SAMPLES)
    }

    /// Takes the time of a tick that had a use for threads, and that time with all its workers' added up.
    pub(super) fn record(&mut self, nanos: f64, work_nanos: f64) {
        (self.ticks_left, self.idle_ticks) = (self.ticks_left - 1, 0);
        if self.ticks_left < SAMPLES {
            self.rival_nanos = self.rival_nanos.min(nanos);
        } else if self.ticks_left < 2 * SAMPLES {
            self.holder_nanos = self.holder_nanos.min(nanos);
        } else if !self.threads_hold && nanos > 2.0 * self.verdict_nanos {
            self.ticks_left = 2 * SAMPLES;
        }
        if self.ticks_left == SAMPLES && self.threads_hold && work_nanos > HARMLESS_NANOS.max(nanos * CLEAR_GAIN) {
            *self = Self::after(true, SHORTEST_INTERVAL as u32, nanos);
        } else if self.ticks_left == 0 {
            self.decide();
        }
    }

    /// Takes a tick that had no use for threads. False once there have been many in a row.
    pub(super) fn record_idle(&mut self) -> bool {
        self.idle_ticks += 1;
        self.idle_ticks < IDLE_LIMIT
    }

    fn decide(&mut self) {
        let Self { threads_hold, holder_nanos, rival_nanos, .. } = *self;
        let (threaded, serial) = if threads_hold { (holder_nanos, rival_nanos) } else { (rival_nanos, holder_nanos) };
        let threads_win = threaded < serial * MARGIN;
        let (faster, slower) = (threaded.min(serial).max(1.0), threaded.max(serial));
        let lost_ticks = f64::from(SAMPLES) * (slower / faster - 1.0);
        let longest = if threads_win { LONGEST_WITH_THREADS } else { LONGEST_WITHOUT_THREADS };
        // A change of mind may come from noise, so it is checked soon.
        let interval = if threads_win == threads_hold { lost_ticks * TICKS_PER_LOST_TICK } else { 0.0 };
        *self = Self::after(threads_win, interval.clamp(SHORTEST_INTERVAL, longest) as u32, faster);
    }
}

#[cfg(test)]
mod tests {
    use super::Trial;

    /// The mean time of ticks that take so long with threads and without. Two threads always seem to halve the work.
    fn mean(trial: &mut Trial, ticks: u32, threaded: f64, serial: f64) -> f64 {
        let tick = |_| {
            let (nanos, work) = if trial.allows_threads() { (threaded, 2.0 * threaded) } else { (serial, serial) };
            trial.record(nanos, work);
            nanos
        };
        (0..ticks).map(tick).sum::<f64>() / f64::from(ticks)
    }

    #[test]
    fn the_faster_way_wins_and_trials_cost_little() {
        assert!(mean(&mut Trial::default(), 20_000, 100e3, 800e3) < 101e3);
        assert!(mean(&mut Trial::default(), 20_000, 130e3, 100e3) < 101e3);
    }

    #[test]
    fn threads_come_back_soon_when_the_world_grows() {
        let mut trial = Trial::default();
        mean(&mut trial, 1000, 200e3, 100e3);
        assert!(mean(&mut trial, 100, 1e6, 2e6) < 1.2e6);
    }

    #[test]
    fn a_long_tick_that_clearly_gains_is_never_run_on_one_thread() {
        assert_eq!(mean(&mut Trial::default(), 1000, 10e6, 20e6), 10e6);
    }
}
