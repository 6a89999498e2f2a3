//! Results, and their Markdown.

use crate::target::Verdict;
use crate::{Baseline, Role, Target};

#[derive(Clone, Copy)]
pub(super) enum Unit {
    Seconds,
    Bytes,
}

impl Unit {
    /// Three significant digits.
    pub fn format(self, value: f64) -> String {
        let (value, unit) = match self {
            Self::Bytes if value < 1e3 => (value, "B"),
            Self::Bytes if value < 1e6 => (value / 1e3, "kB"),
            Self::Bytes => (value / 1e6, "MB"),
            Self::Seconds if value < 1e-6 => (value * 1e9, "ns"),
            Self::Seconds if value < 1e-3 => (value * 1e6, "µs"),
            Self::Seconds if value < 1.0 => (value * 1e3, "ms"),
            Self::Seconds => (value, "s"),
        };
        format!("{} {unit}", three_digits(value))
    }
}

pub(super) fn three_digits(value: f64) -> String {
    let decimals = usize::from(value < 100.0) + usize::from(value < 10.0);
    format!("{value:.decimals$}")
}

pub(super) struct Figure {
    /// `None` for our figure in the other workload that `name` names.
    pub role: Option<Role>,
    pub name: &'static str,
    pub value: f64,
}

pub(super) struct Row {
    pub name: &'static str,
    pub unit: Unit,
    pub figures: Vec<Figure>,
    pub targets: Vec<Target>,
}

impl Row {
    pub fn best(&self, role: Role) -> Option<&Figure> {
        let of_role = self.figures.iter().filter(|figure| figure.role == Some(role));
        of_role.min_by(|a, b| a.value.total_cmp(&b.value))
    }

    fn baseline(&self, baseline: Baseline) -> Option<&Figure> {
        match baseline {
            Baseline::BestPeer => self.best(Role::Peer),
            Baseline::Limit => self.best(Role::Limit),
            Baseline::Contestant(name) | Baseline::Workload(name) => {
                self.figures.iter().find(|figure| figure.name == name)
            }
        }
    }

    fn verdicts(&self) -> Vec<Verdict> {
        let Some(ours) = self.best(Role::Ours) else {
            return Vec::new();
        };
        let judge = |target: &Target| {
            let other = target.baseline().and_then(|baseline| self.baseline(baseline));
            target.judge(ours.value, other.map(|figure| figure.value))
        };
        self.targets.iter().map(judge).collect()
    }

    /// `None` if no target was missed, but not all could be judged, or there is none.
    pub fn met(&self) -> Option<bool> {
        let verdicts = self.verdicts();
        if verdicts.iter().any(|verdict| verdict.met == Some(false)) {
            return Some(false);
        }
        let all_judged = verdicts.iter().all(|verdict| verdict.met.is_some());
        (all_judged && !verdicts.is_empty()).then_some(true)
    }

    fn named(&self, figure: &Figure) -> String {
        format!("{}, {}", self.unit.format(figure.value), figure.name)
    }

    fn cells(&self) -> Vec<String> {
        let (ours, peer) = (self.best(Role::Ours), self.best(Role::Peer));
        let plain = |figure: &Figure| self.unit.format(figure.value);
        let targets: Vec<_> = self.verdicts().into_iter().map(|verdict| verdict.text).collect();
        let ratio = |peer: Option<&Figure>| Some(format!("{}×", three_digits(peer?.value / ours?.value)));
        let native = self.best(Role::Native);
        let cells = [
            Some(format!("`{}`", self.name)),
            ours.map(plain),
            peer.map(|peer| self.named(peer)),
            self.best(Role::Limit).map(plain),
            ratio(peer),
            native.map(|native| self.named(native)),
            ratio(native),
            Some(targets.join("; ")),
            self.met().map(|met| yes_or_no(met).to_owned()),
        ];
        cells.map(Option::unwrap_or_default).into()
    }
}

pub(super) fn yes_or_no(met: bool) -> &'static str {
    if met { "yes" } else { "**no**" }
}

/// The table, and below it the references, or with `all` every contestant.
pub(super) fn markdown(rows: &[Row], all: bool) -> String {
    let header = ["Workload", "ecs", "Best peer", "By hand", "Ratio", "Best native peer", "Ratio", "Target", "Met"];
    let mut text = filled_grid(&header, rows.iter().map(Row::cells).collect());
    let mut notes = String::new();
    for row in rows {
        let listed = |figure: &&Figure| all || figure.role == Some(Role::Reference);
        let mut figures: Vec<_> = row.figures.iter().filter(listed).collect();
        figures.sort_by(|a, b| a.value.total_cmp(&b.value));
        if !figures.is_empty() {
            let figures: Vec<_> = figures.into_iter().map(|figure| row.named(figure)).collect();
            notes += &format!("- `{}`: {}\n", row.name, figures.join("; "));
        }
    }
    if !notes.is_empty() {
        text += &format!("\n{}:\n\n{notes}", if all { "All contestants" } else { "For reference" });
    }
    text
}

/// A [`grid`] without the columns that are empty.
pub(super) fn filled_grid(header: &[&str], rows: Vec<Vec<String>>) -> String {
    let filled: Vec<_> = (0..header.len()).filter(|&column| rows.iter().any(|row| !row[column].is_empty())).collect();
    let header: Vec<_> = filled.iter().map(|&column| header[column]).collect();
    grid(&header, rows.iter().map(|row| filled.iter().map(|&column| row[column].clone()).collect()).collect())
}

/// A Markdown table that also lines up in a terminal.
pub(super) fn grid(header: &[&str], mut rows: Vec<Vec<String>>) -> String {
    rows.insert(0, header.iter().map(ToString::to_string).collect());
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    let widths: Vec<_> = (0..header.len()).map(width).collect();
    rows.insert(1, widths.iter().map(|&width| "-".repeat(width)).collect());
    let line = |row: &Vec<String>| {
        let cells: Vec<_> = row.iter().zip(&widths).map(|(cell, &width)| format!("{cell:width$}")).collect();
        format!("| {} |\n", cells.join(" | "))
    };
    rows.iter().map(line).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_fastest_peer_is_the_one_to_beat_and_a_reference_or_a_native_one_is_not() {
        let figure = |role, name, value| Figure { role: Some(role), name, value };
        let row = Row {
            name: "job",
            unit: Unit::Seconds,
            figures: vec![
                figure(Role::Ours, "ecs", 2e-6),
                figure(Role::Peer, "slow", 30e-6),
                figure(Role::Peer, "fast", 5e-6),
                figure(Role::Reference, "other", 1e-6),
                figure(Role::Native, "wide", 3e-6),
            ],
            targets: vec![Target::times_best_peer(3.0)],
        };
        assert_eq!(
            row.cells(),
            ["`job`", "2.00 µs", "5.00 µs, fast", "", "2.50×", "3.00 µs, wide", "1.50×", "3×", "**no**"]
        );
    }
}
