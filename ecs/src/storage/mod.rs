//! Where data lives: entities, archetypes, resources, logs and pairs. Nothing here knows of systems.

pub(crate) mod archetype;
pub(crate) mod column;
pub(crate) mod component;
pub(crate) mod dirty;
pub(crate) mod edges;
pub(crate) mod entity;
pub(crate) mod log;
pub(crate) mod pair_lists;
pub(crate) mod pairs;
pub(crate) mod prefetch;
pub(crate) mod resources;
pub(crate) mod type_map;
pub(crate) mod unwind;
pub(crate) mod watcher;

/// Rows in a chunk: the unit of change tracking, threading and fusion.
pub(crate) const CHUNK_ROWS: usize = 1024;

/// A map with a fixed hasher. Nothing may depend on the order of its entries.
pub(crate) type Map<K, V> = std::collections::HashMap<K, V, foldhash::fast::FixedState>;

/// Names one system towards the world, which keeps that system's unread changes and events.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct ReaderId(pub(crate) u64);

impl ReaderId {
    /// Code outside any system. Every reader sees its writes.
    pub(crate) const NOBODY: Self = Self(0);
    /// Marks the rows added since a save was loaded, which new `Added` readers start from.
    pub(crate) const SINCE_LOAD: Self = Self(1);
    pub(crate) const FIRST_SYSTEM: Self = Self(2);
}
