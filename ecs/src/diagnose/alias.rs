//! Parameters that reach the same data, within one call or across threads.

use crate::rules::alias::{Serial, alias, serial};
use crate::rules::problem::{Problem, problem};
use crate::rules::signature::{Kind, Signature};
use crate::rules::uses::{OWN_ROW, ROOM, Space, TARGET, Use, Uses};

/// Blames a parameter that aliases itself or one before it.
pub(super) const fn conflict(signature: &Signature, at: usize) -> Option<Problem> {
    let mut room = ROOM;
    let Some((a, b)) = alias(signature.kind, Uses::of(signature, &mut room).list(), at) else { return None };
    let name = signature.parameters[at].0;
    if a.part == at {
        return Some(problem!(
            "`{0}` borrows `{1}` twice, and writes it",
            "ask for `{1}` once; what can write it can read it too",
            name,
            b.item.key.name
        ));
    }
    Some(describe(signature.kind, (signature.parameters[a.part].0, a), (name, b)))
}

const fn describe(kind: Kind, first: (&'static str, &Use), second: (&'static str, &Use)) -> Problem {
    let ((writer, write), (other, borrow)) = if first.1.writes() { (first, second) } else { (second, first) };
    let (item, verb) = (write.item.key.name, if borrow.writes() { "writes" } else { "reads" });
    match (borrow.space, write.scope, borrow.scope) {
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
        (_, OWN_ROW, OWN_ROW) | (_, TARGET, TARGET) => problem!(
            "`{0}` writes `{2}`, and `{1}` {3} the same `{2}`",
            "remove `{1}`, and use `{0}` for both",
            writer,
            other,
            item,
            verb
        ),
        (_, OWN_ROW | TARGET, OWN_ROW | TARGET) => problem!(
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
             or, to read those around an entity, use `Near` or `Nearby`, which see them as the run began,\n      \
             or only read `{2}`: write the result to another component, and copy it back in a later system,\n      \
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
    let (mut room, parts) = (ROOM, signature.parameters);
    match serial(signature, Uses::of(signature, &mut room).list()) {
        Some(Serial::Parameter { at, what, instead }) => Some(problem!(
            "this loop cannot be `parallel`, because `{0}` is {1}",
            "remove `parallel`, or {2}",
            parts[at].0,
            what,
            instead
        )),
        Some(Serial::ReadsOtherSources { read, write }) => Some(problem!(
            "this loop cannot be `parallel`, because `{0}` reads the `{2}` that `{1}` writes in another pair",
            "remove `parallel`, or write the result to another component",
            parts[read.part].0,
            parts[write.part].0,
            write.item.key.name
        )),
        None => None,
    }
}
