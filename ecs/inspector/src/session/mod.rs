//! All that is kept while a page is open: the pause, the timeline, the selected entity's history and the stops.
//!
//! In a pause the world is always at one of the timeline's frames, if there are any. A tick or an edit there drops the
//! later ones.

mod history;
pub mod request;
mod stops;
mod timeline;

use crate::game::{Game, Result, frame_of};
use ecs::inspect::{Dump, KeptTransients, Step, ValueId};
use ecs::{Entity, TickError};
use history::History;
use std::ops::RangeInclusive;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::time::{Duration, Instant};
use stops::Stops;
use timeline::Timeline;

/// One request replays ticks for about this long, so that the game's window stays alive.
const REPLAY_TIME: Duration = Duration::from_millis(40);

pub struct Session {
    is_paused: bool,
    /// Whether one tick is to run in spite of the pause.
    owes_step: bool,
    /// The frame in which the last call left the world.
    frame: u64,
    timeline: Timeline,
    /// The transient parts of the entities that only other frames have.
    kept: KeptTransients,
    /// Of the selected entity.
    history: Option<History>,
    stops: Stops,
}

impl Session {
    pub fn new(budget: usize) -> Self {
        let (timeline, kept, stops) = (Timeline::new(budget), KeptTransients::default(), Stops::default());
        Self { is_paused: false, owes_step: false, frame: 0, timeline, kept, history: None, stops }
    }

    pub fn is_paused(&self) -> bool {
        self.is_paused
    }

    pub fn owes_step(&self) -> bool {
        self.owes_step
    }

    /// The page has gone. The game goes on from its newest frame, and not from the one that was last looked at.
    pub fn end(mut self, game: &mut Game<'_>) {
        self.follow(game);
        if let Some(newest) = self.timeline.frames().back().map(|frame| frame.number).filter(|_| self.is_paused) {
            // If the world cannot go back there, it goes on from where it is.
            _ = self.seek(game, newest);
        }
    }

    /// Notices that the game has itself gone to another frame, or has brought a new schedule, as after a load.
    pub fn follow(&mut self, game: &mut Game<'_>) {
        let (frame, is_new_game) = (frame_of(game.world), !self.timeline.is_of(game.schedule));
        if is_new_game {
            self.timeline.clear();
            self.history = self.history.as_ref().map(|history| History::new(history.entity));
        }
        if std::mem::replace(&mut self.frame, frame) != frame || is_new_game {
            self.forget_values();
            if self.is_paused {
                self.record(game);
            }
        }
    }

    pub fn tick(&mut self, game: &mut Game<'_>, dt: Duration) -> std::result::Result<(), TickError> {
        if self.is_paused && !std::mem::take(&mut self.owes_step) {
            return Ok(());
        }
        self.record(game);
        self.stops.hit = None;
        let start = Instant::now();
        let result = self.run_tick(game, dt);
        self.timeline.note_tick(dt, start.elapsed());
        self.frame = frame_of(game.world);
        self.is_paused |= self.stops.hit.is_some();
        if self.is_paused {
            self.record(game);
        }
        result
    }

    fn run_tick(&mut self, game: &mut Game<'_>, dt: Duration) -> std::result::Result<(), TickError> {
        let Self { history, stops, frame, .. } = self;
        if history.is_none() && !stops.are_set() {
            return game.schedule.tick(game.world, dt);
        }
        history.iter_mut().for_each(|history| history.begin_frame(frame.wrapping_add(1)));
        let mut look = |world: &_, step: Option<Step<'_>>| {
            history.iter_mut().for_each(|history| history.look(world, game.registry, step));
            stops.look(world, game.registry, step);
        };
        look(game.world, None);
        game.schedule.tick_traced(game.world, dt, &mut |world, step| look(world, Some(step)))
    }

    /// Makes the present frame the newest.
    fn record(&mut self, game: &mut Game<'_>) {
        self.timeline.record(game);
        self.kept = KeptTransients::default();
        self.history.iter_mut().for_each(|history| history.forget_after(self.frame));
    }

    fn set_recording(&mut self, game: &mut Game<'_>, is_on: bool) {
        if std::mem::replace(&mut self.timeline.is_on, is_on) != is_on {
            self.record(game);
        }
    }

    fn forget_values(&mut self) {
        self.history.iter_mut().for_each(History::forget_values);
        self.stops.forget_values();
    }

    pub fn pause(&mut self, game: &mut Game<'_>) {
        // The game may have changed the newest frame during the pause.
        let is_at_newest = self.timeline.frames().back().is_none_or(|newest| newest.number <= self.frame);
        if !std::mem::replace(&mut self.is_paused, true) || is_at_newest {
            self.history.iter_mut().for_each(|history| history.look(game.world, game.registry, None));
            self.record(game);
        }
    }

    pub fn resume(&mut self) {
        (self.is_paused, self.stops.hit) = (false, None);
    }

    fn step(&mut self, game: &mut Game<'_>) -> Result<()> {
        self.pause(game);
        match self.timeline.frames().iter().find(|frame| frame.number > self.frame) {
            Some(next) => self.seek(game, next.number),
            None => {
                self.owes_step = true;
                Ok(())
            }
        }
    }

    /// Goes to a frame, or to the next recorded one in that direction, or to the end of the timeline.
    fn seek(&mut self, game: &mut Game<'_>, wanted: u64) -> Result<()> {
        self.pause(game);
        let numbers = self.timeline.frames().iter().map(|frame| frame.number);
        let (earlier, later) = (numbers.clone().rfind(|&it| it <= wanted), numbers.clone().find(|&it| it >= wanted));
        let number = if wanted < self.frame { earlier.or(later) } else { later.or(earlier) };
        let number = number.ok_or("there is no timeline")?;
        if number != self.frame {
            self.restore(game, number)?;
            (self.frame, self.stops.hit) = (number, None);
        }
        Ok(())
    }

    fn restore(&mut self, game: &mut Game<'_>, number: u64) -> Result<()> {
        let frame = self.timeline.get(number).ok_or_else(|| format!("frame {number} is not on the timeline"))?;
        game.schedule
            .restore_keeping(game.world, &frame.snapshot, &mut self.kept)
            .map_err(|error| error.to_string())?;
        self.forget_values();
        Ok(())
    }

    /// Pauses, lets `visit` move the world to other frames, and brings it back whatever happens.
    fn visit<T>(
        &mut self,
        game: &mut Game<'_>,
        visit: impl FnOnce(&mut Self, &mut Game<'_>) -> Result<T>,
    ) -> Result<T> {
        self.pause(game);
        self.timeline.get(self.frame).ok_or("there is no timeline")?;
        let result = catch_unwind(AssertUnwindSafe(|| visit(self, game)));
        self.restore(game, self.frame)?;
        result.unwrap_or_else(|payload| resume_unwind(payload))
    }

    pub fn dump_frames(&mut self, game: &mut Game<'_>, [from, to]: [u64; 2]) -> Result<[Dump; 2]> {
        self.visit(game, |session, game| {
            let mut dump = |number| {
                session.restore(game, number)?;
                game.registry.dump(game.world).map_err(|error| error.to_string())
            };
            Ok([dump(from)?, dump(to)?])
        })
    }

    fn select(&mut self, entity: Option<Entity>) {
        if self.history.as_ref().map(|history| history.entity) != entity {
            self.history = entity.map(History::new);
        }
    }

    /// Those of some ticks that can be replayed, and whose writes are not known: each with its `dt`, latest first.
    fn untraced(&self, ticks: RangeInclusive<u64>) -> Vec<(u64, Duration)> {
        let all = self.timeline.frames().iter().rev().filter_map(|frame| Some((frame.number + 1, frame.next_tick?.0)));
        let is_unknown = |tick: u64| self.history.as_ref().is_some_and(|history| !history.has_traced(tick));
        all.filter(|(tick, _)| ticks.contains(tick) && is_unknown(*tick)).collect()
    }

    /// Replays some of those, and says how many are left. It replays none once the game has been resumed.
    fn trace(&mut self, game: &mut Game<'_>, ticks: RangeInclusive<u64>) -> Result<usize> {
        if !self.is_paused {
            return Ok(0);
        }
        self.visit(game, |session, game| {
            let (start, mut untraced) = (Instant::now(), session.untraced(ticks).into_iter());
            while start.elapsed() < REPLAY_TIME
                && let Some((tick, dt)) = untraced.next()
            {
                session.replay(game, tick, dt)?;
            }
            Ok(untraced.len())
        })
    }

    fn replay(&mut self, game: &mut Game<'_>, tick: u64, dt: Duration) -> Result<()> {
        self.restore(game, tick - 1)?;
        let Some(history) = &mut self.history else { return Ok(()) };
        history.look(game.world, game.registry, None);
        history.begin_frame(tick);
        // The game has had this tick's error, if there was one.
        _ = game
            .schedule
            .tick_traced(game.world, dt, &mut |world, step| history.look(world, game.registry, Some(step)));
        if let Some(recorded) = self.timeline.get(tick) {
            game.schedule
                .restore_keeping(game.world, &recorded.snapshot, &mut self.kept)
                .map_err(|error| error.to_string())?;
            history.look(game.world, game.registry, None);
        }
        Ok(())
    }

    fn edit(&mut self, game: &mut Game<'_>, id: ValueId, path: &str, text: &str) -> Result<()> {
        self.history.iter_mut().for_each(|history| history.look(game.world, game.registry, None));
        game.registry.edit(game.world, id, path, text).map_err(|error| error.to_string())?;
        self.history.iter_mut().for_each(|history| history.look_after_edit(game.world, game.registry));
        self.stops.forget_values();
        if self.is_paused {
            self.record(game);
        }
        Ok(())
    }
}
