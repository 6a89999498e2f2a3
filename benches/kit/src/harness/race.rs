//! Timing. A machine's speed drifts, so contestants take short turns and each keeps its best sample.

use std::time::{Duration, Instant};

use crate::{Contestant, Entry, Figures, Result, Role, Setup, Workload};

/// Long enough that reading the clock adds under 0.2%.
const SAMPLE: Duration = Duration::from_micros(25);
/// Long enough to win the caches back from the previous contestant.
const TURN: Duration = Duration::from_millis(10);
const MIN_ROUNDS: usize = 4;
/// Enough to get past the first step, which sees everything as changed.
const CHECKED_STEPS: u64 = 3;

/// A built contestant, which is rebuilt when its workload's lifespan is over.
pub struct Runner<'a> {
    workload: &'a Workload,
    entry: &'a Entry,
    setup: Setup,
    contestant: Box<dyn Contestant>,
    age: u64,
}

impl<'a> Runner<'a> {
    /// Builds `entry`.
    pub fn new(workload: &'a Workload, entry: &'a Entry) -> Self {
        Self::with_setup(workload, entry, workload.setup)
    }

    pub(super) fn with_setup(workload: &'a Workload, entry: &'a Entry, setup: Setup) -> Self {
        let mut contestant = (entry.build)(setup);
        contestant.time(workload.warm_up);
        Self { workload, entry, setup, contestant, age: 0 }
    }

    /// How long `steps` steps take.
    pub fn time(&mut self, mut steps: u64) -> Duration {
        let mut total = Duration::ZERO;
        while steps > 0 {
            if self.age >= self.workload.lifespan {
                *self = Self::with_setup(self.workload, self.entry, self.setup);
            }
            let now = steps.min(self.workload.lifespan - self.age);
            total += self.contestant.time(now);
            self.age += now;
            steps -= now;
        }
        total
    }

    /// Samples for one turn, and returns the least of `best` and the seconds per step seen.
    fn take_turn(&mut self, mut best: f64) -> f64 {
        let start = Instant::now();
        loop {
            let steps = ((SAMPLE.as_secs_f64() / best) as u64 + 1).max(self.workload.sample_steps);
            let seconds = self.time(steps).max(Duration::from_nanos(1)).as_secs_f64();
            best = best.min(seconds / steps as f64);
            if start.elapsed() >= TURN {
                return best;
            }
        }
    }
}

/// Each runner's least seconds per step, over rounds that last about `budget` in all.
pub(super) fn minima(runners: &mut [Runner], budget: Duration) -> Vec<f64> {
    let mut best = vec![f64::INFINITY; runners.len()];
    let start = Instant::now();
    let mut rounds = 0;
    while rounds < MIN_ROUNDS || start.elapsed() < budget {
        for (runner, best) in runners.iter_mut().zip(&mut best) {
            *best = runner.take_turn(*best);
        }
        rounds += 1;
    }
    best
}

/// Steps fresh runners alike, and fails unless their checksums are equal.
pub(super) fn agree(workload: &Workload, runners: &mut [Runner]) -> Result<()> {
    let mut checksums = Vec::new();
    for runner in runners.iter_mut().filter(|runner| runner.entry.checked) {
        runner.time(CHECKED_STEPS.max(workload.sample_steps));
        checksums.push((runner.entry.name, runner.contestant.checksum()));
    }
    if checksums.windows(2).all(|pair| pair[0].1 == pair[1].1) {
        return Ok(());
    }
    Err(format!("the contestants of `{}` disagree: {checksums:x?}", workload.name).into())
}

/// Races what `build` makes of the subject's input against what it makes of the baseline's. Both must
/// reach the same checksum.
pub fn duel<T: Copy + 'static>(
    setup: Setup,
    budget: Duration,
    build: fn(Setup, T) -> Box<dyn Contestant>,
    [subject, baseline]: [T; 2],
) -> Result<Figures> {
    let workload = Workload::new("the case", setup.entities).ours(move |setup| build(setup, subject)).with(
        Role::Reference,
        "baseline",
        move |setup| build(setup, baseline),
    );
    let mut runners: Vec<_> =
        workload.entries.iter().map(|entry| Runner::with_setup(&workload, entry, setup)).collect();
    agree(&workload, &mut runners)?;
    let times = minima(&mut runners, budget);
    Ok(Figures::Seconds([times[0], times[1]]))
}

/// Fails unless all contestants of `workload` compute the same checksum.
pub fn verify(workload: &Workload) -> Result<()> {
    let checked = workload.entries.iter().filter(|entry| entry.checked);
    let mut runners: Vec<_> = checked.map(|entry| Runner::new(workload, entry)).collect();
    agree(workload, &mut runners)?;
    // A checksum that is blind to the job would agree too.
    if let Some(runner) = runners.first_mut().filter(|_| workload.is_timed()) {
        let before = (runner.entry.build)(workload.setup).checksum();
        if before == runner.contestant.checksum() {
            return Err(format!("the checksum of `{}` ignores the steps", workload.name).into());
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::contestant;

    fn adding(amount: u64) -> impl Fn(Setup) -> Box<dyn Contestant> {
        move |_| contestant(0, move |total| *total += amount, |total| *total)
    }

    #[test]
    fn a_contestant_that_computes_something_else_is_named() {
        let workload = Workload::new("add", 1).ours(adding(1)).with(Role::Peer, "other", adding(2));
        assert!(verify(&workload).unwrap_err().to_string().contains("(\"other\", 6)"));
    }

    #[test]
    fn a_checksum_that_never_moves_is_refused() {
        let workload = Workload::new("add", 1).ours(adding(0)).with(Role::Peer, "other", adding(0));
        assert!(verify(&workload).unwrap_err().to_string().contains("ignores the steps"));
    }

    #[test]
    fn a_contestant_is_rebuilt_and_warmed_up_after_its_lifespan() {
        let workload = Workload::new("add", 1).ours(adding(1)).warm_up(100).lifespan(10);
        let mut runner = Runner::new(&workload, &workload.entries[0]);
        runner.time(24);
        assert_eq!(runner.contestant.checksum(), 104);
    }
}
