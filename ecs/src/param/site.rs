//! Where a span of calls takes place.

use crate::pool::Pool;
use crate::query::data::Table;
use crate::storage::dirty::{CHUNK_WORDS, DirtyRows, low_bits, set_bits};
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
    /// The slots of a pair's source and target.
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

impl Rows<'_> {
    #[inline(never)]
    pub(super) fn mark_all(self, marks: &DirtyRows) {
        self.mark(marks, &std::array::from_fn(|word| low_bits(self.count.saturating_sub(word * 64))));
    }

    /// Marks the rows whose flag is set. The flags are padded to a multiple of 64.
    pub(super) fn mark_flagged(self, marks: &DirtyRows, flags: &[bool]) {
        let mut mask = RowMask::default();
        mask.iter_mut().zip(flags.as_chunks().0).for_each(|(word, flags)| *word = pack(&flags.map(u8::from)));
        self.mark(marks, &mask);
    }

    fn mark(self, marks: &DirtyRows, mask: &RowMask) {
        let Some(rows) = self.listed else {
            return marks.set_in_own_chunk(self.start / 64, &mask[..self.count.div_ceil(64)]);
        };
        for (word, &bits) in mask.iter().enumerate() {
            set_bits(bits).for_each(|at| marks.set_shared(rows[word * 64 + at] as usize));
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
