//! Finds in a loop what holds it back, and words the fix.
//!
//! A fix must be one that the user can make. So it speaks only of what their own line says, and of their own types.

mod calls;
mod loops;

use crate::cargo::Crate;
use crate::ir::debug::{Frame, Place, is_in, is_within};
use crate::ir::function::Function;
use crate::ir::instruction::Instruction;
use crate::ir::layout;
use crate::ir::program::Program;
use crate::source::{Sources, is_std};
use crate::study::Study;
use crate::systems::{Shape, System, identifier, short_name, split_arguments};
use std::collections::BTreeSet;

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

pub fn one_at_a_time(system: &System<'_>) -> Finding {
    let rule = match system.is_near {
        true => "A loop over `Near` can vectorise if it writes only small components of its source",
        false => {
            "A pair loop can vectorise over an exclusive relation, if it only reads targets and writes nothing that it reads of them"
        }
    };
    Finding { place: None, label: "pairs are visited one at a time".into(), help: format!("{MARK}. {rule}") }
}

pub fn unoptimised(Crate { package, opt_level, .. }: &Crate) -> Finding {
    let quote = if opt_level.starts_with(char::is_alphabetic) { "\"" } else { "" };
    Finding {
        place: None,
        label: format!("the compiler vectorises no loop at `opt-level = {quote}{opt_level}{quote}`"),
        help: format!("set `opt-level = 3` in the profile, or in its table `package.{package}`"),
    }
}

pub struct Adviser<'a> {
    pub program: &'a Program<'a>,
    pub sources: &'a Sources,
    pub system: &'a System<'a>,
    pub crates: &'a [Crate],
}

/// An instruction of a loop.
struct LoopInstruction<'a> {
    adviser: &'a Adviser<'a>,
    study: &'a Study<'a>,
    block: usize,
    instruction: &'a Instruction<'a>,
    frames: &'a [Frame],
}

impl<'a> Adviser<'a> {
    /// Why these loops are scalar.
    pub fn causes(&self, studies: &[Study<'_>]) -> Vec<Finding> {
        use {calls::*, loops::*};
        let tiers: [&[Rule]; 4] = [
            &[call, panic, carried, lane_by_lane, library_type],
            &[inner_loop],
            &[checked_load, timer, branch_on_enum],
            &[load_in_branch],
        ];
        let mut found = tiers.into_iter().map(|rules| self.collect(studies, rules));
        let mut findings = found.find(|findings| !findings.is_empty()).unwrap_or_default();
        // Splitting only slows a loop that may have to stay scalar.
        if !findings.iter().any(|finding| finding.help.ends_with(MARK)) {
            findings.extend(self.wide_components(studies.iter()));
        }
        if findings.is_empty() {
            let help =
                format!("take parts out of the body until it vectorises, and move them to a second system; or {MARK}");
            findings.push(Finding { place: None, label: "the cause is unknown".into(), help });
        }
        findings
    }

    /// What slows these vector loops.
    pub fn improvements(&self, studies: &[Study<'_>]) -> Vec<Finding> {
        let mut findings = self.collect(studies, &[loops::lane_by_lane]);
        findings.retain(|finding| !finding.help.ends_with(MARK));
        findings.extend(self.wide_components(studies.iter().filter(|study| study.is_busy_shuffling())));
        findings
    }

    /// Each `nearest_where` whose test looks into a `Query`.
    pub fn searches_with_lookups(&self) -> Vec<Finding> {
        let is_search = |name: &str| name.contains("::nearest_where<");
        let is_followed =
            |name: String| is_search(&name) || name.contains(&self.system.path) || self.is_own_path(&name);
        let code =
            self.program.reach(self.system.code.iter().copied(), |it| it.is_function() && is_followed(it.name()));
        let mut findings = Vec::new();
        for definition in code.into_iter().filter(|definition| definition.module.mentions(SEARCH)) {
            let function = Function::parse(definition);
            for instruction in function.instructions() {
                let frames = function.frames(instruction);
                let Some(search) = frames.iter().position(|frame| is_search(&frame.function)) else { continue };
                let callee = instruction.callee().and_then(|symbol| self.program.resolve(function.module, symbol));
                let callee_looks_up = || {
                    callee
                        .filter(|callee| callee.is_function() && !is_search(&callee.name()))
                        .map(Function::parse)
                        .is_some_and(|callee| callee.instructions().any(|it| is_within(&callee.frames(it), QUERY)))
                };
                if is_within(&frames[..search], QUERY) || callee_looks_up() {
                    findings.push(Finding {
                        place: self.sources.own_place(&frames),
                        label: "`nearest_where` makes this lookup for each candidate".into(),
                        help: "to choose by a component's value, take `Nearby<P, F, ThatComponent>` and call `with_key` or \
                               `without_key`; to choose by what an entity has, put that in the filter `F`".into(),
                    });
                }
            }
        }
        distinct(findings)
    }

    fn is_own_path(&self, path: &str) -> bool {
        self.crates.iter().any(|own| !own.modules.is_empty() && is_in(path, &format!("{}::", own.name)))
    }

    /// Asks the rules about each instruction.
    fn collect(&self, studies: &[Study<'_>], rules: &[Rule]) -> Vec<Finding> {
        let mut findings = Vec::new();
        for study in studies {
            for (block, instruction) in study.instructions() {
                let frames = &*study.function.frames(instruction);
                let candidate = LoopInstruction { adviser: self, study, block, instruction, frames };
                if let Some((label, help)) = rules.iter().find_map(|rule| rule(&candidate)) {
                    findings.push(Finding { place: self.sources.own_place(frames), label, help });
                }
            }
        }
        distinct(findings)
    }

    fn wide_components<'s>(&self, studies: impl Iterator<Item = &'s Study<'s>>) -> Vec<Finding> {
        let mut found = BTreeSet::new();
        // A slice cannot be split.
        for study in studies.filter(|study| study.shape == Shape::Rows) {
            for (_, step) in study.instructions().filter(|(_, instruction)| instruction.opcode == "getelementptr") {
                let element = ["inbounds ", "nusw ", "nuw "]
                    .iter()
                    .fold(step.arguments, |rest, flag| rest.trim_start_matches(flag));
                let size =
                    layout::size(study.function.module, element).map(|(size, _)| size).filter(|&size| size >= WIDE);
                found.extend(size.and_then(|size| Some((size, component(&study.function.frames(step))?))));
            }
        }
        let findings = found.into_iter().rev().filter(|(_, path)| self.is_own_path(path)).map(|(size, path)| {
            let name = short_name(&path);
            let label = format!("`{name}` has {size} bytes, so the values of one field are far apart");
            Finding { place: None, label, help: format!("put `#[component(split)]` on `{name}` if it is `Copy`, or move the fields in use to a smaller component") }
        });
        findings.collect()
    }
}

type Rule = fn(&LoopInstruction<'_>) -> Option<Words>;

const SEARCH: &str = "nearest_where";
const QUERY: &str = "ecs::query::Query";

/// Keeps one finding for each line and help.
fn distinct(mut findings: Vec<Finding>) -> Vec<Finding> {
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

/// The component whose column the loop steps along here.
fn component(frames: &[Frame]) -> Option<String> {
    let arguments = frames.iter().find_map(|frame| frame.function.strip_prefix("<ecs::param::row::finder::Finder<"))?;
    Some(split_arguments(arguments).first()?.to_string())
}

impl LoopInstruction<'_> {
    fn is_branch(&self) -> bool {
        self.study.function.successors(self.block).count() > 1 && self.instruction.targets().next().is_some()
    }

    /// The user's line, without its comment.
    fn line(&self) -> Option<String> {
        let line = self.adviser.sources.line(&self.adviser.sources.own_place(self.frames)?)?;
        line.split("//").next().map(String::from)
    }

    /// The name of the function of `std` that the user's line calls, if the instruction is a part of one.
    fn std_call(&self) -> Option<String> {
        let call = self.adviser.sources.library_call(self.frames)?;
        call.place.as_ref().is_some_and(|place| is_std(&place.file)).then(|| identifier(&call.function))
    }

    /// Whether the user's own line has the instruction, as an operator or through one of these functions of `std`.
    fn is_written_as(&self, functions: &[&str]) -> bool {
        self.adviser.sources.library_call(self.frames).is_none()
            || self.std_call().is_some_and(|name| functions.iter().any(|function| name.starts_with(function)))
    }

    /// For a cause that lies within a library, where the user cannot change it. `does` is a verb with its object.
    fn in_library(&self, does: &str) -> Words {
        let call =
            self.adviser.sources.library_call(self.frames).filter(|_| self.adviser.system.is_in_body(self.frames));
        match call
            .map(|call| identifier(&call.function))
            .filter(|name| !name.starts_with('{') && !name.starts_with("call"))
        {
            Some(name) => words(format!("`{name}` {does}"), format!("move this to a second system, or {MARK}")),
            None => words(
                format!("the loop {does}"),
                format!("take parts out of the system until it vectorises, or {MARK}"),
            ),
        }
    }
}
