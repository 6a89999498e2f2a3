//! The results of one call of `update`, while they wait to be written.
//!
//! Workers only read the world. What a call wrote is checked and staged here, and reaches the world once every call of
//! its script has succeeded.

use super::batch::Batch;
use super::metrics::Counters;
use crate::call::mistakes::{Element, Failure, UnfitValue};
use crate::call::signature::Call;
use crate::call::{Exchange, Vm};
use crate::columns::aligned::AlignedBytes;
use crate::columns::scalar::ScalarRules;
use crate::host::link::CallEffects;
use crate::load::program::Program;
use crate::value::id::may_be_rounded_id;
use ecs::{ScalarType, World};
use std::time::Duration;

/// What a call runs on.
#[derive(Clone, Copy)]
pub(crate) struct CallTarget<'a> {
    pub world: &'a World,
    pub program: &'a Program,
    pub batch: &'a Batch,
    pub skips_bad_rows: bool,
}

/// What a call wrote and asked for. Its buffers are reused from frame to frame.
#[derive(Default)]
pub(crate) struct Staged {
    /// By column; empty for one that has not changed.
    values: Vec<AlignedBytes>,
    scratch: AlignedBytes,
    pub requested: CallEffects,
    /// The rows that keep their old values, and the first bad store among them.
    pub skipped_rows: Vec<usize>,
    pub first_skipped: Option<(Element, UnfitValue)>,
    /// The changed `f32`s that may be ids, rounded before the host could see them. They come column by column.
    pub possible_ids: Vec<Element>,
}

impl Staged {
    /// Runs one call and keeps what it wrote.
    pub fn run(
        &mut self,
        vm: &mut dyn Vm,
        target: CallTarget<'_>,
        call: &Call,
        counters: &mut Counters,
    ) -> Result<(), Failure> {
        self.values.resize_with(target.program.columns.len(), AlignedBytes::default);
        self.skipped_rows.clear();
        self.possible_ids.clear();
        self.first_skipped = None;
        vm.call(&target.program.signature, call, &mut Copier { target, staged: self, counters })
    }

    /// Fails the call for a bad store, unless the script skips such rows.
    pub fn reject(&mut self, target: CallTarget<'_>, element: Element, value: UnfitValue) -> Result<(), Failure> {
        if !target.skips_bad_rows {
            return Err(Failure::Stored(element, value));
        }
        self.skipped_rows.push(element.row);
        self.first_skipped.get_or_insert((element, value));
        Ok(())
    }

    /// Gives the rejected rows their old values.
    pub fn undo_skipped_rows(&mut self, CallTarget { world, program, batch, .. }: CallTarget<'_>) {
        self.skipped_rows.sort_unstable();
        self.skipped_rows.dedup();
        for (values, column) in self.values.iter_mut().zip(&program.columns) {
            let (values, size) = (values.bytes_mut(), column.scalar().size());
            if !values.is_empty() && !self.skipped_rows.is_empty() {
                let old = self.scratch.resize(values.len());
                column.gather(world, &batch.segments, old);
                for element in self.skipped_rows.iter().map(|row| row * size..(row + 1) * size) {
                    values[element.clone()].copy_from_slice(&old[element]);
                }
            }
        }
    }

    /// Whether another run of the same call wrote and asked for the same.
    pub fn is_like(&self, other: &Self) -> bool {
        let [own, others] = [self, other].map(|staged| staged.values.iter().map(AlignedBytes::bytes));
        own.eq(others) && self.requested.effects == other.requested.effects
    }

    /// Writes the changed columns to the world.
    pub fn commit(&self, world: &mut World, program: &Program, batch: &Batch, counters: &mut Counters) {
        for (index, _) in program.signature.writable() {
            let (column, values) = (&program.columns[index], self.values[index].bytes());
            if values.is_empty() {
                counters.skipped += 1;
                continue;
            }
            column.scatter(world, &batch.segments, values);
            counters.dirty += values.len();
        }
    }

    /// Whether the call changed no column and asked for no effect.
    pub fn is_empty(&self) -> bool {
        self.memory() == 0 && self.requested.effects.is_empty()
    }

    /// The bytes of the changed columns.
    pub fn memory(&self) -> usize {
        self.values.iter().map(|values| values.bytes().len()).sum()
    }
}

/// Moves the columns of one call from the world to the VM, and from the VM into `staged`.
struct Copier<'a> {
    target: CallTarget<'a>,
    staged: &'a mut Staged,
    counters: &'a mut Counters,
}

impl Exchange for Copier<'_> {
    fn provide(&mut self, column: usize, values: &mut [u8]) {
        let CallTarget { world, program, batch, .. } = self.target;
        match batch.kept_read(column) {
            // A sample has only the first rows.
            Some(kept) => values.copy_from_slice(&kept.bytes()[..values.len()]),
            None => program.columns[column].gather(world, &batch.segments, values),
        }
        self.counters.copied_in += values.len();
    }

    fn collect(&mut self, column: usize, values: &[u8]) -> Result<(), Failure> {
        let CallTarget { world, program, batch, .. } = self.target;
        self.counters.copied_out += values.len();
        let (field, staged) = (&program.columns[column], &mut self.staged.values[column]);
        if !field.differs(world, &batch.segments, values) {
            staged.resize(0);
            return Ok(());
        }
        staged.resize(values.len()).copy_from_slice(values);
        let (scalar, size) = (field.scalar(), field.scalar().size());
        if scalar.are_ordinary(values) {
            return Ok(());
        }
        let may_be_id = |it: &[u8]| scalar == ScalarType::F32 && may_be_rounded_id(bytemuck::pod_read_unaligned(it));
        if scalar.are_sound(values) && !values.chunks(size).any(may_be_id) {
            return Ok(());
        }
        // What the component held already is not the script's doing.
        let mut old = AlignedBytes::default();
        field.gather(world, &batch.segments, old.resize(values.len()));
        for (row, (new, old)) in values.chunks(size).zip(old.bytes().chunks(size)).enumerate() {
            if !scalar.are_sound(new) && !scalar.are_alike(new, old) {
                self.reject(Element { column, row }, UnfitValue::Other(scalar.flaw(new)))?;
            } else if may_be_id(new) && new != old {
                self.staged.possible_ids.push(Element { column, row });
            }
        }
        Ok(())
    }

    fn reject(&mut self, element: Element, value: UnfitValue) -> Result<(), Failure> {
        self.staged.reject(self.target, element, value)
    }

    fn ran_for(&mut self, time: Duration) {
        self.counters.run += time;
    }
}
