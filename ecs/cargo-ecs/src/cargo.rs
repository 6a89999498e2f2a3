//! Builds the project as far as optimised LLVM IR.

use crate::ir::module::Module;
use crate::options::Selection;
use crate::source::Sources;
use crate::wrapper;
use anyhow::{Context, Result, ensure};
use cargo_metadata::{Artifact, Message, MetadataCommand};
use std::ffi::OsString;
use std::io::BufReader;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

/// One of the user's crates.
pub struct Crate {
    /// As in paths.
    pub name: String,
    pub package: String,
    pub opt_level: String,
    pub modules: Vec<Module>,
    pub is_program: bool,
    /// False if it was built only because another needs it.
    pub is_selected: bool,
}

/// The programs come first.
pub fn build(selection: &Selection) -> Result<(Sources, Vec<Crate>)> {
    let metadata = MetadataCommand::new().no_deps().other_options(selection.project_arguments()).exec()?;
    let folder = metadata.target_directory.join("cargo-ecs").into_std_path_buf();
    let mut cargo = Command::new(program("CARGO", "cargo"));
    wrapper::install(&mut cargo, metadata.workspace_root.as_ref(), llvm_version()?)?;
    let mut cargo = cargo
        .args(["check", "--message-format=json-render-diagnostics", "--target-dir"])
        .arg(&folder)
        .args(selection.build_arguments())
        // Where cargo shares intermediate files between target folders, it would not notice the wrapper's flags.
        .env("CARGO_BUILD_BUILD_DIR", &folder)
        .stdout(Stdio::piped())
        .spawn()
        .context("cannot run cargo")?;
    let mut artifacts = Vec::new();
    for message in Message::parse_stream(BufReader::new(cargo.stdout.take().context("cargo has no output")?)) {
        if let Message::CompilerArtifact(artifact) = message? {
            artifacts.push(artifact);
        }
    }
    ensure!(cargo.wait()?.success(), "the project did not build");

    let (selected, mut crates) = (selected_packages(selection)?, Vec::new());
    for artifact in &artifacts {
        let Some(file) = artifact.filenames.iter().find(|file| file.extension() == Some("rmeta")) else { continue };
        // Build scripts have libraries of their own, which are built in earnest.
        if artifact.filenames.len() > 1 || artifact.target.is_proc_macro() || is_ecs(artifact) {
            continue;
        }
        let package = package_name(artifact);
        let is_program = artifact.target.crate_types.iter().any(|kind| kind.to_string() == "bin");
        let is_wanted = is_program || artifact.target.is_example() || selection.has_libraries();
        let is_selected = is_wanted && selected.iter().any(|name| name == package);
        let read = |file: PathBuf| fs::read_to_string(&file).with_context(|| format!("cannot read {}", file.display()));
        let modules = wrapper::ir_files(file.as_ref())?.into_iter().map(|file| read(file).map(Module::parse));
        let modules = modules.collect::<Result<Vec<_>>>()?;
        ensure!(
            !(is_selected && is_local(artifact) && modules.is_empty()),
            "the build has left no LLVM IR for `{package}`; delete {}, and unset RUSTC_WRAPPER if it names a cache",
            folder.display()
        );
        let opt_level = artifact.profile.opt_level.clone();
        crates.push(Crate {
            name: artifact.target.name.replace('-', "_"),
            package: package.into(),
            opt_level,
            modules,
            is_program,
            is_selected,
        });
    }
    crates.sort_by_key(|built| (!built.is_program, built.package.clone()));
    Ok((Sources::new(metadata.workspace_root.into(), artifacts.iter().filter_map(foreign_folder).collect()), crates))
}

fn program(variable: &str, default: &str) -> OsString {
    env::var_os(variable).unwrap_or_else(|| default.into())
}

fn output(command: &mut Command) -> Result<String> {
    let name = Path::new(command.get_program()).display().to_string();
    let output = command.output().with_context(|| format!("cannot run {name}"))?;
    ensure!(output.status.success(), "{name} failed: {}", String::from_utf8_lossy(&output.stderr));
    Ok(String::from_utf8_lossy(&output.stdout).into())
}

fn llvm_version() -> Result<u32> {
    let versions = output(Command::new(program("RUSTC", "rustc")).arg("-vV"))?;
    let major = versions.lines().find_map(|line| line.strip_prefix("LLVM version: ")?.split('.').next()?.parse().ok());
    major.context("this rustc does not use LLVM")
}

/// Cargo is asked, since a package can also be selected by a pattern, a URL or the current folder.
fn selected_packages(selection: &Selection) -> Result<Vec<String>> {
    let mut cargo = Command::new(program("CARGO", "cargo"));
    let roots = output(cargo.args(["tree", "--depth=0", "--color=never"]).args(selection.package_arguments()))?;
    Ok(roots.lines().filter_map(|line| line.split_whitespace().next()).map(String::from).collect())
}

/// An id ends in `#name@version`, or in `/name#version`.
fn package_name(artifact: &Artifact) -> &str {
    let (url, fragment) = artifact.package_id.repr.rsplit_once('#').unwrap_or_default();
    fragment.split_once('@').map_or_else(|| url.rsplit('/').next().unwrap_or(url), |(name, _)| name)
}

fn is_local(artifact: &Artifact) -> bool {
    artifact.package_id.repr.starts_with("path+")
}

fn is_ecs(artifact: &Artifact) -> bool {
    artifact.target.name == "ecs" && artifact.target.is_lib()
}

/// The sources that the user does not edit: those of downloaded packages, and of `ecs` wherever it is.
fn foreign_folder(artifact: &Artifact) -> Option<PathBuf> {
    match is_local(artifact) {
        true if is_ecs(artifact) => artifact.target.src_path.parent(),
        true => None,
        false => artifact.manifest_path.parent(),
    }
    .map(Into::into)
}
