//! Prints the verdicts.

use crate::advice::Finding;
use crate::costs::NEGLIGIBLE_PERCENT;
use crate::ir::debug::Place;
use crate::options::{self, Format, Options};
use crate::source::Sources;
use crate::systems::short_name;
use crate::verdict::Verdict;
use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use serde_json::{Value, json};
use std::io::{self, Write};
use std::ops::Range;

pub struct Report {
    pub path: String,
    /// Of its name.
    pub place: Place,
    pub verdict: Verdict,
    pub findings: Vec<Finding>,
    /// Its share of the tick, if a profile has it.
    pub percent: Option<f64>,
}

pub fn error(error: &anyhow::Error) {
    let title = Level::ERROR.primary_title(format!("{error:#}").trim_end().to_owned());
    anstream::eprintln!("{}", Renderer::styled().render(&[Group::with_title(title)]));
}

pub fn print(reports: &[Report], sources: &Sources, options: &Options, level: options::Level) -> io::Result<()> {
    let mut out = anstream::stdout().lock();
    let written = match options.message_format {
        Format::Json => reports.iter().try_for_each(|report| writeln!(out, "{}", report.json(sources))),
        Format::Human => {
            let advised = reports.iter().filter(|report| !report.findings.is_empty());
            let (hidden, shown): (Vec<_>, Vec<_>) = advised.partition(|report| report.is_negligible(options.deny));
            let mut text: String = shown.iter().map(|report| report.render(sources, options.deny) + "\n\n").collect();
            text += &ranking(reports);
            if !hidden.is_empty() {
                let systems = if hidden.len() == 1 { "system that takes" } else { "systems that each take" };
                text += &format!(
                    "left out: advice for {} {systems} under {NEGLIGIBLE_PERCENT}% of the tick\n",
                    hidden.len()
                );
            }
            writeln!(out, "{text}{}", summary(reports, level))
        }
    };
    written.or_else(|error| if error.kind() == io::ErrorKind::BrokenPipe { Ok(()) } else { Err(error) })
}

/// A table of the systems that a profile shows to matter.
fn ranking(reports: &[Report]) -> String {
    let rows = reports.iter().filter_map(|report| {
        let percent = report.percent.filter(|&percent| percent >= NEGLIGIBLE_PERCENT)?;
        let verdict = match report.verdict {
            Verdict::Vectorised => "vectorised",
            Verdict::MarkedScalar => "marked `scalar`",
            Verdict::NotVectorised => "not vectorised",
        };
        Some(format!("{percent:5.1}%  {verdict:15}  {}\n", short_name(&report.path)))
    });
    rows.collect()
}

pub const NO_SYSTEMS: &str =
    "no systems: one is compiled only if it is public or used, and a generic one only where it is used";

fn summary(reports: &[Report], level: options::Level) -> String {
    let count = |verdict| reports.iter().filter(|report| report.verdict == verdict).count();
    let [vectorised, marked, not] = [Verdict::Vectorised, Verdict::MarkedScalar, Verdict::NotVectorised].map(count);
    let counts = format!("at {level}: {vectorised} vectorised, {marked} marked `scalar`, {not} not vectorised");
    match reports.len() {
        0 => NO_SYSTEMS.into(),
        1 => format!("1 system {counts}"),
        all => format!("{all} systems {counts}"),
    }
}

impl Report {
    /// What fails the run is always shown.
    fn is_negligible(&self, is_denied: bool) -> bool {
        self.percent.is_some_and(|percent| percent < NEGLIGIBLE_PERCENT)
            && !(is_denied && self.verdict == Verdict::NotVectorised)
    }

    fn place_of<'a>(&'a self, finding: &'a Finding) -> &'a Place {
        finding.place.as_ref().unwrap_or(&self.place)
    }

    fn helps(&self) -> Vec<&str> {
        let mut helps = Vec::new();
        for finding in &self.findings {
            if !helps.contains(&&*finding.help) {
                helps.push(&finding.help);
            }
        }
        helps
    }

    fn json(&self, sources: &Sources) -> Value {
        let findings = self.findings.iter().map(|finding| {
            let Place { file, line, .. } = self.place_of(finding);
            json!({ "file": sources.display(file), "line": line, "cause": finding.label, "help": finding.help })
        });
        let place = self.findings.first().map_or(&self.place, |finding| self.place_of(finding));
        json!({
            "system": self.path,
            "vectorised": self.verdict == Verdict::Vectorised,
            "scalar": self.verdict == Verdict::MarkedScalar,
            "percent": self.percent,
            "file": sources.display(&place.file),
            "line": place.line,
            "help": (!self.findings.is_empty()).then(|| self.helps().join("\n")),
            "findings": findings.collect::<Vec<_>>(),
        })
    }

    fn render(&self, sources: &Sources, is_denied: bool) -> String {
        let share = self.percent.map_or(String::new(), |percent| format!(" ({percent:.1}% of the tick)"));
        let name = format!("`{}`{share}", short_name(&self.path));
        let mut group = Group::with_title(match self.verdict {
            Verdict::NotVectorised => {
                if is_denied { Level::ERROR } else { Level::WARNING }.primary_title(format!("{name} is not vectorised"))
            }
            Verdict::Vectorised => Level::NOTE.primary_title(format!("{name} is vectorised, but could be faster")),
            Verdict::MarkedScalar => Level::NOTE.primary_title(format!("{name} could be faster")),
        });
        for findings in self.findings.chunk_by(|a, b| self.place_of(a).file == self.place_of(b).file) {
            let first = self.place_of(&findings[0]);
            let path = sources.display(&first.file);
            group = match sources.read(&first.file) {
                Some(text) => {
                    let annotate = |finding: &Finding| {
                        let kind = if self.place_of(finding) == first {
                            AnnotationKind::Primary
                        } else {
                            AnnotationKind::Context
                        };
                        kind.span(span(&text, self.place_of(finding))).label(finding.label.clone())
                    };
                    let annotations: Vec<_> = findings.iter().map(annotate).collect();
                    group.element(Snippet::source(text).path(path).annotations(annotations))
                }
                None => group
                    .element(Origin::path(path).line(first.line as usize))
                    .elements(findings.iter().map(|finding| Level::NOTE.message(&finding.label))),
            };
        }
        Renderer::styled().render(&[group.elements(self.helps().into_iter().map(|help| Level::HELP.message(help)))])
    }
}

/// The word at a place, or else the one letter. Without a column, it is the whole line.
fn span(text: &str, place: &Place) -> Range<usize> {
    let line_start: usize = text.split_inclusive('\n').take(place.line as usize - 1).map(str::len).sum();
    let line = text[line_start..].lines().next().unwrap_or_default();
    let mut letters =
        line.char_indices().skip_while(|(at, letter)| at + 1 < place.column as usize || letter.is_whitespace());
    let Some((start, first)) = letters.next() else { return line_start..line_start + line.len() };
    if place.column == 0 {
        return line_start + start..line_start + line.trim_end().len();
    }
    let word =
        line[start..].split(|letter: char| !letter.is_alphanumeric() && letter != '_').next().unwrap_or_default();
    line_start + start..line_start + start + word.len().max(first.len_utf8())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_column_counts_bytes_and_may_be_stale() {
        let text = "first\r\n/* é */ x.sin()\r\n";
        let word = |line, column| &text[span(text, &Place { file: "".into(), line, column })];
        assert_eq!(word(2, 0), "/* é */ x.sin()");
        assert_eq!([word(2, 12), word(2, 5), word(1, 0), word(1, 99), word(9, 1)], ["sin", "*", "first", "first", ""]);
    }
}
