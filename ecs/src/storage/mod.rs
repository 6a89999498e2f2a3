//! Where data lives: raw memory behind safe types. Nothing here knows of systems.

#[allow(unsafe_code)]
pub(crate) mod archetype;
#[allow(unsafe_code)]
pub(crate) mod cell;
pub(crate) mod change;
pub(crate) mod cloning;
#[allow(unsafe_code)]
pub(crate) mod column;
pub(crate) mod component;
pub(crate) mod dirty;
pub(crate) mod edges;
pub(crate) mod entity;
#[allow(unsafe_code)]
pub(crate) mod held;
pub(crate) mod ids;
pub(crate) mod image;
pub(crate) mod log;
pub(crate) mod maker;
mod occupancy;
pub(crate) mod pair_lists;
pub(crate) mod pairs;
#[allow(unsafe_code)]
pub(crate) mod place;
pub(crate) mod prefetch;
#[allow(unsafe_code)]
pub(crate) mod queue;
pub(crate) mod resources;
pub(crate) mod sparse;
pub(crate) mod tables;
pub(crate) mod tracker;
pub(crate) mod trim;
pub(crate) mod type_map;
pub(crate) mod unwind;

/// Rows in a chunk: the unit of change tracking, threading and fusion.
pub(crate) const CHUNK_ROWS: usize = 1024;

/// Fused loops over rows that come from memory take turns on pieces of this size, and a `per_chunk`
/// function gets one at a time.
pub(crate) const PIECE_ROWS: usize = 256;

/// A map with a fixed hasher. Nothing may depend on the order of its entries.
pub(crate) type Map<K, V> = std::collections::HashMap<K, V, foldhash::fast::FixedState>;
