//! The command line.

use anyhow::{Result, bail};
use clap::{Parser, ValueEnum};
use std::fmt;
use std::path::PathBuf;

/// Builds in release, and tells which systems were vectorised and how to fix the others.
#[derive(Parser)]
#[command(bin_name = "cargo ecs", version)]
pub struct Options {
    /// Exit with 1 if a system that is not `scalar` is not vectorised
    #[arg(long)]
    pub deny: bool,
    /// A file with a printed `profile()`: costly systems come first, and negligible ones are left out
    #[arg(long, value_name = "FILE")]
    pub costs: Option<PathBuf>,
    /// The vector level to judge [default: for x86-64 the widest that this CPU has, and else the baseline]
    #[arg(long, value_name = "LEVEL")]
    simd: Option<Level>,
    /// `json` prints one object a line
    #[arg(long, value_name = "FORMAT", default_value = "human")]
    pub message_format: Format,
    #[command(flatten, next_help_heading = "As for `cargo build`")]
    pub cargo: Selection,
}

#[derive(clap::Args)]
pub struct Selection {
    /// A package to build
    #[arg(short, long, value_name = "NAME")]
    package: Vec<String>,
    /// Build every package
    #[arg(long)]
    workspace: bool,
    /// A package to leave out
    #[arg(long, value_name = "NAME")]
    exclude: Vec<String>,
    /// Build the library
    #[arg(long)]
    lib: bool,
    /// A program to build
    #[arg(long, value_name = "NAME")]
    bin: Vec<String>,
    /// Build every program
    #[arg(long)]
    bins: bool,
    /// An example to build
    #[arg(long, value_name = "NAME")]
    example: Vec<String>,
    /// Build every example
    #[arg(long)]
    examples: bool,
    /// Features to turn on
    #[arg(short = 'F', long)]
    features: Vec<String>,
    /// Turn on every feature
    #[arg(long)]
    all_features: bool,
    /// Leave the default features off
    #[arg(long)]
    no_default_features: bool,
    /// The profile to build with
    #[arg(long, value_name = "NAME", default_value = "release")]
    profile: String,
    /// The platform to build for
    #[arg(long, value_name = "TRIPLE")]
    target: Option<String>,
    /// The project's Cargo.toml
    #[arg(long, value_name = "PATH")]
    manifest_path: Option<String>,
    /// Refuse to change Cargo.lock
    #[arg(long)]
    locked: bool,
    /// Use no network
    #[arg(long)]
    offline: bool,
    /// Hide cargo's progress
    #[arg(short, long)]
    quiet: bool,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Format {
    Human,
    Json,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Level {
    Baseline,
    Avx2,
    Avx512,
}

impl Options {
    /// Cargo passes the subcommand's name first.
    pub fn from_arguments() -> Self {
        Self::parse_from(
            std::env::args_os().enumerate().filter(|(at, word)| *at != 1 || word != "ecs").map(|(_, word)| word),
        )
    }

    /// For code with this LLVM triple.
    pub fn level(&self, triple: &str) -> Result<Level> {
        Ok(match (triple.starts_with("x86_64"), self.simd) {
            (true, level) => level.unwrap_or_else(Level::detect),
            (false, None | Some(Level::Baseline)) => Level::Baseline,
            (false, Some(level)) => bail!("{triple} has no {level}; leave out `--simd`, or name an x86-64 `--target`"),
        })
    }
}

impl Selection {
    pub fn has_libraries(&self) -> bool {
        self.lib || !(self.bins || self.examples) && self.bin.is_empty() && self.example.is_empty()
    }

    /// For every cargo command.
    pub fn project_arguments(&self) -> Vec<String> {
        arguments(
            &[("locked", self.locked), ("offline", self.offline)],
            &[("manifest-path", self.manifest_path.as_slice())],
        )
    }

    /// For the commands that select packages.
    pub fn package_arguments(&self) -> Vec<String> {
        let values = [("package", &self.package[..]), ("exclude", &self.exclude), ("target", self.target.as_slice())];
        [self.project_arguments(), arguments(&[("workspace", self.workspace)], &values)].concat()
    }

    pub fn build_arguments(&self) -> Vec<String> {
        let flags = [
            ("lib", self.lib),
            ("bins", self.bins),
            ("examples", self.examples),
            ("all-features", self.all_features),
            ("no-default-features", self.no_default_features),
            ("quiet", self.quiet),
        ];
        let values = [
            ("bin", &self.bin[..]),
            ("example", &self.example),
            ("features", &self.features),
            ("profile", std::slice::from_ref(&self.profile)),
        ];
        [self.package_arguments(), arguments(&flags, &values)].concat()
    }
}

fn arguments(flags: &[(&str, bool)], values: &[(&str, &[String])]) -> Vec<String> {
    let flags = flags.iter().filter(|(_, is_set)| *is_set).map(|(name, _)| format!("--{name}"));
    let values = values.iter().flat_map(|(name, values)| values.iter().map(move |value| format!("--{name}={value}")));
    flags.chain(values).collect()
}

impl Level {
    fn detect() -> Self {
        #[cfg(target_arch = "x86_64")]
        if is_x86_feature_detected!("avx2") {
            return if is_x86_feature_detected!("avx512vl") { Self::Avx512 } else { Self::Avx2 };
        }
        // Most x86-64 players have AVX2, whatever the developer builds on.
        if cfg!(target_arch = "x86_64") { Self::Baseline } else { Self::Avx2 }
    }

    /// The name of a system's function for this level.
    pub fn kernel(self) -> &'static str {
        match self {
            Self::Baseline => "baseline",
            Self::Avx2 => "avx2",
            Self::Avx512 => "avx512",
        }
    }
}

impl fmt::Display for Level {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Baseline => "the baseline",
            Self::Avx2 => "AVX2",
            Self::Avx512 => "AVX-512",
        })
    }
}
