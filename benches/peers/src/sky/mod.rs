//! sky_ecs has no change detection, events or relations: writes and hits are lists, and links are components.
//! Only its systems can look entities up while a query writes, so the jobs that need this run on its schedule.

mod changes;
mod iteration;
pub(crate) mod neighbours;
mod relations;
mod structure;

use bench_kit::jobs::{V2, V3, fragmented};
use bench_kit::{Contestant, Entry, Setup, for_each_marker};
use sky_ecs::{EntityId, World};

use crate::{Job, peer};

crate::components!();

pub(crate) fn entries(job: Job) -> Vec<Entry> {
    const LISTED: &str = "sky_ecs with a list of writes";
    type Build = fn(Setup) -> Box<dyn Contestant>;
    let only = |build: Build| vec![peer("sky_ecs", build)];
    let both = |rows: Build, chunks: Build| vec![peer("sky_ecs", rows), peer("sky_ecs chunks", chunks)];
    match job {
        Job::Particles => both(iteration::particles, iteration::particle_chunks),
        Job::Memory => only(iteration::particles),
        Job::ParticleSteps => only(iteration::particle_steps),
        Job::Integrate => both(iteration::integrate, iteration::integrate_chunks),
        Job::Fragmented => both(iteration::fragmented, iteration::fragmented_chunks),
        Job::Schedule => vec![peer("sky_ecs", iteration::schedule), peer("sky_ecs closures", iteration::closures)],
        Job::Sparse(order) => vec![peer(LISTED, move |setup| changes::sparse(setup, order))],
        Job::Realistic => vec![peer(LISTED, changes::realistic)],
        Job::Targeted => vec![peer("sky_ecs with a list of hits", changes::targeted)],
        Job::PairWalk => only(relations::pair_walk),
        Job::PredatorPrey => only(relations::predator_prey),
        Job::Homing => only(relations::homing),
        Job::SpawnBatch => {
            vec![peer("sky_ecs", structure::spawn_batch), peer("sky_ecs columns", structure::spawn_columns)]
        }
        Job::SpawnEach => only(structure::spawn_each),
        Job::Despawn => only(structure::despawn),
        Job::AddRemove => only(structure::add_remove),
        Job::Get => vec![peer("sky_ecs", structure::get), peer("sky_ecs planned", structure::get_planned)],
    }
}

/// The checksum of what the closure makes of each entity with these components. A query is no iterator here.
macro_rules! checksum {
    ($world:expr, |$($name:ident: $type:ty),+| $row:expr) => {{
        let mut rows = Vec::new();
        #[allow(unused_parens, reason = "a query of one component is no tuple")]
        let query = $world.query::<($(&$type),+)>();
        query.for_each(|$($name),+| rows.push($row));
        bench_kit::jobs::checksum(rows)
    }};
}
pub(crate) use checksum;

/// The entities with a `T`, in the order of their rows. A batch that is spawned returns no handles.
fn handles<T: 'static>(world: &World) -> Vec<EntityId> {
    let mut handles = Vec::new();
    world.query::<&T>().for_each_with_entity(|entity, _| handles.push(entity));
    handles
}

/// A `component` per entity, spread over the archetypes, and the handles in order.
fn spread<T: 'static>(setup: Setup, component: impl Fn(usize) -> T) -> (World, Vec<EntityId>) {
    struct Marker<const BIT: u32>;
    let mut world = World::new();
    let spawn = |index| {
        let entity = world.spawn((component(index),));
        for_each_marker!(BIT in fragmented::markers(index, setup.archetypes) => world.insert(entity, Marker::<BIT>));
        entity
    };
    let handles = (0..setup.entities).map(spawn).collect();
    (world, handles)
}

pub(crate) fn tick(world: &mut World) {
    world.tick_with_delta(bench_kit::jobs::DT).expect("the systems have what they need");
}
