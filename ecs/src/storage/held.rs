//! Copy in, call, store back.
//!
//! A branch that stores into a column, or loads from one, stops LLVM's vectoriser. On a local copy
//! the same branch becomes a select. The loop stores back after a panic too, so that no write is lost.

use super::change::{Mark, Mut, Touch};
use super::component::{Component, PlaceOf, is_split};
use super::place::{COPY_LIMIT, Place, Storage, Whole, WordAligned};
use std::mem::{ManuallyDrop, MaybeUninit, needs_drop};
use std::ptr::NonNull;

/// Room for a copy. A `MaybeUninit<T>` would grow with a `T` that stays in place, and an unoptimised build
/// would move all of it across the stack for every call.
///
/// It is filled on first use, when it has stopped moving. Moving a full room copies the unused bytes too,
/// and LLVM then keeps the fields that a body leaves alone on the stack.
#[repr(C, align(4))]
struct Room<T, S: Storage<T>> {
    alignment: [T; 0],
    bytes: MaybeUninit<S::Room>,
    is_full: bool,
}

impl<T, S: Storage<T>> Room<T, S> {
    #[inline(always)]
    fn empty() -> Self {
        Self { alignment: [], bytes: MaybeUninit::uninit(), is_full: false }
    }

    /// The copy, which the first call makes.
    ///
    /// # Safety
    /// A `T` fits, and `place` may be read.
    #[inline(always)]
    unsafe fn copy_of(&mut self, place: Place<T, S>) -> NonNull<T> {
        let copy = NonNull::from(&mut self.bytes).cast();
        if !self.is_full {
            // SAFETY: the bytes are aligned for `T`, and the caller promises that one fits and may be read.
            unsafe { copy.write(place.read()) };
            self.is_full = true;
        }
        copy
    }
}

/// A component that is held for reading.
pub struct ReadHold<T: Component> {
    place: PlaceOf<T>,
    room: Room<T, T::Storage>,
}

impl<T: Component> ReadHold<T> {
    pub(crate) const CAN_COPY: bool = is_split::<T>() || Self::FROZEN.is_some();

    /// Set if a whole `T` may be copied, and then a compile error if it has interior mutability, which the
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
    /// `place` may be read as long as this lives.
    #[inline(always)]
    pub(crate) unsafe fn new(place: PlaceOf<T>) -> Self {
        Self { place, room: Room::empty() }
    }

    /// It makes a copy if it has to, or if asked and it can. A flag in the hold would keep the copy out of registers.
    #[inline(always)]
    pub(crate) fn get(&mut self, copy: bool) -> &T {
        // SAFETY: `new` was promised a readable place, and a copy fits and is never dropped.
        unsafe {
            if Self::CAN_COPY && (is_split::<T>() || copy) {
                self.room.copy_of(self.place).as_ref()
            } else {
                self.place.pointer().as_ref()
            }
        }
    }
}

/// A component that is read ahead of its use: a copy if it can be, and else its address. Unlike a [`ReadHold`] it has
/// no other bytes that are ever written, so a loop that gathers many stores only these.
#[repr(C)]
pub union PinnedRead<T: Component> {
    alignment: ManuallyDrop<[WordAligned<T>; 0]>,
    copy: ManuallyDrop<MaybeUninit<<T::Storage as Storage<T>>::Room>>,
    original: NonNull<T>,
}

// SAFETY: it stands for a `&T`, or holds a copy of one.
unsafe impl<T: Component> Sync for PinnedRead<T> {}

impl<T: Component> PinnedRead<T> {
    /// # Safety
    /// `place` may be read as long as this lives.
    #[inline(always)]
    pub(crate) unsafe fn new(place: PlaceOf<T>) -> Self {
        if const { !ReadHold::<T>::CAN_COPY } {
            return Self { original: place.pointer() };
        }
        let mut pinned = Self { copy: ManuallyDrop::new(MaybeUninit::uninit()) };
        // SAFETY: the place may be read, what can be copied fits and is never dropped, and the union is aligned for it.
        unsafe { NonNull::from(&mut pinned).cast::<T>().write(place.read()) };
        pinned
    }

    /// Where to read the value while this is borrowed.
    #[inline(always)]
    pub(crate) fn place(&self) -> PlaceOf<T> {
        let first = if const { ReadHold::<T>::CAN_COPY } {
            NonNull::from(self).cast()
        } else {
            // SAFETY: `new` wrote the address of what cannot be copied.
            unsafe { self.original }.cast()
        };
        // The words of a copy lie side by side, and what is not copied is not split.
        Place::new(first, 1)
    }
}

/// A value that is held for writing.
pub struct WriteHold<T, S: Storage<T> = Whole> {
    place: Place<T, S>,
    room: Room<T, S>,
}

impl<T, S: Storage<T>> WriteHold<T, S> {
    pub(crate) const CAN_MOVE: bool = S::SPLIT || (!needs_drop::<T>() && size_of::<T>() <= COPY_LIMIT);

    /// # Safety
    /// Nothing else touches `place` as long as this lives, and [`store_back`](Self::store_back) is its last use.
    #[inline(always)]
    pub(crate) unsafe fn new(place: Place<T, S>) -> Self {
        Self { place, room: Room::empty() }
    }

    /// It moves the value to a local if it has to, or if asked and it can. Every call asks alike.
    #[inline(always)]
    pub(crate) fn get(&mut self, copy: bool) -> &mut T {
        // SAFETY: `new` was promised sole access to the place. A value that moves out fits, and `store_back`
        // moves it back.
        unsafe {
            if Self::CAN_MOVE && (S::SPLIT || copy) { self.room.copy_of(self.place) } else { self.place.pointer() }
                .as_mut()
        }
    }

    #[inline(always)]
    pub(crate) fn store_back(&mut self) {
        if Self::CAN_MOVE && std::mem::take(&mut self.room.is_full) {
            // SAFETY: the value goes back to where `get` took it from.
            unsafe { self.place.write(self.room.bytes.as_ptr().cast::<T>().read()) };
        }
    }
}

/// A [`WriteHold`] that also reports whether it was written.
pub struct FlaggedHold<T, S: Storage<T> = Whole> {
    value: WriteHold<T, S>,
    touch: Touch,
    report: NonNull<Touch>,
}

impl<T, S: Storage<T>> FlaggedHold<T, S> {
    /// The flag starts as `touch`, and is stored to `report` with the value.
    ///
    /// # Safety
    /// Nothing else touches `report` as long as this lives.
    #[inline(always)]
    pub(crate) unsafe fn new(value: WriteHold<T, S>, touch: Touch, report: NonNull<Touch>) -> Self {
        Self { value, touch, report }
    }

    #[inline(always)]
    pub(crate) fn get(&mut self, copy: bool) -> Mut<'_, T> {
        Mut::new(self.value.get(copy), Mark::Flag(&mut self.touch))
    }

    #[inline(always)]
    pub(crate) fn store_back(&mut self) {
        self.value.store_back();
        // SAFETY: `new` was promised sole access to it.
        unsafe { self.report.write(self.touch) };
    }
}
