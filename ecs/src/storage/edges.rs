//! What a pair loop reads: every pair's payload and its target's location, in one flat array.
//!
//! A source owns one block of the array, with the same positions and gaps as its list of links. A
//! block has room for its length rounded up to a power of two. One that outgrows that moves, and
//! leaves its room to the next block of that size.
//!
//! An exclusive relation with a small payload has no blocks: the edge of a source lies at the number of its slot.

use super::cell::SharedCell;
use super::entity::{Entity, Location};
use super::ids::ArchetypeId;
use super::pairs::Relation;
use super::place::{Reuse, prefetch};
use crate::unwind::HeldPanic;
use std::num::{NonZeroU32, NonZeroU64};
use std::ops::Range;

/// Where a target is, in one word: the archetype in the high half, and one more than the row in the low half. That leaves
/// 0 for a gap, which reads as a row that no archetype has. A dead target is in [`ArchetypeId::NONE`].
#[derive(Clone, Copy)]
pub(crate) struct Whereabouts(u64);

impl Whereabouts {
    /// It is true if [`Relations::follow_moves`](super::pairs::Relations::follow_moves) has been called since the
    /// target last moved.
    #[inline(always)]
    pub(crate) fn of<R>(cell: &Option<Edge<R>>) -> Self {
        Self(cell.as_ref().map_or(0, |edge| { edge.target.0 }.get()))
    }

    #[inline(always)]
    pub(crate) fn archetype(self) -> ArchetypeId {
        ArchetypeId((self.0 >> 32) as u32)
    }

    #[inline(always)]
    pub(crate) fn row(self) -> u64 {
        (self.0 as u32).wrapping_sub(1).into()
    }

    /// The row, if it is in this archetype, and else one that no archetype has. One comparison then tests both.
    #[inline(always)]
    pub(crate) fn row_in(self, archetype: ArchetypeId) -> u64 {
        self.0.wrapping_sub((u64::from(archetype.0) << 32) + 1)
    }
}

/// The [`Whereabouts`] of a target, aligned so that a payload of 4 bytes needs no padding.
#[derive(Clone, Copy)]
#[repr(Rust, packed(4))]
struct PackedLocation(NonZeroU64);

const _: () = assert!(size_of::<Option<Edge<f32>>>() == 12);

impl PackedLocation {
    #[inline]
    fn new(Location { archetype, row }: Location) -> Self {
        Self(NonZeroU64::from(NonZeroU32::MIN.saturating_add(row)) | u64::from(archetype.0) << 32)
    }
}

pub(crate) struct Edge<R> {
    target: PackedLocation,
    pub(crate) payload: SharedCell<R>,
}

impl<R> Edge<R> {
    #[inline]
    pub(crate) fn new(target: Location, payload: R) -> Self {
        Self { target: PackedLocation::new(target), payload: SharedCell::new(payload) }
    }

    #[inline]
    pub(super) fn set_target(&mut self, target: Location) {
        self.target = PackedLocation::new(target);
    }
}

/// Loads the edges that a walk will probably meet a while after these. Among the scattered reads of targets, the CPU
/// loses track of this stream.
#[inline(always)]
pub(crate) fn prefetch_after<R>(cells: &[Option<Edge<R>>]) {
    prefetch(cells.as_ptr().cast::<u8>().wrapping_add(1024), Reuse::Never);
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

impl<'a, R: Relation> EdgesView<'a, R> {
    /// The edges of the source in a slot.
    #[inline(always)]
    pub(crate) fn of(&self, source: u32) -> &'a [Option<Edge<R>>] {
        if const { Edges::<R>::BY_SLOT } {
            return self.cells.get(source as usize).map_or(&[], std::slice::from_ref);
        }
        // A way to panic would keep the source's locals out of registers.
        self.blocks.get(source as usize).and_then(|block| self.cells.get(block.cells())).unwrap_or_default()
    }

    /// The same, each with a cell that a walk will probably meet once its target could have been loaded.
    #[inline(always)]
    pub(crate) fn with_later_ones(&self, source: u32) -> [&'a [Option<Edge<R>>]; 2] {
        const DISTANCE: usize = 16;
        let Some(block) = self.blocks.get(source as usize).map(|block| block.cells()) else { return [&[]; 2] };
        match self.cells.get(block.start..block.end + DISTANCE) {
            Some(cells) => [&cells[..block.len()], &cells[DISTANCE..]],
            None => [self.cells.get(block).unwrap_or_default(); 2],
        }
    }
}

impl<R> Edges<R> {
    /// Takes the shape of others, and a payload for each of their edges. It has none.
    pub(crate) fn fill_from<S>(&mut self, other: &Edges<S>, mut payload: impl FnMut() -> R) {
        self.blocks.clone_from(&other.blocks);
        self.vacant.iter_mut().zip(&other.vacant).for_each(|(own, other)| own.clone_from(other));
        self.cells.clear();
        let copy =
            |cell: &Option<Edge<S>>| Some(Edge { target: cell.as_ref()?.target, payload: SharedCell::new(payload()) });
        self.cells.extend(other.cells.iter().map(copy));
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
}

impl<R: Relation> Edges<R> {
    /// Such an edge takes at most twice the room of a block, which every slot would have otherwise.
    const BY_SLOT: bool = R::EXCLUSIVE && size_of::<Option<Edge<R>>>() <= 2 * size_of::<Block>();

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
        let slot = source.index() as usize;
        let block = if const { Self::BY_SLOT } { slot..slot + 1 } else { self.blocks[slot].cells() };
        &mut self.cells[block][position as usize]
    }

    #[inline]
    pub(crate) fn at_mut(&mut self, source: Entity, position: u32) -> &mut Edge<R> {
        self.cell_mut(source, position).as_mut().expect("a link has an edge")
    }

    #[inline]
    pub(crate) fn push(&mut self, source: Entity, edge: Edge<R>) {
        let slot = source.index() as usize;
        if const { Self::BY_SLOT } {
            if slot >= self.cells.len() {
                self.cells.resize_with(slot + 1, || None);
            }
            assert!(self.cells[slot].is_none(), "the source of an exclusive relation has one target");
            self.cells[slot] = Some(edge);
            return;
        }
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
        if const { Self::BY_SLOT } {
            return;
        }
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
