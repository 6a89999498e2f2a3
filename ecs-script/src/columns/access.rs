//! The loops that copy one field of a component between the world and a column.

use super::lens::Lens;
use super::scalar::{Scalar, ScalarType};
use super::segment::{RowSet, Segment, entities_of};
use crate::value::ScriptValue;
use bytemuck::{cast_slice, cast_slice_mut};
use ecs::{ArchetypeRef, Component, Entity, World};
use std::iter::zip;
use std::ops::Range;
use std::sync::Arc;

/// How many rows are compared before looking whether one differed.
const COMPARE_BLOCK: usize = 256;

/// Visits each run with its archetype, and its place in the call.
pub(super) fn read_segments(
    world: &World,
    segments: &[Segment],
    mut visit: impl FnMut(ArchetypeRef<'_>, &RowSet, Range<usize>),
) {
    let mut start = 0;
    for segment in segments {
        visit(segment.archetype_in(world), &segment.rows, start..start + segment.rows.len());
        start += segment.rows.len();
    }
}

/// One field of some rows that lie side by side.
#[inline]
fn fields<S: Scalar, L: Lens<Target = S>>(
    lens: L,
    archetype: ArchetypeRef<'_>,
    rows: Range<usize>,
) -> impl Iterator<Item = S> {
    archetype.values::<L::Root>(rows).expect("segments match the query").map(move |component| *lens.get(&component))
}

#[inline]
fn field<S: Scalar, L: Lens<Target = S>>(lens: L, archetype: ArchetypeRef<'_>, row: usize) -> S {
    fields(lens, archetype, row..row + 1).next().expect("the range holds one row")
}

/// One field of one component. `values` always has an element for each row of `segments`.
pub(crate) trait Column: Send + Sync {
    fn scalar(&self) -> ScalarType;
    fn gather(&self, world: &World, segments: &[Segment], values: &mut [u8]);
    /// Whether any value differs from the world's.
    fn differs(&self, world: &World, segments: &[Segment], values: &[u8]) -> bool;
    /// Only the rows that differ count as changed.
    fn scatter(&self, world: &mut World, segments: &[Segment], values: &[u8]);
    /// Sets it for one entity, if that has the component.
    fn set(&self, world: &mut World, entity: Entity, value: ScriptValue);
}

struct Field<L>(L);

pub(crate) fn column_of<S: Scalar, L: Lens<Target = S>>(lens: L) -> Arc<dyn Column> {
    if const { L::Root::SPARSE } { Arc::new(SparseField(Field(lens))) } else { Arc::new(Field(lens)) }
}

impl<S: Scalar, L: Lens<Target = S>> Column for Field<L> {
    fn scalar(&self) -> ScalarType {
        S::TYPE
    }

    fn gather(&self, world: &World, segments: &[Segment], values: &mut [u8]) {
        let values: &mut [S::Stored] = cast_slice_mut(values);
        read_segments(world, segments, |archetype, rows, place| gather(self.0, archetype, rows, &mut values[place]));
    }

    fn differs(&self, world: &World, segments: &[Segment], values: &[u8]) -> bool {
        let values: &[S::Stored] = cast_slice(values);
        let mut found = false;
        read_segments(world, segments, |archetype, rows, place| {
            found = found || differs(self.0, archetype, rows, &values[place]);
        });
        found
    }

    fn scatter(&self, world: &mut World, segments: &[Segment], values: &[u8]) {
        let mut rest: &[S::Stored] = cast_slice(values);
        for segment in segments {
            let values = rest.split_off(..segment.rows.len()).expect("there is a value for each row");
            scatter(self.0, world, segment, values);
        }
    }

    fn set(&self, world: &mut World, entity: Entity, value: ScriptValue) {
        self.write(world, entity, S::from_value(value));
    }
}

impl<S: Scalar, L: Lens<Target = S>> Field<L> {
    fn write(&self, world: &mut World, entity: Entity, value: S) {
        if let Some(mut component) = world.get_mut::<L::Root>(entity) {
            *self.0.get_mut(&mut component) = value;
        }
    }
}

fn gather<S: Scalar, L: Lens<Target = S>>(
    lens: L,
    archetype: ArchetypeRef<'_>,
    rows: &RowSet,
    values: &mut [S::Stored],
) {
    match rows {
        RowSet::Span(span) => {
            zip(values, fields(lens, archetype, span.clone())).for_each(|(value, from)| *value = from.store())
        }
        RowSet::Picked(rows) => {
            zip(values, rows).for_each(|(value, &row)| *value = field(lens, archetype, row).store())
        }
    }
}

fn differs<S: Scalar, L: Lens<Target = S>>(
    lens: L,
    archetype: ArchetypeRef<'_>,
    rows: &RowSet,
    values: &[S::Stored],
) -> bool {
    let differs = |old: S, new: S::Stored| S::restore(new).differs(old);
    match rows {
        // A fold has no early exit, so it vectorises.
        RowSet::Span(span) => {
            zip(span.clone().step_by(COMPARE_BLOCK), values.chunks(COMPARE_BLOCK)).any(|(first, new)| {
                zip(fields(lens, archetype, first..first + new.len()), new)
                    .fold(false, |any, (old, &new)| any | differs(old, new))
            })
        }
        RowSet::Picked(rows) => zip(rows, values).any(|(&row, &new)| differs(field(lens, archetype, row), new)),
    }
}

fn scatter<S: Scalar, L: Lens<Target = S>>(lens: L, world: &mut World, segment: &Segment, values: &[S::Stored]) {
    let mut write = |first: usize, values: &[S::Stored]| {
        let has_it = world.update_column(segment.archetype, first..first + values.len(), |row, component| {
            let value = S::restore(values[row - first]);
            value.differs(std::mem::replace(lens.get_mut(component), value))
        });
        assert!(has_it, "segments match the query");
    };
    match &segment.rows {
        RowSet::Span(span) => write(span.start, values),
        RowSet::Picked(rows) => zip(rows, values).for_each(|(&row, &value)| write(row, &[value])),
    }
}

/// A field of a sparse component, which no archetype has a column of.
struct SparseField<L>(Field<L>);

impl<S: Scalar, L: Lens<Target = S>> SparseField<L> {
    /// Visits each entity with its place in the call, and its value.
    fn each(&self, world: &World, segments: &[Segment], mut visit: impl FnMut(usize, Entity, S)) {
        let mut at = 0;
        entities_of(world, segments, |entity| {
            visit(at, entity, *self.0.0.get(&world.get::<L::Root>(entity).expect("segments match the query")));
            at += 1;
        });
    }

    fn changes(&self, world: &World, segments: &[Segment], values: &[u8]) -> Vec<(Entity, S)> {
        let (values, mut changes): (&[S::Stored], _) = (cast_slice(values), Vec::new());
        self.each(world, segments, |at, entity, old| {
            changes.extend(Some((entity, S::restore(values[at]))).filter(|(_, new)| new.differs(old)));
        });
        changes
    }
}

impl<S: Scalar, L: Lens<Target = S>> Column for SparseField<L> {
    fn scalar(&self) -> ScalarType {
        S::TYPE
    }

    fn gather(&self, world: &World, segments: &[Segment], values: &mut [u8]) {
        let values: &mut [S::Stored] = cast_slice_mut(values);
        self.each(world, segments, |at, _, value| values[at] = value.store());
    }

    fn differs(&self, world: &World, segments: &[Segment], values: &[u8]) -> bool {
        !self.changes(world, segments, values).is_empty()
    }

    fn scatter(&self, world: &mut World, segments: &[Segment], values: &[u8]) {
        self.changes(world, segments, values)
            .into_iter()
            .for_each(|(entity, value)| self.0.write(world, entity, value));
    }

    fn set(&self, world: &mut World, entity: Entity, value: ScriptValue) {
        self.0.write(world, entity, S::from_value(value));
    }
}

/// The ids of the rows, which nothing writes.
pub(crate) struct Ids;

impl Column for Ids {
    fn scalar(&self) -> ScalarType {
        ScalarType::Entity
    }

    fn gather(&self, world: &World, segments: &[Segment], values: &mut [u8]) {
        let (ids, mut at): (&mut [f64], _) = (cast_slice_mut(values), 0);
        entities_of(world, segments, |entity| {
            ids[at] = entity.store();
            at += 1;
        });
    }

    fn differs(&self, _: &World, _: &[Segment], _: &[u8]) -> bool {
        false
    }

    fn scatter(&self, _: &mut World, _: &[Segment], _: &[u8]) {}

    fn set(&self, _: &mut World, _: Entity, _: ScriptValue) {}
}
