//! Checks of a bundle or a query, outside any system.

use super::borrows::Borrows;
use super::problem::{problem, raise};
use crate::access::Term;
use crate::query::data::QueryData;
use crate::world::bundle::Bundle;
use std::marker::PhantomData;

/// A component that is surely written and borrowed again.
const fn borrowed_twice(term: &'static Term) -> Option<&'static str> {
    let borrows = Borrows::of(term);
    each!(at, b in borrows.list() => {
        each!(a in borrows.list().split_at(at).0 => {
            if (a.writes || b.writes) && a.is_same_data(b) {
                return Some(b.key.name);
            }
        });
    });
    None
}

/// Checks the term of a bundle.
#[track_caller]
pub const fn bundle(term: &'static Term) {
    if let Some(component) = borrowed_twice(term) {
        raise(Some(problem!(
            "this bundle holds `{0}` twice, but an entity has one component of each type",
            "remove one `{0}`, which may be inside a nested bundle",
            component
        )));
    }
}

#[track_caller]
const fn query(term: &'static Term) {
    if let Some(component) = borrowed_twice(term) {
        raise(Some(problem!(
            "this query borrows `{0}` twice, and writes it",
            "ask for `{0}` once; what can write it can read it too",
            component
        )));
    }
}

/// A function that names one of these constants is checked for each type that it is built with.
pub(crate) struct Check<T>(PhantomData<T>);

impl<B: Bundle> Check<B> {
    pub(crate) const BUNDLE: () = bundle(&B::TERM);
}

impl<D: QueryData> Check<D> {
    pub(crate) const QUERY: () = query(&D::TERM);
}
