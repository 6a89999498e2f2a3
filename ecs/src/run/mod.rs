//! Running systems: the loops that call the user's function, and how they share threads and caches.
//!
//! A macro turns the function's body into a closure and hands it, with the parameter types, to
//! [`rows`](kernel::rows), [`pairs`](pairs::pairs) or [`service`](system::service). Those instantiate the
//! loops for it and return a [`System`](system::System). A schedule makes a [`Node`](node::Node) of that, and
//! has the nodes of a stage [packed](pack) into fused groups and those into waves, which are safe to run.

#[macro_use]
pub(crate) mod simd;

pub(crate) mod chooser;
pub(crate) mod condition;
mod cost;
pub(crate) mod fault;
#[allow(unsafe_code)]
pub(crate) mod group;
#[allow(unsafe_code)]
mod hoisted;
#[allow(unsafe_code)]
pub(crate) mod kernel;
pub(crate) mod memory;
#[allow(unsafe_code)]
pub(crate) mod near;
#[allow(unsafe_code)]
pub(crate) mod node;
pub(crate) mod output;
pub(crate) mod pack;
#[allow(unsafe_code)]
pub(crate) mod pairs;
mod parents_first;
mod plan;
#[allow(unsafe_code)]
pub(crate) mod system;
mod turns;
