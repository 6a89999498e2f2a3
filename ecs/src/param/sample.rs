//! Copies places and values out of the world, for `Near` and `Nearby`, which show entities as a run began.

use crate::near::points::Points;
use crate::near::{Coords, axes_of, place_of};
use crate::pool::Pool;
use crate::query::data::ReadOnlyQueryData;
use crate::query::table::TableRef;
use crate::storage::change::Writers;
use crate::storage::ids::ArchetypeId;
use crate::world::World;
use std::ops::Range;

/// What a thread takes at a time.
const ROWS_PER_PART: usize = 2048;

/// Rows that lie side by side.
#[derive(Clone, PartialEq)]
pub(crate) struct Run {
    pub(crate) archetype: ArchetypeId,
    pub(crate) rows: Range<u32>,
    /// The number of rows in the runs before it.
    pub(crate) first: u32,
}

/// A list of rows. Runs that meet are joined, so equal lists are equal in their runs.
#[derive(Default, PartialEq)]
pub(crate) struct Runs {
    runs: Vec<Run>,
    len: usize,
}

impl Runs {
    pub(crate) fn clear(&mut self) {
        self.runs.clear();
        self.len = 0;
    }

    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.len
    }

    pub(crate) fn runs(&self) -> &[Run] {
        &self.runs
    }

    pub(crate) fn push(&mut self, archetype: ArchetypeId, rows: Range<usize>) {
        let (first, rows) = (self.len as u32, rows.start as u32..rows.end as u32);
        self.len += rows.len();
        match self.runs.last_mut() {
            _ if rows.is_empty() => {}
            Some(last) if last.archetype == archetype && last.rows.end == rows.start => last.rows.end = rows.end,
            _ => self.runs.push(Run { archetype, rows, first }),
        }
    }

    /// Makes a point for each row, named by its entity's slot, and has `copy` fill in the places: it gets a table, some of
    /// its rows, the position of the first, and where the coordinates go. It gets each position once.
    fn share_out(&self, world: &World, pool: Option<&Pool>, axes: usize, points: &mut Points, copy: &Copier<'_>) {
        points.resize(self.len, axes);
        let (coords, names) =
            (points.coords.each_mut().map(|coords| Output(coords.as_mut_ptr())), Output(points.names.as_mut_ptr()));
        let copy_some = |positions: Range<usize>| {
            let runs =
                &self.runs[self.runs.partition_point(|run| run.first as usize <= positions.start).saturating_sub(1)..];
            for run in runs.iter().take_while(|run| (run.first as usize) < positions.end) {
                let first = positions.start.max(run.first as usize);
                let start = run.rows.start as usize + (first - run.first as usize);
                let rows = start..(run.rows.end as usize).min(start + (positions.end - first));
                let table = TableRef { world, id: run.archetype };
                let slots = &table.slots()[rows.clone()];
                // SAFETY: the names have room for all positions, and no other call has these.
                unsafe { names.at(first).copy_from_nonoverlapping(slots.as_ptr(), slots.len()) };
                copy(table, rows, first, coords);
            }
        };
        let parts = self.len.div_ceil(ROWS_PER_PART);
        if let Some(pool) = pool.filter(|_| parts > 1) {
            pool.share(parts, &|_, part| copy_some(part * ROWS_PER_PART..self.len.min((part + 1) * ROWS_PER_PART)));
        } else {
            copy_some(0..self.len);
        }
    }

    /// Replaces `points` and two lists of values with what `read` makes of each row.
    ///
    /// # Safety
    /// The state is of this world, the rows are in use and have the data, and nothing writes it meanwhile.
    #[inline]
    pub(crate) unsafe fn sample<D: ReadOnlyQueryData, C: Coords, A: Copy + Send, B: Copy + Send>(
        &self,
        (world, state, pool): (&World, D::State, Option<&Pool>),
        points: &mut Points,
        (firsts, seconds): (&mut Vec<A>, &mut Vec<B>),
        read: impl Fn(D::Item<'_>) -> (C, A, B) + Sync,
    ) {
        firsts.clear();
        seconds.clear();
        firsts.reserve(self.len);
        seconds.reserve(self.len);
        let (to_first, to_second) = (Output(firsts.as_mut_ptr()), Output(seconds.as_mut_ptr()));
        self.share_out(world, pool, axes_of::<C>(), points, &|table, rows, first, [x, y, z]| {
            let (fetch, to_first, to_second) =
                (D::fetch(state, table).expect("a match has the data"), to_first, to_second);
            for (row, at) in rows.zip(first..) {
                // SAFETY: the caller promises that the row may be read. The lists have room for all positions, and no other
                // call has this one.
                unsafe {
                    let (coords, first, second) = read(D::item(fetch, row, Writers::Many));
                    let place = place_of(coords);
                    x.at(at).write(place[0]);
                    y.at(at).write(place[1]);
                    if axes_of::<C>() == 3 {
                        z.at(at).write(place[2]);
                    }
                    to_first.at(at).write(first);
                    to_second.at(at).write(second);
                }
            }
        });
        // SAFETY: every position has been written.
        unsafe {
            firsts.set_len(self.len);
            seconds.set_len(self.len);
        }
    }
}

type Copier<'a> = dyn Fn(TableRef<'_>, Range<usize>, usize, [Output<f32>; 3]) + Sync + 'a;

/// The start of a list that several threads fill, each at its own positions.
#[derive(Clone, Copy)]
struct Output<T>(*mut T);

// SAFETY: threads only move values into it, and each use says why the position is that thread's own.
unsafe impl<T: Send> Sync for Output<T> {}

impl<T> Output<T> {
    #[inline(always)]
    fn at(self, position: usize) -> *mut T {
        self.0.wrapping_add(position)
    }
}

/// Tells when a sample's memory is far more than it has needed for a while.
#[derive(Default)]
pub(crate) struct Usage {
    largest: usize,
    lately: usize,
}

impl Usage {
    #[inline]
    pub(crate) fn note(&mut self, len: usize) {
        (self.largest, self.lately) = (self.largest.max(len), self.lately.max(len));
    }

    /// Whether the memory should be dropped, going by the time since the last call.
    pub(crate) fn is_wasteful(&mut self) -> bool {
        const ALWAYS_KEPT: usize = 1024;
        self.largest > ALWAYS_KEPT.max(8 * std::mem::take(&mut self.lately))
    }
}
