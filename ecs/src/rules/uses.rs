//! A signature, flattened into what it borrows and what is certain of the entities that it reaches.

use super::signature::{Kind, RelationFacts, Signature};
use super::term::Term;
use crate::type_info::{TypeInfo, TypeKey};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Space {
    Component,
    /// Which entities have a component. That changes only while nothing else runs.
    Presence,
    /// The marks of a component, in every archetype, matched or not.
    Changes,
    Resource,
    Payloads,
    Events,
    Removals,
    World,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Mode {
    Read,
    Write,
    /// Collected aside, and written once the system and those beside it have run.
    Append,
    /// Read before the run starts, and not borrowed during it.
    Sample,
    /// Every entity of the scope has the component.
    Has,
    Lacks,
    /// From a refused parameter, which might have asked for any component.
    MayHaveAny,
    /// From a refused filter, which might have kept the scope apart from any other.
    MayLackAny,
}

pub(crate) const OWN_ROW: usize = 0;
pub(crate) const TARGET: usize = 1;

#[derive(Clone, Copy)]
pub(crate) struct Use {
    pub(crate) item: TypeInfo,
    pub(crate) space: Space,
    pub(crate) mode: Mode,
    /// Whose components: [`OWN_ROW`], [`TARGET`], or a later number for each query.
    pub(crate) scope: usize,
    /// Counts the parameters, then the filters, then those of the target.
    pub(crate) part: usize,
}

/// Stands for the world in messages.
struct World;

impl Use {
    pub(crate) const BLANK: Self = Self {
        item: TypeInfo::of::<World>(TypeKey::UNKNOWN),
        space: Space::Presence,
        mode: Mode::Read,
        scope: OWN_ROW,
        part: 0,
    };

    pub(crate) const fn writes(&self) -> bool {
        matches!(self.mode, Mode::Write)
    }

    pub(crate) const fn is_component(&self) -> bool {
        matches!(self.space, Space::Component)
    }
}

/// Room for the uses of a signature at compile time. One with more is left to the check in `build`.
pub(crate) const ROOM: [Use; 128] = [Use::BLANK; 128];

/// A list of uses, written into room that the caller lends, since a `const fn` cannot allocate.
pub(crate) struct Uses<'a> {
    room: &'a mut [Use],
    /// It goes on counting once the room is full.
    len: usize,
    scopes: usize,
    samples_targets: bool,
}

/// Where a term stands.
#[derive(Clone, Copy)]
struct Place {
    part: usize,
    scope: usize,
    /// False inside an `Option`, an `Or` or a `Not`.
    is_certain: bool,
    /// False for a parameter that is refused for its shape, and so needs no second error.
    borrows: bool,
    /// Whether what it reads is copied beforehand.
    samples: bool,
}

impl<'a> Uses<'a> {
    pub(crate) const fn of(signature: &Signature, room: &'a mut [Use]) -> Self {
        let samples_targets = matches!(signature.kind, Kind::Pairs(_, Some(RelationFacts { is_near: true, .. })));
        let mut uses = Self { room, len: 0, scopes: TARGET + 1, samples_targets };
        let mut place = Place { part: 0, scope: OWN_ROW, is_certain: true, borrows: true, samples: false };
        each!(part in signature.parameters => {
            if let Some(term) = part.1 {
                uses.add(term, Place { borrows: signature.kind.misfit(term).is_none(), ..place });
            } else {
                uses.push(Use::BLANK.item, Space::Presence, Mode::MayHaveAny, place);
                uses.push(Use::BLANK.item, Space::Presence, Mode::MayHaveAny, Place { scope: TARGET, ..place });
            }
            place.part += 1;
        });
        each!(scope, filters in [signature.filters, signature.target_filters] => {
            place.scope = scope;
            each!(part in *filters => {
                match part.1 {
                    Some(term) => uses.add(term, place),
                    None => uses.push(Use::BLANK.item, Space::Presence, Mode::MayLackAny, place),
                }
                place.part += 1;
            });
        });
        uses
    }

    /// How much room the whole list takes.
    pub(crate) const fn len(&self) -> usize {
        self.len
    }

    /// Empty if it did not fit.
    pub(crate) const fn list(self) -> &'a [Use] {
        if self.len > self.room.len() { &[] } else { self.room.split_at(self.len).0 }
    }

    const fn push(&mut self, item: TypeInfo, space: Space, mode: Mode, place: Place) {
        if if matches!(space, Space::Presence) { place.is_certain } else { place.borrows } {
            if self.len < self.room.len() {
                self.room[self.len] = Use { item, space, mode, scope: place.scope, part: place.part };
            }
            self.len += 1;
        }
    }

    const fn add(&mut self, term: &Term, place: Place) {
        let uncertain = Place { is_certain: false, ..place };
        if let Term::Read(item) | Term::Write(item) | Term::With(item) | Term::Watch(item) = *term {
            self.push(item, Space::Presence, Mode::Has, place);
        }
        let (item, space, mode) = match *term {
            Term::List(terms) | Term::All(terms) => return each!(term in terms => { self.add(term, place) }),
            Term::Any(terms) => return each!(term in terms => { self.add(term, uncertain) }),
            Term::Slice(term, _) | Term::Not(&Term::Not(term)) => return self.add(term, place),
            Term::Not(&Term::With(item)) => (item, Space::Presence, Mode::Lacks),
            Term::Not(term) | Term::Optional(term) => return self.add(term, uncertain),
            Term::Target(term) => {
                return self.add(term, Place { scope: TARGET, samples: self.samples_targets, ..place });
            }
            Term::Sampled(term) => {
                self.scopes += 1;
                return self.add(term, Place { scope: self.scopes - 1, samples: true, ..place });
            }
            Term::Query { data, filter } => {
                let place = Place { scope: self.scopes, is_certain: true, ..place };
                self.scopes += 1;
                self.add(data, place);
                return self.add(filter, place);
            }
            Term::Random(items) => {
                return each!(item in items => { self.push(*item, Space::Resource, Mode::Sample, place) });
            }
            Term::Read(item) => (item, Space::Component, Mode::Read),
            Term::Write(item) => (item, Space::Component, Mode::Write),
            Term::Watch(item) => (item, Space::Changes, Mode::Read),
            Term::ReadResource(item) => (item, Space::Resource, Mode::Read),
            Term::WriteResource(item) | Term::PerWorker(item) => (item, Space::Resource, Mode::Write),
            Term::Reduce(item) => (item, Space::Resource, Mode::Append),
            Term::ReadPairs(item) => (item, Space::Payloads, Mode::Read),
            Term::WritePairs(item) => (item, Space::Payloads, Mode::Write),
            Term::ReadEvents(item) | Term::Targeted(item) => (item, Space::Events, Mode::Read),
            Term::WriteEvents(item) => (item, Space::Events, Mode::Append),
            Term::Removals(item) => (item, Space::Removals, Mode::Read),
            Term::ReadWorld => (Use::BLANK.item, Space::World, Mode::Read),
            // It stands beside nothing, in its system or outside.
            Term::WriteWorld => return,
            Term::Entity | Term::Has(_) | Term::With(_) | Term::Related(_) => return,
            Term::Local | Term::Commands | Term::Threads => return,
        };
        let is_copied = place.samples && matches!((space, mode), (Space::Component | Space::Resource, Mode::Read));
        self.push(item, space, if is_copied { Mode::Sample } else { mode }, place);
    }
}
