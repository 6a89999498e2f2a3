//! Why the world refused a change.

use crate::storage::entity::Entity;
use crate::type_info::ShortName;
use std::error::Error;
use std::fmt;

/// The entity has been despawned, or never was in this world.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[non_exhaustive]
pub struct DeadEntity {
    /// The handle that was given.
    pub entity: Entity,
}

impl fmt::Display for DeadEntity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "entity {} is not alive", self.entity)
    }
}

impl Error for DeadEntity {}

/// Why [`clone_entity`](crate::World::clone_entity) made no copy.
#[derive(Clone, PartialEq, Eq, Debug)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum CloneError {
    /// The entity is not alive.
    Dead(DeadEntity),
    /// These of its components and relations are not known to be `Clone`.
    #[non_exhaustive]
    NotClone { entity: Entity, types: Vec<String> },
}

impl fmt::Display for CloneError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Dead(error) => error.fmt(f),
            Self::NotClone { entity, types } => write!(
                f,
                "entity {entity} cannot be cloned, for it has `{}`; derive `Clone` for each, and bound the parameters \
                 of a generic one by `Clone`",
                types.join("`, `")
            ),
        }
    }
}

impl Error for CloneError {}

/// A pair was refused, and nothing changed.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[non_exhaustive]
pub struct RelateError {
    /// The relation's type name.
    pub relation: &'static str,
    /// The source that was given.
    pub source: Entity,
    /// The target that was given.
    pub target: Entity,
    /// What is wrong with the pair.
    pub kind: RelateErrorKind,
}

/// What is wrong with a refused pair.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
#[non_exhaustive]
pub enum RelateErrorKind {
    /// The source is not alive.
    DeadSource,
    /// The target is not alive.
    DeadTarget,
    /// Both ends are one entity, and the relation is not reflexive.
    SelfPair,
    /// The relation is acyclic, and the target already leads to the source.
    Cycle,
    /// The relation is one to one, and the target has another source.
    TargetTaken,
}

impl fmt::Display for RelateError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let cause = match self.kind {
            RelateErrorKind::DeadSource => "the source is not alive",
            RelateErrorKind::DeadTarget => "the target is not alive",
            RelateErrorKind::SelfPair => "only a `reflexive` relation pairs an entity with itself",
            RelateErrorKind::Cycle => "the pair would close a cycle, and the relation is `acyclic`",
            RelateErrorKind::TargetTaken => "the target has another source, and the relation is `one_to_one`",
        };
        write!(f, "cannot relate {} to {} by `{}`: {cause}", self.source, self.target, ShortName(self.relation))
    }
}

impl Error for RelateError {}

/// Why a command was refused. It changed nothing, and the commands after it were applied.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[non_exhaustive]
pub enum CommandError {
    /// The relation forbids the pair.
    Relate(RelateError),
    /// A [`Spawned`](crate::Spawned) was used outside the call that made it.
    StaleHandle,
}

impl fmt::Display for CommandError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Relate(error) => error.fmt(f),
            Self::StaleHandle => f.write_str(
                "a `Spawned` handle was used outside the call that made it; keep the real id from `with_id` instead",
            ),
        }
    }
}

impl Error for CommandError {}

/// Why a command failed, as its system keeps it until the tick ends.
pub enum CommandFailure {
    Refused(CommandError),
    /// The error of the systems of a `run`, whose type belongs to a later layer.
    Run(Box<dyn Error + Send + Sync>),
}

impl fmt::Display for CommandFailure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Refused(error) => error.fmt(f),
            Self::Run(error) => error.fmt(f),
        }
    }
}
