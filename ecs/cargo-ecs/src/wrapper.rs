//! Stands in for rustc, and makes `cargo check` write the optimised LLVM IR of the user's crates.
//!
//! Nothing is linked, so a target needs only its standard library. Setting `RUSTFLAGS` instead would drop the flags in
//! the user's configuration, and could not tell one crate from another.

use anyhow::{Context, Result};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::{env, fs, io};

/// Set while this program stands in for rustc. It holds the user's own wrapper, or nothing.
const WRAPPING: &str = "CARGO_ECS_WRAPS";
const WORKSPACE: &str = "CARGO_ECS_WORKSPACE";
const LLVM_VERSION: &str = "CARGO_ECS_LLVM";
/// Set while this program stands in for the linker too.
const LINKING: &str = "CARGO_ECS_LINKS";

pub fn install(cargo: &mut Command, workspace: &Path, llvm_version: u32) -> io::Result<()> {
    cargo.env(WRAPPING, env::var_os("RUSTC_WRAPPER").unwrap_or_default()).env("RUSTC_WRAPPER", env::current_exe()?);
    cargo.env(WORKSPACE, workspace).env(LLVM_VERSION, llvm_version.to_string());
    Ok(())
}

pub fn is_active() -> bool {
    env::var_os(WRAPPING).is_some()
}

/// The IR that was written beside a crate's metadata, one file for each codegen unit.
pub fn ir_files(metadata: &Path) -> io::Result<Vec<PathBuf>> {
    let stem = metadata.file_stem().unwrap_or_default().to_string_lossy();
    let prefix = format!("{}.", stem.strip_prefix("lib").unwrap_or(&stem));
    let mut files = Vec::new();
    for entry in fs::read_dir(metadata.parent().unwrap_or(metadata))? {
        let entry = entry?;
        if entry.file_name().to_str().is_some_and(|name| name.starts_with(&prefix) && name.ends_with(".ll")) {
            files.push(entry.path());
        }
    }
    files.sort();
    Ok(files)
}

pub fn run() -> Result<ExitCode> {
    if env::var_os(LINKING).is_some() {
        return Ok(ExitCode::SUCCESS);
    }
    let mut words =
        env::var_os(WRAPPING).filter(|wrapper| !wrapper.is_empty()).into_iter().chain(env::args_os().skip(1));
    let mut rustc = Command::new(words.next().context("no compiler to run")?);
    let words: Vec<_> = words.collect();
    let mut call = Call(words.iter().map(|word| word.to_string_lossy().into()).collect());
    // Cargo passes a command line that is too long in a file, one word a line.
    let file = call.0.last().and_then(|word| word.strip_prefix('@')).map(PathBuf::from);
    if let Some(file) = &file {
        call = Call(fs::read_to_string(file)?.lines().map(String::from).collect());
    }
    if !call.is_check() {
        rustc.args(words);
    } else {
        for stale in call.metadata().map_or(Ok(Vec::new()), |metadata| ir_files(&metadata))? {
            fs::remove_file(stale)?;
        }
        let is_in_workspace = env::var_os("CARGO_MANIFEST_DIR")
            .zip(env::var_os(WORKSPACE))
            .is_some_and(|(package, workspace)| Path::new(&package).starts_with(workspace));
        // Cargo caps the lints of what it has downloaded.
        let is_own = (is_in_workspace || !call.has("--cap-lints")) && call.value("--crate-name") != Some("ecs");
        call.generate_code(is_own, env::var(LLVM_VERSION)?.parse()?);
        if call.option("lto").is_some_and(|kind| !["off", "no", "n", "false"].contains(&kind))
            && !call.has("--emit=link")
        {
            call.pretend_to_link(&env::current_exe()?);
            rustc.env(LINKING, "1");
        }
        match &file {
            Some(file) => {
                fs::write(file, call.0.join("\n"))?;
                rustc.args(words)
            }
            None => rustc.args(call.0),
        };
    }
    let status = rustc.status().context("cannot run rustc")?;
    Ok(ExitCode::from(status.code().map_or(1, |code| code as u8)))
}

/// The arguments of rustc.
struct Call(Vec<String>);

impl Call {
    fn has(&self, word: &str) -> bool {
        self.0.iter().any(|own| own == word)
    }

    fn values(&self, flag: &str) -> impl Iterator<Item = &str> {
        self.0.windows(2).filter(move |pair| pair[0] == flag).map(|pair| &*pair[1])
    }

    fn value(&self, flag: &str) -> Option<&str> {
        self.values(flag).next()
    }

    /// The last value of a `-C` option, which is empty if it has none.
    fn option(&self, name: &str) -> Option<&str> {
        let mut options = self.0.iter().rev().map(|word| word.strip_prefix("-C").unwrap_or(word));
        options.find_map(|option| option.strip_prefix(name)?.strip_prefix('=').or((option == name).then_some("")))
    }

    fn remove(&mut self, flag: &str, is_unwanted: impl Fn(&str) -> bool) {
        while let Some(at) = self.0.windows(2).position(|pair| pair[0] == flag && is_unwanted(&pair[1])) {
            self.0.drain(at..at + 2);
        }
    }

    fn add(&mut self, words: &[&str]) {
        self.0.extend(words.iter().map(|&word| word.into()));
    }

    /// Build scripts, macros and what they depend on are built in earnest, and are left alone.
    fn is_check(&self) -> bool {
        self.has("--emit=dep-info,metadata")
            && self.option("extra-filename").is_some()
            && self.value("--crate-type") != Some("proc-macro")
    }

    fn metadata(&self) -> Option<PathBuf> {
        let name = format!("lib{}{}.rmeta", self.value("--crate-name")?, self.option("extra-filename")?);
        Some(Path::new(self.value("--out-dir")?).join(name))
    }

    /// Rustc optimises across crates only on its way to the linker.
    fn pretend_to_link(&mut self, linker: &Path) {
        let libraries = self.values("--extern").filter_map(|library| library.strip_suffix(".rmeta"));
        let archives: Vec<_> = libraries.map(|stem| format!("--extern={stem}.rlib")).collect();
        self.0.extend(archives);
        self.add(&["--emit=link", &format!("-Clinker={}", linker.display())]);
        if self.value("--target").map_or(cfg!(target_vendor = "apple"), |target| target.contains("-apple-")) {
            // Or else `dsymutil` would be run on a program that is not there.
            self.add(&["-Csplit-debuginfo=off"]);
        }
    }

    fn generate_code(&mut self, is_own: bool, llvm_version: u32) {
        // Symbols then spell out whose loop they are.
        self.add(&["-Csymbol-mangling-version=v0"]);
        let has_lto = self.option("embed-bitcode") != Some("no");
        if self.values("--crate-type").any(|kind| ["lib", "rlib", "dylib"].contains(&kind)) {
            self.remove("--crate-type", |_| true);
            self.add(&["--crate-type=rlib"]);
            // A library's metadata has its MIR only if some code is emitted too.
            if has_lto || !is_own {
                self.add(&["--emit=link"]);
            }
        }
        if is_own {
            // This option would put off vectorising until a program is linked.
            self.remove("-C", |option| option == "linker-plugin-lto");
            self.add(&["--emit=llvm-ir", "-Cdebuginfo=line-tables-only", "-Cstrip=none"]);
            if self.option("codegen-units").is_none() {
                // These are rustc's defaults. Asked for IR, it would make one unit, and inline what a real build does not.
                let units = if self.option("incremental").is_some() { 256 } else { 16 };
                self.0.push(format!("-Ccodegen-units={units}"));
            }
            // The cache has no IR for the units that it reuses.
            self.remove("-C", |option| option.starts_with("incremental="));
            if llvm_version >= 22 {
                // Or else only one of two systems with the same code keeps its symbols.
                self.add(&["-Cllvm-args=-opt-disable=mergefunc"]);
            }
        } else if !has_lto {
            // Without link-time optimisation, only a library's MIR reaches the user's loops. So LLVM neither optimises
            // it nor makes machine code of it.
            self.remove("-C", |option| option == "embed-bitcode=no");
            self.add(&["-Cno-prepopulate-passes", "-Clinker-plugin-lto", "-Cdebuginfo=0", "-Ccodegen-units=1"]);
        }
    }
}
