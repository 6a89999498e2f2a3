//! Which rows of the world make up a call.

use ecs::{ArchetypeId, ArchetypeRef, Entity, World};
use std::ops::Range;

/// Fewer neighbours than this are cheaper to visit by index than with a loop of their own.
const MIN_SPAN: usize = 32;

/// Rows of one archetype, in order. The entities of a call are a list of runs.
#[derive(Clone, Debug)]
pub(crate) struct Run {
    pub archetype: ArchetypeId,
    pub rows: Rows,
}

#[derive(Clone, Debug)]
pub(crate) enum Rows {
    Span(Range<usize>),
    /// Where the entities of several scripts alternate.
    Picked(Vec<usize>),
}

impl Rows {
    pub fn len(&self) -> usize {
        match self {
            Self::Span(span) => span.len(),
            Self::Picked(rows) => rows.len(),
        }
    }

    /// The row at `index` among these.
    pub fn get(&self, index: usize) -> usize {
        match self {
            Self::Span(span) => span.start + index,
            Self::Picked(rows) => rows[index],
        }
    }

    /// Visits the rows in order.
    #[inline]
    pub fn for_each(&self, visit: impl FnMut(usize)) {
        match self {
            Self::Span(span) => span.clone().for_each(visit),
            Self::Picked(rows) => rows.iter().copied().for_each(visit),
        }
    }
}

impl Run {
    /// Appends `rows` to a list of runs.
    pub fn append(runs: &mut Vec<Self>, archetype: ArchetypeId, rows: Range<usize>) {
        let is_short = rows.len() < MIN_SPAN;
        match runs.last_mut().filter(|last| last.archetype == archetype).map(|last| &mut last.rows) {
            Some(Rows::Span(span)) if span.end == rows.start => span.end = rows.end,
            Some(Rows::Picked(picked)) if is_short => rows.for_each(|row| picked.push(row)),
            Some(_) if is_short => runs.push(Self { archetype, rows: Rows::Picked(rows.collect()) }),
            _ => runs.push(Self { archetype, rows: Rows::Span(rows) }),
        }
    }

    /// The part at these indices.
    pub fn part(&self, indices: Range<usize>) -> Self {
        let rows = match &self.rows {
            Rows::Span(span) => Rows::Span(span.start + indices.start..span.start + indices.end),
            Rows::Picked(rows) => Rows::Picked(rows[indices].to_vec()),
        };
        Self { archetype: self.archetype, rows }
    }

    pub fn archetype_in<'w>(&self, world: &'w World) -> ArchetypeRef<'w> {
        world.archetype(self.archetype).expect("runs come from this world")
    }
}

/// The entity at `index` of a call.
pub(crate) fn entity_at(world: &World, runs: &[Run], mut index: usize) -> Entity {
    for run in runs {
        if index < run.rows.len() {
            return run.archetype_in(world).entity(run.rows.get(index));
        }
        index -= run.rows.len();
    }
    unreachable!("the index lies within the call")
}

/// Visits the entities of a call in order.
pub(crate) fn entities_of(world: &World, runs: &[Run], mut visit: impl FnMut(Entity)) {
    for run in runs {
        let archetype = run.archetype_in(world);
        run.rows.for_each(|row| visit(archetype.entity(row)));
    }
}
