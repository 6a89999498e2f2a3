//! Columns of components whose fields are known only at run time: a script's state, and declared types.

use super::access::{Column, read_segments};
use super::scalar::{Scalar, ScalarType};
use super::segment::{RowSet, Segment};
use crate::value::ScriptValue;
use bytemuck::{cast_slice, cast_slice_mut};
use ecs::{Component, Entity, World};
use std::marker::PhantomData;
use std::sync::Arc;

/// A list of values, with a shared layout that names them.
pub(crate) trait Record: Component<Storage = ecs::Whole> {
    /// The name of a field.
    type Key: Send + Sync + 'static;

    /// The address of the layout.
    fn layout(&self) -> usize;
    fn slot(&self, key: &Self::Key) -> Option<usize>;
    fn load(&self, slot: usize) -> ScriptValue;
    fn store(&mut self, slot: usize, value: ScriptValue);
    /// Sets a field that has no slot yet.
    fn add(&mut self, key: &Self::Key, value: ScriptValue);
}

/// The field `key`, which is `default` where it has no slot.
pub(crate) fn slot_column<R: Record>(scalar: ScalarType, key: R::Key, default: ScriptValue) -> Arc<dyn Column> {
    fn of<R: Record, S: Scalar>(key: R::Key, default: ScriptValue) -> Arc<dyn Column> {
        Arc::new(Slot::<R, S> { key, default: S::from_value(default), record: PhantomData })
    }
    let make = match scalar {
        ScalarType::F32 => of::<R, f32>,
        ScalarType::F64 => of::<R, f64>,
        ScalarType::I8 => of::<R, i8>,
        ScalarType::U8 => of::<R, u8>,
        ScalarType::I16 => of::<R, i16>,
        ScalarType::U16 => of::<R, u16>,
        ScalarType::I32 => of::<R, i32>,
        ScalarType::U32 => of::<R, u32>,
        ScalarType::I64 => of::<R, i64>,
        ScalarType::U64 => of::<R, u64>,
        ScalarType::Bool => of::<R, bool>,
        ScalarType::Entity => of::<R, Entity>,
    };
    make(key, default)
}

struct Slot<R: Record, S> {
    key: R::Key,
    default: S,
    record: PhantomData<fn(R)>,
}

/// The slots of one field in the last layouts met, the latest first.
#[derive(Default)]
struct Recent([(usize, Option<usize>); 4]);

impl Recent {
    #[inline]
    fn slot<R: Record>(&mut self, record: &R, key: &R::Key) -> Option<usize> {
        if self.0[0].0 != record.layout() {
            self.switch(record, key);
        }
        self.0[0].1
    }

    #[cold]
    fn switch<R: Record>(&mut self, record: &R, key: &R::Key) {
        match self.0.iter().position(|known| known.0 == record.layout()) {
            Some(at) => self.0.swap(0, at),
            None => {
                self.0.rotate_right(1);
                self.0[0] = (record.layout(), record.slot(key));
            }
        }
    }
}

impl<R: Record, S: Scalar> Slot<R, S> {
    #[inline]
    fn load(&self, record: &R, slot: Option<usize>) -> S {
        slot.map_or(self.default, |slot| S::from_value(record.load(slot)))
    }

    /// Visits the field of each row, with the row's place in the call, until that returns `true`.
    #[inline]
    fn any(&self, world: &World, segments: &[Segment], mut visit: impl FnMut(usize, S) -> bool) -> bool {
        let (mut recent, mut found) = (Recent::default(), false);
        read_segments(world, segments, |archetype, rows, place| {
            let records = archetype.column::<R>().expect("segments match the query");
            let mut visit = |(at, record): (usize, &R)| visit(at, self.load(record, recent.slot(record, &self.key)));
            found = found
                || match rows {
                    RowSet::Span(span) => place.zip(&records[span.clone()]).any(&mut visit),
                    RowSet::Picked(rows) => place.zip(rows.iter().map(|&row| &records[row])).any(&mut visit),
                };
        });
        found
    }

    /// Returns whether that changed it.
    #[inline]
    fn write(&self, record: &mut R, recent: &mut Recent, value: S) -> bool {
        let slot = recent.slot(record, &self.key);
        let differs = value.differs(self.load(record, slot));
        match slot {
            _ if !differs => {}
            Some(slot) => record.store(slot, value.into_value()),
            None => {
                record.add(&self.key, value.into_value());
                // The old layout may be gone, and its address reused.
                *recent = Recent::default();
            }
        }
        differs
    }
}

impl<R: Record, S: Scalar> Column for Slot<R, S> {
    fn scalar(&self) -> ScalarType {
        S::TYPE
    }

    fn gather(&self, world: &World, segments: &[Segment], values: &mut [u8]) {
        let values: &mut [S::Stored] = cast_slice_mut(values);
        self.any(world, segments, |at, value| {
            values[at] = value.store();
            false
        });
    }

    fn differs(&self, world: &World, segments: &[Segment], values: &[u8]) -> bool {
        let values: &[S::Stored] = cast_slice(values);
        self.any(world, segments, |at, value| value.differs(S::restore(values[at])))
    }

    fn scatter(&self, world: &mut World, segments: &[Segment], values: &[u8]) {
        let (mut rest, mut recent): (&[S::Stored], _) = (cast_slice(values), Recent::default());
        for segment in segments {
            let values = rest.split_off(..segment.rows.len()).expect("there is a value for each row");
            let mut records = world.column_mut::<R>(segment.archetype).expect("segments match the query");
            let mut write = |first: usize, values: &[S::Stored]| {
                let rows = first..first + values.len();
                records.update(rows, |row, record| self.write(record, &mut recent, S::restore(values[row - first])));
            };
            match &segment.rows {
                RowSet::Span(span) => write(span.start, values),
                RowSet::Picked(rows) => rows.iter().zip(values).for_each(|(&row, &value)| write(row, &[value])),
            }
        }
    }

    fn set(&self, world: &mut World, entity: Entity, value: ScriptValue) {
        if let Some(mut record) = world.get_mut::<R>(entity) {
            self.write(&mut record, &mut Recent::default(), S::from_value(value));
        }
    }
}
