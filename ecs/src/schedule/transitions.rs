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
    /// The type of its parent's modes, if it is a sub-state.
    pub(super) parent: Option<TypeId>,
    pub(super) phase: Phase,
    pub(super) open: OpenFollower,
}

/// A mode, whatever its type.
pub(super) trait AnyMode: Any + Debug + Send + Sync {
    fn equals(&self, other: &dyn Any) -> bool;
}

/// What [`ScheduleBuilder::state`](super::ScheduleBuilder::state) says of a state.
#[derive(Clone)]
pub(super) struct AddedState {
    pub(super) first: Arc<dyn AnyMode>,
    /// Of a sub-state: its parent, and the mode that it belongs to.
    pub(super) parent: Option<(ModeType, Arc<dyn AnyMode>)>,
    /// The system that holds the follower.
    pub(super) follow: fn() -> System,
    pub(super) open: OpenFollower,
}

impl AddedState {
    fn has_parent_of(&self, other: &Self) -> bool {
        match (&self.parent, &other.parent) {
            (Some((_, own)), Some((_, others))) => own.equals(&**others),
            (own, others) => own.is_none() && others.is_none(),
        }
    }

    fn describe_parent(&self) -> String {
        let within = |(parent, owner): &(ModeType, _)| format!("within `{}::{owner:?}`", (parent.name)());
        self.parent.as_ref().map_or_else(|| "with no parent".to_owned(), within)
    }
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
            Some(known) if !known.has_parent_of(state) => {
                let [first, second] = [known, state].map(AddedState::describe_parent);
                let reason = format!("it is added {first} and also {second}; give each call the same");
                self.error.get_or_insert(BuildError::SubState { state: (mode.name)(), reason });
            }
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

    /// In the order of adding, but with each sub-state after its parent.
    fn parents_first(mut left: Vec<Transition>) -> Result<Vec<Transition>, BuildError> {
        let parent_of = |state: &Transition| Some(state.added.as_ref()?.parent.as_ref()?.0);
        let has =
            |list: &[Transition], mode: ModeType| list.iter().any(|it| it.mode.id == mode.id && it.added.is_some());
        let refuse = |state: &Transition, reason| Err(BuildError::SubState { state: (state.mode.name)(), reason });
        if let Some((state, parent)) =
            left.iter().find_map(|it| Some((it, parent_of(it).filter(|&it| !has(&left, it))?)))
        {
            let parent = (parent.name)();
            return refuse(
                state,
                format!("its parent `{parent}` was never added; call `state` on the builder, with the first mode"),
            );
        }
        let mut sorted = Vec::new();
        while let Some(at) = left.iter().position(|state| parent_of(state).is_none_or(|parent| has(&sorted, parent))) {
            sorted.push(left.remove(at));
        }
        match left.first() {
            Some(state) => refuse(state, "its parents form a cycle; add the topmost with `state`".to_owned()),
            None => Ok(sorted),
        }
    }

    pub(super) fn into_systems(self) -> Result<Systems, BuildError> {
        self.error.map_or(Ok(()), Err)?;
        let (mut all, mut changes) = (Systems::default(), Vec::new());
        for Transition { mode, added, exits, enters } in Self::parents_first(self.all)? {
            let AddedState { follow, open, parent, .. } =
                added.ok_or_else(|| BuildError::UnknownState { mode: (mode.name)() })?;
            let parent = parent.map(|(parent, _)| parent.id);
            let system = |phase| {
                let system = if phase == Phase::Begin { follow.into_systems() } else { change_mode.into_systems() };
                system.each(&|entry| entry.step = Some(StatePhase { mode, parent, phase, open }))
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
