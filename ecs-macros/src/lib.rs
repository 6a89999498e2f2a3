//! The macros of `ecs`.
