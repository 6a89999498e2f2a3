//! The loops that copy one field of a component between the world and a column.

use super::run::{Rows, Run};
use super::scalar::Scalar;
use super::{Columns, Lens, ScalarType, Shape};
use bytemuck::{cast_slice, cast_slice_mut};
use ecs::{ArchetypeRef, ColumnMut, Component, World};
use std::any::TypeId;
use std::iter::zip;
use std::ops::Range;
use std::sync::Arc;

/// How many rows are compared before looking whether one differed.
const COMPARE_BLOCK: usize = 256;

/// Visits each run with its archetype's components, and its place in the call.
fn read_runs<C: Component>(world: &World, runs: &[Run], mut visit: impl FnMut(&[C], &Rows, Range<usize>)) {
    let mut start = 0;
    for runs in runs.chunk_by(|a, b| a.archetype == b.archetype) {
        let column = runs[0].archetype_in(world).column::<C>().expect("runs match the query");
        for run in runs {
            visit(column, &run.rows, start..start + run.rows.len());
            start += run.rows.len();
        }
    }
}

/// One field of one component. `values` always has an element for each row of `runs`.
pub(crate) trait Column: Send + Sync {
    fn scalar(&self) -> ScalarType;
    fn gather(&self, world: &World, runs: &[Run], values: &mut [u8]);
    /// Whether any value differs from the world's.
    fn differs(&self, world: &World, runs: &[Run], values: &[u8]) -> bool;
    /// Copies what a script wrote to `staged`, or returns the index of a NaN or infinity that it stored.
    fn stage(&self, world: &World, runs: &[Run], values: &[u8], staged: &mut [u8]) -> Result<(), usize>;
    /// Only the rows that differ count as changed.
    fn scatter(&self, world: &mut World, runs: &[Run], values: &[u8]);
}

struct Field<L>(L);

pub(crate) fn column_of<S: Scalar>(lens: impl Lens<Target = S>) -> Arc<dyn Column> {
    Arc::new(Field(lens))
}

impl<S: Scalar, L: Lens<Target = S>> Column for Field<L> {
    fn scalar(&self) -> ScalarType {
        S::TYPE
    }

    fn gather(&self, world: &World, runs: &[Run], values: &mut [u8]) {
        let values: &mut [S::Stored] = cast_slice_mut(values);
        read_runs(world, runs, |components, rows, place| gather(self.0, components, rows, &mut values[place]));
    }

    fn differs(&self, world: &World, runs: &[Run], values: &[u8]) -> bool {
        let values: &[S::Stored] = cast_slice(values);
        let mut found = false;
        read_runs(world, runs, |components, rows, place| {
            found = found || differs(self.0, components, rows, &values[place]);
        });
        found
    }

    fn stage(&self, world: &World, runs: &[Run], values: &[u8], staged: &mut [u8]) -> Result<(), usize> {
        let values: &[S::Stored] = cast_slice(values);
        if copy_and_check::<S>(values, cast_slice_mut(staged)) {
            return Ok(());
        }
        // One that the component held already is not the script's doing.
        let mut stored = None;
        read_runs(world, runs, |components, rows, mut place| {
            let start = place.start;
            let was_stored = |&index: &usize| {
                let value = S::restore(values[index]);
                !value.is_finite() && value.differs(*self.0.get(&components[rows.get(index - start)]))
            };
            stored = stored.or_else(|| place.find(was_stored));
        });
        stored.map_or(Ok(()), Err)
    }

    fn scatter(&self, world: &mut World, runs: &[Run], values: &[u8]) {
        let mut rest: &[S::Stored] = cast_slice(values);
        for runs in runs.chunk_by(|a, b| a.archetype == b.archetype) {
            let mut column = world.column_mut(runs[0].archetype).expect("runs match the query");
            for run in runs {
                let values = rest.split_off(..run.rows.len()).expect("there is a value for each row");
                scatter(self.0, &mut column, &run.rows, values);
            }
        }
    }
}

/// Copies all values, and returns whether all are finite.
fn copy_and_check<S: Scalar>(values: &[S::Stored], copies: &mut [S::Stored]) -> bool {
    let mut all_finite = true;
    for (copy, &value) in copies.iter_mut().zip(values) {
        *copy = value;
        all_finite &= S::restore(value).is_finite();
    }
    all_finite
}

fn gather<S: Scalar, L: Lens<Target = S>>(lens: L, components: &[L::Root], rows: &Rows, values: &mut [S::Stored]) {
    let read = |component: &L::Root| lens.get(component).store();
    match rows {
        Rows::Span(span) => zip(values, &components[span.clone()]).for_each(|(value, from)| *value = read(from)),
        Rows::Picked(rows) => zip(values, rows).for_each(|(value, &row)| *value = read(&components[row])),
    }
}

fn differs<S: Scalar, L: Lens<Target = S>>(lens: L, components: &[L::Root], rows: &Rows, values: &[S::Stored]) -> bool {
    let differs = |old: &L::Root, new: S::Stored| S::restore(new).differs(*lens.get(old));
    match rows {
        // A fold has no early exit, so it vectorises.
        Rows::Span(span) => zip(components[span.clone()].chunks(COMPARE_BLOCK), values.chunks(COMPARE_BLOCK))
            .any(|(old, new)| zip(old, new).fold(false, |any, (old, &new)| any | differs(old, new))),
        Rows::Picked(rows) => zip(rows, values).any(|(&row, &new)| differs(&components[row], new)),
    }
}

fn scatter<S: Scalar, L: Lens<Target = S>>(
    lens: L,
    column: &mut ColumnMut<'_, L::Root>,
    rows: &Rows,
    values: &[S::Stored],
) {
    let write = |component: &mut L::Root, stored: S::Stored| {
        let value = S::restore(stored);
        value.differs(std::mem::replace(lens.get_mut(component), value))
    };
    match rows {
        Rows::Span(span) => {
            let first = span.start;
            column.update(first..first + values.len(), |row, component| write(component, values[row - first]));
        }
        Rows::Picked(rows) => {
            for (&row, &value) in zip(rows, values) {
                column.update(row..row + 1, |_, component| write(component, value));
            }
        }
    }
}

/// The columns of a component, while [`Columns::describe`] collects them.
#[derive(Default)]
pub struct ColumnList(Vec<Arc<dyn Column>>);

impl ColumnList {
    pub(crate) fn push(&mut self, column: Arc<dyn Column>) -> Shape {
        self.0.push(column);
        Shape::Column(self.0.len() - 1)
    }
}

/// A component, or a part of one, under the name that scripts know it by.
#[derive(Clone)]
pub(crate) struct Exposed {
    pub name: String,
    pub component: TypeId,
    pub shape: Shape,
    pub columns: Vec<Arc<dyn Column>>,
    pub is_in: fn(&ArchetypeRef<'_>) -> bool,
}

impl Exposed {
    pub fn new<L: Lens<Target: Columns>>(name: &str, lens: L) -> Self {
        Self::describe::<L::Root>(name, |columns| L::Target::describe(lens, columns))
    }

    /// `describe` must add only columns of `C`.
    pub fn describe<C: Component>(name: &str, describe: impl FnOnce(&mut ColumnList) -> Shape) -> Self {
        let mut columns = ColumnList::default();
        Self {
            name: name.to_owned(),
            component: TypeId::of::<C>(),
            shape: describe(&mut columns),
            columns: columns.0,
            is_in: |archetype| archetype.has::<C>(),
        }
    }
}
