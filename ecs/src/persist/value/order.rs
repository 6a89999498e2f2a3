//! Which collections have no order of their own, and so are sorted when they are written.
//!
//! Serde's data model does not tell a hashed set from a `Vec`. So a collection that is not the standard
//! library's is put to a test, once: its value is read back a few times, to see if the order holds.

use super::{Purpose, Source, Token, Value};
use crate::storage::Map;
use std::any::TypeId;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use xxhash_rust::xxh64::xxh64;

/// The part of a value that is being serialized, by the names of types.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Default)]
pub(super) struct Part {
    pub(super) owner: &'static str,
    /// 0 within a collection.
    pub(super) field: usize,
    pub(super) ty: &'static str,
}

/// A place in a registered type where a collection is serialized.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(in crate::persist) struct CollectionPlace {
    pub(super) root: TypeId,
    pub(super) purpose: Purpose,
    pub(super) part: Part,
    /// The type that is iterated, if serde shows it.
    pub(super) iterated: &'static str,
}

/// For each place that was tested, whether it is unordered. Clones share it.
#[derive(Clone, Default)]
pub(in crate::persist) struct Verdicts(Arc<Mutex<Map<CollectionPlace, bool>>>);

impl Verdicts {
    pub(in crate::persist) fn lock(&self) -> MutexGuard<'_, Map<CollectionPlace, bool>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Nothing, if it is yet to be tested.
    pub(super) fn is_unordered(&self, place: &CollectionPlace) -> Option<bool> {
        let is_from =
            |name: &str, paths: &[&str]| paths.iter().any(|path| name.trim_start_matches('&').starts_with(path));
        let outermost = || place.iterated.split('<').next().unwrap_or_default();
        if [place.part.ty, place.iterated].iter().all(|name| is_from(name, &["alloc::", "["])) {
            Some(false)
        } else if is_from(place.iterated, &["std::collections::hash::", "hashbrown::"]) {
            Some(true)
        } else if place.purpose == Purpose::Checksum && outermost().ends_with("HashSet") {
            // Checksums keep their values, and these were always sorted, with an order of their own or not.
            Some(true)
        } else {
            self.lock().get(place).copied()
        }
    }
}

/// The members of the collections at an untested place.
#[derive(Clone, Copy, Default)]
pub(in crate::persist) struct Sighting {
    contents: u64,
    order: u64,
    /// How many members differ from the one before. Each at least halves the chance of a shuffle that changes nothing.
    pub(in crate::persist) changes: usize,
}

impl Sighting {
    pub(super) fn of(run: &Run<'_>) -> Self {
        let (mut sighting, mut previous) = (Self::default(), None);
        for item in run.items() {
            let hash = xxh64(&run.bytes[item], 0);
            sighting.contents = sighting.contents.wrapping_add(hash);
            sighting.order = xxh64(&hash.to_le_bytes(), sighting.order);
            sighting.changes += usize::from(previous.replace(hash).is_some_and(|previous| previous != hash));
        }
        sighting
    }

    pub(super) fn add(&mut self, other: Self) {
        self.contents = self.contents.wrapping_add(other.contents);
        self.order = self.order.wrapping_add(other.order);
        self.changes += other.changes;
    }

    pub(in crate::persist) fn is_shuffle_of(&self, other: &Self) -> bool {
        self.contents == other.contents && self.order != other.order
    }
}

/// The elements or entries that end some CBOR.
pub(super) struct Run<'a> {
    pub(super) bytes: &'a [u8],
    pub(super) shapes: &'a [Vec<&'a str>],
    pub(super) start: usize,
    pub(super) is_map: bool,
}

/// A token, with the number of those within it.
type Key<'a> = (Token<'a>, usize);

impl Run<'_> {
    fn items(&self) -> impl Iterator<Item = std::ops::Range<usize>> {
        let (source, mut end) = (Source::cbor(self.bytes, self.shapes), self.start);
        std::iter::from_fn(move || {
            let start = Some(end).filter(|&start| start < self.bytes.len())?;
            (0..=usize::from(self.is_map)).for_each(|_| end = source.end_of(end));
            Some(start..end)
        })
    }

    /// The same bytes with the items in order; a map's by key.
    pub(super) fn sorted(&self) -> Vec<u8> {
        let (source, mut keys, mut items) = (Source::cbor(self.bytes, self.shapes), Vec::new(), Vec::new());
        for item in self.items() {
            let first = keys.len();
            spell_out(source.at(item.start), &mut keys);
            items.push((first..keys.len(), item));
        }
        let value_of = |start| {
            let mut tokens = Vec::new();
            if self.is_map {
                spell_out(source.at(source.end_of(start)), &mut tokens);
            }
            tokens
        };
        items.sort_unstable_by(|(a, at_a), (b, at_b)| {
            keys[a.clone()].cmp(&keys[b.clone()]).then_with(|| value_of(at_a.start).cmp(&value_of(at_b.start)))
        });
        let mut sorted = Vec::with_capacity(self.bytes.len() - self.start);
        items.into_iter().for_each(|(_, item)| sorted.extend_from_slice(&self.bytes[item]));
        sorted
    }
}

/// Adds a value's tokens, by which it compares with others.
pub(super) fn spell_out<'a>(value: Value<'a>, tokens: &mut Vec<Key<'a>>) {
    let (start, head) = (tokens.len(), value.head());
    tokens.push((head, 0));
    if let Token::Container(_) = head {
        value.members().for_each(|member| spell_out(member, tokens));
        tokens[start].1 = tokens.len() - start - 1;
    }
}
