//! A system's terms, flattened into a list of uses and the sets of entities they reach.

use super::term::Term;
use crate::type_info::{TypeInfo, TypeKey};
use crate::world::World;
use std::any::TypeId;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Space {
    Component,
    /// The reader's dirty rows, which it clears in every archetype, matched or not.
    Changes,
    Resource,
    Payloads,
    Events,
    Removals,
    World,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Mode {
    Read,
    Write,
    /// Collected aside, and written once the system and those beside it have run.
    Append,
}

pub(super) const OWN_ROW: usize = 0;
pub(super) const TARGET: usize = 1;

pub(super) struct Use {
    pub(super) item: TypeInfo,
    pub(super) space: Space,
    pub(super) mode: Mode,
    /// For a component: [`OWN_ROW`], [`TARGET`], or a later number for each `Query`.
    pub(super) scope: usize,
    pub(super) param: &'static str,
}

/// What is certain of every entity that a loop, its targets or a query reaches.
#[derive(Default)]
pub(super) struct Scope {
    pub(super) has: Vec<TypeId>,
    lacks: Vec<TypeId>,
}

impl Scope {
    /// `Option` and `Or` make nothing certain.
    fn narrow(&mut self, term: &Term) {
        match term {
            Term::All(terms) => terms.iter().for_each(|term| self.narrow(term)),
            Term::Slice(term) | Term::Not(Term::Not(term)) => self.narrow(term),
            Term::Read(info) | Term::Write(info) | Term::With(info) | Term::Watch(info) => self.has.push(info.id),
            Term::Not(Term::With(info)) => self.lacks.push(info.id),
            _ => {}
        }
    }

    pub(super) fn is_disjoint(&self, other: &Self) -> bool {
        self.has.iter().any(|id| other.lacks.contains(id)) || other.has.iter().any(|id| self.lacks.contains(id))
    }
}

pub(crate) struct Access {
    pub(super) params: Vec<(&'static str, Term)>,
    pub(super) filter: Term,
    pub(super) target_filter: Term,
    pub(super) uses: Vec<Use>,
    pub(super) scopes: Vec<Scope>,
}

impl Access {
    pub(crate) fn new(names: &[&'static str], params: &Term, filter: Term, target_filter: Term) -> Self {
        let mut terms = Vec::new();
        params.flatten(&mut terms);
        let names = names.iter().copied().chain(std::iter::repeat("_"));
        let params: Vec<_> = names.zip(terms).collect();
        let scopes = vec![Scope::default(), Scope::default()];
        let mut access = Self { params: params.clone(), filter, target_filter, uses: Vec::new(), scopes };
        for (name, term) in params {
            access.add(name, &term, OWN_ROW);
        }
        access.add("the filter", &filter, OWN_ROW);
        access.add("the target filter", &target_filter, TARGET);
        access
    }

    fn add(&mut self, param: &'static str, term: &Term, scope: usize) {
        self.scopes[scope].narrow(term);
        self.add_uses(param, term, scope);
    }

    fn add_uses(&mut self, param: &'static str, term: &Term, scope: usize) {
        let world = TypeInfo::of::<World>(TypeKey::UNKNOWN);
        let (item, space, mode) = match *term {
            Term::List(terms) | Term::All(terms) | Term::Any(terms) => {
                return terms.iter().for_each(|term| self.add_uses(param, term, scope));
            }
            Term::Not(term) | Term::Optional(term) | Term::Slice(term) => return self.add_uses(param, term, scope),
            Term::Target(term) => return self.add(param, term, TARGET),
            Term::Query { data, filter } => {
                let scope = self.scopes.len();
                self.scopes.push(Scope::default());
                self.add(param, data, scope);
                return self.add(param, filter, scope);
            }
            Term::Read(item) => (item, Space::Component, Mode::Read),
            Term::Write(item) => (item, Space::Component, Mode::Write),
            Term::Watch(item) => (item, Space::Changes, Mode::Read),
            Term::ReadResource(item) => (item, Space::Resource, Mode::Read),
            Term::WriteResource(item) | Term::PerWorker(item) => (item, Space::Resource, Mode::Write),
            Term::Reduce(item) => (item, Space::Resource, Mode::Append),
            Term::ReadPairs(item) => (item, Space::Payloads, Mode::Read),
            Term::WritePairs(item) => (item, Space::Payloads, Mode::Write),
            Term::ReadEvents(item) => (item, Space::Events, Mode::Read),
            Term::WriteEvents(item) => (item, Space::Events, Mode::Append),
            Term::Removals(item) => (item, Space::Removals, Mode::Read),
            Term::ReadWorld => (world, Space::World, Mode::Read),
            Term::WriteWorld => (world, Space::World, Mode::Write),
            // Which entities exist, and have what, changes only while nothing else runs.
            Term::Entity | Term::Has(_) | Term::With(_) | Term::Related(_) => return,
            Term::Local | Term::Commands | Term::Threads => return,
        };
        self.uses.push(Use { item, space, mode, scope, param });
    }

    /// The components that every visited entity has.
    pub(crate) fn required(&self) -> &[TypeId] {
        &self.scopes[OWN_ROW].has
    }

    /// The components that the function borrows from the visited entity.
    pub(crate) fn own_columns(&self) -> impl Iterator<Item = TypeId> {
        let own = self.uses.iter().filter(|usage| usage.space == Space::Component && usage.scope == OWN_ROW);
        own.map(|usage| usage.item.id)
    }

    pub(crate) fn takes_world(&self) -> bool {
        self.params.iter().any(|(_, term)| matches!(term, Term::WriteWorld))
    }

    pub(crate) fn reduces(&self) -> bool {
        self.params.iter().any(|(_, term)| term.any(&mut |term| matches!(term, Term::Reduce(_))))
    }

    pub(crate) fn has_commands(&self) -> bool {
        self.params.iter().any(|(_, term)| matches!(term, Term::Commands))
    }

    /// The names of the types that it only reads, and of those that it writes.
    pub(crate) fn reads_and_writes(&self) -> (Vec<String>, Vec<String>) {
        let (mut reads, mut writes) = (Vec::new(), Vec::new());
        for usage in &self.uses {
            let list = if usage.mode == Mode::Read { &mut reads } else { &mut writes };
            let name = usage.item.short_name().to_string();
            if !list.contains(&name) {
                list.push(name);
            }
        }
        reads.retain(|name| !writes.contains(name));
        (reads, writes)
    }
}
