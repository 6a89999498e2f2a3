//! The public API, grouped by behaviour.

#![forbid(unsafe_code)]

mod first_program;
