//! The schedules that tick a world, as far as a save or a restore has to know them.

use super::World;
use super::readers::Reader;
use super::ticks::Pace;
use std::sync::atomic::AtomicUsize;
use std::sync::{Arc, Mutex, PoisonError, Weak};

/// A schedule owns this, and its world knows it until the schedule is dropped.
#[cfg_attr(not(feature = "serde"), allow(dead_code))]
pub(crate) struct Roster {
    pub(crate) members: Vec<Arc<Member>>,
    pub(crate) pace: Pace,
}

/// One system or condition of a schedule.
#[cfg_attr(not(feature = "serde"), allow(dead_code))]
pub(crate) struct Member {
    /// Names it in a save: its path, and its number among its namesakes.
    pub(crate) key: String,
    /// Many schedules have the same built-in ones, so those do not tell which schedule this is.
    pub(crate) is_built_in: bool,
    pub(crate) turn: Option<Turn>,
    /// Dangling before the first tick, and once a `Startup` system is done.
    reader: Mutex<Weak<Reader>>,
}

/// A system's place in `Startup` or in a change of mode, which go on from where they stopped.
#[cfg_attr(not(feature = "serde"), allow(dead_code))]
pub(crate) struct Turn {
    /// The position of the first system that has not had its turn.
    pub(crate) next: Arc<AtomicUsize>,
    pub(crate) position: usize,
}

impl Member {
    pub(crate) fn new(key: String, is_built_in: bool, turn: Option<Turn>) -> Self {
        Self { key, is_built_in, turn, reader: Mutex::default() }
    }

    pub(crate) fn set_reader(&self, reader: &Arc<Reader>) {
        *self.reader.lock().unwrap_or_else(PoisonError::into_inner) = Arc::downgrade(reader);
    }

    pub(super) fn reader(&self) -> Option<Arc<Reader>> {
        self.reader.lock().unwrap_or_else(PoisonError::into_inner).upgrade()
    }
}

impl World {
    pub(crate) fn enrol(&mut self, roster: &Arc<Roster>) {
        self.rosters.retain(|roster| roster.strong_count() > 0);
        self.rosters.push(Arc::downgrade(roster));
        self.has_begun = true;
    }

    /// Appends the readers of every schedule but one, those that are known only from a save included.
    pub(super) fn list_readers(&self, except: Option<&Roster>, into: &mut Vec<Arc<Reader>>) {
        let others =
            self.rosters.iter().filter(|roster| except.is_none_or(|except| !std::ptr::eq(roster.as_ptr(), except)));
        for roster in others.filter_map(Weak::upgrade) {
            into.extend(roster.members.iter().filter_map(|member| member.reader()));
        }
        into.extend(self.absent.iter().flat_map(|schedule| &schedule.systems).map(|system| system.reader.clone()));
    }
}
