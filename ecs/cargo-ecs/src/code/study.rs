//! One loop of a system, and whether it is a vector loop.
//!
//! Packed instructions prove nothing, since they may work on the fields of one entity. Nor does a pass that
//! handles several entities, since it may only be unrolled. One instruction has to serve several entities.

use super::flow::{Function, Loop};
use super::kinds::{Kind, kind, width};
use super::pace::Pace;
use crate::binary::Frame;
use iced_x86::Instruction;
use std::collections::HashMap;

/// A loop, and what is known about it.
pub struct Study<'a> {
    pub function: &'a Function<'a>,
    pub shape: Loop,
    pub pace: Pace,
    pub inner: Vec<Loop>,
    /// Whether it is the library's loop over entities, and not one of the body's own.
    pub has_rows: bool,
}

impl Study<'_> {
    pub fn instructions(&self) -> impl Iterator<Item = (usize, &Instruction)> {
        self.shape.body.iter().map(|&at| (at, &self.function.code[at]))
    }

    pub fn count(&self, wanted: Kind) -> usize {
        self.instructions().filter(|(_, instruction)| kind(instruction) == wanted).count()
    }

    pub fn frames(&self, at: usize) -> Vec<Frame> {
        self.function.binary.frames(self.function.code[at].ip())
    }

    /// The bytes from one entity's value to the next one's, if the instruction walks along a column.
    pub fn entity_size(&self, at: usize) -> Option<u64> {
        Some(self.pace.strides.get(&at)? / self.pace.items?).filter(|&size| size > 0)
    }

    pub fn is_vector(&self) -> bool {
        let is_wide =
            || self.instructions().any(|(_, instruction)| kind(instruction) == Kind::Packed && width(instruction) > 16);
        let has_lanes = match self.pace.items {
            Some(items @ 2..) => self.spans_entities() || self.shares_arithmetic(items),
            Some(_) if self.has_rows => false,
            _ => is_wide(),
        };
        // LLVM also makes vector loops that do their real work lane by lane.
        let lane_by_lane: usize =
            [Kind::ScalarFloat, Kind::Cast, Kind::Division].map(|kind| self.count(kind)).iter().sum();
        let has_calls = self.instructions().any(|(at, _)| self.function.is_call(at));
        has_lanes && self.inner.is_empty() && !has_calls && lane_by_lane <= self.count(Kind::Packed)
    }

    /// Whether one vector is loaded from, or stored to, the values of several entities.
    fn spans_entities(&self) -> bool {
        self.instructions().any(|(at, instruction)| {
            width(instruction) > 0
                && self.entity_size(at).is_some_and(|size| instruction.memory_size().size() as u64 >= 2 * size)
        })
    }

    /// Whether most packed operations have fewer copies than an unrolled loop would.
    fn shares_arithmetic(&self, items: u64) -> bool {
        let mut copies = HashMap::<_, u64>::new();
        for (at, instruction) in self.instructions().filter(|(_, instruction)| kind(instruction) == Kind::Packed) {
            *copies.entry((instruction.mnemonic(), self.frames(at))).or_default() += 1;
        }
        2 * copies.values().filter(|&&count| count < items).count() > copies.len()
    }
}
