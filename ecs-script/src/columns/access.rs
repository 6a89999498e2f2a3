//! The loops that copy one field of a component between the world and a column.

use super::scalar::Scalar;
use super::{Columns, Lens, ScalarType, Shape};
use bytemuck::{cast_slice, cast_slice_mut};
use ecs::{ArchetypeId, ArchetypeRef, ColumnMut, Component, Entity, World};
use std::any::TypeId;
use std::ops::Range;
use std::sync::Arc;

/// How many rows are compared before looking whether one differed.
const COMPARE_BLOCK: usize = 256;

/// Neighbouring rows of one archetype. The entities of a call are a list of runs.
#[derive(Clone, Debug)]
pub(crate) struct Run {
    pub archetype: ArchetypeId,
    pub rows: Range<usize>,
}

impl Run {
    pub fn archetype_in<'w>(&self, world: &'w World) -> ArchetypeRef<'w> {
        world.archetype(self.archetype).expect("runs come from this world")
    }
}

/// The entity at `index` of a call.
pub(crate) fn entity_at(world: &World, runs: &[Run], index: usize) -> Entity {
    let mut rows = runs.iter().flat_map(|run| run.rows.clone().map(move |row| (run, row)));
    let (run, row) = rows.nth(index).expect("the index lies within the call");
    run.archetype_in(world).entity(row)
}

/// Visits the components of each run, with the run's place in the call.
fn read_runs<C: Component>(world: &World, runs: &[Run], mut visit: impl FnMut(&[C], Range<usize>)) {
    let mut start = 0;
    for runs in runs.chunk_by(|a, b| a.archetype == b.archetype) {
        let column = runs[0].archetype_in(world).column::<C>().expect("runs match the query");
        for run in runs {
            visit(&column[run.rows.clone()], start..start + run.rows.len());
            start += run.rows.len();
        }
    }
}

/// How a column that came back from a script relates to the world.
pub(crate) enum Comparison {
    Same,
    Changed,
    /// The script stored a NaN or an infinity at this index.
    NotFinite(usize),
}

/// One field of one component. `values` always has an element for each row of `runs`.
pub(crate) trait Column: Send + Sync {
    fn scalar(&self) -> ScalarType;
    fn gather(&self, world: &World, runs: &[Run], values: &mut [u8]);
    fn compare(&self, world: &World, runs: &[Run], values: &[u8]) -> Comparison;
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
        read_runs(world, runs, |components, place| gather(self.0, components, &mut values[place]));
    }

    fn compare(&self, world: &World, runs: &[Run], values: &[u8]) -> Comparison {
        let values: &[S::Stored] = cast_slice(values);
        let differs = |component: &L::Root, value: S::Stored| S::restore(value).differs(*self.0.get(component));
        let is_finite = |value: S::Stored| S::restore(value).is_finite();

        // Folds have no early exit, so they vectorise.
        if !values.iter().fold(true, |all, &value| all & is_finite(value)) {
            let mut stored = None;
            read_runs(world, runs, |components, place| {
                // One that the component held already is not the script's doing.
                let mut rows = place.zip(components);
                stored = stored.or_else(|| {
                    rows.find(|&(index, old)| !is_finite(values[index]) && differs(old, values[index]))
                        .map(|(index, _)| index)
                });
            });
            if let Some(index) = stored {
                return Comparison::NotFinite(index);
            }
        }
        let mut changed = false;
        read_runs(world, runs, |components, place| {
            let mut blocks = components.chunks(COMPARE_BLOCK).zip(values[place].chunks(COMPARE_BLOCK));
            changed = changed
                || blocks.any(|(old, new)| old.iter().zip(new).fold(false, |any, (old, &new)| any | differs(old, new)));
        });
        if changed { Comparison::Changed } else { Comparison::Same }
    }

    fn scatter(&self, world: &mut World, runs: &[Run], values: &[u8]) {
        let mut rest: &[S::Stored] = cast_slice(values);
        for runs in runs.chunk_by(|a, b| a.archetype == b.archetype) {
            let mut column = world.column_mut(runs[0].archetype).expect("runs match the query");
            for run in runs {
                let values = rest.split_off(..run.rows.len()).expect("there is a value for each row");
                scatter(self.0, &mut column, run.rows.start, values);
            }
        }
    }
}

fn gather<S: Scalar, L: Lens<Target = S>>(lens: L, components: &[L::Root], values: &mut [S::Stored]) {
    for (value, component) in values.iter_mut().zip(components) {
        *value = lens.get(component).store();
    }
}

fn scatter<S: Scalar, L: Lens<Target = S>>(
    lens: L,
    column: &mut ColumnMut<'_, L::Root>,
    first: usize,
    values: &[S::Stored],
) {
    column.update(first..first + values.len(), |row, component| {
        let value = S::restore(values[row - first]);
        value.differs(std::mem::replace(lens.get_mut(component), value))
    });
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
