//! The `ecs-script` command: plays and runs a scene's scripts without a Rust program, and checks them.

mod check;
mod error;
mod game;
mod picture;
mod play;
mod plot;
mod recording;
mod report;
mod run;
mod slots;

use clap::{Parser, Subcommand};
use std::process::ExitCode;

/// Plays, runs and checks batch scripts in Lua and JavaScript.
#[derive(Parser)]
#[command(version, after_help = "Exit status: 0 if all went well, 1 after any script error, 2 for any other failure.")]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Plays a scene in a window, and reloads it and its scripts as you save them
    Play(play::Options),
    /// Runs a scene's scripts and native motion, without a window
    Run(run::Options),
    /// Loads scenes and scripts and checks their headers; with --run, calls them too
    Check(check::Options),
}

fn main() -> ExitCode {
    let script_errors = match Arguments::parse().command {
        Command::Play(options) => play::play(&options),
        Command::Run(options) => run::run(&options),
        Command::Check(options) => check::check(&options),
    };
    match script_errors {
        Ok(0) => ExitCode::SUCCESS,
        Ok(_) => ExitCode::from(1),
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::from(2)
        }
    }
}
