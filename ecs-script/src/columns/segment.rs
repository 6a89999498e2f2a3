//! Which rows of the world make up a call.

use ecs::{ArchetypeId, ArchetypeRef, Entity, World};
use std::ops::Range;

/// Fewer neighbours than this are cheaper to visit by index than with a loop of their own.
const MIN_SPAN: usize = 32;

/// Rows of one archetype, in order. The entities of a call are a list of segments.
#[derive(Clone, Debug)]
pub(crate) struct Segment {
    pub archetype: ArchetypeId,
    pub rows: RowSet,
}

#[derive(Clone, Debug)]
pub(crate) enum RowSet {
    Span(Range<usize>),
    /// Where the entities of several scripts alternate.
    Picked(Vec<usize>),
}

impl RowSet {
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

impl Segment {
    /// Appends `rows` to a list of segments.
    pub fn append(segments: &mut Vec<Self>, archetype: ArchetypeId, rows: Range<usize>) {
        let is_short = rows.len() < MIN_SPAN;
        match segments.last_mut().filter(|last| last.archetype == archetype).map(|last| &mut last.rows) {
            Some(RowSet::Span(span)) if span.end == rows.start => span.end = rows.end,
            Some(RowSet::Picked(picked)) if is_short => rows.for_each(|row| picked.push(row)),
            Some(_) if is_short => segments.push(Self { archetype, rows: RowSet::Picked(rows.collect()) }),
            _ => segments.push(Self { archetype, rows: RowSet::Span(rows) }),
        }
    }

    /// The part at these indices.
    pub fn part(&self, indices: Range<usize>) -> Self {
        let rows = match &self.rows {
            RowSet::Span(span) => RowSet::Span(span.start + indices.start..span.start + indices.end),
            RowSet::Picked(rows) => RowSet::Picked(rows[indices].to_vec()),
        };
        Self { archetype: self.archetype, rows }
    }

    pub fn archetype_in<'w>(&self, world: &'w World) -> ArchetypeRef<'w> {
        world.archetype(self.archetype).expect("segments come from this world")
    }
}

/// The entity at `index` of a call.
pub(crate) fn entity_at(world: &World, segments: &[Segment], mut index: usize) -> Entity {
    for segment in segments {
        if index < segment.rows.len() {
            return segment.archetype_in(world).entity(segment.rows.get(index));
        }
        index -= segment.rows.len();
    }
    unreachable!("the index lies within the call")
}

/// Visits the entities of a call in order.
pub(crate) fn entities_of(world: &World, segments: &[Segment], mut visit: impl FnMut(Entity)) {
    for segment in segments {
        let archetype = segment.archetype_in(world);
        segment.rows.for_each(|row| visit(archetype.entity(row)));
    }
}
