//! Worlds and schedules as a [`Setup`] asks for them.

use std::time::Duration;

use bench_kit::jobs::{DT, V3, checksum, fragmented};
use bench_kit::{Contestant, Setup, contestant, for_each_marker};
use ecs::prelude::*;
use ecs::{ScheduleBuilder, Simd};

#[derive(Component, Clone, Copy)]
pub(crate) struct Position3(pub V3);

#[derive(Component, Clone, Copy)]
pub(crate) struct Velocity3(pub V3);

#[derive(Component, Clone, Copy)]
pub(crate) struct Data(pub f32);

#[system]
pub(crate) fn add_one(data: &mut Data) {
    data.0 += 1.0;
}

pub(crate) fn data_checksum(world: &World) -> u64 {
    checksum(world.query::<&Data>().iter().map(|data| data.0))
}

#[derive(Component, Clone, Copy)]
struct Marker<const BIT: u32>;

#[derive(Component, Clone, Copy)]
struct Idle;

fn mark(world: &mut World, entity: Entity, index: usize, archetypes: usize) {
    for_each_marker!(BIT in fragmented::markers(index, archetypes) => world.insert(entity, Marker::<BIT>).unwrap());
}

/// A world with only the idle archetypes, of one entity each.
pub(crate) fn new_world(setup: Setup) -> World {
    let mut world = World::new();
    for index in 0..setup.idle_archetypes {
        let entity = world.spawn(Idle);
        mark(&mut world, entity, index, setup.idle_archetypes);
    }
    world
}

/// A world with a `bundle` per entity, spread over the archetypes, and the handles in order.
pub(crate) fn populated<B: Bundle>(setup: Setup, bundle: impl FnMut(usize) -> B) -> (World, Vec<Entity>) {
    let mut world = new_world(setup);
    let handles: Vec<_> = world.spawn_batch((0..setup.entities).map(bundle)).collect();
    if setup.archetypes > 1 {
        for (index, &entity) in handles.iter().enumerate() {
            mark(&mut world, entity, index, setup.archetypes);
        }
    }
    (world, handles)
}

/// A builder with the threads and the vector level of `setup`.
pub(crate) fn builder(setup: Setup) -> ScheduleBuilder {
    let simd = match setup.simd {
        bench_kit::Simd::Baseline => Simd::Baseline,
        bench_kit::Simd::Avx2 => Simd::Avx2,
        bench_kit::Simd::Avx512 => Simd::Avx512,
    };
    Schedule::builder().threads(setup.threads).max_simd(simd)
}

pub(crate) fn add_copies<M>(
    builder: ScheduleBuilder,
    copies: usize,
    system: impl IntoSystems<M> + Copy,
) -> ScheduleBuilder {
    (0..copies).fold(builder, |builder, _| builder.add(system))
}

/// A function that runs a tick of `DT`.
pub(crate) fn ticker(builder: ScheduleBuilder) -> impl FnMut(&mut World) {
    let mut schedule = builder.build().unwrap();
    let dt = Duration::from_secs_f32(DT);
    move |world| schedule.tick(world, dt).unwrap()
}

/// A contestant whose step is one tick.
pub(crate) fn ticking(world: World, builder: ScheduleBuilder, checksum: fn(&World) -> u64) -> Box<dyn Contestant> {
    contestant(world, ticker(builder), move |world| checksum(world))
}
