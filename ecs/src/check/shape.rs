//! Parameters and filters that do not fit the way their function is called.

use super::problem::{Problem, problem};
use super::written::Written;
use super::{Kind, Part, Signature};
use crate::access::Term;

/// Something that a term, or a part of it, may be.
#[derive(Clone, Copy)]
pub(super) enum Trait {
    Row,
    Slice,
    /// A row, a slice or `Has`.
    OfEntity,
    World,
    MutableWorld,
    Local,
    NotLocal,
    ResMut,
    Write,
    WritingQuery,
    WritingTarget,
    /// It has an effect beyond the system.
    Effect,
    ChangeFilter,
    PerRowFilter,
}

pub(super) const fn has_trait(term: &Term, wanted: Trait) -> bool {
    match (term, wanted) {
        (Term::List(terms) | Term::All(terms) | Term::Any(terms), _) => {
            each!(term in *terms => {
                if has_trait(term, wanted) {
                    return true;
                }
            });
            false
        }
        (Term::Optional(term) | Term::Not(term), _) => has_trait(term, wanted),
        (Term::Query { data, .. }, Trait::WritingQuery | Trait::Effect)
        | (Term::Target(data), Trait::WritingTarget) => has_trait(data, Trait::Write),
        (Term::Local, _) => matches!(wanted, Trait::Local),
        (_, Trait::NotLocal)
        | (Term::Read(_) | Term::Write(_) | Term::Entity, Trait::Row | Trait::OfEntity)
        | (Term::Slice(_), Trait::Slice | Trait::OfEntity)
        | (Term::Has(_), Trait::OfEntity)
        | (Term::Write(_), Trait::Write)
        | (Term::ReadWorld, Trait::World)
        | (Term::WriteWorld, Trait::World | Trait::MutableWorld | Trait::Effect)
        | (Term::WriteResource(_), Trait::ResMut | Trait::Effect)
        | (Term::Reduce(_) | Term::PerWorker(_) | Term::WriteEvents(_) | Term::Commands, Trait::Effect)
        | (Term::Watch(_), Trait::ChangeFilter | Trait::PerRowFilter)
        | (Term::Related(_), Trait::PerRowFilter) => true,
        _ => false,
    }
}

/// What a parameter is that this kind of function cannot take.
pub(super) const fn misfit(kind: Kind, term: &Term) -> Option<Trait> {
    let (first, second) = match kind {
        Kind::Rows | Kind::Pairs(..) => (Trait::Slice, Trait::World),
        Kind::Chunks => (Trait::Row, Trait::World),
        Kind::Service { is_condition: true } => (Trait::OfEntity, Trait::Effect),
        Kind::Service { is_condition: false } => (Trait::OfEntity, Trait::OfEntity),
    };
    if has_trait(term, first) {
        Some(first)
    } else if has_trait(term, second) {
        Some(second)
    } else {
        None
    }
}

const fn first_with(parameters: &[Part], wanted: Trait) -> Option<usize> {
    each!(at, part in parameters => {
        if let Some(term) = part.1
            && has_trait(term, wanted)
        {
            return Some(at);
        }
    });
    None
}

/// Where one change to the attribute would mend several parameters, only the first is blamed.
pub(super) const fn report_misfit(signature: &Signature, at: usize, written: &Written) -> Option<Problem> {
    let Part(name, Some(term)) = signature.parameters[at] else { return None };
    let Some(misfit) = misfit(signature.kind, term) else { return None };
    let attribute_is_wrong = match (misfit, signature.kind) {
        (Trait::Slice, Kind::Rows) => first_with(signature.parameters, Trait::Row).is_none(),
        (Trait::Row, _) => first_with(signature.parameters, Trait::Slice).is_none(),
        (Trait::OfEntity, _) => true,
        _ => false,
    };
    if attribute_is_wrong && first_with(signature.parameters.split_at(at).0, misfit).is_some() {
        return None;
    }
    let (subject, borrow) = (written.subject(), written.borrow());
    let one = if matches!(term, Term::Slice(Term::Entity)) { "" } else { borrow };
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
    let Kind::Service { is_condition: false } = signature.kind else { return None };
    let Some(world) = first_with(signature.parameters, Trait::MutableWorld) else { return None };
    let Part(name, Some(term)) = signature.parameters[at] else { return None };
    if at == world || !has_trait(term, Trait::NotLocal) {
        return None;
    }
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
            Some(term) if !has_trait(term, Trait::OfEntity) && !has_trait(term, Trait::World) => {}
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
    if matches!(kind, Kind::Chunks) && has_trait(term, Trait::PerRowFilter) {
        return Some(problem!(
            "`{0}` picks single entities, but `per_chunk` passes whole chunks",
            "remove `per_chunk` and take `&T` in place of `&[T]`, or filter only by `With` and `Without`",
            name
        ));
    }
    if of_target && has_trait(term, Trait::ChangeFilter) {
        return Some(problem!(
            "`{0}` cannot filter a target: changes are tracked for the source only",
            "take a `Query<(), {0}>` and `#[target] Entity`, and test with `contains` in the body",
            name
        ));
    }
    None
}
