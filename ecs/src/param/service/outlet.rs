//! How a call sends a command or an event without keeping its loop from vectorising.
//!
//! Pushing to a list is a call, and depends on every row before. So in a vector loop the outputs of a call
//! go to locals, and from there to the row's own slots, which have an array for each word as a split column
//! has. When the span ends they are drained to the buffer, in order. What does not fit drains them early.

use crate::param::marks::pack;
use crate::param::site::{Call, Loop};
use crate::storage::CHUNK_ROWS;
use crate::storage::cell::SharedCell;
use crate::storage::dirty::set_bits;
use crate::storage::place::{FULL_STRIDE, Word, gather, words_in};
use std::mem::MaybeUninit;
use std::ptr::NonNull;

const SLOTS_PER_ROW: usize = 2;
const SLOT_WORDS: usize = 20;

/// A buffer that outputs go to.
pub trait Sink: Sized {
    /// Whether each output is a closure that puts itself in the buffer, or else an `Item`.
    const TAKES_CLOSURES: bool;
    type Item;
    fn accept(&mut self, item: Self::Item);
}

/// The function that comes first in the slot of a closure. It takes the closure out, and calls it.
type Deliver<S> = unsafe fn(*const Word, &mut S);

#[repr(C)]
struct ClosureSlot<S, F>(Deliver<S>, F);

/// The outputs of one span, each row's latest first. Only the pages that are written take memory.
#[repr(C, align(64))]
pub struct Slots([[[Word; FULL_STRIDE]; SLOT_WORDS]; SLOTS_PER_ROW]);

/// For each row, a bit for each of its slots that is full. Next to the slots, LLVM would fear an overlap.
type Full = [u8; CHUNK_ROWS];

impl Slots {
    /// # Safety
    /// The full slots hold outputs for this kind of sink.
    #[inline(never)]
    unsafe fn drain<S: Sink>(&self, full: &mut Full, sink: &mut S, rows: usize) {
        for (full, first_row) in full.as_chunks_mut::<64>().0.iter_mut().zip((0..rows).step_by(64)) {
            if full.iter().fold(0, |any, full| any | full) == 0 {
                continue;
            }
            let full = std::mem::replace(full, [0; 64]);
            for at in set_bits(pack(&full)) {
                let mut take = |slot: usize| {
                    let first = self.0[slot].as_flattened()[first_row + at..].as_ptr();
                    // SAFETY: `park` stored an output here, which no longer counts as there.
                    unsafe {
                        if S::TAKES_CLOSURES {
                            gather::<Deliver<S>>(first, FULL_STRIDE)(first, sink);
                        } else if const { words_in::<S::Item>() <= SLOT_WORDS } {
                            sink.accept(gather(first, FULL_STRIDE));
                        }
                    }
                };
                if full[at] > 1 {
                    take(1);
                }
                take(0);
            }
        }
    }
}

/// Slots for each worker, or for none if the system has no vector loop.
pub(super) struct WorkerSlots(Vec<Box<SharedCell<Slots>>>);

impl WorkerSlots {
    pub(super) fn new(has_vector_loop: bool) -> Self {
        Self(if has_vector_loop { vec![Self::empty()] } else { Vec::new() })
    }

    fn empty() -> Box<SharedCell<Slots>> {
        // SAFETY: the words need no value.
        unsafe { Box::new_uninit().assume_init() }
    }

    pub(super) fn widen(&mut self, workers: usize) {
        if (1..workers).contains(&self.0.len()) {
            self.0.resize_with(workers, Self::empty);
        }
    }

    /// `None` outside a vector loop.
    #[inline(always)]
    pub(super) fn pointer(&self, worker: usize, within: Loop) -> Option<NonNull<Slots>> {
        (within == Loop::Vector).then(|| self.0[worker].pointer())
    }
}

/// Drains the slots when the span ends, also by a panic.
#[repr(C, align(64))]
pub struct Drain<S: Sink> {
    /// Initialised only if there are slots.
    full: MaybeUninit<Full>,
    sink: NonNull<S>,
    slots: Option<NonNull<Slots>>,
    rows: usize,
}

impl<S: Sink> Drain<S> {
    /// # Safety
    /// Until this drops, only the outlets of one span of so many rows use the sink and the slots.
    #[inline(always)]
    pub(super) unsafe fn new(sink: NonNull<S>, slots: Option<NonNull<Slots>>, rows: usize) -> Self {
        Self { full: if slots.is_some() { MaybeUninit::zeroed() } else { MaybeUninit::uninit() }, sink, slots, rows }
    }
}

impl<S: Sink> Drop for Drain<S> {
    #[inline(always)]
    fn drop(&mut self) {
        if let Some(slots) = self.slots {
            // SAFETY: the outlets are gone, and were for this sink.
            unsafe { slots.as_ref().drain(self.full.assume_init_mut(), self.sink.as_mut(), self.rows) };
        }
    }
}

/// The way out of one call.
pub struct Outlet<S: Sink> {
    sink: NonNull<S>,
    /// A constant once the loop is inlined.
    uses_slots: bool,
    slots: NonNull<Slots>,
    flags: NonNull<Full>,
    row: usize,
    /// A bit for each of `kept` that holds an output.
    full: u8,
    kept: [Kept; SLOTS_PER_ROW],
}

/// One output, in locals.
#[derive(Clone, Copy)]
struct Kept {
    words: [Word; SLOT_WORDS],
    len: usize,
}

impl Kept {
    /// Words without a value would keep those of the row before, and tie the rows together.
    const NOTHING: Self = Self { words: [Word::new(0); SLOT_WORDS], len: 0 };
}

// SAFETY: it stands for a `&mut S`, and for outputs on their way into that.
unsafe impl<S: Sink + Send> Send for Outlet<S> {}
// SAFETY: a shared outlet gives access to nothing.
unsafe impl<S: Sink> Sync for Outlet<S> {}

impl<S: Sink> Outlet<S> {
    /// # Safety
    /// Nothing else uses the sink or the slots as long as this lives. A vector loop has slots. The drain is
    /// theirs, and outlives this.
    #[inline(always)]
    pub(super) unsafe fn new(
        sink: NonNull<S>,
        slots: Option<NonNull<Slots>>,
        drain: &mut Drain<S>,
        call: Call,
    ) -> Self {
        let uses_slots = call.within == Loop::Vector;
        // SAFETY: the caller promises that a vector loop has slots.
        let slots = if uses_slots { unsafe { slots.unwrap_unchecked() } } else { NonNull::dangling() };
        let flags = NonNull::from(&mut drain.full).cast();
        Self { sink, uses_slots, slots, flags, row: call.nth, full: 0, kept: [Kept::NOTHING; SLOTS_PER_ROW] }
    }

    /// The buffer, with every earlier output in it.
    #[inline(always)]
    pub(super) fn sink(&mut self) -> &mut S {
        // SAFETY: the outputs move to the copy, and `new` was promised sole access to the sink.
        unsafe {
            if self.uses_slots {
                Self { full: std::mem::take(&mut self.full), ..*self }.park_and_drain();
            }
            self.sink.as_mut()
        }
    }

    /// It is not inlined, or every command would compile `park` again. It takes a copy of the outlet, so that the
    /// original can stay in registers.
    ///
    /// # Safety
    /// The outlet uses slots, and the original has given up its outputs.
    #[inline(never)]
    unsafe fn park_and_drain(mut self) {
        self.park();
        // SAFETY: `new` was promised the sink and the slots, which hold what outlets for this sink have parked.
        unsafe { self.slots.as_ref().drain(self.flags.as_mut(), self.sink.as_mut(), self.row + 1) };
    }

    #[inline(always)]
    pub(super) fn send(&mut self, item: S::Item) {
        const { assert!(!S::TAKES_CLOSURES) };
        if self.has_room_for::<S::Item>() { self.keep(item) } else { self.sink().accept(item) }
    }

    #[inline(always)]
    pub(super) fn send_closure<F: FnOnce(&mut S) + Send + 'static>(&mut self, closure: F) {
        const { assert!(S::TAKES_CLOSURES) };
        if self.has_room_for::<ClosureSlot<S, F>>() {
            // SAFETY: `drain` calls this once, on the slot that begins with it.
            self.keep(ClosureSlot::<S, F>(
                |first, sink| (unsafe { gather::<ClosureSlot<S, F>>(first, FULL_STRIDE) }.1)(sink),
                closure,
            ));
        } else {
            closure(self.sink());
        }
    }

    #[inline(always)]
    fn has_room_for<T>(&self) -> bool {
        (const { words_in::<T>() <= SLOT_WORDS }) && self.uses_slots && self.full <= 1
    }

    /// The earlier output moves up, so that no address depends on a branch and the words stay in registers.
    #[inline(always)]
    fn keep<T>(&mut self, output: T) {
        assert!(size_of::<T>() <= size_of::<[Word; SLOT_WORDS]>());
        self.kept = [Kept { len: words_in::<T>(), ..Kept::NOTHING }, self.kept[0]];
        // SAFETY: it fits, and needs no alignment.
        unsafe { self.kept[0].words.as_mut_ptr().cast::<T>().write_unaligned(output) };
        self.full = self.full * 2 + 1;
    }

    /// Moves the outputs from the locals to the row's slots.
    #[inline(always)]
    fn park(&mut self) {
        // A store with a mask is slow below AVX-512, so a small output's words are stored even if there is none.
        let always =
            const { [if S::TAKES_CLOSURES || words_in::<S::Item>() > 4 { 4 } else { words_in::<S::Item>() }, 0] };
        // SAFETY: it uses slots, so `new` was promised them. The row is one of a span's.
        unsafe {
            self.flags.cast::<u8>().add(self.row).write(std::mem::take(&mut self.full));
            let first = self.slots.cast::<Word>().add(self.row);
            macro_rules! store {
                ($slot:literal; $word:literal $($later:literal)*) => {
                    if $word < always[$slot] || $word < self.kept[$slot].len {
                        first.add(($slot * SLOT_WORDS + $word) * FULL_STRIDE).write(self.kept[$slot].words[$word]);
                        store!($slot; $($later)*);
                    }
                };
                ($slot:literal;) => {};
            }
            // Written out, so that the unused words vanish before LLVM weighs the loop.
            store!(0; 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19);
            store!(1; 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19);
        }
    }

    #[inline(always)]
    pub(super) fn store_back(&mut self) {
        if self.uses_slots {
            self.park();
        }
    }
}
