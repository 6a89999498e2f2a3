//! How one schedule follows a state through its changes of mode.
//!
//! For each change it runs its `on_exit` systems, the despawns and its `on_enter` systems. This file knows a mode only
//! by its number, so that it is compiled once for all states. What needs the mode's type is behind [`Modes`].

use crate::storage::entity::Entity;
use crate::world::World;
use crate::world::loaded::History;
use crate::world::readers::Reader;
use std::any::Any;

/// A mode's position in its follower's list.
pub(super) type ModeNumber = u32;

/// Which of a state's systems are due.
#[derive(Clone, Copy, PartialEq, Eq, Default, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) enum Step<M> {
    #[default]
    Rest,
    Exit(M),
    Enter(M),
}

/// What a schedule does for a state. From `Latch` on, each follows a built-in system, in this order.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(super) enum Phase {
    /// Once, for a follower that is not from a save.
    Start,
    /// Before a tick goes on with a change that failed or was saved.
    Resume,
    Latch,
    Change,
    /// Its system holds the follower. The `on_exit` systems come next.
    Begin,
    /// The `on_enter` systems come next.
    Despawn,
    End,
}

/// The resource `State<M>`, with numbers for its modes.
#[derive(Clone, Copy)]
pub(super) struct NumberedState {
    pub(super) current: ModeNumber,
    pub(super) next: Option<ModeNumber>,
    pub(super) entered: bool,
}

/// A follower's list of modes, and what it does to the world's state and to the holders of a `DespawnOnExit`.
///
/// A number that is not in the list, as in a damaged save, is the number of no mode.
pub(super) trait Modes {
    /// Adds the state's modes to the list. `None` if the world lacks the state.
    fn read_state(&mut self, world: &World) -> Option<NumberedState>;
    /// Shows the step to the conditions of `on_exit` and `on_enter`, and takes the state's next mode away if
    /// `takes_next`. That counts as no change.
    fn write_state(&self, world: &mut World, step: Step<ModeNumber>, takes_next: bool);
    /// Makes a mode the current one, and tells every follower.
    fn announce(&self, world: &mut World, to: ModeNumber);
    fn is(&self, number: ModeNumber, mode: &dyn Any) -> bool;
    /// The holders for one mode or for any, in the order of their rows.
    fn holders(&self, world: &World, of_mode: Option<ModeNumber>) -> Vec<Entity>;
    fn is_holder(&self, world: &World, entity: Entity, of_mode: ModeNumber) -> bool;
    /// Forgets all other modes. This one gets the number 0.
    fn keep_only(&mut self, mode: ModeNumber);
}

#[derive(Clone)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
struct Change {
    /// `None` for a sub-state whose parent has left its mode.
    to: Option<ModeNumber>,
    /// The holders at that time, sorted.
    holders: Vec<Entity>,
}

/// How far one schedule has followed a state.
#[derive(Clone, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Progress {
    /// The mode that it has last entered.
    mode: Option<ModeNumber>,
    step: Step<ModeNumber>,
    /// The mode that had been set when this tick's changes began. A later `set` waits a tick.
    due: Option<ModeNumber>,
    /// The first is under way.
    changes: Vec<Change>,
    /// Whether it is the state's first schedule, whose `on_exit` systems must find the holders alive.
    leads: bool,
    /// The holders when it began on these changes, sorted. Any others are of its own making.
    earlier_holders: Option<Vec<Entity>>,
    /// The holders that it has left to the leader, which may not tick again, with the mode that has ended.
    left_to_leader: Vec<(Entity, ModeNumber)>,
    /// Whether it is a sub-state's, and has ended so that its parent's can go on. Its changes belong to a later visit.
    has_made_way: bool,
}

/// How far the same schedule has followed the parent of a sub-state.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Parent {
    /// The state has no parent.
    None,
    /// In the mode that the sub-state belongs to.
    Stays,
    /// In that mode, and waiting for the sub-state to end before it leaves.
    Waits,
    Elsewhere,
}

/// Takes a follower apart, given the value of its `Local`.
pub(super) type OpenFollower = fn(&mut dyn Any) -> (&mut dyn Modes, &mut Progress);

fn sorted_holders(modes: &dyn Modes, world: &World) -> Vec<Entity> {
    let mut all = modes.holders(world, None);
    all.sort_unstable();
    all
}

impl Progress {
    /// Adds a change that has been announced.
    pub(super) fn add_change(&mut self, to: Option<ModeNumber>, holders: &[Entity]) {
        self.changes.push(Change { to, holders: holders.to_vec() });
    }

    /// Whether it has a change to go through now.
    pub(super) fn has_change(&self) -> bool {
        !self.changes.is_empty() && !self.has_made_way
    }

    pub(super) fn is_at_rest(&self) -> bool {
        self.step == Step::Rest && self.due.is_none() && self.changes.is_empty()
    }

    pub(super) fn has_made_way(&self) -> bool {
        self.has_made_way
    }

    /// What it is to a sub-state that belongs to this mode.
    pub(super) fn as_parent(&self, modes: &dyn Modes, owner: &dyn Any) -> Parent {
        match self.mode.is_some_and(|mode| modes.is(mode, owner)) {
            true if self.has_change() => Parent::Waits,
            true => Parent::Stays,
            false => Parent::Elsewhere,
        }
    }

    /// Follows the end of a change of its parent.
    pub(super) fn follow_parent_again(&mut self) {
        self.has_made_way = false;
    }

    /// Follows a `set` of its parent, which overrules its own.
    pub(super) fn drop_due(&mut self) {
        self.due = None;
    }

    pub(super) fn has_due(&self) -> bool {
        self.due.is_some()
    }

    /// Makes up for changes that it was not told of, as when another schedule's restore has changed the mode.
    pub(super) fn review_changes(&mut self, parent: Parent, modes: &mut dyn Modes, world: &World) {
        let current = modes.read_state(world).map(|state| state.current);
        self.has_made_way &= parent == Parent::Waits;
        if parent == Parent::Elsewhere {
            self.changes.clear();
        }
        if self.changes.is_empty() && !self.has_made_way {
            match parent {
                Parent::Waits => self.add_change(None, &sorted_holders(modes, world)),
                Parent::Elsewhere if self.mode.is_some() => self.add_change(None, &sorted_holders(modes, world)),
                Parent::None | Parent::Stays if current.is_some() && self.mode != current => {
                    self.add_change(current, &[])
                }
                _ => {}
            }
        }
    }

    /// Acts for the follower whose system has this reader. Returns the entities to despawn.
    pub(super) fn act(
        &mut self,
        phase: Phase,
        parent: Parent,
        modes: &mut dyn Modes,
        world: &mut World,
        reader: &Reader,
    ) -> Vec<Entity> {
        let doomed = self.take_step(phase, parent, modes, world, reader);
        modes.write_state(world, self.step, phase == Phase::Latch);
        self.forget_old_modes(modes);
        doomed
    }

    fn take_step(
        &mut self,
        phase: Phase,
        parent: Parent,
        modes: &mut dyn Modes,
        world: &mut World,
        reader: &Reader,
    ) -> Vec<Entity> {
        let state = modes.read_state(world);
        let (live, absent) = world.logs().get(reader.logs()[0].log).reader_counts();
        let is_alone = live + absent == 1;
        // A sub-state is entered by its parent.
        let unentered = state.filter(|state| !state.entered && parent == Parent::None).map(|state| state.current);
        match phase {
            Phase::Start => {
                world.catch_up_log(reader.logs()[0], false);
                self.leads = is_alone;
                self.mode = state.filter(|state| state.entered).map(|state| state.current);
                // Otherwise it goes on from a schedule that was dropped or saved.
                if let Some(current) = self.mode.take_if(|_| live > 1 && world.loaded_history() != History::Unknown) {
                    self.add_change(Some(current), &[]);
                }
                unentered.into_iter().for_each(|first| modes.announce(world, first));
            }
            Phase::Resume => {}
            Phase::Latch => {
                unentered.into_iter().for_each(|first| modes.announce(world, first));
                self.due = state.and_then(|state| state.next);
                let is_overdue = |&(entity, left): &(Entity, ModeNumber)| modes.is_holder(world, entity, left);
                return self.left_to_leader.drain(..).filter(is_overdue).map(|(entity, _)| entity).collect();
            }
            Phase::Change => {
                self.due.take().filter(|_| state.is_some()).into_iter().for_each(|to| modes.announce(world, to))
            }
            Phase::Begin => self.begin_change(modes, world),
            Phase::Despawn => return self.end_exit(modes, world, is_alone),
            Phase::End => {
                if !self.changes.is_empty() {
                    self.has_made_way = self.changes.remove(0).to.is_none() && parent == Parent::Waits;
                }
                self.step = Step::Rest;
                self.earlier_holders.take_if(|_| self.changes.is_empty());
            }
        }
        Vec::new()
    }

    fn begin_change(&mut self, modes: &dyn Modes, world: &World) {
        if !self.changes.is_empty() {
            self.earlier_holders.get_or_insert_with(|| sorted_holders(modes, world));
            self.step = self.mode.map_or(Step::Rest, Step::Exit);
        }
    }

    /// Returns the entities to despawn.
    fn end_exit(&mut self, modes: &dyn Modes, world: &World, is_alone: bool) -> Vec<Entity> {
        let Some(Change { to, holders: at_change }) = self.changes.first() else { return Vec::new() };
        let (mut doomed, to) = (Vec::new(), *to);
        if let Step::Exit(left) = self.step {
            for entity in modes.holders(world, Some(left)) {
                let was_there = at_change.binary_search(&entity).is_ok();
                match was_there || self.earlier_holders.as_ref().is_some_and(|it| it.binary_search(&entity).is_err()) {
                    true if was_there && !(self.leads || is_alone) => self.left_to_leader.push((entity, left)),
                    true => doomed.push(entity),
                    // It belongs to a later visit of that mode.
                    false => {}
                }
            }
        }
        (self.mode, self.step) = (to, to.map_or(Step::Rest, Step::Enter));
        doomed
    }

    /// Keeps the list from growing, whenever no number is in use but that of the mode it is in.
    fn forget_old_modes(&mut self, modes: &mut dyn Modes) {
        let is_at_rest = self.is_at_rest();
        if let Some(mode) = self.mode.as_mut().filter(|_| is_at_rest && self.left_to_leader.is_empty()) {
            modes.keep_only(std::mem::take(mode));
        }
    }
}
