//! Builds the project, with what it takes to read the result.

use crate::binary::names_in_archive;
use crate::options::{Options, Selection};
use crate::source::Sources;
use anyhow::{Context, Result, ensure};
use cargo_metadata::camino::Utf8PathBuf;
use cargo_metadata::{Artifact, Message, Metadata, MetadataCommand, PackageId};
use std::collections::HashSet;
use std::env;
use std::ffi::OsString;
use std::fs;
use std::io::BufReader;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};

/// Set while this program stands in for rustc. It holds the user's own wrapper, or nothing.
const WRAPPING: &str = "CARGO_ECS_WRAPS";

/// None of these changes a loop.
const FLAGS: [&str; 5] = [
    // Symbols then spell out whose loop they are.
    "-Csymbol-mangling-version=v0",
    // Or else only one of two systems with the same code keeps its symbols.
    "-Cllvm-args=-opt-disable=mergefunc",
    "-Cdebuginfo=limited",
    "-Csplit-debuginfo=off",
    "-Cstrip=none",
];

pub fn is_wrapper() -> bool {
    env::var_os(WRAPPING).is_some()
}

/// Runs rustc for cargo. Setting `RUSTFLAGS` instead would drop the flags in the user's configuration.
pub fn wrap_rustc() -> Result<ExitCode> {
    let mut words =
        env::var_os(WRAPPING).filter(|wrapper| !wrapper.is_empty()).into_iter().chain(env::args_os().skip(1));
    let mut rustc = Command::new(words.next().context("no compiler to run")?);
    let status = rustc.args(words).args(FLAGS).status().context("cannot run rustc")?;
    Ok(ExitCode::from(status.code().map_or(1, |code| code as u8)))
}

pub struct Linked {
    pub file: PathBuf,
    /// For a library, its own names: the file also has all that is public in its dependencies.
    pub own_names: Option<HashSet<String>>,
}

/// Returns the programs, and then the libraries.
pub fn build(options: &Options) -> Result<(Sources, Vec<Linked>)> {
    let selection = &options.cargo;
    let metadata = MetadataCommand::new().no_deps().other_options(selection.project_arguments()).exec()?;
    let folder = metadata.target_directory.join("cargo-ecs").into_std_path_buf();
    let mut cargo = Command::new(program("CARGO", "cargo"))
        .args(["build", "--message-format=json-render-diagnostics", "--target-dir"])
        .arg(&folder)
        .args(selection.build_arguments())
        // Where cargo shares intermediate files between target folders, it would not notice the wrapper's flags.
        .env("CARGO_BUILD_BUILD_DIR", &folder)
        .env(WRAPPING, env::var_os("RUSTC_WRAPPER").unwrap_or_default())
        .env("RUSTC_WRAPPER", env::current_exe()?)
        .stdout(Stdio::piped())
        .spawn()
        .context("cannot run cargo")?;
    let (mut artifacts, mut search_paths) = (Vec::new(), Vec::new());
    for message in Message::parse_stream(BufReader::new(cargo.stdout.take().context("cargo has no output")?)) {
        match message? {
            Message::CompilerArtifact(artifact) => artifacts.push(artifact),
            Message::BuildScriptExecuted(script) => {
                search_paths.extend(script.linked_paths.into_iter().map(String::from))
            }
            _ => {}
        }
    }
    ensure!(cargo.wait()?.success(), "the project did not build");

    let folders = artifacts.iter().flat_map(|artifact| &artifact.filenames).filter_map(|file| file.parent());
    search_paths.extend(folders.filter(|folder| folder.ends_with("deps")).map(|folder| format!("dependency={folder}")));
    search_paths.sort();
    search_paths.dedup();

    let whole = |file: &Utf8PathBuf| Linked { file: file.into(), own_names: None };
    let mut files: Vec<_> = artifacts.iter().filter_map(|artifact| artifact.executable.as_ref()).map(whole).collect();
    for artifact in artifacts.iter().filter(|artifact| is_selected(&artifact.package_id, selection, &metadata)) {
        if !(artifact.target.is_example() || selection.has_libraries()) || artifact.target.is_proc_macro() {
            continue;
        }
        let file = |extension| artifact.filenames.iter().find(|file| file.extension() == Some(extension));
        match (file("rlib"), file("so").or(file("wasm")).or(file("dll")), file("a")) {
            (Some(rlib), ..) => files.push(link(rlib.as_ref(), &folder, &search_paths, selection)?),
            (None, Some(linked), _) => files.push(whole(linked)),
            (None, None, archive) => {
                ensure!(
                    archive.is_none(),
                    "`{}` is only a `staticlib`: add \"lib\" to its `crate-type`",
                    artifact.target.name
                );
            }
        }
    }
    Ok((Sources::new(metadata.workspace_root.into(), artifacts.iter().filter_map(foreign_folder).collect()), files))
}

fn program(variable: &str, default: &str) -> OsString {
    env::var_os(variable).unwrap_or_else(|| default.into())
}

fn is_selected(id: &PackageId, selection: &Selection, metadata: &Metadata) -> bool {
    let Some(package) = metadata.packages.iter().find(|package| package.id == *id) else { return false };
    let is_in = |names: &[String]| names.iter().any(|name| name.split('@').next() == Some(package.name.as_str()));
    match () {
        () if selection.workspace => !is_in(&selection.exclude),
        () if selection.package.is_empty() => metadata.workspace_default_members.contains(id),
        () => is_in(&selection.package),
    }
}

/// The sources that the user does not edit: those of downloaded packages, and of `ecs` wherever it is.
fn foreign_folder(artifact: &Artifact) -> Option<PathBuf> {
    match artifact.package_id.repr.starts_with("path+") {
        true if artifact.target.name == "ecs" && artifact.target.is_lib() => artifact.target.src_path.parent(),
        true => None,
        false => artifact.manifest_path.parent(),
    }
    .map(Into::into)
}

/// Gives a library's code its addresses. A `dylib` keeps all that is public in the crates that it links.
fn link(rlib: &Path, folder: &Path, search_paths: &[String], selection: &Selection) -> Result<Linked> {
    let (source, linked) = (folder.join("linked.rs"), rlib.with_extension("linked"));
    fs::write(&source, "extern crate library;")?;
    let mut library = OsString::from("library=");
    library.push(rlib);
    let output = Command::new(program("RUSTC", "rustc"))
        .args(["--crate-type=dylib", "-Cpanic=abort", "--extern"])
        .arg(library)
        .args(search_paths.iter().flat_map(|path| ["-L", path]))
        .args(selection.target.iter().flat_map(|target| ["--target", target]))
        .args(FLAGS)
        .arg("-o")
        .args([&linked, &source])
        .output()
        .context("cannot run rustc")?;
    let errors = String::from_utf8_lossy(&output.stderr);
    ensure!(
        output.status.success() && linked.exists(),
        "cannot link {} for x86-64 Linux; select a program with `--bin` or `--example`\n{errors}",
        rlib.display()
    );
    Ok(Linked { file: linked, own_names: names_in_archive(rlib)? })
}
