//! Which neighbouring systems may share the time.

use super::access::Access;
use super::alias::{Grain, can_meet};
use super::uses::{Mode, OWN_ROW, Space, Use};
use crate::type_info::ShortName;

/// How two systems would share the time.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Overlap {
    /// On different threads.
    SideBySide,
    /// By turns on each chunk.
    Fused,
}

fn marks(write: &Use, watch: &Use) -> bool {
    write.is_component() && write.writes() && watch.space == Space::Changes && write.item.id == watch.item.id
}

impl Access {
    /// The type by which it would show if `later` did not wait for all of this system.
    pub(crate) fn conflict(&self, later: &Self, overlap: Overlap) -> Option<ShortName<'static>> {
        // A `&World` may be saved, with all that other systems remember.
        if self.takes_world || later.takes_world {
            return Some(ShortName("World"));
        }
        let own_row = |usage: &Use| usage.is_component() && usage.scope == OWN_ROW;
        let conflicts = |a: &Use, b: &Use| {
            // Appends land in order after both have run, so only a later reader or writer can tell.
            let ordered = b.mode != Mode::Append && (matches!(a.mode, Mode::Write | Mode::Append) || b.writes());
            let by_turns = overlap == Overlap::Fused && own_row(a) && own_row(b);
            marks(a, b)
                || marks(b, a)
                || (ordered && !by_turns && can_meet(a, &self.uses, b, &later.uses, Grain::Table))
        };
        self.borrows().find(|a| later.borrows().any(|b| conflicts(a, b))).map(|a| a.item.short_name())
    }

    /// Whether both loops may touch one column, so that taking turns saves a trip to memory.
    pub(crate) fn shares_column(&self, other: &Self) -> bool {
        self.own_columns().any(|a| other.own_columns().any(|b| can_meet(a, &self.uses, b, &other.uses, Grain::Table)))
    }

    /// Whether it writes a component that it also watches.
    pub(crate) fn marks_what_it_watches(&self) -> bool {
        self.borrows().any(|a| self.borrows().any(|b| marks(a, b)))
    }
}
