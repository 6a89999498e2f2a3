//! The checks that run while the user's crate compiles.
//!
//! A macro describes the function as a [`Signature`], and emits one inline `const` for each
//! parameter, filter and option, on that token's span. Each calls one method of the signature, which
//! panics with the message if that token is at fault. The constants sit in a `const fn`, which is what
//! makes `cargo check` evaluate them. In generic code they wait for `cargo build`.
//!
//! These checks only report. They go by [`TypeKey`](crate::type_info::TypeKey), which cannot tell the
//! instances of a generic type apart, and they stay silent whenever they are unsure. Soundness rests on
//! [`access`](crate::access), which applies the same rules by `TypeId`.

/// A `for` loop over a slice, which a `const fn` cannot have. `$at` is the position.
macro_rules! each {
    ($item:ident in $slice:expr => $body:block) => {
        each!(_at, $item in $slice => $body)
    };
    ($at:ident, $item:ident in $slice:expr => $body:block) => {{
        let (slice, mut next) = ($slice, 0);
        while next < slice.len() {
            let ($at, $item) = (next, &slice[next]);
            next += 1;
            $body
        }
    }};
}

mod alias;
mod borrows;
pub(crate) mod probe;
mod problem;
mod scope;
mod shape;
mod stand_in;
pub(crate) mod standalone;
pub(crate) mod written;

#[cfg(test)]
mod tests;

use crate::access::Term;
use problem::{Problem, problem, raise};
use written::Written;

/// A parameter or a filter: its name, and its term unless its type is refused.
#[derive(Clone, Copy)]
pub struct Part(pub &'static str, pub Option<&'static Term>);

/// What the checks know of a relation.
#[derive(Clone, Copy)]
pub struct RelationFacts {
    acyclic: bool,
    self_pairs: bool,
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

// `track_caller` keeps these frames out of the error, which then points at the user's token.
impl Signature<'_> {
    /// Checks one parameter.
    #[track_caller]
    pub const fn parameter(&self, at: usize, written: Written) {
        raise(self.parameter_problem(at, &written));
    }

    /// Checks one filter, of the target or else of the source.
    #[track_caller]
    pub const fn filter(&self, at: usize, of_target: bool, leaves: &[Written]) {
        raise(self.filter_problem(at, of_target, leaves));
    }

    /// Checks that a `#[system]` has entities to visit.
    #[track_caller]
    pub const fn iterates(&self, function: &'static str) {
        raise(shape::nothing_to_iterate(self, function));
    }

    /// Checks the option `parallel`.
    #[track_caller]
    pub const fn parallel(&self) {
        raise(alias::serial_reason(self));
    }

    /// Checks the relation of a `#[for_each_pair]`.
    #[track_caller]
    pub const fn relation(&self, written: Written) {
        if let Kind::Pairs(_, None) = self.kind {
            raise(Some(written.as_relation()));
        }
    }

    /// Checks the option `parents_first`.
    #[track_caller]
    pub const fn parents_first(&self) {
        if let Kind::Pairs(relation, Some(RelationFacts { acyclic: false, .. })) = self.kind {
            raise(Some(problem!(
                "`parents_first` needs a relation without cycles, and `{0}` may have them",
                "put `#[relation(acyclic)]` on `{0}`, or remove `parents_first`",
                relation
            )));
        }
    }

    const fn parameter_problem(&self, at: usize, written: &Written) -> Option<Problem> {
        let Part(name, term) = self.parameters[at];
        let Some(term) = term else { return written.as_parameter(name, self.kind) };
        if shape::misfit(self.kind, term).is_some() {
            return shape::report_misfit(self, at, written);
        }
        if let Some(problem) = shape::beside_the_world(self, at) {
            return Some(problem);
        }
        if let Some(problem) = scope::empty_query(name, term) {
            return Some(problem);
        }
        alias::conflict(self, at)
    }

    const fn filter_problem(&self, at: usize, of_target: bool, leaves: &[Written]) -> Option<Problem> {
        let Part(name, term) = if of_target { self.target_filters[at] } else { self.filters[at] };
        let Some(term) = term else { return Some(Written::as_filter(name, leaves)) };
        if let Some(problem) = shape::misfit_filter(self.kind, name, term, of_target) {
            return Some(problem);
        }
        scope::empty_loop(self, at, of_target)
    }
}
