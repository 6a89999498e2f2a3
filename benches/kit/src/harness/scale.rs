//! Whether our cost stays flat as the world grows.

use super::options::Options;
use super::race::{self, Runner};
use super::table::{self, Unit};
use crate::{Cost, Role, Setup, Workload};

const MANY_ARCHETYPES: usize = 10_000;
const SMALL_ARCHETYPE: usize = 100;
/// How much a cost may grow and still count as flat.
const TOLERANCE: f64 = 1.5;

/// Prints the table, and returns whether every cost was flat.
pub(super) fn run(workloads: &[&Workload], options: &Options) -> bool {
    let share = options.share(workloads.len());
    let mut rows = Vec::new();
    let mut all_flat = true;
    for workload in workloads.iter().filter(|workload| workload.is_timed() && workload.is_scaled) {
        let Some(ours) = workload.first(Role::Ours) else {
            continue;
        };
        eprintln!("scaling {}", workload.name);
        let variants = variants(workload);
        let setups: Vec<_> = [workload.setup].into_iter().chain(variants.iter().map(|(_, setup)| *setup)).collect();
        let mut lanes: Vec<_> = setups.iter().map(|&setup| (ours, setup)).collect();
        // A larger world falls out of the caches whoever runs it; the hand-written loop shows by how much.
        if let Some(limit) = workload.first(Role::Limit) {
            lanes.extend(setups[..2].iter().map(|&setup| (limit, setup)));
        }
        let mut runners: Vec<_> =
            lanes.iter().map(|&(entry, setup)| Runner::with_setup(workload, entry, setup)).collect();
        let units = |setup: Setup| {
            if workload.cost == Cost::PerEntity { setup.entities as f64 } else { 1.0 }
        };
        let minima = race::minima(&mut runners, share);
        let costs: Vec<_> = minima.iter().zip(&lanes).map(|(time, lane)| time / units(lane.1)).collect();
        let (costs, hand_costs) = costs.split_at(setups.len());
        for (index, (change, _)) in variants.iter().enumerate() {
            let growth = costs[index + 1] / costs[0];
            let hand_growth = match hand_costs {
                [small, large] if index == 0 => Some(large / small),
                _ => None,
            };
            let flat = growth <= TOLERANCE * hand_growth.unwrap_or(1.0).max(1.0);
            all_flat &= flat;
            rows.push(vec![
                format!("`{}`", workload.name),
                change.to_string(),
                if workload.cost == Cost::PerEntity { "entity" } else { "step" }.to_owned(),
                Unit::Seconds.format(costs[0]),
                Unit::Seconds.format(costs[index + 1]),
                format!("{growth:.2}×"),
                hand_growth.map_or(String::new(), |growth| format!("{growth:.2}×")),
                table::yes_or_no(flat).to_owned(),
            ]);
        }
    }
    let header = ["Workload", "Change", "Cost per", "Before", "After", "Growth", "By hand", "Flat"];
    println!("\n{}", table::grid(&header, rows));
    println!("Flat: grew at most {TOLERANCE}×, beyond what the hand-written loop grew.");
    all_flat
}

/// The first is always the larger size.
fn variants(workload: &Workload) -> Vec<(&'static str, Setup)> {
    let base = workload.setup;
    let mut variants = vec![
        ("10× the entities", Setup { entities: base.entities * 10, ..base }),
        ("10,000 idle archetypes", Setup { idle_archetypes: MANY_ARCHETYPES, ..base }),
    ];
    if workload.spreadable {
        // A workload of small archetypes keeps their size.
        let rows = base.entities / base.archetypes;
        let entities = if rows < SMALL_ARCHETYPE { rows * MANY_ARCHETYPES } else { base.entities };
        variants.push(("over 10,000 archetypes", Setup { entities, archetypes: MANY_ARCHETYPES, ..base }));
    }
    variants
}
