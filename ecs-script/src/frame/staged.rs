//! The results of one call of `update`, while they wait to be written.
//!
//! Workers only read the world. What a call wrote is checked and staged here, and reaches the world once every call of
//! its script has succeeded.

use super::batch::Batch;
use super::metrics::Counters;
use crate::builtin::look::names_picture;
use crate::call::mistakes::{Element, Failure, UnfitValue};
use crate::call::signature::Call;
use crate::call::{Exchange, Vm};
use crate::columns::aligned::AlignedBytes;
use crate::columns::copy::{differs, scatter};
use crate::columns::scalar::ScalarRules;
use crate::columns::segment::entities_of;
use crate::host::link::CallEffects;
use crate::host::view::ScriptView;
use crate::load::program::Program;
use crate::value::handle::is_handle;
use crate::value::id::may_be_rounded_id;
use crate::world::state_columns::{CallState, columns_differ};
use bytemuck::cast_slice;
use ecs::{Entity, Field, ScalarType, ShortText, World};
use std::time::Duration;

/// What a call runs on.
#[derive(Clone, Copy)]
pub(crate) struct CallTarget<'a> {
    pub world: &'a World,
    pub program: &'a Program,
    pub batch: &'a Batch,
    pub view: &'a ScriptView,
}

/// The handle of a spawn that a call has stored in an entity's field, which gets the id once there is one.
pub(crate) struct StoredHandle {
    pub entity: Entity,
    pub field: Field,
    pub handle: f64,
}

/// What a call wrote and asked for. Its buffers are reused from frame to frame.
#[derive(Default)]
pub(crate) struct Staged {
    /// By column; empty for one that has not changed.
    values: Vec<AlignedBytes>,
    state: CallState,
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
        let CallTarget { world, program, batch, .. } = target;
        self.values.resize_with(program.signature.columns.len(), AlignedBytes::default);
        self.state.gather(&program.state, world, &batch.segments, batch.count);
        self.skipped_rows.clear();
        self.possible_ids.clear();
        self.first_skipped = None;
        vm.call(&target.program.signature, call, &mut Copier { target, staged: self, counters })
    }

    /// Fails the call for a bad store, unless the script skips such rows.
    pub fn reject(&mut self, target: CallTarget<'_>, element: Element, value: UnfitValue) -> Result<(), Failure> {
        if !target.view.skips_bad_rows {
            return Err(Failure::Stored(element, value));
        }
        self.skipped_rows.push(element.row);
        self.first_skipped.get_or_insert((element, value));
        Ok(())
    }

    /// Gives the rejected rows their old values.
    pub fn undo_skipped_rows(&mut self, target: CallTarget<'_>) {
        self.skipped_rows.sort_unstable();
        self.skipped_rows.dedup();
        for (column, values) in self.values.iter_mut().enumerate().filter(|_| !self.skipped_rows.is_empty()) {
            let (values, size) = (values.bytes_mut(), target.program.signature.columns[column].scalar.size());
            if !values.is_empty() {
                let old = self.scratch.resize(values.len());
                read_old(target, &self.state, column, old);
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
    pub fn commit(
        &self,
        world: &mut World,
        program: &Program,
        batch: &Batch,
        counters: &mut Counters,
        handles: &mut Vec<StoredHandle>,
    ) {
        let mut new_state = Vec::new();
        for (index, _) in program.signature.writable() {
            let values = self.values[index].bytes();
            counters.dirty += values.len();
            if values.is_empty() {
                counters.skipped += 1;
            } else if let Some(field) = field_of(program, index) {
                scatter(field, world, &batch.segments, values);
                if has_handles(field, values) {
                    let mut ids = cast_slice::<u8, f64>(values).iter().copied();
                    entities_of(world, &batch.segments, |entity| {
                        let handle = ids.next().filter(|&id| is_handle(id));
                        handles.extend(handle.map(|handle| StoredHandle { entity, field: field.clone(), handle }));
                    });
                }
            } else {
                new_state.push((index - program.columns.len(), cast_slice(values)));
            }
        }
        self.state.scatter(&program.state, world, &batch.segments, &new_state);
    }

    /// Whether the call changed no column and asked for no effect.
    pub fn is_empty(&self) -> bool {
        self.values.iter().all(|values| values.bytes().is_empty()) && self.requested.effects.is_empty()
    }

    /// The bytes of the changed columns, and of the old state.
    pub fn memory(&self) -> usize {
        self.values.iter().map(|values| values.bytes().len()).sum::<usize>() + self.state.bytes()
    }
}

/// The field behind a writable column, unless that is one of `state`.
fn field_of(program: &Program, column: usize) -> Option<&Field> {
    program.columns.get(column)?.field()
}

fn has_handles(field: &Field, values: &[u8]) -> bool {
    field.scalar() == ScalarType::Entity && cast_slice::<u8, f64>(values).iter().any(|&id| is_handle(id))
}

/// Copies a column as it was before the call.
fn read_old(target: CallTarget<'_>, state: &CallState, column: usize, values: &mut [u8]) {
    match target.program.columns.get(column) {
        Some(column) => column.gather(target.world, &target.batch.segments, values),
        None => values.copy_from_slice(cast_slice(state.column(column - target.program.columns.len()))),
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
        match self.target.batch.kept_read(column) {
            // A sample has only the first rows.
            Some(kept) => values.copy_from_slice(&kept.bytes()[..values.len()]),
            None => read_old(self.target, &self.staged.state, column, values),
        }
        self.counters.copied_in += values.len();
    }

    fn collect(&mut self, column: usize, values: &[u8]) -> Result<(), Failure> {
        let CallTarget { world, program, batch, view } = self.target;
        self.counters.copied_out += values.len();
        let (field, staged) = (field_of(program, column), &mut self.staged.values[column]);
        let is_changed = match field {
            Some(field) => has_handles(field, values) || differs(field, world, &batch.segments, values),
            None => columns_differ(self.staged.state.column(column - program.columns.len()), cast_slice(values)),
        };
        if !is_changed {
            staged.resize(0);
            return Ok(());
        }
        let scalar = program.signature.columns[column].scalar;
        let (size, has_pictures) = (scalar.size(), field.is_some_and(names_picture));
        if scalar.copy_and_check(values, staged.resize(values.len())) && !has_pictures {
            return Ok(());
        }
        let may_be_id = |it: &[u8]| scalar == ScalarType::F32 && may_be_rounded_id(bytemuck::pod_read_unaligned(it));
        if scalar.are_sound(values) && !values.chunks(size).any(may_be_id) && !has_pictures {
            return Ok(());
        }
        // What the component held already is not the script's doing.
        let mut old = AlignedBytes::default();
        read_old(self.target, &self.staged.state, column, old.resize(values.len()));
        for (row, (new, old)) in values.chunks(size).zip(old.bytes().chunks(size)).enumerate() {
            if !scalar.are_sound(new) && !scalar.are_alike(new, old) {
                self.reject(Element { column, row }, UnfitValue::Other(scalar.flaw(new)))?;
            } else if may_be_id(new) && new != old {
                self.staged.possible_ids.push(Element { column, row });
            } else if has_pictures && new != old {
                let path = ShortText::from_padded(new);
                if let Err(problem) = view.frame.pictures.check(&path) {
                    self.reject(Element { column, row }, UnfitValue::Picture(path.to_string(), problem))?;
                }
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
