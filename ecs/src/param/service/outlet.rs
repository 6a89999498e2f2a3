//! How a call sends a command or an event without keeping its loop from vectorising.
//!
//! Pushing to a list is a call, and depends on every row before. So in a vector loop the outputs of a call
//! go to locals, and from there to the row's own slots, which have an array for each word as a split column
//! has. When the span ends they are drained to the lane, in order. What does not fit drains them early.

use crate::param::site::{Call, Loop, pack};
use crate::storage::CHUNK_ROWS;
use crate::storage::cell::SharedCell;
use crate::storage::dirty::set_bits;
use crate::storage::place::{FULL_STRIDE, Word, gather, words_in};
use std::mem::MaybeUninit;
use std::ptr::NonNull;

const SLOTS_PER_ROW: usize = 2;
const SLOT_WORDS: usize = 20;

/// A lane that outputs go to.
pub trait Sink: Sized {
    /// Whether each output is a closure that puts itself in the lane, or else an `Item`.
    const TAKES_CLOSURES: bool;
    type Item;
    fn accept(&mut self, item: Self::Item);
}

/// What leads a closure in its slot. It takes the closure out, and calls it.
type Deliver<S> = unsafe fn(*const Word, &mut S);

#[repr(C)]
struct Led<S, F>(Deliver<S>, F);

/// The outputs of one span. Only the pages that are written take memory.
#[repr(C, align(64))]
pub struct Slots {
    /// A row's latest output comes first.
    words: [[[Word; FULL_STRIDE]; SLOT_WORDS]; SLOTS_PER_ROW],
    /// A bit for each full slot of a row. All 0 between spans.
    full: [u8; CHUNK_ROWS],
}

impl Slots {
    /// # Safety
    /// The full slots hold outputs for this kind of sink.
    #[inline(never)]
    unsafe fn drain<S: Sink>(&mut self, sink: &mut S, rows: usize) {
        for (full, first_row) in self.full.as_chunks_mut::<64>().0.iter_mut().zip((0..rows).step_by(64)) {
            if full.iter().fold(0, |any, full| any | full) == 0 {
                continue;
            }
            let full = std::mem::replace(full, [0; 64]);
            for at in set_bits(pack(&full)) {
                let mut take = |slot: usize| {
                    let first = self.words[slot].as_flattened()[first_row + at..].as_ptr();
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
        let mut slots = Box::<SharedCell<Slots>>::new_uninit();
        // SAFETY: the cell is transparent, the words need no value, and `full` gets one.
        unsafe {
            (&raw mut (*slots.as_mut_ptr().cast::<Slots>()).full).write([0; CHUNK_ROWS]);
            slots.assume_init()
        }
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
pub struct Drain<S: Sink> {
    sink: NonNull<S>,
    slots: Option<NonNull<Slots>>,
    rows: usize,
}

impl<S: Sink> Drain<S> {
    /// # Safety
    /// Until this drops, only the outlets of one span of so many rows use the sink and the slots.
    #[inline(always)]
    pub(super) unsafe fn new(sink: NonNull<S>, slots: Option<NonNull<Slots>>, rows: usize) -> Self {
        Self { sink, slots, rows }
    }
}

impl<S: Sink> Drop for Drain<S> {
    #[inline(always)]
    fn drop(&mut self) {
        if let Some(mut slots) = self.slots {
            // SAFETY: the outlets are gone, and were for this sink.
            unsafe { slots.as_mut().drain(self.sink.as_mut(), self.rows) };
        }
    }
}

/// The way out of one call.
pub struct Outlet<S: Sink> {
    sink: NonNull<S>,
    /// A constant once the loop is inlined.
    uses_slots: bool,
    slots: NonNull<Slots>,
    row: usize,
    /// As in `Slots`.
    full: u8,
    words: [MaybeUninit<[Word; SLOT_WORDS]>; SLOTS_PER_ROW],
}

// SAFETY: it stands for a `&mut S`, and for outputs on their way into that.
unsafe impl<S: Sink + Send> Send for Outlet<S> {}
// SAFETY: a shared outlet gives access to nothing.
unsafe impl<S: Sink> Sync for Outlet<S> {}

impl<S: Sink> Outlet<S> {
    /// # Safety
    /// Nothing else uses the sink or the slots as long as this lives. A vector loop has slots, and a [`Drain`] for both.
    #[inline(always)]
    pub(super) unsafe fn new(sink: NonNull<S>, slots: Option<NonNull<Slots>>, call: Call) -> Self {
        let uses_slots = call.within == Loop::Vector;
        // SAFETY: passed on to the caller.
        let slots = if uses_slots { unsafe { slots.unwrap_unchecked() } } else { NonNull::dangling() };
        Self { sink, uses_slots, slots, row: call.nth, full: 0, words: [MaybeUninit::uninit(); SLOTS_PER_ROW] }
    }

    /// The lane, with every earlier output in it.
    #[inline(always)]
    pub(super) fn sink(&mut self) -> &mut S {
        // SAFETY: `new` was promised both, and the slots hold what outlets for this sink have parked.
        unsafe {
            if self.uses_slots {
                self.park();
                self.slots.as_mut().drain(self.sink.as_mut(), self.row + 1);
            }
            self.sink.as_mut()
        }
    }

    #[inline(always)]
    pub(super) fn send(&mut self, item: S::Item) {
        const { assert!(!S::TAKES_CLOSURES) };
        if self.has_room_for::<S::Item>() { self.keep(item) } else { self.sink().accept(item) }
    }

    #[inline(always)]
    pub(super) fn send_closure<F: FnOnce(&mut S) + Send + 'static>(&mut self, closure: F) {
        const { assert!(S::TAKES_CLOSURES) };
        if self.has_room_for::<Led<S, F>>() {
            // SAFETY: `drain` calls this once, on the slot that it leads.
            self.keep(Led::<S, F>(|first, sink| (unsafe { gather::<Led<S, F>>(first, FULL_STRIDE) }.1)(sink), closure));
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
        self.words = [MaybeUninit::uninit(), self.words[0]];
        // SAFETY: it fits, and needs no alignment.
        unsafe { self.words[0].as_mut_ptr().cast::<T>().write_unaligned(output) };
        self.full = self.full * 2 + 1;
    }

    /// Moves the outputs from the locals to the row's slots.
    #[inline(always)]
    fn park(&mut self) {
        let count = const {
            if S::TAKES_CLOSURES || words_in::<S::Item>() > SLOT_WORDS { SLOT_WORDS } else { words_in::<S::Item>() }
        };
        let (slots, full) = (self.slots.as_ptr(), std::mem::take(&mut self.full));
        // SAFETY: it uses slots, so `new` was promised them. The row is one of a span's, and any bytes are a `Word`.
        unsafe {
            (&raw mut (*slots).full).cast::<u8>().add(self.row).write(full);
            let first = (&raw mut (*slots).words).cast::<Word>().add(self.row);
            macro_rules! store {
                ($slot:literal: $($word:literal)*) => {
                    if full > $slot {
                        $(if $word < count {
                            let word = self.words[$slot].as_ptr().cast::<Word>().add($word).read();
                            first.add(($slot * SLOT_WORDS + $word) * FULL_STRIDE).write(word);
                        })*
                    }
                };
            }
            // Written out, so that the unused words vanish before LLVM weighs the loop.
            store!(0: 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19);
            store!(1: 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19);
        }
    }
}

impl<S: Sink> Drop for Outlet<S> {
    #[inline(always)]
    fn drop(&mut self) {
        if self.uses_slots {
            self.park();
        }
    }
}
