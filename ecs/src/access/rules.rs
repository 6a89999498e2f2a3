//! Which uses may meet: within one system, across threads, and across neighbouring systems.

use super::term::Term;
use super::uses::{Access, Mode, OWN_ROW, Space, TARGET, Use};
use crate::type_info::{ShortName, TypeInfo};

/// How a system's function is called.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Shape {
    Rows,
    Chunks,
    Pairs { self_pairs: bool },
    Service,
    Condition,
}

/// How two systems would share the time.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Overlap {
    /// On different threads.
    SideBySide,
    /// By turns on each chunk.
    Fused,
}

fn same_data(a: &Use, b: &Use) -> bool {
    (a.space == b.space && a.item.id == b.item.id) || a.space == Space::World || b.space == Space::World
}

fn is_chunk_term(term: &Term) -> bool {
    matches!(term, Term::Slice(_) | Term::Optional(Term::Slice(_)))
}

fn is_row_term(term: &Term) -> bool {
    let inner = if let Term::Optional(inner) = term { inner } else { term };
    matches!(inner, Term::Read(_) | Term::Write(_) | Term::Entity)
}

impl Access {
    /// Says what makes the system unsound or meaningless, if anything does.
    pub(crate) fn check(&self, shape: Shape) -> Result<(), String> {
        self.check_shape(shape)?;
        for (at, a) in self.uses.iter().enumerate() {
            if let Some(b) = self.uses[at + 1..].iter().find(|b| self.aliases(a, b, shape)) {
                let name = if a.space == Space::World { b.item.short_name() } else { a.item.short_name() };
                return Err(if a.param == b.param {
                    format!("`{}` borrows `{name}` twice, and writes it", a.param)
                } else {
                    format!("`{}` and `{}` can both reach the same `{name}`, and one writes it", a.param, b.param)
                });
            }
        }
        Ok(())
    }

    fn check_shape(&self, shape: Shape) -> Result<(), String> {
        let is_service = matches!(shape, Shape::Service | Shape::Condition);
        let world_writers = self.params.iter().filter(|(_, term)| matches!(term, Term::WriteWorld)).count();
        for (name, term) in &self.params {
            let problem = match term {
                Term::ReadWorld | Term::WriteWorld if !is_service => "borrows the world, as only `#[exclusive]` may",
                _ if is_service && (is_row_term(term) || is_chunk_term(term) || matches!(term, Term::Has(_))) => {
                    "belongs to an entity, but `#[exclusive]` visits none"
                }
                _ if is_chunk_term(term) && shape != Shape::Chunks => "is a slice, which needs `per_chunk`",
                _ if is_row_term(term) && shape == Shape::Chunks => "is one row, but `per_chunk` passes slices",
                _ if shape == Shape::Condition && writes_outside(term) => "writes, which a condition may not",
                Term::Local => continue,
                Term::WriteWorld if world_writers == 1 => continue,
                _ if world_writers > 0 => "is beside `&mut World`, which allows only `Local`",
                _ => continue,
            };
            return Err(format!("`{name}` {problem}"));
        }
        if shape == Shape::Chunks && self.filter.any(&mut |term| matches!(term, Term::Watch(_) | Term::Related(_))) {
            return Err("`per_chunk` cannot have a filter that works per row".into());
        }
        if self.target_filter.any(&mut |term| matches!(term, Term::Watch(_))) {
            return Err("a target cannot be filtered by `Added` or `Changed`".into());
        }
        Ok(())
    }

    fn aliases(&self, a: &Use, b: &Use, shape: Shape) -> bool {
        let two_ends = a.scope.min(b.scope) == OWN_ROW && a.scope.max(b.scope) == TARGET;
        let distinct_entities = two_ends && shape == Shape::Pairs { self_pairs: false };
        self.can_meet(a, self, b)
            && (a.mode == Mode::Write || b.mode == Mode::Write)
            && a.mode != Mode::Append
            && b.mode != Mode::Append
            && !(distinct_entities && a.space == Space::Component && b.space == Space::Component)
    }

    fn can_meet(&self, mine: &Use, other: &Self, theirs: &Use) -> bool {
        let components = mine.space == Space::Component && theirs.space == Space::Component;
        same_data(mine, theirs) && !(components && self.scopes[mine.scope].is_disjoint(&other.scopes[theirs.scope]))
    }

    /// Why the loop cannot be spread over threads, if it cannot.
    pub(crate) fn serial_reason(&self) -> Option<String> {
        for (name, term) in &self.params {
            let what = match term {
                Term::Local => "a `Local`",
                Term::WriteResource(_) | Term::Optional(Term::WriteResource(_)) => "a `ResMut`",
                Term::Query { data, .. } if writes_component(data) => "a `Query` that writes",
                Term::Target(data) if writes_component(data) => "a write to the target",
                _ => continue,
            };
            return Some(format!("`{name}` is {what}"));
        }
        let components = || self.uses.iter().filter(|usage| usage.space == Space::Component);
        components().filter(|write| write.mode == Mode::Write).find_map(|write| {
            let read = components().find(|read| read.scope != OWN_ROW && self.can_meet(write, self, read))?;
            Some(format!("`{}` reads the `{}` that `{}` writes", read.param, read.item.short_name(), write.param))
        })
    }

    /// The type by which it would show if `later` did not wait for all of this system.
    pub(crate) fn conflict(&self, later: &Self, overlap: Overlap) -> Option<ShortName<'static>> {
        if self.takes_world() || later.takes_world() {
            return Some(ShortName("World"));
        }
        let marks = |write: &Use, watch: &Use| {
            (write.space, write.mode, watch.space) == (Space::Component, Mode::Write, Space::Changes)
                && write.item.id == watch.item.id
        };
        let own_row = |usage: &Use| usage.space == Space::Component && usage.scope == OWN_ROW;
        let conflicts = |a: &Use, b: &Use| {
            // Appends land in order after both have run, so only a later reader or writer can tell.
            let ordered = b.mode != Mode::Append && (a.mode != Mode::Read || b.mode == Mode::Write);
            let by_turns = overlap == Overlap::Fused && own_row(a) && own_row(b);
            marks(a, b) || marks(b, a) || (ordered && !by_turns && self.can_meet(a, later, b))
        };
        self.uses.iter().find_map(|a| {
            let b = later.uses.iter().find(|b| conflicts(a, b))?;
            Some(if a.space == Space::World { b } else { a }.item.short_name())
        })
    }

    /// Whether both loops may touch one column, so that taking turns saves a trip to memory.
    pub(crate) fn shares_column(&self, other: &Self) -> bool {
        let own_row = |usage: &&Use| usage.space == Space::Component && usage.scope == OWN_ROW;
        self.uses.iter().filter(own_row).any(|a| other.uses.iter().filter(own_row).any(|b| self.can_meet(a, other, b)))
    }
}

fn writes_component(data: &Term) -> bool {
    data.any(&mut |term| matches!(term, Term::Write(_)))
}

fn writes_outside(term: &Term) -> bool {
    match term {
        Term::Query { data, .. } => writes_component(data),
        Term::Optional(term) => writes_outside(term),
        Term::WriteResource(_) | Term::Reduce(_) | Term::PerWorker(_) => true,
        Term::WriteEvents(_) | Term::Commands | Term::WriteWorld => true,
        _ => false,
    }
}

/// A component that query data writes and also borrows again.
pub(crate) fn query_alias(data: &Term) -> Option<TypeInfo> {
    let mut found = None;
    data.any(&mut |term| {
        let Term::Write(written) = term else { return false };
        let mut borrows = 0;
        let twice = data.any(&mut |other| {
            borrows += usize::from(matches!(other, Term::Read(info) | Term::Write(info) if info.id == written.id));
            borrows > 1
        });
        found = twice.then_some(*written);
        twice
    });
    found
}
