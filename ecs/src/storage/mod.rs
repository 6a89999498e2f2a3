//! Where data lives: raw memory behind safe types. Nothing here knows of systems.

#[allow(unsafe_code)]
pub(crate) mod archetype;
#[allow(unsafe_code)]
pub(crate) mod cell;
#[forbid(unsafe_code)]
pub(crate) mod change;
#[allow(unsafe_code)]
pub(crate) mod column;
#[allow(unsafe_code)]
pub(crate) mod component;
#[forbid(unsafe_code)]
pub(crate) mod consents;
#[allow(unsafe_code)]
pub(crate) mod copies;
#[forbid(unsafe_code)]
pub(crate) mod cursor;
#[forbid(unsafe_code)]
pub(crate) mod dirty;
#[forbid(unsafe_code)]
pub(crate) mod edges;
#[forbid(unsafe_code)]
pub(crate) mod entity;
#[allow(unsafe_code)]
pub(crate) mod fields;
#[allow(unsafe_code)]
pub(crate) mod held;
#[forbid(unsafe_code)]
pub(crate) mod ids;
#[forbid(unsafe_code)]
pub(crate) mod image;
#[forbid(unsafe_code)]
pub(crate) mod journal;
#[forbid(unsafe_code)]
pub(crate) mod key_map;
#[forbid(unsafe_code)]
pub(crate) mod log;
#[allow(unsafe_code)]
pub(crate) mod makers;
#[forbid(unsafe_code)]
mod occupancy;
#[forbid(unsafe_code)]
mod origins;
#[forbid(unsafe_code)]
pub(crate) mod pair_lists;
#[forbid(unsafe_code)]
pub(crate) mod pairs;
#[allow(unsafe_code)]
pub(crate) mod place;
#[forbid(unsafe_code)]
pub(crate) mod prefetch;
#[allow(unsafe_code)]
pub(crate) mod queue;
#[forbid(unsafe_code)]
pub(crate) mod resources;
#[allow(unsafe_code)]
pub(crate) mod sparse;
#[allow(unsafe_code)]
mod stash;
#[allow(unsafe_code)]
pub(crate) mod tables;
#[forbid(unsafe_code)]
pub(crate) mod tracker;
#[forbid(unsafe_code)]
pub(crate) mod trim;
#[forbid(unsafe_code)]
pub(crate) mod type_map;
#[allow(unsafe_code)]
pub(crate) mod value_list;
#[allow(unsafe_code)]
pub(crate) mod view;

/// Rows in a chunk: the unit of change tracking, threading and fusion.
pub(crate) const CHUNK_ROWS: usize = 1024;

/// Fused loops over rows that come from memory take turns on pieces of this size, and a `per_chunk`
/// function gets one at a time.
pub(crate) const PIECE_ROWS: usize = 256;

/// A map with a fixed hasher. Nothing may depend on the order of its entries.
pub(crate) type Map<K, V> = std::collections::HashMap<K, V, foldhash::fast::FixedState>;
