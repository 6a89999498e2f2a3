//! The `ecs-script` command: runs a scene's scripts without a game, and checks script files.

mod check;
mod plot;
mod report;
mod run;

use clap::{Parser, Subcommand};
use std::process::ExitCode;

/// An error that ends the command. It is only ever printed.
type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Runs and checks batch scripts in Lua and JavaScript.
#[derive(Parser)]
#[command(version, after_help = "Exit status: 0 if all went well, 1 after any script error, 2 for any other failure.")]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Runs a scene: its scripts, and native motion for the entities that have none
    Run(run::Options),
    /// Loads scripts and checks their headers, without calling `update`
    Check(check::Options),
}

fn main() -> ExitCode {
    let script_errors = match Arguments::parse().command {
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

/// The folder that holds a file.
fn folder_of(file: &std::path::Path) -> &std::path::Path {
    file.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(".".as_ref())
}
