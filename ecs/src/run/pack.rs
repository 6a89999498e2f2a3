//! Packs the systems of a stage, in order, into fused groups, and the groups into waves.
//!
//! Which systems still run when a neighbour panics must not depend on the settings. So the stage is first packed
//! as if for one thread with fusion. Those waves are its cohorts, and the real packing stays within them.
//!
//! Soundness does not rest on this file: [`Group::new`] and [`Wave::new`] check what they are given.

use super::condition::Condition;
use super::group::Group;
use super::node::Node;
use super::wave::Wave;
use crate::rules::overlap::Overlap;
use std::ops::Range;

/// Each new member is compared with all before it. More than these gain nothing.
const MAX_GROUP: usize = 32;
const MAX_WAVE: usize = 64;

/// A system, and the positions in its stage within which lie those that it was told to follow.
pub(crate) struct PackEntry {
    pub(crate) node: Node,
    pub(crate) follows: Vec<Range<usize>>,
}

/// What may be packed together.
#[derive(Clone, Copy)]
pub(crate) enum Packing {
    /// Nothing, so that a failure leaves the later systems untouched.
    OneByOne,
    Together {
        fusion: bool,
        single_thread: bool,
    },
}

/// How a system stands to the one before it.
#[derive(Clone, Default)]
struct Boundary {
    /// `None` if they are fused.
    unfused_because: Option<String>,
    begins_wave: bool,
}

pub(crate) fn pack(entries: Vec<PackEntry>, conditions: &[Condition], packing: Packing) -> Vec<Wave> {
    let packer =
        |fusion, single_thread, cohorts| Packer { entries: &entries, conditions, fusion, single_thread, cohorts };
    let (cohorts, boundaries) = match packing {
        Packing::OneByOne => {
            let apart = vec![
                Boundary { unfused_because: Some("its stage runs one by one".into()), begins_wave: true };
                entries.len()
            ];
            (apart.clone(), apart)
        }
        Packing::Together { fusion, single_thread } => {
            let cohorts = packer(true, true, &[]).boundaries();
            let boundaries = packer(fusion, single_thread, &cohorts).boundaries();
            (cohorts, boundaries)
        }
    };
    let mut waves: Vec<(Vec<Vec<Node>>, bool)> = Vec::new();
    for ((PackEntry { mut node, .. }, boundary), cohort) in entries.into_iter().zip(boundaries).zip(cohorts) {
        if boundary.begins_wave {
            waves.push((Vec::new(), cohort.begins_wave));
        }
        let (groups, _) = waves.last_mut().expect("the first system begins a wave");
        node.unfused_because = boundary.unfused_because;
        match groups.last_mut().filter(|_| node.unfused_because.is_none()) {
            Some(group) => group.push(node),
            None => groups.push(vec![node]),
        }
    }
    waves
        .into_iter()
        .map(|(groups, begins_cohort)| Wave::new(groups.into_iter().map(Group::new).collect(), begins_cohort))
        .collect()
}

struct Packer<'a> {
    entries: &'a [PackEntry],
    conditions: &'a [Condition],
    fusion: bool,
    single_thread: bool,
    /// Empty while they are being found.
    cohorts: &'a [Boundary],
}

impl Packer<'_> {
    fn boundaries(&self) -> Vec<Boundary> {
        let (mut boundaries, mut group_start) = (Vec::new(), 0);
        for at in 0..self.entries.len() {
            let unfused_because = self.fusion_obstacle(group_start..at);
            group_start = if unfused_because.is_some() { at } else { group_start };
            boundaries.push(Boundary { unfused_because, begins_wave: false });
        }
        let (mut wave_start, mut start) = (0, 0);
        for group in boundaries.chunk_by_mut(|_, next| next.unfused_because.is_none()) {
            let end = start + group.len();
            group[0].begins_wave = start == 0 || self.must_wait(wave_start..start, start..end);
            (wave_start, start) = (if group[0].begins_wave { start } else { wave_start }, end);
        }
        boundaries
    }

    fn nodes(&self, range: Range<usize>) -> impl Iterator<Item = &Node> {
        self.entries[range].iter().map(|entry| &entry.node)
    }

    fn begins_cohort(&self, at: usize) -> bool {
        self.cohorts.get(at).is_some_and(|boundary| boundary.begins_wave)
    }

    /// Why the system after a group cannot join it.
    fn fusion_obstacle(&self, group: Range<usize>) -> Option<String> {
        let (node, members) = (&self.entries[group.end].node, || self.nodes(group.clone()));
        if !self.fusion {
            return Some("fusion is off".into());
        }
        if let Some(reason) = node.unfusable_because() {
            return Some(format!("it {reason}"));
        }
        let Some(last) = members().last() else { return Some("it is first in its stage".into()) };
        if let Some(reason) = last.unfusable_because().or(last.can_fail().then_some("may fail")) {
            return Some(format!("`{}` {reason}", last.name));
        }
        if let Some(reason) = members().find_map(|earlier| self.conflict(earlier, node, Overlap::Fused)) {
            return Some(reason);
        }
        if !self.single_thread && last.serial_because.is_some() != node.serial_because.is_some() {
            return Some(format!("only one of it and `{}` can use threads", last.name));
        }
        if !members().any(|earlier| earlier.access.shares_column(&node.access)) {
            return Some(format!("it shares no component with `{}`", last.name));
        }
        if group.len() == MAX_GROUP {
            return Some(format!("the {MAX_GROUP} systems before it are fused"));
        }
        self.cohorts.get(group.end).filter(|boundary| boundary.begins_wave)?.unfused_because.clone()
    }

    fn conflict(&self, earlier: &Node, later: &Node, overlap: Overlap) -> Option<String> {
        if let Some(item) = earlier.access.conflict(&later.access, overlap) {
            return Some(format!("it must wait for `{}` over `{item}`", earlier.name));
        }
        // Conditions are evaluated before anything that they overlap with has run.
        let fresh = later.conditions.iter().filter(|condition| !earlier.conditions.contains(condition));
        fresh.flat_map(|&at| self.conditions[at].nodes()).find_map(|condition| {
            let item = earlier.access.conflict(&condition.access, Overlap::SideBySide)?;
            Some(format!("its condition `{}` must wait for `{}` over `{item}`", condition.name, earlier.name))
        })
    }

    /// Whether a group cannot join the wave before it.
    fn must_wait(&self, wave: Range<usize>, group: Range<usize>) -> bool {
        let mut follows = self.entries[group.clone()].iter().flat_map(|entry| &entry.follows);
        // Nothing may have run once a system before it has returned an error.
        let blocks = |earlier: &Node| {
            earlier.can_fail()
                || self.nodes(group.clone()).any(|later| self.conflict(earlier, later, Overlap::SideBySide).is_some())
        };
        self.begins_cohort(group.start)
            || wave.len() >= MAX_WAVE
            || follows.any(|places| places.start < wave.end && wave.start < places.end)
            || self.nodes(wave).any(blocks)
    }
}
