//! The part of a state's machinery that knows the type of its modes.
//!
//! The first schedule to tick after a `set` changes the mode, and sends a [`ModeChange`]. Every schedule reads those
//! into its [`Follower`], a `Local`. So saves and snapshots hold a change that is under way as they hold any system's
//! state. All of this is compiled for each state, so the logic lies in `follower.rs`.

use super::constructor::built_in;
use super::follower::{ModeNumber, Modes, NumberedState, Progress, Step};
use super::states::{DespawnOnExit, State, StateMode, state_name};
use crate::param::service::local::Local;
use crate::param::service::messages::EventReader;
use crate::param::state::Discovery;
use crate::run::system::System;
use crate::storage::entity::Entity;
use crate::types::clones::{Cloner, Clones};
use crate::world::World;
use crate::world::events::Event;
use std::any::{Any, TypeId};

/// The new mode, and the entities that had a `DespawnOnExit` at that time, sorted.
#[derive(Clone)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct ModeChange<M>(M, Vec<Entity>);

#[diagnostic::do_not_recommend]
impl<M: StateMode> Event for ModeChange<M> {
    const CLONE: Cloner<Self> = Clones::CLONE;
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
        let &State { current, next, entered, .. } = world.get_resource::<State<M>>()?;
        Some(NumberedState { current: self.number(current), next: next.map(|next| self.number(next)), entered })
    }

    fn write_state(&self, world: &mut World, step: Step<ModeNumber>, takes_next: bool) {
        let mut state = world.resource_mut::<State<M>>();
        let state = state.bypass_change_detection();
        state.step = match step {
            Step::Exit(number) if let Some(mode) = self.get(number) => Step::Exit(mode),
            Step::Enter(number) if let Some(mode) = self.get(number) => Step::Enter(mode),
            _ => Step::Rest,
        };
        if takes_next {
            state.next = None;
        }
    }

    fn announce(&self, world: &mut World, to: ModeNumber, holders: Vec<Entity>) {
        let Some(to) = self.get(to) else { return };
        let state = world.resource_mut::<State<M>>().into_inner();
        (state.current, state.entered) = (to, true);
        world.send_event(ModeChange(to, holders));
        world.update_gates(Some((&state_name::<M>(), &format!("{to:?}"))));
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
            progress.add_change(modes.number(*to), holders);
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
