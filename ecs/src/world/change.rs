//! `Mut`: a mutable reference that records being written.

use crate::storage::ReaderId;
use crate::storage::dirty::DirtyRows;
use std::fmt;
use std::ops::{Deref, DerefMut};

/// How many `Mut`s into one column can be alive at once. Many may go to different threads, and so
/// must mark their rows with locked instructions.
#[derive(Clone, Copy)]
pub enum Writers {
    One,
    Many,
}

/// Where a write is recorded.
pub(crate) enum Mark<'a> {
    /// A local of the loop, which stays in a register and lets the loop vectorise.
    Flag(&'a mut bool),
    /// A row of a column, for every reader but the writer.
    Row { readers: &'a [DirtyRows], row: u32, writer: ReaderId, writers: Writers },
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
        match &mut self.mark {
            Mark::Flag(flag) => **flag = true,
            // Apart, so that the compiler does not work out a row's bit before it knows of a reader.
            Mark::Row { readers: [], .. } => {}
            &mut Mark::Row { readers, row, writer, writers } => {
                for dirty in readers {
                    match writers {
                        _ if dirty.reader() == writer => {}
                        Writers::One => dirty.set(row as usize),
                        Writers::Many => dirty.set_shared(row as usize),
                    }
                }
            }
        }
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

    /// A reference whose writes do not count as changes.
    #[inline(always)]
    pub fn bypass_change_detection(&mut self) -> &mut T {
        self.value
    }

    /// A shorter-lived `Mut` to the same value, to pass to a function.
    #[inline(always)]
    pub fn reborrow(&mut self) -> Mut<'_, T> {
        let mark = match &mut self.mark {
            Mark::Flag(flag) => Mark::Flag(flag),
            &mut Mark::Row { readers, row, writer, writers } => Mark::Row { readers, row, writer, writers },
        };
        Mut { value: self.value, mark }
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
