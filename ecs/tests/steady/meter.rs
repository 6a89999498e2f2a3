//! An allocator that counts for each test apart, since tests run side by side.

use ecs::prelude::*;
use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::sync::atomic::{AtomicIsize, AtomicUsize, Ordering::Relaxed};

pub struct Meter {
    allocations: AtomicUsize,
    empty_allocations: AtomicUsize,
    bytes: AtomicIsize,
    peak: AtomicIsize,
}

thread_local! {
    static METER: Cell<Option<&'static Meter>> = const { Cell::new(None) };
}

impl Meter {
    pub const fn new() -> Self {
        Self {
            allocations: AtomicUsize::new(0),
            empty_allocations: AtomicUsize::new(0),
            bytes: AtomicIsize::new(0),
            peak: AtomicIsize::new(0),
        }
    }

    /// From now on, counts what this thread allocates.
    pub fn attach(&'static self) -> &'static Self {
        METER.set(Some(self));
        self
    }

    /// Calls of `alloc` and `realloc`.
    pub fn allocations(&self) -> usize {
        self.allocations.load(Relaxed)
    }

    pub fn empty_allocations(&self) -> usize {
        self.empty_allocations.load(Relaxed)
    }

    /// Allocated, less freed.
    pub fn bytes(&self) -> isize {
        self.bytes.load(Relaxed)
    }

    /// The most that `bytes` has been since the last call. A block that grows counts at both its sizes.
    #[cfg(feature = "serde")]
    pub fn take_peak(&self) -> isize {
        self.peak.swap(self.bytes(), Relaxed)
    }
}

/// A meter for the calling test, attached to its thread.
macro_rules! new_meter {
    () => {{
        static OWN: $crate::meter::Meter = $crate::meter::Meter::new();
        OWN.attach()
    }};
}
pub(crate) use new_meter;

/// Attaches the meter of the calling thread to the threads of the schedule.
#[exclusive]
pub fn meter_the_pool(_threads: Threads) {
    #[cfg(feature = "threads")]
    if let Some(meter) = METER.get().filter(|_| _threads.count() > 1) {
        _threads.install(|| rayon::broadcast(|_| meter.attach()));
    }
}

struct Metered;

#[global_allocator]
static ALLOCATOR: Metered = Metered;

// SAFETY: every call is passed on to the system's allocator, and counting allocates nothing.
unsafe impl GlobalAlloc for Metered {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        if let Some(meter) = METER.get() {
            meter.allocations.fetch_add(1, Relaxed);
            meter.empty_allocations.fetch_add(usize::from(layout.size() == 0), Relaxed);
            meter.bytes.fetch_add(layout.size().cast_signed(), Relaxed);
            meter.peak.fetch_max(meter.bytes(), Relaxed);
        }
        // SAFETY: passed on to the caller.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        if let Some(meter) = METER.get() {
            meter.bytes.fetch_sub(layout.size().cast_signed(), Relaxed);
        }
        // SAFETY: passed on to the caller.
        unsafe { System.dealloc(pointer, layout) }
    }
}
