//! Worlds and schedules of awkward shapes, each beside a plain one: cost must follow the work.

mod bursts;
mod readers;
mod schedules;
mod worlds;

use bench_kit::Case;
use ecs::prelude::*;

/// The cases of the scale mode, in the order of its table.
pub const CASES: &[Case] = &[
    Case { name: "shape/emptied", measure: worlds::emptied },
    Case { name: "shape/kinds", measure: schedules::kinds },
    Case { name: "shape/readers", measure: readers::many },
    Case { name: "shape/watched-archetypes", measure: readers::of_many_archetypes },
    Case { name: "shape/watched-moves", measure: readers::of_moving_rows },
    Case { name: "shape/sources", measure: worlds::sources },
    Case { name: "shape/burst", measure: bursts::measure },
    Case { name: "shape/build", measure: schedules::build_and_explain },
];

/// Ten times the work counts as linear up to this factor.
const LINEAR: f64 = 15.0;

/// What the systems have seen, for the checksums.
#[derive(Resource, Default)]
struct Seen(u64);

#[derive(Event)]
struct Ping(u64);

#[exclusive]
fn hear(pings: EventReader<Ping>, mut seen: ResMut<Seen>) {
    seen.0 += pings.read().map(|ping| ping.0).sum::<u64>();
}

fn seen(world: &World) -> u64 {
    world.resource::<Seen>().0
}
