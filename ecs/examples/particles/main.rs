//! Millions of particles on the CPU alone. Every particle is an entity, and every step a system.
//!
//! ```sh
//! cargo run --release --example particles -- --count 20m
//! ```
//!
//! Read `games/particles/src/physics.rs` first, for the systems, and then `simulation.rs`, for the schedule.

#![forbid(unsafe_code)]

// The world, with the systems that only the demo has.
mod input;
mod layout;
mod simulation;

// The program around them.
mod headless;
mod memory;
mod options;
mod palette;
mod picture;
mod report;
mod snapshot;
mod window;

#[cfg(test)]
mod tests;

use options::{KEYS, Options, USAGE};
use std::process::ExitCode;
use std::sync::Arc;

/// Errors are only ever printed, each as one line.
type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

fn main() -> ExitCode {
    let outcome = Options::parse(std::env::args_os().skip(1)).and_then(|options| match options {
        Some(options) => run(options),
        None => {
            print!("{USAGE}\n{KEYS}");
            Ok(())
        }
    });
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn run(options: Options) -> Result<()> {
    let png = options.png.clone();
    memory::check(&options)?;
    png.as_deref().map_or(Ok(()), snapshot::check)?;
    if cfg!(debug_assertions) {
        eprintln!("this is a debug build, which is many times slower: add --release");
    }
    let save = |frame| png.as_deref().map_or(Ok(()), |path| snapshot::save(frame, path));
    if options.headless {
        let (simulation, timings) = headless::simulate(&options, options.first_input())?;
        headless::print_summary(&simulation, &timings);
        save(simulation.frame())
    } else {
        save(&window::run(&Arc::new(options))?)
    }
}
