//! Points in nested boxes, for the questions that a grid is too even for: a wide radius, or a crowded cell.
//!
//! The points are sorted along a Z-curve, and a box is cut where the curve's highest bit changes. A cluster that
//! is too tight for the curve's bits gets a curve of its own, so one far point costs the others little.
//!
//! The lowest name wins a tie for the nearest. A box knows its lowest name, so a search can skip the boxes that could only
//! tie and lose. Points that are all in one place are cut by their names.

use super::grid::Grid;
use super::index::{Best, NO_GROUP};
use super::points::{Bounds, Place, distance};
use std::ops::Range;

/// The most points in a box that is not cut, unless they all have one place and one name.
const LEAF: usize = 16;

#[derive(Clone, Copy, Default)]
struct Node {
    bounds: Bounds,
    lowest_name: u32,
    /// The group that all its points have, or else `NO_GROUP`.
    group: u32,
    start: u32,
    end: u32,
    /// The next node that is not inside this one. Its first child, if it has any, follows it.
    after: u32,
}

impl Node {
    fn points(&self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    #[inline(always)]
    fn is_all(&self, group: u32) -> bool {
        (self.group == group) & (group != NO_GROUP)
    }
}

/// Moves the bits of a number apart, to make room for those of the other axes.
#[inline(always)]
fn spread<const AXES: usize>(bits: u32) -> u32 {
    let steps = match AXES {
        2 => [(8, 0x00ff_00ff), (4, 0x0f0f_0f0f), (2, 0x3333_3333), (1, 0x5555_5555)],
        _ => [(16, 0x0300_00ff), (8, 0x0300_f00f), (4, 0x030c_30c3), (2, 0x0924_9249)],
    };
    steps.iter().fold(bits, |bits, (shift, mask)| (bits | bits << shift) & mask)
}

#[derive(Default)]
pub(super) struct Tree {
    /// With their sorted positions in the grid.
    points: Vec<(Place, u32)>,
    nodes: Vec<Node>,
    /// Scratch space: each point's place on the curve, above where it was before the sort; and the points then.
    keys: Vec<u64>,
    unsorted: Vec<(Place, u32)>,
}

impl Tree {
    pub(super) fn rebuild(&mut self, grid: &Grid) {
        self.nodes.clear();
        self.points.clear();
        self.points.extend((0..grid.placed()).map(|at| (grid.sorted().place(at), at as u32)));
        self.keys.clear();
        self.keys.resize(self.points.len(), 0);
        if !self.points.is_empty() {
            self.add_node(grid, 0..self.points.len());
        }
    }

    fn bounds(&self, range: Range<usize>) -> Bounds {
        self.points[range].iter().map(|&(place, _)| Bounds::at(place)).reduce(Bounds::join).unwrap_or_default()
    }

    /// Sorts some points along a curve through their own box, or by name if the box is one place.
    fn sort<const AXES: usize>(&mut self, grid: &Grid, range: Range<usize>) {
        let bounds = self.bounds(range.clone());
        let offset = |place: &Place, axis: usize| f64::from(place[axis]) - f64::from(bounds.low[axis]);
        let extent = (0..AXES).map(|axis| bounds.length(axis)).fold(f64::MIN_POSITIVE.sqrt(), f64::max);
        let scale = f64::from((1 << (32 / AXES)) - 1) / extent;
        let (points, keys) = (&mut self.points[range.clone()], &mut self.keys[range]);
        let is_one_place = bounds.low == bounds.high;
        for ((key, (place, at)), before) in keys.iter_mut().zip(&*points).zip(0..) {
            let code = if is_one_place {
                grid.sorted().names[*at as usize]
            } else {
                (0..AXES).fold(0, |code, axis| code | spread::<AXES>((offset(place, axis) * scale) as u32) << axis)
            };
            *key = u64::from(code) << 32 | before;
        }
        keys.sort_unstable();
        self.unsorted.clear();
        self.unsorted.extend_from_slice(points);
        points.iter_mut().zip(keys).for_each(|(point, key)| *point = self.unsorted[*key as u32 as usize]);
    }

    fn add_node(&mut self, grid: &Grid, range: Range<usize>) -> Node {
        let differing = |keys: &[u64]| (keys[range.start] ^ keys[range.end - 1]) >> 32;
        if range.len() > LEAF && differing(&self.keys) == 0 {
            match grid.sorted().axes() {
                2 => self.sort::<2>(grid, range.clone()),
                _ => self.sort::<3>(grid, range.clone()),
            }
        }
        let (at, start, end) = (self.nodes.len(), range.start as u32, range.end as u32);
        self.nodes.push(Node::default());
        let common = |a: u32, b: u32| if a == b { a } else { NO_GROUP };
        let (bounds, lowest_name, group) = match differing(&self.keys).checked_ilog2().filter(|_| range.len() > LEAF) {
            Some(bit) => {
                let cut = range.start + self.keys[range.clone()].partition_point(|key| key >> (32 + bit) & 1 == 0);
                let (a, b) = (self.add_node(grid, range.start..cut), self.add_node(grid, cut..range.end));
                (a.bounds.join(b.bounds), a.lowest_name.min(b.lowest_name), common(a.group, b.group))
            }
            None => {
                let (sorted, members) = (grid.sorted(), self.points[range.clone()].iter().map(|&(_, at)| at as usize));
                let lowest_name = members.clone().map(|at| sorted.names[at]).fold(u32::MAX, u32::min);
                let group = members.map_while(|at| sorted.groups.get(at).copied()).reduce(common);
                (self.bounds(range), lowest_name, group.unwrap_or(NO_GROUP))
            }
        };
        self.nodes[at] = Node { bounds, lowest_name, group, start, end, after: self.nodes.len() as u32 };
        self.nodes[at]
    }

    /// The points whose squared distance is at most `most`. It leaves out some of the group `skipped`.
    pub(super) fn within(&self, place: Place, most: f32, skipped: u32) -> Walk<'_> {
        Walk { tree: self, place, most, skipped, next: 0, leaf: &[], block: &[], bits: 0 }
    }

    /// Improves on the best, with the points that `accept` agrees to. It is not asked of some of the group `skipped`.
    pub(super) fn nearest(
        &self,
        grid: &Grid,
        place: Place,
        skipped: u32,
        accept: &mut dyn FnMut(usize) -> bool,
        best: &mut Best,
    ) {
        if !self.nodes.is_empty() {
            Descent { tree: self, names: &grid.sorted().names, place, skipped, accept, best }.enter(0);
        }
    }
}

struct Descent<'a> {
    tree: &'a Tree,
    names: &'a [u32],
    place: Place,
    skipped: u32,
    accept: &'a mut dyn FnMut(usize) -> bool,
    best: &'a mut Best,
}

impl Descent<'_> {
    fn enter(&mut self, at: usize) {
        let Tree { nodes, points, .. } = self.tree;
        if nodes[at].after as usize == at + 1 {
            for &(place, at) in &points[nodes[at].points()] {
                self.best.offer(distance(self.place, place), self.names, at as usize, &mut self.accept);
            }
            return;
        }
        let rate = |at: usize| (nodes[at].bounds.distance(self.place), nodes[at].lowest_name, at);
        let (a, b) = (rate(at + 1), rate(nodes[at + 1].after as usize));
        for (distance, lowest_name, child) in if (a.0, a.1) <= (b.0, b.1) { [a, b] } else { [b, a] } {
            if self.best.loses_to(distance, lowest_name) && !nodes[child].is_all(self.skipped) {
                self.enter(child);
            }
        }
    }
}

/// Yields the sorted positions in the grid of the points within a radius.
#[derive(Clone)]
pub(super) struct Walk<'a> {
    tree: &'a Tree,
    place: Place,
    most: f32,
    skipped: u32,
    next: usize,
    /// What is left of the present box.
    leaf: &'a [(Place, u32)],
    /// A bit for each near point of a block, as a branch for each would often be mispredicted.
    block: &'a [(Place, u32)],
    bits: u32,
}

impl Walk<'_> {
    fn next_block(&mut self) -> Option<()> {
        while self.leaf.is_empty() {
            let node = self.tree.nodes.get(self.next)?;
            let is_entered = node.bounds.distance(self.place) <= self.most && !node.is_all(self.skipped);
            self.next = if is_entered { self.next + 1 } else { node.after as usize };
            if is_entered && self.next == node.after as usize {
                self.leaf = &self.tree.points[node.points()];
            }
        }
        (self.block, self.leaf) = self.leaf.split_at(self.leaf.len().min(LEAF));
        let is_near = |&(place, _): &(Place, u32)| u32::from(distance(self.place, place) <= self.most);
        self.bits = self.block.iter().rfold(0, |bits, point| bits << 1 | is_near(point));
        Some(())
    }
}

impl Iterator for Walk<'_> {
    type Item = usize;

    #[inline]
    fn next(&mut self) -> Option<usize> {
        while self.bits == 0 {
            self.next_block()?;
        }
        let (_, at) = self.block[self.bits.trailing_zeros() as usize];
        self.bits &= self.bits - 1;
        Some(at as usize)
    }
}
