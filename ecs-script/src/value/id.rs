//! How an entity becomes a number for scripts, and how such a number is told from a score.

use ecs::{Entity, World};

// An id is an odd integer above 2^32 while the generation leaves room for that, and after that a negative
// double whose lowest bit is set. So neither a row's number nor an id that went through an `f32` is an id.
// A slot whose generation is that large is called worn.
const PLAIN_BITS: u32 = 52;
const WORN: u64 = 0b110 << 61;
const WORN_INDEX_BITS: u32 = 28;

/// The number that stands for an entity in scripts. 0 is none.
#[inline]
pub(crate) fn id_of(entity: Entity) -> f64 {
    match entity.to_bits() {
        bits if bits >> PLAIN_BITS == 0 => (bits << 1 | 1) as i64 as f64,
        // The placeholder, and what no memory could hold: a slot past 2^28 that was reused 2^20 times.
        _ if entity.index() >> WORN_INDEX_BITS != 0 => 0.0,
        _ => f64::from_bits(
            WORN | (u64::from(entity.generation()) << WORN_INDEX_BITS | u64::from(entity.index())) << 1 | 1,
        ),
    }
}

/// The entity behind [`id_of`], if the number is an id or 0.
#[inline]
pub(crate) fn entity_of(id: f64) -> Option<Entity> {
    let bits = if id == 0.0 {
        return Some(Entity::PLACEHOLDER);
    } else if id > 0.0 {
        id as u64 >> 1
    } else {
        let packed = (id.to_bits() ^ WORN) >> 1;
        (packed >> WORN_INDEX_BITS) << 32 | packed & ((1 << WORN_INDEX_BITS) - 1)
    };
    Entity::from_bits(bits).filter(|&entity| id_of(entity) == id)
}

/// How many slots the ids of a world are likely to have come from, the dead included.
pub(crate) fn likely_slots(world: &World) -> usize {
    (2 * world.len()).max(1 << 16)
}

/// The entity behind a number that may just as well be a score. Half of all large integers have the form of an id,
/// but hardly any names one of the first `slots`.
pub(crate) fn entity_in_slots(number: f64, slots: usize) -> Option<Entity> {
    entity_of(number).filter(|entity| number > 0.0 && (entity.index() as usize) < slots)
}

/// The entity behind a number, if that is alive or is likely to have been.
pub(crate) fn likely_entity(number: f64, world: &World) -> Option<Entity> {
    entity_in_slots(number, likely_slots(world)).or(entity_of(number).filter(|&entity| world.contains(entity)))
}

/// The least id, leaving aside the negative ones of worn slots.
pub(crate) const LEAST_ID: f32 = (1_u64 << 33) as f32;

/// Whether an id of the first four million slots could have been rounded to this.
pub(crate) fn may_be_rounded_id(number: f32) -> bool {
    (LEAST_ID..=(2_u64 << PLAIN_BITS) as f32).contains(&number) && (number as u64 >> 1) as u32 <= 1 << 22
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_id_survives_a_double_and_is_no_id_after_a_float() {
        for generation in [1, 2, (1 << 20) - 1, 1 << 20, 1 << 31, u64::from(u32::MAX)] {
            for index in [0, 1, 550, (1 << 28) - 1] {
                let entity = Entity::from_bits(generation << 32 | index).unwrap();
                let id = id_of(entity);
                assert!(id.is_finite());
                assert_eq!(entity_of(id), Some(entity));
                assert_eq!(entity_of(f64::from(id as f32)), None);
            }
        }
        assert_eq!(entity_of(id_of(Entity::PLACEHOLDER)), Some(Entity::PLACEHOLDER));
        assert_eq!([1.0, 3.0, -1.0, 0.5, f64::NAN, f64::INFINITY].map(entity_of), [None; 6]);
    }
}
