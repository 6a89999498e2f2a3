//! Changes of mode, which each schedule that has the state goes through once.
//!
//! The first schedule to tick after a `set` changes the mode, and sends a [`ModeChange`]. Every schedule reads those
//! into its [`Follower`], a `Local`, and for each runs its `on_exit` systems, the despawns and its `on_enter` systems.
//! So saves and snapshots hold a change that is under way as they hold any system's state.

use super::constructor::built_in;
use super::error::BuildError;
use super::states::{DespawnOnExit, State, StateMode, state_name};
use super::systems::{IntoSystems, Systems};
use crate::param::service::messages::EventReader;
use crate::param::service::resource::Local;
use crate::param::state::Discovery;
use crate::run::system::System;
use crate::storage::cloning::{Cloner, Clones};
use crate::storage::entity::Entity;
use crate::world::World;
use crate::world::events::Event;
use crate::world::loaded::History;
use crate::world::readers::Reader;
use std::any::{Any, TypeId};
use std::collections::VecDeque;

/// Which of a state's systems are due.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) enum Step<M> {
    Rest,
    Exit(M),
    Enter(M),
}

impl<M> Step<M> {
    #[cfg(feature = "serde")]
    pub(super) fn rest() -> Self {
        Self::Rest
    }
}

#[derive(Clone)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct ModeChange<M> {
    to: M,
    /// The entities that had a `DespawnOnExit` at that time, sorted.
    holders: Vec<Entity>,
}

#[diagnostic::do_not_recommend]
impl<M: StateMode> Event for ModeChange<M> {
    const CLONE: Cloner<Self> = Clones::CLONE;
}

/// How far one schedule has followed a state.
#[derive(Clone)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Follower<M> {
    /// The mode that it has last entered.
    mode: Option<M>,
    step: Step<M>,
    /// The mode that had been set when this tick's changes began. A later `set` waits a tick.
    due: Option<M>,
    /// The first is under way.
    changes: VecDeque<ModeChange<M>>,
    /// Whether it is the state's first schedule, whose `on_exit` systems must find the holders alive.
    leads: bool,
    /// The holders when it began on these changes, sorted. Any others are of its own making.
    earlier_holders: Option<Vec<Entity>>,
    /// The holders that it has left to the leader, which may not tick again, with the mode that has ended.
    left_to_leader: Vec<(Entity, M)>,
}

impl<M> Default for Follower<M> {
    fn default() -> Self {
        let (mode, due, changes, leads, earlier_holders, left_to_leader) = Default::default();
        Self { mode, step: Step::Rest, due, changes, leads, earlier_holders, left_to_leader }
    }
}

/// What a schedule does for a state. From `Latch` on, each follows a built-in system, in this order.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(super) enum Point {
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

/// One point of one state.
#[derive(Clone, Copy)]
pub(super) struct StateStep {
    pub(super) mode: TypeId,
    pub(super) name: fn() -> String,
    pub(super) point: Point,
    /// Takes the follower's reader. After `End`, it says whether to go back to `Begin` for another change.
    pub(super) act: fn(Point, &mut World, &Reader) -> bool,
}

const fn follow_state<M: StateMode>() -> System {
    let read = built_in::<(Local<Follower<M>>, EventReader<ModeChange<M>>), _, _>(|(mut follower, changes)| {
        follower.changes.extend(changes.read().cloned());
    });
    let discovery: &[Discovery] = const {
        &[Some(|target| {
            target.0.cloneable::<Follower<M>>();
            // A save that has the state knows these too.
            target.0.save_if_possible(TypeId::of::<Follower<M>>());
            target.0.save_if_possible(TypeId::of::<ModeChange<M>>());
        })]
    };
    read.at("", discovery)
}

/// The commands so far are applied before it.
const fn change_mode() -> System {
    built_in::<&mut World, _, _>(|_| {})
}

fn holders<M: StateMode>(world: &World, of_mode: Option<M>) -> Vec<Entity> {
    let all = world.query::<(Entity, &DespawnOnExit<M>)>();
    all.iter().filter(|(_, on)| of_mode.is_none_or(|mode| on.0 == mode)).map(|(entity, _)| entity).collect()
}

fn sorted_holders<M: StateMode>(world: &World) -> Vec<Entity> {
    let mut all = holders::<M>(world, None);
    all.sort_unstable();
    all
}

fn announce<M: StateMode>(world: &mut World, to: M) {
    let state = world.resource_mut::<State<M>>().into_inner();
    (state.current, state.entered) = (to, true);
    world.send_event(ModeChange { to, holders: sorted_holders::<M>(world) });
    world.update_gates(Some((&state_name::<M>(), &format!("{to:?}"))));
}

fn act<M: StateMode>(point: Point, world: &mut World, reader: &Reader) -> bool {
    let Some(&State { current, next, entered, .. }) = world.get_resource::<State<M>>() else { return false };
    let (cell, mut doomed) = (&reader.locals[0], Vec::new());
    let (live, absent) = world.logs().get(reader.logs()[0].log).reader_counts();
    // Nothing in here may run the user's code, which could save the follower.
    let (step, has_more) = cell.with_value(|follower: &mut Follower<M>| {
        match point {
            Point::Start => {
                world.catch_up_log(reader.logs()[0], false);
                follower.leads = live + absent == 1;
                // Otherwise it goes on from a schedule that was dropped or saved.
                let is_new = entered && live > 1 && world.loaded_history() != History::Unknown;
                follower.mode = (entered && !is_new).then_some(current);
                follower.changes.extend(is_new.then_some(ModeChange { to: current, holders: Vec::new() }));
                if !entered {
                    announce(world, current);
                }
            }
            Point::Resume => {}
            Point::Latch => {
                if !entered {
                    announce(world, current);
                }
                follower.due = next;
                world.resource_mut::<State<M>>().bypass_change_detection().next = None;
                let is_overdue =
                    |&(entity, left): &(Entity, M)| world.get::<DespawnOnExit<M>>(entity) == Some(&DespawnOnExit(left));
                doomed.extend(follower.left_to_leader.drain(..).filter(is_overdue).map(|(entity, _)| entity));
            }
            Point::Change => follower.due.take().into_iter().for_each(|to| announce(world, to)),
            Point::Begin => follower.begin_change(world, current),
            Point::Despawn => doomed = follower.end_exit(world, live + absent == 1),
            Point::End => {
                follower.changes.pop_front();
                follower.step = Step::Rest;
                follower.earlier_holders.take_if(|_| follower.changes.is_empty());
            }
        }
        (follower.step, !follower.changes.is_empty())
    });
    world.resource_mut::<State<M>>().bypass_change_detection().step = step;
    doomed.into_iter().for_each(|entity| _ = world.despawn(entity));
    point == Point::End && has_more
}

impl<M: StateMode> Follower<M> {
    fn begin_change(&mut self, world: &World, current: M) {
        // Another schedule's restore has changed the mode.
        if self.changes.is_empty() && self.mode != Some(current) {
            self.changes.push_back(ModeChange { to: current, holders: Vec::new() });
        }
        if !self.changes.is_empty() {
            self.earlier_holders.get_or_insert_with(|| sorted_holders::<M>(world));
            self.step = self.mode.map_or(Step::Rest, Step::Exit);
        }
    }

    /// Returns the entities to despawn.
    fn end_exit(&mut self, world: &World, is_alone: bool) -> Vec<Entity> {
        let Some(ModeChange { to, holders: at_change }) = self.changes.front() else { return Vec::new() };
        let (mut doomed, to) = (Vec::new(), *to);
        if let Step::Exit(left) = self.step {
            for entity in holders(world, Some(left)) {
                let was_there = at_change.binary_search(&entity).is_ok();
                match was_there || self.earlier_holders.as_ref().is_some_and(|it| it.binary_search(&entity).is_err()) {
                    true if was_there && !(self.leads || is_alone) => self.left_to_leader.push((entity, left)),
                    true => doomed.push(entity),
                    // It belongs to a later visit of that mode.
                    false => {}
                }
            }
        }
        (self.mode, self.step) = (Some(to), Step::Enter(to));
        doomed
    }
}

/// The systems of one state.
pub(super) struct Transition {
    mode: TypeId,
    name: fn() -> String,
    /// Once the state is added: its first mode, and what makes the system of a point.
    added: Option<(Box<dyn Any>, fn(Point) -> Systems)>,
    pub(super) exits: Systems,
    pub(super) enters: Systems,
}

/// The states that were added, in that order, and those that were only named.
#[derive(Default)]
pub(super) struct Transitions {
    all: Vec<Transition>,
    error: Option<BuildError>,
}

impl Transitions {
    pub(super) fn of<M: StateMode>(&mut self) -> &mut Transition {
        let at = self.position(TypeId::of::<M>(), state_name::<M>);
        &mut self.all[at]
    }

    fn position(&mut self, mode: TypeId, name: fn() -> String) -> usize {
        self.all.iter().position(|known| known.mode == mode).unwrap_or_else(|| {
            self.all.push(Transition {
                mode,
                name,
                added: None,
                exits: Systems::default(),
                enters: Systems::default(),
            });
            self.all.len() - 1
        })
    }

    pub(super) fn add_state<M: StateMode>(&mut self, first: M) {
        let at = self.position(TypeId::of::<M>(), state_name::<M>);
        match self.all[at].added.as_ref().and_then(|(known, _)| known.downcast_ref::<M>()) {
            Some(known) if *known == first => {}
            Some(known) => {
                let modes = [known, &first].map(|mode| format!("{mode:?}"));
                self.error.get_or_insert(BuildError::TwoFirstModes { state: state_name::<M>(), modes });
            }
            None => {
                let system = |point| {
                    let step = Some(StateStep { mode: TypeId::of::<M>(), name: state_name::<M>, point, act: act::<M> });
                    let system = if point == Point::Begin {
                        follow_state::<M>.into_systems()
                    } else {
                        change_mode.into_systems()
                    };
                    system.each(&|entry| entry.step = step)
                };
                let transition = Transition { added: Some((Box::new(first), system)), ..self.all.remove(at) };
                self.all.push(transition);
            }
        }
    }

    pub(super) fn into_systems(self) -> Result<Systems, BuildError> {
        self.error.map_or(Ok(()), Err)?;
        let (mut all, mut changes) = (Systems::default(), Vec::new());
        for Transition { name, added, exits, enters, .. } in self.all {
            let (_, system) = added.ok_or_else(|| BuildError::UnknownState { mode: name() })?;
            let [exits, enters] = [exits, enters].map(|systems| systems.each(&|entry| entry.runs_once = true));
            all.append(system(Point::Latch));
            changes.extend([
                system(Point::Change),
                system(Point::Begin),
                exits,
                system(Point::Despawn),
                enters,
                system(Point::End),
            ]);
        }
        changes.into_iter().for_each(|link| all.append(link));
        Ok(all.chain())
    }
}
