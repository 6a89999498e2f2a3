//! The `bench` command.

mod build_times;
mod chart;
mod memory;
mod options;
mod race;
mod scale;
mod table;

use std::process::ExitCode;
use std::time::Duration;

pub use race::{Runner, verify};

use crate::{Baseline, Cost, Result, Role, Simd, Workload};
use options::{Command, Options};
use table::{Figure, Row, Unit};

/// Runs the command line over `workloads`.
pub fn main(workloads: Vec<Workload>) -> ExitCode {
    match run(workloads) {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::from(2)
        }
    }
}

/// Returns false if `--check` was given and a target was missed.
fn run(mut workloads: Vec<Workload>) -> Result<bool> {
    let options = Options::from_env()?;
    for workload in &mut workloads {
        workload.setup.simd = options.simd;
    }
    let all_met = match options.command {
        Command::Table => compare(&workloads, &options)?,
        Command::Scale => scale::run(&select(&workloads, &options)?, &options),
        Command::BuildTimes => report(&build_times::measure(&options)?, &options)?,
        Command::List => {
            for workload in select(&workloads, &options)? {
                let names: Vec<_> = workload.entries.iter().map(|entry| entry.name).collect();
                println!("{}: {}", workload.name, names.join("; "));
            }
            true
        }
        Command::Resident => memory::report_own(&workloads, &options.filters).map(|()| true)?,
        Command::Help => {
            print!("{}", options::USAGE);
            true
        }
    };
    Ok(all_met || !options.check)
}

/// A filter that is a workload's whole name selects only that one.
fn select<'a>(workloads: &'a [Workload], options: &Options) -> Result<Vec<&'a Workload>> {
    let matches = |filter: &String, name: &str| {
        let exact = workloads.iter().any(|workload| workload.name == filter);
        if exact { name == filter } else { name.contains(filter) }
    };
    for filter in &options.filters {
        if !workloads.iter().any(|workload| matches(filter, workload.name)) {
            return Err(format!("no workload matches `{filter}`; `list` shows them all").into());
        }
    }
    let wanted = |name| options.filters.is_empty() || options.filters.iter().any(|filter| matches(filter, name));
    Ok(workloads.iter().filter(|workload| wanted(workload.name)).collect())
}

fn compare(workloads: &[Workload], options: &Options) -> Result<bool> {
    let selected = select(workloads, options)?;
    let share = options.budget / selected.len().max(1) as u32;
    let mut rows = Vec::new();
    for workload in selected {
        eprintln!("measuring {}", workload.name);
        rows.push(measure(workload, workloads, share, options)?);
    }
    report(&rows, options)
}

fn measure(workload: &Workload, all: &[Workload], share: Duration, options: &Options) -> Result<Row> {
    let entries: Vec<_> =
        workload.entries.iter().filter(|entry| entry.role == Role::Ours || options.admits(entry.name)).collect();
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
    let machine = machine(options.simd);
    println!("{machine}\n\n{}", table::markdown(rows, options.all));
    if let Some(path) = &options.chart {
        std::fs::write(path, chart::svg(rows, &machine)?)
            .map_err(|error| format!("cannot write {}: {error}", path.display()))?;
    }
    Ok(rows.iter().all(|row| row.met() != Some(false)))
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
