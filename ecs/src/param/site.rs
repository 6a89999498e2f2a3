//! Where a span of calls takes place.

use crate::pool::Pool;
use crate::query::data::Table;
use crate::storage::ReaderId;
use crate::storage::archetype::Archetype;
use crate::storage::component::ComponentId;
use crate::storage::dirty::{CHUNK_WORDS, DirtyRows, low_bits, set_bits};
use crate::world::World;
use std::ptr::NonNull;

/// The world as running systems share it, each touching only what its access check allows.
#[derive(Clone, Copy)]
pub struct SharedWorld(NonNull<World>);

// SAFETY: a world is `Send` and `Sync`, and using the pointer is unsafe.
unsafe impl Send for SharedWorld {}
// SAFETY: as above.
unsafe impl Sync for SharedWorld {}

impl SharedWorld {
    #[inline]
    pub(crate) fn new(world: &mut World) -> Self {
        Self(NonNull::from(world))
    }

    /// # Safety
    /// For `'w`, the borrow that this was made from lasts and [`get_mut`](Self::get_mut) is not used.
    #[inline(always)]
    pub(crate) unsafe fn get<'w>(self) -> &'w World {
        // SAFETY: passed on to the caller.
        unsafe { self.0.as_ref() }
    }

    /// # Safety
    /// For `'w`, the borrow that this was made from lasts and nothing else uses the world.
    #[inline(always)]
    pub(crate) unsafe fn get_mut<'w>(mut self) -> &'w mut World {
        // SAFETY: passed on to the caller.
        unsafe { self.0.as_mut() }
    }
}

/// A bit for each call of a span.
pub type RowMask = [u64; CHUNK_WORDS];

/// The rows of a span: a chunk's worth at most, all in use.
#[derive(Clone, Copy)]
pub(crate) struct Rows {
    /// Where the bases point: the start of a chunk or of a piece of one, or 0 if the rows are listed.
    pub(crate) start: usize,
    pub(crate) count: usize,
    /// If `None`, the rows lie side by side from `start`, which is a multiple of 64.
    pub(crate) listed: Option<&'static [u32]>,
}

impl Rows {
    pub(crate) fn all(&self) -> RowMask {
        std::array::from_fn(|word| low_bits(self.count.saturating_sub(word * 64)))
    }

    /// Marks some of the rows as changed for every reader but the writer.
    pub(crate) fn mark(&self, readers: &[DirtyRows], writer: ReaderId, mask: &RowMask) {
        for dirty in readers.iter().filter(|dirty| dirty.reader() != writer) {
            match self.listed {
                None => dirty.set_in_own_chunk(self.start / 64, &mask[..self.count.div_ceil(64)]),
                Some(rows) => {
                    for (word, &bits) in mask.iter().enumerate() {
                        set_bits(bits).for_each(|at| dirty.set_shared(rows[word * 64 + at] as usize));
                    }
                }
            }
        }
    }
}

/// Who is running, and on what. It does not outlive the world, the pool or the list of rows.
#[derive(Clone, Copy)]
pub struct Site {
    pub(crate) world: SharedWorld,
    pub(crate) pool: &'static Pool,
    pub(crate) reader: ReaderId,
    /// Which of the system's output buffers to use.
    pub(crate) lane: usize,
    /// Below the pool's number of threads.
    pub(crate) worker: usize,
    /// `None` in a service call, whose `&mut World` no reference may overlap.
    pub(crate) archetype: Option<&'static Archetype>,
    pub(crate) rows: Rows,
    /// Whether the function will be called for every row. A pair loop cannot tell beforehand.
    pub(crate) visits_all: bool,
}

impl Site {
    #[inline(always)]
    pub(crate) fn world(&self) -> &'static World {
        // SAFETY: a site exists only during a run. A system that takes `&mut World` has no other
        // parameter that calls this, and runs alone.
        unsafe { self.world.get() }
    }

    #[inline(always)]
    pub(crate) fn table(&self) -> Table<'static> {
        Table { world: self.world(), archetype: self.archetype.expect("a loop has rows"), reader: self.reader }
    }

    #[inline(always)]
    pub(crate) fn has(&self, id: ComponentId) -> bool {
        self.table().archetype.has(id)
    }

    #[inline(always)]
    pub(crate) fn values<T>(&self, id: ComponentId) -> NonNull<T> {
        self.table().archetype.values(id).expect("a loop visits only archetypes with its components")
    }

    #[inline(always)]
    pub(crate) fn change_readers(&self, id: ComponentId) -> &'static [DirtyRows] {
        self.table().archetype.change_readers(id)
    }
}

/// Drops a lifetime, for a reference that goes into a [`Site`] or a parameter's `Base`.
///
/// # Safety
/// The result, and all that is made from it, is used only while the original borrow lasts.
#[inline(always)]
pub(crate) unsafe fn for_this_run<T: ?Sized>(reference: &T) -> &'static T {
    // SAFETY: passed on to the caller.
    unsafe { &*std::ptr::from_ref(reference) }
}
