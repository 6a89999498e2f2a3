//! Why a schedule could not be built, or a tick failed.

use super::Stage;
use super::states::mode_of;
use crate::run::failure::{Cause, SystemFailure};
use crate::type_info::ShortName;
use crate::world::error::{CommandError, CommandFailure};
use std::error::Error;
use std::fmt;

/// Why [`build`](crate::ScheduleBuilder::build) refused a schedule.
#[derive(Clone, PartialEq, Eq, Debug)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum BuildError {
    /// Each of these systems must run before the next, and the last before the first.
    #[non_exhaustive]
    Cycle { systems: Vec<String> },
    /// `system` is ordered against `missing`, which was never added.
    #[non_exhaustive]
    UnknownSystem { system: String, missing: String },
    /// `first` must run before `second`, but is in a later stage.
    #[non_exhaustive]
    StageOrder { first: String, first_stage: Stage, second: String, second_stage: Stage },
    /// The system's parameters alias, or do not fit its options.
    #[non_exhaustive]
    Parameters { system: String, reason: String },
    /// A setting of the builder cannot be used.
    #[non_exhaustive]
    Setting { name: &'static str, reason: String },
    /// `on_enter` or `on_exit` was given a mode of the type `mode`, but `state` was not.
    #[non_exhaustive]
    UnknownState { mode: String },
    /// `state` was given both these first modes.
    #[non_exhaustive]
    TwoFirstModes { state: String, modes: [String; 2] },
    /// The sub-state has no parent, or several, or is among its own.
    #[non_exhaustive]
    SubState { state: String, reason: String },
    /// Two plugins of this type were added, neither by another plugin.
    #[non_exhaustive]
    PluginTwice { plugin: String },
}

impl fmt::Display for BuildError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Cycle { systems } => {
                let round: Vec<&str> = systems.iter().chain(systems.first()).map(String::as_str).collect();
                write!(f, "the order of systems has a cycle: `{}`", round.join("` before `"))
            }
            Self::UnknownSystem { system, missing } => {
                write!(f, "system `{system}` is ordered against `{missing}`, which was never added")
            }
            Self::StageOrder { first, first_stage, second, second_stage } => write!(
                f,
                "system `{first}` must run before `{second}`, but its stage {first_stage:?} comes after {second_stage:?}"
            ),
            Self::Parameters { system, reason } => write!(f, "in system `{system}`, {reason}"),
            Self::TwoFirstModes { state, modes: [first, second] } => write!(
                f,
                "the state `{state}` is added with the first modes `{first}` and `{second}`; give each call the same one"
            ),
            Self::SubState { state, reason } => write!(f, "`{state}` cannot be a sub-state: {reason}"),
            Self::PluginTwice { plugin } => {
                write!(f, "the plugin `{plugin}` is added twice, and only one could count; remove the other")
            }
            Self::Setting { name, reason } => write!(f, "`{name}` cannot be used: {reason}"),
            Self::UnknownState { mode } => write!(
                f,
                "`on_enter` or `on_exit` names the state `{mode}`, which was never added; call `state` on the builder, \
                 with the first mode"
            ),
        }
    }
}

impl Error for BuildError {}

/// Why a [`tick`](crate::Schedule::tick) or a [`run`](crate::World::run) failed. The world and the
/// schedule stay usable.
#[derive(Debug)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum TickError {
    /// The system did not start. No later system ran, and earlier commands were applied.
    #[non_exhaustive]
    MissingResource { system: String, resource: String },
    /// The system returned `Err`. No later system ran, and the commands so far were applied.
    #[non_exhaustive]
    System { system: String, error: Box<dyn Error + Send + Sync> },
    /// The first command that was refused. The tick ran to its end.
    #[non_exhaustive]
    Command { system: String, error: CommandError },
    /// What the system had given to [`Commands::run`](crate::Commands::run) failed. The tick ran to its end.
    #[non_exhaustive]
    Run { system: String, error: Box<Self> },
    /// The system has left more of `items` unread than [`max_backlog`](crate::ScheduleBuilder::max_backlog)
    /// allows. The tick ran to its end, and nothing was dropped.
    #[non_exhaustive]
    Backlog { system: String, items: String, unread: usize },
    /// The world is not the one of the schedule's first tick.
    OtherWorld,
    /// The systems given to [`World::run`](crate::World::run) do not make a schedule.
    Build(BuildError),
    /// Several entities match the system's `Single`, so it did not start. No later system ran, and earlier
    /// commands were applied.
    #[non_exhaustive]
    ManyMatches { system: String, single: String },
    /// No entity matches the `Single` of a system in `Startup`, `on_enter` or `on_exit`. No later system ran, and
    /// earlier commands were applied. The next tick tries it again.
    #[non_exhaustive]
    NoMatch { system: String, single: String },
    /// The radius of the system's `Near`, or one that it gave to `Nearby`, is negative or NaN. No later system ran,
    /// and earlier commands were applied.
    #[non_exhaustive]
    Radius { system: String, radius: f32 },
    /// The world has no [`State`](crate::State) of the type `mode`, so the system did not start. No later system
    /// ran, and earlier commands were applied.
    #[non_exhaustive]
    UnknownState { system: String, mode: String },
}

impl TickError {
    #[cold]
    #[expect(clippy::boxed_local, reason = "the way without an error passes one word")]
    pub(super) fn of(failure: Box<SystemFailure>) -> Self {
        let SystemFailure { system, cause } = *failure;
        let single = |name| ShortName(name).to_string().replace("'_, ", "").replace(", ()>", ">");
        match cause {
            Cause::MissingResource(name) => match mode_of(name) {
                Some(mode) => Self::UnknownState { system, mode: ShortName(mode).to_string() },
                None => Self::MissingResource { system, resource: ShortName(name).to_string() },
            },
            Cause::NoMatch(name) => Self::NoMatch { system, single: single(name) },
            Cause::ManyMatches(name) => Self::ManyMatches { system, single: single(name) },
            Cause::Radius(radius) => Self::Radius { system, radius },
            Cause::Failed(error) => Self::System { system, error },
            Cause::Command(CommandFailure::Refused(error)) => Self::Command { system, error },
            Cause::Command(CommandFailure::Run(error)) => {
                Self::Run { system, error: error.downcast().expect("`run` gives this error") }
            }
            Cause::OtherWorld => Self::OtherWorld,
            Cause::Panic(payload) => std::panic::resume_unwind(payload),
        }
    }
}

impl fmt::Display for TickError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::MissingResource { system, resource } => write!(
                f,
                "system `{system}` needs the resource `{resource}`, which the world lacks; add it with `insert_resource` \
                 (through `Commands`, that must be in an earlier stage)"
            ),
            Self::UnknownState { system, mode } => write!(
                f,
                "system `{system}` needs the state `{mode}`, which was never added; call `state` on the schedule's \
                 builder, with the first mode. If it is a sub-state, its parent is in another mode: put the system behind \
                 `in_state`, or take an `Option`"
            ),
            Self::ManyMatches { system, single } => write!(
                f,
                "system `{system}` takes `{single}`, but several entities match; narrow its filter, or take a `Query`"
            ),
            Self::NoMatch { system, single } => write!(
                f,
                "system `{system}` takes `{single}`, but no entity matches, and it has no later turn; if an earlier system \
                 spawns that, put `apply_commands` between the two, or take an `Option` of it"
            ),
            Self::Radius { system, radius } => {
                write!(f, "system `{system}` looks for neighbours within {radius}, but a radius is 0 or more")
            }
            Self::System { system, error } => write!(f, "system `{system}` failed: {error}"),
            Self::Command { system, error } => write!(f, "a command of system `{system}` was refused: {error}"),
            Self::Run { system, error } => write!(f, "a `run` that system `{system}` had queued failed: {error}"),
            Self::Backlog { system, items, unread } => write!(
                f,
                "system `{system}` has left {unread} of `{items}` unread; let it run, skip it with `active_if`, or raise `max_backlog`"
            ),
            Self::OtherWorld => {
                f.write_str("a schedule belongs to the world of its first tick; build another for this world")
            }
            Self::Build(error) => error.fmt(f),
        }
    }
}

impl Error for TickError {
    fn source(&self) -> Option<&(dyn Error + 'static)> {
        match self {
            Self::System { error, .. } => Some(&**error),
            Self::Command { error, .. } => Some(error),
            Self::Run { error, .. } => Some(&**error),
            _ => None,
        }
    }
}

impl From<BuildError> for TickError {
    fn from(error: BuildError) -> Self {
        Self::Build(error)
    }
}
