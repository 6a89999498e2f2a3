//! Tests that count allocations, and the one that needs an optimised build.
//!
//! They have a binary of their own because it replaces the allocator, and is small enough to optimise quickly:
//! `cargo test --release -p ecs --test steady`.

mod allocations;
#[cfg(feature = "serde")]
mod big_files;
mod colony;
mod meter;
mod same_bits;
