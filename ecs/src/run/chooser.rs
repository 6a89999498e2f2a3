//! Lets the clock choose among the loops that were compiled for a system.
//!
//! They all give the same bits wherever Rust defines them. It leaves open the sign and payload of a NaN, and which zero
//! `min` or `max` of opposite zeros gives. So the choice can show in those, and in a result of a body that reads them,
//! as `copysign`, `total_cmp` and `to_bits` do.
//!
//! In a contest each loop takes some early rows of a few runs in a row. The winner then runs alone, and is timed now
//! and then. Contests come again at growing intervals, and when the number of rows has changed much.

use crate::pool::HAS_CLOCK;
use crate::simd::Simd;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};

/// The most rows that are timed in one run.
const WINDOW_ROWS: u64 = 32 << 10;
/// A long run is timed only after this share of its rows, or so many. Until then whatever else the body touches, such
/// as a picture, is out of the cache, and all loops seem alike.
const LEAD_IN_SHARE: usize = 32;
const LONGEST_LEAD_IN: usize = 512 << 10;
/// Runs between two timings of the winner.
const WATCH_PERIOD: u32 = 64;
/// A run of so few rows takes about as long as reading the clock, and counts as this share of a run.
const FEW_ROWS: usize = 64;
const FEW_ROWS_SHARE: u32 = 8;
/// Timings of the winner between two contests.
const FIRST_INTERVAL: u32 = 2;
const LONGEST_INTERVAL: u32 = 64;
/// Runs of each loop in a contest. The first of them may find its code cold.
const SAMPLES: u8 = 3;
/// A loop this much slower than the leader after two runs gets no third.
const HOPELESS: f32 = 1.5;
/// The plain loop wins unless another is this much faster, so that noise picks no vector level for a scalar body.
/// Among the levels the widest has the same head start, as rows that wait for memory hide its gain from the clock.
const MARGIN: f32 = 1.08;

/// Which loop runs a system's chunks.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[non_exhaustive]
pub enum Variant {
    /// The loop that works in place, at the baseline level, as one written by hand would.
    Plain,
    /// The loop that works on copies of the rows, compiled for a level. The compiler vectorises it if the
    /// body allows; `cargo ecs` tells whether it did.
    Vector(Simd),
}

const VARIANTS: [Variant; 4] =
    [Variant::Plain, Variant::Vector(Simd::Baseline), Variant::Vector(Simd::Avx2), Variant::Vector(Simd::Avx512)];

#[derive(Clone, Copy)]
struct Contest {
    /// By variant: its least time per row.
    nanos: [f32; VARIANTS.len()],
    /// How many variants have had their turn, and how many runs the present one has had.
    turn: usize,
    samples: u8,
}

#[repr(C)]
pub(crate) struct Chooser {
    /// What has been timed in this run. Only one worker writes them.
    window_rows: AtomicU64,
    window_nanos: AtomicU64,
    /// The rows that must yet go by.
    lead_in: AtomicUsize,
    /// How many of the variants the system and the CPU have.
    variants: usize,
    contest: Option<Contest>,
    /// The rows in a window of the last contest.
    contest_rows: u64,
    timings_to_contest: u32,
    interval: u32,
    /// Of the chosen variant.
    pub(crate) nanos_per_row: Option<f32>,
    /// How many times as fast as the plain loop it was in the last contest.
    pub(crate) gain: Option<f32>,
    /// It runs every row that is not timed.
    chosen: Variant,
    /// The variant to time in this run, if any.
    timed: Option<Variant>,
    /// In shares of a run.
    to_next_timing: u32,
}

impl Chooser {
    /// `widest` is `None` if there is only the plain loop. Without a clock, the first guess stands.
    pub(super) fn new(widest: Option<Simd>, copies_wide_rows: bool) -> Self {
        let mut chooser = Self {
            chosen: widest.filter(|_| !copies_wide_rows).map_or(Variant::Plain, Variant::Vector),
            timed: None,
            to_next_timing: 0,
            window_rows: AtomicU64::new(0),
            window_nanos: AtomicU64::new(0),
            lead_in: AtomicUsize::new(0),
            variants: widest.map_or(1, |level| level as usize + 2),
            contest: None,
            contest_rows: 0,
            timings_to_contest: 0,
            interval: FIRST_INTERVAL,
            nanos_per_row: None,
            gain: None,
        };
        if HAS_CLOCK {
            chooser.start_contest();
            chooser.timed = Some(chooser.chosen);
        }
        chooser
    }

    #[inline(always)]
    pub(super) fn chosen(&self) -> Variant {
        self.chosen
    }

    pub(crate) fn has_choice(&self) -> bool {
        self.variants > 1
    }

    /// `None` until the first contest is over.
    pub(crate) fn decision(&self) -> Option<Variant> {
        (self.contest.is_none() || self.gain.is_some()).then_some(self.chosen)
    }

    /// The variant to time, and on how many more rows.
    #[inline(always)]
    pub(super) fn timing(&self) -> Option<(Variant, usize)> {
        Some((self.timed?, WINDOW_ROWS.checked_sub(self.window_rows.load(Relaxed) + 1)? as usize))
    }

    /// Whether these rows come before the window.
    pub(super) fn lets_pass(&self, rows: usize) -> bool {
        let left = self.lead_in.load(Relaxed);
        self.lead_in.store(left.saturating_sub(rows), Relaxed);
        rows <= left
    }

    pub(super) fn record(&self, rows: usize, nanos: u64) {
        self.window_rows.store(self.window_rows.load(Relaxed) + rows as u64, Relaxed);
        self.window_nanos.store(self.window_nanos.load(Relaxed) + nanos, Relaxed);
    }

    #[inline(always)]
    pub(super) fn end_run(&mut self, rows: usize) {
        match self.to_next_timing.checked_sub(if rows <= FEW_ROWS { 1 } else { FEW_ROWS_SHARE }) {
            Some(left) => self.to_next_timing = left,
            None if HAS_CLOCK => self.consider(rows),
            None => {}
        }
    }

    #[inline(never)]
    fn consider(&mut self, run_rows: usize) {
        let (rows, nanos) = (std::mem::take(self.window_rows.get_mut()), std::mem::take(self.window_nanos.get_mut()));
        // One of many workers may get too few rows to reach the window.
        let has_missed = self.timed.is_some() && rows == 0;
        *self.lead_in.get_mut() = if has_missed { 0 } else { (run_rows / LEAD_IN_SHARE).min(LONGEST_LEAD_IN) };
        if self.timed.is_none() || rows == 0 {
            self.to_next_timing = 0;
            self.timed.get_or_insert(self.chosen);
            return;
        }
        let nanos = nanos as f32 / rows as f32;
        if self.timed == Some(self.chosen) {
            self.nanos_per_row = Some(nanos);
        }
        // Times for very different numbers of rows cannot be compared.
        let is_comparable = (self.contest_rows / 3..=self.contest_rows * 3).contains(&rows);
        if !is_comparable {
            (self.contest_rows, self.interval) = (rows, FIRST_INTERVAL);
        }
        match self.contest {
            Some(contest) if is_comparable => self.score(contest, nanos),
            None if is_comparable && self.timings_to_contest > 0 => self.timings_to_contest -= 1,
            _ => self.start_contest(),
        }
        self.timed = self.contest.map(|contest| VARIANTS[self.contestant(contest.turn)]);
        self.to_next_timing = if self.timed.is_some() { 0 } else { (WATCH_PERIOD - 2) * FEW_ROWS_SHARE };
    }

    fn start_contest(&mut self) {
        self.contest = (self.variants > 1).then_some(Contest { nanos: [f32::INFINITY; _], turn: 0, samples: 0 });
    }

    /// The one that holds the title goes first.
    fn contestant(&self, turn: usize) -> usize {
        let holder = VARIANTS.iter().position(|&variant| variant == self.chosen).unwrap_or_default();
        (holder + self.variants - turn) % self.variants
    }

    fn score(&mut self, Contest { mut nanos, turn, samples }: Contest, sample: f32) {
        let at = self.contestant(turn);
        nanos[at] = nanos[at].min(sample);
        let beats = |narrow: usize, wide: usize| nanos[narrow] * if narrow == 0 { 1.0 } else { MARGIN } < nanos[wide];
        let leader =
            (0..self.variants).rev().reduce(|leader, at| if beats(at, leader) { at } else { leader }).unwrap_or(0);
        let is_done = samples + 1 == SAMPLES || (samples > 0 && nanos[at] > nanos[leader] * HOPELESS);
        let (turn, samples) = if is_done { (turn + 1, 0) } else { (turn, samples + 1) };
        self.contest = (turn < self.variants).then_some(Contest { nanos, turn, samples });
        if self.contest.is_none() {
            let winner = if nanos[leader] * MARGIN < nanos[0] { leader } else { 0 };
            (self.chosen, self.nanos_per_row) = (VARIANTS[winner], Some(nanos[winner]));
            self.gain = Some(if winner == 0 { 1.0 } else { nanos[0] / nanos[winner] });
            self.timings_to_contest = self.interval;
            self.interval = (self.interval * 4).min(LONGEST_INTERVAL);
        }
    }
}

#[cfg(all(test, feature = "threads"))]
mod tests {
    use super::{Chooser, Simd, VARIANTS, Variant};

    /// Runs with the given nanoseconds per row for each variant, and returns the mean.
    fn run(chooser: &mut Chooser, runs: usize, rows: usize, nanos: [u64; 4]) -> f64 {
        let cost = |variant| nanos[VARIANTS.iter().position(|&known| known == variant).unwrap()];
        let one = |_| {
            let timed = chooser.timing().map(|(variant, _)| variant);
            timed.inspect(|&variant| chooser.record(rows, rows as u64 * cost(variant)));
            let spent = cost(timed.unwrap_or(chooser.chosen()));
            chooser.end_run(rows);
            spent as f64
        };
        (0..runs).map(one).sum::<f64>() / runs as f64
    }

    #[test]
    fn the_fastest_loop_wins_soon_and_later_contests_cost_little() {
        for fastest in VARIANTS {
            let nanos = VARIANTS.map(|variant| if variant == fastest { 100 } else { 400 });
            let mut chooser = Chooser::new(Some(Simd::Avx512), false);
            run(&mut chooser, 13, 1000, nanos);
            assert_eq!(chooser.decision(), Some(fastest));
            assert!(run(&mut chooser, 20_000, 1000, nanos) < 101.0);
        }
    }

    #[test]
    fn a_long_run_is_timed_after_its_first_rows_unless_the_worker_never_got_there() {
        let mut chooser = Chooser::new(Some(Simd::Avx2), false);
        run(&mut chooser, 1, 320_000, [1; 4]);
        assert_eq!([9000, 1000, 1].map(|rows| chooser.lets_pass(rows)), [true, true, false]);
        chooser.end_run(320_000);
        assert!(!chooser.lets_pass(1));
    }

    #[test]
    fn a_near_tie_goes_to_the_plain_loop_and_no_level_past_the_cap_is_tried() {
        let mut chooser = Chooser::new(Some(Simd::Avx2), false);
        assert!(run(&mut chooser, 500, 1000, [100, 97, 95, 0]) >= 95.0);
        assert_eq!(chooser.decision(), Some(Variant::Plain));
    }

    #[test]
    fn it_chooses_again_when_the_rows_or_the_times_change() {
        let mut chooser = Chooser::new(Some(Simd::Avx512), false);
        run(&mut chooser, 10_000, 5, [10, 20, 20, 20]);
        run(&mut chooser, 80, 5000, [10, 9, 2, 5]);
        assert_eq!(chooser.decision(), Some(Variant::Vector(Simd::Avx2)));
        run(&mut chooser, 10_000, 5000, [10, 9, 2, 5]);
        run(&mut chooser, 4200, 5000, [1, 9, 2, 5]);
        assert_eq!(chooser.decision(), Some(Variant::Plain));
    }
}
