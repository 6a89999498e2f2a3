//! Decides from its loops whether a system was vectorised.

use crate::advice::{Adviser, Finding, one_at_a_time, unoptimised};
use crate::cargo::Crate;
use crate::ir::debug::is_within;
use crate::ir::function::{Function, Loop};
use crate::ir::instruction::Instruction;
use crate::study::{Study, is_wide_load};
use crate::systems::{Loops, Shape, System};

const STORING_BACK: [&str; 2] = ["ecs::param::holding::Holding", "ecs::run::near_lanes::Loaded"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    Vectorised,
    MarkedScalar,
    NotVectorised,
}

/// The findings are the causes if it is not vectorised, and else what would make it faster. `home` has its code.
pub fn judge(adviser: &Adviser<'_>, home: &Crate) -> (Verdict, Vec<Finding>) {
    let (verdict, mut findings) = judge_loops(adviser, home);
    findings.extend(adviser.searches_with_lookups());
    (verdict, findings)
}

fn judge_loops(adviser: &Adviser<'_>, home: &Crate) -> (Verdict, Vec<Finding>) {
    let (function, shape) = match adviser.system.loops {
        Loops::MarkedScalar => return (Verdict::MarkedScalar, Vec::new()),
        Loops::OneAtATime => return (Verdict::NotVectorised, vec![one_at_a_time(adviser.system)]),
        Loops::Kernel(kernel, shape) => (&Function::parse(kernel), shape),
    };
    let loops = match shape {
        Shape::Rows => function.outer_loops(),
        Shape::Chunks => innermost(function, function.outer_loops(), &|_| true),
        Shape::Pairs => pair_loops(function, adviser.system),
    };
    let studies = loops.into_iter().map(|blocks| Study::new(function, blocks, shape));
    let (vector, mut scalar): (Vec<_>, Vec<_>) = studies.partition(Study::is_vector);
    // A scalar loop after a vector one takes the entities that are left over. Any other is a version of its own, such
    // as for an absent `Option<&T>`. The body of a `per_chunk` may have scalar loops on purpose.
    scalar.retain(|study| {
        !vector
            .iter()
            .any(|before| shape == Shape::Chunks || function.leads_to(before.blocks.header, study.blocks.header))
    });
    match &*home.opt_level {
        _ if scalar.is_empty() => (Verdict::Vectorised, adviser.improvements(&vector)),
        "2" | "3" => (Verdict::NotVectorised, adviser.causes(&scalar)),
        _ => (Verdict::NotVectorised, vec![unoptimised(home)]),
    }
}

/// The loops that pass the test, and have none within them that does.
fn innermost(function: &Function<'_>, loops: Vec<Loop>, test: &dyn Fn(&Loop) -> bool) -> Vec<Loop> {
    let within = |outer: Loop| match innermost(function, function.loops_within(&outer), test) {
        inner if inner.is_empty() && test(&outer) => vec![outer],
        inner => inner,
    };
    loops.into_iter().flat_map(within).collect()
}

/// The library's loops around the body of a pair loop. Others search and gather, and are not meant to vectorise.
fn pair_loops(function: &Function<'_>, system: &System<'_>) -> Vec<Loop> {
    let is_of_body = |instruction: &Instruction<'_>| system.is_in_body(&function.frames(instruction));
    // LLVM may leave no instruction that is marked as the body's, but the loop that calls it also stores its source back.
    let is_of_call = |instruction: &Instruction<'_>| {
        let frames = function.frames(instruction);
        system.is_in_body(&frames) || STORING_BACK.iter().any(|path| is_within(&frames, path))
    };
    let has_body = |&block: &usize| function.block(block).iter().any(is_of_call);
    let is_around_body = |found: &Loop| {
        let leaves = |&&block: &&usize| function.successors(block).any(|next| !found.body.contains(&next));
        let mut exits = found.body.iter().filter(leaves).filter_map(|&block| function.block(block).last());
        found.body.iter().any(has_body) && exits.any(|exit| !is_of_body(exit))
    };
    let mut loops = innermost(function, function.outer_loops(), &is_around_body);
    // `Near` has only a few lanes, so LLVM may unroll their vector loop. Its blocks are then among those of the next one.
    let is_unrolled = |block: &usize| function.block(*block).iter().any(is_wide_load) && has_body(block);
    let around = innermost(function, function.outer_loops(), &|found| found.body.iter().any(is_unrolled));
    let is_whole = |found: &Loop| {
        function.block(found.header).iter().any(|it| it.result.is_some_and(|name| name.starts_with("index")))
    };
    for found in around.iter().filter(|found| !is_whole(found)) {
        loops.retain(|other| other.header != found.header);
        loops.extend(
            found.body.iter().copied().filter(is_unrolled).map(|block| Loop { header: block, body: [block].into() }),
        );
    }
    loops
}
