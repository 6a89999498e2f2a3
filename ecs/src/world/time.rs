//! Simulated time. It comes from the `dt` of each tick, never from a clock.

use super::World;
use crate::storage::resources::Resource;
use crate::type_info::TypeKey;
use crate::types::clones::{Cloner, Clones};
use crate::types::looks::Looks;
use std::time::Duration;

#[derive(Clone, Copy, PartialEq, Default, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Clock {
    pub(crate) delta: Duration,
    pub(crate) elapsed: Duration,
    pub(crate) frame: u64,
}

impl Clock {
    #[inline]
    fn advance(&mut self, delta: Duration) {
        *self = Self { delta, elapsed: self.elapsed.saturating_add(delta), frame: self.frame.wrapping_add(1) };
    }
}

/// The resource that every tick advances, and inserts if it is missing.
///
/// Inside `FixedUpdate`, [`dt`](Self::dt), [`elapsed`](Self::elapsed) and [`frame`](Self::frame)
/// follow the fixed steps.
#[derive(Clone, Copy, PartialEq, Default, Debug)]
pub struct Time {
    /// `now().delta` in seconds, so that a loop reads one float.
    pub(crate) dt: f32,
    pub(crate) stepping: bool,
    pub(crate) ticks: Clock,
    /// Its `delta` is the length of a step, even before the first.
    pub(crate) steps: Clock,
    /// Time that has passed but has not been stepped through.
    pub(crate) remainder: Duration,
    pub(crate) speed: Speed,
}

/// How the time that a tick is given becomes the time that passes in it.
#[derive(Clone, Copy, PartialEq, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Speed {
    pub(crate) is_paused: bool,
    pub(crate) scale: f32,
    /// What this tick was given, if that is not its length.
    pub(crate) real_delta: Option<Duration>,
}

impl Default for Speed {
    fn default() -> Self {
        Self { is_paused: false, scale: 1.0, real_delta: None }
    }
}

impl Speed {
    pub(crate) fn allows(scale: f32) -> bool {
        scale.is_finite() && scale >= 0.0
    }

    #[inline]
    fn apply(&self, real: Duration) -> Duration {
        match self {
            Self { is_paused: true, .. } => Duration::ZERO,
            Self { scale: 1.0, .. } => real,
            Self { scale, .. } => {
                let nanos = (real.as_nanos() as f64 * f64::from(*scale)).round() as u128;
                Duration::from_nanos_u128(nanos.min(Duration::MAX.as_nanos()))
            }
        }
    }
}

impl Resource for Time {
    const KEY: TypeKey = TypeKey::new("Time", "ecs::Time");
    const CLONE: Cloner<Self> = Clones::COPY;
    const LOOKS: Looks<Self> = Looks::DEBUG;
}

/// Serializes an `Option<Time>`, without making that a part of the public type.
#[cfg(feature = "serde")]
pub(super) mod as_fields {
    use super::Time;
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    pub(in crate::world) fn serialize<S: Serializer>(time: &Option<Time>, serializer: S) -> Result<S::Ok, S::Error> {
        time.map(|time| (time.dt, time.stepping, time.ticks, time.steps, time.remainder, time.speed))
            .serialize(serializer)
    }

    pub(in crate::world) fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Time>, D::Error> {
        let time =
            |(dt, stepping, ticks, steps, remainder, speed)| Time { dt, stepping, ticks, steps, remainder, speed };
        Ok(Option::deserialize(deserializer)?.map(time))
    }
}

mod sealed {
    /// A `Duration`, or `f32` seconds.
    pub trait Dt {
        fn split(self) -> (std::time::Duration, f32);
    }
}

impl sealed::Dt for Duration {
    fn split(self) -> (Duration, f32) {
        (self, self.as_secs_f32())
    }
}

impl sealed::Dt for f32 {
    fn split(self) -> (Duration, f32) {
        (Duration::from_secs_f32(self), self)
    }
}

impl Time {
    /// The time during a first tick of length `dt`, a `Duration` or `f32` seconds. Insert it to test
    /// a system with [`World::run`].
    ///
    /// # Panics
    /// If the seconds are negative or not finite.
    pub fn from_dt(dt: impl sealed::Dt) -> Self {
        let (delta, dt) = dt.split();
        Self { dt, ticks: Clock { delta, elapsed: delta, frame: 1 }, ..Self::default() }
    }

    #[inline]
    fn now(&self) -> &Clock {
        if self.stepping { &self.steps } else { &self.ticks }
    }

    /// The length of this tick or step, in seconds.
    #[inline(always)]
    pub fn dt(&self) -> f32 {
        self.dt
    }

    /// [`dt`](Self::dt), under Bevy's name.
    #[inline(always)]
    pub fn delta_secs(&self) -> f32 {
        self.dt
    }

    /// The length of this tick or step.
    #[inline]
    pub fn delta(&self) -> Duration {
        self.now().delta
    }

    /// The length of all ticks or steps so far, this one included.
    #[inline]
    pub fn elapsed(&self) -> Duration {
        self.now().elapsed
    }

    /// [`elapsed`](Self::elapsed) in seconds. An `f32` loses milliseconds after about four hours.
    #[inline]
    pub fn elapsed_secs(&self) -> f32 {
        self.elapsed().as_secs_f32()
    }

    /// The number of this tick or step, from 1.
    #[inline]
    pub fn frame(&self) -> u64 {
        self.now().frame
    }

    /// How far time has run past the last fixed step, as a share of one step: from 0 to 1 after
    /// `FixedUpdate`. Blend the last two steps by it when drawing.
    #[inline]
    pub fn overstep_fraction(&self) -> f32 {
        if self.steps.delta.is_zero() { 0.0 } else { self.remainder.div_duration_f32(self.steps.delta) }
    }

    /// The `dt` that this tick was given, whatever the pause and the scale. It is the tick's also in a fixed step.
    #[inline]
    pub fn real_delta(&self) -> Duration {
        self.speed.real_delta.unwrap_or(self.ticks.delta)
    }

    /// Stops the clock: no fixed step comes due, [`overstep_fraction`](Self::overstep_fraction) holds, and from the next
    /// tick on `dt` is 0. The other stages still run, and [`frame`](Self::frame) counts on.
    pub fn pause(&mut self) {
        self.speed.is_paused = true;
    }

    /// Lets the clock go on from where it stopped.
    pub fn unpause(&mut self) {
        self.speed.is_paused = false;
    }

    /// Whether the clock is stopped.
    #[inline]
    pub fn is_paused(&self) -> bool {
        self.speed.is_paused
    }

    /// Makes time pass `scale` times as fast. A fixed step keeps its length, so more or fewer come due. Like a pause, it
    /// counts for `dt` from the next tick on.
    ///
    /// # Panics
    /// If the scale is negative or not finite.
    #[track_caller]
    #[doc(alias = "set_relative_speed")]
    pub fn set_scale(&mut self, scale: f32) {
        assert!(Speed::allows(scale), "the scale of time must be finite and 0 or more, but it is {scale}");
        self.speed.scale = scale;
    }

    /// How fast time passes while the clock runs: 1 unless it was set.
    #[inline]
    pub fn scale(&self) -> f32 {
        self.speed.scale
    }

    /// A clock that stands where this tick or step began.
    pub(super) fn before_now(&self) -> Self {
        let Clock { delta, elapsed, frame } = *self.now();
        let ticks = Clock { delta, elapsed: elapsed.saturating_sub(delta), frame: frame.wrapping_sub(1) };
        Self { ticks, ..Self::default() }
    }

    #[inline]
    pub(super) fn begin_tick(&mut self, real_delta: Duration) {
        let delta = self.speed.apply(real_delta);
        self.speed.real_delta = (delta != real_delta).then_some(real_delta);
        self.ticks.advance(delta);
        self.leave_steps();
    }

    /// Adds the tick to the remainder, and returns the number of steps due. Whole steps past
    /// `max_steps` are dropped, so that a slow tick cannot make the next one slower.
    pub(crate) fn steps_due(&mut self, real_delta: Duration, step: Duration, max_steps: u32) -> u32 {
        self.steps.delta = step;
        if self.speed.is_paused {
            return 0;
        }
        let owed = self.remainder.saturating_add(self.speed.apply(real_delta)).as_nanos();
        let due = (owed / step.as_nanos()).min(max_steps.into());
        self.remainder = Duration::from_nanos_u128(owed % step.as_nanos() + due * step.as_nanos());
        due as u32
    }

    pub(crate) fn begin_step(&mut self, step: Duration) {
        self.remainder = self.remainder.saturating_sub(step);
        self.steps.advance(step);
        (self.stepping, self.dt) = (true, step.as_secs_f32());
    }

    #[inline]
    pub(crate) fn leave_steps(&mut self) {
        (self.stepping, self.dt) = (false, self.ticks.delta.as_secs_f32());
    }
}

impl World {
    /// The time, inserted if a system has removed it or this is the first tick. It counts as changed.
    #[inline]
    pub(crate) fn edit_time<T>(&mut self, edit: impl FnOnce(&mut Time) -> T) -> T {
        match self.ticks.time.and_then(|id| self.resources.cell_mut(id).get_mut()) {
            Some((time, touched)) => {
                *touched = true;
                edit(time)
            }
            None => edit(self.find_time()),
        }
    }

    #[cold]
    fn find_time(&mut self) -> &mut Time {
        if self.get_resource::<Time>().is_none() {
            self.insert_resource(Time::default());
        }
        self.ticks.time = Some(self.resources.register::<Time>());
        self.resource_mut::<Time>().into_inner()
    }
}
