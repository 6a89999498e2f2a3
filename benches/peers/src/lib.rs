//! The contestants other than `ecs`: hand-written loops, hecs with the feature `hecs`, and
//! all the peers with `enabled`.
//!
//! Where it is not obvious which of a library's idioms is the fastest, several take part.

#[cfg(feature = "enabled")]
mod bevy;
#[cfg(feature = "hecs")]
mod colony;
#[cfg(feature = "hecs")]
mod dice;
#[cfg(feature = "enabled")]
mod flecs;
#[cfg(feature = "hecs")]
mod grid;
mod hand;
#[cfg(feature = "hecs")]
mod hecs;
#[cfg(feature = "enabled")]
mod legion;
/// The games and rules that call `ecs::math` need its bits, and it is quicker than `std` for the peers too.
#[cfg(feature = "hecs")]
#[allow(dead_code)]
#[path = "../../../ecs/src/math.rs"]
mod math;
#[cfg(feature = "hecs")]
mod models;
#[cfg(feature = "hecs")]
mod neighbours;
#[cfg(feature = "enabled")]
mod shipyard;
#[cfg(feature = "enabled")]
mod sky;
#[cfg(feature = "hecs")]
mod survivors;

use bench_kit::Entry;
use bench_kit::jobs::neighbours::Scatter;
use bench_kit::jobs::writes::Order;

pub use hand::{Column, vectorised};

/// A job of [`bench_kit::jobs`].
#[derive(Clone, Copy, Debug)]
pub enum Job {
    /// The four particle steps in one system.
    Particles,
    /// The four particle steps as four systems, on the threads of the setup.
    ParticleSteps,
    /// Position += velocity · dt.
    Integrate,
    /// Many small archetypes.
    Fragmented,
    /// Change detection on one component.
    Sparse(Order),
    /// Change detection on three components.
    Realistic,
    /// Events that each hurt one entity.
    Targeted,
    /// A walk over weighted pairs.
    PairWalk,
    /// A relation that is followed both ways and changes.
    PredatorPrey,
    /// Hunters turn towards their prey, which lies in several archetypes.
    Homing,
    /// Fills an emptied world in one call.
    SpawnBatch,
    /// Fills an emptied world one entity at a time.
    SpawnEach,
    /// Despawns all entities one at a time.
    Despawn,
    /// Adds a float to each entity of one small component, then removes it from each.
    AddRemove,
    /// Random lookups through a held query, over several archetypes.
    Get,
    /// Many tiny systems.
    Schedule,
    /// Holds particles.
    Memory,
}

/// Those who push apart the points of a scatter.
#[cfg_attr(not(feature = "hecs"), allow(unused_variables, clippy::extra_unused_type_parameters))]
pub fn separating<V: bench_kit::jobs::neighbours::Vector>(scatter: Scatter) -> Vec<Entry> {
    let peers: [Entry; _] = [
        #[cfg(feature = "hecs")]
        peer("hecs with a grid", move |setup| neighbours::separate::<V>(setup, scatter)),
        #[cfg(feature = "enabled")]
        peer("sky_ecs with a grid", move |setup| sky::neighbours::separate::<V>(setup, scatter)),
    ];
    peers.into()
}

/// Those who work out the heavier rule of a fluid.
#[cfg_attr(not(feature = "hecs"), allow(unused_variables))]
pub fn flowing(scatter: Scatter) -> Vec<Entry> {
    let peers: [Entry; _] = [
        #[cfg(feature = "hecs")]
        peer("hecs with a grid", move |setup| neighbours::flow(setup, scatter)),
        #[cfg(feature = "enabled")]
        peer("sky_ecs with a grid", move |setup| sky::neighbours::flow(setup, scatter)),
    ];
    peers.into()
}

/// Those who find the nearest enemy of each turret.
pub fn aiming() -> Vec<Entry> {
    let peers: [Entry; _] = [
        #[cfg(feature = "hecs")]
        peer("hecs with kiddo", neighbours::aim::<true>),
        #[cfg(feature = "hecs")]
        peer("hecs with kiddo's mutable tree", neighbours::aim::<false>),
        #[cfg(feature = "enabled")]
        peer("sky_ecs with kiddo", sky::neighbours::aim::<true>),
        #[cfg(feature = "enabled")]
        peer("sky_ecs with kiddo's mutable tree", sky::neighbours::aim::<false>),
    ];
    peers.into()
}

/// Those who play the `survivors` example.
pub fn survivors() -> Vec<Entry> {
    let peers: [Entry; _] = [
        #[cfg(feature = "hecs")]
        peer("hecs with a grid", survivors::hecs::survivors),
        #[cfg(feature = "enabled")]
        peer("bevy_ecs with a grid", survivors::bevy::survivors),
        #[cfg(feature = "enabled")]
        peer("sky_ecs with a grid", survivors::sky::survivors),
    ];
    peers.into()
}

/// Those who play the `colony` example. The first step is part of the set-up.
pub fn colony() -> Vec<Entry> {
    let peers: [Entry; _] = [
        #[cfg(feature = "hecs")]
        peer("hecs with grids", colony::hecs::colony),
        #[cfg(feature = "enabled")]
        peer("bevy_ecs with grids", colony::bevy::colony),
        #[cfg(feature = "enabled")]
        peer("sky_ecs with grids", colony::sky::colony),
    ];
    peers.into()
}

/// A model for comparing agent-based frameworks.
#[derive(Clone, Copy, Debug)]
pub enum Model {
    /// Birds in a continuous space.
    Flocking,
    /// Births and deaths on a grid.
    WolfSheep,
    /// Segregation on a grid.
    Schelling,
}

/// Those who run a model.
pub fn modelling(model: Model) -> Vec<Entry> {
    let by_hand = |build: fn(_) -> _| Entry::new(bench_kit::Role::Limit, "by hand", build);
    match model {
        Model::Flocking => vec![
            #[cfg(feature = "hecs")]
            peer("hecs with a grid", models::hecs::flocking),
            #[cfg(feature = "enabled")]
            peer("bevy_ecs with a grid", models::bevy::flocking),
            #[cfg(feature = "enabled")]
            peer("sky_ecs with a grid", models::sky::flocking),
        ],
        Model::WolfSheep => vec![
            by_hand(hand::models::wolf_sheep),
            #[cfg(feature = "hecs")]
            peer("hecs", models::hecs::wolf_sheep),
            #[cfg(feature = "enabled")]
            peer("bevy_ecs", models::bevy::wolf_sheep),
            #[cfg(feature = "enabled")]
            peer("sky_ecs", models::sky::wolf_sheep),
        ],
        Model::Schelling => vec![
            by_hand(hand::models::schelling),
            #[cfg(feature = "hecs")]
            peer("hecs", models::hecs::schelling),
            #[cfg(feature = "enabled")]
            peer("bevy_ecs", models::bevy::schelling),
            #[cfg(feature = "enabled")]
            peer("sky_ecs", models::sky::schelling),
        ],
    }
}

/// The hand-written loop over a hierarchy, of which so many trees are replaced before each step.
pub fn hierarchy(replaced: usize) -> Entry {
    Entry::new(bench_kit::Role::Limit, "by hand", move |setup| hand::hierarchy(setup, replaced))
}

/// Those who carry transforms down trees, of which one root in `one_in` moves.
#[cfg_attr(not(feature = "enabled"), allow(unused_variables))]
pub fn transforms(one_in: usize) -> Vec<Entry> {
    let peers: [Entry; _] = [
        #[cfg(feature = "enabled")]
        peer("bevy_transform", move |setup| bevy::transforms::propagate(setup, one_in, true)),
        #[cfg(feature = "enabled")]
        peer("bevy_transform on all trees", move |setup| bevy::transforms::propagate(setup, one_in, false)),
    ];
    peers.into()
}

/// The hand-written index of keys.
pub fn index() -> Entry {
    Entry::new(bench_kit::Role::Limit, "a hash map", hand::hash_map)
}

/// Everyone who can do `job`, `ecs` aside.
pub fn entries(job: Job) -> Vec<Entry> {
    let libraries = [
        hand::entries(job),
        #[cfg(feature = "enabled")]
        bevy::entries(job),
        #[cfg(feature = "enabled")]
        flecs::entries(job),
        #[cfg(feature = "hecs")]
        hecs::entries(job),
        #[cfg(feature = "enabled")]
        legion::entries(job),
        #[cfg(feature = "enabled")]
        shipyard::entries(job),
        #[cfg(feature = "enabled")]
        sky::entries(job),
    ];
    libraries.into_iter().flatten().collect()
}

/// A rayon pool for the contestants that use one.
fn pool(threads: usize) -> rayon::ThreadPool {
    rayon::ThreadPoolBuilder::new().num_threads(threads).build().expect("threads can be started")
}

#[cfg(feature = "hecs")]
fn peer(name: &'static str, build: impl Fn(bench_kit::Setup) -> Box<dyn bench_kit::Contestant> + 'static) -> Entry {
    Entry::new(bench_kit::Role::Peer, name, build)
}

/// Declares the components that the libraries share, with a library's own derives.
#[cfg(feature = "hecs")]
macro_rules! components {
    ($(#[$attribute:meta])*) => {
        $crate::components! { @each [$(#[$attribute])* #[derive(Clone, Copy, Default, PartialEq)]]
            Position(V2) Velocity(V2) Position3(V3) Velocity3(V3) Rotation(V3) Force(V3)
            Transform([f32; 16]) Data(f32) Index(u32)
        }
    };
    (@each $attributes:tt $($name:ident($type:ty))*) => {
        $($crate::components!(@one $attributes $name($type));)*
    };
    (@one [$($attribute:tt)*] $name:ident($type:ty)) => {
        $($attribute)* struct $name($type);
    };
}
#[cfg(feature = "hecs")]
use components;
