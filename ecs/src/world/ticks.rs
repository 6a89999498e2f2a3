//! The start and the end of a tick, in a world that several schedules may tick, also from within each other.

use super::World;
use super::time::{Clock, Time};
use crate::storage::log::Lagging;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Weak};
use std::time::Duration;

/// The part of [`Time`] that counts fixed steps.
#[derive(Clone, Copy, Default)]
struct Steps(Clock, Duration);

/// What one schedule keeps of time.
#[derive(Default)]
pub(crate) struct Pace {
    /// It also names the schedule. A world that is swapped away in mid-tick still learns of the end.
    is_ticking: Arc<AtomicBool>,
    /// A schedule with no use for fixed steps leaves them to another on the same world.
    keeps_steps: bool,
    /// As its last tick left them.
    steps: Option<Steps>,
    /// Its own clock, for ticks inside another tick.
    inner_time: Option<Time>,
}

/// A schedule's pace in a snapshot.
#[derive(Default)]
pub(crate) struct PaceImage(Option<Steps>, Option<Time>);

/// The same for the world's.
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
    pub(crate) fn capture(&self) -> PaceImage {
        PaceImage(self.steps, self.inner_time)
    }

    pub(crate) fn restore(&mut self, image: &PaceImage) {
        (self.steps, self.inner_time) = (image.0, image.1);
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
}

/// A tick that has begun.
pub(crate) enum Tick {
    Outermost,
    /// With the time to go back to, and the id of its world.
    Inner(Time, u64),
}

impl World {
    #[inline]
    pub(crate) fn begin_tick(&mut self, pace: &mut Pace, dt: Duration) -> Tick {
        self.release_dropped_readers();
        let tick = if self.ticks.outermost.load(Relaxed) {
            let outer = self.edit_time(|time| std::mem::replace(time, pace.inner_time.unwrap_or(time.before_now())));
            Tick::Inner(outer, self.id)
        } else {
            if !Arc::ptr_eq(&self.ticks.outermost, &pace.is_ticking) {
                self.ticks.outermost = Arc::clone(&pace.is_ticking);
            }
            if pace.keeps_steps && self.ticks.stepper.as_ptr() != Arc::as_ptr(&pace.is_ticking) {
                self.hand_steps_to(pace);
            }
            pace.is_ticking.store(true, Relaxed);
            self.logs.begin_tick();
            Tick::Outermost
        };
        self.edit_time(|time| time.begin_tick(dt));
        tick
    }

    /// A new schedule goes on from the steps of one that was dropped, or of a save.
    #[cold]
    fn hand_steps_to(&mut self, pace: &Pace) {
        // `outermost` is this schedule's by now, so the world keeps no dropped one alive.
        let stepper = std::mem::replace(&mut self.ticks.stepper, Arc::downgrade(&pace.is_ticking));
        if stepper.strong_count() == 0 {
            self.ticks.first_steps = self.edit_time(|time| Steps(time.steps, time.remainder));
        }
        let Steps(steps, remainder) = pace.steps.unwrap_or(self.ticks.first_steps);
        self.edit_time(|time| (time.steps, time.remainder) = (steps, remainder));
    }

    /// Also after a panic. Returns a reader that holds back more than `max_backlog` items.
    #[inline]
    pub(crate) fn end_tick(&mut self, pace: &mut Pace, tick: Tick, max_backlog: usize) -> Option<Box<Lagging>> {
        match tick {
            Tick::Outermost => {
                pace.is_ticking.store(false, Relaxed);
                if pace.keeps_steps {
                    pace.steps = self.get_resource::<Time>().map(|time| Steps(time.steps, time.remainder));
                }
                if std::mem::take(&mut self.logs.keeps_removals) {
                    self.release_seats();
                }
                // One that has just been dropped holds nothing back.
                self.release_dropped_readers();
                self.logs.end_tick(max_backlog)
            }
            Tick::Inner(outer, world) => {
                if world == self.id {
                    pace.inner_time = Some(self.edit_time(|time| std::mem::replace(time, outer)));
                }
                None
            }
        }
    }
}
