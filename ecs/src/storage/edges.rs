//! What a pair loop reads: every pair's payload and its target's place, in one flat array.
//!
//! A source owns one block of the array, with the same positions and gaps as its list of links. A
//! block has room for its length rounded up to a power of two. One that outgrows that moves, and
//! leaves its room to the next block of that size.

use super::cell::SharedCell;
use super::entity::{Entity, Location};
use super::ids::ArchetypeId;
use super::place::{Reuse, prefetch};
use crate::unwind::HeldPanic;
use std::num::NonZeroU32;
use std::ops::Range;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

pub(crate) struct Edge<R> {
    /// The complement of the target's slot, which leaves zero for a gap.
    target: NonZeroU32,
    /// Where the target was last seen, or [`Location::NOWHERE`] once it is dead. It is checked on
    /// use, so moving an entity touches no pair, and a torn read does no harm.
    archetype: AtomicU32,
    row: AtomicU32,
    pub(crate) payload: SharedCell<R>,
}

impl<R> Edge<R> {
    #[inline]
    pub(crate) fn new(target: Entity, at: Location, payload: R) -> Self {
        let target = NonZeroU32::new(!target.index()).expect("the last slot is never used");
        Self { target, archetype: at.archetype.0.into(), row: at.row.into(), payload: SharedCell::new(payload) }
    }

    /// Loads the edges that a walk will probably meet later. Among the scattered reads of targets, the
    /// CPU loses track of this stream.
    #[inline(always)]
    pub(crate) fn prefetch_later_ones(&self) {
        prefetch(std::ptr::from_ref(self).cast::<u8>().wrapping_add(1024), Reuse::Never);
    }

    #[inline(always)]
    pub(crate) fn target_slot(&self) -> u32 {
        !self.target.get()
    }

    #[inline(always)]
    pub(crate) fn hinted_archetype(&self) -> ArchetypeId {
        ArchetypeId(self.archetype.load(Relaxed))
    }

    #[inline(always)]
    pub(crate) fn hinted_row(&self) -> u32 {
        self.row.load(Relaxed)
    }

    #[inline]
    pub(crate) fn set_hint(&self, location: Location) {
        self.archetype.store(location.archetype.0, Relaxed);
        self.row.store(location.row, Relaxed);
    }
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Block {
    start: u32,
    len: u32,
}

impl Block {
    #[inline(always)]
    fn cells(self) -> Range<usize> {
        self.start as usize..self.start as usize + self.len as usize
    }
}

fn size_class(len: u32) -> usize {
    len.next_power_of_two().trailing_zeros() as usize
}

pub(crate) struct Edges<R> {
    /// By the slot of the source.
    blocks: Vec<Block>,
    /// `None` in gaps, and wherever no block reaches.
    cells: Vec<Option<Edge<R>>>,
    /// By size class: where the unused rooms start.
    vacant: [Vec<u32>; 32],
}

impl<R> Default for Edges<R> {
    fn default() -> Self {
        Self { blocks: Vec::new(), cells: Vec::new(), vacant: Default::default() }
    }
}

/// The arrays by value, so that a loop keeps them in registers.
pub(crate) struct EdgesView<'a, R> {
    blocks: &'a [Block],
    cells: &'a [Option<Edge<R>>],
}

impl<'a, R> EdgesView<'a, R> {
    /// The edges of the source in a slot.
    #[inline(always)]
    pub(crate) fn of(&self, source: u32) -> &'a [Option<Edge<R>>] {
        // A way to panic would keep the source's locals out of registers.
        self.blocks.get(source as usize).and_then(|block| self.cells.get(block.cells())).unwrap_or_default()
    }

    /// The same for an exclusive relation, whose blocks hold one edge and no gap.
    #[inline(always)]
    pub(crate) fn only(&self, source: u32) -> Option<&'a Edge<R>> {
        let block = self.blocks.get(source as usize).filter(|block| block.len != 0)?;
        self.cells.get(block.start as usize)?.as_ref()
    }
}

impl<R> Edges<R> {
    /// Takes the shape of others, and a payload for each of their edges. It has none.
    pub(crate) fn fill_from<S>(&mut self, other: &Edges<S>, mut payload: impl FnMut() -> R) {
        self.blocks.clone_from(&other.blocks);
        self.vacant.iter_mut().zip(&other.vacant).for_each(|(own, other)| own.clone_from(other));
        self.cells.clear();
        self.cells.extend(other.cells.iter().map(|cell| {
            let edge = cell.as_ref()?;
            let (archetype, row) = (edge.hinted_archetype().0.into(), edge.hinted_row().into());
            Some(Edge { target: edge.target, archetype, row, payload: SharedCell::new(payload()) })
        }));
    }

    /// In the order that `fill_from` asks for them.
    pub(crate) fn payloads(&self) -> impl Iterator<Item = &R>
    where
        R: Sync,
    {
        self.cells.iter().flatten().map(|edge| edge.payload.get())
    }

    pub(crate) fn payloads_mut(&mut self) -> impl Iterator<Item = &mut R> {
        self.cells.iter_mut().flatten().map(|edge| edge.payload.get_mut())
    }

    /// Only `fill_from` may follow.
    pub(crate) fn drop_payloads(&mut self, panic: &mut HeldPanic) {
        panic.drop_range(0..self.cells.len(), &mut self.cells);
    }

    #[inline(always)]
    pub(crate) fn view(&self) -> EdgesView<'_, R> {
        EdgesView { blocks: &self.blocks, cells: &self.cells }
    }

    #[inline]
    pub(crate) fn at(&self, source: Entity, position: u32) -> &Edge<R> {
        self.view().of(source.index())[position as usize].as_ref().expect("a link has an edge")
    }

    #[inline]
    fn cell_mut(&mut self, source: Entity, position: u32) -> &mut Option<Edge<R>> {
        &mut self.cells[self.blocks[source.index() as usize].cells()][position as usize]
    }

    #[inline]
    pub(crate) fn payload_mut(&mut self, source: Entity, position: u32) -> &mut R {
        self.cell_mut(source, position).as_mut().expect("a link has an edge").payload.get_mut()
    }

    #[inline]
    pub(crate) fn push(&mut self, source: Entity, edge: Edge<R>) {
        let slot = source.index() as usize;
        if slot >= self.blocks.len() {
            self.blocks.resize(slot + 1, Block::default());
        }
        let len = self.blocks[slot].len;
        if len == 0 || len.is_power_of_two() {
            self.rehouse(slot, len + 1);
        }
        self.blocks[slot].len = len + 1;
        *self.cell_mut(source, len) = Some(edge);
    }

    /// Leaves a gap.
    #[inline]
    pub(crate) fn take(&mut self, source: Entity, position: u32) -> R {
        self.cell_mut(source, position).take().expect("a link has an edge").payload.into_inner()
    }

    /// Follows the source's list, which has closed its gaps or is gone.
    pub(crate) fn close_gaps(&mut self, source: Entity) {
        let slot = source.index() as usize;
        let cells = &mut self.cells[self.blocks[slot].cells()];
        let mut live = 0;
        for position in 0..cells.len() {
            if cells[position].is_some() {
                cells.swap(live, position);
                live += 1;
            }
        }
        self.rehouse(slot, live as u32);
    }

    /// Gives a block another length, and the room that goes with it. No edge lies past that length.
    fn rehouse(&mut self, slot: usize, len: u32) {
        let old = self.blocks[slot];
        let start = if len == 0 { 0 } else { self.find_room(size_class(len)) };
        for position in 0..len.min(old.len) as usize {
            self.cells.swap(old.start as usize + position, start as usize + position);
        }
        if old.len != 0 {
            self.vacant[size_class(old.len)].push(old.start);
        }
        self.blocks[slot] = Block { start, len };
    }

    fn find_room(&mut self, class: usize) -> u32 {
        self.vacant[class].pop().unwrap_or_else(|| {
            let start = self.cells.len();
            let end = u32::try_from(start + (1 << class)).expect("a relation has fewer than 2^30 pairs");
            self.cells.resize_with(end as usize, || None);
            start as u32
        })
    }
}
