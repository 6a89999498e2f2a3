//! Builds `examples/systems.rs` with the default release profile, disassembles it, and checks that
//! each system has a vectorised loop at each vector level. Nothing is run or timed, so the CPU need
//! not have these levels. Needs x86-64 and `objdump`.

mod listing;

use std::error::Error;
use std::process::{Command, ExitCode, Stdio};

use listing::Function;

/// What a system's loop must be.
#[derive(Clone, Copy)]
enum Expected {
    Vectorised,
    Scalar,
    OffTheStack,
}

const SYSTEMS: [(&str, Expected); 7] = [
    ("watched_mut", Expected::Vectorised),
    ("optional_read", Expected::Vectorised),
    ("read_in_branch", Expected::Vectorised),
    ("glam_vec3", Expected::Vectorised),
    ("calls_helper", Expected::Vectorised),
    ("partly_written", Expected::OffTheStack),
    ("scalar_control", Expected::Scalar),
];

/// The names of the generated loops, and the registers they should use.
const LEVELS: [(&str, &str); 2] = [("avx2", "%ymm"), ("avx512", "%zmm")];

fn main() -> ExitCode {
    match disassemble() {
        Ok(text) if check(&listing::functions(&text)) => return ExitCode::SUCCESS,
        Ok(_) => eprintln!("error: see `objdump --disassemble --demangle target/release/examples/systems`"),
        Err(error) => eprintln!("error: {error}"),
    }
    ExitCode::FAILURE
}

fn disassemble() -> Result<String, Box<dyn Error>> {
    if !cfg!(target_arch = "x86_64") {
        return Err("the guard reads x86-64 code only".into());
    }
    // v0 symbols spell out generic arguments, and so tell whose loop an instance is.
    output(
        Command::new(env!("CARGO"))
            .current_dir(env!("CARGO_MANIFEST_DIR"))
            .args(["rustc", "--quiet", "--release", "--example", "systems"])
            .args(["--", "-Csymbol-mangling-version=v0"]),
    )?;
    let binary = std::env::current_exe()?.with_file_name("../release/examples/systems");
    output(Command::new("objdump").args(["--disassemble", "--no-show-raw-insn"]).arg(binary))
}

fn output(command: &mut Command) -> Result<String, Box<dyn Error>> {
    let name = command.get_program().display().to_string();
    let output = command.stderr(Stdio::inherit()).output().map_err(|error| format!("cannot run {name}: {error}"))?;
    if !output.status.success() {
        return Err(format!("{name} ended with {}", output.status).into());
    }
    Ok(String::from_utf8(output.stdout)?)
}

/// Prints a line per system and level, and returns whether all are as they must be.
fn check(functions: &[Function]) -> bool {
    let mut all_passed = true;
    for (system, expected) in SYSTEMS {
        for (level, register) in LEVELS {
            let found: Vec<_> =
                functions.iter().filter(|function| function.names(system) && function.names(level)).collect();
            let reason = found.iter().find_map(|function| function.scalar_because(register));
            let (passed, finding) = match expected {
                _ if found.is_empty() => (false, "no such loop in the binary"),
                Expected::Vectorised => (reason.is_none(), reason.unwrap_or("vectorised")),
                Expected::Scalar => (reason.is_some(), reason.unwrap_or("vectorised")),
                Expected::OffTheStack if found.iter().any(|function| function.spills()) => (false, "uses the stack"),
                Expected::OffTheStack => (true, "stays in registers"),
            };
            println!("{:6} {system:15} {level:7} {finding}", if passed { "ok" } else { "FAILED" });
            all_passed &= passed;
        }
    }
    all_passed
}
