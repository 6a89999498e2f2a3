//! Parameters that reach the same data, within one call or across threads.

use super::borrows::{Borrow, Borrows, Space};
use super::problem::{Problem, problem};
use super::scope::{Place, may_be_disjoint};
use super::shape::{Trait, has_trait, misfit};
use super::{Kind, Part, RelationFacts, Signature};
use crate::access::Term;

const fn can_meet(signature: &Signature, a: &Borrow, b: &Borrow) -> bool {
    let components = matches!((a.space, b.space), (Space::Component, Space::Component));
    a.is_same_data(b) && !(components && may_be_disjoint(signature, a.place, b.place))
}

const fn are_two_ends(a: &Borrow, b: &Borrow) -> bool {
    matches!((a.place, b.place), (Place::Own, Place::Target) | (Place::Target, Place::Own))
}

const fn aliases(signature: &Signature, a: &Borrow, b: &Borrow) -> bool {
    (a.writes || b.writes)
        && can_meet(signature, a, b)
        && (!are_two_ends(a, b)
            || matches!(signature.kind, Kind::Pairs(_, Some(RelationFacts { self_pairs: true, .. }))))
}

/// The term of a parameter that has no error of its own for its type or its shape.
const fn sound_term(signature: &Signature, part: &Part) -> Option<&'static Term> {
    match part.1 {
        Some(term) if misfit(signature.kind, term).is_none() => Some(term),
        _ => None,
    }
}

/// Blames a parameter that aliases itself or one before it.
pub(super) const fn conflict(signature: &Signature, at: usize) -> Option<Problem> {
    let Part(name, Some(term)) = signature.parameters[at] else { return None };
    let mine = Borrows::of(term);
    let mine = mine.list();
    if mine.is_empty() {
        return None;
    }
    each!(nth, b in mine => {
        each!(a in mine.split_at(nth).0 => {
            if aliases(signature, a, b) {
                return Some(problem!(
                    "`{0}` borrows `{1}` twice, and writes it",
                    "ask for `{1}` once; what can write it can read it too",
                    name,
                    b.key.name
                ));
            }
        });
    });
    each!(earlier in signature.parameters.split_at(at).0 => {
        let Some(term) = sound_term(signature, earlier) else { continue };
        let theirs = Borrows::of(term);
        each!(a in theirs.list() => {
            each!(b in mine => {
                if aliases(signature, a, b) {
                    return Some(describe(signature.kind, (earlier.0, a), (name, b)));
                }
            });
        });
    });
    None
}

const fn describe(kind: Kind, first: (&'static str, &Borrow), second: (&'static str, &Borrow)) -> Problem {
    let ((writer, write), (other, borrow)) = if first.1.writes { (first, second) } else { (second, first) };
    let (item, verb) = (write.key.name, if borrow.writes { "writes" } else { "reads" });
    match (borrow.space, write.place, borrow.place) {
        (Space::World, ..) => problem!(
            "`{0}` writes a part of the world, while `{1}` borrows all of it",
            "take `&mut World` alone, or replace `{1}` with a `Res` or a `Query` for each thing that it reads",
            writer,
            other
        ),
        (Space::Resource, ..) => problem!(
            "`{0}` writes the resource `{2}`, and `{1}` {3} it too",
            "remove `{1}`, and use `{0}` for both",
            writer,
            other,
            item,
            verb
        ),
        (Space::Payloads, ..) => problem!(
            "`{0}` writes a payload of `{2}`, and `{1}` {3} it too",
            "take `#[pair] &{2}` to only read it, or move `{1}` to a system of its own",
            writer,
            other,
            item,
            verb
        ),
        (_, Place::Own, Place::Own) | (_, Place::Target, Place::Target) => problem!(
            "`{0}` writes `{2}`, and `{1}` {3} the same `{2}`",
            "remove `{1}`, and use `{0}` for both",
            writer,
            other,
            item,
            verb
        ),
        (_, Place::Own | Place::Target, Place::Own | Place::Target) => problem!(
            "`{0}` writes `{2}`, and `{1}` is the same `{2}` in a self-pair, which `{3}` allows",
            "remove `reflexive` from `{3}`, or keep the ends apart with filters, as in `With<Marker>, target(Without<Marker>)`",
            writer,
            other,
            item,
            if let Kind::Pairs(relation, _) = kind { relation } else { "" }
        ),
        _ => problem!(
            "`{0}` writes `{2}`, and `{1}` {3} `{2}` on what may be the same entity",
            "keep them apart with `With<Marker>` on one side and `Without<Marker>` on the other,\n      \
             or use one `Query<&mut {2}>` for both, in an `#[exclusive]` function",
            writer,
            other,
            item,
            verb
        ),
    }
}

/// The first parameter that keeps the loop on one thread.
pub(super) const fn serial_reason(signature: &Signature) -> Option<Problem> {
    each!(part in signature.parameters => {
        let Some(term) = sound_term(signature, part) else { continue };
        let (what, instead) = if has_trait(term, Trait::Local) {
            ("a `Local`", "keep the state in a component, or take `PerWorker<T>` for scratch space")
        } else if has_trait(term, Trait::ResMut) {
            ("a `ResMut`", "take `Reduce<R>` to sum into a resource from many threads")
        } else if has_trait(term, Trait::WritingQuery) {
            ("a `Query` that writes", "only read through it, and send the changes as events or commands")
        } else if has_trait(term, Trait::WritingTarget) {
            ("a write to the target", "only read the target, and send the changes as events or commands")
        } else {
            continue;
        };
        return Some(problem!(
            "this loop cannot be `parallel`, because `{0}` is {1}",
            "remove `parallel`, or {2}",
            part.0,
            what,
            instead
        ));
    });
    reads_other_sources(signature)
}

/// One pair's target may be the source of a pair on another thread.
const fn reads_other_sources(signature: &Signature) -> Option<Problem> {
    each!(reader in signature.parameters => {
        let Some(term @ Term::Target(_)) = reader.1 else { continue };
        let reads = Borrows::of(term);
        each!(writer in signature.parameters => {
            let Some(term) = sound_term(signature, writer) else { continue };
            let writes = Borrows::of(term);
            each!(write in writes.list() => {
                each!(read in reads.list() => {
                    if write.writes && can_meet(signature, write, read) && !aliases(signature, write, read) {
                        return Some(problem!(
                            "this loop cannot be `parallel`, because `{0}` reads the `{2}` that `{1}` writes in another pair",
                            "remove `parallel`, or write the result to another component",
                            reader.0,
                            writer.0,
                            write.key.name
                        ));
                    }
                });
            });
        });
    });
    None
}
