//! Reads the table that `Schedule::profile` prints.

use anyhow::{Context, Result, ensure};
use std::fs;
use std::path::Path;

/// A system with a smaller share of the tick is not worth advice.
pub const NEGLIGIBLE_PERCENT: f64 = 1.0;

pub struct Costs {
    /// The name and the mean microseconds of each row.
    rows: Vec<(String, f64)>,
    tick: f64,
}

impl Costs {
    pub fn read(file: &Path) -> Result<Self> {
        let costs = fs::read(file).map_err(Into::into).and_then(|bytes| Self::parse(&decode(&bytes)));
        costs.with_context(|| format!("cannot read a profile from {}", file.display()))
    }

    /// Other lines are skipped, and several tables are added up.
    fn parse(text: &str) -> Result<Self> {
        let (mut lines, mut rows, mut ticks) = (text.lines(), Vec::new(), Vec::new());
        while lines.any(|line| line.contains(" ticks ") && line.trim_end().ends_with("threaded")) {
            let mut table = lines.clone().map_while(row);
            let Some((_, tick, _)) = table.next() else { continue };
            // A short time has fewer digits than its share.
            rows.extend(table.map(|(name, _, percent)| (name.to_owned(), tick * percent / 100.0)));
            ticks.push(tick);
        }
        ensure!(!ticks.is_empty(), "it has no table; save what `println!(\"{{}}\", schedule.profile())` prints");
        let tick = ticks.iter().sum();
        ensure!(tick > 0.0, "its times are zero; print it after some ticks, with the feature `threads`");
        Ok(Self { rows, tick })
    }

    /// The share of the tick that a system's loop takes, or `None` if it has no row.
    pub fn percent(&self, path: &str) -> Option<f64> {
        let system = key(path);
        let is_it = |name: &str| match name.split_once('…') {
            Some((start, end)) => system.starts_with(&key(start)) && system.ends_with(&key(end)),
            None => key(name) == system,
        };
        let means = self.rows.iter().filter(|(name, _)| is_it(name)).map(|(_, mean)| *mean);
        means.reduce(|sum, mean| sum + mean).map(|mean| 100.0 * mean / self.tick)
    }
}

/// Windows PowerShell redirects to UTF-16.
fn decode(bytes: &[u8]) -> String {
    match bytes.strip_prefix(b"\xff\xfe") {
        Some(wide) => {
            String::from_utf16_lossy(&Vec::from_iter(wide.as_chunks().0.iter().copied().map(u16::from_le_bytes)))
        }
        None => String::from_utf8_lossy(bytes).into(),
    }
}

/// The name, the mean and the share.
fn row(line: &str) -> Option<(&str, f64, f64)> {
    let (mut name, mut figures) = (line, [0.0; 4]);
    for figure in figures.iter_mut().rev() {
        let (before, word) = name.trim_end().rsplit_once(' ')?;
        (name, *figure) = (before, word.trim_end_matches('%').parse().ok().filter(|it: &f64| it.is_finite())?);
    }
    let [mean, _max, share, _threaded] = figures;
    Some((name.trim(), mean, share))
}

/// What a symbol's path and a row's name have in common: no modules, closures, lifetimes or angle brackets.
fn key(name: &str) -> String {
    let is_in_word = |letter: char| letter.is_alphanumeric() || "_'{}#".contains(letter);
    let name = name.replace("'_, ", "").replace("'_", "").replace("::", "/");
    let is_module = |word: &&str| word.ends_with('/') && !word.starts_with(char::is_uppercase);
    let words = name.split_inclusive(|letter| !is_in_word(letter)).filter(|word| !is_module(word));
    words.flat_map(str::chars).filter(|letter| !"<>/".contains(*letter)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const TABLE: &str = "loading 3 levels
60 ticks                mean µs     max µs   share  threaded
tick                      200.0      300.0  100.0%        0%
fade<Colour, 3>           100.0      100.0   50.0%        0%
aim: index                 40.0       40.0   20.0%        0%
Ship<B>::steer             30.0       30.0   15.0%        0%
a_very_lo…ame<Colour>      20.0       20.0   10.0%        0%
aim                         4.0        4.0    2.0%        0%
aim                         4.0        4.0    2.0%        0%
tick                        2.0        2.0    1.0%        0%
done
";

    #[test]
    fn rows_are_matched_to_symbols() {
        let wide: Vec<u8> = "\u{feff}".encode_utf16().chain(TABLE.encode_utf16()).flat_map(u16::to_le_bytes).collect();
        for text in [TABLE.into(), TABLE.repeat(2).replace('\n', "\r\n"), decode(&wide)] {
            let costs = Costs::parse(&text).unwrap();
            let paths = [
                "game::fade<game::paint::Colour, 3>",
                "<game::Ship<a::B>>::steer",
                "game::a_very_long_name<game::Colour>",
                "game::main::{closure#0}::aim",
                "game::tick",
            ];
            assert_eq!(paths.map(|path| costs.percent(path).unwrap()), [50.0, 15.0, 10.0, 4.0, 1.0]);
            assert_eq!(costs.percent("game::fade<game::Alpha, 3>"), None);
        }
    }

    #[test]
    fn a_file_without_times_is_refused() {
        let error = |text: &str| Costs::parse(text).err().unwrap().to_string();
        assert!(error("60 ticks\n").contains("no table"));
        assert!(error(&TABLE.replace("200.0", "0.0")).contains("zero"));
    }
}
