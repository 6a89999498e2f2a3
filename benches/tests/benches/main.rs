//! With `--features peers`, these cover the peers too.

use std::process::{Command, Output};

#[test]
fn all_contestants_compute_the_same_checksum() {
    for workload in benches::workloads() {
        // These games and models are checked after a long run, and the others after a few steps.
        let is_long = ["colony", "inspector", "models"].iter().any(|name| workload.name().starts_with(name));
        let entities = if is_long { 240 } else { 2_500 };
        bench_kit::verify(&workload.shrunk(entities)).unwrap();
    }
}

#[test]
#[cfg(feature = "peers")]
fn sky_ecs_takes_part_wherever_hecs_does() {
    for workload in benches::workloads() {
        let has = |library| workload.entries().iter().any(|entry| entry.name().starts_with(library));
        assert_eq!(has("sky_ecs"), has("hecs"), "{}", workload.name());
    }
}

fn bench(arguments: &[&str]) -> Output {
    Command::new(env!("CARGO_BIN_EXE_bench")).args(arguments).output().unwrap()
}

#[test]
fn a_filter_picks_the_rows_of_the_table() {
    let output = bench(&["fragmented", "--budget", "0"]);
    assert!(output.status.success());
    let table = String::from_utf8(output.stdout).unwrap();
    let rows: Vec<_> = table.lines().filter(|line| line.starts_with("| `")).collect();
    assert!(matches!(rows[..], [row] if row.starts_with("| `fragmented`")), "{table}");
}

#[test]
fn a_filter_picks_a_case_of_the_scale_mode() {
    let output = bench(&["scale", "shape/sources", "--budget", "0"]);
    assert!(output.status.success());
    let table = String::from_utf8(output.stdout).unwrap();
    let rows: Vec<_> = table.lines().filter(|line| line.starts_with("| `")).collect();
    assert!(matches!(rows[..], [row] if row.starts_with("| `shape/sources`")), "{table}");
}

#[test]
fn bad_arguments_are_refused_by_name() {
    for arguments in [
        &["fragmentde"][..],
        &["--simd", "avx3"],
        &["--budget", "-1"],
        &["--fast"],
        &["get", "--native", "no-such-program"],
    ] {
        let output = bench(arguments);
        assert_eq!(output.status.code(), Some(2));
        let message = String::from_utf8(output.stderr).unwrap();
        assert!(message.contains(arguments.last().unwrap()), "{message}");
    }
}
