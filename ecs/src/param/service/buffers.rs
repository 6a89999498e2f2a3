//! Values that threads write side by side, each its own.
//!
//! A threaded run cuts its rows into segments of consecutive spans. Each segment has a buffer for its output, and
//! reading the buffers in order gives what one thread would have written.

use crate::param::state::Chore;
use crate::storage::cell::SharedCell;
use crate::storage::trim::Peak;
use crate::unwind::HeldPanic;
use std::ptr::NonNull;

/// On cache lines of its own, so that neighbours do not slow each other.
#[derive(Default)]
#[repr(align(128))]
struct Padded<T>(SharedCell<T>);

pub struct Buffers<T> {
    buffers: Vec<Padded<T>>,
    /// Those past this have nothing to hand over.
    in_use: usize,
    /// For buffers that are lists.
    peak: Peak,
}

impl<T: Default> Buffers<T> {
    pub(super) fn one() -> Self {
        Self { buffers: vec![Padded::default()], in_use: 1, peak: Peak::default() }
    }

    pub(super) fn widen(&mut self, buffers: usize) {
        self.in_use = self.in_use.max(buffers);
        self.buffers.resize_with(self.buffers.len().max(buffers), Padded::default);
    }
}

impl<T> Buffers<T> {
    #[inline(always)]
    pub(super) fn pointer(&self, buffer: usize) -> NonNull<T> {
        self.buffers[buffer].0.pointer()
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = &T> + Clone
    where
        T: Sync,
    {
        self.buffers.iter().map(|buffer| buffer.0.get())
    }

    pub(super) fn iter_mut(&mut self) -> impl Iterator<Item = &mut T> {
        self.buffers.iter_mut().map(|buffer| buffer.0.get_mut())
    }

    #[inline]
    pub(super) fn in_use(&mut self) -> impl Iterator<Item = &mut T> {
        self.buffers[..self.in_use].iter_mut().map(|buffer| buffer.0.get_mut())
    }

    /// Visits the buffers in use, in order, to empty them.
    #[inline]
    pub(super) fn hand_over(&mut self, empty: impl FnMut(&mut T)) {
        self.in_use().for_each(empty);
        self.in_use = 1;
    }
}

impl<T> Buffers<Vec<T>> {
    /// The same for those that hold anything.
    #[inline]
    pub(super) fn hand_over_items(&mut self, mut empty: impl FnMut(&mut Vec<T>)) {
        let mut peak = self.peak;
        self.hand_over(|buffer| {
            if !buffer.is_empty() {
                peak.note(buffer.len());
                empty(buffer);
            }
        });
        self.peak = peak;
    }

    /// Does the chores that concern lists of output.
    pub(super) fn attend(&mut self, chore: &Chore<'_>) {
        match *chore {
            Chore::Widen { segments, .. } => self.widen(segments),
            Chore::Abort => {
                // Every buffer is emptied, whatever panics the destructors bring.
                let mut ignored = HeldPanic::default();
                self.hand_over(|buffer| buffer.drain(..).for_each(|value| ignored.catch(|| drop(value))));
            }
            Chore::Trim => {
                let peak = std::mem::take(&mut self.peak);
                self.iter_mut().for_each(|buffer| { peak }.trim(buffer));
            }
            _ => {}
        }
    }
}
