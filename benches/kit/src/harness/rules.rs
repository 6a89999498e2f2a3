//! The table of the `everyday` benchmark: a row per rule, judged as a whole.

use super::table::{self, Figure, Row, three_digits};
use crate::{Role, Simd};

/// The name of the contestant that runs a rule after the advised changes.
pub const ADVISED: &str = "ecs advised";
/// The name of the one that runs it as written, but on the library's own `Transform`.
pub const ON_TRANSFORM: &str = "ecs with its transform";

/// No rule as written may be slower beside the peer than this.
const WORST: f64 = 0.95;

fn written(row: &Row) -> Option<&Figure> {
    row.best(Role::Ours)
}

fn twin<'r>(row: &'r Row, name: &str) -> Option<&'r Figure> {
    row.figures.iter().find(|figure| figure.name == name)
}

/// A rule that needs no advice counts as it was written.
fn advised(row: &Row) -> Option<&Figure> {
    twin(row, ADVISED).or(written(row))
}

/// A rule that has no transform counts as it was written.
fn on_transform(row: &Row) -> Option<&Figure> {
    twin(row, ON_TRANSFORM).or(written(row))
}

fn ratio(ours: Option<&Figure>, peer: Option<&Figure>) -> Option<f64> {
    Some(peer?.value / ours?.value)
}

fn geometric_mean(ratios: &[(f64, &str)]) -> f64 {
    (ratios.iter().map(|(ratio, _)| ratio.ln()).sum::<f64>() / ratios.len() as f64).exp()
}

/// Both tables, and whether the targets were met.
pub(super) fn markdown(rows: &[Row], simd: Simd) -> (String, bool) {
    let cells = |row: &Row| {
        let time = |figure: Option<&Figure>| figure.map(|figure| row.unit.format(figure.value));
        let times = |ours| ratio(ours, row.best(Role::Peer)).map(|ratio| format!("{}×", three_digits(ratio)));
        let name = Some(format!("`{}`", row.name));
        let peers = [name, time(row.best(Role::Peer)), time(row.best(Role::Native))];
        let ours = [written(row), twin(row, ON_TRANSFORM), twin(row, ADVISED)].map(|ours| [time(ours), times(ours)]);
        peers.into_iter().chain(ours.into_iter().flatten()).map(Option::unwrap_or_default).collect()
    };
    let header =
        ["Rule", "hecs", "hecs, native", "As written", "Ratio", "On its transform", "Ratio", "Advised", "Ratio"];
    let each = table::filled_grid(&header, rows.iter().map(cells).collect());

    let [written_mean, advised_mean] = if simd == Simd::Avx512 { [2.0, 4.0] } else { [1.6, 3.0] };
    let mut summary = Vec::new();
    let mut all_met = true;
    for (set, ours, peer, target) in [
        ("as written", written as fn(&Row) -> Option<&Figure>, Role::Peer, Some((written_mean, Some(WORST)))),
        ("as written, on ecs::transform", on_transform, Role::Peer, Some((written_mean, Some(WORST)))),
        ("advised", advised, Role::Peer, Some((advised_mean, None))),
        ("as written, beside native", written, Role::Native, None),
        ("as written, on ecs::transform, beside native", on_transform, Role::Native, None),
        ("advised, beside native", advised, Role::Native, None),
    ] {
        let ratios: Vec<_> =
            rows.iter().filter_map(|row| Some((ratio(ours(row), row.best(peer))?, row.name))).collect();
        let Some(&(worst, name)) = ratios.iter().min_by(|a, b| a.0.total_cmp(&b.0)) else {
            continue;
        };
        let mean = geometric_mean(&ratios);
        let met = target.map(|(least_mean, least)| mean >= least_mean && least.is_none_or(|least| worst >= least));
        all_met &= met != Some(false);
        summary.push(vec![
            set.to_owned(),
            format!("{}×", three_digits(mean)),
            format!("{}×, `{name}`", three_digits(worst)),
            match target {
                Some((mean, Some(worst))) => format!("mean {mean}×, worst {worst}×"),
                Some((mean, None)) => format!("mean {mean}×"),
                None => String::new(),
            },
            met.map_or("", table::yes_or_no).to_owned(),
        ]);
    }
    (format!("{each}\n{}", table::grid(&["Rules", "Geometric mean", "Worst", "Target", "Met"], summary)), all_met)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn row(name: &'static str, times: &[f64]) -> Row {
        let contestants = [(Role::Peer, "hecs"), (Role::Ours, "ecs"), (Role::Reference, ADVISED)];
        let figures = contestants.into_iter().zip(times);
        let figures = figures.map(|((role, name), &value)| Figure { role: Some(role), name, value }).collect();
        Row { name, unit: table::Unit::Seconds, figures, targets: Vec::new() }
    }

    #[test]
    fn the_mean_is_geometric_and_one_slow_rule_misses_the_target() {
        let (text, met) = markdown(&[row("quick", &[32.0, 1.0]), row("slow", &[1.0, 2.0, 0.5])], Simd::Avx512);
        let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
        assert!(text.contains("| as written | 4.00× | 0.50×, `slow` | mean 2×, worst 0.95× | **no** |"), "{text}");
        assert!(text.contains("| advised | 8.00× | 2.00×, `slow` | mean 4× | yes |"), "{text}");
        assert!(!met);
    }
}
