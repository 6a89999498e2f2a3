//! `cargo ecs`: builds a project, and reads from its optimised LLVM IR which systems were vectorised.

mod advice;
mod cargo;
mod costs;
mod ir;
mod options;
mod report;
mod source;
mod study;
mod systems;
mod target;
mod verdict;
mod wrapper;

use advice::Adviser;
use anyhow::{Result, ensure};
use cargo::Crate;
use costs::Costs;
use ir::program::{Program, definitions};
use options::{Level, Options};
use report::Report;
use source::Sources;
use std::collections::BTreeMap;
use std::process::ExitCode;
use systems::System;

fn main() -> ExitCode {
    let outcome = if wrapper::is_active() { wrapper::run() } else { run(&Options::from_arguments()) };
    outcome.unwrap_or_else(|error| {
        report::error(&error);
        ExitCode::from(2)
    })
}

fn run(options: &Options) -> Result<ExitCode> {
    let costs = options.costs.as_deref().map(Costs::read).transpose()?;
    let (sources, crates) = cargo::build(&options.cargo)?;
    let module = crates.iter().flat_map(|built| &built.modules).next();
    let level = module.map_or(Ok(Level::Baseline), |module| options.level(&module.triple))?;
    let mut reports = judge(&crates, &sources, level);
    ensure!(!(options.deny && reports.is_empty()), "`--deny` has found {}", report::NO_SYSTEMS);
    if let Some(costs) = costs {
        reports.iter_mut().for_each(|report| report.percent = costs.percent(&report.path));
        let has_any = reports.is_empty() || reports.iter().any(|report| report.percent.is_some());
        ensure!(has_any, "the profile has none of these systems; select the program that printed it");
        reports.sort_by(|a, b| b.percent.unwrap_or(-1.0).total_cmp(&a.percent.unwrap_or(-1.0)));
    }
    report::print(&reports, &sources, options, level)?;
    let is_denied = options.deny && reports.iter().any(|report| report.verdict == verdict::Verdict::NotVectorised);
    Ok(ExitCode::from(u8::from(is_denied)))
}

/// The systems of the selected crates, in the order of the source.
fn judge(crates: &[Crate], sources: &Sources, level: Level) -> Vec<Report> {
    let mut reports = BTreeMap::new();
    for root in crates.iter().filter(|built| built.is_selected) {
        let libraries = crates.iter().filter(|built| !built.is_program).flat_map(|library| &library.modules);
        let program = Program::new(libraries.chain(&root.modules));
        // A program has also what it takes from libraries.
        for definition in program.reach(root.modules.iter().flat_map(definitions), |_| root.is_program) {
            let Some(system) = System::of(&program, definition, level) else { continue };
            let Some(place) = sources.definition(&system) else { continue };
            let is_home = |built: &&Crate| built.modules.iter().any(|module| std::ptr::eq(module, definition.module));
            reports.entry((place.clone(), system.path.clone())).or_insert_with(|| {
                let adviser = Adviser { program: &program, sources, system: &system, crates };
                let (verdict, findings) = verdict::judge(&adviser, crates.iter().find(is_home).unwrap_or(root));
                Report { path: system.path.clone(), place, verdict, findings, percent: None }
            });
        }
    }
    reports.into_values().collect()
}
