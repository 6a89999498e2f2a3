//! Runs the command on the workspace in `tests/fixture`, whose dependencies are built once.

#![cfg(target_arch = "x86_64")]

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
        ("small", ecs.clone()),
        ("readme", ecs.clone()),
        ("broken", String::new()),
    ];
    for (name, dependencies) in members {
        let _ = fs::remove_dir_all(root.join(name));
        fs::create_dir_all(root.join(name).join("src")).unwrap();
        let manifest = format!("[package]\nname = \"{name}\"\nedition = \"2024\"\n[dependencies]\n{dependencies}\n");
        fs::write(root.join(name).join("Cargo.toml"), manifest).unwrap();
        if name == "readme" {
            let readme = fs::read_to_string(package.join("../../README.md")).unwrap();
            let sample = readme.split("```rust\n").nth(1).and_then(|rest| rest.split("```").next());
            fs::write(root.join("readme/src/main.rs"), sample.unwrap()).unwrap();
            continue;
        }
        for file in fs::read_dir(package.join("tests/fixture").join(name).join("src")).unwrap().map(Result::unwrap) {
            fs::copy(file.path(), root.join(name).join("src").join(file.file_name())).unwrap();
        }
    }
    let manifest = r#"
        workspace = { resolver = "3", members = ["rules", "game", "small", "readme", "broken"] }
        profile.release = { strip = true, package.small.opt-level = "s" }
    "#;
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
        assert_eq!(marked, ["rules::fixed::float_sum", "rules::fixed::pairs", "rules::fixed::search_with_a_lookup"]);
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
fn a_pattern_selects_packages_and_deny_needs_a_system() {
    let denied = run("-p gam* --lib --simd avx2 --deny");
    assert!(denied.code == 0 && denied.out.starts_with("1 system at AVX2"), "{}{}", denied.out, denied.errors);
    let Run { code, errors, .. } = run("-p glam --deny");
    assert!(code == 2 && errors.contains("`--deny` has found no systems"), "{errors}");
}

#[test]
fn all_systems_of_the_readme_vectorise() {
    let Run { code, out, errors, .. } = run("-p readme --simd avx2 --deny");
    assert_eq!(code, 0, "{out}{errors}");
}

#[test]
fn a_build_for_size_is_named_as_the_cause() {
    let systems = run("-p small --message-format json").systems("");
    assert_eq!(systems[0]["findings"][0]["cause"], "the compiler vectorises no loop at `opt-level = \"s\"`");
}

#[test]
fn a_profile_ranks_the_systems_and_leaves_out_the_negligible() {
    let table = "\
90 ticks        mean µs     max µs   share  threaded
tick              200.0      300.0  100.0%        0%
float_sum         150.0      200.0   75.0%        0%
Engine::burn       49.0       60.0   24.5%        0%
ease<Sine>          1.0        2.0    0.5%        0%
";
    let root = WORKSPACE.lock().unwrap().clone();
    fs::write(root.join("costs.txt"), table).unwrap();
    let expected = " 75.0%  marked `scalar`  float_sum
 24.5%  vectorised       Engine::burn
left out: advice for 1 system that takes under 1% of the tick
6 systems at AVX2: 4 vectorised, 1 marked `scalar`, 1 not vectorised
";
    assert_eq!(run("-p game --simd avx2 --costs costs.txt").out, expected);
    let denied = run("-p game --simd avx2 --costs costs.txt --deny");
    assert!(
        denied.code == 1 && denied.out.starts_with("error: `ease<Sine>` (0.5% of the tick) is not"),
        "{}",
        denied.out
    );
    let Run { code, errors, .. } = run("-p small --costs costs.txt");
    assert!(code == 2 && errors.contains("the profile has none of these systems"), "{errors}");
}
