//! Figures as the terminal and the title show them.

use super::simulation::Timing;
use std::time::Duration;

/// Fewer particles than this are spawned before anyone wonders.
const SLOW_TO_SPAWN: usize = 10_000_000;

/// With commas between the thousands.
pub fn grouped(number: usize) -> String {
    match number {
        0..1000 => number.to_string(),
        _ => format!("{},{:03}", grouped(number / 1000), number % 1000),
    }
}

/// The median of one part of at least one timing, in milliseconds.
pub fn median(timings: &[Timing], part: fn(&Timing) -> Duration) -> String {
    let mut times: Vec<Duration> = timings.iter().map(part).collect();
    times.sort_unstable();
    format!("{:.1} ms", times[times.len() / 2].as_secs_f64() * 1e3)
}

/// Takes rising percentages, and prints every tenth of a long spawn on one line of standard error.
pub fn spawn_progress(count: usize) -> impl FnMut(usize) {
    let mut tenths_shown = 0;
    move |percent| {
        if count >= SLOW_TO_SPAWN && percent / 10 > tenths_shown {
            let opening = if tenths_shown == 0 { "spawning:" } else { "" };
            tenths_shown = percent / 10;
            eprint!("{opening} {}%{}", tenths_shown * 10, if percent == 100 { "\n" } else { "" });
        }
    }
}
