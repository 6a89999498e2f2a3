//! shipyard keeps every component in a sparse set, which makes it the one to beat at adding and removing.

use bench_kit::jobs::{Digest, checksum};
use bench_kit::{Contestant, Entry, Setup, contestant};
use shipyard::{Component, EntitiesView, IntoIter, Remove, View, ViewMut, World, track};

use crate::{Job, peer};

struct Index(u32);
struct Data(#[expect(dead_code)] f32);

impl Component for Index {
    type Tracking = track::Untracked;
}

impl Component for Data {
    type Tracking = track::Untracked;
}

pub(crate) fn entries(job: Job) -> Vec<Entry> {
    match job {
        Job::AddRemove => vec![peer("shipyard", add_remove)],
        _ => Vec::new(),
    }
}

fn add_remove(setup: Setup) -> Box<dyn Contestant> {
    let mut world = World::new();
    let handles: Vec<_> = (0..setup.entities as u32).map(|index| world.add_entity(Index(index))).collect();
    contestant(
        (world, 0_u64),
        move |(world, removed)| {
            world.run(|entities: EntitiesView, mut data: ViewMut<Data>| {
                handles.iter().for_each(|&entity| entities.add_component(entity, &mut data, Data(1.0)));
                *removed += handles.iter().filter_map(|&entity| data.remove(entity)).count() as u64;
            });
        },
        |(world, removed)| (world.run(|all: View<Index>| checksum(all.iter().map(|index| index.0))), *removed).digest(),
    )
}
