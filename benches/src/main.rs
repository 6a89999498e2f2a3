//! Races `ecs` against its peers; see `--help`.

fn main() -> std::process::ExitCode {
    bench_kit::main(benches::workloads(), benches::CASES)
}
