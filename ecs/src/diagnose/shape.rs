//! Parameters and filters that do not fit the way their function is called.

use super::written::Written;
use crate::rules::problem::{Problem, problem};
use crate::rules::signature::{Kind, Part, Signature};
use crate::rules::term::{Term, Trait};

/// Where one change to the attribute would mend several parameters, only the first is blamed.
pub(super) const fn report_misfit(signature: &Signature, at: usize, written: &Written) -> Option<Problem> {
    let Part(name, Some(term)) = signature.parameters[at] else { return None };
    let Some(misfit) = signature.kind.misfit(term) else { return None };
    let attribute_is_wrong = match (misfit, signature.kind) {
        (Trait::Slice, Kind::Rows) => signature.first_with(Trait::Row).is_none(),
        (Trait::Row, _) => signature.first_with(Trait::Slice).is_none(),
        (Trait::OfEntity, _) => true,
        _ => false,
    };
    if attribute_is_wrong && matches!(signature.first_with(misfit), Some(first) if first < at) {
        return None;
    }
    let (subject, borrow) = (written.subject(), written.borrow());
    let one = if matches!(term, Term::Slice(Term::Entity, _)) { "" } else { borrow };
    Some(match (misfit, signature.kind) {
        (Trait::Slice, Kind::Rows) => problem!(
            "`{0}` is a slice, but this function is called once for each entity",
            "write `#[system(per_chunk)]` to be called with slices, or take `{2}{1}`",
            name,
            subject,
            one
        ),
        (Trait::Slice, _) => {
            problem!(
                "`{0}` is a slice, but this function is called once for each pair",
                "take `{2}{1}`",
                name,
                subject,
                one
            )
        }
        (Trait::Row, _) => problem!(
            "`{0}` is for one entity, but `per_chunk` calls this function with many at once",
            "take the slice `{2}[{1}]`, or remove `per_chunk`",
            name,
            subject,
            borrow
        ),
        (Trait::Targeted, _) => problem!(
            "`{0}` calls its function once for each event, which only a plain `#[system]` can be",
            "write `#[system]` without `per_chunk`, or take `EventReader<{1}>`",
            name,
            subject
        ),
        (Trait::Sparse, _) => problem!(
            "`{0}` asks for `{1}`, which is sparse, so only some entities of a chunk may have it",
            "remove `per_chunk` and take `&T` in place of `&[T]`, or remove `sparse` or `transient` from `{1}`",
            name,
            subject
        ),
        (Trait::Random, _) => problem!(
            "`{0}` draws numbers for one entity, but `per_chunk` calls this function with many at once",
            "remove `per_chunk`, and take `&T` in place of `&[T]`",
            name
        ),
        (Trait::OfEntity, Kind::Service { is_condition: true }) => problem!(
            "`{0}` belongs to an entity, but a run condition is called once, for no entity",
            "look at entities through a `Query` parameter",
            name
        ),
        (Trait::OfEntity, _) => problem!(
            "`{0}` belongs to an entity, but an `#[exclusive]` function is called once, for no entity",
            "write `#[system]` to be called for each entity, or reach them through a `Query` parameter",
            name
        ),
        (Trait::World, _) => problem!(
            "`{0}` borrows the whole world, which a loop over its entities cannot lend",
            "take `Query`, `Res` or `Commands` for what you need, or write `#[exclusive]` to be called once",
            name
        ),
        _ => problem!(
            "`{0}` can write, but a function that returns `bool` is a run condition, which only reads",
            "take `Res`, a `Query` that reads, or `Local` for state of its own; move the write to a system",
            name
        ),
    })
}

/// Blames a parameter other than `Local` beside the first `&mut World`.
pub(super) const fn beside_the_world(signature: &Signature, at: usize) -> Option<Problem> {
    let (Some(world), Part(name, Some(term))) = (signature.world_beside(at), signature.parameters[at]) else {
        return None;
    };
    let instead = match term {
        Term::ReadResource(_) | Term::Optional(Term::ReadResource(_)) => "`resource` or `get_resource`",
        Term::WriteResource(_) | Term::Optional(Term::WriteResource(_)) => "`resource_mut` or `get_resource_mut`",
        Term::Query { .. } => "`query` or `query_mut`",
        Term::Commands => "`spawn`, `insert` or `despawn`",
        Term::WriteEvents(_) => "`send_event`",
        Term::ReadPairs(_) => "`pairs`",
        _ => {
            return Some(problem!(
                "`{0}` cannot be taken beside `{1}`: `&mut World` borrows everything, and allows only `Local`",
                "remove `{0}`, or move it to a system of its own",
                name,
                signature.parameters[world].0
            ));
        }
    };
    Some(problem!(
        "`{0}` cannot be taken beside `{1}`: `&mut World` borrows everything, and allows only `Local`",
        "remove `{0}`, and call {2} on `{1}`",
        name,
        signature.parameters[world].0,
        instead
    ))
}

pub(super) const fn nothing_to_iterate(signature: &Signature, function: &'static str) -> Option<Problem> {
    if !signature.filters.is_empty() {
        return None;
    }
    each!(part in signature.parameters => {
        match part.1 {
            Some(term) if !term.has(Trait::OfEntity) && !term.has(Trait::World) => {}
            _ => return None,
        }
    });
    Some(problem!(
        "`{0}` has nothing to iterate: `#[system]` calls it for each entity, but it takes no component",
        "write `#[exclusive]` to be called once per tick, or take a component, as in `pos: &mut Position`",
        function
    ))
}

pub(super) const fn misfit_filter(kind: Kind, name: &'static str, term: &Term, of_target: bool) -> Option<Problem> {
    let misfit = kind.misfit_filter(term, of_target);
    if let Some(Trait::PerRowFilter) = misfit {
        return Some(problem!(
            "`{0}` picks single entities, but `per_chunk` passes whole chunks",
            "remove `per_chunk` and take `&T` in place of `&[T]`, or filter only by `With` and `Without` of what is not sparse",
            name
        ));
    }
    if misfit.is_some() {
        return Some(problem!(
            "`{0}` cannot filter a target: changes are tracked for the source only",
            "take a `Query<(), {0}>` and `#[target] Entity`, and test with `contains` in the body",
            name
        ));
    }
    None
}
