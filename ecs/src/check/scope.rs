//! What is certain of the entities that a loop, its targets or a query reaches.

use super::problem::{Problem, problem};
use super::{Part, Signature};
use crate::access::Term;
use crate::type_info::TypeKey;

/// Whose components a borrow is of.
#[derive(Clone, Copy)]
pub(super) enum Place {
    Own,
    Target,
    Query { data: &'static Term, filter: &'static Term },
}

/// The parts that all hold of the entities at one place.
#[derive(Clone, Copy)]
struct Scope<'a> {
    parameters: &'a [Part],
    filters: &'a [Part],
    /// Whether the `#[target]` parameters count, or else the others.
    of_target: bool,
}

#[derive(Clone, Copy)]
enum Claim {
    /// They have this component.
    Has(u64),
    /// They lack this component.
    Lacks(u64),
}

/// A filter's answer for all the entities of a scope.
#[derive(Clone, Copy)]
enum Answer {
    Yes,
    Unsure,
    /// With the name of a component that settles it, if one does.
    No(&'static str),
}

/// Whether the term implies the claim. `Option` and `Or` imply nothing. Unknown keys count as equal.
const fn implies(term: &Term, claim: Claim) -> bool {
    match (term, claim) {
        (Term::List(terms) | Term::All(terms), _) => {
            each!(term in *terms => {
                if implies(term, claim) {
                    return true;
                }
            });
            false
        }
        (Term::Slice(term) | Term::Not(Term::Not(term)), _) => implies(term, claim),
        (Term::Read(info) | Term::Write(info) | Term::With(info) | Term::Watch(info), Claim::Has(hash))
        | (Term::Not(Term::With(info)), Claim::Lacks(hash)) => info.key.hash == hash,
        _ => false,
    }
}

impl<'a> Scope<'a> {
    /// A query's parts are kept in `room`.
    const fn of(signature: &Signature<'a>, place: Place, room: &'a mut [Part; 2]) -> Self {
        let Signature { parameters, filters, target_filters, .. } = *signature;
        match place {
            Place::Own => Self { parameters, filters, of_target: false },
            Place::Target => Self { parameters, filters: target_filters, of_target: true },
            Place::Query { data, filter } => {
                *room = [Part("", Some(data)), Part("", Some(filter))];
                Self { parameters: &[], filters: room, of_target: false }
            }
        }
    }

    const fn len(&self) -> usize {
        self.parameters.len() + self.filters.len()
    }

    /// `None` if the part is refused.
    const fn term(&self, at: usize) -> Option<&'static Term> {
        if at >= self.parameters.len() {
            return self.filters[at - self.parameters.len()].1;
        }
        match self.parameters[at].1 {
            Some(Term::Target(term)) if self.of_target => Some(term),
            Some(_) if self.of_target => Some(&Term::NOTHING),
            term => term,
        }
    }

    /// A refused part might have implied anything, and counts as `if_refused`.
    const fn implies(&self, claim: Claim, if_refused: bool) -> bool {
        let mut at = 0;
        while at < self.len() {
            match self.term(at) {
                Some(term) if implies(term, claim) => return true,
                None if if_refused => return true,
                _ => at += 1,
            }
        }
        false
    }

    /// Whether these entities may lack something that those of `other` all have.
    const fn may_exclude(&self, other: &Self) -> bool {
        let mut at = 0;
        while at < self.len() {
            match self.term(at) {
                Some(term) if !other.may_be_excluded_by(term) => at += 1,
                None if at < self.parameters.len() => at += 1,
                _ => return true,
            }
        }
        false
    }

    const fn may_be_excluded_by(&self, term: &Term) -> bool {
        match term {
            Term::All(terms) => {
                each!(term in *terms => {
                    if self.may_be_excluded_by(term) {
                        return true;
                    }
                });
                false
            }
            Term::Not(Term::Not(term)) => self.may_be_excluded_by(term),
            Term::Not(Term::With(info)) => self.implies(Claim::Has(info.key.hash), true),
            _ => false,
        }
    }

    const fn surely_has(&self, key: TypeKey) -> bool {
        key.hash != 0 && self.implies(Claim::Has(key.hash), false)
    }

    const fn surely_lacks(&self, key: TypeKey) -> bool {
        key.hash != 0 && self.implies(Claim::Lacks(key.hash), false)
    }

    /// The answer of `filter`, or of its opposite.
    const fn answer(&self, filter: &Term, negated: bool) -> Answer {
        match filter {
            Term::Not(filter) => self.answer(filter, !negated),
            Term::All(filters) => self.combine(filters, negated, !negated),
            Term::Any(filters) => self.combine(filters, negated, negated),
            Term::With(info) if negated && self.surely_has(info.key) => Answer::No(info.key.name),
            Term::With(info) | Term::Watch(info) if self.surely_lacks(info.key) => {
                if negated {
                    Answer::Yes
                } else {
                    Answer::No(info.key.name)
                }
            }
            _ => Answer::Unsure,
        }
    }

    const fn combine(&self, filters: &[Term], negated: bool, needs_all: bool) -> Answer {
        let mut so_far = if needs_all { Answer::Yes } else { Answer::No("") };
        each!(filter in filters => {
            so_far = match (self.answer(filter, negated), so_far, needs_all) {
                (settled @ Answer::No(_), _, true) | (settled @ Answer::Yes, _, false) => return settled,
                (_, Answer::Unsure, _) => Answer::Unsure,
                (answer, ..) => answer,
            };
        });
        so_far
    }

    /// The answer of the first filter that no entity passes, among those from `first` on.
    const fn contradiction(&self, first: usize) -> Option<&'static str> {
        each!(filter in self.filters.split_at(first).1 => {
            if let Some(term) = filter.1
                && let Answer::No(component) = self.answer(term, false)
            {
                return Some(component);
            }
        });
        None
    }
}

const NO_ROOM: [Part; 2] = [Part("", None); 2];

/// False only if the check by `TypeId` will surely find that the two places can share an entity.
pub(super) const fn may_be_disjoint(signature: &Signature, a: Place, b: Place) -> bool {
    let (mut room_a, mut room_b) = (NO_ROOM, NO_ROOM);
    let (a, b) = (Scope::of(signature, a, &mut room_a), Scope::of(signature, b, &mut room_b));
    a.may_exclude(&b) || b.may_exclude(&a)
}

const fn matches_nothing(name: &'static str, component: &'static str) -> Problem {
    if component.is_empty() {
        return problem!(
            "`{0}` leaves nothing to match: an empty `Or<()>` or `Not<()>` passes no entity",
            "list the filters, as in `Or<(With<A>, With<B>)>`, or remove it",
            name
        );
    }
    problem!(
        "`{0}` leaves nothing to match: an entity would have to have `{1}` and to lack it",
        "remove one of the two demands; to borrow `{1}` only where it is present, take `Option<&{1}>`",
        name,
        component
    )
}

/// Blames a filter that leaves nothing of what the parameters and the filters before it allow.
pub(super) const fn empty_loop(signature: &Signature, at: usize, of_target: bool) -> Option<Problem> {
    let filters = if of_target { signature.target_filters } else { signature.filters };
    let before = Scope { parameters: signature.parameters, filters: filters.split_at(at).0, of_target };
    let with_it = Scope { filters: filters.split_at(at + 1).0, ..before };
    // An earlier filter that fails by itself has an error of its own.
    let first = if before.contradiction(0).is_some() { at } else { 0 };
    match with_it.contradiction(first) {
        Some(component) => Some(matches_nothing(filters[at].0, component)),
        None => None,
    }
}

pub(super) const fn empty_query(name: &'static str, term: &'static Term) -> Option<Problem> {
    let Term::Query { data, filter } = *term else { return None };
    let filters = &[Part("", Some(data)), Part("", Some(filter))];
    match (Scope { parameters: &[], filters, of_target: false }).contradiction(1) {
        Some(component) => Some(matches_nothing(name, component)),
        None => None,
    }
}
