//! The `state` of one script as columns.
//!
//! At rest the values are inside each entity's [`BatchScript`], where clones, files and `BatchScript::state` find them.
//! Reaching an entity's values costs more than copying them, so one pass turns all the fields into columns, and one
//! turns them back. Both take the entities in runs that share a binding, and so keep each field in the same slot.

use super::batch_script::{BatchScript, Binding, ScriptId, count_bound_to};
use crate::columns::segment::{RowSet, Segment};
use ecs::{ColumnMut, World};
use std::ops::Range;
use std::sync::Arc;

/// The most fields that one loop moves. A script with more takes several.
const WIDEST: usize = 8;

/// Calls a function that is generic over a number of fields.
macro_rules! by_width {
    ($width:expr, $function:ident $arguments:tt) => {
        by_width!($width, $function $arguments, 1 2 3 4 5 6 7 8)
    };
    ($width:expr, $function:ident $arguments:tt, $($each:literal)*) => {
        match $width {
            $($each => $function::<$each> $arguments,)*
            _ => unreachable!("a loop moves from 1 to `WIDEST` fields"),
        }
    };
}

/// The values of a call are one list: all of the first field, then all of the second, and so on.
pub(crate) struct StateColumns {
    pub script: ScriptId,
    /// Each with the default for an entity that does not have it yet.
    pub fields: Vec<(String, f32)>,
}

/// For the bindings that a pass has met last, the slot of the script's first field, if the others follow it in order.
#[derive(Default)]
struct FirstSlots(Vec<(Arc<Binding>, Option<usize>)>);

impl FirstSlots {
    const KEPT: usize = 8;

    #[inline]
    fn of(&mut self, entity: &BatchScript, columns: &StateColumns) -> Option<usize> {
        match self.0.iter().find(|known| Arc::ptr_eq(&known.0, &entity.binding)) {
            Some(known) => known.1,
            None => self.look_up(entity, columns),
        }
    }

    #[cold]
    fn look_up(&mut self, entity: &BatchScript, StateColumns { script, fields }: &StateColumns) -> Option<usize> {
        let first = entity.slot(script, &fields[0].0).filter(|&first| {
            let names = entity.fields().skip(first).take(fields.len());
            names.eq(fields.iter().map(|(name, _)| (script, name)))
        });
        self.0.truncate(Self::KEPT - 1);
        self.0.insert(0, (Arc::clone(&entity.binding), first));
        first
    }
}

/// The rows of a segment as ranges.
fn ranges(rows: &RowSet) -> impl Iterator<Item = Range<usize>> {
    let (span, picked) = match rows {
        RowSet::Span(span) => (Some(span.clone()), &[][..]),
        RowSet::Picked(picked) => (None, &picked[..]),
    };
    span.into_iter().chain(picked.chunk_by(|a, b| a + 1 == *b).map(|rows| rows[0]..rows[0] + rows.len()))
}

impl StateColumns {
    /// Copies all the columns out of the world.
    pub fn gather(&self, world: &World, segments: &[Segment], values: &mut [f32]) {
        let Some(count) = values.len().checked_div(self.fields.len()) else { return };
        let (mut first_slots, mut at) = (FirstSlots::default(), 0);
        for segment in segments {
            let entities = segment.archetype_in(world).column::<BatchScript>().expect("the rows have a script");
            for mut rest in ranges(&segment.rows).map(|rows| &entities[rows]) {
                while let Some(entity) = rest.first() {
                    let run = rest.split_off(..count_bound_to(&entity.binding, rest)).expect("they were counted");
                    match first_slots.of(entity, self) {
                        Some(first) => {
                            for (block, slot) in values.chunks_mut(WIDEST * count).zip((first..).step_by(WIDEST)) {
                                let width = (first + self.fields.len() - slot).min(WIDEST);
                                by_width!(width, read_run(run, slot, &mut block[at..], count));
                            }
                        }
                        None => self.read_by_name(run, &mut values[at..], count),
                    }
                    at += run.len();
                }
            }
        }
    }

    /// Copies them into the world. Only the entities in which some value differs count as changed.
    pub fn scatter(&self, world: &mut World, segments: &[Segment], values: &[f32]) {
        let Some(count) = values.len().checked_div(self.fields.len()) else { return };
        let (mut first_slots, mut at) = (FirstSlots::default(), 0);
        for segment in segments {
            let mut entities = world.column_mut::<BatchScript>(segment.archetype).expect("the rows have a script");
            for mut rest in ranges(&segment.rows) {
                while let Some(entity) = entities[rest.clone()].first() {
                    let run = rest.start..rest.start + count_bound_to(&entity.binding, &entities[rest.clone()]);
                    match first_slots.of(entity, self) {
                        Some(first) => {
                            for (block, slot) in values.chunks(WIDEST * count).zip((first..).step_by(WIDEST)) {
                                let width = (first + self.fields.len() - slot).min(WIDEST);
                                by_width!(width, write_run(&mut entities, run.clone(), slot, &block[at..], count));
                            }
                        }
                        None => self.write_by_name(&mut entities, run.clone(), &values[at..], count),
                    }
                    (at, rest.start) = (at + run.len(), run.end);
                }
            }
        }
    }

    /// For entities that are bound to another version of the script, as when its fallback has just taken over.
    #[cold]
    fn read_by_name(&self, run: &[BatchScript], columns: &mut [f32], count: usize) {
        for ((name, default), column) in self.fields.iter().zip(columns.chunks_mut(count)) {
            let slot = run[0].slot(&self.script, name);
            run.iter().zip(column).for_each(|(entity, value)| *value = slot.map_or(*default, |at| entity.values[at]));
        }
    }

    #[cold]
    fn write_by_name(
        &self,
        entities: &mut ColumnMut<'_, BatchScript>,
        run: Range<usize>,
        columns: &[f32],
        count: usize,
    ) {
        for ((name, default), column) in self.fields.iter().zip(columns.chunks(count)) {
            entities.update(run.clone(), |row, entity| {
                let old = entity.slot(&self.script, name).map_or(*default, |at| entity.values[at]);
                let is_changed = differ(old, column[row - run.start]);
                if is_changed {
                    entity.set_state_of_script(&self.script, name, column[row - run.start]);
                }
                is_changed
            });
        }
    }
}

/// Copies `N` fields from `slot` on. The column of each starts `stride` values after that of the one before.
#[inline]
fn read_run<const N: usize>(run: &[BatchScript], slot: usize, columns: &mut [f32], stride: usize) {
    let mut columns = columns.chunks_mut(stride);
    let columns: [&mut [f32]; N] = std::array::from_fn(|_| &mut columns.next().expect("it has N")[..run.len()]);
    for (row, entity) in run.iter().enumerate() {
        let values = &entity.values[slot..][..N];
        (0..N).for_each(|field| columns[field][row] = values[field]);
    }
}

/// The reverse of [`read_run`].
#[inline]
fn write_run<const N: usize>(
    entities: &mut ColumnMut<'_, BatchScript>,
    run: Range<usize>,
    slot: usize,
    columns: &[f32],
    stride: usize,
) {
    let columns: [&[f32]; N] = std::array::from_fn(|field| &columns[field * stride..][..run.len()]);
    let first = run.start;
    entities.update(
        run,
        #[inline(always)]
        |row, entity| {
            let values = &mut entity.values[slot..][..N];
            (0..N).fold(false, |is_changed, field| {
                let new = columns[field][row - first];
                is_changed | differ(std::mem::replace(&mut values[field], new), new)
            })
        },
    );
}

/// All NaNs are alike, since a VM need not keep their bits.
#[inline]
fn differ(a: f32, b: f32) -> bool {
    (a.to_bits() != b.to_bits()) & !(a.is_nan() & b.is_nan())
}

/// Whether any value of one column differs from that of another.
pub(crate) fn columns_differ(old: &[f32], new: &[f32]) -> bool {
    const BLOCK: usize = 256;
    let blocks_differ =
        |(old, new): (&[f32], &[f32])| old.iter().zip(new).fold(false, |any, (&a, &b)| any | differ(a, b));
    old.chunks(BLOCK).zip(new.chunks(BLOCK)).any(blocks_differ)
}
