//! The constant description of a parameter, of query data or of a filter.

use crate::type_info::TypeInfo;

/// What one type asks of the world.
#[derive(Clone, Copy)]
#[allow(missing_docs)]
pub enum Term {
    /// A tuple of parameters.
    List(&'static [Term]),
    /// A tuple of query data or of filters, or a struct that is one parameter.
    All(&'static [Term]),
    /// `Or`.
    Any(&'static [Term]),
    /// `Not`, and `Without` around a `With`.
    Not(&'static Term),
    Optional(&'static Term),
    /// The same for a whole chunk at once, with the bytes of each row that are copied to the stack for it.
    Slice(&'static Term, usize),
    /// The same on the target of a pair.
    Target(&'static Term),
    /// The same, of any entity, copied before the run starts.
    Sampled(&'static Term),
    Entity,
    Has(TypeInfo),
    Read(TypeInfo),
    Write(TypeInfo),
    With(TypeInfo),
    /// `Added` or `Changed`.
    Watch(TypeInfo),
    /// `SourceOf` or `TargetOf`.
    Related(TypeInfo),
    /// `Query` or `Single`.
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
    /// `On`.
    Targeted(TypeInfo),
    /// `RemovedComponents` or `RemovedRelations`.
    Removals(TypeInfo),
    /// With the resources that it is drawn from.
    Random(&'static [TypeInfo]),
    Local,
    Commands,
    Threads,
    ReadWorld,
    WriteWorld,
}

/// Something that a term, or a part of it, may be.
#[derive(Clone, Copy)]
pub(crate) enum Trait {
    Row,
    Slice,
    /// A row, a slice or `Has`.
    OfEntity,
    World,
    MutableWorld,
    Local,
    NotLocal,
    ResMut,
    Reduce,
    Commands,
    Random,
    Nearby,
    /// It reads components through an index: `Near`, `Nearby` or `Index`.
    Indexed,
    /// `On`.
    Targeted,
    /// A sparse component of the visited entity.
    Sparse,
    Write,
    WritingQuery,
    WritingTarget,
    /// It has an effect beyond the system.
    Effect,
    ChangeFilter,
    PerRowFilter,
}

impl Term {
    /// No filter.
    pub const NOTHING: Self = Self::All(&[]);

    pub(crate) const fn has(&self, wanted: Trait) -> bool {
        match (self, wanted) {
            (Self::List(terms) | Self::All(terms) | Self::Any(terms), _) => {
                each!(term in *terms => {
                    if term.has(wanted) {
                        return true;
                    }
                });
                false
            }
            (Self::Optional(term) | Self::Not(term), _) => term.has(wanted),
            (Self::Query { data, .. }, Trait::WritingQuery | Trait::Effect)
            | (Self::Target(data), Trait::WritingTarget) => data.has(Trait::Write),
            (Self::Slice(term, _), Trait::Sparse) => term.has(wanted),
            (Self::Read(item) | Self::Write(item) | Self::Has(item), Trait::Sparse)
            | (Self::With(item), Trait::PerRowFilter) => item.is_sparse,
            (Self::Local, _) => matches!(wanted, Trait::Local),
            (_, Trait::NotLocal)
            | (Self::Read(_) | Self::Write(_) | Self::Entity, Trait::Row | Trait::OfEntity)
            | (Self::Slice(..), Trait::Slice | Trait::OfEntity)
            | (Self::Has(_), Trait::OfEntity)
            | (Self::Write(_), Trait::Write)
            | (Self::ReadWorld, Trait::World)
            | (Self::WriteWorld, Trait::World | Trait::MutableWorld | Trait::Effect)
            | (Self::WriteResource(_), Trait::ResMut | Trait::Effect)
            | (Self::Reduce(_), Trait::Reduce | Trait::Effect)
            | (Self::Commands, Trait::Commands | Trait::Effect)
            | (Self::PerWorker(_) | Self::WriteEvents(_), Trait::Effect)
            | (Self::Random(_), Trait::Random)
            | (Self::Targeted(_), Trait::Targeted | Trait::OfEntity)
            | (Self::Sampled(Self::Query { .. }), Trait::Nearby | Trait::Indexed)
            | (Self::Sampled(Self::Read(_)), Trait::Indexed)
            | (Self::Watch(_), Trait::ChangeFilter | Trait::PerRowFilter)
            | (Self::Related(_), Trait::PerRowFilter) => true,
            _ => false,
        }
    }

    /// The bytes of each row that its slices copy to the stack.
    pub(crate) const fn copied_bytes(&self) -> usize {
        match self {
            Self::Slice(_, bytes) => *bytes,
            Self::Optional(term) => term.copied_bytes(),
            Self::List(terms) | Self::All(terms) => {
                let mut sum = 0;
                each!(term in *terms => { sum += term.copied_bytes() });
                sum
            }
            _ => 0,
        }
    }

    /// Whether it is a service that only reads, so that the order of calls cannot show in it.
    pub(crate) const fn is_alike_for_all_calls(&self) -> bool {
        !(self.has(Trait::OfEntity) || self.has(Trait::Effect) || self.has(Trait::Local))
    }

    /// Whether this filter passes only rows that are marked as added or changed.
    pub(crate) fn needs_mark(&self) -> bool {
        match self {
            Self::Watch(item) => !item.is_sparse,
            Self::All(terms) => terms.iter().any(Self::needs_mark),
            Self::Any(terms) => terms.iter().all(Self::needs_mark),
            _ => false,
        }
    }

    /// One term per parameter.
    pub(super) fn flatten(&'static self, into: &mut Vec<&'static Self>) {
        match self {
            Self::List(terms) => terms.iter().for_each(|term| term.flatten(into)),
            term => into.push(term),
        }
    }
}
