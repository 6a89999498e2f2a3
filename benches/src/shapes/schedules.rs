//! Schedules of very many systems.

use std::hint::black_box;
use std::time::Duration;

use bench_kit::{Comparison, Contestant, Result, Setup, contestant, duel};
use ecs::ScheduleBuilder;
use ecs::prelude::*;

use super::{LINEAR, hear};
use crate::support::{Data, add_copies, add_one, builder, data_checksum, ticking};

#[derive(Component)]
struct Kind<const TENS: usize, const ONES: usize>;

#[system(With<K>)]
fn age<K: Component>(data: &mut Data) {
    data.0 += 1.0;
}

fn add_kind<K: Component>(world: &mut World, builder: ScheduleBuilder, kind: fn() -> K) -> ScheduleBuilder {
    let _ = world.spawn_batch((0..1_024).map(|index| (Data(index as f32), kind())));
    builder.add(age::<K>)
}

pub(super) fn kinds(setup: Setup, budget: Duration) -> Result<Vec<Comparison>> {
    let build = |setup, fusion| {
        let (mut world, mut builder) = (World::new(), builder(setup).fusion(fusion));
        macro_rules! add_kinds {
            ($($tens:literal)*) => { $(add_kinds!($tens: 0 1 2 3 4 5 6 7 8 9);)* };
            ($tens:literal: $($ones:literal)*) => { $(builder = add_kind(&mut world, builder, || Kind::<$tens, $ones>);)* };
        }
        add_kinds!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29);
        ticking(world, builder, data_checksum)
    };
    let figures = duel(setup, budget, build, [true, false])?;
    // Two schedules that do the same differ by a few percent.
    Ok(vec![Comparison { subject: "300 systems, each on its own kind", baseline: "unfused", figures, at_most: 1.05 }])
}

pub(super) fn build_and_explain(setup: Setup, budget: Duration) -> Result<Vec<Comparison>> {
    let compare = |subject, build, baseline, systems: usize| -> Result<_> {
        let figures = duel(setup, budget / 2, build, [systems, systems / 10])?;
        Ok(Comparison { subject, baseline, figures, at_most: LINEAR })
    };
    Ok(vec![
        compare("`build`, 1,000 systems", building, "100 systems", 1_000)?,
        compare("`build`, 3,000 systems", building, "300 systems", 3_000)?,
        compare("`explain`, 1,000 systems", explaining, "100 systems", 1_000)?,
        compare("`explain`, 3,000 systems", explaining, "300 systems", 3_000)?,
    ])
}

#[exclusive]
fn look(values: Query<&Data>) {
    black_box(values.count());
}

/// A third each of systems that fuse, that may run side by side, and that must take turns.
fn crowded(setup: Setup, systems: usize) -> Schedule {
    let builder = add_copies(builder(setup), systems / 3, add_one);
    let builder = add_copies(builder, systems / 3, look);
    add_copies(builder, systems - systems / 3 * 2, hear).build().unwrap()
}

fn building(setup: Setup, systems: usize) -> Box<dyn Contestant> {
    let checksum = move |built: &mut Option<Schedule>| (built.take().unwrap().explain().systems.len() / systems) as u64;
    contestant(None, move |built| *built = Some(crowded(setup, systems)), checksum)
}

fn explaining(setup: Setup, systems: usize) -> Box<dyn Contestant> {
    let schedule = crowded(setup, systems);
    contestant(0, move |rows| *rows += schedule.explain().systems.len(), move |rows| (*rows / systems) as u64)
}
