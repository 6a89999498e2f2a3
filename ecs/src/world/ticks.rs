//! The start and the end of a tick, in a world that several schedules may tick, also from within each other.

use super::World;
use super::time::{Clock, Time};
use crate::storage::log::Lagging;
use crate::storage::resources::ResourceId;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::time::Duration;

/// The part of [`Time`] that counts fixed steps.
#[derive(Clone, Copy, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
struct Steps(Clock, Duration);

/// What one schedule keeps of time. A clone shares it.
#[derive(Clone, Default)]
pub(crate) struct Pace {
    /// It also names the schedule. A world that is swapped away in mid-tick still learns of the end.
    is_ticking: Arc<AtomicBool>,
    /// A schedule with no use for fixed steps leaves them to another on the same world.
    keeps_steps: bool,
    clocks: Arc<Mutex<PaceImage>>,
}

/// A schedule's clocks, also in a snapshot or a save.
#[derive(Clone, Copy, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct PaceImage {
    /// As its last tick left them.
    steps: Option<Steps>,
    /// For ticks inside another tick.
    #[cfg_attr(feature = "serde", serde(with = "super::time::as_fields"))]
    inner_time: Option<Time>,
}

/// What the world keeps of time, in a snapshot.
#[derive(Default)]
pub(super) struct TicksImage(Weak<AtomicBool>, Steps);

impl Ticks {
    pub(super) fn capture(&self) -> TicksImage {
        TicksImage(self.stepper.clone(), self.first_steps)
    }

    pub(super) fn restore(&mut self, image: &TicksImage) {
        (self.stepper, self.first_steps) = (image.0.clone(), image.1);
    }
}

impl Pace {
    pub(crate) fn clocks(&self) -> MutexGuard<'_, PaceImage> {
        self.clocks.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn new(keeps_steps: bool) -> Self {
        Self { keeps_steps, ..Self::default() }
    }

    pub(crate) fn keeps_steps(&self) -> bool {
        self.keeps_steps
    }
}

#[derive(Default)]
pub(super) struct Ticks {
    /// Of the last schedule that began a tick outside any other.
    outermost: Arc<AtomicBool>,
    /// The schedule whose steps `Time` shows.
    stepper: Weak<AtomicBool>,
    /// Where a schedule's steps start while another has the ones in `Time`: none, or those of a save.
    first_steps: Steps,
    /// The outermost tick's time, while an inner one has put its own in `Time`.
    outer_time: Option<Time>,
    /// Where `Time` lies, once a tick has asked.
    pub(super) time: Option<ResourceId>,
}

/// A tick that has begun inside another.
pub(crate) struct InnerTick {
    /// The time to go back to.
    outer: Time,
    /// The id of its world.
    world: u64,
    /// Whether the outermost tick is the one around it.
    is_second: bool,
}

impl World {
    /// It fills `inner` if another tick is under way. Returning that would copy it in every tick.
    #[inline]
    pub(crate) fn begin_tick(&mut self, pace: &Pace, dt: Duration, inner: &mut Option<InnerTick>) {
        self.release_dropped_readers();
        if self.ticks.outermost.load(Relaxed) {
            *inner = Some(self.begin_inner_tick(pace));
        } else {
            if !Arc::ptr_eq(&self.ticks.outermost, &pace.is_ticking) {
                self.ticks.outermost = Arc::clone(&pace.is_ticking);
            }
            if pace.keeps_steps && self.ticks.stepper.as_ptr() != Arc::as_ptr(&pace.is_ticking) {
                self.hand_steps_to(pace);
            }
            pace.is_ticking.store(true, Relaxed);
            self.ticks.outer_time = None;
            self.logs.begin_tick();
        }
        self.edit_time(|time| time.begin_tick(dt));
    }

    #[cold]
    fn begin_inner_tick(&mut self, pace: &Pace) -> InnerTick {
        let inner = pace.clocks().inner_time;
        let outer = self.edit_time(|time| std::mem::replace(time, inner.unwrap_or(time.before_now())));
        let is_second = self.ticks.outer_time.is_none();
        self.ticks.outer_time.get_or_insert(outer);
        InnerTick { outer, world: self.id, is_second }
    }

    /// A new schedule goes on from the steps of one that was dropped, or of a save.
    #[cold]
    fn hand_steps_to(&mut self, pace: &Pace) {
        // `outermost` is this schedule's by now, so the world keeps no dropped one alive.
        let stepper = std::mem::replace(&mut self.ticks.stepper, Arc::downgrade(&pace.is_ticking));
        if stepper.strong_count() == 0 {
            self.ticks.first_steps = self.edit_time(|time| Steps(time.steps, time.remainder));
        }
        let Steps(steps, remainder) = pace.clocks().steps.unwrap_or(self.ticks.first_steps);
        self.edit_time(|time| (time.steps, time.remainder) = (steps, remainder));
    }

    /// The time that a game goes on from, with a new tick.
    #[cfg(feature = "serde")]
    pub(crate) fn outermost_time(&self) -> Option<&Time> {
        self.ticks.outer_time.as_ref().or(self.get_resource())
    }

    /// A schedule's clocks, with the steps of a tick that is running.
    #[cfg(feature = "serde")]
    pub(super) fn present_pace(&self, pace: &Pace) -> PaceImage {
        let running = self.outermost_time().filter(|_| pace.keeps_steps && pace.is_ticking.load(Relaxed));
        let clocks = *pace.clocks();
        PaceImage { steps: running.map(|time| Steps(time.steps, time.remainder)).or(clocks.steps), ..clocks }
    }

    /// Also after a panic. Returns a reader that holds back more than `max_backlog` items.
    #[inline]
    pub(crate) fn end_tick(
        &mut self,
        pace: &Pace,
        inner: Option<&InnerTick>,
        max_backlog: usize,
    ) -> Option<Box<Lagging>> {
        match inner {
            None => {
                pace.is_ticking.store(false, Relaxed);
                if pace.keeps_steps {
                    pace.clocks().steps = self.get_resource::<Time>().map(|time| Steps(time.steps, time.remainder));
                }
                if std::mem::take(&mut self.logs.keeps_removals) {
                    self.release_seats();
                }
                // One that has just been dropped holds nothing back.
                self.release_dropped_readers();
                self.logs.end_tick(max_backlog)
            }
            Some(&InnerTick { outer, world, is_second }) => {
                if world == self.id {
                    pace.clocks().inner_time = Some(self.edit_time(|time| std::mem::replace(time, outer)));
                    self.ticks.outer_time.take_if(|_| is_second);
                }
                None
            }
        }
    }
}
