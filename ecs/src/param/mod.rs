//! System parameters, and the steps by which a loop produces them.
//!
//! A parameter is set up in four layers, so that each piece of work is done as rarely as it can be:
//!
//! | Layer | Lives for | Holds |
//! |---|---|---|
//! | [`State`](state::State) | the system | ids, locals, output buffers |
//! | `Base` and `Context` | a span of rows | a pointer to the column; change flags |
//! | `Held` | one call, or the pairs of one source | a copy of the row, and its outputs |
//! | `Item` | one call | what the function receives |
//!
//! `row` has the parameters of the visited entity, which are all loop and have no state to speak of.
//! `service` has the rest. `steps` has the trait of both, with the duties that their soundness rests on.

#[allow(unsafe_code)]
pub(crate) mod hoist;
#[allow(unsafe_code)]
pub(crate) mod holding;
#[forbid(unsafe_code)]
mod marks;
#[allow(unsafe_code)]
mod optional;
#[forbid(unsafe_code)]
pub(crate) mod pair;
#[allow(unsafe_code)]
mod row;
#[allow(unsafe_code)]
pub(crate) mod sample;
pub(crate) mod service;
#[forbid(unsafe_code)]
pub(crate) mod site;
#[forbid(unsafe_code)]
pub(crate) mod state;
#[allow(unsafe_code)]
pub(crate) mod steps;
#[allow(unsafe_code)]
mod tuple;
