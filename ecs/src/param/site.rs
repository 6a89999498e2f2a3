//! What a loop tells its parameters: which thread runs it, on which rows, and which of them a call is for.

use crate::pool::Pool;
use crate::query::table::TableRef;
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

/// The rows of a span: a chunk's worth at most, all in use.
#[derive(Clone, Copy, Default)]
pub(crate) struct SpanRows<'a> {
    /// Where the bases point: the start of a chunk or of a piece of one, or 0 if the rows are listed.
    pub(crate) start: usize,
    pub(crate) count: usize,
    /// If `None`, the rows lie side by side from `start`, which is a multiple of 64.
    pub(crate) listed: Option<&'a [u32]>,
}

/// Where a span of calls takes place: the thread, the kind of loop and the rows.
#[derive(Clone, Copy)]
pub struct Site<'w> {
    pub(crate) thread: ThreadContext<'w>,
    pub(crate) within: Loop,
    /// Whether a row may get no call.
    pub(crate) of_pairs: bool,
    /// `None` in a service call, whose `&mut World` no reference may overlap.
    pub(crate) table: Option<TableRef<'w>>,
    pub(crate) rows: SpanRows<'w>,
}

/// Where a thread is in a run.
#[derive(Clone, Copy)]
pub struct ThreadContext<'w> {
    pub(crate) world: WorldCell<'w>,
    pub(crate) pool: &'w Pool,
    /// The part of the run that the thread has claimed, and so the output buffer to use.
    pub(crate) segment: usize,
    /// Below the pool's number of threads.
    pub(crate) worker: usize,
}

impl<'w> Site<'w> {
    #[inline(always)]
    pub(crate) fn table(&self) -> TableRef<'w> {
        self.table.expect("a loop has rows")
    }
}
