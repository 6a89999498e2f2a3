//! Values that threads write side by side, each its own.
//!
//! A threaded run cuts its rows into lanes of consecutive spans. Each lane collects its output
//! apart, and reading the lanes in order gives what one thread would have written.

use crate::param::state::Chore;
use crate::storage::cell::SharedCell;
use crate::storage::trim::Peak;
use crate::storage::unwind::HeldPanic;
use std::ptr::NonNull;

/// On cache lines of its own, so that neighbours do not slow each other.
#[derive(Default)]
#[repr(align(128))]
struct Lane<T>(SharedCell<T>);

pub struct Lanes<T> {
    lanes: Vec<Lane<T>>,
    /// Those past this have nothing to hand over.
    in_use: usize,
    /// For lanes that are lists.
    peak: Peak,
}

impl<T: Default> Lanes<T> {
    pub(super) fn one() -> Self {
        Self { lanes: vec![Lane::default()], in_use: 1, peak: Peak::default() }
    }

    pub(super) fn widen(&mut self, lanes: usize) {
        self.in_use = self.in_use.max(lanes);
        self.lanes.resize_with(self.lanes.len().max(lanes), Lane::default);
    }
}

impl<T> Lanes<T> {
    #[inline(always)]
    pub(super) fn pointer(&self, lane: usize) -> NonNull<T> {
        self.lanes[lane].0.pointer()
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = &T> + Clone
    where
        T: Sync,
    {
        self.lanes.iter().map(|lane| lane.0.get())
    }

    pub(super) fn iter_mut(&mut self) -> impl Iterator<Item = &mut T> {
        self.lanes.iter_mut().map(|lane| lane.0.get_mut())
    }

    #[inline]
    pub(super) fn in_use(&mut self) -> impl Iterator<Item = &mut T> {
        self.lanes[..self.in_use].iter_mut().map(|lane| lane.0.get_mut())
    }

    /// Visits the lanes in use, in order, to empty them.
    #[inline]
    pub(super) fn hand_over(&mut self, empty: impl FnMut(&mut T)) {
        self.in_use().for_each(empty);
        self.in_use = 1;
    }
}

impl<T> Lanes<Vec<T>> {
    /// The same for those that hold anything.
    #[inline]
    pub(super) fn hand_over_items(&mut self, mut empty: impl FnMut(&mut Vec<T>)) {
        let mut peak = self.peak;
        self.hand_over(|lane| {
            if !lane.is_empty() {
                peak.note(lane.len());
                empty(lane);
            }
        });
        self.peak = peak;
    }

    /// Does the chores that concern lists of output.
    pub(super) fn attend(&mut self, chore: &Chore<'_>) {
        match *chore {
            Chore::Widen { lanes, .. } => self.widen(lanes),
            Chore::Abort => {
                // Every lane is emptied, whatever panics the destructors bring.
                let mut ignored = HeldPanic::default();
                self.hand_over(|lane| lane.drain(..).for_each(|value| ignored.catch(|| drop(value))));
            }
            Chore::Trim => {
                let peak = std::mem::take(&mut self.peak);
                self.iter_mut().for_each(|lane| { peak }.trim(lane));
            }
            _ => {}
        }
    }
}
