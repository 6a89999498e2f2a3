//! The constant description of a parameter, of query data or of a filter.

use crate::storage::component::Component;
use crate::storage::pairs::Relation;
use crate::storage::resources::Resource;
use crate::type_info::TypeInfo;

/// What one type asks of the world.
#[derive(Clone, Copy)]
#[allow(missing_docs)]
pub enum Term {
    /// A tuple of parameters.
    List(&'static [Term]),
    /// A tuple of query data or of filters.
    All(&'static [Term]),
    /// `Or`.
    Any(&'static [Term]),
    /// `Not`, and `Without` around a `With`.
    Not(&'static Term),
    Optional(&'static Term),
    /// The same for a whole chunk at once.
    Slice(&'static Term),
    /// The same on the target of a pair.
    Target(&'static Term),
    Entity,
    Has(TypeInfo),
    Read(TypeInfo),
    Write(TypeInfo),
    With(TypeInfo),
    /// `Added` or `Changed`.
    Watch(TypeInfo),
    /// `SourceOf` or `TargetOf`.
    Related(TypeInfo),
    Query {
        data: &'static Term,
        filter: &'static Term,
    },
    ReadResource(TypeInfo),
    WriteResource(TypeInfo),
    Reduce(TypeInfo),
    /// With the type of the `WorkerLocal`.
    PerWorker(TypeInfo),
    /// `PairReader` or `#[pair] &R`.
    ReadPairs(TypeInfo),
    /// `#[pair] &mut R`.
    WritePairs(TypeInfo),
    ReadEvents(TypeInfo),
    WriteEvents(TypeInfo),
    /// `RemovedComponents` or `RemovedRelations`.
    Removals(TypeInfo),
    Local,
    Commands,
    Threads,
    ReadWorld,
    WriteWorld,
}

impl Term {
    /// No filter.
    pub const NOTHING: Self = Self::All(&[]);

    /// Visits this term and those inside it, but not the inside of a `Query`.
    pub(crate) fn any(&self, test: &mut dyn FnMut(&Self) -> bool) -> bool {
        test(self)
            || match self {
                Self::List(terms) | Self::All(terms) | Self::Any(terms) => terms.iter().any(|term| term.any(test)),
                Self::Not(term) | Self::Optional(term) | Self::Slice(term) | Self::Target(term) => term.any(test),
                _ => false,
            }
    }

    /// Whether this filter passes only rows that are marked as added or changed.
    pub(crate) fn needs_mark(&self) -> bool {
        match self {
            Self::Watch(_) => true,
            Self::All(terms) => terms.iter().any(Self::needs_mark),
            Self::Any(terms) => terms.iter().all(Self::needs_mark),
            _ => false,
        }
    }

    /// One term per parameter.
    pub(crate) fn flatten(&self, into: &mut Vec<Self>) {
        match self {
            Self::List(terms) => terms.iter().for_each(|term| term.flatten(into)),
            term => into.push(*term),
        }
    }
}

impl TypeInfo {
    pub(crate) const fn component<T: Component>() -> Self {
        Self::of::<T>(T::KEY)
    }

    pub(crate) const fn resource<R: Resource>() -> Self {
        Self::of::<R>(R::KEY)
    }

    pub(crate) const fn relation<R: Relation>() -> Self {
        Self::of::<R>(R::KEY)
    }
}
