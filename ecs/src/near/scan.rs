//! Tests the points of a grid against a place, a block at a time and with no branch for each point.
//!
//! A [`Level`] has the two steps that need a vector level's own instructions. The rest is written once, and compiled for each.

use super::cells::Cells;
use super::grid::Grid;
use super::points::{Place, Points};
use crate::simd::Simd;
use crate::storage::place::{Reuse, prefetch};
use std::mem::MaybeUninit;

/// The most points that are tested at once.
pub(crate) const BLOCK: usize = 16;
/// The most sources that are searched around at once.
pub(crate) const TILE: usize = 256;
/// A search for lists stops at the next `BLOCK` of sources once it has so many targets, so that they stay in the cache.
const ENOUGH_TARGETS: usize = 6 << 10;
/// A question is declined if it covers more blocks.
const MOST_BLOCKS: usize = 64;

/// A grid's sorted points. Any `BLOCK` of them may be read that starts at or before the end.
#[derive(Clone, Copy)]
struct Columns {
    coords: [*const f32; 3],
    names: *const u32,
}

impl Columns {
    #[inline(always)]
    fn of(grid: &Grid) -> Self {
        Self {
            coords: grid.sorted().coords.each_ref().map(|coords| coords.as_ptr()),
            names: grid.sorted().names.as_ptr(),
        }
    }
}

/// A point passes if its squared distance is at most `most` and above `least`, and its name is not `except`.
#[derive(Clone, Copy)]
struct Test {
    place: Place,
    most: f32,
    least: Option<f32>,
    except: Option<u32>,
}

/// # Safety of the methods
/// The CPU has the level. `WIDTH` is 8 or 16.
trait Level {
    /// A bit for each of `WIDTH` points that passes. The grid has `AXES` axes, and `start` is not past its end.
    unsafe fn passing<const AXES: usize, const WIDTH: usize>(columns: Columns, start: usize, test: Test) -> u32;

    /// Writes `start` plus the number of each set bit. `WIDTH` numbers may be written.
    #[inline(always)]
    unsafe fn write_numbers<const WIDTH: usize>(to: *mut u32, start: u32, bits: u32) {
        static NUMBERS: [[u32; 8]; 256] = {
            let (mut numbers, mut bits) = ([[0; 8]; 256], 0_usize);
            while bits < 256 {
                let (mut left, mut count) = (bits, 0);
                while left != 0 {
                    numbers[bits][count] = left.trailing_zeros();
                    (left, count) = (left & (left - 1), count + 1);
                }
                bits += 1;
            }
            numbers
        };
        let numbers = |bits: u32, start: u32| NUMBERS[bits as usize % 256].map(|number| start + number);
        // SAFETY: the second eight start at most eight further on, and the caller has room for `WIDTH`.
        unsafe {
            to.cast::<[u32; 8]>().write(numbers(bits, start));
            if WIDTH > 8 {
                to.add(Self::count(bits % 256)).cast::<[u32; 8]>().write(numbers(bits >> 8, start + 8));
            }
        }
    }

    /// The set bits among the low 16.
    #[inline(always)]
    fn count(bits: u32) -> usize {
        bits.count_ones() as usize
    }
}

struct Portable;

impl Level for Portable {
    /// The baseline has no instruction for it.
    #[inline(always)]
    fn count(bits: u32) -> usize {
        static COUNTS: [u8; 256] = {
            let (mut counts, mut bits) = ([0; 256], 0_usize);
            while bits < 256 {
                (counts[bits], bits) = (bits.count_ones() as u8, bits + 1);
            }
            counts
        };
        usize::from(COUNTS[bits as usize % 256] + COUNTS[bits as usize / 256 % 256])
    }

    #[inline(always)]
    unsafe fn passing<const AXES: usize, const WIDTH: usize>(columns: Columns, start: usize, test: Test) -> u32 {
        let mut bits = 0;
        for quad in 0..WIDTH / 4 {
            let mut passes = [0_u32; 4];
            for (lane, passes) in passes.iter_mut().enumerate() {
                // SAFETY: the columns are padded with a block, and the grid has these axes.
                let (offset, name) = unsafe {
                    let at = start + quad * 4 + lane;
                    let offset = |axis: usize| test.place[axis] - columns.coords[axis].add(at).read();
                    ([offset(0), offset(1), offset(AXES - 1)], columns.names.add(at).read())
                };
                let flat = offset[0] * offset[0] + offset[1] * offset[1];
                let distance = if AXES == 3 { flat + offset[2] * offset[2] } else { flat };
                let is_beyond = test.least.is_none_or(|least| distance > least);
                *passes = u32::from((distance <= test.most) & is_beyond & (test.except != Some(name))).wrapping_neg();
            }
            bits |= sign_bits(passes) << (quad * 4);
        }
        bits
    }
}

/// A bit for each lane that is all ones. The others are 0. Taking them as one vector makes LLVM compute them as one.
#[inline(always)]
fn sign_bits(lanes: [u32; 4]) -> u32 {
    // SAFETY: the build has these instructions, and a vector is any four numbers.
    #[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
    return unsafe {
        std::arch::x86_64::_mm_movemask_ps(std::mem::transmute::<[u32; 4], std::arch::x86_64::__m128>(lanes)) as u32
    };
    // SAFETY: the build has these instructions, and each load reads four numbers.
    #[cfg(all(target_arch = "aarch64", target_feature = "neon"))]
    return unsafe {
        use std::arch::aarch64::{vaddvq_u32, vandq_u32, vld1q_u32};
        vaddvq_u32(vandq_u32(vld1q_u32(lanes.as_ptr()), vld1q_u32([1, 2, 4, 8].as_ptr())))
    };
    #[allow(unreachable_code)]
    (lanes[0] & 1 | lanes[1] & 2 | lanes[2] & 4 | lanes[3] & 8)
}

#[cfg(target_arch = "x86_64")]
mod wide {
    use super::{Columns, Level, Test};
    use std::arch::x86_64::*;

    pub(super) struct Avx2;

    impl Level for Avx2 {
        #[inline(always)]
        unsafe fn passing<const AXES: usize, const WIDTH: usize>(columns: Columns, start: usize, test: Test) -> u32 {
            let mut bits = 0;
            for lane in (0..WIDTH / 8).map(|half| half * 8) {
                // SAFETY: the CPU has AVX2, the columns are padded with a block, and the grid has these axes.
                unsafe {
                    let mut distance = _mm256_setzero_ps();
                    for axis in 0..AXES {
                        let coords = _mm256_loadu_ps(columns.coords[axis].add(start + lane));
                        let offset = _mm256_sub_ps(_mm256_set1_ps(test.place[axis]), coords);
                        let square = _mm256_mul_ps(offset, offset);
                        distance = if axis == 0 { square } else { _mm256_add_ps(distance, square) };
                    }
                    let mut passes = _mm256_cmp_ps::<_CMP_LE_OQ>(distance, _mm256_set1_ps(test.most));
                    if let Some(least) = test.least {
                        passes = _mm256_and_ps(passes, _mm256_cmp_ps::<_CMP_GT_OQ>(distance, _mm256_set1_ps(least)));
                    }
                    if let Some(except) = test.except {
                        let names = _mm256_loadu_si256(columns.names.add(start + lane).cast());
                        let is_excepted = _mm256_cmpeq_epi32(names, _mm256_set1_epi32(except as i32));
                        passes = _mm256_andnot_ps(_mm256_castsi256_ps(is_excepted), passes);
                    }
                    let mut half = _mm256_movemask_ps(passes) as u32;
                    // LLVM would pack the two halves into one vector first, which takes three times as many steps.
                    std::arch::asm!("/* {0:e} */", inout(reg) half, options(pure, nomem, nostack, preserves_flags));
                    bits |= half << lane;
                }
            }
            bits
        }
    }

    /// It always takes 16 points at once.
    pub(super) struct Avx512;

    impl Level for Avx512 {
        #[inline(always)]
        unsafe fn passing<const AXES: usize, const WIDTH: usize>(columns: Columns, start: usize, test: Test) -> u32 {
            const { assert!(WIDTH == 16) };
            // SAFETY: the CPU has AVX-512, the columns are padded with a block, and the grid has these axes.
            unsafe {
                let mut distance = _mm512_setzero_ps();
                for axis in 0..AXES {
                    let coords = _mm512_loadu_ps(columns.coords[axis].add(start));
                    let offset = _mm512_sub_ps(_mm512_set1_ps(test.place[axis]), coords);
                    let square = _mm512_mul_ps(offset, offset);
                    distance = if axis == 0 { square } else { _mm512_add_ps(distance, square) };
                }
                let mut passes = _mm512_cmp_ps_mask::<_CMP_LE_OQ>(distance, _mm512_set1_ps(test.most));
                if let Some(least) = test.least {
                    passes &= _mm512_cmp_ps_mask::<_CMP_GT_OQ>(distance, _mm512_set1_ps(least));
                }
                if let Some(except) = test.except {
                    let names = _mm512_loadu_si512(columns.names.add(start).cast());
                    passes &= _mm512_cmpneq_epi32_mask(names, _mm512_set1_epi32(except as i32));
                }
                passes.into()
            }
        }

        #[inline(always)]
        unsafe fn write_numbers<const WIDTH: usize>(to: *mut u32, start: u32, bits: u32) {
            const { assert!(WIDTH == 16) };
            // SAFETY: the CPU has AVX-512, and the caller has room for 16 numbers.
            unsafe {
                let lanes = _mm512_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
                let numbers = _mm512_add_epi32(lanes, _mm512_set1_epi32(start as i32));
                // Merging into `numbers` avoids a false dependency that some CPUs have in the zeroing form.
                _mm512_storeu_si512(to.cast(), _mm512_mask_compress_epi32(numbers, bits as u16, numbers));
            }
        }
    }
}

/// Evaluates an expression in a function that is compiled for the widest of the listed levels that `$simd` allows and the
/// CPU has, with `$L` as that [`Level`].
macro_rules! at_level {
    ($simd:expr, [$($Wide:ident)*], |$L:ident| $work:expr) => {{
        #[cfg_attr(not(target_arch = "x86_64"), allow(unused_variables))]
        let simd = Simd::min($simd, Simd::detect());
        match () {
            $(
                #[cfg(target_arch = "x86_64")]
                () if simd >= Simd::$Wide => {
                    #[allow(dead_code)]
                    type $L = wide::$Wide;
                    // SAFETY: the CPU has this level.
                    unsafe { <$L>::enabled(#[inline(always)] || $work) }
                }
            )*
            () => {
                #[allow(dead_code)]
                type $L = Portable;
                // SAFETY: every CPU has this level.
                unsafe { <$L>::enabled(#[inline(always)] || $work) }
            }
        }
    }};
}

macro_rules! enabled {
    ($(#[$attribute:meta])* $($_name:ident)? : $Level:ty) => {
        impl $Level {
            /// # Safety
            /// The CPU has the level.
            $(#[$attribute])*
            #[inline(never)]
            unsafe fn enabled<R>(work: impl FnOnce() -> R) -> R {
                work()
            }
        }
    };
}
enabled!(: Portable);
#[cfg(target_arch = "x86_64")]
at_wide_levels!(enabled, [: wide::Avx2], [: wide::Avx512]);

/// Finds the buckets of the points from `first` on.
pub(super) fn find_buckets(simd: Simd, cells: Cells, points: &Points, first: usize, buckets: &mut [u32]) {
    at_level!(simd, [Avx2], |L| cells.find_buckets(points, first, buckets));
}

/// The targets of some sources, by their sorted positions in a grid.
#[derive(Default)]
pub(crate) struct Lists {
    /// One list after the other, and then as many zeros as the longest has targets.
    targets: Vec<u32>,
    bounds: Vec<u32>,
    /// Scratch space: where each block of candidates starts, with a bit for each that is near.
    blocks: Vec<[u32; 2]>,
}

impl Lists {
    /// Every number in it is a position in the grid. From the start of any list on, it has as many as the longest.
    #[inline(always)]
    pub(crate) fn targets(&self) -> &[u32] {
        &self.targets
    }

    /// Where each source's list begins among those, and where the last ends.
    #[inline(always)]
    pub(crate) fn bounds(&self) -> &[u32] {
        &self.bounds
    }

    /// The most targets of one source.
    pub(crate) fn longest(&self) -> u32 {
        self.bounds.windows(2).fold(0, |longest, ends| longest.max(ends[1] - ends[0]))
    }

    /// Makes the lists of as many of the sources as stay in the cache, from the first on. A list has the points with other names, by the `z`, `y` and `x` of their
    /// cells.
    pub(super) fn search(&mut self, simd: Simd, search: ListSearch<'_>) {
        let ListSearch { grid, sources, buckets, .. } = search;
        let cells = grid.cells();
        assert!(grid.placed() > 0 && sources.axes() == cells.axes() && grid.sorted().axes() == cells.axes());
        // Narrow blocks pay only if nearly every row fits in one, since a second one is mispredicted.
        let row_at = |&bucket: &u32| grid.starts().get(bucket.saturating_sub(1) as usize..bucket as usize + 3);
        let is_sparse = buckets.iter().step_by(16).filter_map(row_at).all(|row| row[row.len() - 1] - row[0] < 8);
        match (cells.axes(), is_sparse && simd.min(Simd::detect()) < Simd::Avx512) {
            (2, true) => at_level!(simd, [Avx2], |L| search.run::<L, 2, 3, 8>(self)),
            (_, true) => at_level!(simd, [Avx2], |L| search.run::<L, 3, 9, 8>(self)),
            (2, false) => at_level!(simd, [Avx512 Avx2], |L| search.run::<L, 2, 3, 16>(self)),
            (_, false) => at_level!(simd, [Avx512 Avx2], |L| search.run::<L, 3, 9, 16>(self)),
        }
        self.targets.resize(self.targets.len() + self.longest() as usize, 0);
    }
}

#[derive(Clone, Copy)]
pub(super) struct ListSearch<'a> {
    /// Its cells are those for the radius whose square is `most`.
    pub(super) grid: &'a Grid,
    pub(super) most: f32,
    pub(super) sources: &'a Points,
    /// The first source, and the buckets of it and the rest.
    pub(super) first: usize,
    pub(super) buckets: &'a [u32],
}

impl ListSearch<'_> {
    /// It takes three passes, each with short chains of dependent steps, so that the CPU overlaps many sources.
    ///
    /// # Safety
    /// The CPU has the level, and the grid has `AXES` axes. `ROWS` is 3 for two, and 9 for three.
    #[inline(always)]
    unsafe fn run<L: Level, const AXES: usize, const ROWS: usize, const WIDTH: usize>(self, lists: &mut Lists) {
        let Lists { targets, bounds, blocks } = lists;
        targets.clear();
        bounds.clear();
        bounds.push(0);
        for (nth, buckets) in self.buckets.chunks(BLOCK).enumerate() {
            let (mut rows, first) = ([[[0; 2]; ROWS]; BLOCK], self.first + nth * BLOCK);
            let candidates = find_rows(self.grid, buckets, &mut rows);
            blocks.clear();
            blocks.reserve(candidates / WIDTH + 2 * ROWS * BLOCK);
            targets.reserve(candidates + BLOCK);
            let (mut found, mut count) = (blocks.as_mut_ptr(), targets.len());
            let [x, y, z] = [0, 1, AXES - 1].map(|axis| &self.sources.coords[axis][first..][..buckets.len()]);
            let (names, columns) = (&self.sources.names[first..][..buckets.len()], Columns::of(self.grid));
            let (mut new_ends, placed) = ([0; BLOCK], self.grid.placed() as u32);
            for (source, rows) in rows[..buckets.len()].iter().enumerate() {
                let test =
                    Test { place: [x[source], y[source], z[source]], most: self.most, least: None, except: None };
                macro_rules! test_row {
                    ($row:expr) => {
                        // A source that is also a target lies in its own cell.
                        let (test, [mut start, mut end]) = (Test { except: ($row == ROWS / 2).then_some(names[source]), ..test }, rows[$row]);
                        let mut rest = None;
                        if end > placed {
                            std::hint::cold_path();
                            (rest, end) = (Some(end - placed), placed);
                        }
                        loop {
                            // SAFETY: the block starts within the grid or at its end. There is room for all whole blocks,
                            // and for two more in each row.
                            unsafe {
                                let bits = L::passing::<AXES, WIDTH>(columns, start as usize, test) & low_bits((end - start).min(WIDTH as u32));
                                found.write([start, bits]);
                                (found, count, start) = (found.add(1), count + L::count(bits), start + WIDTH as u32);
                            }
                            if start >= end {
                                let Some(rest) = rest.take() else { break };
                                (start, end) = (0, rest);
                            }
                        }
                    };
                }
                for layer in 0..ROWS / 3 {
                    test_row!(layer * 3);
                    test_row!(layer * 3 + 1);
                    test_row!(layer * 3 + 2);
                }
                new_ends[source] = count as u32;
            }
            bounds.extend_from_slice(&new_ends[..buckets.len()]);
            // SAFETY: the blocks up to `found` have been written. They have no more bits than there are candidates, for which
            // there is room with a block to spare, and `count` has counted them.
            unsafe {
                blocks.set_len(found.offset_from_unsigned(blocks.as_ptr()));
                let mut to = targets.as_mut_ptr().add(targets.len());
                for &[start, bits] in &*blocks {
                    L::write_numbers::<WIDTH>(to, start, bits);
                    to = to.add(L::count(bits));
                }
                targets.set_len(count);
            }
            assert!(u32::try_from(count).is_ok(), "the neighbours of 16 entities are fewer than 2^32");
            if count >= ENOUGH_TARGETS {
                break;
            }
        }
    }
}

/// Finds where each row of three cells around some buckets starts and ends, and returns how many points they hold. A row that
/// passes the last bucket and goes on with the first ends so far past the last point.
#[inline(always)]
fn find_rows<const ROWS: usize>(grid: &Grid, buckets: &[u32], rows: &mut [[[u32; 2]; ROWS]; BLOCK]) -> usize {
    let (cells, starts, mut points) = (grid.cells(), &grid.starts()[..=grid.cells().buckets as usize], 0);
    let sources = buckets.iter().zip(rows).filter(|&(&bucket, _)| bucket != cells.buckets);
    let mut note =
        |row: &mut [u32; 2], start: u32, end: u32| (*row, points) = ([start, end], points + (end - start) as usize);
    if cells.is_wrapped() {
        for (&bucket, rows) in sources {
            for (row, offset) in rows.iter_mut().zip(cells.rows) {
                let from = cells.wrap(bucket + offset) as usize;
                note(row, starts[from], starts.get(from + 3).copied().unwrap_or_else(|| wrapped_end(starts, from + 3)));
            }
        }
    } else {
        // The first row lies before the cell, and the others after the first.
        let back = (cells.buckets - cells.rows[0]) as usize;
        let offsets: [usize; ROWS] = std::array::from_fn(|row| cells.wrap(cells.rows[row] + back as u32) as usize);
        let length = offsets.iter().fold(0, |longest, offset| longest.max(offset + 4));
        for (&bucket, rows) in sources {
            let around = &starts[bucket as usize - back..][..length];
            for (row, offset) in rows.iter_mut().zip(offsets) {
                // SAFETY: the slice is four longer than the greatest offset.
                unsafe { note(row, *around.get_unchecked(offset), *around.get_unchecked(offset + 3)) };
            }
        }
    }
    points
}

#[cold]
fn wrapped_end(starts: &[u32], bucket: usize) -> u32 {
    starts[starts.len() - 1] + starts[bucket + 1 - starts.len()]
}

#[inline(always)]
fn low_bits(count: u32) -> u32 {
    (1 << count) - 1
}

/// Yields the sorted positions of the points that a question has found.
#[derive(Clone)]
pub(crate) struct Hits {
    /// What is left of the word before `next`.
    bits: u64,
    next: usize,
    /// How many blocks have been tested. So many starts are written, and a word of bits for each four of them.
    blocks: usize,
    total: u32,
    starts: [MaybeUninit<u32>; MOST_BLOCKS],
    words: [MaybeUninit<u64>; MOST_BLOCKS / 4],
}

impl Default for Hits {
    #[inline(always)]
    fn default() -> Self {
        Self {
            bits: 0,
            next: 0,
            blocks: 0,
            total: 0,
            starts: [MaybeUninit::uninit(); _],
            words: [MaybeUninit::uninit(); _],
        }
    }
}

/// A circle, less a smaller one.
#[derive(Clone, Copy)]
pub(super) struct Ring {
    pub(super) place: Place,
    /// The squared distances in it are above `least` and at most `most`.
    pub(super) least: f32,
    pub(super) most: f32,
    /// No point in it is farther along any axis.
    pub(super) reach: f64,
}

impl Hits {
    pub(super) fn total(&self) -> u32 {
        self.total
    }

    /// Visits all that the last search found, as iterating would, with the place in the bits kept in a register.
    #[inline(always)]
    pub(super) fn visit_all(&self, mut visit: impl FnMut(usize)) {
        for (word, starts) in self.words.iter().zip(self.starts.as_chunks::<4>().0).take(self.blocks.div_ceil(4)) {
            // SAFETY: a word is written for each four blocks.
            let mut bits = unsafe { word.assume_init() };
            while bits != 0 {
                let at = bits.trailing_zeros() as usize;
                bits &= bits - 1;
                // SAFETY: only a block that was tested has bits, and its start is written.
                visit(unsafe { starts[at / BLOCK].assume_init() } as usize + at % BLOCK);
            }
        }
    }

    /// Finds the points of a boxed grid in a ring. It declines, and returns false, if that would take many steps.
    #[inline]
    pub(super) fn search(&mut self, grid: &Grid, ring: &Ring) -> bool {
        (self.bits, self.next, self.blocks) = (0, 0, 0);
        match grid.sorted().axes() {
            2 => at_level!(Simd::Avx2, [Avx2], |L| self.fill::<L, 2>(grid, ring)),
            _ => at_level!(Simd::Avx2, [Avx2], |L| self.fill::<L, 3>(grid, ring)),
        }
    }

    /// # Safety
    /// The CPU has the level, and the grid has `AXES` axes.
    #[inline(always)]
    unsafe fn fill<L: Level, const AXES: usize>(&mut self, grid: &Grid, ring: &Ring) -> bool {
        let (cells, starts, columns) = (grid.cells(), grid.starts(), Columns::of(grid));
        let (x, y) = (cells.span(0, ring.place[0], ring.reach), cells.span(1, ring.place[1], ring.reach));
        let z = if AXES == 3 { cells.span(2, ring.place[2], ring.reach) } else { 0..1 };
        if u64::from(y.end - y.start) * u64::from(z.end - z.start) > MOST_BLOCKS as u64 {
            return false;
        }
        let test = Test { place: ring.place, most: ring.most, least: Some(ring.least), except: None };
        let (mut word, mut blocks, mut total) = (0, 0, 0);
        for layer in z {
            for row in y.clone() {
                let row = (layer * cells.steps[2] + row * cells.steps[1]) as usize;
                let (mut start, end) = (starts[row + x.start as usize], starts[row + x.end as usize]);
                // An empty row takes a block too, as a branch for it would often be mispredicted.
                loop {
                    let Some(noted) = self.starts.get_mut(blocks) else { return false };
                    // SAFETY: the block starts at or before one of the grid's starts, and the caller has the other duties.
                    let bits = unsafe { L::passing::<AXES, BLOCK>(columns, start as usize, test) };
                    let bits = bits & low_bits((end - start).min(BLOCK as u32));
                    word = word & u64::from(blocks % 4 != 0).wrapping_neg() | u64::from(bits) << (blocks % 4 * BLOCK);
                    // The caller looks these up next, in a loop whose end is mispredicted.
                    for at in [start, end] {
                        prefetch(grid.order().as_ptr().wrapping_add(at as usize).cast(), Reuse::Soon);
                    }
                    noted.write(start);
                    self.words[blocks / 4].write(word);
                    (start, blocks, total) = (start + BLOCK as u32, blocks + 1, total + L::count(bits) as u32);
                    if start >= end {
                        break;
                    }
                }
            }
        }
        (self.blocks, self.total) = (blocks, total);
        true
    }
}

impl Iterator for Hits {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        while self.bits == 0 {
            if self.next * 4 >= self.blocks {
                return None;
            }
            // SAFETY: a word is written for each four blocks, of which there are at most `MOST_BLOCKS`.
            self.bits = unsafe { self.words.get_unchecked(self.next).assume_init() };
            self.next += 1;
        }
        let at = self.bits.trailing_zeros() as usize;
        self.bits &= self.bits - 1;
        // SAFETY: only a block that was tested has bits, and its start is written.
        Some(unsafe { self.starts.get_unchecked((self.next - 1) * 4 + at / BLOCK).assume_init() } as usize + at % BLOCK)
    }
}
