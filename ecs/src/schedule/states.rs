//! States as the user sees them: a resource, a component, a condition and the builder's methods.

use super::builder::ScheduleBuilder;
use super::conditions::{RunCondition, may_read, on_resource, tested};
use super::follower::Step;
use super::modes::{CurrentStep, Within, follow_state, open_follower};
use super::preparations::Preparation;
use super::sub_states::SubStates;
use super::systems::{IntoSystems, Systems};
use super::transitions::{AddedState, AnyMode, ModeType, Transition};
use crate::run::condition::Test;
use crate::storage::component::Component;
use crate::storage::place::Whole;
use crate::storage::resources::Resource;
use crate::type_info::ShortName;
use crate::types::clones::{Cloner, Clones};
use crate::types::looks::Looks;
use crate::world::World;
use crate::world::gate::ModeTest;
use std::any::{Any, TypeId, type_name};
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

/// The resource that holds the mode of a state. [`ScheduleBuilder::state`] inserts it. That of a
/// [sub-state](ScheduleBuilder::sub_state) comes and goes with one mode of its parent.
///
/// To insert another while the game runs, as a scene may, is to [`set`](Self::set) that one's mode if it differs.
#[derive(Clone, PartialEq, Eq, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(expecting = "a state, which is an object with its mode under \"current\""))]
pub struct State<M> {
    pub(super) current: M,
    pub(super) next: Option<M>,
    /// False until a schedule has taken it up.
    #[cfg_attr(feature = "serde", serde(default))]
    pub(super) entered: bool,
}

#[diagnostic::do_not_recommend]
impl<M: StateMode> Resource for State<M> {
    const CLONE: Cloner<Self> = Clones::CLONE;
    const LOOKS: Looks<Self> = Looks::DEBUG;

    fn replacing(self, old: Option<&Self>) -> Self {
        match old.filter(|old| old.entered) {
            Some(old) => Self { next: self.next.or((self.current != old.current).then_some(self.current)), ..*old },
            None => Self { entered: false, ..self },
        }
    }
}

impl<M: StateMode> State<M> {
    /// A state whose next tick enters `mode`. Insert it to start a world in another mode than the schedule's first.
    pub fn new(mode: M) -> Self {
        Self { current: mode, next: None, entered: false }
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

/// What saves and messages call the state of `M`.
pub(super) fn state_name<M>() -> String {
    short_name(type_name::<M>())
}

fn short_name(path: &'static str) -> String {
    ShortName(path).to_string()
}

fn mode_type<M: StateMode>() -> ModeType {
    ModeType { id: TypeId::of::<M>(), name: state_name::<M> }
}

impl<M: StateMode> AnyMode for M {
    fn equals(&self, other: &dyn Any) -> bool {
        other.downcast_ref() == Some(self)
    }
}

/// Despawns its entity when this mode is left, between the `on_exit` and the `on_enter` systems.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(transparent))]
pub struct DespawnOnExit<M>(pub M);

#[diagnostic::do_not_recommend]
impl<M: StateMode> Component for DespawnOnExit<M> {
    type Storage = Whole;
    const CLONE: Cloner<Self> = Clones::COPY;
    const LOOKS: Looks<Self> = Looks::DEBUG;
}

/// The condition that a state is in this mode. If the state was never added, the tick fails. A sub-state is in no
/// mode while its parent is in another than the one that it belongs to.
///
/// A system behind it never gets the events that are sent while the mode is not current.
#[must_use = "pass it to `run_if` or `active_if`"]
pub fn in_state<M: StateMode>(mode: M) -> impl RunCondition<()> + Copy {
    let exact = move |world: &World| world.get_resource::<State<M>>().is_some_and(|state| state.current == mode);
    let test = move || {
        let (state, mode) = (state_name::<M>(), format!("{mode:?}"));
        Test::Mode(ModeTest { state, mode, exact: Some(Arc::new(exact)), holds: false }, unknown_state::<M>)
    };
    tested(may_read::<State<M>>(), || "in_state", test)
}

/// The name of `State<M>`, if the world lacks that for no good reason. A save cannot tell which states are sub-states.
fn unknown_state<M: StateMode>(world: &World) -> Option<&'static str> {
    let is_known = world.contains_resource::<State<M>>()
        || SubStates::owner(world, TypeId::of::<M>()).is_some()
        || world.is_named_by_save(TypeId::of::<State<M>>());
    (!is_known).then(type_name::<State<M>>)
}

impl<P: StateMode, M: StateMode> Preparation for Within<P, M> {
    fn prepare(&self, world: &mut World) {
        world.get_resource_or_insert_with(SubStates::default).0.push(Arc::new(*self));
    }
}

fn added<M: StateMode>(first: M, parent: Option<(ModeType, Arc<dyn AnyMode>)>) -> AddedState {
    AddedState { first: Arc::new(first), parent, follow: follow_state::<M>, open: open_follower::<M> }
}

struct FirstMode<M>(M);

impl<M: StateMode> Preparation for FirstMode<M> {
    fn prepare(&self, world: &mut World) {
        world.get_resource_or_insert_with(|| State::new(self.0));
    }
}

impl ScheduleBuilder {
    /// Adds a state. A world that lacks the resource [`State<M>`] gets it before its first tick, which then enters
    /// `first`. States change in the order of adding. To add one again does nothing, but `build` fails if the first
    /// modes differ.
    ///
    /// ```
    /// # use ecs::prelude::*;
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
    pub fn state<M: StateMode>(self, first: M) -> Self {
        self.add_state(mode_type::<M>(), added(first, None), TypeId::of::<FirstMode<M>>(), Arc::new(FirstMode(first)))
    }

    /// Adds a state that exists only while its parent is in the mode `owner`. It enters `first` in the same tick, after the
    /// parent's `on_enter` systems, and its own `on_exit` systems run before the parent's.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # #[exclusive] fn simulate() {}
    /// #[derive(Clone, Copy, PartialEq, Eq, Debug)]
    /// enum App { Menu, InGame }
    /// #[derive(Clone, Copy, PartialEq, Eq, Debug)]
    /// enum Run { Playing, Paused }
    ///
    /// let builder = Schedule::builder()
    ///     .state(App::Menu)
    ///     .sub_state(App::InGame, Run::Playing)
    ///     .add(simulate.run_if(in_state(Run::Playing)));
    /// ```
    #[doc(alias = "add_sub_state")]
    pub fn sub_state<P: StateMode, M: StateMode>(self, owner: P, first: M) -> Self {
        let state = added(first, Some((mode_type::<P>(), Arc::new(owner))));
        self.add_state(mode_type::<M>(), state, TypeId::of::<Within<(), M>>(), Arc::new(Within { owner, first }))
    }

    fn add_state(self, mode: ModeType, state: AddedState, key: TypeId, inserts: Arc<dyn Preparation>) -> Self {
        self.edit(move |draft| {
            draft.preparations.add(key, Arc::clone(&inserts));
            draft.transitions.add_state(mode, &state);
        })
    }

    /// Adds systems that run when `mode` is entered. At other times they are skipped as by `active_if`.
    pub fn on_enter<M: StateMode, Marker>(self, mode: M, systems: impl IntoSystems<Marker>) -> Self {
        let systems =
            systems.active_if(on_resource(|| "on_enter", move |now: &CurrentStep<M>| now.0 == Step::Enter(mode)));
        self.add_to_transition(mode_type::<M>(), |transition| &mut transition.enters, systems)
    }

    /// Adds systems that run when `mode` is left. At other times they are skipped as by `active_if`.
    pub fn on_exit<M: StateMode, Marker>(self, mode: M, systems: impl IntoSystems<Marker>) -> Self {
        let systems =
            systems.active_if(on_resource(|| "on_exit", move |now: &CurrentStep<M>| now.0 == Step::Exit(mode)));
        self.add_to_transition(mode_type::<M>(), |transition| &mut transition.exits, systems)
    }

    fn add_to_transition(self, mode: ModeType, part: fn(&mut Transition) -> &mut Systems, systems: Systems) -> Self {
        self.edit(move |draft| part(draft.transitions.of(mode)).append(systems.clone()))
    }
}
