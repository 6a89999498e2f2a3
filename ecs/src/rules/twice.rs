//! A bundle or a query outside any system, which may not name a component twice and write it, or ask what is new.

use super::access::Keys;
use super::alias::alias;
use super::problem::{problem, raise};
use super::signature::{Kind, Part, Signature};
use super::term::{Term, Trait};
use super::uses::{ROOM, Use, Uses};
use crate::type_info::TypeInfo;

const fn alone(part: &[Part; 1]) -> Signature<'_> {
    Signature { kind: Kind::Rows, parameters: part, filters: &[], target_filters: &[] }
}

const fn twice(uses: &[Use]) -> Option<TypeInfo> {
    match alias(Kind::Rows, uses, 0) {
        Some((_, again)) => Some(again.item),
        None => None,
    }
}

const fn surely_twice(term: &'static Term) -> Option<TypeInfo> {
    let mut room = ROOM;
    twice(Uses::of(&alone(&[Part("", Some(term))]), &mut room).list())
}

/// Checks the term of a bundle.
#[track_caller]
pub const fn bundle(term: &'static Term) {
    if let Some(component) = surely_twice(term) {
        raise(Some(problem!(
            "this bundle holds `{0}` twice, but an entity has one component of each type",
            "remove one `{0}`, which may be inside a nested bundle",
            component.key.name
        )));
    }
}

/// Checks the term of query data, and says whether [`exactly_twice`] has to look again.
#[track_caller]
pub(crate) const fn query(term: &'static Term) -> bool {
    if let Some(component) = surely_twice(term) {
        raise(Some(problem!(
            "this query borrows `{0}` twice, and writes it",
            "ask for `{0}` once; what can write it can read it too",
            component.key.name
        )));
    }
    // A type has one key, so only two without a key can still be the same.
    let (mut room, mut unknown) = (ROOM, 0);
    let uses = Uses::of(&alone(&[Part("", Some(term))]), &mut room);
    let fits = uses.len() <= ROOM.len();
    each!(usage in uses.list() => { unknown += (usage.is_component() && usage.item.key.hash == 0) as usize });
    unknown > 1 || !fits
}

/// Checks the term of query data that no system holds.
#[track_caller]
pub(crate) const fn outside_systems(term: &'static Term) {
    if term.has(Trait::ChangeFilter) {
        raise(Some(problem!(
            "`Ref` tells what is new since a system last ran, so it works only in a system",
            "here, ask for `&T`"
        )));
    }
}

/// A component that query data writes and also borrows again.
#[cold]
pub(crate) fn exactly_twice(term: &'static Term) -> Option<TypeInfo> {
    twice(&Keys::default().uses(&alone(&[Part("", Some(term))])))
}
