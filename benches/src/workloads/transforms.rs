//! `TransformPlugin`, with all roots moving and with one in a hundred.

use bench_kit::jobs::checksum;
use bench_kit::jobs::transforms::{self, PARTS, STRIDE};
use bench_kit::{Contestant, Setup, Target, Workload};
use ecs::glam::Quat;
use ecs::prelude::*;
use ecs::transform::{GlobalTransform, Transform, TransformPlugin};

use crate::support::{builder, new_world, ticking};

pub(super) fn workloads() -> Vec<Workload> {
    let moving = |name, one_in, threads| {
        Workload::new(name, 100_000)
            .threads(threads)
            .ours(move |setup| propagate(setup, one_in))
            .against(bench_peers::transforms(one_in))
            .target(Target::times_best_peer(2.0))
    };
    vec![
        moving("transforms/all", 1, 1),
        moving("transforms/all/2-threads", 1, 2),
        moving("transforms/1%", 100, 1),
        moving("transforms/1%/2-threads", 100, 2),
    ]
}

#[derive(Component)]
struct Moving;

#[system(With<Moving>)]
fn advance(transform: &mut Transform) {
    transform.translation.x += STRIDE;
}

/// One root in `one_in` moves.
fn propagate(setup: Setup, one_in: usize) -> Box<dyn Contestant> {
    let mut world = new_world(setup);
    for tree in 0..setup.entities / PARTS {
        let parts: [Entity; PARTS] = std::array::from_fn(|part| {
            let (translation, rotation) = transforms::pose(tree * PARTS + part);
            world.spawn(Transform::from_translation(translation.into()).with_rotation(Quat::from_array(rotation)))
        });
        (1..PARTS).for_each(|part| world.relate(parts[part], parts[transforms::parent(part)], ChildOf).unwrap());
        if tree % one_in == 0 {
            world.insert(parts[0], Moving).unwrap();
        }
    }
    ticking(world, builder(setup).plugin(TransformPlugin).add(advance), |world| {
        checksum(world.query::<&GlobalTransform>().iter().map(|it| transforms::digest(it.affine().to_cols_array())))
    })
}
