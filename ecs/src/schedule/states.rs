//! States: a resource, two built-in systems for each, and conditions on those of the user.

use super::builder::ScheduleBuilder;
use super::conditions::{RunCondition, on_resource};
use super::constructor::built_in;
use super::error::BuildError;
use super::preparations::Preparation;
use super::systems::{IntoSystems, Systems};
use crate::run::system::System;
use crate::storage::cloning::{Cloner, Clones};
use crate::storage::component::Component;
use crate::storage::entity::Entity;
use crate::storage::resources::Resource;
use crate::type_info::ShortName;
use crate::world::World;
use std::any::{TypeId, type_name};
use std::fmt::Debug;
use std::sync::Arc;

/// What a [`State`] can hold: any type that is `Copy`, `Eq` and `Debug`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be the mode of a state",
    label = "not a mode",
    note = "put `#[derive(Clone, Copy, PartialEq, Eq, Debug)]` on `{Self}`"
)]
pub trait StateMode: Copy + Eq + Debug + Send + Sync + 'static {}

#[diagnostic::do_not_recommend]
impl<M: Copy + Eq + Debug + Send + Sync + 'static> StateMode for M {}

/// The resource that holds the mode of a state. [`ScheduleBuilder::state`] inserts it.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct State<M> {
    pub(crate) current: M,
    pub(crate) next: Option<M>,
    /// False until the first mode is entered.
    pub(crate) entered: bool,
    /// What this tick's change of mode is doing.
    step: Step<M>,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
enum Step<M> {
    Rest,
    Exit(M),
    Enter,
}

#[diagnostic::do_not_recommend]
impl<M: StateMode> Resource for State<M> {
    const CLONE: Cloner<Self> = Clones::CLONE;
}

impl<M: StateMode> State<M> {
    /// A state whose next tick enters `mode`. Insert it to start a world in another mode than the schedule's first.
    pub fn new(mode: M) -> Self {
        Self { current: mode, next: None, entered: false, step: Step::Rest }
    }

    /// The current mode. For the `on_exit` systems, that is already the new one.
    pub fn get(&self) -> M {
        self.current
    }

    /// Changes the mode before the next `First`. The last call wins, and the current mode can be entered again.
    pub fn set(&mut self, next: M) {
        self.next = Some(next);
    }
}

/// The name of `M`, given that of `State<M>`.
pub(super) fn mode_of(resource: &str) -> Option<&str> {
    resource.strip_prefix(type_name::<State<()>>().strip_suffix("()>")?)?.strip_suffix('>')
}

/// Despawns its entity when this mode is left, between the `on_exit` and the `on_enter` systems.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct DespawnOnExit<M>(pub M);

#[diagnostic::do_not_recommend]
impl<M: StateMode> Component for DespawnOnExit<M> {
    const CLONE: Cloner<Self> = Clones::COPY;
}

/// The condition that a state is in this mode. If the state was never added, the tick fails.
#[must_use = "pass it to `run_if` or `active_if`"]
pub fn in_state<M: StateMode>(mode: M) -> impl RunCondition<()> + Copy {
    on_resource(|| "in_state", move |state: &State<M>| state.current == mode)
}

const fn change_mode<M: StateMode>() -> System {
    built_in::<&mut World, _, _>(|world| {
        let Some(mut state) = world.get_resource_mut::<State<M>>() else { return };
        if state.entered && state.next.is_none() {
            state.bypass_change_detection().step = Step::Rest;
        } else {
            let step = if state.entered { Step::Exit(state.current) } else { Step::Enter };
            *state = State { current: state.next.unwrap_or(state.current), next: None, entered: true, step };
        }
    })
}

const fn despawn_on_exit<M: StateMode>() -> System {
    built_in::<&mut World, _, _>(|world| {
        let Some(&State { step: Step::Exit(left), .. }) = world.get_resource::<State<M>>() else { return };
        let holders = world.query::<(Entity, &DespawnOnExit<M>)>();
        let doomed: Vec<Entity> = holders.iter().filter(|(_, on)| on.0 == left).map(|(entity, _)| entity).collect();
        doomed.into_iter().for_each(|entity| _ = world.despawn(entity));
        if let Some(mut state) = world.get_resource_mut::<State<M>>().filter(|state| state.entered) {
            state.bypass_change_detection().step = Step::Enter;
        }
    })
}

struct FirstMode<M>(M);

impl<M: StateMode> Preparation for FirstMode<M> {
    fn prepare(&self, world: &mut World) {
        world.get_resource_or_insert_with(|| State::new(self.0));
    }
}

/// The systems of one state.
#[derive(Clone, Debug)]
struct Transition {
    mode: TypeId,
    name: &'static str,
    /// The built-in ones, once the state is added.
    steps: Option<[Systems; 2]>,
    exits: Systems,
    enters: Systems,
}

/// The states that were added, in that order, and those that were only named.
#[derive(Clone, Default, Debug)]
pub(super) struct Transitions(Vec<Transition>);

impl Transitions {
    fn position<M: StateMode>(&mut self) -> usize {
        let mode = TypeId::of::<M>();
        self.0.iter().position(|known| known.mode == mode).unwrap_or_else(|| {
            let (steps, exits, enters) = Default::default();
            self.0.push(Transition { mode, name: type_name::<M>(), steps, exits, enters });
            self.0.len() - 1
        })
    }

    pub(super) fn into_systems(self) -> Result<Systems, BuildError> {
        let mut all = Systems::default();
        for Transition { name, steps, exits, enters, .. } in self.0 {
            let [change, despawn] =
                steps.ok_or_else(|| BuildError::UnknownState { mode: ShortName(name).to_string() })?;
            [change, exits, despawn, enters].into_iter().for_each(|link| all.append(link));
        }
        Ok(all.chain())
    }
}

impl ScheduleBuilder {
    /// Adds a state, unless it has one of that type. A world that lacks the resource [`State<M>`] gets it
    /// before its first tick, which then enters `first`. States change in the order of adding.
    ///
    /// ```
    /// # use ecs::{in_state, prelude::*};
    /// # #[exclusive] fn show_menu() {}
    /// # #[exclusive] fn simulate() {}
    /// #[derive(Clone, Copy, PartialEq, Eq, Debug)]
    /// enum Mode { Menu, Playing }
    ///
    /// let builder = Schedule::builder()
    ///     .state(Mode::Menu)
    ///     .on_enter(Mode::Menu, show_menu)
    ///     .add(simulate.run_if(in_state(Mode::Playing)));
    /// ```
    #[doc(alias = "init_state", alias = "insert_state")]
    pub fn state<M: StateMode>(mut self, first: M) -> Self {
        let at = self.transitions.position::<M>();
        if self.preparations.add(TypeId::of::<FirstMode<M>>(), Arc::new(FirstMode(first))) {
            let steps = Some([change_mode::<M>.into_systems(), despawn_on_exit::<M>.into_systems()]);
            let transition = Transition { steps, ..self.transitions.0.remove(at) };
            self.transitions.0.push(transition);
        }
        self
    }

    /// Adds systems that run when `mode` is entered. At other times they are skipped as by `active_if`.
    pub fn on_enter<M: StateMode, Marker>(mut self, mode: M, systems: impl IntoSystems<Marker>) -> Self {
        let is_due = move |state: &State<M>| state.step == Step::Enter && state.current == mode;
        let at = self.transitions.position::<M>();
        self.transitions.0[at].enters.append(systems.active_if(on_resource(|| "on_enter", is_due)));
        self
    }

    /// Adds systems that run when `mode` is left. At other times they are skipped as by `active_if`.
    pub fn on_exit<M: StateMode, Marker>(mut self, mode: M, systems: impl IntoSystems<Marker>) -> Self {
        let is_due = move |state: &State<M>| state.step == Step::Exit(mode);
        let at = self.transitions.position::<M>();
        self.transitions.0[at].exits.append(systems.active_if(on_resource(|| "on_exit", is_due)));
        self
    }
}
