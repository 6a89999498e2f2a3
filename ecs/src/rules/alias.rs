//! Uses that reach the same data, within one call or across threads.

use super::signature::{Kind, RelationFacts, Signature};
use super::term::Trait;
use super::uses::{Mode, OWN_ROW, Space, TARGET, Use};

/// What two borrows may have in common. A sparse component keeps entities apart, but not tables.
#[derive(Clone, Copy)]
pub(super) enum Grain {
    Entity,
    /// And so the words of its change marks.
    Table,
}

/// Whether the entities of one scope may lack something that those of another all have. Unknown keys
/// count as equal.
const fn may_exclude(uses: &[Use], scope: usize, others: &[Use], other_scope: usize, grain: Grain) -> bool {
    each!(fact in uses => {
        match fact.mode {
            Mode::MayLackAny if fact.scope == scope => return true,
            Mode::Lacks if fact.item.is_sparse && matches!(grain, Grain::Table) => {}
            Mode::Lacks if fact.scope == scope => each!(other in others => {
                let is_it = matches!(other.mode, Mode::Has) && other.item.key.hash == fact.item.key.hash;
                if other.scope == other_scope && (is_it || matches!(other.mode, Mode::MayHaveAny)) {
                    return true;
                }
            }),
            _ => {}
        }
    });
    false
}

/// Whether two borrows, each with the uses of its system, are surely of one type and may be of one entity, or table.
pub(super) const fn can_meet(a: &Use, of_a: &[Use], b: &Use, of_b: &[Use], grain: Grain) -> bool {
    match (a.space, b.space) {
        (Space::Presence, _) | (_, Space::Presence) => false,
        (Space::World, _) | (_, Space::World) => true,
        _ if a.space as u8 != b.space as u8 || a.item.key.hash != b.item.key.hash || a.item.key.hash == 0 => false,
        (Space::Component, _) => {
            !may_exclude(of_a, a.scope, of_b, b.scope, grain) && !may_exclude(of_b, b.scope, of_a, a.scope, grain)
        }
        _ => true,
    }
}

const fn aliases(kind: Kind, uses: &[Use], a: &Use, b: &Use) -> bool {
    let two_ends = matches!((a.scope, b.scope), (OWN_ROW, TARGET) | (TARGET, OWN_ROW));
    let self_pairs = matches!(kind, Kind::Pairs(_, Some(RelationFacts { self_pairs: true, .. })));
    matches!((a.mode, b.mode), (Mode::Write, Mode::Read | Mode::Write) | (Mode::Read, Mode::Write))
        && can_meet(a, uses, b, uses, Grain::Entity)
        && (self_pairs || !(two_ends && a.is_component() && b.is_component()))
}

/// A use of one part and an earlier use that it aliases, the earlier first. One within the part goes first.
pub(crate) const fn alias(kind: Kind, uses: &[Use], part: usize) -> Option<(&Use, &Use)> {
    let mut found = None;
    each!(at, a in uses => {
        if a.part > part || matches!(a.space, Space::Presence) {
            continue;
        }
        each!(b in uses.split_at(at + 1).1 => {
            if b.part == part && aliases(kind, uses, a, b) {
                if a.part == part {
                    return Some((a, b));
                } else if found.is_none() {
                    found = Some((a, b));
                }
            }
        });
    });
    found
}

/// What keeps a loop on one thread.
pub(crate) enum Serial<'a> {
    /// With what it is, and what to do instead.
    Parameter { at: usize, what: &'static str, instead: &'static str },
    /// One pair's target may be the source of a pair on another thread.
    ReadsOtherSources { read: &'a Use, write: &'a Use },
}

const SERIAL_PARAMETERS: [(Trait, &str, &str); 5] = [
    (Trait::Targeted, "an `On`", "read the events with an `EventReader`"),
    (Trait::Local, "a `Local`", "keep the state in a component, or take `PerWorker<T>` for scratch space"),
    (Trait::ResMut, "a `ResMut`", "take `Reduce<R>` to sum into a resource from many threads"),
    (Trait::WritingQuery, "a `Query` that writes", "only read through it, and send the changes as events or commands"),
    (Trait::WritingTarget, "a write to the target", "only read the target, and send the changes as events or commands"),
];

pub(crate) const fn serial<'a>(signature: &Signature, uses: &'a [Use]) -> Option<Serial<'a>> {
    each!(at, part in signature.parameters => {
        let Some(term) = part.1 else { continue };
        each!(serial in SERIAL_PARAMETERS => {
            if term.has(serial.0) && signature.kind.misfit(term).is_none() {
                return Some(Serial::Parameter { at, what: serial.1, instead: serial.2 });
            }
        });
    });
    match reads_other_sources(signature.kind, uses) {
        Some((read, write)) => Some(Serial::ReadsOtherSources { read, write }),
        None => None,
    }
}

/// A read of a target, and a write that may reach the same component in another pair at the same time.
pub(crate) const fn reads_other_sources(kind: Kind, uses: &[Use]) -> Option<(&Use, &Use)> {
    if let Kind::Pairs(_, Some(RelationFacts { parents_first: true, .. })) = kind {
        return None;
    }
    each!(read in uses => {
        if !read.is_component() || read.scope == OWN_ROW || matches!(read.mode, Mode::Sample) {
            continue;
        }
        each!(write in uses => {
            let meets = write.is_component() && write.writes() && can_meet(write, uses, read, uses, Grain::Entity);
            if meets && !aliases(kind, uses, write, read) {
                return Some((read, write));
            }
        });
    });
    None
}
