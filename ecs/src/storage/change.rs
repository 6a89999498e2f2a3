//! `Mut`: a mutable reference that records being written.

use super::dirty::DirtyRows;
use std::fmt;
use std::ops::{Deref, DerefMut};

/// How many `Mut`s into one column can be alive at once. Many may go to different threads, and so
/// must mark their rows with locked instructions.
#[derive(Clone, Copy)]
pub enum Writers {
    One,
    Many,
}

/// What the calls of a loop have done to one value. Only `Changed` has its low bit set.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u8)]
pub enum Touch {
    Untouched = 0,
    Changed = 1,
    /// It may have been written, but only through `bypass_change_detection`.
    Bypassed = 2,
}

/// Where a write is recorded.
pub enum Mark<'a> {
    /// A local of the loop, which stays in a register and lets the loop vectorise.
    Flag(&'a mut Touch),
    /// Whether a resource has changed.
    Resource(&'a mut bool),
    /// A row of a column, if anybody watches that.
    Row { marks: Option<&'a DirtyRows>, row: u32, writers: Writers },
}

impl Mark<'_> {
    #[inline(always)]
    pub(super) fn set(&mut self) {
        match *self {
            Mark::Flag(ref mut flag) => **flag = Touch::Changed,
            Mark::Resource(ref mut is_changed) => **is_changed = true,
            Mark::Row { marks: None, .. } => {}
            Mark::Row { marks: Some(marks), row, writers: Writers::One } => marks.set(row as usize),
            Mark::Row { marks: Some(marks), row, writers: Writers::Many } => marks.set_shared(row as usize),
        }
    }

    /// Records a write that change filters must not see, but an index must.
    #[inline(always)]
    pub(super) fn bypass(&mut self) {
        match *self {
            Mark::Flag(ref mut flag) => {
                **flag = if **flag == Touch::Changed { Touch::Changed } else { Touch::Bypassed }
            }
            Mark::Row { marks: Some(marks), .. } => marks.note_unmarked_write(),
            Mark::Row { marks: None, .. } | Mark::Resource(_) => {}
        }
    }

    #[inline(always)]
    pub(super) fn reborrow(&mut self) -> Mark<'_> {
        match *self {
            Mark::Flag(ref mut flag) => Mark::Flag(flag),
            Mark::Resource(ref mut is_changed) => Mark::Resource(is_changed),
            Mark::Row { marks, row, writers } => Mark::Row { marks, row, writers },
        }
    }
}

/// A mutable reference that counts as a change only if it is written through.
///
/// ```
/// # use ecs::prelude::*;
/// # #[derive(Component)] struct Health(i32);
/// #[system]
/// fn heal(mut health: Mut<Health>) {
///     if health.0 < 100 {
///         health.0 += 1; // Only these rows pass `Changed<Health>`.
///     }
/// }
/// ```
pub struct Mut<'a, T> {
    value: &'a mut T,
    mark: Mark<'a>,
}

impl<'a, T> Mut<'a, T> {
    #[inline(always)]
    pub(crate) fn new(value: &'a mut T, mark: Mark<'a>) -> Self {
        Self { value, mark }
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
        let differs = *self.value != value;
        if differs {
            **self = value;
        }
        differs
    }

    /// The plain reference. The value counts as changed.
    #[inline(always)]
    pub fn into_inner(mut self) -> &'a mut T {
        self.set_changed();
        self.value
    }

    /// A reference whose writes do not count as changes. An [`Index`](crate::Index) still follows them.
    #[inline(always)]
    pub fn bypass_change_detection(&mut self) -> &mut T {
        self.mark.bypass();
        self.value
    }

    /// Stores a value with no branch, and records what was done to it. If it is `Untouched`, it must equal the old one.
    #[inline(always)]
    pub(crate) fn store(&mut self, value: T, touch: Touch) {
        *self.value = value;
        match (&mut self.mark, touch) {
            // A lane's write-back always finds this, and so is a plain store.
            (Mark::Flag(flag @ Touch::Untouched), _) => **flag = touch,
            (mark, Touch::Changed) => mark.set(),
            (mark, Touch::Bypassed) => mark.bypass(),
            (_, Touch::Untouched) => {}
        }
    }

    /// A shorter-lived `Mut` to the same value, to pass to a function.
    #[inline(always)]
    pub fn reborrow(&mut self) -> Mut<'_, T> {
        Mut { value: self.value, mark: self.mark.reborrow() }
    }
}

// For a receiver with a lifetime rustc ignores `on_unimplemented`, but it quotes this line.
pub trait UseAChangedFilter {} // Instead, take `Ref<T>`, write `#[system(Changed<T>)]`, or ask a `Query<(), Changed<T>>`.

// The bound never holds, so these only word the error, and hide no method of `T`.
#[doc(hidden)]
impl<T: UseAChangedFilter> Mut<'_, T> {
    pub fn is_changed(&self) -> bool {
        unreachable!()
    }

    pub fn is_added(&self) -> bool {
        unreachable!()
    }
}

impl<T> Deref for Mut<'_, T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        self.value
    }
}

impl<T> DerefMut for Mut<'_, T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut T {
        self.set_changed();
        self.value
    }
}

impl<T> AsRef<T> for Mut<'_, T> {
    #[inline(always)]
    fn as_ref(&self) -> &T {
        self
    }
}

impl<T> AsMut<T> for Mut<'_, T> {
    #[inline(always)]
    fn as_mut(&mut self) -> &mut T {
        self
    }
}

impl<T: fmt::Debug> fmt::Debug for Mut<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.value.fmt(f)
    }
}
