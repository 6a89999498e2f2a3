//! Where the time of a schedule's ticks goes.

use super::Schedule;
use super::pass::Pass;
use crate::run::group::Group;
use crate::run::laps::{Account, Accounts, Laps};
use crate::run::wave::Wave;
use crate::world::World;
use std::cmp::Reverse;
use std::fmt;
use std::time::Duration;

/// The time of a tick, by what it went to. It prints as a table.
#[derive(Clone, Debug)]
#[non_exhaustive]
#[must_use = "this shows nothing until it is printed"]
pub struct Profile {
    /// From the greatest mean to the least. Their means add up to that of `tick`.
    pub rows: Vec<ProfileRow>,
    /// The whole tick.
    pub tick: ProfileRow,
    /// How many ticks it covers.
    pub ticks: u64,
}

/// One row of a [`Profile`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ProfileRow {
    /// A system's name, as in [`Schedule::explain`]; that name with `: index` or `: commands`; `hooks`; or `schedule`.
    pub name: String,
    /// The mean for a tick, with all its fixed steps.
    pub mean: Duration,
    /// The most in one tick. Ticks that follow each other within microseconds are not all timed.
    pub max: Duration,
    /// The part of the mean in which work was shared among threads.
    pub threaded: Duration,
}

impl Schedule {
    /// Says where the time of the ticks so far has gone. Without the `threads` feature, and in WebAssembly, there is no
    /// clock, and all times are zero.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # #[exclusive] fn draw() {}
    /// let (mut world, mut schedule) = (World::new(), Schedule::builder().add(draw).build()?);
    /// schedule.tick(&mut world, std::time::Duration::ZERO)?;
    /// assert!(schedule.profile().rows.iter().any(|row| row.name == "draw"));
    /// println!("{}", schedule.profile());
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn profile(&self) -> Profile {
        let Laps { ticks, untimed_left, whole, hooks, rest, .. } = &self.laps;
        let duration = |nanos: f64| Duration::from_nanos(nanos.round() as u64);
        let row = |name: String, account: &Account| ProfileRow {
            name,
            mean: duration(account.total.nanos / (*ticks).max(1) as f64),
            max: duration(account.max_nanos),
            threaded: duration(account.total.threaded_nanos / (*ticks).max(1) as f64),
        };
        let if_used = |name: String, account: &Account| (account.max_nanos > 0.0).then(|| row(name, account));
        let mut rows = Vec::new();
        for node in self.passes.iter().flat_map(|pass| &pass.waves).flat_map(Wave::groups).flat_map(Group::nodes) {
            rows.push(row(node.name.clone(), &node.accounts.run));
            rows.extend(if_used(format!("{}: index", node.name), &node.accounts.index));
            rows.extend(if_used(format!("{}: commands", node.name), &node.accounts.commands));
        }
        rows.extend(if_used("hooks".into(), hooks));
        rows.push(row("schedule".into(), rest));
        rows.sort_by_key(|row| Reverse(row.mean));
        Profile { rows, tick: row("tick".into(), whole), ticks: ticks.saturating_sub(*untimed_left) }
    }

    /// Forgets the ticks so far, such as those that loaded a level.
    pub fn reset_profile(&mut self) {
        self.laps = Laps::default();
        self.passes.iter_mut().flat_map(Pass::nodes_mut).for_each(|node| node.accounts = Accounts::default());
    }

    #[inline(never)]
    pub(super) fn close_accounts(&mut self, world: &mut World) {
        let ticks = self.laps.end_tick(world, &self.settings.pool, self.roster.members.len());
        self.passes.iter_mut().flat_map(Pass::nodes_mut).for_each(|node| node.accounts.close(ticks));
    }
}

/// With the figures, a line then has at most 100 characters.
const WIDEST_NAME: usize = 58;

/// A name that is too long loses its middle, since its end says which part of a system the row is.
fn shortened(name: &str) -> String {
    let count = name.chars().count();
    if count <= WIDEST_NAME {
        return name.into();
    }
    let half = (WIDEST_NAME - 1) / 2;
    name.chars().take(half).chain(['…']).chain(name.chars().skip(count - half)).collect()
}

impl fmt::Display for Profile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let heading = format!("{} ticks", self.ticks);
        let widest = self.rows.iter().map(|row| row.name.chars().count()).fold(heading.len(), usize::max);
        let width = widest.min(WIDEST_NAME);
        writeln!(f, "{heading:width$} {:>10} {:>10} {:>7} {:>9}", "mean µs", "max µs", "share", "threaded")?;
        let micros = |time: Duration| time.as_secs_f64() * 1e6;
        let percent = |part: Duration, whole: Duration| 100.0 * micros(part) / micros(whole).max(f64::MIN_POSITIVE);
        for ProfileRow { name, mean, max, threaded } in [&self.tick].into_iter().chain(&self.rows) {
            let (share, threaded) = (percent(*mean, self.tick.mean), percent(*threaded, *mean));
            let (name, mean, max) = (shortened(name), micros(*mean), micros(*max));
            writeln!(f, "{name:width$} {mean:>10.1} {max:>10.1} {share:>6.1}% {threaded:>8.0}%")?;
        }
        Ok(())
    }
}
