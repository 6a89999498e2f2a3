//! Copies a column between the world and the bytes that a VM works on.
//!
//! The world copies a field of neighbouring rows in bulk. This file adds rows that are picked one by one, and turns
//! entities into the ids that scripts see.

use super::aligned::AlignedBytes;
use super::segment::{RowSet, Segment, entities_of};
use crate::value::id::{entity_of, id_of};
use bytemuck::{cast_slice, cast_slice_mut};
use ecs::{ArchetypeId, Entity, Field, ScalarType, ShortText, World};

/// Picked rows that are at most this far apart are copied in one go, with those between them.
const MAX_GAP: usize = 32;

/// So many rows are compared at a time, so that a column which has changed is not read to its end.
const COMPARED_ROWS: usize = 128;

/// One column of a call. `values` has an element for each row of `segments`, and is aligned for its type.
pub(crate) trait Column: Send + Sync {
    fn scalar(&self) -> ScalarType;
    /// Copies it out of the world.
    fn gather(&self, world: &World, segments: &[Segment], values: &mut [u8]);
    /// The field that it is a copy of, unless it is computed. Only such a column can be written.
    fn field(&self) -> Option<&Field> {
        None
    }
}

impl Column for Field {
    fn scalar(&self) -> ScalarType {
        Field::scalar(self)
    }

    fn field(&self) -> Option<&Field> {
        Some(self)
    }

    fn gather(&self, world: &World, segments: &[Segment], values: &mut [u8]) {
        let (size, mut rest, mut scratch) = (self.scalar().size(), &mut *values, AlignedBytes::default());
        for stretch in Stretch::all(self, segments) {
            let values = rest.split_off_mut(..stretch.len * size).expect("there is a value for each row");
            match stretch.picked {
                [] => stretch.read(world, self, values),
                picked => {
                    let covered = stretch.read_covered(world, self, &mut scratch);
                    let places = picked.iter().map(|row| row - stretch.first).enumerate();
                    copy_elements(size, covered, values, places.map(|(nth, place)| (place, nth)));
                }
            }
        }
        if self.scalar() == ScalarType::Entity {
            for bits in cast_slice_mut::<u8, u64>(values) {
                *bits = id_of(Entity::from_bits(*bits).unwrap_or(Entity::PLACEHOLDER)).to_bits();
            }
        }
    }
}

/// Whether any value differs from the world's. All NaNs are alike, since a VM need not keep their bits.
pub(crate) fn differs(field: &Field, world: &World, segments: &[Segment], values: &[u8]) -> bool {
    let (mut converted, mut scratch) = Default::default();
    let mut rest = native(field.scalar(), values, &mut converted);
    Stretch::all(field, segments).any(|stretch| {
        let values = stretch.take_covering(world, field, &mut rest, &mut scratch);
        let archetype = world.archetype(stretch.archetype).expect("segments come from this world");
        let mut blocks =
            (stretch.first..).step_by(COMPARED_ROWS).zip(values.chunks(COMPARED_ROWS * field.scalar().size()));
        blocks.any(|(first, block)| archetype.field_differs(field, first, block))
    })
}

/// Copies a column into the world. Only the rows that differ count as changed.
pub(crate) fn scatter(field: &Field, world: &mut World, segments: &[Segment], values: &[u8]) {
    let (mut converted, mut scratch) = Default::default();
    let mut rest = native(field.scalar(), values, &mut converted);
    for stretch in Stretch::all(field, segments) {
        let values = stretch.take_covering(world, field, &mut rest, &mut scratch);
        world.write_field(stretch.archetype, field, stretch.first, values);
    }
}

/// Rows that one bulk call of the world covers.
struct Stretch<'a> {
    archetype: ArchetypeId,
    first: usize,
    /// How many rows of the call it has.
    len: usize,
    /// Those rows, if there are others between them. Otherwise it is empty.
    picked: &'a [usize],
}

impl<'a> Stretch<'a> {
    fn all(field: &Field, segments: &'a [Segment]) -> impl Iterator<Item = Self> + use<'a> {
        // The rows in a gap may lack a sparse component.
        let max_gap = if field.component().is_sparse() { 1 } else { MAX_GAP };
        segments.iter().flat_map(move |&Segment { archetype, ref rows }| {
            let (span, picked) = match rows {
                RowSet::Span(span) => {
                    (Some(Self { archetype, first: span.start, len: span.len(), picked: &[] }), &[][..])
                }
                RowSet::Picked(picked) => (None, &picked[..]),
            };
            span.into_iter().chain(picked.chunk_by(move |a, b| b - a <= max_gap).map(move |rows| {
                let has_gaps = rows[rows.len() - 1] - rows[0] >= rows.len();
                Self { archetype, first: rows[0], len: rows.len(), picked: if has_gaps { rows } else { &[] } }
            }))
        })
    }

    fn read(&self, world: &World, field: &Field, values: &mut [u8]) {
        world.archetype(self.archetype).expect("segments come from this world").read_field(field, self.first, values);
    }

    /// The world's values from the first picked row to the last.
    fn read_covered<'s>(&self, world: &World, field: &Field, scratch: &'s mut AlignedBytes) -> &'s mut [u8] {
        let covered = scratch.resize((self.picked[self.len - 1] + 1 - self.first) * field.scalar().size());
        self.read(world, field, covered);
        covered
    }

    /// Takes its values from the front of `rest`, and fills any gaps between them with the world's.
    fn take_covering<'s, 'v: 's>(
        &self,
        world: &World,
        field: &Field,
        rest: &mut &'v [u8],
        scratch: &'s mut AlignedBytes,
    ) -> &'s [u8] {
        let size = field.scalar().size();
        let values = rest.split_off(..self.len * size).expect("there is a value for each row");
        if self.picked.is_empty() {
            return values;
        }
        let covered = self.read_covered(world, field, scratch);
        copy_elements(size, values, covered, self.picked.iter().map(|row| row - self.first).enumerate());
        covered
    }
}

/// Copies elements of `size` bytes. Each of `moves` is a position in `from` and one in `to`.
fn copy_elements(size: usize, from: &[u8], to: &mut [u8], moves: impl Iterator<Item = (usize, usize)>) {
    fn sized<const SIZE: usize>(from: &[u8], to: &mut [u8], moves: impl Iterator<Item = (usize, usize)>) {
        let (from, to) = (from.as_chunks::<SIZE>().0, to.as_chunks_mut::<SIZE>().0);
        moves.for_each(|(source, target)| to[target] = from[source]);
    }
    match size {
        1 => sized::<1>(from, to, moves),
        2 => sized::<2>(from, to, moves),
        4 => sized::<4>(from, to, moves),
        8 => sized::<8>(from, to, moves),
        _ => sized::<{ ShortText::CAPACITY }>(from, to, moves),
    }
}

/// A script's column in the form that the world takes.
fn native<'a>(scalar: ScalarType, values: &'a [u8], converted: &'a mut AlignedBytes) -> &'a [u8] {
    if scalar != ScalarType::Entity {
        return values;
    }
    let entities = cast_slice_mut::<u8, u64>(converted.resize(values.len()));
    for (bits, &id) in entities.iter_mut().zip(cast_slice::<u8, f64>(values)) {
        *bits = entity_of(id).unwrap_or(Entity::PLACEHOLDER).to_bits();
    }
    converted.bytes()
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
            ids[at] = id_of(entity);
            at += 1;
        });
    }
}
