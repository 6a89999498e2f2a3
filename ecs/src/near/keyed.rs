//! The indexes of one list of points: of all, of each group, and of all but a group. A group is the points of one key.
//!
//! An index is built by the first question to it. One that was asked last time is built at once, where threads can help and
//! no other question has to wait.

use super::grid::Means;
use super::index::{Index, NO_GROUP};
use super::lazy::Lazy;
use super::points::{Points, list_where};
use crate::simd::Simd;
use smallvec::SmallVec;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// A group with this share of the points gets an index of all the others. A search passes over a smaller one.
const LARGE_SHARE: usize = 8;
/// Smaller indexes are always left to their first question.
const FEWEST_BUILT_AT_ONCE: usize = 128;
/// With no more groups, looking through all points for those of one is quicker than sorting them by group.
const FEW_GROUPS: usize = 4;

/// Which points a question is about.
#[derive(Clone, Copy)]
pub(crate) enum Scope {
    All,
    Only(u32),
    Except(u32),
}

#[derive(Default)]
struct Subset {
    index: Index,
    /// Scratch space.
    positions: Vec<u32>,
    points: Points,
}

#[derive(Default)]
struct Slot {
    subset: Lazy<Subset>,
    is_asked: AtomicBool,
}

#[derive(Default)]
pub(crate) struct Indexes {
    all: Slot,
    /// By group, and one more for a key that no point has.
    only: Vec<Slot>,
    except: Vec<Slot>,
    /// The positions of the points by group, unless the groups are few; and where each group would begin among them.
    members: Vec<u32>,
    starts: Vec<u32>,
}

impl Indexes {
    /// Follows a change of the points, whose groups are numbered from 0 with no gaps.
    pub(crate) fn renew(&mut self, points: &Points, means: Means<'_>) {
        let groups = points.groups.iter().fold(0, |groups, &group| groups.max(group + 1)) as usize;
        self.count_members(&points.groups, groups);
        self.only.resize_with(groups + 1, Slot::default);
        self.except.resize_with(groups, Slot::default);
        let slots = (self.only.iter_mut().zip((0..).map(Scope::Only)))
            .chain(self.except.iter_mut().zip((0..).map(Scope::Except)))
            .chain([(&mut self.all, Scope::All)]);
        let was_asked = |(slot, scope): (&mut Slot, Scope)| {
            slot.subset.reset();
            std::mem::take(slot.is_asked.get_mut()).then_some(scope)
        };
        let mut wanted: SmallVec<[Scope; 8]> = slots.filter_map(was_asked).collect();
        wanted.retain(|&mut scope| self.size(points, scope) >= FEWEST_BUILT_AT_ONCE);
        match means.pool.filter(|_| wanted.len() > 1) {
            Some(pool) => {
                _ = pool.share(wanted.len(), &|_, at| _ = self.build(points, wanted[at], Means { pool: None, ..means }))
            }
            None => wanted.iter().for_each(|&scope| _ = self.build(points, scope, means)),
        }
    }

    fn count_members(&mut self, groups: &[u32], count: usize) {
        self.starts.clear();
        self.members.clear();
        if count <= FEW_GROUPS {
            let before = |group: u32| groups.iter().map(|&other| u32::from(other < group)).sum::<u32>();
            self.starts.extend((0..count as u32).map(|group| if group == 0 { 0 } else { before(group) }));
            return self.starts.extend([groups.len() as u32; 2]);
        }
        self.starts.resize(count + 2, 0);
        self.members.resize(groups.len(), 0);
        let (starts, members) = (self.starts.as_mut_slice(), self.members.as_mut_slice());
        groups.iter().for_each(|&group| starts[group as usize] += 1);
        // Each becomes its group's end, and moves to the start as the group fills.
        starts.iter_mut().fold(0, |before, start| {
            *start += before;
            *start
        });
        for (position, &group) in groups.iter().enumerate().rev() {
            starts[group as usize] -= 1;
            members[starts[group as usize] as usize] = position as u32;
        }
    }

    #[inline]
    fn members(&self, group: u32) -> std::ops::Range<usize> {
        self.starts[group as usize] as usize..self.starts[group as usize + 1] as usize
    }

    fn size(&self, points: &Points, scope: Scope) -> usize {
        match scope {
            Scope::All => points.len(),
            Scope::Only(group) => self.members(group).len(),
            Scope::Except(group) => points.len() - self.members(group).len(),
        }
    }

    #[inline]
    fn slot(&self, scope: Scope) -> &Slot {
        match scope {
            Scope::All => &self.all,
            Scope::Only(group) => &self.only[group as usize],
            Scope::Except(group) => &self.except[group as usize],
        }
    }

    #[inline(never)]
    fn build(&self, all: &Points, scope: Scope, means: Means<'_>) -> &Subset {
        self.slot(scope).subset.get_or_build(|Subset { index, positions, points }| {
            let (size, groups) = (self.size(all, scope), all.groups.iter());
            match scope {
                Scope::All => return index.rebuild(all, means),
                Scope::Only(group) if self.members.is_empty() => {
                    list_where(groups.map(|&it| it == group), size, positions)
                }
                Scope::Only(group) => self.members[self.members(group)].clone_into(positions),
                Scope::Except(group) => list_where(groups.map(|&it| it != group), size, positions),
            }
            points.pick(all, positions);
            index.rebuild(points, means);
            index.renumber(positions);
        })
    }

    /// The index to ask, and the group that the question must skip in it. `NO_GROUP` stands for a key that no point has.
    #[inline(always)]
    pub(crate) fn index(&self, points: &Points, scope: Scope) -> (&Index, u32) {
        let groups = self.except.len() as u32;
        let (scope, skipped) = match scope {
            Scope::Only(group) => (Scope::Only(group.min(groups)), NO_GROUP),
            Scope::Except(group @ (0 | 1)) if groups == 2 => (Scope::Only(1 - group), NO_GROUP),
            Scope::Except(group) if group == NO_GROUP || self.members(group).len() < points.len() / LARGE_SHARE => {
                (Scope::All, group)
            }
            _ => (scope, NO_GROUP),
        };
        let slot = self.slot(scope);
        // A store by each question would make the threads fight over the cache line.
        if !slot.is_asked.load(Relaxed) {
            slot.is_asked.store(true, Relaxed);
        }
        let subset =
            slot.subset.get().unwrap_or_else(|| self.build(points, scope, Means { simd: Simd::Avx2, pool: None }));
        (&subset.index, skipped)
    }
}
