//! Cuts the rows of fused systems into turns of about a chunk.
//!
//! A turn names only the members that have rows in it, so that systems over different archetypes cost
//! nothing in each other's turns.

use super::plan::Span;
use crate::storage::CHUNK_ROWS;
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

/// One member's part in a turn.
pub(super) struct Step {
    pub(super) member: usize,
    /// Positions among the spans of that member's plan.
    pub(super) spans: Range<usize>,
}

#[derive(Default)]
pub(super) struct Turns {
    /// Within a turn, by member.
    steps: Vec<Step>,
    /// Where each turn starts among the steps, and where the last ends.
    starts: Vec<usize>,
    /// Scratch space: the position of each member's next span, and its spans and rows in the open turn.
    queue: BinaryHeap<Reverse<(u64, usize)>>,
    open: Vec<(Range<usize>, usize)>,
}

impl Turns {
    #[inline]
    pub(super) fn len(&self) -> usize {
        self.starts.len() - 1
    }

    #[inline]
    pub(super) fn steps(&self, turns: Range<usize>) -> &[Step] {
        &self.steps[self.starts[turns.start]..self.starts[turns.end]]
    }

    /// A chunk is in one turn for all members. A turn ends as soon as any of them has a chunk's worth of rows in it.
    pub(super) fn cut<'p>(&mut self, members: usize, spans: impl Fn(usize) -> &'p [Span]) {
        let Self { steps, starts, queue, open } = self;
        let entry = |member: usize, at: usize| spans(member).get(at).map(|span| Reverse((span.position(), member)));
        steps.clear();
        starts.clear();
        starts.push(0);
        open.clear();
        open.resize(members, (0..0, 0));
        queue.extend((0..members).filter_map(|member| entry(member, 0)));
        let (mut first_step, mut is_full) = (0, false);
        while let Some(Reverse((position, member))) = queue.pop() {
            let (taken, rows) = &mut open[member];
            if *rows == 0 {
                steps.push(Step { member, spans: 0..0 });
            }
            *rows += spans(member)[taken.end].count();
            taken.end += 1;
            is_full |= *rows >= CHUNK_ROWS;
            queue.extend(entry(member, taken.end));
            if queue.peek().is_none_or(|&Reverse((next, _))| is_full && next != position) {
                steps[first_step..].sort_unstable_by_key(|step| step.member);
                for step in &mut steps[first_step..] {
                    let end = open[step.member].0.end;
                    step.spans = std::mem::replace(&mut open[step.member], (end..end, 0)).0;
                }
                (first_step, is_full) = (steps.len(), false);
                starts.push(first_step);
            }
        }
    }
}
