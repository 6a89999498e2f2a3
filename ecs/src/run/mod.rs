//! Running systems: the loops that call the user's function, and how they share threads and caches.
//!
//! A macro turns the function's body into a closure and hands it, with the parameter types, to
//! [`rows`](rows::rows), [`pairs`](pairs::pairs) or [`service`](service::service). Those instantiate the
//! loops for it and return a [`System`](system::System). A schedule makes a [`Node`](node::Node) of that, and
//! has the nodes of a stage [packed](pack) into fused groups and those into waves, which are safe to run.

#[forbid(unsafe_code)]
pub(crate) mod chooser;
#[forbid(unsafe_code)]
pub(crate) mod condition;
#[forbid(unsafe_code)]
mod cost;
#[allow(unsafe_code)]
mod deal;
#[forbid(unsafe_code)]
pub(crate) mod failure;
#[allow(unsafe_code)]
pub(crate) mod group;
#[allow(unsafe_code)]
mod kernel;
#[forbid(unsafe_code)]
pub(crate) mod laps;
#[allow(unsafe_code)]
pub(crate) mod near;
#[allow(unsafe_code)]
mod near_lanes;
#[forbid(unsafe_code)]
mod near_plan;
#[allow(unsafe_code)]
pub(crate) mod node;
#[forbid(unsafe_code)]
pub(crate) mod output;
#[forbid(unsafe_code)]
pub(crate) mod pack;
#[allow(unsafe_code)]
mod pair_kernel;
#[allow(unsafe_code)]
pub(crate) mod pairs;
#[forbid(unsafe_code)]
mod parents_first;
#[allow(unsafe_code)]
mod plan;
#[allow(unsafe_code)]
pub(crate) mod rows;
#[allow(unsafe_code)]
mod runnable;
#[allow(unsafe_code)]
pub(crate) mod service;
#[allow(unsafe_code)]
pub(crate) mod system;
#[forbid(unsafe_code)]
pub(crate) mod trace;
#[forbid(unsafe_code)]
mod turns;
#[allow(unsafe_code)]
pub(crate) mod wave;
