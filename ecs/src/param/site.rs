//! Where a span of calls takes place.

use crate::pool::Pool;
use crate::query::table::{Members, Table};
use crate::storage::component::{Component, is_sparse};
use crate::storage::dirty::{CHUNK_WORDS, DirtyRows, low_bits, set_bits};
use crate::storage::ids::ComponentId;
use crate::world::access::WorldCell;

/// The loops that call a function.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Loop {
    /// Over rows side by side, in place. A service's one call counts as this.
    Plain,
    /// Over rows side by side, on copies, with outputs in slots. Split columns have the full stride.
    Vector,
    /// Over a list of rows, in place.
    Listed,
    /// Over the sources of pairs, on copies.
    Pairs,
}

/// One row of a span.
#[derive(Clone, Copy)]
pub struct Call {
    /// A constant in each loop, so that what depends on it folds away.
    pub(crate) within: Loop,
    /// How far the row lies past the base.
    pub(crate) offset: usize,
    /// Its number in the span.
    pub(crate) nth: usize,
    /// The slots of a pair's source and target, or the slot of the entity and the number of its event.
    pub(crate) ends: Option<[u32; 2]>,
}

impl Call {
    #[inline(always)]
    pub(super) fn copies(self) -> bool {
        matches!(self.within, Loop::Vector | Loop::Pairs)
    }
}

/// A bit for each call of a span.
pub(super) type RowMask = [u64; CHUNK_WORDS];

/// The rows of a span: a chunk's worth at most, all in use.
#[derive(Clone, Copy, Default)]
pub(crate) struct Rows<'a> {
    /// Where the bases point: the start of a chunk or of a piece of one, or 0 if the rows are listed.
    pub(crate) start: usize,
    pub(crate) count: usize,
    /// If `None`, the rows lie side by side from `start`, which is a multiple of 64.
    pub(crate) listed: Option<&'a [u32]>,
}

/// Where to record the writes of a span to one component.
#[derive(Clone, Copy)]
pub(super) struct Marks<'a> {
    dirty: &'a DirtyRows,
    rows: Rows<'a>,
    /// If it is sparse.
    members: Option<Members<'a>>,
}

impl<'a> Marks<'a> {
    /// `None` if nobody watches it.
    #[inline(always)]
    pub(super) fn of<T: Component>(component: ComponentId, site: &Site<'a>) -> Option<Self> {
        let table = site.table();
        let dirty = table.world.tables().write_marks::<T>(table.id, component)?;
        let members = if const { is_sparse::<T>() } { Some(Members::of::<T>(component, table)) } else { None };
        Some(Self { dirty, rows: site.rows, members })
    }

    #[inline(always)]
    pub(super) fn count(&self) -> usize {
        self.rows.count
    }

    #[inline(never)]
    pub(super) fn mark_all(self) {
        self.mark(&std::array::from_fn(|word| low_bits(self.rows.count.saturating_sub(word * 64))));
    }

    /// Marks the rows whose flag is set. The flags are padded to a multiple of 64.
    pub(super) fn mark_flagged(self, flags: &[bool]) {
        let mut mask = RowMask::default();
        mask.iter_mut().zip(flags.as_chunks().0).for_each(|(word, flags)| *word = pack(&flags.map(u8::from)));
        self.mark(&mask);
    }

    fn mark(self, mask: &RowMask) {
        let Self { dirty, rows: Rows { start, count, listed }, members } = self;
        if listed.is_none() && members.is_none() {
            return dirty.set_in_own_chunk(start / 64, &mask[..count.div_ceil(64)]);
        }
        for (word, &bits) in mask[..count.div_ceil(64)].iter().enumerate() {
            let rows = set_bits(bits)
                .map(|at| word * 64 + at)
                .map(|nth| listed.map_or(start + nth, |rows| rows[nth] as usize));
            rows.filter_map(|row| members.map_or(Some(row), |members| members.row(row)))
                .for_each(|row| dirty.set_shared(row));
        }
    }
}

/// The low bit of each byte.
#[inline]
pub(super) fn pack(bytes: &[u8; 64]) -> u64 {
    bytes.as_chunks::<8>().0.iter().rev().fold(0, |word, &eight| {
        // The product gathers the bits in its top byte.
        word << 8 | (u64::from_le_bytes(eight) & 0x0101_0101_0101_0101).wrapping_mul(0x0102_0408_1020_4080) >> 56
    })
}

/// Which thread is running, and on what.
#[derive(Clone, Copy)]
pub struct Site<'w> {
    pub(crate) seat: Seat<'w>,
    pub(crate) within: Loop,
    /// Whether a row may get no call.
    pub(crate) of_pairs: bool,
    /// `None` in a service call, whose `&mut World` no reference may overlap.
    pub(crate) table: Option<Table<'w>>,
    pub(crate) rows: Rows<'w>,
}

/// Where a thread is in a run.
#[derive(Clone, Copy)]
pub struct Seat<'w> {
    pub(crate) world: WorldCell<'w>,
    pub(crate) pool: &'w Pool,
    /// Which of the system's output buffers to use.
    pub(crate) lane: usize,
    /// Below the pool's number of threads.
    pub(crate) worker: usize,
}

impl<'w> Site<'w> {
    #[inline(always)]
    pub(crate) fn table(&self) -> Table<'w> {
        self.table.expect("a loop has rows")
    }
}
