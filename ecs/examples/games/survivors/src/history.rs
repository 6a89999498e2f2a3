//! The snapshots by which time runs backwards.

use ecs::prelude::*;
use ecs::{Snapshot, SnapshotError};
use std::collections::VecDeque;

/// Ten seconds.
pub const FRAMES_KEPT: u64 = 600;
/// Time runs backwards so many times as fast as forwards.
pub const REWIND_SPEED: u64 = 3;

#[derive(Default)]
pub struct History {
    /// With the frame of each, the oldest first.
    snapshots: VecDeque<(u64, Snapshot)>,
    /// How many frames the rewind has gone back without reaching a snapshot.
    owed: u64,
}

pub fn frame_of(world: &World) -> u64 {
    world.get_resource().map_or(0, Time::frame)
}

impl History {
    /// The first frame that can be reached, from `since` on.
    pub fn earliest(&self, since: u64) -> Option<u64> {
        self.snapshots.iter().map(|&(frame, _)| frame).find(|&frame| frame >= since)
    }

    /// An inspector can take the world back too, which leaves snapshots that are not of the past.
    pub fn forget_future(&mut self, world: &World) {
        while self.snapshots.pop_back_if(|(taken, _)| *taken >= frame_of(world)).is_some() {}
    }

    /// Takes a snapshot once in `interval` frames, in the memory of one that has become too old.
    pub fn remember(&mut self, schedule: &mut Schedule, world: &mut World, interval: u64) -> Result<(), SnapshotError> {
        let frame = frame_of(world);
        self.owed = 0;
        if frame.is_multiple_of(interval) {
            let snapshot = match self.snapshots.pop_front_if(|(taken, _)| *taken + FRAMES_KEPT <= frame) {
                Some((_, mut oldest)) => schedule.snapshot_into(world, &mut oldest).map(|()| oldest)?,
                None => schedule.snapshot(world)?,
            };
            self.snapshots.push_back((frame, snapshot));
        }
        Ok(())
    }

    /// One frame of a rewind. Its speed is the same however far apart the snapshots are.
    pub fn rewind(&mut self, schedule: &mut Schedule, world: &mut World) -> Result<(), SnapshotError> {
        self.owed += REWIND_SPEED;
        let due = frame_of(world).saturating_sub(self.owed);
        let Some((_, latest)) = self.snapshots.pop_back_if(|(taken, _)| *taken >= due) else { return Ok(()) };
        self.owed = 0;
        schedule.restore(world, &latest)
    }
}
