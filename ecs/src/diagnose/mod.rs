//! The wording of compile errors.
//!
//! A macro describes the function as a [`Signature`], and emits one inline `const` for each
//! parameter, filter and option, on that token's span. Each calls one method of the signature, which
//! panics with the message if that token is at fault. The constants sit in a `const fn`, which is what
//! makes `cargo check` evaluate them. In generic code they wait for `cargo build`.
//!
//! The [rules](crate::rules) decide. This module chooses the token to blame, and the words.

mod alias;
pub(crate) mod probe;
mod scope;
mod shape;
pub(crate) mod written;

#[cfg(test)]
mod tests;

use crate::rules::problem::{Problem, problem, raise};
use crate::rules::signature::{Kind, Part, RelationFacts, Signature};
use written::Written;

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

    /// Checks the option `parallel` beside `parents_first`.
    #[track_caller]
    pub const fn parallel_by_levels(&self) {
        if let Kind::Pairs(relation, Some(facts)) = self.kind {
            let kind = Kind::Pairs(relation, Some(RelationFacts { parents_first: true, ..facts }));
            Signature { kind, ..*self }.parallel();
        }
    }

    /// Checks the relation of a `#[for_each_pair]`.
    #[track_caller]
    pub const fn relation(&self, written: Written) {
        if let Kind::Pairs(_, None) = self.kind {
            raise(Some(written.as_relation()));
        }
    }

    /// Checks the `Near` of a `#[for_each_pair]` that has a `within`.
    #[track_caller]
    pub const fn near(&self, written: Written) {
        if let Kind::Pairs(_, None) = self.kind {
            raise(Some(written.as_near()));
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
        if self.kind.misfit(term).is_some() {
            return shape::report_misfit(self, at, written);
        }
        if let Some(problem) = shape::beside_the_world(self, at) {
            return Some(problem);
        }
        if let Some(first) = self.other_on(at) {
            return Some(problem!(
                "`{0}` is a second `On`, but this function is called for each event of `{1}`",
                "move `{0}` to a system of its own",
                name,
                self.parameters[first].0
            ));
        }
        if self.overflows_stack(at) {
            return Some(problem!(
                "`per_chunk` copies split values to the stack, and with `{0}` they take over 512 bytes for each entity",
                "remove `split` from `{1}`, or remove `per_chunk` and take `&T` in place of `&[T]`",
                name,
                written.subject()
            ));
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
