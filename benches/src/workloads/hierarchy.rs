//! A `parents_first` loop, over trees that stay and over trees that come and go.

use bench_kit::jobs::checksum;
use bench_kit::jobs::hierarchy::{self, PARENTS, PARTS, Pose};
use bench_kit::{Baseline, Contestant, Setup, Target, Workload, contestant};
use ecs::prelude::*;
use std::collections::VecDeque;

use crate::support::{builder, new_world, ticker};

pub(super) fn workloads() -> Vec<Workload> {
    let trees = |name, entities, replaced| {
        let workload = Workload::new(name, entities).ours(move |setup| forest(setup, replaced));
        workload.against([bench_peers::hierarchy(replaced)])
    };
    let near = |still| Target::Within(1.3, Baseline::Workload(still));
    vec![
        trees("hierarchy/20k", 20_000, 0),
        trees("hierarchy/20k/replaced", 20_000, 1).target(near("hierarchy/20k")),
        trees("hierarchy/500k", 500_000, 0).unscaled(),
        trees("hierarchy/500k/replaced", 500_000, 1).target(near("hierarchy/500k")).unscaled(),
    ]
}

#[derive(Component, Clone, Copy)]
struct OnParent(Pose);

#[derive(Component, Clone, Copy)]
struct Placed(Pose);

#[for_each_pair(ChildOf, parents_first)]
fn propagate(pose: &OnParent, placed: &mut Placed, #[target] parent: &Placed) {
    placed.0 = parent.0.carrying(pose.0);
}

/// Returns the root.
fn plant(world: &mut World, tree: usize) -> Entity {
    let parts = hierarchy::tree(tree).map(|pose| world.spawn((OnParent(pose), Placed(pose))));
    PARENTS.into_iter().for_each(|(child, parent)| world.relate(parts[child], parts[parent], ChildOf).unwrap());
    parts[0]
}

fn forest(setup: Setup, replaced: usize) -> Box<dyn Contestant> {
    let (mut world, mut tick, mut trees) = (new_world(setup), ticker(builder(setup).add(propagate)), 0..);
    let mut roots: VecDeque<_> = trees.by_ref().take(setup.entities / PARTS).map(|it| plant(&mut world, it)).collect();
    let step = move |world: &mut World| {
        for tree in trees.by_ref().take(replaced) {
            world.despawn(roots.pop_front().unwrap()).unwrap();
            roots.push_back(plant(world, tree));
        }
        tick(world);
    };
    contestant(world, step, |world| checksum(world.query::<&Placed>().iter().map(|placed| placed.0)))
}
