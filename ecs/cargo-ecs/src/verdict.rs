//! Decides from its loops whether a system was vectorised.

use crate::advice::{self, Finding};
use crate::binary::Binary;
use crate::code::flow::Function;
use crate::code::pace;
use crate::code::study::Study;
use crate::source::Sources;
use crate::systems::{Loops, System};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    Vectorised,
    MarkedScalar,
    NotVectorised,
}

/// The findings are the causes if it is not vectorised, and else what would make it faster.
pub fn judge(binary: &Binary, sources: &Sources, system: &System) -> (Verdict, Vec<Finding>) {
    let function = match system.loops {
        Loops::MarkedScalar => return (Verdict::MarkedScalar, Vec::new()),
        Loops::OneAtATime => return (Verdict::NotVectorised, vec![advice::one_at_a_time()]),
        Loops::Rows(kernel) | Loops::Chunks(kernel) => &Function::new(binary, kernel),
    };
    let (mut pending, mut loops) = (function.outer_loops(), Vec::new());
    let has_rows = matches!(system.loops, Loops::Rows(_));
    while let Some(shape) = pending.pop() {
        match function.loops_within(&shape) {
            inner if has_rows || inner.is_empty() => {
                loops.push(Study { function, pace: pace::measure(function, &shape), shape, inner, has_rows });
            }
            inner => pending.extend(inner),
        }
    }
    loops.sort_by_key(|study| study.shape.header);
    let (vector, mut scalar): (Vec<_>, Vec<_>) = loops.into_iter().partition(|study| study.is_vector());
    // A scalar loop after a vector one takes the entities that are left over. Any other is a version of its own, such
    // as for an absent `Option<&T>`. The body of a `per_chunk` may have scalar loops on purpose.
    scalar.retain(|study| {
        !vector.iter().any(|before| !has_rows || function.leads_to(before.shape.header, study.shape.header))
    });
    match scalar.is_empty() {
        true => (Verdict::Vectorised, advice::improvements(&vector, sources)),
        false => (Verdict::NotVectorised, advice::causes(&scalar, sources)),
    }
}
