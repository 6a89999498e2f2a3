//! One loop of a system, and whether it is a vector loop.
//!
//! Vector instructions prove nothing, since they may work on the fields of one entity. Nor does a pass that
//! handles several entities, since it may only be unrolled. One instruction has to serve several entities.

use crate::ir::function::{Function, Loop};
use crate::ir::instruction::Instruction;
use crate::systems::Shape;
use crate::target::{Kind, Target};
use std::collections::{HashMap, HashSet};

/// What a saturating cast of one lane takes, in instructions.
const CAST_COST: u64 = 3;

pub struct Study<'a> {
    pub function: &'a Function<'a>,
    pub blocks: Loop,
    pub inner: Vec<Loop>,
    pub shape: Shape,
    pub target: Target,
}

/// Whether LLVM's loop vectoriser made this from the loads of several passes. It gives those their names.
pub fn is_wide_load(instruction: &Instruction<'_>) -> bool {
    instruction.result.is_some_and(|name| name.starts_with("wide."))
}

impl<'a> Study<'a> {
    pub fn new(function: &'a Function<'a>, blocks: Loop, shape: Shape) -> Self {
        Self { function, inner: function.loops_within(&blocks), blocks, shape, target: Target::of(function) }
    }

    /// Each with its block.
    pub fn instructions(&self) -> impl Iterator<Item = (usize, &'a Instruction<'a>)> {
        self.blocks.body.iter().flat_map(|&block| self.function.block(block).iter().map(move |it| (block, it)))
    }

    fn of_kind(&self, kind: Kind) -> impl Iterator<Item = &'a Instruction<'a>> {
        self.instructions().map(|(_, it)| it).filter(move |instruction| self.target.kind(instruction) == kind)
    }

    fn lanes(&self, kind: Kind) -> u64 {
        self.of_kind(kind).map(Instruction::lanes).sum()
    }

    fn packed(&self) -> u64 {
        self.of_kind(Kind::Packed).count() as u64
    }

    pub fn is_vector(&self) -> bool {
        // A `per_chunk` may use vector types by hand. Those of 128 bits may be one entity's.
        let is_wide = |it: &Instruction<'_>| it.lanes() > if it.arguments.contains(" x double>") { 2 } else { 4 };
        let has_lanes = self.instructions().any(|(_, instruction)| is_wide_load(instruction))
            || self.shares_work()
            || self.shape == Shape::Chunks && self.of_kind(Kind::Packed).any(is_wide);
        // LLVM also makes vector loops that do their real work lane by lane.
        let lane_by_lane =
            self.lanes(Kind::ScalarFloat) + CAST_COST * self.lanes(Kind::Cast) + self.lanes(Kind::Division);
        has_lanes && self.inner.is_empty() && self.of_kind(Kind::Call).next().is_none() && lane_by_lane <= self.packed()
    }

    /// Whether putting vectors together is a large part of the work. A shuffle of many lanes takes several instructions.
    pub fn is_busy_shuffling(&self) -> bool {
        2 * self.of_kind(Kind::Shuffle).map(|shuffle| shuffle.lanes().div_ceil(8)).sum::<u64>() > self.packed()
    }

    /// Whether the loop vectoriser made it, and most vector operations have fewer copies than it has entities in a pass.
    fn shares_work(&self) -> bool {
        let is_counter = |it: &&Instruction<'_>| it.result.is_some_and(|name| name.starts_with("index.next"));
        let steps = self.instructions().map(|(_, it)| it).filter(is_counter).filter_map(Instruction::constant);
        let Some(entities) = steps.max() else { return false };
        let stores = self.of_kind(Kind::Other).filter(|it| it.opcode == "store" && it.lanes() > 1);
        let mut copies = HashMap::<_, i64>::new();
        for instruction in self.of_kind(Kind::Packed).chain(stores) {
            *copies.entry((instruction.opcode, instruction.metadata("dbg"))).or_default() += 1;
        }
        2 * copies.values().filter(|&&count| count < entities).count() > copies.len()
    }

    /// Whether a pass can go round without this block.
    pub fn can_skip(&self, skipped: usize) -> bool {
        let Loop { header, body } = &self.blocks;
        let (mut pending, mut seen) = (vec![*header], HashSet::from([skipped]));
        while let Some(block) = pending.pop() {
            if body.contains(&block) && seen.insert(block) {
                if self.function.successors(block).any(|next| next == *header) {
                    return true;
                }
                pending.extend(self.function.successors(block));
            }
        }
        false
    }

    /// The instruction that computes a value, if it is in the loop.
    pub fn source(&self, value: &str) -> Option<&'a Instruction<'a>> {
        self.function.source(value).filter(|(block, _)| self.blocks.body.contains(block)).map(|(_, source)| source)
    }

    /// Whether the instruction's result comes back round to be one of its inputs.
    pub fn feeds_itself(&self, start: &Instruction<'a>) -> bool {
        let (mut pending, mut seen) = (start.operands().collect::<Vec<_>>(), HashSet::new());
        while let Some(value) = pending.pop() {
            if Some(value) == start.result {
                return true;
            }
            let Some(source) = self.source(value).filter(|_| seen.insert(value)) else { continue };
            match source.address() {
                // A load from the same place on every pass reads what the loop has stored there.
                Some(address) if self.source(address).is_none() => {
                    let stores =
                        self.instructions().filter(|(_, it)| it.opcode == "store" && it.address() == Some(address));
                    pending.extend(stores.flat_map(|(_, store)| store.operands()));
                }
                _ => pending.extend(source.operands()),
            }
        }
        false
    }
}
