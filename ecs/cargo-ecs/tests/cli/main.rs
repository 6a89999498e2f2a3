//! Runs the command on the workspace in `tests/fixture`, whose dependencies are built once.

#![cfg(all(target_os = "linux", target_arch = "x86_64"))]

use serde_json::Value;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{LazyLock, Mutex};

/// The manifests are written here, so that cargo finds no stray packages in the repository.
static WORKSPACE: LazyLock<Mutex<PathBuf>> = LazyLock::new(|| {
    let (package, root) =
        (Path::new(env!("CARGO_MANIFEST_DIR")), Path::new(env!("CARGO_TARGET_TMPDIR")).join("fixture"));
    let ecs = format!("ecs = {{ path = {:?}, default-features = false }}", package.parent().unwrap());
    let members = [
        ("rules", format!("{ecs}\nglam = \"0.34\"")),
        ("game", format!("{ecs}\nrules.path = \"../rules\"\n[features]\nslow = []")),
        ("broken", String::new()),
    ];
    for (name, dependencies) in members {
        let _ = fs::remove_dir_all(root.join(name));
        fs::create_dir_all(root.join(name).join("src")).unwrap();
        let manifest = format!("[package]\nname = \"{name}\"\nedition = \"2024\"\n[dependencies]\n{dependencies}\n");
        fs::write(root.join(name).join("Cargo.toml"), manifest).unwrap();
        for file in fs::read_dir(package.join("tests/fixture").join(name).join("src")).unwrap().map(Result::unwrap) {
            fs::copy(file.path(), root.join(name).join("src").join(file.file_name())).unwrap();
        }
    }
    let manifest =
        "[workspace]\nresolver = \"3\"\nmembers = [\"rules\", \"game\", \"broken\"]\n[profile.release]\nstrip = true\n";
    fs::write(root.join("Cargo.toml"), manifest).unwrap();
    fs::copy(package.join("../../Cargo.lock"), root.join("Cargo.lock")).unwrap();
    Mutex::new(root)
});

struct Run {
    root: PathBuf,
    code: i32,
    out: String,
    errors: String,
}

fn run_in(folder: &str, arguments: &str) -> Run {
    let root = WORKSPACE.lock().unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_cargo-ecs"));
    command.args(["ecs", "--offline"]).args(arguments.split_whitespace()).current_dir(root.join(folder));
    let output = command.env("CARGO_TARGET_DIR", root.join("target")).env("NO_COLOR", "1").output().unwrap();
    let [out, errors] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    Run { root: root.clone(), code: output.status.code().unwrap(), out, errors }
}

fn run(arguments: &str) -> Run {
    run_in("", arguments)
}

impl Run {
    fn systems(&self, prefix: &str) -> Vec<Value> {
        assert_eq!(self.code, 0, "{}", self.errors);
        let all = self.out.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
        all.filter(|system| system["system"].as_str().unwrap().starts_with(prefix)).collect()
    }

    /// The systems of a module of `rules`, of which none may be missing.
    fn module(&self, name: &str) -> (Vec<Value>, String) {
        let source = fs::read_to_string(self.root.join(format!("rules/src/{name}.rs"))).unwrap();
        let systems = self.systems(&format!("rules::{name}::"));
        assert_eq!(systems.len(), source.matches("\npub fn ").count(), "in {name}");
        (systems, source)
    }

    fn verdicts(&self) -> Vec<String> {
        let verdict = |system: &Value| format!("{} {}", system["system"].as_str().unwrap(), system["vectorised"]);
        let mut verdicts: Vec<_> = self.systems("").iter().map(verdict).collect();
        verdicts.sort();
        verdicts
    }
}

#[test]
fn each_cause_is_found_on_its_line_with_its_fix() {
    let (systems, source) = run("-p rules --simd avx2 --message-format json").module("slow");
    let mut marks: Vec<_> =
        (1..).zip(source.lines()).filter_map(|(at, line)| Some((at, line.split_once("//~ ")?.1))).collect();
    let mut unexpected = Vec::new();
    for system in &systems {
        assert_eq!(system["vectorised"], false, "{system}");
        assert_eq!(system["file"], "rules/src/slow.rs");
        assert_eq!(system["line"], system["findings"][0]["line"]);
        for finding in system["findings"].as_array().unwrap() {
            let help = finding["help"].as_str().unwrap();
            assert!(system["help"].as_str().unwrap().contains(help));
            match marks.iter().position(|(line, part)| finding["line"] == *line && help.contains(part)) {
                Some(at) => _ = marks.remove(at),
                None => unexpected.push(finding.to_string()),
            }
        }
    }
    assert!(marks.is_empty() && unexpected.is_empty(), "missing: {marks:#?}\nunexpected: {unexpected:#?}");
}

#[test]
fn the_fixes_and_the_fragile_shapes_vectorise_at_each_wide_level() {
    for level in ["avx2", "avx512"] {
        let run = run(&format!("-p rules --simd {level} --message-format json"));
        let (fixed, shapes) = (run.module("fixed").0, run.module("shapes").0);
        let marked: Vec<_> =
            fixed.iter().filter(|system| system["scalar"] == true).map(|system| &system["system"]).collect();
        assert_eq!(marked, ["rules::fixed::float_sum", "rules::fixed::pairs"]);
        for system in fixed.iter().chain(&shapes) {
            assert_ne!(system["vectorised"], system["scalar"], "at {level}: {system}");
        }
        assert!(fixed.iter().all(|system| system["help"].is_null()), "at {level}: {fixed:#?}");
    }
}

#[test]
fn at_the_baseline_a_vector_of_one_entity_does_not_count() {
    let verdicts = run("-p rules --simd baseline --message-format json").verdicts();
    for expected in ["slow::sse_type false", "slow::wide false", "fixed::wide true", "fixed::chunks true"] {
        assert!(verdicts.contains(&format!("rules::{expected}")), "{expected}: {verdicts:#?}");
    }
}

#[test]
fn a_program_has_its_instances_its_methods_and_what_it_takes_from_libraries() {
    let mut expected = [
        "<game::Engine>::burn true",
        "game::ease<game::Sine> false",
        "game::ease<game::Square> true",
        "game::featured true",
        "game::in_the_library true",
        "rules::fixed::float_sum false",
    ];
    assert_eq!(run("-p game --bin game --message-format json").verdicts(), expected);
    expected[3] = "game::featured false";
    assert_eq!(run("-p game --bin game --features slow --message-format json").verdicts(), expected);
}

#[test]
fn it_prints_as_rustc_does_and_fails_only_if_asked() {
    let expected = "\
warning: `ease<Sine>` is not vectorised
  --> game/src/main.rs:19:11
   |
19 |         x.sin()
   |           ^^^ this calls the C library for each entity
   |
   = help: use `ecs::math::sin`

6 systems at AVX2: 4 vectorised, 1 marked `scalar`, 1 not vectorised
";
    let warned = run_in("game", "--simd avx2");
    assert_eq!((warned.code, &*warned.out), (0, expected), "{}", warned.errors);
    let denied = run_in("game", "--simd avx2 --deny");
    assert_eq!((denied.code, denied.out), (1, expected.replace("warning", "error")));
    let passed = run_in("game", "--simd avx2 --deny --lib");
    assert_eq!(
        (passed.code, &*passed.out),
        (0, "1 system at AVX2: 1 vectorised, 0 marked `scalar`, 0 not vectorised\n")
    );
}

#[test]
fn a_project_that_does_not_compile_shows_its_errors() {
    let Run { code, out, errors, .. } = run("-p broken");
    assert_eq!((code, &*out), (2, ""));
    assert!(errors.contains("error[E0308]: mismatched types") && errors.contains("did not build"), "{errors}");
}

#[test]
fn another_platform_is_refused() {
    let Run { code, out, errors, .. } = run("-p game --target aarch64-unknown-linux-gnu");
    assert_eq!((code, &*out), (2, ""));
    assert!(errors.contains("reads only code for x86-64 Linux"), "{errors}");
}
