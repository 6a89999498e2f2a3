//! The loops that copy one field of a component between the world and a column.

use super::run::{Rows, Run};
use super::scalar::Scalar;
use super::{Columns, Lens, ScalarType, Shape};
use bytemuck::{cast_slice, cast_slice_mut};
use ecs::{ArchetypeRef, Stored, World};
use std::any::TypeId;
use std::iter::zip;
use std::ops::Range;
use std::sync::Arc;

/// How many rows are compared before looking whether one differed.
const COMPARE_BLOCK: usize = 256;

/// Visits each run with its archetype, and its place in the call.
fn read_runs(world: &World, runs: &[Run], mut visit: impl FnMut(ArchetypeRef<'_>, &Rows, Range<usize>)) {
    let mut start = 0;
    for run in runs {
        visit(run.archetype_in(world), &run.rows, start..start + run.rows.len());
        start += run.rows.len();
    }
}

/// One field of some rows that lie side by side.
#[inline]
fn fields<S: Scalar, L: Lens<Target = S>>(
    lens: L,
    archetype: ArchetypeRef<'_>,
    rows: Range<usize>,
) -> impl Iterator<Item = S> {
    archetype.values::<L::Root>(rows).expect("runs match the query").map(move |component| *lens.get(&component))
}

#[inline]
fn field<S: Scalar, L: Lens<Target = S>>(lens: L, archetype: ArchetypeRef<'_>, row: usize) -> S {
    fields(lens, archetype, row..row + 1).next().expect("the range holds one row")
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
        read_runs(world, runs, |archetype, rows, place| gather(self.0, archetype, rows, &mut values[place]));
    }

    fn differs(&self, world: &World, runs: &[Run], values: &[u8]) -> bool {
        let values: &[S::Stored] = cast_slice(values);
        let mut found = false;
        read_runs(world, runs, |archetype, rows, place| {
            found = found || differs(self.0, archetype, rows, &values[place]);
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
        read_runs(world, runs, |archetype, rows, mut place| {
            let start = place.start;
            let was_stored = |&index: &usize| {
                let value = S::restore(values[index]);
                !value.is_finite() && value.differs(field(self.0, archetype, rows.get(index - start)))
            };
            stored = stored.or_else(|| place.find(was_stored));
        });
        stored.map_or(Ok(()), Err)
    }

    fn scatter(&self, world: &mut World, runs: &[Run], values: &[u8]) {
        let mut rest: &[S::Stored] = cast_slice(values);
        for run in runs {
            let values = rest.split_off(..run.rows.len()).expect("there is a value for each row");
            scatter(self.0, world, run, values);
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

fn gather<S: Scalar, L: Lens<Target = S>>(lens: L, archetype: ArchetypeRef<'_>, rows: &Rows, values: &mut [S::Stored]) {
    match rows {
        Rows::Span(span) => {
            zip(values, fields(lens, archetype, span.clone())).for_each(|(value, from)| *value = from.store())
        }
        Rows::Picked(rows) => zip(values, rows).for_each(|(value, &row)| *value = field(lens, archetype, row).store()),
    }
}

fn differs<S: Scalar, L: Lens<Target = S>>(
    lens: L,
    archetype: ArchetypeRef<'_>,
    rows: &Rows,
    values: &[S::Stored],
) -> bool {
    let differs = |old: S, new: S::Stored| S::restore(new).differs(old);
    match rows {
        // A fold has no early exit, so it vectorises.
        Rows::Span(span) => {
            zip(span.clone().step_by(COMPARE_BLOCK), values.chunks(COMPARE_BLOCK)).any(|(first, new)| {
                zip(fields(lens, archetype, first..first + new.len()), new)
                    .fold(false, |any, (old, &new)| any | differs(old, new))
            })
        }
        Rows::Picked(rows) => zip(rows, values).any(|(&row, &new)| differs(field(lens, archetype, row), new)),
    }
}

fn scatter<S: Scalar, L: Lens<Target = S>>(lens: L, world: &mut World, run: &Run, values: &[S::Stored]) {
    let mut write = |first: usize, values: &[S::Stored]| {
        let has_it = world.update_column(run.archetype, first..first + values.len(), |row, component| {
            let value = S::restore(values[row - first]);
            value.differs(std::mem::replace(lens.get_mut(component), value))
        });
        assert!(has_it, "runs match the query");
    };
    match &run.rows {
        Rows::Span(span) => write(span.start, values),
        Rows::Picked(rows) => zip(rows, values).for_each(|(&row, &value)| write(row, &[value])),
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
    pub fn describe<C: Stored>(name: &str, describe: impl FnOnce(&mut ColumnList) -> Shape) -> Self {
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
