//! A function's parameters and filters, and which of them fit the way that it is called.

use super::term::{Term, Trait};

/// The most bytes of split values, for each entity, that a `per_chunk` function may take. It gets a copy of 256 rows on
/// the stack, an unoptimised build holds that several times, and a thread may have as little as 1 MiB.
const MAX_COPIED_BYTES: usize = 512;

/// A parameter or a filter: its name, and its term unless its type is refused.
#[derive(Clone, Copy)]
pub struct Part(pub &'static str, pub Option<&'static Term>);

/// What the rules know of a relation.
#[derive(Clone, Copy)]
pub struct RelationFacts {
    pub(crate) acyclic: bool,
    pub(crate) self_pairs: bool,
    /// It is `Near`, whose targets are copies.
    pub(crate) is_near: bool,
    /// The loop is `parents_first`, so a target is never a source at the same time.
    pub(crate) parents_first: bool,
}

impl RelationFacts {
    pub(crate) const NEAR: Self = Self { acyclic: false, self_pairs: false, is_near: true, parents_first: false };
}

/// How the function is called.
#[derive(Clone, Copy)]
#[allow(missing_docs)]
pub enum Kind {
    Rows,
    Chunks,
    /// With the relation's name, and its facts unless it is refused.
    Pairs(&'static str, Option<RelationFacts>),
    Service {
        is_condition: bool,
    },
}

/// A function with one of the three macros.
#[allow(missing_docs)]
pub struct Signature<'a> {
    pub kind: Kind,
    pub parameters: &'a [Part],
    pub filters: &'a [Part],
    pub target_filters: &'a [Part],
}

impl Kind {
    /// What a parameter is that this kind of function cannot take.
    pub(crate) const fn misfit(self, term: &Term) -> Option<Trait> {
        let refused: &[Trait] = match self {
            Self::Rows => &[Trait::Slice, Trait::World],
            Self::Pairs(..) => &[Trait::Slice, Trait::World, Trait::Targeted],
            Self::Chunks => &[Trait::Row, Trait::World, Trait::Random, Trait::Targeted, Trait::Sparse],
            Self::Service { is_condition: true } => &[Trait::Targeted, Trait::OfEntity, Trait::Effect],
            Self::Service { is_condition: false } => &[Trait::Targeted, Trait::OfEntity],
        };
        each!(misfit in refused => {
            if term.has(*misfit) {
                return Some(*misfit);
            }
        });
        None
    }

    /// The same for a filter, of the target or else of the source.
    pub(crate) const fn misfit_filter(self, term: &Term, of_target: bool) -> Option<Trait> {
        if matches!(self, Self::Chunks) && term.has(Trait::PerRowFilter) {
            Some(Trait::PerRowFilter)
        } else if of_target && term.has(Trait::ChangeFilter) {
            Some(Trait::ChangeFilter)
        } else {
            None
        }
    }
}

impl Signature<'_> {
    /// The position of the first parameter with a trait.
    pub(crate) const fn first_with(&self, wanted: Trait) -> Option<usize> {
        each!(at, part in self.parameters => {
            if let Some(term) = part.1
                && term.has(wanted)
            {
                return Some(at);
            }
        });
        None
    }

    /// An earlier `On`, if a parameter is one too.
    pub(crate) const fn other_on(&self, at: usize) -> Option<usize> {
        match (self.first_with(Trait::Targeted), self.parameters[at].1) {
            (Some(first), Some(term)) if first < at && term.has(Trait::Targeted) => Some(first),
            _ => None,
        }
    }

    /// Whether a parameter is the first with which the copies of split values get too large for the stack.
    pub(crate) const fn overflows_stack(&self, at: usize) -> bool {
        let mut sum = 0;
        each!(other, part in self.parameters => {
            if let Some(term) = part.1 {
                sum += term.copied_bytes();
            }
            if sum > MAX_COPIED_BYTES {
                return other == at;
            }
        });
        false
    }

    /// The `&mut World` that a parameter may not stand beside, as only a `Local` may. A struct may not hold it.
    pub(crate) const fn world_beside(&self, at: usize) -> Option<usize> {
        match (self.kind, self.first_with(Trait::MutableWorld), self.parameters[at].1) {
            (Kind::Service { is_condition: false }, Some(world), Some(term))
                if (world != at || matches!(term, Term::All(_))) && term.has(Trait::NotLocal) =>
            {
                Some(world)
            }
            _ => None,
        }
    }
}
