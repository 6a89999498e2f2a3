//! Many readers of one event, or of one component's changes.

use std::time::{Duration, Instant};

use bench_kit::{Comparison, Contestant, Figures, Result, Setup, contestant, duel, heap_growth};
use ecs::prelude::*;

use super::{LINEAR, Ping, Seen, hear, seen};
use crate::support::{Data, add_copies, builder, populated, ticker};

#[system(Changed<Data>)]
fn notice(_data: &Data, mut seen: ResMut<Seen>) {
    seen.0 += 1;
}

/// The world of `setup`, and a tick of so many readers.
fn watched(setup: Setup, readers: usize) -> (World, Vec<Entity>, impl FnMut(&mut World)) {
    let (mut world, handles) = populated(setup, |_| Data(0.0));
    world.init_resource::<Seen>();
    (world, handles, ticker(add_copies(builder(setup), readers, notice)))
}

pub(super) fn many(setup: Setup, budget: Duration) -> Result<Vec<Comparison>> {
    let compare = |subject, build| -> Result<_> {
        let figures = duel(Setup { entities: 100, ..setup }, budget, build, [1_000, 100])?;
        Ok(Comparison { subject, baseline: "100 readers", figures, at_most: LINEAR })
    };
    Ok(vec![compare("1,000 readers of one event", one_event)?, compare("1,000 readers of one change", one_change)?])
}

fn one_event(setup: Setup, readers: usize) -> Box<dyn Contestant> {
    let mut world = World::new();
    world.init_resource::<Seen>();
    let mut tick = ticker(add_copies(builder(setup), readers, hear));
    let step = move |world: &mut World| {
        world.send_event(Ping(1));
        tick(world);
    };
    contestant(world, step, move |world| seen(world) / readers as u64)
}

fn one_change(setup: Setup, readers: usize) -> Box<dyn Contestant> {
    let (world, handles, mut tick) = watched(setup, readers);
    let step = move |world: &mut World| {
        world.get_mut::<Data>(handles[0]).unwrap().0 += 1.0;
        tick(world);
    };
    contestant(world, step, move |world| seen(world) / readers as u64)
}

/// A first tick happens once, so it is timed once. Counting the heap is left to a second world.
pub(super) fn of_many_archetypes(setup: Setup, _budget: Duration) -> Result<Vec<Comparison>> {
    const READERS: usize = 100;
    let setup = Setup { entities: 10_000, archetypes: 10_000, ..setup };

    let start = Instant::now();
    let (mut world, _, mut tick) = watched(setup, READERS);
    let filling = start.elapsed();
    tick(&mut world);
    let first_tick = start.elapsed() - filling;
    assert_eq!(seen(&world), (READERS * setup.entities) as u64);
    drop((world, tick));

    let ((mut world, _, mut tick), world_bytes) = heap_growth(|| watched(setup, READERS));
    let ((), tick_bytes) = heap_growth(|| tick(&mut world));
    Ok(vec![
        Comparison {
            subject: "the first tick of 100 `Changed` readers, 10,000 archetypes",
            baseline: "filling the world",
            figures: Figures::Seconds([first_tick, filling].map(|time| time.as_secs_f64())),
            at_most: 5.0,
        },
        Comparison {
            subject: "the memory that it adds",
            baseline: "the world",
            figures: Figures::Bytes([tick_bytes, world_bytes]),
            at_most: 2.0,
        },
    ])
}

#[derive(Component)]
struct Burning(#[expect(dead_code)] f32);

/// The job of `add_remove`. The readers watch the component that stays, whose marks move with each row.
pub(super) fn of_moving_rows(setup: Setup, budget: Duration) -> Result<Vec<Comparison>> {
    let build = |setup, readers| {
        let (mut world, handles, mut tick) = watched(setup, readers);
        tick(&mut world);
        let step = move |removed: &mut u64| {
            handles.iter().for_each(|&entity| world.insert(entity, Burning(1.0)).unwrap());
            *removed += handles.iter().filter_map(|&entity| world.remove::<Burning>(entity)).count() as u64;
            tick(&mut world);
        };
        contestant(0, step, |removed| *removed)
    };
    let figures = duel(Setup { entities: 10_000, ..setup }, budget, build, [16, 0])?;
    Ok(vec![Comparison { subject: "`add_remove` with 16 `Changed` readers", baseline: "none", figures, at_most: 2.0 }])
}
