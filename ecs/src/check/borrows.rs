//! What one term borrows, as a flat list.

use super::scope::Place;
use crate::access::Term;
use crate::type_info::TypeKey;

/// Any more borrows in one parameter, query or bundle are left to the check at run time.
const MAX_BORROWS: usize = 48;

#[derive(Clone, Copy)]
pub(super) enum Space {
    Component,
    Resource,
    Payloads,
    World,
}

#[derive(Clone, Copy)]
pub(super) struct Borrow {
    pub(super) space: Space,
    pub(super) key: TypeKey,
    pub(super) writes: bool,
    pub(super) place: Place,
}

impl Borrow {
    /// Whether both are surely of the same type, on whatever entities.
    pub(super) const fn is_same_data(&self, other: &Self) -> bool {
        matches!(self.space, Space::World)
            || matches!(other.space, Space::World)
            || (self.key.hash == other.key.hash && self.key.hash != 0 && self.space as u8 == other.space as u8)
    }
}

pub(super) struct Borrows {
    list: [Borrow; MAX_BORROWS],
    len: usize,
}

impl Borrows {
    const NONE: Self = {
        let unused = Borrow { space: Space::World, key: TypeKey::UNKNOWN, writes: false, place: Place::Own };
        Self { list: [unused; MAX_BORROWS], len: 0 }
    };

    pub(super) const fn of(term: &'static Term) -> Self {
        let mut borrows = Self::NONE;
        borrows.add(term, Place::Own);
        borrows
    }

    pub(super) const fn list(&self) -> &[Borrow] {
        self.list.split_at(self.len).0
    }

    /// Leaves out what can alias nothing: filters, logs, and output that is merged after the run.
    const fn add(&mut self, term: &'static Term, place: Place) {
        let (space, key, writes) = match term {
            Term::List(terms) | Term::All(terms) => return each!(term in *terms => { self.add(term, place) }),
            Term::Optional(term) | Term::Slice(term) => return self.add(term, place),
            Term::Target(term) => return self.add(term, Place::Target),
            Term::Query { data, filter } => return self.add(data, Place::Query { data, filter }),
            Term::Read(info) => (Space::Component, info.key, false),
            Term::Write(info) => (Space::Component, info.key, true),
            Term::ReadResource(info) => (Space::Resource, info.key, false),
            Term::WriteResource(info) | Term::PerWorker(info) => (Space::Resource, info.key, true),
            Term::ReadPairs(info) => (Space::Payloads, info.key, false),
            Term::WritePairs(info) => (Space::Payloads, info.key, true),
            Term::ReadWorld => (Space::World, TypeKey::UNKNOWN, false),
            _ => return,
        };
        if self.len < MAX_BORROWS {
            self.list[self.len] = Borrow { space, key, writes, place };
            self.len += 1;
        }
    }
}
