//! Copies the `state` of one script between its entities and the columns of a call.
//!
//! Nearly all entities have their values in the [`StateTable`](super::state_table::StateTable) of their binding. One pass
//! finds their rows there, and each field is then copied as a column: in one piece, if those rows are in order.

use super::batch_script::{BatchScript, Bound, ScriptId, Values};
use crate::columns::segment::{RowSet, Segment};
use bytemuck::cast_slice;
use ecs::{ArchetypeId, World};
use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

/// The `state` of a script's header.
pub(crate) struct StateColumns {
    pub script: ScriptId,
    /// Each with the default for an entity that does not have it yet.
    pub fields: Vec<(String, f32)>,
}

/// The state of a call's entities as the call found it, and where each keeps it. Its buffers are reused.
#[derive(Default)]
pub(crate) struct CallState {
    /// All of the first field, then all of the second, and so on.
    values: Vec<f32>,
    count: usize,
    /// For each binding of the call: the slot of each of the script's fields, if it has that.
    bindings: Vec<(Arc<Bound>, Vec<Option<usize>>)>,
    stretches: Vec<Stretch>,
    /// By place in the call, the entity's row in its table.
    rows: Vec<u32>,
    loose: Vec<Loose>,
}

/// Neighbours in the call that have rows in one table.
struct Stretch {
    binding: usize,
    places: Range<usize>,
    /// Whether their rows follow each other.
    is_in_order: bool,
}

/// An entity that is new, was restored, or lacks a field because it is bound to another version of the script.
struct Loose {
    binding: usize,
    place: usize,
    archetype: ArchetypeId,
    row: usize,
}

/// The rows of a segment as ranges.
fn ranges(rows: &RowSet) -> impl Iterator<Item = Range<usize>> {
    let (span, picked) = match rows {
        RowSet::Span(span) => (Some(span.clone()), &[][..]),
        RowSet::Picked(picked) => (None, &picked[..]),
    };
    span.into_iter().chain(picked.chunk_by(|a, b| a + 1 == *b).map(|rows| rows[0]..rows[0] + rows.len()))
}

impl CallState {
    /// One field as the call found it.
    pub fn column(&self, field: usize) -> &[f32] {
        &self.values[field * self.count..][..self.count]
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&self.values[..])
    }

    /// Copies the state of `count` entities out of the world.
    pub fn gather(&mut self, columns: &StateColumns, world: &World, segments: &[Segment], count: usize) {
        if columns.fields.is_empty() {
            return;
        }
        self.count = count;
        self.values.resize(columns.fields.len() * count, 0.0);
        self.find_rows(columns, world, segments);
        for Stretch { binding, places, is_in_order } in &self.stretches {
            let ((bound, slots), rows) = (&self.bindings[*binding], &self.rows[places.clone()]);
            let table = bound.state.read();
            for (slot, values) in slots.iter().flatten().zip(self.values.chunks_mut(count)) {
                let (column, values) = (&table.columns[*slot][..], &mut values[places.clone()]);
                match is_in_order {
                    true => values.copy_from_slice(&column[rows[0] as usize..][..rows.len()]),
                    false => values.iter_mut().zip(rows).for_each(|(value, &row)| *value = column[row as usize]),
                }
            }
        }
        for &Loose { binding, place, archetype, row } in &self.loose {
            let entity = &world.archetype(archetype).and_then(|it| it.column::<BatchScript>()).expect(HAS_SCRIPT)[row];
            for (field, (slot, (_, default))) in self.bindings[binding].1.iter().zip(&columns.fields).enumerate() {
                self.values[field * count + place] = slot.map_or(*default, |slot| entity.value(slot));
            }
        }
    }

    fn find_rows(&mut self, columns: &StateColumns, world: &World, segments: &[Segment]) {
        let Self { bindings, stretches, rows, loose, .. } = self;
        rows.resize(self.count, 0);
        bindings.clear();
        stretches.clear();
        loose.clear();
        let (mut by_address, mut binding, mut is_whole, mut place) = (HashMap::new(), 0, false, 0);
        for segment in segments {
            let entities = segment.archetype_in(world).column::<BatchScript>().expect(HAS_SCRIPT);
            for mut rest in ranges(&segment.rows) {
                while let Some(first) = entities[rest.clone()].first() {
                    if bindings.get(binding).is_none_or(|(bound, _)| !Arc::ptr_eq(bound, &first.binding)) {
                        binding = *by_address.entry(Arc::as_ptr(&first.binding)).or_insert_with(|| {
                            let slots = columns.fields.iter().map(|(name, _)| first.slot(&columns.script, name));
                            bindings.push((Arc::clone(&first.binding), slots.collect()));
                            bindings.len() - 1
                        });
                        is_whole = bindings[binding].1.iter().all(Option::is_some);
                    }
                    let found = if is_whole { take_rows(&entities[rest.clone()], &mut rows[place..]) } else { 0 };
                    match stretches.last_mut().filter(|last| (last.binding, last.places.end) == (binding, place)) {
                        _ if found == 0 => {
                            loose.push(Loose { binding, place, archetype: segment.archetype, row: rest.start })
                        }
                        Some(last) => last.places.end += found,
                        None => stretches.push(Stretch { binding, places: place..place + found, is_in_order: false }),
                    }
                    (place, rest.start) = (place + found.max(1), rest.start + found.max(1));
                }
            }
        }
        for stretch in stretches {
            let rows = &rows[stretch.places.clone()];
            stretch.is_in_order = rows.iter().zip(&rows[1..]).fold(true, |all, (a, b)| all & (a.wrapping_add(1) == *b));
        }
    }

    /// Stores the columns that have changed, each with the position of its field. The entities must be as they were
    /// gathered. Only those in which some value differs count as changed.
    pub fn scatter(
        &self,
        columns: &StateColumns,
        world: &mut World,
        segments: &[Segment],
        changed: &[(usize, &[f32])],
    ) {
        for Stretch { binding, places, is_in_order } in self.stretches.iter().filter(|_| !changed.is_empty()) {
            let ((bound, slots), rows) = (&self.bindings[*binding], &self.rows[places.clone()]);
            let mut table = bound.state.write();
            for &(field, values) in changed {
                let column = &mut table.columns[slots[field].expect("a stretch has every field")][..];
                match (is_in_order, &values[places.clone()]) {
                    (true, values) => column[rows[0] as usize..][..rows.len()].copy_from_slice(values),
                    (false, values) => values.iter().zip(rows).for_each(|(&value, &row)| column[row as usize] = value),
                }
            }
        }
        for &Loose { binding, place, archetype, row } in &self.loose {
            world.column_mut::<BatchScript>(archetype).expect(HAS_SCRIPT).update(row..row + 1, |_, entity| {
                let (bound, slots) = &self.bindings[binding];
                for &(field, values) in
                    changed.iter().filter(|(field, new)| differ(self.column(*field)[place], new[place]))
                {
                    // A field that is added moves the others.
                    match slots[field].filter(|_| Arc::ptr_eq(bound, &entity.binding)) {
                        Some(slot) => entity.set_value(slot, values[place]),
                        None => entity.set_state_of_script(&columns.script, &columns.fields[field].0, values[place]),
                    }
                }
                entity.move_into_table();
                false
            });
        }
        self.mark_changed(world, segments, changed);
    }

    fn mark_changed(&self, world: &mut World, segments: &[Segment], changed: &[(usize, &[f32])]) {
        let (pairs, mut place) = (Vec::from_iter(changed.iter().map(|&(field, new)| (self.column(field), new))), 0);
        for segment in segments.iter().filter(|_| !changed.is_empty()) {
            let mut entities = world.column_mut::<BatchScript>(segment.archetype).expect(HAS_SCRIPT);
            for rows in ranges(&segment.rows) {
                // It cannot panic, so the compiler drops it where nothing watches for changes.
                let is_changed = |place: usize| {
                    pairs
                        .iter()
                        .any(|(old, new)| old.get(place).zip(new.get(place)).is_some_and(|(&a, &b)| differ(a, b)))
                };
                entities.update(rows.clone(), |row, _| is_changed(place + row - rows.start));
                place += rows.len();
            }
        }
    }
}

const HAS_SCRIPT: &str = "the rows have a script";

/// Notes the table rows of the entities at the front that have one, and the binding of the first. Returns how many.
#[inline]
fn take_rows(entities: &[BatchScript], rows: &mut [u32]) -> usize {
    let (binding, mut taken) = (Arc::as_ptr(&entities[0].binding), 0);
    for (entity, noted) in entities.iter().zip(rows) {
        match entity.values {
            Values::InTable(row) if Arc::as_ptr(&entity.binding) == binding => (*noted, taken) = (row, taken + 1),
            _ => break,
        }
    }
    taken
}

/// All NaNs are alike, since a VM need not keep their bits.
#[inline]
fn differ(a: f32, b: f32) -> bool {
    (a.to_bits() != b.to_bits()) & !(a.is_nan() & b.is_nan())
}

/// Whether any value of one column differs from that of another.
pub(crate) fn columns_differ(old: &[f32], new: &[f32]) -> bool {
    const BLOCK: usize = 256;
    let blocks_differ = |(old, new): (&[f32], &[f32])| {
        cast_slice::<f32, u8>(old) != cast_slice::<f32, u8>(new) && old.iter().zip(new).any(|(&a, &b)| differ(a, b))
    };
    old.chunks(BLOCK).zip(new.chunks(BLOCK)).any(blocks_differ)
}
