//! A row of the scale mode: a world or a schedule of an awkward shape, beside a plain one.

use std::time::Duration;

use crate::Setup;

/// Some comparisons under one name.
pub struct Case {
    /// What a filter picks it by.
    pub name: &'static str,
    /// Gets one thread, the vector level in use, and the time that each race may take.
    pub measure: fn(Setup, Duration) -> crate::Result<Vec<Comparison>>,
}

/// A figure, and the one that it is held to.
pub struct Comparison {
    /// What was measured.
    pub subject: &'static str,
    /// What it is compared with.
    pub baseline: &'static str,
    /// The subject's figure, and the baseline's.
    pub figures: Figures,
    /// How many times the baseline's figure the subject's may be.
    pub at_most: f64,
}

/// The subject's figure, and the baseline's.
#[derive(Clone, Copy)]
pub enum Figures {
    /// Times.
    Seconds([f64; 2]),
    /// Heap memory.
    Bytes([f64; 2]),
}
