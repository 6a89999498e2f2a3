use bench_kit::jobs::{SCHEDULE_SYSTEMS, checksum, fragmented, integrate};
use bench_kit::{Contestant, Setup, Target, Workload};
use bench_peers::{Job, entries};
use ecs::prelude::*;

use crate::support::{Data, Position3, Velocity3, add_copies, add_one, builder, data_checksum, populated, ticking};

pub(super) fn workloads() -> Vec<Workload> {
    let integrate = |name, entities, factor| {
        Workload::new(name, entities)
            .ours(integration)
            .against(entries(Job::Integrate))
            .target(Target::times_best_peer(factor))
    };
    vec![
        integrate("integrate/10k", 10_000, 4.0),
        integrate("integrate/1M", 1_000_000, 2.0).spreadable(),
        Workload::new("fragmented", fragmented::MARKERS * 20)
            .archetypes(fragmented::MARKERS)
            .spreadable()
            .ours(|setup| adding(setup, 1))
            .against(entries(Job::Fragmented))
            .target(Target::NO_SLOWER),
        Workload::new("schedule", 10)
            .threads(2)
            .ours(|setup| adding(setup, SCHEDULE_SYSTEMS))
            .against(entries(Job::Schedule))
            .target(Target::NO_SLOWER),
    ]
}

#[system]
fn advance(position: &mut Position3, velocity: &Velocity3, time: Res<Time>) {
    position.0.add_scaled(&velocity.0, time.dt());
}

fn integration(setup: Setup) -> Box<dyn Contestant> {
    let (world, _) = populated(setup, |index| {
        let (position, velocity) = integrate::body(index);
        (Position3(position), Velocity3(velocity))
    });
    ticking(world, builder(setup).add(advance), |world| {
        checksum(world.query::<&Position3>().iter().map(|position| position.0))
    })
}

fn adding(setup: Setup, systems: usize) -> Box<dyn Contestant> {
    let (world, _) = populated(setup, |index| Data(index as f32));
    ticking(world, add_copies(builder(setup), systems, add_one), data_checksum)
}
