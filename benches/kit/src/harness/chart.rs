//! The README's chart: a pair of bars per workload, scaled to the longer of the two.

use std::fmt::Write;

use super::table::{Row, three_digits};
use crate::{Result, Role};

const WIDTH: usize = 820;
const TOP: usize = 62;
const ROW_HEIGHT: usize = 36;
const BARS_LEFT: f64 = 200.0;
const LONGEST_BAR: f64 = 340.0;

const STYLE: &str = "text{font:12px system-ui,sans-serif;fill:#1f2328}\
.title{font-size:15px;font-weight:600}.note{fill:#59636e}\
.ratio{font-size:14px;font-weight:600}.ours{fill:#0969da}.peer{fill:#afb8c1}";

pub(super) fn svg(rows: &[Row], machine: &str) -> Result<String> {
    let pairs: Vec<_> =
        rows.iter().filter_map(|row| Some((row, row.best(Role::Ours)?, row.best(Role::Peer)?))).collect();
    if pairs.is_empty() {
        return Err("the chart needs a peer to compare with: build with `--features peers`".into());
    }
    let height = TOP + pairs.len() * ROW_HEIGHT + 8;
    let right = WIDTH - 16;
    let mut svg = format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" viewBox="0 0 {WIDTH} {height}">
<style>{STYLE}</style>
<rect width="100%" height="100%" rx="6" fill="#fff"/>
<text x="16" y="26" class="title">ecs beside the best peer of each workload</text>
<text x="16" y="44" class="note">Shorter is better. {}</text>
<text x="{right}" y="44" class="note" text-anchor="end">peer ÷ ecs</text>
"##,
        escape(machine)
    );
    for (index, (row, ours, peer)) in pairs.into_iter().enumerate() {
        let top = TOP + index * ROW_HEIGHT;
        let middle = top + 18;
        let ratio = three_digits(peer.value / ours.value);
        writeln!(svg, r#"<text x="16" y="{middle}">{}</text>"#, escape(row.name))?;
        writeln!(svg, r#"<text x="{right}" y="{middle}" class="ratio" text-anchor="end">{ratio}×</text>"#)?;
        for (figure, class, y) in [(ours, "ours", top), (peer, "peer", top + 14)] {
            let length = (LONGEST_BAR * figure.value / ours.value.max(peer.value)).max(1.0);
            let (x, baseline) = (BARS_LEFT + length + 6.0, y + 10);
            let label = escape(&format!("{}, {}", row.unit.format(figure.value), figure.name));
            writeln!(svg, r#"<rect x="{BARS_LEFT}" y="{y}" width="{length:.1}" height="12" class="{class}"/>"#)?;
            writeln!(svg, r#"<text x="{x:.1}" y="{baseline}" class="note">{label}</text>"#)?;
        }
    }
    Ok(svg + "</svg>\n")
}

fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;")
}
