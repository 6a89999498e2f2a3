//! A snapshot of each of the last frames, within a budget of memory.
//!
//! A frame is copied just before the next tick, so it holds that tick's input, and the tick can be replayed from it.

use crate::game::{Game, frame_of};
use ecs::{Schedule, Snapshot};
use serde_json::{Value, json};
use std::collections::VecDeque;
use std::time::Duration;

/// Ten seconds at the usual rate. It also bounds what the budget cannot see: the heap behind each value.
pub const MOST_FRAMES: usize = 600;

pub struct Frame {
    pub number: u64,
    pub snapshot: Snapshot,
    bytes: usize,
    /// The `dt` of the tick that followed, and how long that took.
    pub next_tick: Option<(Duration, Duration)>,
}

pub struct Timeline {
    /// The page can switch it off, since a large world takes longer to copy than to tick.
    pub is_on: bool,
    /// Their numbers ascend.
    frames: VecDeque<Frame>,
    bytes: usize,
    budget: usize,
    /// Why there are no frames.
    refusal: Option<String>,
    /// The number of entities with which the world was too large.
    too_large_with: Option<usize>,
}

impl Timeline {
    pub fn new(budget: usize) -> Self {
        Self { is_on: true, frames: VecDeque::new(), bytes: 0, budget, refusal: None, too_large_with: None }
    }

    pub fn frames(&self) -> &VecDeque<Frame> {
        &self.frames
    }

    pub fn get(&self, number: u64) -> Option<&Frame> {
        self.frames.binary_search_by_key(&number, |frame| frame.number).ok().map(|at| &self.frames[at])
    }

    pub fn is_of(&self, schedule: &Schedule) -> bool {
        self.frames.back().is_none_or(|frame| frame.snapshot.is_of(schedule))
    }

    /// Copies the present frame, in place of that and of all later ones.
    pub fn record(&mut self, game: &mut Game<'_>) {
        if self.budget == 0 {
            return self.refuse("the game has given it no memory".into());
        }
        if !self.is_on {
            self.too_large_with = None;
            return self.refuse("recording is off".into());
        }
        if self.too_large_with.is_some_and(|entities| game.world.len() > entities / 2) {
            return;
        }
        let (number, mut spare) = (frame_of(game.world), None);
        while let Some(frame) = self.frames.pop_back_if(|frame| frame.number >= number) {
            spare = Some(self.retire(frame));
        }
        // The budget must hold the new frame, and the one more that the schedule keeps as scratch space.
        let room = 2 * self.frames.back().map_or(0, |frame| frame.bytes);
        while (self.bytes + room > self.budget || self.frames.len() >= MOST_FRAMES)
            && let Some(frame) = self.frames.pop_front()
        {
            spare = Some(self.retire(frame));
        }
        let taken = match spare {
            Some(mut snapshot) => game.schedule.snapshot_into(game.world, &mut snapshot).map(|()| snapshot),
            None => game.schedule.snapshot(game.world),
        };
        match taken.map(|snapshot| Frame { number, bytes: snapshot.bytes(), snapshot, next_tick: None }) {
            Err(error) => self.refuse(error.to_string()),
            Ok(frame) if 3 * frame.bytes > self.budget => {
                let [frame, budget] = [frame.bytes, self.budget].map(|bytes| bytes as f64 / f64::from(1 << 20));
                self.refuse(format!(
                    "one frame takes {frame:.1} MiB, and the budget of {budget:.1} MiB must hold three; raise it with \
                     `Inspector::memory_budget`"
                ));
                self.too_large_with = Some(game.world.len());
            }
            Ok(frame) => {
                (self.refusal, self.too_large_with) = (None, None);
                let scratch = frame.bytes;
                self.bytes += frame.bytes;
                self.frames.push_back(frame);
                while self.bytes + scratch > self.budget
                    && let Some(frame) = self.frames.pop_front()
                {
                    self.retire(frame);
                }
            }
        }
    }

    fn retire(&mut self, frame: Frame) -> Snapshot {
        self.bytes -= frame.bytes;
        frame.snapshot
    }

    pub fn clear(&mut self) {
        self.frames.clear();
        self.bytes = 0;
    }

    fn refuse(&mut self, reason: String) {
        self.clear();
        self.refusal = Some(reason);
    }

    /// Follows the tick that went on from the last frame.
    pub fn note_tick(&mut self, dt: Duration, took: Duration) {
        self.frames.back_mut().into_iter().for_each(|frame| frame.next_tick = Some((dt, took)));
    }

    pub fn describe(&self) -> Value {
        let ticks = || self.frames.iter().filter_map(|frame| frame.next_tick);
        json!({
            "is_on": self.is_on,
            "first": self.frames.front().map(|frame| frame.number),
            "last": self.frames.back().map(|frame| frame.number),
            "micros": ticks().map(|(_, took)| took.as_micros() as u64).collect::<Value>(),
            "seconds": ticks().map(|(dt, _)| dt.as_secs_f64()).sum::<f64>(),
            "bytes": self.bytes,
            "budget": self.budget,
            "refusal": self.refusal,
        })
    }
}
