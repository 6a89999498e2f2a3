//! The calls and the panics that keep a loop scalar.

use super::{LoopInstruction, MARK, QUERY, TABLE, TIME, Words, loops, words};
use crate::ir::debug::{Frame, is_in, is_within, place_of_function};
use crate::ir::module::demangle;
use crate::source::is_std;
use crate::systems::{identifier, short_name};
use crate::target::Kind;

/// The fix for a search, which no loop can do for several entities at once.
pub fn search(is_inside: impl Fn(&str) -> bool) -> Option<Words> {
    if is_inside("ecs::param::service::nearby") || is_inside("ecs::near::") {
        return Some(words("this searches for the neighbours of each entity", MARK));
    }
    if is_inside(QUERY) || is_inside("ecs::query::iter") {
        let help = "take `Single` if it is always the same entity, or copy the value into a component beforehand";
        return Some(words("this looks into a `Query` for each entity", format!("{help}; or {MARK}")));
    }
    ["std::collections", "alloc::collections", "hashbrown::"].into_iter().any(is_inside).then(|| {
        words("this searches a collection for each entity", format!("keep the value in a component; or {MARK}"))
    })
}

/// The fix for a call or a panic inside a part of a library.
fn known_part(callee: &str, frames: &[Frame]) -> Option<Words> {
    let is_inside = |path: &str| is_in(callee, path) || is_within(frames, path);
    search(is_inside).or_else(|| match () {
        () if is_inside("core::time::Duration") => Some(words("`Duration` arithmetic checks for overflow", TIME)),
        () if is_inside("ecs::param::service::commands") || is_inside("ecs::param::service::outlet") => Some(words(
            "the loop has no room to keep this command or event",
            format!("send at most two small ones for an entity, or {MARK}"),
        )),
        () if is_inside("std::io::stdio") => {
            Some(words("this prints", format!("send an event in its place, or {MARK}")))
        }
        () if is_inside("alloc::raw_vec") || is_inside("__rustc::__rust_") => Some(words(
            "this allocates or frees memory",
            format!("use an array, or move this to a second system; or {MARK}"),
        )),
        () => None,
    })
}

pub fn call(candidate: &LoopInstruction<'_>) -> Option<Words> {
    let LoopInstruction { study, instruction, frames, .. } = *candidate;
    if study.target.kind(instruction) != Kind::Call {
        return None;
    }
    let name = instruction.callee().map(demangle).unwrap_or_default();
    // An iterator's methods are in `core`, and have the query among their arguments.
    let known = known_part(&name, frames).or_else(|| search(|path| is_in(&name, "core::") && name.contains(path)));
    known.or_else(|| {
        Some(match (study.target.c_function(instruction), instruction.callee()) {
            (Some("sin" | "cos"), _) if candidate.std_call().is_some_and(|name| name == "sin_cos") => {
                c_function(candidate, "sincos")
            }
            (Some(function), _) => c_function(candidate, function),
            (None, None) if candidate.is_written_as(&["call"]) => words(
                "this calls through a pointer for each entity",
                format!("call the function by name, through a generic parameter or a `match`; or {MARK}"),
            ),
            (None, None) => candidate.in_library("calls through a pointer"),
            (None, Some(_)) if !name.contains("::") => {
                let name = name.trim_start_matches('_').trim_end_matches("_stret");
                c_function(candidate, name.strip_suffix('f').unwrap_or(name))
            }
            (None, Some(symbol)) => not_inlined(candidate, symbol, &name),
        })
    })
}

fn not_inlined(candidate: &LoopInstruction<'_>, symbol: &str, name: &str) -> Words {
    let (sources, function) = (candidate.adviser.sources, identifier(name));
    let definition = candidate.adviser.program.resolve(candidate.study.function.module, symbol);
    let own_line =
        definition.and_then(place_of_function).filter(|at| sources.is_own(&at.file)).and_then(|at| sources.line(&at));
    let can_inline = definition.is_some_and(|callee| {
        let (header, body) = callee.text.split_once('\n').unwrap_or_default();
        !body.contains(&format!("@{}(", callee.symbol)) && !callee.module.attributes(header).contains("alwaysinline")
    });
    let label = format!("`{function}` is not inlined, and is called for each entity");
    match own_line {
        // A derived method has no `fn` to put an attribute on.
        Some(line) if can_inline && line.contains(&format!("fn {function}")) => {
            words(label, format!("put `#[inline(always)]` on `{function}`"))
        }
        Some(_) if can_inline && function.starts_with("{closure") => {
            words("this calls a closure that is not inlined", "make the closure a function with `#[inline(always)]`")
        }
        _ if function == "write_batch" => words(label, "call `write` for each event"),
        _ if function.starts_with("drop") => {
            words("this drops a value", format!("move this to a second system, or {MARK}"))
        }
        _ if candidate.is_written_as(&[]) && !function.starts_with('{') && !function.starts_with("call") => {
            words(label, format!("move this to a second system, or {MARK}"))
        }
        _ => candidate.in_library("makes a call that is not inlined"),
    }
}

/// `name` is that for `f64`.
fn c_function(candidate: &LoopInstruction<'_>, name: &str) -> Words {
    let through = candidate
        .adviser
        .sources
        .library_call(candidate.frames)
        .filter(|call| call.place.as_ref().is_some_and(|at| !is_std(&at.file)));
    match (replacement(name, candidate.instruction.arguments.contains("double"), through), through) {
        (_, Some(call)) if is_in(&call.function, "ecs::") => candidate.in_library("calls the C library"),
        (help, Some(_)) if !help.starts_with("write out") => candidate.in_library("calls the C library"),
        (help, _) => words("this calls the C library for each entity", help),
    }
}

fn replacement(name: &str, is_f64: bool, through: Option<&Frame>) -> String {
    let function = match name {
        "sin" | "cos" | "exp" | "atan2" => name,
        "sincos" => "sin_cos",
        "log" => "ln",
        "pow" => "powf",
        "fmod" => "wrap",
        "tan" => return "divide the two results of `ecs::math::sin_cos`".into(),
        "atan" | "asin" | "acos" => return "write it with `ecs::math::atan2`".into(),
        "exp2" | "cbrt" => return "write it with `ecs::math::powf`".into(),
        "log2" | "log10" => return "multiply `ecs::math::ln` by a constant".into(),
        "sinh" | "cosh" | "tanh" | "expm1" => return "write it with `ecs::math::exp`".into(),
        "powi" => return "multiply it out, or use `ecs::math::powf`".into(),
        "hypot" => return "write `(x * x + y * y).sqrt()`".into(),
        "fma" => return "write `a * b + c`".into(),
        "floor" | "ceil" | "trunc" | "round" | "rint" | "roundeven" | "nearbyint" => {
            return "use `ecs::math::floor_to_i32`, since only AVX2 and later round vectors".into();
        }
        "memcpy" | "memmove" | "memset" => {
            return "copy less: keep large values out of this system's components".into();
        }
        _ => return format!("compute `{name}` beforehand, or {MARK}"),
    };
    match through {
        // The sine and the cosine of one angle become one call only after this stage.
        Some(call) if ["sin", "cos"].contains(&function) => {
            format!("write out `{}` with `ecs::math::sin_cos`", short_name(&call.function))
        }
        Some(call) => format!("write out `{}` with `ecs::math::{function}`", short_name(&call.function)),
        None if is_f64 => format!("use `ecs::math::{function}`, on `f32`"),
        None => format!("use `ecs::math::{function}`"),
    }
}

pub fn panic(candidate: &LoopInstruction<'_>) -> Option<Words> {
    let LoopInstruction { study, block, .. } = *candidate;
    let mut exits =
        study.function.successors(block).filter(|next| candidate.is_branch() && !study.blocks.body.contains(next));
    let call = exits.find_map(|next| study.function.panic_from(next))?;
    let name = call.callee().map(demangle).unwrap_or_default();
    // The call tells best what was written, unless several lines share it.
    let at_call = study.function.frames(call);
    let is_placed = at_call.first().and_then(|frame| frame.place.as_ref()).is_some_and(|place| place.line > 0);
    let written = LoopInstruction { frames: if is_placed { &at_call } else { candidate.frames }, ..*candidate };
    let is_std_call = |names: &[&str]| written.std_call().is_some_and(|call| names.contains(&&*call));
    let is_division = ["_div_", "_rem_"].iter().any(|part| name.contains(part));
    known_part(&name, candidate.frames).or_else(|| {
        Some(match () {
            () if is_division && written.is_written_as(loops::DIVISIONS) => loops::division(),
            () if name.contains("bounds_check") && written.is_written_as(&["index"]) => {
                words("this panics if the index is out of bounds", table(candidate))
            }
            () if is_std_call(&["clamp"]) => {
                words("`clamp` panics if its bounds are out of order", "write `.max(low).min(high)`")
            }
            () if is_std_call(&["unwrap", "expect"]) => {
                words("this panics if there is no value", "use `unwrap_or`, or `let .. else { return }`")
            }
            () if name.ends_with("_overflow") && written.is_written_as(&["add", "sub", "mul", "neg", "sh"]) => words(
                "this panics on overflow",
                "use the `wrapping_` or `saturating_` method, or turn `overflow-checks` off",
            ),
            () if written.is_written_as(&[]) => {
                words("this can panic", "`return` or choose a default in its place, or use `debug_assert!`")
            }
            () => written.in_library("can panic"),
        })
    })
}

/// The fix for an index that is checked.
pub fn table(candidate: &LoopInstruction<'_>) -> String {
    match candidate.line().is_some_and(|line| line.contains(".min(")) {
        true => format!("bind the slice to a variable, and take both the limit and the value from that; or {MARK}"),
        false => TABLE.into(),
    }
}
