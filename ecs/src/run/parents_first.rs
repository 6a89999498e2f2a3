//! Orders the sources of a pair loop so that each follows its targets, and keeps that order up to date.
//!
//! Each selected source has a [`Rank`]. Its level rises with each step from a target in another chunk, and its depth
//! with each step within a chunk. The sources run by level, then by chunk, then by depth and row. So the chunks of one
//! level do not depend on each other and can run on threads, while a tree that lies in one chunk runs at once, in cache.
//! A chunk whose rows all have one rank runs as that of any pair loop, with vectors.
//!
//! Ranks depend only on the present world. After a change, two things tell which of them may be stale: the relation's
//! journal, and a comparison of each chunk's entities with those of the last plan. Only those sources and their
//! descendants are ranked again, and only their chunks are sorted again.

use super::plan::{Plan, Selection, Stretch};
use crate::storage::CHUNK_ROWS;
use crate::storage::entity::{Entities, Location};
use crate::storage::ids::ArchetypeId;
use crate::storage::journal::Journal;
use crate::storage::pair_lists::{List, Lists};
use crate::storage::pairs::{Pairs, Relation};
use crate::storage::trim::Peak;
use crate::world::World;
use crate::world::readers::Reader;
use smallvec::SmallVec;
use std::ops::Range;

/// The pairs of an acyclic relation, whatever its type.
#[derive(Clone, Copy)]
pub(super) struct Graph<'a> {
    targets: &'a Lists,
    sources: &'a Lists,
    changes: &'a Journal,
}

impl<'a> Graph<'a> {
    pub(super) fn of<R: Relation>(pairs: &'a Pairs<R>) -> Self {
        Self { targets: &pairs.forward, sources: &pairs.reverse, changes: &pairs.changes }
    }
}

/// A level in the high half and a depth in the low half, or else one of three states, which are less than any of those.
/// Threads rely on it: a selected source's rank exceeds those of its selected targets.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Rank(u64);

impl Rank {
    /// The entity is selected, but has no pair.
    const ROOT: Self = Self(0);
    /// It is selected, and waits to be ranked.
    const UNKNOWN: Self = Self(1);
    /// It is not selected.
    const OUTSIDE: Self = Self(2);
    const FIRST: Self = Self(1 << 32);

    fn level(self) -> u32 {
        (self.0 >> 32) as u32
    }

    fn depth(self) -> u32 {
        self.0 as u32
    }

    /// The least rank of a source that has a target of this one.
    fn below(self, in_same_chunk: bool) -> Self {
        Self(if in_same_chunk { self.0 + 1 } else { (u64::from(self.level()) + 1) << 32 })
    }
}

/// An archetype, and the number of a chunk in it.
type ChunkId = (ArchetypeId, u32);

fn chunk_of(at: Location) -> ChunkId {
    (at.archetype, at.row / CHUNK_ROWS as u32)
}

/// The selected rows of one chunk, as of the last plan.
#[derive(Default)]
struct Chunk {
    /// Empty if all are selected.
    rows: Vec<u32>,
    /// Of each selected row's entity.
    slots: Vec<u32>,
    /// The rows that have a pair, by rank. A uniform chunk needs no such list.
    sorted: Vec<u32>,
    /// Each level, with its part of `sorted`.
    levels: Vec<(u32, Range<usize>)>,
    /// Whether all its rows are selected, and have one rank.
    is_uniform: bool,
    /// Whether the last three are up to date.
    is_sorted: bool,
}

#[derive(Default)]
pub(super) struct ParentsFirst {
    /// By entity slot.
    ranks: Vec<Rank>,
    /// In rising order.
    chunks: Vec<(ChunkId, Chunk)>,
    /// Its place in the relation's journal.
    read_changes: Option<u64>,
    /// Chunks that are out of use, for their memory.
    spare: Vec<Chunk>,
    scratch: Scratch,
}

#[derive(Default)]
struct Scratch {
    /// The selected rows, in their usual order.
    selected: Plan,
    old_chunks: Vec<(ChunkId, Chunk)>,
    /// The slots that have left a place among the selected rows or need a rank, and those that have taken such a place.
    stale: Vec<u32>,
    arrived: Vec<u32>,
    /// Each source on the way up, with the number of its links already looked at, and the rank that those ask for.
    path: Vec<(u32, usize, Rank)>,
    /// Of one chunk's rows.
    chunk_ranks: Vec<Rank>,
    /// A level, the position of a chunk, and the position of that level among the chunk's.
    runs: Vec<(u32, u32, u32)>,
    peak: Peak,
}

impl ParentsFirst {
    /// Writes to `plan` the sources that the selection finds.
    pub(super) fn plan(
        &mut self,
        world: &World,
        reader: &Reader,
        selection: &mut Selection,
        graph: Graph<'_>,
        plan: &mut Plan,
    ) {
        let entities = world.entity_slots();
        selection.plan(world, reader, Some(graph.targets), &mut self.scratch.selected);
        self.ranks.resize(self.ranks.len().max(entities.slots.len()), Rank::OUTSIDE);
        self.compare_chunks(world);
        let changes = graph.changes.read(&mut self.read_changes);
        let is_partial = changes.is_some_and(|changes| self.forget_ranks_below(changes, graph.sources));
        if !is_partial {
            self.forget_all_ranks();
        }
        for at in 0..self.scratch.stale.len() {
            let slot = self.scratch.stale[at];
            if self.ranks[slot as usize] == Rank::UNKNOWN {
                self.rank(slot, graph.targets, entities);
            }
            if is_partial && self.ranks[slot as usize] != Rank::OUTSIDE {
                let id = chunk_of(entities.slots[slot as usize].location);
                let at = self.chunks.binary_search_by_key(&id, |(id, _)| *id).expect("a selected row has a chunk");
                self.chunks[at].1.is_sorted = false;
            }
        }
        self.scratch.peak.note(self.scratch.stale.len());
        self.scratch.stale.clear();
        for ((_, number), chunk) in self.chunks.iter_mut().filter(|(_, chunk)| !chunk.is_sorted) {
            chunk.sort(*number, &self.ranks, &mut self.scratch.chunk_ranks);
        }
        self.write(world, plan);
    }

    /// Gives the chunks the selected rows. An entity that has come gets an unknown rank, and one that has gone none.
    /// Both become stale.
    fn compare_chunks(&mut self, world: &World) {
        let Self { ranks, chunks, spare, scratch: Scratch { selected, old_chunks, stale, arrived, .. }, .. } = self;
        std::mem::swap(chunks, old_chunks);
        let mut old_chunks = old_chunks.drain(..).peekable();
        let retire = |(_, mut chunk): (ChunkId, Chunk), stale: &mut Vec<u32>, spare: &mut Vec<Chunk>| {
            stale.append(&mut chunk.slots);
            spare.push(chunk);
        };
        for (archetype, stretch) in selected.stretches() {
            let slots = world.tables()[archetype].indices();
            let mut compare = |first_row: u32, rows: Stretch<'_>| {
                let id = chunk_of(Location { archetype, row: first_row });
                while let Some(old) = old_chunks.next_if(|(old, _)| *old < id) {
                    retire(old, stale, spare);
                }
                let old = old_chunks.next_if(|(old, _)| *old == id).map(|(_, chunk)| chunk);
                let mut chunk = old.or_else(|| spare.pop()).unwrap_or_default();
                chunk.update(rows, slots, stale, arrived);
                chunks.push((id, chunk));
            };
            match stretch {
                Stretch::Chunk(ref rows) => compare(rows.start as u32, stretch),
                Stretch::Listed(rows) => rows
                    .chunk_by(|a, b| a / CHUNK_ROWS as u32 == b / CHUNK_ROWS as u32)
                    .for_each(|rows| compare(rows[0], Stretch::Listed(rows))),
            }
        }
        old_chunks.for_each(|old| retire(old, stale, spare));
        assert!(chunks.is_sorted_by(|a, b| a.0 < b.0), "a selection's rows rise");
        stale.iter().for_each(|&slot| ranks[slot as usize] = Rank::OUTSIDE);
        arrived.iter().for_each(|&slot| ranks[slot as usize] = Rank::UNKNOWN);
        stale.append(arrived);
    }

    /// Makes stale the sources whose pairs have changed, and all that descend from a stale entity. It gives up, with
    /// `false`, once ranking all anew would be quicker.
    fn forget_ranks_below(&mut self, changes: &[u32], sources: &Lists) -> bool {
        let Self { ranks, scratch: Scratch { selected, stale, .. }, .. } = self;
        let mut forget = |slot: u32, stale: &mut Vec<u32>| {
            if let Some(rank) =
                ranks.get_mut(slot as usize).filter(|rank| ![Rank::UNKNOWN, Rank::OUTSIDE].contains(rank))
            {
                *rank = Rank::UNKNOWN;
                stale.push(slot);
            }
        };
        changes.iter().for_each(|&slot| forget(slot, stale));
        let (mut next, mut links_seen) = (0, 0);
        while let Some(&slot) = stale.get(next) {
            let links = sources.of_slot(slot).map_or(&[][..], List::links);
            (next, links_seen) = (next + 1, links_seen + links.len());
            if stale.len() + links_seen > selected.rows / 2 {
                return false;
            }
            links.iter().flatten().for_each(|link| forget(link.other.index(), stale));
        }
        true
    }

    fn forget_all_ranks(&mut self) {
        let stale = &mut self.scratch.stale;
        stale.clear();
        for (_, chunk) in &mut self.chunks {
            stale.extend_from_slice(&chunk.slots);
            chunk.is_sorted = false;
        }
        stale.iter().for_each(|&slot| self.ranks[slot as usize] = Rank::UNKNOWN);
    }

    /// Ranks an entity, and first those of its ancestors that wait.
    fn rank(&mut self, slot: u32, targets: &Lists, entities: &Entities) {
        let Self { ranks, scratch: Scratch { path, .. }, .. } = self;
        let mut current = Some((slot, 0, Rank::FIRST));
        'sources: while let Some((source, seen, mut least)) = current {
            let list = targets.of_slot(source);
            for (link, seen) in list.map_or(&[][..], |list| &list.links()[seen..]).iter().zip(seen..) {
                let Some(target) = link.as_ref().map(|link| link.other) else { continue };
                let rank = ranks.get(target.index() as usize).copied().unwrap_or(Rank::OUTSIDE);
                if rank == Rank::OUTSIDE || rank == Rank::ROOT {
                    continue;
                }
                let Some(at) = entities.locate(target) else { continue };
                if rank == Rank::UNKNOWN {
                    path.push((source, seen, least));
                    current = Some((target.index(), 0, Rank::FIRST));
                    continue 'sources;
                }
                least = least.max(rank.below(chunk_of(at) == chunk_of(entities.slots[source as usize].location)));
            }
            ranks[source as usize] = if list.is_some() { least } else { Rank::ROOT };
            current = path.pop();
        }
    }

    fn write(&mut self, world: &World, plan: &mut Plan) {
        let runs = &mut self.scratch.runs;
        runs.clear();
        for ((_, chunk), at) in self.chunks.iter().zip(0..) {
            runs.extend(chunk.levels.iter().zip(0..).map(|((level, _), nth)| (*level, at, nth)));
        }
        runs.sort_unstable();
        plan.clear();
        for level in runs.chunk_by(|a, b| a.0 == b.0) {
            plan.level_starts.extend((!plan.spans.is_empty()).then_some(plan.spans.len()));
            for &(_, at, nth) in level {
                let ((archetype, number), ref chunk) = self.chunks[at as usize];
                if chunk.is_uniform {
                    plan.push_chunk(archetype, number as usize * CHUNK_ROWS, world.tables()[archetype].len());
                } else {
                    plan.push_together(archetype, &chunk.sorted[chunk.levels[nth as usize].1.clone()]);
                }
            }
        }
    }

    pub(super) fn trim(&mut self) {
        let Scratch { selected, stale, arrived, path, runs, peak, .. } = &mut self.scratch;
        selected.trim();
        { *peak }.trim(arrived);
        { *peak }.trim(path);
        { *peak }.trim(runs);
        peak.trim(stale);
        self.spare.truncate(self.chunks.len() + 1);
    }
}

impl Chunk {
    /// Takes the rows that are now selected, given the slots of all rows of the archetype. Where another entity than
    /// before has a place among them, it lists the old one in `gone` and the new one in `arrived`.
    fn update(&mut self, rows: Stretch<'_>, slots: &[u32], gone: &mut Vec<u32>, arrived: &mut Vec<u32>) {
        /// Equal blocks are skipped with a few vector instructions.
        const BLOCK: usize = 64;
        let mut gathered = SmallVec::<[u32; CHUNK_ROWS]>::new();
        let (rows, slots) = match rows {
            Stretch::Chunk(rows) => (&[][..], &slots[rows]),
            Stretch::Listed(rows) => {
                gathered.extend(rows.iter().map(|&row| slots[row as usize]));
                (rows, &gathered[..])
            }
        };
        if self.slots == slots && self.rows == rows {
            return;
        }
        let common = self.slots.len().min(slots.len());
        for (old, new) in self.slots.chunks(BLOCK).zip(slots.chunks(BLOCK)).filter(|(old, new)| old != new) {
            for (&old, &new) in old.iter().zip(new).filter(|(old, new)| old != new) {
                gone.push(old);
                arrived.push(new);
            }
        }
        gone.extend_from_slice(&self.slots[common..]);
        arrived.extend_from_slice(&slots[common..]);
        slots.clone_into(&mut self.slots);
        rows.clone_into(&mut self.rows);
        self.is_sorted = false;
    }

    /// `ranks` is by slot, and `own` is scratch space.
    fn sort(&mut self, number: u32, ranks: &[Rank], own: &mut Vec<Rank>) {
        own.clear();
        own.extend(self.slots.iter().map(|&slot| ranks[slot as usize]));
        self.sorted.clear();
        self.levels.clear();
        self.is_sorted = true;
        let is_one_rank = own.iter().fold(0, |bits, rank| bits | (rank.0 ^ own[0].0)) == 0;
        self.is_uniform = self.rows.is_empty() && is_one_rank && own[0] != Rank::ROOT;
        if self.is_uniform {
            return self.levels.push((own[0].level(), 0..0));
        }
        // A root has the level 0 and the depth 0. It lies among the sources, so a branch on it would be mispredicted.
        let (below_least, most, deepest) = own.iter().fold((u32::MAX, 0, 0), |(below_least, most, deepest), rank| {
            (rank.level().wrapping_sub(1).min(below_least), rank.level().max(most), rank.depth().max(deepest))
        });
        let (levels, depths) = (most.saturating_sub(below_least) as usize, deepest as usize + 1);
        if levels.saturating_mul(depths) < 2 * own.len() {
            self.sort_by_counting(own, below_least.wrapping_add(1), levels, depths);
        } else {
            self.sort_by_comparing(own);
        }
        match &self.rows[..] {
            [] => self.sorted.iter_mut().for_each(|nth| *nth += number * CHUNK_ROWS as u32),
            rows => self.sorted.iter_mut().for_each(|nth| *nth = rows[*nth as usize]),
        }
    }

    /// Fills `levels`, and `sorted` with positions among the ranks. Those span so many levels from `least` on, and
    /// depths from 0 on, which make fewer than two chunks' worth of buckets.
    fn sort_by_counting(&mut self, ranks: &[Rank], least: u32, levels: usize, depths: usize) {
        let (mut buckets, mut starts, of_roots) = ([0_u16; CHUNK_ROWS], [0_u16; 2 * CHUNK_ROWS + 1], levels * depths);
        let buckets = &mut buckets[..ranks.len()];
        for (bucket, rank) in buckets.iter_mut().zip(ranks) {
            let level = rank.level().wrapping_sub(least).min(levels as u32);
            *bucket = (level * depths as u32 + rank.depth()) as u16;
        }
        buckets.iter().for_each(|&bucket| starts[usize::from(bucket) + 1] += 1);
        (1..=of_roots).for_each(|at| starts[at] += starts[at - 1]);
        let parts = (0..levels).map(|level| starts[level * depths].into()..starts[(level + 1) * depths].into());
        self.levels.extend((least..).zip(parts).filter(|(_, part): &(_, Range<usize>)| !part.is_empty()));
        let sources = starts[of_roots].into();
        self.sorted.resize(ranks.len(), 0);
        let sorted = &mut self.sorted[..];
        for (&bucket, nth) in buckets.iter().zip(0..) {
            let start = starts[usize::from(bucket)];
            (sorted[usize::from(start)], starts[usize::from(bucket)]) = (nth, start + 1);
        }
        self.sorted.truncate(sources);
    }

    /// The same for any ranks.
    fn sort_by_comparing(&mut self, ranks: &[Rank]) {
        self.sorted.extend((0..).zip(ranks).filter(|&(_, &rank)| rank != Rank::ROOT).map(|(nth, _)| nth));
        self.sorted.sort_unstable_by_key(|&nth| (ranks[nth as usize], nth));
        let (level_of, mut end) = (|nth: u32| ranks[nth as usize].level(), 0);
        for level in self.sorted.chunk_by(|&a, &b| level_of(a) == level_of(b)) {
            self.levels.push((level_of(level[0]), end..end + level.len()));
            end += level.len();
        }
    }
}
