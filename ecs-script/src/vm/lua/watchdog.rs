//! Stops a Luau call at its deadline, at no cost to calls that finish.
//!
//! An installed interrupt callback runs on every loop iteration, which doubles the time of a tight
//! loop. So there is none until the deadline, when a thread installs one that stops the script.

use crate::lock::lock;
use mlua::{Lua, ffi};
use std::ffi::{c_int, c_void};
use std::io;
use std::sync::atomic::{AtomicPtr, Ordering};
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

/// Watches the calls of any number of VMs. All must have the same time limit.
#[derive(Default)]
pub(crate) struct Watchdog {
    inner: Arc<Inner>,
}

#[derive(Default)]
struct Inner {
    state: Mutex<State>,
    wake: Condvar,
}

#[derive(Default)]
struct State {
    /// The calls that are running and not yet overdue.
    watched: Vec<(Instant, InterruptSlot)>,
    /// The thread waits without a deadline. Otherwise it wakes before any new one, unasked.
    idle: bool,
    closed: bool,
    thread: Option<JoinHandle<()>>,
}

/// The address of a VM's interrupt callback.
#[derive(Clone, Copy, PartialEq)]
struct InterruptSlot(*mut *mut c_void);

// SAFETY: `lua.h` allows the interrupt callback to be set from any thread.
unsafe impl Send for InterruptSlot {}

impl InterruptSlot {
    /// # Safety
    /// The VM must be alive.
    unsafe fn set(self, callback: *mut c_void) {
        // SAFETY: the slot is a live, aligned, nullable function pointer.
        unsafe { AtomicPtr::from_ptr(self.0) }.store(callback, Ordering::Release);
    }
}

/// Ends the watch on a call, also when it unwinds, while its VM is still borrowed.
struct Watch<'a> {
    inner: &'a Inner,
    slot: InterruptSlot,
    overdue: &'a mut bool,
}

impl Drop for Watch<'_> {
    fn drop(&mut self) {
        let mut state = lock(&self.inner.state);
        let before = state.watched.len();
        state.watched.retain(|(_, slot)| *slot != self.slot);
        *self.overdue = state.watched.len() == before;
        // SAFETY: a `Watch` lives only inside `Watchdog::watch`, which borrows the VM.
        unsafe { self.slot.set(std::ptr::null_mut()) };
    }
}

impl Watchdog {
    /// Runs `call`, which enters `lua`. Also returns whether it ran past `limit`.
    pub fn watch<R>(&self, lua: &Lua, limit: Duration, call: impl FnOnce() -> R) -> io::Result<(R, bool)> {
        let slot = lua.exec_raw_lua(|raw| {
            // SAFETY: the state is alive, and its callbacks stay at one address for as long.
            InterruptSlot(unsafe { &raw mut (*ffi::lua_callbacks(raw.state())).interrupt }.cast())
        });
        let mut state = lock(&self.inner.state);
        if state.thread.is_none() {
            let inner = Arc::clone(&self.inner);
            let builder = thread::Builder::new().name("ecs-script watchdog".to_owned());
            state.thread = Some(builder.spawn(move || inner.patrol())?);
        }
        state.watched.push((Instant::now() + limit, slot));
        if std::mem::take(&mut state.idle) {
            self.inner.wake.notify_one();
        }
        drop(state);

        let mut overdue = false;
        let watch = Watch { inner: &self.inner, slot, overdue: &mut overdue };
        let result = call();
        drop(watch);
        if overdue {
            lua.gc_restart();
        }
        Ok((result, overdue))
    }
}

impl Drop for Watchdog {
    fn drop(&mut self) {
        let mut state = lock(&self.inner.state);
        state.closed = true;
        let thread = state.thread.take();
        drop(state);
        self.inner.wake.notify_one();
        // The thread has no result, and a panic in it has been printed already.
        drop(thread.map(JoinHandle::join));
    }
}

impl Inner {
    fn patrol(&self) {
        let mut state = lock(&self.state);
        while !state.closed {
            let now = Instant::now();
            for (_, slot) in state.watched.extract_if(.., |(deadline, _)| *deadline <= now) {
                // SAFETY: a slot is listed only while its `Watch` lives, and we hold the list's lock.
                unsafe { slot.set(arm as *mut c_void) };
            }
            let next = state.watched.iter().map(|(deadline, _)| *deadline).min();
            state.idle = next.is_none();
            state = match next {
                Some(next) => self.wake.wait_timeout(state, next - now).unwrap_or_else(PoisonError::into_inner).0,
                None => self.wake.wait(state).unwrap_or_else(PoisonError::into_inner),
            };
        }
    }
}

/// Makes every later safepoint throw, so that a `pcall` cannot keep a script going.
///
/// A program that is built with `panic = "abort"` ends when an exception crosses a Rust frame, so the callback that
/// throws is Luau's own `lua_break`. It does so because `host.enter` leaves the script no way to yield. In a
/// coroutine of the script's it suspends that, and then throws in whoever resumed it.
unsafe extern "C-unwind" fn arm(state: *mut ffi::lua_State, gc_phase: c_int) {
    // The collector calls the interrupt too, and does not survive an error. So it rests until the call has ended.
    if gc_phase < 0 {
        // SAFETY: Luau passes the running thread, outside the collector. It will call `lua_break` with that state and
        // one more integer, and ignore the result, which the C calling conventions of all its targets allow.
        unsafe {
            ffi::lua_gc(state, ffi::LUA_GCSTOP, 0);
            let slot = InterruptSlot((&raw mut (*ffi::lua_callbacks(state)).interrupt).cast());
            slot.set(ffi::lua_break as *mut c_void);
        }
    }
}
