//! The public API, grouped by behaviour.
//!
//! `model`, `random_schedules` and `unbroken` try a few seeds by default. For others, or for more:
//! `ECS_SEEDS=0..2000 cargo test -p ecs --test api -- model:: random_schedules:: unbroken::`.

#![forbid(unsafe_code)]

mod support;
mod tokens;

mod aliasing;
mod bevy_habits;
mod chains;
mod change_readers;
mod changes;
mod clones;
mod commands;
mod conditions;
mod conveniences;
mod drops;
mod entities;
mod events;
mod failures;
mod first_program;
mod hooks;
mod index;
mod inspect;
mod layouts;
mod leftovers;
mod loops;
pub mod macros;
mod math;
mod model;
mod near;
mod near_keys;
mod near_ties;
mod one_to_one;
mod order;
mod outputs;
mod pair_loops;
mod panics;
mod parents_first;
mod pauses;
#[cfg(feature = "serde")]
mod persist;
mod plugins;
#[cfg(feature = "threads")]
mod profile;
mod queries;
mod random;
mod random_schedules;
mod reduce_cuts;
mod relation_costs;
mod relations;
mod required;
mod rollback;
mod single;
mod soundness;
mod sparse;
mod split;
mod split_pieces;
mod states;
mod sub_states;
mod system_params;
mod targeted;
mod threading;
mod time;
mod timer;
#[cfg(feature = "glam")]
mod transforms;
