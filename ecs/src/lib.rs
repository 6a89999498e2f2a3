//! An entity component system that turns plain functions into vectorised, threaded, deterministic loops.
//!
//! Start with [`World`], [`Schedule`] and the three macros: [`system`](macro@system),
//! [`for_each_pair`] and [`exclusive`]. `use ecs::prelude::*` brings in what most programs need.
//! The manual, with every parameter that a system can take, is in the repository's `docs` folder.
//!
//! ```
//! use ecs::prelude::*;
//! use std::time::Duration;
//!
//! #[derive(Component)]
//! struct Height(f32);
//!
//! #[system]
//! fn grow(height: &mut Height, time: Res<Time>) {
//!     height.0 += time.dt();
//! }
//!
//! let mut world = World::new();
//! let tree = world.spawn(Height(1.0));
//! let mut schedule = Schedule::builder().add(grow).build()?;
//! schedule.tick(&mut world, Duration::from_secs(2))?;
//! assert_eq!(world.get::<Height>(tree).unwrap().0, 3.0);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! The cargo features are `threads` (a rayon pool) and `serde` (scenes, saves and checksums), which are
//! on by default, `glam` (vectors and transforms) and `tracing`.

// A module allows or forbids it where it is declared, unless it has children of both kinds.
#![deny(unsafe_code)]

// Imports run one way, down this list.
#[macro_use]
#[forbid(unsafe_code)]
mod tuples;

#[allow(unsafe_code)]
mod cold_drop;
#[forbid(unsafe_code)]
pub mod math;
#[macro_use]
#[forbid(unsafe_code)]
mod simd;
#[forbid(unsafe_code)]
mod timer;
#[forbid(unsafe_code)]
mod type_info;
#[forbid(unsafe_code)]
mod unwind;

mod pool;

mod types;

#[macro_use]
#[forbid(unsafe_code)]
mod rules;

mod storage;

mod near;

mod world;

mod query;

mod param;

mod run;

#[forbid(unsafe_code)]
mod schedule;

#[cfg(feature = "serde")]
#[forbid(unsafe_code)]
mod persist;

#[forbid(unsafe_code)]
mod plugin;

#[forbid(unsafe_code)]
mod diagnose;

#[forbid(unsafe_code)]
pub mod inspect;

#[doc(hidden)]
#[forbid(unsafe_code)]
pub mod __private;

#[cfg(feature = "glam")]
pub mod transform;

/// glam with `scalar-math`: its `Quat` and its matrices vectorise, and their arithmetic gives the same bits on every
/// platform. Its functions of angles call `f32::sin` and its kin, which do not; [`transform::rotation`] does.
#[cfg(feature = "glam")]
pub use glam;

pub use ecs_macros::{Bundle, Component, Event, Relation, Resource, SystemParam, SystemSet};
pub use ecs_macros::{exclusive, for_each_pair, system};

pub use near::near_index::NearIndex;
pub use near::{Coords, Near, Point};
pub use param::service::commands::{CommandTarget, CommandTargets, Commands, Spawned};
pub use param::service::composite::SystemParam;
pub use param::service::hook::Hook;
pub use param::service::local::Local;
pub use param::service::messages::{EventReader, EventWriter, RemovedComponents, RemovedRelations};
pub use param::service::nearby::{Nearby, NearbyKey};
pub use param::service::parallel::{Merge, PerWorker, Reduce, Threads, WorkerLocal};
pub use param::service::queries::Single;
pub use param::service::random::{Random, Seed};
pub use param::service::resource::{Res, ResMut};
pub use param::service::targeted::{On, Targeted};
#[cfg(feature = "serde")]
pub use persist::{PersistError, PersistErrorKind, Prefab, Prefabs, Registry};
pub use plugin::Plugin;
pub use query::data::{Has, QueryData, ReadOnlyQueryData};
pub use query::error::QueryError;
pub use query::filter::{Added, Changed, Not, Or, QueryFilter, SourceOf, TargetOf, UntrackedFilter, With, Without};
pub use query::iter::QueryIter;
pub use query::watched::Ref;
pub use query::{Query, QueryManyMut, QueryRef};
pub use run::chooser::Variant;
pub use run::system::System;
pub use schedule::builder::ScheduleBuilder;
pub use schedule::conditions::{RunCondition, every, not, resource_changed, resource_exists, when};
pub use schedule::error::{BuildError, TickError};
pub use schedule::explain::{Explanation, SystemReport};
pub use schedule::profile::{Profile, ProfileRow};
pub use schedule::snapshot::{Snapshot, SnapshotError};
pub use schedule::states::{DespawnOnExit, State, StateMode, in_state};
pub use schedule::systems::{IntoSystems, SystemOrSet, SystemSet, Systems, apply_commands};
pub use schedule::{Schedule, Stage};
pub use simd::Simd;
pub use storage::change::Mut;
pub use storage::component::{Component, ReadGuard, WriteGuard};
pub use storage::cursor::EventIter;
pub use storage::ids::ArchetypeId;
pub use storage::pairs::{OnTargetDespawn, Relation};
pub use storage::place::{SplitMut, SplitRef, Whole};
pub use storage::resources::Resource;
pub use timer::Timer;
pub use types::component_type::{ComponentType, DeclareError, Field};
pub use types::entity::{Entity, ParseEntityError};
pub use types::scalar::{Scalar, ScalarType};
pub use types::short_text::{ShortText, ShortTextError};
pub use world::World;
pub use world::bundle::Bundle;
pub use world::columns::{ArchetypeRef, ColumnMut};
pub use world::declared::DeclaredTypes;
pub use world::error::{CloneError, CommandError, DeadEntity, RelateError, RelateErrorKind};
pub use world::events::Event;
pub use world::index::{Index, IndexKey};
pub use world::name::Name;
pub use world::relations::{ChildOf, PairReader};
pub use world::spawn::SpawnedBatch;
pub use world::time::Time;

/// Compiles and runs the examples of the manual.
#[cfg(doctest)]
mod manual {
    macro_rules! pages {
        ($($Page:ident $path:literal)*) => {$(
            #[doc = include_str!(concat!("../../", $path))]
            struct $Page;
        )*};
    }
    pages! {
        Readme "README.md"
        Guide "docs/guide.md"
        Parameters "docs/parameters.md"
        Relations "docs/relations.md"
        Scheduling "docs/scheduling.md"
        Components "docs/components.md"
        Events "docs/events.md"
        States "docs/states.md"
        Time "docs/time.md"
        Prefabs "docs/prefabs.md"
        Neighbours "docs/neighbours.md"
        Rollback "docs/rollback.md"
        FromBevy "docs/from-bevy.md"
    }
    #[cfg(feature = "glam")]
    pages! { Transforms "docs/transforms.md" }
}

/// What most programs need: `use ecs::prelude::*`.
pub mod prelude {
    pub use crate::RunCondition as _;
    pub use crate::{
        Added, Bundle, Changed, ChildOf, Commands, Component, DespawnOnExit, Entity, Event, EventReader, EventWriter,
        Has, Hook, Index, IntoSystems, Local, Merge, Mut, Name, Near, Nearby, Not, On, Or, PairReader, PerWorker,
        Plugin, Point, Query, Random, Reduce, Ref, Relation, RemovedComponents, RemovedRelations, Res, ResMut,
        Resource, Schedule, ScheduleBuilder, Seed, Simd, Single, SourceOf, Spawned, Stage, State, SystemParam,
        SystemSet, Systems, TargetOf, Threads, Time, Timer, With, Without, WorkerLocal, World,
    };
    #[cfg(feature = "serde")]
    pub use crate::{Prefab, Prefabs, Registry};
    pub use crate::{apply_commands, every, in_state, not, resource_changed, resource_exists, when};
    pub use ecs_macros::{exclusive, for_each_pair, system};
}
