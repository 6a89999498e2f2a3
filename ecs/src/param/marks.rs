//! Records which rows of a span were written, for the systems that watch the component.

use super::site::{Site, SpanRows};
use crate::query::table::Members;
use crate::storage::change::Touch;
use crate::storage::component::Component;
use crate::storage::dirty::{CHUNK_WORDS, DirtyRows, low_bits, set_bits};
use crate::storage::ids::ComponentId;

/// A bit for each call of a span.
pub(super) type RowMask = [u64; CHUNK_WORDS];

/// Where to record the writes of a span to one component.
#[derive(Clone, Copy)]
pub(super) struct SpanMarks<'a> {
    dirty: &'a DirtyRows,
    rows: SpanRows<'a>,
    /// The members of the component's set, if it is sparse.
    members: Option<Members<'a>>,
}

impl<'a> SpanMarks<'a> {
    /// `None` if nobody watches it.
    #[inline(always)]
    pub(super) fn of<T: Component>(component: ComponentId, site: &Site<'a>) -> Option<Self> {
        let table = site.table();
        let dirty = table.world.tables().write_marks::<T>(table.id, component)?;
        Some(Self { dirty, rows: site.rows, members: Members::if_needed::<T>(component, table) })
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

    /// Marks the rows that have changed, and tells an index if any was bypassed. The list is padded likewise.
    pub(super) fn mark_touched(self, touches: &[Touch]) {
        if self.dirty.has_every_write() && touches.iter().fold(false, |any, &touch| any | (touch == Touch::Bypassed)) {
            self.dirty.note_unmarked_write();
        }
        let mut mask = RowMask::default();
        mask.iter_mut()
            .zip(touches.as_chunks().0)
            .for_each(|(word, touches)| *word = pack(&touches.map(|it| it as u8)));
        self.mark(&mask);
    }

    fn mark(self, mask: &RowMask) {
        let Self { dirty, rows: SpanRows { start, count, listed }, members } = self;
        if listed.is_none() && members.is_none() {
            return dirty.set_in_own_chunk(start / 64, &mask[..count.div_ceil(64)]);
        }
        // Listed rows tend to rise, so their marks are gathered for each word, which is then written once.
        let (mut open_word, mut open_bits) = (0, 0);
        for (word, &bits) in mask[..count.div_ceil(64)].iter().enumerate() {
            let rows = set_bits(bits)
                .map(|at| word * 64 + at)
                .map(|nth| listed.map_or(start + nth, |rows| rows[nth] as usize));
            for row in rows.filter_map(|row| members.map_or(Some(row), |members| members.row(row))) {
                if row / 64 != open_word && open_bits != 0 {
                    dirty.set_word_shared(open_word, std::mem::take(&mut open_bits));
                }
                (open_word, open_bits) = (row / 64, open_bits | 1 << (row % 64));
            }
        }
        if open_bits != 0 {
            dirty.set_word_shared(open_word, open_bits);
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
