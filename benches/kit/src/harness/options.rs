//! The command line.

use std::path::PathBuf;
use std::time::Duration;

use lexopt::prelude::*;

use crate::{Result, Simd};

pub(super) const USAGE: &str = "\
Usage: bench [COMMAND] [FILTER...] [OPTIONS]

Without a command, races the contestants of each workload and prints a Markdown table.
A filter is a workload's name, or else a part of several names.

Commands:
  scale          our cost per entity at ten times the size, and with 10,000 archetypes;
                 then worlds and schedules of awkward shapes, which `scale shape/` runs alone
  build-times    a cold build of a hello world, and a rebuild of 100 systems (minutes)
  list           the workloads and their contestants

Options:
  --budget SECS  time to share among the chosen workloads, set-up aside
                 [default: 30, or 0.25 for each rule of `everyday`]
  --simd LEVEL   cap ecs and the hand-written loops at baseline, avx2 or avx512
  --only NAME    leave out the other contestants whose name lacks NAME; may be repeated
  --native FILE  also race the peers of FILE: this program, built with `-C target-cpu=native`
  --all          also list every contestant's figure
  --chart FILE   draw the table as an SVG
  --check        exit with 1 if a target is missed
";

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Command {
    Table,
    Scale,
    BuildTimes,
    List,
    /// The child process of a memory measurement.
    Resident,
    /// The child process of `--native`.
    Serve,
    Help,
}

pub(super) struct Options {
    pub command: Command,
    pub filters: Vec<String>,
    pub budget: Option<Duration>,
    pub simd: Simd,
    only: Vec<String>,
    pub native: Option<PathBuf>,
    pub all: bool,
    pub chart: Option<PathBuf>,
    pub check: bool,
}

impl Options {
    pub fn from_env() -> Result<Self> {
        let mut options = Self {
            command: Command::Table,
            filters: Vec::new(),
            budget: None,
            simd: Simd::detect(),
            only: Vec::new(),
            native: None,
            all: false,
            chart: None,
            check: false,
        };
        let mut parser = lexopt::Parser::from_env();
        while let Some(argument) = parser.next()? {
            match argument {
                Long("budget") => options.budget = Some(parser.value()?.parse_with(seconds)?),
                Long("simd") => options.simd = parser.value()?.parse_with(level)?.min(Simd::detect()),
                Long("only") => options.only.push(parser.value()?.string()?),
                Long("native") => options.native = Some(parser.value()?.into()),
                Long("all") => options.all = true,
                Long("chart") => options.chart = Some(parser.value()?.into()),
                Long("check") => options.check = true,
                Long("help") | Short('h') => options.command = Command::Help,
                Value(word) => options.take_word(word.string()?),
                _ => return Err(argument.unexpected().into()),
            }
        }
        Ok(options)
    }

    fn take_word(&mut self, word: String) {
        let first = self.command == Command::Table && self.filters.is_empty();
        match word.as_str() {
            "scale" if first => self.command = Command::Scale,
            "build-times" if first => self.command = Command::BuildTimes,
            "list" if first => self.command = Command::List,
            "resident" if first => self.command = Command::Resident,
            "serve" if first => self.command = Command::Serve,
            _ => self.filters.push(word),
        }
    }

    /// The time for each of so many workloads.
    pub fn share(&self, workloads: usize) -> Duration {
        self.budget.unwrap_or(Duration::from_secs(30)) / workloads.max(1) as u32
    }

    /// Whether `--only` lets the contestant of this name take part.
    pub fn admits(&self, name: &str) -> bool {
        self.only.is_empty() || self.only.iter().any(|part| name.contains(part))
    }
}

fn seconds(text: &str) -> std::result::Result<Duration, &'static str> {
    let seconds = text.parse().ok().and_then(|number| Duration::try_from_secs_f64(number).ok());
    seconds.ok_or("expected a number of seconds")
}

fn level(text: &str) -> std::result::Result<Simd, &'static str> {
    match text {
        "baseline" => Ok(Simd::Baseline),
        "avx2" => Ok(Simd::Avx2),
        "avx512" => Ok(Simd::Avx512),
        _ => Err("expected baseline, avx2 or avx512"),
    }
}
