//! What a system touches, and what follows from that: aliasing, threading, fusion and overlap.
//!
//! Every parameter and filter type describes itself with a constant [`Term`]. The checks here go by
//! `TypeId` when a schedule is built, and the soundness of every loop rests on them.

mod rules;
mod term;
mod uses;

pub(crate) use rules::{Overlap, Shape, query_alias};
pub use term::Term;
pub(crate) use uses::Access;
