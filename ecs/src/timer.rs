//! A timer that counts exact nanoseconds, with only operations that vectorise.

use crate::math::round;
use std::fmt;
use std::time::Duration;

/// About 292 years. Two of them do not overflow.
const MAX_NANOS: u64 = i64::MAX as u64;

/// Up to here, an `f64` quotient is less than a half from the true one.
const MAX_TIMES: f64 = (1_u64 << 50) as f64;

const REPEATING: u64 = 1 << 32;
const FINISHED: u64 = 1 << 33;

/// Counts up to a duration, once or again and again. Put it in a component, and tick it in a system.
///
/// It counts whole nanoseconds, so it never drifts. A duration of more than 292 years counts as that long.
/// The default is a timer that finishes on its first tick.
///
/// ```
/// # use ecs::prelude::*;
/// # #[derive(Component)] struct Ammo(u32);
/// #[derive(Component, Clone, Copy)]
/// struct Reload(Timer);
///
/// #[system]
/// fn reload(reload: &mut Reload, ammo: &mut Ammo, time: Res<Time>) {
///     ammo.0 += reload.0.tick(time.delta()).times_finished();
/// }
/// ```
#[derive(Clone, Copy, PartialEq, Eq, Hash, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(from = "Saved", into = "Saved"))]
pub struct Timer {
    elapsed: u64,
    duration: u64,
    /// How often it finished in the last tick, under the two flags. Fields of one width load as whole vectors.
    state: u64,
}

#[inline(always)]
const fn nanos(duration: Duration) -> u64 {
    const MAX_SECONDS: u64 = MAX_NANOS / 1_000_000_000;
    if duration.as_secs() < MAX_SECONDS {
        duration.as_secs() * 1_000_000_000 + duration.subsec_nanos() as u64
    } else {
        MAX_NANOS
    }
}

impl Timer {
    /// A timer that finishes once, and then stays finished.
    #[inline]
    pub const fn once(duration: Duration) -> Self {
        Self { elapsed: 0, duration: nanos(duration), state: 0 }
    }

    /// A timer that starts again whenever it finishes, with the time that was left over.
    #[inline]
    pub const fn repeating(duration: Duration) -> Self {
        Self { state: REPEATING, ..Self::once(duration) }
    }

    /// Moves it on.
    #[inline(always)]
    pub fn tick(&mut self, delta: Duration) -> &Self {
        let (total, duration, mode) = (self.elapsed + nanos(delta), self.duration, self.state & REPEATING);
        let was_done = self.state & (REPEATING | FINISHED) == FINISHED;
        (self.elapsed, self.state) = if was_done {
            (self.elapsed, FINISHED)
        } else if total < duration {
            (total, mode)
        } else if mode == 0 {
            (duration, FINISHED | 1)
        } else {
            // No vector level divides integers. The nearest quotient is right, or one too high.
            let estimate = total as f64 / duration as f64;
            let times = round(estimate).1 as u64;
            let rest = total.wrapping_sub(times.wrapping_mul(duration));
            let (times, rest) =
                if rest < duration { (times, rest) } else { (times.wrapping_sub(1), rest.wrapping_add(duration)) };
            let (times, rest) = if estimate < MAX_TIMES { (times, rest) } else { (u64::MAX, 0) };
            (rest, REPEATING | FINISHED | times.min(u32::MAX.into()))
        };
        self
    }

    /// Whether it finished in the last tick.
    #[inline(always)]
    pub const fn just_finished(&self) -> bool {
        self.times_finished() > 0
    }

    /// How often it finished in the last tick. It stops at `u32::MAX`, which a repeating timer of no length gives.
    #[inline(always)]
    #[doc(alias = "times_finished_this_tick")]
    pub const fn times_finished(&self) -> u32 {
        self.state as u32
    }

    /// Whether it has finished. For a repeating timer that is [`just_finished`](Self::just_finished).
    #[inline(always)]
    #[doc(alias = "finished")]
    pub const fn is_finished(&self) -> bool {
        self.state & FINISHED != 0
    }

    /// Whether it starts again when it finishes.
    #[inline(always)]
    pub const fn is_repeating(&self) -> bool {
        self.state & REPEATING != 0
    }

    /// How far it has come, from 0 to 1. A timer of no length is at 1.
    #[inline(always)]
    pub fn fraction(&self) -> f32 {
        if self.elapsed < self.duration { (self.elapsed as f64 / self.duration as f64) as f32 } else { 1.0 }
    }

    /// The time since it last started.
    #[inline]
    pub const fn elapsed(&self) -> Duration {
        Duration::from_nanos(self.elapsed)
    }

    /// The time until it next finishes.
    #[inline]
    pub const fn remaining(&self) -> Duration {
        Duration::from_nanos(self.duration.saturating_sub(self.elapsed))
    }

    /// The time from its start to its finish.
    #[inline]
    pub const fn duration(&self) -> Duration {
        Duration::from_nanos(self.duration)
    }

    /// Changes the duration, and keeps the elapsed time. One that has finished for good stays so until it is reset.
    #[inline(always)]
    pub const fn set_duration(&mut self, duration: Duration) {
        self.duration = nanos(duration);
    }

    /// Starts it from zero.
    #[inline(always)]
    pub const fn reset(&mut self) {
        (self.elapsed, self.state) = (0, self.state & REPEATING);
    }
}

/// A timer as files spell it. A scene needs to give only its duration.
#[cfg(feature = "serde")]
#[derive(serde::Serialize, serde::Deserialize)]
#[serde(rename = "Timer", expecting = "a timer", deny_unknown_fields)]
struct Saved {
    duration: Duration,
    #[serde(default)]
    elapsed: Duration,
    #[serde(default)]
    repeating: bool,
    #[serde(default)]
    finished: bool,
    #[serde(default)]
    times_finished: u32,
}

#[cfg(feature = "serde")]
impl From<Timer> for Saved {
    fn from(timer: Timer) -> Self {
        let (repeating, finished, times_finished) = (timer.is_repeating(), timer.is_finished(), timer.times_finished());
        Self { duration: timer.duration(), elapsed: timer.elapsed(), repeating, finished, times_finished }
    }
}

#[cfg(feature = "serde")]
impl From<Saved> for Timer {
    fn from(saved: Saved) -> Self {
        let flags = if saved.repeating { REPEATING } else { 0 } | if saved.finished { FINISHED } else { 0 };
        let state = flags | u64::from(saved.times_finished);
        Self { elapsed: nanos(saved.elapsed), duration: nanos(saved.duration), state }
    }
}

impl fmt::Debug for Timer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Timer")
            .field("duration", &self.duration())
            .field("elapsed", &self.elapsed())
            .field("repeating", &self.is_repeating())
            .field("finished", &self.is_finished())
            .field("times_finished", &self.times_finished())
            .finish()
    }
}
