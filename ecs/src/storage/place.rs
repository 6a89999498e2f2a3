//! The kinds of storage: where the bytes of one value lie, and the guards that lend it.
//!
//! A [`Whole`] column is an array of values. A [`Split`] column is a row of blocks, one for each chunk,
//! and a block has an array for each 4-byte word of the type. A loop rebuilds a value in a local, and LLVM
//! drops the loads and stores of the words that the body leaves alone.

use super::change::{Mark, Mut};
use super::{CHUNK_ROWS, PIECE_ROWS};
use std::fmt;
use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::ops::{Deref, DerefMut};
use std::ptr::{self, NonNull};

/// Any four bytes of a value, padding and pointers included.
pub type Word = MaybeUninit<u32>;

/// The distance, in words, between the arrays of a full block. The padding keeps the words of one row out of
/// one cache set.
pub(crate) const FULL_STRIDE: usize = CHUNK_ROWS + 16;

/// The same for a table with room for this many rows. A small one has one short block.
#[inline(always)]
pub(super) fn stride(capacity: usize) -> usize {
    if capacity < 128 { capacity } else { FULL_STRIDE }
}

/// How many words into a split column a row begins.
#[inline(always)]
pub(super) fn first_word(row: usize, words: usize) -> usize {
    // A prefetch may name any row.
    (row / CHUNK_ROWS).wrapping_mul(FULL_STRIDE * words).wrapping_add(row % CHUNK_ROWS)
}

pub(crate) const fn words_in<T>() -> usize {
    size_of::<T>().div_ceil(4)
}

/// An array of these has room for the words of as many `T`s.
#[derive(Clone, Copy)]
#[repr(C, align(4))]
pub struct WordAligned<T>(pub(crate) T);

/// Reads a `T` whose words lie `stride` apart.
///
/// # Safety
/// They may be read, and make up a `T`.
#[inline(always)]
pub(crate) unsafe fn gather<T>(first: *const Word, stride: usize) -> T {
    let mut value = MaybeUninit::<T>::uninit();
    let (bytes, whole) = (value.as_mut_ptr().cast::<Word>(), size_of::<T>() / 4);
    // SAFETY: the writes cover the bytes of `value` and no more, and the caller promises that the words may be read.
    unsafe {
        let mut word = 0;
        while word < whole {
            bytes.add(word).write_unaligned(first.add(word * stride).read());
            word += 1;
        }
        ptr::copy_nonoverlapping::<u8>(
            first.wrapping_add(whole * stride).cast(),
            bytes.add(whole).cast(),
            size_of::<T>() % 4,
        );
        value.assume_init()
    }
}

/// The reverse of [`gather`].
///
/// # Safety
/// The words may be written.
#[inline(always)]
pub(crate) unsafe fn scatter<T>(value: T, first: *mut Word, stride: usize) {
    let value = MaybeUninit::new(value);
    let (bytes, whole) = (value.as_ptr().cast::<Word>(), size_of::<T>() / 4);
    // SAFETY: the reads cover the bytes of `value` and no more, and the caller promises that the words may be written.
    unsafe {
        let mut word = 0;
        while word < whole {
            first.add(word * stride).write(bytes.add(word).read_unaligned());
            word += 1;
        }
        ptr::copy_nonoverlapping::<u8>(
            bytes.add(whole).cast(),
            first.wrapping_add(whole * stride).cast(),
            size_of::<T>() % 4,
        );
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Reuse {
    Soon,
    /// It is read once, and should not push out what is read often.
    Never,
}

/// A hint to the cache. It changes no result, and may name any address.
#[inline(always)]
pub(crate) fn prefetch(address: *const u8, reuse: Reuse) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 has the instruction, and it faults on no address.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_NTA, _MM_HINT_T0, _mm_prefetch};
        match reuse {
            Reuse::Soon => _mm_prefetch::<_MM_HINT_T0>(address.cast()),
            Reuse::Never => _mm_prefetch::<_MM_HINT_NTA>(address.cast()),
        }
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = (address, reuse);
}

/// The address of one `T` in storage of the kind `S`.
pub struct Place<T, S> {
    first: NonNull<u8>,
    stride: usize,
    of: PhantomData<fn() -> (T, S)>,
}

// SAFETY: it is only an address. Using it is unsafe, and what lies there is `Send` and `Sync`.
unsafe impl<T: Send + Sync, S> Send for Place<T, S> {}
// SAFETY: a shared address gives no more than a copy of it does.
unsafe impl<T: Send + Sync, S> Sync for Place<T, S> {}

impl<T, S> Clone for Place<T, S> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T, S> Copy for Place<T, S> {}

impl<T, S: Storage<T>> Place<T, S> {
    /// The stride counts only for split storage.
    #[inline(always)]
    pub(crate) fn new(first: NonNull<S::Unit>, stride: usize) -> Self {
        Self { first: first.cast(), stride, of: PhantomData }
    }

    /// The memory that holds this row and the next ones, `rows` in all and within one chunk.
    #[inline(always)]
    pub(crate) fn units(self, rows: usize) -> NonNull<[S::Unit]> {
        let len = match words_in::<T>() {
            _ if !S::SPLIT => rows,
            words if words == 0 || rows == 0 => 0,
            words => (words - 1) * self.stride + rows,
        };
        NonNull::slice_from_raw_parts(self.first.cast(), len)
    }

    /// # Safety
    /// This is the first row of a column that has room for `row`.
    #[inline(always)]
    pub(crate) unsafe fn at(self, row: usize) -> Self {
        // SAFETY: the caller promises that the column has room for the row.
        unsafe { self.add(if S::SPLIT { first_word(row, words_in::<T>()) } else { row }) }
    }

    /// # Safety
    /// The column has room for that row, in the same chunk.
    #[inline(always)]
    pub(crate) unsafe fn add(self, rows: usize) -> Self {
        let rows = if size_of::<T>() == 0 { 0 } else { rows };
        // SAFETY: the caller promises room for the row, which keeps the address within the buffer.
        Self { first: unsafe { self.first.cast::<S::Unit>().add(rows) }.cast(), ..self }
    }

    /// Starts to load a row of the column that begins here, or the first words of a split value. Any row may be named.
    #[inline(always)]
    pub(crate) fn prefetch(self, row: usize) {
        let (unit, units) =
            if S::SPLIT { (first_word(row, words_in::<T>()), words_in::<T>().min(4)) } else { (row, 1) };
        for nth in 0..units {
            let address = self.first.cast::<S::Unit>().as_ptr().wrapping_add(unit).wrapping_add(nth * self.stride);
            prefetch(address.cast(), Reuse::Soon);
        }
    }

    /// It points at a `T` unless the storage is split.
    #[inline(always)]
    pub(crate) fn pointer(self) -> NonNull<T> {
        self.first.cast()
    }

    /// # Safety
    /// As for [`ptr::read`].
    #[inline(always)]
    pub(crate) unsafe fn read(self) -> T {
        // SAFETY: the caller promises a value that may be read, and a split one's words lie `stride` apart.
        unsafe { if S::SPLIT { gather(self.first.as_ptr().cast(), self.stride) } else { self.pointer().read() } }
    }

    /// # Safety
    /// As for [`ptr::write`].
    #[inline(always)]
    pub(crate) unsafe fn write(self, value: T) {
        // SAFETY: the caller promises room that may be written, and a split value's words lie `stride` apart.
        unsafe {
            if S::SPLIT { scatter(value, self.first.as_ptr().cast(), self.stride) } else { self.pointer().write(value) }
        }
    }
}

/// Larger whole values stay in place in a loop: they rarely vectorise, and copying them costs more than it saves.
pub(crate) const COPY_LIMIT: usize = 64;

mod sealed {
    pub trait Sealed {}
}

/// A way to keep values of `T` in a column.
#[allow(missing_docs)]
pub trait Storage<T>: sealed::Sealed + Sized + 'static {
    const SPLIT: bool;
    /// What the column is an array of.
    type Unit: 'static;
    /// As large as a loop's copy of one value may be.
    type Room: 'static;
    /// As large as a `per_chunk` function's copy of its rows.
    type Piece: 'static;
    type Ref<'a>: Deref<Target = T>
    where
        T: 'a;
    type RefMut<'a>: DerefMut<Target = T>
    where
        T: 'a;

    /// # Safety
    /// The place holds a value, which nothing writes for `'a`.
    unsafe fn lend<'a>(place: Place<T, Self>) -> Self::Ref<'a>;

    /// # Safety
    /// The place holds a value, which nothing else touches for `'a`.
    unsafe fn lend_mut<'a>(place: Place<T, Self>, mark: Mark<'a>) -> Self::RefMut<'a>;

    fn reborrow<'a>(guard: &'a mut Self::RefMut<'_>) -> Mut<'a, T>;
    /// Lends a value that lies elsewhere.
    fn guard(value: &T) -> Self::Ref<'_>;
}

/// The storage of an ordinary component: values side by side.
pub struct Whole;

impl sealed::Sealed for Whole {}
impl<T: 'static> Storage<T> for Whole {
    const SPLIT: bool = false;
    type Unit = T;
    type Room = [u8; COPY_LIMIT];
    type Piece = ();
    type Ref<'a> = &'a T;
    type RefMut<'a> = Mut<'a, T>;

    #[inline(always)]
    unsafe fn lend<'a>(place: Place<T, Self>) -> &'a T {
        // SAFETY: the caller promises a value that nothing writes for `'a`.
        unsafe { place.pointer().as_ref() }
    }

    #[inline(always)]
    unsafe fn lend_mut<'a>(place: Place<T, Self>, mark: Mark<'a>) -> Mut<'a, T> {
        // SAFETY: the caller promises a value that nothing else touches for `'a`.
        Mut::new(unsafe { place.pointer().as_mut() }, mark)
    }

    #[inline(always)]
    fn reborrow<'a>(guard: &'a mut Mut<'_, T>) -> Mut<'a, T> {
        guard.reborrow()
    }

    #[inline(always)]
    fn guard(value: &T) -> &T {
        value
    }
}

/// An array for each word.
pub struct Split;

impl sealed::Sealed for Split {}
impl<T: Copy + 'static> Storage<T> for Split {
    const SPLIT: bool = true;
    type Unit = Word;
    type Room = T;
    type Piece = [T; PIECE_ROWS];
    type Ref<'a> = SplitRef<'a, T>;
    type RefMut<'a> = SplitMut<'a, T>;

    #[inline(always)]
    unsafe fn lend<'a>(place: Place<T, Self>) -> SplitRef<'a, T> {
        // SAFETY: the caller promises a value that may be read, and a split type is `Copy`.
        SplitRef(unsafe { place.read() }, PhantomData)
    }

    #[inline(always)]
    unsafe fn lend_mut<'a>(place: Place<T, Self>, mark: Mark<'a>) -> SplitMut<'a, T> {
        // SAFETY: the caller promises sole access to a value for `'a`, and a split type is `Copy`.
        SplitMut { value: unsafe { place.read() }, place, mark, invariant: PhantomData }
    }

    #[inline(always)]
    fn reborrow<'a>(guard: &'a mut SplitMut<'_, T>) -> Mut<'a, T> {
        guard.reborrow()
    }

    #[inline(always)]
    fn guard(value: &T) -> SplitRef<'_, T> {
        SplitRef(*value, PhantomData)
    }
}

/// What a query or [`World::get`](crate::World::get) gives for a split component: a copy that derefs to it.
#[derive(Clone, Copy)]
pub struct SplitRef<'a, T>(T, PhantomData<&'a T>);

/// What a query or [`World::get_mut`](crate::World::get_mut) gives for a split component: a copy that is
/// stored back when this drops. It counts as changed only if it is written.
pub struct SplitMut<'a, T: Copy + 'static> {
    value: T,
    /// Nothing else touches it for `'a`.
    place: Place<T, Split>,
    mark: Mark<'a>,
    invariant: PhantomData<&'a mut T>,
}

impl<T: Copy> SplitMut<'_, T> {
    /// A [`Mut`] to the copy, to pass to a function.
    #[inline(always)]
    pub fn reborrow(&mut self) -> Mut<'_, T> {
        Mut::new(&mut self.value, self.mark.reborrow())
    }

    /// Counts the value as changed without writing it.
    #[inline(always)]
    pub fn set_changed(&mut self) {
        self.mark.set();
    }

    /// Writes `value` only if it differs from the present one, and says whether it did.
    #[inline(always)]
    pub fn set_if_neq(&mut self, value: T) -> bool
    where
        T: PartialEq,
    {
        self.reborrow().set_if_neq(value)
    }

    /// A reference whose writes do not count as changes. An [`Index`](crate::Index) still follows them.
    #[inline(always)]
    pub fn bypass_change_detection(&mut self) -> &mut T {
        self.mark.bypass();
        &mut self.value
    }
}

impl<T: Copy> Drop for SplitMut<'_, T> {
    #[inline(always)]
    fn drop(&mut self) {
        // SAFETY: `lend_mut` was promised the place for as long as this lives.
        unsafe { self.place.write(self.value) };
    }
}

impl<T> Deref for SplitRef<'_, T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T: Copy> Deref for SplitMut<'_, T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        &self.value
    }
}

impl<T: Copy> DerefMut for SplitMut<'_, T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut T {
        self.mark.set();
        &mut self.value
    }
}

impl<T: fmt::Debug> fmt::Debug for SplitRef<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl<T: Copy + fmt::Debug> fmt::Debug for SplitMut<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.value.fmt(f)
    }
}

/// The derive's claim that a `&T` may point at a bitwise copy, because all fields of `T` are `Copy`.
pub struct Plain<T>(bool, PhantomData<fn(T) -> T>);

impl<T> Plain<T> {
    /// Claims nothing.
    pub const UNKNOWN: Self = Self(false, PhantomData);

    /// # Safety
    /// If `all_fields_are_copy`, every field of `T` is `Copy`.
    pub const unsafe fn new(all_fields_are_copy: bool) -> Self {
        Self(all_fields_are_copy, PhantomData)
    }

    pub(crate) const fn is_claimed(&self) -> bool {
        self.0
    }
}
