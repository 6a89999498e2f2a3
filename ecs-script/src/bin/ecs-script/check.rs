//! `ecs-script check`.

use crate::report::printable;
use crate::{Result, folder_of};
use ecs::Component;
use ecs_script::{Columns, Scripts};
use std::io::Write;
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct Options {
    /// Scripts: Lua if they end in .lua or .luau, JavaScript otherwise
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    /// A component that your game exposes, beside the built-in ones; may be repeated
    #[arg(long = "component", value_name = "NAME")]
    components: Vec<String>,
}

/// Stands in for the game's components, whose fields matter only to `update`.
#[derive(Component, Columns)]
struct Placeholder;

/// Returns how many files failed.
pub fn check(options: &Options) -> Result<u64> {
    let mut failed = 0;
    for file in &options.files {
        match check_file(file, &options.components) {
            Ok(()) => writeln!(std::io::stdout(), "{}: ok", file.display())?,
            Err((line, cause)) => {
                let line = line.map(|line| format!(":{line}")).unwrap_or_default();
                eprintln!("error: {}{line}: {}", file.display(), printable(&cause));
                failed += 1;
            }
        }
    }
    Ok(failed)
}

fn check_file(file: &Path, components: &[String]) -> std::result::Result<(), (Option<u32>, String)> {
    let file = file.canonicalize().map_err(|error| (None, format!("cannot read the script: {error}")))?;
    let builder =
        components.iter().fold(Scripts::builder(folder_of(&file)), |builder, name| builder.expose::<Placeholder>(name));
    let scripts = builder.build().map_err(|error| (None, error.to_string()))?;
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    scripts.check(&name).map_err(|error| (error.line(), error.message().to_owned()))
}
