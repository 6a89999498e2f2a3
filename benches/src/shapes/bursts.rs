//! What one huge tick leaves behind, 100 ticks later. The burst makes no entity, so no table grows.

use std::time::Duration;

use bench_kit::{Comparison, Contestant, Figures, Result, Setup, contestant, duel, heap_growth};
use ecs::prelude::*;

use super::{Ping, Seen, hear, seen};
use crate::support::{Data, builder, populated, ticker};

const ENTITIES: usize = 1_000;
/// For each entity, so 2M in all.
const BURST: u32 = 2_000;

#[derive(Clone, Copy)]
enum Output {
    Commands,
    Events,
}

/// How many outputs each entity makes in this tick. The first entity makes one more.
#[derive(Resource)]
struct Rate(u32);

impl Rate {
    fn of(&self, data: &Data) -> u32 {
        self.0 + u32::from(data.0 == 0.0)
    }
}

#[system]
fn command(entity: Entity, data: &Data, rate: Res<Rate>, mut commands: Commands) {
    for _ in 0..rate.of(data) {
        commands.queue(move |world| world.resource_mut::<Seen>().0 += u64::from(world.contains(entity)));
    }
}

#[system]
fn send(data: &Data, rate: Res<Rate>, mut pings: EventWriter<Ping>) {
    for _ in 0..rate.of(data) {
        pings.write(Ping(1));
    }
}

fn after_burst(setup: Setup, (output, burst): (Output, u32)) -> Box<dyn Contestant> {
    let (mut world, _) = populated(Setup { entities: ENTITIES, ..setup }, |index| Data(index as f32));
    let mut tick = ticker(match output {
        Output::Commands => builder(setup).add(command),
        Output::Events => builder(setup).add((send, hear)),
    });
    world.init_resource::<Seen>();
    world.insert_resource(Rate(burst));
    tick(&mut world);
    assert_eq!(seen(&world), ENTITIES as u64 * u64::from(burst) + 1);
    world.insert_resource(Seen(0));
    world.insert_resource(Rate(0));
    (0..100).for_each(|_| tick(&mut world));
    contestant(world, tick, |world| seen(world))
}

pub(super) fn measure(setup: Setup, budget: Duration) -> Result<Vec<Comparison>> {
    let mut comparisons = Vec::new();
    for (output, memory, time) in [
        (Output::Commands, "memory, 100 ticks after 2M commands", "a tick, then"),
        (Output::Events, "memory, 100 ticks after 2M events", "a tick, then"),
    ] {
        let inputs = [(output, BURST), (output, 0)];
        let bytes = Figures::Bytes(inputs.map(|input| heap_growth(|| after_burst(setup, input)).1));
        let seconds = duel(setup, budget, after_burst, inputs)?;
        comparisons.push(Comparison { subject: memory, baseline: "no burst", figures: bytes, at_most: 4.0 });
        comparisons.push(Comparison { subject: time, baseline: "no burst", figures: seconds, at_most: 1.5 });
    }
    Ok(comparisons)
}
