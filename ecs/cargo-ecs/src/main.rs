//! `cargo ecs`: builds a project, and reads from its machine code which systems were vectorised.

mod advice;
mod binary;
mod cargo;
mod code;
mod options;
mod report;
mod source;
mod systems;
mod verdict;

use anyhow::{Context, Result, ensure};
use binary::Binary;
use options::Options;
use report::Report;
use std::collections::BTreeMap;
use std::process::ExitCode;

fn main() -> ExitCode {
    let outcome = if cargo::is_wrapper() { cargo::wrap_rustc() } else { run(&Options::from_arguments()) };
    outcome.unwrap_or_else(|error| {
        report::error(&error);
        ExitCode::from(2)
    })
}

fn run(options: &Options) -> Result<ExitCode> {
    let is_supported = match &options.cargo.target {
        Some(target) => target.starts_with("x86_64-") && target.contains("-linux-"),
        None => cfg!(all(target_arch = "x86_64", target_os = "linux")),
    };
    ensure!(is_supported, binary::UNSUPPORTED);
    let (sources, files) = cargo::build(options)?;
    let level = options.level();
    let mut reports = BTreeMap::new();
    for cargo::Linked { file, own_names } in files {
        let binary = Binary::open(&file).with_context(|| format!("cannot read {}", file.display()))?;
        for system in systems::find(&binary, own_names.as_ref(), level) {
            let Some(place) = sources.definition(&binary, &system)? else { continue };
            // A library's system is also in each program that adds it.
            reports.entry((place.clone(), system.path.clone())).or_insert_with(|| {
                let (verdict, findings) = verdict::judge(&binary, &sources, &system);
                Report { system, place, verdict, findings }
            });
        }
    }
    let reports: Vec<_> = reports.into_values().collect();
    report::print(&reports, &sources, options)?;
    let is_denied = options.deny && reports.iter().any(|report| report.verdict == verdict::Verdict::NotVectorised);
    Ok(ExitCode::from(u8::from(is_denied)))
}
