//! The part of a state's machinery that knows the type of its modes.
//!
//! The first schedule to tick after a `set` changes the mode, and sends a [`ModeChange`]. Every schedule reads those
//! into its [`Follower`], a `Local`. So saves and snapshots hold a change that is under way as they hold any system's
//! state. All of this is compiled for each state, so the logic lies in `follower.rs`.

use super::constructor::built_in;
use super::follower::{ModeNumber, Modes, NumberedState, Progress, Step};
use super::states::{DespawnOnExit, State, StateMode, state_name};
use super::sub_states::{SubState, SubStates};
use super::transitions::AnyMode;
use crate::param::service::local::Local;
use crate::param::service::messages::EventReader;
use crate::param::state::Discovery;
use crate::run::system::System;
use crate::storage::entity::Entity;
use crate::storage::resources::Resource;
use crate::types::clones::{Cloner, Clones};
use crate::world::World;
use crate::world::events::Event;
use std::any::{Any, TypeId};

/// The new mode, or none for a sub-state that has ended, and the entities that had a `DespawnOnExit` at that time, sorted.
#[derive(Clone)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct ModeChange<M>(Option<M>, Vec<Entity>);

#[diagnostic::do_not_recommend]
impl<M: StateMode> Event for ModeChange<M> {
    const CLONE: Cloner<Self> = Clones::CLONE;
}

/// What the schedule that is ticking does about a change of mode. It outlasts the `State` of a sub-state.
pub(super) struct CurrentStep<M>(pub(super) Step<M>);

#[diagnostic::do_not_recommend]
impl<M: StateMode> Resource for CurrentStep<M> {
    const TRANSIENT: bool = true;
}

/// Makes a mode the current one, or takes a sub-state out of the world, and tells every follower. Its own sub-states end
/// before, and begin after.
fn announce<M: StateMode>(world: &mut World, to: Option<M>) {
    SubStates::for_each_below(world, TypeId::of::<M>(), |it, world| it.end(world));
    match to {
        Some(to) => {
            let state = world.resource_mut::<State<M>>().into_inner();
            (state.current, state.entered) = (to, true);
        }
        None => _ = world.remove_resource::<State<M>>(),
    }
    let mut holders = ModeList::<M>(None, Vec::new()).holders(world, None);
    holders.sort_unstable();
    world.send_event(ModeChange(to, holders));
    world.update_gates(Some((&state_name::<M>(), &to.map_or_else(String::new, |to| format!("{to:?}")))));
    SubStates::for_each_below(world, TypeId::of::<M>(), |it, world| it.settle(world));
}

/// A sub-state of `M`, which belongs to one mode of `P`.
#[derive(Clone, Copy)]
pub(super) struct Within<P, M> {
    pub(super) owner: P,
    pub(super) first: M,
}

impl<P: StateMode, M: StateMode> SubState for Within<P, M> {
    fn types(&self) -> [TypeId; 2] {
        [TypeId::of::<M>(), TypeId::of::<P>()]
    }

    fn owner(&self) -> &dyn AnyMode {
        &self.owner
    }

    fn end(&self, world: &mut World) {
        if world.get_resource::<State<M>>().is_some_and(|state| state.entered) {
            announce::<M>(world, None);
        }
    }

    fn settle(&self, world: &mut World) {
        if !world.get_resource::<State<P>>().is_some_and(|parent| parent.entered && parent.current == self.owner) {
            self.end(world);
            world.remove_resource::<State<M>>();
            return;
        }
        // One that was inserted ahead, as by a scene, begins in its own mode.
        if let State { current, entered: false, .. } = *world.get_resource_or_insert_with(|| State::new(self.first)) {
            announce(world, Some(current));
        }
    }
}

/// One schedule's progress through the changes of a state, and the modes that it knows by number.
#[derive(Clone)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Follower<M>(ModeList<M>, Progress);

impl<M> Default for Follower<M> {
    fn default() -> Self {
        Self(ModeList(None, Vec::new()), Progress::default())
    }
}

/// The first mode and the others. Between changes there is only one, and so a snapshot allocates nothing.
#[derive(Clone)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
struct ModeList<M>(Option<M>, Vec<M>);

impl<M: StateMode> ModeList<M> {
    fn get(&self, number: ModeNumber) -> Option<M> {
        if number == 0 { self.0 } else { self.1.get(number as usize - 1).copied() }
    }

    /// Adds the mode if it is new.
    #[inline(never)]
    fn number(&mut self, mode: M) -> ModeNumber {
        let mut number = 0;
        while let Some(known) = self.get(number) {
            if known == mode {
                return number;
            }
            number += 1;
        }
        if number == 0 {
            self.0 = Some(mode)
        } else {
            self.1.push(mode)
        }
        number
    }
}

impl<M: StateMode> Modes for ModeList<M> {
    fn read_state(&mut self, world: &World) -> Option<NumberedState> {
        let &State { current, next, entered } = world.get_resource::<State<M>>()?;
        Some(NumberedState { current: self.number(current), next: next.map(|next| self.number(next)), entered })
    }

    fn write_state(&self, world: &mut World, step: Step<ModeNumber>, takes_next: bool) {
        world.get_resource_or_insert_with(|| CurrentStep::<M>(Step::Rest)).bypass_change_detection().0 = match step {
            Step::Exit(number) if let Some(mode) = self.get(number) => Step::Exit(mode),
            Step::Enter(number) if let Some(mode) = self.get(number) => Step::Enter(mode),
            _ => Step::Rest,
        };
        if takes_next && let Some(mut state) = world.get_resource_mut::<State<M>>() {
            state.bypass_change_detection().next = None;
        }
    }

    fn announce(&self, world: &mut World, to: ModeNumber) {
        if let to @ Some(_) = self.get(to) {
            announce(world, to);
        }
    }

    fn is(&self, number: ModeNumber, mode: &dyn Any) -> bool {
        self.get(number).is_some_and(|own| own.equals(mode))
    }

    fn holders(&self, world: &World, of_mode: Option<ModeNumber>) -> Vec<Entity> {
        let mut holders = Vec::new();
        for (entity, on_exit) in world.query::<(Entity, &DespawnOnExit<M>)>() {
            if of_mode.is_none_or(|number| self.get(number) == Some(on_exit.0)) {
                holders.push(entity);
            }
        }
        holders
    }

    fn is_holder(&self, world: &World, entity: Entity, of_mode: ModeNumber) -> bool {
        matches!(world.get::<DespawnOnExit<M>>(entity), Some(on_exit) if self.get(of_mode) == Some(on_exit.0))
    }

    fn keep_only(&mut self, mode: ModeNumber) {
        self.0 = self.get(mode);
        self.1.clear();
    }
}

pub(super) fn open_follower<M: StateMode>(local: &mut dyn Any) -> (&mut dyn Modes, &mut Progress) {
    let Follower::<M>(modes, progress) = local.downcast_mut().expect("a `Local` keeps its type");
    (modes, progress)
}

/// The system that holds a state's follower.
pub(super) const fn follow_state<M: StateMode>() -> System {
    let read = built_in::<(Local<Follower<M>>, EventReader<ModeChange<M>>), _, _>(|(mut follower, changes)| {
        let Follower(modes, progress) = &mut *follower;
        for ModeChange(to, holders) in changes.read() {
            progress.add_change(to.map(|to| modes.number(to)), holders);
        }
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
