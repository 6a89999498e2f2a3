//! Copy in, call, store back.
//!
//! A branch that stores into a column, or loads from one, stops LLVM's vectoriser. On a local copy
//! the same branch becomes a select. The store is a destructor, so that a panic loses no write.

use crate::storage::component::Component;
use std::mem::{MaybeUninit, needs_drop};
use std::ptr::NonNull;

/// Larger values stay in place: they rarely vectorise, and copying them costs more than it saves.
const COPY_LIMIT: usize = 64;

/// Room for a `T` of up to [`COPY_LIMIT`] bytes. A `MaybeUninit<T>` would grow with a `T` that stays
/// in place, and an unoptimised build would move all of it across the stack for every call.
///
/// It is filled on first use, when its slot has stopped moving. Moving a full room copies the unused
/// bytes too, and LLVM then keeps the fields that a body leaves alone on the stack.
#[repr(C)]
struct Room<T> {
    alignment: [T; 0],
    bytes: MaybeUninit<[u8; COPY_LIMIT]>,
    is_full: bool,
}

impl<T> Room<T> {
    #[inline(always)]
    fn empty() -> Self {
        Self { alignment: [], bytes: MaybeUninit::uninit(), is_full: false }
    }

    /// The copy, which the first call makes.
    ///
    /// # Safety
    /// A `T` fits, and `place` may be read.
    #[inline(always)]
    unsafe fn copy_of(&mut self, place: NonNull<T>) -> NonNull<T> {
        let copy = NonNull::from(&mut self.bytes).cast();
        if !self.is_full {
            // SAFETY: the bytes are aligned for `T`, and the caller vouches for the rest.
            unsafe { copy.write(place.read()) };
            self.is_full = true;
        }
        copy
    }
}

pub struct ReadSlot<T> {
    place: NonNull<T>,
    copy: Room<T>,
}

impl<T: Component> ReadSlot<T> {
    const COPIED: bool = Self::FROZEN.is_some();

    /// Set if `T` is to be copied, and then a compile error if it has interior mutability, which the
    /// compiler refuses in read-only memory. A copy would lose writes, or be a second lock on one value.
    ///
    /// The derive's claim is not enough, since a derive sees only tokens: a later attribute can add a
    /// field, and a path can mean something else in the generated code, as here.
    ///
    /// ```compile_fail,E0080
    /// # use ecs::prelude::*;
    /// mod __ecs {
    ///     pub type TypeKey = std::sync::Mutex<u32>;
    /// }
    /// #[derive(Component)]
    /// struct Counter(__ecs::TypeKey);
    ///
    /// #[system]
    /// fn count(counter: &Counter) {
    ///     *counter.0.lock().unwrap() += 1;
    /// }
    /// World::new().run(count).unwrap();
    /// ```
    const FROZEN: Option<&'static MaybeUninit<T>> = {
        #[repr(C, align(64))]
        struct ReadOnly([u8; COPY_LIMIT]);
        let fits = size_of::<T>() <= COPY_LIMIT && align_of::<T>() <= align_of::<ReadOnly>();
        if T::PLAIN.is_claimed() && !needs_drop::<T>() && fits {
            // SAFETY: the bytes are large and aligned enough, and any bytes are a `MaybeUninit`.
            Some(unsafe { &*std::ptr::from_ref(&ReadOnly([0; COPY_LIMIT])).cast() })
        } else {
            None
        }
    };

    /// # Safety
    /// `place` may be read as long as the slot lives.
    #[inline(always)]
    pub(super) unsafe fn new(place: NonNull<T>) -> Self {
        Self { place, copy: Room::empty() }
    }

    #[inline(always)]
    pub(super) fn get(&mut self) -> &T {
        // SAFETY: `new` was promised a readable place, and a copy fits and is never dropped.
        unsafe { if Self::COPIED { self.copy.copy_of(self.place).as_ref() } else { self.place.as_ref() } }
    }
}

pub struct WriteSlot<T> {
    place: NonNull<T>,
    moved: Room<T>,
}

impl<T> WriteSlot<T> {
    const MOVED: bool = !needs_drop::<T>() && size_of::<T>() <= COPY_LIMIT;

    /// # Safety
    /// Nothing else touches `place` as long as the slot lives.
    #[inline(always)]
    pub(super) unsafe fn new(place: NonNull<T>) -> Self {
        Self { place, moved: Room::empty() }
    }

    #[inline(always)]
    pub(super) fn get(&mut self) -> &mut T {
        // SAFETY: `new` was promised sole access to the place. A value that moves out fits, and `drop`
        // moves it back.
        unsafe { if Self::MOVED { self.moved.copy_of(self.place).as_mut() } else { self.place.as_mut() } }
    }
}

impl<T> Drop for WriteSlot<T> {
    #[inline(always)]
    fn drop(&mut self) {
        if Self::MOVED && self.moved.is_full {
            // SAFETY: the value goes back to where `get` took it from.
            unsafe { self.place.write(self.moved.bytes.as_ptr().cast::<T>().read()) };
        }
    }
}

/// A [`WriteSlot`] that also reports whether it was written.
pub struct FlaggedSlot<T> {
    value: WriteSlot<T>,
    written: bool,
    report: NonNull<bool>,
}

impl<T> FlaggedSlot<T> {
    /// The flag starts as `written`, and is stored to `report` when the slot drops.
    ///
    /// # Safety
    /// Nothing else touches `place` or `report` as long as the slot lives.
    #[inline(always)]
    pub(super) unsafe fn new(place: NonNull<T>, written: bool, report: NonNull<bool>) -> Self {
        // SAFETY: passed on to the caller.
        Self { value: unsafe { WriteSlot::new(place) }, written, report }
    }

    #[inline(always)]
    pub(super) fn get(&mut self) -> (&mut T, &mut bool) {
        (self.value.get(), &mut self.written)
    }
}

impl<T> Drop for FlaggedSlot<T> {
    #[inline(always)]
    fn drop(&mut self) {
        // SAFETY: `new` was promised sole access to it.
        unsafe { self.report.write(self.written) };
    }
}
