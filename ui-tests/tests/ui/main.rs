//! The compile errors, as a user sees them.
//!
//! | Folder | Holds |
//! |---|---|
//! | `check` | mistakes that `cargo check` reports |
//! | `build` | mistakes in generic code, which `cargo build` reports |
//! | `fixed` | for each of those files, the same program after following the advice |
//!
//! `//~` marks a line that gets an error. To record new output, run with `TRYBUILD=overwrite`, and read it.

mod fixed;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

fn cases(folder: &str) -> Vec<PathBuf> {
    let entries = fs::read_dir(root().join("tests/ui").join(folder)).unwrap().map(|entry| entry.unwrap().path());
    let cases: Vec<_> = entries.filter(|path| path.extension().is_some_and(|extension| extension == "rs")).collect();
    assert!(!cases.is_empty(), "no cases in {folder}");
    cases
}

fn marked_lines(case: &Path) -> Vec<usize> {
    let source = fs::read_to_string(case).unwrap();
    (1..).zip(source.lines()).flat_map(|(number, line)| line.matches("//~").map(move |_| number)).collect()
}

/// For each error, the first line of the case that it shows.
fn blamed_lines(output: &str, file: &str) -> Vec<usize> {
    let output = format!("\n{output}");
    let errors = output.split("\nerror").skip(1).filter(|error| !error.starts_with(": could not compile"));
    let line = |error: &str| error.split_once(&format!("{file}:"))?.1.split(':').next()?.parse().ok();
    let mut lines: Vec<_> = errors.map(|error| line(error).unwrap_or_else(|| panic!("no place: {error}"))).collect();
    lines.sort_unstable();
    lines
}

#[test]
fn the_errors_are_as_recorded() {
    trybuild::TestCases::new().compile_fail("tests/ui/check/*.rs");

    // With a passing case, trybuild builds where it would otherwise only check.
    let built = trybuild::TestCases::new();
    for case in cases("build") {
        let name = case.file_name().unwrap().to_str().unwrap();
        built.compile_fail(format!("tests/ui/build/{name}"));
        built.pass(format!("tests/ui/fixed/{name}"));
    }
}

#[test]
fn each_mistake_has_one_error_on_its_line_that_names_nothing_hidden() {
    for case in [cases("check"), cases("build")].concat() {
        let name = case.file_name().unwrap().to_str().unwrap();
        let output = fs::read_to_string(case.with_extension("stderr")).unwrap();
        assert_eq!(blamed_lines(&output, name), marked_lines(&case), "in {name}");
        assert!(!output.contains("__private") && !output.contains("__ecs"), "{name} shows generated code");
    }
}

#[test]
fn each_case_has_a_twin_that_is_compiled() {
    let modules = include_str!("fixed/mod.rs");
    for case in cases("check") {
        let name = case.file_stem().unwrap().to_str().unwrap();
        assert!(modules.contains(&format!("mod {name};")), "{name} has no twin");
    }
}

/// Whether trybuild checks or builds is its own affair, so this runs the command that editors run. The
/// crate has `ecs` under another name, which the macros must not need to know.
#[test]
fn cargo_check_reports_conflicts_in_a_library_that_never_uses_its_systems() {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("cargo-check");
    fs::create_dir_all(folder.join("src")).unwrap();
    let manifest = format!(
        "[workspace]\n[package]\nname = \"game\"\nedition = \"2021\"\n[dependencies]\n\
         engine = {{ package = \"ecs\", path = {:?}, default-features = false }}\n",
        root().join("../ecs")
    );
    fs::write(folder.join("Cargo.toml"), manifest).unwrap();
    fs::copy(root().join("../Cargo.lock"), folder.join("Cargo.lock")).unwrap();
    let source = root().join("tests/ui/renamed_library.rs");
    fs::copy(&source, folder.join("src/lib.rs")).unwrap();

    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["check", "--quiet", "--offline", "--color=never", "--target-dir=target"]).current_dir(&folder);
    let output = String::from_utf8(cargo.output().unwrap().stderr).unwrap();
    assert_eq!(blamed_lines(&output, "src/lib.rs"), marked_lines(&source), "{output}");
    assert_eq!(output.matches("`pos` writes `Position`").count(), marked_lines(&source).len(), "{output}");
}
