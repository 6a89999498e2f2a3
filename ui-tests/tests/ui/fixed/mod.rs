//! The cases of `check` after following the advice. Each builds its schedule, so the check by `TypeId`
//! agrees, and none may draw a lint.

#![deny(warnings, clippy::pedantic)]
#![forbid(unsafe_code)]
// The types are only there to be named.
#![allow(dead_code)]

mod aliased_components;
mod aliased_pairs;
mod aliased_resources;
mod bevy_habits;
mod bevy_systems;
mod bodies;
mod derive_options;
mod derive_shapes;
mod escaping_borrows;
mod filters;
mod index_keys;
mod loop_tuning;
mod methods;
mod missing_bounds;
mod missing_derives;
mod neighbours;
mod nothing_to_iterate;
mod options;
mod pair_marks;
mod pair_relations;
mod parallel;
mod plain_functions;
mod predicates;
mod requirements;
mod return_types;
mod signatures;
mod slices;
mod sparse;
mod states;
mod system_params;
mod targeted_events;
mod two_mistakes;
mod warnings;
mod wide_split;
mod wrong_parameters;
mod wrong_queries;
