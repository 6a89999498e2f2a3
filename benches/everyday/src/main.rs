//! Races the rules of ordinary games on `ecs`, as written and as advised, against hecs; see `--help`.

mod advised;
mod rules;
mod written;

fn main() -> std::process::ExitCode {
    bench_kit::rules_main(rules::all::<{ cfg!(feature = "written") }, { cfg!(feature = "advised") }>())
}

#[test]
fn each_rule_changes_its_world_alike_on_all_sides() {
    for rule in rules::all::<true, true>() {
        let rule = rule.shrunk(500);
        bench_kit::verify(&rule).unwrap();
        // A twin is checked as it is built.
        rule.entries().iter().for_each(|entry| drop(bench_kit::Runner::new(&rule, entry)));
    }
}
