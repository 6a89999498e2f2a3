//! One field of a script's `state` as a column.
//!
//! The values are inside each entity's [`BatchScript`], at a position that depends on its binding. Most entities of a
//! call share a binding, so the position is looked up only where that changes.

use super::batch_script::{BatchScript, ScriptId};
use crate::columns::copy::Column;
use crate::columns::segment::{RowSet, Segment};
use bytemuck::{cast_slice, cast_slice_mut};
use ecs::{ScalarType, World};
use std::sync::Arc;

pub(crate) struct StateColumn {
    pub script: ScriptId,
    pub field: String,
    /// For an entity that does not have the field yet.
    pub default: f32,
}

/// The addresses of the last bindings met, the latest first, each with the position of one field in it.
#[derive(Default)]
struct RecentSlots([(usize, Option<usize>); 4]);

impl RecentSlots {
    #[inline]
    fn find(&mut self, entity: &BatchScript, column: &StateColumn) -> Option<usize> {
        let address = Arc::as_ptr(&entity.binding).addr();
        if self.0[0].0 != address {
            self.bring_to_front(address, || entity.slot(&column.script, &column.field));
        }
        self.0[0].1
    }

    #[cold]
    fn bring_to_front(&mut self, address: usize, look_up: impl FnOnce() -> Option<usize>) {
        match self.0.iter().position(|known| known.0 == address) {
            Some(at) => self.0.swap(0, at),
            None => {
                self.0.rotate_right(1);
                self.0[0] = (address, look_up());
            }
        }
    }
}

#[inline]
fn differ(a: f32, b: f32) -> bool {
    (a.to_bits() != b.to_bits()) & !(a.is_nan() & b.is_nan())
}

impl StateColumn {
    /// Visits each row's position in the call and its value, until `visit` returns `true`.
    #[inline]
    fn any(&self, world: &World, segments: &[Segment], mut visit: impl FnMut(usize, f32) -> bool) -> bool {
        let (mut recent, mut at) = (RecentSlots::default(), 0);
        let mut visit = |entity: &BatchScript| {
            at += 1;
            visit(at - 1, recent.find(entity, self).map_or(self.default, |slot| entity.values[slot]))
        };
        segments.iter().any(|segment| {
            let entities = segment.archetype_in(world).column::<BatchScript>().expect("the rows have a script");
            match &segment.rows {
                RowSet::Span(span) => entities[span.clone()].iter().any(&mut visit),
                RowSet::Picked(rows) => rows.iter().any(|&row| visit(&entities[row])),
            }
        })
    }

    /// Returns whether that changed the entity.
    #[inline]
    fn write(&self, entity: &mut BatchScript, recent: &mut RecentSlots, value: f32) -> bool {
        match recent.find(entity, self) {
            Some(slot) if differ(value, entity.values[slot]) => entity.values[slot] = value,
            None if differ(value, self.default) => {
                entity.set_state_of_script(&self.script, &self.field, value);
                // The old binding may be gone, and its address reused.
                *recent = RecentSlots::default();
            }
            _ => return false,
        }
        true
    }
}

impl Column for StateColumn {
    fn scalar(&self) -> ScalarType {
        ScalarType::F32
    }

    fn gather(&self, world: &World, segments: &[Segment], values: &mut [u8]) {
        let values: &mut [f32] = cast_slice_mut(values);
        self.any(world, segments, |at, value| {
            values[at] = value;
            false
        });
    }

    fn differs(&self, world: &World, segments: &[Segment], values: &[u8]) -> bool {
        let values: &[f32] = cast_slice(values);
        self.any(world, segments, |at, value| differ(value, values[at]))
    }

    fn scatter(&self, world: &mut World, segments: &[Segment], values: &[u8]) {
        let (mut rest, mut recent): (&[f32], _) = (cast_slice(values), RecentSlots::default());
        for segment in segments {
            let values = rest.split_off(..segment.rows.len()).expect("there is a value for each row");
            let mut entities = world.column_mut::<BatchScript>(segment.archetype).expect("the rows have a script");
            let mut write = |first: usize, values: &[f32]| {
                let rows = first..first + values.len();
                entities.update(rows, |row, entity| self.write(entity, &mut recent, values[row - first]));
            };
            match &segment.rows {
                RowSet::Span(span) => write(span.start, values),
                RowSet::Picked(rows) => rows.iter().zip(values).for_each(|(&row, &value)| write(row, &[value])),
            }
        }
    }
}
