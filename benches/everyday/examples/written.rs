//! The benchmark with the rules as written alone, to inspect their loops.

#[path = "../src/advised/mod.rs"]
mod advised;
#[path = "../src/rules.rs"]
mod rules;
#[path = "../src/written/mod.rs"]
mod written;

fn main() -> std::process::ExitCode {
    bench_kit::rules_main(rules::all::<true, false>())
}
