//! The state of the entities that share a binding, as one column for each field.
//!
//! An entity owns a row of the table, from the first run of its scripts until its `BatchScript` is dropped or gets
//! another binding. The table travels with the binding, so `BatchScript::state` needs no world.

use std::sync::{PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

#[derive(Default)]
pub(crate) struct StateTable(RwLock<Rows>);

#[derive(Default)]
pub(super) struct Rows {
    /// All have one length.
    pub columns: Vec<Vec<f32>>,
    /// The rows that no entity owns.
    free: Vec<u32>,
}

// The rows are valid at every step, so a panic elsewhere does not matter.
impl StateTable {
    pub(super) fn read(&self) -> RwLockReadGuard<'_, Rows> {
        self.0.read().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn write(&self) -> RwLockWriteGuard<'_, Rows> {
        self.0.write().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Rows {
    /// Stores a value for each field, of which there is at least one, and returns their row.
    pub fn add(&mut self, values: &[f32]) -> u32 {
        self.columns.resize(values.len(), Vec::new());
        let row = self.free.pop().unwrap_or_else(|| {
            self.columns.iter_mut().for_each(|column| column.push(0.0));
            u32::try_from(self.columns[0].len() - 1).expect("there are fewer than 2^32 entities")
        });
        self.columns.iter_mut().zip(values).for_each(|(column, &value)| column[row as usize] = value);
        row
    }

    pub fn release(&mut self, row: u32) {
        self.free.push(row);
        // The next entities then get rows in order again, as after a restore.
        if self.free.len() == self.columns[0].len() {
            self.free.clear();
            self.columns.iter_mut().for_each(Vec::clear);
        }
    }
}
