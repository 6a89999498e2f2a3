//! The one order that a tick acts out: by stage, always the earliest-added system that is ready.

use super::Stage;
use super::error::BuildError;
use super::systems::{Entry, Named};
use crate::system::function_name;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

pub(super) struct Order {
    /// Positions of the entries, in the order they run.
    pub(super) sequence: Vec<usize>,
    /// For each entry, those in its stage that it was told to follow.
    pub(super) predecessors: Vec<Vec<usize>>,
}

pub(super) fn order(entries: &[Entry], stages: &[Stage]) -> Result<Order, BuildError> {
    let predecessors = predecessors(entries, stages)?;
    let mut successors = vec![Vec::new(); entries.len()];
    for (second, firsts) in predecessors.iter().enumerate() {
        firsts.iter().for_each(|&first| successors[first].push(second));
    }
    let mut waits_for: Vec<usize> = predecessors.iter().map(Vec::len).collect();
    let key = |at: usize| Reverse((stages[at], at));
    let mut ready: BinaryHeap<_> = (0..entries.len()).filter(|&at| waits_for[at] == 0).map(key).collect();
    let mut sequence = Vec::new();
    while let Some(Reverse((_, next))) = ready.pop() {
        sequence.push(next);
        for &second in &successors[next] {
            waits_for[second] -= 1;
            if waits_for[second] == 0 {
                ready.push(key(second));
            }
        }
    }
    match waits_for.iter().position(|&count| count > 0) {
        None => Ok(Order { sequence, predecessors }),
        Some(stuck) => {
            let cycle = cycle_behind(stuck, &predecessors, &waits_for);
            Err(BuildError::Cycle { systems: cycle.into_iter().map(|at| entries[at].blueprint.name()).collect() })
        }
    }
}

fn predecessors(entries: &[Entry], stages: &[Stage]) -> Result<Vec<Vec<usize>>, BuildError> {
    let name = |at: usize| entries[at].blueprint.name();
    let mut predecessors = vec![Vec::new(); entries.len()];
    for (at, entry) in entries.iter().enumerate() {
        let after = entry.after.iter().map(|named| (named, true));
        for (named, follows) in after.chain(entry.before.iter().map(|named| (named, false))) {
            let is_named = |&other: &usize| match named {
                Named::System { identity, .. } => entries[other].blueprint.identity == *identity,
                Named::Set(set) => entries[other].sets.contains(set),
            };
            let others: Vec<usize> = (0..entries.len()).filter(is_named).collect();
            if let Named::System { path, .. } = named
                && others.is_empty()
            {
                return Err(BuildError::UnknownSystem { system: name(at), missing: function_name(path()) });
            }
            for other in others {
                let (first, second) = if follows { (other, at) } else { (at, other) };
                let (first_stage, second_stage) = (stages[first], stages[second]);
                if first_stage > second_stage {
                    return Err(BuildError::StageOrder {
                        first: name(first),
                        first_stage,
                        second: name(second),
                        second_stage,
                    });
                } else if first_stage == second_stage {
                    predecessors[second].push(first);
                }
            }
        }
    }
    Ok(predecessors)
}

/// Every stuck entry waits for another stuck one, so walking back from one ends in a cycle.
fn cycle_behind(stuck: usize, predecessors: &[Vec<usize>], waits_for: &[usize]) -> Vec<usize> {
    let mut path = vec![stuck];
    loop {
        let mut behind = predecessors[path[path.len() - 1]].iter().copied();
        let next = behind.find(|&at| waits_for[at] > 0).expect("a stuck system waits for another");
        if let Some(start) = path.iter().position(|&at| at == next) {
            path[start + 1..].reverse();
            return path.split_off(start);
        }
        path.push(next);
    }
}
