//! The value of a `Local`, which its system shares with saves and snapshots.
//!
//! A run borrows it between [`LocalCell::lend`] and [`LocalCell::take_back`]. At any other time it is reached under
//! the cell's lock. A system that holds the world may save it in mid-run, so it leaves a copy behind.

use crate::storage::cell::SharedCell;
use crate::storage::cloning::{Consents, Copies, Facts};
use std::any::Any;
use std::marker::PhantomData;
use std::ptr::NonNull;
use std::sync::{Mutex, MutexGuard, PoisonError};

type Value = Box<dyn Any + Send>;

pub struct LocalCell {
    pub(crate) facts: Facts,
    value: SharedCell<Value>,
    loan: Mutex<Loan>,
    typed: &'static dyn Typed,
}

#[derive(Default)]
struct Loan {
    is_lent: bool,
    /// Whether `copy` is of the value that was lent. Otherwise it only keeps its memory.
    is_copied: bool,
    copy: Option<Value>,
}

/// What a cell does that needs its type.
trait Typed: Send + Sync {
    fn new_copies(&self, consents: &Consents) -> Option<Copies>;
    fn capture(&self, value: &dyn Any, into: &mut Copies);
    fn swap(&self, value: &mut dyn Any, copies: &mut Copies);
    fn clone_boxed(&self, value: &dyn Any, consents: &Consents) -> Option<Value>;
}

impl<T: Send + 'static> Typed for PhantomData<fn() -> T> {
    fn new_copies(&self, consents: &Consents) -> Option<Copies> {
        consents.clone_of::<T>(None).map(Copies::new)
    }

    fn capture(&self, value: &dyn Any, into: &mut Copies) {
        into.extend(value.downcast_ref::<T>());
    }

    fn swap(&self, value: &mut dyn Any, copies: &mut Copies) {
        if let (Some(value), Some(copy)) = (value.downcast_mut::<T>(), copies.values().first_mut()) {
            std::mem::swap(value, copy);
        }
    }

    fn clone_boxed(&self, value: &dyn Any, consents: &Consents) -> Option<Value> {
        Some(Box::new(consents.clone_of::<T>(None)?(value.downcast_ref()?)))
    }
}

impl LocalCell {
    pub(crate) fn new<T: Send + 'static>(value: T) -> Self {
        let (value, typed) = (SharedCell::new(Box::new(value) as Value), &PhantomData::<fn() -> T>);
        Self { facts: Facts::of::<T>(false), value, loan: Mutex::default(), typed }
    }

    fn lock(&self) -> MutexGuard<'_, Loan> {
        self.loan.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// With consents, it first makes the copy that a save would get, if that could write it.
    pub(super) fn lend(&self, consents: Option<&Consents>) {
        let mut loan = self.lock();
        assert!(!loan.is_lent, "a system does not run within itself");
        // SAFETY: the lock is held, and no run has the value.
        let value: &dyn Any = unsafe { &**self.value.pointer().as_ptr() };
        let saved = consents.filter(|consents| !self.facts.is_left_out(consents));
        loan.is_copied = false;
        if let Some((consents, codec)) = saved.and_then(|it| Some((it, it.codecs.get(&self.facts.id)?))) {
            if !loan.copy.as_mut().is_some_and(|copy| consents.clone_value(&mut **copy, value)) {
                let by_saving = || (codec.decode)(&(codec.encode)(value).ok()?);
                loan.copy = self.typed.clone_boxed(value, consents).or_else(by_saving);
            }
            loan.is_copied = loan.copy.is_some();
        }
        loan.is_lent = true;
    }

    pub(super) fn take_back(&self) {
        self.lock().is_lent = false;
    }

    /// The value, which the run that it is lent to may use.
    #[inline(always)]
    pub(crate) fn pointer(&self) -> NonNull<Value> {
        self.value.pointer()
    }

    /// Lends the value, or the copy that a running system has left. `None` if there is neither.
    pub(crate) fn with<R>(&self, action: impl FnOnce(&mut Value) -> R) -> Option<R> {
        match &mut *self.lock() {
            // SAFETY: the lock is held, and no run has the value.
            Loan { is_lent: false, .. } => Some(action(unsafe { self.value.pointer().as_mut() })),
            Loan { is_copied, copy, .. } => copy.as_mut().filter(|_| *is_copied).map(action),
        }
    }

    /// The same for a caller that knows the type, and that its system is not running.
    pub(crate) fn with_value<T: 'static, R>(&self, action: impl FnOnce(&mut T) -> R) -> R {
        self.with(|value| action(value.downcast_mut().expect("a `Local` keeps its type"))).expect("it is not lent")
    }

    pub(super) fn new_copies(&self, consents: &Consents) -> Option<Copies> {
        self.typed.new_copies(consents)
    }

    pub(super) fn capture(&self, into: &mut Copies) {
        self.with(|value| self.typed.capture(&**value, into));
    }

    /// Leaves the old value among the copies.
    pub(super) fn swap(&self, copies: &mut Copies) {
        self.with(|value| self.typed.swap(&mut **value, copies));
    }
}
