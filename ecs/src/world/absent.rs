//! The schedules of a save that have not yet ticked the loaded world, and how a new schedule takes over from one.
//!
//! Their systems are ordinary readers, so changes and events pile up for them as they would have in the saved game.

use super::World;
use super::readers::Reader;
use super::roster::Roster;
use super::ticks::PaceImage;
use crate::storage::tracker::Marks;
use std::sync::Arc;

#[derive(Clone)]
pub(crate) struct AbsentSchedule {
    pub(crate) pace: PaceImage,
    pub(super) systems: Vec<AbsentSystem>,
}

#[derive(Clone)]
pub(crate) struct AbsentSystem {
    pub(super) key: String,
    pub(super) is_built_in: bool,
    /// In `Startup`, or in a change of mode that was under way.
    pub(crate) had_turn: bool,
    pub(super) reader: Arc<Reader>,
    /// The name of each one's type, and its encoded value.
    pub(super) locals: Vec<(String, Arc<[u8]>)>,
}

impl AbsentSystem {
    pub(crate) fn has_locals(&self) -> bool {
        !self.locals.is_empty()
    }
}

impl AbsentSchedule {
    pub(crate) fn system(&self, key: &str) -> Option<&AbsentSystem> {
        self.systems.binary_search_by(|system| system.key.as_str().cmp(key)).ok().map(|at| &self.systems[at])
    }
}

impl World {
    /// The saved schedule that a new one goes on from: the one with the most systems in common, and then the fewest
    /// others. It stays on offer if the two differ in most of their systems, as they may be two schedules of one game.
    pub(crate) fn claim_schedule(&mut self, roster: &Roster) -> Option<AbsentSchedule> {
        let own = roster.members.iter().filter(|member| !member.is_built_in).count();
        let likenesses = self.absent.iter().enumerate().map(|(at, saved)| {
            let shared = || roster.members.iter().filter(|member| saved.system(&member.key).is_some());
            let theirs = saved.systems.iter().filter(|system| !system.is_built_in).count();
            let common = shared().filter(|member| !member.is_built_in).count();
            let others = saved.systems.len() + roster.members.len() - 2 * shared().count();
            (common, others, theirs, at)
        });
        let related = likenesses.filter(|&(common, _, theirs, _)| common > 0 || (own, theirs) == (0, 0));
        let (common, _, theirs, at) = related.min_by_key(|&(common, others, ..)| (usize::MAX - common, others))?;
        Some(if common * 2 >= own.min(theirs) { self.absent.remove(at) } else { self.absent[at].clone() })
    }

    /// Gives a new reader what a saved system had, as far as their parameters agree.
    pub(crate) fn take_over(&mut self, reader: &Reader, saved: &AbsentSystem) {
        let (old, mut unseen) = (&saved.reader.seats, Vec::new());
        for &seat in reader.watches() {
            if let Some(&old) = old.watches.iter().find(|it| (it.component, it.watch) == (seat.component, seat.watch)) {
                unseen.clear();
                self.list_unseen(old, Marks::All, &mut unseen);
                self.set_unseen(seat, &unseen);
            }
        }
        for &seat in reader.logs() {
            if let Some(&old) = old.logs.iter().find(|old| old.log == seat.log) {
                let mut progress = self.logs.progress(old).clone();
                if progress.is_paused {
                    // Its gate may have gone with a later version of the game. If not, that pauses it again.
                    (progress.position, progress.is_paused) = (self.logs.get(seat.log).end(), false);
                }
                self.logs.set_progress(seat, &progress);
            }
        }
        for &seat in &reader.seats.resources {
            if let Some(&old) = old.resources.iter().find(|old| old.id == seat.id) {
                let seen = self.resources.versions(old).seen;
                self.resources.set_seen(seat, seen);
            }
        }
        reader.set_runs(saved.reader.runs());
        self.take_over_locals(reader, saved);
    }

    /// A `Local` gets the next saved value of its type's name, or else the one in its position if no other wants that.
    fn take_over_locals(&self, reader: &Reader, saved: &AbsentSystem) {
        let mut left: Vec<_> = saved.locals.iter().map(Some).collect();
        let mut by_name = |name: &str| left.iter_mut().find_map(|it| it.take_if(|(saved, _)| saved == name));
        let named: Vec<_> = reader.locals.iter().map(|local| by_name(local.ty.name())).collect();
        let kept = reader.locals.iter().zip(named).filter(|(local, _)| !self.consents.leaves_out(local.ty));
        for (at, (local, named)) in kept.enumerate() {
            let bytes = named.or_else(|| left.get_mut(at)?.take()).map(|(_, bytes)| bytes);
            let read = bytes.zip(self.consents.codecs.get(&local.ty.id())).and_then(|(it, codec)| (codec.decode)(it));
            read.into_iter().for_each(|read| _ = local.with(|value| *value = read));
        }
    }
}
