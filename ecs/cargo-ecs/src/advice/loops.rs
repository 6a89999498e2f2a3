//! The arithmetic and the branches that keep a loop scalar.

use super::{LoopInstruction, MARK, TIME, Words, calls, words};
use crate::ir::debug::{is_in, is_within};
use crate::ir::function::Loop;
use crate::systems::Shape;
use crate::target::Kind;

/// How the names of the dividing functions of `std` begin.
pub const DIVISIONS: &[&str] = &["div", "rem", "checked_div", "checked_rem", "wrapping_div", "wrapping_rem"];

pub fn division() -> Words {
    words(
        "no vector instruction divides integers",
        "divide by a constant; to wrap a counter, write `if next < count { next } else { 0 }`",
    )
}

pub fn carried(candidate: &LoopInstruction<'_>) -> Option<Words> {
    let LoopInstruction { study, instruction, .. } = *candidate;
    let name = instruction.intrinsic().unwrap_or(instruction.opcode);
    let is_float_sum = ["fadd", "fsub", "fmul"].contains(&name) || name.starts_with("min") || name.starts_with("max");
    let is_mixing = ["shl", "lshr", "mul", "fshl", "fshr"].contains(&name);
    let is_in_inner_loop = study.inner.iter().any(|inner| inner.body.contains(&candidate.block));
    if !(is_float_sum || is_mixing) || is_in_inner_loop || !study.feeds_itself(instruction) {
        return None;
    }
    Some(match is_float_sum {
        true => words(
            "floats are combined in order, one entity after another",
            format!("combine integers in a `Reduce`, or {MARK}"),
        ),
        false => words(
            "each entity waits for this value from the one before",
            format!("for random numbers, take `ecs::Random`; or {MARK}"),
        ),
    })
}

pub fn lane_by_lane(candidate: &LoopInstruction<'_>) -> Option<Words> {
    Some(match candidate.study.target.kind(candidate.instruction) {
        Kind::Cast if candidate.is_written_as(&[]) => words(
            "this converts one float at a time",
            "use `ecs::math::floor_to_i32`, which differs from `as i32` only by rounding negative numbers down",
        ),
        Kind::Cast if is_within(candidate.frames, "glam::") => words(
            "this converts one float at a time",
            "convert each field with `ecs::math::floor_to_i32`, which rounds negative numbers down",
        ),
        Kind::Division if candidate.is_written_as(DIVISIONS) => division(),
        Kind::Cast => candidate.in_library("converts one float at a time"),
        Kind::Division => candidate.in_library("divides integers"),
        _ => return None,
    })
}

pub fn library_type(candidate: &LoopInstruction<'_>) -> Option<Words> {
    let is_simd = |path: &str| ["::sse2::", "::neon::", "::wasm"].iter().any(|module| path.contains(module));
    if candidate.study.target.kind(candidate.instruction) == Kind::Packed
        && candidate.frames.iter().any(|frame| is_in(&frame.function, "glam::") && is_simd(&frame.function))
    {
        return Some(words(
            "glam's `Quat`, `Vec3A`, `Vec4` and matrices fill a vector with one entity",
            "turn on glam's feature `scalar-math`",
        ));
    }
    candidate.is_branch().then(|| calls::search(|path| is_within(candidate.frames, path)))?
}

pub fn inner_loop(candidate: &LoopInstruction<'_>) -> Option<Words> {
    let LoopInstruction { study, block, .. } = *candidate;
    let leaves = |inner: &Loop| {
        inner.body.contains(&block) && study.function.successors(block).any(|next| !inner.body.contains(&next))
    };
    let is_own = candidate.is_written_as(&[]) || candidate.std_call().is_some();
    (candidate.is_branch() && study.inner.iter().any(leaves)).then(|| match is_own {
        true => words(
            "this loop runs anew for each entity",
            format!("give it a small constant length, so that it is unrolled; or {MARK}"),
        ),
        false => candidate.in_library("runs a loop for each entity"),
    })
}

pub fn checked_load(candidate: &LoopInstruction<'_>) -> Option<Words> {
    (candidate.instruction.opcode == "icmp" && candidate.std_call().is_some_and(|name| name == "get"))
        .then(|| words("this loads for only some of the entities", calls::table(candidate)))
}

/// Below AVX-512, few CPUs can load from a table for only some lanes.
pub fn load_in_branch(candidate: &LoopInstruction<'_>) -> Option<Words> {
    let varies =
        candidate.instruction.opcode == "load" && candidate.study.source(candidate.instruction.address()?).is_some();
    let is_own = candidate.adviser.system.is_in_body(candidate.frames) && candidate.is_written_as(&["index"]);
    (varies && is_own && candidate.study.can_skip(candidate.block)).then(|| {
        if candidate.study.shape == Shape::Pairs {
            // The library's own branch is around the whole body.
            let help = format!("keep the value in a small component of the source or the target; or {MARK}");
            return words("a pair loop loads from a table or a `#[pair]` one pair at a time", help);
        }
        let fallback = "`let table = if table.is_empty() { &[default][..] } else { table };`";
        words(
            "this loads for only some of the entities",
            format!("load it before any `if` or `return`, and use the value on every path. For a table that may be empty, write {fallback}; or {MARK}"),
        )
    })
}

pub fn timer(candidate: &LoopInstruction<'_>) -> Option<Words> {
    is_within(candidate.frames, "ecs::timer::Timer")
        .then(|| words("a `Timer` counts in 64 bits, which few vectors do well", format!("{TIME}; or {MARK}")))
}

/// A chain of `if let` can become a `switch` too, so the line tells whether it comes from a `match`.
pub fn branch_on_enum(candidate: &LoopInstruction<'_>) -> Option<Words> {
    let line =
        (candidate.instruction.opcode == "switch" && candidate.is_written_as(&[])).then(|| candidate.line())??;
    line.split(|letter: char| !letter.is_alphanumeric() && letter != '_').any(|word| word == "match").then(|| {
        words(
            "LLVM takes a `match` on three or more variants for a way out of the loop",
            "write a chain of `if let` that ends in `else`",
        )
    })
}
