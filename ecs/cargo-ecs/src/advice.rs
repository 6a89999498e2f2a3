//! Finds in a loop what holds it back, and words the fix.

use crate::binary::{Callee, Frame, Place};
use crate::code::carried::feeds_itself;
use crate::code::kinds::{self, Kind, kind};
use crate::code::study::Study;
use crate::source::Sources;
use crate::systems::{identifier, short_name, split_arguments};
use iced_x86::{FlowControl, Mnemonic};

#[derive(Clone, PartialEq)]
pub struct Finding {
    /// `None` if only the system as a whole can be blamed.
    pub place: Option<Place>,
    pub label: String,
    pub help: String,
}

/// A label and its help.
type Words = (String, String);

fn words(label: impl Into<String>, help: impl Into<String>) -> Words {
    (label.into(), help.into())
}

const MARK: &str = "mark the system `scalar`";
const TABLE: &str = "write `let Some(last) = table.len().checked_sub(1) else { return }`, and `table[index.min(last)]`";
const TIME: &str = "keep the time as seconds in an `f32`, or as nanoseconds in a `u64`";
/// From this size on, vectors of one field take more work to assemble than to use.
const WIDE: u64 = 12;

pub fn one_at_a_time() -> Finding {
    let label = "pairs are visited one at a time".into();
    Finding {
        place: None,
        label,
        help: format!(
            "{MARK}. A pair loop can vectorise over an exclusive relation whose targets it only reads, \
         or over `Near` if it writes only small components of its source"
        ),
    }
}

/// Why these loops are scalar.
pub fn causes(loops: &[Study<'_>], sources: &Sources) -> Vec<Finding> {
    let mut findings = collect(loops, sources, |study, at, frames| {
        [call, panic, carried, lane_by_lane, library_type].iter().find_map(|find| find(study, at, frames))
    });
    if findings.is_empty() {
        findings = collect(loops, sources, inner_loop);
    }
    if findings.is_empty() {
        findings = collect(loops, sources, |study, at, frames| {
            checked_load(study, at, frames)
                .or_else(|| timer(study, at, frames))
                .or_else(|| branch_on_enum(study, at, frames, sources))
        });
    }
    // Splitting only slows a loop that may have to stay scalar.
    if !findings.iter().any(|finding| finding.help.ends_with(MARK)) {
        findings.extend(wide_components(loops.iter()));
    }
    if findings.is_empty() {
        findings = collect(loops, sources, |study, at, _| is_branch(study, at).then(unknown));
        findings.retain(|finding| finding.place.is_some());
        findings.truncate(1);
    }
    if findings.is_empty() {
        let (label, help) = unknown();
        findings.push(Finding { place: None, label, help });
    }
    findings
}

/// What slows these vector loops.
pub fn improvements(loops: &[Study<'_>], sources: &Sources) -> Vec<Finding> {
    let mut findings = collect(loops, sources, lane_by_lane);
    findings.extend(wide_components(
        loops.iter().filter(|study| 2 * study.count(Kind::Shuffle) > study.count(Kind::Packed)),
    ));
    findings
}

/// Asks about each instruction, and keeps one finding for each line and help.
fn collect(
    loops: &[Study<'_>],
    sources: &Sources,
    find: impl Fn(&Study<'_>, usize, &[Frame]) -> Option<Words>,
) -> Vec<Finding> {
    let mut findings = Vec::new();
    for study in loops {
        for (at, _) in study.instructions() {
            let frames = study.frames(at);
            if let Some((label, help)) = find(study, at, &frames) {
                findings.push(Finding { place: sources.own_place(&frames), label, help });
            }
        }
    }
    findings.sort_by_key(|finding| (finding.place.is_none(), finding.place.clone()));
    let mut kept = Vec::<Finding>::new();
    for finding in findings {
        let line = |finding: &Finding| finding.place.as_ref().map(|place| (place.file.clone(), place.line));
        if !kept.iter().any(|old| old.help == finding.help && (finding.place.is_none() || line(old) == line(&finding)))
        {
            kept.push(finding);
        }
    }
    kept
}

/// Whether one of the functions is in this module, or is a method of a type there.
fn is_within(frames: &[Frame], path: &str) -> bool {
    frames.iter().any(|frame| is_in(&frame.function, path))
}

fn is_in(function: &str, path: &str) -> bool {
    function.trim_start_matches('<').starts_with(path)
}

fn is_branch(study: &Study<'_>, at: usize) -> bool {
    matches!(study.function.code[at].flow_control(), FlowControl::ConditionalBranch | FlowControl::IndirectBranch)
}

fn unknown() -> Words {
    words(
        "the cause is unknown",
        format!("take parts out of the body until it vectorises, and move them to a second system; or {MARK}"),
    )
}

fn division() -> Words {
    words(
        "no vector instruction divides integers",
        "divide by a constant; to wrap a counter, write `if next < count { next } else { 0 }`",
    )
}

/// The fix for a search, which no loop can do for several entities at once.
fn search(is_inside: impl Fn(&str) -> bool) -> Option<Words> {
    if is_inside("ecs::query::Query") || is_inside("ecs::query::iter") {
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

fn call(study: &Study<'_>, at: usize, frames: &[Frame]) -> Option<Words> {
    if !study.function.is_call(at) {
        return None;
    }
    let Some(Callee { name, .. }) = study.function.callee(at) else {
        let help = format!("call the function by name, through a generic parameter or a `match`; or {MARK}");
        return Some(words("this calls through a pointer for each entity", help));
    };
    // An iterator's methods are in `core`, and have the query among their arguments.
    if let Some(words) =
        known_part(&name, frames).or_else(|| search(|path| is_in(&name, "core::") && name.contains(path)))
    {
        return Some(words);
    }
    if !name.contains("::") || is_in(&name, "compiler_builtins::") {
        return Some(words("this calls the C library for each entity", c_function(&identifier(&name), frames)));
    }
    let function = identifier(&name);
    let help = match ["core::", "std::", "alloc::", "ecs::"].iter().any(|path| is_in(&name, path)) {
        true if function == "write_batch" => "call `write` for each event".into(),
        true => format!("move this to a second system, or {MARK}"),
        false => format!("put `#[inline(always)]` on `{function}`"),
    };
    Some(words(format!("`{function}` is not inlined, and is called for each entity"), help))
}

fn c_function(name: &str, frames: &[Frame]) -> String {
    let (stem, is_f32) = name.strip_suffix('f').map_or((name, false), |stem| (stem, true));
    let function = match stem {
        "sin" | "cos" | "exp" | "atan2" => stem,
        "sincos" => "sin_cos",
        "log" => "ln",
        "pow" => "powf",
        "fmod" => "wrap",
        "tan" => return "divide the two results of `ecs::math::sin_cos`".into(),
        "atan" | "asin" | "acos" => return "write it with `ecs::math::atan2`".into(),
        "exp2" | "cbrt" => return "write it with `ecs::math::powf`".into(),
        "log2" | "log10" => return "multiply `ecs::math::ln` by a constant".into(),
        "sinh" | "cosh" | "tanh" | "expm1" => return "write it with `ecs::math::exp`".into(),
        "hypot" => return "write `(x * x + y * y).sqrt()`".into(),
        "fma" => return "write `a * b + c`".into(),
        "floor" | "ceil" | "trunc" | "round" | "rint" => {
            return "use `ecs::math::floor_to_i32`, since only AVX2 and later round vectors".into();
        }
        "memcpy" | "memmove" | "memset" => {
            return "copy less: keep large values out of this system's components".into();
        }
        _ => return format!("compute `{name}` beforehand, or {MARK}"),
    };
    let through = frames.iter().rfind(|frame| is_in(&frame.function, "glam::"));
    match through {
        Some(frame) => format!("write out `{}` with `ecs::math::{function}`", short_name(&frame.function)),
        None if is_f32 => format!("use `ecs::math::{function}`"),
        None => format!("use `ecs::math::{function}`, on `f32`"),
    }
}

fn panic(study: &Study<'_>, at: usize, frames: &[Frame]) -> Option<Words> {
    let function = study.function;
    let call = function
        .successors(at)
        .filter(|next| !study.shape.body.contains(next))
        .find_map(|next| function.panic_from(next))?;
    let (name, at_call) = (function.callee(call).map(|callee| callee.name).unwrap_or_default(), study.frames(call));
    let is_clamp = frames.iter().chain(&at_call).any(|frame| identifier(&frame.function).starts_with("clamp"));
    Some(match known_part(&name, frames) {
        Some(words) => words,
        None if name.ends_with("by_zero") => division(),
        None if name.contains("bounds_check") || name.contains("slice::index") => {
            words("this panics if the index is out of bounds", TABLE)
        }
        None if is_clamp => words("`clamp` panics if its bounds are out of order", "write `.max(low).min(high)`"),
        None if name.contains("unwrap_failed") || name.contains("expect_failed") => {
            words("this panics if there is no value", "use `unwrap_or`, or `let .. else { return }`")
        }
        None if name.ends_with("_overflow") => words(
            "this panics on overflow",
            "use the `wrapping_` or `saturating_` method, or turn `overflow-checks` off",
        ),
        None => words("this can panic", "`return` or choose a default in its place, or use `debug_assert!`"),
    })
}

fn carried(study: &Study<'_>, at: usize, _: &[Frame]) -> Option<Words> {
    let instruction = &study.function.code[at];
    let name = kinds::name(instruction);
    let is_float_sum = ["add", "sub", "mul", "min", "max"].iter().any(|start| name.starts_with(start))
        && kinds::width(instruction) > 0;
    let is_mixing = ["shl", "shr", "rol", "ror", "rorx", "imul", "mulx"].contains(&&*name);
    let is_in_inner_loop = study.inner.iter().any(|inner| inner.body.contains(&at));
    if !(is_float_sum || is_mixing) || is_in_inner_loop || !feeds_itself(study.function, &study.shape, &study.pace, at)
    {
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

fn lane_by_lane(study: &Study<'_>, at: usize, _: &[Frame]) -> Option<Words> {
    match kind(&study.function.code[at]) {
        Kind::Cast => Some(words(
            "this converts one float at a time",
            "use `ecs::math::floor_to_i32`, which differs from `as i32` only by rounding negative numbers down",
        )),
        Kind::Division => Some(division()),
        _ => None,
    }
}

fn library_type(study: &Study<'_>, at: usize, frames: &[Frame]) -> Option<Words> {
    let is_sse = |frame: &Frame| is_in(&frame.function, "glam::") && frame.function.contains("::sse2::");
    if kind(&study.function.code[at]) == Kind::Packed && frames.iter().any(is_sse) {
        return Some(words(
            "glam's `Quat`, `Vec3A`, `Vec4` and matrices fill a vector with one entity",
            "turn on glam's feature `scalar-math`",
        ));
    }
    is_branch(study, at).then(|| search(|path| is_within(frames, path)))?
}

fn inner_loop(study: &Study<'_>, at: usize, _: &[Frame]) -> Option<Words> {
    let leaves = |inner: &crate::code::flow::Loop| {
        inner.body.contains(&at) && study.function.successors(at).any(|next| !inner.body.contains(&next))
    };
    study.inner.iter().any(leaves).then(|| {
        words(
            "this loop runs anew for each entity",
            format!("give it a small constant length, so that it is unrolled; or {MARK}"),
        )
    })
}

fn checked_load(study: &Study<'_>, at: usize, frames: &[Frame]) -> Option<Words> {
    let is_get = |frame: &Frame| is_in(&frame.function, "[") && identifier(&frame.function) == "get";
    (study.function.code[at].mnemonic() == Mnemonic::Cmp && frames.iter().any(is_get))
        .then(|| words("this loads for only some of the entities", TABLE))
}

fn timer(study: &Study<'_>, at: usize, frames: &[Frame]) -> Option<Words> {
    (is_branch(study, at) && is_within(frames, "ecs::timer::Timer"))
        .then(|| words("a `Timer` needs the 64-bit lanes of AVX-512", format!("{TIME}; or {MARK}")))
}

/// The machine code shows only branches, so the line tells whether they come from a `match`.
fn branch_on_enum(study: &Study<'_>, at: usize, frames: &[Frame], sources: &Sources) -> Option<Words> {
    let line = is_branch(study, at).then(|| sources.line(&sources.own_place(frames)?))??;
    line.split(|letter: char| !letter.is_alphanumeric() && letter != '_').any(|word| word == "match").then(|| {
        words(
            "LLVM takes a `match` on three or more variants for a way out of the loop",
            "write a chain of `if let` that ends in `else`",
        )
    })
}

fn wide_components<'a>(loops: impl Iterator<Item = &'a Study<'a>>) -> Vec<Finding> {
    let mut found = Vec::new();
    // A slice cannot be split.
    for study in loops.filter(|study| study.has_rows) {
        for (at, _) in study.instructions() {
            found.extend(
                study.entity_size(at).filter(|&size| size >= WIDE).map(|size| (size, component(&study.frames(at)))),
            );
        }
    }
    found.sort();
    found.dedup();
    let is_named = |size: u64| found.iter().any(|(other, name)| *other == size && name.is_some());
    let findings = found.iter().rev().filter(|(size, name)| name.is_some() || !is_named(*size)).map(|(size, name)| {
        let (subject, object) = match name {
            Some(name) => (format!("`{name}`"), format!("`{name}`")),
            None => (
                "a component".into(),
                format!("the component of {size} bytes, or move the fields in use to a smaller one"),
            ),
        };
        let label = format!("{subject} has {size} bytes, so the values of one field are far apart");
        Finding { place: None, label, help: format!("put `#[component(split)]` on {object}") }
    });
    findings.collect()
}

/// The component that the loop copies in or out here.
fn component(frames: &[Frame]) -> Option<String> {
    let held = frames.iter().find_map(|frame| frame.function.strip_prefix("<ecs::storage::held::"))?;
    Some(short_name(split_arguments(held.split_once('<')?.1).first()?))
}
