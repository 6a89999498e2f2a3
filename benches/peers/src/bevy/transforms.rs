//! The systems of `bevy_transform`'s plugin. They use Bevy's one global pool, so they have two threads in every row,
//! unless the process may use only one core, as under `taskset -c 0`.

use bench_kit::jobs::checksum;
use bench_kit::jobs::transforms::{self, PARTS, STRIDE};
use bench_kit::{Contestant, Setup, contestant};
use bevy_ecs::prelude::*;
use bevy_math::Quat;
use bevy_tasks::{ComputeTaskPool, TaskPoolBuilder};
use bevy_transform::components::{GlobalTransform, Transform};
use bevy_transform::systems::{
    StaticTransformOptimizations, mark_dirty_trees, propagate_parent_transforms, sync_simple_transforms,
};

#[derive(Component)]
struct Moving;

fn advance(mut roots: Query<&mut Transform, With<Moving>>) {
    roots.iter_mut().for_each(|mut transform| transform.translation.x += STRIDE);
}

/// One root in `one_in` moves.
pub(crate) fn propagate(setup: Setup, one_in: usize, skips_still_trees: bool) -> Box<dyn Contestant> {
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    ComputeTaskPool::get_or_init(|| TaskPoolBuilder::new().num_threads(cores.min(2)).build());
    let mut world = World::new();
    world.insert_resource(match skips_still_trees {
        true => StaticTransformOptimizations::Enabled,
        false => StaticTransformOptimizations::Disabled,
    });
    for tree in 0..setup.entities / PARTS {
        let parts: [Entity; PARTS] = std::array::from_fn(|part| {
            let (translation, rotation) = transforms::pose(tree * PARTS + part);
            world.spawn(Transform::from_translation(translation.into()).with_rotation(Quat::from_array(rotation))).id()
        });
        (1..PARTS).for_each(|part| _ = world.entity_mut(parts[part]).insert(ChildOf(parts[transforms::parent(part)])));
        if tree % one_in == 0 {
            world.entity_mut(parts[0]).insert(Moving);
        }
    }
    let mut schedule =
        super::serial((advance, mark_dirty_trees, propagate_parent_transforms, sync_simple_transforms).chain());
    contestant(
        world,
        move |world| {
            schedule.run(world);
            world.clear_trackers();
        },
        |world| {
            let columns = |global: &GlobalTransform| transforms::digest(global.affine().to_cols_array());
            checksum(world.query::<&GlobalTransform>().iter(world).map(columns))
        },
    )
}
