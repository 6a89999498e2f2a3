//! What the host gives a running script through `ctx`, in either language: views of the frame, searches among other
//! entities, random numbers, and the effects that it may ask for.

pub(crate) mod effects;
pub(crate) mod link;
pub(crate) mod others;
pub(crate) mod random;
pub(crate) mod view;
