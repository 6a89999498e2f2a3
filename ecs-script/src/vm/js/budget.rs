//! Holds QuickJS to the time and memory budget.
//!
//! QuickJS's own memory limit leaves no room to build the error that reports it, so the line is
//! lost. This allocator refuses once, and then opens a reserve.

use crate::lock::lock;
use rquickjs::allocator::{Allocator, RustAllocator};
use rquickjs::{Context, qjs};
use std::ptr::null_mut;
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

const ERROR_RESERVE: usize = 256 << 10;

/// QuickJS polls by counting calls and jumps, so a loop of slow built-ins would overshoot by far.
/// Most of those allocate, so from this size on an allocation checks the deadline too.
const POLLING_ALLOCATION: usize = 16 << 10;

/// The heap grows by at least this part of its limit between two collections, however full it is.
const MIN_GROWTH_DIVISOR: usize = 64;

/// How much of the calling thread's stack a script may use.
const STACK_BYTES: usize = 256 << 10;

/// What the host, the allocator and the interrupt handler of one runtime share.
pub(super) struct Meter {
    /// Null until it is watched.
    runtime: AtomicPtr<qjs::JSRuntime>,
    heap_limit: AtomicUsize,
    deadline: Mutex<Option<Instant>>,
    out_of_memory: AtomicBool,
    out_of_time: AtomicBool,
    interrupted: AtomicBool,
}

impl Meter {
    pub fn unlimited() -> Self {
        Self {
            runtime: AtomicPtr::default(),
            heap_limit: AtomicUsize::new(usize::MAX),
            deadline: Mutex::new(None),
            out_of_memory: AtomicBool::new(false),
            out_of_time: AtomicBool::new(false),
            interrupted: AtomicBool::new(false),
        }
    }

    /// Makes the context's runtime stop when the meter says so.
    pub fn watch(self: &Arc<Self>, context: &Context) {
        let meter = Arc::clone(self);
        self.runtime.store(context.get_runtime_ptr(), Relaxed);
        context.runtime().set_interrupt_handler(Some(Box::new(move || {
            let stop = meter.is_spent();
            if stop && meter.interrupted.swap(true, Relaxed) {
                // Some asynchronous built-in has swallowed the first interrupt. With no stack left,
                // a loop cannot call it again.
                // SAFETY: the runtime owns this handler, and calls it on the thread that holds it.
                unsafe { qjs::JS_SetMaxStackSize(meter.runtime.load(Relaxed), 1) };
            }
            stop
        })));
    }

    /// Starts the budget of one call.
    pub fn start(&self, context: &Context, time: Duration, heap_limit: usize) {
        context.runtime().set_max_stack_size(STACK_BYTES);
        self.interrupted.store(false, Relaxed);
        self.heap_limit.store(heap_limit, Relaxed);
        *lock(&self.deadline) = Some(Instant::now() + time);
        self.out_of_memory.store(false, Relaxed);
        self.out_of_time.store(false, Relaxed);
    }

    /// Memory counts too, since a script can catch the error of a refused allocation.
    fn is_spent(&self) -> bool {
        self.is_overdue() || self.out_of_memory()
    }

    /// Reads the clock.
    fn is_overdue(&self) -> bool {
        if lock(&self.deadline).is_some_and(|deadline| Instant::now() > deadline) {
            self.out_of_time.store(true, Relaxed);
        }
        self.out_of_time()
    }

    pub fn out_of_time(&self) -> bool {
        self.out_of_time.load(Relaxed)
    }

    pub fn out_of_memory(&self) -> bool {
        self.out_of_memory.load(Relaxed)
    }
}

/// Rust's allocator, behind a [`Meter`].
pub(super) struct MeteredHeap {
    meter: Arc<Meter>,
    used: usize,
    /// The collector's threshold, as it was last left here.
    threshold: usize,
}

impl MeteredHeap {
    pub fn new(meter: Arc<Meter>) -> Self {
        Self { meter, used: 0, threshold: 0 }
    }

    /// After a collection QuickJS plans the next at 1.5 times what is left, which may be past the limit.
    /// This brings it forward to halfway there.
    fn collect_in_time(&mut self, limit: usize) {
        let runtime = self.meter.runtime.load(Relaxed);
        if runtime.is_null() {
            return;
        }
        // SAFETY: the runtime is alive, since it is asking for memory, and this only reads a field of it.
        let planned = unsafe { qjs::JS_GetGCThreshold(runtime) } as usize;
        if planned != self.threshold {
            let live = planned / 3 * 2;
            self.threshold = planned.min(live + (limit.saturating_sub(live) / 2).max(limit / MIN_GROWTH_DIVISOR));
            // SAFETY: likewise, and this only writes that field.
            unsafe { qjs::JS_SetGCThreshold(runtime, self.threshold as _) };
        }
    }

    /// Replaces `old_size` bytes by the block from `allocate`, if `new_size` bytes fit.
    fn admit(&mut self, old_size: usize, new_size: usize, allocate: impl FnOnce() -> *mut u8) -> *mut u8 {
        let reserve = if self.meter.out_of_memory() { ERROR_RESERVE } else { 0 };
        let limit = self.meter.heap_limit.load(Relaxed).saturating_add(reserve).min(isize::MAX as usize);
        if new_size > old_size && (self.used - old_size).saturating_add(new_size) > limit {
            self.meter.out_of_memory.store(true, Relaxed);
            return null_mut();
        }
        if new_size > old_size && new_size >= POLLING_ALLOCATION && self.meter.is_overdue() {
            return null_mut();
        }
        self.collect_in_time(limit);
        let block = allocate();
        if !block.is_null() {
            // SAFETY: `allocate` has just had the block from `RustAllocator`.
            self.used = self.used - old_size + unsafe { RustAllocator::usable_size(block) };
        }
        block
    }
}

// SAFETY: every block comes from `RustAllocator` and goes back to it; a refusal is a null pointer.
unsafe impl Allocator for MeteredHeap {
    fn alloc(&mut self, size: usize) -> *mut u8 {
        self.admit(0, size, || RustAllocator.alloc(size))
    }

    fn calloc(&mut self, count: usize, size: usize) -> *mut u8 {
        self.admit(0, count.saturating_mul(size), || RustAllocator.calloc(count, size))
    }

    unsafe fn dealloc(&mut self, block: *mut u8) {
        // SAFETY: the caller passes a live block of this allocator.
        unsafe {
            self.used -= RustAllocator::usable_size(block);
            RustAllocator.dealloc(block);
        }
    }

    unsafe fn realloc(&mut self, block: *mut u8, size: usize) -> *mut u8 {
        if block.is_null() {
            return self.alloc(size);
        }
        // SAFETY: the caller passes a live block of this allocator.
        unsafe { self.admit(RustAllocator::usable_size(block), size, || RustAllocator.realloc(block, size)) }
    }

    unsafe fn usable_size(block: *mut u8) -> usize {
        // SAFETY: the caller passes a live block of this allocator.
        unsafe { RustAllocator::usable_size(block) }
    }
}
