//! The `bench` command.

mod build_times;
mod cases;
mod chart;
mod memory;
mod native;
mod options;
mod race;
mod rules;
mod scale;
mod table;

use std::process::ExitCode;
use std::time::Duration;

pub use race::{Runner, duel, verify};
pub use rules::{ADVISED, ON_TRANSFORM};

use crate::{Baseline, Case, Cost, Result, Role, Simd, Workload};
use options::{Command, Options};
use table::{Figure, Row, Unit};

/// Runs the command line over `workloads`, and the scale mode's `cases`.
pub fn main(workloads: Vec<Workload>, cases: &[Case]) -> ExitCode {
    exit_code(run(workloads, cases, compare))
}

/// Runs the command line over `rules`: workloads that are judged together, by their mean and their worst.
pub fn rules_main(rules: Vec<Workload>) -> ExitCode {
    exit_code(run(rules, &[], compare_rules))
}

fn exit_code(outcome: Result<bool>) -> ExitCode {
    match outcome {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::from(2)
        }
    }
}

/// Returns false if `--check` was given and a target was missed.
fn run(
    mut workloads: Vec<Workload>,
    cases: &[Case],
    compare: fn(&[Workload], &Options) -> Result<bool>,
) -> Result<bool> {
    let options = Options::from_env()?;
    for workload in &mut workloads {
        workload.setup.simd = options.simd;
    }
    let all_met = match options.command {
        Command::Table => compare(&workloads, &options)?,
        Command::Scale => {
            let (workloads, cases) = select(&workloads, cases, &options)?;
            println!("{}", machine(options.simd));
            let flat = workloads.is_empty() || scale::run(&workloads, &options);
            (cases.is_empty() || cases::run(&cases, &options)?) && flat
        }
        Command::BuildTimes => report(&build_times::measure(&options)?, &options)?,
        Command::List => {
            let (workloads, cases) = select(&workloads, cases, &options)?;
            for workload in workloads {
                let names: Vec<_> = workload.entries.iter().map(|entry| entry.name).collect();
                println!("{}: {}", workload.name, names.join("; "));
            }
            cases.iter().for_each(|case| println!("{}: a case of `scale`", case.name));
            true
        }
        Command::Resident => memory::report_own(&workloads, &options.filters).map(|()| true)?,
        Command::Serve => native::serve(&workloads, &options.filters).map(|()| true)?,
        Command::Help => {
            print!("{}", options::USAGE);
            true
        }
    };
    Ok(all_met || !options.check)
}

/// A filter that is a whole name selects only that one.
fn select<'a>(
    workloads: &'a [Workload],
    cases: &'a [Case],
    options: &Options,
) -> Result<(Vec<&'a Workload>, Vec<&'a Case>)> {
    let names: Vec<_> = workloads.iter().map(Workload::name).chain(cases.iter().map(|case| case.name)).collect();
    let matches =
        |filter: &str, name: &str| if names.contains(&filter) { name == filter } else { name.contains(filter) };
    for filter in &options.filters {
        if !names.iter().any(|name| matches(filter, name)) {
            return Err(format!("no workload matches `{filter}`; `list` shows them all").into());
        }
    }
    let wanted = |name| options.filters.is_empty() || options.filters.iter().any(|filter| matches(filter, name));
    Ok((
        workloads.iter().filter(|workload| wanted(workload.name)).collect(),
        cases.iter().filter(|case| wanted(case.name)).collect(),
    ))
}

fn compare(workloads: &[Workload], options: &Options) -> Result<bool> {
    let (selected, _) = select(workloads, &[], options)?;
    let mut rows = Vec::new();
    for workload in &selected {
        eprintln!("measuring {}", workload.name);
        rows.push(measure(workload, workloads, options.share(selected.len()), options)?);
    }
    report(&rows, options)
}

fn compare_rules(rules: &[Workload], options: &Options) -> Result<bool> {
    let (selected, _) = select(rules, &[], options)?;
    let share = options.budget.map_or(Duration::from_millis(250), |_| options.share(selected.len()));
    let rows = selected.iter().map(|rule| measure(rule, rules, share, options)).collect::<Result<Vec<_>>>()?;
    let (text, met) = rules::markdown(&rows, options.simd);
    publish(&text, &rows, options).map(|()| met)
}

fn measure(workload: &Workload, all: &[Workload], share: Duration, options: &Options) -> Result<Row> {
    let native = match &options.native {
        Some(program) if !program.is_file() => return Err(format!("there is no program {}", program.display()).into()),
        Some(program) if workload.is_timed() && workload.first(Role::Peer).is_some() => {
            native::entries(program, workload)?
        }
        _ => Vec::new(),
    };
    let entries = workload.entries.iter().chain(&native);
    let entries: Vec<_> = entries.filter(|entry| entry.role == Role::Ours || options.admits(entry.name)).collect();
    let mut labels: Vec<_> = entries.iter().map(|entry| (Some(entry.role), entry.name)).collect();
    let (unit, values) = if workload.cost == Cost::Memory {
        let bytes = entries.iter().map(|entry| memory::in_child(workload, entry));
        (Unit::Bytes, bytes.collect::<Result<_>>()?)
    } else {
        let mut runners: Vec<_> = entries.iter().map(|entry| Runner::new(workload, entry)).collect();
        race::agree(workload, &mut runners)?;
        // A workload that a target names joins this race, since figures drift between races.
        for target in workload.targets() {
            if let Some(Baseline::Workload(name)) = target.baseline() {
                let other = all.iter().find(|other| other.name == name);
                let (other, ours) = other
                    .and_then(|other| Some((other, other.first(Role::Ours)?)))
                    .ok_or_else(|| format!("a target names `{name}`, which is not a workload"))?;
                runners.push(Runner::new(other, ours));
                labels.push((None, name));
            }
        }
        (Unit::Seconds, race::minima(&mut runners, share))
    };
    let figures = labels.into_iter().zip(values).map(|((role, name), value)| Figure { role, name, value });
    Ok(Row { name: workload.name, unit, figures: figures.collect(), targets: workload.targets().collect() })
}

fn report(rows: &[Row], options: &Options) -> Result<bool> {
    publish(&table::markdown(rows, options.all), rows, options)?;
    Ok(rows.iter().all(|row| row.met() != Some(false)))
}

/// Prints `text`, and draws the chart if it was asked for.
fn publish(text: &str, rows: &[Row], options: &Options) -> Result<()> {
    let machine = machine(options.simd);
    println!("{machine}\n\n{text}");
    if let Some(path) = &options.chart {
        std::fs::write(path, chart::svg(rows, &machine)?)
            .map_err(|error| format!("cannot write {}: {error}", path.display()))?;
    }
    Ok(())
}

fn machine(simd: Simd) -> String {
    let info = std::fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
    let model = info.lines().find_map(|line| line.strip_prefix("model name")?.split_once(": "));
    let cpu = model.map_or(std::env::consts::ARCH, |(_, name)| name);
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let level = match simd {
        Simd::Baseline => "baseline vectors",
        Simd::Avx2 => "AVX2",
        Simd::Avx512 => "AVX-512",
    };
    let build = if cfg!(debug_assertions) { ", UNOPTIMISED BUILD" } else { "" };
    format!("{cpu}, {cores} cores, {level}{build}")
}
