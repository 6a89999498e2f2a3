//! The one order that a tick acts out: by stage, always the earliest-added system that is ready.
//!
//! Each system or set that something is ordered against has two marks in the graph, one before all its
//! members and one after them. So edges grow with the constraints, and an empty set still keeps its two
//! sides apart.

use super::Stage;
use super::error::BuildError;
use super::systems::{Entry, Named, SetId};
use crate::run::system::function_name;
use crate::storage::Map;
use std::any::TypeId;
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

/// One system's place.
pub(super) struct Placed {
    /// Its position among the entries.
    pub(super) entry: usize,
    /// The places within which lie the systems that it was told to follow.
    pub(super) follows: Vec<Range<usize>>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Key {
    System(TypeId),
    Set(SetId),
}

/// The entries before a system or a set, in it, and after it.
#[derive(Default)]
struct Sides {
    before: Vec<usize>,
    members: Vec<usize>,
    after: Vec<usize>,
}

pub(super) fn order(entries: &[Entry], stages: &[Stage]) -> Result<Vec<Placed>, BuildError> {
    // The entries, and then the marks.
    let mut predecessors: Vec<_> = entries.iter().map(|entry| entry.chained.clone()).collect();
    for Sides { before, members, after } in sides(entries)? {
        if members.is_empty() {
            check_stages(entries, stages, &before, &after)?;
        }
        check_stages(entries, stages, &before, &members)?;
        check_stages(entries, stages, &members, &after)?;
        let (start, end) = (predecessors.len(), predecessors.len() + 1);
        members.iter().for_each(|&member| predecessors[member].push(start));
        after.iter().for_each(|&later| predecessors[later].push(end));
        predecessors.extend([before, if members.is_empty() { vec![start] } else { members }]);
    }
    sort(&predecessors, stages).map_err(|cycle| {
        let systems = cycle.into_iter().filter_map(|at| Some(entries.get(at)?.blueprint.name()));
        BuildError::Cycle { systems: systems.collect() }
    })
}

fn sides(entries: &[Entry]) -> Result<Vec<Sides>, BuildError> {
    let mut members: Map<Key, Vec<usize>> = Map::default();
    for (at, entry) in entries.iter().enumerate() {
        for key in entry.sets.iter().copied().map(Key::Set).chain([Key::System(entry.blueprint.identity)]) {
            members.entry(key).or_default().push(at);
        }
    }
    let (mut all, mut positions) = (Vec::new(), Map::default());
    for (at, entry) in entries.iter().enumerate() {
        let after = entry.after.iter().map(|named| (named, true));
        for (named, follows) in after.chain(entry.before.iter().map(|named| (named, false))) {
            let key = match *named {
                Named::System { identity, .. } => Key::System(identity),
                Named::Set(set) => Key::Set(set),
            };
            let position = *positions.entry(key).or_insert_with(|| {
                all.push(Sides { members: members.remove(&key).unwrap_or_default(), ..Sides::default() });
                all.len() - 1
            });
            let sides = &mut all[position];
            if let Named::System { path, .. } = named
                && sides.members.is_empty()
            {
                let (system, missing) = (entry.blueprint.name(), function_name(path()));
                return Err(BuildError::UnknownSystem { system, missing });
            }
            if follows { sides.after.push(at) } else { sides.before.push(at) }
        }
    }
    Ok(all)
}

fn check_stages(entries: &[Entry], stages: &[Stage], firsts: &[usize], seconds: &[usize]) -> Result<(), BuildError> {
    let latest = firsts.iter().min_by_key(|&&at| Reverse(stages[at]));
    match (latest, seconds.iter().min_by_key(|&&at| stages[at])) {
        (Some(&first), Some(&second)) if stages[first] > stages[second] => Err(BuildError::StageOrder {
            first: entries[first].blueprint.name(),
            first_stage: stages[first],
            second: entries[second].blueprint.name(),
            second_stage: stages[second],
        }),
        _ => Ok(()),
    }
}

/// The error is a cycle.
fn sort(predecessors: &[Vec<usize>], stages: &[Stage]) -> Result<Vec<Placed>, Vec<usize>> {
    let mut successors = vec![Vec::new(); predecessors.len()];
    for (second, firsts) in predecessors.iter().enumerate() {
        firsts.iter().for_each(|&first| successors[first].push(second));
    }
    let mut waits_for: Vec<usize> = predecessors.iter().map(Vec::len).collect();
    // A mark has no stage, and so is passed as soon as it is ready.
    let key = |at: usize| Reverse((stages.get(at), at));
    let mut ready: BinaryHeap<_> = (0..predecessors.len()).filter(|&at| waits_for[at] == 0).map(key).collect();
    // An entry's own place, and for a mark those of the entries that it waits for.
    let mut places: Vec<Option<Range<usize>>> = vec![None; predecessors.len()];
    let mut sequence = Vec::new();
    while let Some(Reverse((stage, next))) = ready.pop() {
        let follows = predecessors[next].iter().filter_map(|&first| places[first].clone());
        places[next] = if stage.is_some() {
            sequence.push(Placed { entry: next, follows: follows.collect() });
            Some(sequence.len() - 1..sequence.len())
        } else {
            follows.reduce(|a, b| a.start.min(b.start)..a.end.max(b.end))
        };
        for &second in &successors[next] {
            waits_for[second] -= 1;
            if waits_for[second] == 0 {
                ready.push(key(second));
            }
        }
    }
    match waits_for.iter().position(|&count| count > 0) {
        None => Ok(sequence),
        Some(stuck) => Err(cycle_behind(stuck, predecessors, &waits_for)),
    }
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
