//! How long a user waits for the compiler. Each library gets a crate of its own, with its default
//! features and the versions of the workspace's lock file.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use super::options::Options;
use super::table::{Figure, Row, Unit};
use crate::{Baseline, Result, Role, Target};

const SYSTEMS: usize = 100;
const REBUILDS: usize = 2;

struct Library {
    name: &'static str,
    role: Role,
    dependency: String,
    /// The program with so many systems.
    program: fn(usize) -> String,
    has_systems: bool,
}

pub(super) fn measure(options: &Options) -> Result<Vec<Row>> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").canonicalize()?;
    let ours = format!("{{ path = {:?} }}", root.join("ecs"));
    let library = |name, role, dependency: &str, program, has_systems| Library {
        name,
        role,
        dependency: dependency.to_owned(),
        program,
        has_systems,
    };
    let libraries = [
        library("ecs", Role::Ours, &ours, ecs_program as fn(usize) -> String, true),
        library("bevy_ecs", Role::Peer, "\"0.20\"", bevy_program, true),
        library("hecs", Role::Peer, "\"0.11\"", hecs_program, false),
    ];
    let row = |name, factor| Row {
        name,
        unit: Unit::Seconds,
        figures: Vec::new(),
        targets: vec![Target::Within(factor, Baseline::Contestant("bevy_ecs"))],
    };
    let (mut cold, mut rebuild) = (row("build/hello", 0.5), row("rebuild/100-systems", 1.0));
    for library in libraries.iter().filter(|library| options.admits(library.name)) {
        eprintln!("building with {}", library.name);
        let figure = |value| Figure { role: Some(library.role), name: library.name, value };
        let folder = root.join("target/build-times").join(library.name);
        create_crate(&folder, &root, library)?;
        cold.figures.push(figure(build(&folder, &(library.program)(1))?));
        if library.has_systems {
            let mut best = f64::INFINITY;
            for edit in 0..REBUILDS {
                best = best.min(build(&folder, &format!("{}// Edit {edit}\n", (library.program)(SYSTEMS)))?);
            }
            rebuild.figures.push(figure(best));
        }
        fs::remove_dir_all(folder)?;
    }
    Ok(vec![cold, rebuild])
}

fn create_crate(folder: &Path, root: &Path, library: &Library) -> Result<()> {
    if folder.exists() {
        fs::remove_dir_all(folder)?;
    }
    fs::create_dir_all(folder.join("src"))?;
    let Library { name, dependency, .. } = library;
    let manifest = format!(
        "[workspace]\n[package]\nname = \"hello\"\nedition = \"2024\"\n[dependencies]\n{name} = {dependency}\n"
    );
    fs::write(folder.join("Cargo.toml"), manifest)?;
    fs::write(folder.join("src/main.rs"), "")?;
    fs::copy(root.join("Cargo.lock"), folder.join("Cargo.lock"))?;
    cargo(folder, &["fetch"])
}

/// Seconds for a release build of `program`.
fn build(folder: &Path, program: &str) -> Result<f64> {
    fs::write(folder.join("src/main.rs"), program)?;
    let start = Instant::now();
    cargo(folder, &["build", "--release", "--offline", "--target-dir", "target"])?;
    Ok(start.elapsed().as_secs_f64())
}

fn cargo(folder: &Path, arguments: &[&str]) -> Result<()> {
    let status = Command::new("cargo").arg("--quiet").args(arguments).current_dir(folder).status()?;
    if !status.success() {
        return Err(format!("`cargo {}` failed in {}", arguments[0], folder.display()).into());
    }
    Ok(())
}

/// Ten components, and `systems` systems that each write one and read another, all differently.
/// `define` gets a system's name, its two types and its body.
fn items(systems: usize, define: fn(&str, &str, &str, &str) -> String) -> String {
    let components = (0..10)
        .map(|index| format!("#[derive(Component, Clone, Copy)] pub struct C{index} {{ pub x: f32, pub y: f32 }}\n"));
    let systems = (0..systems).map(|index| {
        let written = index % 10;
        let read = (written + 1 + index / 10 % 9) % 10;
        let body = format!("a.x += b.x * {index}.5; if a.y > b.y {{ a.y -= b.y; }}");
        define(&format!("s{index}"), &format!("C{written}"), &format!("C{read}"), &body)
    });
    components.chain(systems).collect()
}

const SPAWN: &str = "world.spawn((C0 { x: 0.0, y: 0.0 }, C1 { x: 1.0, y: 1.0 }));";

fn ecs_program(systems: usize) -> String {
    let items = items(systems, |name, a, b, body| format!("#[system] fn {name}(a: &mut {a}, b: &{b}) {{ {body} }}\n"));
    let adds: String = (0..systems).map(|index| format!(".add(s{index})")).collect();
    format!(
        "use ecs::prelude::*;\n{items}fn main() {{
    let mut world = World::new();
    {SPAWN}
    let mut schedule = Schedule::builder(){adds}.build().unwrap();
    schedule.tick(&mut world, std::time::Duration::from_millis(16)).unwrap();
}}\n"
    )
}

fn bevy_program(systems: usize) -> String {
    let items = items(systems, |name, a, b, body| {
        format!("fn {name}(mut query: Query<(&mut {a}, &{b})>) {{ for (mut a, b) in &mut query {{ {body} }} }}\n")
    });
    let adds: String = (0..systems).map(|index| format!(".add_systems(s{index})")).collect();
    format!(
        "use bevy_ecs::prelude::*;\n{items}fn main() {{
    let mut world = World::new();
    {SPAWN}
    Schedule::default(){adds}.run(&mut world);
}}\n"
    )
}

fn hecs_program(_systems: usize) -> String {
    "fn main() {
    let mut world = hecs::World::new();
    world.spawn((0.0_f32, 1.0_f64));
    for (a, b) in world.query_mut::<(&mut f32, &f64)>() { *a += *b as f32; }
}\n"
    .to_owned()
}
