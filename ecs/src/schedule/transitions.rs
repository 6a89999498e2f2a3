//! Lays out the systems of the stage `StateTransition`: for each state its built-in ones, and the user's between them.

use super::constructor::built_in;
use super::error::BuildError;
use super::follower::{OpenFollower, Phase};
use super::systems::{IntoSystems, Systems};
use crate::run::system::System;
use crate::world::World;
use std::any::{Any, TypeId};
use std::fmt::Debug;
use std::sync::Arc;

/// The type of a state's modes.
#[derive(Clone, Copy)]
pub(super) struct ModeType {
    pub(super) id: TypeId,
    pub(super) name: fn() -> String,
}

/// One phase of one state, which follows a built-in system.
#[derive(Clone, Copy)]
pub(super) struct StatePhase {
    pub(super) mode: ModeType,
    pub(super) phase: Phase,
    pub(super) open: OpenFollower,
}

/// The mode in which a state begins, whatever its type.
pub(super) trait AnyMode: Any + Debug + Send + Sync {
    fn equals(&self, other: &dyn Any) -> bool;
}

/// What [`ScheduleBuilder::state`](super::ScheduleBuilder::state) says of a state.
#[derive(Clone)]
pub(super) struct AddedState {
    pub(super) first: Arc<dyn AnyMode>,
    /// The system that holds the follower.
    pub(super) follow: fn() -> System,
    pub(super) open: OpenFollower,
}

/// The commands so far are applied before it.
const fn change_mode() -> System {
    built_in::<&mut World, _, _>(|_| {})
}

/// The systems of one state.
pub(super) struct Transition {
    mode: ModeType,
    added: Option<AddedState>,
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
    pub(super) fn of(&mut self, mode: ModeType) -> &mut Transition {
        let at = self.position(mode);
        &mut self.all[at]
    }

    fn position(&mut self, mode: ModeType) -> usize {
        self.all.iter().position(|known| known.mode.id == mode.id).unwrap_or_else(|| {
            self.all.push(Transition { mode, added: None, exits: Systems::default(), enters: Systems::default() });
            self.all.len() - 1
        })
    }

    pub(super) fn add_state(&mut self, mode: ModeType, state: &AddedState) {
        let at = self.position(mode);
        match &self.all[at].added {
            Some(known) if known.first.equals(&*state.first) => {}
            Some(known) => {
                let modes = [known, state].map(|state| format!("{:?}", state.first));
                self.error.get_or_insert(BuildError::TwoFirstModes { state: (mode.name)(), modes });
            }
            None => {
                let transition = Transition { added: Some(state.clone()), ..self.all.remove(at) };
                self.all.push(transition);
            }
        }
    }

    pub(super) fn into_systems(self) -> Result<Systems, BuildError> {
        self.error.map_or(Ok(()), Err)?;
        let (mut all, mut changes) = (Systems::default(), Vec::new());
        for Transition { mode, added, exits, enters } in self.all {
            let AddedState { follow, open, .. } =
                added.ok_or_else(|| BuildError::UnknownState { mode: (mode.name)() })?;
            let system = |phase| {
                let system = if phase == Phase::Begin { follow.into_systems() } else { change_mode.into_systems() };
                system.each(&|entry| entry.step = Some(StatePhase { mode, phase, open }))
            };
            let [exits, enters] = [exits, enters].map(|systems| systems.each(&|entry| entry.runs_once = true));
            all.append(system(Phase::Latch));
            changes.extend([
                system(Phase::Change),
                system(Phase::Begin),
                exits,
                system(Phase::Despawn),
                enters,
                system(Phase::End),
            ]);
        }
        changes.into_iter().for_each(|link| all.append(link));
        Ok(all.chain())
    }
}
