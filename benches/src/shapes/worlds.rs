//! Worlds in which little of what is there matters to a loop.

use std::time::Duration;

use bench_kit::{Comparison, Contestant, Result, Setup, contestant, duel};
use ecs::ScheduleBuilder;
use ecs::prelude::*;

use super::{Seen, seen};
use crate::support::{Data, add_copies, add_one, builder, data_checksum, populated, ticker};

pub(super) fn emptied(setup: Setup, budget: Duration) -> Result<Vec<Comparison>> {
    let compare = |subject, build| -> Result<_> {
        let figures = duel(setup, budget, build, [10_000, 0])?;
        Ok(Comparison { subject, baseline: "a fresh world", figures, at_most: 2.0 })
    };
    Ok(vec![
        compare("100 systems after 10,000 archetypes were emptied", |setup, emptied| {
            let builder = add_copies(builder(setup), 100, add_one);
            churning(emptied_world(setup, emptied), builder, data_checksum)
        })?,
        compare("`Query::iter` in a system, there", |setup, emptied| {
            churning(emptied_world(setup, emptied), builder(setup).add(sum_by_query), seen)
        })?,
        compare("`World::query`, there", |setup, emptied| {
            let world = emptied_world(setup, emptied);
            contestant(0, move |total| *total += sum(world.query::<&Data>().iter()), |total| *total)
        })?,
    ])
}

/// 100 entities, and so many archetypes that once held one like them.
fn emptied_world(setup: Setup, archetypes: usize) -> World {
    let (mut world, gone) = populated(Setup { entities: archetypes, archetypes, ..setup }, |_| Data(0.0));
    gone.into_iter().for_each(|entity| world.despawn(entity).unwrap());
    let _ = world.spawn_batch((0..100).map(|index| Data(index as f32)));
    world
}

fn sum<'a>(values: impl Iterator<Item = &'a Data>) -> u64 {
    values.map(|data| u64::from(data.0.to_bits())).sum()
}

#[exclusive]
fn sum_by_query(values: Query<&Data>, mut seen: ResMut<Seen>) {
    seen.0 += sum(values.iter());
}

/// Before each tick one entity is spawned, and the one before it despawned.
fn churning(mut world: World, builder: ScheduleBuilder, checksum: fn(&World) -> u64) -> Box<dyn Contestant> {
    world.init_resource::<Seen>();
    let mut newest = world.spawn(Data(0.0));
    let mut tick = ticker(builder);
    let step = move |world: &mut World| {
        world.despawn(newest).unwrap();
        newest = world.spawn(Data(0.0));
        tick(world);
    };
    contestant(world, step, move |world| checksum(world))
}

#[derive(Relation, Clone, Copy)]
struct Follows;

#[system(SourceOf<Follows>)]
fn count_followers(_data: &Data, mut seen: ResMut<Seen>) {
    seen.0 += 1;
}

pub(super) fn sources(setup: Setup, budget: Duration) -> Result<Vec<Comparison>> {
    let build = |setup, entities: usize| {
        let (mut world, handles) = populated(Setup { entities, ..setup }, |_| Data(0.0));
        for &source in handles[1..].iter().step_by(entities / 10) {
            world.relate(source, handles[0], Follows).unwrap();
        }
        churning(world, builder(setup).add(count_followers), seen)
    };
    let figures = duel(setup, budget, build, [1_000_000, 10_000])?;
    Ok(vec![Comparison { subject: "`SourceOf`, 10 sources among 1M", baseline: "among 10,000", figures, at_most: 2.0 }])
}
