//! The scale mode's second table.

use std::time::Duration;

use super::options::Options;
use super::table::{self, Unit, three_digits};
use crate::{Case, Figures, Result, Setup};

/// For each race, unless `--budget` leaves less.
const RACE: Duration = Duration::from_millis(400);

/// Prints the table, and returns whether every figure kept to its bound.
pub(super) fn run(cases: &[&Case], options: &Options) -> Result<bool> {
    let setup = Setup { simd: options.simd, ..Setup::new(0) };
    let mut rows = Vec::new();
    let mut all_met = true;
    for case in cases {
        eprintln!("measuring {}", case.name);
        for comparison in (case.measure)(setup, RACE.min(options.share(1)))? {
            let (unit, [ours, baseline]) = match comparison.figures {
                Figures::Seconds(figures) => (Unit::Seconds, figures),
                Figures::Bytes(figures) => (Unit::Bytes, figures),
            };
            let met = ours <= baseline * comparison.at_most;
            all_met &= met;
            rows.push(vec![
                format!("`{}`", case.name),
                comparison.subject.to_owned(),
                unit.format(ours),
                format!("{}, {}", unit.format(baseline), comparison.baseline),
                format!("{}×", three_digits(ours / baseline)),
                format!("{}×", comparison.at_most),
                table::yes_or_no(met).to_owned(),
            ]);
        }
    }
    print!("\n{}", table::grid(&["Case", "Measured", "ecs", "Baseline", "Ratio", "At most", "Met"], rows));
    Ok(all_met)
}
