//! Filters that leave no entity to match.

use crate::rules::problem::{Problem, problem};
use crate::rules::signature::{Kind, Part, Signature};
use crate::rules::term::Term;
use crate::rules::uses::{Mode, OWN_ROW, ROOM, TARGET, Use, Uses};
use crate::type_info::TypeKey;

/// What is certain of the entities of a loop, or of its targets.
struct Scope<'a> {
    uses: &'a [Use],
    scope: usize,
}

/// A filter's answer for all the entities of a scope.
#[derive(Clone, Copy)]
enum Answer {
    Yes,
    Unsure,
    /// With the name of a component that settles it, if one does.
    No(&'static str),
}

impl Scope<'_> {
    const fn surely(&self, mode: Mode, key: TypeKey) -> bool {
        each!(fact in self.uses => {
            if fact.mode as u8 == mode as u8 && fact.scope == self.scope && fact.item.key.hash == key.hash {
                return key.hash != 0;
            }
        });
        false
    }

    /// The answer of `filter`, or of its opposite.
    const fn answer(&self, filter: &Term, negated: bool) -> Answer {
        match filter {
            Term::Not(filter) => self.answer(filter, !negated),
            Term::All(filters) => self.combine(filters, negated, !negated),
            Term::Any(filters) => self.combine(filters, negated, negated),
            Term::With(info) if negated && self.surely(Mode::Has, info.key) => Answer::No(info.key.name),
            Term::With(info) | Term::Watch(info) if self.surely(Mode::Lacks, info.key) => {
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
}

/// The answer of the first filter that no entity passes, among those from `first` on.
const fn contradiction(parameters: &[Part], filters: &[Part], first: usize, of_target: bool) -> Option<&'static str> {
    let (own, target_filters, scope): (&[Part], &[Part], _) =
        if of_target { (&[], filters, TARGET) } else { (filters, &[], OWN_ROW) };
    let (signature, mut room) = (Signature { kind: Kind::Rows, parameters, filters: own, target_filters }, ROOM);
    let scope = Scope { uses: Uses::of(&signature, &mut room).list(), scope };
    each!(filter in filters.split_at(first).1 => {
        if let Some(term) = filter.1
            && let Answer::No(component) = scope.answer(term, false)
        {
            return Some(component);
        }
    });
    None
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
    // An earlier filter that fails by itself has an error of its own.
    let first =
        if contradiction(signature.parameters, filters.split_at(at).0, 0, of_target).is_some() { at } else { 0 };
    match contradiction(signature.parameters, filters.split_at(at + 1).0, first, of_target) {
        Some(component) => Some(matches_nothing(filters[at].0, component)),
        None => None,
    }
}

pub(super) const fn empty_query(name: &'static str, term: &'static Term) -> Option<Problem> {
    let (Term::Query { data, filter } | Term::Optional(&Term::Query { data, filter })) = *term else { return None };
    match contradiction(&[Part("", Some(data))], &[Part("", Some(filter))], 0, false) {
        Some(component) => Some(matches_nothing(name, component)),
        None => None,
    }
}
