//! `Local`: state that belongs to one system.

use super::lend::{lend, one_written_value};
use super::wrapper::acts_as_value;
use crate::param::hoist::Unique;
use crate::param::site::{Call, Site};
use crate::param::state::{Setup, State};
use crate::param::steps::{Param, Sealed, no_context, same_for_all_lanes, stores_back};
use crate::rules::term::Term;
use crate::storage::held::WriteHold;
use crate::storage::place::Place;
use crate::world::locals::LocalCell;
use std::ptr::NonNull;
use std::sync::Arc;

/// State that is private to one system and lasts from run to run. It starts as `T::default()`, and
/// makes a loop serial. Saves and snapshots hold it, so give `T` serde's traits and `Clone`, or declare it transient.
pub struct Local<'a, T> {
    value: &'a mut T,
}
acts_as_value!(Local);

/// The system's reader lends the cell to each run.
pub struct LocalState(Arc<LocalCell>);

impl LocalState {
    fn new(setup: &mut Setup<'_>, cell: LocalCell) -> Self {
        Self(Arc::clone(setup.reader.locals.push_mut(Arc::new(cell))))
    }
}

impl State for LocalState {
    const IS_INERT: bool = true;
}

lend! {
    // SAFETY: the value belongs to this system alone, and a `Local` makes a loop serial.
    unsafe impl [T: Default + Send + 'static] Local<'static, T> => Local<'a, T>, Term::Local;
    init |setup| -> LocalState { LocalState::new(setup, LocalCell::new(T::default())) }
    open |state, _| -> Unique<T> {
        // SAFETY: a node lends its reader's cells to each run that begins, and a loop with a `Local` is serial.
        let value = unsafe { state.0.pointer().as_mut() };
        Unique(NonNull::from(value.downcast_mut::<T>().expect("a `Local` keeps its type")))
    }
    one_written_value!(Local<T>);
}
