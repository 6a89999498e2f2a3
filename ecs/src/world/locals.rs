//! The value of a `Local`, which its system shares with saves and snapshots.
//!
//! A run borrows it between [`LocalCell::lend`] and [`LocalCell::take_back`]. At any other time it is reached under
//! the cell's lock. A system that holds the world may save it in mid-run, so it leaves a copy behind.

use crate::storage::cell::SharedCell;
use crate::storage::consents::Consents;
use crate::storage::copies::Copies;
use crate::types::descriptor::Descriptor;
use std::any::Any;
use std::ptr::NonNull;
use std::sync::{Mutex, MutexGuard, PoisonError};

type Value = Box<dyn Any + Send>;

pub struct LocalCell {
    pub(crate) ty: &'static Descriptor,
    value: SharedCell<Value>,
    loan: Mutex<Loan>,
    /// Takes the first of some copies of the value.
    box_copy: fn(&mut Copies) -> Option<Value>,
}

#[derive(Default)]
struct Loan {
    is_lent: bool,
    /// Whether `copy` is of the value that was lent. Otherwise it only keeps its memory.
    is_copied: bool,
    copy: Option<Value>,
}

impl LocalCell {
    pub(crate) fn new<T: Send + 'static>(value: T) -> Self {
        Self::of_boxed(Descriptor::plain::<T>(), Box::new(value), |copies| Some(Box::new(copies.values().pop::<T>()?)))
    }

    fn of_boxed(ty: &'static Descriptor, value: Value, box_copy: fn(&mut Copies) -> Option<Value>) -> Self {
        Self { ty, value: SharedCell::new(value), loan: Mutex::default(), box_copy }
    }

    /// `None` if the type is not known to clone.
    fn clone_boxed(&self, value: &dyn Any, consents: &Consents) -> Option<Value> {
        let mut copies = Copies::new(self.ty, consents)?;
        copies.push(value);
        (self.box_copy)(&mut copies)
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
        let saved = consents.filter(|consents| !consents.leaves_out(self.ty));
        loan.is_copied = false;
        if let Some((consents, codec)) = saved.and_then(|it| Some((it, it.codecs.get(&self.ty.id())?))) {
            if !loan.copy.as_mut().is_some_and(|copy| consents.clone_value(&mut **copy, value)) {
                let by_saving = || (codec.decode)(&(codec.encode)(value).ok()?);
                loan.copy = self.clone_boxed(value, consents).or_else(by_saving);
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

    pub(super) fn capture(&self, into: &mut Copies) {
        self.with(|value| into.push(&**value));
    }

    /// Leaves the old value among the copies.
    pub(super) fn swap(&self, copies: &mut Copies) {
        self.with(|value| copies.values().swap_first(&mut **value));
    }
}
